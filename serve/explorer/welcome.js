// What is shown when there is no graph, when the address names one that is not there, or a new one is wanted.

import { Refusal, get, inGraph, send } from "./api.js";
import { $ } from "./dom.js";
import { messageIds, onSubmit, typedTime } from "./forms.js";
import { refresh } from "./graphs.js";
import { guarded } from "./notices.js";
import { openGraph, set, state, watch } from "./state.js";

const form = $("first-message");
const ids = messageIds();

async function exists(path) {
  try {
    return Boolean(await get(path));
  } catch (error) {
    if (error.status === 404) return false;
    throw error;
  }
}

function open(graph) {
  openGraph(graph);
  form.reset();
  refresh();
}

onSubmit(form, async (fields) => {
  const graph = fields.graph.trim();
  if (!graph || graph.includes("/")) throw new Refusal(422, "graph: cannot be blank, or hold a slash");
  const id = ids.of(graph, fields.content);
  const episode = { id, content: fields.content, speaker: fields.speaker || null, at: typedTime(fields, "at") };
  // If it has this message, then this form made it, and only the reply was lost.
  if ((await exists(inGraph(graph, "status"))) && !(await exists(inGraph(graph, "episodes", id)))) {
    throw new Refusal(409, `The name “${graph}” is taken. Choose another, or open that graph from the list above.`);
  }
  await send("POST", inGraph(graph, "episodes"), { episodes: [episode] });
  ids.stored(graph, fields.content);
  open(graph);
});

$("example").addEventListener("click", guarded(async () => {
  for (let number = 1; ; number += 1) {
    const graph = number === 1 ? "example" : `example-${number}`;
    try {
      await send("POST", inGraph(graph, "explorer", "example"));
      return open(graph);
    } catch (error) {
      if (error.status !== 409 || number > 20) throw error;
    }
  }
}));
$("welcome-back").addEventListener("click", () => {
  set({ creating: false });
  $("new-graph").focus();
});
$("new-graph").addEventListener("click", () => {
  set({ creating: true });
  form.elements.graph.focus();
});

function snippet() {
  return [
    `curl ${new URL(inGraph("mia", "episodes"), location.href)}`,
    !$("forget-key").hidden && '-H "Authorization: Bearer $HITHERTO_KEY"',
    "-H 'Content-Type: application/json'",
    `-d '{"episodes": [{"speaker": "Mia", "content": "I live in Leeds."}]}'`,
  ].filter(Boolean).join(" \\\n  ");
}

watch(["graphs", "graph", "creating", "missing"], () => {
  const { graphs, graph, creating, missing } = state;
  if (!graphs) return;
  const isEmpty = !graphs.length && (graph === null || Boolean(missing));
  $("missing").hidden = !missing || creating;
  $("missing-title").textContent = missing ?? "";
  $("missing-choose").hidden = isEmpty;
  $("welcome").hidden = !isEmpty && !creating;
  $("explorer").hidden = graph === null || Boolean(missing) || creating;
  $("welcome-title").textContent = isEmpty ? "Nothing is remembered yet" : "A new graph";
  $("welcome-back").hidden = isEmpty;
  $("snippet").textContent = snippet();
});
