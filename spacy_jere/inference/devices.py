"""Selecting the device for a saved pipeline."""

from pathlib import Path

import torch
from spacy.util import logger

from ..devices import CPU, select_gpu
from .optimize import is_optimized


def select_inference_gpu(model: str | Path, gpu: str | int) -> int:
    """Return the result of `select_gpu`, and warn if the encoder of `model` cannot use that GPU."""
    index = select_gpu(gpu)
    if index != CPU and is_optimized(model):
        logger.warning(
            "A GPU is present, but the int8 encoder of %s runs on the CPU. To use the GPU, pass "
            "the pipeline that it was optimized from.",
            model,
        )
    return index


def list_worker_gpus(model: str | Path, gpu: str | int) -> list[int]:
    """Return the devices that worker processes take in turn: with "auto", every GPU."""
    index = select_inference_gpu(model, gpu)
    return list(range(torch.cuda.device_count())) if gpu == "auto" and index != CPU else [index]
