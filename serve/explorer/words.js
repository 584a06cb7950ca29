// The page's words for how a fact stands, and for its relation.

import { h, number } from "./dom.js";

/** The relation of a fact that is kept as the speaker's own sentence. */
export const OWN_WORDS = "said";

export const STANDINGS = { true: "true", ended: "ended", later: "yet to begin", retracted: "retracted", doubted: "possibly outdated" };

/** The counts that are not zero, and always that of the true ones. */
export function tally(counts) {
  const kinds = Object.keys(STANDINGS).filter((kind) => counts[kind] || kind === "true");
  return kinds.map((kind) => ({ kind, text: `${number(counts[kind])} ${STANDINGS[kind]}` }));
}

export function badge({ standing, possibly_outdated, doubted = possibly_outdated, cardinality, planned }) {
  const kind = doubted ? "doubted" : standing;
  const word = kind === "true" && planned ? "planned" : kind === "true" && cardinality === "event" ? "happened" : STANDINGS[kind];
  return h("span.badge.standing", { "data-stands": kind }, word);
}

export const relationOf = ({ relation, incoming }) => (incoming ? `← ${relation}` : relation);

export const quoted = (relation, label) => (relation === OWN_WORDS ? `“${label}”` : label);

/** Of an entity's type, which may be in any language. One that is not plainly English is left as it is. */
export function plural(type, size) {
  if (size === 1 || !/^[a-z ]*[a-rt-z]$/i.test(type)) return type;
  return /^person$/i.test(type) ? "people" : type.replace(/(?<=[^aeiou])y$/, "ie").replace(/(?<=x|z|[cs]h)$/, "e") + "s";
}
