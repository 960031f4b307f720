// Wrapping labels, placing each on a free side of its node, and hiding those that would overlap.
import { EDGE_FONT_SIZE, FONT_FAMILY, LABEL_MARGIN, NODE_FONT_SIZE, NODE_LINE_HEIGHT } from "./graph-style.js";

const CELL_SIZE = 4; // in pixels
const SIDES = { bottom: [0, 1], top: [0, -1], right: [1, 0], left: [-1, 0] };
const MAX_LINE_WIDTH = 132;
const MAX_LABEL_WIDTH = 240;
const createTextContext = (font) => Object.assign(document.createElement("canvas").getContext("2d"), { font: `${font}px ${FONT_FAMILY}` });
const nodeTextContext = createTextContext(`600 ${NODE_FONT_SIZE}`);
const edgeTextContext = createTextContext(EDGE_FONT_SIZE);
const measureNodeText = (text) => nodeTextContext.measureText(text).width;

function truncateText(text, maxWidth) {
  const characters = Array.from(text.replace(/\s+/g, " ")).slice(0, maxWidth / 2);
  let truncatedText = characters.join("");
  while (measureNodeText(truncatedText) > maxWidth) {
    characters.pop();
    truncatedText = `${characters.join("")}…`;
  }
  return truncatedText;
}

/** Return the relation's name, or its last part if it is a path such as "/people/person/children". */
export const formatEdgeLabel = (name) => truncateText(name.replace(/^\/.*\/(?=.)/, ""), MAX_LABEL_WIDTH);

export function formatNodeLabel(name, suffix) {
  const lines = [];
  for (const word of `${truncateText(name, MAX_LABEL_WIDTH)}${suffix}`.split(" ")) {
    const extendedLine = `${lines.at(-1)} ${word}`;
    if (lines.length && measureNodeText(extendedLine) <= MAX_LINE_WIDTH) lines[lines.length - 1] = extendedLine;
    else lines.push(word);
  }
  return lines.join("\n");
}

/** Return the keys of the grid cells under a box with the center `x`, `y`. */
function listCells(x, y, width, height) {
  const cells = [];
  for (let column = Math.round((x - width / 2) / CELL_SIZE); column < Math.round((x + width / 2) / CELL_SIZE); column++) {
    for (let row = Math.round((y - height / 2) / CELL_SIZE); row < Math.round((y + height / 2) / CELL_SIZE); row++) {
      cells.push(column * 2 ** 16 + row);
    }
  }
  return cells;
}

/** Return the cells under the edge's rotated label, or null if the label is longer than the edge. */
function listEdgeLabelCells(edge) {
  const [source, target] = [edge.source().renderedPosition(), edge.target().renderedPosition()];
  const { x, y } = edge.renderedMidpoint();
  const { width } = edgeTextContext.measureText(edge.data("label"));
  if (edge.isLoop()) return listCells(x, y, EDGE_FONT_SIZE, EDGE_FONT_SIZE);
  const length = Math.hypot(target.x - source.x, target.y - source.y);
  if (width + 26 > length) return null;
  const cells = [];
  for (let offset = CELL_SIZE - width / 2; offset < width / 2; offset += CELL_SIZE) {
    cells.push(...listCells(x + ((target.x - source.x) * offset) / length, y + ((target.y - source.y) * offset) / length, 9, 9));
  }
  return cells;
}

/** Return the label's cells on each side of the node, and a cost for the edges on that side. */
function listLabelCandidates(node) {
  const { x, y } = node.renderedPosition();
  const lines = node.data("label").split("\n");
  const [width, height] = [Math.max(...lines.map(measureNodeText)), NODE_LINE_HEIGHT * lines.length];
  const radius = node.data("diameter") / 2 + LABEL_MARGIN;
  const neighborPositions = node.neighborhood("node").map((neighbor) => neighbor.renderedPosition());
  const fitsViewport = (centerX, centerY, boxWidth, boxHeight) =>
    Math.min(centerX, node.cy().width() - centerX) >= boxWidth / 2 && Math.min(centerY, node.cy().height() - centerY) >= boxHeight / 2;
  return Object.entries(SIDES).map(([side, [dx, dy]]) => {
    const [centerX, centerY] = [x + dx * (radius + width / 2), y + dy * (radius + height / 2)];
    const isOnSide = (other) => (other.x - x) * dx + (other.y - y) * dy > 0.6 * Math.hypot(other.x - x, other.y - y);
    const isClipped = fitsViewport(x, y, 0, 0) && !fitsViewport(centerX, centerY, width, height);
    const cost = neighborPositions.filter(isOnSide).length + 0.5 * Math.abs(dx);
    return { side, cost, isClipped, cells: listCells(centerX, centerY, width + CELL_SIZE, height) };
  });
}

const getPriority = (element) =>
  1e9 * (element.hasClass("selected") - element.hasClass("distant")) + (element.data("diameter") ?? element.data("width"));
const sortByPriority = (elements) => elements.toArray().sort((a, b) => getPriority(b) - getPriority(a));

export function placeLabels(cy) {
  const occupiedCells = new Set();
  const isFree = (cells) => !cells.some((cell) => occupiedCells.has(cell));
  const occupyCells = (cells) => cells.forEach((cell) => occupiedCells.add(cell));
  const edgeCells = new Map(sortByPriority(cy.edges()).map((edge) => [edge, listEdgeLabelCells(edge)]));
  const requestedCells = new Set([...edgeCells.values()].flat());
  const candidates = new Map(sortByPriority(cy.nodes()).map((node) => [node, listLabelCandidates(node)]));
  for (const node of candidates.keys()) {
    occupyCells(listCells(node.renderedPosition("x"), node.renderedPosition("y"), node.data("diameter"), node.data("diameter")));
  }
  cy.batch(() => {
    for (const [node, sides] of candidates) {
      const getCost = ({ cost, isClipped, cells }) => cost + 1000 * isClipped + 3 * cells.some((cell) => requestedCells.has(cell));
      const usableSides = sides.filter(({ isClipped, cells }) => (!isClipped && isFree(cells)) || node.hasClass("selected"));
      const [best] = usableSides.sort((a, b) => getCost(a) - getCost(b));
      for (const side of Object.keys(SIDES)) node.toggleClass(side, side === best?.side);
      node.toggleClass("unlabeled", !best);
      occupyCells(best?.cells ?? []);
    }
    for (const [edge, cells] of edgeCells) {
      const isVisible = Boolean(cells && isFree(cells));
      edge.toggleClass("unlabeled", !isVisible);
      if (isVisible) occupyCells(cells);
    }
  });
}
