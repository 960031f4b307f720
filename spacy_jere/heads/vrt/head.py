"""The VRT head: parallel teacher forcing in training, and a batched loop in prediction."""

from collections.abc import Callable, Sequence
from functools import partial

import torch
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

from ..base import Candidates, Decoded, Head, HeadShape, IndexedTriple, Target, Words
from ..candidates import match_candidates
from ..entities import Entities, SpanMatrix, build_entity_masks, select_reported_entities
from ..losses import summed_cross_entropy
from .decoder import Decoder, KeyValueCache
from .layouts import DecoderTokens, SlotLayout
from .taggers import SlotTagger, StepTargets
from .tags import decode_triple, is_triple
from .teacher_forcing import collate_steps, generate_steps

# Decoding a window of n words takes at most n + EXTRA_STEPS steps.
EXTRA_STEPS = 16
# Steps with more tokens than this in total are trained in chunks, with gradient checkpointing.
MAX_CHUNK_TOKENS = 32_768
ENTITY_SCORER_SIZE = 128


class VRT(Head):
    """The insertion-based head of VRT equations 2 to 10.

    Args:
        shape: The head's dimensions.
        layout: Builds the decoder's input layer. It is called as `layout(shape, size=size)`.
        tagger: Builds the decoder's output layer. It is called as `tagger(shape, size=size)`.
        size: W, the decoder's width. It must be a multiple of 8.
        layers: The number of decoder layers.
        cross_attention: Whether the decoder attends to the encoder's vectors (equation 8).
        entity_threshold: The minimum entity score of an argument, or None for no entity scorer.
    """

    def __init__(
        self,
        shape: HeadShape,
        *,
        layout: Callable[..., SlotLayout],
        tagger: Callable[..., SlotTagger],
        size: int,
        layers: int,
        cross_attention: bool,
        entity_threshold: float | None,
    ) -> None:
        super().__init__()
        self.dropout = nn.Dropout()
        self.layout = layout(shape, size=size)
        self.decoder = Decoder(
            size=size, layers=layers, encoder_width=shape.width, cross_attention=cross_attention
        )
        self.tagger = tagger(shape, size=size)
        self.entities = (
            None if entity_threshold is None else SpanMatrix(shape, size=ENTITY_SCORER_SIZE)
        )
        self.entity_threshold = entity_threshold or 0.0

    def compute_loss(self, words: Words, targets: Sequence[Target]) -> Tensor:
        """Return the tagging loss (equation 10) of all steps, plus the entity scorer's loss.

        The arguments are those of `Head.compute_loss`.
        """
        words = words.through(self.dropout)
        loss = self._compute_tagging_loss(words, targets)
        if self.entities is None:
            return loss
        return loss + summed_cross_entropy(
            self.entities(words), *build_entity_masks(words, targets)
        )

    def decode(
        self, words: Words, threshold: float, candidates: Candidates = None
    ) -> list[Decoded]:
        """Section III B: predict one triple per step, then filter the triples by their arguments.

        The parameters are those of `Head.decode`.
        """
        decoded = self._decode_steps(words, threshold)
        if self.entities is None or candidates is not None:
            return match_candidates(decoded, candidates)
        # The softmax is normalized per step, so out-of-domain text can score a non-entity highly.
        span_scores = self.entities(words).sigmoid()
        entities, entity_overflow = Entities.above(span_scores, self.entity_threshold, words)
        return [
            Decoded(
                {
                    triple: score
                    for triple, score in window.scores.items()
                    if triple.subject in entity_scores and triple.object in entity_scores
                },
                window.overflowed or overflowed,
                select_reported_entities(entity_scores),
            )
            for window, entity_scores, overflowed in zip(
                decoded, entities.scored(span_scores), entity_overflow.tolist(), strict=True
            )
        ]

    def _compute_tagging_loss(self, words: Words, targets: Sequence[Target]) -> Tensor:
        compute_slot_states, initial_length = self._prepare_decoder(words)
        steps = [step for i, target in enumerate(targets) for step in generate_steps(i, target)]
        if not steps:
            return 0 * words.first.sum()  # a constant would have no backward pass

        def compute_chunk_loss(
            window_indices: Tensor, previous_rows: Tensor, step_targets: StepTargets
        ) -> Tensor:
            slots = compute_slot_states(window_indices, previous_rows)
            return self.tagger.compute_loss(slots, step_targets)

        steps.sort(key=lambda step: len(step.previous_rows))
        max_length = initial_length + 4 * len(steps[-1].previous_rows)
        chunk_size = max(1, MAX_CHUNK_TOKENS // max_length)
        chunks = [
            collate_steps(steps[i : i + chunk_size], words.mask.device)
            for i in range(0, len(steps), chunk_size)
        ]
        if len(chunks) == 1:
            return compute_chunk_loss(*chunks[0])
        # `checkpoint` restores the dropout RNG state only for the devices of its tensor arguments.
        losses = [checkpoint(compute_chunk_loss, *chunk, use_reentrant=False) for chunk in chunks]
        return torch.stack(losses).sum()

    def _decode_steps(self, words: Words, threshold: float) -> list[Decoded]:
        """Run the decoding loop. `threshold` filters the result and does not affect the steps."""
        compute_slot_states, _ = self._prepare_decoder(words)
        step_limits = (EXTRA_STEPS + words.mask.sum(1)).tolist()
        scores: list[dict[IndexedTriple, float]] = [{} for _ in step_limits]
        overflowed = set()
        window_indices = torch.arange(len(step_limits), device=words.mask.device)
        previous_rows = window_indices.new_zeros(len(window_indices), 0, 5)
        while len(window_indices):
            slots = compute_slot_states(window_indices, previous_rows)
            rows, row_scores, continue_mask = self.tagger.predict_step(slots)
            columns = (window_indices, rows, is_triple(rows), row_scores, continue_mask)
            predictions = zip(*(column.tolist() for column in columns), strict=True)
            unfinished = []
            for i, (window, row, has_triple, score, should_continue) in enumerate(predictions):
                if not has_triple or (triple := decode_triple(row)) in scores[window]:
                    continue
                scores[window][triple] = score
                if should_continue and len(scores[window]) == step_limits[window]:
                    overflowed.add(window)
                elif should_continue:
                    unfinished.append(i)
            window_indices = window_indices[unfinished]
            previous_rows = torch.cat([previous_rows, rows.unsqueeze(1)], dim=1)[unfinished]
        return [
            Decoded(
                {triple: score for triple, score in triples.items() if score >= threshold},
                i in overflowed,
            )
            for i, triples in enumerate(scores)
        ]

    def _prepare_decoder(
        self, words: Words
    ) -> tuple[Callable[[Tensor, Tensor], DecoderTokens], int]:
        """Return `_compute_slot_states` bound to `words`, and the first step's sequence length."""
        tokens, n_slots = self.layout.embed_words(words), words.mask.shape[1] + 1
        compute_slot_states = partial(
            self._compute_slot_states, tokens, self.decoder.project_keys_values(words), n_slots
        )
        return compute_slot_states, tokens.mask.shape[1]

    def _compute_slot_states(
        self,
        initial_tokens: DecoderTokens,
        encoder_caches: list[KeyValueCache],
        n_slots: int,
        window_indices: Tensor,
        previous_rows: Tensor,
    ) -> DecoderTokens:
        tokens = self.layout.insert_tags(
            initial_tokens.select_windows(window_indices), previous_rows
        )
        caches = [cache.select_windows(window_indices) for cache in encoder_caches]
        return self.decoder(tokens, caches, n_slots=n_slots)
