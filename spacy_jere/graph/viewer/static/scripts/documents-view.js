// The text of the documents, with each snippet's triples under it.
import { createElement, createIncrementalList, createPager, formatScore, getElement } from "./dom.js";
import { filtered, getEmptyMessage, passesFilters } from "./filters.js";
import { createStatement, SNIPPETS_PER_PAGE } from "./links.js";
import { snippets } from "./model.js";
import { createSentence, highlightArguments } from "./sentence.js";
import { navigate, state } from "./state.js";

const INITIAL_TRIPLE_COUNT = 20;
const documentsElement = getElement("documents");
const updateDocumentPager = createPager(getElement("documents-pager"), (documentPage) => navigate({ documentPage, snippet: -1 }));

function createTripleRow(triple) {
  const statement = createStatement(triple.subject.entity, triple.relation, triple.object.entity, triple.fact);
  const row = createElement("li", { className: "triple" }, statement, createElement("span", { className: "score" }, formatScore(triple.score)));
  for (const type of ["mouseenter", "focusin"]) row.addEventListener(type, () => highlightArguments(documentsElement, triple));
  for (const type of ["mouseleave", "focusout"]) row.addEventListener(type, () => highlightArguments(documentsElement, null));
  return row;
}

function createSnippetElements(snippet, index, pageSnippets) {
  const className = snippet.index === state.snippet ? "snippet target" : "snippet";
  const tripleList = createIncrementalList(snippet.triples.filter(passesFilters), INITIAL_TRIPLE_COUNT, "triple", createTripleRow);
  const element = createElement("div", { className, tabIndex: -1 }, createSentence(snippet), tripleList);
  if (snippet.document === pageSnippets[index - 1]?.document) {
    return snippet.followsGap ? [createElement("p", { className: "muted" }, "[…]"), element] : [element];
  }
  const continuation = snippet === snippet.document.firstSnippet ? "" : " (continued)";
  return [createElement("h2", {}, createElement("bdi", {}, snippet.document.name), continuation), element];
}

export function renderDocuments() {
  const pageCount = Math.ceil(snippets.length / SNIPPETS_PER_PAGE);
  const page = Math.max(1, Math.min(Math.floor(state.documentPage), pageCount));
  const pageSnippets = snippets.slice((page - 1) * SNIPPETS_PER_PAGE, page * SNIPPETS_PER_PAGE);
  const notice = filtered.facts.length ? "" : createElement("p", { className: "notice" }, getEmptyMessage());
  documentsElement.replaceChildren(notice, ...pageSnippets.flatMap(createSnippetElements));
  updateDocumentPager(page, pageCount);
}

/** Scroll to the state's snippet, or else to the top. */
export function scrollDocuments() {
  const target = documentsElement.querySelector(".target");
  documentsElement.scrollTop = target ? target.offsetTop - 44 : 0;
}
