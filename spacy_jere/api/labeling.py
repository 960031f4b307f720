"""The function behind `spacy-jere label`."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from spacy.util import logger

from ..data.io.streams import STANDARD_STREAM
from ..data.readers.documents.entries import InputOptions
from ..devices import activate_device
from ..errors import JereError, check_minimum
from ..files import check_outside_sources, report_write_errors
from ..inference.labeling.backend import TeacherBackend
from ..inference.labeling.base import Teacher
from ..inference.labeling.passages import PassageSource
from ..inference.labeling.teachers import TeacherOptions, create_teacher
from ..inference.worker import WorkerConfig
from .extraction import ExtractionProgress, run_backend


@dataclass(frozen=True)
class LabelingResult:
    """The labels that a teacher wrote. The counts include the earlier runs that were resumed.

    Attributes:
        output: The JSON Lines file.
        teacher: The teacher's name, which each record has too.
        text_count: The records in the output, one for each passage.
        triple_count: The triples in those records.
        reject_count: The input records that could not be read.
        resumed_text_count: The texts that an earlier run had labeled.
        counts: The other nonzero counts, such as `doubtful_triples` and `incomplete_texts`.
        usage: An LLM's `requests`, `prompt_tokens` and `completion_tokens`, in this run only.
        has_reached_limit: Whether `limit` left texts unlabeled.
        reject_files: The `.rejects` files, which have a JSON line for each rejected record.
        skipped_files: The number of files in the input directory that were not read, by kind.
    """

    output: Path
    teacher: str
    text_count: int
    triple_count: int
    reject_count: int
    resumed_text_count: int
    counts: Mapping[str, int]
    usage: Mapping[str, int]
    has_reached_limit: bool
    reject_files: tuple[Path, ...]
    skipped_files: Mapping[str, int]


def label_texts(
    source: str | Path,
    output: str | Path,
    *,
    schema: str | Path | None = None,
    teacher: str | Path | None = None,
    limit: int | None = None,
    threshold: float | None = None,
    ner_model: str | Path | None = None,
    nli_model: str | Path | None = None,
    base_url: str | None = None,
    llm_model: str | None = None,
    llm_settings: Mapping[str, Any] | None = None,
    concurrency: int | None = None,
    lang: str = "en",
    format: str | None = None,
    text_field: str | None = None,
    id_field: str | None = None,
    gpu: str | int = "auto",
    on_progress: Callable[[ExtractionProgress], None] | None = None,
    force: bool = False,
) -> LabelingResult:
    """Split raw texts into passages, and write a JSON line with a teacher's labels for each.

    After an interruption, or with a higher `limit`, the same call resumes. Unreadable records do
    not raise: check `reject_count`.

    Args:
        source: A file, a directory, or `-` for standard input, as for `extract_corpus`.
        output: A `.jsonl` or `.jsonl.gz` file, or `-` for standard output.
        schema: The YAML or JSON file of the relations. A pipeline teacher needs none.
        teacher: "local" (the default), "llm", a table of facts, or a trained pipeline.
        limit: The number of passages to label, from the start of `source`. `None` labels all.
        threshold: The minimum score of a triple, in [0, 1]. `None` uses the teacher's default.
        ner_model: The local or facts teacher's entity recognizer: a Hugging Face model or a
            spaCy pipeline, as a name or a directory.
        nli_model: The Hugging Face name or directory of the local or facts teacher's NLI model.
        base_url: The LLM's OpenAI-compatible endpoint, to which the texts are sent. It has no
            default. The key is read from the environment variable `SPACY_JERE_API_KEY`.
        llm_model: The model's name at `base_url`.
        llm_settings: Further fields of each request (`--llm-set`), such as `{"temperature": 0}`.
        concurrency: The maximum number of open requests. By default 8.
        lang: The language code of the tokenizer.
        format: The input format. `None` detects it.
        text_field: The key or column of the text. `None` tries the usual names.
        id_field: The key or column of the id. `None` tries the usual names.
        gpu: `"auto"`, -1 for the CPU, or a GPU's index.
        on_progress: Called once before the first chunk, and then after each chunk is written.
        force: Replace an `output` that cannot be resumed.

    Returns:
        The totals, and the paths that were written.

    Raises:
        JereError: If an option, the schema or the input is invalid, the teacher fails, the output
            was written with other settings or was modified, or the disk is full.
    """
    source, output = Path(source), Path(output)
    if limit is not None:
        check_minimum("limit", limit, 1)
    options = TeacherOptions(
        teacher=teacher,
        schema=schema,
        threshold=threshold,
        ner_model=ner_model,
        nli_model=nli_model,
        base_url=base_url,
        llm_model=llm_model,
        llm_settings=llm_settings,
        concurrency=concurrency,
    )
    labeler = create_teacher(options, lang)
    input_options = InputOptions(format=format, text_field=text_field, id_field=id_field)
    passages = PassageSource(source, input_options, lang, limit)
    if output != STANDARD_STREAM:
        check_outside_sources(output, [source, *options.list_paths()])
    config = WorkerConfig(model=labeler.name, gpu=str(activate_device(gpu).gpu))
    backend = TeacherBackend(config, passages, input_options, output, None, force, teacher=labeler)
    with report_write_errors(output), report_usage_on_error(labeler):
        result = run_backend(backend, on_progress)
    return LabelingResult(
        output=output,
        teacher=labeler.name,
        text_count=result.document_count,
        triple_count=result.triple_count,
        reject_count=result.reject_count,
        resumed_text_count=result.resumed_document_count,
        counts={**result.extractor_counts, **passages.get_counts()},
        usage=labeler.get_usage(),
        has_reached_limit=passages.has_reached_limit,
        reject_files=result.reject_files,
        skipped_files=result.skipped_files,
    )


@contextmanager
def report_usage_on_error(teacher: Teacher) -> Iterator[None]:
    """Log what `teacher` has used if the block fails, since no result will report it."""
    try:
        yield
    except (JereError, KeyboardInterrupt):
        if usage := teacher.get_usage():
            totals = ", ".join(f"{name} {count:,}" for name, count in usage.items())
            logger.warning("Used so far: %s. The same command resumes.", totals)
        raise
