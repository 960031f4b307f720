"""The trainable pipeline component."""

import os
import random
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from spacy.language import Language
from spacy.pipeline import TrainablePipe
from spacy.tokens import Doc
from spacy.training import Example, validate_examples
from spacy.util import load_model
from spacy.vocab import Vocab
from thinc.api import Optimizer, set_dropout_rate

from ..batching import iter_chunks
from ..doc.extension import set_predictions
from ..doc.plain_text import make_plain_doc
from ..errors import JereError, check_fraction
from ..ml.encoders.local_paths import remove_encoder_paths
from ..ml.encoders.wordpiece import WordPieceEncoder
from ..ml.optimizer import FusedAdamW
from ..ml.triple_model import ModelInput, TripleModel
from .augmentation.runner import AugmentationRunner
from .calibration import Calibration
from .coreference import make_prediction_doc
from .counters import log_counters
from .fitting import CorpusFitter
from .initialization_corpus import read_initialization_examples
from .packing import DEFAULT_JOIN_RATE, join_windows
from .prediction_batch import PredictionBatch, interleave_stages
from .predictions import (
    DocPrediction,
    list_anaphors,
    project_prediction,
)
from .schema import LabelData, LabelSchema, parse_label_data
from .settings import ExtractorSettings
from .targets import make_batch_targets
from .validation import make_no_triples_error, validate_corpus_readers
from .windows import split_into_pieces

FORMAT = 2
# The keys that a saved `cfg` can lack, so that loading would not replace them
_OPTIONAL_KEYS = ("pairing", "natural_spacing", "calibration")
# `pipe` buffers at most this many tokens plus one Doc, regardless of `batch_size`.
_MAX_BUFFER_TOKENS = 100_000


class TripleExtractor(TrainablePipe):
    """A trainable component that extracts entities and relations jointly into `Doc._.triples`.

    Create it with `nlp.add_pipe("triple_extractor")`.

    Args:
        vocab: The pipeline's vocabulary.
        model: The encoder and head.
        name: The component's name in the pipeline.
        settings: The config settings, which `make_triple_extractor` documents.
        scorer: The function that `score` calls.
        tokenizer: The pipeline's tokenizer, for the plain text of a Doc with markup.

    Attributes:
        counts: The running totals of skipped, altered and truncated data. The keys are
            `unannotated_examples`, `gold_outside_windows`, `gold_widened`, `unknown_entity_types`,
            `unaugmented_batches`, `shortened_tokens`, `unread_tokens` and `overflowed_windows`.
        rate_scale: The factor by which the schedule multiplies the learning rates.
    """

    model: TripleModel

    def __init__(
        self,
        vocab: Vocab,
        model: TripleModel,
        name: str,
        settings: ExtractorSettings,
        scorer: Callable | None,
        tokenizer: Callable[[str], Doc],
    ) -> None:
        # `cfg` contains the fitted values and is serialized. It excludes `settings`, because saved
        # settings would override those passed to `spacy.load`.
        fitted_defaults = {
            "threshold": 0.5,
            "window": None,
            "join_rate": DEFAULT_JOIN_RATE,
            "by_text": False,
        }
        empty_schema: dict[str, Any] = {"labels": [], "types": [], "joins": {}}
        super().__init__(
            vocab, model, name, format=FORMAT, overlap=True, **empty_schema, **fitted_defaults
        )
        self.settings = settings
        self.scorer = scorer
        self.tokenizer = tokenizer
        self.counts: Counter[str] = Counter()
        self.rate_scale = 1.0
        self._optimizer: FusedAdamW | None = None
        self._augmentation = AugmentationRunner(settings.augmenters, model.encoder)
        self._process_id = os.getpid()

    @property
    def labels(self) -> tuple[str, ...]:
        """The relation labels, in the order of the head's outputs."""
        return tuple(self.cfg["labels"])

    @property
    def schema(self) -> LabelSchema:
        """A view of the relations, entity types and argument type pairs in `cfg`."""
        return LabelSchema(self.cfg)

    @property
    def label_data(self) -> dict[str, list[str]]:
        """The labels as `{"relations": [...], "entity_types": [...]}`.

        `spacy init labels` writes this mapping, and `initialize` accepts it as `labels`.
        """
        return {"relations": list(self.labels), "entity_types": list(self.schema.types)}

    @property
    def threshold(self) -> float:
        """The minimum score of a predicted triple, in [0, 1].

        It is the `threshold` setting, or the model's saved threshold if that is `None`. An assigned
        value replaces both, and is saved with the model.
        """
        configured = self.settings.threshold
        return self.cfg["threshold"] if configured is None else configured

    @threshold.setter
    def threshold(self, value: float) -> None:
        check_fraction("threshold", value)
        self.cfg["threshold"] = value
        self.settings = replace(self.settings, threshold=None)

    @property
    def calibration(self) -> Calibration | None:
        """The saved map from the head's scores to `Triple.score`, or `None` for raw scores."""
        return Calibration.from_cfg(self.cfg)

    @calibration.setter
    def calibration(self, value: Calibration | None) -> None:
        self.cfg.pop("calibration", None)
        if value:
            self.cfg.update(calibration=value.to_json(), format=FORMAT)

    @contextmanager
    def use_threshold(self, value: float) -> Iterator[None]:
        """Set the threshold to `value` inside a `with` block, without changing the saved one."""
        previous_settings, self.settings = self.settings, replace(self.settings, threshold=value)
        try:
            yield
        finally:
            self.settings = previous_settings

    @property
    def window(self) -> int:
        """The maximum number of word pieces in one encoder input, capped at the encoder's limit."""
        self._require_initialized()
        return min(self.settings.window or self.cfg["window"], self.model.encoder.max_pieces)

    @property
    def join_rate(self) -> float:
        """The probability that a training batch's texts are concatenated into full windows."""
        configured = self.settings.join_rate
        return self.cfg["join_rate"] if configured is None else configured

    def add_label(self, label: str) -> int:
        """Add a relation. An initialized head is resized and keeps its trained weights.

        Args:
            label: The relation label.

        Returns:
            1 if the label was added, or 0 if it already exists.

        Raises:
            JereError: If `label` is not a non-empty string.
        """
        if not isinstance(label, str) or not label:
            raise JereError(f"A relation must be a non-empty string, got {label!r}.")
        if label in self.cfg["labels"]:
            return 0
        self.cfg["labels"].append(label)
        if self.model.is_initialized:
            self._resize_output()
        return 1

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        labels: LabelData | None = None,
        start_from: str | None = None,
    ) -> None:
        """Load the encoder, create the head, and fit the labels and settings to the examples.

        With `training.max_epochs = -1`, spaCy passes only 100 examples. The configured training
        corpus is then read instead, up to 50,000 examples or 1,000,000 tokens.

        Args:
            get_examples: A function that returns the training examples.
            nlp: The pipeline that contains this component.
            labels: A list of relations, or a mapping in the format of `label_data`. These labels
                precede those in the examples.
            start_from: The directory or package name of a trained pipeline. Its extractor's
                weights and labels are the starting point, instead of a new head.

        Raises:
            JereError: If there are no relations, `labels` is invalid, no gold triple fits a
                window, or a corpus reader setting would drop the triples.
        """
        if nlp is not None:
            validate_corpus_readers(nlp)
        relations, types = parse_label_data(labels)
        examples = read_initialization_examples(get_examples, nlp)
        if start_from:
            self.from_bytes(
                _load_extractor(start_from, self.name).to_bytes(exclude=["vocab"]),
                exclude=["vocab"],
            )
        else:
            self.cfg.update(types=[], joins={}, window=None, natural_spacing=True)
            self.model.encoder.natural_spacing, self.calibration = True, None
        self.schema.add_labels((example.reference for example in examples), relations, types)
        if not self.labels:
            raise make_no_triples_error(examples)
        if not start_from:
            self.model.set_dim("nO", len(self.labels), force=True)
            self.model.initialize(X=ModelInput([Doc(self.vocab, words=["sample"])], ()))
        self._resize_output()
        fitter = CorpusFitter(self._make_plain_examples(examples), self.model.encoder)
        self.cfg.update(fitter.fit_settings(min_window=self.cfg["window"] or 0))
        self._augmentation = AugmentationRunner(self.settings.augmenters, self.model.encoder)
        fitter.scan_targets(self.window, self.schema, self._augmentation)
        self.counts.clear()
        self._record_counts(fitter.counts)

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 1000) -> Iterator[Doc]:
        """Annotate a stream of Docs in batches.

        While a GPU encodes one batch, the previous one is yielded and the next one is read.

        Args:
            stream: The Docs to annotate.
            batch_size: The maximum number of Docs in a batch. A batch also ends at 100,000 tokens
                or, on a GPU, at `batch_pieces` tokens.

        Yields:
            The annotated Docs, in input order.
        """
        self._limit_worker_threads()
        if self.model.is_initialized and self.model.encoder.is_asynchronous:
            max_tokens = self.settings.get_batch_pieces(self.model.device)
            chunks = iter_chunks(stream, max_items=batch_size, max_size=max_tokens, size=len)
            yield from interleave_stages(map(self._annotate_in_stages, chunks))
            return
        for docs in iter_chunks(
            stream, max_items=batch_size, max_size=_MAX_BUFFER_TOKENS, size=len
        ):
            yield from super().pipe(docs, batch_size=len(docs))

    def predict(self, docs: Iterable[Doc]) -> list[DocPrediction]:
        """Predict triples and entities without modifying the Docs.

        Args:
            docs: The Docs to process, of any length.

        Returns:
            One prediction per Doc, for `set_annotations`.

        Raises:
            JereError: If the component is uninitialized, or a Doc lacks the `candidates` spans.
        """
        batch = self._prepare_batch(list(docs))
        batch.decode_windows()
        return self._finish_batch(batch)

    def set_annotations(self, docs: Iterable[Doc], scores: Iterable[DocPrediction]) -> None:
        """Write predictions to `Doc._.triples`, and to `Doc.spans` if `spans_key` is set.

        Only the triples that this component predicted earlier are replaced. A token that joins a
        predicted entity to markup is split.

        Args:
            docs: The Docs to modify.
            scores: The result of `predict` for `docs`.
        """
        for doc, prediction in zip(docs, scores, strict=True):
            triples, entities = project_prediction(prediction, doc)
            set_predictions(doc, triples, self.name, list_anaphors(prediction))
            if self.settings.spans_key:
                doc.spans[self.settings.spans_key] = entities

    def update(
        self,
        examples: Iterable[Example],
        *,
        drop: float = 0.0,
        sgd: Optimizer | None = None,
        losses: dict[str, float] | None = None,
    ) -> dict[str, float]:
        """Augment one batch, compute its loss and backpropagate.

        Args:
            examples: The batch. Examples with an unannotated reference are skipped and counted.
            drop: The head's dropout rate.
            sgd: The optimizer. If `None`, gradients accumulate until `finish_update`.
            losses: The running losses by component name, which are updated in place.

        Returns:
            `losses`, with this batch's loss added under the component's name.

        Raises:
            JereError: If the component is uninitialized, a gold relation is not in `labels`, or
                the loss is NaN.
        """
        self._require_initialized()
        examples = list(examples)
        validate_examples(examples, "TripleExtractor.update")
        examples = self._make_plain_examples(examples)
        counts: Counter[str] = Counter()
        docs = [example.predicted for example in examples]
        doc_pieces = split_into_pieces(self.model.encoder, docs, counts)
        windows, targets = make_batch_targets(
            examples, doc_pieces, self.window, self.schema, counts
        )
        windows, targets = self._augmentation.apply(docs, windows, targets, counts)
        self._record_counts(counts)
        if random.random() < self.join_rate:
            windows, targets = join_windows(windows, targets, self.window)
        batch_pieces = self.settings.get_batch_pieces(self.model.device)
        model_input = ModelInput(docs, windows, batch_pieces, targets=targets)
        set_dropout_rate(self.model, drop)
        loss, backprop = self.model.begin_update(model_input)
        backprop(None)
        if sgd:
            self.finish_update(sgd)
        losses = {} if losses is None else losses
        losses[self.name] = losses.get(self.name, 0.0) + loss
        return losses

    @property
    def optimizer(self) -> FusedAdamW:
        """The PyTorch optimizer of the head and embedded encoder, created on first access."""
        if self._optimizer is None:
            self._optimizer = FusedAdamW(
                self.model,
                head_rate=self.settings.head_rate,
                encoder_rate=self.settings.encoder_rate,
            )
        return self._optimizer

    def finish_update(self, sgd: Optimizer) -> None:
        """Apply the accumulated gradients, using the hyperparameters of the optimizer `sgd`."""
        self.optimizer.step(sgd, self.rate_scale)
        self.model.encoder.finish_update(sgd)

    def score(self, examples: Iterable[Example], **kwargs: Any) -> dict[str, Any]:
        """Score the triples that an extractor predicted against the gold triples.

        Args:
            examples: The examples, whose predicted Docs are already processed.
            **kwargs: Options passed to the scorer.

        Returns:
            By default `triples_p`, `triples_r`, `triples_f` and `triples_per_type`.
        """
        # Gold triples that were already on the predicted Doc must not count as predictions.
        return super().score(examples, extracted_only=True, **kwargs)

    def from_bytes(self, bytes_data: bytes, *, exclude: Sequence[str] = ()) -> "TripleExtractor":
        """Load the component in place from the result of `to_bytes`.

        Args:
            bytes_data: The serialized component.
            exclude: The serialization fields to skip: `"cfg"`, `"model"` or `"vocab"`.

        Returns:
            This component.

        Raises:
            JereError: If the format is newer, or the weights do not match the configured head.
        """
        return self._deserialize(super().from_bytes, bytes_data, exclude)

    def from_disk(self, path: str | Path, *, exclude: Sequence[str] = ()) -> "TripleExtractor":
        """Load the component in place from a directory written by `to_disk`.

        Args:
            path: The component's directory.
            exclude: The serialization fields to skip: `"cfg"`, `"model"` or `"vocab"`.

        Returns:
            This component.

        Raises:
            JereError: If the format is newer, or the weights do not match the configured head.
        """
        with self.model.encoder.read_files(Path(path)):
            return self._deserialize(super().from_disk, path, exclude)

    def to_disk(self, path: str | Path, *, exclude: Sequence[str] = ()) -> None:
        """Save the component.

        Args:
            path: The component's directory, which is created if necessary.
            exclude: The serialization fields to skip: `"cfg"`, `"model"` or `"vocab"`.
        """
        with nullcontext() if "model" in exclude else self.model.encoder.write_files(Path(path)):
            super().to_disk(path, exclude=exclude)

    def _deserialize(
        self, load: Callable, source: Any, exclude: Sequence[str]
    ) -> "TripleExtractor":
        if "cfg" not in exclude:
            for key in _OPTIONAL_KEYS:
                self.cfg.pop(key, None)
        load(source, exclude=[*exclude, "model"])
        if self.cfg["format"] > FORMAT:
            raise JereError("This pipeline was saved by a newer spacy-jere. Upgrade it to load it.")
        self.cfg["threshold"] = round(self.cfg["threshold"], 12)  # undo srsly's parsing error
        self.model.encoder.natural_spacing = self.cfg.get("natural_spacing", False)
        self._optimizer = None  # it references the parameters that loading replaces
        load(source, exclude=[*exclude, "cfg", "vocab"])
        remove_encoder_paths(self.model)  # loading records a random temporary directory
        return self

    def _make_plain_doc(self, doc: Doc, coreference: bool = False) -> Doc:
        # A shared encoder has already encoded the tokens of `doc`, with their markup.
        is_embedded = isinstance(self.model.encoder, WordPieceEncoder)
        if is_embedded and coreference:
            return make_prediction_doc(doc, self.tokenizer, self.cfg)
        return make_plain_doc(doc, self.tokenizer) if is_embedded else doc

    def _make_plain_examples(self, examples: Iterable[Example]) -> list[Example]:
        return [Example(self._make_plain_doc(eg.predicted), eg.reference) for eg in examples]

    def _resize_output(self) -> None:
        self.model.resize_output(len(self.labels), len(self.schema.types))
        self._optimizer = None

    def _prepare_batch(self, docs: list[Doc]) -> PredictionBatch:
        self._require_initialized()
        self._limit_worker_threads()
        plain_docs = [self._make_plain_doc(doc, self.settings.coreference) for doc in docs]
        return PredictionBatch(self, docs, plain_docs)

    def _finish_batch(self, batch: PredictionBatch) -> list[DocPrediction]:
        self._record_counts(batch.counts)
        return batch.make_predictions()

    def _annotate_in_stages(self, docs: list[Doc]) -> Iterator[Sequence[Doc]]:
        """Yield after each of the four stages of `interleave_stages`: `docs` after the last."""
        try:
            batch = self._prepare_batch(docs)
            yield ()
            batch.start_encoding()
            yield ()
            batch.decode_windows()
            yield ()
            self.set_annotations(docs, self._finish_batch(batch))
            yield docs
        except Exception as error:
            self.get_error_handler()(self.name, self, docs, error)

    def _record_counts(self, counts: Counter[str]) -> None:
        """Add `counts` to the running totals, and log a warning on each key's first occurrence."""
        log_counters(self.name, counts, [key for key in +counts if key not in self.counts])
        self.counts += counts

    def _require_initialized(self) -> None:
        if not self.model.is_initialized:
            raise JereError(
                f"The '{self.name}' component is not trained. Load a trained pipeline with "
                "spacy.load, or train one: run `spacy train`, or call nlp.initialize with "
                "annotated examples and then nlp.update."
            )

    def _limit_worker_threads(self) -> None:
        # In a forked worker, OpenMP deadlocks on the parent's threads. Workers also share cores.
        if os.getpid() != self._process_id:
            torch.set_num_threads(1)
            self._process_id = os.getpid()


def find_extractors(nlp: Language) -> list[TripleExtractor]:
    """Return the enabled triple extractors of `nlp`, in pipeline order."""
    return [pipe for _, pipe in nlp.pipeline if isinstance(pipe, TripleExtractor)]


def _load_extractor(pipeline: str, name: str) -> TripleExtractor:
    """Load the extractor called `name` from `pipeline`, or else its first extractor."""
    extractors = find_extractors(load_model(pipeline))
    if not extractors:
        raise JereError(f"The pipeline '{pipeline}' has no triple_extractor for start_from.")
    selected = min(extractors, key=lambda extractor: extractor.name != name)
    selected.model.encoder.require_trainable()
    return selected
