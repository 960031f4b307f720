"""The records that graphs and pages are built from: `extract` output, or the same from Docs."""

import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Annotated, Any, NotRequired, TypedDict

from pydantic import Field, TypeAdapter, ValidationError
from spacy.tokens import Doc

from ...doc.provenance import get_origin
from ...doc.serialization import Json, parse_anaphor
from ...errors import JereError
from ..io.discovery import list_input_files
from ..io.streams import open_stream

type Docs = Doc | Iterable[Doc | tuple[Doc, Any]]


class _Entity(TypedDict):
    name: Annotated[str, Field(min_length=1)]
    type: Annotated[str, Field(default="", pattern=r"^[^\t=@]*$")]
    kb_id: Annotated[str, Field(default="")]


class _Anaphor(TypedDict):
    start: int
    end: int


class _Argument(TypedDict):
    start: int
    end: int
    text: NotRequired[str]
    label: NotRequired[str | None]
    kb_id: NotRequired[str | None]
    entity: NotRequired[_Entity]
    anaphor: NotRequired[_Anaphor | None]


class _Triple(TypedDict):
    subject: _Argument
    relation: str
    object: _Argument
    score: Annotated[float, Field(default=1.0, ge=0, le=1)]


class _Record(TypedDict):
    id: NotRequired[Any]
    text: str
    triples: list[_Triple]


def iter_docs_with_ids(docs: Docs) -> Iterator[tuple[Doc, Any]]:
    """Yield each Doc with the id of its record.

    The id is the one paired with the Doc, else that of the Doc's source record, else its index.

    Raises:
        JereError: If an item is not a Doc, or its `doc._.triples` is `None`.
    """
    for index, item in enumerate([docs] if isinstance(docs, Doc) else docs):
        doc, doc_id = item if isinstance(item, tuple) else (item, None)
        if not isinstance(doc, Doc) or doc._.triples is None:
            raise JereError(
                f"Item {index} is not a Doc with triples. Run a pipeline with a triple_extractor."
            )
        yield doc, get_origin(doc).meta.get("id", index) if doc_id is None else doc_id


def read_predictions(source: Path) -> Iterator[Json]:
    """Yield the validated records of `extract` output, with the defaults of optional keys.

    Args:
        source: A JSON Lines file, a directory of shards, or `-` for standard input.

    Raises:
        JereError: If a file is truncated or a line is not an `extract` record.
    """
    for path in list_input_files(source, (".jsonl", ".ndjson"), Counter()):
        try:
            with open_stream(path) as stream:
                for line_number, line in enumerate(stream.text, 1):
                    if not line.isspace():
                        yield _parse_record(line, f"{path}, line {line_number}")
        except (EOFError, zlib.error) as error:
            raise JereError(f"{path} is a truncated or corrupt gzip file. Rewrite it.") from error


@cache
def _get_record_adapter() -> TypeAdapter[Any]:
    """Build the validator on first use, since every `spacy.blank` imports this module."""
    return TypeAdapter(_Record)


def _parse_record(line: str, location: str) -> Json:
    try:
        record = _get_record_adapter().validate_json(line, strict=True)
        for triple in record["triples"]:
            if not triple["relation"].strip():
                raise ValueError("a relation is empty")
            _complete_argument(triple["subject"], record["text"])
            _complete_argument(triple["object"], record["text"])
    except ValueError as error:
        cause = _describe_error(error) if isinstance(error, ValidationError) else error
        raise JereError(
            f"{location}: not `extract` output ({cause}). Fix the line, or let `extract` finish."
        ) from error
    record.setdefault("id", location)
    return record


def _complete_argument(argument: Json, text: str) -> None:
    """Check the argument's offsets against `text`, and fill in its optional keys."""
    start, end = argument["start"], argument["end"]
    if not 0 <= start < end <= len(text):
        raise ValueError(f"offsets {start}:{end} are not a span of its {len(text)} characters")
    span_text = text[start:end]
    if argument.setdefault("text", span_text) != span_text:
        raise ValueError(f"text[{start}:{end}] is {span_text!r}, not {argument['text']!r}")
    if anaphor := parse_anaphor(argument, len(text)):
        argument["anaphor"]["text"] = text[slice(*anaphor)]
    argument["label"] = argument.get("label") or ""
    argument["kb_id"] = argument.get("kb_id") or ""


def _describe_error(error: ValidationError) -> str:
    details = error.errors()[0]
    if details["type"] == "string_unicode":
        return "invalid UTF-8"
    key_path = ".".join(map(str, details["loc"]))
    return f"{key_path}: {details['msg']}" if key_path else details["msg"]
