"""Extraction on this machine, to one JSON Lines file or to standard output."""

import multiprocessing
import os
import signal
import sys
import threading
from collections import Counter
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import cache, partial
from hashlib import sha256
from itertools import islice
from multiprocessing.sharedctypes import Synchronized
from pathlib import Path
from typing import NamedTuple

import torch

from ...data.io.progress import get_progress_path
from ...data.io.streams import STANDARD_STREAM, get_content_suffix
from ...data.readers.documents.entries import Entry
from ...data.readers.documents.source import DocumentSource
from ...errors import JereError
from ...files import check_outside_sources, lock_output
from ..checkpoint import (
    InputPosition,
    OutputCheckpoint,
    ResumeError,
    create_mismatch_error,
    get_rejects_path,
)
from ..chunking import iter_entry_chunks
from ..devices import list_worker_gpus
from ..fingerprints import compute_model_fingerprint, compute_options_fingerprint, encode_entry
from ..worker import ChunkResult, Worker, WorkerConfig
from .base import Backend, ProgressUpdate


class _Chunk(NamedTuple):
    entries: list[Entry]
    end: InputPosition
    byte_offset: int


type ProcessedChunk = tuple[ChunkResult, InputPosition, int]


class HashingReader:
    """Reads entries and hashes them, so that even a pipe can be compared with an earlier input."""

    def __init__(self, source: DocumentSource) -> None:
        self._source, self._digest, self._entry_count = source, sha256(), 0
        self.entries = map(self._hash_entry, source.entries())

    def get_position(self) -> InputPosition:
        digest = self._digest.hexdigest() if self._entry_count else ""
        return InputPosition(entry_count=self._entry_count, digest=digest)

    def skip_entries(self, entry_count: int) -> None:
        for _ in islice(self.entries, entry_count):
            pass

    def iter_chunks(self) -> Iterator[_Chunk]:
        for entries in iter_entry_chunks(self.entries):
            yield _Chunk(entries, self.get_position(), self._source.position)

    def _hash_entry(self, entry: Entry) -> Entry:
        self._entry_count += 1
        self._digest.update(encode_entry(entry))
        return entry


class LocalBackend(Backend):
    """Runs in this process or in a process pool, and writes records in input order."""

    def run_extraction(self) -> Generator[ProgressUpdate]:
        if self.output == STANDARD_STREAM:
            return self._write_standard_output()
        if get_content_suffix(self.output) not in (".jsonl", ".ndjson"):
            raise JereError(f"output must end in .jsonl or .jsonl.gz, got '{self.output}'.")
        for path in (self.output, get_rejects_path(self.output), get_progress_path(self.output)):
            check_outside_sources(path, [self.source.source])
            if path.exists() and not path.is_file():
                raise JereError(f"{path} exists and is not a file. Choose another output.")
        return self._write_file()

    def list_reject_files(self) -> list[Path]:
        path = get_rejects_path(self.output)
        return [path] if self.output != STANDARD_STREAM and path.exists() else []

    def _write_standard_output(self) -> Generator[ProgressUpdate]:
        yield ProgressUpdate(Counter(), 0)
        for result, _, byte_offset in self._process_chunks(HashingReader(self.source)):
            sys.stdout.buffer.write(result.records)
            sys.stdout.buffer.flush()
            yield ProgressUpdate(result.counts, byte_offset, result.rejects)

    def _compute_fingerprint(self) -> str:
        model_fingerprint = compute_model_fingerprint(self.worker_config)
        return f"{model_fingerprint} {compute_options_fingerprint(self.input_options)}"

    def _write_file(self) -> Generator[ProgressUpdate]:
        fingerprint = self._compute_fingerprint()
        with lock_output(self.output):
            checkpoint, reader = self._resume_output(fingerprint)
            yield ProgressUpdate(checkpoint.counts, self.source.position)
            for result, end, byte_offset in self._process_chunks(reader):
                checkpoint.append_chunk(result, end)
                yield ProgressUpdate(result.counts, byte_offset, result.rejects)
            checkpoint.finish()

    def _resume_output(self, fingerprint: str) -> tuple[OutputCheckpoint, HashingReader]:
        checkpoint, reader = OutputCheckpoint(self.output, fingerprint), HashingReader(self.source)
        try:
            checkpoint.restore()
            reader.skip_entries(checkpoint.input_position.entry_count)
            if reader.get_position() != checkpoint.input_position:
                raise create_mismatch_error(self.output, "input")
        except ResumeError as error:
            if not self.force:
                raise
            if self.source.size is None and reader.get_position().entry_count:
                raise JereError(
                    f"{self.output} was written with a different input, and a pipe cannot be read "
                    "twice. Delete it, or choose another output."
                ) from error
            self.source.position = 0
            return OutputCheckpoint(self.output, fingerprint), HashingReader(self.source)
        return checkpoint, reader

    def _process_chunks(self, reader: HashingReader) -> Iterator[ProcessedChunk]:
        # The device is selected here, so that each warning is logged once and not in each worker.
        gpus = list_worker_gpus(self.worker_config.model, self.worker_config.gpu)
        configs = [self.worker_config._replace(gpu=str(gpu)) for gpu in gpus]
        if self.processes and self.processes > 1:
            yield from _process_in_pool(configs, reader.iter_chunks(), self.processes)
            return
        worker = None  # a complete output needs no model
        for chunk in reader.iter_chunks():
            worker = worker or Worker(configs[0])
            yield worker.process_chunk(chunk.entries), chunk.end, chunk.byte_offset


def _process_in_pool(
    configs: list[WorkerConfig], chunks: Iterable[_Chunk], process_count: int
) -> Iterator[ProcessedChunk]:
    context = multiprocessing.get_context("spawn")  # neither CUDA nor OpenMP is fork-safe
    pool = ProcessPoolExecutor(
        process_count,
        context,
        initializer=_initialize_process,
        initargs=(max(1, torch.get_num_threads() // process_count), context.Value("i", 0)),
    )
    try:
        # `buffersize` bounds how far the input is read ahead. It needs Python 3.14.
        yield from pool.map(partial(_process_chunk, configs), chunks, buffersize=2 * process_count)
    except BrokenProcessPool as error:
        raise JereError(
            "A worker process terminated, possibly out of memory. Run the same command to resume, "
            f"with fewer than {process_count} processes if this recurs."
        ) from error
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


_process_index = 0  # the worker's position in its pool


def _initialize_process(thread_count: int, started_count: "Synchronized[int]") -> None:
    global _process_index
    with started_count.get_lock():
        _process_index = started_count.value
        started_count.value += 1
    torch.set_num_threads(thread_count)
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # exit on Ctrl-C without a traceback
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


# Not in the initializer, whose exceptions reach the parent only as `BrokenProcessPool`.
_get_worker = cache(Worker)


def _process_chunk(configs: list[WorkerConfig], chunk: _Chunk) -> ProcessedChunk:
    config = configs[_process_index % len(configs)]
    return _get_worker(config).process_chunk(chunk.entries), chunk.end, chunk.byte_offset
