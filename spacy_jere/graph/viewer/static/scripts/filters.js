// Applying the state's filters to the model.
import { entities, facts, relations, triples, types } from "./model.js";
import { setState, state } from "./state.js";

export const filtered = { facts: [], entities: [], tripleCount: 0 };
export const hasActiveFilter = () => Boolean(state.minScore > 0 || state.relations || state.types);
export const resetFilters = () => setState({ minScore: 0, relations: null, types: null, factPage: 1 });
export const getEmptyMessage = () => (facts.length ? "No facts pass the filters." : "There are no facts to show.");
export const listPassingFacts = (entity) => entity.facts.filter((fact) => fact.count);

// Scores are integer percentages, so the filter compares exactly what the page displays.
export function passesFilters({ subject, relation, object, score }) {
  return score >= Math.round(100 * state.minScore) && relation.isEnabled && subject.entity.type.isEnabled && object.entity.type.isEnabled;
}

export function applyFilters() {
  for (const [options, names] of [[relations, state.relations], [types, state.types]]) {
    const enabledNames = new Set(names);
    for (const option of options) option.isEnabled = !names || enabledNames.has(option.name);
  }
  for (const entity of entities) entity.factCount = 0;
  for (const fact of facts) fact.count = fact.score = 0;
  filtered.tripleCount = 0;
  for (const triple of triples) {
    const { fact } = triple;
    if (!fact || !passesFilters(triple)) continue;
    filtered.tripleCount++;
    fact.score = Math.max(fact.score, triple.score);
    if (fact.count++) continue;
    fact.subject.factCount++;
    if (fact.object !== fact.subject) fact.object.factCount++;
  }
  filtered.facts = facts.filter((fact) => fact.count);
  filtered.entities = entities.filter((entity) => entity.factCount);
}
