"""Linear layers that use oneDNN for CPU inference.

PyTorch's default, MKL, does not use AVX-512 on AMD CPUs, and takes twice as long there.
The operator is private, and a test fails if it changes. The public route, `Tensor.to_mkldnn`,
copies each layer's input and output.
"""

import torch
from torch import Tensor, nn


class OneDNNLinear(nn.Linear):
    """An `nn.Linear` that dispatches to oneDNN in inference mode on the CPU."""

    def forward(self, input: Tensor) -> Tensor:
        """Map `input` [..., in_features] to [..., out_features]."""
        is_float32 = input.dtype == self.weight.dtype and not torch.is_autocast_enabled("cpu")
        if torch.is_inference_mode_enabled() and input.is_cpu and is_float32:
            return torch.ops.mkldnn._linear_pointwise(input, self.weight, self.bias, "none", [], "")
        return super().forward(input)


def enable_onednn_linears(network: nn.Module) -> None:
    """Convert every `nn.Linear` in `network` to `OneDNNLinear`, if the CPU has AVX-512.

    The parameters remain the same objects, so optimizers and saved weights are not affected.
    """
    if torch.cpu.get_capabilities().get("avx512_f") and torch.backends.mkldnn.is_available():
        for module in network.modules():
            if type(module) is nn.Linear:
                module.__class__ = OneDNNLinear
