"""PyTorch's fused AdamW, driven by the settings and schedules of spaCy's optimizer.

Thinc's Adam takes three times as long per step, clips each tensor separately, and has a single
learning rate, whereas the head needs a much higher rate than the encoder.
"""

import math
from collections import defaultdict

import torch
from thinc.api import Optimizer

from .memory import translate_memory_error
from .triple_model import TripleModel, make_divergence_error


class FusedAdamW:
    """AdamW over the PyTorch parameters of a `TripleModel`.

    Args:
        model: An initialized model.
        head_rate: The head's learning rate, as a multiple of the Thinc optimizer's.
        encoder_rate: The encoder's multiple, or None for `model.encoder.default_rate`.
    """

    def __init__(self, model: TripleModel, *, head_rate: float, encoder_rate: float | None) -> None:
        if encoder_rate is None:
            encoder_rate = model.encoder.default_rate
        parameters_and_rates = [
            (list(model.head.parameters()), head_rate),
            (model.encoder.get_trained_parameters(), encoder_rate),
        ]
        groups = [
            # Biases and layer norms, which are one-dimensional, get no weight decay.
            {
                "params": [p for p in parameters if (p.ndim > 1) == decays],
                "rate": rate,
                "decays": decays,
            }
            for parameters, rate in parameters_and_rates
            for decays in (True, False)
        ]
        self._adamw = torch.optim.AdamW(groups, fused=True)

    def state(self) -> dict[str, torch.Tensor]:
        """Return the moments and step counts, with keys of the form `<parameter index>.<name>`."""
        state = self._adamw.state_dict()["state"]
        return {
            f"{i}.{name}": value for i, tensors in state.items() for name, value in tensors.items()
        }

    def restore(self, tensors: dict[str, torch.Tensor]) -> None:
        """Load `tensors`, the result of `state`."""
        state: defaultdict[int, dict[str, torch.Tensor]] = defaultdict(dict)
        for key, value in tensors.items():
            i, name = key.split(".")
            state[int(i)][name] = value
        self._adamw.load_state_dict(self._adamw.state_dict() | {"state": state})

    def step(self, sgd: Optimizer, rate_scale: float) -> None:
        """Clip the gradients, update the parameters, and clear the gradients.

        Args:
            sgd: The Thinc optimizer that supplies the hyperparameters.
            rate_scale: An additional factor on the learning rates.

        Raises:
            JereError: If the gradient norm is not finite, or memory runs out.
        """
        groups = self._adamw.param_groups
        parameters = [p for group in groups for p in group["params"] if p.grad is not None]
        if not parameters:
            return
        try:
            norm = torch.nn.utils.clip_grad_norm_(parameters, sgd.grad_clip or math.inf)
            if not norm.isfinite():
                raise make_divergence_error("gradient")
            for group in groups:
                group["lr"] = sgd.learn_rate * group["rate"] * rate_scale
                group["betas"] = (sgd.b1, sgd.b2)
                group["eps"] = sgd.eps
                group["weight_decay"] = sgd.L2 if group["decays"] else 0.0
            with translate_memory_error():
                self._adamw.step()
        finally:
            self._adamw.zero_grad()
