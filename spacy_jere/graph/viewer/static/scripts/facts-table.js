// The sortable table of facts.
import { createElement, createPager, formatNumber, formatScore, getElement } from "./dom.js";
import { filtered, getEmptyMessage } from "./filters.js";
import { createEntityLink, createLink, getFactState } from "./links.js";
import { entities, relations } from "./model.js";
import { navigate, setState, state } from "./state.js";

const FACTS_PER_PAGE = 50;
const SORT_KEYS = new Map([
  ["subject", (fact) => fact.subject.rank],
  ["relation", (fact) => fact.relation.rank],
  ["object", (fact) => fact.object.rank],
  ["count", (fact) => fact.count],
  ["score", (fact) => fact.score],
]);
const NUMERIC_COLUMNS = ["count", "score"];
const columnHeaders = document.querySelectorAll("th");
const updateFactPager = createPager(getElement("facts-pager"), (factPage) => navigate({ factPage }));
let areNamesRanked = false;

function rankNames() {
  const { compare } = new Intl.Collator(undefined, { numeric: true });
  for (const items of [entities, relations]) {
    items.toSorted((a, b) => compare(a.name, b.name)).forEach((item, rank) => (item.rank = rank));
  }
  areNamesRanked = true;
}

const insertWordBreaks = (name) => name.split(/(?<=.[/_])/).flatMap((part) => [part, createElement("wbr")]);

function createFactRow(fact) {
  const cells = [
    createEntityLink(fact.subject),
    createLink("relation", getFactState(fact), ...insertWordBreaks(fact.relation.name)),
    createEntityLink(fact.object),
    formatNumber(fact.count),
    formatScore(fact.score),
  ];
  return createElement("tr", { onclick: () => navigate(getFactState(fact)) }, ...cells.map((cell) => createElement("td", {}, cell)));
}

export function initializeFactsTable() {
  for (const header of columnHeaders) {
    const { column } = header.dataset;
    const [first, second] = NUMERIC_COLUMNS.includes(column) ? [`-${column}`, column] : [column, `-${column}`];
    header.firstChild.onclick = () => setState({ sort: state.sort === first ? second : first, factPage: 1 });
  }
}

export function renderFactsTable() {
  const column = state.sort.replace(/^-/, "");
  const sign = column === state.sort ? 1 : -1;
  const getKey = SORT_KEYS.get(column) ?? SORT_KEYS.get("count");
  if (!NUMERIC_COLUMNS.includes(column) && !areNamesRanked) rankNames();
  const sortedFacts = filtered.facts.toSorted((a, b) => sign * (getKey(a) - getKey(b)) || b.score - a.score);
  const pageCount = Math.ceil(sortedFacts.length / FACTS_PER_PAGE);
  const page = Math.max(1, Math.min(Math.floor(state.factPage), pageCount));
  getElement("facts").replaceChildren(...sortedFacts.slice((page - 1) * FACTS_PER_PAGE, page * FACTS_PER_PAGE).map(createFactRow));
  for (const header of columnHeaders) {
    header.ariaSort = header.dataset.column === column ? (sign > 0 ? "ascending" : "descending") : null;
  }
  Object.assign(getElement("facts-empty"), { hidden: pageCount > 0, textContent: getEmptyMessage() });
  getElement("facts-scroller").scrollTop = 0;
  updateFactPager(page, pageCount);
}
