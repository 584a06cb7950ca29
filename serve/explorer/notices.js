// Telling the user what happened, and asking before what cannot be undone.

import { $, fill, h, sentence } from "./dom.js";
import { state, watch } from "./state.js";

const SHOWN_MS = 7000;

const troubles = new Map();
let timer;

export function dismiss() {
  clearTimeout(timer);
  fill($("notice"));
}

/** It goes with the next action or a move to somewhere else, and unless it `stays`, after a while. */
export function notify(text, { isError = false, stays = false } = {}) {
  clearTimeout(timer);
  fill(
    $("notice"),
    h(
      isError ? "p.error" : "p",
      null,
      h("span", null, text),
      h("button.quiet", { onclick: dismiss, "aria-label": "Dismiss this notice" }, "×"),
    ),
  );
  if (!stays) timer = setTimeout(dismiss, SHOWN_MS);
}

/** The banner stays for as long as any reader is failing. Each clears its own error with null. */
export function trouble(reader, error) {
  if (error) troubles.set(reader, error);
  else troubles.delete(reader);
  const [first] = troubles.values();
  $("trouble").hidden = !first;
  const text = first ? `${sentence(first.message)} Trying again…` : "";
  if ($("trouble").textContent !== text) $("trouble").textContent = text;
}

/** For a handler: shows its failure, and ignores a second press while the first is under way. */
export function guarded(work) {
  let busy = false;
  return async (event) => {
    event?.preventDefault();
    if (busy) return;
    busy = true;
    dismiss();
    const { graph } = state;
    try {
      await work(event);
    } catch (error) {
      if (error.status === undefined) throw error;
      notify(`${graph === state.graph ? "" : `In “${graph}”: `}${sentence(error.message)}`, { isError: true, stays: !error.mayPass });
    } finally {
      busy = false;
    }
  };
}

/** Puts a form in the dialog, and resolves to the value of the button that closed it. */
export function openDialog(form) {
  const dialog = $("dialog");
  fill(dialog, form);
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(dialog.returnValue), { once: true }));
}

/** Resolves to whether the `danger` button was pressed. */
export async function showDialog(title, body, { dismiss: leave = "Close", danger } = {}) {
  const buttons = [h("button", { value: "", autofocus: "" }, leave), danger && h("button.danger", { value: "yes" }, danger)];
  const heading = h("h2", { id: "dialog-title" }, title);
  return (await openDialog(h("form", { method: "dialog" }, heading, body, h("div.actions", null, buttons)))) === "yes";
}

watch(["graph", "entity", "fact", "view", "creating", "missing"], dismiss);
watch(["graph", "entity", "fact", "missing"], () => $("dialog").close(""));
