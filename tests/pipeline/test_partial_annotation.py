"""Training targets and scores for gold that is incomplete or has mention clusters."""

from collections import Counter
from pathlib import Path

import numpy
import pytest
from hypothesis import given
from hypothesis import strategies as st
from spacy.tokens import DocBin
from spacy.training import Example

from spacy_jere import Triple
from spacy_jere.data.convert import records_to_docs
from spacy_jere.data.corpus.segmentation import segment_docs
from spacy_jere.data.records import CharSpan, Location, Record
from spacy_jere.data.report import ConversionReport
from spacy_jere.doc.clusters import get_clusters
from spacy_jere.doc.partial import get_unknown_triples
from spacy_jere.doc.provenance import set_source_triples
from spacy_jere.heads.base import IndexedTriple, Mention, Target, TriplePattern
from spacy_jere.ml.encoders.base import Pieces
from spacy_jere.pipeline.augmentation import Passage
from spacy_jere.pipeline.packing import join_windows
from spacy_jere.pipeline.schema import LabelSchema
from spacy_jere.pipeline.scorer import compare_example, score_triples
from spacy_jere.pipeline.targets import make_batch_targets

from ..support import CORPUS, make_examples

WORDS = ["Ann", "met", "Bob", "and", "Eva", "saw", "her"]
TEXT = " ".join(WORDS)
ANN, BOB, EVA, HER = (CharSpan(4 * i, 4 * i + 3) for i in (0, 2, 4, 6))
RELATIONS = ["met", "saw"]


def convert_record(nlp, text=TEXT, **fields):
    """Return the record's Doc after a DocBin round trip."""
    record = Record(Location(Path("in"), 1), text, **fields)
    docbin = DocBin(docs=records_to_docs(nlp, [record], ConversionReport()), store_user_data=True)
    (doc,) = DocBin().from_bytes(docbin.to_bytes()).get_docs(nlp.vocab)
    return doc


def build_targets(nlp, *docs):
    examples = [Example(nlp.make_doc(doc.text), doc) for doc in docs]
    pieces = [Pieces(*(numpy.arange(len(doc) + extra) for extra in (0, 1, 0))) for doc in docs]
    schema = LabelSchema({"labels": RELATIONS, "types": [], "joins": {}})
    return make_batch_targets(examples, pieces, 100, schema, Counter())


def make_triple(subject, relation, object_):
    subject, object_ = (Mention(i, i + 1) for i in map(WORDS.index, (subject, object_)))
    return IndexedTriple(subject, RELATIONS.index(relation), object_)


def compare_triples(nlp, doc, *triples):
    """Return the numbers of gold, predicted and correct triples."""
    predicted = nlp.make_doc(doc.text)
    predicted._.triples = [
        Triple(predicted[slice(*s)], RELATIONS[r], predicted[slice(*o)])
        for s, r, o in (make_triple(*triple.split()) for triple in triples)
    ]
    gold, scores, _ = compare_example(Example(predicted, doc))
    return len(gold), len(scores), len(gold & scores.keys())


def test_unaligned_text_has_no_target_and_its_triples_are_misses(blank):
    triples = [("A. Lee", "met", "Bob")]
    format_1_doc = blank(TEXT)
    format_1_doc._.triples = ()
    set_source_triples(format_1_doc, triples)
    for doc in (convert_record(blank, triples=triples), format_1_doc):
        assert build_targets(blank, doc) == ([], [])
        scores = score_triples([Example(blank(TEXT), doc)])
        assert scores["triples_per_type"] == {"met": {"p": 0, "r": 0, "f": 0}}


names = st.sampled_from(["Ann", "Bob", "Eva", "A. Lee", "Bobby"])


@given(st.sets(st.tuples(names, st.sampled_from(RELATIONS), names), max_size=3))
def test_exactly_the_unaligned_triples_are_masked_after_packing(blank, triples):
    partial = convert_record(blank, triples=[("Ann", "met", "Bob"), *sorted(triples)])
    complete = convert_record(blank, "Eva saw", triples=[])
    (window,), (target,) = join_windows(*build_targets(blank, partial, complete), 100)
    offset = 0 if window.ids[2] == 2 else 2

    def find_mention(name):
        return Mention(0, 1).shift(WORDS.index(name) + offset) if name in WORDS else None

    region = Mention(offset, offset + len(WORDS))
    expected = {
        TriplePattern(find_mention(s), RELATIONS.index(r), find_mention(o), region)
        for s, r, o in triples
        if not {s, o} <= {*WORDS}
    }
    assert set(target.unknown_triples) == expected
    assert target.unknown_regions == [region] * bool(expected)


def test_masks_follow_replaced_words():
    pattern = TriplePattern(None, 0, Mention(1, 2), Mention(0, 2))
    target = Target(unknown_triples=[pattern], unknown_regions=[Mention(0, 2)])
    replaced = Passage(("a", "b"), target).replace({0: ["c", "d"]}).target
    assert replaced.unknown_triples == [TriplePattern(None, 0, Mention(2, 3), Mention(0, 3))]
    assert replaced.unknown_regions == [Mention(0, 3)]


def test_unlabeled_pair_is_neither_trained_nor_scored(blank):
    doc = convert_record(blank, span_triples=[(ANN, "met", BOB), (EVA, "", HER)])
    _, (target,) = build_targets(blank, doc)
    assert target.ignored_triples == {make_triple("Eva", r, "her"): None for r in RELATIONS}
    assert compare_triples(blank, doc, "Ann met Bob", "Eva saw her", "Eva saw Bob") == (1, 2, 1)


def test_unlisted_pairs_are_neither_trained_nor_scored(blank):
    triples = [(ANN, "met", BOB), (ANN, "no_relation", EVA)]
    doc = convert_record(blank, span_triples=triples, is_exhaustive=False)
    _, (target,) = build_targets(blank, doc)
    pairs = [("Eva", "Ann"), ("Eva", "Bob"), ("Bob", "Eva")]
    expected = {make_triple(s, relation, o) for s, o in pairs for relation in RELATIONS}
    assert target.ignored_triples.keys() == expected
    assert compare_triples(blank, doc, "Ann met Bob", "Ann met Eva", "Bob met Eva") == (1, 2, 1)


def test_any_mention_pair_of_two_clusters_is_masked_and_correct_once(blank):
    clusters = [[HER, ANN], [BOB], [EVA]]
    doc = convert_record(blank, span_triples=[], clusters=clusters, cluster_triples=[(0, "met", 1)])
    mentions, ((subject_cluster, object_cluster, triple),) = get_clusters(doc)
    assert [span.text for span in mentions[subject_cluster]] == ["Ann", "her"]
    assert (triple.subject.text, object_cluster) == ("Ann", 1)
    _, (target,) = build_targets(blank, doc)
    gold = make_triple("Ann", "met", "Bob")
    assert target.ignored_triples == {gold: gold, make_triple("her", "met", "Bob"): gold}
    assert compare_triples(blank, doc, "her met Bob") == (1, 1, 1)
    assert compare_triples(blank, doc, "her met Bob", "Ann met Bob") == (1, 1, 1)


def test_segments_keep_the_unknown_triples(blank):
    invalid = CharSpan(0, 3, error="no match")
    triples = [(ANN, "met", BOB), (EVA, "", HER), (invalid, "saw", BOB)]
    doc = convert_record(blank, f"{TEXT}. " * 50, span_triples=triples)
    actual = [[tuple(map(str, t)) for t in get_unknown_triples(d)] for d in segment_docs([doc])]
    assert actual == [[("Eva", "", "her"), ("None", "saw", "None")], [("None", "saw", "None")]]


@pytest.mark.parametrize("join_rate", [0.0, 1.0])
def test_update_accepts_partial_annotations(make_pipeline, bert, join_rate):
    augmenters = {"rename": {"rate": 1.0}, "fact_free": {"rate": 1.0}}
    nlp = make_pipeline(bert, join_rate=join_rate, augmenters=augmenters)
    optimizer = nlp.initialize(lambda: make_examples(nlp))
    triples = [("Ann", "lives_in", "Rome"), ("A. Lee", "works_for", "Rome"), ("X", "new", "Y")]
    examples = make_examples(nlp, CORPUS | {"Ann lives in Rome.": triples})
    invalid = CharSpan(0, 3, error="no match")
    doc = convert_record(nlp, span_triples=[(invalid, "works_for", BOB)])
    doc._.triples = ()  # like a segment that has only an unknown triple
    for batch in (examples, [Example(nlp.make_doc(TEXT), doc)]):
        assert numpy.isfinite(nlp.update(batch, sgd=optimizer)["triple_extractor"])
