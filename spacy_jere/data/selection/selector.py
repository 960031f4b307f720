"""Greedy selection of texts by uncertainty and novelty, from a bounded shortlist."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from hashlib import blake2b
from math import log1p
from typing import NamedTuple

import numpy
from spacy.tokens import Doc

from ..corpus.grouping import normalize_text
from .confidence import WordStatistics, compute_confidence

ANNOTATED, DUPLICATE, BLANK = "texts that are already annotated", "duplicate texts", "blank texts"
_SHORTLIST_FACTOR, _MIN_SHORTLIST_SIZE = 10, 2000
_BASE_UNCERTAINTY = 0.02  # lets novelty rank the texts whose confidence is 1


class SelectedText(NamedTuple):
    """A selected Doc, with its confidence in [0, 1]."""

    doc: Doc
    confidence: float


class _Entry(NamedTuple):
    doc: Doc
    words: list[int]
    confidence: float | None


class TextSelector:
    """Selects `count` texts. Its memory use is a shortlist of Docs and a digest for each text.

    Args:
        count: The maximum number of texts to select.
        annotated_docs: Their texts are skipped, ignoring letter case and whitespace.
        skipped: Receives the counts of the skipped texts, by kind.

    Attributes:
        eligible_count: The number of texts that `filter_docs` has yielded.
    """

    def __init__(self, count: int, annotated_docs: Iterable[Doc], skipped: Counter[str]) -> None:
        self._count, self._skipped = count, skipped
        self._skip_reasons = dict.fromkeys(map(_compute_digest, annotated_docs), ANNOTATED)
        self.eligible_count = 0

    def filter_docs(self, docs: Iterable[Doc]) -> Iterator[Doc]:
        """Skip and count the annotated, duplicate and blank texts."""
        for doc in docs:
            digest = _compute_digest(doc)
            if reason := self._skip_reasons.get(digest) if doc.text.strip() else BLANK:
                self._skipped[reason] += 1
            else:
                self._skip_reasons[digest] = DUPLICATE
                self.eligible_count += 1
                yield doc

    def select_texts(self, docs: Iterable[Doc], threshold: float) -> list[SelectedText]:
        """Return the selected texts, most useful first.

        Args:
            docs: The result of `filter_docs`, with candidate triples where there are any.
            threshold: The minimum score of a predicted triple.
        """
        statistics = WordStatistics()
        entries = self._build_shortlist(docs, threshold, statistics)
        confidences = [
            statistics.estimate_confidence(words) if confidence is None else confidence
            for _, words, confidence in entries
        ]
        weights = [
            {word: log1p(statistics.text_counts[word]) for word in entry.words} for entry in entries
        ]
        indices = _iter_greedy_indices(confidences, weights, min(self._count, len(entries)))
        return [SelectedText(entries[index].doc, confidences[index]) for index in indices]

    def _build_shortlist(
        self, docs: Iterable[Doc], threshold: float, statistics: WordStatistics
    ) -> list[_Entry]:
        """Return the least confident texts and a uniform sample, in the order of their digests."""
        size = max(_SHORTLIST_FACTOR * self._count, _MIN_SHORTLIST_SIZE)
        uncertain: list[tuple[float, int, _Entry]] = []
        sample: list[tuple[float, int, _Entry]] = []

        def push_entry(heap: list, priority: float, digest: int, entry: _Entry) -> None:
            push = heapq.heappush if len(heap) < size else heapq.heappushpop
            push(heap, (priority, digest, entry))

        for doc in docs:
            entry = _Entry(doc, _list_words(doc), compute_confidence(doc, threshold))
            statistics.add_text(entry.words, has_candidate=entry.confidence is not None)
            push_entry(sample, 0.0, digest := _compute_digest(doc), entry)
            if entry.confidence is not None:
                push_entry(uncertain, -entry.confidence, digest, entry)
        entries = {digest: entry for _, digest, entry in uncertain + sample}
        return [entries[digest] for digest in sorted(entries)]


def _iter_greedy_indices(
    confidences: Sequence[float], word_weights: Sequence[dict[int, float]], count: int
) -> Iterator[int]:
    """Yield `count` times the remaining text with the greatest product of uncertainty and novelty.

    Novelty is the weighted mean, over a text's words, of 1 / (1 + n)² for a word that n selected
    texts contain. An inverted index limits each update to the texts that share a word.
    """
    postings: defaultdict[int, list[tuple[int, float]]] = defaultdict(list)
    priorities = numpy.zeros(len(confidences))
    for index, (confidence, weights) in enumerate(zip(confidences, word_weights, strict=True)):
        if total_weight := sum(weights.values()):
            priorities[index] = uncertainty = 1 - confidence + _BASE_UNCERTAINTY
            for word, weight in weights.items():
                postings[word].append((index, uncertainty * weight / total_weight))
    arrays = {word: numpy.array(items, dtype="i8,f8") for word, items in postings.items()}
    selected_counts: Counter[int] = Counter()
    for _ in range(count):
        yield (index := int(priorities.argmax()))
        priorities[index] = -numpy.inf
        for word in word_weights[index]:
            selected_counts[word] += 1
            decrease = selected_counts[word] ** -2 - (selected_counts[word] + 1) ** -2
            priorities[arrays[word]["f0"]] -= decrease * arrays[word]["f1"]


def _list_words(doc: Doc) -> list[int]:
    """Return the hashes of the distinct lowercase words, without stop words and punctuation."""
    words = (token for token in doc if not (token.is_stop or token.is_punct or token.is_space))
    return list(dict.fromkeys(token.lower for token in words))


def _compute_digest(doc: Doc) -> int:
    return int.from_bytes(blake2b(normalize_text(doc).encode(), digest_size=12).digest())
