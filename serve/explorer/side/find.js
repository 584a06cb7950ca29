// Finding an entity by its name, or a fact by any of its words.

import { $, arrowKeys, choose, clip, count, fill, h, marked, number } from "../dom.js";
import { follow, route, times } from "../loading.js";
import { openTable, selectEntity, selectFact, shownEntity, state, watch } from "../state.js";
import { badge } from "../words.js";

const MAX_FACTS = 5;

let opensFirst = false; // Enter was pressed before the answer came

function leave(go) {
  $("find").value = "";
  reload();
  go();
}

async function read(graph, { words, ...when }, signal) {
  const [names, table] = await Promise.all([
    route("entities")(graph, { words, ...when }, signal),
    words && route("facts")(graph, { words, ...when, size: MAX_FACTS }, signal),
  ]);
  return { names, table };
}

function chips({ entities, total }) {
  const chip = ({ id, name }) => h("button.chip", { "data-key": id, dir: "auto", onclick: () => leave(() => selectEntity(id)) }, clip(name, 40));
  const more = total > entities.length && h("span.muted", null, `and ${number(total - entities.length)} more`);
  return total > 0 && [h("h3", null, "Entities"), h("div.chips", { role: "group", "aria-label": "Entities" }, entities.map(chip), more)];
}

function facts({ facts: found, total }, words) {
  const open = (fact) => h("button.text", { "data-key": fact.id, dir: "auto", onclick: () => leave(() => selectFact(fact.id)) }, marked(clip(fact.text, 200), words));
  return total > 0 && [
    h("h3", null, "Facts"),
    h("ul.list", null, found.map((fact) => h("li", null, open(fact), " ", fact.standing !== "true" && badge(fact)))),
    h("button.link", { onclick: () => leave(() => openTable({ words })) }, `List ${count(total, "fact")} in the table`),
  ];
}

function show({ names, table }, { words }) {
  const none = words && !names.total && !table.total && h("p.muted", null, "No entity or fact has those words.");
  fill($("found"), chips(names), table && facts(table, words), none);
  mark();
  if (opensFirst && words === $("find").value.trim()) openFirst();
}

function mark() {
  const group = $("found").querySelector(".chips");
  if (!group) return;
  choose(group, (button) => button.dataset.key === shownEntity());
}

function openFirst() {
  opensFirst = false;
  $("found").querySelector("button")?.click();
}

function ask() {
  const words = $("find").value.trim();
  $("details").classList.toggle("finding", Boolean(words));
  return state.tab === "details" && (words ? { words, ...times() } : { words, known_at: times().known_at });
}

watch(["graph", "fact"], () => ($("find").value = ""));
const reload = follow({
  panel: $("found"),
  fields: ["tab", "fact", "asOf", "knownAt"],
  ask,
  read,
  show,
  clear: (why) => fill($("found"), why && h("p.muted", null, why)),
});

arrowKeys($("found"));
$("find").addEventListener("input", () => {
  opensFirst = false;
  reload();
});
$("find").addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || !$("find").value.trim()) return;
  opensFirst = true;
  if ($("found").getAttribute("aria-busy") !== "true" && $("found").querySelector("button")) openFirst();
});

watch(["entity", "hub"], mark);
