"""Building and writing the spaCy config of `init` and `train`."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import inf
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.util import CONFIG_SECTION_ORDER
from thinc.api import Config

from ..errors import JereError, check_minimum
from ..files import write_atomically
from ..ml.architectures import DEFAULT_ENCODER
from ..ml.encoders.listener import ListenerEncoder
from ..pipeline.extractor import TripleExtractor, find_extractors
from ..pipeline.loading import create_blank_pipeline, find_pipeline, open_pipeline
from ..pipeline.saved_config import serialize_config
from .defaults import (
    DEFAULT_HEAD,
    HEADS,
    MAX_REPLAY_EPOCHS,
    TrainingBudget,
    choose_budget,
    choose_encoder,
)
from .events import ReplayPrepared, TrainingPlan

_FACTORY = "triple_extractor"
# Generated texts cover few of the base model's wordings, so its encoder must change less.
_DISTILLATION_RATE_DIVISOR = 5
_MAX_SEED = 2**32 - 1  # NumPy's limit


@dataclass(frozen=True, kw_only=True)
class TrainingOptions:
    """The options that `init` and `train` have in common. `None` selects the default."""

    lang: str | None = None
    head: str | None = None
    encoder: str | None = None
    epochs: int | None = None
    seed: int = 0
    start_from: str | None = None
    time_budget: float | None = None

    def __post_init__(self) -> None:
        if self.head not in (None, *HEADS):
            raise JereError(f"head must be {' or '.join(HEADS)}, got '{self.head}'.")
        if self.epochs is not None:
            check_minimum("epochs", self.epochs, 1)
        if self.time_budget is not None and not 0 < self.time_budget < inf:
            raise JereError(
                f"time_budget must be a positive number of minutes, got {self.time_budget}."
            )
        if not 0 <= self.seed <= _MAX_SEED:
            raise JereError(f"seed must be in [0, {_MAX_SEED}], got {self.seed}.")
        for value in filter(None, (self.encoder, self.start_from)):
            check_config_literal(value)


def check_config_literal(value: str) -> None:
    """Raise if `value` contains `${`, for which spaCy's config format has no escape sequence."""
    if "${" in value:
        raise JereError(
            f"'{value}' contains '${{', which starts a variable in a spaCy config. "
            "Use a path without it."
        )


def load_base_pipeline(options: TrainingOptions) -> Language:
    """Return the pipeline `options.start_from`, or a blank one for `options.lang`.

    Raises:
        JereError: The pipeline cannot be fine-tuned, or conflicts with the other options.
    """
    if not options.start_from:
        return create_blank_pipeline(options.lang or "en")
    nlp = open_pipeline(options.start_from)
    extractors = find_extractors(nlp)
    if any(isinstance(nlp.get_pipe(name), TripleExtractor) for name in nlp.disabled):
        raise JereError(
            f"An extractor of {options.start_from} is disabled. Remove it from nlp.disabled in "
            "that pipeline's config.cfg."
        )
    if options.lang not in (None, nlp.lang) or (extractors and (options.head or options.encoder)):
        raise JereError(
            f"{options.start_from} determines the language, head and encoder. "
            "Omit either --from, or --lang, --head and --encoder."
        )
    for extractor in extractors[:1]:
        extractor.model.encoder.require_trainable()
        if isinstance(extractor.model.encoder, ListenerEncoder):
            raise JereError(
                f"The extractor of {options.start_from} listens to a transformer component. "
                "Source both components in a config, and run `spacy train`."
            )
    return nlp


def build_config(
    base_nlp: Language,
    options: TrainingOptions,
    token_counts: Sequence[int],
    *,
    on_gpu: bool,
    replay: ReplayPrepared | None = None,
) -> Config:
    """Build a training config.

    Args:
        base_nlp: The result of `load_base_pipeline(options)`.
        options: The user's options.
        token_counts: The length of each text of an epoch. If empty, the budget is the default.
        on_gpu: Whether to choose the default encoder and the epochs for a GPU.
        replay: The replayed data in the training split, if any.

    Returns:
        A config in which `paths.train` and `paths.dev` are null.
    """
    budget = choose_budget(token_counts, on_gpu=on_gpu) if token_counts else TrainingBudget()
    extractors = find_extractors(base_nlp)
    lang = str(base_nlp.lang)
    name = extractors[0].name if extractors else _FACTORY
    if extractors:
        settings = dict(base_nlp.config.interpolate()["components"][name])
        del settings["factory"]
        if replay and replay.is_distilled:
            max_rate = extractors[0].model.encoder.default_rate / _DISTILLATION_RATE_DIVISOR
            if settings["encoder_rate"] is None or settings["encoder_rate"] > max_rate:
                settings["encoder_rate"] = max_rate
    else:
        encoder = options.encoder or choose_encoder(lang, on_gpu=on_gpu)
        model = {"@architectures": HEADS[options.head or DEFAULT_HEAD]}
        settings = {"model": model | {"encoder": DEFAULT_ENCODER | {"name": encoder}}}
    nlp = create_blank_pipeline(lang)
    nlp.add_pipe(_FACTORY, name, config=settings)
    default_epochs = min(budget.epochs, MAX_REPLAY_EPOCHS) if replay else budget.epochs
    budget = budget._replace(epochs=options.epochs or default_epochs)
    config = nlp.config.merge(_build_recipe(budget, options.seed))
    config["training"]["optimizer"]["learn_rate"] = budget.learn_rate
    if options.start_from:
        source = Path(find_pipeline(options.start_from)).as_posix()
        config = config.merge(_build_source_settings(source, base_nlp, name))
    if replay:
        config["training"]["batcher"] |= {
            "@batchers": "spacy_jere.batch_with_replay.v1",
            "replay_size": replay.epoch_text_count,
        }
    return Config(config, section_order=CONFIG_SECTION_ORDER)


def describe_config(config: Config) -> TrainingPlan:
    """Return the main settings of `config`, whose defaults need not be filled in."""
    config = config.interpolate()
    components, training = config.get("components", {}), config.get("training", {})
    extractor = next((c for c in components.values() if c.get("factory") == _FACTORY), None)
    encoder: dict[str, Any] = {}
    if extractor:
        encoder = extractor.get("model", {}).get("encoder") or DEFAULT_ENCODER
    batch_size = training.get("batcher", {}).get("size")
    return TrainingPlan(
        config["nlp"]["lang"],
        encoder.get("name"),
        training.get("max_epochs"),
        batch_size if isinstance(batch_size, int) else None,
    )


def write_config(config: Config, path: Path) -> None:
    """Write `config` so that `spacy.util.load_config` returns the same values."""
    with write_atomically(path) as temporary_path:
        temporary_path.write_text(serialize_config(config), encoding="utf-8")


def _build_recipe(budget: TrainingBudget, seed: int) -> dict[str, Any]:
    """Return the settings in which `configs/ergm.cfg` and `vrt.cfg` differ from spaCy's."""
    return {
        "system": {"seed": seed, "gpu_allocator": "pytorch"},
        "training": {
            "dropout": 0.0,
            "max_epochs": budget.epochs,
            # spaCy's defaults for max_steps and patience would stop the schedule early.
            "max_steps": 0,
            "patience": 0,
            "eval_frequency": budget.steps_per_epoch,
            "batcher": {
                "@batchers": "spacy_jere.batch_by_length.v1",
                "size": budget.batch_size,
                "max_tokens": 2000,
            },
            "before_update": {"@callbacks": "spacy_jere.warmup_and_decay.v1", "warmup": 0.1},
            "before_to_disk": {"@callbacks": "spacy_jere.fit_threshold.v1"},
            "logger": {"progress_bar": True},
        },
    }


def _build_source_settings(source: str, base_nlp: Language, name: str) -> dict[str, Any]:
    """Source the tokenizer, the weights of the extractor `name` and, frozen, other components."""
    frozen_names = [other for other in base_nlp.component_names if other != name]
    has_extractor = name in base_nlp.component_names
    return {
        "nlp": {
            "pipeline": list(dict.fromkeys([*base_nlp.component_names, name])),
            "disabled": list(base_nlp.disabled),
            "tokenizer": base_nlp.config["nlp"]["tokenizer"],
        },
        "components": {frozen_name: {"source": source} for frozen_name in frozen_names},
        "training": {"frozen_components": frozen_names},
        "initialize": {
            "before_init": {
                "@callbacks": "spacy.copy_from_base_model.v1",
                "tokenizer": source,
                "vocab": source,
            },
            "components": {name: {"start_from": source}} if has_extractor else {},
        },
    }
