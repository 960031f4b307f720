import math
import random

import pytest
import spacy
from hypothesis import given
from hypothesis.strategies import floats

from spacy_jere.evaluation import evaluate_pipeline
from spacy_jere.evaluation.metrics import compute_calibration_error
from spacy_jere.inference.optimize import quantize_encoders
from spacy_jere.pipeline.calibration import Calibration
from spacy_jere.pipeline.scorer import Comparison

from ..support import CORPUS, make_docs, make_examples

NAME = "triple_extractor"
TEXTS = [*CORPUS, "Rome lives in Ann and works for Eva.", "Acme was born in Bergen Airport."]
CALIBRATION = Calibration(0.4, -0.7)


def get_scores(nlp, threshold):
    with nlp.get_pipe(NAME).use_threshold(threshold):
        return {
            (doc.text, t.subject.start, t.subject.end, t.relation, t.object.text): t.score
            for doc in nlp.pipe(TEXTS)
            for t in doc._.triples
        }


def test_fit_recovers_the_generating_map():
    generator = random.Random(0)
    raw_scores = [1 / (1 + math.exp(-generator.uniform(-3, 12))) for _ in range(20_000)]
    fitted = Calibration.fit(
        [(score, generator.random() < CALIBRATION.map_score(score)) for score in raw_scores]
    )
    assert (fitted.slope, fitted.intercept) == pytest.approx((0.4, -0.7), abs=0.05)


def test_few_separable_predictions_give_a_moderate_map():
    fitted = Calibration.fit([(0.7, True)] * 14 + [(0.69, False)] * 14)
    assert 0.4 < fitted.map_score(0.69) < fitted.map_score(0.7) < 0.7
    assert Calibration.fit([(1.0, True)] * 28).map_score(0.5) == pytest.approx(0.5, abs=0.1)


def test_map_increases_even_if_high_scores_are_wrong():
    fitted = Calibration.fit([(1.0, False)] * 500 + [(0.1, True)] * 500)
    assert 0 < fitted.map_score(0.1) < fitted.map_score(0.9) < fitted.map_score(1.0) < 1


@given(floats(0, 1, width=32), floats(0.1, 3), floats(-5, 5))
def test_raw_threshold_excludes_no_score_that_reaches_the_threshold(raw_score, slope, intercept):
    calibration = Calibration(slope, intercept)
    assert calibration.get_raw_threshold(calibration.map_score(raw_score)) <= raw_score


def test_scores_and_thresholds_are_on_the_calibrated_scale(saved):
    nlp = spacy.load(saved)
    expected = {key: CALIBRATION.map_score(score) for key, score in get_scores(nlp, 0).items()}
    nlp.get_pipe(NAME).calibration = CALIBRATION
    assert get_scores(nlp, 0) == expected
    for threshold in (0.05, 0.5, max(expected.values()), 1):
        assert get_scores(nlp, threshold) == {k: s for k, s in expected.items() if s >= threshold}


def test_calibration_is_saved_quantized_and_replaced_with_the_weights(saved, tmp_path):
    nlp = spacy.load(saved)
    nlp.get_pipe(NAME).calibration = CALIBRATION
    nlp.to_disk(tmp_path)
    assert get_scores(loaded := spacy.load(tmp_path), 0.3) == get_scores(nlp, 0.3)
    quantize_encoders(loaded)
    assert loaded.get_pipe(NAME).calibration == CALIBRATION
    assert nlp.from_disk(saved).get_pipe(NAME).calibration is None
    nlp.get_pipe(NAME).initialize(lambda: make_examples(nlp), start_from=str(tmp_path))
    assert nlp.get_pipe(NAME).calibration == CALIBRATION


def test_calibration_error_weights_intervals_by_count():
    predicted = {"a": 0.9, "b": 1.0, "c": 0.95, "d": 0.35}
    expected = (abs(0.9 + 1.0 + 0.95 - 2) + abs(0.35 - 1)) / 4
    comparisons = [Comparison({"a", "b", "d", "e"}, predicted)]
    assert compute_calibration_error(comparisons) == pytest.approx(expected)
    assert compute_calibration_error([Comparison({"a"}, {})]) is None


def test_evaluation_reports_the_calibration_error(saved):
    nlp = spacy.load(saved)
    nlp.get_pipe(NAME).calibration = CALIBRATION
    scores = [triple.score for doc in nlp.pipe(CORPUS) for triple in doc._.triples]
    result = evaluate_pipeline(nlp, make_docs(nlp, CORPUS)).to_dict()
    assert result["triples_p"] == 1
    assert result["calibration_error"] == pytest.approx(1 - sum(scores) / len(scores), abs=1e-4)
