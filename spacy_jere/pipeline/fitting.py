"""Fitting of an extractor's settings to its training corpus, during `initialize`."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain
from typing import Any

from spacy.training import Example
from spacy.util import minibatch

from ..doc.gold import get_matching_rules
from ..doc.storage import is_annotated
from ..errors import JereError
from ..ml.encoders.base import Encoder, Pieces
from .augmentation.runner import AugmentationRunner
from .coreference import has_anaphor_arguments
from .counters import OUTSIDE_WINDOWS
from .document_level import adapt_to_clusters, fit_corpus_window
from .packing import fit_join_rate
from .pairing import fit_pairing
from .schema import LabelSchema
from .targets import make_batch_targets
from .windows import fit_overlap, split_into_pieces

_CHUNK_SIZE = 1000


class CorpusFitter:
    """The training `examples`, split into the word pieces of `encoder` once for all fitting.

    Attributes:
        counts: The skipped, altered and truncated data, by counter key.
    """

    def __init__(self, examples: Sequence[Example], encoder: Encoder) -> None:
        self.counts: Counter[str] = Counter()
        self._chunks: list[tuple[list[Example], list[Pieces]]] = [
            (chunk, split_into_pieces(encoder, [eg.predicted for eg in chunk], self.counts))
            for chunk in minibatch(examples, _CHUNK_SIZE)
        ]

    def fit_settings(self, *, min_window: int) -> dict[str, Any]:
        """Return the fitted `cfg` entries, with a `window` of at least `min_window`."""
        gold_docs, text_sizes = [], []
        for examples, doc_pieces in self._chunks:
            for example, pieces in zip(examples, doc_pieces, strict=True):
                if is_annotated(example.reference):
                    gold_docs.append(example.reference)
                    text_sizes.append(len(pieces.ids))
        chunks = (zip(*chunk, strict=True) for chunk in self._chunks)
        settings = {
            "window": max(fit_corpus_window(gold_docs, text_sizes), min_window),
            "overlap": fit_overlap(gold_docs),
            "pairing": fit_pairing(chain.from_iterable(chunks)).to_json()
            | {"anaphor_arguments": has_anaphor_arguments(gold_docs)},
            "join_rate": fit_join_rate(len(gold_docs)),
            "by_text": "text" in get_matching_rules(gold_docs),
        }
        return adapt_to_clusters(settings, gold_docs)

    def scan_targets(
        self, window_size: int, schema: LabelSchema, augmentation: AugmentationRunner
    ) -> None:
        """Fill the type pairs of `schema`, the lexicon of `augmentation`, and `counts`.

        Raises:
            JereError: If every gold triple is outside the windows of `window_size` pieces.
        """
        triple_count = 0
        for examples, doc_pieces in self._chunks:
            windows, targets = make_batch_targets(
                examples, doc_pieces, window_size, schema, self.counts
            )
            augmentation.observe([example.predicted for example in examples], windows, targets)
            triple_count += sum(len(target.triples) for target in targets)
        if self.counts[OUTSIDE_WINDOWS] and not triple_count:
            raise JereError(
                f"No gold triple fits a window of {window_size} pieces. Set a larger `window`."
            )
