"""The `graph` and `render` commands."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ..graph.exports.rdf import DEFAULT_BASE
from ..graph.exports.registry import GRAPH_SUFFIXES
from .options import Force

Triples = Annotated[Path, Argument(help="The output of `extract`, or - for standard input.")]
MinScore = Annotated[float, Option(help="Drop triples with a lower score.")]
Relations = Annotated[
    list[str] | None, Option("--relation", help="Keep only this relation. Can be repeated.")
]
MinCount = Annotated[int, Option(help="Drop edges that fewer triples support.")]
AliasTable = Annotated[
    Path | None, Option(help="A table with the columns alias and name. It overrides the rules.")
]
ExactNames = Annotated[
    bool, Option("--exact-names", help="Skip entity resolution, and merge equal names.")
]


def graph(
    triples: Triples,
    output: Annotated[
        Path, Argument(help=f"Its suffix selects the format: {', '.join(GRAPH_SUFFIXES)}.")
    ],
    min_score: MinScore = 0.0,
    relations: Relations = None,
    min_count: MinCount = 1,
    aliases: AliasTable = None,
    exact_names: ExactNames = False,
    sentences: Annotated[bool, Option(help="Store the sentence of each triple.")] = True,
    base: Annotated[str, Option(help="The prefix of generated IRIs in RDF.")] = DEFAULT_BASE,
    force: Force = False,
) -> None:
    """Merge extracted triples into a knowledge graph."""
    from ..api.graphs import build_graph

    result = build_graph(
        triples,
        output,
        min_score=min_score,
        relations=relations,
        min_count=min_count,
        aliases=aliases,
        exact_names=exact_names,
        sentences=sentences,
        base=base,
        force=force,
    )
    nodes, edges = result.graph.nodes, result.graph.edges
    kept_count = sum(len(edge.evidence) for edge in edges)
    summary = (
        f"{output}: {len(nodes):,} nodes and {len(edges):,} edges, "
        f"from {kept_count:,} of {result.graph.input_triple_count:,} triples"
    )
    if loop_count := result.graph.alias_loop_count:
        summary += f". Dropped {loop_count:,} triples between two names of one node"
    if result.graph.missing_relations:
        summary += f". No triple has the relation {', '.join(result.graph.missing_relations)}"
    print(summary, *result.notes, sep="\n")


def render(
    triples: Triples,
    output: Annotated[Path, Argument(help="The .html file to write.")],
    min_score: MinScore = 0.0,
    relations: Relations = None,
    min_count: MinCount = 1,
    aliases: AliasTable = None,
    exact_names: ExactNames = False,
    force: Force = False,
) -> None:
    """Write a self-contained HTML page for exploring the graph and its text."""
    from ..api.graphs import render_page

    result = render_page(
        triples,
        output,
        min_score=min_score,
        relations=relations,
        min_count=min_count,
        aliases=aliases,
        exact_names=exact_names,
        force=force,
    )
    print(f"Wrote {output}", *result.page.notes, sep="\n")
