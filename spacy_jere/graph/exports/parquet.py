"""Parquet export, with a row for each edge. It needs the `parquet` extra."""

from itertools import batched
from pathlib import Path
from types import ModuleType
from typing import Any

from ...doc.serialization import Json
from ...extras import import_extra
from ..merging import MergedGraph, format_document_id

PARQUET_SUFFIX = ".parquet"
_METADATA = {b"spacy_jere": b"graph"}
_ROW_GROUP_SIZE = 20_000


def import_parquet() -> ModuleType:
    return import_extra("pyarrow.parquet", "parquet")


def write_parquet(graph: MergedGraph, path: Path) -> list[str]:
    """Write the rows of `graph` one row group at a time. The format omits nothing."""
    import pyarrow

    schema = _build_schema()
    with path.open("wb") as file, import_parquet().ParquetWriter(file, schema) as writer:
        for rows in batched(map(_format_row, graph.iter_edge_rows()), _ROW_GROUP_SIZE):
            writer.write_table(pyarrow.Table.from_pylist(rows, schema))
    return []


def is_parquet_export(path: Path) -> bool:
    """Return whether `path` has the columns and the metadata that `write_parquet` gives it."""
    with path.open("rb") as file:
        try:
            schema = import_parquet().read_schema(file)
        except OSError:  # PyArrow's error for a corrupt footer
            return False
    return schema.metadata == _METADATA and schema.names == _build_schema().names


def _format_row(row: Json) -> Json:
    for item in row["evidence"]:  # ids can have any JSON type, and a column has one
        item["document"] = format_document_id(item["document"])
    return row


def _build_schema() -> Any:
    import pyarrow

    string, integer, double = pyarrow.string(), pyarrow.int64(), pyarrow.float64()
    evidence = {
        "document": string,
        "subject_start": integer,
        "subject_end": integer,
        "object_start": integer,
        "object_end": integer,
        "score": double,
        "sentence": string,
        "statement_start": integer,
        "statement_end": integer,
    }
    columns = {
        "subject": string,
        "relation": string,
        "object": string,
        "count": integer,
        "score": double,
        "subject_type": string,
        "object_type": string,
        "subject_id": string,
        "object_id": string,
        "evidence": pyarrow.list_(pyarrow.struct(evidence)),
        "subject_aliases": pyarrow.list_(string),
        "object_aliases": pyarrow.list_(string),
        "sentence": string,
    }
    return pyarrow.schema(columns, _METADATA)
