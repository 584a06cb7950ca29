// Where the nodes go. Nothing is random, so a graph looks the same each time.

const RING = 150;
const MAX_IN_RINGS = 20; // more nodes than this are then moved by forces
const GAP = { x: 14, y: 12 }; // the least room between nodes
const LABEL_GAP = { x: 74, y: 68 }; // and between joined ones, in a small part
const PART_GAP = 36;

/** `slant` turns each part by so many radians, since another angle may pack more tightly. */
export function arrange(cy, slant) {
  const parts = cy.elements().components().sort((a, b) => b.length - a.length);
  const shape = cy.width() / cy.height() || 1;
  for (const part of parts) {
    const nodes = part.nodes();
    placeInRings(part);
    if (nodes.length > MAX_IN_RINGS) relax(part);
    const isMain = nodes.length > 0.75 * cy.nodes().length; // otherwise it shares the width with other parts
    turn(nodes, isMain ? shape : Math.min(shape, 1.3), slant);
    separate(nodes);
  }
  if (parts.length > 1) pack(parts.map((part) => part.nodes()), shape);
}

/** Each branch of a spanning tree gets a wedge in proportion to its leaves, so that few edges cross. */
function placeInRings(part) {
  const root = part.nodes().max((node) => node.degree()).ele;
  const children = new Map(part.nodes().map((node) => [node.id(), []]));
  part.bfs({ roots: root, visit: (node, _, parent) => void (parent && children.get(parent.id()).push(node)) });
  children.set(root.id(), sideBySide(children.get(root.id()), part.difference(root.union(root.connectedEdges()))));
  const leaves = (node) => children.get(node.id()).reduce((sum, child) => sum + leaves(child), 0) || 1;
  const place = (node, ring, from, angle) => {
    const radius = ring && RING * (0.25 + 0.75 * ring) + (Math.abs(Math.cos(from + angle / 2)) * node.width()) / 3;
    node.position({ x: radius * Math.cos(from + angle / 2), y: radius * Math.sin(from + angle / 2) });
    for (const child of children.get(node.id())) {
      const share = (angle * leaves(child)) / leaves(node);
      place(child, ring + 1, from, share);
      from += share;
    }
  };
  place(root, 0, 0, 2 * Math.PI);
}

/** Orders the root's neighbours so that those joined in the `rest` of the graph come next to each other. */
function sideBySide(neighbours, rest) {
  const wanted = new Set(neighbours.map((node) => node.id()));
  const seen = new Map();
  for (const end of neighbours.toSorted((a, b) => a.neighborhood().length - b.neighborhood().length)) {
    if (!seen.has(end.id())) rest.dfs({ roots: end, visit: (node) => void seen.set(node.id(), node) });
  }
  return [...seen.values()].filter((node) => wanted.has(node.id()));
}

function relax(part) {
  part.layout({
    name: "cose",
    animate: false,
    randomize: false,
    fit: false,
    nodeRepulsion: () => 60_000,
    idealEdgeLength: () => 62,
    edgeElasticity: () => 90,
    gravity: 0.4,
    initialTemp: 30,
    coolingFactor: 0.97,
  }).run();
}

/** Lays the longest direction along the stage's longer side, and stretches towards the stage's shape. */
function turn(nodes, shape, slant) {
  const mean = (of) => nodes.reduce((sum, node) => sum + of(node.position()), 0) / nodes.length;
  const [midX, midY] = [mean(({ x }) => x), mean(({ y }) => y)];
  const skew = mean(({ x, y }) => 2 * (x - midX) * (y - midY));
  const angle = Math.atan2(skew, mean(({ x, y }) => (x - midX) ** 2 - (y - midY) ** 2)) / 2 + (shape < 1 ? Math.PI / 2 : 0) + slant;
  const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
  nodes.positions((node) => {
    const { x, y } = node.position();
    return { x: x * cos + y * sin, y: y * cos - x * sin };
  });
  const { w, h } = box(nodes);
  const wider = Math.min(Math.max(shape / (w / h), 0.6), 2);
  nodes.positions((node) => ({ x: node.position("x") * wider ** 0.7, y: node.position("y") / wider ** 0.3 }));
}

/** Pushes overlapping nodes apart, each pair by the shorter way. */
function separate(nodes) {
  const spots = nodes.map((node) => ({ ...node.position(), w: node.width(), h: node.height(), id: node.id() }));
  const edges = nodes.length > MAX_IN_RINGS ? [] : nodes.connectedEdges().map((edge) => edge.data());
  const joined = new Set(edges.flatMap(({ source, target }) => [source + target, target + source]));
  for (let round = 0, moved = true; moved && round < 200; round += 1) {
    moved = false;
    for (const [index, a] of spots.entries()) {
      for (const b of spots.slice(index + 1)) {
        const gap = joined.size && joined.has(a.id + b.id) ? LABEL_GAP : GAP;
        const overlap = { x: (a.w + b.w) / 2 + gap.x - Math.abs(a.x - b.x), y: (a.h + b.h) / 2 + gap.y - Math.abs(a.y - b.y) };
        if (overlap.x < 1 || overlap.y < 1) continue;
        const axis = overlap.x < 2 * overlap.y ? "x" : "y"; // height is scarcer
        const push = (a[axis] < b[axis] ? -overlap[axis] : overlap[axis]) / 2;
        a[axis] += push;
        b[axis] -= push;
        moved = true;
      }
    }
  }
  nodes.positions((_, index) => ({ x: spots[index].x, y: spots[index].y }));
}

/** Stacks unconnected parts in columns, of whichever height lets the whole be drawn largest. */
function pack(parts, shape) {
  const boxes = parts.map(box);
  const tallest = Math.max(...boxes.map(({ h }) => h));
  const plans = Array.from({ length: 24 }, (_, step) => inColumns(boxes, tallest * 1.15 ** step));
  const size = ({ w, h }) => Math.max(w / shape, h);
  const { corners } = plans.reduce((best, plan) => (size(plan) < size(best) ? plan : best));
  parts.forEach((nodes, index) => nodes.shift({ x: corners[index].x - boxes[index].x1, y: corners[index].y - boxes[index].y1 }));
}

function inColumns(boxes, height) {
  const plan = { corners: [], w: 0, h: 0 };
  let [x, y] = [0, 0];
  for (const { w, h } of boxes) {
    if (y + h > height) [x, y] = [plan.w + PART_GAP, 0];
    plan.corners.push({ x, y });
    plan.w = Math.max(plan.w, x + w);
    plan.h = Math.max(plan.h, y + h);
    y += h + PART_GAP;
  }
  return plan;
}

const box = (nodes) => ({ ...nodes.boundingBox({ includeLabels: false }) });
