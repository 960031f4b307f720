// Links to entities, facts and snippets.
import { createElement } from "./dom.js";
import { formatFragment, navigate, NO_SELECTION } from "./state.js";

export const SNIPPETS_PER_PAGE = 50;

export const getEntityState = (entity) => ({ ...NO_SELECTION, entity: entity.id });
export const getFactState = (fact) => ({ entity: fact.subject.id, relation: fact.relation.name, object: fact.object.id });

export function getSnippetState({ index }) {
  return { ...NO_SELECTION, view: "documents", documentPage: Math.floor(index / SNIPPETS_PER_PAGE) + 1, snippet: index };
}

export function describeEntity({ name, type, aliases }) {
  return name + (type.name ? ` (${type.name})` : "") + (aliases.length ? `\nAlso: ${aliases.join(", ")}` : "");
}

export function createLink(className, changes, ...children) {
  const link = createElement("a", { className, href: formatFragment(changes) }, ...children);
  link.onclick = (event) => {
    event.stopPropagation();
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    navigate(changes);
  };
  return link;
}

export function createSwatch({ color }) {
  const swatch = createElement("span", { className: "swatch" });
  swatch.style.background = color;
  return swatch;
}

export function createEntityLink(entity) {
  const link = createLink("entity", getEntityState(entity), createSwatch(entity.type), createElement("bdi", {}, entity.name));
  link.title = describeEntity(entity);
  return link;
}

/** Return "subject relation → object". The relation links to `fact`, if there is one. */
export function createStatement(subject, relation, object, fact) {
  const label = [createElement("bdi", {}, relation.name), " →"];
  const predicate = fact ? createLink("relation", getFactState(fact), ...label) : createElement("span", { className: "relation" }, ...label);
  return createElement("span", { className: "statement" }, createEntityLink(subject), " ", predicate, " ", createEntityLink(object));
}
