"""The `triple_extractor` factory and its default config."""

from collections.abc import Callable
from typing import Any

from spacy.language import Language
from thinc.api import Model

from ..errors import JereError
from ..ml.architectures import DEFAULT_ENCODER
from ..ml.triple_model import TripleModel
from .extractor import TripleExtractor
from .saving import install_save_filter
from .settings import ExtractorSettings
from .tokenizer import install_linear_tokenizer

DEFAULT_CONFIG = {
    "threshold": None,
    "candidates": None,
    "spans_key": None,
    "coreference": True,
    "window": None,
    "batch_pieces": None,
    "join_rate": None,
    "head_rate": 1.0,
    "encoder_rate": None,
    "augmenters": {
        "rename": {"@augmenters": "spacy_jere.rename.v1"},
        "fact_free": {"@augmenters": "spacy_jere.fact_free.v1"},
    },
    "scorer": {"@scorers": "spacy_jere.triple_scorer.v1"},
    "model": {
        "@architectures": "spacy_jere.ERGM.v1",
        "encoder": DEFAULT_ENCODER,
        "entity_scorer": {"@misc": "spacy_jere.SpanMatrix.v1"},
        "pair_scorer": {"@misc": "spacy_jere.PairMLP.v1"},
        "loss": {"@misc": "spacy_jere.SummedCrossEntropy.v1"},
    },
}


@Language.factory(
    "triple_extractor",
    assigns=["doc._.triples"],
    default_config=DEFAULT_CONFIG,
    default_score_weights={
        "triples_f": 1.0,
        "triples_p": 0.0,
        "triples_r": 0.0,
        "triples_per_type": None,
    },
)
def make_triple_extractor(
    nlp: Language,
    name: str,
    model: Model,
    threshold: float | None,
    candidates: str | None,
    spans_key: str | None,
    coreference: bool,
    window: int | None,
    batch_pieces: int | None,
    join_rate: float | None,
    head_rate: float,
    encoder_rate: float | None,
    augmenters: dict[str, Any] | None,
    scorer: Callable | None,
) -> TripleExtractor:
    """Create the `triple_extractor` component.

    The parameters after `name` are the keys of `[components.triple_extractor]` in the config.
    It also makes the rule-based tokenizer of `nlp` linear in time, and makes `nlp.to_disk` omit
    unused strings and local paths.

    Args:
        nlp: The pipeline that the component is added to.
        name: The component's name in the pipeline.
        model: The encoder and head: `spacy_jere.ERGM.v1` (the default) or `spacy_jere.VRT.v2`.
        threshold: The minimum score of a predicted triple, in [0, 1]. `None` uses the threshold
            saved with the model.
        candidates: `"ents"` or a key of `Doc.spans`, to restrict predicted arguments to those
            spans. `None` uses the head's entity predictions.
        spans_key: The key of `Doc.spans` to write predicted entities to. `None` writes none.
        coreference: Whether a triple that is stated of a pronoun, a description or a heading's
            topic takes the Span of the entity's name as its argument.
        window: The maximum number of word pieces in one encoder input, at least 8. `None` uses
            the size fitted to the training texts.
        batch_pieces: The maximum number of word pieces in one encoder batch, including padding.
            `None` is 1,024 on a CPU and 8,192 on a GPU.
        join_rate: The probability that a training batch's texts are concatenated into full
            windows. `None` is 0.25, or 0.5 with fewer than 2,000 training texts.
        head_rate: The head's learning rate, as a multiple of the optimizer's.
        encoder_rate: The encoder's learning rate, as a multiple of the optimizer's. `None`
            derives it from the encoder's width and depth.
        augmenters: The augmenters applied to each training batch, by name and in order. A `None`
            value disables that augmenter, and `None` instead of the mapping disables all.
        scorer: The function that computes the scores of `nlp.evaluate`.

    Returns:
        An uninitialized extractor.

    Raises:
        JereError: If `model` is not a spacy-jere architecture, or a setting is out of range.
    """
    if not isinstance(model, TripleModel):
        raise JereError(
            f"components.{name}.model must be an architecture such as spacy_jere.ERGM.v1."
        )
    enabled_augmenters = tuple(filter(None, (augmenters or {}).values()))
    settings = ExtractorSettings(
        threshold=threshold,
        candidates=candidates,
        spans_key=spans_key,
        coreference=coreference,
        window=window,
        batch_pieces=batch_pieces,
        join_rate=join_rate,
        head_rate=head_rate,
        encoder_rate=encoder_rate,
        augmenters=enabled_augmenters,
    )
    install_linear_tokenizer(nlp)
    install_save_filter()
    return TripleExtractor(nlp.vocab, model, name, settings, scorer, nlp.tokenizer)
