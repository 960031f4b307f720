// The Cytoscape.js stylesheet. Sizes are in screen pixels, so zooming changes only distances.

export const FONT_FAMILY = "system-ui, sans-serif";
export const NODE_FONT_SIZE = 12;
export const NODE_LINE_HEIGHT = 14;
export const EDGE_FONT_SIZE = 11;
export const LABEL_MARGIN = 5;
const BACKGROUND_COLOR = "#f6f8fa";
const ACCENT_COLOR = "#1d56c9";

export function createGraphStyle(zoom) {
  const scale = (pixels) => pixels / zoom;
  const getDiameter = (node) => scale(node.data("diameter"));
  const rules = {
    "node, edge": { label: "data(label)", "font-family": FONT_FAMILY, "text-events": "yes", "overlay-opacity": 0 },
    node: {
      width: getDiameter, height: getDiameter, "background-color": "data(color)",
      "border-width": scale(1.5), "border-color": "#fff",
      color: "#1b2330", "font-size": scale(NODE_FONT_SIZE), "font-weight": 600, "line-height": NODE_LINE_HEIGHT / NODE_FONT_SIZE,
      "text-wrap": "wrap", "text-valign": "bottom", "text-margin-y": scale(LABEL_MARGIN),
      "text-outline-color": BACKGROUND_COLOR, "text-outline-width": scale(2),
    },
    "node.top": { "text-valign": "top", "text-margin-y": scale(-LABEL_MARGIN) },
    "node.left": { "text-valign": "center", "text-halign": "left", "text-margin-x": scale(-LABEL_MARGIN), "text-margin-y": 0 },
    "node.right": { "text-valign": "center", "text-halign": "right", "text-margin-x": scale(LABEL_MARGIN), "text-margin-y": 0 },
    edge: {
      width: (edge) => scale(edge.data("width")), "line-color": "#aab3c0",
      "curve-style": "bezier", "control-point-step-size": scale(34), "loop-direction": "-60deg", "loop-sweep": "70deg",
      "target-arrow-shape": "triangle", "target-arrow-color": "#8c97a7", "arrow-scale": Math.min(scale(0.9), 2),
      color: "#4d5868", "font-size": scale(EDGE_FONT_SIZE), "text-rotation": "autorotate",
      "text-background-color": BACKGROUND_COLOR, "text-background-opacity": 1, "text-background-padding": scale(1),
    },
    "node.distant": { "background-opacity": 0.4, color: "#6b7686", "font-weight": 400 },
    "edge.distant": { "line-opacity": 0.45, color: "#6b7686" },
    "node.selected": { "outline-width": scale(2.5), "outline-color": ACCENT_COLOR },
    "edge.selected, edge.hovered": { "line-color": ACCENT_COLOR, "target-arrow-color": ACCENT_COLOR, color: ACCENT_COLOR, "line-opacity": 1 },
    ".unlabeled": { "text-opacity": 0, "text-events": "no" },
    ".hovered": { "text-opacity": 1, color: ACCENT_COLOR, "z-index": 1 },
  };
  return Object.entries(rules).map(([selector, style]) => ({ selector, style }));
}
