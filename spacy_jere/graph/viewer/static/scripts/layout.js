// Node positions in pixels, from a d3-force simulation.

const LINK_LENGTH = 100;
const LENGTH_PER_NEIGHBOR = 14;
const HORIZONTAL_STRETCH = 1.35; // labels are wider than they are high
const MAX_SCALE = 1.5;
const PADDING = { x: 62, y: 46 };

function runSimulation(nodes, links, aspectRatio) {
  // The neighbors of a hub need a larger circle.
  const getLength = ({ source, target }) => Math.max(LINK_LENGTH, LENGTH_PER_NEIGHBOR * Math.min(Math.max(source.neighbors.length, target.neighbors.length), 24));
  const simulation = d3.forceSimulation(nodes).stop()
    .force("link", d3.forceLink(links).distance(getLength).strength(0.7))
    .force("charge", d3.forceManyBody().strength(-420));
  // Weak gravity lets the components untangle, and strong gravity then packs them into the viewport's shape.
  for (const [gravity, radius, alpha] of [[0.03, 0, 1], [0.13, 44, 0.5]]) {
    simulation
      .force("x", d3.forceX().strength(gravity / aspectRatio))
      .force("y", d3.forceY().strength(gravity * aspectRatio))
      .force("collide", d3.forceCollide(radius))
      .alpha(alpha)
      .tick(150);
  }
}

/** Order the nodes depth first around a circle, on which the edges of a tree do not cross. */
function initializePositions(nodes) {
  const order = new Set();
  const visitNode = (node) => order.has(node) || (order.add(node), node.neighbors.forEach(visitNode));
  nodes.forEach(visitNode);
  const radius = 0.8 * LINK_LENGTH * Math.sqrt(nodes.length);
  [...order].forEach((node, index) => {
    const angle = (2 * Math.PI * index) / nodes.length + 0.3;
    Object.assign(node, { x: radius * Math.cos(angle), y: radius * Math.sin(angle) });
  });
}

function fitAxis(nodes, axis, size, maxScale) {
  const values = nodes.map((node) => node[axis]);
  const [min, max] = [Math.min(...values), Math.max(...values)];
  const scale = Math.min(maxScale, Math.max(size - 2 * PADDING[axis], 1) / (max - min));
  for (const node of nodes) node[axis] = size / 2 + scale * (node[axis] - (min + max) / 2);
}

/** Return a Map from each entity to a position within `width` and `height`. */
export function computeLayout(subgraph, width, height) {
  const nodesByEntity = new Map([...subgraph.entities].map((entity) => [entity, { neighbors: [] }]));
  const nodes = [...nodesByEntity.values()];
  const getPairKey = ({ subject, object }) => [subject.index, object.index].sort().join();
  const links = [...Map.groupBy(subgraph.facts, getPairKey).values()]
    .map(([{ subject, object }]) => ({ source: nodesByEntity.get(subject), target: nodesByEntity.get(object) }))
    .filter(({ source, target }) => source !== target);
  for (const { source, target } of links) {
    source.neighbors.push(target);
    target.neighbors.push(source);
  }
  initializePositions(nodes);
  runSimulation(nodes, links, Math.min(Math.max(width / HORIZONTAL_STRETCH / height, 0.4), 2.5));
  fitAxis(nodes, "x", width, MAX_SCALE * HORIZONTAL_STRETCH);
  fitAxis(nodes, "y", height, MAX_SCALE);
  return new Map([...nodesByEntity].map(([entity, { x, y }]) => [entity, { x, y }]));
}
