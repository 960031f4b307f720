"""The supported annotation tools, and the export of Docs to them."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from spacy.tokens import Doc

from ...doc.partial import is_trainable
from ...errors import JereError
from ...files import write_atomically
from ..report import ConversionReport
from . import label_studio, prodigy
from .task import ExportSummary, Task


class AnnotationTool(NamedTuple):
    """An export format.

    Attributes:
        suffix: ".json" for an array of tasks, or ".jsonl" for one task per line.
        serialize_task: Returns the JSON object of a task.
        format_instructions: Returns the text that tells the user how to open an export, given its
            path, its language and its summary.
        is_own_task: Returns whether a JSON object is as `serialize_task` returns it, and not as
            the tool exports it.
    """

    suffix: str
    serialize_task: Callable[[Task], dict[str, Any]]
    format_instructions: Callable[[Path, str, ExportSummary], str]
    is_own_task: Callable[[dict[str, Any]], bool]

    def is_own_export(self, path: Path) -> bool:
        """Return whether `path` has only our tasks, in the layout of `export_tasks`."""
        with path.open(encoding="utf-8") as file:
            if self.suffix == ".json" and file.readline(2) != "[\n":
                return False
            lines = (line.rstrip(",\n") for line in file if line not in ("\n", "]\n"))
            return all(
                line.startswith('{"') and self.is_own_task(json.loads(line)) for line in lines
            )


TOOLS = {
    "label-studio": AnnotationTool(
        ".json",
        label_studio.serialize_task,
        label_studio.format_instructions,
        label_studio.is_own_task,
    ),
    "prodigy": AnnotationTool(
        ".jsonl", prodigy.serialize_task, prodigy.format_instructions, prodigy.is_own_task
    ),
}


def get_tool(name: str) -> AnnotationTool:
    if name not in TOOLS:
        raise JereError(f"--to must be {' or '.join(TOOLS)}, got '{name}'.")
    return TOOLS[name]


def export_tasks(
    docs: Iterable[Doc],
    output: Path,
    tool: AnnotationTool,
    *,
    is_predicted: bool = False,
    scores: Sequence[float] = (),
) -> ExportSummary:
    """Write a task for each of `docs`, whose triples may be predicted, to `output` atomically.

    `scores` is empty, or has the task-level score of each Doc.
    """
    header, separator, footer = (
        ("[\n", ",\n", "\n]\n") if tool.suffix == ".json" else ("", "\n", "\n")
    )
    summary = ExportSummary()
    # A lone surrogate in `meta` has no UTF-8 encoding; backslashreplace writes its JSON escape.
    with (
        write_atomically(output) as temporary_path,
        temporary_path.open("w", encoding="utf-8", errors="backslashreplace") as file,
    ):
        file.write(header)
        for index, doc in enumerate(docs):
            score = round(scores[index], 6) if scores else None
            task = Task.from_doc(doc, is_predicted=is_predicted, score=score)
            summary.add_task(task)
            content = json.dumps(tool.serialize_task(task), ensure_ascii=False)
            file.write(separator + content if index else content)
        file.write(footer)
    return summary


def filter_annotated_docs(docs: Iterable[Doc], report: ConversionReport) -> Iterator[Doc]:
    """Skip and count the Docs that would be exported as negative examples but are not."""
    for doc in docs:
        if is_trainable(doc):
            yield doc
        else:
            report.skipped["texts that are not annotated, or whose triples cannot be aligned"] += 1
