"""The storage format of triples in `Doc.user_data`.

Triples are stored as rows with character offsets, in a block whose key has the form of a Span
extension's key. `Doc.from_docs` and `Span.as_doc` shift such keys and copy each block unchanged,
so a row is valid only while its checksum matches the text at its offsets. Rows contain no text.

The optional key `anaphors` is parallel to `rows`, and readers can ignore it.
"""

from bisect import bisect_left
from collections.abc import Iterable
from typing import Any, NamedTuple
from zlib import crc32

import numpy
from spacy.attrs import ORTH, SPACY
from spacy.tokens import Doc

from ..errors import JereError

FORMAT = 1
_EXTENSION_NAME = "spacy_jere.triples"


type Anaphor = tuple[int, int] | None


class StoredSpan(NamedTuple):
    """A triple argument as character offsets (`end` is exclusive), entity type and `kb_id`.

    If the argument is an antecedent, `anaphor` has the offsets of the words that refer to it. They
    are equal if the statement omits the argument, as "Born in Enugu" does.
    """

    start: int
    end: int
    label: str = ""
    kb_id: str = ""
    anaphor: Anaphor = None


class StoredTriple(NamedTuple):
    """One row of a block: a triple with character offsets instead of Spans."""

    subject: StoredSpan
    object: StoredSpan
    relation: str
    score: float
    owner: str  # the name of the component that predicted it, or "" if the user set it

    @property
    def extent(self) -> tuple[int, int]:
        """The smallest character range that covers both arguments."""
        return min(self.subject.start, self.object.start), max(self.subject.end, self.object.end)


class _StoredBlock(NamedTuple):
    start: int
    end: int
    content: dict[str, Any]


def write_rows(doc: Doc, rows: Iterable[StoredTriple] | None, *, by_text: bool = False) -> None:
    """Replace all stored triples of `doc`. If `rows` is `None`, `doc` becomes unannotated."""
    for block in _get_stored_blocks(doc):
        del doc.user_data["._.", _EXTENSION_NAME, block.start, block.end]  # type: ignore[arg-type]
    if rows is None:
        return
    text = get_text(doc)
    rows = sorted(rows, key=_serialize_row)
    content: dict[str, Any] = {
        "format": FORMAT,
        "checksum": _compute_checksum(text, 0, len(text)),
        "by_text": by_text,
        "rows": tuple((*_serialize_row(row), _compute_checksum(text, *row.extent)) for row in rows),
    }
    if any(anaphors := tuple(_serialize_anaphors(row, text) for row in rows)):
        content["anaphors"] = anaphors
    doc.user_data["._.", _EXTENSION_NAME, 0, len(text)] = content  # type: ignore[index]


def _serialize_row(row: StoredTriple) -> tuple[Any, ...]:
    return row.subject[:4], row.object[:4], row.relation, row.score, row.owner


def _serialize_anaphors(row: StoredTriple, text: str) -> tuple[Any, ...] | None:
    anaphors = row.subject.anaphor, row.object.anaphor
    return (*anaphors, _compute_anaphor_checksum(row, text)) if any(anaphors) else None


def _restore_anaphors(
    row: StoredTriple, stored_anaphors: tuple[Any, ...], shift: int, text: str
) -> StoredTriple:
    """Return `row` with its anaphors, unless `text` is a slice that lacks them."""
    *anaphors, checksum = stored_anaphors
    subject, object_ = (
        span._replace(anaphor=anaphor and (anaphor[0] + shift, anaphor[1] + shift))
        for span, anaphor in zip((row.subject, row.object), anaphors, strict=True)
    )
    restored_row = row._replace(subject=subject, object=object_)
    return restored_row if _compute_anaphor_checksum(restored_row, text) == checksum else row


def _compute_anaphor_checksum(row: StoredTriple, text: str) -> int | None:
    """Cover the arguments, the anaphors, and the character that follows an empty anaphor."""
    ranges = [row.extent, *filter(None, (row.subject.anaphor, row.object.anaphor))]
    return _compute_checksum(text, min(ranges)[0], max(max(end, i + 1) for i, end in ranges))


def read_rows(doc: Doc) -> list[StoredTriple] | None:
    """Return the rows that are valid for the text of `doc`, or `None` if it is unannotated."""
    blocks = _get_overlapping_blocks(doc)
    if not blocks:
        return None
    text = get_text(doc)
    narrowest_block = _index_narrowest_valid_blocks(blocks, text) if len(blocks) > 1 else None
    rows = []
    for i, block in enumerate(blocks):
        # Rows are sorted by subject start, so a slice reads only the rows in its range.
        stored_rows, anaphors = block.content["rows"], block.content.get("anaphors")
        first, last = (
            bisect_left(stored_rows, offset - block.start, key=lambda row: row[0][0])
            for offset in (0, len(text))
        )
        for index in range(first, last):
            subject, object_, relation, score, owner, checksum = stored_rows[index]
            row = StoredTriple(
                _shift_span(subject, block.start),
                _shift_span(object_, block.start),
                relation,
                score,
                owner,
            )
            start, end = row.extent
            if _compute_checksum(text, start, end) != checksum:
                continue
            if anaphors and anaphors[index]:
                row = _restore_anaphors(row, anaphors[index], block.start, text)
            # A re-annotated slice's block overrides the stale rows in other slices' blocks.
            if (
                narrowest_block is None
                or not i < narrowest_block[start] == narrowest_block[end - 1]
            ):
                rows.append(row)
    return rows


def is_annotated(doc: Doc) -> bool:
    """Return whether `doc._.triples` is set, even to an empty tuple."""
    return bool(_get_overlapping_blocks(doc))


def matches_by_text(doc: Doc) -> bool:
    """Return whether the gold has no source offsets, so that any mention of an argument matches."""
    return any(block.content["by_text"] for block in _get_overlapping_blocks(doc))


def _get_overlapping_blocks(doc: Doc) -> list[_StoredBlock]:
    """Return the blocks that overlap the text of `doc`, widest first."""
    blocks = _get_stored_blocks(doc)
    if not blocks or not len(doc):
        return blocks
    length = doc[-1].idx + len(doc[-1])
    return [block for block in blocks if block.start < length and block.end > 0]


def _get_stored_blocks(doc: Doc) -> list[_StoredBlock]:
    if not doc.user_data:
        return []
    items: Iterable[tuple[Any, Any]] = doc.user_data.items()
    blocks = [
        _StoredBlock(key[2], key[3], content)
        for key, content in items
        if isinstance(key, tuple) and key[:2] == ("._.", _EXTENSION_NAME)
    ]
    if any(block.content["format"] > FORMAT for block in blocks):
        raise JereError("These triples were stored by a newer spacy-jere. Upgrade it to read them.")
    return sorted(blocks, key=lambda block: block.start - block.end)


def _index_narrowest_valid_blocks(blocks: list[_StoredBlock], text: str) -> numpy.ndarray:
    """Map each character to the narrowest covering block with a valid checksum, or to -1."""
    indices = numpy.full(len(text), -1)
    for i, (start, end, content) in enumerate(blocks):
        if _compute_checksum(text, start, end) == content["checksum"]:
            indices[start:end] = i
    return indices


def get_text(doc: Doc) -> str:
    """Return `doc.text`, several times faster because no Token objects are created."""
    strings = doc.vocab.strings
    return "".join(
        [strings[orth] + " " * space for orth, space in doc.to_array([ORTH, SPACY]).tolist()]
    )


def _shift_span(stored_span: tuple[int, int, str, str], shift: int) -> StoredSpan:
    start, end, label, kb_id = stored_span
    return StoredSpan(start + shift, end + shift, label, kb_id)


def _compute_checksum(text: str, start: int, end: int) -> int | None:
    return crc32(text[start:end].encode()) if start >= 0 and end <= len(text) else None
