// The score slider, the menus of relations and types, the legend and the totals.
import { createElement, formatCount, formatNumber, getElement } from "./dom.js";
import { filtered, hasActiveFilter, resetFilters } from "./filters.js";
import { createSwatch } from "./links.js";
import { facts, relations, types } from "./model.js";
import { setState, state } from "./state.js";

const FILTER_OPTIONS = { relations, types };
const scoreSlider = getElement("min-score");

function toggleOption(key, toggledOption) {
  const names = FILTER_OPTIONS[key].filter((option) => option.isEnabled !== (option === toggledOption)).map(({ name }) => name);
  setState({ [key]: names.length === FILTER_OPTIONS[key].length ? null : names, factPage: 1 });
}

function createFilterMenu(key) {
  for (const option of FILTER_OPTIONS[key]) {
    option.checkbox = createElement("input", { type: "checkbox", autocomplete: "off", onchange: () => toggleOption(key, option) });
    const name = [option.color ? createSwatch(option) : "", createElement("bdi", {}, option.label)];
    const count = createElement("span", { className: "score" }, formatNumber(option.totalCount));
    getElement(`${key}-options`).append(createElement("label", {}, option.checkbox, ...name, count));
  }
  getElement(`${key}-all`).onclick = () => setState({ [key]: null, factPage: 1 });
  getElement(`${key}-none`).onclick = () => setState({ [key]: [], factPage: 1 });
}

export function initializeFilterControls() {
  for (const option of [...relations, ...types]) option.totalCount = 0;
  for (const { subject, relation, object } of facts) {
    relation.totalCount++;
    subject.type.totalCount++;
    if (object.type !== subject.type) object.type.totalCount++;
  }
  Object.keys(FILTER_OPTIONS).forEach(createFilterMenu);
  for (const type of types) {
    type.legendButton = createElement("button", { onclick: () => toggleOption("types", type) }, createSwatch(type), type.label);
    getElement("legend").append(type.legendButton);
  }
  getElement("legend").hidden = getElement("types-button").hidden = !types.some((type) => type.name);
  scoreSlider.oninput = () => setState({ minScore: scoreSlider.valueAsNumber, factPage: 1 });
  getElement("reset-filters").onclick = () => {
    resetFilters();
    scoreSlider.focus();
  };
}

export function renderFilterControls() {
  for (const [key, options] of Object.entries(FILTER_OPTIONS)) {
    for (const option of options) option.checkbox.checked = option.isEnabled;
    getElement(`${key}-count`).textContent = state[key] ? options.filter((option) => option.isEnabled).length : "";
  }
  for (const type of types) type.legendButton.ariaPressed = type.isEnabled;
  scoreSlider.value = state.minScore;
  getElement("min-score-value").textContent = state.minScore.toFixed(2);
  getElement("reset-filters").hidden = !hasActiveFilter();
  getElement("totals").textContent = [
    formatCount(filtered.entities.length, "entity", "entities"),
    formatCount(filtered.facts.length, "fact"),
    formatCount(filtered.tripleCount, "triple"),
  ].join(" · ");
}
