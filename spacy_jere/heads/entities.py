"""Entity recognition: ERGM's second stage, and VRT's argument filter."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from .base import HeadShape, Mention, Target, Words
from .losses import Loss
from .masks import CellIndices, build_masks
from .tensors import apply_rotary_embedding, to_host

WIDTH_BUCKETS = 16
# The minimum score of a span in `Decoded.entities`.
_MIN_REPORTED_SCORE = 0.5
# An untrained head or a threshold of 0 proposes every span, so the entity count has a limit.
_BASE_ENTITY_LIMIT = 16
_WORDS_PER_EXTRA_ENTITY = 2


class Entities(NamedTuple):
    """The entity spans to pair, padded to E spans per window.

    Attributes:
        first: [B, E], the index of each span's first word.
        last: [B, E], the index of each span's last word (inclusive).
        mask: [B, E], False on padding.
    """

    first: Tensor
    last: Tensor
    mask: Tensor

    @classmethod
    def best(cls, span_scores: Tensor, counts: Tensor, max_count: int | None = None) -> "Entities":
        """Select the highest-scoring spans of each window.

        Args:
            span_scores: [B, T, T], indexed by first word and last word.
            counts: [B], the number of spans to select.
            max_count: E, an upper bound on `counts`. Computing it would wait for the device.
        """
        n_words = span_scores.shape[1]
        max_count = max_count or max(int(counts.max()), 1)
        cells = span_scores.flatten(1).topk(min(max_count, n_words**2)).indices
        mask = torch.arange(cells.shape[1], device=cells.device) < counts.unsqueeze(1)
        cells = cells * mask
        return cls(cells // n_words, cells % n_words, mask)

    @classmethod
    def above(
        cls, span_scores: Tensor, threshold: float, words: Words
    ) -> tuple["Entities", Tensor]:
        """Select the spans that reach `threshold`: the top 16 + n // 2 in a window of n words.

        Args:
            span_scores: [B, T, T], indexed by first word and last word.
            threshold: The minimum score of a selected span.
            words: The encoded windows. Only their mask is used.

        Returns:
            The spans, and a [B] mask that is True where a window exceeded the limit.
        """
        span_scores = span_scores.masked_fill(~build_span_mask(words), -1)
        span_counts = (span_scores >= threshold).sum((1, 2))
        limits, max_count = (
            _get_entity_limit(words.mask.sum(1)),
            _get_entity_limit(words.mask.shape[1]),
        )
        entities = cls.best(span_scores, torch.minimum(span_counts, limits), max_count)
        return entities, span_counts > limits

    @property
    def mentions(self) -> list[list[Mention]]:
        """The spans of each window, without padding."""
        return [
            [Mention(first, last + 1) for first, last, is_valid in window if is_valid]
            for window in torch.stack(list(self), dim=-1).tolist()
        ]

    def scored(self, span_scores: Tensor) -> list[dict[Mention, float]]:
        """Map the spans of each window to their values in `span_scores` [B, T, T]."""
        scores = span_scores.flatten(1).gather(1, self.first * span_scores.shape[1] + self.last)
        mask, *arrays = to_host(self.mask, self.first, self.last + 1, scores)
        columns = (column.tolist() for column in (mask.nonzero()[0], *(a[mask] for a in arrays)))
        window_scores: list[dict[Mention, float]] = [{} for _ in range(len(mask))]
        for window, start, end, score in zip(*columns, strict=True):
            window_scores[window][Mention(start, end)] = score
        return window_scores


def _get_entity_limit[T: (int, Tensor)](n_words: T) -> T:
    return _BASE_ENTITY_LIMIT + n_words // _WORDS_PER_EXTRA_ENTITY


def select_reported_entities(scores: dict[Mention, float]) -> list[Mention]:
    """Return the mentions whose score is high enough for `Decoded.entities`."""
    return [mention for mention, score in scores.items() if score >= _MIN_REPORTED_SCORE]


def get_span_indices(windows: Iterable[Iterable[Mention]]) -> CellIndices:
    """Return the index of each window's mentions in a [T, T] span matrix."""
    return [[(start, end - 1) for start, end in mentions] for mentions in windows]


def build_entity_masks(words: Words, targets: Sequence[Target]) -> tuple[Tensor, Tensor]:
    """Return the gold mask and the loss mask of the spans in `targets`, each [B, T, T]."""
    known_mask = build_span_mask(words)
    for i, target in enumerate(targets):
        for start, end in target.unknown_regions:
            known_mask[i, start:end, start:end] = False
    return build_masks(
        known_mask,
        gold=get_span_indices(target.mentions for target in targets),
        ignored=get_span_indices(target.ignored_mentions for target in targets),
    )


def build_span_mask(words: Words) -> Tensor:
    """Return a [B, T, T] mask that is True where first <= last and neither word is padding."""
    return (words.mask.unsqueeze(2) & words.mask.unsqueeze(1)).triu()


class EntityScorer(nn.Module, ABC):
    """The base class for ERGM's `entity_scorer` setting. A subclass must implement `forward`."""

    @abstractmethod
    def forward(self, words: Words) -> Tensor:
        """Score every span.

        Args:
            words: The encoded windows, [B, T, D].

        Returns:
            [B, T, T] logits, indexed by first word and last word.
        """

    def learn(
        self, words: Words, gold: Tensor, loss_mask: Tensor, loss: Loss
    ) -> tuple[Tensor, Tensor]:
        """Compute the entity loss. Override this to train on other outputs, such as word tags.

        Args:
            words: The encoded windows, [B, T, D].
            gold: [B, T, T], True for the gold spans.
            loss_mask: [B, T, T], True for the spans that contribute to the loss.
            loss: The configured loss function.

        Returns:
            The [B, T, T] span logits, and the scalar loss.
        """
        logits = self(words)
        return logits, loss(logits, gold, loss_mask)

    def propose(self, words: Words, threshold: float) -> Tensor:
        """Score the spans for prediction.

        Args:
            words: The encoded windows, [B, T, D].
            threshold: The minimum score of the spans that the caller pairs.

        Returns:
            [B, T, T] probabilities. A negative value excludes a span.
        """
        return self(words).sigmoid()


class StartEndTaggers(EntityScorer):
    """ERGM equations 9 to 11: one binary tagger for start words and one for end words.

    Each start is matched to the nearest end, so the predicted spans cannot share a start.

    Args:
        shape: The head's dimensions.
    """

    def __init__(self, shape: HeadShape) -> None:
        super().__init__()
        self.start = nn.Linear(shape.width, 1)
        self.end = nn.Linear(shape.width, 1)

    def forward(self, words: Words) -> Tensor:
        """Return [B, T, T] logits: the minimum of each span's start logit and end logit."""
        return torch.minimum(self.start(words.first), self.end(words.last).mT)

    def learn(
        self, words: Words, gold: Tensor, loss_mask: Tensor, loss: Loss
    ) -> tuple[Tensor, Tensor]:
        """Return the [B, T, T] span logits, and the loss of the [B, T] tags (equation 11)."""
        ignored = build_span_mask(words) & ~loss_mask
        start_loss, end_loss = (
            loss(logits, gold.any(dim), gold.any(dim) | (words.mask & ~ignored.any(dim)))
            for logits, dim in zip(self._compute_tag_logits(words), (2, 1), strict=True)
        )
        return self(words), start_loss + end_loss

    def propose(self, words: Words, threshold: float) -> Tensor:
        """Return [B, T, T] scores, which are -1 except at each start's nearest end."""
        start_scores, end_scores = (
            logits.sigmoid().masked_fill(~words.mask, -1)
            for logits in self._compute_tag_logits(words)
        )
        end_indices, scores = find_nearest_ends(start_scores, end_scores, threshold)
        span_scores = scores.new_full((*scores.shape, scores.shape[1]), -1)
        return span_scores.scatter(2, end_indices.unsqueeze(2), scores.unsqueeze(2))

    def _compute_tag_logits(self, words: Words) -> tuple[Tensor, Tensor]:
        return self.start(words.first).squeeze(-1), self.end(words.last).squeeze(-1)


def find_nearest_ends(
    start_scores: Tensor, end_scores: Tensor, threshold: float
) -> tuple[Tensor, Tensor]:
    """Match each word to the first word at or after it whose end score reaches `threshold`.

    Args:
        start_scores: [..., T], the probability that each word starts a span.
        end_scores: [..., T], the probability that each word ends a span.
        threshold: The minimum score of an end word.

    Returns:
        The index of each end word, and the minimum of the start and end scores, each [..., T].
        The score is below `threshold` where no end word follows.
    """
    positions = torch.arange(end_scores.shape[-1], device=end_scores.device)
    end_positions = torch.where(end_scores >= threshold, positions, positions[-1])
    end_indices = end_positions.flip(-1).cummin(-1).values.flip(-1)
    return end_indices, torch.minimum(start_scores, end_scores.gather(-1, end_indices))


class SpanMatrix(EntityScorer):
    """Replaces ERGM equations 9 and 10: start and end are scored jointly, so spans can nest.

    Args:
        shape: The head's dimensions.
        size: The width of the start and end projections, rounded down to an even number.
    """

    def __init__(self, shape: HeadShape, *, size: int) -> None:
        super().__init__()
        # The last output of each projection is a unary start or end logit.
        self.start = nn.Linear(shape.width, 2 * (size // 2) + 1)
        self.end = nn.Linear(shape.width, 2 * (size // 2) + 1)
        # An Embedding, because the backward pass of tensor indexing is nondeterministic.
        self.width_bias = nn.Embedding(WIDTH_BUCKETS, 1)
        nn.init.constant_(self.width_bias.weight, -5.0)

    def forward(self, words: Words) -> Tensor:
        """Return [B, T, T] logits: a rotary dot product, two unary logits and a width bias."""
        start, end = self.start(words.first), self.end(words.last)
        positions = torch.arange(start.shape[1], device=start.device)
        pairwise = (
            apply_rotary_embedding(start[..., :-1], positions)
            @ apply_rotary_embedding(end[..., :-1], positions).mT
        )
        widths = (positions - positions.unsqueeze(1)).clamp(0, WIDTH_BUCKETS - 1)
        unary = start[..., -1:] + end[..., -1:].mT
        return pairwise / start.shape[-1] ** 0.5 + unary + self.width_bias(widths).squeeze(-1)
