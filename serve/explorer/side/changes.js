// Putting a graph right. Each change is a decision, which can be undone from the fact or entity that it is about.

import { Refusal, inGraph, send } from "../api.js";
import { clip, h } from "../dom.js";
import { askThen, typedTime } from "../forms.js";
import { refresh } from "../graphs.js";
import { notify } from "../notices.js";
import { set, state } from "../state.js";
import { toExact, toIso, toMoment } from "../times.js";
import { OWN_WORDS } from "../words.js";

/** Whatever comes of it, the graph is read again, since a change may be made and its reply lost. */
async function post(graph, parts, body) {
  try {
    return await send("POST", inGraph(graph, ...parts), body);
  } catch (error) {
    throw error.status ? error : new Refusal(504, "No reply came. If the change was made, it shows once the server answers.");
  } finally {
    refresh();
  }
}

/** `then` is what to select afterwards. */
export async function undo(decision, then = {}) {
  const { graph } = state;
  await post(graph, ["explorer", "undo", decision]);
  if (graph !== state.graph) return;
  set(then);
  notify("Undone.");
}

const DONE = { retract: "Retracted.", confirm: "Ended, as the later words say.", dismiss: "It stands, and is no longer marked." };

export async function decide(fact, verb) {
  const { graph } = state;
  await post(graph, ["facts", fact.id, verb]);
  if (graph === state.graph) notify(DONE[verb]);
}

async function restate(graph, fact, changes, done) {
  const right = await post(graph, ["facts", fact.id, "correct"], changes);
  if (graph !== state.graph) return;
  set({ fact: right.id });
  notify(done);
}

const typed = (time) => (time ? toExact(toMoment(time)).slice(0, 16).replace("T", " ").replace(" 00:00", "") : "");

function field(label, name, value, options = {}) {
  const isLong = "rows" in options;
  return h("label", null, `${label} `, h(isLong ? "textarea" : "input", { name, dir: "auto", ...options, value: isLong ? null : value }, isLong && value));
}

export function correct(fact) {
  const { graph } = state;
  const body = [
    h("p.content", { dir: "auto" }, clip(fact.text, 400)),
    fact.relation === OWN_WORDS
      ? field(`What ${clip(fact.subject, 40)} said`, "object", fact.object, { required: "", rows: 3, maxlength: 1000 })
      : field(`${clip(fact.subject, 40)} ${clip(fact.relation, 40)}`, "object", fact.object, { maxlength: 1000 }),
    fact.relation !== OWN_WORDS && field("As a sentence", "text", "", { placeholder: "Optional: your own wording", maxlength: 10_000 }),
    h(
      "div.fields",
      null,
      field(fact.cardinality === "event" ? "Happened on" : "True from", "valid_from", typed(fact.valid_from), { required: "" }),
      fact.cardinality !== "event" && field("Until", "valid_to", typed(fact.valid_to), { placeholder: "It still holds" }),
    ),
  ];
  askThen("Correct this fact", body, "Correct", async (fields) => {
    const before = { object: fact.object, text: "", valid_from: typed(fact.valid_from), valid_to: typed(fact.valid_to) };
    const changed = Object.keys(fields).filter((name) => fields[name].trim() !== before[name].trim());
    if (!changed.length) throw new Refusal(422, "Nothing has been changed yet.");
    const changes = changed.map((name) => [name, name.startsWith("valid") ? typedTime(fields, name) : fields[name].trim()]);
    await restate(graph, fact, Object.fromEntries(changes), "Corrected.");
  });
}

export function end(fact) {
  const { graph } = state;
  const body = [
    h("p.content", { dir: "auto" }, clip(fact.text, 400)),
    field("Until", "valid_to", "", { placeholder: "now", autofocus: "" }),
    h("p.muted", null, "It stays in the history, as true until then."),
  ];
  askThen("When did this stop being true?", body, "End it", (fields) => {
    const valid_to = typedTime(fields, "valid_to") ?? toIso(toMoment(state.status.now));
    if (toMoment(valid_to) < toMoment(fact.valid_from)) throw new Refusal(422, `valid_to: is before it began, on ${typed(fact.valid_from)}`);
    return restate(graph, fact, { valid_to }, "Ended.");
  });
}

export async function merge(graph, entity, into) {
  await post(graph, ["entities", "merge"], { entity: entity.id, into: into.id });
  if (graph !== state.graph) return;
  set({ entity: into.id });
  notify(`Merged ${clip(entity.name, 40)} into ${clip(into.name, 40)}.`);
}
