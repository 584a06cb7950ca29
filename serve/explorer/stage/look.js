// How the drawing is styled. Its colours are the page's.

const FONT_PIXELS = 13;
const pen = document.createElement("canvas").getContext("2d");

const variable = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();

/** The width of a node that holds this label. */
export function widthOf(label) {
  pen.font = `600 ${FONT_PIXELS}px ${variable("font")}`;
  return pen.measureText(label).width + 20;
}

export function drawingStyle() {
  const [text, muted, paper, stage, accent, ended, edge] = ["text", "muted", "paper", "stage", "true", "ended", "edge"].map(variable);
  const lined = (colour) => ({ "line-color": colour, "target-arrow-color": colour });
  const label = { label: "data(label)", "font-family": variable("font"), "min-zoomed-font-size": 4, "overlay-opacity": 0 };
  const rules = {
    node: {
      ...label,
      shape: "round-rectangle",
      "corner-radius": 14,
      width: "data(width)",
      height: "data(height)",
      "background-color": variable("true-wash"),
      "border-width": 1.2,
      "border-color": accent,
      color: text,
      "font-size": FONT_PIXELS,
      "font-weight": 500,
      "text-valign": "center",
      "text-wrap": "wrap",
    },
    edge: {
      ...label,
      ...lined(edge),
      width: 1.4,
      "curve-style": "bezier",
      "target-arrow-shape": "triangle",
      "arrow-scale": 0.8,
      "target-distance-from-node": 2,
      color: muted,
      "font-size": 12,
      "text-rotation": "autorotate",
      "text-events": "yes",
      "text-background-color": stage,
      "text-background-opacity": 1,
      "text-background-padding": 2,
    },
    "edge.unlabelled": { label: "" },
    'node[kind="bundle"]': { "corner-radius": 5, "background-color": paper, "border-color": edge, "border-style": "double", "border-width": 4 },
    'node[stands="ended"]': { "background-color": variable("ended-wash"), "border-color": ended, "border-style": "dashed" },
    'edge[stands="ended"]': { ...lined(ended), "line-style": "dashed", color: ended },
    '[stands="later"]': { opacity: 0.3 },
    "edge.chosen, edge.pointed": { label: "data(label)", width: 2.6, "z-index": 2 },
    "edge.chosen": { "font-weight": 700 },
    'edge.chosen[stands="true"], edge.pointed[stands="true"]': { ...lined(accent), color: accent },
    '.chosen[stands="later"], .pointed[stands="later"]': { opacity: 0.6 },
    "node.chosen": { "background-color": accent, "border-color": accent, "border-style": "solid", color: paper, "font-weight": 600 },
    'node[kind="card"]': { label: "", "corner-radius": 9, "background-opacity": 0, "border-width": 0 },
  };
  return Object.entries(rules).map(([selector, style]) => ({ selector, style }));
}
