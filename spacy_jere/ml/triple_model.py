"""The Thinc model that connects any encoder to any head."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

import torch
from spacy.tokens import Doc
from thinc.api import Model

from ..errors import JereError
from ..heads.base import Candidates, Decoded, Head, HeadShape, Target, Words
from ..heads.entity_types import EntityTypeClassifier
from ..heads.tensors import set_dropout
from .cpu_sharing import adapt_spinning, limit_threads
from .encoders.base import Encoder, Window
from .encoders.loading import suppress_loading_output
from .head_shim import HeadShim
from .memory import Batches, BatchLimit, BatchMemoryError, translate_memory_error

# `start_encoding` keeps at most this many batches' vectors, whatever a Doc's length.
_MAX_QUEUED_BATCHES = 4


class ModelInput(NamedTuple):
    """The input of a `TripleModel`.

    Attributes:
        docs: The Docs that `windows` index.
        windows: The windows to encode.
        batch_pieces: The maximum padded size of a batch of windows.
        threshold: In prediction, the minimum score of a triple.
        candidates: In prediction, the allowed argument mentions of each window, or None.
        targets: In training, the gold annotations of each window.
        encoded: The result of `start_encoding`, by the indices of each batch's windows.
    """

    docs: Sequence[Doc]
    windows: Sequence[Window]
    batch_pieces: int = 1
    threshold: float = 0.5
    candidates: Candidates = None
    targets: Sequence[Target] = ()
    encoded: dict[tuple[int, ...], Words] | None = None


class TripleModel(Model[ModelInput, Any]):
    """An encoder and a head. Its output is a `Decoded` per window or, in training, the mean loss.

    Args:
        name: The Thinc model's name.
        encoder: The encoder. Its layer is this model's only child.
        make_head: Builds the head, once its shape is known.
    """

    def __init__(self, name: str, encoder: Encoder, make_head: Callable[[HeadShape], Head]) -> None:
        self.encoder = encoder
        self._shim = HeadShim(make_head)
        self._batch_limit = BatchLimit()
        limit_threads()
        super().__init__(
            name,
            _forward,
            init=_initialize_model,
            dims={"nO": None},
            layers=[encoder.layer],
            shims=[self._shim],
            attrs={"dropout_rate": 0.0},
        )

    @property
    def is_initialized(self) -> bool:
        return self._shim.shape is not None

    @property
    def head(self) -> Head:
        return self._shim.head

    @property
    def device(self) -> torch.device:
        return self._shim.device

    @property
    def type_classifier(self) -> EntityTypeClassifier | None:
        return self._shim.type_classifier

    def start_encoding(self, inputs: ModelInput) -> ModelInput:
        """Queue the first batches on the encoder's device, and return `inputs` for `predict`."""
        encoded = {}
        batches = self._batch_limit.make_batches(inputs.windows, inputs.batch_pieces)
        encoder_pass = self.encoder.read(inputs.docs, is_train=False)
        # `predict` encodes the remaining batches, and splits them if necessary.
        with suppress(BatchMemoryError), translate_memory_error(), torch.inference_mode():
            for batch in batches[:_MAX_QUEUED_BATCHES]:
                encoded[tuple(batch)] = encoder_pass.embed([inputs.windows[i] for i in batch])
        return inputs._replace(encoded=encoded)

    def copy_head(self, other: "TripleModel") -> None:
        """Replace the head with a copy of the head of `other`."""
        self.set_dim("nO", other.get_dim("nO"), force=True)
        self._shim.from_bytes(other._shim.to_bytes())

    def resize_output(self, n_relations: int, n_types: int) -> None:
        """Resize the output layers to `n_relations` and `n_types`, keeping trained rows."""
        self.set_dim("nO", n_relations, force=True)
        self._shim.resize_output(n_relations, n_types)


def _initialize_model(model: TripleModel, X: ModelInput, Y: None = None) -> None:
    with suppress_loading_output():
        width = model.encoder.initialize(list(X.docs))
    model._shim.build_head(HeadShape(width, n_relations=model.get_dim("nO")))


def _forward(
    model: TripleModel, inputs: ModelInput | list[Doc], is_train: bool
) -> tuple[Any, Callable]:
    if not isinstance(inputs, ModelInput):  # `spacy debug model` passes Docs
        inputs = _make_input(model.encoder, inputs)
    if model.head.training != is_train:
        model.head.train(is_train)
    run_batches = partial(model._batch_limit.run_batches, inputs.windows, inputs.batch_pieces)
    if not is_train:
        release_vectors = (inputs.encoded or {}).clear
        return run_batches(partial(_decode_batches, model, inputs), release_vectors), lambda _: None
    # An interrupted backward pass cannot be separated from the gradients of an earlier update.
    has_gradients = any(parameter.grad is not None for parameter in model.head.parameters())
    reset = None if has_gradients else partial(_clear_gradients, model)
    return run_batches(partial(_train_batches, model, inputs), reset)


def _share_cpus(model: TripleModel) -> None:
    if model.device.type == "cpu":
        adapt_spinning()


def _clear_gradients(model: TripleModel) -> None:
    for parameter in [*model.head.parameters(), *model.encoder.get_trained_parameters()]:
        parameter.grad = None


def _make_input(encoder: Encoder, docs: list[Doc]) -> ModelInput:
    """Split `docs` into consecutive windows of the encoder's maximum size, one per batch."""
    windows = []
    for doc_index, pieces in enumerate(encoder.split(docs)):
        start = 0
        while start < len(pieces.tokens):
            piece_limit = pieces.offsets[start] + encoder.max_pieces
            end = max(start + 1, int(pieces.offsets.searchsorted(piece_limit, "right")) - 1)
            windows.append(Window(doc_index, pieces, start, end))
            start = end
    return ModelInput(docs, windows)


def _decode_batches(model: TripleModel, inputs: ModelInput, batches: Batches) -> list[Decoded]:
    decoded: dict[int, Decoded] = {}
    encoder_pass = model.encoder.read(inputs.docs, is_train=False)
    with torch.inference_mode(), model.encoder.limit_head_threads(len(inputs.windows)):
        for batch in batches:
            _share_cpus(model)
            windows = [inputs.windows[i] for i in batch]
            words = inputs.encoded.pop(tuple(batch), None) if inputs.encoded else None
            words = model.encoder.repair_overflow(windows, words or encoder_pass.embed(windows))
            candidates = inputs.candidates and [inputs.candidates[i] for i in batch]
            predictions = model.head.decode(words, inputs.threshold, candidates)
            if model.type_classifier:
                model.type_classifier.assign_types(predictions, words)
            decoded.update(zip(batch, predictions, strict=True))
    return [decoded[i] for i in range(len(inputs.windows))]


def _train_batches(
    model: TripleModel, inputs: ModelInput, batches: Batches
) -> tuple[float, Callable]:
    # Thinc's dropout rate does not propagate to PyTorch modules.
    set_dropout(model.head, model.attrs["dropout_rate"])
    encoder_pass = model.encoder.read(inputs.docs, is_train=True)
    mean_loss = 0.0
    for batch in batches:
        _share_cpus(model)
        words = encoder_pass.embed([inputs.windows[i] for i in batch])
        targets = [inputs.targets[i] for i in batch]
        loss = model.head.compute_loss(words, targets)
        if model.type_classifier:
            loss = loss + model.type_classifier.compute_loss(words, targets)
        loss = loss / len(inputs.windows)
        mean_loss += loss.item()
        if not math.isfinite(mean_loss):
            raise make_divergence_error("loss")
        # Backpropagate per batch: retaining the graphs takes memory linear in document length.
        loss.backward()
    return mean_loss, lambda _: encoder_pass.backprop()


def make_divergence_error(quantity: str) -> JereError:
    """Return the error for a non-finite `quantity`, such as "loss"."""
    return JereError(
        f"Training diverged: the {quantity} is NaN or infinite. Lower "
        "training.optimizer.learn_rate or the component's encoder_rate, and check that the "
        "encoder's weights are finite."
    )
