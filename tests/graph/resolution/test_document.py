import cProfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from spacy.tokens import Doc, Span

from spacy_jere import KnowledgeGraph, Triple
from spacy_jere.graph.resolution.document import resolve_record, to_resolved_record
from spacy_jere.graph.resolution.node_ids import NodeResolver

from .support import create_graph, parse_record


def resolve_subject(markup, *relations):
    """Return the entity name of the last triple's subject."""
    resolve_record(record := parse_record(markup, *relations))
    return record["triples"][-1]["subject"]["entity"]["name"]


@pytest.mark.parametrize(
    ("context", "mention", "relation", "expected"),
    [
        ("Ana Ruiz is a chemist.", "Ruiz", "born_in", "Ana Ruiz"),
        ("Ana Ruiz is a chemist.", "Ruiz", "visited", "Ana Ruiz"),
        ("Ana Ruiz is a chemist.", "Ruiz|PER", "visited", "Ana Ruiz"),
        ("Ana Ruiz is a chemist.", "Ana", "born_in", "Ana Ruiz"),
        ("Ana Ruiz is a chemist.", "Dr. Ruiz", "visited", "Ana Ruiz"),
        ("Ana Ruiz met Luis Ruiz.", "Ms Ruiz", "born_in", "Ana Ruiz"),
        ("Ana Ruiz met Luis Ruiz.", "Mr Ruiz", "born_in", "Luis Ruiz"),
        ("Ana Ruiz is a chemist.", "Ruiz's", "born_in", "Ana Ruiz"),
        ("Ana Ruiz is a chemist.", "A. Ruiz", "born_in", "Ana Ruiz"),
        ("Yesterday Acme CEO Ana Ruiz spoke.", "Ruiz", "born_in", "Ana Ruiz"),
        ("When Ana Ruiz spoke, we left.", "Ruiz", "born_in", "Ana Ruiz"),
        ("The prize of that year was given to the chemist Ana\nRuiz.", "Ruiz", "wrote", "Ana Ruiz"),
        ("Éva van Dijk sings.", "van Dijk", "born_in", "Éva van Dijk"),
        ("Ana M. Ruiz sings. Ana Ruiz acts.", "Ruiz", "born_in", "Ana M. Ruiz"),
        ("Brewer Tom Szabo sings.", "Szabo", "born_in", "Tom Szabo"),
        ("", "Brewer Tom Szabo", "founded", "Tom Szabo"),
        ("Ann Brewer Szabo sings.", "Szabo", "born_in", "Ann Brewer Szabo"),
        ("Baker Mayfield sings.", "Mayfield", "born_in", "Baker Mayfield"),
        ("Eva met her cousin Luis Ruiz.", "Ruiz", "born_in", "Luis Ruiz"),
        ("Ana Ruiz sings. Bo met his wife Ana.", "Ana", "born_in", "Ana Ruiz"),
        ("", "Prof. Ana Ruiz", "visited", "Ana Ruiz"),
        ("Harrow Grid Systems (HGS) grew.", "HGS", "visited", "Harrow Grid Systems"),
        ("HGS (Harrow Grid Systems) grew.", "HGS", "visited", "Harrow Grid Systems"),
        ("The Bank of Lunda (BoL) grew.", "the BoL", "visited", "Bank of Lunda"),
        ("We measured tumor growth factor (TGF).", "TGF", "binds", "tumor growth factor"),
        ("", "Harrow Grid Systems (HGS)", "visited", "Harrow Grid Systems"),
        ("Harrow Grid Systems grew.", "Harrow", "located_in", "Harrow Grid Systems"),
        ("Acme, Inc. grew.", "Acme", "visited", "Acme, Inc."),
        ("Acme GmbH grew.", "Acme's", "visited", "Acme GmbH"),
        ("", "the Lunda Rowing Club", "visited", "Lunda Rowing Club"),
        ("", "The Lunda Rowing Club", "located_in", "Lunda Rowing Club"),
        ("Acme Pvt. Ltd. grew.", "Acme Pvt", "located_in", "Acme Pvt. Ltd."),
        ("Ana Ruiz met her son, Luis Ruiz.", "Ruiz", "born_in", "Ana Ruiz"),
        ("Kenyan Oduya Kamotho sings.", "Kamotho", "born_in", "Oduya Kamotho"),
        ("Hydrologist Oduya Kamotho sings.", "Kamotho", "born_in", "Oduya Kamotho"),
        ("Falconer Ana Ruiz sings.", "Ruiz", "born_in", "Ana Ruiz"),
        ("", "Danish-born Chemist Ana Ruiz", "born_in", "Ana Ruiz"),
        ("Alexander John Reed sings.", "Reed", "born_in", "Alexander John Reed"),
        ("Norwegian Wind Systems grew.", "NWS", "employs", "Norwegian Wind Systems"),
    ],
)
def test_short_form_gets_the_full_name(context, mention, relation, expected):
    assert resolve_subject(f"{context} Then [{mention}] saw [Oslo].", relation) == expected


@pytest.mark.parametrize(
    ("context", "mention", "relation"),
    [
        ("Ana Ruiz met Luis Ruiz.", "Ruiz", "born_in"),
        ("Ana and Luis Ruiz sing.", "Ruiz", "born_in"),
        ("Luis Ruiz sings.", "Mrs Ruiz", "born_in"),
        ("Ana Ruiz sings.", "Mr Ruiz", "born_in"),
        ("Ana Ruiz met Ife Ruiz.", "Ms Ruiz", "born_in"),
        ("Mr Luis Ruiz sings.", "Ms Ruiz", "born_in"),
        ("Luis Ruiz Jr. met Luis Ruiz Sr. there.", "Ruiz", "born_in"),
        ("Ana Ruiz sings.", "Eva Ruiz", "born_in"),
        ("Michael Jordan sings.", "Jordan", "capital"),
        ("Michael Jordan was in Jordan.", "Jordan", "borders"),
        ("Florence Adjei sings.", "Florence", "borders"),
        ("New York grew.", "York", "borders"),
        ("The Ford Foundation grew.", "Ford", "born_in"),
        ("Bergen Airport grew.", "Bergen", "located_in"),
        ("Acme Inc. and Acme GmbH grew.", "Acme", "located_in"),
        ("Acme grew. So did Acme Ventures.", "Acme", "located_in"),
        ("Acme Robotics is a subsidiary of Acme.", "Acme", "located_in"),
        ("Harrow Grid Systems met Hill Gate School.", "HGS", "located_in"),
        ("Richard McDonald sings.", "McDonald's", "located_in"),
        ("Ana Ruiz sings with her husband, Mr Ruiz.", "Mr Ruiz", "born_in"),
        ("Ruiz sings with his father, Luis Ruiz.", "Ruiz", "born_in"),
        ("Luis A. Ruiz sings with his father Luis Ruiz.", "Luis Ruiz", "born_in"),
        ("Acme UK Ltd grew.", "Acme", "located_in"),
        ("Acme Logistics, an Acme subsidiary, grew.", "Acme", "located_in"),
        ("Acme Energy was spun off from Acme.", "Acme", "located_in"),
        ("", "Baker Street Books", "located_in"),
        ("", "General Motors", "founded"),
        ("", "The Hague", "located_in"),
    ],
)
def test_doubtful_name_stays_unresolved(context, mention, relation):
    assert resolve_subject(f"{context} Then [{mention}] saw [Oslo].", relation) == mention


@pytest.mark.parametrize(
    ("markup", "relation"),
    [
        ("[Bergen] is in [Norway].", "located_in"),
        ("[Bergen], a wet city, has [Bryggen].", "P1"),
        ("The mayor of [Bergen] saw [Oslo].", "P1"),
        ("She flew from [Bergen] to [Oslo].", "P1"),
        ("Its staff in [Bergen] include [Ana Ruiz].", "employs"),
    ],
)
def test_location_does_not_join_a_company_that_is_named_after_it(markup, relation):
    assert resolve_subject(f"Bergen Energy grew. {markup}", relation) == "Bergen"


def test_surname_precedes_a_second_person_who_has_it():
    markup = "Ana Ruiz sings. [Ruiz] is from [Oslo]. Luis Ruiz acts."
    assert resolve_subject(markup, "born_in") == "Ana Ruiz"


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("Ana Ruiz sings. [She] saw [Oslo].", "Ana Ruiz"),
        ("<p>Ana <b>Ruiz</b> said that [she] saw [Oslo].</p><p>It rained.</p>", "Ana Ruiz"),
        ("Acme Ltd grew. [The company] left [Oslo].", "Acme Ltd"),
        ("Acme Ltd grew. The [company] left [Oslo].", "Acme Ltd"),
        ("A nurse sang. [She] saw [Oslo].", "She"),
    ],
)
def test_anaphor_argument_gets_the_name_of_its_antecedent(tmp_path, markup, expected):
    (row,) = create_graph(tmp_path, (markup, "P1")).rows()
    assert (row["subject"], row["subject_aliases"]) == (expected, [])


def test_id_of_an_entity_that_includes_markup_reaches_its_argument(blank):
    doc = Doc(blank.vocab, words=["<b>", "Ana", "</b>", " ", "saw", " ", "Oslo"], spaces=[0] * 7)
    doc.ents = [Span(doc, 0, 3, "PERSON", kb_id="Q1")]
    doc._.triples = [Triple(doc[1:2], "saw", doc[6:7])]
    assert list(KnowledgeGraph.from_docs(doc).nodes) == ["kb:Q1", "name:oslo"]


def test_names_in_one_triple_are_different_entities():
    assert resolve_subject("Henry Ford spoke. [Ford] hired [Henry Ford].", "hired") == "Ford"


def test_alias_in_parentheses_is_resolved_despite_a_triple():
    markup = '[Acme Robotics] ("[Acme]") grew. [Acme] is in [Oslo].'
    assert resolve_subject(markup, "P1", "located_in") == "Acme Robotics"


def test_ids_of_entities_reach_their_short_forms(blank):
    doc = blank("Ana Ruiz sings. Ruiz joined Big Blue. Eva joined IBM.")
    doc.ents = [
        Span(doc, 0, 2, "PERSON", kb_id="Q1"),
        Span(doc, 6, 8, "ORG", span_id="ibm"),
        Span(doc, 11, 12, "ORG", kb_id="NIL", span_id="ibm"),
    ]
    doc._.triples = [
        Triple(doc[4:5], "joined", doc[6:8], 1.0),
        Triple(doc[9:10], "joined", doc[11:12], 1.0),
    ]
    subject = to_resolved_record(doc, 0)["triples"][0]["subject"]
    assert (subject["text"], subject["kb_id"]) == ("Ruiz", "")
    assert subject["entity"] == {"name": "Ana Ruiz", "type": "", "kb_id": "Q1"}
    assert list(KnowledgeGraph.from_docs(doc).nodes) == ["kb:Q1", "kb:ibm", "name:eva"]


def test_call_count_is_linear_in_the_number_of_people_with_one_surname():
    def count_calls(count):
        names = ("A" + "".join(chr(97 + int(digit)) for digit in str(i)) for i in range(count))
        markup = " ".join(f"{name} Ruiz sang. [Ruiz] saw [{name} Ruiz]." for name in names)
        record = parse_record(markup, *["married"] * count)
        with cProfile.Profile() as profile:
            resolve_record(record)
        return sum(entry.callcount for entry in profile.getstats())

    assert count_calls(2000) < 12 * count_calls(250)


FRAGMENTS = [*" .,'-&()\nÅ²", "The ", "Dr. ", "Mrs ", "Ruiz", " Inc.", " Jr.", "'s", "AB", " and "]
TEXTS = st.lists(st.sampled_from(FRAGMENTS), min_size=1, max_size=6).map("".join)


@settings(max_examples=300, deadline=None)
@given(TEXTS, TEXTS, TEXTS, st.sampled_from(["born_in", "founded", "spouse", "r"]))
def test_any_argument_gets_a_named_entity(context, subject, object_, relation):
    record = parse_record(f"{context}[{subject}] {context} [{object_}]", relation)
    (resolver := NodeResolver()).assign_groups(record)
    assert all(node_id.startswith("name:") for node_id in resolver.compute_node_ids().values())
    assert all(record["triples"][0][role]["entity"]["name"] for role in ("subject", "object"))
