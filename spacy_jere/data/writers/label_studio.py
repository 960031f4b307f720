"""Tasks in Label Studio's import format, with the triples as a prediction to review."""

from collections import defaultdict
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from spacy.tokens import Span

from ..readers.label_studio import GOLD_VERSION, LABEL_SCORES, META_TEXT
from .task import ExportSummary, Task, get_span_label

# The control and object names in Label Studio's relation extraction template
_LABELS, _TEXT = "label", "text"
_PREDICTED_VERSION = "spacy-jere-model"


def serialize_task(task: Task) -> dict[str, Any]:
    ids = {span: f"e{i}" for i, span in enumerate(task.entities)}

    def serialize_region(span: Span) -> dict[str, Any]:
        # The Text tag counts code points, as Python does.
        value = {"start": span.start_char, "end": span.end_char, "text": span.text}
        return {
            "id": ids[span],
            "type": "labels",
            "from_name": _LABELS,
            "to_name": _TEXT,
            "value": value | {"labels": [get_span_label(span)]},
            **({"meta": {"text": [span.kb_id_]}} if span.kb_id else {}),
        }

    # The editor loads only the first relation result of each ordered pair of regions.
    scores_by_pair: dict[tuple[str, str], dict[str, float]] = defaultdict(dict)
    for subject, relation, object_, score in task.triples:
        scores_by_pair[ids[subject], ids[object_]][relation] = score
    relations = [
        {
            "type": "relation",
            "from_id": from_id,
            "to_id": to_id,
            "direction": "right",
            "labels": list(scores),
            "score": max(scores.values()),
            **({LABEL_SCORES: scores} if len(scores) > 1 else {}),
        }
        for (from_id, to_id), scores in scores_by_pair.items()
    ]
    prediction = {
        "model_version": _PREDICTED_VERSION if task.is_predicted else GOLD_VERSION,
        **({} if task.score is None else {"score": task.score}),
        "result": [*map(serialize_region, ids), *relations],
    }
    meta = {META_TEXT if key.lower() == _TEXT else key: value for key, value in task.meta.items()}
    return {"data": {**meta, _TEXT: task.doc.text}, "predictions": [prediction]}


def is_own_task(task: dict[str, Any]) -> bool:
    """Reject Label Studio's exports, which add `id` and `annotations`."""
    return task.keys() == {"data", "predictions"} and (
        [prediction["model_version"] for prediction in task["predictions"]]
        in ([GOLD_VERSION], [_PREDICTED_VERSION])
    )


def format_instructions(output: Path, lang: str, summary: ExportSummary) -> str:
    view = Element("View")
    relations = SubElement(view, "Relations", choice="multiple")
    for relation in sorted(summary.relations):
        SubElement(relations, "Relation", value=relation)
    types = SubElement(view, "Labels", name=_LABELS, toName=_TEXT)
    for type_ in sorted(summary.types):
        SubElement(types, "Label", value=type_)
    SubElement(view, "Text", name=_TEXT, value=f"${_TEXT}")
    indent(view)
    return (
        f"Import it into a project with this labeling configuration:\n{tostring(view, 'unicode')}"
    )
