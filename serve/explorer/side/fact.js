// The selected fact: its four times, the words that it rests on and those that ended it, and how to put it right.

import { $, clip, count, fill, h } from "../dom.js";
import { follow, route, times } from "../loading.js";
import { guarded } from "../notices.js";
import { selectEntity, selectFact, set, state, watch } from "../state.js";
import { began, chosen, day, dayAndTime, ended, saidAt } from "../times.js";
import { OWN_WORDS, badge } from "../words.js";
import { correct, decide, end, undo } from "./changes.js";
import { openEpisode } from "./episodes.js";

const RULINGS = {
  retraction: ["Retracted on", ": it was never true."],
  corrected: ["Corrected on", ".", "See the new fact"],
  correction: ["Stated by a correction on", ".", "See what it replaced"],
  confirmation: ["Confirmed as outdated on", "."],
  dismissal: ["Later words were ruled not to outdate it, on", "."],
};

/** The panel is drawn again after a change, and the button that was pressed may then be gone. */
function action(text, run, title) {
  const press = guarded(() => {
    $("fact").focus({ preventScroll: true });
    return run();
  });
  return h("button", { "data-key": text, title, onclick: press }, text);
}

function quotation(source, kind, key) {
  const open = guarded(() => openEpisode(source.episode, source.quote));
  return h(
    `figure.${kind}`,
    null,
    h("blockquote", { dir: "auto" }, source.quote),
    h(
      "figcaption",
      null,
      h("span", null, source.speaker && [h("bdi", null, source.speaker), ", "], saidAt(source.said_at)),
      h("button.link", { "data-key": key, onclick: open }, "Open episode"),
    ),
  );
}

function doubts(fact, mayChange) {
  return fact.possibly_outdated && [
    h("h3", null, "Possibly outdated by"),
    fact.doubted_by.map((source, index) => quotation(source, "ended", `doubt ${index}`)),
    mayChange && h("div.actions.writes", null, action("It is outdated", () => decide(fact, "confirm")), action("It still holds", () => decide(fact, "dismiss"))),
  ];
}

function ending({ ended_by, retracted, sources }) {
  const isOwn = sources.some(({ episode, quote }) => episode === ended_by?.episode && quote === ended_by.quote);
  return ended_by && !isOwn && [h("h3", null, retracted ? "Taken back by" : "Ended by"), quotation(ended_by, "ended", "ender")];
}

function ruling({ decision, kind, recorded_at, fact }) {
  const [before, after, other] = RULINGS[kind];
  return h(
    "div.ruling",
    null,
    h("p", null, `${before} ${day(recorded_at)}${after} `, fact && h("button.link", { onclick: () => selectFact(fact) }, other)),
    h("span.writes", null, action("Undo", () => undo(decision, kind === "correction" ? { fact } : {}))),
  );
}

function fourTimes(fact) {
  const rows = [
    [fact.planned ? "Planned" : fact.cardinality === "event" ? "Happened" : "True from", began(fact) + (fact.precision === "said" ? ", when it was said" : "")],
    ["Until", ended(fact)],
    ["Learned", dayAndTime(fact.recorded_at)],
    ["End learned", ended(fact) && fact.superseded_at && dayAndTime(fact.superseded_at)],
  ];
  return h("dl", null, rows.filter(([, value]) => value).map(([name, value]) => [h("dt", null, name), h("dd", null, value)]));
}

function triple(fact) {
  const part = (id, name, key) =>
    id ? h("button.chip", { "data-key": key, onclick: () => selectEntity(id) }, clip(name, 60)) : h("bdi", null, clip(name, 60));
  const rest = fact.relation === OWN_WORDS
    ? h("span.muted", null, "in the speaker’s own words")
    : [h("bdi.muted", null, fact.relation), part(fact.object_id, fact.object, "object")];
  return h("p.triple", null, part(fact.subject_id, fact.subject, "subject"), rest);
}

function actions(fact, mayChange) {
  if (!mayChange) return h("p.writes", null, h("button.link", { onclick: () => set({ knownAt: null }) }, "To change it, go back to what is known now"));
  return !fact.retracted && h(
    "div.actions.writes",
    null,
    action("Correct…", () => correct(fact), "It should read otherwise"),
    fact.cardinality !== "event" && !fact.valid_to && action("End…", () => end(fact), "It was true, and has stopped"),
    action("Retract", () => decide(fact, "retract"), "It was never true"),
  );
}

function show(fact, { as_of, known_at }) {
  const more = fact.source_count - fact.sources.length;
  const when = as_of ?? known_at;
  fill($("stands"), badge(fact), when && !fact.retracted && h("span.muted", null, ` as of ${chosen(when)}`));
  fill(
    $("fact-card"),
    h("h2", { dir: "auto" }, fact.text),
    triple(fact),
    fourTimes(fact),
    fact.rulings.map(ruling),
    actions(fact, !known_at),
    doubts(fact, !known_at),
    h("h3", null, "Rests on"),
    fact.sources.map((source, index) => quotation(source, "true", `source ${index}`)),
    more > 0 && h("p.muted", null, `And on ${count(more, "more passage")}.`),
    ending(fact),
  );
}

function clear(why) {
  fill($("stands"));
  fill($("fact-card"), h("p.muted", null, why));
}

follow({ panel: $("fact"), fields: ["fact", "asOf", "knownAt"], ask: () => state.fact && { id: state.fact, ...times() }, read: route("fact"), show, clear });

$("close-fact").addEventListener("click", () => {
  set({ fact: null });
  $("tab-details").focus({ preventScroll: true });
});

watch(["fact"], () => {
  $("fact").hidden = !state.fact;
  $("details").scrollTop = $("fact").scrollTop = 0;
});
