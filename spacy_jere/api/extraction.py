"""The function behind `spacy-jere extract`."""

import json
from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from ..data.io.streams import STANDARD_STREAM
from ..data.readers.documents.entries import InputOptions, Reject
from ..data.readers.documents.source import DocumentSource
from ..errors import check_fraction, check_minimum
from ..files import check_outside_sources, report_write_errors
from ..inference.backends.base import Backend, ProgressUpdate
from ..inference.backends.local import LocalBackend
from ..inference.backends.ray_data import RayBackend
from ..inference.worker import WorkerConfig


@dataclass(frozen=True)
class ExtractionProgress:
    """The state of a running `extract_corpus`.

    Attributes:
        document_count: The documents in the output so far, including those of earlier runs.
        byte_offset: The position reached in the input. With Ray, that of the latest chunk.
        input_size: The input's size in bytes, or `None` for a pipe.
        rejects: The latest chunk's rejected records, each with `location`, `cause` and `record`.
        skipped_files: The number of files in the input directory that are not read, by kind.
    """

    document_count: int
    byte_offset: int
    input_size: int | None
    rejects: tuple[Reject, ...]
    skipped_files: Mapping[str, int]


@dataclass(frozen=True)
class ExtractionResult:
    """The result of `extract_corpus`. The totals include the earlier runs that it resumed.

    Attributes:
        output: The file or directory that was written.
        document_count: The records in the output.
        triple_count: The triples in those records.
        reject_count: The input records that could not be read.
        resumed_document_count: The records that the output already had.
        extractor_counts: The nonzero `counts` of the pipeline's extractors. With Ray, they cover
            only this run.
        reject_files: The `.rejects` files, which have a JSON line for each rejected record.
        skipped_files: The number of files in the input directory that were not read, by kind.
    """

    output: Path
    document_count: int
    triple_count: int
    reject_count: int
    resumed_document_count: int
    extractor_counts: Mapping[str, int]
    reject_files: tuple[Path, ...]
    skipped_files: Mapping[str, int]


def extract_corpus(
    model: str | Path,
    source: str | Path,
    output: str | Path,
    *,
    threshold: float | None = None,
    coreference: bool = True,
    format: str | None = None,
    text_field: str | None = None,
    id_field: str | None = None,
    gpu: str | int = "auto",
    processes: int | None = None,
    ray: bool = False,
    on_progress: Callable[[ExtractionProgress], None] | None = None,
    force: bool = False,
) -> ExtractionResult:
    """Write a JSON line with the triples of each document, in constant memory.

    After an interruption, the same call resumes. Unreadable records do not raise: check
    `reject_count`.

    Args:
        model: A trained pipeline's directory or package name.
        source: A file, a directory, or `-` for standard input.
        output: A `.jsonl` or `.jsonl.gz` file, or `-` for standard output. With `ray`, a directory.
        threshold: The minimum score of a triple, in [0, 1]. `None` uses the model's threshold.
        coreference: `False` turns coreference off. `True` uses the model's setting.
        format: The input format. `None` detects it.
        text_field: The key or column of the text. `None` tries the usual names.
        id_field: The key or column of the id. `None` tries the usual names.
        gpu: `"auto"`, -1 for the CPU, or a GPU's index.
        processes: The number of workers. `None` is 1, or with `ray` one for each GPU or core.
            Local workers are spawned, so with more than one a script needs an
            `if __name__ == "__main__":` guard.
        ray: Run on Ray Data, on the cluster at `RAY_ADDRESS` or else on a local instance.
            Ray logs its warnings to standard error.
        on_progress: Called once before the first chunk, and then after each chunk is written.
        force: Replace an `output` that cannot be resumed.

    Returns:
        The totals, and the paths that were written.

    Raises:
        JereError: If an option, the model or the input is invalid, the output was written with
            other settings or was modified, or the disk is full.
    """
    source, output = Path(source), Path(output)
    if threshold is not None:
        check_fraction("threshold", threshold)
    if processes is not None:
        check_minimum("processes", processes, 1)
    input_options = InputOptions(format=format, text_field=text_field, id_field=id_field)
    documents = DocumentSource(source, input_options)
    if output != STANDARD_STREAM:
        check_outside_sources(output, [source, Path(model)])
    config = WorkerConfig(
        model=str(model), threshold=threshold, gpu=str(gpu), coreference=coreference
    )
    backend_class = RayBackend if ray else LocalBackend
    backend = backend_class(config, documents, input_options, output, processes, force)
    with report_write_errors(output):
        return run_backend(backend, on_progress)


def run_backend(
    backend: Backend, on_progress: Callable[[ExtractionProgress], None] | None
) -> ExtractionResult:
    counts, resumed_document_count = Counter[str](), 0
    with closing(backend.run_extraction()) as updates:
        for index, update in enumerate(updates):
            counts += update.counts
            if index == 0:
                resumed_document_count = counts["documents"]
            if on_progress:
                on_progress(_create_progress(update, counts["documents"], backend.source))
    return ExtractionResult(
        output=backend.output,
        document_count=counts.pop("documents", 0),
        triple_count=counts.pop("triples", 0),
        reject_count=counts.pop("rejects", 0),
        resumed_document_count=resumed_document_count,
        extractor_counts=dict(counts),
        reject_files=tuple(backend.list_reject_files()),
        skipped_files=dict(backend.source.skipped),
    )


def _create_progress(
    update: ProgressUpdate, document_count: int, source: DocumentSource
) -> ExtractionProgress:
    rejects = (
        Reject(location=row["place"], cause=row["cause"], record=row["record"])
        for row in map(json.loads, update.rejects.splitlines())
    )
    return ExtractionProgress(
        document_count=document_count,
        byte_offset=update.byte_offset,
        input_size=source.size,
        rejects=tuple(rejects),
        skipped_files=dict(source.skipped),
    )
