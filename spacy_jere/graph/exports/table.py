"""CSV and TSV export for spreadsheets, with a row for each edge."""

import json
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ...data.io.spreadsheet import has_spreadsheet_header, write_spreadsheet
from ...doc.serialization import Json
from ..merging import MergedGraph

_COLUMNS = (
    *("subject", "relation", "object", "count", "score"),
    *("subject_type", "object_type", "subject_id", "object_id", "evidence"),
)
_ALIAS_COLUMNS = ("subject_aliases", "object_aliases")
_HEADER = (*_COLUMNS, *_ALIAS_COLUMNS, "sentence")
_MAX_CELL_LENGTH = 32_767  # Excel's limit


def write_table(graph: MergedGraph, path: Path) -> list[str]:
    """Write `graph`, and return notes on the list items that did not fit in their cells."""
    omitted_counts: Counter[str] = Counter()

    def format_list(items: list[Any], kind: str) -> str:
        cell, kept_count = format_json_list(items, _MAX_CELL_LENGTH)
        omitted_counts[kind] += len(items) - kept_count
        return cell

    def format_row(row: Json) -> list[Any]:
        row["evidence"] = format_list(row["evidence"], "evidence items")
        aliases = (format_list(row[c], "aliases") if row[c] else "" for c in _ALIAS_COLUMNS)
        return [*(row[column] for column in _COLUMNS), *aliases, row["sentence"]]

    write_spreadsheet(path, _HEADER, map(format_row, graph.iter_edge_rows()))
    return [
        f"Omitted {count:,} {kind} that exceed {_MAX_CELL_LENGTH:,} characters per cell. "
        "Parquet and GraphML keep all of them."
        for kind, count in omitted_counts.items()
        if count
    ]


def is_table_export(path: Path) -> bool:
    """Return whether `path` has our header, or that of an earlier release."""
    headers = _HEADER, _COLUMNS + _ALIAS_COLUMNS, _COLUMNS
    return any(has_spreadsheet_header(path, header) for header in headers)


def format_json_list(
    items: list[Any], max_size: int, get_size: Callable[[str], int] = len
) -> tuple[str, int]:
    """Return the JSON of a prefix of `items` that fits in `max_size`, and its item count."""
    while (size := get_size(text := json.dumps(items, ensure_ascii=False, default=str))) > max_size:
        items = items[: len(items) * max_size // size]
    return text, len(items)
