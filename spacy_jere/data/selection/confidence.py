"""A text's confidence: an estimate of the probability that its triples need no correction."""

from collections import Counter
from collections.abc import Collection
from math import prod
from statistics import fmean

from spacy.tokens import Doc

from ...doc.partial import get_unknown_triples

DEFAULT_THRESHOLD = 0.5  # assumed for stored predictions, which do not record theirs
MIN_CANDIDATE_SCORE = 0.02
_MIN_CONFIDENCE = 0.5  # of one candidate: at the threshold, either decision is as likely


def compute_confidence(doc: Doc, threshold: float) -> float | None:
    """Return the product of the candidates' confidences, or `None` if `doc` has no candidate.

    The candidates are the triples, which may be below `threshold`, and a teacher's doubtful ones.
    A confidence is 0.5 at `threshold`, and rises linearly to 1 at the scores 0 and 1.
    """

    def get_margin(score: float) -> float:
        distance_to_limit = threshold if score < threshold else 1 - threshold
        return abs(score - threshold) / distance_to_limit if distance_to_limit else 0.0

    margins = [get_margin(triple.score) for triple in doc._.triples or ()]
    margins += [0.0] * len(get_unknown_triples(doc))
    if not margins:
        return None
    return prod(_MIN_CONFIDENCE + (1 - _MIN_CONFIDENCE) * margin for margin in margins)


class WordStatistics:
    """The number of texts that contain each word, in total and among those with a candidate."""

    def __init__(self) -> None:
        self.text_counts: Counter[int] = Counter()
        self._positive_counts: Counter[int] = Counter()

    def add_text(self, words: Collection[int], *, has_candidate: bool) -> None:
        self.text_counts.update(words)
        if has_candidate:
            self._positive_counts.update(words)

    def estimate_confidence(self, words: Collection[int]) -> float:
        """Return the confidence of an added text without a candidate.

        It is in (0.5, 1], and lower the more often its words occur in texts with a candidate,
        since the model has then probably missed a triple.
        """
        rates = [self._positive_counts[word] / self.text_counts[word] for word in words]
        return 1 - (1 - _MIN_CONFIDENCE) * fmean(rates or [0.0])
