"""Grouping input entries into chunks, the unit of work and of checkpointing."""

from collections.abc import Iterable, Iterator

from ..batching import iter_chunks
from ..data.readers.documents.entries import Document, Entry

# Ray's shards are numbered by chunk, so other limits would corrupt a resumed output.
MAX_CHUNK_ENTRIES, _MAX_CHUNK_CHARACTERS = 1000, 400_000


def iter_entry_chunks(entries: Iterable[Entry]) -> Iterator[list[Entry]]:
    return iter_chunks(
        entries, max_items=MAX_CHUNK_ENTRIES, max_size=_MAX_CHUNK_CHARACTERS, size=_count_characters
    )


def _count_characters(entry: Entry) -> int:
    return len(entry.text if isinstance(entry, Document) else str(entry.record))
