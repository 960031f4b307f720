import csv

from typer.testing import CliRunner

from benchmarks.workflows.cli import app
from benchmarks.workflows.demo import DEFAULT_EPOCHS

from ..support import CORPUS


def test_demo_ends_with_the_graph_and_replaces_it_after_retraining(project, bert):
    (project / "sentences.txt").write_text("A new sentence.\n")
    (project / "document.md").write_text("# Heading\n\n" + "\n\n".join(CORPUS))
    for options, epochs in (([], DEFAULT_EPOCHS), (["--epochs=1"], 1)):
        options = [*options, "--dataset=toy", "--source=my data", f"--encoder={bert}"]
        arguments = [*options, "demo", "sentences.txt", "document.md"]
        result = CliRunner().invoke(app, arguments, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        assert f"epochs {epochs}," in result.output and "A new sentence." in result.output
        with (project / "metrics" / "toy-ergm-graph.csv").open(encoding="utf-8-sig") as file:
            rows = list(csv.DictReader(file))
        assert f"nodes and {len(rows)} edges" in result.output
        assert result.output.endswith("toy-ergm-graph.html\n")
        assert (project / "metrics" / "toy-ergm-graph.html").exists()
