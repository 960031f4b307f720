// The rows of payload.py as linked objects. filters.js sets `count`, `score` and `factCount`.
import { getElement } from "./dom.js";

const payload = JSON.parse(getElement("data").textContent);

export const relations = payload.relations.map((name) => ({ name, label: name }));
export const types = payload.types.map(([name, color]) => ({ name, label: name || "other", color }));
export const documents = payload.documents.map((id) => ({ name: /^\d+$/.test(id) ? `Document ${id}` : id, firstSnippet: null }));

export const entities = payload.entities.map(([id, name, type, aliases], index) => (
  { index, id, name, type: types[type], aliases, facts: [], factCount: 0, rank: 0 }
));

export const facts = payload.facts.map(([subject, relation, object], index) => {
  const fact = {
    index, subject: entities[subject], relation: relations[relation], object: entities[object],
    triples: [], count: 0, score: 0,
  };
  fact.subject.facts.push(fact);
  if (subject !== object) fact.object.facts.push(fact);
  return fact;
});

export const snippets = payload.snippets.map(([documentIndex, text, followsGap], index) => {
  const snippet = { index, document: documents[documentIndex], text, followsGap, mentions: [], triples: [] };
  snippet.document.firstSnippet ??= snippet;
  return snippet;
});

const mentions = payload.mentions.map(([snippet, start, end, entity]) => {
  const mention = { snippet: snippets[snippet], start, end, entity: entities[entity] };
  if (start < end) mention.snippet.mentions.push(mention); // the anaphor of an omitted argument is empty
  return mention;
});

// A triple between two names of an entity has no fact.
export const triples = payload.triples.map(([subject, relation, object, score, fact]) => (
  { subject: mentions[subject], relation: relations[relation], object: mentions[object], score, fact: facts[fact] }
));
for (const [triple, role, mention] of payload.anaphors) triples[triple][role ? "objectAnaphor" : "subjectAnaphor"] = mentions[mention];

// `snippet` is the one that states the triple: the later of its two arguments, or of their anaphors.
for (const triple of triples) {
  triple.snippet = snippets[Math.max((triple.subjectAnaphor ?? triple.subject).snippet.index, (triple.objectAnaphor ?? triple.object).snippet.index)];
  triple.snippet.triples.push(triple);
  triple.fact?.triples.push(triple);
}

export const getOtherEntity = (fact, entity) => (fact.subject === entity ? fact.object : fact.subject);

/** Return the `entity` or the `fact` that the state identifies, or an empty object. */
export function findSelection({ entity: entityId, relation, object }) {
  const entity = entityId && entities.find(({ id }) => id === entityId);
  if (!entity) return {};
  if (!relation) return { entity };
  const isMatch = (fact) => fact.subject === entity && fact.relation.name === relation && fact.object.id === object;
  return { fact: entity.facts.find(isMatch) };
}
