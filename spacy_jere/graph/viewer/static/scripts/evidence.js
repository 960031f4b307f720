// The sentences of a fact's triples. After coreference, these are the statement and the sentences of its antecedents.
import { createElement, createIncrementalList, formatScore } from "./dom.js";
import { passesFilters } from "./filters.js";
import { createLink, getSnippetState } from "./links.js";
import { createSentence, highlightArguments } from "./sentence.js";

const MAX_SENTENCE_LENGTH = 2000; // a longer text has no sentence punctuation, and is cut around each argument
const EXCERPT_MARGIN = 300;

const createGap = () => createElement("p", { className: "muted" }, "[…]");
const isLong = (snippet) => snippet.text.length > MAX_SENTENCE_LENGTH;

/** Return the ranges of snippets that contain `mentions`, in text order. */
function listExcerpts(mentions) {
  const excerpts = [];
  for (const { snippet, start, end } of mentions.toSorted((a, b) => a.snippet.index - b.snippet.index || a.start - b.start)) {
    const previous = excerpts.at(-1);
    if (previous?.snippet === snippet && (!isLong(snippet) || start - previous.end < 2 * EXCERPT_MARGIN)) previous.end = Math.max(previous.end, end);
    else excerpts.push({ snippet, start, end });
  }
  return excerpts;
}

function createExcerptElements({ snippet, start, end }, index, excerpts) {
  const isAdjacent = index === 0 || (snippet.index - excerpts[index - 1].snippet.index === 1 && !snippet.followsGap);
  return [isAdjacent ? "" : createGap(), isLong(snippet) ? createSentence(snippet, start - EXCERPT_MARGIN, end + EXCERPT_MARGIN) : createSentence(snippet)];
}

function createEvidence(triple) {
  const excerpts = listExcerpts([triple.subject, triple.object, triple.subjectAnaphor, triple.objectAnaphor].filter(Boolean));
  const source = createLink("source", getSnippetState(triple.snippet), createElement("bdi", {}, triple.snippet.document.name));
  source.title = "Show in the document";
  const caption = createElement("p", { className: "muted" }, source, ` · ${formatScore(triple.score)}`);
  const element = createElement("li", { className: "evidence" }, ...excerpts.flatMap(createExcerptElements), caption);
  highlightArguments(element, triple);
  return element;
}

export function createEvidenceList(fact, initialCount) {
  const evidence = fact.triples.filter(passesFilters).sort((a, b) => b.score - a.score);
  return createIncrementalList(evidence, initialCount, "sentence", createEvidence);
}
