"""Labeling texts with the predictions of a trained pipeline."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from spacy.language import Language
from spacy.tokens import Doc

from ...data.records import UNTYPED
from ...data.relation_schema import RelationSchema
from ...data.writers.task import ExportSummary
from ...doc.entities import ENTITIES
from ...doc.provenance import get_origin, set_origin
from ...errors import JereError
from ...evaluation.evaluate import override_threshold
from ...pipeline.extractor import find_extractors
from ...pipeline.loading import load_pipeline
from ...pipeline.run_layout import BEST_MODEL
from ..fingerprints import compute_model_fingerprint
from ..worker import WorkerConfig
from .base import DoubtfulTriple, ScoredTriple, Teacher, TextLabels
from .mentions import find_duplicate_triples, to_char_span

_DOUBTFUL_FRACTION = 0.5  # of the threshold: the lowest score that is masked


class PipelineTeacher(Teacher):
    """Labels texts with a trained pipeline, and masks the triples that are near its threshold.

    Args:
        model: The pipeline's directory or package name.
        schema: The relations to keep. `None` keeps all.
        threshold: The minimum score of a triple. `None` uses the pipeline's threshold.
    """

    chunk_size = 500
    default_limit = 20_000

    def __init__(
        self, model: str | Path, schema: RelationSchema | None, threshold: float | None = None
    ) -> None:
        self._model, self._schema, self._threshold = str(model), schema, threshold

    @property
    def name(self) -> str:
        path = Path(self._model).resolve()
        return f"pipeline:{path.parent.name if path.name == BEST_MODEL else path.name}"

    def compute_fingerprint(self) -> str:
        model_fingerprint = compute_model_fingerprint(WorkerConfig(self._model, self._threshold))
        return f"pipeline {model_fingerprint} {self._schema and sorted(self._schema.relations)}"

    def label_texts(self, texts: Sequence[str]) -> list[TextLabels]:
        extractors = find_extractors(self._nlp)
        thresholds = {label: pipe.threshold for pipe in extractors for label in pipe.labels}
        if self._schema:
            thresholds = {label: thresholds[label] for label in self._schema.relations}
        is_by_text = any(extractor.cfg["by_text"] for extractor in extractors)
        with override_threshold(extractors, _DOUBTFUL_FRACTION * min(thresholds.values())):
            return [_read_labels(doc, thresholds, is_by_text) for doc in self._nlp.pipe(texts)]

    @cached_property
    def _nlp(self) -> Language:
        nlp = load_pipeline(self._model, threshold=self._threshold)
        labels = {label for extractor in find_extractors(nlp) for label in extractor.labels}
        if self._schema and (missing := sorted(self._schema.relations.keys() - labels)):
            raise JereError(
                f"The teacher {self._model} cannot predict these relations of the schema: "
                f"{', '.join(missing)}. Remove them, or omit --schema."
            )
        _enable_entities(nlp)
        return nlp


def _read_labels(doc: Doc, thresholds: dict[str, float], is_by_text: bool) -> TextLabels:
    candidates = [
        ScoredTriple(to_char_span(subject), relation, to_char_span(object_), score)
        for subject, relation, object_, score in doc._.triples
        if relation in thresholds
    ]
    triples = [triple for triple in candidates if triple.score >= thresholds[triple.relation]]
    doubtful = [DoubtfulTriple(*t) for t in candidates if t.score < thresholds[t.relation]]
    if is_by_text:  # such a model reports only the closest mentions
        doubtful += find_duplicate_triples(doc, triples)
    entities = sorted(map(to_char_span, doc.spans.get(ENTITIES, ())))
    return TextLabels(triples=triples, entities=entities, doubtful=doubtful)


def _enable_entities(nlp: Language) -> None:
    for extractor in find_extractors(nlp):
        if extractor.schema.types:  # a typed model also predicts entities that are in no triple
            extractor.settings = replace(extractor.settings, spans_key=ENTITIES)


def label_docs(nlp: Language, docs: Iterable[Doc]) -> Iterator[Doc]:
    """Yield the predictions of `nlp` for the text of each Doc, with that Doc's origin."""
    _enable_entities(nlp)
    for doc, origin in nlp.pipe(((doc.text, get_origin(doc)) for doc in docs), as_tuples=True):
        set_origin(doc, origin)
        yield doc


def add_pipeline_labels(nlp: Language, summary: ExportSummary) -> None:
    """Add all labels of `nlp` to `summary`: annotators also need those it did not predict."""
    for extractor in find_extractors(nlp):
        summary.relations.update(extractor.labels)
        summary.types.update(type_ or UNTYPED for type_ in extractor.schema.types or [""])
