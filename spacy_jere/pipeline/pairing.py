"""Which sentences a model may pair: the fitted limits, and their application in prediction."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

from spacy.tokens import Doc
from spacy.training import Example

from ..doc.anaphora import starts_with_anaphor
from ..doc.sentences import find_boundaries
from ..heads.base import Decoded, Mention
from ..ml.encoders.base import Pieces, Window
from .coreference import filter_substitutions
from .gold_alignment import GoldAlignment
from .windows import MAX_FITTED_WINDOW, MIN_FITTED_WINDOW, split_window

_OUTLIER_RATE = 0.005  # the fraction of the training triples that each limit may exclude


class Pairing(NamedTuple):
    """The limits on the two arguments of a predicted triple.

    Attributes:
        max_distance: The maximum difference of their sentence indices, or `None` for no limit.
        crosses_blocks: Whether they can be in different paragraphs, list items or lines.
        requires_anaphor: Whether an English sentence is encoded with the previous one only if it
            starts with an anaphor.
    """

    max_distance: int | None
    crosses_blocks: bool
    requires_anaphor: bool

    @classmethod
    def from_cfg(cls, cfg: Mapping[str, Any]) -> "Pairing":
        """Read the optional `pairing` key, or estimate it from `overlap` and `window`."""
        if stored := cfg.get("pairing"):
            return cls(stored["max_distance"], stored["crosses_blocks"], stored["requires_anaphor"])
        # The smallest window indicates texts of a sentence or two, and the largest documents.
        return cls(
            max_distance=None if cfg["overlap"] else 0,
            crosses_blocks=cfg["overlap"] and cfg["window"] >= MAX_FITTED_WINDOW,
            requires_anaphor=cfg["window"] <= MIN_FITTED_WINDOW,
        )

    def to_json(self) -> dict[str, Any]:
        """Return the value of the `pairing` key."""
        return {
            "max_distance": self.max_distance,
            "crosses_blocks": self.crosses_blocks,
            "requires_anaphor": self.requires_anaphor,
        }


class DocLayout:
    """The sentences and blocks of `doc`, as indices of the words in `pieces`."""

    def __init__(self, doc: Doc, pieces: Pieces) -> None:
        self.doc, self.pieces = doc, pieces
        boundaries = find_boundaries(doc)
        self.sentence_starts = self._to_word_indices(boundaries.sentence_starts)
        self.block_starts = self._to_word_indices(boundaries.block_starts)

    @cached_property
    def independent_starts(self) -> list[int]:
        """The `sentence_starts` without an anaphor. It is empty unless the language is English."""
        if self.doc.lang_ != "en" or not self.sentence_starts:
            return []
        token_starts = [*self.pieces.tokens[self.sentence_starts].tolist(), len(self.doc)]
        return [
            word
            for word, (start, end) in zip(self.sentence_starts, pairwise(token_starts), strict=True)
            if not starts_with_anaphor(self.doc[start:end])
        ]

    def cut_windows(
        self, doc_index: int, pairing: Pairing, window_size: int, *, overlap: bool
    ) -> list[Window]:
        """Return the prediction windows, none of which joins sentences that `pairing` separates."""
        if not self.sentence_starts:
            whole = Window(doc_index, self.pieces, 0, len(self.pieces.tokens))
            return split_window(whole, [], window_size)
        cuts = {0, len(self.pieces.tokens)}
        if pairing.max_distance == 0:
            cuts.update(self.sentence_starts)
        elif pairing.requires_anaphor:
            cuts.update(self.independent_starts)
        if not pairing.crosses_blocks:
            cuts.update(self.block_starts)
        disjoint_starts = set() if overlap else set(self.sentence_starts)
        # Below the maximum, the window is as long as the training texts. Such a model has not
        # learned which sentences of a longer text are related.
        if overlap and window_size < MAX_FITTED_WINDOW:
            for segment in self._make_segments(doc_index, cuts):
                if segment.size > window_size:
                    disjoint_starts = disjoint_starts or set(self.independent_starts)
                    cuts.update(self._find_unrelated_starts(segment, disjoint_starts))
        return [
            window
            for segment in self._make_segments(doc_index, cuts)
            for window in split_window(segment, self.sentence_starts, window_size, disjoint_starts)
        ]

    def _make_segments(self, doc_index: int, cuts: set[int]) -> list[Window]:
        return [Window(doc_index, self.pieces, *pair) for pair in pairwise(sorted(cuts))]

    def _find_unrelated_starts(self, segment: Window, independent: set[int]) -> Iterator[int]:
        """Yield the `independent` starts whose sentence repeats no name of the previous one."""
        first, last = (
            bisect_right(self.sentence_starts, i) for i in (segment.start, segment.end - 1)
        )
        previous_names: set[str] = set()
        for start, end in pairwise([segment.start, *self.sentence_starts[first:last], segment.end]):
            sentence = self.doc[self.pieces.tokens[start] : self.pieces.tokens[end - 1] + 1]
            names = {t.lower_ for t in sentence if t.text[0].isupper() and not t.is_stop}
            if start in independent and names.isdisjoint(previous_names):
                yield start
            previous_names = names

    def filter_decoded(self, decoded: Decoded, pairing: Pairing) -> Decoded:
        """Remove the mentions that cross blocks, and the triples beyond `pairing.max_distance`."""
        decoded = filter_substitutions(decoded, self.doc, self.pieces)
        if not self.sentence_starts:
            return decoded
        scores = {
            triple: score
            for triple, score in decoded.scores.items()
            if self._is_in_one_block(triple.subject)
            and self._is_in_one_block(triple.object)
            and (
                pairing.max_distance is None
                or _count_boundaries(self.sentence_starts, triple.subject, triple.object)
                <= pairing.max_distance
            )
        }
        entities = list(filter(self._is_in_one_block, decoded.entities))
        return replace(decoded, scores=scores, entities=entities)

    def _is_in_one_block(self, mention: Mention) -> bool:
        if not self.block_starts:
            return True
        is_break = self.doc[self.pieces.tokens[mention.start]].is_space  # encoded as a period
        return not is_break and not _count_boundaries(self.block_starts, mention, mention)

    def _to_word_indices(self, token_indices: list[int]) -> list[int]:
        """Return the distinct word boundaries at `token_indices`, except the Doc's two ends."""
        if not any(token_indices):
            return []
        words = self.pieces.tokens.searchsorted(token_indices).tolist()
        return sorted(set(words) - {0, len(self.pieces.tokens)})


def fit_pairing(examples: Iterable[tuple[Example, Pieces]]) -> Pairing:
    """Return the strictest limits that admit the gold triples of `examples`, except outliers."""
    distances: list[int] = []
    block_crossing_count = independent_count = 0
    for example, pieces in examples:
        triples = example.reference._.triples or ()
        layout = DocLayout(example.predicted, pieces)
        if not triples or not layout.sentence_starts:
            distances += [0] * len(triples)
            continue
        alignment = GoldAlignment(example, pieces, [])
        for triple in triples:
            subject, object_ = map(alignment.align_span, (triple.subject, triple.object))
            if subject and object_:
                distances.append(_count_boundaries(layout.sentence_starts, subject, object_))
                block_crossing_count += _count_boundaries(layout.block_starts, subject, object_) > 0
                independent_count += (
                    _count_boundaries(layout.independent_starts, subject, object_) > 0
                )
    if not distances:
        return Pairing(max_distance=None, crosses_blocks=False, requires_anaphor=False)
    outlier_count = int(_OUTLIER_RATE * len(distances))
    return Pairing(
        max_distance=sorted(distances)[-1 - outlier_count],
        crosses_blocks=block_crossing_count > outlier_count,
        requires_anaphor=independent_count <= outlier_count,
    )


def _count_boundaries(starts: Sequence[int], first: Mention, second: Mention) -> int:
    """Count the sorted word indices `starts` inside the range that covers both mentions."""
    start, end = min(first.start, second.start), max(first.end, second.end)
    return bisect_right(starts, end - 1) - bisect_right(starts, start)
