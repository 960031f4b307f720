"""Running a transformer on a batch without its padding.

The pieces of all windows pass through the layers as one sequence. Only attention, a small fraction
of the computation, scatters them into one padded row per window.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy
import torch
from torch import Tensor, nn
from torch.nn.functional import scaled_dot_product_attention

from ...heads.tensors import to_device

if TYPE_CHECKING:
    from transformers import PreTrainedConfig, PreTrainedModel

_ATTENTION_NAME = "spacy_jere_unpadded"
# In these model types, only attention mixes pieces, and only the embeddings use positions.
_ZERO_BASED_MODEL_TYPES = {"bert", "distilbert", "electra"}
_PADDING_OFFSET_MODEL_TYPES = {"roberta", "xlm-roberta", "camembert"}


def can_run_unpadded(transformer: PreTrainedModel) -> bool:
    """Return whether `run_unpadded` supports the architecture of `transformer`."""
    config = transformer.config
    is_supported = config.model_type in _ZERO_BASED_MODEL_TYPES | _PADDING_OFFSET_MODEL_TYPES
    return is_supported and not getattr(config, "is_decoder", False)


def get_first_position(config: PreTrainedConfig) -> int:
    """Return the position id of a sequence's first piece in a model with `config`."""
    return config.pad_token_id + 1 if config.model_type in _PADDING_OFFSET_MODEL_TYPES else 0


def enable_unpadded_attention(transformer: PreTrainedModel) -> None:
    """Prepare `transformer` for `run_unpadded`. It still accepts padded batches."""
    _register_attention()
    transformer.set_attn_implementation(_ATTENTION_NAME)


def run_unpadded(
    transformer: PreTrainedModel, mask: numpy.ndarray, **inputs: numpy.ndarray
) -> Tensor:
    """Run `transformer` on the unpadded pieces only.

    Args:
        transformer: A model that was passed to `enable_unpadded_attention`.
        mask: [B, P], False on padding. It is on the host, so that no call waits for the device.
        **inputs: The model's other inputs, such as `input_ids`, each [B, P].

    Returns:
        [pieces, D], the last hidden state of each unpadded piece, in row-major order.
    """
    device, indices = transformer.device, numpy.flatnonzero(mask)
    packed_inputs = {name: values[mask] for name, values in inputs.items()}
    packed_inputs["position_ids"] = indices % mask.shape[1] + get_first_position(transformer.config)
    _register_attention()  # the model may have been unpickled in a new process
    output = transformer(
        **{name: to_device(values[None], device) for name, values in packed_inputs.items()},
        # A 4D mask is passed through. Without one, transformers builds a [pieces, pieces] mask.
        attention_mask=to_device(mask[:, None, None], device),
        piece_indices=to_device(indices, device),
    )
    return output.last_hidden_state[0]


def _compute_attention(
    module: nn.Module,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: Tensor | None,
    *,
    piece_indices: Tensor | None = None,
    dropout: float = 0.0,
    scaling: float | None = None,
    **kwargs: Any,
) -> tuple[Tensor, None]:
    """Attend within each window: [1, heads, pieces, size] to [1, pieces, heads, size]."""
    if piece_indices is None or attention_mask is None:
        settings = {"dropout": dropout, "scaling": scaling, **kwargs}
        return _get_sdpa_attention()(module, query, key, value, attention_mask, **settings)
    indices, mask = piece_indices, attention_mask[:, 0, 0]

    def pad_windows(vectors: Tensor) -> Tensor:
        pieces = vectors[0].transpose(0, 1)
        if len(indices) < mask.numel():
            pieces = pieces.new_zeros(mask.numel(), *pieces.shape[1:]).index_copy_(
                0, indices, pieces
            )
        return pieces.unflatten(0, mask.shape).transpose(1, 2)

    # On a CPU, attention's backward pass is many times slower in bfloat16.
    with torch.autocast("cpu", enabled=False):
        query, key, value = (pad_windows(p.float() if p.is_cpu else p) for p in (query, key, value))
        attended = scaled_dot_product_attention(
            query, key, value, attention_mask, dropout, scale=scaling
        )
    return torch.index_select(attended.transpose(1, 2).flatten(0, 1), 0, indices).unsqueeze(0), None


@cache
def _register_attention() -> None:
    """Register on first use: at import time, this would add seconds to every `spacy.blank`."""
    from transformers import AttentionInterface, AttentionMaskInterface

    AttentionInterface.register(_ATTENTION_NAME, _compute_attention)
    AttentionMaskInterface.register(_ATTENTION_NAME, AttentionMaskInterface()["sdpa"])


def _get_sdpa_attention() -> Callable[..., tuple[Tensor, None]]:
    """Return transformers' default attention, for callers that pass a padded batch."""
    from transformers import AttentionInterface

    return AttentionInterface()["sdpa"]
