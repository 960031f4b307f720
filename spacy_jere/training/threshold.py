"""Fitting the extractor's score calibration and threshold to the validation data."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from spacy.training.loop import create_evaluation_callback
from spacy.util import registry, resolve_dot_names

from ..doc.gold import get_matching_rules, has_gold
from ..doc.replay import ReplayRole, has_role
from ..evaluation.evaluate import compare_predictions
from ..evaluation.metrics import THRESHOLDS
from ..pipeline.calibration import Calibration
from ..pipeline.extractor import TripleExtractor, find_extractors
from ..pipeline.scorer import Comparison, compare_example, score_comparisons, score_triples

# Fitting uses the predictions down to this raw score, so no fitted threshold is below it.
_MIN_RAW_SCORE = 0.05


def select_threshold(scores: Sequence[float], gold_count: int, min_threshold: float) -> float:
    """Return the threshold nearest to 0.5 among those within one triple of the best expected F1.

    Each prediction counts as correct with the probability of its score. Unlike the observed F1,
    this is a smooth function of the threshold, however few the predictions are.

    Args:
        scores: The calibrated scores of the predictions, down to `min_threshold`.
        gold_count: The number of gold triples.
        min_threshold: The lower limit of the result.
    """
    gold_count = max(gold_count, 1)
    expected_f = {}
    for threshold in [t for t in THRESHOLDS if t >= min_threshold] or THRESHOLDS[-1:]:
        kept_scores = [score for score in scores if score >= threshold]
        expected_f[threshold] = 2 * sum(kept_scores) / (len(kept_scores) + gold_count)
    min_f = max(expected_f.values()) - 1 / gold_count
    candidates = [threshold for threshold, f in expected_f.items() if f >= min_f]
    return min(reversed(candidates), key=lambda threshold: round(abs(threshold - 0.5), 2))


def fit_threshold(nlp: Language, dev_examples: Sequence[Example]) -> list[Comparison]:
    """Fit the calibration and the threshold of each extractor that is not frozen.

    An extractor with a configured `threshold` keeps that number and its scale: its calibration is
    fitted only if it already has one.

    Returns:
        The comparisons at the resulting threshold, or an empty list if nothing was fitted.
    """
    gold_docs = [example.reference for example in dev_examples if has_gold(example.reference)]
    comparisons: list[Comparison] = []
    extractors = find_extractors(nlp)
    for extractor in _find_fittable_extractors(nlp):
        extractor.calibration = None
        other_names = [other.name for other in extractors if other is not extractor]
        with nlp.select_pipes(disable=other_names), extractor.use_threshold(_MIN_RAW_SCORE):
            raw_comparisons = list(compare_predictions(nlp, gold_docs))
        extractor.calibration, threshold, comparisons = _fit_scores(raw_comparisons, gold_docs)
        if extractor.settings.threshold is None:
            extractor.threshold = threshold
    if comparisons and (len(extractors) > 1 or extractors[0].settings.threshold is not None):
        return list(compare_predictions(nlp, gold_docs))
    return comparisons


def validate_pipeline(
    nlp: Language, dev_examples: Sequence[Example], score_weights: dict[str, float]
) -> tuple[float, dict[str, Any]]:
    """Fit the calibration and the threshold, and score all components with them.

    The examples are predicted once, unless a second pass could give different scores.

    Returns:
        The sum weighted by `score_weights`, and all scores.
    """
    evaluate = create_evaluation_callback(nlp, lambda _: dev_examples, score_weights)
    extractors = _find_fittable_extractors(nlp)
    if len(extractors) != 1 or not _can_filter_predictions(nlp, extractors[0], dev_examples):
        fit_threshold(nlp, dev_examples)
        return evaluate()
    (extractor,) = extractors
    calibration, threshold = extractor.calibration, extractor.threshold

    def fit_and_score(examples: Iterable[Example], **_: Any) -> dict[str, Any]:
        nonlocal calibration, threshold
        annotated = [example for example in examples if has_gold(example.reference)]
        calibration, threshold, comparisons = _fit_scores(
            [compare_example(example, extracted_only=True) for example in annotated],
            [example.reference for example in annotated],
        )
        return score_comparisons(comparisons)

    extractor.scorer, extractor.calibration = fit_and_score, None
    try:
        with extractor.use_threshold(_MIN_RAW_SCORE):
            result = evaluate()
    finally:
        extractor.scorer, extractor.calibration = score_triples, calibration
    extractor.threshold = threshold
    return result


@registry.callbacks("spacy_jere.fit_threshold.v1")
def make_threshold_fitter() -> Callable[[Language], Language]:
    """Create the callback that fits the score calibration and the threshold to the validation data.

    Returns:
        The function for `training.before_to_disk`, the only hook of `spacy train` that receives
        the evaluated weights.
    """
    return fit_before_saving


def fit_before_saving(nlp: Language) -> Language:
    """Run `fit_threshold` on the config's dev corpus, and update the scores in `nlp.meta`."""
    config = nlp.config.interpolate()
    (corpus,) = resolve_dot_names(config, [config["training"]["dev_corpus"]])
    if comparisons := fit_threshold(nlp, list(corpus(nlp))):
        performance = nlp.meta.get("performance", {})
        scores = score_comparisons(comparisons)
        performance.update({key: scores[key] for key in scores if key in performance})
    return nlp


def _fit_scores(
    raw_comparisons: Sequence[Comparison], gold_docs: Sequence[Doc]
) -> tuple[Calibration, float, list[Comparison]]:
    """Return the calibration, the threshold, and the comparisons with both applied."""
    # A distilled Doc's gold is the base model's output, which would overstate the precision.
    predictions = [
        (score, key in comparison.gold)
        for comparison, doc in zip(raw_comparisons, gold_docs, strict=True)
        if not has_role(doc, ReplayRole.DISTILLED)
        for key, score in comparison.predicted.items()
    ]
    calibration = Calibration.fit(predictions)
    comparisons = [
        comparison._replace(predicted=calibration.map_scores(comparison.predicted, 0))
        for comparison in raw_comparisons
    ]
    threshold = select_threshold(
        [score for comparison in comparisons for score in comparison.predicted.values()],
        sum(len(comparison.gold) for comparison in comparisons),
        calibration.map_score(_MIN_RAW_SCORE),
    )
    return calibration, threshold, [c.apply_threshold(threshold) for c in comparisons]


def _find_fittable_extractors(nlp: Language) -> list[TripleExtractor]:
    frozen_names = nlp.config["training"]["frozen_components"]
    return [
        extractor
        for extractor in find_extractors(nlp)
        if (extractor.settings.threshold is None or extractor.calibration)
        and extractor.name not in frozen_names
    ]


def _can_filter_predictions(
    nlp: Language, extractor: TripleExtractor, examples: Sequence[Example]
) -> bool:
    """Whether filtering low-threshold predictions by score equals predicting at the threshold."""
    rules = get_matching_rules(eg.reference for eg in examples if has_gold(eg.reference))
    return (
        find_extractors(nlp) == [extractor]
        and extractor.settings.threshold is None
        and extractor.scorer is score_triples
        # A later component, or the scorer of a span group, would see the unfiltered predictions.
        and nlp.pipe_names[-1] == extractor.name
        and not extractor.settings.spans_key
        # The mention that a model trained on texts reports for a name depends on the threshold.
        and not (extractor.cfg["by_text"] and "offsets" in rules)
    )
