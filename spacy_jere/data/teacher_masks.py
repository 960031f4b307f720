"""Storing a record's teacher and doubtful triples on its Doc."""

from spacy.tokens import Doc, Span

from ..doc.extension import to_span
from ..doc.partial import UnknownTriple, get_unknown_triples, set_unknown_triples
from ..doc.storage import StoredSpan
from ..doc.teacher import set_teacher
from .records import CharSpan, Record


def add_teacher_masks(doc: Doc, record: Record) -> None:
    """Mark `doc` as labeled by `record.teacher`, and mask `record.doubtful` from the loss."""

    def align_span(span: CharSpan | None) -> Span | None:
        return None if span is None else to_span(doc, StoredSpan(span.start, span.end))

    set_teacher(doc, record.teacher)
    masks = [UnknownTriple(align_span(s), r, align_span(o)) for s, r, o in record.doubtful]
    set_unknown_triples(doc, [*get_unknown_triples(doc), *masks])
