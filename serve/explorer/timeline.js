// The selected entity's facts as bars, on the axis of the sliders.

import { $, arrowKeys, choose, clip, fill, h } from "./dom.js";
import { selectFact, standing } from "./scene.js";
import { moment, state, watch } from "./state.js";
import { span } from "./times.js";

const NARROWEST = 0.012; // of the axis, so that a fact that held for no time can still be pressed

let order = new Set();

const inOrder = (a, b) => a.from - b.from || a.relation.localeCompare(b.relation) || (a.to ?? Infinity) - (b.to ?? Infinity);
const rank = (row) => 2 * row.incoming - row.changed;

/** A row for each relation, those that changed first. Facts that follow one another share a lane. */
function rowsOf(entity) {
  const rows = new Map();
  for (const fact of entity.facts.toSorted(inOrder)) {
    const incoming = fact.subject_id !== entity.id;
    const key = `${entity.id} ${incoming} ${fact.relation}`;
    if (!rows.has(key)) rows.set(key, { relation: fact.relation, incoming, lanes: [], changed: false });
    const row = rows.get(key);
    const from = state.scale.position(fact.from);
    const end = fact.to === null ? 1 : state.scale.position(fact.to);
    const to = end > from ? end : from + (fact.retracted ? 0.1 : NARROWEST);
    const lane = row.lanes.find((bars) => bars.at(-1).to <= from) ?? row.lanes[row.lanes.push([]) - 1];
    lane.push({ fact, from, to, text: incoming ? fact.subject : fact.object });
    row.changed ||= fact.to !== null;
  }
  const keys = [...rows.keys()].sort((a, b) => rank(rows.get(a)) - rank(rows.get(b)));
  // Rows keep their order while "as known on" moves.
  order = new Set(state.knownAt === null ? keys : [...order, ...keys]);
  return [...order].filter((key) => rows.has(key)).map((key) => rows.get(key));
}

function bar({ fact, from, to, text }) {
  const label = `${clip(fact.text, 300)} (${fact.retracted ? "retracted" : span(fact)})`;
  const kind = fact.cardinality === "event" ? ".event" : fact.to === null ? ".open" : "";
  const options = { "--from": from, "--to": to, "data-key": fact.id, title: label, "aria-label": label };
  return h(`button.bar${kind}`, { ...options, onclick: () => selectFact(fact.id) }, h("span", { dir: "auto" }, clip(text, 120)));
}

function row({ relation, incoming, lanes }) {
  const name = h("span.relation", { title: relation }, incoming ? `← ${relation}` : relation);
  return h("div.row", null, name, h("div", null, lanes.map((bars) => h("div.lane", null, bars.map(bar)))));
}

function draw(changed) {
  const entity = state.scene?.entities.get(state.entity);
  const cut = entity && state.scene.cut && h("small", null, ` latest ${entity.facts.length} facts`);
  fill($("timeline-title"), entity ? [h("bdi", null, clip(entity.name, 60)), " over time", cut] : "Timeline");
  const none = h("p.muted", null, "An entity’s facts appear here, as bars from when they began until they ended.");
  fill($("lanes"), entity?.facts.length ? rowsOf(entity).map(row) : none);
  if (changed.includes("entity")) $("time").scrollTop = 0;
}

function shade(changed) {
  const { scene, scale, knownAt } = state;
  if (!scene) return;
  for (const button of $("lanes").querySelectorAll("button")) {
    button.dataset.stands = standing(scene.facts.get(button.dataset.key), moment());
  }
  choose($("lanes"), (button) => button.dataset.key === state.fact);
  $("true-head").style.setProperty("--at", scale.position(moment()));
  for (const mark of [$("known-head"), $("unknown")]) {
    mark.hidden = knownAt === null;
    mark.style.setProperty("--at", scale.position(knownAt ?? scene.now));
  }
  if (changed.includes("fact")) reveal($("lanes").querySelector("[aria-pressed=true]"));
}

/** Scrolls this panel alone, where `scrollIntoView` would also move a narrow page away from the drawing. */
function reveal(button) {
  if (!button) return;
  const { top, bottom } = button.getBoundingClientRect();
  const above = top - $("controls").getBoundingClientRect().bottom;
  $("time").scrollTop += Math.min(above, 0) + Math.max(bottom - $("time").getBoundingClientRect().bottom, 0);
}

arrowKeys($("lanes"), reveal);
watch(["scene", "scale", "entity"], draw);
watch(["scene", "scale", "entity", "fact", "asOf", "knownAt"], shade);
