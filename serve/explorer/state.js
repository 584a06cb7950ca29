// What the page shows. Views watch the fields that they need, and never call each other.

/** What the address holds beside the graph, as it is when a graph is opened. Times are in milliseconds. */
export const PLACE = {
  asOf: null, // null follows `knownAt`
  knownAt: null, // null is now
  since: null, // the part of the axis that is zoomed into
  until: null,
  entity: null, // the selected entity's id
  fact: null, // the selected fact's id
  view: "drawing", // or "table"
  tab: "details",
  words: "", // from here on, the table's filters
  about: null,
  relation: null,
  standing: null,
  order: "latest",
  page: 1,
};

export const state = {
  ...PLACE,
  graph: null,
  graphs: null, // the names of all
  mayWrite: false,
  missing: null, // why the graph that the address names cannot be shown
  creating: false, // the form for a new graph is open
  status: null, // until this has come, nothing else is read of a graph
  changes: 0, // raised whenever the graph is seen to have changed
  axis: null, // when the graph's facts began, ended and were learned
  scale: null, // the part of that which the sliders and the timeline show
  hub: null, // the entity that is shown while none is selected
  unfolded: null, // the relation of the shown entity whose facts are listed
};

const watchers = [];

export function watch(fields, react) {
  watchers.push({ fields, react });
}

export function set(patch) {
  const changed = Object.keys(patch).filter((field) => patch[field] !== state[field]);
  Object.assign(state, patch);
  for (const { fields, react } of watchers) {
    if (fields.some((field) => changed.includes(field))) react(changed);
  }
}

/** Nothing of the graph before is kept. */
export function openGraph(graph, place = {}) {
  const fresh = graph !== state.graph && { graph, missing: null, status: null, axis: null, scale: null, hub: null, unfolded: null };
  set({ ...PLACE, ...place, ...fresh, creating: false });
}

export const shownEntity = () => state.entity ?? state.hub;

export const selectEntity = (entity, unfolded = null) => set({ entity, unfolded, fact: null, tab: "details" });

export const selectFact = (fact) => set({ fact, tab: "details" });

export function openTable(filters) {
  set({ view: "table", words: "", about: null, relation: null, standing: null, page: 1, ...filters });
}

/** The moment whose facts are shown as true. As in the API, it defaults to `knownAt`, or else now. */
export const moment = () => state.asOf ?? state.knownAt ?? state.axis.now;
