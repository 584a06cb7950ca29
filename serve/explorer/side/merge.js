// The dialog that says that two entities are one.

import { Refusal, get, inGraph } from "../api.js";
import { clip, fill, h, sentence } from "../dom.js";
import { askThen } from "../forms.js";
import { state } from "../state.js";
import { merge } from "./changes.js";

const MAX_CHOICES = 8;

const choice = (name, value, text, checked) =>
  h("label.check", null, h("input", { type: "radio", name, value, checked: checked ? "" : null }), h("bdi", null, text));

export function askToMerge(entity) {
  const { graph } = state;
  const search = h("input", { type: "search", autofocus: "", oninput: list });
  const choices = h("div.choices", { role: "radiogroup", "aria-label": "The other entity" });
  let others = [];

  async function list() {
    const words = search.value;
    const found = await get(inGraph(graph, "explorer", "entities"), { words }).catch((error) => ({ entities: [], error }));
    if (words !== search.value) return;
    others = found.entities.filter(({ id }) => id !== entity.id).slice(0, MAX_CHOICES);
    const none = h("p.muted", null, found.error ? sentence(found.error.message) : "No other entity has that name.");
    const named = ({ id, name, type }) => choice("other", id, clip(name, 60) + (type ? ` (${type})` : ""), words && others.length === 1);
    fill(choices, others.length ? others.map(named) : none);
  }

  const body = [
    h("p.muted", null, "The two will share one history. You can undo this."),
    h("label", null, "Find the other entity ", search),
    choices,
    h("div.choices.names", { role: "radiogroup", "aria-label": "The name to keep" }, [
      choice("keep", "other", "Keep the other’s name", true),
      choice("keep", "this", `Keep “${clip(entity.name, 40)}”`),
    ]),
  ];
  askThen(`Who or what is the same as ${clip(entity.name, 40)}?`, body, "Merge", (fields) => {
    const other = others.find(({ id }) => id === fields.other);
    if (!other) throw new Refusal(422, "Choose the other entity.");
    return fields.keep === "other" ? merge(graph, entity, other) : merge(graph, other, entity);
  });
  list();
}
