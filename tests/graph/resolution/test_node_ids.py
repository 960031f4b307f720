import csv
import json

import networkx
import pyoxigraph
import pytest

from spacy_jere import KnowledgeGraph, render_page

from ...support import run_command, write_records
from ..viewer.support import read_payload
from .support import create_graph, parse_record

HARROW = (
    "[Harrow Grid Systems] ([HGS]) grew. [HGS] is in [Leeds]. [Max] employs [Max].",
    *("located_in", "located_in", "pays"),
)


def count_subjects(directory, *documents):
    return len({edge.subject for edge in create_graph(directory, *documents).edges})


@pytest.mark.parametrize(
    ("first", "first_relation", "second", "second_relation"),
    [
        ("Ana Ruiz", "born_in", "Dr. Ana Ruiz", "visited"),
        ("Ana Ruiz|PER", "visited", "Ana Ruiz|PERSON", "visited"),
        ("Acme|ORG", "visited", "ACME", "visited"),
        ("Acme", "located_in", "Acme", "employs"),
        ("Lunda", "capital", "Lunda", "borders"),
        ("Acme", "employs", "Acme Inc.", "located_in"),
        ("Acme Corp.", "visited", "Acme Corporation", "visited"),
        ("Lunda Rowing Club", "visited", "The Lunda Rowing Club", "visited"),
        ("Lunda College", "capital", "Lunda College", "employs"),
        ("王小明|PER", "visited", "王小明|PER", "visited"),
        ("CO₂", "warms", "CO2", "warms"),
    ],
)
def test_one_entity_joins_documents(tmp_path, first, first_relation, second, second_relation):
    documents = (f"[{first}] saw [Oslo].", first_relation), (f"[{second}]: [Rome]", second_relation)
    assert count_subjects(tmp_path, *documents) == 1


@pytest.mark.parametrize(
    ("first", "first_relation", "second", "second_relation"),
    [
        ("Ruiz", "born_in", "Ruiz", "born_in"),
        ("Ruiz", "founded", "Ruiz", "founded"),
        ("Ruiz", "visited", "Ruiz", "visited"),
        ("O'Neill", "visited", "O'Neill", "visited"),
        ("Ruiz|PER", "visited", "Ruiz|PER", "visited"),
        ("Dr Ruiz", "visited", "Dr Ruiz", "visited"),
        ("de Vries", "born_in", "de Vries", "born_in"),
        ("Ruiz", "born_in", "Ana Ruiz", "born_in"),
        ("She", "visited", "She", "visited"),
        ("Jordan", "born_in", "Jordan", "capital"),
        ("Amazon|ORG", "visited", "Amazon|LOC", "visited"),
        ("John Lewis", "born_in", "John Lewis", "located_in"),
        ("John Lewis", "born_in", "John Lewis plc", "located_in"),
        ("Jordan", "located_in", "Jordan Ltd", "located_in"),
        ("Acme Inc.", "located_in", "Acme GmbH", "located_in"),
        ("The Who", "visited", "WHO", "visited"),
        ("5 mW", "visited", "5 MW", "visited"),
        ("8 Mb", "visited", "8 MB", "visited"),
        ("10⁶", "visited", "106", "visited"),
    ],
)
def test_different_entities_stay_apart(tmp_path, first, first_relation, second, second_relation):
    documents = (f"[{first}] saw [Oslo].", first_relation), (f"[{second}]: [Rome]", second_relation)
    assert count_subjects(tmp_path, *documents) == 2


def test_untyped_word_joins_documents_if_one_shows_that_it_is_no_person(tmp_path):
    documents = [(f"[Lunda] beat [{city}].", "P1") for city in ("Oslo", "Rome")]
    assert count_subjects(tmp_path, *documents, ("In [Lunda], [Eva] sang.", "P1")) == 1


def test_context_shows_a_surname_without_types_or_known_relations(tmp_path):
    documents = [(f"[Ruiz], who sings, saw [{city}].", "P1") for city in ("Oslo", "Rome")]
    assert count_subjects(tmp_path, *documents) == 2
    documents = [(f"The head of [Acme], who sings, saw [{c}].", "P1") for c in ("Oslo", "Rome")]
    assert count_subjects(tmp_path, *documents) == 1


@pytest.mark.parametrize("relation", ["works_for", "founded"])
def test_person_and_location_of_one_document_stay_apart(tmp_path, relation):
    markup = "[Jordan] runs [Acme]. [Acme] is in [Jordan]."
    first, second = create_graph(tmp_path, (markup, relation, "located_in")).edges
    assert first.subject.startswith("name:jordan#")
    assert (first.object, second.subject, second.object) == ("name:acme",) * 2 + ("name:jordan",)


def test_subsidiary_stays_apart_from_its_parent(tmp_path):
    (edge,) = create_graph(tmp_path, ("[Acme Ltd] belongs to [Acme].", "subsidiary_of")).edges
    assert edge.key == ("name:acme ltd", "subsidiary_of", "name:acme")


def test_titled_surnames_merge_unless_they_are_two_people(tmp_path):
    markup = "[Dr Ruiz] is from [Oslo]. [Ruiz] is in [Rome]."
    assert count_subjects(tmp_path, (markup, "born_in", "lives_in")) == 1
    markup = "[Mr Ruiz] is from [Oslo]. [Ms Ruiz] is in [Rome]."
    assert count_subjects(tmp_path, (markup, "born_in", "lives_in")) == 2
    markup = "Mr [Ruiz] is from [Oslo]. Ms [Ruiz] is in [Rome]."
    assert count_subjects(tmp_path, (markup, "born_in", "lives_in")) == 2


def test_alias_loop_is_counted_and_true_self_loop_stays(tmp_path):
    source = write_records(tmp_path / "in.jsonl", [parse_record(*HARROW)])
    assert [edge.key for edge in KnowledgeGraph.from_file(source).edges] == [
        ("name:harrow grid systems", "located_in", "name:leeds"),
        ("name:max", "pays", "name:max"),
    ]
    assert (
        "Dropped 1 triples between two names"
        in run_command("graph", source, tmp_path / "a.nt").output
    )
    page = render_page(source, tmp_path / "page.html").page
    assert page.notes == ["The graph omits 1 triples between two names of one node."]
    assert read_payload(page)["entities"][0][1::2] == ["Harrow Grid Systems", ["HGS"]]


def test_exact_names_disables_the_rules(tmp_path):
    source = write_records(tmp_path / "in.jsonl", [parse_record(*HARROW)])
    output = run_command("graph", source, tmp_path / "out.csv", "--exact-names").output
    assert "4 nodes and 3 edges" in output


def test_stored_entity_is_not_resolved_again(tmp_path):
    record = parse_record("Ana Ruiz sings. [Ruiz] is from [Oslo].", "born_in")
    record["triples"][0]["subject"]["entity"] = {"name": "Luis Ruiz"}
    graph = KnowledgeGraph.from_file(write_records(tmp_path / "in.jsonl", [record]))
    assert list(graph.nodes) == ["name:luis ruiz", "name:oslo"]


def test_min_count_counts_resolved_edges(tmp_path):
    records = [parse_record(f"[{name}] pays [Max].", "employs") for name in ("Acme", "Acme Inc.")]
    source = write_records(tmp_path / "in.jsonl", records)
    assert render_page(source, tmp_path / "a.html", min_count=2).page.notes == [
        "No triple passes the filters."  # each document has its own Max
    ]
    records = [parse_record(f"[{n}] pays [Max Lee].", "employs") for n in ("Acme", "Acme Inc.")]
    write_records(source, records)
    page = render_page(source, tmp_path / "a.html", min_count=2).page
    assert [fact for *_, fact in read_payload(page)["triples"]] == [0, 0]
    (row,) = KnowledgeGraph.from_file(source, min_count=2).rows()
    assert (row["subject"], row["subject_aliases"]) == ("Acme Inc.", ["Acme"])


def test_every_format_lists_aliases_and_replaces_its_export(tmp_path):
    graph = create_graph(tmp_path, HARROW)
    for suffix in ("ttl", "nt", "jsonld", "graphml", "csv", "neo4j") * 2:
        graph.write(tmp_path / f"out.{suffix}")
    for suffix in ("ttl", "nt", "jsonld"):
        quads = pyoxigraph.parse(path=tmp_path / f"out.{suffix}")
        assert [q.object.value for q in quads if q.predicate.value.endswith("#altLabel")] == ["HGS"]
    assert networkx.read_graphml(tmp_path / "out.graphml").nodes["n0"]["aliases"] == '["HGS"]'
    for name, column in [("out.csv", "subject_aliases"), ("out.neo4j/nodes.csv", "aliases")]:
        row = next(csv.DictReader((tmp_path / name).read_text("utf-8-sig").splitlines()))
        assert json.loads(row[column]) == ["HGS"]
    assert graph.to_networkx().nodes["name:harrow grid systems"]["aliases"] == ["HGS"]


@pytest.mark.parametrize(
    ("first", "second", "expected_count"),
    [
        ("[Apple|ORG] has [X].", "Eva ate an [apple] at [X].", 2),
        ("[Apple|ORG] has [X].", "eva joined [apple] at [x].", 1),
        ("[Aspirin] treats [X].", "Eva took [aspirin] for [X].", 1),
        ("[Aspirin|DRUG] treats [X].", "Eva took [aspirin] for [X].", 1),
    ],
)
def test_common_noun_does_not_join_a_proper_noun(tmp_path, first, second, expected_count):
    graph = create_graph(tmp_path, (first, "r"), (second, "r"))
    assert len({edge.subject for edge in graph.edges}) == expected_count
