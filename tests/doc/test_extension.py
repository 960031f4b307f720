import json
import pickle

import pytest
import srsly
from hypothesis import given
from hypothesis import strategies as st
from spacy.tokens import Doc, DocBin, Span

from spacy_jere import JereError, Triple
from spacy_jere.doc.extension import set_predictions
from spacy_jere.doc.provenance import get_source_triples
from spacy_jere.doc.storage import matches_by_text

from ..support import get_offset_triples, get_text_triples, make_docs

ANN, BOB = ("Ann", "lives_in", "Rome"), ("Bob Lee", "works_for", "Acme")


@pytest.fixture
def doc(blank):
    doc = blank("Ann lives in Rome. Bob Lee works for Acme.")
    doc._.triples = [
        Triple(Span(doc, 5, 7, "PERSON", kb_id="Q1"), "works_for", doc[9:10], 0.75),
        Triple(doc[0:1], "lives_in", doc[3:4]),
    ]
    return doc


def round_trip_docbin(doc):
    data = DocBin(docs=[doc], store_user_data=True).to_bytes()
    return next(DocBin().from_bytes(data).get_docs(doc.vocab))


def round_trip_json(doc):
    data = json.dumps(doc.to_json(underscore=["triples_json"]))
    return Doc(doc.vocab).from_json(json.loads(data))


ROUND_TRIPS = [
    round_trip_docbin,
    round_trip_json,
    lambda doc: Doc(doc.vocab).from_bytes(doc.to_bytes()),
    lambda doc: doc.copy(),
    lambda doc: doc[:].as_doc(copy_user_data=True),
    lambda doc: Doc.from_docs([doc]),
]


def test_unannotated_differs_from_empty(blank):
    doc = blank("Hello")
    assert doc._.triples is None
    doc._.triples = []
    assert [round_trip(doc)._.triples for round_trip in ROUND_TRIPS] == [()] * len(ROUND_TRIPS)
    doc._.triples = None
    assert doc._.triples is None and not doc.user_data


@pytest.mark.parametrize("round_trip", [*ROUND_TRIPS, lambda doc: pickle.loads(pickle.dumps(doc))])
def test_round_trip_preserves_triples_in_text_order(doc, round_trip):
    other_doc = round_trip(doc)
    first, second = other_doc._.triples
    assert (first.subject.text, first.relation, first.object.text, first.score) == (*ANN, 1)
    assert (second.subject.label_, second.subject.kb_id_, second.score) == ("PERSON", "Q1", 0.75)
    assert second.subject.doc is other_doc
    other_doc._.triples = []
    assert len(doc._.triples) == 2


def test_slice_keeps_contained_triples_and_stores_no_outside_text(blank):
    (doc,) = make_docs(blank, {"Ann lives in Rome. Bob Lee works for Acme.": [ANN, BOB]})
    sliced_doc = doc[5:].as_doc(copy_user_data=True)
    assert get_offset_triples(sliced_doc) == [(0, 7, "works_for", 18, 22)]
    assert b"Rome" not in srsly.msgpack_dumps(sliced_doc.user_data)
    assert matches_by_text(sliced_doc) and get_source_triples(sliced_doc) is None


def test_concatenation_shifts_offsets(blank, doc):
    joined = Doc.from_docs([blank("Hi."), doc, doc])
    assert [offsets[0] for offsets in get_offset_triples(joined)] == [4, 23, 47, 66]


def test_unannotated_slice_of_concatenated_doc_stays_unannotated(blank, doc):
    joined = Doc.from_docs([blank("Hi."), doc, blank("Bye.")])
    assert [
        sliced_doc.as_doc(copy_user_data=True)._.triples for sliced_doc in (joined[:2], joined[-2:])
    ] == [
        None,
        None,
    ]


def test_reannotated_slice_overrides_stale_rows(doc):
    first, second = (sliced_doc.as_doc(copy_user_data=True) for sliced_doc in (doc[:5], doc[5:]))
    first._.triples = [Triple(first[0:1], "born_in", first[3:4])]
    assert get_text_triples(Doc.from_docs([first, second])) == {("Ann", "born_in", "Rome"), BOB}


def test_rows_outside_a_slice_do_not_apply_to_other_text(blank, doc):
    joined = Doc.from_docs([blank("Ann hates up Rome."), doc[5:].as_doc(copy_user_data=True)])
    assert get_text_triples(joined) == {BOB}


def test_merging_entities_preserves_triples(blank):
    doc = blank("Near Bergen Airport it rains.")
    doc.ents = [Span(doc, 1, 3, "PLACE")]
    doc._.triples = [Triple(doc[1:3], "in", doc[1:2]), Triple(doc[4:5], "at", doc[1:3])]
    blank.create_pipe("merge_entities")(doc)
    assert get_text_triples(doc) == {
        ("Bergen Airport", "in", "Bergen Airport"),
        ("rains", "at", "Bergen Airport"),
    }


def test_set_predictions_replaces_only_triples_of_its_owner(doc):
    set_predictions(doc, [Triple(doc[0:1], "old", doc[9:10], 0.9)], "first")
    set_predictions(doc, [Triple(doc[0:1], "other", doc[9:10], 0.9)], "second")
    doc._.triples = [triple for triple in doc._.triples if triple.score > 0.8]
    set_predictions(doc, [Triple(doc[0:1], "new", doc[9:10], 0.9)], "first")
    assert [triple.relation for triple in doc._.triples] == ["lives_in", "new", "other"]


def test_setting_triples_removes_source_triples(blank):
    (doc,) = make_docs(blank, {"Ann lives in Rome.": [ANN]})
    doc._.triples = []
    assert get_source_triples(doc) is None and not matches_by_text(doc)


@pytest.mark.parametrize(
    ("make_triples", "message"),
    [
        (lambda doc, other_doc: [Triple(doc[0], "r", doc[1:2])], "non-empty Span"),
        (
            lambda doc, other_doc: [Triple(doc.char_span(0, 2), "r", doc[1:2])],
            "not on token boundaries",
        ),
        (lambda doc, other_doc: [Triple(doc[1:1], "r", doc[1:2])], "non-empty Span"),
        (lambda doc, other_doc: [Triple(other_doc[0:1], "r", doc[1:2])], "another text"),
        (lambda doc, other_doc: [Triple(doc[0:1], "", doc[1:2])], "relation"),
        (lambda doc, other_doc: [Triple(doc[0:1], "r", doc[1:2], 1.5)], r"in \[0, 1\], got 1.5"),
        (lambda doc, other_doc: Triple(doc[0:1], "r", doc[1:2]), "takes a list"),
    ],
)
def test_invalid_triples_raise_and_leave_doc_unchanged(blank, doc, make_triples, message):
    with pytest.raises(JereError, match=message):
        doc._.triples = make_triples(doc, blank("Other words"))
    assert get_text_triples(doc) == {ANN, BOB}


def test_format_1_stays_readable(blank):
    doc = blank("Ann lives in Rome.")
    row = [[0, 3, "PERSON", ""], [13, 17, "", "Q220"], "lives_in", 0.5, "", 2051243399]
    block = {"format": 1, "checksum": 2104670140, "by_text": True, "rows": [row]}
    doc.user_data["._.", "spacy_jere.triples", 0, 18] = block
    doc.user_data["._.", "spacy_jere.source", None, None] = {"triples": [list(ANN)]}
    assert (
        get_text_triples(doc) == {ANN} and get_source_triples(doc) == [ANN] and matches_by_text(doc)
    )
    block["format"] = 2
    with pytest.raises(JereError, match="newer spacy-jere"):
        get_text_triples(doc)


@st.composite
def words_and_spans(draw):
    words = draw(st.lists(st.sampled_from(["a", "bb", "é", "😀", "a\nb", "."]), min_size=2))
    bounds = st.lists(st.integers(0, len(words)), min_size=2, max_size=2, unique=True).map(sorted)
    pairs = draw(st.lists(st.tuples(bounds, bounds), max_size=5))
    return words, pairs, draw(st.integers(1, len(words) - 1))


@given(words_and_spans())
def test_serialization_slicing_and_concatenation_preserve_any_triples(blank, case):
    words, pairs, split_index = case
    doc = Doc(blank.vocab, words=words, spaces=[word in ("a", "😀") for word in words])
    doc._.triples = [Triple(doc[slice(*s)], "r", doc[slice(*o)]) for s, o in pairs]

    def get_token_bounds(doc, shift=0):
        return {
            tuple(i + shift for span in (t.subject, t.object) for i in (span.start, span.end))
            for t in doc._.triples
        }

    expected = {(*s, *o) for s, o in pairs}
    assert all(get_token_bounds(round_trip(doc)) == expected for round_trip in ROUND_TRIPS)
    left, right = (
        sliced_doc.as_doc(copy_user_data=True)
        for sliced_doc in (doc[:split_index], doc[split_index:])
    )
    assert get_token_bounds(left) == {bounds for bounds in expected if max(bounds) <= split_index}
    assert get_token_bounds(right, split_index) == {
        bounds for bounds in expected if min(bounds) >= split_index
    }
    assert get_token_bounds(Doc.from_docs([left, right], ensure_whitespace=False)) == expected


@pytest.fixture
def anaphoric_doc(blank):
    doc = blank("Ann sings. Acme grew. She joined it.")
    triples = [Triple(doc[3:4], "grew", doc[4:5]), Triple(doc[0:1], "works_for", doc[3:4])]
    set_predictions(doc, triples, "extractor", [(None, None), ((22, 25), (33, 35))])
    return doc


def list_anaphor_texts(doc):
    arguments = [triple[role] for triple in doc._.triples_json for role in ("subject", "object")]
    anaphors = [argument["anaphor"] for argument in arguments if "anaphor" in argument]
    return [doc.text[anaphor["start"] : anaphor["end"]] for anaphor in anaphors]


@pytest.mark.parametrize("round_trip", ROUND_TRIPS)
def test_anaphors_survive_a_round_trip_and_reassignment(anaphoric_doc, round_trip):
    doc = round_trip(anaphoric_doc)
    assert doc._.triples_json == anaphoric_doc._.triples_json
    doc._.triples = doc._.triples[:1]
    assert list_anaphor_texts(doc) == ["She", "it"]


def test_anaphors_follow_concatenation_and_slicing(anaphoric_doc, blank):
    doc = Doc.from_docs([blank("Hi there."), anaphoric_doc])
    assert list_anaphor_texts(doc) == ["She", "it"]
    assert list_anaphor_texts(doc[3:].as_doc(copy_user_data=True)) == ["She", "it"]
    names = anaphoric_doc[:6].as_doc(copy_user_data=True)
    assert (len(names._.triples), list_anaphor_texts(names)) == (2, [])


def test_anaphors_leave_the_rows_of_format_1_unchanged(anaphoric_doc, blank):
    doc = blank(anaphoric_doc.text)
    set_predictions(doc, anaphoric_doc._.triples, "extractor")
    ((key, content),) = doc.user_data.items()
    assert list(content) == ["format", "checksum", "by_text", "rows"]
    assert content.items() < anaphoric_doc.user_data[key].items()
