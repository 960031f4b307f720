// The search box, over entity names, aliases and document ids.
import { createElement, formatCount, formatNumber, getElement } from "./dom.js";
import { createSwatch, getEntityState, getSnippetState } from "./links.js";
import { documents, entities } from "./model.js";
import { navigate } from "./state.js";

const MAX_RESULTS = 50;
const searchInput = getElement("search");
const optionList = getElement("search-options");
let searchIndex;
let activeIndex = 0;

const normalizeText = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().replace(/\s+/g, " ").trim();

/** Return 0 for an equal name, 1 for a prefix, 2 for a word's prefix, 3 if all terms occur, else Infinity. */
function rankName(name, query, terms) {
  if (!terms.every((term) => name.includes(term))) return Infinity;
  if (name.startsWith(query)) return name === query ? 0 : 1;
  return name.includes(` ${query}`) ? 2 : 3;
}

function findMatches(query) {
  searchIndex ??= [...entities, ...documents].map((item) => ({ item, keys: [item.name, ...(item.aliases ?? [])].map(normalizeText) }));
  const terms = query.split(" ");
  const matches = [];
  for (const { item, keys } of searchIndex) {
    let best = null;
    keys.forEach((key, index) => {
      const rank = query ? rankName(key, query, terms) : 0;
      if (rank < (best?.rank ?? Infinity)) best = { item, rank, alias: index ? item.aliases[index - 1] : "" };
    });
    if (best) matches.push(best);
  }
  return matches.sort((a, b) => a.rank - b.rank || (b.item.factCount ?? -1) - (a.item.factCount ?? -1));
}

function createOption({ item, alias }, index) {
  const isEntity = "facts" in item;
  const name = createElement("span", {}, createElement("bdi", {}, item.name));
  if (alias) name.append(createElement("bdi", { className: "muted" }, `Also: ${alias}`));
  const detail = createElement("span", { className: "score" }, isEntity ? formatCount(item.factCount, "fact") : "document");
  const option = createElement("li", { id: `option-${index}`, role: "option" }, isEntity ? createSwatch(item.type) : "", name, detail);
  option.onclick = () => {
    searchInput.value = "";
    setResultsVisible(false);
    navigate(isEntity ? getEntityState(item) : getSnippetState(item.firstSnippet));
  };
  return option;
}

function setResultsVisible(isVisible) {
  getElement("search-results").hidden = !isVisible;
  searchInput.ariaExpanded = isVisible;
}

function setActiveOption(index) {
  const options = [...optionList.children];
  activeIndex = (index + options.length) % options.length;
  options.forEach((option, i) => (option.ariaSelected = i === activeIndex));
  searchInput.setAttribute("aria-activedescendant", options[activeIndex]?.id ?? "");
  options[activeIndex]?.scrollIntoView({ block: "nearest" });
}

function renderResults() {
  const matches = findMatches(normalizeText(searchInput.value));
  optionList.replaceChildren(...matches.slice(0, MAX_RESULTS).map(createOption));
  const overflow = matches.length > MAX_RESULTS ? `First ${MAX_RESULTS} of ${formatNumber(matches.length)}. Type to narrow them down.` : "";
  getElement("search-status").textContent = matches.length ? overflow : "No name, alias or document matches.";
  setResultsVisible(true);
  setActiveOption(0);
}

function handleSearchKey(event) {
  const isOpen = !getElement("search-results").hidden;
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (event.isComposing) return;
  if (step && isOpen) setActiveOption(activeIndex + step);
  else if (step) renderResults();
  else if (event.key === "Enter" && isOpen) optionList.children[activeIndex]?.click();
  else if (event.key === "Escape" && isOpen) setResultsVisible(false);
  else return;
  event.preventDefault();
}

export function initializeSearch() {
  searchInput.oninput = searchInput.onclick = renderResults;
  searchInput.onkeydown = handleSearchKey;
  searchInput.onblur = () => setResultsVisible(false);
  getElement("search-results").onmousedown = (event) => event.preventDefault(); // keeps the focus in the input
}
