// Adding a message, finding and reading an episode, and deleting one.

import { get, inGraph, send } from "../api.js";
import { $, clip, fill, h, marked } from "../dom.js";
import { messageIds, onSubmit, typedTime } from "../forms.js";
import { refresh } from "../graphs.js";
import { follow, route, times } from "../loading.js";
import { guarded, notify, showDialog } from "../notices.js";
import { set, state, watch } from "../state.js";
import { saidAt } from "../times.js";

const MAX_SHOWN = 20_000; // characters of an episode, on each side of its quotation
const KINDS = { message: "Message", text: "Text", json: "Event", fact: "Stated fact" };

const form = $("add");
const ids = messageIds();
let trail = []; // where each page after the first begins

function heading(episode) {
  const waits = { pending: "waiting", failed: "failed" }[episode.state];
  return h(
    "p.muted",
    null,
    h("bdi", null, episode.speaker ?? episode.role ?? KINDS[episode.kind]),
    ` · ${saidAt(episode.at)}`,
    episode.thread && ` · ${episode.thread}`,
    waits && [" ", h(`span.badge.${waits}`, null, waits)],
  );
}

/** Shows the whole episode, with `quote` marked in it. */
export async function openEpisode(id, quote) {
  const { graph } = state;
  const episode = await get(inGraph(graph, "episodes", id));
  if (graph !== state.graph) return;
  const { content } = episode;
  const at = quote ? content.indexOf(quote) : -1;
  const text = at < 0 ? clip(content, MAX_SHOWN) : [
    at > MAX_SHOWN && "…",
    content.slice(Math.max(at - MAX_SHOWN, 0), at),
    h("mark", null, quote),
    clip(content.slice(at + quote.length), MAX_SHOWN),
  ];
  const body = [
    heading(episode),
    h("p.content", { dir: "auto", tabindex: 0 }, text),
    episode.error && h("p.error", null, episode.error),
    h("p.muted", null, "Its id is ", h("code", null, id)),
  ];
  const closed = showDialog(KINDS[episode.kind], body, { danger: state.mayWrite && "Delete…" });
  $("dialog").querySelector("mark")?.scrollIntoView({ block: "nearest" });
  if (await closed) await remove(graph, episode);
}

async function remove(graph, episode) {
  const body = [
    h("p.content", { dir: "auto" }, clip(episode.content, 300)),
    h("p", null, "Its words are erased, and all that it caused is undone. You cannot get it back."),
  ];
  if (!(await showDialog("Delete this episode?", body, { dismiss: "Cancel", danger: "Delete" }))) return;
  await send("DELETE", inGraph(graph, "episodes", episode.id)).finally(refresh);
  if (graph !== state.graph) return;
  notify("Deleted.");
  $(`tab-${state.tab}`).focus();
}

/** For a list of episodes that the server has cut short. */
export function episodeItem(episode, words, ...more) {
  const { graph } = state;
  const open = { "data-key": episode.id, dir: "auto", onclick: guarded(() => openEpisode(episode.id)) };
  const erase = { "data-key": `delete ${episode.id}`, onclick: guarded(() => remove(graph, episode)) };
  return h(
    "li",
    null,
    h("div.heading", null, heading(episode), h("button.link.writes", erase, "Delete")),
    h("button.text", open, marked(episode.content, words)),
    more,
  );
}

function show({ episodes, next }, { words, known_at }) {
  const none = words ? "No episode has those words." : known_at ? "None had arrived by then." : "None yet.";
  fill($("episode-list"), episodes.length ? episodes.map((episode) => episodeItem(episode, words)) : h("li.muted", null, none));
  $("older").hidden = next === null;
  $("older").onclick = () => turnTo([...trail, next]);
  $("newer").hidden = !trail.length;
  // Under another name, "I" would be somebody else.
  form.elements.speaker.defaultValue ||= episodes.find((episode) => episode.role === "user")?.speaker ?? "";
}

function clear(why) {
  fill($("episode-list"), why && h("li.muted", null, why));
  $("older").hidden = $("newer").hidden = true;
}

function turnTo(pages) {
  trail = pages;
  reload();
  $("episode-words").scrollIntoView({ block: "nearest" });
}

onSubmit(form, async (fields) => {
  const { graph } = state;
  const { content, speaker, thread } = fields;
  const episode = { id: ids.of(graph, content), content, speaker: speaker || null, thread: thread.trim() || null, at: typedTime(fields, "at") };
  const { added } = await send("POST", inGraph(graph, "episodes"), { episodes: [episode] }).finally(refresh);
  ids.stored(graph, content);
  if (graph !== state.graph) return;
  form.elements.content.value = form.elements.at.value = $("episode-words").value = "";
  notify(added ? "Added." : "It was stored the first time, so nothing was added.");
  set({ asOf: null, knownAt: null });
  turnTo([]);
});

watch(["graph", "knownAt"], () => (trail = []));
watch(["graph"], () => {
  form.elements.speaker.defaultValue = $("episode-words").value = "";
  form.reset();
});

const reload = follow({
  panel: $("episode-list"),
  fields: ["tab", "knownAt"],
  ask: () => state.tab === "episodes" && { words: $("episode-words").value.trim(), known_at: times().known_at, before: trail.at(-1) },
  read: route("episodes"),
  show,
  clear,
});

$("episode-words").addEventListener("input", () => turnTo([]));
$("newer").addEventListener("click", () => turnTo(trail.slice(0, -1)));
