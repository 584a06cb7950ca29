// Each of these modules wires its own part of the page to the state.

import "./side/entity.js";
import "./side/episodes.js";
import "./side/fact.js";
import "./side/find.js";
import "./side/query.js";
import "./side/queue.js";
import "./stage/drawing.js";
import "./stage/sliders.js";
import "./stage/table.js";
import "./stage/timeline.js";
import "./stage/zoom.js";
import "./upload.js";
import "./welcome.js";
import { $, tabs } from "./dom.js";
import { start } from "./graphs.js";
import { set, state, watch } from "./state.js";

const showTab = tabs($("tabs"), (tab) => set({ tab }));
const showView = tabs($("views"), (view) => set({ view }));
watch(["tab"], () => showTab(state.tab));
watch(["view"], () => {
  showView(state.view);
  $("explorer").dataset.view = state.view;
});
watch(["graphs", "mayWrite"], () => document.body.classList.toggle("read-only", !state.mayWrite));

start();
