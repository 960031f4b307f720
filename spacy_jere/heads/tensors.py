"""Tensor and module utilities that several heads use."""

from typing import Any

import numpy
import torch
from torch import Tensor


def to_device(values: Any, device: torch.device) -> Tensor:
    """Return an array or nested list as a tensor on `device`, without waiting for queued work."""
    tensor = torch.as_tensor(values, device="cpu")
    # Only a copy from pinned memory is asynchronous.
    return (tensor.pin_memory() if device.type == "cuda" else tensor).to(device, non_blocking=True)


def to_host(*tensors: Tensor) -> list[numpy.ndarray]:
    """Return `tensors` as arrays, with one wait for their device."""
    copies = [tensor.detach().to("cpu", non_blocking=True) for tensor in tensors]
    if tensors[0].is_cuda:
        torch.cuda.current_stream(tensors[0].device).synchronize()
    return [copy.numpy() for copy in copies]


def gather_vectors(vectors: Tensor, indices: Tensor) -> Tensor:
    """Index `vectors` [B, T, D] with the word `indices` [B, ...], and return [B, ..., D]."""
    flat_indices = indices.flatten(1).unsqueeze(-1).expand(-1, -1, vectors.shape[-1])
    return vectors.gather(1, flat_indices).view(*indices.shape, vectors.shape[-1])


def apply_rotary_embedding(vectors: Tensor, positions: Tensor) -> Tensor:
    """Rotate `vectors` so that their dot products depend on their relative position.

    Args:
        vectors: [..., L, W], where W is even.
        positions: Broadcastable to [..., L].

    Returns:
        The rotated vectors, [..., L, W].
    """
    x, y = vectors.chunk(2, dim=-1)
    frequencies = 10_000 ** -(torch.arange(x.shape[-1], device=x.device) / x.shape[-1])
    angles = positions.unsqueeze(-1) * frequencies
    cos, sin = angles.cos(), angles.sin()
    return torch.cat([x * cos - y * sin, x * sin + y * cos], dim=-1)


def set_dropout(network: torch.nn.Module, rate: float) -> None:
    """Set the probability of every `Dropout` module in `network` to `rate`."""
    for module in network.modules():
        if isinstance(module, torch.nn.Dropout):
            module.p = rate
