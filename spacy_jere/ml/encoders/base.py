"""The interface of an encoder, embedded or shared, and its input types."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import NamedTuple

import numpy
from spacy.tokens import Doc
from thinc.api import Model, Optimizer
from torch import nn

from ...heads.base import Mention, Words


class Pieces(NamedTuple):
    """A Doc split into word pieces. A word is a token that has at least one piece.

    Attributes:
        tokens: [words], each word's token index in the Doc.
        offsets: [words + 1], each word's start index in `ids`, then the number of pieces.
        ids: [pieces, ...], the encoder's input for each piece.
        shortened: The number of words that were truncated to their leading and trailing pieces.
        unread: The number of words for which a shared encoder produced no vector.
    """

    tokens: numpy.ndarray
    offsets: numpy.ndarray
    ids: numpy.ndarray
    shortened: int = 0
    unread: int = 0


class Window(NamedTuple):
    """A contiguous range of a Doc's words that is encoded as one sequence.

    Attributes:
        doc: The Doc's index in its batch.
        pieces: The pieces of the whole Doc.
        start: The index of the first word.
        end: The index after the last word.
        cuts_start: Whether `start` is inside a sentence.
        cuts_end: Whether `end` is inside a sentence.
    """

    doc: int
    pieces: Pieces
    start: int
    end: int
    cuts_start: bool = False
    cuts_end: bool = False

    def contains_uncut(self, *mentions: Mention) -> bool:
        """Return whether all `mentions` are in the window and touch no mid-sentence boundary."""
        first, end = self.cuts_start, self.end - self.start - self.cuts_end
        return all(first <= mention.start and mention.end <= end for mention in mentions)

    @property
    def size(self) -> int:
        """The number of pieces."""
        return self.pieces.offsets.item(self.end) - self.pieces.offsets.item(self.start)

    @property
    def offsets(self) -> numpy.ndarray:
        """[words + 1], each word's start index in `ids`, then `size`."""
        return self.pieces.offsets[self.start : self.end + 1] - self.pieces.offsets[self.start]

    @property
    def ids(self) -> numpy.ndarray:
        """[size, ...], the window's slice of `pieces.ids`."""
        return self.pieces.ids[self.pieces.offsets[self.start] : self.pieces.offsets[self.end]]


class EncoderPass(NamedTuple):
    """The callbacks of one forward and backward pass over a batch of Docs.

    Attributes:
        embed: Encodes B windows of the Docs as [B, T, D] word vectors.
        backprop: Must be called once, after `backward` on the losses of all windows.
    """

    embed: Callable[[Sequence[Window]], Words]
    backprop: Callable[[], object]


class Encoder(ABC):
    """An adapter from a Thinc layer to the word vectors that a head takes.

    Args:
        layer: The layer that holds and serializes the weights.

    Attributes:
        natural_spacing: Whether word pieces encode a space only where the text has one. The
            extractor saves this, and it is False for one that was saved in format 1.
    """

    natural_spacing = False

    def __init__(self, layer: Model) -> None:
        self.layer = layer

    @abstractmethod
    def initialize(self, sample: list[Doc]) -> int:
        """Load or initialize the weights, inferring shapes from `sample`, and return the width."""

    @property
    @abstractmethod
    def max_pieces(self) -> int:
        """The maximum window size, in pieces, that is encoded without truncation."""

    @abstractmethod
    def split(self, docs: Sequence[Doc]) -> list[Pieces]:
        """Split each of `docs` into pieces."""

    @abstractmethod
    def read(self, docs: Sequence[Doc], *, is_train: bool) -> EncoderPass:
        """Start a pass over `docs`, in training mode if `is_train`."""

    @abstractmethod
    def get_trained_parameters(self) -> list[nn.Parameter]:
        """Return the PyTorch parameters to optimize together with the head's."""

    @property
    def is_asynchronous(self) -> bool:
        """Whether `embed` returns before its device has computed the vectors."""
        return False

    def repair_overflow(self, windows: Sequence[Window], words: Words) -> Words:
        """Return `words`, the vectors of `windows`, recomputed if half precision overflowed."""
        return words

    def limit_head_threads(self, n_windows: int) -> AbstractContextManager[None]:
        """Return a context for predicting `n_windows`, for encoders with a separate thread pool."""
        return nullcontext()

    def write_files(self, directory: Path) -> AbstractContextManager[None]:
        """Return a context for saving `layer`, in which it can write files to `directory`."""
        return nullcontext()

    def read_files(self, directory: Path) -> AbstractContextManager[None]:
        """Return a context for loading `layer` from what `write_files` saved."""
        return nullcontext()

    def require_trainable(self) -> None:  # noqa: B027
        """Raise `JereError` if the encoder is inference-only."""

    @property
    def default_rate(self) -> float:
        """The encoder's default learning rate, as a multiple of the optimizer's."""
        return 1.0

    @abstractmethod
    def finish_update(self, sgd: Optimizer) -> None:
        """Update the parameters that Thinc manages: those not in `get_trained_parameters`."""
