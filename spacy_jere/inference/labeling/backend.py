"""Running a teacher with the input, output and resuming of `extract`."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from hashlib import sha256
from itertools import batched

from ...data.io.streams import STANDARD_STREAM
from ...data.readers.documents.entries import Document, Entry
from ..backends.local import HashingReader, LocalBackend, ProcessedChunk
from ..checkpoint import FingerprintError, OutputCheckpoint, create_mismatch_error
from ..fingerprints import compute_options_fingerprint
from ..worker import ChunkResult, encode_rejects
from .base import Teacher
from .cache import LabelCache, open_label_cache
from .records import count_labels, encode_records

CACHE_SUFFIX = ".cache"


@dataclass(frozen=True, kw_only=True)
class TeacherBackend(LocalBackend):
    """Writes a record with the labels of `teacher` for each passage of `source`."""

    teacher: Teacher

    def _compute_fingerprint(self) -> str:
        digest = sha256(self.teacher.compute_fingerprint().encode()).hexdigest()
        return f"label {digest} {compute_options_fingerprint(self.input_options)}"

    def _resume_output(self, fingerprint: str) -> tuple[OutputCheckpoint, HashingReader]:
        try:
            return super()._resume_output(fingerprint)
        except FingerprintError as error:
            settings = "teacher, schema, option, format or field"
            raise create_mismatch_error(self.output, settings) from error

    def _process_chunks(self, reader: HashingReader) -> Iterator[ProcessedChunk]:
        with ExitStack() as stack:
            labeler: Teacher | LabelCache = self.teacher
            if self.teacher.is_billed and self.output != STANDARD_STREAM:
                path = self.output.with_name(self.output.name + CACHE_SUFFIX)
                labeler = stack.enter_context(open_label_cache(path, self.teacher))
            for entries in batched(reader.entries, self.teacher.chunk_size):
                result = self._label_chunk(labeler, entries)
                yield result, reader.get_position(), self.source.position

    def _label_chunk(self, labeler: Teacher | LabelCache, entries: Sequence[Entry]) -> ChunkResult:
        passages = [entry for entry in entries if isinstance(entry, Document)]
        all_labels = labeler.label_texts([passage.text for passage in passages]) if passages else []
        records = encode_records(passages, all_labels, self.teacher.name)
        reject_counts = Counter({"rejects": len(entries) - len(passages)})
        counts = sum(map(count_labels, all_labels), reject_counts)
        return ChunkResult(records, encode_rejects(entries), +counts)
