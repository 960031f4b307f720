// The entry point: it connects each view to the parts of the state that it displays.
import { clearDetailsCache, renderDetails } from "./details.js";
import { renderDocuments, scrollDocuments } from "./documents-view.js";
import { initializeFactsTable, renderFactsTable } from "./facts-table.js";
import { initializeFilterControls, renderFilterControls } from "./filter-controls.js";
import { applyFilters } from "./filters.js";
import { initializeGraph, renderGraph } from "./graph-view.js";
import { findSelection } from "./model.js";
import { initializePanels, renderPanels } from "./panels.js";
import { initializeSearch } from "./search.js";
import { state, watchState } from "./state.js";

const FILTER_KEYS = ["minScore", "relations", "types"];
const SELECTION_KEYS = ["entity", "relation", "object"];
const POSITION_KEYS = ["documentPage", "snippet"];
let currentSelection;

initializeSearch();
initializeFilterControls();
initializeFactsTable();
initializePanels();
initializeGraph();

watchState(FILTER_KEYS, applyFilters);
watchState(FILTER_KEYS, renderFilterControls);
watchState(SELECTION_KEYS, () => (currentSelection = findSelection(state)));
watchState([...FILTER_KEYS, "sort", "factPage"], renderFactsTable);
watchState([...FILTER_KEYS, ...POSITION_KEYS], renderDocuments);
watchState(POSITION_KEYS, scrollDocuments);
watchState([...SELECTION_KEYS, "view"], () => renderPanels(currentSelection));
watchState(FILTER_KEYS, clearDetailsCache);
watchState([...FILTER_KEYS, ...SELECTION_KEYS], () => renderDetails(currentSelection));
watchState([...FILTER_KEYS, ...SELECTION_KEYS], () => renderGraph(currentSelection));
