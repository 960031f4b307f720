"""The getter and setter of `Doc._.triples`, which convert between Spans and stored rows."""

from collections.abc import Iterable
from itertools import zip_longest

from spacy.tokens import Doc, Span

from ..errors import JereError
from .provenance import set_source_triples
from .storage import Anaphor, StoredSpan, StoredTriple, matches_by_text, read_rows, write_rows
from .triple import Triple

type AnaphorPair = tuple[Anaphor, Anaphor]  # of a triple's subject and object

NO_ANAPHORS: AnaphorPair = None, None


def get_triples(doc: Doc, *, extracted_only: bool = False) -> tuple[Triple, ...] | None:
    """Return the triples of `doc` in text order, or `None` if it is unannotated.

    With `extracted_only`, return only the triples that a pipeline component predicted.
    """
    rows = read_rows(doc)
    if rows is None:
        return None
    selected_rows = (row for row in rows if row.owner or not extracted_only)
    return tuple([triple for triple, _ in convert_rows(doc, selected_rows)])


def convert_rows(doc: Doc, rows: Iterable[StoredTriple]) -> list[tuple[Triple, StoredTriple]]:
    """Return the distinct triples of `rows` in text order, each with its highest-scoring row.

    Rows repeat a triple if two extractors predict it, or if two anaphors have one antecedent.
    """
    best_triples = {}
    for row in sorted(rows, key=lambda row: row.score):
        subject, object_ = to_span(doc, row.subject), to_span(doc, row.object)
        key = subject.start, subject.end, object_.start, object_.end, row.relation
        best_triples[key] = Triple(subject, row.relation, object_, row.score), row
    return [best_triples[key] for key in sorted(best_triples)]


def set_triples(
    doc: Doc,
    triples: Iterable[Triple] | None,
    *,
    by_text: bool = False,
    anaphors: Iterable[AnaphorPair] = (),
) -> None:
    """Replace the triples of `doc`, and remove its source triples.

    Args:
        doc: The Doc to annotate.
        triples: The new triples, or `None` to mark `doc` as unannotated.
        by_text: Whether the triples are scored by argument text instead of by offsets.
        anaphors: The anaphors of each of `triples`, if any has one.

    Raises:
        JereError: If a triple is invalid. `doc` is then unchanged.
    """
    rows = None
    if triples is not None:
        # A predicted triple keeps its owner and anaphors when the user assigns it again.
        existing_rows = {
            _set_anaphors(row._replace(owner=""), anaphor_pair): row
            for row in read_rows(doc) or ()
            for anaphor_pair in (NO_ANAPHORS, (row.subject.anaphor, row.object.anaphor))
        }
        rows = [existing_rows.get(row, row) for row in _to_rows(doc, triples, "", anaphors)]
    write_rows(doc, rows, by_text=by_text)
    set_source_triples(doc, None)


def set_predictions(
    doc: Doc, triples: Iterable[Triple], owner: str, anaphors: Iterable[AnaphorPair] = ()
) -> None:
    """Replace the triples predicted by the component named `owner`, and keep all others."""
    other_rows = [row for row in read_rows(doc) or () if row.owner != owner]
    new_rows = _to_rows(doc, triples, owner, anaphors)
    write_rows(doc, other_rows + new_rows, by_text=matches_by_text(doc))


def to_span(doc: Doc, stored_span: StoredSpan) -> Span:
    """Return the smallest Span of `doc` that covers the offsets of `stored_span`."""
    # "expand" keeps a triple whose argument a later component merged into a longer token.
    span = doc.char_span(
        stored_span.start,
        stored_span.end,
        stored_span.label,
        stored_span.kb_id,
        alignment_mode="expand",
    )
    if span is None:
        raise JereError(
            f"Offsets [{stored_span.start}, {stored_span.end}) are outside the Doc's text."
        )
    return span


def _to_rows(
    doc: Doc, triples: Iterable[Triple], owner: str, anaphors: Iterable[AnaphorPair]
) -> list[StoredTriple]:
    return [
        _set_anaphors(_to_stored_triple(doc, triple, owner), anaphor_pair or NO_ANAPHORS)
        for triple, anaphor_pair in zip_longest(triples, anaphors)
    ]


def _set_anaphors(row: StoredTriple, anaphors: AnaphorPair) -> StoredTriple:
    if (row.subject.anaphor, row.object.anaphor) == anaphors:
        return row
    subject, object_ = row.subject[:4], row.object[:4]
    return row._replace(
        subject=StoredSpan(*subject, anaphors[0]), object=StoredSpan(*object_, anaphors[1])
    )


def _to_stored_triple(doc: Doc, triple: Triple, owner: str) -> StoredTriple:
    if not isinstance(triple, tuple) or len(triple) not in (3, 4):
        raise JereError(
            "doc._.triples takes a list of Triple(subject, relation, object), "
            f"but the list contains {triple!r}."
        )
    subject, relation, object_, score = Triple(*triple)
    if not isinstance(relation, str) or not relation:
        raise JereError(f"A triple's relation must be a non-empty string, got {relation!r}.")
    if not 0 <= score <= 1:
        raise JereError(f"A triple's score must be in [0, 1], got {score!r}.")
    return StoredTriple(
        _to_stored_span(doc, subject), _to_stored_span(doc, object_), relation, float(score), owner
    )


def _to_stored_span(doc: Doc, span: Span) -> StoredSpan:
    if not isinstance(span, Span) or not len(span):
        actual = "an empty Span" if isinstance(span, Span) else type(span).__name__
        raise JereError(
            f"A subject or object must be a non-empty Span such as doc[0:2], got {actual}. "
            "doc.char_span returns None if its offsets are not on token boundaries."
        )
    if span.doc is not doc and span.doc.text != doc.text:
        raise JereError(f"The span '{span}' is from another text. Use a Span of this Doc.")
    return StoredSpan(span.start_char, span.end_char, span.label_, span.kb_id_)
