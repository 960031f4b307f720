"""Console output of an evaluation."""

from collections.abc import Mapping, Sequence

from ...evaluation.results import EvaluationResult, RowKey, Scores, SubsetScores, format_row_key
from .conversion import print_skipped
from .tables import format_percent, print_table

_MAX_LISTED_RELATIONS = 10
_BAR_WIDTH = 25


def print_evaluation(result: EvaluationResult) -> None:
    """Print all analyses and the totals."""
    if result.source:
        print(f"Scores on {result.source}")
    # The longest table comes first, so that the others stay on the screen.
    _print_scores("Relation", result.by_relation)
    _print_scores("Threshold", result.by_threshold, with_bars=True)
    _print_scores("Element", result.by_element)
    _print_scores("Overlap", result.by_overlap)
    _print_scores("Triples per text", result.by_triple_count)
    precision_rows = [
        _format_fraction_row(key, row.predicted_count, row.correct_count, row.precision)
        for key, row in result.by_score.items()
    ]
    print_table(("Score", "Predicted", "Correct", "Precision"), precision_rows, aligns="lrrr")
    if result.calibration_error is not None:
        print(f"Expected calibration error of the returned triples: {result.calibration_error:.3f}")
    recall_rows = [
        _format_fraction_row(key, row.gold_count, row.correct_count, row.recall)
        for key, row in (result.by_novelty or {}).items()
    ]
    print_table(("In training", "Gold", "Correct", "Recall"), recall_rows, aligns="lrrr")
    print_table(("Error", "Count"), [*result.by_error.items()], aligns="lr")
    print()
    print_totals(result)
    if result.seen_texts is None:
        print("The model's training data was not found. Pass --train to check for overlap.")
    for source, report in result.reports.items():
        print_skipped(report, f"Skipped in {source}")


def print_summary(result: EvaluationResult) -> None:
    """Print the scores of each relation and the totals."""
    _print_scores("Relation", result.by_relation)
    print()
    print_totals(result)


def print_totals(result: EvaluationResult) -> None:
    if result.unannotated_text_count:
        print(f"Skipped {result.unannotated_text_count:,} texts whose doc._.triples is None")
    total, fact_free = result.total, result.fact_free
    print(
        f"{result.text_count:,} texts, matched by {result.match}: {total.gold_count:,} gold "
        f"triples, {total.predicted_count:,} predicted, {total.correct_count:,} correct"
    )
    print("Precision {}  Recall {}  F1 {}".format(*_format_scores(total)))
    percentages = _format_scores(result.entity_level)
    print("At entity level: precision {}  recall {}  F1 {}".format(*percentages))
    if result.with_types:
        percentages = _format_scores(result.with_types)
        print("With entity types: precision {}  recall {}  F1 {}".format(*percentages))
    if fact_free.text_count:
        print(
            f"{fact_free.with_triple_count:,} of the {fact_free.text_count:,} texts without a "
            f"gold triple have a predicted one ({fact_free.fraction:.1%})"
        )
    if seen := result.seen_texts:
        print(
            f"The model was trained on {len(seen):,} of these {result.text_count:,} texts, so the "
            f"scores are too high. The first is {seen[0]}"
        )
    if relations := result.untested_relations:
        print(
            f"Relations of the model that have no gold triple here: {_format_relations(relations)}"
        )
    if relations := result.unknown_relations:
        print(f"Gold relations that the model cannot predict: {_format_relations(relations)}")


def _format_relations(relations: Sequence[str]) -> str:
    hidden_count = len(relations) - _MAX_LISTED_RELATIONS
    suffix = f", and {hidden_count:,} more in the JSON output" if hidden_count > 0 else ""
    return ", ".join(relations[:_MAX_LISTED_RELATIONS]) + suffix


def _format_scores(scores: Scores) -> list[str]:
    return [format_percent(value) for value in (scores.precision, scores.recall, scores.f1)]


def _format_fraction_row(key: RowKey, total: int, count: int, fraction: float | None) -> list[str]:
    percentage = "-" if fraction is None else format_percent(fraction)
    return [format_row_key(key), f"{total:,}", f"{count:,}", percentage]


def _print_scores[K: RowKey](
    title: str, table: Mapping[K, Scores], *, with_bars: bool = False
) -> None:
    rows, counts = [], {}
    for key, scores in table.items():
        counts = {"Texts": scores.text_count} if isinstance(scores, SubsetScores) else {}
        counts |= {"Gold": scores.gold_count, "Predicted": scores.predicted_count}
        cells = [format_row_key(key), *(f"{count:,}" for count in counts.values())]
        cells += _format_scores(scores) if scores.gold_count else ["-"] * 3
        rows.append([*cells, "#" * round(_BAR_WIDTH * scores.f1) if with_bars else ""])
    header = (title, *counts, "Precision", "Recall", "F1", "")
    print_table(header, rows, aligns="l" + "r" * (len(counts) + 3) + "l")
