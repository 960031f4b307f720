"""VRT with a verification stage, which rejects triples that the text does not support."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from torch import Tensor

from ..base import Candidates, Decoded, HeadShape, Target, Words
from ..entities import SpanMatrix
from ..ergm import ERGM
from ..losses import summed_cross_entropy
from ..negatives import NegativeSampler
from ..pairs import PairMLP
from .head import ENTITY_SCORER_SIZE, VRT

_NEGATIVE_SPAN_COUNT = 5


class VerifiedVRT(VRT):
    """VRT whose triples are rescored by ERGM's entity and pairing stages.

    The tagger's softmaxes only rank the spans and the relations, so they are confident on text that
    states none of them. The verifier has an independent sigmoid for each pair and relation.

    Args:
        shape: The head's dimensions.
        entity_threshold: The minimum entity score of an argument.
        verifier_size: The width of the verifier's `PairMLP`.
        **decoder_options: The other parameters of `VRT`.
    """

    def __init__(
        self,
        shape: HeadShape,
        *,
        entity_threshold: float,
        verifier_size: int,
        **decoder_options: Any,
    ) -> None:
        super().__init__(shape, entity_threshold=None, **decoder_options)
        self.verifier = ERGM(
            shape,
            entity_scorer=partial(SpanMatrix, size=ENTITY_SCORER_SIZE),
            pair_scorer=partial(PairMLP, size=verifier_size),
            negative_sampler=NegativeSampler(count=_NEGATIVE_SPAN_COUNT, rate=1, hard=True),
            entity_threshold=entity_threshold,
            attention=None,
            relation_threshold=None,
            loss=summed_cross_entropy,
        )

    def compute_loss(self, words: Words, targets: Sequence[Target]) -> Tensor:
        """Return the sum of the tagging loss and the verifier's loss.

        The arguments are those of `Head.compute_loss`.
        """
        return super().compute_loss(words, targets) + self.verifier.compute_loss(words, targets)

    def decode(
        self, words: Words, threshold: float, candidates: Candidates = None
    ) -> list[Decoded]:
        """Score each tagged triple by the product of the tagger's and the verifier's probability.

        The arguments are those of `Head.decode`.
        """
        # A product reaches `threshold` only if both factors do.
        tagged_windows = super().decode(words, threshold, candidates)
        verified_windows = self.verifier.decode(words, threshold, candidates)
        return [
            Decoded(
                {
                    triple: product
                    for triple, score in tagged.scores.items()
                    if triple in verified.scores
                    and (product := score * verified.scores[triple]) >= threshold
                },
                tagged.overflowed or verified.overflowed,
                verified.entities,
            )
            for tagged, verified in zip(tagged_windows, verified_windows, strict=True)
        ]
