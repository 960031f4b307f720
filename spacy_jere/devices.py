"""Device selection, and the precision that each device supports."""

import os
from pathlib import Path
from typing import NamedTuple

import spacy
import torch
from spacy.util import logger
from thinc.compat import has_cupy_gpu

from .errors import JereError

CPU = -1
_NVIDIA_DEVICES = Path("/proc/driver/nvidia/gpus")
_NO_CUPY = "spaCy needs CuPy to use it: install spacy-jere's `gpu` extra"


class Device(NamedTuple):
    """The active device.

    Attributes:
        gpu: The GPU's index, or -1 for the CPU.
        description: Its name for messages, such as "GPU 0 (NVIDIA H100)".
    """

    gpu: int
    description: str


def activate_device(gpu: str | int) -> Device:
    """Select the device on which pipelines are created and loaded from now on.

    Args:
        gpu: "auto" for the first usable GPU or else the CPU, -1 for the CPU, or a GPU's index.

    Raises:
        JereError: `gpu` is malformed, or names a GPU that is absent or lacks CuPy.
    """
    if (index := select_gpu(gpu)) != CPU:
        spacy.require_gpu(index)
        return Device(index, f"GPU {index} ({torch.cuda.get_device_name(index)})")
    spacy.require_cpu()  # an earlier call in this process may have selected a GPU
    is_absent = str(gpu) == "auto" and not torch.cuda.device_count()
    return Device(CPU, "the CPU: no GPU was found" if is_absent else "the CPU")


def select_gpu(gpu: str | int) -> int:
    """Return the index that `activate_device` uses. Warn if "auto" leaves a GPU unused."""
    choice, gpu_count = str(gpu), torch.cuda.device_count()
    if choice == "auto" and not (gpu_count and has_cupy_gpu):
        if gpu_count:
            logger.warning("Running on the CPU. A GPU is present, but %s.", _NO_CUPY)
        elif any(_NVIDIA_DEVICES.glob("*")) and "CUDA_VISIBLE_DEVICES" not in os.environ:
            logger.warning(
                "Running on the CPU. A GPU is present, but PyTorch %s cannot use it: install a "
                "CUDA build that the driver supports.",
                torch.__version__,
            )
        return CPU
    if choice == str(CPU):
        return CPU
    if choice != "auto" and not choice.isdecimal():
        raise JereError(f"gpu must be auto, -1 for the CPU, or a GPU's index, got '{gpu}'.")
    index = 0 if choice == "auto" else int(choice)
    if index >= gpu_count:
        raise JereError(f"There is no GPU {index}: PyTorch sees {gpu_count}. Use auto, or -1.")
    if not has_cupy_gpu:
        raise JereError(f"GPU {index} is present, but {_NO_CUPY}.")
    return index


def get_autocast_dtype(device: torch.device, is_train: bool) -> torch.dtype | None:
    """Return the encoder's half-precision dtype on `device`, or `None` for float32.

    It is float16 for prediction on a GPU. Otherwise it is bfloat16, whose range needs no loss
    scaling, unless that would be emulated.
    """
    if device.type == "cuda":
        if not is_train:
            return torch.float16
        is_native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        is_native = device.type == "cpu" and torch.cpu.get_capabilities().get("avx512_bf16", False)
    return torch.bfloat16 if is_native else None
