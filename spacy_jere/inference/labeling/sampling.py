"""Drawing the sample of a corpus that a teacher labels for `train`."""

import heapq
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from hashlib import sha256

from ...data.readers.documents.entries import Document, Reject
from ...errors import JereError
from ...progress import track_progress
from .passages import Passage, PassageSource, normalize_passage

# A split keeps a document's passages together, so it cannot hold out a part of a larger one.
_MAX_DOCUMENT_FRACTION = 0.05


@dataclass(frozen=True)
class Sample:
    """The result of `draw_sample`.

    Attributes:
        passages: The passages to label, in input order.
        available_count: The number of passages in the corpus, including duplicates.
        has_reached_limit: Whether the corpus has more distinct passages than the limit.
        rejects: The records that could not be read.
        counts: The nonzero numbers of texts that were left out, by cause.
    """

    passages: list[Document]
    available_count: int
    has_reached_limit: bool
    rejects: list[Reject]
    counts: Counter[str]


def draw_sample(source: PassageSource, limit: int, seed: int, gold_texts: Iterable[str]) -> Sample:
    """Draw at most `limit` distinct passages uniformly, and drop those that overlap `gold_texts`.

    The sample has the smallest hashes, so a higher `limit` only adds passages to it.

    Raises:
        JereError: If no passage remains.
    """
    heap: list[tuple[int, int, Document]] = []
    keys: set[int] = set()
    rejects, available_count, has_reached_limit = [], 0, False
    for entry in track_progress(source.entries(), unit=" texts"):
        if isinstance(entry, Reject):
            rejects.append(entry)
            continue
        available_count += 1
        key = int.from_bytes(sha256(f"{seed} {normalize_passage(entry.text)}".encode()).digest())
        if key not in keys:
            keys.add(key)
            heapq.heappush(heap, (-key, available_count, entry))
        if len(heap) > limit:
            keys.remove(-heapq.heappop(heap)[0])
            has_reached_limit = True
    compute_keys = source.splitter.compute_overlap_keys
    gold_keys = {key for text in gold_texts for key in compute_keys(text)}
    passages = [
        passage
        for _, _, passage in sorted(heap, key=lambda item: item[1])
        if not gold_keys or gold_keys.isdisjoint(compute_keys(passage.text))
    ]
    if not passages:
        if rejects and not heap:
            raise rejects[0].to_error()
        condition = " that is not in the annotated data" if heap else ""
        raise JereError(f"{source.source} has no text{condition}. Pass other raw texts.")
    counts = {
        "duplicate_texts": 0 if has_reached_limit else available_count - len(heap),
        "texts_that_overlap_the_gold": len(heap) - len(passages),
        **source.get_counts(),
    }
    return Sample(
        _detach_large_documents(passages),
        available_count,
        has_reached_limit,
        rejects,
        +Counter(counts),
    )


def _detach_large_documents(passages: list[Document]) -> list[Document]:
    counts = Counter(p.document_id for p in passages if isinstance(p, Passage))
    max_count = _MAX_DOCUMENT_FRACTION * len(passages)
    return [
        Document(*p) if isinstance(p, Passage) and counts[p.document_id] > max_count else p
        for p in passages
    ]
