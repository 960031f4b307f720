"""ERGM: relation detection, then entity recognition, then entity pairing."""

from collections.abc import Callable, Iterable, Sequence
from itertools import chain, product
from typing import Any

import torch
from torch import Tensor

from ..batching import make_sorted_batches
from .base import (
    Candidates,
    Decoded,
    HeadShape,
    IndexedTriple,
    Mention,
    Target,
    Words,
    get_triple_limit,
)
from .entities import (
    Entities,
    EntityScorer,
    build_entity_masks,
    build_span_mask,
    get_span_indices,
    select_reported_entities,
)
from .masks import CellIndices, build_cell_mask, build_masks
from .negatives import NegativeSampler
from .pair_selection import select_best_pairs
from .pairs import PairScorer
from .relations import Context, RelationFirstHead
from .tensors import to_device, to_host

# The maximum B * E * E of one call of the pair scorer in prediction, unless B is 1.
_MAX_BATCH_PAIRS = 16_384


class ERGM(RelationFirstHead):
    """The three-stage head of ERGM equations 2 to 16.

    Args:
        shape: The head's dimensions.
        entity_scorer: Builds the second stage (equations 9 to 11).
        pair_scorer: Builds the third stage (equations 12 to 14).
        negative_sampler: Adds non-entity spans to the pairing stage in training.
        entity_threshold: The minimum score of a span that is paired in prediction.
        **relation_options: `attention`, `relation_threshold` and `loss` of `RelationFirstHead`.
    """

    def __init__(
        self,
        shape: HeadShape,
        *,
        entity_scorer: Callable[[HeadShape], EntityScorer],
        pair_scorer: Callable[[HeadShape], PairScorer],
        negative_sampler: NegativeSampler,
        entity_threshold: float,
        **relation_options: Any,
    ) -> None:
        super().__init__(shape, **relation_options)
        self.entities = entity_scorer(shape)
        self.pairs = pair_scorer(shape)
        self.negative_sampler = negative_sampler
        self.entity_threshold = entity_threshold

    def compute_loss(self, words: Words, targets: Sequence[Target]) -> Tensor:
        """Equation 16: return the sum of the relation, entity and pairing losses.

        With mention clusters, the pairing loss of an entity pair and a relation is that of its
        highest-scoring mention pair. The arguments are those of `Head.compute_loss`.
        """
        context, relation_loss = self.compute_relation_loss(words, targets)

        span_mask = build_span_mask(words)
        gold, loss_mask = build_entity_masks(words, targets)
        span_logits, entity_loss = self.entities.learn(
            context.attended, gold, loss_mask, self.criterion
        )

        ignored_indices = get_span_indices(target.ignored_mentions for target in targets)
        gold_or_ignored = gold | build_cell_mask(span_mask, ignored_indices)
        entities = self.negative_sampler.sample_entities(gold_or_ignored, span_logits, span_mask)
        mentions = entities.mentions
        entity_indices = [{mention: i for i, mention in enumerate(window)} for window in mentions]
        pair_gold, pair_mask = build_masks(
            _build_pair_mask(context, entities),
            gold=_get_pair_indices((t.cluster_triples for t in targets), entity_indices),
            ignored=_get_pair_indices(
                map(_list_ignored_triples, targets, mentions), entity_indices
            ),
        )
        pair_logits = self.pairs(context, entities)
        pair_mask = select_best_pairs(pair_logits, pair_mask, mentions, targets)
        return relation_loss + entity_loss + self.criterion(pair_logits, pair_gold, pair_mask)

    def decode(
        self, words: Words, threshold: float, candidates: Candidates = None
    ) -> list[Decoded]:
        """Pair the spans that reach `entity_threshold`, or else the `candidates`.

        A triple's score is the sigmoid of its pair logit. The arguments are those of `Head.decode`.
        """
        context = self.detect_relations(words)
        span_scores = self.entities.propose(context.attended, self.entity_threshold)
        if candidates is not None:
            # Adding 2 lifts every candidate above the threshold and preserves their ranking.
            candidate_mask = build_cell_mask(build_span_mask(words), get_span_indices(candidates))
            span_scores = torch.where(candidate_mask, 2 + span_scores, -1)
        entities, entity_overflow = Entities.above(span_scores, self.entity_threshold, words)
        # The entity counts determine the shapes of the pairing stage, so the host needs them.
        window_scores = entities.scored(span_scores)
        mentions = [list(entity_scores) for entity_scores in window_scores]

        # Windows with similar entity counts are paired together, which bounds padding and memory.
        paired = [i for i, window in enumerate(mentions) if window]
        batches = make_sorted_batches([len(mentions[i]) ** 2 for i in paired], _MAX_BATCH_PAIRS)
        groups = [[paired[i] for i in batch] for batch in batches]
        top_cells = [self._score_pairs(context, entities, g, len(mentions[g[0]])) for g in groups]
        triple_limits = get_triple_limit(words.mask.sum(1))
        limits, overflows, *arrays = to_host(triple_limits, entity_overflow, *chain(*top_cells))

        decoded = [
            Decoded({}, overflowed, select_reported_entities(entity_scores))
            for overflowed, entity_scores in zip(overflows.tolist(), window_scores, strict=True)
        ]
        for group, scores, cells in zip(groups, arrays[::2], arrays[1::2], strict=True):
            n_entities = len(mentions[group[0]])
            rows, ranks = (scores >= threshold).nonzero()
            pairs, relations = divmod(cells[rows, ranks], context.potential.shape[1])
            columns = (rows, ranks, scores[rows, ranks], relations, *divmod(pairs, n_entities))
            for row, rank, score, relation, subject, object_ in zip(
                *(column.tolist() for column in columns), strict=True
            ):
                if rank < limits[i := group[row]]:
                    triple = IndexedTriple(mentions[i][subject], relation, mentions[i][object_])
                    decoded[i].scores[triple] = score
                else:
                    decoded[i].overflowed = True
        return decoded

    def _score_pairs(
        self, context: Context, entities: Entities, group: list[int], n_entities: int
    ) -> tuple[Tensor, Tensor]:
        """Return the top scores [G, K] of the windows in `group`, and their flat cell indices.

        K exceeds the triple limit by one, which reveals an overflow.
        """
        windows = to_device(group, entities.mask.device)
        entities = Entities(*(values[windows, :n_entities] for values in entities))
        context = context.select_windows(windows)
        scores = self.pairs(context, entities).sigmoid()
        scores = scores.masked_fill(~_build_pair_mask(context, entities), -1).flatten(1)
        limit = get_triple_limit(context.words.mask.shape[1])
        return scores.topk(min(limit + 1, scores.shape[1]))


def _build_pair_mask(context: Context, entities: Entities) -> Tensor:
    """Return a [B, E, E, R] mask: True for two unpadded entities and a potential relation."""
    pairs = entities.mask.unsqueeze(2) & entities.mask.unsqueeze(1)
    return pairs.unsqueeze(-1) & context.potential[:, None, None]


def _list_ignored_triples(target: Target, mentions: list[Mention]) -> list[IndexedTriple]:
    """Return the ignored triples, and the triples of `mentions` that match an unknown triple."""
    return [*target.ignored_triples] + [
        IndexedTriple(subject, pattern.relation, object_)
        for pattern in target.unknown_triples
        for subject, object_ in product(*pattern.select_arguments(mentions))
    ]


def _get_pair_indices(
    triples: Iterable[Iterable[IndexedTriple]], entity_indices: list[dict[Mention, int]]
) -> CellIndices:
    return [
        [(indices[triple.subject], indices[triple.object], triple.relation) for triple in window]
        for window, indices in zip(triples, entity_indices, strict=True)
    ]
