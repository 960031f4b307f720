// Choosing the entities and facts to draw.
import { filtered, listPassingFacts } from "./filters.js";
import { getOtherEntity } from "./model.js";

const MAX_FACTS_PER_ENTITY = 2.5; // on average over the drawn entities
const NEIGHBOR_FRACTION = 0.7; // a star needs more space for each entity than other shapes
const OVERVIEW_NEIGHBOR_COUNT = 4;

/** A set of at most `capacity` entities, with a spanning forest of facts. */
class Subgraph {
  entities = new Set();
  facts = new Set();
  #connectedEntities = new Set();

  constructor(capacity) {
    this.capacity = capacity;
  }

  /** Add up to `count` new neighbors of `entity`, the best supported first. */
  addNeighbors(entity, count, accepts = () => true) {
    const size = Math.min(this.entities.size + count, this.capacity);
    if (this.entities.size >= size) return;
    const getDegree = (fact) => getOtherEntity(fact, entity).factCount;
    const candidates = listPassingFacts(entity).filter((fact) => accepts(getOtherEntity(fact, entity)));
    for (const fact of candidates.sort((a, b) => b.count - a.count || getDegree(b) - getDegree(a) || b.score - a.score)) {
      const neighbor = getOtherEntity(fact, entity);
      if (this.entities.has(neighbor) && this.#connectedEntities.has(entity)) continue;
      this.entities.add(neighbor);
      this.facts.add(fact);
      this.#connectedEntities.add(entity).add(neighbor);
      if (this.entities.size >= size) return;
    }
  }

  /** Add the facts of `sources` that connect drawn entities, until there are `maxCount` facts. */
  addInnerFacts(sources, maxCount) {
    for (const entity of sources) {
      for (const fact of entity.facts) {
        if (this.facts.size >= maxCount) return;
        if (fact.count && this.entities.has(getOtherEntity(fact, entity))) this.facts.add(fact);
      }
    }
  }
}

function selectOverview(capacity) {
  const subgraph = new Subgraph(capacity);
  for (const entity of filtered.entities.toSorted((a, b) => b.factCount - a.factCount)) {
    if (subgraph.entities.size >= capacity - 1) break; // an entity needs space for a neighbor
    subgraph.entities.add(entity);
    subgraph.addNeighbors(entity, OVERVIEW_NEIGHBOR_COUNT);
  }
  return subgraph;
}

function selectNeighborhood(centers, fact, capacity, previousEntities) {
  const subgraph = new Subgraph(capacity);
  const wasDrawn = (entity) => previousEntities.has(entity);
  for (const center of centers) subgraph.entities.add(center);
  if (fact?.count) subgraph.facts.add(fact);
  const neighborCount = (NEIGHBOR_FRACTION * capacity) / centers.length;
  for (const center of centers) {
    const initialSize = subgraph.entities.size;
    subgraph.addNeighbors(center, neighborCount / 2, wasDrawn);
    subgraph.addNeighbors(center, neighborCount - (subgraph.entities.size - initialSize));
  }
  subgraph.addInnerFacts(centers, MAX_FACTS_PER_ENTITY * capacity);
  if (centers.every((center) => listPassingFacts(center).every((item) => subgraph.facts.has(item)))) {
    // The iterator also visits the entities that the loop adds.
    for (const entity of subgraph.entities) subgraph.addNeighbors(entity, capacity, wasDrawn);
  }
  return subgraph;
}

export function getCenters({ entity, fact }) {
  return fact ? [fact.subject, fact.object] : entity ? [entity] : [];
}

/**
 * Return the Sets `entities` and `facts`: the filtered graph if it has at most `capacity` entities, else
 * the selection's neighbors and the `previousEntities` connected to them, else the most connected entities.
 */
export function selectSubgraph(selection, capacity, previousEntities) {
  const centers = getCenters(selection);
  if (filtered.entities.length <= capacity && filtered.facts.length <= MAX_FACTS_PER_ENTITY * capacity) {
    return { entities: new Set([...filtered.entities, ...centers]), facts: new Set(filtered.facts) };
  }
  const subgraph = centers.length ? selectNeighborhood(centers, selection.fact, capacity, previousEntities) : selectOverview(capacity);
  subgraph.addInnerFacts(subgraph.entities, 1.25 * capacity);
  return subgraph;
}
