"""Tasks for Prodigy's `rel.manual` recipe."""

import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from spacy.tokens import Span
from spacy.util import filter_spans

from ..readers.char_spans import NESTED_SPANS
from .task import ExportSummary, Task, get_span_label


def serialize_task(task: Task) -> dict[str, Any]:
    visible_spans = filter_spans(task.entities)
    record = {
        "text": task.doc.text,
        "meta": _serialize_meta(task),
        "tokens": [
            {
                "text": t.text,
                "start": t.idx,
                "end": t.idx + len(t),
                "id": t.i,
                "ws": bool(t.whitespace_),
            }
            for t in task.doc
        ],
        "spans": [_serialize_span(span) for span in visible_spans],
        "relations": [
            {
                "head": subject.end - 1,
                "child": object_.end - 1,
                "head_span": _serialize_span(subject),
                "child_span": _serialize_span(object_),
                "label": relation,
                "score": score,
            }
            for subject, relation, object_, score in task.triples
        ],
    }
    if len(visible_spans) < len(task.entities):
        visible_set = set(visible_spans)
        record[NESTED_SPANS] = [
            _serialize_span(span) for span in task.entities if span not in visible_set
        ]
    if not task.triples and not task.is_predicted:
        record["answer"] = "accept"  # distinguishes a negative example from an unannotated task
    return record


def _serialize_meta(task: Task) -> Mapping[str, Any]:
    """Add the task's score where Prodigy displays it, and rename a field that it would replace."""
    if task.score is None:
        return task.meta
    key, source_meta = "score", {}
    while key in task.meta:
        source_meta[f"source_{key}"] = task.meta[key]
        key = f"source_{key}"
    return {**task.meta, **source_meta, "score": task.score}


def _serialize_span(span: Span) -> dict[str, Any]:
    return {
        "text": span.text,
        "start": span.start_char,
        "end": span.end_char,
        "token_start": span.start,
        "token_end": span.end - 1,
        "label": get_span_label(span),
        **({"kb_id": span.kb_id_} if span.kb_id else {}),
    }


def is_own_task(task: dict[str, Any]) -> bool:
    """Reject Prodigy's exports, which add hashes and answers, and hand-made relations."""
    is_negative = not task["relations"] and task.get("answer") == "accept"
    keys = [key for key in task if key != NESTED_SPANS and not (key == "answer" and is_negative)]
    return keys == ["text", "meta", "tokens", "spans", "relations"] and all(
        "score" in relation for relation in task["relations"]
    )


def format_instructions(output: Path, lang: str, summary: ExportSummary) -> str:
    command = ["prodigy", "rel.manual", "corrected", f"blank:{lang}", str(output)]
    for option, names in (("--label", summary.relations), ("--span-label", summary.types)):
        command += [option, ",".join(sorted(names))] if names else []
    instructions = f"Correct it with:\n{shlex.join(command)}"
    if summary.overlapping_count:
        instructions += (
            f"\nOverlapping entities, which Prodigy cannot display: {summary.overlapping_count:,}. "
            "They are in the file, but correct such texts in Label Studio."
        )
    return instructions
