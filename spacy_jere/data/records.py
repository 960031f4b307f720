"""The records that every reader yields, and their metadata."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ..doc.provenance import TextTriple

# Annotation tools require a label on every span, so this label means "no entity type".
UNTYPED = "UNTYPED"
_NO_RELATION = re.compile(r"none|null|nil|n/?a|no[ _-]?rel(ation)?", re.IGNORECASE)


class Location(NamedTuple):
    """The position of a record in its file."""

    path: Path
    line: int
    record: int = 0  # the record's number in the file, if the previous record is on the same line
    unit: str = "line"  # what `line` counts: "row" in Parquet, "doc" in a DocBin

    def __str__(self) -> str:
        record = f", record {self.record}" if self.record else ""
        return f"{self.path}, {self.unit} {self.line}{record}"


class CharSpan(NamedTuple):
    """An entity as Python string indices, with its type and `kb_id` if the source has them."""

    start: int
    end: int
    label: str = ""
    kb_id: str = ""
    error: str = ""  # why the offsets are invalid, or empty if they are valid


SpanTriple = tuple[CharSpan, str, CharSpan]


def make_missing_span(error: str) -> CharSpan:
    """Return the invalid span of an argument that a relation refers to and the source lacks."""
    return CharSpan(0, 0, error=error)


class Record(NamedTuple):
    """One annotated text. It has `triples` (names) or `span_triples` (offsets), not both."""

    location: Location
    text: str
    triples: Sequence[TextTriple] = ()
    span_triples: Sequence[SpanTriple] | None = None
    triple_locations: Sequence[Location] = ()  # if each triple is on a separate line
    scores: Sequence[float] = ()  # if the triples with offsets are predictions
    entities: Sequence[CharSpan] = ()  # with offsets: all annotated entities
    types: Mapping[str, str] = {}  # with names: the entity type of each name
    meta: Mapping[str, Any] = {}
    is_annotated: bool = True  # False: the triples are unknown, and `doc._.triples` stays None
    clusters: Sequence[Sequence[CharSpan]] = ()  # the mentions of each entity of a document
    cluster_triples: Sequence[tuple[int, str, int]] = ()  # the arguments index `clusters`
    is_exhaustive: bool = True  # False: only the pairs that its triples list are annotated
    has_other_labels: bool = False  # whether it has labels of another task, such as a text class
    teacher: str = ""  # the name of the teacher, if the triples are automatic labels
    # With a teacher: the triples to mask. A `None` argument or an empty relation matches any.
    doubtful: Sequence[tuple[CharSpan | None, str, CharSpan | None]] = ()


class Skipped(NamedTuple):
    """An input element that a reader skipped. The conversion report counts these by `kind`."""

    kind: str  # a plural noun, such as "events"


Item = Record | Skipped

ENTITY_GAP = Skipped("gaps in discontinuous entities, which are read as one span")


def is_no_relation(label: str) -> bool:
    """Return whether the relation `label` marks a pair that has no relation."""
    return bool(_NO_RELATION.fullmatch(label.strip()))


SOURCE = "source"  # Prodigy's key. It can name a whole collection, so it has the lowest priority.
DOCUMENT_KEYS = (
    "doc_id",
    "document_id",
    "doc_key",
    "document",
    "articleid",
    "article_id",
    SOURCE,
)
_ID_KEYS = {"id", "orig_id", *DOCUMENT_KEYS}


def extract_meta(record: Mapping[str, Any]) -> dict[str, Any]:
    """Return the id fields of `record`, merged with its `meta` object."""
    meta = record.get("meta")
    ids = {key: value for key, value in record.items() if key.strip().lower() in _ID_KEYS}
    return ids | (meta if isinstance(meta, dict) else {})


def get_document_id(meta: Mapping[str, Any]) -> tuple[str, str] | None:
    """Return the first of `DOCUMENT_KEYS` that has a value in `meta`, and that value."""
    values = {key.strip().lower(): value for key, value in meta.items()}
    present_keys = (key for key in DOCUMENT_KEYS if values.get(key) not in (None, ""))
    return next(((key, str(values[key])) for key in present_keys), None)
