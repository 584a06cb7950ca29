// The shown entity's facts as bars, on the axis of the sliders. Where there are many, they are counted instead.

import { $, arrowKeys, choose, clip, count, fill, h, number } from "../dom.js";
import { follow, route, times } from "../loading.js";
import { moment, openTable, selectFact, shownEntity, state, watch } from "../state.js";
import { day, toIso } from "../times.js";
import { STANDINGS, quoted, relationOf } from "../words.js";
import { clamp } from "./scale.js";
import { zoomTo } from "./zoom.js";

const NARROWEST = 0.012; // of the axis, so that a fact that held for no time can still be pressed
const LETTER_PIXELS = 6.4;
const EVENT_LETTERS = 28;
const CLUSTER_PIXELS = 44;

let shown = null;
let why = "";

const share = (pixels) => pixels / ($("axis").clientWidth || 600);

/** Facts that follow one another share a lane. */
function lanesOf({ bars, relation }) {
  const lanes = [];
  for (const fact of bars) {
    const label = clip(quoted(relation, fact.label), fact.event ? EVENT_LETTERS : 160);
    const start = clamp(state.scale.position(fact.start));
    const end = fact.end === null ? 1 : clamp(state.scale.position(fact.end));
    const isLabelOnly = fact.event || fact.standing === "retracted";
    const size = isLabelOnly ? share(24 + LETTER_PIXELS * Math.min(label.length, EVENT_LETTERS)) : end > start ? end - start : NARROWEST;
    // A label that would run off the right edge goes to the left of its point.
    const isFlipped = isLabelOnly && start + size > 1 && start > size;
    const from = isFlipped ? start - size + share(14) : start;
    const lane = lanes.find((placed) => placed.at(-1).to <= from + 1e-9) ?? lanes[lanes.push([]) - 1];
    lane.push({ fact, label, from, to: Math.min(from + size, 1), isFlipped });
  }
  return lanes;
}

function bar({ fact, label, from, to, isFlipped }) {
  const stands = fact.doubted ? "doubted" : fact.standing;
  const title = `${fact.text} (${STANDINGS[stands]})`;
  const kind = `${fact.event ? ".event" : fact.end === null ? ".open" : ""}${isFlipped ? ".flipped" : ""}`;
  const options = { "--from": from, "--to": to, "data-key": fact.id, "data-stands": fact.standing, title, "aria-label": title };
  return h(`button.bar${kind}${fact.doubted ? ".doubted" : ""}`, { ...options, onclick: () => selectFact(fact.id) }, h("span", { dir: "auto" }, label));
}

/** Joins the clusters that would overlap. */
function joined(clusters) {
  const kept = [];
  for (const [first, last, size] of clusters) {
    const before = kept.at(-1);
    const at = state.scale.position(first);
    if (before && at - before.at < share(CLUSTER_PIXELS)) Object.assign(before, { last, size: before.size + size });
    else kept.push({ first, last, size, at });
  }
  return kept;
}

function cluster(row, { first, last, size, at }) {
  const days = [...new Set([first, last].map((time) => day(toIso(time))))].join(" to ");
  const title = `${count(size, "fact")} from ${days}`;
  const options = { "--at": clamp(at), "data-key": `${relationOf(row)} ${first}`, title, "aria-label": title };
  const press = () => {
    const [from, to] = [first, last].map(state.scale.position);
    const margin = Math.max((to - from) * 0.3, 0.005);
    // Facts that began together cannot be told apart by zooming.
    if (last - first < 1000 && size > 8) list(row);
    else zoomTo(from - margin / 3, to + margin);
  };
  return h(`button.cluster${first > moment() ? ".later" : ""}`, { ...options, onclick: press }, number(size));
}

const list = ({ relation }) => openTable({ about: shownEntity(), relation });

function row(data) {
  const { clusters, earlier, total } = data;
  const name = [h("bdi", null, relationOf(data)), total > data.bars.length && h("small", null, number(total))];
  return h(
    "div.row",
    null,
    h("button.relation", { "data-key": `row ${relationOf(data)}`, title: `List “${data.relation}” in the table`, onclick: () => list(data) }, name),
    h(
      "div",
      null,
      clusters.length > 0 && h("div.lane.crowded", null, joined(clusters).map((each) => cluster(data, each))),
      lanesOf(data).map((bars) => h("div.lane", null, bars.map(bar))),
      earlier > 0 && h("p.lane.muted", null, `${number(earlier)} more began before this`),
    ),
  );
}

function draw() {
  fill($("timeline-title"), shown ? [h("bdi", null, clip(shown.name, 60)), " over time"] : "Timeline");
  if (!shown?.rows.length || !state.scale) {
    const none = shown ? "No facts in this stretch of time." : "An entity’s facts appear here, as bars from when they began until they ended.";
    return fill($("lanes"), h("p.muted", null, why || none));
  }
  const all = h("button.link", { onclick: () => openTable({ about: shownEntity() }) }, `And ${count(shown.more, "more relation")}, in the table`);
  fill($("lanes"), shown.rows.map(row), shown.more > 0 && all);
  mark();
}

function mark(changed = []) {
  choose($("lanes"), (button) => button.dataset.key === state.fact);
  if (changed.includes("fact")) reveal($("lanes").querySelector("[aria-pressed=true]"));
}

function placeHeads() {
  const { scale, knownAt } = state;
  const heads = { "true-head": scale?.position(moment()), "known-head": knownAt === null ? NaN : scale?.position(knownAt) };
  for (const [id, at] of Object.entries(heads)) {
    $(id).hidden = clamp(at) !== at;
    $(id).style.setProperty("--at", at);
  }
  $("unknown").hidden = !(heads["known-head"] < 1);
  $("unknown").style.setProperty("--at", clamp(heads["known-head"]));
}

/** Scrolls this panel alone, where `scrollIntoView` would also move a narrow page away from the drawing. */
function reveal(button) {
  if (!button) return;
  const { top, bottom } = button.getBoundingClientRect();
  const above = top - $("controls").getBoundingClientRect().bottom;
  $("time").scrollTop += Math.min(above, 0) + Math.max(bottom - $("time").getBoundingClientRect().bottom, 0);
}

function ask() {
  const { view, scale, since, until } = state;
  const part = scale?.isZoomed && { since: toIso(since), until: toIso(until) };
  return view === "drawing" && shownEntity() && { entity: shownEntity(), ...times(), ...part };
}

follow({
  panel: $("timeline"),
  fields: ["view", "entity", "hub", "asOf", "knownAt", "scale"],
  ask,
  read: route("timeline"),
  show(reply) {
    if (reply.name !== shown?.name) $("time").scrollTop = 0;
    [shown, why] = [reply, ""];
    draw();
  },
  clear(words) {
    [shown, why] = [null, words];
    draw();
  },
});

arrowKeys($("lanes"), reveal);
new ResizeObserver(draw).observe($("axis"));
watch(["scale"], draw);
watch(["fact"], mark);
watch(["scale", "asOf", "knownAt"], placeHeads);
