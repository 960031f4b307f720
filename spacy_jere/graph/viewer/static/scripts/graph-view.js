// Drawing the subgraph for the current selection, filters and panel size.
import { formatCount, formatNumber, getElement } from "./dom.js";
import { filtered, getEmptyMessage } from "./filters.js";
import { formatEdgeLabel, formatNodeLabel } from "./labels.js";
import { computeLayout } from "./layout.js";
import { describeEntity, getEntityState, getFactState } from "./links.js";
import { entities, facts } from "./model.js";
import { navigate } from "./state.js";
import { getCenters, selectSubgraph } from "./subgraph.js";
import { cy, initializeViewport, restyleGraph } from "./viewport.js";

const AREA_PER_ENTITY = 15_000; // in square pixels, with its label
const MIN_ENTITIES = 8;
const MAX_ENTITIES = 250;
const MAX_ANIMATED_ENTITIES = 60;
const ANIMATION_DURATION = 300;
const graphElement = getElement("graph");
let graphSelection = {};
let expansionFactor = 1;
let drawnEntities = new Set();
let positions = new Map();
let layoutSize = "";
let isDrawScheduled = false;

const getNodeId = (entity) => `n${entity.index}`;
const getItem = (element) => (element.isNode() ? entities : facts)[element.id().slice(1)];

function listElementData(subgraph) {
  const drawnCounts = new Map();
  const edges = [...subgraph.facts].map(({ index, subject, relation, object, count }) => {
    for (const entity of new Set([subject, object])) drawnCounts.set(entity, (drawnCounts.get(entity) ?? 0) + 1);
    const label = formatEdgeLabel(relation.name);
    return { id: `e${index}`, source: getNodeId(subject), target: getNodeId(object), label, width: Math.min(1.2 + Math.log2(count) / 2, 3.5) };
  });
  const nodes = [...subgraph.entities].map((entity) => {
    const undrawnCount = entity.factCount - (drawnCounts.get(entity) ?? 0);
    const label = formatNodeLabel(entity.name, undrawnCount ? ` (+${formatNumber(undrawnCount)})` : "");
    return { id: getNodeId(entity), label, color: entity.type.color, diameter: Math.min(14 + 2.5 * Math.log2(entity.factCount || 1), 28) };
  });
  return [...nodes, ...edges];
}

function updateElements(subgraph) {
  const elementData = listElementData(subgraph);
  const ids = new Set(elementData.map(({ id }) => id));
  cy.elements().filter((element) => !ids.has(element.id())).remove();
  for (const data of elementData) {
    const element = cy.getElementById(data.id);
    if (element.nonempty()) element.data(data);
    else cy.add({ data, position: data.source ? undefined : { ...positions.get(entities[data.id.slice(1)]) } });
  }
}

function highlightSelection() {
  const { entity, fact } = graphSelection;
  const centers = cy.collection(getCenters(graphSelection).map((center) => cy.getElementById(getNodeId(center))[0]));
  const selected = fact ? centers.union(cy.getElementById(`e${fact.index}`)) : centers;
  cy.elements().removeClass("selected distant");
  selected.addClass("selected");
  if (entity || fact) cy.elements().difference(fact ? selected : centers.closedNeighborhood()).addClass("distant");
}

function fitGraph() {
  const animate = positions.size <= MAX_ANIMATED_ENTITIES && !matchMedia("(prefers-reduced-motion: reduce)").matches;
  cy.nodes().stop(true);
  cy.viewport({ zoom: 1, pan: { x: 0, y: 0 } });
  const getPosition = (node) => ({ ...positions.get(getItem(node)) });
  cy.layout({ name: "preset", positions: getPosition, fit: false, animate, animationDuration: ANIMATION_DURATION, stop: restyleGraph }).run();
}

function renderGraphSummary(subgraph, capacity) {
  const centers = getCenters(graphSelection);
  const relevantFacts = centers.length ? [...new Set(centers.flatMap((center) => center.facts))].filter((fact) => fact.count) : filtered.facts;
  const drawnCount = relevantFacts.filter((fact) => subgraph.facts.has(fact)).length;
  const isComplete = subgraph.facts.size === filtered.facts.length;
  const scope = centers.length ? ` of ${centers.map(({ name }) => name).join(" and ")}` : "";
  const status = `Drawing ${formatNumber(drawnCount)} of ${formatCount(relevantFacts.length, "fact")}${scope}`;
  getElement("graph-status").textContent = isComplete ? (drawnCount ? "Select an entity or an edge for its sentences." : "") : status;
  const canExpand = drawnCount < relevantFacts.length && capacity < MAX_ENTITIES;
  if (!canExpand && getElement("expand").matches(":focus")) graphElement.focus();
  getElement("expand").hidden = !canExpand;
  Object.assign(getElement("graph-empty"), { hidden: subgraph.entities.size > 0, textContent: getEmptyMessage() });
}

function drawGraph() {
  isDrawScheduled = false;
  const { clientWidth: width, clientHeight: height } = graphElement;
  if (!width || !height) return; // a notebook's iframe can have zero size initially
  const capacity = Math.min(Math.max(Math.round((width * height) / AREA_PER_ENTITY), MIN_ENTITIES) * expansionFactor, MAX_ENTITIES);
  const subgraph = selectSubgraph(graphSelection, capacity, drawnEntities);
  drawnEntities = subgraph.entities;
  // Nodes stay where they are unless one is new, many are gone, or the panel was resized.
  const needsLayout = layoutSize !== `${width} ${height}` || !drawnEntities.isSubsetOf(positions) || drawnEntities.size < 0.7 * positions.size;
  if (needsLayout) {
    layoutSize = `${width} ${height}`;
    positions = computeLayout(subgraph, width, height);
    cy.resize();
  }
  cy.batch(() => {
    updateElements(subgraph);
    highlightSelection();
  });
  const { x1, x2, y1, y2 } = cy.extent();
  const isOutsideViewport = (node) => node.position("x") < x1 || node.position("x") > x2 || node.position("y") < y1 || node.position("y") > y2;
  if (needsLayout || cy.nodes(".selected").some(isOutsideViewport)) fitGraph();
  else restyleGraph();
  renderGraphSummary(subgraph, capacity);
  graphElement.ariaBusy = false;
}

function scheduleDraw() {
  if (!isDrawScheduled) requestAnimationFrame(drawGraph);
  graphElement.ariaBusy = isDrawScheduled = true;
}

export function renderGraph(selection) {
  if (selection !== graphSelection) expansionFactor = 1;
  graphSelection = selection;
  scheduleDraw();
}

export function initializeGraph() {
  initializeViewport(fitGraph);
  cy.on("tap", "node, edge", ({ target }) => navigate((target.isNode() ? getEntityState : getFactState)(getItem(target))));
  cy.on("mouseover", "node, edge", ({ target }) => {
    const item = getItem(target.addClass("hovered"));
    graphElement.title = target.isNode() ? describeEntity(item) : `${item.subject.name} · ${item.relation.name} → ${item.object.name}`;
    graphElement.style.cursor = "pointer";
  });
  cy.on("mouseout remove", "node, edge", ({ target }) => {
    target.removeClass("hovered");
    graphElement.title = graphElement.style.cursor = "";
  });
  getElement("expand").onclick = () => {
    expansionFactor *= 2;
    scheduleDraw();
  };
  new ResizeObserver(scheduleDraw).observe(graphElement);
}
