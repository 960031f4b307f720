"""The functions behind `spacy-jere graph` and `spacy-jere render`."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from ..data.readers.predictions import read_predictions
from ..files import check_output, write_atomically
from ..graph import KnowledgeGraph
from ..graph.exports.rdf import DEFAULT_BASE, RDF_SUFFIXES, check_base
from ..graph.exports.registry import check_graph_output
from ..graph.filters import create_filter
from ..graph.resolution.aliases import Aliases, get_alias_files
from ..graph.resolution.node_ids import NodeResolver
from ..graph.viewer import Page, is_page_file, render_records


@dataclass(frozen=True)
class GraphResult:
    """The result of `build_graph`.

    Attributes:
        output: The file or directory that was written.
        graph: The graph, for queries and further exports.
        notes: What the format could not store, and how to import it.
    """

    output: Path
    graph: KnowledgeGraph
    notes: tuple[str, ...]


@dataclass(frozen=True)
class RenderResult:
    """The result of `render_page`.

    Attributes:
        output: The file that was written.
        page: Its HTML, which a notebook can display. `page.notes` reports what it omits.
    """

    output: Path
    page: Page = field(repr=False)


def build_graph(
    triples: str | Path,
    output: str | Path,
    *,
    min_score: float = 0.0,
    relations: Iterable[str] | None = None,
    min_count: int = 1,
    aliases: Aliases | None = None,
    exact_names: bool = False,
    sentences: bool = True,
    base: str = DEFAULT_BASE,
    force: bool = False,
) -> GraphResult:
    """Merge extracted triples into a knowledge graph, and write it.

    Args:
        triples: The output of `extract_corpus`, or `-` for standard input.
        output: The path to write. Its suffix selects the format, as in `KnowledgeGraph.write`.
        min_score: Drop triples with a lower score. In [0, 1].
        relations: Keep only these relations. `None` keeps all.
        min_count: Drop edges with fewer triples that pass the other two filters.
        aliases: A table with the columns `alias` and `name`, or a mapping from alias to name.
        exact_names: Skip entity resolution, and merge by `kb_id`, `aliases` and equal names.
        sentences: Store each triple's sentence. RDF has no sentences, so the graph that is
            returned for an RDF `output` has none either.
        base: The prefix of generated IRIs in the RDF formats.
        force: Replace an existing `output` that this function did not write.

    Returns:
        The graph, the output path and notes on the format.

    Raises:
        JereError: If an option or an input line is invalid. Nothing is written.
    """
    triples, output = Path(triples), Path(output)
    sources = [triples, *get_alias_files(aliases)]
    check_graph_output(output, sources=sources, force=force)
    check_base(base)
    graph = KnowledgeGraph.from_file(
        triples,
        min_score=min_score,
        relations=relations,
        min_count=min_count,
        aliases=aliases,
        exact_names=exact_names,
        sentences=sentences and output.suffix not in RDF_SUFFIXES,
    )
    return GraphResult(output, graph, tuple(graph.write(output, base=base, force=force)))


def render_page(
    triples: str | Path,
    output: str | Path,
    *,
    min_score: float = 0.0,
    relations: Iterable[str] | None = None,
    min_count: int = 1,
    aliases: Aliases | None = None,
    exact_names: bool = False,
    force: bool = False,
) -> RenderResult:
    """Write a self-contained HTML page for exploring the graph and its text.

    Args:
        triples: The output of `extract_corpus`, or `-` for standard input.
        output: The `.html` file to write.
        min_score: Drop triples with a lower score. In [0, 1].
        relations: Keep only these relations. `None` keeps all.
        min_count: Drop edges with fewer triples that pass the other two filters.
        aliases: A table with the columns `alias` and `name`, or a mapping from alias to name.
        exact_names: Skip entity resolution, and merge by `kb_id`, `aliases` and equal names.
        force: Replace an existing `output` that this function did not write.

    Returns:
        The page and the output path.

    Raises:
        JereError: If an option or an input line is invalid. Nothing is written.
    """
    triples, output = Path(triples), Path(output)
    sources = [triples, *get_alias_files(aliases)]
    check_output(output, ".html", ".htm", sources=sources, is_own=is_page_file, force=force)
    triple_filter = create_filter(min_score, relations, min_count)
    page = render_records(
        read_predictions(triples), triple_filter, NodeResolver(aliases, exact_names)
    )
    with write_atomically(output) as temporary_path:
        temporary_path.write_text(page, encoding="utf-8")
    return RenderResult(output, page)
