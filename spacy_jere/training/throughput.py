"""An estimate of the training time on this machine's CPU, from a measurement of under a second."""

from functools import cache
from timeit import repeat

import torch
from torch import nn

from ..devices import get_autocast_dtype

_WIDTH, _BATCH_PIECES, _TRIAL_COUNT = 768, 384, 4
# Encoded pieces per corpus token. It includes augmentation, attention and validation.
_PIECES_PER_TOKEN = 1.5
# The rest of a step, which more threads hardly accelerate
_HEAD_SECONDS_PER_TOKEN = {"ergm": 0.0004, "vrt": 0.0017}


def estimate_epoch_seconds(token_count: int, parameter_count: int, head: str) -> float:
    """Return the time of one epoch on the CPU.

    Args:
        token_count: The number of tokens in the epoch's texts.
        parameter_count: The encoder's parameters, excluding its word embeddings.
        head: "ergm" or "vrt".
    """
    encoder_seconds = _PIECES_PER_TOKEN * parameter_count * measure_parameter_seconds()
    return token_count * (encoder_seconds + _HEAD_SECONDS_PER_TOKEN[head])


@cache
def measure_parameter_seconds() -> float:
    """Time an update of one feed-forward block, and return the seconds per parameter and piece."""
    cpu = torch.device("cpu")
    with cpu, torch.random.fork_rng(devices=[]):
        block = nn.Sequential(
            nn.Linear(_WIDTH, 4 * _WIDTH),
            nn.GELU(),
            nn.Linear(4 * _WIDTH, _WIDTH),
            nn.LayerNorm(_WIDTH),
        )
        vectors = torch.randn(_BATCH_PIECES, _WIDTH, requires_grad=True)
    optimizer = torch.optim.AdamW(block.parameters(), fused=True)
    dtype = get_autocast_dtype(cpu, is_train=True)

    def run_update() -> None:
        with torch.autocast("cpu", dtype, enabled=dtype is not None):
            loss = (block(vectors) * vectors).mean()
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()

    parameter_count = sum(parameter.numel() for parameter in block.parameters())
    return min(repeat(run_update, number=1, repeat=_TRIAL_COUNT)) / parameter_count / _BATCH_PIECES
