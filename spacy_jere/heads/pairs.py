"""ERGM's third stage: a score for each entity pair and relation."""

from abc import ABC, abstractmethod
from math import log

import torch
from torch import Tensor, nn
from torch.nn.functional import gelu, pad

from .base import HeadShape
from .entities import WIDTH_BUCKETS, Entities
from .relations import Context
from .tensors import gather_vectors, to_device

_DISTANCE_EDGES = (1, 2, 3, 4, 5, 7, 10, 15, 23, 35)


class PairScorer(nn.Module, ABC):
    """The base class for ERGM's `pair_scorer` setting."""

    @abstractmethod
    def forward(self, context: Context, entities: Entities) -> Tensor:
        """Score every entity pair for every relation.

        Args:
            context: The output of the relation stage, with [B, T, D] word vectors.
            entities: The spans to pair, [B, E].

        Returns:
            [B, E, E, R] logits, indexed by subject, object and relation. The cells of padding and
            of relations outside `context.potential` are ignored.
        """


class Biaffine(PairScorer):
    """ERGM equations 12 to 14: an [E, E] biaffine score matrix for each potential relation.

    Args:
        shape: The head's dimensions.
        size: The width of the subject and object projections.
    """

    def __init__(self, shape: HeadShape, *, size: int) -> None:
        super().__init__()
        self.relations = nn.Embedding(shape.n_relations, shape.width)
        self.roles = nn.Linear(2 * shape.width, 2 * size)
        self.bilinear = nn.Linear(size, size)
        self.bias = nn.Parameter(torch.zeros(1))

    def forward(self, context: Context, entities: Entities) -> Tensor:
        """Return [B, E, E, R] logits, computed for `context.potential_relations` and else 0."""
        words, relations = context.words, context.potential_relations
        entity = (
            gather_vectors(words.first, entities.first) + gather_vectors(words.last, entities.last)
        ) / 2
        features = torch.broadcast_tensors(
            entity.unsqueeze(1), self.relations(relations).unsqueeze(2)
        )
        subject, object_ = gelu(self.roles(torch.cat(features, dim=-1))).chunk(2, dim=-1)
        matrices = self.bilinear(subject) @ object_.mT / subject.shape[-1] ** 0.5 + self.bias
        matrices = matrices.permute(0, 2, 3, 1)
        logits = matrices.new_zeros(*matrices.shape[:3], self.relations.num_embeddings)
        return logits.scatter(3, relations[:, None, None].expand_as(matrices), matrices)


class PairMLP(PairScorer):
    """Replaces ERGM equations 12 to 14: one hidden vector per pair, shared by all relations.

    Its features are the subject, the object, their elementwise product, their distance and the mean
    of the words between them.

    Args:
        shape: The head's dimensions.
        size: The width of the hidden layer.
    """

    def __init__(self, shape: HeadShape, *, size: int) -> None:
        super().__init__()
        self.context = nn.Linear(shape.width, 2 * size)
        self.boundaries = nn.Linear(2 * shape.width, size)
        self.width = nn.Embedding(WIDTH_BUCKETS, size)
        self.roles = nn.Linear(size, 4 * size)
        self.distance = nn.Embedding(2 * (len(_DISTANCE_EDGES) + 1), size)
        self.norm = nn.LayerNorm(size)
        self.dropout = nn.Dropout()
        self.output = nn.Linear(size, shape.n_relations)
        nn.init.normal_(self.width.weight, std=0.1)
        nn.init.normal_(self.distance.weight, std=0.1)
        # A prior of about one related pair in 14 keeps the initial summed loss small.
        nn.init.constant_(self.output.bias, -log(14 * shape.n_relations))

    def forward(self, context: Context, entities: Entities) -> Tensor:
        """Return [B, E, E, R] logits, computed from `context.attended`."""
        words, first, last = context.attended, entities.first, entities.last
        # With prefix sums, the mean of any span takes two lookups.
        prefix_sums = pad(self.context(words.first).cumsum(1), (0, 0, 1, 0))
        entity_sums, gap_sums = prefix_sums.chunk(2, dim=-1)
        boundaries = torch.cat(
            [gather_vectors(words.first, first), gather_vectors(words.last, last)], dim=-1
        )
        entity = (
            self.boundaries(boundaries)
            + _compute_span_means(entity_sums, first, last + 1)
            + self.width((last - first).clamp(max=WIDTH_BUCKETS - 1))
        )
        subject, object_, subject_factor, object_factor = self.roles(gelu(entity)).chunk(4, dim=-1)

        gap_start = torch.minimum(last.unsqueeze(2), last.unsqueeze(1)) + 1
        gap_end = torch.maximum(first.unsqueeze(2), first.unsqueeze(1))
        edges = to_device(_DISTANCE_EDGES, first.device)
        distance = torch.bucketize(gap_end - gap_start + 1, edges, right=True)
        is_reversed = first.unsqueeze(2) > first.unsqueeze(1)
        hidden = (
            subject.unsqueeze(2)
            + object_.unsqueeze(1)
            + subject_factor.unsqueeze(2) * object_factor.unsqueeze(1)
            + self.distance(2 * distance + is_reversed)
            + _compute_span_means(gap_sums, gap_start, torch.maximum(gap_start, gap_end))
        )
        return self.output(self.dropout(gelu(self.norm(hidden))))


def _compute_span_means(prefix_sums: Tensor, start: Tensor, end: Tensor) -> Tensor:
    span_sums = gather_vectors(prefix_sums, end) - gather_vectors(prefix_sums, start)
    return span_sums / (end - start).clamp(min=1).unsqueeze(-1)
