// How the drawing is styled and laid out.

export function drawingStyle() {
  const page = getComputedStyle(document.documentElement);
  const [text, muted, paper, accent, ended, edge, font] = ["text", "muted", "stage", "true", "ended", "edge", "font"].map(
    (name) => page.getPropertyValue(`--${name}`).trim(),
  );
  const label = {
    label: "data(label)",
    "font-family": font.replaceAll('"', ""),
    "text-background-color": paper,
    "text-background-opacity": 0.9,
    "text-background-padding": 1.5,
    "text-background-shape": "round-rectangle",
    "min-zoomed-font-size": 5,
    "overlay-opacity": 0,
  };
  const rules = {
    node: {
      ...label,
      width: "data(size)",
      height: "data(size)",
      "background-color": accent,
      color: text,
      "font-size": 13,
      "font-weight": 500,
      "text-valign": "bottom",
      "text-margin-y": 5,
      "text-wrap": "wrap",
      "text-max-width": 130,
      "text-events": "yes",
    },
    edge: {
      ...label,
      width: 1.5,
      "curve-style": "bezier",
      "line-color": edge,
      "target-arrow-color": edge,
      "target-arrow-shape": "triangle",
      "arrow-scale": 0.8,
      "target-distance-from-node": 3,
      color: muted,
      "font-size": 11,
      "text-rotation": "autorotate",
      "text-events": "yes",
    },
    "edge.unlabelled": { label: "" },
    'node[kind="value"]': { shape: "round-rectangle", "font-weight": 400 },
    'node[stands="ended"]': { "background-color": paper, "border-width": 2, "border-color": ended, color: muted },
    'edge[stands="ended"]': { "line-style": "dashed", "line-color": ended, "target-arrow-color": ended, color: ended },
    '[stands="later"], [stands="retracted"]': { opacity: 0.13, "text-opacity": 0 },
    "edge.chosen, edge.pointed": { label: "data(label)", width: 3, "z-index": 2 },
    "edge.chosen": { "font-weight": 700 },
    'edge.chosen[stands="true"]': { "line-color": accent, "target-arrow-color": accent, color: accent },
    ".chosen, .pointed": { "text-opacity": 1 },
    '.chosen[stands="later"], .pointed[stands="later"], .chosen[stands="retracted"]': { opacity: 0.5 },
    "node.chosen": { "outline-width": 4, "outline-color": accent, "outline-opacity": 0.3, "outline-offset": 2, "font-weight": 700 },
  };
  return Object.entries(rules).map(([selector, style]) => ({ selector, style }));
}

/** Starts from rings around the busiest node, not from chance, so that a graph looks the same each time. */
export function arrange(cy) {
  if (cy.nodes().empty()) return;
  placeInRings(cy);
  const size = cy.nodes().length;
  cy.layout({
    name: "cose",
    animate: false,
    randomize: false,
    fit: false,
    nodeRepulsion: () => 60_000,
    idealEdgeLength: () => 70,
    edgeElasticity: () => 90,
    gravity: 0.4,
    initialTemp: 60,
    coolingFactor: size > 60 ? 0.97 : 0.99,
    componentSpacing: 70,
  }).run();
  stretch(cy);
}

/** Each branch of a spanning tree gets a wedge in proportion to its leaves, so that few edges cross. */
function placeInRings(cy) {
  for (const part of cy.elements().components()) {
    const root = part.nodes().max((node) => node.degree()).ele;
    const children = new Map(part.nodes().map((node) => [node.id(), []]));
    part.bfs({ roots: root, visit: (node, _, parent) => void (parent && children.get(parent.id()).push(node)) });
    const leaves = (node) => children.get(node.id()).reduce((sum, child) => sum + leaves(child), 0) || 1;
    const place = (node, ring, from, angle) => {
      node.position({ x: 150 * ring * Math.cos(from + angle / 2), y: 150 * ring * Math.sin(from + angle / 2) });
      for (const child of children.get(node.id())) {
        const share = (angle * leaves(child)) / leaves(node);
        place(child, ring + 1, from, share);
        from += share;
      }
    };
    place(root, 0, 0, 2 * Math.PI);
  }
}

/** Layouts come out round, and the stage is not. */
function stretch(cy) {
  const box = cy.nodes().boundingBox({ includeLabels: false });
  const wider = Math.min(Math.max(cy.width() / cy.height() / (box.w / box.h) || 1, 0.7), 2.6) ** 0.5;
  cy.nodes().positions((node) => ({ x: node.position("x") * wider, y: node.position("y") / wider }));
}
