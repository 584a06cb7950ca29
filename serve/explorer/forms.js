// Forms that write. What goes wrong is said in the form, in its own words, until the form is next changed.

import { Refusal } from "./api.js";
import { $, h, sentence } from "./dom.js";
import { guarded, openDialog } from "./notices.js";
import { TYPED_RULE, fromTyped, toIso } from "./times.js";

/** `work` gets the fields by name. These are the API's names, so that its complaints can be traced to labels. */
export function onSubmit(form, work) {
  const problem = h("p.error", { role: "alert", hidden: "" });
  [...form.querySelectorAll(".actions")].at(-1).before(problem);
  for (const type of ["input", "reset", "submit"]) form.addEventListener(type, () => (problem.hidden = true));
  form.addEventListener("submit", guarded(async () => {
    form.setAttribute("aria-busy", true);
    try {
      await work(Object.fromEntries(new FormData(form)));
    } catch (error) {
      if (error.status === undefined || !form.checkVisibility()) throw error;
      problem.textContent = inWordsOf(form, error);
      problem.hidden = false;
    } finally {
      form.removeAttribute("aria-busy");
    }
  }));
}

function inWordsOf(form, { status, message }) {
  if (status === 0) return "No reply came from the server. It is safe to try again.";
  const labelOf = (name) => form.elements[name]?.closest?.("label")?.firstChild.textContent.trim();
  const labelled = (whole, name) => (labelOf(name) ? `“${labelOf(name)}”` : whole);
  return sentence(message.replace(/(?<=^|; )(?:\w+\[\d+\]\.)?(\w+):/g, labelled).replace(/\bvalid_(?:from|to)\b/g, (name) => labelled(name, name)));
}

/** A time that was typed into a field, for the API. A date alone is the start of that day. */
export function typedTime(fields, name) {
  if (!fields[name].trim()) return null;
  const moment = fromTyped(fields[name], "start");
  if (Number.isNaN(moment)) throw new Refusal(422, `${name}: is not a date. ${TYPED_RULE}`);
  return toIso(moment);
}

/** A message keeps its id until it is known to be stored, so that sending it again cannot store it twice. */
export function messageIds() {
  const ids = new Map();
  const random = () => crypto.getRandomValues(new Uint32Array(1))[0].toString(16).padStart(8, "0");
  return {
    of(...message) {
      const key = JSON.stringify(message);
      return ids.get(key) ?? ids.set(key, `${Date.now().toString(16).padStart(12, "0")}-${random()}${random()}`).get(key);
    },
    stored: (...message) => ids.delete(JSON.stringify(message)),
  };
}

/** A form in a dialog, which stays open until `work` has succeeded. */
export function askThen(title, body, action, work) {
  const cancel = h("button", { type: "button", onclick: () => $("dialog").close() }, "Cancel");
  const form = h("form", null, h("h2", { id: "dialog-title" }, title), body, h("div.actions", null, cancel, h("button.primary", null, action)));
  onSubmit(form, async (fields) => {
    await work(fields);
    if (form.isConnected) $("dialog").close();
  });
  openDialog(form);
}
