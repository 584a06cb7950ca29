// The graph as a picture. Everything that it shows can also be reached by keyboard, in the lists.

import cytoscape from "../vendor/cytoscape-3.35.1/cytoscape.esm.min.mjs";
import { $, clip, count, fill, h, number } from "../dom.js";
import { follow, route, times } from "../loading.js";
import { openTable, selectEntity, selectFact, set, state, watch } from "../state.js";
import { chosen } from "../times.js";
import { plural, tally } from "../words.js";
import { drawCards, placeCards } from "./cards.js";
import { arrange } from "./layout.js";
import { drawingStyle, widthOf } from "./look.js";

const CLOSEST_FIT = 1.15;
const FURTHEST_FIT = 0.85; // labels are too small beyond this, so fewer nodes are drawn instead
const NEAR_FIT = 0.68; // from here, it is worth trying the same nodes at other slants
const SLANTS = [0.4, -0.4, 0.9];
const NODE_PIXELS = 14_000; // about the least area that a node needs
const CROWD = 45; // with more edges than this, only those pointed at or selected are labelled

const cy = cytoscape({
  container: $("canvas"),
  style: drawingStyle(),
  minZoom: 0.3,
  maxZoom: 3,
  boxSelectionEnabled: false,
  autounselectify: true,
});

let scene = null;
let opened = null; // the bundle that more is drawn of
let plan = null; // the places of the last arrangement, kept while time takes nodes away and brings them back

function entityNode({ id, name, standing }, card) {
  const label = clip(name, 26);
  return { id, label, kind: card ? "card" : "entity", stands: standing, width: widthOf(label), height: 28, ...card };
}

function bundleElements(bundle) {
  const { id, entity, relation, incoming, type, standing, size } = bundle;
  const lines = [`${number(size)} more ${plural(clip(type, 16), size)}`.trim(), bundle.true > 0 && bundle.true < size && `${number(bundle.true)} true`].filter(Boolean);
  const [source, target] = incoming ? [id, entity] : [entity, id];
  return [
    { id, label: lines.join("\n"), kind: "bundle", stands: standing, width: widthOf(lines[0]), height: 13 + 14 * lines.length, bundle },
    { source, target, label: clip(relation, 20), stands: standing, bundle },
  ];
}

function edge({ source, target, relations, standing, doubted, count: size, fact }) {
  const label = clip(relations[0], 20) + (relations.length > 1 ? ` +${relations.length - 1}` : "") + (doubted ? " ?" : "");
  return { source, target, label, stands: standing, size, fact };
}

function put(nodes) {
  const cards = drawCards(nodes, scene.centre);
  const ids = new Set(nodes.map(({ id }) => id));
  const elements = [
    ...nodes.flatMap((node) => ("size" in node ? bundleElements(node) : entityNode(node, cards.get(node.id)))),
    ...scene.edges.filter(({ source, target }) => ids.has(source) && ids.has(target)).map(edge),
  ];
  cy.elements().remove();
  cy.add(elements.map((data) => ({ data })));
  cy.edges().toggleClass("unlabelled", cy.edges().length > CROWD);
}

/** Whether the last arrangement has a place for every node that would now be drawn. */
function keepsPlan() {
  if (!plan || (plan.isCut && plan.centre !== scene.centre)) return false;
  const offered = scene.nodes.slice(0, plan.isCut ? plan.places.size : Infinity);
  if (!offered.every(({ id }) => plan.places.has(id))) return false;
  put(offered);
  const hasGrown = (node) => ["width", "height"].some((side) => node.data(side) > plan.places.get(node.id())[side] + 12);
  if (cy.nodes().some(hasGrown)) return false;
  cy.nodes().positions((node) => ({ x: plan.places.get(node.id()).x, y: plan.places.get(node.id()).y }));
  return true;
}

function fitsAt(slant) {
  arrange(cy, slant);
  fit();
  return cy.zoom() >= FURTHEST_FIT;
}

/** Draws as many of the nodes as can be read. */
function replan() {
  cy.resize();
  let size = Math.min(scene.nodes.length, Math.max(Math.round((cy.width() * cy.height()) / NODE_PIXELS), 1));
  for (;;) {
    put(scene.nodes.slice(0, size));
    if (fitsAt(0) || (cy.zoom() > NEAR_FIT && SLANTS.some(fitsAt)) || size <= 1) break;
    size -= cy.zoom() < NEAR_FIT ? Math.ceil(size / 8) : 1;
  }
  const place = (node) => [node.id(), { ...node.position(), width: node.data("width"), height: node.data("height") }];
  plan = { centre: scene.centre, isCut: size < scene.nodes.length, places: new Map(cy.nodes().map(place)) };
}

function draw() {
  if (!scene || !$("canvas").clientWidth) return;
  if (!keepsPlan()) replan();
  placeCards(cy);
  mark();
  const drawn = cy.nodes('[kind != "bundle"]').length;
  $("scope").hidden = drawn >= scene.entities || !drawn;
  $("scope-text").textContent = `${number(drawn)} of ${count(scene.entities, "entity", "entities")} drawn. Select one to see what is near it.`;
  $("fold").hidden = !opened;
  $("canvas").setAttribute("aria-label", `${count(drawn, "entity", "entities")}, drawn. The table and the Details panel list them.`);
}

function mark() {
  cy.batch(() => {
    for (const each of cy.edges()) each.toggleClass("chosen", Boolean(state.fact) && each.data("fact") === state.fact);
    for (const each of cy.nodes()) each.toggleClass("chosen", each.id() === scene.centre);
  });
}

/** It names its own times, so that its counts can never be taken for those of another date. */
function showLegend({ counts, only }, { as_of, known_at }) {
  const when = as_of ?? known_at;
  const about = [only && clip(only, 30), when ? chosen(when) : "Now", known_at && (as_of ? `as known on ${chosen(known_at)}` : "as known then")];
  const filters = { about: only && scene.centre };
  const entry = ({ kind, text }) => h(`button.${kind}`, { "data-key": kind, title: "List these", onclick: () => openTable({ ...filters, standing: kind }) }, text);
  fill($("legend"), h("span", null, `${about.filter(Boolean).join(", ")}: `), tally(counts).map((each) => [entry(each), " "]));
}

function whyEmpty() {
  const { status, knownAt, entity, mayWrite } = state;
  if (scene.nodes.length) return "";
  if (scene.counts.retracted) return "Every fact here has been retracted.";
  if (knownAt !== null) return `Nothing was known yet${scene.only ? " of this entity" : ""} at that time.`;
  if (status.pending) return `Reading ${count(status.pending, "episode")}…`;
  if (entity) return "No fact names this entity.";
  return mayWrite ? "No facts yet. Drop a file here, or under Episodes add a message such as “I live in Leeds.”" : "No facts yet.";
}

function show(reply, asked) {
  scene = reply;
  draw();
  showLegend(reply, asked);
  $("stage-empty").textContent = whyEmpty();
  // The hub of an earlier time may be another entity, or none.
  if (!asked.entity) set({ hub: reply.centre });
}

function clear(why) {
  [scene, plan] = [null, null];
  cy.elements().remove();
  for (const id of ["cards", "legend"]) fill($(id));
  $("scope").hidden = true;
  $("stage-empty").textContent = why;
}

function fit() {
  cy.fit(undefined, 14);
  if (cy.zoom() > CLOSEST_FIT) cy.zoom(CLOSEST_FIT).center();
}

function zoom(by) {
  cy.zoom({ level: cy.zoom() * by, renderedPosition: { x: cy.width() / 2, y: cy.height() / 2 } });
}

/** The first press draws more of a bundle, and the second lists all of it. */
function open(bundle) {
  if (opened === bundle?.id) return openTable({ about: bundle.entity, relation: bundle.relation });
  [opened, plan] = [bundle?.id ?? null, null];
  reload();
}

function tap({ target }) {
  const { bundle, fact, size } = target.data();
  if (bundle) open(bundle);
  else if (target.isNode()) selectEntity(target.id());
  else if (size === 1) selectFact(fact);
  else openTable({ about: target.data("source"), words: scene.nodes.find(({ id }) => id === target.data("target")).name });
}

watch(["graph", "entity"], () => (opened = null));
const reload = follow({
  panel: $("picture"),
  fields: ["entity", "asOf", "knownAt", "view"],
  // Beside the table, this is read only to learn which entity to show.
  ask: () => (state.view === "drawing" || !state.entity) && { entity: state.entity, ...times(), open: opened },
  read: route("scene"),
  show,
  clear,
});

cy.on("tap", "node, edge", tap);
cy.on("render", () => placeCards(cy));
cy.on("mouseover mouseout", "node, edge", ({ target, type }) => {
  target.union(target.connectedEdges()).toggleClass("pointed", type === "mouseover");
  $("canvas").classList.toggle("pointing", type === "mouseover");
});

$("zoom-in").addEventListener("click", () => zoom(1.3));
$("zoom-out").addEventListener("click", () => zoom(1 / 1.3));
$("zoom-fit").addEventListener("click", fit);
$("fold").addEventListener("click", () => open(null));
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => cy.style(drawingStyle()));
new ResizeObserver(() => {
  plan = null;
  draw();
}).observe($("canvas"));

watch(["fact"], () => scene && mark());
watch(["status"], () => scene && state.status && ($("stage-empty").textContent = whyEmpty()));
