"""Batching by size, to minimize padding and bound memory."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence


def make_sorted_batches(
    sizes: Sequence[int], budget: int, max_items: int = sys.maxsize
) -> list[list[int]]:
    """Group item indices into batches by descending size.

    Args:
        sizes: The size of each item.
        budget: The maximum padded size of a batch. A larger item forms a batch of one.
        max_items: The maximum number of items in a batch.

    Returns:
        The indices into `sizes` of each batch.
    """
    batches: list[list[int]] = []
    remaining_capacity = 0
    for i in sorted(range(len(sizes)), key=sizes.__getitem__, reverse=True):
        if remaining_capacity <= 0:
            batches.append([])
            remaining_capacity = min(max_items, budget // max(sizes[i], 1))
        batches[-1].append(i)
        remaining_capacity -= 1
    return batches


def iter_chunks[T](
    stream: Iterable[T], *, max_items: int, max_size: int, size: Callable[[T], int]
) -> Iterator[list[T]]:
    """Yield consecutive chunks, each once it has `max_items` items or a total of `max_size`."""
    chunk: list[T] = []
    chunk_size = 0
    for item in stream:
        chunk.append(item)
        chunk_size += size(item)
        if len(chunk) >= max_items or chunk_size >= max_size:
            yield chunk
            chunk, chunk_size = [], 0
    if chunk:
        yield chunk
