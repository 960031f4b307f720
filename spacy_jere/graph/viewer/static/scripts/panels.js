// Which panels are visible, and where the keyboard focus goes when that changes.
import { getElement } from "./dom.js";
import { documents } from "./model.js";
import { navigate, NO_SELECTION, state } from "./state.js";

const VIEWS = ["graph", "facts", "documents"];
const narrowWindow = matchMedia("(width < 760px)"); // as in page.css
let isSelectionOpen = false;
let openingElement = null;

/** Return the active tab. The graph has one only in a narrow window. */
function getActiveView() {
  const availableViews = narrowWindow.matches ? VIEWS : VIEWS.slice(1);
  if (availableViews.includes(state.view)) return state.view;
  return documents.length === 1 ? "documents" : availableViews[0];
}

function updateVisibility() {
  const activeView = getActiveView();
  for (const view of VIEWS) {
    getElement(`${view}-tab`).ariaCurrent = view === activeView;
    getElement(`${view}-panel`).inert =
      view === "graph" ? narrowWindow.matches && view !== activeView && !isSelectionOpen : view !== activeView || isSelectionOpen;
  }
  getElement("tabs").inert = isSelectionOpen;
  getElement("details-panel").hidden = !isSelectionOpen;
  document.querySelector("main").classList.toggle("has-selection", isSelectionOpen);
}

function restoreFocus() {
  const candidates = [openingElement, document.querySelector("#documents .target"), getElement(`${getActiveView()}-tab`)];
  const isUsable = (element) => element?.isConnected && element.closest("main") && !element.closest("[inert]");
  candidates.find(isUsable).focus({ preventScroll: true });
}

export function renderPanels({ entity, fact }) {
  const wasSelectionOpen = isSelectionOpen;
  isSelectionOpen = Boolean(entity || fact);
  if (!wasSelectionOpen) openingElement = document.activeElement;
  updateVisibility();
  if (isSelectionOpen) getElement("details-title").focus({ preventScroll: true });
  else if (wasSelectionOpen) restoreFocus();
}

export function initializePanels() {
  for (const view of VIEWS) getElement(`${view}-tab`).onclick = () => navigate({ view });
  getElement("close-details").onclick = () => navigate(NO_SELECTION);
  document.querySelector("#notes button")?.addEventListener("click", () => getElement("notes").remove());
  narrowWindow.onchange = updateVisibility;
  addEventListener("keydown", (event) => {
    if (event.defaultPrevented || event.ctrlKey || event.metaKey || document.querySelector(":popover-open")) return;
    if (event.key === "Escape") navigate(NO_SELECTION);
    if (event.key === "/" && event.target !== getElement("search")) {
      event.preventDefault();
      getElement("search").focus();
    }
  });
}
