"""Splitting of Docs into windows, each of which is one encoder input."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import pairwise

import numpy
from spacy.tokens import Doc

from ..doc.sentences import MentionDistances, get_sentence_starts
from ..ml.encoders.base import Encoder, Pieces, Window
from .counters import SHORTENED, UNREAD

MIN_FITTED_WINDOW, MAX_FITTED_WINDOW = 64, 256
_SENTENCE_ERROR_RATE = 0.01  # the approximate fraction of triples split by a false boundary


def fit_window(text_sizes: Sequence[int]) -> int:
    """Return a window size that covers `text_sizes`, in word pieces, except for outliers."""
    window_size = (
        min(max(text_sizes), 2 * int(numpy.percentile(text_sizes, 95))) if text_sizes else 0
    )
    return min(max(window_size, MIN_FITTED_WINDOW), MAX_FITTED_WINDOW)


def fit_overlap(gold_docs: Iterable[Doc]) -> bool:
    """Return whether enough gold triples cross sentences to justify overlapping windows."""
    crosses_sentences = []
    for doc in gold_docs:
        distances = MentionDistances(doc)
        crosses_sentences += [
            distances.measure_distance(t.subject, t.object)[1] > 0 for t in doc._.triples
        ]
    return sum(crosses_sentences) > _SENTENCE_ERROR_RATE * len(crosses_sentences)


def split_into_pieces(encoder: Encoder, docs: Sequence[Doc], counts: Counter[str]) -> list[Pieces]:
    """Return the word pieces of each Doc, and add the truncated tokens to `counts`."""
    doc_pieces = encoder.split(docs)
    counts[SHORTENED] += sum(pieces.shortened for pieces in doc_pieces)
    counts[UNREAD] += sum(pieces.unread for pieces in doc_pieces)
    return doc_pieces


def cut_windows(
    docs: Sequence[Doc], doc_pieces: Sequence[Pieces], window_size: int
) -> list[Window]:
    """Split each Doc into training windows of at most `window_size` word pieces.

    Args:
        docs: The Docs to split. A Doc without word pieces has no window.
        doc_pieces: The word pieces of each Doc.
        window_size: The maximum number of word pieces in a window.

    Returns:
        The windows, in Doc order and then text order. Consecutive ones overlap by one sentence.
    """
    windows: list[Window] = []
    for i, (doc, pieces) in enumerate(zip(docs, doc_pieces, strict=True)):
        sentence_starts = get_sentence_starts(doc) if len(pieces.ids) > window_size else []
        word_starts = pieces.tokens.searchsorted(sentence_starts).tolist()
        windows += split_window(Window(i, pieces, 0, len(pieces.tokens)), word_starts, window_size)
    return windows


def split_window(
    window: Window,
    sentence_starts: Sequence[int],
    window_size: int,
    disjoint_starts: Container[int] = (),
) -> list[Window]:
    """Split `window` at sentences into nonempty windows of at most `window_size` word pieces.

    Args:
        window: A range of whole sentences, of any size.
        sentence_starts: The sorted word index of each sentence of the window's Doc.
        window_size: The maximum number of word pieces in a window.
        disjoint_starts: The `sentence_starts` at which consecutive windows do not overlap. At any
            other, they overlap by one sentence.
    """
    if window.size <= window_size:
        return [window] if window.start < window.end else []
    first, last = (bisect_left(sentence_starts, word) for word in (window.start, window.end))
    starts = [start - window.start for start in sentence_starts[first:last]]
    boundaries = {0, *starts, window.end - window.start}
    disjoint = {start for start in starts if window.start + start in disjoint_starts}
    return [
        window._replace(
            start=window.start + start,
            end=window.start + end,
            cuts_start=start not in boundaries,
            cuts_end=end not in boundaries,
        )
        for start, end in iter_window_ranges(window.offsets.tolist(), starts, window_size, disjoint)
    ]


def iter_window_ranges(
    offsets: list[int],
    sentence_starts: list[int],
    window_size: int,
    disjoint_starts: Container[int] = (),
) -> Iterator[tuple[int, int]]:
    """Yield (start, end) word ranges of at most `window_size` pieces that cover a text.

    Args:
        offsets: `[words + 1]` The piece offset of each word, then the piece count.
        sentence_starts: The index of each sentence's first word.
        window_size: The maximum number of word pieces in a range.
        disjoint_starts: The `sentence_starts` at which ranges do not overlap. Elsewhere, a range
            starts with the previous range's last sentence, if the next sentence also fits.
    """
    split_points, sentence_boundaries = [0], {0, *sentence_starts, len(offsets) - 1}
    for start, end in pairwise(sorted(sentence_boundaries)):
        if offsets[end] - offsets[start] > window_size:
            # Split a long sentence into thirds of a window, so that its windows overlap too.
            for word in range(start + 1, end):
                if offsets[word + 1] - offsets[split_points[-1]] > window_size // 3:
                    split_points.append(word)
        split_points.append(end)

    def is_within_window(first: int, last: int) -> bool:
        return (
            last < len(split_points)
            and offsets[split_points[last]] - offsets[split_points[first]] <= window_size
        )

    first = 0
    while first < len(split_points) - 1:
        last = first + 1
        while is_within_window(first, last + 1):
            last += 1
        yield split_points[first], split_points[last]
        has_overlap = split_points[last] not in disjoint_starts and is_within_window(
            last - 1, last + 1
        )
        first = last - 1 if has_overlap else last
