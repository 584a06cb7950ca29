// Telling the user what happened, and asking before what cannot be undone.

import { $, fill, h } from "./dom.js";

const SHOWN_MS = 5000;

let timer;

/** A notice with an action, or of an error, stays until it is dismissed or replaced. */
export function notify(text, { action, run, isError = false } = {}) {
  const dismiss = () => fill($("notice"));
  clearTimeout(timer);
  fill(
    $("notice"),
    h(
      isError ? "p.error" : "p",
      null,
      h("span", null, text),
      action && h("button.link", { onclick: guarded(() => (dismiss(), run())) }, action),
      h("button.quiet", { onclick: dismiss, "aria-label": "Dismiss" }, "×"),
    ),
  );
  if (!action && !isError) timer = setTimeout(dismiss, SHOWN_MS);
}

export function report(error) {
  if (error.status === undefined) console.error(error);
  notify(error.message, { isError: true });
}

/** For a handler: shows its failure, and ignores a second press while the first is under way. */
export function guarded(work) {
  let busy = false;
  return async (event) => {
    event?.preventDefault();
    if (busy) return;
    busy = true;
    await Promise.resolve().then(() => work(event)).catch(report);
    busy = false;
  };
}

/**
 * For a read that follows a control: one runs at a time, and then once more if it was asked for meanwhile.
 * So a dragged slider never has two answers racing, and the last answer is for where it stopped.
 */
export function latest(work) {
  let running = null;
  let again = false;
  async function run() {
    do {
      again = false;
      await Promise.resolve().then(work).catch(report);
    } while (again);
    running = null;
  }
  return () => {
    again = true;
    return (running ??= run());
  };
}

/** Resolves to whether the `danger` button was pressed. */
export function showDialog(title, body, { dismiss = "Close", danger } = {}) {
  const dialog = $("dialog");
  const buttons = [
    h("button", { value: "", autofocus: "" }, dismiss),
    danger && h("button.danger", { value: "yes" }, danger),
  ];
  fill(dialog, h("form", { method: "dialog" }, h("h2", { id: "dialog-title" }, title), body, h("div.actions", null, buttons)));
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes"), { once: true });
  });
}
