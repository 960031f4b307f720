"""The default head, encoder and training budget, by corpus size and device."""

from collections.abc import Sequence
from math import ceil
from typing import NamedTuple

HEADS = {"ergm": "spacy_jere.ERGM.v1", "vrt": "spacy_jere.VRT.v2"}
DEFAULT_HEAD = "ergm"
_DEFAULT_EPOCHS, MIN_EPOCHS, _MAX_EPOCHS = 15, 2, 60
MAX_REPLAY_EPOCHS = 20  # a base model needs fewer steps than a new head
_MAX_BATCH_SIZE = 8
_BATCH_TOKENS = 400
_MIN_STEPS = 1000
_LEARN_RATE = 0.001
_MAX_GPU_BATCH_SCALE, _MIN_GPU_EPOCH_STEPS = 4, 150
# Tokens over all epochs, where no time budget applies. MiniLM-L6 takes about an hour for the CPU's.
_CPU_TOKEN_BUDGET, _GPU_TOKEN_BUDGET = 3_000_000, 30_000_000
DEFAULT_TIME_BUDGET = 60.0  # minutes


class EncoderProfile(NamedTuple):
    """An encoder's Hugging Face name, and its number of parameters outside the embeddings."""

    name: str
    parameter_count: int


# The default encoders, most accurate first. A GPU takes the first, and a CPU the first that fits
# the time budget.
_ENGLISH_ENCODERS = (
    EncoderProfile("FacebookAI/roberta-base", 85_000_000),
    EncoderProfile("distilbert/distilroberta-base", 42_500_000),
    EncoderProfile("sentence-transformers/all-MiniLM-L6-v2", 10_600_000),
)
_MULTILINGUAL_ENCODERS = (
    EncoderProfile("FacebookAI/xlm-roberta-base", 85_000_000),
    EncoderProfile("sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2", 21_300_000),
)


class TrainingBudget(NamedTuple):
    """The length of a run. The defaults are those of `configs/ergm.cfg` and `configs/vrt.cfg`."""

    epochs: int = _DEFAULT_EPOCHS
    batch_size: int = _MAX_BATCH_SIZE
    steps_per_epoch: int = 200
    learn_rate: float = _LEARN_RATE


def get_encoder_profiles(lang: str) -> Sequence[EncoderProfile]:
    """Return the default encoders for the language code `lang`, most accurate first."""
    return _ENGLISH_ENCODERS if lang == "en" else _MULTILINGUAL_ENCODERS


def choose_encoder(lang: str, *, on_gpu: bool) -> str:
    """Return the default encoder without a time budget: the best on a GPU, or else the smallest."""
    profiles = get_encoder_profiles(lang)
    return (profiles[0] if on_gpu else min(profiles, key=lambda p: p.parameter_count)).name


def choose_target_epochs(steps_per_epoch: int) -> int:
    """Return the number of epochs without a limit on time: a smaller corpus gets more."""
    return min(max(ceil(_MIN_STEPS / steps_per_epoch), _DEFAULT_EPOCHS), _MAX_EPOCHS)


def choose_budget(token_counts: Sequence[int], *, on_gpu: bool) -> TrainingBudget:
    """Fit the budget to texts of `token_counts` tokens: a smaller corpus gets more epochs."""
    total_tokens = max(sum(token_counts), 1)
    texts_per_batch = round(_BATCH_TOKENS * len(token_counts) / total_tokens)
    batch_size = min(max(texts_per_batch, 1), _MAX_BATCH_SIZE)
    # A GPU takes as long for a small batch as for a larger one, but an epoch needs enough steps.
    batch_scale = len(token_counts) // (batch_size * _MIN_GPU_EPOCH_STEPS) if on_gpu else 1
    batch_scale = min(max(batch_scale, 1), _MAX_GPU_BATCH_SCALE)
    batch_size *= batch_scale
    steps_per_epoch = ceil(len(token_counts) / batch_size)
    target_epochs = choose_target_epochs(steps_per_epoch)
    token_budget = _GPU_TOKEN_BUDGET if on_gpu else _CPU_TOKEN_BUDGET
    epoch_limit = max(token_budget // total_tokens, MIN_EPOCHS)
    learn_rate = _LEARN_RATE * batch_scale**0.5  # the square-root rule for Adam
    return TrainingBudget(min(target_epochs, epoch_limit), batch_size, steps_per_epoch, learn_rate)
