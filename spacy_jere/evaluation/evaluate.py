"""Running a pipeline on gold texts and scoring its predictions."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager

from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example

from ..data.corpus.coverage import get_location
from ..data.corpus.leakage import find_seen_docs
from ..data.corpus.overlap import OVERLAPS, TRIPLE_COUNTS, get_subsets
from ..doc.clusters import has_clusters
from ..doc.entities import get_entity_types, get_gold_entities
from ..doc.gold import get_matching_rules, has_gold
from ..pipeline.extractor import TripleExtractor, find_extractors
from ..pipeline.scorer import Comparison, compare_example
from ..progress import track_progress
from .error_analysis import ERROR_KINDS, find_errors
from .metrics import (
    THRESHOLDS,
    compute_calibration_error,
    score_at_entity_level,
    score_by_bin,
    score_by_element,
    score_by_novelty,
    score_by_relation,
    score_by_subset,
    score_by_threshold,
    score_fact_free_texts,
    score_with_types,
    summarize_comparisons,
)
from .results import EvaluationResult


def evaluate_pipeline(
    nlp: Language, corpus: Sequence[Doc], training_data: Sequence[Doc] | None = None
) -> EvaluationResult:
    """Score the predictions that `nlp` makes from the raw texts of `corpus`.

    Args:
        nlp: A trained pipeline with at least one triple extractor.
        corpus: The gold Docs. Unannotated ones are skipped and counted.
        training_data: The Docs that `nlp` was trained on, for `by_novelty` and `seen_texts`.

    Returns:
        The total scores, the analyses and the errors.
    """
    gold = [doc for doc in corpus if has_gold(doc)]
    rules = get_matching_rules(gold)
    extractors = find_extractors(nlp)
    thresholds = {extractor.threshold for extractor in extractors}
    sweep = sweep_thresholds(nlp, gold, extractors)

    threshold = min(thresholds) if len(thresholds) == 1 else None
    # Which mention of a name a model reports can depend on the threshold; the names cannot.
    offsets_can_change = "offsets" in rules and any(pipe.cfg["by_text"] for pipe in extractors)
    if threshold is None or offsets_can_change:
        comparisons = list(compare_predictions(nlp, gold))
    else:
        comparisons = [comparison.apply_threshold(threshold) for comparison in sweep]

    predicts_types = any(pipe.schema.types or pipe.settings.candidates for pipe in extractors)
    is_typed = predicts_types and any(get_entity_types(get_gold_entities(doc)) for doc in gold)
    if not is_typed:
        comparisons = [comparison._replace(mistyped={}) for comparison in comparisons]
    errors = [error for pair in zip(gold, comparisons, strict=True) for error in find_errors(*pair)]
    subsets = get_subsets(gold)
    model_relations = {label for extractor in extractors for label in extractor.labels}
    gold_relations = {relation for comparison in comparisons for _, relation, _ in comparison.gold}
    return EvaluationResult(
        match=_describe_matching(gold),
        threshold=threshold,
        text_count=len(gold),
        unannotated_text_count=len(corpus) - len(gold),
        total=summarize_comparisons(comparisons),
        entity_level=score_at_entity_level(comparisons, gold),
        with_types=score_with_types(comparisons) if is_typed else None,
        fact_free=score_fact_free_texts(comparisons),
        by_novelty=score_by_novelty(comparisons, gold, training_data) if training_data else None,
        by_overlap=score_by_subset(comparisons, subsets, OVERLAPS),
        by_triple_count=score_by_subset(comparisons, subsets, TRIPLE_COUNTS),
        by_element=score_by_element(comparisons),
        by_relation=score_by_relation(comparisons),
        by_threshold=score_by_threshold(sweep),
        by_score=score_by_bin(sweep),
        calibration_error=compute_calibration_error(comparisons),
        errors=sorted(errors, key=lambda error: ERROR_KINDS.index(error.kind)),
        untested_relations=sorted(model_relations - gold_relations),
        unknown_relations=sorted(gold_relations - model_relations),
        seen_texts=list_seen_texts(gold, training_data) if training_data else None,
    )


def _describe_matching(gold: Sequence[Doc]) -> str:
    other_docs = [doc for doc in gold if not has_clusters(doc)]
    cluster_rules = ["clusters"] if len(other_docs) < len(gold) else []
    return " and ".join([*cluster_rules, *sorted(get_matching_rules(other_docs))])


def list_seen_texts(gold: Sequence[Doc], training_data: Iterable[Doc]) -> list[str]:
    """Return the location of each Doc of `gold` that is in `training_data`, whole or in part."""
    return [get_location(doc) for doc in find_seen_docs(gold, training_data)]


def sweep_thresholds(
    nlp: Language, gold: Sequence[Doc], extractors: Sequence[TripleExtractor]
) -> list[Comparison]:
    """Compare `gold` with the predictions of `extractors` at the lowest threshold of the sweep."""
    min_threshold = min(*THRESHOLDS, *(extractor.threshold for extractor in extractors))
    with override_threshold(extractors, min_threshold):
        return list(compare_predictions(nlp, gold))


@contextmanager
def override_threshold(extractors: Iterable[TripleExtractor], threshold: float) -> Iterator[None]:
    """Make all `extractors` predict with `threshold` inside the block."""
    with ExitStack() as stack:
        for extractor in extractors:
            stack.enter_context(extractor.use_threshold(threshold))
        yield


def compare_predictions(nlp: Language, gold: Sequence[Doc]) -> Iterator[Comparison]:
    """Run `nlp` on the text of each Doc in `gold`, and compare its triples with the Doc's."""
    docs = track_progress(nlp.pipe(doc.text for doc in gold), total=len(gold), unit=" texts")
    for doc, reference in zip(docs, gold, strict=True):
        yield compare_example(Example(doc, reference))
