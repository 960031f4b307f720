"""An encoder embedded in the component. spacy-transformers only loads and serializes it."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from pathlib import Path

import numpy
import torch
from spacy.tokens import Doc
from spacy_transformers import TransformerModel
from torch import Tensor, nn
from torch.nn.attention import SDPBackend, sdpa_kernel

from ...devices import get_autocast_dtype
from ...errors import JereError
from ...heads.base import Words
from ...heads.tensors import set_dropout, to_device
from .base import EncoderPass, Window
from .fast_linear import enable_onednn_linears
from .tokenization import WordPieceTokenizer
from .unpadded import can_run_unpadded, enable_unpadded_attention, run_unpadded
from .weight_file import read_weights_separately, write_weights_separately
from .wordpiece import PieceBatch, WordPieceEncoder

# `default_rate` is inversely proportional to width * depth: 0.2 for MiniLM-L6, 0.05 for BERT-base.
_RATE_TIMES_SIZE = 0.2 * 384 * 6
# RoBERTa's max_position_embeddings includes two unused positions.
_RESERVED_POSITIONS = 2
# DeBERTa (v1) fills half-precision attention scores with float32's minimum, which raises.
_FLOAT32_MODEL_TYPES = {"deberta"}
# A narrower encoder predicts in float32 on a CPU: `optimize` is its route to more speed.
_MIN_BFLOAT16_WIDTH = 768
# cuDNN's attention builds a plan for each new shape, and nearly every batch has a new shape.
_ATTENTION_BACKENDS = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]


class TransformerEncoder(WordPieceEncoder):
    """Runs a Hugging Face model in the same autograd graph as the head.

    Args:
        layer: The spacy-transformers layer that holds the model and its tokenizer.
        dropout: The dropout rate in training, or None for the model's pretrained rate.
        freeze_embeddings: Whether to exclude the word embeddings from training.
        mixed_precision: Whether to use half precision on devices that support it.
    """

    layer: TransformerModel

    def __init__(
        self,
        layer: TransformerModel,
        *,
        dropout: float | None,
        freeze_embeddings: bool,
        mixed_precision: bool,
    ) -> None:
        super().__init__(layer)
        self.dropout = dropout
        self.freeze_embeddings = freeze_embeddings
        self.mixed_precision = mixed_precision
        self._word_pieces: WordPieceTokenizer | None = None
        self._marks_capitals = False

    def initialize(self, sample: list[Doc]) -> int:
        try:
            self.layer.initialize()
        except (OSError, ValueError) as error:
            raise JereError(
                f"Cannot load the encoder '{self.layer.attrs['name']}'. Set encoder.name to a "
                "Hugging Face model name (its first use needs the network) or a local directory. "
                f"Cause: {error}"
            ) from error
        # Some checkpoints are in half precision, and `config.dtype` sets the dtype on reloading.
        self.layer.transformer.float().config.dtype = torch.float32
        if self.marks_capitals:
            segments = self.layer.transformer.embeddings.token_type_embeddings
            # With equal rows, the initial output is that of the pretrained encoder.
            segments.weight.data[1] = segments.weight.data[0]
        return self.layer.get_dim("nO")

    @property
    def word_pieces(self) -> WordPieceTokenizer:
        return self._prepare_model()

    @property
    def marks_capitals(self) -> bool:
        """Whether capitalized words get the second segment embedding.

        This applies to uncased models that have one: their tokenizers discard capitalization,
        which indicates entity boundaries.
        """
        self._prepare_model()
        return self._marks_capitals

    def read(self, docs: Sequence[Doc], *, is_train: bool) -> EncoderPass:
        transformer = self.layer.transformer
        if transformer.training != is_train:
            transformer.train(is_train)
        if is_train:
            transformer.get_input_embeddings().requires_grad_(not self.freeze_embeddings)
            if self.dropout is not None:
                set_dropout(transformer, self.dropout)
        return EncoderPass(self.embed, backprop=lambda: None)  # the head's `backward` suffices

    def write_files(self, directory: Path) -> AbstractContextManager[None]:
        is_loaded = self.layer.transformer is not None
        return write_weights_separately(self.layer, directory) if is_loaded else nullcontext()

    def read_files(self, directory: Path) -> AbstractContextManager[None]:
        return read_weights_separately(self.layer, directory)

    def get_trained_parameters(self) -> list[nn.Parameter]:
        return list(self.layer.transformer.parameters())

    @property
    def default_rate(self) -> float:
        depth = self.layer.transformer.config.num_hidden_layers
        return min(1.0, _RATE_TIMES_SIZE / (self.layer.get_dim("nO") * depth))

    @property
    def is_asynchronous(self) -> bool:
        return self.layer.transformer.device.type == "cuda"

    def repair_overflow(self, windows: Sequence[Window], words: Words) -> Words:
        # After a float16 overflow, NaN scores would pass no threshold and yield no triples.
        if self._get_dtype() != torch.float16 or (words.first + words.last).isfinite().all():
            return words
        return self.embed(windows, partial(self._run_transformer, dtype=None))

    def encode_pieces(self, batch: PieceBatch) -> Tensor:
        return self._run_transformer(batch, self._get_dtype())

    def _get_dtype(self) -> torch.dtype | None:
        transformer = self.layer.transformer
        if not self.mixed_precision or transformer.config.model_type in _FLOAT32_MODEL_TYPES:
            return None
        is_cpu_prediction = transformer.device.type == "cpu" and not transformer.training
        if is_cpu_prediction and self.layer.get_dim("nO") < _MIN_BFLOAT16_WIDTH:
            return None
        return get_autocast_dtype(transformer.device, transformer.training)

    def _run_transformer(self, batch: PieceBatch, dtype: torch.dtype | None) -> Tensor:
        transformer, device = self.layer.transformer, self.layer.transformer.device
        inputs = {"input_ids": batch.ids}
        if self.marks_capitals:
            inputs["token_type_ids"] = batch.capitals
        with (
            torch.autocast(device.type, dtype, enabled=dtype is not None),
            sdpa_kernel(_ATTENTION_BACKENDS),
        ):
            if can_run_unpadded(transformer):
                return run_unpadded(transformer, batch.mask, **inputs)
            inputs["attention_mask"] = batch.mask.astype(numpy.int64)
            output = transformer(**{key: to_device(value, device) for key, value in inputs.items()})
        indices = to_device(numpy.flatnonzero(batch.mask), device)
        return output.last_hidden_state.flatten(0, 1).index_select(0, indices)

    def _prepare_model(self) -> WordPieceTokenizer:
        """Set up the tokenizer and the linear layers, once per model that the layer loads."""
        tokenizer, transformer = self.layer.tokenizer, self.layer.transformer
        if self._word_pieces is None or self._word_pieces.tokenizer is not tokenizer:
            enable_onednn_linears(transformer)
            if can_run_unpadded(transformer):
                enable_unpadded_attention(transformer)
            embeddings = getattr(transformer, "embeddings", None)
            segments = getattr(embeddings, "token_type_embeddings", None)
            has_second_segment = segments is not None and segments.num_embeddings > 1
            self._marks_capitals = has_second_segment and tokenizer.tokenize(
                "A"
            ) == tokenizer.tokenize("a")
            limit = tokenizer.model_max_length  # a very large sentinel if it is unset
            positions = getattr(transformer.config, "max_position_embeddings", None) or 0
            if positions > 0:  # XLNet has -1 for "no limit"
                limit = min(limit, positions - _RESERVED_POSITIONS)
            self._word_pieces = WordPieceTokenizer(
                tokenizer, limit - tokenizer.num_special_tokens_to_add()
            )
        return self._word_pieces
