// Loading the axis, and choosing the part of it that the sliders and the timeline show.

import { $ } from "../dom.js";
import { follow, route } from "../loading.js";
import { moment, set, state, watch } from "../state.js";
import { clamp, makeScale } from "./scale.js";

const SHORTEST_MS = 20;

/** Both are positions on the axis as it is now shown. */
export function zoomTo(from, to) {
  const { scale } = state;
  const size = to - from;
  if (size >= scale.end - scale.start - 1e-9) return set({ since: null, until: null });
  const left = clamp(from, scale.start, scale.end - size);
  const [since, until] = [scale.moment(left), scale.moment(left + size)];
  if (until - since >= SHORTEST_MS) set({ since, until });
}

/** Keeps the place `at` where it is. */
const zoomBy = (factor, at) => zoomTo(at - at / factor, at + (1 - at) / factor);

/** Centres on "True on" if that was set and is in sight. */
function zoomIn() {
  const at = state.scale.position(moment());
  const centre = state.asOf !== null && at >= 0 && at <= 1 ? at : 0.5;
  zoomTo(centre - 0.25, centre + 0.25);
}

const BUTTONS = {
  "time-in": zoomIn,
  "time-out": () => zoomBy(0.5, 0.5),
  "time-earlier": () => zoomTo(-0.5, 0.5),
  "time-later": () => zoomTo(0.5, 1.5),
  "time-all": () => set({ since: null, until: null }),
};
for (const [id, press] of Object.entries(BUTTONS)) $(id).addEventListener("click", () => state.scale && press());

// A pinch on a touchpad arrives as the wheel with Ctrl.
$("time").addEventListener("wheel", (event) => {
  const isSideways = Math.abs(event.deltaX) > Math.abs(event.deltaY) && state.scale?.isZoomed;
  if (!state.scale || !(event.ctrlKey || isSideways)) return;
  event.preventDefault();
  const { left, width } = $("axis").getBoundingClientRect();
  if (event.ctrlKey) zoomBy(2 ** clamp(-event.deltaY / 100, -1, 1), clamp((event.clientX - left) / width));
  else zoomTo(event.deltaX / width, 1 + event.deltaX / width);
}, { passive: false });

follow({
  panel: $("axis"),
  fields: [],
  ask: () => ({}),
  read: route("axis"),
  show: (axis) => set({ axis, scale: makeScale(axis, state.since, state.until) }),
  clear: () => set({ axis: null, scale: null }),
});

watch(["since", "until"], () => set({ scale: state.axis && makeScale(state.axis, state.since, state.until) }));
watch(["scale"], () => {
  const { isZoomed = false, start = 0, end = 1 } = state.scale ?? {};
  const usable = { "time-out": isZoomed, "time-all": isZoomed, "time-earlier": start < -1e-6, "time-later": end > 1 + 1e-6 };
  for (const [id, isUsable] of Object.entries(usable)) $(id).setAttribute("aria-disabled", !isUsable);
});
