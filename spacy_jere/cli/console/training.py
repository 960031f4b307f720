"""Console output of training, for `spacy-jere` and the project workflows."""

import json
import shlex
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from spacy.tokens import Doc
from tqdm import tqdm

from ...api import distillation
from ...devices import CPU
from ...errors import JereError
from ...training import events
from ...training.signals import TrainingInterrupted
from .conversion import print_counts
from .corpus import print_diagnostics, print_splits
from .evaluation import print_summary
from .labeling import format_labeling
from .tables import SCORES, format_percent, print_table

if TYPE_CHECKING:
    from ...api.training import ConfigResult, TrainingResult
    from ...evaluation.results import Scores
    from ...training.replay.retention import RetentionScores
    from ...training.train import RunResult

_EPOCH_ROW = "{:>5}  {:>7}  {:>9}  {:>6}  {:>5}  {:>7}  {}"
_MAX_CASES = 2


@contextmanager
def open_training_console() -> Iterator[distillation.DistillationCallback]:
    """Yield a callback that prints each event. An interruption becomes a `JereError`."""
    progress_bar: tqdm | None = None

    def print_event(event: distillation.DistillationEvent) -> None:
        nonlocal progress_bar
        if progress_bar is not None and isinstance(event, events.StepCompleted):
            progress_bar.update()
            return
        if progress_bar is not None and isinstance(event, distillation.TeacherTrained):
            progress_bar.close()
        with tqdm.external_write_mode():
            _print_message(event)
        if isinstance(event, events.TrainingStarted):
            progress_bar = stack.enter_context(
                tqdm(
                    initial=event.step,
                    total=event.total_steps,
                    unit=" steps",
                    leave=False,
                    smoothing=0,
                    disable=None,
                )
            )

    with ExitStack() as stack:
        try:
            yield print_event
        except TrainingInterrupted as interruption:
            raise JereError(str(interruption)) from interruption
        except KeyboardInterrupt as interruption:
            raise JereError("Interrupted. Run the same command to resume.") from interruption


def print_run_result(result: "RunResult", score_name: str = "validation F1") -> None:
    if result.was_cached:
        print(f"{result.model_directory} was already trained with these settings and data")
    best_f = format_percent(result.validation_f)
    print(f"Best {score_name}: {best_f}, after epoch {result.best_epoch}")


def print_training_result(result: "TrainingResult") -> None:
    if result.is_agreement:
        print_run_result(result, "agreement with the teacher (F1)")
        print_summary(result.validation)
        print(
            "These scores are agreement with the teacher's labels on held-out texts, not accuracy: "
            "the teacher's errors count as correct. To measure accuracy, pass annotated texts as "
            "--dev or to `spacy-jere evaluate`.\n"
        )
    else:
        print_run_result(result)
        print_summary(result.validation)
        print(
            "These scores are on the validation split, which selected the epoch and the "
            "threshold.\n"
        )
    if result.teacher_scores:
        print("On the gold validation data:")
        _print_comparison({"Teacher": result.teacher_scores, "Student": result.validation.total})
    if result.labeling:
        print(f"The teacher's labels are in {result.labeling.output}")
    if result.retention:
        _print_retention(result.retention)
    if teachers := ", ".join(result.retention_teachers):
        print(f"The earlier relations' scores are agreement with {teachers}, not accuracy.\n")
    print_loading(result.model_directory)


def print_config_result(result: "ConfigResult") -> None:
    _print_plan(result.plan)
    command = ["spacy", "train", str(result.path), "--output", "my-model"]
    command += ["--paths.train", "train.spacy", "--paths.dev", "dev.spacy"]
    command += ["--gpu-id", str(result.gpu)] if result.gpu != CPU else []
    print(f"Wrote {result.path}. Train with:\n{shlex.join(command)}")


def print_triples(doc: Doc) -> None:
    print(f"\n{doc.text}")
    for subject, relation, object_, score in doc._.triples:
        print(f"    ({subject}, {relation}, {object_})  {score:.2f}")
    if not doc._.triples:
        print("    no triples")


def print_loading(model_directory: Path) -> None:
    """Print the Python statement that loads the pipeline."""
    print(f"nlp = spacy.load({json.dumps(model_directory.as_posix(), ensure_ascii=False)})")


def _print_message(event: distillation.DistillationEvent) -> None:
    match event:
        case events.SplitLoaded(name="test"):
            print(f"{event.source}: reserved for `spacy-jere evaluate`")
        case events.SplitLoaded():
            print_counts(event.source, event.report)
        case events.NegativesLoaded():
            print(
                f"{event.source}: {event.kept_count:,} texts without triples; "
                f"skipped {event.duplicate_count:,} duplicates of annotated texts"
            )
        case events.CorpusChecked():
            print_diagnostics(event.diagnostics, _MAX_CASES)
        case events.ValidationHeldOut():
            print_splits(event.splits)
        case events.RelationsAdded():
            print(f"New relations: {', '.join(event.relations)}")
        case events.ReplayPrepared():
            _print_replay(event)
        case events.TimeEstimated():
            _print_time_estimate(event)
        case events.TrainingPlan():
            _print_plan(event)
        case events.RunArchived():
            print(f"Moved the earlier run to {event.directory}")
        case events.RunResumed():
            print(f"Resuming after step {event.step:,} of {event.total_steps:,}")
        case events.TrainingStarted():
            print(f"Training on {event.device_description}")
            print(_EPOCH_ROW.format("Epoch", "Loss", "Precision", "Recall", "F1", "Time", ""))
            for epoch in event.epochs:
                _print_epoch(epoch)
        case events.EpochResult():
            _print_epoch(event)
        case distillation.TeacherTrainingStarted():
            print(f"Training the teacher in {event.directory}")
        case distillation.TeacherTrained():
            print_run_result(event.result)
        case distillation.LabelingStarted():
            print(
                f"Labeling {event.text_count:,} of {event.available_count:,} passages", flush=True
            )
        case distillation.LabelingFinished():
            for kind, count in event.result.skipped_files.items():
                print(f"Skipped in the input directory: {count:,} {kind}")
            print(*format_labeling(event.result), sep="\n")


def _print_replay(replay: events.ReplayPrepared) -> None:
    source = (
        "generated texts that the base model labeled, since it has no saved corpus"
        if replay.is_distilled
        else "texts of the base model's corpus"
    )
    print(f"Each epoch replays {replay.epoch_text_count:,} of {replay.text_count:,} {source}")
    if replay.overridden_count:
        print(f"Not replayed: {replay.overridden_count:,} texts that are in the new data")
    if replay.excluded_count:
        print(f"Not replayed: {replay.excluded_count:,} texts that may state a new relation")
    if replay.missing_relations:
        print(f"The base model labels the new texts for: {', '.join(replay.missing_relations)}")


def _print_retention(retention: "RetentionScores") -> None:
    if retention.is_agreement:
        print(
            f"Earlier relations, as agreement with the base model on {retention.text_count:,} "
            "texts, mostly generated. This is not accuracy: run `spacy-jere evaluate` on both "
            "models with annotated texts."
        )
    else:
        print(f"Earlier relations, on {retention.text_count:,} earlier validation texts:")
    _print_comparison({"Before": retention.before, "After": retention.after})


def _print_comparison(scores_by_name: "Mapping[str, Scores]") -> None:
    rows = [
        [name, *map(format_percent, (scores.precision, scores.recall, scores.f1))]
        for name, scores in scores_by_name.items()
    ]
    print_table(["", "Precision", "Recall", "F1"], rows, "lrrr")


def _print_time_estimate(estimate: events.TimeEstimated) -> None:
    print(
        f"Expected training time: about {max(round(estimate.seconds / 60), 1):,} min, "
        f"for a --time-budget of {estimate.time_budget:g} min"
    )
    if estimate.better_encoder:
        print(f"{estimate.better_encoder} is more accurate, but needs a larger budget or a GPU")


def _print_plan(plan: events.TrainingPlan) -> None:
    settings = {
        "Language": plan.lang,
        "encoder": plan.encoder,
        "epochs": plan.epochs,
        "batch size": plan.batch_size,
    }
    print(", ".join(f"{name} {value}" for name, value in settings.items() if value is not None))


def _print_epoch(epoch: events.EpochResult) -> None:
    row = _EPOCH_ROW.format(
        epoch.number,
        f"{epoch.loss:.3f}",
        *(format_percent(epoch.scores[key]) for key in SCORES),
        tqdm.format_interval(epoch.seconds),
        "saved" if epoch.is_best else "",
    )
    print(row, flush=True)
