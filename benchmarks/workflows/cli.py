"""The command line that project.yml calls."""

from pathlib import Path
from typing import Any

import typer

from spacy_jere.cli.application import make_app, use_console
from spacy_jere.cli.console.evaluation import print_evaluation
from spacy_jere.cli.options import Force
from spacy_jere.errors import JereError

from . import steps
from .demo import run_demo
from .reproduce import run_experiments

app = make_app("The steps of `spacy project run`. project.yml describes the variables.")


@app.callback()
@use_console()
def parse_variables(
    context: typer.Context,
    dataset: str = "",
    source: str = "",
    negatives: str = "",
    config: str = "ergm",
    encoder: str = "",
    epochs: str = "",
    seed: str = "",
    gpu: str = "auto",
    name: str = "",
    force: Force = False,
) -> None:
    # On Windows, `spacy project` passes an argument's quotes as part of its value.
    values: dict[str, Any] = {
        key: value.strip('"') or None for key, value in context.params.items() if key != "force"
    }
    context.meta["all_datasets"] = not values["dataset"]
    values["dataset"] = values["dataset"] or "webnlg"
    for key in ("config", "gpu"):
        if not values[key]:
            raise JereError(f"--vars.{key} must not be empty.")
    for key in ("epochs", "seed"):
        if values[key] and not values[key].isdecimal():
            raise JereError(f"--vars.{key} must be a non-negative integer, got '{values[key]}'.")
        values[key] = values[key] and int(values[key])
    for key in ("source", "negatives"):
        values[key] = values[key] and Path(values[key]).expanduser()
    context.obj = steps.ProjectVariables(**values, force=force)


@app.command()
@use_console()
def train(context: typer.Context) -> None:
    steps.train_run(context.obj)


@app.command()
@use_console()
def evaluate(context: typer.Context) -> None:
    steps.evaluate_run(context.obj, print_evaluation)


@app.command()
@use_console()
def demo(context: typer.Context, sentences: Path, document: Path) -> None:
    run_demo(context.obj, sentences, document)


@app.command()
@use_console()
def reproduce(context: typer.Context) -> None:
    run_experiments(context.obj, all_datasets=context.meta["all_datasets"])


@app.command()
@use_console()
def package(context: typer.Context) -> None:
    steps.package_run(context.obj)


if __name__ == "__main__":
    app()
