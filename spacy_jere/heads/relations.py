"""ERGM's first stage: relation detection, and attention over the detected relations."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from math import log
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import logsigmoid, pad

from .base import Head, HeadShape, Target, Words
from .losses import Loss
from .masks import build_masks


class Context(NamedTuple):
    """The output of the relation stage.

    Attributes:
        words: [B, T, D], the encoder's vectors after dropout (H in the paper).
        attended: [B, T, D], the vectors after relation attention (H^R).
        potential: [B, R], True for the potential relations (R_p).
    """

    words: Words
    attended: Words
    potential: Tensor

    def select_windows(self, indices: Tensor) -> "Context":
        """Return the context of the windows at `indices` [G]."""
        words, attended = (
            Words(*(values.index_select(0, indices) for values in vectors))
            for vectors in (self.words, self.attended)
        )
        return Context(words, attended, self.potential.index_select(0, indices))

    @property
    def potential_relations(self) -> Tensor:
        """[B, K] distinct relation indices, potential ones first. K is their maximum count."""
        return self.potential.float().topk(max(int(self.potential.sum(1).max()), 1)).indices


class RelationDetector(nn.Module):
    """ERGM equations 2 and 3: a multi-label classifier over the mean word vector.

    Args:
        shape: The head's dimensions.
    """

    def __init__(self, shape: HeadShape) -> None:
        super().__init__()
        self.output = nn.Linear(shape.width, shape.n_relations)

    def forward(self, words: Words) -> Tensor:
        """Return [B, R] relation logits for `words` [B, T, D]."""
        mask = words.mask.unsqueeze(-1)
        return self.output((words.first * mask).sum(1) / mask.sum(1))


class RelationAttention(nn.Module):
    """ERGM equations 5 to 7: each word attends to the relation embeddings.

    The last embedding means "no relation", so that a window without relations still has a key.

    Args:
        shape: The head's dimensions.
        size: The width of the queries and keys.
        relation_size: The width of the relation embeddings, which are the attention values.
    """

    def __init__(self, shape: HeadShape, *, size: int, relation_size: int) -> None:
        super().__init__()
        self.relations = nn.Parameter(torch.randn(shape.n_relations + 1, relation_size))
        self.query = nn.Linear(shape.width, size)
        self.key = nn.Linear(relation_size, size, bias=False)  # softmax would cancel a bias

    def attend(self, vectors: Tensor, log_weights: Tensor) -> Tensor:
        """Compute the attention output of each word.

        Args:
            vectors: [B, T, D], the input of the query projection.
            log_weights: [B, R], added to the attention logits. -inf excludes a relation.

        Returns:
            [B, T, relation_size], a weighted mean of the relation embeddings.
        """
        keys = self.key(self.relations)
        logits = self.query(vectors) @ keys.T / keys.shape[1] ** 0.5
        return (logits + pad(log_weights, (0, 1)).unsqueeze(1)).softmax(-1) @ self.relations

    def map_resized_rows(self, n_source_rows: int) -> list[int]:
        """Return the row indices for `copy_weights`. The "no relation" row stays last."""
        return [*range(n_source_rows - 1), len(self.relations) - 1]

    @abstractmethod
    def forward(self, words: Words, log_weights: Tensor) -> Words:
        """Fuse `words` [B, T, D] with their attention output under `log_weights` [B, R]."""


class ConcatAttention(RelationAttention):
    """ERGM equation 8: a linear layer over the word vector concatenated with its attention output.

    Args:
        shape: The head's dimensions.
        size: The width of the queries and keys.
    """

    def __init__(self, shape: HeadShape, *, size: int) -> None:
        super().__init__(shape, size=size, relation_size=shape.width)
        self.output = nn.Linear(2 * shape.width, shape.width)

    def forward(self, words: Words, log_weights: Tensor) -> Words:
        """Return the fused vectors, [B, T, D]."""
        first, last = (
            self.output(torch.cat([vectors, self.attend(vectors, log_weights)], dim=-1))
            for vectors in (words.first, words.last)
        )
        return Words(first, last, words.mask)


class AddedAttention(RelationAttention):
    """Replaces ERGM equation 8: the attention output is a residual added to the word vector.

    Args:
        shape: The head's dimensions.
        size: The width of the queries, keys and relation embeddings.
    """

    def __init__(self, shape: HeadShape, *, size: int) -> None:
        super().__init__(shape, size=size, relation_size=size)
        self.output = nn.Linear(size, shape.width)

    def forward(self, words: Words, log_weights: Tensor) -> Words:
        """Return the fused vectors, [B, T, D]."""
        residual = self.output(self.attend(words.first, log_weights))
        return Words(words.first + residual, words.last + residual, words.mask)


class RelationFirstHead(Head):
    """The base class of heads that start with relation detection (ERGM equations 2 to 8).

    Args:
        shape: The head's dimensions.
        attention: Builds the relation attention, or None for no attention.
        relation_threshold: The minimum probability of a potential relation. With None, all
            relations are potential, and attention is weighted by their probabilities.
        loss: The loss function of every stage.
    """

    def __init__(
        self,
        shape: HeadShape,
        *,
        attention: Callable[[HeadShape], RelationAttention] | None,
        relation_threshold: float | None,
        loss: Loss,
    ) -> None:
        super().__init__()
        self.dropout = nn.Dropout()
        self.relations = RelationDetector(shape)
        if relation_threshold is None:
            # The probabilities weight attention from the first step, so start near their prior.
            nn.init.constant_(self.relations.output.bias, -log(1 + shape.n_relations / 4))
        self.attention = attention(shape) if attention else None
        self.relation_threshold = relation_threshold
        self.criterion = loss

    def detect_relations(self, words: Words) -> Context:
        """Return the context of `words` [B, T, D] for prediction."""
        words = words.through(self.dropout)
        logits = self.relations(words)
        return self._build_context(
            words, logits, logits.sigmoid() >= (self.relation_threshold or 0)
        )

    def compute_relation_loss(
        self, words: Words, targets: Sequence[Target]
    ) -> tuple[Context, Tensor]:
        """Equation 4: compute the relation detection loss.

        Args:
            words: The encoded windows, [B, T, D].
            targets: The gold annotations of each of the B windows.

        Returns:
            The context, with the gold relations as the detected ones, and the scalar loss.
        """
        words = words.through(self.dropout)
        logits = self.relations(words)
        gold, loss_mask = build_masks(
            torch.ones_like(logits, dtype=torch.bool),
            gold=[[(triple.relation,) for triple in t.triples] for t in targets],
            ignored=[[(relation,) for relation in t.ignored_relations] for t in targets],
        )
        return self._build_context(words, logits, gold), self.criterion(logits, gold, loss_mask)

    def _build_context(self, words: Words, logits: Tensor, detected: Tensor) -> Context:
        if self.relation_threshold is None:
            potential, log_weights = torch.ones_like(detected), logsigmoid(logits.detach())
        else:
            potential, log_weights = detected, detected.log()
        attended = self.attention(words, log_weights) if self.attention else words
        return Context(words, attended, potential)
