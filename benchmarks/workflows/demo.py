"""The `demo` command of project.yml."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from spacy_jere.api.extraction import extract_corpus
from spacy_jere.api.graphs import build_graph, render_page
from spacy_jere.cli.console.training import print_triples
from spacy_jere.graph import KnowledgeGraph
from spacy_jere.pipeline.loading import load_pipeline

from .steps import ProjectVariables, check_metrics_output, evaluate_run, train_run

DEFAULT_EPOCHS = 10  # about five minutes on two cores


def run_demo(variables: ProjectVariables, sentences_path: Path, document_path: Path) -> None:
    """Train and score a pipeline, and run it on `sentences_path` and `document_path`."""
    if variables.epochs is None:
        variables = replace(variables, epochs=DEFAULT_EPOCHS)
    check_metrics_output(variables)
    train_run(variables)
    print_predictions(variables, sentences_path)
    evaluate_run(variables)
    write_document_graph(variables, document_path)


def print_predictions(variables: ProjectVariables, sentences_path: Path) -> None:
    """Print the run's triples for each line of `sentences_path`."""
    nlp = load_pipeline(variables.require_model_directory())
    for doc in nlp.pipe(sentences_path.read_text(encoding="utf-8-sig").splitlines()):
        print_triples(doc)


def write_document_graph(variables: ProjectVariables, document_path: Path) -> None:
    """Print the graph of `document_path`, and write `metrics/<name>-graph.csv` and `.html`."""
    table_path = Path("metrics", f"{variables.run_name}-graph.csv")
    page_path = table_path.with_suffix(".html")
    # `extract_corpus` does not overwrite the output of another model, so none is kept.
    with TemporaryDirectory() as directory:
        triples_path = Path(directory, "triples.jsonl")
        model_directory = variables.require_model_directory()
        extract_corpus(model_directory, document_path, triples_path, gpu=variables.gpu)
        graph = build_graph(triples_path, table_path, force=variables.force).graph
        render_page(triples_path, page_path, force=variables.force)
    print(f"\n{document_path}:\n\n{document_path.read_text(encoding='utf-8-sig')}")
    _print_graph(graph)
    print(f"Wrote {table_path} and {page_path}")


def _print_graph(graph: KnowledgeGraph) -> None:
    print(f"Its graph has {len(graph.nodes)} nodes and {len(graph.edges)} edges:")
    aliases = {}
    for row in graph.rows():
        print(f"    ({row['subject']}, {row['relation']}, {row['object']})  {row['score']:.2f}")
        aliases |= {row[role]: row[f"{role}_aliases"] for role in ("subject", "object")}
    for name, node_aliases in aliases.items():
        if node_aliases:
            print(f"Aliases of {name}: {', '.join(node_aliases)}")
