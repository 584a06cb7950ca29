// The graph as a picture. Everything that it shows can also be reached by keyboard, in the lists.

import cytoscape from "./vendor/cytoscape-3.35.1/cytoscape.esm.min.mjs";
import { $, clip, count, fill, h, number } from "./dom.js";
import { arrange } from "./layout.js";
import { drawingStyle, widthOf } from "./look.js";
import { selectEntity, selectFact, standing } from "./scene.js";
import { moment, set, state, watch } from "./state.js";

const CLOSEST_FIT = 1.15;
const CROWD = 45; // with more edges than this, only those pointed at or selected are labelled

const cy = cytoscape({
  container: $("drawing"),
  style: drawingStyle(),
  minZoom: 0.15,
  maxZoom: 3,
  boxSelectionEnabled: false,
  autounselectify: true,
});
const places = new Map(); // kept while "as known on" takes nodes away and brings them back

function elementsOf({ entities, facts }) {
  const nodes = new Map();
  const edges = [];
  const add = (id, name, kind) => {
    const label = clip(name, 26);
    if (!nodes.has(id)) nodes.set(id, { id, label, kind, width: widthOf(label) });
  };
  for (const { id, name } of entities.values()) add(id, name, "entity");
  for (const fact of facts.values()) {
    // Two things with the same plain value, such as "2", are not connected by it.
    const target = entities.has(fact.object_id) ? fact.object_id : `${fact.subject_id} ${fact.object_id}`;
    add(fact.subject_id, fact.subject, "value");
    add(target, fact.object, "value");
    edges.push({ id: fact.id, source: fact.subject_id, target, label: clip(fact.relation, 18) });
  }
  return [...nodes.values(), ...edges].map((data) => ({ data }));
}

function draw() {
  for (const node of cy.nodes()) places.set(node.id(), { ...node.position() });
  if (!state.scene) places.clear();
  const before = new Set(cy.nodes().map((node) => node.id()));
  cy.batch(() => {
    cy.elements().remove();
    cy.add(state.scene ? elementsOf(state.scene) : []);
    cy.nodes().positions((node) => places.get(node.id()));
    cy.edges().toggleClass("unlabelled", cy.edges().length > CROWD);
  });
  const moved = state.scene?.centre && state.scene.centre !== cy.scratch("centre");
  cy.scratch("centre", state.scene?.centre ?? null);
  if (moved || cy.nodes().some((node) => !places.has(node.id()))) {
    cy.resize();
    arrange(cy);
    places.clear();
    fit();
  } else if (state.knownAt === null && cy.nodes().some((node) => !before.has(node.id()))) {
    fit();
  }
}

function shade() {
  const { scene } = state;
  if (!scene) return;
  const tally = { true: 0, ended: 0, later: 0, retracted: 0 };
  cy.batch(() => {
    for (const edge of cy.edges()) {
      const stands = standing(scene.facts.get(edge.id()), moment());
      tally[stands] += 1;
      edge.data("stands", stands).toggleClass("chosen", edge.id() === state.fact);
    }
    for (const node of cy.nodes()) {
      const around = node.connectedEdges().map((edge) => edge.data("stands"));
      node.data("stands", ["true", "ended"].find((stands) => around.includes(stands)) ?? "later");
      node.toggleClass("chosen", node.id() === state.entity);
    }
  });
  const words = { true: "true", ended: "ended", later: "yet to begin", retracted: "retracted" };
  const shown = Object.keys(words).filter((stands) => tally[stands] || stands === "true");
  fill($("legend"), shown.map((stands) => h(`span.${stands}`, null, `${number(tally[stands])} ${words[stands]} `)));
}

function describe() {
  const { scene, status, knownAt } = state;
  const centre = scene?.entities.get(scene.centre);
  $("scope").hidden = !centre;
  if (centre) {
    const of = status && knownAt === null ? ` of ${number(status.facts)}` : "";
    $("scope").firstChild.textContent = `Around ${clip(centre.name, 40)}: ${number(scene.facts.size)}${of} facts.`;
  }
  const drawn = scene ? `${count(scene.entities.size, "entity", "entities")} and ${count(scene.facts.size, "fact")}` : "Nothing";
  $("drawing").setAttribute("aria-label", `${drawn}, drawn. The timeline and the Details panel list them.`);
  $("stage-empty").hidden = scene?.facts.size > 0;
  $("stage-empty").textContent = whyEmpty(state);
}

function whyEmpty({ scene, status, knownAt, mayWrite }) {
  if (!scene) return "Loading…";
  if (knownAt !== null) return "Nothing here was known yet at that time.";
  if (status?.pending) return `Reading ${count(status.pending, "episode")}…`;
  if (scene.centre) return "No fact names this entity.";
  return mayWrite ? "No facts yet. Under Episodes, add a message such as “I live in Leeds.”" : "No facts yet.";
}

function fit() {
  cy.fit(undefined, 26);
  if (cy.zoom() > CLOSEST_FIT) cy.zoom(CLOSEST_FIT).center();
}

function zoom(by) {
  cy.zoom({ level: cy.zoom() * by, renderedPosition: { x: cy.width() / 2, y: cy.height() / 2 } });
}

cy.on("tap", "edge", ({ target }) => selectFact(target.id()));
cy.on("tap", "node", ({ target }) => {
  if (target.data("kind") === "value") return selectFact(target.connectedEdges().first().id());
  set({ tab: "details" });
  selectEntity(target.id());
});
cy.on("mouseover mouseout", "node, edge", ({ target, type }) => {
  target.union(target.connectedEdges()).toggleClass("pointed", type === "mouseover");
  $("drawing").classList.toggle("pointing", type === "mouseover");
});

$("zoom-in").addEventListener("click", () => zoom(1.3));
$("zoom-out").addEventListener("click", () => zoom(1 / 1.3));
$("zoom-fit").addEventListener("click", fit);
$("overview").addEventListener("click", () => set({ centre: null, entity: null, fact: null }));
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => cy.style(drawingStyle()));
new ResizeObserver(() => (cy.resize(), fit())).observe($("drawing"));

watch(["scene"], draw);
watch(["scene", "asOf", "knownAt", "entity", "fact"], shade);
watch(["graph", "scene", "status"], describe);
