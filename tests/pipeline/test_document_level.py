"""Training targets, fitted settings and scores for gold with mention clusters."""

import pytest
from spacy.training import Example

from spacy_jere.data.corpus.coverage import CoverageFailure, find_uncovered_triples
from spacy_jere.data.corpus.splits import CorpusSplit
from spacy_jere.data.records import CharSpan
from spacy_jere.data.report import ConversionReport
from spacy_jere.heads.base import Mention
from spacy_jere.pipeline.augmentation import Passage
from spacy_jere.pipeline.packing import join_windows

from ..support import make_pipeline
from .test_partial_annotation import (
    ANN,
    BOB,
    EVA,
    HER,
    TEXT,
    WORDS,
    build_targets,
    compare_triples,
    convert_record,
    make_triple,
)


def convert_clusters(nlp, text=TEXT, clusters=([ANN, HER], [BOB], [EVA]), triples=((0, "met", 1),)):
    return convert_record(nlp, text, span_triples=[], clusters=clusters, cluster_triples=triples)


def list_cluster_starts(target):
    return {mention.start: first.start for mention, first in target.clusters.items()}


def test_clusters_follow_packing_and_replaced_words(blank):
    windows, targets = build_targets(blank, convert_clusters(blank), convert_clusters(blank))
    assert list_cluster_starts(targets[0]) == {0: 0, 2: 2, 4: 4, 6: 0}
    expected = {make_triple("Ann", "met", "Bob"), make_triple("her", "met", "Bob")}
    assert set(targets[0].cluster_triples) == expected
    _, (joined,) = join_windows(windows, targets, 100)
    assert list_cluster_starts(joined) == {0: 0, 2: 2, 4: 4, 6: 0, 7: 7, 9: 9, 11: 11, 13: 7}
    replaced = Passage(tuple(WORDS), targets[0]).replace({0: ["Ann", "Lee"]}).target
    assert replaced.clusters[Mention(7, 8)] == Mention(0, 2)


def test_mention_of_two_clusters_does_not_join_them(blank):
    doc = convert_clusters(blank, clusters=[[ANN, HER], [BOB], [EVA, HER]])
    _, (target,) = build_targets(blank, doc)
    assert list_cluster_starts(target) == {0: 0, 2: 2, 4: 4}
    assert set(target.cluster_triples) == {make_triple("Ann", "met", "Bob")}


def test_gold_without_clusters_trains_only_its_own_mention_pair(blank):
    doc = convert_record(blank, f"{TEXT} and Bob", triples=[("Ann", "met", "Bob")])
    _, (target,) = build_targets(blank, doc)
    assert len(target.ignored_triples) == 2
    assert target.cluster_triples == [make_triple("Ann", "met", "Bob")]


def test_false_predictions_are_not_merged_by_gold_cluster(blank):
    assert compare_triples(blank, convert_clusters(blank), "her met Eva", "Ann met Eva") == (
        1,
        2,
        0,
    )


def test_corpus_check_assumes_the_window_of_whole_documents(blank):
    text = f"{TEXT} . " + "Ann lives in Rome . " * 60 + "Max"
    doc = convert_clusters(blank, text, [[ANN], [CharSpan(len(text) - 3, len(text))]])
    window, uncovered = find_uncovered_triples(blank, [CorpusSplit("", [doc], ConversionReport())])
    assert (window, uncovered[CoverageFailure.OUTSIDE_WINDOWS]) == (len(doc), [])


@pytest.mark.parametrize("has_clusters", [True, False])
def test_only_documents_with_clusters_get_one_window(bert, has_clusters):
    nlp = make_pipeline(bert, head="ergm")
    text = f"{TEXT} . " + "Ann lives in Rome . " * 60
    doc = convert_record(nlp, text, span_triples=[(ANN, "met", BOB)])
    doc = convert_clusters(nlp, text) if has_clusters else doc
    nlp.initialize(lambda: [Example(nlp.make_doc(text), doc)])
    extractor = nlp.get_pipe("triple_extractor")
    (pieces,) = extractor.model.encoder.split([doc])
    cfg = extractor.cfg
    expected = (len(pieces.ids), None, 0.0) if has_clusters else (256, 0, 0.5)
    assert (cfg["window"], cfg["pairing"]["max_distance"], cfg["join_rate"]) == expected
