"""Selection of the encoder and the number of epochs that fit a time budget on the CPU."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import ceil
from typing import Any, NamedTuple

from spacy.language import Language
from spacy.util import logger

from ..errors import JereError
from ..pipeline.extractor import find_extractors
from ..pipeline.run_layout import is_unfinished_run, read_run_record
from .configs import TrainingOptions
from .defaults import (
    DEFAULT_HEAD,
    DEFAULT_TIME_BUDGET,
    HEADS,
    MAX_REPLAY_EPOCHS,
    MIN_EPOCHS,
    EncoderProfile,
    choose_budget,
    choose_target_epochs,
    get_encoder_profiles,
)
from .events import EventCallback, TimeEstimated, ignore_event
from .runs import SELECTION_KEY, RunDirectory
from .throughput import estimate_epoch_seconds

# A better encoder is selected if at least this fraction of the default epochs fits the budget.
_MIN_EPOCH_FRACTION = 0.5


class BudgetedOptions(NamedTuple):
    """The result of `apply_time_budget`.

    Attributes:
        options: The options, with the selected `encoder` and `epochs`.
        selection: The inputs and the result of the selection, for `run.json`, or None if no time
            budget applies.
    """

    options: TrainingOptions
    selection: dict[str, Any] | None = None


def apply_time_budget(
    base_nlp: Language,
    options: TrainingOptions,
    token_counts: Sequence[int],
    *,
    on_gpu: bool,
    has_replay: bool = False,
    run: RunDirectory | None = None,
    on_event: EventCallback = ignore_event,
) -> BudgetedOptions:
    """Select the best encoder, and its epochs, that train within `options.time_budget`.

    Args:
        base_nlp: The result of `load_base_pipeline(options)`. Its extractor fixes the encoder.
        options: The user's options. An `encoder` or `epochs` that is set is kept.
        token_counts: The length of each text of an epoch.
        on_gpu: Whether the run uses a GPU, where no time budget applies.
        has_replay: Whether `token_counts` includes replayed texts.
        run: The output directory. A selection that it stores for the same inputs is reused, since
            a new measurement could differ and restart the run.
        on_event: Called with the `TimeEstimated` event.

    Raises:
        JereError: `options.time_budget` is set, but the corpus or the encoder's size is unknown.
    """
    is_explicit = options.time_budget is not None
    if on_gpu:
        if is_explicit:
            logger.warning("time_budget applies only to training on a CPU, and is ignored.")
        return BudgetedOptions(options)
    if not is_explicit and (options.encoder or not token_counts or _has_unbudgeted_run(run)):
        return BudgetedOptions(options)
    if not token_counts:
        raise JereError("--time-budget depends on the size of the corpus. Pass --data.")
    profiles, head = _list_candidates(base_nlp, options)
    default_epochs = choose_target_epochs(choose_budget(token_counts, on_gpu=False).steps_per_epoch)
    max_epochs = min(default_epochs, MAX_REPLAY_EPOCHS) if has_replay else default_epochs
    minutes = options.time_budget or DEFAULT_TIME_BUDGET
    inputs = {
        "tokens": sum(token_counts),
        "encoders": {profile.name: profile.parameter_count for profile in profiles},
        "head": head,
        "min_epochs": options.epochs or ceil(_MIN_EPOCH_FRACTION * max_epochs),
        "max_epochs": options.epochs or max_epochs,
        "minutes": minutes,
    }
    stored_selections = (read_run_record(r.path).get(SELECTION_KEY) for r in _list_runs(run))
    selection = next((s for s in stored_selections if s and s["inputs"] == inputs), None)
    selection = selection or _select_encoder(inputs)
    encoder, epochs = selection["encoder"] or None, selection["epochs"]
    better_encoder = profiles[0].name if encoder and encoder != profiles[0].name else None
    on_event(TimeEstimated(selection["seconds"], minutes, better_encoder))
    return BudgetedOptions(replace(options, encoder=encoder, epochs=epochs), selection)


def _list_candidates(
    base_nlp: Language, options: TrainingOptions
) -> tuple[list[EncoderProfile], str]:
    """Return the encoders, best first, and the head. A base model's encoder has the name ""."""
    if extractors := find_extractors(base_nlp):
        model = extractors[0].model
        transformer = model.encoder.layer.transformer  # type: ignore[attr-defined]
        profile = EncoderProfile("", transformer.num_parameters(exclude_embeddings=True))
        return [profile], model.name if model.name in HEADS else DEFAULT_HEAD
    profiles = get_encoder_profiles(str(base_nlp.lang))
    if not (candidates := [p for p in profiles if options.encoder in (None, p.name)]):
        raise JereError(
            f"--time-budget has no estimate for the encoder '{options.encoder}'. Pass --epochs "
            f"instead, omit --encoder, or choose one of {', '.join(p.name for p in profiles)}."
        )
    return candidates, options.head or DEFAULT_HEAD


def _select_encoder(inputs: Mapping[str, Any]) -> dict[str, Any]:
    """Take the first encoder that has time for `min_epochs`, or else the fastest one."""
    epoch_seconds = {
        name: estimate_epoch_seconds(inputs["tokens"], parameter_count, inputs["head"])
        for name, parameter_count in inputs["encoders"].items()
    }
    epoch_limits = {name: 60 * inputs["minutes"] / s for name, s in epoch_seconds.items()}
    encoder = next(
        (name for name, limit in epoch_limits.items() if limit >= inputs["min_epochs"]),
        max(epoch_limits, key=epoch_limits.__getitem__),
    )
    epochs = inputs["max_epochs"]
    if inputs["min_epochs"] < epochs:  # they are equal if the user has set the epochs
        epochs = int(min(max(epoch_limits[encoder], MIN_EPOCHS), epochs))
    seconds = round(epochs * epoch_seconds[encoder])
    return {"inputs": inputs, "encoder": encoder, "epochs": epochs, "seconds": seconds}


def _list_runs(run: RunDirectory | None) -> list[RunDirectory]:
    return [run.pending_run, run] if run else []


def _has_unbudgeted_run(run: RunDirectory | None) -> bool:
    """Return whether an interrupted run has no selection, so that only fixed defaults resume it."""
    return any(
        is_unfinished_run(r.path)
        and r.checkpoint_path.exists()
        and SELECTION_KEY not in read_run_record(r.path)
        for r in _list_runs(run)
    )
