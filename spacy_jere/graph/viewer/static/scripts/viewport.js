// The Cytoscape.js instance, with zooming and panning by buttons and keys.
import { getElement } from "./dom.js";
import { createGraphStyle } from "./graph-style.js";
import { placeLabels } from "./labels.js";

const ZOOM_FACTOR = 1.4;
const PAN_DISTANCE = 60;
const RESTYLE_DELAY = 80; // in milliseconds after the last zoom event

export const cy = cytoscape({
  container: getElement("graph"),
  style: createGraphStyle(1),
  pixelRatio: Math.max(devicePixelRatio, 2), // labels are blurred at 1
  minZoom: 0.5,
  maxZoom: 12,
  autounselectify: true,
  boxSelectionEnabled: false,
});
let styledZoom = 1;
let restyleTimeout;

/** Restore the on-screen sizes after a zoom, and position the labels. */
export function restyleGraph() {
  clearTimeout(restyleTimeout);
  if (styledZoom !== cy.zoom()) cy.style(createGraphStyle((styledZoom = cy.zoom())));
  placeLabels(cy);
}

function zoomBy(factor) {
  cy.zoom({ level: cy.zoom() * factor, renderedPosition: { x: cy.width() / 2, y: cy.height() / 2 } });
}

export function initializeViewport(fitGraph) {
  const zoomIn = () => zoomBy(ZOOM_FACTOR);
  const zoomOut = () => zoomBy(1 / ZOOM_FACTOR);
  const keyActions = {
    "+": zoomIn,
    "=": zoomIn,
    "-": zoomOut,
    0: fitGraph,
    ArrowLeft: () => cy.panBy({ x: PAN_DISTANCE }),
    ArrowRight: () => cy.panBy({ x: -PAN_DISTANCE }),
    ArrowUp: () => cy.panBy({ y: PAN_DISTANCE }),
    ArrowDown: () => cy.panBy({ y: -PAN_DISTANCE }),
  };
  getElement("graph").onkeydown = (event) => {
    if (!keyActions[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    keyActions[event.key]();
  };
  getElement("zoom-in").onclick = zoomIn;
  getElement("zoom-out").onclick = zoomOut;
  getElement("fit").onclick = fitGraph;
  cy.on("viewport dragfree", () => {
    clearTimeout(restyleTimeout);
    restyleTimeout = setTimeout(restyleGraph, RESTYLE_DELAY);
  });
}
