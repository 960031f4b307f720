"""`Doc._.triples_json`: the triples as JSON values, for `Doc.to_json` and `Doc.from_json`."""

from typing import Any

from spacy.tokens import Doc, Span

from ..errors import JereError
from .extension import convert_rows, set_triples, to_span
from .storage import Anaphor, StoredSpan, get_text, read_rows
from .triple import Triple

Json = dict[str, Any]


def get_triples_json(doc: Doc) -> list[Json] | None:
    """Return the triples of `doc` as JSON objects, or `None` if it is unannotated."""
    rows = read_rows(doc)
    if rows is None:
        return None
    text = get_text(doc) if any(row.subject.anaphor or row.object.anaphor for row in rows) else ""
    return [
        {
            "subject": _serialize_argument(subject, row.subject.anaphor, text),
            "relation": relation,
            "object": _serialize_argument(object_, row.object.anaphor, text),
            "score": score,
        }
        for (subject, relation, object_, score), row in convert_rows(doc, rows)
    ]


def to_record(doc: Doc, id_: Any) -> Json:
    """Return the `extract` output record of `doc`.

    An argument without a `kb_id` takes that of the entity in `doc.ents` with the same offsets.
    """
    triples = get_triples_json(doc) or []
    kb_ids = {(e.start_char, e.end_char): e.kb_id_ for e in doc.ents if e.kb_id} if triples else {}
    for triple in triples:
        triple["score"] = round(triple["score"], 6)
        for argument in (triple["subject"], triple["object"]):
            argument["kb_id"] = argument["kb_id"] or kb_ids.get(
                (argument["start"], argument["end"]), ""
            )
    return {"id": id_, "text": get_text(doc), "triples": triples}


def set_triples_json(doc: Doc, items: list[Json] | None) -> None:
    """Replace the triples of `doc` with `items`, in the format of `get_triples_json`."""
    triples = None if items is None else [_deserialize_triple(doc, item) for item in items]
    text_length = len(get_text(doc))
    anaphors = [
        (parse_anaphor(item["subject"], text_length), parse_anaphor(item["object"], text_length))
        for item in items or ()
    ]
    set_triples(doc, triples, anaphors=anaphors)


def parse_anaphor(argument: Json, text_length: int) -> Anaphor:
    """Return the offsets of the argument's `anaphor`, or `None` if it has none.

    Raises:
        JereError: If they are no range of a text of `text_length` characters.
    """
    if (anaphor := argument.get("anaphor")) is None:
        return None
    start, end = anaphor["start"], anaphor["end"]
    if not 0 <= start <= end <= text_length or start == text_length:
        raise JereError(f"anaphor offsets {start}:{end} are outside {text_length} characters")
    return start, end


def _serialize_argument(span: Span, anaphor: Anaphor, text: str) -> Json:
    argument: Json = {
        "text": span.text,
        "start": span.start_char,
        "end": span.end_char,
        "label": span.label_,
        "kb_id": span.kb_id_,
    }
    if anaphor:
        start, end = anaphor
        argument["anaphor"] = {"text": text[start:end], "start": start, "end": end}
    return argument


def _deserialize_triple(doc: Doc, item: Json) -> Triple:
    subject, object_ = (
        to_span(
            doc,
            StoredSpan(
                argument["start"],
                argument["end"],
                argument.get("label", ""),
                argument.get("kb_id", ""),
            ),
        )
        for argument in (item["subject"], item["object"])
    )
    return Triple(subject, item["relation"], object_, item.get("score", 1.0))
