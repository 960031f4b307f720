"""The stages of predicting a batch of Docs, which a GPU can overlap with other batches' stages."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Protocol

from spacy.tokens import Doc, Span

from ..heads.base import Decoded, Mention
from ..ml.encoders.base import Window
from ..ml.triple_model import ModelInput, TripleModel
from .calibration import Calibration
from .candidates import get_candidate_entities, select_window_mentions
from .counters import OVERFLOWED
from .pairing import DocLayout, Pairing
from .predictions import DocPrediction, make_prediction, merge_windows, select_closest_mentions
from .schema import LabelSchema
from .settings import ExtractorSettings
from .windows import split_into_pieces


class _Extractor(Protocol):
    model: TripleModel
    settings: ExtractorSettings
    cfg: dict[str, Any]

    @property
    def threshold(self) -> float: ...

    @property
    def window(self) -> int: ...


class PredictionBatch:
    """Docs that are cut into windows. Call `decode_windows`, and then `make_predictions`.

    Args:
        extractor: The component that predicts.
        docs: The user's Docs.
        plain_docs: The Docs that the model reads, one for each of `docs`.

    Attributes:
        counts: The truncated tokens and overflowed windows, under the keys of `counters`.
    """

    def __init__(self, extractor: _Extractor, docs: list[Doc], plain_docs: list[Doc]) -> None:
        self._model, self._cfg = extractor.model, extractor.cfg
        self._pairing = Pairing.from_cfg(self._cfg)
        self.counts: Counter[str] = Counter()
        doc_pieces = split_into_pieces(self._model.encoder, plain_docs, self.counts)
        self._layouts = [DocLayout(*pair) for pair in zip(plain_docs, doc_pieces, strict=True)]
        window_size, overlap = extractor.window, self._cfg["overlap"]
        windows = [
            window
            for i, layout in enumerate(self._layouts)
            for window in layout.cut_windows(i, self._pairing, window_size, overlap=overlap)
        ]
        self._doc_candidates: list[dict[Mention, Span]] = [{} for _ in docs]
        window_candidates = None
        if source := extractor.settings.candidates:
            self._doc_candidates = [
                get_candidate_entities(doc, plain_doc, source, pieces)
                for doc, plain_doc, pieces in zip(docs, plain_docs, doc_pieces, strict=True)
            ]
            mentions = [list(candidates) for candidates in self._doc_candidates]
            window_candidates = [
                select_window_mentions(window, mentions[window.doc]) for window in windows
            ]
        batch_pieces = extractor.settings.get_batch_pieces(self._model.device)
        self._calibration = Calibration.from_cfg(self._cfg)
        self._threshold = raw_threshold = extractor.threshold
        if self._calibration:
            raw_threshold = self._calibration.get_raw_threshold(self._threshold)
        self._input = ModelInput(
            plain_docs, windows, batch_pieces, raw_threshold, window_candidates
        )
        self._decoded_by_doc: list[list[tuple[Window, Decoded]]] = [[] for _ in docs]

    def start_encoding(self) -> None:
        """Queue the encoder's work on its device, without waiting for the result."""
        self._input = self._model.start_encoding(self._input)

    def decode_windows(self) -> None:
        """Run the head, and the encoder on the windows that `start_encoding` has not queued."""
        outputs = self._model.predict(self._input)
        for window, decoded in zip(self._input.windows, outputs, strict=True):
            if self._calibration:
                decoded.scores = self._calibration.map_scores(decoded.scores, self._threshold)
            self._decoded_by_doc[window.doc].append((window, decoded))
            self.counts[OVERFLOWED] += decoded.overflowed

    def make_predictions(self) -> list[DocPrediction]:
        """Return the triples and entities of each Doc."""
        predictions, schema = [], LabelSchema(self._cfg)
        for layout, decoded_windows, candidates in zip(
            self._layouts, self._decoded_by_doc, self._doc_candidates, strict=True
        ):
            decoded = layout.filter_decoded(merge_windows(decoded_windows), self._pairing)
            triples, entities = make_prediction(
                layout.doc, layout.pieces, decoded, schema, candidates
            )
            if self._cfg["by_text"] and triples:
                triples = list(select_closest_mentions(triples[0].subject.doc, triples))
            predictions.append(DocPrediction(triples, entities))
        return predictions


def interleave_stages[T](batches: Iterable[Iterator[Sequence[T]]]) -> Iterator[T]:
    """Order the stages of consecutive batches so that the host works while the device encodes.

    Args:
        batches: For each batch, an iterator that runs one stage per item: prepare (host), start
            encoding (device), decode (waits for the device), and finish (host).

    Yields:
        The contents of each stage's item.
    """
    previous: Iterator[Sequence[T]] = iter(())
    for current in batches:
        for stages in (current, previous, current, previous):
            yield from next(stages, ())
        previous = current
    for items in previous:
        yield from items
