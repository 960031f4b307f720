"""Loading files, directories and standard input as Docs, and converting them to a DocBin."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path

from spacy.language import Language
from spacy.tokens import Doc

from ..doc.gold import has_gold
from ..doc.partial import get_unknown_triples, is_trainable
from ..doc.provenance import get_source_triples, set_source_triples
from ..doc.storage import is_annotated
from ..doc.teacher import get_teacher
from ..errors import JereError
from ..files import check_output
from ..progress import track_progress
from .convert import records_to_docs
from .io.discovery import DOCBIN_SUFFIX, find_annotation_files
from .io.docbin import SerializedDocs, is_own_docbin, write_docbin
from .io.streams import get_content_suffix, get_stream_name
from .merging import LOST_RELATIONS, merge_records
from .readers.options import DEFAULT_READ_OPTIONS, ReadOptions
from .readers.registry import ANNOTATION_SUFFIXES, DOCBIN, read_items
from .readers.rel_component import has_rel_scores, read_rel_component
from .readers.text_references import check_texts
from .records import Location, Record, Skipped
from .report import ConversionReport

type Source = Path | Sequence[Path]  # several paths are read like the files of one directory


def convert_file(
    nlp: Language,
    source: Path,
    output: Path,
    options: ReadOptions = DEFAULT_READ_OPTIONS,
    *,
    force: bool = False,
) -> ConversionReport:
    """Write the Docs of `source`, annotated or not, to a DocBin atomically.

    Args:
        nlp: The pipeline whose tokenizer is used.
        source: A file, a directory, or `-` for standard input.
        output: The `.spacy` file to write.
        options: The format and the table columns, instead of the detected ones.
        force: Replace an existing `output` that this function did not write.

    Returns:
        The counts of what was converted and skipped.

    Raises:
        JereError: If `source` is malformed or has no records.
    """
    report = ConversionReport()
    files = find_annotation_files(source, options.format, report.skipped)
    # Only a DocBin has token attributes. A pipe can be read once, so the suffixes decide.
    words_only = (
        options.format != DOCBIN and {*map(get_content_suffix, files)} <= ANNOTATION_SUFFIXES
    )
    is_own = partial(is_own_docbin, command="convert", words_only=words_only)
    check_output(output, DOCBIN_SUFFIX, sources=[source], is_own=is_own, force=force)
    docs = _read_files(nlp, source, files, options, report, texts_only=False, merge=True)
    write_docbin(
        output, track_progress(docs, unit=" texts"), words_only=words_only, command="convert"
    )
    return report


def read_corpus(
    nlp: Language,
    source: Source,
    options: ReadOptions = DEFAULT_READ_OPTIONS,
    report: ConversionReport | None = None,
) -> list[Doc]:
    """Return the Docs of an annotated corpus. The arguments are those of `stream_corpus`.

    Returns:
        All Docs, including any whose `doc._.triples` is `None`.

    Raises:
        JereError: If `source` is malformed or has no annotated text.
    """
    report = report or ConversionReport()
    docs = list(stream_corpus(nlp, source, options, report))
    if not any(map(has_gold, docs)):
        if report.unaligned:
            location, triple, reason = report.unaligned[0]
            raise JereError(
                f"{location}: cannot use {triple}: {reason}. {_format_source(source)} has no "
                "usable triple. `spacy-jere convert` lists all of them."
            )
        if LOST_RELATIONS in report.skipped:
            raise JereError(
                f"{_format_source(source)} has entities or classes but no relation at all. Export "
                "it again with its relations, or pass it to `train --negatives` if its texts "
                "state none."
            )
        raise JereError(
            f"{_format_source(source)} has no triples: all {len(docs):,} texts are unannotated "
            "(doc._.triples is None). Annotate them, let `train --schema` label them, or pass them "
            "to `train --negatives` if they state no relation. "
            "A DocBin must be saved with DocBin(store_user_data=True)."
        )
    return docs


def read_negative_corpus(nlp: Language, source: Path) -> list[Doc]:
    """Return the Docs of `source`, with each unannotated text as a negative example."""
    options = DEFAULT_READ_OPTIONS
    docs = list(stream_corpus(nlp, source, options, ConversionReport(), merge=False))
    for doc in docs:
        if get_unknown_triples(doc):
            raise JereError(f"{source} has triples. Move those texts into the training data.")
        if not has_gold(doc):
            doc._.triples = ()
    return docs


def stream_corpus(
    nlp: Language,
    source: Source,
    options: ReadOptions,
    report: ConversionReport,
    *,
    texts_only: bool = False,
    merge: bool = True,
) -> Iterable[Doc]:
    """Read the Docs of `source` lazily. `doc._.triples` is `None` for an unannotated text.

    Args:
        nlp: The pipeline whose tokenizer and vocabulary are used.
        source: A file, a directory, `-` for standard input, or a sequence of paths.
        options: The format and the table columns, instead of the detected ones.
        report: Receives the counts of what was converted and skipped.
        texts_only: Read JSON and nested Parquet records as unannotated texts, without parsing
            their annotations. It disables `merge`.
        merge: Whether to apply `merge_records`, which holds all records in memory.

    Raises:
        JereError: If `source` is malformed or has no records.
    """
    files = [
        file
        for path in _list_paths(source)
        for file in find_annotation_files(path, options.format, report.skipped)
    ]
    docs = _read_files(nlp, source, files, options, report, texts_only, merge and not texts_only)
    return track_progress(docs, unit=" texts")


def _list_paths(source: Source) -> Sequence[Path]:
    return [source] if isinstance(source, Path) else source


def _format_source(source: Source) -> str:
    return ", ".join(str(get_stream_name(path)) for path in _list_paths(source))


def _read_files(
    nlp: Language,
    source: Source,
    files: list[Path],
    options: ReadOptions,
    report: ConversionReport,
    texts_only: bool,
    merge: bool,
) -> Iterator[Doc]:
    initial_count = report.texts + report.unannotated
    items: Iterable[Record | Skipped | SerializedDocs]
    if merge:
        items = _read_merged_items(files, options, report)
    else:
        items = (item for path in files for item in read_items(path, options, texts_only))
    for item in items:
        if isinstance(item, SerializedDocs):
            yield from _read_docbin(nlp, item, report)
        else:
            yield from records_to_docs(nlp, [item], report)
    if report.texts + report.unannotated == initial_count:
        skipped = f", only {', '.join(report.skipped)}" if report.skipped else ""
        raise JereError(f"{_format_source(source)} holds no records{skipped}. Check the path.")


def _read_merged_items(
    files: list[Path], options: ReadOptions, report: ConversionReport
) -> Iterator[Record | Skipped | SerializedDocs]:
    """Yield the items of `files`, after `merge_records` has seen all their records."""
    items_by_file = [list(read_items(path, options)) for path in files]
    if len(files) > 1:
        report.skipped.update("files without records" for items in items_by_file if not items)
    records_by_file = [[i for i in items if isinstance(i, Record)] for items in items_by_file]
    for records in records_by_file:
        check_texts(records)
    for items, records in zip(items_by_file, merge_records(records_by_file, report), strict=True):
        yield from (item for item in items if not isinstance(item, Record))
        yield from records


def _read_docbin(nlp: Language, docbin: SerializedDocs, report: ConversionReport) -> Iterator[Doc]:
    for number, doc in enumerate(docbin.iter_docs(nlp.vocab), 1):
        if has_rel_scores(doc):
            record = read_rel_component(doc, Location(docbin.name, number, unit="doc"))
            yield from records_to_docs(nlp, [record], report)
        else:
            yield from _count_docs([doc], report)


def _count_docs(docs: Iterable[Doc], report: ConversionReport) -> Iterator[Doc]:
    for doc in docs:
        triples, source_triples = doc._.triples or (), get_source_triples(doc)
        missing_count = max(len(set(source_triples or ())) - len(triples), 0)
        missing_count += 0 if get_teacher(doc) else len(get_unknown_triples(doc))
        if is_annotated(doc) and not is_trainable(doc):
            # Format 1 DocBins can store () for a text whose triples are all unaligned.
            doc._.triples = None
            set_source_triples(doc, source_triples)
        if is_annotated(doc) or missing_count:
            report.listed += len(triples) + missing_count
            report.previously_unaligned += missing_count
            report.count(triples, is_complete=not missing_count)
        else:
            report.unannotated += 1
        yield doc
