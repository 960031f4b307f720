"""Coreference in the extractor: which Doc the model reads, and which of its output is valid."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any

from spacy.tokens import Doc

from ..doc.coreference.lexicon import is_anaphor
from ..doc.coreference.substitution import KeptSentences, make_resolved_doc
from ..doc.plain_text import TEMPLATE_SEGMENT, get_source, make_plain_doc
from ..heads.base import Decoded, IndexedTriple, Mention
from ..ml.encoders.base import Pieces

_OUTLIER_RATE = 0.001  # a title such as "Her" is no pronoun


def has_anaphor_arguments(gold_docs: Iterable[Doc]) -> bool:
    """Return whether pronouns or descriptions such as "the company" are gold arguments."""
    spans = [span for doc in gold_docs for t in doc._.triples for span in (t.subject, t.object)]
    return sum(is_anaphor(span.text) for span in spans) > _OUTLIER_RATE * len(spans)


def make_prediction_doc(doc: Doc, tokenizer: Callable[[str], Doc], cfg: Mapping[str, Any]) -> Doc:
    """Return the Doc that a model with the fitted values `cfg` reads for `doc`."""
    is_trained_on_anaphors = cfg.get("pairing", {}).get("anaphor_arguments")
    if is_trained_on_anaphors:
        return make_plain_doc(doc, tokenizer)
    # Without the fitted value, only gold without offsets is known to consist of names.
    if is_trained_on_anaphors is None and not cfg["by_text"]:
        return make_resolved_doc(doc, tokenizer, KeptSentences.ALL)
    # A model that has learned to pair across sentences keeps those predictions.
    max_distance = cfg.get("pairing", {}).get("max_distance", int(cfg["overlap"]))
    kept = KeptSentences.NONE if max_distance == 0 else KeptSentences.ADJACENT
    return make_resolved_doc(doc, tokenizer, kept)


def filter_substitutions(decoded: Decoded, doc: Doc, pieces: Pieces) -> Decoded:
    """Remove the mentions and triples that only the substitutions in `doc` have caused.

    A mention must be within one segment, and a name and its copy are no pair. Appended sentences
    count only if the model has predicted no anaphor as an argument, and only for their new names.
    """
    source = get_source(doc)
    if not source or not source.segments.any():
        return decoded
    tokens = pieces.tokens
    segments, starts = source.segments[tokens].tolist(), source.starts[tokens].tolist()
    end = int(tokens.searchsorted(source.appendix_start or len(doc)))
    arguments = [mention for t in decoded.scores for mention in (t.subject, t.object)]
    predicts_anaphors = source.appendix_start and any(
        is_anaphor(doc[tokens[mention.start] : tokens[mention.end - 1] + 1].text)
        for mention in arguments
        if mention.end <= end
    )

    def is_valid_mention(mention: Mention) -> bool:
        is_in_segment = segments[mention.start] == segments[mention.end - 1] != TEMPLATE_SEGMENT
        return is_in_segment and not (predicts_anaphors and mention.end > end)

    def is_valid_triple(triple: IndexedTriple) -> bool:
        first, second = triple.subject.start, triple.object.start
        if segments[first] == segments[second]:
            return first < end
        return starts[first] != starts[second]

    scores = {
        triple: score
        for triple, score in decoded.scores.items()
        if is_valid_mention(triple.subject)
        and is_valid_mention(triple.object)
        and is_valid_triple(triple)
    }
    entities = list(filter(is_valid_mention, decoded.entities))
    return replace(decoded, scores=scores, entities=entities)
