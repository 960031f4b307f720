"""Recovery from batches that do not fit in memory."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import torch
from spacy.util import logger

from ..batching import make_sorted_batches
from ..errors import JereError
from .encoders.base import Window

# The indices of the windows in each batch, longest first
type Batches = list[list[int]]


class BatchMemoryError(JereError):
    """An allocation failed in PyTorch."""


@contextmanager
def translate_memory_error() -> Iterator[None]:
    """Re-raise PyTorch's allocation failures as a `BatchMemoryError` that names the settings."""
    try:
        yield
    except RuntimeError as error:
        # PyTorch raises OutOfMemoryError on a GPU, but a plain RuntimeError on the CPU.
        if not isinstance(error, torch.cuda.OutOfMemoryError) and "CPUAllocator" not in str(error):
            raise
        raise BatchMemoryError(
            "A batch did not fit in memory. Lower the component's batch_pieces or window, "
            "or use a smaller encoder."
        ) from error


class BatchLimit:
    """A limit on `batch_pieces`, which is halved until the batches fit in memory."""

    def __init__(self) -> None:
        self._max_pieces = sys.maxsize

    def make_batches(self, windows: Sequence[Window], batch_pieces: int) -> Batches:
        """Group `windows` by size, within `batch_pieces` and the limit."""
        sizes = [window.size for window in windows]
        return make_sorted_batches(sizes, min(batch_pieces, self._max_pieces))

    def run_batches[T](
        self,
        windows: Sequence[Window],
        batch_pieces: int,
        run: Callable[[Batches], T],
        reset: Callable[[], None] | None,
    ) -> T:
        """Return the result of `run` on the batches of `windows`, retrying with smaller ones.

        Args:
            windows: The windows to batch.
            batch_pieces: The maximum padded size of a batch.
            run: Processes all batches.
            reset: Undoes an interrupted `run`. With `None`, it is not retried.

        Raises:
            BatchMemoryError: If a single window does not fit, or `reset` is `None`.
        """
        retry_pieces = None
        while True:
            batches = self.make_batches(windows, retry_pieces or batch_pieces)
            try:
                with translate_memory_error():
                    result = run(batches)
                break
            except BatchMemoryError:
                sizes = [len(batch) * windows[batch[0]].size for batch in batches if len(batch) > 1]
                if reset is None or not sizes:
                    raise
                reset()
                retry_pieces = max(sizes) // 2
        if retry_pieces:
            self._max_pieces = retry_pieces
            logger.warning("Out of memory: continuing with batch_pieces = %d.", retry_pieces)
        return result
