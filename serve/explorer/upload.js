// Files that are dropped on the page, or chosen, go into the open graph.

import { Refusal, inGraph, send, withQuery } from "./api.js";
import { $, clip, count, h, sentence } from "./dom.js";
import { askThen } from "./forms.js";
import { refresh } from "./graphs.js";
import { notify } from "./notices.js";
import { state } from "./state.js";

const DATE_ORDERS = { "": "Work it out from the file", dmy: "Day first", mdy: "Month first", ymd: "Year first" };

/** The server names the route's parameter, which here is a field. */
const inOurWords = (text) => text.replace(/date_order(?:=(dmy|mdy|ymd))?/g, (_, order) => `“${order ? DATE_ORDERS[order] : "Dates like 03/04"}”`);

const holdsFiles = (event) => event.dataTransfer?.types.includes("Files");

/** Why a file cannot be taken just now, if it cannot. */
function obstacle() {
  if (!state.mayWrite) return "This key can only read.";
  if (!state.status || state.creating) return "Open or create a graph first.";
  return document.querySelector("dialog[open]") && "Close the dialog first.";
}

/** Asks first, since a file may be dropped by accident or on the wrong graph. Sending one again adds nothing. */
function offer(files) {
  const { graph } = state;
  const lines = files.map((file) => ({ file, outcome: h("span.muted"), done: null }));
  const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  const body = [
    h("ul.list.files", null, lines.map(({ file, outcome }) => h("li", null, h("bdi", null, file.name), outcome))),
    h(
      "div.fields",
      null,
      h("label", null, "Who “I” is ", h("input", { name: "speaker", maxlength: 200, placeholder: "As the file says" })),
      h("label", null, "Time zone ", h("input", { name: "timezone", value: zone, required: "" })),
    ),
    h("label", null, "Dates like 03/04 ", h("select", { name: "date_order" }, Object.entries(DATE_ORDERS).map(([value, text]) => h("option", { value }, text)))),
  ];
  askThen(`Add ${count(files.length, "file")} to “${clip(graph, 40)}”`, body, "Add", async (options) => {
    const failures = [];
    for (const line of lines.filter(({ done }) => !done)) await upload(graph, line, options).catch((error) => failures.push(error));
    refresh();
    if (failures.length) throw new Refusal(failures[0].status, [...new Set(failures.map(({ message }) => inOurWords(message)))].join("; "));
    const added = lines.reduce((sum, { done }) => sum + done.added, 0);
    const notes = lines.flatMap(({ done }) => done.notes.map(inOurWords).map(sentence));
    const total = added ? `Added ${count(added, "episode")}.` : "Nothing in it was new.";
    if (graph === state.graph) notify([total, ...notes.slice(0, 5)].join(" "), { stays: notes.length > 0 });
  });
}

async function upload(graph, line, options) {
  line.outcome.textContent = "Sending…";
  try {
    line.done = await send("POST", withQuery(inGraph(graph, "files"), { ...options, name: line.file.name }), line.file);
    line.outcome.textContent = `${count(line.done.added, "episode")} added`;
  } catch (error) {
    line.outcome.textContent = error.status ? "Not added" : "No reply";
    throw error;
  }
}

// Left alone, a browser would leave the page to show the file.
addEventListener("dragover", (event) => {
  if (!holdsFiles(event)) return;
  event.preventDefault();
  $("drop").textContent = obstacle() || `Drop to add to “${clip(state.graph, 40)}”`;
  $("drop").hidden = false;
});
addEventListener("dragleave", (event) => ($("drop").hidden ||= !event.relatedTarget));
addEventListener("drop", (event) => {
  if (!holdsFiles(event)) return;
  event.preventDefault();
  $("drop").hidden = true;
  const hasFolder = [...event.dataTransfer.items].some((item) => item.webkitGetAsEntry()?.isDirectory);
  const refusal = obstacle() || (hasFolder && "Drop the files themselves, or a zip of the folder.");
  if (refusal) notify(refusal, { isError: true });
  else offer([...event.dataTransfer.files]);
});
$("choose-files").addEventListener("click", () => $("files").click());
$("files").addEventListener("change", () => {
  if ($("files").files.length) offer([...$("files").files]);
  $("files").value = "";
});
