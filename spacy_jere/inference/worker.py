"""A loaded pipeline that converts chunks of entries into output lines."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from dataclasses import replace
from typing import Any, NamedTuple

from ..data.readers.documents.entries import MAX_CHARACTERS, Document, Entry, Reject
from ..devices import activate_device
from ..graph.resolution.document import to_resolved_record
from ..pipeline.extractor import find_extractors
from ..pipeline.loading import load_pipeline

# spaCy's tokenizer caches nothing in a memory zone, so this many lexemes are added outside one.
_PERSISTENT_LEXEME_COUNT = 20_000


class WorkerConfig(NamedTuple):
    """What each process needs to load the pipeline."""

    model: str
    threshold: float | None = None
    gpu: str = "auto"
    coreference: bool = True  # `False` overrides the extractors' setting


class ChunkResult(NamedTuple):
    """The output of one chunk.

    Attributes:
        records: A JSON line for each document.
        rejects: A JSON line for each rejected record.
        counts: `documents`, `triples`, `rejects` and the extractors' counters, without zeros.
    """

    records: bytes
    rejects: bytes
    counts: Counter[str]


class Worker:
    """Runs a pipeline over chunks, with a bounded vocabulary."""

    def __init__(self, config: WorkerConfig) -> None:
        activate_device(config.gpu)
        self._nlp = load_pipeline(config.model, threshold=config.threshold)
        if not config.coreference:
            for extractor in find_extractors(self._nlp):
                extractor.settings = replace(extractor.settings, coreference=False)
        self._nlp.max_length = MAX_CHARACTERS
        self._max_vocab_size = len(self._nlp.vocab) + _PERSISTENT_LEXEME_COUNT

    def process_chunk(self, entries: Sequence[Entry]) -> ChunkResult:
        nlp, counts = self._nlp, Counter[str]()
        documents = [entry for entry in entries if isinstance(entry, Document)]
        reject_count = len(entries) - len(documents)
        for extractor in find_extractors(nlp):
            counts.subtract(extractor.counts)
        with nlp.memory_zone() if len(nlp.vocab) > self._max_vocab_size else nullcontext():
            docs = nlp.pipe(document.text for document in documents)
            records = [
                to_resolved_record(doc, document.id)
                for doc, document in zip(docs, documents, strict=True)
            ]
        for extractor in find_extractors(nlp):
            counts.update(extractor.counts)
        triple_count = sum(len(record["triples"]) for record in records)
        counts.update({"documents": len(records), "triples": triple_count, "rejects": reject_count})
        return ChunkResult(encode_lines(records), encode_rejects(entries), +counts)


def encode_rejects(entries: Iterable[Entry]) -> bytes:
    """Return the lines of a `.rejects` file for the rejects among `entries`."""
    return encode_lines(
        {"place": entry.location, "cause": entry.cause, "record": entry.record}
        for entry in entries
        if isinstance(entry, Reject)
    )


def encode_lines(values: Iterable[Any]) -> bytes:
    text = "".join(json.dumps(value, ensure_ascii=False, default=str) + "\n" for value in values)
    for separator in "\x85\u2028\u2029":  # `str.splitlines` splits at these too
        text = text.replace(separator, f"\\u{ord(separator):04x}")
    # UTF-8 cannot encode a lone surrogate, and `backslashreplace` gives its JSON escape.
    return text.encode(errors="backslashreplace")
