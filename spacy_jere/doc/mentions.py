"""Finding the mentions of entity names in a Doc."""

import unicodedata
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import accumulate

from spacy.attrs import ORTH
from spacy.tokens import Doc, Span

from .sentences import MentionDistances

IN_LONGER_TOKEN = "occurs only as part of a longer token"
EMPTY_ARGUMENT = "an argument is empty"
_MAX_ACRONYM_LETTERS = 5


class MentionFinder:
    """Finds the mentions of one record's `names` in `doc`, by the rules in docs/formats.md."""

    def __init__(self, doc: Doc, names: Iterable[str]) -> None:
        self._doc = doc
        self._distances = MentionDistances(doc)
        strings = doc.vocab.strings  # creating a Token for each word would dominate the run time
        words = [fold_text(strings[orth]) for orth in doc.to_array(ORTH).tolist()]
        self._folded_text = "".join(words)
        ends = list(accumulate(map(len, words)))
        # From offsets in the folded text to token indices
        self._start_indices = {ends[i] - len(word): i for i, word in enumerate(words) if word}
        self._end_indices = {ends[i]: i + 1 for i, word in enumerate(words) if word}
        matches = {name: self._find_matches(name) for name in set(names)}
        nested = _find_nested_spans(span for spans in matches.values() for span in spans)
        self._mentions = {
            name: [span for span in spans if (span.start, span.end) not in nested] or spans
            for name, spans in matches.items()
        }

    def get_mentions(self, name: str) -> list[Span]:
        """Return the mentions of `name` in text order."""
        return self._mentions[name]

    def get_alignment_error(self, name: str) -> str | None:
        """Return why `name` has no mention, or None if it has one."""
        if self._mentions[name]:
            return None
        if not fold_text(name):
            return EMPTY_ARGUMENT
        if self.is_in_longer_token(name):
            return f"'{name}' {IN_LONGER_TOKEN}"
        if self._find_folded_matches(name):
            return f"'{name}' occurs only in another letter case"
        return f"'{name}' is not in the text"

    def is_in_longer_token(self, name: str) -> bool:
        """Return whether `name` has no mention, but occurs with a boundary inside a token."""
        return not self._mentions[name] and not all(
            span is not None for span in self._iter_occurrences(name)
        )

    def find_closest_pair(self, subject: str, object_: str) -> tuple[Span, Span]:
        """Return the mentions of `subject` and `object_` that have the smallest distance."""
        return find_closest_pair(self._mentions[subject], self._mentions[object_], self._distances)

    def _find_matches(self, name: str) -> list[Span]:
        spans = self._find_folded_matches(name)
        exact_spans = [span for span in spans if span.text == name]
        return exact_spans or [span for span in spans if is_case_compatible(name, span)]

    def _find_folded_matches(self, name: str) -> list[Span]:
        return [span for span in self._iter_occurrences(name) if span is not None]

    def _iter_occurrences(self, name: str) -> Iterator[Span | None]:
        """Yield each occurrence of the folded `name`, or None if it is not whole tokens."""
        folded = fold_text(name)
        for offset in _find_occurrences(folded, self._folded_text):
            start, end = (
                self._start_indices.get(offset),
                self._end_indices.get(offset + len(folded)),
            )
            yield None if start is None or end is None else self._doc[start:end]


def find_closest_pair(
    subjects: Sequence[Span], objects: Sequence[Span], distances: MentionDistances
) -> tuple[Span, Span]:
    """Return the closest of `subjects` and `objects`, which must be in text order."""
    if len(subjects) == len(objects) == 1:
        return subjects[0], objects[0]
    pairs = []
    for span in subjects:
        index = bisect_left(objects, span.start, key=lambda other: other.start)
        pairs += [(span, other) for other in objects[max(index - 1, 0) : index + 1]]
    return min(pairs, key=lambda pair: distances.measure_distance(*pair))


def is_case_compatible(name: str, span: Span) -> bool:
    """Return False if letter case distinguishes the two: "US" and "Us", or "May" and "may"."""
    if name.isupper() and sum(map(str.isalpha, name)) <= _MAX_ACRONYM_LETTERS:
        return span.text.isupper()
    return name.islower() or not (len(span) == 1 and span[0].is_stop and span[0].is_lower)


@lru_cache(maxsize=2**16)
def fold_text(text: str) -> str:
    """Remove whitespace, case and accents: NYT lists "Bogotá" where its text has "Bogota"."""
    if not text.isascii():
        decomposed = unicodedata.normalize("NFD", text)
        text = "".join(char for char in decomposed if not "\u0300" <= char <= "\u036f")
    return "".join(text.casefold().split())


def _find_occurrences(substring: str, text: str) -> Iterator[int]:
    start = text.find(substring) if substring else -1
    while start >= 0:
        yield start
        start = text.find(substring, start + 1)


def _find_nested_spans(spans: Iterable[Span]) -> set[tuple[int, int]]:
    """Return (start, end) of each span that is inside a longer one."""
    nested, max_end = set(), 0
    for start, end in sorted({(s.start, s.end) for s in spans}, key=lambda s: (s[0], -s[1])):
        if end <= max_end:
            nested.add((start, end))
        max_end = max(max_end, end)
    return nested
