"""The results of an evaluation. Each `to_dict` returns the JSON keys of docs/evaluation.md."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from spacy.scorer import PRFScore

from ..data.report import ConversionReport
from .error_analysis import ERROR_KINDS, PredictionError


@dataclass(frozen=True)
class Scores:
    """Micro-averaged precision, recall and F1, each in [0, 1].

    Attributes:
        gold_count: The number of gold items.
        predicted_count: The number of predicted items.
        correct_count: The number of predicted items that are in the gold.
    """

    gold_count: int
    predicted_count: int
    correct_count: int

    @property
    def precision(self) -> float:
        """The fraction of the predicted items that are correct, or 0 if there are none."""
        return self._to_prf().precision

    @property
    def recall(self) -> float:
        """The fraction of the gold items that are predicted, or 0 if there are none."""
        return self._to_prf().recall

    @property
    def f1(self) -> float:
        """The harmonic mean of `precision` and `recall`."""
        return self._to_prf().fscore

    def to_dict(self) -> dict[str, Any]:
        """Return the counts and the scores under their JSON keys."""
        return {
            "gold": self.gold_count,
            "predicted": self.predicted_count,
            "correct": self.correct_count,
            "p": self.precision,
            "r": self.recall,
            "f": self.f1,
        }

    def _to_prf(self) -> PRFScore:
        correct = self.correct_count
        return PRFScore(tp=correct, fp=self.predicted_count - correct, fn=self.gold_count - correct)


@dataclass(frozen=True)
class SubsetScores(Scores):
    """The scores on a subset of the texts.

    Attributes:
        text_count: The number of texts in the subset.
    """

    text_count: int

    def to_dict(self) -> dict[str, Any]:
        """Return the counts and the scores under their JSON keys."""
        return {"texts": self.text_count, **super().to_dict()}


@dataclass(frozen=True)
class RecallScore:
    """The recall on a subset of the gold triples.

    Attributes:
        gold_count: The number of gold triples in the subset.
        correct_count: The number of them that are predicted.
    """

    gold_count: int
    correct_count: int

    @property
    def recall(self) -> float | None:
        """`correct_count / gold_count`, or None for an empty subset."""
        return _divide(self.correct_count, self.gold_count)

    def to_dict(self) -> dict[str, Any]:
        """Return the counts and the recall under their JSON keys."""
        return {"gold": self.gold_count, "correct": self.correct_count, "r": self.recall}


@dataclass(frozen=True)
class PrecisionScore:
    """The precision of a subset of the predicted triples.

    Attributes:
        predicted_count: The number of predicted triples in the subset.
        correct_count: The number of them that are in the gold.
    """

    predicted_count: int
    correct_count: int

    @property
    def precision(self) -> float | None:
        """`correct_count / predicted_count`, or None for an empty subset."""
        return _divide(self.correct_count, self.predicted_count)

    def to_dict(self) -> dict[str, Any]:
        """Return the counts and the precision under their JSON keys."""
        return {
            "predicted": self.predicted_count,
            "correct": self.correct_count,
            "p": self.precision,
        }


@dataclass(frozen=True)
class FactFreeScore:
    """The false positive rate on texts that have no gold triple.

    Attributes:
        text_count: The number of texts without a gold triple.
        with_triple_count: The number of them that have a predicted triple.
    """

    text_count: int
    with_triple_count: int

    @property
    def fraction(self) -> float | None:
        """`with_triple_count / text_count`, or None if there is no such text."""
        return _divide(self.with_triple_count, self.text_count)

    def to_dict(self) -> dict[str, Any]:
        """Return the counts and the fraction under their JSON keys."""
        return {
            "texts": self.text_count,
            "with_triple": self.with_triple_count,
            "share": self.fraction,
        }


@dataclass(frozen=True)
class EvaluationResult:
    """A pipeline's scores on a corpus, in total and broken down.

    Attributes:
        match: How triples were matched: "clusters", "offsets", "text", or several joined by "and".
        threshold: The extractors' threshold, or None if they have different ones.
        text_count: The number of texts scored.
        unannotated_text_count: The number of texts skipped because they have no gold.
        total: The scores on all triples.
        entity_level: The scores with each triple between two entities counted once per text. They
            equal `total` unless triples are matched by offsets.
        with_types: The scores with both entity types required to match, or None unless the gold
            and the model have types.
        fact_free: The false positives on texts without a gold triple.
        by_novelty: The recall on "seen" and "unseen" triples, or None without training data.
        by_overlap: The scores on the texts of each overlap pattern.
        by_triple_count: The scores on the texts with "0" to "5+" gold triples.
        by_element: The scores on each element of a triple, and on each pair of elements.
        by_relation: The scores of each relation.
        by_threshold: The scores at each threshold from 0.05 to 0.95.
        by_score: The precision in each (lower, upper) interval of the predictions' scores.
        calibration_error: The expected calibration error of the triples at `threshold`, over ten
            equal score intervals, or None if there are none.
        errors: The false negatives, false positives and type errors, sorted by kind.
        untested_relations: The model's relations that have no gold triple.
        unknown_relations: The gold's relations that the model cannot predict.
        seen_texts: The location of each text that the model was trained on, whole or in part, or
            None if its training data is unknown.
        source: The paths that the gold was read from, or None if it was passed as Docs.
        reports: What reading the gold and the training data kept and dropped, by source.
    """

    match: str
    threshold: float | None
    text_count: int
    unannotated_text_count: int
    total: Scores
    entity_level: Scores
    with_types: Scores | None
    fact_free: FactFreeScore
    by_novelty: dict[str, RecallScore] | None
    by_overlap: dict[str, SubsetScores] = field(repr=False)
    by_triple_count: dict[str, SubsetScores] = field(repr=False)
    by_element: dict[str, Scores] = field(repr=False)
    by_relation: dict[str, Scores] = field(repr=False)
    by_threshold: dict[float, Scores] = field(repr=False)
    by_score: dict[tuple[float, float], PrecisionScore] = field(repr=False)
    calibration_error: float | None
    errors: list[PredictionError] = field(repr=False)
    untested_relations: list[str]
    unknown_relations: list[str]
    seen_texts: list[str] | None = field(repr=False)
    source: str | None = None
    reports: dict[str, ConversionReport] = field(default_factory=dict, repr=False)

    @property
    def by_error(self) -> dict[str, int]:
        """The number of `errors` of each kind."""
        counts = Counter(error.kind for error in self.errors)
        return {kind: counts[kind] for kind in ERROR_KINDS}

    def to_dict(self) -> dict[str, Any]:
        """Return the content of the JSON file that `spacy-jere evaluate --output` writes."""
        return {
            "match": self.match,
            "threshold": self.threshold,
            "texts": self.text_count,
            "unannotated_texts": self.unannotated_text_count,
            "gold": self.total.gold_count,
            "predicted": self.total.predicted_count,
            "correct": self.total.correct_count,
            "triples_p": self.total.precision,
            "triples_r": self.total.recall,
            "triples_f": self.total.f1,
            "triples_per_type": {
                relation: {"p": scores.precision, "r": scores.recall, "f": scores.f1}
                for relation, scores in self.by_relation.items()
            },
            "entity_level": self.entity_level.to_dict(),
            "with_types": self.with_types.to_dict() if self.with_types else None,
            "seen_texts": self.seen_texts,
            "untested_relations": self.untested_relations,
            "unknown_relations": self.unknown_relations,
            "by_error": self.by_error,
            "fact_free": self.fact_free.to_dict(),
            "by_novelty": _serialize_table(self.by_novelty) if self.by_novelty else None,
            "by_overlap": _serialize_table(self.by_overlap),
            "by_triple_count": _serialize_table(self.by_triple_count),
            "by_element": _serialize_table(self.by_element),
            "by_relation": _serialize_table(self.by_relation),
            "by_threshold": _serialize_table(self.by_threshold),
            "by_score": _serialize_table(self.by_score),
            "calibration_error": self.calibration_error,
        }


type RowKey = str | float | tuple[float, float]


def format_row_key(key: RowKey) -> str:
    """Return a row's name, threshold or score interval as it is printed and stored."""
    if isinstance(key, tuple):
        return "-".join(map(format_row_key, key))
    return key if isinstance(key, str) else f"{key:.2f}"


def _serialize_table[K: RowKey](
    table: Mapping[K, Scores | RecallScore | PrecisionScore],
) -> dict[str, dict[str, Any]]:
    return {format_row_key(key): row.to_dict() for key, row in table.items()}


def _divide(count: int, total: int) -> float | None:
    return count / total if total else None
