"""The JSON form of a teacher's labels: the records of `label`, and the entries of its cache."""

from collections import Counter
from collections.abc import Iterable

from ...data.readers.documents.entries import Document
from ...data.records import CharSpan
from ...doc.serialization import Json
from ..worker import encode_lines
from .base import DoubtfulTriple, ScoredTriple, TextLabels
from .passages import Passage


def encode_records(
    passages: Iterable[Document], all_labels: Iterable[TextLabels], teacher_name: str
) -> bytes:
    """Return a JSON line for each passage. It is also a valid `extract` record."""
    pairs = zip(passages, all_labels, strict=True)
    return encode_lines(_create_record(passage, labels, teacher_name) for passage, labels in pairs)


def _create_record(passage: Document, labels: TextLabels, teacher_name: str) -> Json:
    record: Json = {"id": passage.id}
    if isinstance(passage, Passage):
        record["doc_id"] = passage.document_id
    return (
        record
        | {"text": passage.text, "teacher": teacher_name}
        | serialize_labels(labels, passage.text)
    )


def count_labels(labels: TextLabels) -> Counter[str]:
    """Return the nonzero counts of one text. `.progress` files count texts as `documents`."""
    return Counter(labels.counts) + Counter(
        {
            "documents": 1,
            "triples": len(labels.triples),
            "doubtful_triples": len(labels.doubtful),
            "incomplete_texts": int(not labels.is_complete),
        }
    )


def serialize_labels(labels: TextLabels, text: str | None = None) -> Json:
    """Return `labels` without their counts. The spans have a `text` only if `text` is given."""

    def serialize_span(span: CharSpan | None) -> Json | None:
        if span is None:
            return None
        name = {} if text is None else {"text": text[span.start : span.end]}
        return name | {"start": span.start, "end": span.end, "label": span.label}

    def serialize_triple(triple: ScoredTriple | DoubtfulTriple) -> Json:
        return {
            "subject": serialize_span(triple.subject),
            "relation": triple.relation,
            "object": serialize_span(triple.object),
            "score": None if triple.score is None else round(float(triple.score), 6),
        }

    return {
        "triples": [serialize_triple(triple) for triple in sorted(labels.triples)],
        "entities": [serialize_span(entity) for entity in labels.entities],
        "doubtful": [serialize_triple(triple) for triple in labels.doubtful],
        "complete": labels.is_complete,
    }


def deserialize_labels(value: Json) -> TextLabels:
    """Invert `serialize_labels`, and read `counts` if `value` has them."""

    def read_span(span: Json) -> CharSpan:
        return CharSpan(span["start"], span["end"], span["label"])

    def read_optional_span(span: Json | None) -> CharSpan | None:
        return None if span is None else read_span(span)

    return TextLabels(
        triples=[
            ScoredTriple(read_span(t["subject"]), t["relation"], read_span(t["object"]), t["score"])
            for t in value["triples"]
        ],
        entities=[read_span(entity) for entity in value["entities"]],
        doubtful=[
            DoubtfulTriple(
                read_optional_span(t["subject"]),
                t["relation"],
                read_optional_span(t["object"]),
                t["score"],
            )
            for t in value["doubtful"]
        ],
        is_complete=value["complete"],
        counts=value.get("counts", {}),
    )
