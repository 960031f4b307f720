"""Console output of a teacher's labeling, for `label` and `train`."""

import sys
from collections.abc import Mapping

from ...api.labeling import LabelingResult


def print_labeling_summary(result: LabelingResult) -> None:
    """Print the summary to standard error, since the records may use standard output."""
    print(*format_labeling(result), sep="\n", file=sys.stderr)


def format_labeling(result: LabelingResult) -> list[str]:
    """Return the lines that report the counts, the usage and the rejects."""
    counts = {"texts": result.text_count, "triples": result.triple_count, **result.counts}
    lines = [f"Labeled by {result.teacher}", f"  {_format_counts(counts)}"]
    if result.usage:
        lines.append(f"  Used in this run: {_format_counts(result.usage)}")
    if result.has_reached_limit:
        lines.append("  There are more texts. A higher --limit labels only the additional ones.")
    if result.reject_files:
        lines.append(f"  Rejected records: {result.reject_count:,}, in {result.reject_files[0]}")
    return lines


def _format_counts(counts: Mapping[str, int]) -> str:
    return "; ".join(f"{name.replace('_', ' ')}: {count:,}" for name, count in counts.items())
