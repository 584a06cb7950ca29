// The shown entity: its names, and its facts by relation, each of which unfolds.

import { $, clip, count, fill, h, number } from "../dom.js";
import { follow, route, times } from "../loading.js";
import { guarded } from "../notices.js";
import { openTable, selectFact, set, shownEntity, state, watch } from "../state.js";
import { badge, quoted, relationOf, tally } from "../words.js";
import { undo } from "./changes.js";
import { askToMerge } from "./merge.js";

const SUMMARY_LETTERS = 420;

let shown = null;

const sum = (counts) => counts.true + counts.ended + counts.later + counts.retracted;

function item(group, fact) {
  const text = clip(group.incoming ? fact.label : quoted(group.relation, fact.label), 200);
  const open = h("button.text", { "data-key": fact.id, dir: "auto", onclick: () => selectFact(fact.id) }, text);
  return h("li", { "data-stands": fact.standing }, open, " ", (fact.standing !== "true" || fact.doubted) && badge(fact));
}

/** Folded, it shows one fact and how many more there are. */
function relation(entity, group) {
  const name = relationOf(group);
  const size = sum(group.counts);
  const restHaveEnded = group.counts.true === 1 && group.counts.ended === size - 1;
  const isOpen = state.unfolded === name;
  const toggle = { "data-key": `fold ${name}`, "aria-expanded": isOpen, onclick: () => set({ unfolded: isOpen ? null : name }) };
  const all = { "data-key": `all ${name}`, onclick: () => openTable({ about: entity.id, relation: group.relation }) };
  return [
    h("dt", null, h("bdi", null, name)),
    h(
      "dd",
      null,
      h("ul", null, group.items.slice(0, isOpen ? Infinity : 1).map((fact) => item(group, fact))),
      size > 1 && h("button.link", toggle, isOpen ? "Fewer" : `${number(size - 1)} ${restHaveEnded ? "ended" : "more"}`),
      isOpen && size > group.items.length && h("button.link", all, `All ${number(size)} in the table`),
    ),
  ];
}

function merged({ decision, name }) {
  const button = h("button.writes", { "data-key": decision, onclick: guarded(() => undo(decision)) }, "Undo");
  return h("div.ruling", null, h("p", null, h("bdi", null, name), " was merged into this."), button);
}

function draw() {
  const entity = shown;
  const attributes = Object.entries(entity.attributes);
  const list = { "data-key": "table", onclick: () => openTable({ about: entity.id }) };
  fill(
    $("entity"),
    h(
      "div.heading",
      null,
      h("h2", { dir: "auto" }, entity.name, " ", entity.type && h("span.badge", null, entity.type)),
      state.knownAt === null && h("button.writes", { "data-key": "merge", onclick: () => askToMerge(entity) }, "Merge…"),
    ),
    entity.aliases.length > 0 && h("p.muted", null, clip(`Also called ${entity.aliases.join(", ")}`, 300)),
    entity.merges.map(merged),
    h("p.muted", null, h("button.link", list, count(sum(entity.counts), "fact")), `: ${tally(entity.counts).map(({ text }) => text).join(", ")}`),
    h("dl.relations", null, entity.groups.map((group) => relation(entity, group))),
    entity.summary && [h("h3", null, "Summary"), h("p", { dir: "auto", title: entity.summary }, clip(entity.summary, SUMMARY_LETTERS))],
    attributes.length > 0 && [h("h3", null, "Latest attributes"), h("dl", null, attributes.map(([name, value]) => [
      h("dt", null, name),
      h("dd", null, typeof value === "string" ? value : JSON.stringify(value)),
    ]))],
  );
}

/** A relation can be unfolded from the drawing, and may then be out of sight. */
const reveal = () => $("entity").querySelector("dd:has([aria-expanded=true])")?.scrollIntoView({ block: "nearest" });

follow({
  panel: $("entity"),
  fields: ["entity", "hub", "asOf", "knownAt", "tab", "fact"],
  ask: () => state.tab === "details" && !state.fact && shownEntity() && { entity: shownEntity(), ...times() },
  read: route("entity"),
  show(entity) {
    const isAnother = entity.id !== shown?.id;
    shown = entity;
    draw();
    if (!isAnother) return;
    $("details").scrollTop = 0;
    reveal();
  },
  clear(why) {
    shown = null;
    const back = state.entity && h("button.link", { onclick: () => set({ entity: null }) }, "Show the whole graph");
    fill($("entity"), why && h("p.muted", null, why, " ", why !== "Loading…" && back));
  },
});

watch(["unfolded"], () => {
  if (!shown) return;
  draw();
  reveal();
});
