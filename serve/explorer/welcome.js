// What is shown when there is no graph, or a new one is wanted.

import { inGraph, send } from "./api.js";
import { $ } from "./dom.js";
import { listGraphs, openGraph, refresh } from "./graphs.js";
import { guarded } from "./notices.js";
import { set, state, watch } from "./state.js";

const EXAMPLE = [
  ["2024-02-12", "I live in Leeds and I work at Hallow Books. I'm on the Starter plan."],
  ["2024-03-20", "My manager is Tobias Renn. Tobias Renn works at Hallow Books."],
  ["2024-06-03", "I speak Portuguese, and I play the cello."],
  ["2024-09-16", "I moved to York last week."],
  ["2025-01-20", "I work at Coldline Freight now."],
  ["2025-05-08", "I switched to the Pro plan on 28 April."],
].map(([at, content], index) => ({ id: `example-${index + 1}`, speaker: "Mia", at: `${at}T10:00:00Z`, content }));

async function create(graph, episodes) {
  await send("POST", inGraph(graph, "episodes"), { episodes });
  await listGraphs();
  await openGraph(graph);
  await refresh();
}

$("first-message").addEventListener("submit", guarded(async () => {
  const { graph, speaker, content } = Object.fromEntries(new FormData($("first-message")));
  await create(graph.trim(), [{ content, speaker: speaker || null }]);
  $("first-message").reset();
}));
$("example").addEventListener("click", guarded(() => create("example", EXAMPLE)));
$("welcome-back").addEventListener("click", () => {
  set({ creating: false });
  $("new-graph").focus();
});
$("new-graph").addEventListener("click", () => {
  set({ creating: true });
  $("first-message").elements.graph.focus();
});

watch(["graphs", "graph", "creating"], () => {
  $("welcome").hidden = state.graphs.length > 0 && !state.creating;
  $("explorer").hidden = !$("welcome").hidden || !state.graph;
  $("welcome-title").textContent = state.graph ? "A new graph" : "Nothing is remembered yet";
  $("welcome-back").hidden = !state.graph;
  const url = new URL(inGraph("mia", "episodes"), location.href);
  $("snippet").textContent = [
    `curl ${url}`,
    !$("forget-key").hidden && '-H "Authorization: Bearer $HITHERTO_KEY"',
    "-H 'Content-Type: application/json'",
    `-d '{"episodes": [{"speaker": "Mia", "content": "I live in Leeds."}]}'`,
  ].filter(Boolean).join(" \\\n  ");
});
