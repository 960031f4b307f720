"""A BERT-like encoder as an ONNX graph, with int8 products and ONNX Runtime's fused operators.

Activations are scaled per wordpiece, so a vector does not depend on the rest of the batch, as it
would with ONNX Runtime's dynamic quantization.
"""

from itertools import count
from typing import Any

import numpy
import torch
from torch import Tensor, nn

from ..errors import JereError
from ..extras import import_extra
from ..ml.encoders.unpadded import get_first_position

MODEL_TYPES = ("bert", "roberta", "xlm-roberta", "camembert")
# Without VNNI, x86 adds two products in 16 bits: 2 x 255 x 63 fits, and 2 x 255 x 127 does not.
MAX_WEIGHT = 63
_MAX_BYTES = 2**31 - 2**20  # protobuf's limit, minus a margin for the nodes
_MIN_GELU = -0.17
_CONTRIB_DOMAIN = "com.microsoft"
type _QuantizedMatrix = tuple[str, str]  # the names of a uint8 matrix and of its per-row scales


def quantize_weight(weight: Tensor) -> tuple[Tensor, Tensor]:
    """Return `weight` [outputs, inputs] as int8 within `MAX_WEIGHT`, and its [outputs] scales."""
    scales = weight.abs().amax(1).clamp(min=1e-12) / MAX_WEIGHT
    return (weight / scales[:, None]).round().to(torch.int8), scales


def check_architecture(config: Any) -> None:
    """Raise `JereError` unless `export_transformer` supports the Hugging Face `config`."""
    if config.model_type not in MODEL_TYPES or config.hidden_act != "gelu" or config.is_decoder:
        raise JereError(
            f"Cannot optimize this {config.model_type} encoder. Train with BERT, MiniLM, RoBERTa, "
            "XLM-RoBERTa or CamemBERT."
        )


def export_transformer(transformer: Any, *, marks_capitals: bool) -> bytes:
    """Convert a Hugging Face encoder to an int8 ONNX model.

    Args:
        transformer: A model whose `config.model_type` is in `MODEL_TYPES`.
        marks_capitals: Whether `capitals` selects the token type embedding.

    Returns:
        The serialized model. Its inputs `ids`, `capitals` and `mask` are [windows, pieces], and
        its output is [windows, pieces, hidden_size].

    Raises:
        JereError: If the architecture is not supported, or the model exceeds 2 GB.
    """
    config = transformer.config
    check_architecture(config)
    graph = _GraphBuilder()
    vectors = _add_embeddings(
        graph, transformer.embeddings, get_first_position(config), marks_capitals
    )
    for layer in transformer.encoder.layer:
        attention = layer.attention.self
        quantized = graph.quantize_rows(vectors)
        projections = (attention.query, attention.key, attention.value)
        attended = graph.add_node(
            "MultiHeadAttention",
            *(graph.add_matmul(quantized, projection) for projection in projections),
            graph.add_constant(torch.cat([projection.bias for projection in projections])),
            "mask",
            domain=_CONTRIB_DOMAIN,
            num_heads=config.num_attention_heads,
        )
        vectors = _add_residual_output(
            graph, layer.attention.output, graph.quantize_rows(attended), vectors
        )
        dense = layer.intermediate.dense
        product = graph.add_matmul(graph.quantize_rows(vectors), dense)
        intermediate = graph.add_node(
            "BiasGelu", product, graph.add_constant(dense.bias), domain=_CONTRIB_DOMAIN
        )
        vectors = _add_residual_output(
            graph, layer.output, graph.quantize_rows(intermediate, _MIN_GELU), vectors
        )
    return graph.serialize_model(vectors, config.hidden_size)


def _add_embeddings(
    graph: "_GraphBuilder", embeddings: Any, first_position: int, marks_capitals: bool
) -> str:
    table = graph.add_constant(embeddings.word_embeddings.weight.half())
    words = graph.add_node(
        "Cast", graph.add_node("Gather", table, "ids"), to=graph.onnx.TensorProto.FLOAT
    )
    positions = graph.add_node(
        "Slice",
        graph.add_constant(embeddings.position_embeddings.weight[first_position:]),
        graph.add_constant(numpy.array([0])),
        graph.add_node("Shape", "ids", start=1),
    )
    table = graph.add_constant(embeddings.token_type_embeddings.weight[[0, int(marks_capitals)]])
    total = graph.add_node(
        "Add", graph.add_node("Add", words, graph.add_node("Gather", table, "capitals")), positions
    )
    return _add_layer_norm(graph, embeddings.LayerNorm, total)


def _add_residual_output(
    graph: "_GraphBuilder", output: Any, quantized: _QuantizedMatrix, residual: str
) -> str:
    # ONNX Runtime's SkipLayerNormalization takes four times as long as these three nodes.
    dense = graph.add_node(
        "Add", graph.add_matmul(quantized, output.dense), graph.add_constant(output.dense.bias)
    )
    return _add_layer_norm(graph, output.LayerNorm, graph.add_node("Add", dense, residual))


def _add_layer_norm(graph: "_GraphBuilder", norm: nn.LayerNorm, vectors: str) -> str:
    weights = map(graph.add_constant, (norm.weight, norm.bias))
    return graph.add_node("LayerNormalization", vectors, *weights, epsilon=norm.eps)


class _GraphBuilder:
    """Builds an ONNX graph. Its methods take and return the names of graph values."""

    def __init__(self) -> None:
        self.onnx = import_extra("onnx", "onnx")
        self._nodes: list[Any] = []
        self._constants: list[Any] = []
        self._names = (f"v{i}" for i in count())
        self._activation_scale = self.add_constant(numpy.float32(1 / 127))
        self._zero_point = self.add_constant(numpy.uint8(128))
        self._last_axis = self.add_constant(numpy.array([-1]))

    def add_constant(self, values: Tensor | numpy.ndarray | numpy.generic) -> str:
        array = values.numpy(force=True) if isinstance(values, Tensor) else numpy.asarray(values)
        self._constants.append(self.onnx.numpy_helper.from_array(array, name := next(self._names)))
        return name

    def add_node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        name = next(self._names)
        self._nodes.append(self.onnx.helper.make_node(operator, inputs, [name], **attributes))
        return name

    def quantize_rows(self, vectors: str, minimum: float | None = None) -> _QuantizedMatrix:
        """Quantize each row to uint8. A known lower bound `minimum` saves the `Abs` pass."""
        magnitudes = vectors if minimum else self.add_node("Abs", vectors)
        maxima = self.add_node("ReduceMax", magnitudes, self._last_axis)
        scales = self.add_node(
            "Max", maxima, self.add_constant(numpy.float32(abs(minimum or 1e-12)))
        )
        normalized = self.add_node("Mul", vectors, self.add_node("Reciprocal", scales))
        return self.add_node(
            "QuantizeLinear", normalized, self._activation_scale, self._zero_point
        ), scales

    def add_matmul(self, quantized: _QuantizedMatrix, linear: nn.Linear) -> str:
        """Apply `linear` without its bias, which the next operator adds."""
        int8_weight, weight_scales = quantize_weight(linear.weight)
        weights = self.add_constant(int8_weight.T)
        inputs = (
            quantized[0],
            weights,
            self._activation_scale,
            self.add_constant(weight_scales),
            self._zero_point,
        )
        return self.add_node(
            "Mul",
            self.add_node("MatMulIntegerToFloat", *inputs, domain=_CONTRIB_DOMAIN),
            quantized[1],
        )

    def serialize_model(self, output: str, width: int) -> bytes:
        if sum(len(constant.raw_data) for constant in self._constants) > _MAX_BYTES:
            raise JereError("This encoder is larger than 2 GB as int8. Train with a smaller one.")
        helper, types = self.onnx.helper, self.onnx.TensorProto
        shape = ["windows", "pieces"]
        input_types = {"ids": types.INT64, "capitals": types.INT64, "mask": types.INT32}
        graph = helper.make_graph(
            self._nodes,
            "encoder",
            [
                helper.make_tensor_value_info(name, dtype, shape)
                for name, dtype in input_types.items()
            ],
            [helper.make_tensor_value_info(output, types.FLOAT, [*shape, width])],
            self._constants,
        )
        opsets = [helper.make_opsetid("", 18), helper.make_opsetid(_CONTRIB_DOMAIN, 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=9).SerializeToString()
