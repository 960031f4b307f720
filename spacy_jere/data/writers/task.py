"""The input of every writer, and the summary of an export."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from spacy.tokens import Doc, Span
from spacy.util import filter_spans

from ...doc import Triple
from ...doc.entities import get_annotated_entities, get_typed_triples
from ...doc.partial import is_trainable
from ...doc.provenance import get_origin
from ..records import UNTYPED
from ..relation_schema import RelationSchema


class Task(NamedTuple):
    """One text to correct in an annotation tool."""

    doc: Doc
    triples: tuple[Triple, ...]
    entities: list[Span]  # in text order, including every argument of `triples`
    meta: Mapping[str, Any]
    is_predicted: bool  # if so, a task without triples is not a negative example
    score: float | None = None  # the confidence in the whole task, if it was selected

    @classmethod
    def from_doc(cls, doc: Doc, *, is_predicted: bool, score: float | None = None) -> "Task":
        triples = get_typed_triples(doc)
        arguments = (span for triple in triples for span in (triple.subject, triple.object))
        entities = sorted({*get_annotated_entities(doc), *arguments}, key=_get_sort_key)
        is_predicted = is_predicted or not is_trainable(doc)
        return cls(doc, triples, entities, get_origin(doc).meta, is_predicted, score)


@dataclass
class ExportSummary:
    """The size of an export, and the labels to configure in the annotation tool.

    Attributes:
        relations: The relation labels.
        types: The entity type labels.
        task_count: The number of tasks written.
        triple_count: The number of triples in them.
        overlapping_count: The number of entities that overlap a longer or earlier one.
        eligible_count: With `select`, the number of texts that the tasks were selected from.
    """

    relations: set[str] = field(default_factory=set)
    types: set[str] = field(default_factory=set)
    task_count: int = 0
    triple_count: int = 0
    overlapping_count: int = 0
    eligible_count: int | None = None

    def add_task(self, task: Task) -> None:
        """Add the counts and labels of `task`."""
        self.task_count += 1
        self.triple_count += len(task.triples)
        self.relations.update(triple.relation for triple in task.triples)
        self.types.update(map(get_span_label, task.entities))
        self.overlapping_count += len(task.entities) - len(filter_spans(task.entities))

    def add_schema(self, schema: RelationSchema) -> None:
        """Add the labels of `schema`, and `UNTYPED` if an argument has no type in it."""
        self.relations.update(schema.relations)
        self.types.update(schema.entity_types)
        if not all(r.subject_types and r.object_types for r in schema.relations.values()):
            self.types.add(UNTYPED)


def get_span_label(span: Span) -> str:
    return span.label_ or UNTYPED


def _get_sort_key(span: Span) -> tuple[int, int, str, str]:
    return span.start, span.end, span.label_, span.kb_id_
