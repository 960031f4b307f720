"""Selecting a graph's export format by the output's suffix."""

from collections.abc import Sequence
from pathlib import Path

from ...files import check_directory_output, check_output, write_atomically
from ..merging import MergedGraph
from .graphml import is_graphml_export, write_graphml
from .neo4j import NEO4J_SUFFIX, has_only_neo4j_files, is_neo4j_export, write_neo4j
from .parquet import PARQUET_SUFFIX, import_parquet, is_parquet_export, write_parquet
from .rdf import RDF_SUFFIXES, is_rdf_export, write_rdf
from .table import is_table_export, write_table

_WRITERS = {
    ".graphml": write_graphml,
    ".csv": write_table,
    ".tsv": write_table,
    PARQUET_SUFFIX: write_parquet,
    NEO4J_SUFFIX: write_neo4j,
}
_RECOGNIZERS = {
    ".graphml": is_graphml_export,
    ".csv": is_table_export,
    ".tsv": is_table_export,
    PARQUET_SUFFIX: is_parquet_export,
}
GRAPH_SUFFIXES = (*RDF_SUFFIXES, *_WRITERS)


def check_graph_output(output: Path, *, sources: Sequence[Path], force: bool) -> None:
    """Raise unless `output` has a supported suffix, is replaceable, and is outside `sources`."""
    if output.suffix == PARQUET_SUFFIX:
        import_parquet()  # reports a missing extra before the graph is built
    if output.suffix == NEO4J_SUFFIX:
        check_directory_output(
            output,
            sources=sources,
            is_same_kind=has_only_neo4j_files,
            is_own=is_neo4j_export,
            force=force,
        )
    else:
        is_own = _RECOGNIZERS.get(output.suffix, is_rdf_export)
        check_output(output, *GRAPH_SUFFIXES, sources=sources, is_own=is_own, force=force)


def write_graph(graph: MergedGraph, output: Path, base: str) -> list[str]:
    """Write `graph` atomically, and return the writer's notes for the user."""
    with write_atomically(output) as temporary_path:
        if output.suffix in RDF_SUFFIXES:
            write_rdf(graph, temporary_path, base)
            return []
        return _WRITERS[output.suffix](graph, temporary_path)
