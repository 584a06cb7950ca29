// An entity with its plain values folded into it. A card is HTML, laid over an unseen node of the drawing.

import { $, clip, fill, h, number } from "../dom.js";
import { selectEntity, selectFact } from "../state.js";
import { OWN_WORDS, quoted } from "../words.js";

const MAX_CARDS = 3;
const LEAST_VALUES = 5; // for a card, unless the entity is the centre or there is room to spare
const SPARSE = 6; // nodes

function line(node, { relation, count, label, fact }) {
  const many = relation === OWN_WORDS ? `${number(count)} things` : `${clip(label, 40)}`;
  return h(
    "button",
    { "data-key": `${node.id} ${relation}`, onclick: () => (count === 1 ? selectFact(fact) : selectEntity(node.id, relation)) },
    h("bdi.muted", null, clip(relation, 22)),
    h("bdi", null, count === 1 ? quoted(relation, clip(label, 40)) : many),
    count > 1 && relation !== OWN_WORDS && h("small", null, `+${number(count - 1)}`),
  );
}

function card(node, isCentre) {
  const more = node.values - node.lines.reduce((sum, { count }) => sum + count, 0);
  const select = () => selectEntity(node.id);
  return h(
    `div.entity-card${isCentre ? ".chosen" : ""}`,
    { "data-id": node.id, role: "group", "aria-label": node.name },
    h("button.name", { "data-key": node.id, dir: "auto", onclick: select }, clip(node.name, 40)),
    node.lines.map((each) => line(node, each)),
    more > 0 && h("button.muted", { "data-key": `${node.id} more`, onclick: select }, `and ${number(more)} more`),
  );
}

/** Returns the size of each card, by its entity's id. */
export function drawCards(nodes, centre) {
  const rich = nodes.filter(({ id, values }) => values >= (id === centre || nodes.length <= SPARSE ? 1 : LEAST_VALUES)).slice(0, MAX_CARDS);
  fill($("cards"), rich.map((node) => card(node, node.id === centre)));
  return new Map([...$("cards").children].map((each) => [each.dataset.id, { width: each.offsetWidth, height: each.offsetHeight }]));
}

export function placeCards(cy) {
  for (const each of $("cards").children) {
    const node = cy.getElementById(each.dataset.id);
    if (node.empty()) continue;
    const { x, y } = node.renderedPosition();
    each.style.transform = `translate(${x}px, ${y}px) translate(-50%, -50%) scale(${cy.zoom()})`;
  }
}
