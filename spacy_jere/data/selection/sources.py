"""Telling annotations from predictions and raw text, which the readers all return as Docs."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from spacy.language import Language
from spacy.tokens import Doc
from spacy.vocab import Vocab

from ...doc.gold import has_gold
from ...doc.teacher import get_teacher
from ...errors import JereError
from ..io.discovery import find_annotation_files, is_docbin
from ..io.docbin import read_docbin
from ..io.streams import get_content_suffix, open_stream
from ..loading import stream_corpus
from ..readers.json_layouts import NESTED_TEXT_FIELDS
from ..readers.options import ReadOptions
from ..readers.predictions import read_predictions
from ..readers.registry import LINES, TEXT, TEXT_SUFFIXES, detect_format
from ..readers.table_columns import ColumnRoles
from ..report import ConversionReport

_SAMPLE_SIZE = 1000  # the records that identify the output of `extract` or `label`


def is_raw_text(source: Path, options: ReadOptions) -> bool:
    """Return whether `source` has one text per line, which the readers take for negatives."""
    if options.format:
        return options.format in (TEXT, LINES)
    if not source.is_file() or get_content_suffix(source) not in TEXT_SUFFIXES:
        return False
    spec = ColumnRoles(options.columns).create_spec(NESTED_TEXT_FIELDS)
    with open_stream(source, on_error="raise") as stream:
        return detect_format(stream, spec, None) is None


def is_rereadable(source: Path) -> bool:
    """Return whether `source` can be read twice, unlike standard input or a pipe."""
    return source.is_file() or source.is_dir()


def has_predictions(source: Path, options: ReadOptions) -> bool:
    """Return whether `source` is the output of `extract` or `label`, or a DocBin of predictions."""
    files = find_annotation_files(source, options.format, Counter())
    if files and all(map(is_docbin, files)):
        docs = (doc for path in files for doc in read_docbin(path, Vocab()))
        return any(get_teacher(d) or any(t.score < 1 for t in d._.triples or ()) for d in docs)
    try:
        return bool(list(islice(read_predictions(source), _SAMPLE_SIZE)))
    except JereError:
        return False


def iter_annotated_docs(nlp: Language, source: Path, options: ReadOptions) -> Iterator[Doc]:
    """Yield the Docs of `source` that have annotations, including negative examples."""
    return filter(has_gold, stream_corpus(nlp, source, options, ConversionReport()))
