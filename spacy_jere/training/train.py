"""One training run, from a config and prepared splits to a run directory."""

import shutil
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from zlib import crc32

from spacy.language import Language
from spacy.tokens import Doc
from thinc.api import Config

from ..data.io.docbin import write_docbin
from ..devices import Device
from ..files import (
    compute_checksum,
    lock_output,
    open_staging_directory,
    report_write_errors,
    restrict_mode,
    write_atomically,
)
from ..pipeline.extractor import find_extractors
from .configs import describe_config, write_config
from .events import (
    EventCallback,
    RunArchived,
    RunResumed,
    StepCompleted,
    TrainingStarted,
    ignore_event,
)
from .runs import Recipe, RunDirectory
from .trainer import Trainer


@dataclass(frozen=True)
class RunResult:
    """A finished training run.

    Attributes:
        model_directory: The best pipeline, for `spacy.load`.
        best_epoch: The number of the epoch that it was saved after, from 1.
        validation_f: Its F1 on the validation split, in [0, 1].
        seconds: The training time, excluding interruptions.
        was_cached: Whether the directory already held this run, so that nothing was trained.
    """

    model_directory: Path
    best_epoch: int
    validation_f: float
    seconds: int
    was_cached: bool


def train_pipeline(
    config: Config,
    splits: Mapping[str, Sequence[Doc]],
    output_directory: Path,
    *,
    device: Device,
    base_nlp: Language | None = None,
    recipe: Recipe | None = None,
    selection: dict[str, Any] | None = None,
    on_event: EventCallback = ignore_event,
) -> RunResult:
    """Train a pipeline, and write `model-best`, `config.cfg`, `corpus/` and `run.json`.

    If `output_directory` holds a run with the same recipe, that run is resumed, or returned if it
    is finished. Another finished run stays in use while the new one trains in
    `<output_directory>.unfinished`, and is archived when that one is finished.

    Args:
        config: The training config. `paths.train` and `paths.dev` are set in a copy.
        splits: The "train" and "dev" Docs.
        output_directory: The run directory.
        device: The activated device.
        base_nlp: The pipeline that `config` starts from. Its weights are part of the recipe.
        recipe: The run's identity. By default, the config text and the checksums of the splits.
        selection: The time budget's choice of the encoder and the epochs, for `run.json`.
        on_event: Called with each event.

    Returns:
        The best epoch's model and score.

    Raises:
        JereError: The config or the data cannot be trained on, or the directory is locked.
        TrainingInterrupted: SIGINT or SIGTERM arrived, and the checkpoint was written.
    """
    run = RunDirectory(output_directory)
    on_event(describe_config(config))
    with lock_output(run.path), open_staging_directory(run.path) as staging_directory:
        # The splits are staged, so that a run that fails to start leaves the directory unchanged.
        staged_paths = {n: staging_directory / run.get_split_path(n).name for n in splits}
        with report_write_errors(run.path):
            for name, path in staged_paths.items():
                write_docbin(path, splits[name])
        recipe = recipe or _compute_recipe(config, staged_paths, base_nlp)
        was_cached = run.is_finished(recipe) or run.pending_run.is_finished(recipe)
        if not run.is_finished(recipe):
            _install_pending_run(run, on_event)  # an earlier process may have died before this
        if not was_cached:
            training_run = run.select_training_run()
            config = _set_split_paths(config.copy(), staged_paths)
            trainer = Trainer(config, training_run, gpu=device.gpu)
            _start_or_resume(training_run, trainer, recipe, on_event)
            if selection:
                training_run.write_selection(selection)
            restrict_mode(training_run.path, run.path)
            _set_split_paths(trainer.nlp.config, _copy_splits(staged_paths, training_run))
            _set_split_paths(config, {name: run.get_split_path(name) for name in splits})
            write_config(config, training_run.config_path)
            _run_trainer(training_run, trainer, device, on_event)
            _install_pending_run(run, on_event)
        run.checkpoint_path.unlink(missing_ok=True)
        result = run.read_result()
    return RunResult(
        run.model_directory, result["epoch"], result["validation_f"], result["seconds"], was_cached
    )


def _compute_recipe(
    config: Config, split_paths: Mapping[str, Path], base_nlp: Language | None
) -> Recipe:
    base_extractors = find_extractors(base_nlp) if base_nlp else []
    return {
        "data": {name: compute_checksum(path) for name, path in split_paths.items()},
        # The default is omitted, so that a run from before this setting has the same recipe.
        "config": config.to_str(interpolate=False).replace("\ncoreference = true\n", "\n"),
        "start_from": [crc32(extractor.model.to_bytes()) for extractor in base_extractors],
    }


def _start_or_resume(
    run: RunDirectory, trainer: Trainer, recipe: Recipe, on_event: EventCallback
) -> None:
    if run.read_recipe() == recipe and run.checkpoint_path.exists():
        trainer.restore_checkpoint()
        on_event(RunResumed(trainer.state.step, trainer.total_steps))
        return
    archive_path = run.archive_files() if run.read_recipe() != recipe else None
    run.write_recipe(recipe)
    if archive_path:
        restrict_mode(run.path, archive_path)
        on_event(RunArchived(archive_path))


def _install_pending_run(run: RunDirectory, on_event: EventCallback) -> None:
    if archive_path := run.install_pending_run():
        on_event(RunArchived(archive_path))


def _copy_splits(staged_paths: Mapping[str, Path], run: RunDirectory) -> dict[str, Path]:
    """Copy the staged splits into the run directory, and return the paths of the copies."""
    paths = {name: run.get_split_path(name) for name in staged_paths}
    for name, path in paths.items():
        with write_atomically(path) as temporary_path:
            shutil.copyfile(staged_paths[name], temporary_path)
    return paths


def _set_split_paths(config: Config, paths: Mapping[str, Path]) -> Config:
    config["paths"].update({name: path.as_posix() for name, path in paths.items()})
    return config


def _run_trainer(
    run: RunDirectory, trainer: Trainer, device: Device, on_event: EventCallback
) -> None:
    state = trainer.state
    on_event(TrainingStarted(device.description, state.step, trainer.total_steps, [*state.epochs]))
    # Closing restores the signal handlers even if a notebook keeps the traceback of an exception.
    with closing(trainer.run_steps()) as steps:
        for epoch in steps:
            on_event(StepCompleted(state.step))
            if epoch:
                on_event(epoch)
    best_epoch = [epoch for epoch in state.epochs if epoch.is_best][-1]
    run.write_result(
        {
            "epoch": best_epoch.number,
            "validation_f": best_epoch.scores["triples_f"],
            "seconds": round(state.epochs[-1].seconds),
        }
    )
