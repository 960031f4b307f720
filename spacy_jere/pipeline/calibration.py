"""Platt scaling: a monotonic map from a head's raw scores to probabilities of being correct."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import exp, log
from typing import Any

import numpy

_DECIMALS = 4
# A float32 sigmoid rounds to 1 above this value, where the logit would be infinite.
_MAX_RAW_SCORE = 1 - 1e-7
_MIN_SLOPE = 0.1
# The standard deviations of the Gaussian prior on (slope, intercept), centered on the identity
_PRIOR_DEVIATIONS = (0.3, 0.7)
_ITERATION_COUNT = 300
# Lowers the head's threshold by more than the rounding error of the inverse map
_THRESHOLD_MARGIN = 1 - 1e-6


@dataclass(frozen=True)
class Calibration:
    """The map `score = sigmoid(slope * logit(raw_score) + intercept)`, with a positive `slope`."""

    slope: float
    intercept: float

    @classmethod
    def fit(cls, predictions: Sequence[tuple[float, bool]]) -> "Calibration":
        """Return the maximum a posteriori map for (raw score, is correct) `predictions`.

        With few predictions, it is near the identity.
        """
        features = numpy.array([(_compute_logit(s), 1.0) for s, _ in predictions]).reshape(-1, 2)
        labels = numpy.array([is_correct for _, is_correct in predictions], dtype=float)
        prior_mean, precision = numpy.array([1.0, 0.0]), numpy.power(_PRIOR_DEVIATIONS, -2)
        # Newton's method with an upper bound of the Hessian, so that no step overshoots
        inverse_hessian = numpy.linalg.inv(features.T @ features / 4 + numpy.diag(precision))
        parameters = prior_mean.copy()
        for _ in range(_ITERATION_COUNT):
            residuals = (1 + numpy.tanh(features @ parameters / 2)) / 2 - labels
            gradient = features.T @ residuals + precision * (parameters - prior_mean)
            parameters -= inverse_hessian @ gradient
            parameters[0] = max(parameters[0], _MIN_SLOPE)
        return cls(*(round(value, _DECIMALS) for value in parameters.tolist()))

    @classmethod
    def from_cfg(cls, cfg: Mapping[str, Any]) -> "Calibration | None":
        """Return the map in an extractor's `cfg`, or None if its scores are raw."""
        if (saved := cfg.get("calibration")) is None:
            return None
        # Rounding undoes srsly's parsing error.
        return cls(round(saved["slope"], _DECIMALS), round(saved["intercept"], _DECIMALS))

    def to_json(self) -> dict[str, float]:
        """Return the value of `cfg["calibration"]`."""
        return {"slope": self.slope, "intercept": self.intercept}

    def map_score(self, raw_score: float) -> float:
        """Return the calibrated score of `raw_score`, which is in [0, 1]."""
        if not raw_score:
            return 0.0
        return _compute_sigmoid(self.slope * _compute_logit(raw_score) + self.intercept)

    def map_scores[K](self, raw_scores: Mapping[K, float], threshold: float) -> dict[K, float]:
        """Return the calibrated values of `raw_scores` that reach `threshold`."""
        scores = ((key, self.map_score(raw_score)) for key, raw_score in raw_scores.items())
        return {key: score for key, score in scores if score >= threshold}

    def get_raw_threshold(self, threshold: float) -> float:
        """Return a tight lower bound on the raw scores that `map_score` maps to `threshold`."""
        if not threshold:
            return 0.0
        raw_logit = (_compute_logit(threshold) - self.intercept) / self.slope
        return _THRESHOLD_MARGIN * _compute_sigmoid(raw_logit)


def _compute_logit(probability: float) -> float:
    probability = min(probability, _MAX_RAW_SCORE)
    return log(probability / (1 - probability))


def _compute_sigmoid(logit: float) -> float:
    return 1 / (1 + exp(-logit)) if logit > 0 else exp(logit) / (1 + exp(logit))
