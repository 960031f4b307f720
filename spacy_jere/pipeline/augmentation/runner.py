"""Application of the augmenters: converts windows to passages and back."""

from collections import Counter
from collections.abc import Sequence

from spacy.tokens import Doc

from ...heads.base import Target
from ...ml.encoders.base import Encoder, Window
from ...ml.encoders.tokenization import get_encoder_words
from ...ml.encoders.transformer import TransformerEncoder
from ..counters import UNAUGMENTED
from . import Augmenter, Lexicon, Passage


class AugmentationRunner:
    """Applies `augmenters` to training batches, and maintains their lexicon."""

    def __init__(self, augmenters: Sequence[Augmenter], encoder: Encoder) -> None:
        self._augmenters = augmenters
        # A shared transformer encodes the text before the extractor can augment it.
        self._encoder = encoder if isinstance(encoder, TransformerEncoder) else None
        self._lexicon = Lexicon(self._list_encoder_words)

    def observe(
        self, docs: Sequence[Doc], windows: Sequence[Window], targets: Sequence[Target]
    ) -> list[Passage]:
        """Convert `windows` to passages, add them to the lexicon, and return them."""
        doc_words = [get_encoder_words(doc) for doc in docs]
        passages = [
            Passage(_get_window_words(doc_words[window.doc], window), target)
            for window, target in zip(windows, targets, strict=True)
        ]
        self._lexicon.observe(passages)
        return passages

    def apply(
        self,
        docs: Sequence[Doc],
        windows: list[Window],
        targets: list[Target],
        counts: Counter[str],
    ) -> tuple[list[Window], list[Target]]:
        """Return the augmented windows and targets.

        The batch is returned unchanged, and counted in `counts`, if the encoder is shared or
        cannot encode an augmented passage completely.
        """
        if not self._augmenters:
            return windows, targets
        if self._encoder:
            passages: Sequence[Passage] = self.observe(docs, windows, targets)
            for augmenter in self._augmenters:
                passages = augmenter(passages, self._lexicon)
            passage_pieces = self._encoder.split_words([passage.words for passage in passages])
            max_pieces = self._encoder.max_pieces
            if all(
                0 < len(pieces.tokens) == len(passage.words) and len(pieces.ids) <= max_pieces
                for pieces, passage in zip(passage_pieces, passages, strict=True)
            ):
                augmented_windows = [
                    Window(0, pieces, 0, len(pieces.tokens)) for pieces in passage_pieces
                ]
                return augmented_windows, [passage.target for passage in passages]
        counts[UNAUGMENTED] += 1
        return windows, targets

    def _list_encoder_words(self) -> list[str]:
        return self._encoder.word_pieces.list_whole_words() if self._encoder else []


def _get_window_words(doc_words: list[str], window: Window) -> tuple[str, ...]:
    return tuple(doc_words[i] for i in window.pieces.tokens[window.start : window.end].tolist())
