"""Extraction on Ray Data. A shard is named by its chunk's index, so retries add no duplicates."""

import logging
import os
import pickle
from collections import Counter
from collections.abc import Generator, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import torch

from ...data.io.progress import PROGRESS_SUFFIX, get_shard_index, list_shards
from ...data.io.streams import GZIP, STANDARD_STREAM
from ...data.readers.documents.entries import InputOptions
from ...data.readers.documents.source import DocumentSource
from ...devices import CPU
from ...errors import JereError
from ...extras import import_extra
from ...files import (
    list_visible_files,
    lock_output,
    remove_temporary_directories,
    write_atomically,
)
from ..checkpoint import (
    REJECTS_SUFFIX,
    ResumeError,
    create_mismatch_error,
    create_modified_error,
    read_progress,
    write_progress,
)
from ..chunking import iter_entry_chunks
from ..fingerprints import (
    compute_model_fingerprint,
    compute_options_fingerprint,
    compute_source_fingerprint,
)
from ..worker import ChunkResult, Worker, WorkerConfig
from .base import Backend, ProgressUpdate

_BLOCK_BYTES = 2**19  # small enough that a task emits each chunk as soon as it is ready
# Ray Data retries forever by default. A chunk gets 4 attempts, and an actor 20 restarts in total.
_MAX_TASK_RETRIES, _MAX_ACTOR_RESTARTS = 3, 20


class RayBackend(Backend):
    """Runs in a pool of Ray actors, and writes a directory with one shard for each chunk."""

    def run_extraction(self) -> Generator[ProgressUpdate]:
        self._check_paths()
        ray = _import_ray()
        fingerprint = self._select_input_files()
        with lock_output(self.output):
            written_indices = _prepare_directory(self.output, fingerprint, force=self.force)
            resumed_count = len(written_indices)
            yield ProgressUpdate(_count_records(self.output), 0)
            with _connect_cluster(ray):
                for row in self._build_dataset(ray, frozenset(written_indices)).iter_rows():
                    result = pickle.loads(row["result"])  # pickled by `_RayWorker`
                    if isinstance(result, JereError):
                        raise result
                    if row["index"] not in written_indices:
                        if len(written_indices) == resumed_count:
                            _save_progress(self.output, fingerprint, is_finished=False)
                        _write_shard(self.output, row["index"], result)
                        written_indices.add(row["index"])
                        yield ProgressUpdate(result.counts, row["byte_offset"], result.rejects)
            _save_progress(self.output, fingerprint, is_finished=True)

    def list_reject_files(self) -> list[Path]:
        paths = (shard.with_suffix(REJECTS_SUFFIX) for shard in list_shards(self.output))
        return [path for path in paths if path.exists()]

    def _select_input_files(self) -> str:
        """Skip the file groups that an existing output lacks, and return the run's fingerprint."""
        model = compute_model_fingerprint(self.worker_config)
        options = compute_options_fingerprint(self.input_options)
        stored = None
        with suppress(ResumeError):  # `_prepare_directory` handles it
            stored = read_progress(self.output / PROGRESS_SUFFIX).get("made_with")
        fingerprints = []
        for file_count in sorted(set(self.source.group_ends), reverse=True):
            source = compute_source_fingerprint(self.source, file_count)
            fingerprints.append(f"{model} {source} {options}")
            if stored in (None, fingerprints[-1]):
                self.source.skip_files(file_count)
                return fingerprints[-1]
        return fingerprints[0]

    def _check_paths(self) -> None:
        if self.source.size is None:
            raise JereError("Ray's workers cannot read a pipe. Pass a file or a directory.")
        if self.output.suffix == GZIP or self.output == STANDARD_STREAM or self.output.is_file():
            raise JereError(f"With Ray, output must be a directory, got '{self.output}'.")
        next(self.source.entries(), None)  # an unreadable file raises here instead of in a task

    def _build_dataset(self, ray: Any, written_indices: frozenset[int]) -> Any:
        config, resources = self.worker_config, ray.cluster_resources()
        gpu_count = int(resources.get("GPU", 0)) if config.gpu != str(CPU) else 0
        if not gpu_count and config.gpu not in ("auto", str(CPU)):
            raise JereError(f"gpu is {config.gpu}, but the Ray cluster has none. Use auto or -1.")
        model = str(Path(config.model).resolve()) if Path(config.model).exists() else config.model
        actor_config = config._replace(model=model, gpu="0" if gpu_count else str(CPU))
        read_arguments = (
            self.source.source.absolute(),
            self.input_options,
            len(self.source.files),
            written_indices,
        )
        return (
            ray.data.range(1)
            # If the reader reserved a CPU, a single-core cluster could schedule no actor.
            .flat_map(
                _read_chunks, fn_args=read_arguments, num_cpus=0, max_retries=_MAX_TASK_RETRIES
            )
            .repartition(target_num_rows_per_block=1)
            .map(
                _RayWorker,
                fn_constructor_args=(actor_config,),
                # Without `max_size`, the pool follows the resources that the cluster has.
                compute=ray.data.ActorPoolStrategy(min_size=1, max_size=self.processes),
                max_restarts=_MAX_ACTOR_RESTARTS,
                max_task_retries=_MAX_TASK_RETRIES,
                num_cpus=1,
                num_gpus=int(bool(gpu_count)),
            )
        )


class _RayWorker:
    def __init__(self, config: WorkerConfig) -> None:
        torch.set_num_threads(1)
        self._config = config
        self._worker: Worker | None = None

    def __call__(self, row: dict[str, Any]) -> dict[str, Any]:
        try:
            self._worker = self._worker or Worker(self._config)
            result: object = self._worker.process_chunk(pickle.loads(row.pop("entries")))
        except JereError as error:
            result = error  # if it were raised, Ray would print a traceback
        return row | {"result": pickle.dumps(result)}


def _read_chunks(
    _: Any, path: Path, options: InputOptions, file_count: int, written_indices: frozenset[int]
) -> Iterator[dict[str, Any]]:
    source = DocumentSource(path, options)
    source.skip_files(file_count)
    for index, entries in enumerate(iter_entry_chunks(source.entries())):
        if index not in written_indices:
            yield {"index": index, "byte_offset": source.position, "entries": pickle.dumps(entries)}


def _import_ray() -> Any:
    # Ray reads these variables on import.
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    os.environ.setdefault("RAY_task_oom_retries", str(_MAX_TASK_RETRIES))  # a separate counter
    if _get_address() == "local":
        os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"  # binds to loopback, on Linux too
    import_extra("ray.data", "ray")
    return import_extra("ray", "ray")


def _get_address() -> str:
    return os.environ.get("RAY_ADDRESS") or "local"


@contextmanager
def _connect_cluster(ray: Any) -> Iterator[None]:
    if ray.is_initialized():  # the `shutdown` below would end the caller's session
        raise JereError("Ray is already initialized in this process. Call ray.shutdown() first.")
    try:
        ray.init(_get_address(), include_dashboard=False, logging_level="warning")
        logging.getLogger("ray.data").setLevel(logging.WARNING)  # it ignores `logging_level`
        context = ray.data.DataContext.get_current()
        context.target_max_block_size = _BLOCK_BYTES
        context.enable_progress_bars = False
        yield
    except (
        ray.exceptions.RayActorError,
        ray.exceptions.WorkerCrashedError,
        ray.exceptions.OutOfMemoryError,
    ) as error:
        raise JereError(
            f"A Ray worker died repeatedly ({type(error).__name__}), possibly out of memory. Run "
            "the same command to resume. If this recurs, lower --processes, or look for a huge "
            "document in the first missing shard's part of the input."
        ) from error
    except (ray.exceptions.RayError, ConnectionError) as error:
        cause = str(error).strip().splitlines()[-1]
        raise JereError(f"Ray failed: {cause}. Run the same command to resume.") from error
    finally:
        ray.shutdown()


def _prepare_directory(output: Path, fingerprint: str, *, force: bool) -> set[int]:
    """Create `output` or check that it can be resumed, and return the indices of its shards."""
    try:
        progress = read_progress(output / PROGRESS_SUFFIX)
        if not progress and output.exists() and list_visible_files(output):
            raise create_modified_error(output)
        if progress and progress["made_with"] != fingerprint:
            raise create_mismatch_error(
                output, "model, threshold, coreference, input, format or field"
            )
    except ResumeError as error:
        own_files = {*list_shards(output), *output.glob(f"part-*{REJECTS_SUFFIX}")}
        if other_files := set(list_visible_files(output)) - own_files:
            raise JereError(
                f"{output} cannot be resumed, and has other files such as {min(other_files)}, "
                "which --force does not delete. Choose another output."
            ) from error
        if not force:
            raise
        for path in own_files:
            path.unlink()
        progress = {}
    if not progress:
        _save_progress(output, fingerprint, is_finished=False)
    remove_temporary_directories(output)
    return set(map(get_shard_index, list_shards(output)))


def _save_progress(output: Path, fingerprint: str, *, is_finished: bool) -> None:
    write_progress(output / PROGRESS_SUFFIX, fingerprint, {"finished": is_finished}, output)


def _write_shard(output: Path, index: int, result: ChunkResult) -> None:
    shard = output / f"part-{index:08}.jsonl"
    if result.rejects:  # first, since an existing shard marks its chunk as complete
        with write_atomically(shard.with_suffix(REJECTS_SUFFIX)) as temporary_path:
            temporary_path.write_bytes(result.rejects)
    with write_atomically(shard) as temporary_path:
        temporary_path.write_bytes(result.records)


def _count_records(output: Path) -> Counter[str]:
    counts: Counter[str] = Counter()
    for shard in list_shards(output):
        records, rejects_path = shard.read_bytes(), shard.with_suffix(REJECTS_SUFFIX)
        counts["documents"] += records.count(b"\n")
        counts["triples"] += records.count(b'}, "relation": "')  # quotes in strings are escaped
        counts["rejects"] += rejects_path.read_bytes().count(b"\n") if rejects_path.exists() else 0
    return +counts
