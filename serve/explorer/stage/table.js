// The facts as a table, with search, filters and pages.

import { $, clip, count, fill, h, marked, number } from "../dom.js";
import { follow, route, times } from "../loading.js";
import { selectFact, set, state, watch } from "../state.js";
import { began, ended } from "../times.js";
import { STANDINGS, badge } from "../words.js";

const PAGE = 50;

const filter = (patch) => set({ ...patch, page: 1 });

function row(fact, words) {
  const cell = (kind, ...content) => h(`td.${kind}`, null, content);
  return h(
    "tr",
    { "data-stands": fact.standing, onclick: () => selectFact(fact.id) },
    cell("text", h("button.text", { "data-key": fact.id, dir: "auto" }, marked(clip(fact.text, 400), words))),
    cell("relation-name", h("bdi", null, clip(fact.relation, 40))),
    cell("from", began(fact)),
    cell("until", ended(fact)),
    cell("state", badge(fact)),
  );
}

function showFilters({ counts, relations, entity }, asked) {
  const all = counts.true + counts.ended + counts.later + counts.retracted;
  const kinds = Object.keys(STANDINGS).filter((kind) => counts[kind] || kind === "true" || kind === asked.standing);
  const chip = (standing, text) => h("button.chip", { "data-key": String(standing), onclick: () => filter({ standing }) }, text);
  fill($("standings"), chip(null, `All ${number(all)}`), kinds.map((kind) => chip(kind, `${number(counts[kind])} ${STANDINGS[kind]}`)));
  for (const button of $("standings").children) button.setAttribute("aria-pressed", button.dataset.key === String(asked.standing));
  const names = new Map(relations.map(([name, size]) => [name, `${clip(name, 40)} (${number(size)})`]));
  if (asked.relation && !names.has(asked.relation)) names.set(asked.relation, asked.relation);
  fill($("relation"), h("option", { value: "" }, "Any relation"), [...names].map(([value, text]) => h("option", { value }, text)));
  $("relation").value = asked.relation ?? "";
  $("about").textContent = `About ${clip(entity ?? "", 40)} ×`;
}

function show(table, asked) {
  const { facts, total, page } = table;
  showFilters(table, asked);
  fill($("rows"), facts.map((fact) => row(fact, asked.words)));
  $("table-empty").textContent = total ? "" : "No fact matches.";
  const first = (page - 1) * PAGE;
  $("range").textContent = total > PAGE ? `${number(first + 1)}–${number(first + facts.length)} of ${count(total, "fact")}` : count(total, "fact");
  showPages(page, first + facts.length < total);
  mark();
}

function showPages(page, hasMore) {
  for (const [id, to, isUsable] of [["previous", page - 1, page > 1], ["next", page + 1, hasMore]]) {
    $(id).setAttribute("aria-disabled", !isUsable);
    $(id).onclick = () => isUsable && set({ page: to });
  }
}

function clear(why) {
  for (const id of ["rows", "standings", "range"]) fill($(id));
  fill($("relation"), h("option", { value: "" }, "Any relation"));
  $("about").textContent = "About one entity ×";
  $("table-empty").textContent = why;
  showPages(1, false);
}

function mark() {
  for (const button of $("rows").querySelectorAll("button")) button.setAttribute("aria-pressed", button.dataset.key === state.fact);
}

function ask() {
  const { view, words, about, relation, standing, order, page } = state;
  return view === "table" && { ...times(), words, entity: about, relation, standing, order, page, size: PAGE };
}

const FILTERS = ["words", "about", "relation", "standing", "order", "page"];
follow({ panel: $("table-answer"), fields: ["view", "asOf", "knownAt", ...FILTERS], ask, read: route("facts"), show, clear });

$("words").addEventListener("input", () => filter({ words: $("words").value }));
$("relation").addEventListener("change", () => filter({ relation: $("relation").value || null }));
$("order").addEventListener("change", () => filter({ order: $("order").value }));
$("about").addEventListener("click", () => {
  filter({ about: null });
  $("words").focus();
});

watch(["fact"], mark);
watch(["graph", ...FILTERS], () => {
  if ($("words").value !== state.words) $("words").value = state.words;
  $("order").value = state.order;
  $("about").hidden = !state.about;
  $("sheet").scrollTop = 0;
});
