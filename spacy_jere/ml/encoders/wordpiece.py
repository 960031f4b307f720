"""The base class of encoders that tokenize their input into word pieces."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy
from spacy.tokens import Doc
from thinc.api import Optimizer
from torch import Tensor

from ...heads.base import Words
from ...heads.tensors import to_device
from .base import Encoder, Pieces, Window
from .tokenization import WordPieceTokenizer, get_encoder_words


class PieceBatch(NamedTuple):
    """A padded batch of B windows of P pieces, including the special pieces.

    Attributes:
        ids: [B, P], the piece ids.
        capitals: [B, P], 1 for the pieces of capitalized words and else 0.
        mask: [B, P], False on padding.
    """

    ids: numpy.ndarray
    capitals: numpy.ndarray
    mask: numpy.ndarray


class WordPieceEncoder(Encoder):
    """Builds padded batches of pieces, and selects each word's first and last piece vector."""

    @property
    @abstractmethod
    def word_pieces(self) -> WordPieceTokenizer:
        """The encoder's tokenizer."""

    @abstractmethod
    def encode_pieces(self, batch: PieceBatch) -> Tensor:
        """Return the [pieces, D] vectors of the unpadded pieces of `batch`, in row-major order."""

    @property
    def max_pieces(self) -> int:
        return self.word_pieces.max_pieces

    def split(self, docs: Sequence[Doc]) -> list[Pieces]:
        return self.split_words([get_encoder_words(doc) for doc in docs])

    def split_words(self, texts: Sequence[Sequence[str]]) -> list[Pieces]:
        """Split each of `texts`, a sequence of words as in `get_encoder_words`, into pieces."""
        return self.word_pieces.split(texts, natural_spacing=self.natural_spacing)

    def finish_update(self, sgd: Optimizer) -> None:
        """Do nothing: Thinc manages none of the parameters."""

    def embed(
        self, windows: Sequence[Window], encode: Callable[[PieceBatch], Tensor] | None = None
    ) -> Words:
        """Encode B `windows` as [B, T, D] word vectors, with `encode` or else `encode_pieces`."""
        tokenizer = self.word_pieces
        n_prefix, n_suffix = len(tokenizer.prefix_ids), len(tokenizer.suffix_ids)
        sizes = [n_prefix + window.size + n_suffix for window in windows]
        word_counts = [window.end - window.start for window in windows]
        ids = numpy.full((len(windows), max(sizes)), tokenizer.padding_id)
        ids[:, :n_prefix] = tokenizer.prefix_ids
        capitals = numpy.zeros_like(ids)
        boundaries = numpy.zeros((2, len(windows), max(word_counts)), dtype=numpy.int64)
        piece_offset = 0
        for i, (window, size) in enumerate(zip(windows, sizes, strict=True)):
            ids[i, n_prefix : size - n_suffix], capitals[i, n_prefix : size - n_suffix] = (
                window.ids.T
            )
            ids[i, size - n_suffix : size] = tokenizer.suffix_ids
            offsets = window.offsets + (piece_offset + n_prefix)
            boundaries[:, i, : word_counts[i]] = offsets[:-1], offsets[1:] - 1
            piece_offset += size

        batch = PieceBatch(ids, capitals, _build_length_mask(sizes))
        vectors = (encode or self.encode_pieces)(batch).float()
        indices = to_device(boundaries.ravel(), vectors.device)
        first, last = vectors.index_select(0, indices).view(*boundaries.shape, -1)
        return Words(first, last, to_device(_build_length_mask(word_counts), vectors.device))


def _build_length_mask(lengths: list[int]) -> numpy.ndarray:
    return numpy.arange(max(lengths)) < numpy.array(lengths)[:, None]
