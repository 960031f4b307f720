"""A training run on prepared data, which `train` starts with or without a teacher."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from spacy.language import Language

from ..data.corpus.checks import Diagnostic
from ..data.report import ConversionReport
from ..devices import CPU, Device
from ..doc.teacher import list_teachers
from ..evaluation import EvaluationResult, evaluate_pipeline
from ..evaluation.results import Scores
from ..pipeline.loading import load_pipeline
from ..training.configs import TrainingOptions, build_config
from ..training.data_preparation import PreparedData
from ..training.events import EventCallback, ignore_event
from ..training.replay.retention import RetentionScores, score_retention
from ..training.runs import RunDirectory
from ..training.time_budget import apply_time_budget
from ..training.train import RunResult, train_pipeline
from .labeling import LabelingResult


@dataclass(frozen=True)
class TrainingResult(RunResult):
    """The result of `train_model`.

    Attributes:
        model_directory: The best pipeline, for `spacy.load`.
        best_epoch: The number of the epoch that it was saved after, from 1.
        validation_f: Its F1 on the validation split, in [0, 1]. With replay, the new and the
            earlier validation texts have about equal weight.
        seconds: The training time, excluding interruptions.
        was_cached: Whether the directory already held this run, so that nothing was trained.
        validation: Its full evaluation on the validation split. That split selected the epoch
            and the threshold, so the scores are optimistic.
        reports: The conversion report of each split that was read.
        diagnostics: The problems that the corpus checks found.
        retention: The scores on the base model's relations before and after fine-tuning, or
            `None` without replay. `validation` has only the new validation texts.
        is_agreement: Whether a teacher labeled validation texts, so that the validation scores
            are agreement with it, and not accuracy.
        retention_teachers: The teachers that labeled the texts of `retention`, which is then
            agreement with them.
        labeling: What the teacher labeled in this run, or `None` without a teacher.
        teacher_scores: The teacher's scores on gold validation data, or `None` without either.
    """

    validation: EvaluationResult
    reports: dict[str, ConversionReport]
    diagnostics: list[Diagnostic]
    retention: RetentionScores | None
    is_agreement: bool = False
    retention_teachers: Sequence[str] = ()
    labeling: LabelingResult | None = None
    teacher_scores: Scores | None = None


@dataclass(frozen=True)
class RunSettings:
    """All that a run needs except its data.

    Attributes:
        directory: The run directory.
        options: The user's options.
        base_nlp: The result of `load_base_pipeline(options)`.
        device: The activated device.
        on_event: Called with each event.
    """

    directory: Path
    options: TrainingOptions
    base_nlp: Language
    device: Device
    on_event: EventCallback = ignore_event


def run_training(settings: RunSettings, prepared: PreparedData) -> TrainingResult:
    """Train on `prepared`, or resume or return the same run, and evaluate its best pipeline."""
    base_nlp, device = settings.base_nlp, settings.device
    splits, replay = prepared.splits, prepared.replay
    token_counts = [len(doc) for doc in splits["train"]]
    if replay:
        token_counts += map(len, replay.train[: replay.summary.epoch_text_count])
        splits = {"train": splits["train"] + replay.train, "dev": splits["dev"] + replay.dev}
    options, selection = apply_time_budget(
        base_nlp,
        settings.options,
        token_counts,
        on_gpu=device.gpu != CPU,
        has_replay=replay is not None,
        run=RunDirectory(settings.directory),
        on_event=settings.on_event,
    )
    config = build_config(
        base_nlp,
        options,
        token_counts,
        on_gpu=device.gpu != CPU,
        replay=replay.summary if replay else None,
    )
    result = train_pipeline(
        config,
        splits,
        settings.directory,
        device=device,
        base_nlp=base_nlp,
        selection=selection,
        on_event=settings.on_event,
    )
    nlp = load_pipeline(result.model_directory)
    return TrainingResult(
        **vars(result),
        validation=evaluate_pipeline(nlp, prepared.splits["dev"]),
        retention=score_retention(base_nlp, nlp, replay.retention_docs) if replay else None,
        reports=prepared.reports,
        diagnostics=prepared.diagnostics,
        retention_teachers=list_teachers(replay.retention_docs if replay else ()),
        is_agreement=bool(list_teachers(prepared.splits["dev"])),
    )
