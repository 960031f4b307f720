"""The events that data preparation and training pass to an `on_event` callback."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from spacy.tokens import Doc

from ..data.corpus.checks import Diagnostic
from ..data.report import ConversionReport


@dataclass(frozen=True)
class SplitLoaded:
    """The split `name` ("train", "dev" or "test") was read from `source`."""

    name: str
    source: str
    report: ConversionReport


@dataclass(frozen=True)
class NegativesLoaded:
    """Negative examples were read. The duplicates of annotated texts are not trained on."""

    source: Path
    kept_count: int
    duplicate_count: int


@dataclass(frozen=True)
class CorpusChecked:
    """The corpus checks ran. A fatal diagnostic is followed by a `JereError`."""

    diagnostics: Sequence[Diagnostic]


@dataclass(frozen=True)
class ValidationHeldOut:
    """The data had no validation split, so it was divided into these `splits`."""

    splits: Mapping[str, Sequence[Doc]]


@dataclass(frozen=True)
class RelationsAdded:
    """The training data has `relations` that the base pipeline's extractor lacks."""

    relations: Sequence[str]


@dataclass(frozen=True)
class ReplayPrepared:
    """Data that keeps the base model's relations was added to the training split.

    Attributes:
        is_distilled: Whether the base model labeled generated texts, as it has no saved corpus.
        text_count: The number of texts that the epochs sample from.
        epoch_text_count: The size of each epoch's sample.
        overridden_count: The number of earlier texts that the new data replaces.
        excluded_count: The number of texts left out because they may state a new relation.
        missing_relations: The base model's relations that the new training data lacks. The base
            model labels them in the new texts.
    """

    is_distilled: bool
    text_count: int
    epoch_text_count: int
    overridden_count: int
    excluded_count: int
    missing_relations: Sequence[str]


@dataclass(frozen=True)
class TimeEstimated:
    """The encoder and the epochs of the next `TrainingPlan` were fitted to a time budget.

    Attributes:
        seconds: The expected training time of the whole run.
        time_budget: The budget, in minutes.
        better_encoder: The most accurate default encoder if it does not fit, or else `None`.
    """

    seconds: int
    time_budget: float
    better_encoder: str | None


@dataclass(frozen=True)
class TrainingPlan:
    """The main settings of a config. Each is `None` if the config does not state it."""

    lang: str
    encoder: str | None
    epochs: int | None
    batch_size: int | None


@dataclass(frozen=True)
class RunArchived:
    """The output directory held a different run, which was moved to `directory`."""

    directory: Path


@dataclass(frozen=True)
class RunResumed:
    """The checkpoint written after `step` was restored."""

    step: int
    total_steps: int


@dataclass(frozen=True)
class EpochResult:
    """An epoch was completed and validated.

    Attributes:
        number: The epoch's number, from 1.
        last_step: The number of steps completed in the run.
        loss: The mean loss per step.
        scores: The scalar validation scores of all components, such as `triples_f`.
        is_best: Whether no earlier epoch had a higher weighted score.
        seconds: The training time of the run, excluding interruptions.
    """

    number: int
    last_step: int
    loss: float
    scores: dict[str, float]
    is_best: bool
    seconds: float


@dataclass(frozen=True)
class TrainingStarted:
    """The training loop starts. In a resumed run, `step` and `epochs` are those completed."""

    device_description: str
    step: int
    total_steps: int
    epochs: Sequence[EpochResult]


@dataclass(frozen=True)
class StepCompleted:
    """The update numbered `step`, from 1, was applied."""

    step: int


type TrainingEvent = (
    SplitLoaded
    | NegativesLoaded
    | CorpusChecked
    | ValidationHeldOut
    | RelationsAdded
    | ReplayPrepared
    | TimeEstimated
    | TrainingPlan
    | RunArchived
    | RunResumed
    | TrainingStarted
    | StepCompleted
    | EpochResult
)
type EventCallback = Callable[[TrainingEvent], None]


def ignore_event(event: TrainingEvent) -> None:
    """The default `on_event` callback."""
