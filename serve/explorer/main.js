// Each of these modules wires its own part of the page to the state.

import "./drawing.js";
import "./entities.js";
import "./episodes.js";
import "./fact.js";
import "./query.js";
import "./queue.js";
import "./sliders.js";
import "./timeline.js";
import "./welcome.js";
import { $, tabs } from "./dom.js";
import { start } from "./graphs.js";
import { set, state, watch } from "./state.js";

const showTab = tabs($("tabs"), (tab) => set({ tab }));
watch(["tab"], () => showTab(state.tab));
watch(["mayWrite"], () => document.body.classList.toggle("read-only", !state.mayWrite));

start();
