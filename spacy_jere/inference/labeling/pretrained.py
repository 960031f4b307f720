"""A Hugging Face classifier, loaded for inference and run in batches of similar length."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import torch
from thinc.api import get_torch_default_device
from torch import Tensor
from transformers import AutoTokenizer

from ...devices import get_autocast_dtype
from ...errors import JereError
from ...ml.encoders.loading import suppress_loading_output
from .acceleration import quantize_linears, trim_relative_positions

_MAX_PIECES = 512
_INT8_MODEL_TYPES = ("bert", "deberta-v2")  # others can have outliers that int8 does not resolve
# A CPU is fastest while the activations fit in its cache.
_BATCH_PIECES = {"cpu": 1024, "cuda": 16384}


class PretrainedClassifier:
    """A sequence or token classifier on the active device.

    Args:
        name: A Hugging Face model or a directory, with safetensors weights.
        auto_class: The `AutoModelFor...` class that loads it.
        option: The parameter that `name` was given as, for error messages.

    Attributes:
        tokenizer: The model's tokenizer.
        labels: The label of each output column.
        max_pieces: The maximum input length, in wordpieces.

    Raises:
        JereError: If the model cannot be loaded, or has no trained classifier of that kind.
    """

    def __init__(self, name: str, auto_class: Any, option: str) -> None:
        try:
            with suppress_loading_output():
                network, report = auto_class.from_pretrained(
                    name,
                    use_safetensors=True,
                    trust_remote_code=False,
                    dtype=torch.float32,
                    output_loading_info=True,
                )
                self.tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
        except (OSError, ValueError, RuntimeError) as error:
            raise JereError(
                f"Cannot load {option} '{name}': {str(error).splitlines()[0]} Pass the name or "
                "directory of a Hugging Face model with safetensors weights."
            ) from error
        if missing := sorted(report["missing_keys"]):
            raise JereError(
                f"{option} '{name}' has no trained {missing[0]}, so it is not fine-tuned for this "
                "task. Pass another model."
            )
        config = network.config
        self.labels: list[str] = [config.id2label[i] for i in range(config.num_labels)]
        position_count = getattr(config, "max_position_embeddings", _MAX_PIECES)
        self.max_pieces: int = min(self.tokenizer.model_max_length, position_count, _MAX_PIECES)
        self._device = get_torch_default_device()
        self._network = network.eval().to(self._device)
        trim_relative_positions(network)
        has_avx2 = self._device.type == "cpu" and torch.cpu.get_capabilities().get("avx2")
        if has_avx2 and config.model_type in _INT8_MODEL_TYPES:
            quantize_linears(network.base_model)

    def compute_logits(self, inputs: Mapping[str, Sequence[Sequence[int]]]) -> list[Tensor]:
        """Return the logits of each row of the tokenizer's unpadded `inputs`, on the CPU.

        They are [labels] for a sequence classifier, and [padded pieces, labels] for a token one.
        """
        lengths = list(map(len, inputs["input_ids"]))
        names = [name for name in self.tokenizer.model_input_names if name in inputs]
        dtype = get_autocast_dtype(self._device, is_train=False)
        logits: dict[int, Tensor] = {}
        for indices in _iter_batches(lengths, _BATCH_PIECES.get(self._device.type, 1024)):
            rows = {name: [list(inputs[name][i]) for i in indices] for name in names}
            batch = self.tokenizer.pad(rows, padding_side="right", return_tensors="pt")
            with torch.inference_mode(), torch.autocast(self._device.type, dtype, bool(dtype)):
                output = self._network(**batch.to(self._device)).logits
            logits.update(zip(indices, output.float().cpu(), strict=True))
        return [logits[i] for i in range(len(lengths))]


def _iter_batches(lengths: Sequence[int], batch_pieces: int) -> Iterator[list[int]]:
    """Yield the indices of rows of similar length, with little padding."""
    batch: list[int] = []
    for i in sorted(range(len(lengths)), key=lengths.__getitem__):
        if batch and (len(batch) + 1) * lengths[i] > batch_pieces:
            yield batch
            batch = []
        batch.append(i)
    if batch:
        yield batch
