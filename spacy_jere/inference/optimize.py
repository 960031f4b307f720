"""Replacing a pipeline's encoders with int8 ones."""

import json
from pathlib import Path
from typing import cast

from spacy.language import Language

from ..errors import JereError
from ..ml.encoders.onnx import ARCHITECTURE, Int8Encoder
from ..ml.encoders.transformer import TransformerEncoder
from ..pipeline.extractor import TripleExtractor, find_extractors
from ..pipeline.loading import find_pipeline
from .onnx_export import check_architecture, export_transformer


def check_quantizable(nlp: Language) -> None:
    """Raise `JereError` if an encoder of `nlp` is already quantized, shared, or not supported."""
    for extractor in find_extractors(nlp):
        encoder = extractor.model.encoder
        if isinstance(encoder, Int8Encoder):
            raise JereError("This pipeline is already optimized.")
        if not isinstance(encoder, TransformerEncoder) or not encoder.layer.tokenizer.is_fast:
            raise JereError(
                f"Cannot optimize '{extractor.name}': its encoder is shared or has no fast "
                "tokenizer. It needs an embedded encoder, as `spacy-jere train` creates."
            )
        check_architecture(encoder.layer.transformer.config)


def quantize_encoders(nlp: Language) -> None:
    """Replace the encoder of each triple extractor in `nlp` with an int8 ONNX graph, in place.

    Raises:
        JereError: If `check_quantizable` does.
    """
    check_quantizable(nlp)
    for extractor in find_extractors(nlp):
        encoder = cast(TransformerEncoder, extractor.model.encoder)
        graph = export_transformer(encoder.layer.transformer, marks_capitals=encoder.marks_capitals)
        tokenizer = encoder.layer.tokenizer.backend_tokenizer.to_str()
        _replace_extractor(nlp, extractor).shim.fill(graph, tokenizer, encoder.max_pieces)


def is_optimized(model: str | Path) -> bool:
    """Return whether `model` is the directory of a pipeline with an int8 encoder."""
    config_path = Path(find_pipeline(model), "config.cfg")
    return config_path.is_file() and ARCHITECTURE.encode() in config_path.read_bytes()


def is_pipeline_directory(directory: Path) -> bool:
    """Return whether `directory` has a saved pipeline and no other entry."""
    meta_path = directory / "meta.json"
    if not meta_path.is_file():
        return False
    components = json.loads(meta_path.read_bytes())["components"]
    expected_names = {"config.cfg", "meta.json", "tokenizer", "vocab", *components}
    return {path.name for path in directory.iterdir()} <= expected_names


def _replace_extractor(nlp: Language, original: TripleExtractor) -> Int8Encoder:
    """Keep the head and settings of `original`, and return the replacement's empty encoder."""
    config = dict(nlp.config.interpolate()["components"][original.name])
    config["model"] = config["model"] | {"encoder": {"@architectures": ARCHITECTURE}}
    replacement = nlp.replace_pipe(original.name, config.pop("factory"), config=config)
    assert isinstance(replacement, TripleExtractor)
    assert isinstance(replacement.model.encoder, Int8Encoder)
    replacement.cfg.update(original.cfg)
    replacement.model.encoder.natural_spacing = original.model.encoder.natural_spacing
    replacement.model.copy_head(original.model)
    return replacement.model.encoder
