// The list of graphs, and noticing when the open one changes or is gone.

import { followAddress } from "./address.js";
import { get, inGraph } from "./api.js";
import { $, count, fill, h, sentence } from "./dom.js";
import { trouble } from "./notices.js";
import { openGraph, set, state, watch } from "./state.js";
import { toMoment } from "./times.js";

const BUSY_MS = 700;
const IDLE_MS = 3000;
const FACTS_A_MS = 10;

let timer;
let looking = null;

/** Call this after a write, whether or not its reply came. */
export const refresh = look;

async function look() {
  clearTimeout(timer);
  looking?.abort();
  const { signal } = (looking = new AbortController());
  try {
    if (!state.status) await listGraphs(signal);
    if (state.graph === null) followAddress();
    if (state.graph !== null && !signal.aborted) await readStatus(state.graph, signal);
    if (!signal.aborted) trouble(look, null);
  } catch (error) {
    if (error.status === undefined) throw error;
    if (!signal.aborted) trouble(look, error);
  }
  if (signal.aborted) return;
  const busy = state.status?.pending && !state.status.outage;
  // Every change has the panels read again, which in a large graph would hold up the writes.
  const pause = Math.max(busy ? BUSY_MS : IDLE_MS, (state.status?.facts ?? 0) / FACTS_A_MS);
  timer = setTimeout(() => document.hidden || look(), pause);
}

async function listGraphs(signal) {
  const { graphs, project, may_write } = await get("v1/explorer", {}, signal);
  $("project").textContent = project === "default" ? "" : `Project ${project}`;
  set({ mayWrite: may_write, ...(JSON.stringify(graphs) !== JSON.stringify(state.graphs) && { graphs }) });
}

async function readStatus(graph, signal) {
  let status;
  try {
    status = await get(inGraph(graph, "explorer", "pulse"), {}, signal);
  } catch (error) {
    if (error.mayPass) throw error;
    const missing = error.status === 403 ? sentence(error.message) : `There is no graph called “${graph}”.`;
    if (graph !== state.graph) return;
    set({ missing, status: null, hub: null });
    if (state.graphs.includes(graph)) set({ graphs: state.graphs.filter((name) => name !== graph) });
    return;
  }
  if (graph !== state.graph) return;
  set({ status, missing: null, changes: state.changes + hasChanged(status) });
  if (!state.graphs.includes(graph)) set({ graphs: [...state.graphs, graph].sort() });
}

/** A fact can also begin or end just because its time has come. */
function hasChanged({ version, now }) {
  if (version !== state.status?.version) return true;
  return state.axis?.changes.some((change) => change > toMoment(state.status.now) && change <= toMoment(now)) ?? false;
}

watch(["graphs", "graph"], () => {
  if (!state.graphs) return;
  const unlisted = !state.graphs.includes(state.graph) && h("option", { value: "", disabled: "" }, "Choose…");
  fill($("graph"), unlisted, state.graphs.map((name) => h("option", { value: name }, name)));
  $("graph").value = unlisted ? "" : state.graph;
  $("picker").hidden = $("new-graph").hidden = !state.graphs.length;
});

watch(["graph"], () => {
  document.title = state.graph ? `${state.graph} · Hitherto` : "Hitherto";
  look();
});

watch(["status"], () => {
  const { status } = state;
  $("counts").textContent = !status ? "" : [
    count(status.episodes, "episode"),
    count(status.entities, "entity", "entities"),
    count(status.facts, "fact"),
  ].join(" · ");
});

$("graph").addEventListener("change", () => openGraph($("graph").value));
$("graph").addEventListener("focus", () => listGraphs().catch(() => {})); // the next look reports an outage
document.addEventListener("visibilitychange", () => document.hidden || look());

export const start = look;
