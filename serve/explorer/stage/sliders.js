// The two controls of time: what was true, and what was known.

import { $, fill, h } from "../dom.js";
import { moment, set, state, watch } from "../state.js";
import { TYPED_RULE, chosen, day, fromTyped, toIso, toTyped } from "../times.js";
import { clamp } from "./scale.js";

const PLAY_MS = 9000;
const SNAP = 0.006; // of the axis
const LABEL_PIXELS = 92;
const MARK_PIXELS = 4;

const sliders = [
  { row: $("as-of"), field: "asOf", stops: () => state.axis.changes, shown: moment },
  { row: $("known-at"), field: "knownAt", stops: () => state.axis.recordings, shown: () => state.knownAt ?? state.axis.now },
].map((slider) => ({ ...slider, typed: slider.row.querySelector("[type=text]"), range: slider.row.querySelector("[type=range]") }));

let playing = null;

/** Nothing is known of the future, but a fact may be due to begin or end in it. */
function move(field, to) {
  const { now, changes } = state.axis;
  if (field === "knownAt") return set({ knownAt: to >= now ? null : to });
  const isNow = to === now || (to > now && !(changes.at(-1) > now));
  set({ asOf: !isNow ? to : state.knownAt === null ? null : now });
}

function wire({ field, stops, shown, typed, range }) {
  range.addEventListener("input", () => {
    const { scale, axis } = state;
    if (!scale) return;
    pause();
    const distance = (stop) => Math.abs(scale.position(stop) - range.valueAsNumber);
    const nearest = [...stops(), axis.now].reduce((best, stop) => (distance(stop) <= distance(best) ? stop : best));
    move(field, distance(nearest) < SNAP ? nearest : scale.moment(range.valueAsNumber));
    show();
  });
  range.addEventListener("keydown", (event) => {
    if (!state.scale) return;
    const [{ first }, { now }] = [state.scale, state.axis];
    const all = [first, ...stops(), now].sort((a, b) => a - b);
    const earlier = all.findLast((stop) => stop < shown()) ?? first;
    const later = all.find((stop) => stop > shown()) ?? all.at(-1);
    const to = { ArrowLeft: earlier, ArrowDown: earlier, ArrowRight: later, ArrowUp: later, Home: first, End: now }[event.key];
    if (to === undefined || event.altKey) return;
    event.preventDefault();
    pause();
    move(field, to);
  });
  typed.addEventListener("change", () => {
    const to = /^\s*(now)?\s*$/i.test(typed.value) ? null : fromTyped(typed.value);
    $("date-problem").textContent = Number.isNaN(to) ? `“${typed.value}” is not a date. ${TYPED_RULE}` : "";
    pause();
    if (!Number.isNaN(to)) set({ [field]: to });
    show(["typed"]);
  });
  typed.addEventListener("input", () => ($("date-problem").textContent = ""));
}

/** A field that is being typed in is left alone, unless its time has changed. */
function show(changed = []) {
  const { scale, asOf, knownAt } = state;
  for (const { field, shown, typed, range } of sliders) {
    const meant = state[field] ?? knownAt;
    if (typed !== document.activeElement || changed.includes(field) || changed.includes("typed")) {
      typed.value = state[field] === null ? "" : toTyped(state[field]);
    }
    typed.placeholder = meant === null ? "now" : toTyped(meant);
    range.setAttribute("aria-valuetext", meant === null ? "now" : chosen(toIso(meant)));
    const at = scale ? scale.position(shown()) : NaN;
    range.value = clamp(at) || 0;
    range.classList.toggle("beyond", clamp(at) !== at);
  }
  $("to-now").setAttribute("aria-disabled", asOf === null && knownAt === null);
}

/** The stops that are in sight, each at least `pixels` from those before it. */
function spaced(stops, pixels) {
  const room = pixels / $("axis").clientWidth;
  const kept = [];
  for (const stop of stops) {
    const at = state.scale.position(stop);
    if (at >= 0 && at <= 1 && !kept.some((other) => Math.abs(other.at - at) < room)) kept.push({ stop, at });
  }
  return kept.sort((a, b) => a.at - b.at);
}

function drawAxis() {
  const { scale, axis } = state;
  for (const { row, stops } of sliders) {
    fill(row.querySelector(".marks"), scale && spaced(stops(), MARK_PIXELS).map(({ at }) => h("i", { "--at": at })));
  }
  if (!scale) return fill($("axis"));
  const edges = scale.isZoomed ? [0, 0.25, 0.5, 0.75].map((at) => scale.moment(at) + 1) : [];
  const fits = ({ stop, at }) => stop === axis.now || (1 - at) * $("axis").clientWidth > 0.6 * LABEL_PIXELS;
  const ticks = spaced([axis.now, ...axis.changes, ...axis.recordings, ...edges], LABEL_PIXELS).filter(fits);
  fill($("axis"), ticks.map(({ stop, at }, index) => {
    const date = day(toIso(stop));
    const isSameDay = index > 0 && date === day(toIso(ticks[index - 1].stop));
    return h("span", { "--at": at }, stop === axis.now ? "now" : isSameDay ? toIso(stop).slice(11, 19) : date);
  }));
}

function play() {
  const { scale, axis, asOf } = state;
  if (!scale) return;
  const end = clamp(scale.position(Math.max(axis.now, ...axis.changes)));
  const start = asOf === null || scale.position(asOf) >= end ? 0 : clamp(scale.position(asOf));
  const began = performance.now();
  const step = () => {
    if (!state.axis) return pause();
    const position = Math.min(start + (performance.now() - began) / PLAY_MS, end);
    move("asOf", scale.moment(position));
    if (position < end) playing = requestAnimationFrame(step);
    else pause();
  };
  $("play").textContent = "Pause";
  step();
}

function pause() {
  cancelAnimationFrame(playing);
  playing = null;
  $("play").textContent = "Play";
}

sliders.forEach(wire);
$("play").addEventListener("click", () => (playing ? pause() : play()));
$("to-now").addEventListener("click", () => {
  pause();
  set({ asOf: null, knownAt: null });
});
addEventListener("popstate", pause);
new ResizeObserver(drawAxis).observe($("axis"));

watch(["graph"], pause);
watch(["graph", "asOf", "knownAt"], () => ($("date-problem").textContent = ""));
watch(["scale"], drawAxis);
watch(["graph", "scale", "asOf", "knownAt"], show);
