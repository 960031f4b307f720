"""The training batcher."""

import random
from collections.abc import Callable, Iterable, Iterator
from functools import partial

from spacy.training import Example
from spacy.util import minibatch, registry

from ..batching import make_sorted_batches
from ..errors import check_minimum

# Examples are sorted within a buffer of this size, so a streamed corpus needs bounded memory.
_BUFFER_SIZE = 8192


@registry.batchers("spacy_jere.batch_by_length.v1")
def make_batcher(
    size: int = 8, max_tokens: int = 2000
) -> Callable[[Iterable[Example]], Iterator[list[Example]]]:
    """Create a batcher that groups examples of similar length and shuffles the batches.

    Args:
        size: The maximum number of examples in a batch.
        max_tokens: The maximum number of tokens in a batch. A longer example is a batch by itself.

    Returns:
        The function for `training.batcher`.
    """
    check_minimum("training.batcher.size", size, 1)
    return partial(_batch_by_length, size=size, max_tokens=max_tokens)


def _batch_by_length(
    examples: Iterable[Example], *, size: int, max_tokens: int
) -> Iterator[list[Example]]:
    for buffer in minibatch(examples, _BUFFER_SIZE):
        batches = make_sorted_batches([len(example) for example in buffer], max_tokens, size)
        random.shuffle(batches)
        for batch in batches:
            yield [buffer[i] for i in batch]
