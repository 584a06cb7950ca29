// Trying a query: the ranked hits with their signals, and the block that a prompt would get.

import { inGraph, send } from "../api.js";
import { $, clip, count, fill, h, tabs } from "../dom.js";
import { follow, route, times } from "../loading.js";
import { guarded, notify } from "../notices.js";
import { selectEntity, selectFact, state, watch } from "../state.js";
import { chosen, day, span } from "../times.js";
import { badge } from "../words.js";
import { openEpisode } from "./episodes.js";

const INTRODUCTION = $("asked").textContent;
const UNSEEN = 0.005; // a signal that would show as 0.00

const OPENERS = {
  facts: (hit) => {
    selectFact(hit.id);
    $("fact").focus();
  },
  episodes: (hit) => openEpisode(hit.id, hit.quote),
  entities: (hit) => {
    selectEntity(hit.id);
    $("tab-details").focus();
  },
};

let asked = null;

/** A hit does not say how its fact stands, so the facts are read too. */
async function read(graph, { scope, ...common }, signal) {
  const [results, context] = await Promise.all([
    send("POST", inGraph(graph, "search"), { ...common, scope, explain: true }, signal),
    send("POST", inGraph(graph, "context"), common, signal),
  ]);
  const id = scope === "facts" ? results.hits.map((hit) => hit.id) : [];
  const { facts } = id.length ? await route("facts")(graph, { id, as_of: common.as_of, known_at: common.known_at }, signal) : { facts: [] };
  return { results, context, facts };
}

function show({ results, context, facts }, question) {
  $("answer").hidden = false;
  $("asked").textContent = verdict(results, question);
  const widest = Math.max(UNSEEN, ...results.hits.flatMap((hit) => Object.values(hit.explanation ?? {}).map(Math.abs)));
  const factOf = (hit) => facts.find(({ id }) => id === hit.id);
  fill($("hits"), h("ol.list", null, results.hits.map((hit) => showHit(hit, factOf(hit), OPENERS[question.scope], widest))));
  $("block").textContent = context.text;
  $("block-size").textContent = context.text ? count([...context.text].length, "character") : "The block is empty.";
}

function clear(why) {
  $("answer").hidden = true;
  for (const id of ["hits", "block"]) fill($(id));
  $("asked").textContent = why || INTRODUCTION;
}

function verdict({ hits, abstain, degraded }, { query, as_of, known_at }) {
  const when = [as_of && `true on ${chosen(as_of)}`, known_at && `as known on ${chosen(known_at)}`];
  return [
    `${[`${count(hits.length, "hit")} for “${clip(query, 60)}”`, ...when].filter(Boolean).join(", ")}.`,
    abstain && "Nothing that is known seems to bear on this.",
    degraded.length > 0 && `Answered without the ${degraded.join(" and ")}.`,
  ].filter(Boolean).join(" ");
}

function showHit(hit, fact, open, widest) {
  const text = clip(open === OPENERS.episodes ? (hit.quote ?? hit.text) : hit.text, 500);
  const signals = Object.entries(hit.explanation ?? {}).filter(([, part]) => Math.abs(part) >= UNSEEN);
  const signal = ([name, part]) => [
    h("dt", null, name),
    h(part < 0 ? "dd.against" : "dd", { "--share": Math.abs(part) / widest }, h("i"), part.toFixed(2)),
  ];
  return h(
    "li.hit",
    null,
    open ? h("button.text", { "data-key": hit.id, dir: "auto", onclick: guarded(() => open(hit)) }, text) : h("p", { dir: "auto" }, text),
    h("b", { title: "Score: the sum of the signals" }, hit.score.toFixed(2)),
    h("p.muted", null, fact ? [(fact.standing !== "true" || fact.possibly_outdated) && [badge(fact), " "], span(fact)] : hit.at && day(hit.at)),
    h("dl.signals", null, signals.sort((a, b) => b[1] - a[1]).map(signal)),
  );
}

function ask(event) {
  event.preventDefault();
  const { query, scope, include_ended } = $("ask").elements;
  asked = query.value ? { query: query.value, scope: scope.value, include_ended: include_ended.checked } : null;
  reload();
}

tabs($("answer-tabs"));
$("ask").addEventListener("submit", ask);
for (const name of ["scope", "include_ended"]) $("ask").elements[name].addEventListener("change", ask);
$("copy").hidden = !navigator.clipboard; // browsers offer it only over HTTPS and on localhost
$("copy").addEventListener("click", guarded(async () => {
  await navigator.clipboard.writeText($("block").textContent);
  notify("Copied.");
}));

watch(["graph"], () => {
  asked = null;
  $("ask").reset();
});
const reload = follow({
  panel: $("reply"),
  fields: ["tab", "asOf", "knownAt"],
  ask: () => state.tab === "query" && asked && { ...asked, ...times() },
  read,
  show,
  clear,
});
