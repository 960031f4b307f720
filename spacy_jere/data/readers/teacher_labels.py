"""The JSON layout that `label` writes: that of `extract`, with a teacher's entities and masks."""

from collections.abc import Iterator

from ..records import CharSpan, Item, Record
from .char_spans import read_extracted
from .fields import Fields


def is_teacher_record(fields: Fields) -> bool:
    return "teacher" in fields and "doubtful" in fields


def read_teacher_record(fields: Fields) -> Iterator[Item]:
    """Read a record that `label` wrote. An incomplete one without triples is unannotated."""
    text, is_complete = fields.get("text", str), fields.get("complete", bool, True)

    def read_span(span: Fields) -> CharSpan:
        start, end = span.get("start", int), span.get("end", int)
        if not 0 <= start < end <= len(text) or span.get("text", str) != text[start:end]:
            raise fields.make_error(f"text[{start}:{end}] is not {span.get('text', str)!r}")
        return CharSpan(start, end, span.get("label", str, ""))

    def read_argument(triple: Fields, role: str) -> CharSpan | None:
        return read_span(triple.get_object(role)) if role in triple else None

    doubtful = [
        (read_argument(t, "subject"), t.get("relation", str, ""), read_argument(t, "object"))
        for t in fields.get_objects("doubtful", [])
    ]
    for record in read_extracted(fields):
        assert isinstance(record, Record)
        yield record._replace(
            entities=[read_span(entity) for entity in fields.get_objects("entities", [])],
            is_annotated=is_complete or bool(record.span_triples),
            teacher=fields.get("teacher", str),
            doubtful=doubtful if is_complete else [*doubtful, (None, "", None)],
        )
