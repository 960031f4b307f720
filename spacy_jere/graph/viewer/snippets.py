"""Splitting a document into snippets: the sentences with arguments, and the text between them."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

from ...doc.plain_text import to_plain_text
from ..evidence_sentences import SentenceFinder

MAX_PLAIN_LENGTH = 4000  # of a snippet without arguments, since the page paginates by snippets
_WHITESPACE = re.compile(r"\s+")


class SnippetRange(NamedTuple):
    """The character offsets of a snippet in its document."""

    start: int
    end: int
    has_arguments: bool


def iter_snippet_ranges(
    text: str, arguments: Iterable[tuple[int, int]], finder: SentenceFinder
) -> Iterator[SnippetRange]:
    """Yield ranges that partition `text`. No range ends inside one of the `arguments`' offsets."""
    arguments = sorted(arguments)
    boundaries = _find_boundaries(text, finder) if arguments else []
    sentences: list[tuple[int, int]] = []
    for start, end in arguments:
        end = boundaries[bisect_left(boundaries, max(end, start + 1))]  # an anaphor can be empty
        start = boundaries[bisect_right(boundaries, start) - 1]
        if sentences and start < sentences[-1][1]:
            start, previous_end = sentences.pop()
            end = max(end, previous_end)
        sentences.append((start, end))
    sentence_set = set(sentences)
    for start, end in pairwise(sorted({0, len(text)}.union(*sentences))):
        has_arguments = (start, end) in sentence_set
        while not has_arguments and end - start > MAX_PLAIN_LENGTH:
            limit = start + MAX_PLAIN_LENGTH
            split = text.rfind("\n", start, limit) + 1 or text.rfind(" ", start, limit) + 1 or limit
            yield SnippetRange(start, split, False)
            start = split
        yield SnippetRange(start, end, has_arguments)


def _find_boundaries(text: str, finder: SentenceFinder) -> list[int]:
    """Return the sorted offsets at which the sentences of the plain text start in `text`."""
    plain_text, offsets = to_plain_text(text)
    starts = finder.find_sentence_starts(plain_text)
    if offsets is None:
        return [0, *starts, len(text)]
    boundaries = {0, len(text)}
    for start in starts:
        # Between two sentences lie closing markup, whitespace, whole lines of markup such as a
        # comment, and opening markup.
        previous_end = start
        while previous_end > 1 and plain_text[previous_end - 1].isspace():
            previous_end -= 1
        gap = int(offsets[previous_end - 1, 1]), int(offsets[start, 0])
        whitespace = _WHITESPACE.search(text, *gap)
        boundary = whitespace.end() if whitespace else gap[1]
        boundaries |= {boundary, max(boundary, text.rfind("\n", *gap) + 1)}
    return sorted(boundaries)
