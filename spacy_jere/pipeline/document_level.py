"""The fitted settings of a corpus whose gold has mention clusters."""

from collections.abc import Sequence
from typing import Any

from spacy.tokens import Doc

from ..doc.clusters import has_clusters
from .windows import MIN_FITTED_WINDOW, fit_window

_MAX_DOCUMENT_WINDOW = 512


def fit_corpus_window(gold_docs: Sequence[Doc], text_sizes: Sequence[int]) -> int:
    """Return `fit_window(text_sizes)`, or one for whole documents if most have clusters."""
    if not _is_document_level(gold_docs):
        return fit_window(text_sizes)
    return min(max(MIN_FITTED_WINDOW, *text_sizes), _MAX_DOCUMENT_WINDOW)


def adapt_to_clusters(settings: dict[str, Any], gold_docs: Sequence[Doc]) -> dict[str, Any]:
    """Return the fitted `cfg` entries `settings`, adapted if most `gold_docs` have clusters."""
    if not _is_document_level(gold_docs):
        return settings
    return settings | {
        # The mention pair that the model selects can be more distant than the closest one.
        "pairing": settings["pairing"] | {"max_distance": None},
        # Two documents can name one entity, whose triples would then be trained as negatives.
        "join_rate": 0.0,
    }


def _is_document_level(gold_docs: Sequence[Doc]) -> bool:
    return 2 * sum(map(has_clusters, gold_docs)) > len(gold_docs)
