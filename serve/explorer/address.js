// The address holds the graph and the place in it: `#mia`, or `#mia/?as_of=2025-05-01&fact=…`.

import { PLACE, openGraph, state, watch } from "./state.js";
import { fromTyped, toExact } from "./times.js";

const SETTLE_MS = 300;
const TIMES = ["asOf", "knownAt", "since", "until"];
const GLIDING = [...TIMES, "words"]; // these change many times a second, and only where they stop is a step
const CHOICES = {
  view: ["drawing", "table"],
  tab: ["details", "query", "episodes", "queue"],
  standing: ["true", "ended", "later", "retracted", "doubted"],
  order: ["latest", "earliest", "learned"],
};

const nameOf = (field) => field.replace(/[A-Z]/, (letter) => `_${letter.toLowerCase()}`);

let timer = null;
let following = false; // the state is being set from the address

function toHash() {
  const given = Object.keys(PLACE).filter((field) => state[field] !== PLACE[field]);
  const text = (field) => encodeURIComponent(TIMES.includes(field) ? toExact(state[field]) : state[field]).replaceAll("%3A", ":");
  const place = given.map((field) => `${nameOf(field)}=${text(field)}`).join("&");
  return `#${encodeURIComponent(state.graph)}${place && `/?${place}`}`;
}

/** Undefined for what makes no sense. */
function valueOf(field, text) {
  if (TIMES.includes(field)) return Number.isNaN(fromTyped(text)) ? undefined : fromTyped(text);
  if (field === "page") return /^[1-9]\d{0,8}$/.test(text) ? Number(text) : undefined;
  return (CHOICES[field]?.includes(text) ?? text) ? text : undefined;
}

function decoded(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text; // a name may hold a bare %
  }
}

/** Opens what the address names, or else the first graph. A graph's name cannot hold a slash. */
export function followAddress() {
  cancelWrite();
  const [, name, rest = ""] = /^#?(.*?)(?:\/\?(.*))?$/s.exec(location.hash);
  const given = new URLSearchParams(rest);
  const place = Object.keys(PLACE).map((field) => [field, valueOf(field, given.get(nameOf(field)) ?? "")]);
  following = true;
  openGraph(decoded(name) || (state.graphs?.[0] ?? null), Object.fromEntries(place.filter(([, value]) => value !== undefined)));
  following = false;
  write("replaceState"); // so that it never names a date that was not understood
}

function cancelWrite() {
  clearTimeout(timer);
  timer = null;
}

function write(how) {
  cancelWrite();
  if (state.graph !== null && toHash() !== location.hash) history[how](null, "", toHash());
}

watch(["graph", ...Object.keys(PLACE)], (changed) => {
  if (following) return;
  cancelWrite();
  const moved = changed.filter((field) => field in PLACE || field === "graph");
  if (moved.every((field) => field === "tab")) write("replaceState");
  else if (moved.every((field) => GLIDING.includes(field))) timer = setTimeout(write, SETTLE_MS, "pushState");
  else write("pushState");
});

// A press is a whole step, so a reload or a copied link must have it at once.
addEventListener("click", () => {
  if (timer) write("pushState");
});
addEventListener("hashchange", followAddress);
