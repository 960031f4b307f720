"""The implementations of project.yml's commands."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from spacy.cli.package import package
from spacy.util import logger

from spacy_jere.cli.console.conversion import print_counts
from spacy_jere.cli.console.evaluation import print_totals
from spacy_jere.cli.console.training import (
    open_training_console,
    print_loading,
    print_run_result,
)
from spacy_jere.data.loading import read_corpus
from spacy_jere.data.report import ConversionReport
from spacy_jere.devices import activate_device
from spacy_jere.errors import JereError
from spacy_jere.evaluation import EvaluationResult, evaluate_pipeline
from spacy_jere.evaluation.plot import is_sweep_plot, plot_sweep
from spacy_jere.evaluation.score_files import is_score_file
from spacy_jere.files import check_replaceable, compute_checksum, write_json
from spacy_jere.pipeline.loading import create_blank_pipeline, find_pipeline, load_pipeline
from spacy_jere.pipeline.run_layout import is_unfinished_run
from spacy_jere.training.data_preparation import prepare_data
from spacy_jere.training.runs import RunDirectory
from spacy_jere.training.train import train_pipeline

from .data import resolve_split_path
from .legacy_runs import find_legacy_training_data, match_legacy_recipe, read_legacy_splits
from .variants import get_recipe_name, load_recipe


@dataclass(frozen=True)
class ProjectVariables:
    """The `vars` of project.yml. `None` keeps the config's value."""

    dataset: str
    source: Path | None
    negatives: Path | None
    config: str
    encoder: str | None
    epochs: int | None
    seed: int | None
    gpu: str
    name: str | None
    force: bool = False

    def __post_init__(self) -> None:
        for name in (self.dataset, self.run_name):
            if not re.fullmatch(r"\w[\w .+-]*", name):
                raise JereError(
                    f"'{name}' is not a valid directory name. Use letters, digits, - and _."
                )

    @property
    def run_name(self) -> str:
        return self.name or f"{self.dataset}-{get_recipe_name(self.config)}"

    @property
    def run(self) -> RunDirectory:
        return RunDirectory(Path("training", self.run_name))

    def require_model_directory(self) -> Path:
        model_directory = Path(find_pipeline(self.run.path))
        if model_directory == self.run.path:
            raise JereError(
                f"{self.run.model_directory} does not exist. "
                "Run `spacy project run train` with the same variables first."
            )
        if is_unfinished_run(self.run.pending_run.path):
            logger.warning(
                "The training in %s is unfinished, so the earlier model is used. Resume it with "
                "`spacy project run train`.",
                self.run.pending_run.path,
            )
        return model_directory


def train_run(variables: ProjectVariables) -> None:
    """Train `training/<name>` on the dataset's training and validation splits."""
    config = load_recipe(
        variables.config, encoder=variables.encoder, epochs=variables.epochs, seed=variables.seed
    )
    device = activate_device(variables.gpu)
    nlp = create_blank_pipeline(config["nlp"]["lang"])
    split_paths = {
        split: resolve_split_path(variables.dataset, variables.source, split)
        for split in ("train", "dev")
    }
    legacy_recipe = match_legacy_recipe(variables.run, config, split_paths, variables.negatives)
    with open_training_console() as print_event:
        if legacy_recipe:
            splits = read_legacy_splits(nlp, split_paths, variables.negatives)
        else:
            splits = prepare_data(
                nlp,
                {split: [path] for split, path in split_paths.items()},
                segment=False,  # published scores are from the benchmarks' texts, uncut
                negatives_path=variables.negatives,
                on_event=print_event,
            ).splits
        result = train_pipeline(
            config,
            splits,
            variables.run.path,
            device=device,
            recipe=legacy_recipe,
            on_event=print_event,
        )
    print_run_result(result)
    print_loading(result.model_directory)


def check_metrics_output(variables: ProjectVariables) -> Path:
    """Return the run's `.json` path in `metrics/`. Raise if it or the plot is another file."""
    path = Path("metrics", f"{variables.run_name}.json")
    check_replaceable(path, partial(is_score_file, first_key="data"), force=variables.force)
    check_replaceable(path.with_suffix(".png"), is_sweep_plot, force=variables.force)
    return path


def evaluate_run(
    variables: ProjectVariables, print_scores: Callable[[EvaluationResult], None] = print_totals
) -> dict[str, Any]:
    """Score the run on the test split, and write `metrics/<name>.json` and `.png`."""
    model_directory = variables.require_model_directory()
    output_path = check_metrics_output(variables)
    print(f"Evaluating on {activate_device(variables.gpu).description}")
    nlp = load_pipeline(model_directory)
    test_path = resolve_split_path(variables.dataset, variables.source, "test")
    report = ConversionReport()
    test_docs = read_corpus(nlp, test_path, report=report)
    print_counts(test_path, report)
    run_path = variables.run.get_split_path("train")
    train_path = run_path if run_path.exists() else find_legacy_training_data(variables.run, nlp)
    results = evaluate_pipeline(
        nlp, test_docs, read_corpus(nlp, train_path) if train_path else None
    )
    print_scores(results)
    write_json(output_path, {"data": compute_checksum(test_path), **results.to_dict()})
    plot_sweep(results, output_path.with_suffix(".png"))
    print(f"Wrote {output_path} and {output_path.with_suffix('.png')}")
    return results.to_dict()


def package_run(variables: ProjectVariables) -> None:
    """Build a wheel of the run's pipeline in `packages/`."""
    model_directory = variables.require_model_directory()
    output_directory = Path("packages")
    output_directory.mkdir(exist_ok=True)
    package(
        model_directory,
        output_directory,
        name=re.sub("[^a-z0-9]+", "_", variables.run_name.lower()).strip("_"),
        create_sdist=False,
        create_wheel=True,
        force=True,
        silent=False,
    )
