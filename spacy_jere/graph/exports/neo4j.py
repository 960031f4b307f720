"""Export to a directory of CSV files for `neo4j-admin database import`."""

import csv
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ...doc.serialization import Json
from ..merging import MergedGraph
from .table import format_json_list

NEO4J_SUFFIX = ".neo4j"
_NODES_FILE, _EDGES_FILE = "nodes.csv", "relationships.csv"
_NODE_HEADER = [":ID", "id", "name", "type", "kb_id", "mentions:long", ":LABEL", "aliases"]
_EDGE_HEADER = [":START_ID", ":END_ID", ":TYPE", "count:long", "score:double", "evidence"]
_HEADERS = {_NODES_FILE: _NODE_HEADER, _EDGES_FILE: _EDGE_HEADER}
# The importer's read buffer has 4 MiB. With these limits, a whole row fits in it.
_MAX_EVIDENCE_BYTES, _MAX_NAME_LENGTH = 3 * 2**20, 16_383


def has_only_neo4j_files(directory: Path) -> bool:
    return all(path.name in _HEADERS and path.is_file() for path in directory.iterdir())


def is_neo4j_export(directory: Path) -> bool:
    """Return whether each file in `directory` has the header that `write_neo4j` gives it."""
    for path in directory.iterdir():
        with path.open(encoding="utf-8") as file:
            header = ",".join(_HEADERS[path.name])
            # The previous release wrote no aliases.
            if file.readline() not in (f"{header}\n", f"{header.removesuffix(',aliases')}\n"):
                return False
    return True


def write_neo4j(graph: MergedGraph, directory: Path) -> list[str]:
    """Create `directory`, and return notes on what was cut and on how to import it."""
    indices = {node_id: index for index, node_id in enumerate(graph.nodes)}
    omitted_count = truncated_count = 0

    def truncate_name(name: str) -> str:
        nonlocal truncated_count
        truncated_count += len(name) > _MAX_NAME_LENGTH
        return name[:_MAX_NAME_LENGTH]

    def format_aliases(aliases: list[str]) -> str:
        nonlocal truncated_count
        field, kept_count = format_json_list(aliases, _MAX_NAME_LENGTH)
        truncated_count += kept_count < len(aliases)
        return field

    def format_edge(row: Json) -> list[Any]:
        nonlocal omitted_count
        evidence, kept_count = format_json_list(row["evidence"], _MAX_EVIDENCE_BYTES, _count_bytes)
        omitted_count += row["count"] - kept_count
        endpoints = indices[row["subject_id"]], indices[row["object_id"]]
        return [*endpoints, truncate_name(row["relation"]), row["count"], row["score"], evidence]

    node_rows = (
        [
            indices[node.id],
            *map(truncate_name, (node.id, node.name, node.type, node.kb_id)),
            node.mention_count,
            "Entity",
            format_aliases(node.aliases),
        ]
        for node in graph.nodes.values()
    )
    directory.mkdir()
    _write_csv(directory / _NODES_FILE, _NODE_HEADER, node_rows)
    _write_csv(directory / _EDGES_FILE, _EDGE_HEADER, map(format_edge, graph.iter_edge_rows()))
    notes = []
    if omitted_count:
        notes.append(
            f"Omitted {omitted_count:,} evidence items that exceed {_MAX_EVIDENCE_BYTES:,} bytes "
            "per edge. `count` includes them, and Parquet and GraphML keep all evidence."
        )
    if truncated_count:
        notes.append(f"Truncated {truncated_count:,} fields to {_MAX_NAME_LENGTH:,} characters.")
    return [
        *notes,
        f"In that directory, run: neo4j-admin database import full neo4j --nodes={_NODES_FILE} "
        f"--relationships={_EDGES_FILE} --multiline-fields=true",
    ]


def _count_bytes(field: str) -> int:
    """Return the size of `field` in the file, where each quote is doubled."""
    return len(field.encode(errors="backslashreplace")) + field.count('"')


def _write_csv(path: Path, header: list[str], rows: Iterable[list[Any]]) -> None:
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(header)
        writer.writerows(rows)
