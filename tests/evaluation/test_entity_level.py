from functools import partial

import pytest
from spacy.training import Example

from spacy_jere import Triple
from spacy_jere.data.records import CharSpan
from spacy_jere.evaluation import evaluate_pipeline
from spacy_jere.evaluation.metrics import (
    score_at_entity_level,
    score_by_threshold,
    summarize_comparisons,
)
from spacy_jere.evaluation.results import Scores
from spacy_jere.pipeline.scorer import compare_example

from ..pipeline.test_partial_annotation import convert_record
from ..support import CORPUS, make_docs

# The word at index 6 is another entity with the name of the first.
TEXT = "Ann met Bob Ann Lee Eva Ann"
CLUSTERS = [[0, 3, 4], [2], [5], [6]]


def make_span(word_index):
    return CharSpan(4 * word_index, 4 * word_index + 3)


def make_cluster_gold(nlp):
    clusters = [list(map(make_span, cluster)) for cluster in CLUSTERS]
    triples = [(0, "met", 1)]
    return convert_record(nlp, TEXT, span_triples=[], clusters=clusters, cluster_triples=triples)


def compare_pairs(nlp, gold, scores):
    doc = nlp.make_doc(TEXT)
    doc._.triples = [
        Triple(doc[s : s + 1], "met", doc[o : o + 1], score) for (s, o), score in scores.items()
    ]
    return compare_example(Example(doc, gold))


@pytest.mark.parametrize(
    ("pairs", "predicted_count", "correct_count"),
    [
        pytest.param([(0, 2), (3, 2), (4, 2)], 1, 1, id="all mentions of a gold triple"),
        pytest.param([(0, 5), (3, 5)], 1, 0, id="false with one name"),
        pytest.param([(0, 5), (4, 5)], 2, 0, id="false with two names of one cluster"),
        pytest.param([(0, 2), (6, 2)], 2, 1, id="another entity with an equal name"),
        pytest.param([(2, 0)], 1, 0, id="reversed"),
        pytest.param([(1, 2)], 1, 0, id="not a mention"),
    ],
)
def test_gold_with_clusters(blank, pairs, predicted_count, correct_count):
    gold = make_cluster_gold(blank)
    comparisons = [compare_pairs(blank, gold, dict.fromkeys(pairs, 0.9))]
    expected = Scores(1, predicted_count, correct_count)
    assert score_at_entity_level(comparisons, [gold]) == expected
    assert summarize_comparisons(comparisons) == expected


def test_filtering_by_score_equals_predicting_at_the_threshold(blank):
    compare = partial(compare_pairs, blank, make_cluster_gold(blank))
    scores = {(0, 2): 0.3, (4, 2): 0.9, (0, 5): 0.2, (3, 5): 0.6, (6, 2): 0.4}
    for threshold in scores.values():
        expected = compare({pair: s for pair, s in scores.items() if s >= threshold})
        assert compare(scores).apply_threshold(threshold) == expected
    rows = score_by_threshold([compare(scores)])
    assert max(rows, key=lambda threshold: rows[threshold].f1) == 0.65


def test_gold_with_offsets_has_one_entity_per_name(blank):
    triples = [(make_span(i), "met", make_span(2)) for i in (0, 3)]
    gold = convert_record(blank, TEXT, span_triples=triples)
    comparisons = [compare_pairs(blank, gold, {(6, 2): 0.9, (0, 5): 0.9, (3, 5): 0.9})]
    assert summarize_comparisons(comparisons) == Scores(2, 3, 0)
    assert score_at_entity_level(comparisons, [gold]) == Scores(1, 2, 1)


def test_result_names_the_matching_rules(blank, trained):
    clusters = [[CharSpan(0, 3)], [CharSpan(13, 17)]]
    gold = convert_record(
        blank,
        "Ann lives in Rome.",
        span_triples=[],
        clusters=clusters,
        cluster_triples=[(0, "lives_in", 1)],
    )
    scores = evaluate_pipeline(trained, [gold]).to_dict()
    assert (scores["match"], scores["entity_level"]) == ("clusters", Scores(1, 1, 1).to_dict())
    result = evaluate_pipeline(trained, [gold, *make_docs(blank, CORPUS)])
    assert (result.match, result.entity_level) == ("clusters and text", Scores(9, 9, 9))
