"""Faster CPU inference for the local teacher's pretrained models."""

from typing import Any

import torch
from torch import Tensor, nn
from transformers.models.deberta_v2.modeling_deberta_v2 import DisentangledSelfAttention

from ..onnx_export import quantize_weight

_MAX_ACTIVATION, _ZERO_POINT = 127, 128


class Int8Linear(nn.Module):
    """An inference-only linear layer with int8 products, for x86 CPUs.

    Activations are scaled per wordpiece, so an output does not depend on the rest of the batch.
    PyTorch's `quantize_dynamic` is deprecated, and its one scale per batch destroys DeBERTa's
    accuracy. The oneDNN operators are private, and a test fails if they change.
    """

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        weight = linear.weight.detach()
        quantized, self._scales = quantize_weight(weight)
        self._weight = torch.ops.onednn.qlinear_prepack(quantized, None)
        self._zero_points = torch.zeros(len(weight), dtype=torch.long)
        self._bias = torch.zeros(len(weight)) if linear.bias is None else linear.bias.detach()

    def forward(self, input: Tensor) -> Tensor:
        """Map `input` [..., in_features] to [..., out_features]."""
        maxima = torch.maximum(input.amax(-1, keepdim=True), -input.amin(-1, keepdim=True))
        scales = maxima.clamp(min=1e-12) / _MAX_ACTIVATION
        # The cast truncates, so adding 0.5 rounds.
        quantized = (input * scales.reciprocal()).add_(_ZERO_POINT + 0.5).to(torch.uint8)
        weights = (self._weight, self._scales, self._zero_points)
        product = torch.ops.onednn.qlinear_pointwise(
            quantized, 1.0, _ZERO_POINT, *weights, None, 1.0, 0, torch.float32, "none", [], ""
        )
        return torch.addcmul(self._bias, product, scales, out=product)


def quantize_linears(network: nn.Module) -> None:
    """Replace the `nn.Linear` layers of `network` by `Int8Linear`."""
    for parent in list(network.modules()):
        for name, child in parent.named_children():
            if type(child) is nn.Linear:
                setattr(parent, name, Int8Linear(child))


def trim_relative_positions(network: nn.Module) -> None:
    """Make DeBERTa attend only to the relative positions that the batch has. The result is equal.

    It otherwise projects and scores all 512 of them in every layer.
    """

    def trim_embeddings(attention: Any, args: Any, kwargs: dict[str, Any]) -> None:
        embeddings = kwargs["rel_embeddings"]
        center = len(embeddings) // 2
        span = attention.pos_ebd_size = min(args[0].shape[1], center)
        kwargs["rel_embeddings"] = embeddings[center - span : center + span]

    for module in network.modules():
        if isinstance(module, DisentangledSelfAttention) and module.relative_attention:
            module.register_forward_pre_hook(trim_embeddings, with_kwargs=True)
