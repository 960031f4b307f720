"""The interface of a head, and its input and output types.

Tensor dimensions in this package: B windows, T words, D encoder width, E entities, R relations.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from torch import Tensor, nn


@dataclass(frozen=True)
class HeadShape:
    """The dimensions that the encoder and the labels determine. Saved with the weights.

    Attributes:
        width: D, the width of the encoder's vectors.
        n_relations: R, the number of relation labels.
        n_types: The number of entity types, or 0 if entities are untyped.
    """

    width: int
    n_relations: int
    n_types: int = 0


class Words(NamedTuple):
    """The encoded words of a padded batch of windows.

    Attributes:
        first: [B, T, D], the vector of each word's first piece.
        last: [B, T, D], the vector of each word's last piece.
        mask: [B, T], False on padding.
    """

    first: Tensor
    last: Tensor
    mask: Tensor

    @property
    def mean(self) -> Tensor:
        """[B, T, D], the mean of `first` and `last`."""
        return (self.first + self.last) / 2

    def through(self, layer: nn.Module) -> "Words":
        """Return a copy with `layer` applied to `first` and to `last`."""
        return Words(layer(self.first), layer(self.last), self.mask)


class Mention(NamedTuple):
    """A span of word indices in a window. `end` is exclusive."""

    start: int
    end: int

    def shift(self, words: int) -> "Mention":
        """Return a copy moved right by `words` positions."""
        return Mention(self.start + words, self.end + words)


class IndexedTriple(NamedTuple):
    """A triple of two mentions and the index of a relation label."""

    subject: Mention
    relation: int
    object: Mention

    def map_mentions(self, transform: Callable[[Mention], Mention]) -> "IndexedTriple":
        """Return a copy with `transform` applied to the subject and the object."""
        return IndexedTriple(transform(self.subject), self.relation, transform(self.object))

    def shift(self, words: int) -> "IndexedTriple":
        """Return a copy with both mentions moved right by `words` positions."""
        return IndexedTriple(self.subject.shift(words), self.relation, self.object.shift(words))


class TriplePattern(NamedTuple):
    """The triples that a source triple with a missing argument can refer to.

    Attributes:
        subject: The subject, or None for any span in `region`.
        relation: The index of the relation label.
        object: The object, or None for any span in `region`.
        region: The words of the source triple's text. A packed window has several texts.
    """

    subject: Mention | None
    relation: int
    object: Mention | None
    region: Mention

    def map_mentions(self, transform: Callable[[Mention], Mention]) -> "TriplePattern":
        """Return a copy with `transform` applied to the known arguments and to `region`."""
        subject, object_ = (m and transform(m) for m in (self.subject, self.object))
        return TriplePattern(subject, self.relation, object_, transform(self.region))

    def select_arguments(self, mentions: Sequence[Mention]) -> tuple[list[Mention], list[Mention]]:
        """Return those of `mentions` that can be the subject, and those that can be the object."""
        inside = [m for m in mentions if self.region.start <= m.start and m.end <= self.region.end]
        subjects = [mention for mention in inside if self.subject in (None, mention)]
        return subjects, [mention for mention in inside if self.object in (None, mention)]


@dataclass
class Target:
    """The gold annotations of one window.

    Attributes:
        triples: The gold triples.
        ignored_triples: Triples that are not trained as negatives. Each maps to the gold triple
            that it duplicates, or to None if the window has no such triple.
        ignored_mentions: Mentions that are not trained as negatives, including the arguments of
            `ignored_triples`.
        entities: The annotated entities, including those in no triple. Each maps to its type
            index, or to None if the type is unknown.
        unknown_triples: Patterns whose matching triples are not trained as negatives.
        unknown_regions: Word ranges in which no span is trained as a non-entity.
        clusters: For gold with mention clusters, maps each mention to the first one of its cluster
            in the window. A mention that is in several clusters is omitted.
    """

    triples: list[IndexedTriple] = field(default_factory=list)
    ignored_triples: dict[IndexedTriple, IndexedTriple | None] = field(default_factory=dict)
    ignored_mentions: list[Mention] = field(default_factory=list)
    entities: dict[Mention, int | None] = field(default_factory=dict)
    unknown_triples: list[TriplePattern] = field(default_factory=list)
    unknown_regions: list[Mention] = field(default_factory=list)
    clusters: dict[Mention, Mention] = field(default_factory=dict)

    @property
    def mentions(self) -> list[Mention]:
        """The distinct entities and triple arguments, in text order."""
        return _collect_mentions(self.triples, self.entities)

    @property
    def cluster_triples(self) -> list[IndexedTriple]:
        """`triples`, and their duplicates between other mentions of the same `clusters`."""
        return self.triples + [
            triple
            for triple, gold in self.ignored_triples.items()
            if gold and triple.subject in self.clusters and triple.object in self.clusters
        ]

    @property
    def ignored_relations(self) -> set[int]:
        """The relations of `ignored_triples` and `unknown_triples`."""
        ignored = {triple.relation for triple in self.ignored_triples}
        return ignored | {pattern.relation for pattern in self.unknown_triples}

    def map_mentions(self, transform: Callable[[Mention], Mention]) -> "Target":
        """Return a copy with `transform` applied to every mention."""
        return Target(
            [triple.map_mentions(transform) for triple in self.triples],
            {
                ignored.map_mentions(transform): gold and gold.map_mentions(transform)
                for ignored, gold in self.ignored_triples.items()
            },
            [transform(mention) for mention in self.ignored_mentions],
            {transform(mention): type_index for mention, type_index in self.entities.items()},
            [pattern.map_mentions(transform) for pattern in self.unknown_triples],
            [transform(region) for region in self.unknown_regions],
            {transform(mention): transform(first) for mention, first in self.clusters.items()},
        )


@dataclass
class Decoded:
    """The prediction for one window.

    Attributes:
        scores: The predicted triples, each with its score in [0, 1].
        overflowed: Whether the head reached its entity or triple limit and truncated its output.
        entities: The recognized entities, including those in no triple.
        types: The probability of each entity type, for each of `mentions`.
    """

    scores: dict[IndexedTriple, float] = field(default_factory=dict)
    overflowed: bool = False
    entities: list[Mention] = field(default_factory=list)
    types: dict[Mention, list[float]] = field(default_factory=dict)

    @property
    def mentions(self) -> list[Mention]:
        """The distinct entities and triple arguments, in text order."""
        return _collect_mentions(self.scores, self.entities)


def _collect_mentions(
    triples: Iterable[IndexedTriple], entities: Iterable[Mention]
) -> list[Mention]:
    arguments = (mention for triple in triples for mention in (triple.subject, triple.object))
    return sorted({*entities, *arguments})


# The allowed argument mentions of each window. With None, the head detects the mentions.
type Candidates = Sequence[Sequence[Mention]] | None


def get_triple_limit[T: (int, Tensor)](n_words: T) -> T:
    """Return the maximum triple count of a window with `n_words` words.

    The limit bounds the output of an untrained head, and is far above the counts in real text.
    """
    return 64 + 4 * n_words


class Head(nn.Module, ABC):
    """A network that predicts triples from encoded words."""

    @abstractmethod
    def compute_loss(self, words: Words, targets: Sequence[Target]) -> Tensor:
        """Compute the training loss.

        Args:
            words: The encoded windows, [B, T, D].
            targets: The gold annotations of each of the B windows.

        Returns:
            The scalar loss, summed over the windows.
        """

    @abstractmethod
    def decode(
        self, words: Words, threshold: float, candidates: Candidates = None
    ) -> list[Decoded]:
        """Predict the triples of each window.

        Args:
            words: The encoded windows, [B, T, D].
            threshold: The minimum score of a returned triple, in [0, 1].
            candidates: The allowed argument mentions of each window, or None for any span.

        Returns:
            One prediction for each of the B windows.
        """
