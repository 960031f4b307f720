"""Scores of gold-to-prediction comparisons, in total and by subset, element and threshold."""

from bisect import bisect_right
from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import pairwise, starmap

from spacy.scorer import PRFScore
from spacy.tokens import Doc

from ..doc.clusters import has_clusters
from ..doc.equivalence import make_name_key_getter
from ..doc.gold import TripleKey, get_gold_names, is_scored_by_text
from ..pipeline.scorer import Comparison, count_by_relation
from .results import FactFreeScore, PrecisionScore, RecallScore, Scores, SubsetScores

THRESHOLDS = [step / 20 for step in range(1, 20)]
_BIN_EDGES = [THRESHOLDS[0], 0.2, 0.4, 0.6, 0.8, 0.9, 0.99, 1.0]
_CALIBRATION_BIN_COUNT = 10
# ERGM's table 8: the elements that a triple (s, r, o) adds to its text's set.
_ELEMENTS: dict[str, Callable[..., list[Hashable]]] = {
    "entity": lambda s, r, o: [s, o],
    "subject": lambda s, r, o: [s],
    "object": lambda s, r, o: [o],
    "relation": lambda s, r, o: [r],
    "subject_relation": lambda s, r, o: [(s, r)],
    "relation_object": lambda s, r, o: [(r, o)],
    "subject_object": lambda s, r, o: [(s, o)],
    "triple": lambda s, r, o: [(s, r, o)],
}


def summarize_comparisons(comparisons: Iterable[Comparison]) -> Scores:
    """Score all triples, ignoring entity types."""
    return _score_sets((gold, set(predicted)) for gold, predicted, _ in comparisons)


def score_with_types(comparisons: Iterable[Comparison]) -> Scores:
    """Score a triple with a wrong entity type as a false positive and a false negative."""
    return _score_sets(
        ({(key, True) for key in gold}, {(key, key not in mistyped) for key in predicted})
        for gold, predicted, mistyped in comparisons
    )


def score_at_entity_level(comparisons: Sequence[Comparison], gold: Sequence[Doc]) -> Scores:
    """Score each text's triples between entities: its clusters, or else its distinct names."""

    def get_entity_keys(comparison: Comparison, doc: Doc) -> tuple[set, set]:
        if has_clusters(doc) or is_scored_by_text(doc):  # `compare_example` merged the mentions
            return comparison.gold, set(comparison.predicted)
        get_name_key = make_name_key_getter(doc)
        return set(map(get_name_key, comparison.gold)), set(map(get_name_key, comparison.predicted))

    return _score_sets(starmap(get_entity_keys, zip(comparisons, gold, strict=True)))


def score_by_subset(
    comparisons: Sequence[Comparison], subsets: Sequence[set[str]], names: Iterable[str]
) -> dict[str, SubsetScores]:
    """Score each subset in `names`. `subsets[i]` names the subsets of `comparisons[i]`."""
    table = {}
    for name in names:
        members = [c for c, labels in zip(comparisons, subsets, strict=True) if name in labels]
        scores = summarize_comparisons(members)
        table[name] = SubsetScores(
            scores.gold_count, scores.predicted_count, scores.correct_count, len(members)
        )
    return table


def score_by_element(comparisons: Sequence[Comparison]) -> dict[str, Scores]:
    """Score each text's sets of entities, subjects, objects, relations and their pairs."""

    def get_elements(name: str, triples: Iterable[TripleKey]) -> set[Hashable]:
        return {element for triple in triples for element in _ELEMENTS[name](*triple)}

    return {
        name: _score_sets(
            (get_elements(name, c.gold), get_elements(name, c.predicted)) for c in comparisons
        )
        for name in _ELEMENTS
    }


def score_by_relation(comparisons: Sequence[Comparison]) -> dict[str, Scores]:
    """Score the triples of each relation."""
    return {label: _make_scores(prf) for label, prf in count_by_relation(comparisons).items()}


def score_by_threshold(comparisons: Sequence[Comparison]) -> dict[float, Scores]:
    """Score at each of `THRESHOLDS`. `comparisons` must have the predictions for the lowest."""
    return {
        threshold: summarize_comparisons(
            comparison.apply_threshold(threshold) for comparison in comparisons
        )
        for threshold in THRESHOLDS
    }


def score_by_novelty(
    comparisons: Sequence[Comparison], gold: Sequence[Doc], training_data: Sequence[Doc]
) -> dict[str, RecallScore]:
    """Compute the recall on triples whose names and relation are in `training_data`, and not."""
    seen_triples = {triple for doc in training_data for triple in get_gold_names(doc).values()}
    hits: dict[str, list[bool]] = {"seen": [], "unseen": []}
    for comparison, doc in zip(comparisons, gold, strict=True):
        for key, triple in get_gold_names(doc).items():
            hits["seen" if triple in seen_triples else "unseen"].append(key in comparison.predicted)
    return {name: RecallScore(len(flags), sum(flags)) for name, flags in hits.items()}


def score_fact_free_texts(comparisons: Sequence[Comparison]) -> FactFreeScore:
    """Count the texts without a gold triple, and those of them with a predicted one."""
    has_prediction = [bool(c.predicted) for c in comparisons if not c.gold]
    return FactFreeScore(len(has_prediction), sum(has_prediction))


def score_by_bin(comparisons: Sequence[Comparison]) -> dict[tuple[float, float], PrecisionScore]:
    """Compute the precision in each score interval [lower, upper). The last one includes 1."""
    intervals = list(pairwise(_BIN_EDGES))
    hits: dict[tuple[float, float], list[bool]] = {interval: [] for interval in intervals}
    for gold, predicted, _ in comparisons:
        for key, score in predicted.items():
            if (index := bisect_right(_BIN_EDGES[:-1], score) - 1) >= 0:
                hits[intervals[index]].append(key in gold)
    return {interval: PrecisionScore(len(flags), sum(flags)) for interval, flags in hits.items()}


def compute_calibration_error(comparisons: Iterable[Comparison]) -> float | None:
    """Return the expected calibration error of the predictions, or None if there are none.

    It is the difference between mean score and precision in each of ten equal score intervals,
    averaged with the intervals' prediction counts as weights.
    """
    residuals, prediction_count = [0.0] * _CALIBRATION_BIN_COUNT, 0
    for gold, predicted, _ in comparisons:
        prediction_count += len(predicted)
        for key, score in predicted.items():
            index = min(int(score * _CALIBRATION_BIN_COUNT), _CALIBRATION_BIN_COUNT - 1)
            residuals[index] += score - (key in gold)
    return sum(map(abs, residuals)) / prediction_count if prediction_count else None


def _score_sets(sets: Iterable[tuple[set, set]]) -> Scores:
    prf = PRFScore()
    for gold, predicted in sets:
        prf.score_set(predicted, gold)
    return _make_scores(prf)


def _make_scores(prf: PRFScore) -> Scores:
    return Scores(gold_count=prf.tp + prf.fn, predicted_count=prf.tp + prf.fp, correct_count=prf.tp)
