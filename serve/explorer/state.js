// What the page shows. Views watch the fields that they need, and never call each other.

export const state = {
  graphs: null, // their names
  graph: null,
  creating: false, // the form for a new graph is open
  status: null,
  changes: 0, // raised whenever the graph is seen to have changed
  scene: null, // the part of the graph that is drawn
  scale: null, // the axis that the sliders and the timeline share
  centre: null, // the entity that a large graph is drawn around
  entity: null, // the selected entity's id
  fact: null, // the selected fact's id
  asOf: null, // in milliseconds; null follows `knownAt`
  knownAt: null, // null is now
  tab: "details",
  mayWrite: true,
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

/** The moment whose facts are shown as true. As in the API, it defaults to `knownAt`, or else now. */
export const moment = () => state.asOf ?? state.knownAt ?? state.scene.now;
