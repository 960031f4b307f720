"""The registered functions with which a config selects a head and its submodules."""

from collections.abc import Callable
from functools import partial
from typing import Any, Literal, cast

from spacy.util import registry
from spacy_transformers import TransformerModel
from thinc.api import Config, Model

from ..errors import JereError, check_fraction, check_minimum
from ..heads.base import Head, HeadShape
from ..heads.entities import EntityScorer, SpanMatrix, StartEndTaggers
from ..heads.ergm import ERGM
from ..heads.losses import Loss, binary_cross_entropy, ranking_loss, summed_cross_entropy
from ..heads.nearest_matching import NearestMatching
from ..heads.negatives import NegativeSampler
from ..heads.pairs import Biaffine, PairMLP, PairScorer
from ..heads.relations import AddedAttention, ConcatAttention
from ..heads.vrt.decoder import ATTENTION_HEADS
from ..heads.vrt.head import VRT
from ..heads.vrt.layouts import CompactLayout, InterleavedLayout
from ..heads.vrt.taggers import FactoredTagger, JointTagger
from ..heads.vrt.verification import VerifiedVRT
from .encoders import onnx as int8_encoder
from .encoders.base import Encoder
from .encoders.listener import ListenerEncoder
from .encoders.transformer import TransformerEncoder
from .triple_model import TripleModel

DEFAULT_ENCODER = {
    "@architectures": "spacy-transformers.TransformerModel.v3",
    "name": "bert-base-cased",
    "get_spans": {"@span_getters": "spacy-transformers.doc_spans.v1"},
}
_ATTENTIONS = {"add": AddedAttention, "concat": ConcatAttention}
_LAYOUTS = {"compact": CompactLayout, "interleaved": InterleavedLayout}
_TAGGERS = {"factored": FactoredTagger, "joint": JointTagger}


@registry.architectures("spacy_jere.ERGM.v1")
def build_ergm(
    encoder: Model,
    entity_scorer: Callable[[HeadShape], EntityScorer],
    pair_scorer: Callable[[HeadShape], PairScorer],
    loss: Loss,
    attention: Literal["add", "concat"] | None = "add",
    attention_size: int = 64,
    global_pairing: bool = True,
    negative_entities: int = 5,
    negative_rate: float = 1.0,
    hard_negatives: bool = True,
    relation_threshold: float | None = None,
    entity_threshold: float = 0.3,
    encoder_dropout: float | None = 0.0,
    freeze_embeddings: bool = True,
    mixed_precision: bool = True,
) -> Model:
    """Build the ERGM model.

    Args:
        encoder: A `TransformerModel`, an int8 encoder, or a layer with one vector per token.
        entity_scorer: Builds the entity stage (equations 9 to 11).
        pair_scorer: Builds the pairing stage (equations 12 to 14).
        loss: The loss function of every stage (equations 4, 11 and 15).
        attention: How the relation attention is fused with the word vectors (equation 8), or None
            for no attention.
        attention_size: The width of the attention's queries and keys.
        global_pairing: False replaces the entity and pairing stages with `NearestMatching`.
        negative_entities: The number of non-entity spans that a window pairs in training.
        negative_rate: The probability that a window receives negative spans.
        hard_negatives: Whether negatives are the highest-scoring spans instead of random ones.
        relation_threshold: The minimum probability of a potential relation, or None to keep all.
        entity_threshold: The minimum score of a span that is paired in prediction.
        encoder_dropout: The encoder's dropout rate in training, or None for its pretrained rate.
        freeze_embeddings: Whether to exclude the encoder's word embeddings from training.
        mixed_precision: Whether to run the encoder in half precision on devices that support it.

    Returns:
        An uninitialized `TripleModel`.

    Raises:
        JereError: If a numeric parameter is out of range.
    """
    check_fraction("negative_rate", negative_rate)
    check_fraction("relation_threshold", relation_threshold or 0)
    check_fraction("entity_threshold", entity_threshold)
    check_minimum("negative_entities", negative_entities, 0)
    check_minimum("attention_size", attention_size, 1)
    head_constructor: Callable[..., Head] = NearestMatching
    if global_pairing:
        head_constructor = partial(
            ERGM,
            entity_scorer=entity_scorer,
            pair_scorer=pair_scorer,
            negative_sampler=NegativeSampler(
                count=negative_entities, rate=negative_rate, hard=hard_negatives
            ),
        )
    make_head = partial(
        head_constructor,
        attention=attention and partial(_ATTENTIONS[attention], size=attention_size),
        loss=loss,
        relation_threshold=relation_threshold,
        entity_threshold=entity_threshold,
    )
    wrapped_encoder = _wrap_encoder(encoder, encoder_dropout, freeze_embeddings, mixed_precision)
    return TripleModel("ergm", wrapped_encoder, make_head)


@registry.architectures("spacy_jere.VRT.v1")
def build_vrt(
    encoder: Model | dict[str, Any] | None = None,
    layout: Literal["compact", "interleaved"] = "compact",
    tagger: Literal["factored", "joint"] = "factored",
    size: int = 192,
    layers: int = 2,
    cross_attention: bool = True,
    entity_threshold: float | None = 0.3,
    encoder_dropout: float | None = 0.0,
    freeze_embeddings: bool = True,
    mixed_precision: bool = True,
) -> Model:
    """Build the VRT model.

    Args:
        encoder: A layer as for `build_ergm`, or overrides for `DEFAULT_ENCODER`.
        layout: The decoder's input. The paper's is "interleaved" (figure 2).
        tagger: The decoder's output layer. The paper's is "joint" (equations 9 and 10).
        size: The decoder's width. It must be a multiple of 8.
        layers: The number of decoder layers.
        cross_attention: Whether the decoder attends to the encoder's vectors (equation 8).
        entity_threshold: The minimum entity score of an argument, or None for no entity scorer.
        encoder_dropout: The encoder's dropout rate in training, or None for its pretrained rate.
        freeze_embeddings: Whether to exclude the encoder's word embeddings from training.
        mixed_precision: Whether to run the encoder in half precision on devices that support it.

    Returns:
        An uninitialized `TripleModel`.

    Raises:
        JereError: If a numeric parameter is out of range.
    """
    check_fraction("entity_threshold", entity_threshold or 0)
    decoder_options = _build_decoder_options(layout, tagger, size, layers, cross_attention)
    make_head = partial(VRT, entity_threshold=entity_threshold, **decoder_options)
    wrapped_encoder = _wrap_encoder(encoder, encoder_dropout, freeze_embeddings, mixed_precision)
    return TripleModel("vrt", wrapped_encoder, make_head)


@registry.architectures("spacy_jere.VRT.v2")
def build_verified_vrt(
    encoder: Model | dict[str, Any] | None = None,
    layout: Literal["compact", "interleaved"] = "compact",
    tagger: Literal["factored", "joint"] = "factored",
    size: int = 192,
    layers: int = 2,
    cross_attention: bool = True,
    entity_threshold: float = 0.3,
    verifier_size: int = 384,
    encoder_dropout: float | None = 0.0,
    freeze_embeddings: bool = True,
    mixed_precision: bool = True,
) -> Model:
    """Build the VRT model with a verification stage. The other parameters are `build_vrt`'s.

    Args:
        entity_threshold: The minimum entity score of an argument.
        verifier_size: The width of the hidden layer that verifies a triple.

    Returns:
        An uninitialized `TripleModel`.

    Raises:
        JereError: If a numeric parameter is out of range.
    """
    check_fraction("entity_threshold", entity_threshold)
    check_minimum("verifier_size", verifier_size, 1)
    make_head = partial(
        VerifiedVRT,
        entity_threshold=entity_threshold,
        verifier_size=verifier_size,
        **_build_decoder_options(layout, tagger, size, layers, cross_attention),
    )
    wrapped_encoder = _wrap_encoder(encoder, encoder_dropout, freeze_embeddings, mixed_precision)
    return TripleModel("vrt", wrapped_encoder, make_head)


@registry.architectures(int8_encoder.ARCHITECTURE)
def build_int8_encoder() -> Model:
    """Build an empty int8 encoder layer. Its graph is set by `optimize` or by loading."""
    return int8_encoder.make_layer()


@registry.misc("spacy_jere.StartEndTaggers.v1")
def make_start_end_taggers() -> Callable[[HeadShape], EntityScorer]:
    """Return the constructor of `StartEndTaggers`, for `entity_scorer`."""
    return StartEndTaggers


@registry.misc("spacy_jere.Biaffine.v1")
def make_biaffine(size: int = 256) -> Callable[[HeadShape], PairScorer]:
    """Return a constructor of `Biaffine` with projections of width `size`, for `pair_scorer`."""
    check_minimum("size", size, 1)
    return partial(Biaffine, size=size)


@registry.misc("spacy_jere.BinaryCrossEntropy.v1")
def make_binary_cross_entropy() -> Loss:
    """Return `binary_cross_entropy`, for `loss`."""
    return binary_cross_entropy


@registry.misc("spacy_jere.SpanMatrix.v1")
def make_span_matrix(size: int = 128) -> Callable[[HeadShape], EntityScorer]:
    """Return a constructor of `SpanMatrix` with projection width `size`, for `entity_scorer`."""
    check_minimum("size", size, 2)
    return partial(SpanMatrix, size=size)


@registry.misc("spacy_jere.PairMLP.v1")
def make_pair_mlp(size: int = 384) -> Callable[[HeadShape], PairScorer]:
    """Return a constructor of `PairMLP` with hidden width `size`, for `pair_scorer`."""
    check_minimum("size", size, 1)
    return partial(PairMLP, size=size)


@registry.misc("spacy_jere.SummedCrossEntropy.v1")
def make_summed_cross_entropy() -> Loss:
    """Return `summed_cross_entropy`, for `loss`."""
    return summed_cross_entropy


@registry.misc("spacy_jere.RankingLoss.v1")
def make_ranking_loss() -> Loss:
    """Return `ranking_loss`, for `loss`."""
    return ranking_loss


def _build_decoder_options(
    layout: str, tagger: str, size: int, layers: int, cross_attention: bool
) -> dict[str, Any]:
    # The rotary embedding needs an even width in each attention head.
    if size < 1 or size % (2 * ATTENTION_HEADS):
        raise JereError(f"size must be a positive multiple of {2 * ATTENTION_HEADS}, got {size}.")
    check_minimum("layers", layers, 1)
    return {
        "layout": _LAYOUTS[layout],
        "tagger": _TAGGERS[tagger],
        "size": size,
        "layers": layers,
        "cross_attention": cross_attention,
    }


def _wrap_encoder(
    layer: Model | dict[str, Any] | None,
    dropout: float | None,
    freeze_embeddings: bool,
    mixed_precision: bool,
) -> Encoder:
    check_fraction("encoder_dropout", dropout or 0)
    if not isinstance(layer, Model):
        # spaCy drops the factory's default encoder when a config names another architecture.
        config = Config({"encoder": DEFAULT_ENCODER}).merge({"encoder": layer or {}})
        layer = cast(Model, registry.resolve(config)["encoder"])
    if isinstance(layer, TransformerModel):
        return TransformerEncoder(
            layer,
            dropout=dropout,
            freeze_embeddings=freeze_embeddings,
            mixed_precision=mixed_precision,
        )
    if layer.name == int8_encoder.ARCHITECTURE:
        return int8_encoder.Int8Encoder(layer)
    return ListenerEncoder(layer)
