// The two controls of time: what was true, and what was known.

import { $, fill, h } from "./dom.js";
import { notify } from "./notices.js";
import { moment, set, state, watch } from "./state.js";
import { TYPED_RULE, day, dayAndTime, fromTyped, toIso, toTyped } from "./times.js";

const PLAY_MS = 9000;
const SNAP = 0.006; // of the axis
const LABEL_PIXELS = 92;

const sliders = [
  { row: $("as-of"), field: "asOf", stops: () => state.scale.changes, shown: moment },
  { row: $("known-at"), field: "knownAt", stops: () => state.scale.recordings, shown: () => state.knownAt ?? state.scene.now },
].map((slider) => ({ ...slider, typed: slider.row.querySelector("[type=text]"), range: slider.row.querySelector("[type=range]") }));

let playing = null;

/** Nothing is known of the future, but a fact may be due to begin or end in it. */
function move(field, to) {
  const { now, changes } = state.scale;
  if (field === "knownAt") return set({ knownAt: to >= now ? null : to });
  const isNow = to === now || (to > now && !(changes.at(-1) > now));
  set({ asOf: !isNow ? to : state.knownAt === null ? null : now });
}

function wire({ field, stops, shown, typed, range }) {
  range.addEventListener("input", () => {
    const { scale } = state;
    if (!state.scene) return;
    pause();
    const distance = (stop) => Math.abs(scale.position(stop) - range.valueAsNumber);
    const nearest = [...stops(), scale.now].reduce((best, stop) => (distance(stop) <= distance(best) ? stop : best));
    move(field, distance(nearest) < SNAP ? nearest : scale.moment(range.valueAsNumber));
    show();
  });
  range.addEventListener("keydown", (event) => {
    if (!state.scene) return;
    const { first, now } = state.scale;
    const all = [first, ...stops(), now].sort((a, b) => a - b);
    const earlier = all.findLast((stop) => stop < Math.min(shown(), shown() === state.scene.now ? now : Infinity)) ?? first;
    const later = all.find((stop) => stop > shown()) ?? all.at(-1);
    const to = { ArrowLeft: earlier, ArrowDown: earlier, ArrowRight: later, ArrowUp: later, Home: first, End: now }[event.key];
    if (to === undefined || event.altKey) return;
    event.preventDefault();
    pause();
    move(field, to);
  });
  typed.addEventListener("change", () => {
    const to = /^\s*(now)?\s*$/i.test(typed.value) ? null : fromTyped(typed.value);
    if (Number.isNaN(to)) return notify(TYPED_RULE, { isError: true });
    pause();
    set({ [field]: to });
  });
  typed.addEventListener("blur", show);
}

function show() {
  if (!state.scene) return;
  for (const { field, shown, typed, range } of sliders) {
    const isNow = state[field] === null && state.knownAt === null;
    range.value = state.scale.position(shown());
    range.setAttribute("aria-valuetext", isNow ? "now" : dayAndTime(toIso(shown())));
    if (typed !== document.activeElement) typed.value = state[field] === null ? "" : toTyped(state[field]);
    typed.placeholder = isNow ? "now" : toTyped(shown());
  }
  $("to-now").setAttribute("aria-disabled", state.asOf === null && state.knownAt === null);
}

function drawAxis() {
  const { scale } = state;
  if (!scale) return;
  for (const { row, stops } of sliders) {
    fill(row.querySelector(".marks"), stops().map((stop) => h("i", { "--at": scale.position(stop) })));
  }
  const room = LABEL_PIXELS / $("axis").clientWidth;
  const ticks = [{ at: scale.position(scale.now), text: "now" }];
  let before = "";
  for (const stop of [...scale.changes, ...scale.recordings]) {
    const at = scale.position(stop);
    if (ticks.some((tick) => Math.abs(tick.at - at) < room)) continue;
    const date = day(toIso(stop));
    ticks.push({ at, text: date === before ? toTyped(stop).slice(11) : date });
    before = date;
  }
  fill($("axis"), ticks.map(({ at, text }) => h("span", { "--at": at }, text)));
}

function play() {
  if (!state.scene) return;
  const { scale } = state;
  const end = scale.position(Math.max(scale.now, ...scale.changes));
  const start = state.asOf === null || scale.position(state.asOf) >= end ? 0 : scale.position(state.asOf);
  const began = performance.now();
  const step = () => {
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
new ResizeObserver(drawAxis).observe($("axis"));

watch(["graph"], pause);
watch(["scale"], drawAxis);
watch(["scene", "scale", "asOf", "knownAt"], show);
