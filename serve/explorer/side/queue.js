// The backlog, and the episodes that could not be read.

import { inGraph, send } from "../api.js";
import { $, count, fill, h, number, sentence } from "../dom.js";
import { refresh } from "../graphs.js";
import { guarded, notify } from "../notices.js";
import { set, state, watch } from "../state.js";
import { episodeItem } from "./episodes.js";

const retry = guarded(async () => {
  const { graph } = state;
  const { queued } = await send("POST", inGraph(graph, "retry")).finally(refresh);
  if (graph !== state.graph) return;
  notify(`Queued ${count(queued, "episode")} again.`);
  $("tab-queue").focus();
});

const failure = (episode) => episodeItem(episode, "", h("p.error", null, episode.error));

function panel({ pending, failed, summarising, outage, failed_episodes: failures, embedder, usage }) {
  const figure = (value, name) => h("p", null, h("b", null, number(value)), ` ${name}`);
  const used = Object.entries(usage).map(([name, value]) => [name.replaceAll("_", " "), number(value)]);
  return [
    h(
      "section",
      null,
      h("div.figures", null, figure(pending, "waiting"), figure(failed, "failed"), figure(summarising, "summaries due")),
      outage && h("p.error", null, `Reading was held up, and is being tried again. ${sentence(outage)}`),
      !pending && !failed && h("p.muted", null, "Every episode has been read."),
    ),
    failed > 0 && h(
      "section",
      null,
      h("div.heading", null, h("h3", null, "Failures"), h("button.writes", { "data-key": "retry all", onclick: retry }, "Retry all")),
      h("p.muted", null, "These are stored and can be searched, but gave no facts."),
      h("ul.list", null, failures.map(failure)),
      failed > failures.length && h("p.muted", null, `And ${number(failed - failures.length)} more.`),
    ),
    h("section", null, h("dl", null, [["embedder", embedder], ...used].map(([name, value]) => [h("dt", null, name), h("dd", null, value)]))),
  ];
}

watch(["graph", "changes", "missing"], () => {
  const { status } = state;
  fill($("queue"), status && panel(status));
  const words = [status?.pending && `${number(status.pending)} waiting`, status?.failed && `${number(status.failed)} failed`];
  $("backlog").textContent = words.filter(Boolean).join(", ");
  $("backlog").hidden = !$("backlog").textContent;
  $("backlog").className = `badge ${status?.failed || status?.outage ? "failed" : "waiting"}`;
});

$("backlog").addEventListener("click", () => {
  set({ tab: "queue", creating: false });
  $("tab-queue").focus();
});
