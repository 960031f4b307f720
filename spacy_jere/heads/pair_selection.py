"""Multi-instance learning: selection of the mention pair that represents an entity pair."""

from collections.abc import Sequence

import torch
from torch import Tensor

from .base import Mention, Target


def select_best_pairs(
    logits: Tensor,
    loss_mask: Tensor,
    mentions: Sequence[Sequence[Mention]],
    targets: Sequence[Target],
) -> Tensor:
    """Restrict `loss_mask` to the highest-scoring mention pair of each entity pair and relation.

    That pair decides whether a triple between the two entities is predicted. A mention that is not
    in its target's `clusters` is an entity by itself.

    Args:
        logits: [B, E, E, R], indexed by subject, object and relation.
        loss_mask: [B, E, E, R], True for the cells that can be selected.
        mentions: The mentions of each window, at most E, in the order of `logits`.
        targets: The gold annotations of each of the B windows.

    Returns:
        The selected cells, [B, E, E, R]. Cells with equal highest logits are all selected.
    """
    if not any(target.clusters for target in targets):
        return loss_mask
    mention_count = logits.shape[1]
    entity_ids = torch.tensor(
        [
            [*_list_entity_ids(window, target), *range(len(window), mention_count)]
            for window, target in zip(mentions, targets, strict=True)
        ],
        device=logits.device,
    )
    scores = logits.detach().masked_fill(~loss_mask, -torch.inf).flatten(1, 2)
    pair_ids = entity_ids.unsqueeze(2) * mention_count + entity_ids.unsqueeze(1)
    pair_ids = pair_ids.flatten(1).unsqueeze(-1).expand_as(scores)
    maxima = scores.scatter_reduce(1, pair_ids, scores, "amax").gather(1, pair_ids)
    # A NaN logit stays selected, so that the loss reports the divergence.
    return loss_mask & ~(scores < maxima).view_as(loss_mask)


def _list_entity_ids(mentions: Sequence[Mention], target: Target) -> list[int]:
    """Return, for each of `mentions`, the index of the first one in the same cluster."""
    ids: dict[Mention, int] = {}
    return [ids.setdefault(target.clusters.get(m, m), i) for i, m in enumerate(mentions)]
