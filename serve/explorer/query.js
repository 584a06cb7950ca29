// Trying a query: the ranked hits with their signals, and the block that a prompt would get.

import { inGraph, send } from "./api.js";
import { $, clip, count, fill, h, tabs } from "./dom.js";
import { openEpisode } from "./episodes.js";
import { guarded, latest, notify } from "./notices.js";
import { selectEntity, selectFact } from "./scene.js";
import { set, state, watch } from "./state.js";
import { day, dayAndTime, span, toIso } from "./times.js";

const INTRODUCTION = $("asked").textContent;
const UNSEEN = 0.005; // a signal that would show as 0.00

const OPENERS = {
  facts: (hit) => {
    selectFact(hit.id);
    $("fact").focus();
  },
  episodes: (hit) => openEpisode(hit.id, hit.quote),
  entities: (hit) => {
    set({ tab: "details" });
    selectEntity(hit.id);
    $("tab-details").focus();
  },
};

let asked = null;

const run = latest(async () => {
  const { graph, asOf, knownAt } = state;
  if (!asked) return;
  const { scope, ...common } = { ...asked, as_of: toIso(asOf), known_at: toIso(knownAt) };
  const [results, context] = await Promise.all([
    send("POST", inGraph(graph, "search"), { ...common, scope, explain: true }),
    send("POST", inGraph(graph, "context"), common),
  ]);
  if (graph !== state.graph) return;
  $("answer").hidden = false;
  $("asked").textContent = verdict(results, common);
  const widest = Math.max(UNSEEN, ...results.hits.flatMap((hit) => Object.values(hit.explanation ?? {}).map(Math.abs)));
  fill($("hits"), h("ol.list", null, results.hits.map((hit) => showHit(hit, OPENERS[scope], widest))));
  $("block").textContent = context.text;
  $("block-size").textContent = context.text ? count([...context.text].length, "character") : "The block is empty.";
});

function verdict({ hits, abstain, degraded }, { as_of, known_at }) {
  const when = [as_of && `true on ${dayAndTime(as_of)}`, known_at && `as known on ${dayAndTime(known_at)}`];
  return [
    `${[count(hits.length, "hit"), ...when].filter(Boolean).join(", ")}.`,
    abstain && "Nothing that is known seems to bear on this.",
    degraded.length > 0 && `Answered without the ${degraded.join(" and ")}.`,
  ].filter(Boolean).join(" ");
}

function showHit(hit, open, widest) {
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
    h("p.muted", null, hit.valid_from ? span(hit) : hit.at && day(hit.at)),
    h("dl.signals", null, signals.sort((a, b) => b[1] - a[1]).map(signal)),
  );
}

function ask(event) {
  event.preventDefault();
  const { query, scope, include_ended } = $("ask").elements;
  if (!query.value) return;
  asked = { query: query.value, scope: scope.value, include_ended: include_ended.checked };
  run();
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
  $("answer").hidden = true;
  $("asked").textContent = INTRODUCTION;
});
watch(["asOf", "knownAt", "changes", "tab"], () => state.tab === "query" && run());
