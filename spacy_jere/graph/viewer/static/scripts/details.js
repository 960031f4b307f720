// The facts of the selected entity, or the evidence of the selected fact.
import { createElement, createIncrementalList, formatCount, getElement } from "./dom.js";
import { createEvidenceList } from "./evidence.js";
import { listPassingFacts, resetFilters } from "./filters.js";
import { createEntityLink, createLink, createStatement, createSwatch, getFactState } from "./links.js";
import { getOtherEntity } from "./model.js";

const INITIAL_ITEM_COUNT = 50; // of an entity's relations, or of a fact's sentences
const INITIAL_FACT_COUNT = 20; // in each relation
const MAX_EXPANDED_FACTS = 20; // an entity with more starts with a collapsed list of its relations
const MAX_CACHED_VIEWS = 20;
const detailsElement = getElement("details");
const cachedViews = new Map(); // by entity or fact, so that Back restores expanded lists and the scroll position
const toggledGroups = new Map(); // whether each group that the user toggled is open

function createFactItem(fact, entity) {
  const count = createLink("score", getFactState(fact), formatCount(fact.count, "sentence"));
  const heading = createElement("h3", {}, createEntityLink(getOtherEntity(fact, entity)), count);
  return createElement("li", { className: "fact" }, heading, createEvidenceList(fact, 2));
}

function createFactGroup(groupFacts, entity, isOpen) {
  const [{ subject, relation }] = groupFacts;
  const name = createElement("bdi", {}, relation.name);
  const placeholder = createElement("span", { className: "relation" }, "…");
  const self = createElement("bdi", { className: "muted" }, entity.name);
  const title = subject === entity ? [self, " ", name, " ", placeholder] : [placeholder, " ", name, " ", self];
  const count = createElement("span", { className: "score" }, formatCount(groupFacts.length, "fact"));
  const summary = createElement("summary", {}, createElement("h2", {}, ...title), count);
  const key = `${entity.index} ${subject === entity} ${relation.name}`;
  const group = createElement("details", { open: toggledGroups.get(key) ?? isOpen }, summary);
  summary.onclick = () => void toggledGroups.set(key, !group.open);
  const appendFacts = () => group.append(createIncrementalList(groupFacts, INITIAL_FACT_COUNT, "fact", (fact) => createFactItem(fact, entity)));
  if (group.open) appendFacts();
  else group.addEventListener("toggle", appendFacts, { once: true });
  return createElement("li", { className: "group" }, group);
}

function createFilterNotice(hiddenCount, noun) {
  if (!hiddenCount) return "";
  const button = createElement("button", { className: "text-button" }, "Reset filters");
  button.onclick = () => {
    resetFilters();
    getElement("details-title").focus();
  };
  return createElement("p", { className: "notice" }, `The filters hide ${formatCount(hiddenCount, noun)}. `, button);
}

const createDescription = (...children) => createElement("p", { className: "description" }, ...children);

function createEntityView(entity) {
  const passingFacts = listPassingFacts(entity).sort((a, b) => b.count - a.count || b.score - a.score);
  const isIncoming = ([fact]) => fact.subject !== entity;
  const groups = [...Map.groupBy(passingFacts, (fact) => `${fact.subject === entity} ${fact.relation.name}`).values()];
  groups.sort((a, b) => isIncoming(a) - isIncoming(b) || b.length - a.length);
  const isOpen = groups.length === 1 || passingFacts.length <= MAX_EXPANDED_FACTS;
  const type = entity.type.name ? [createSwatch(entity.type), `${entity.type.name} · `] : [];
  return [
    createDescription(...type, formatCount(passingFacts.length, "fact")),
    entity.aliases.length ? createDescription("Also: ", createElement("bdi", {}, entity.aliases.join(", "))) : "",
    createFilterNotice(entity.facts.length - passingFacts.length, "fact"),
    createIncrementalList(groups, INITIAL_ITEM_COUNT, "relation", (group) => createFactGroup(group, entity, isOpen)),
  ];
}

function createFactView(fact) {
  return [
    createDescription(formatCount(fact.count, "sentence")),
    createFilterNotice(fact.triples.length - fact.count, "sentence"),
    createEvidenceList(fact, INITIAL_ITEM_COUNT),
  ];
}

export const clearDetailsCache = () => cachedViews.clear();

export function renderDetails({ entity, fact }) {
  const item = entity ?? fact;
  if (detailsElement.clientHeight) detailsElement.onscroll?.(); // a scroll event waits for the next frame
  detailsElement.onscroll = null;
  if (!item) return;
  const view = cachedViews.get(item) ?? { children: entity ? createEntityView(entity) : createFactView(fact), scrollTop: 0 };
  cachedViews.delete(item);
  cachedViews.set(item, view);
  if (cachedViews.size > MAX_CACHED_VIEWS) cachedViews.delete(cachedViews.keys().next().value);
  const title = entity ? createElement("bdi", {}, entity.name) : createStatement(fact.subject, fact.relation, fact.object);
  getElement("details-title").replaceChildren(title);
  detailsElement.replaceChildren(...view.children);
  detailsElement.scrollTop = view.scrollTop;
  detailsElement.onscroll = () => (view.scrollTop = detailsElement.scrollTop);
}
