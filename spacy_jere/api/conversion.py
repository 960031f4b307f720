"""The function behind `spacy-jere convert`."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from spacy.language import Language
from spacy.tokens import Doc

from ..data.io.discovery import DOCBIN_SUFFIX
from ..data.loading import convert_file, stream_corpus
from ..data.readers.options import DEFAULT_READ_OPTIONS, ReadOptions
from ..data.readers.registry import LINES
from ..data.relation_schema import read_schema
from ..data.report import ConversionReport
from ..data.selection.confidence import DEFAULT_THRESHOLD, MIN_CANDIDATE_SCORE
from ..data.selection.selector import SelectedText, TextSelector
from ..data.selection.sources import (
    has_predictions,
    is_raw_text,
    is_rereadable,
    iter_annotated_docs,
)
from ..data.writers.registry import TOOLS, export_tasks, filter_annotated_docs, get_tool
from ..data.writers.task import ExportSummary
from ..doc.teacher import get_teacher
from ..errors import JereError, check_minimum
from ..evaluation.evaluate import override_threshold
from ..files import check_output
from ..inference.labeling.pipeline_teacher import add_pipeline_labels, label_docs
from ..pipeline.extractor import find_extractors
from ..pipeline.loading import create_blank_pipeline, load_pipeline
from ..training.runs import find_saved_split

_DEFAULT_LANG = "en"


@dataclass(frozen=True)
class ConversionResult:
    """The result of `convert_annotations`.

    Attributes:
        output: The file that was written.
        report: What was read, kept and dropped.
        export: The task counts and labels, or None if `output` is a DocBin.
        instructions: How to open `output` in the annotation tool, or None if it is a DocBin.
    """

    output: Path
    report: ConversionReport
    export: ExportSummary | None = None
    instructions: str | None = None


def convert_annotations(
    source: str | Path,
    output: str | Path,
    *,
    to: str | None = None,
    model: str | Path | None = None,
    schema: str | Path | None = None,
    select: int | None = None,
    exclude: str | Path | Sequence[str | Path] = (),
    lang: str | None = None,
    format: str | None = None,
    columns: Mapping[str, str] | None = None,
    force: bool = False,
) -> ConversionResult:
    """Convert annotations to a DocBin, or to tasks for Label Studio or Prodigy.

    Args:
        source: An annotation file, a DocBin, or a directory of them.
        output: The file to write: `.spacy`, or `.json` for Label Studio and `.jsonl` for Prodigy.
        to: "label-studio" or "prodigy", to write tasks instead of a DocBin.
        model: With `to`, a trained pipeline whose predictions replace the source's triples. The
            source then needs no annotations.
        schema: With `to`, a relation schema whose labels are added to `instructions`.
            Unannotated texts are then written too, as tasks without triples.
        select: With `to`, write only this many uncertain and varied texts that are not yet
            annotated, each with a task-level score. The uncertainty is that of `model`, or else
            of the scores in the output of `extract` or `label`.
        exclude: With `select`, further annotation files or directories whose texts are skipped.
        lang: The language of spaCy's tokenizer. The default is the model's, or else "en".
        format: The format of `source`, instead of the detected one.
        columns: The name of a table's column by role, such as `{"subject": "Company"}`.
        force: Replace an existing `output` that this function did not write.

    Returns:
        The conversion report and, with `to`, the summary of the export.

    Raises:
        JereError: An argument is invalid or `source` is malformed. `output` is then unchanged.
    """
    source, output = Path(source), Path(output)
    options = ReadOptions(format, columns)
    excluded_paths = list(map(Path, [exclude] if isinstance(exclude, str | Path) else exclude))
    if select is not None:
        check_minimum("select", select, 1)
    elif excluded_paths:
        raise JereError("--exclude applies only to a selection. Pass --select N.")
    if not to:
        if model or schema or select or output.suffix in {tool.suffix for tool in TOOLS.values()}:
            raise JereError(
                f"Pass --to {' or --to '.join(TOOLS)}. Without --to, --model, --schema and "
                f"--select, the output is a DocBin, whose name ends in {DOCBIN_SUFFIX}."
            )
        nlp = create_blank_pipeline(lang or _DEFAULT_LANG)
        return ConversionResult(output, convert_file(nlp, source, output, options, force=force))
    tool, report = get_tool(to), ConversionReport()
    sources = [source, *excluded_paths, *([Path(schema)] if schema else [])]
    check_output(
        output, tool.suffix, sources=sources, is_own=tool.is_own_export, force=force, model=model
    )
    relation_schema = read_schema(schema) if schema else None
    nlp = load_pipeline(model) if model else create_blank_pipeline(lang or _DEFAULT_LANG)
    if model and lang not in (None, nlp.lang):
        raise JereError(f"--lang is '{lang}', but {model} has '{nlp.lang}'. Omit --lang.")
    if (schema or select) and is_raw_text(source, options):
        options = options._replace(format=LINES)  # unannotated texts, and not negative examples
    if select:
        annotated_docs = _iter_excluded_docs(nlp, excluded_paths)
        selected, eligible_count = _select_texts(
            nlp, source, options, report, select, annotated_docs
        )
        selected_docs, scores = zip(*selected, strict=True)
        summary = export_tasks(selected_docs, output, tool, is_predicted=True, scores=scores)
        summary.eligible_count = eligible_count
    else:
        docs = stream_corpus(nlp, source, options, report, texts_only=bool(model))
        if model:
            docs = label_docs(nlp, docs)
        elif not schema:
            docs = filter_annotated_docs(docs, report)
        is_predicted = bool(model) or (is_rereadable(source) and has_predictions(source, options))
        summary = export_tasks(docs, output, tool, is_predicted=is_predicted)
    add_pipeline_labels(nlp, summary)
    if relation_schema:
        summary.add_schema(relation_schema)
    instructions = tool.format_instructions(output, str(nlp.lang), summary)
    return ConversionResult(output, report, summary, instructions)


def _iter_excluded_docs(nlp: Language, excluded_paths: Iterable[Path]) -> Iterator[Doc]:
    """Yield the annotated Docs of `excluded_paths`, and the gold that `nlp` was trained with."""
    for path in excluded_paths:
        yield from iter_annotated_docs(nlp, path, DEFAULT_READ_OPTIONS)
    for split_name in ("train", "dev"):
        if split_path := find_saved_split(nlp, split_name):
            docs = iter_annotated_docs(nlp, split_path, DEFAULT_READ_OPTIONS)
            yield from (doc for doc in docs if not get_teacher(doc))


def _select_texts(
    nlp: Language,
    source: Path,
    options: ReadOptions,
    report: ConversionReport,
    count: int,
    annotated_docs: Iterable[Doc],
) -> tuple[list[SelectedText], int]:
    """Return the selected texts with their predictions, and the number of eligible texts."""
    is_scored = not is_rereadable(source) or has_predictions(source, options)
    if not is_scored and options.format != LINES:
        annotated_docs = chain(annotated_docs, iter_annotated_docs(nlp, source, options))
    selector = TextSelector(count, annotated_docs, report.skipped)
    extractors = find_extractors(nlp)
    texts_only = bool(extractors) or not is_scored
    docs = selector.filter_docs(
        stream_corpus(nlp, source, options, report, texts_only=texts_only, merge=False)
    )
    if extractors:
        threshold = min(extractor.threshold for extractor in extractors)
        with override_threshold(extractors, min(MIN_CANDIDATE_SCORE, threshold)):
            selected = selector.select_texts(label_docs(nlp, docs), threshold)
        labeled_docs = label_docs(nlp, (text.doc for text in selected))  # at the threshold
        selected = [t._replace(doc=doc) for t, doc in zip(selected, labeled_docs, strict=True)]
    else:
        selected = selector.select_texts(docs, DEFAULT_THRESHOLD)
    if not selected:
        raise JereError(
            f"{source} has no text to select ({report.format_skipped()}). Pass new texts."
        )
    return selected, selector.eligible_count
