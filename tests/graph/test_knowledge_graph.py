import csv
import json
from xml.etree import ElementTree

import networkx
import pyoxigraph
import pytest
import rdflib
from hypothesis import example, given, settings
from hypothesis import strategies as st
from pyarrow import parquet

from spacy_jere import JereError, KnowledgeGraph, Triple
from spacy_jere.api.graphs import build_graph, render_page

from ..support import make_record, run_command, write_records

RECORDS = [
    make_record("a", "Ann Lee lives in Rome.", (("Ann Lee", "PER"), "lives_in", "Rome", 0.6)),
    make_record(2, "So ANN\nLEE is in Rome.", ("ANN\nLEE", "lives_in", "Rome", 0.9)),
    make_record(
        "c", "Ann Lee saw Paris.", (("Ann Lee", "", "NIL"), "saw", ("Paris", "", "Q90"), 0.4)
    ),
    make_record("d", "Lutetia, Paris", (("Lutetia", "", "Q90"), "twin", ("Paris", "", "Q8"), 0.8)),
]
NAMES = st.lists(
    st.sampled_from([*"=a.%-_~é😀 \n\r\t'\"\\,;#\u2028", '"""', "<b>", "&amp;", "]]>", "> . <x"]),
    min_size=1,
).map("".join)
QUERY = """
PREFIX rdf: <http://www.w3.org/1999/02/22-rdf-syntax-ns#>
PREFIX rdfs: <http://www.w3.org/2000/01/rdf-schema#>
PREFIX jere: <urn:spacy-jere:>
SELECT ?subject ?relation ?object ?count ?score ?document ?start WHERE {
  ?fact rdf:subject ?s; rdf:predicate ?p; rdf:object ?o; jere:count ?count; jere:score ?score;
    jere:evidence [jere:document ?document; jere:objectStart ?start].
  ?s ?p ?o; rdfs:label ?subject. ?p rdfs:label ?relation. ?o rdfs:label ?object.
}"""


@pytest.fixture
def triples(tmp_path):
    return write_records(tmp_path / "triples.jsonl", RECORDS)


def run_query(path):
    store = pyoxigraph.Store()
    store.load(path=path)
    return sorted(tuple(term.value for term in row) for row in store.query(QUERY))


def read_table(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_mentions_merge_by_name_or_by_link(triples):
    network = KnowledgeGraph.from_file(triples).to_networkx()
    assert list(network) == ["name:ann lee", "name:rome", "kb:Q90", "kb:Q8"]
    assert network.nodes["name:ann lee"] == {
        "name": "Ann Lee",
        "type": "PER",
        "kb_id": "",
        "mentions": 3,
        "aliases": [],
    }
    edge = network["name:ann lee"]["name:rome"]["lives_in"]
    assert (edge["count"], edge["score"]) == (2, 0.9)
    assert [tuple(e.values()) for e in edge["evidence"]] == [
        ("a", 0, 7, 17, 21, 0.6, "Ann Lee lives in Rome.", 0, 21),
        (2, 3, 10, 17, 21, 0.9, "So ANN LEE is in Rome.", 3, 21),
    ]


@pytest.mark.parametrize(
    ("options", "summary"),
    [
        ("--min-score 0.8", "4 nodes and 2 edges, from 2 of 4"),
        ("--min-count 2", "2 nodes and 1 edges, from 2 of 4"),
        ("--min-count 2 --min-score 0.8", "0 nodes and 0 edges"),
        ("--relation saw --relation seen", "from 1 of 4 triples. No triple has the relation seen"),
    ],
)
def test_filters_drop_triples_and_edges(triples, options, summary):
    assert (
        summary
        in run_command("graph", triples, triples.with_suffix(".jsonld"), *options.split()).output
    )
    assert bool(run_query(triples.with_suffix(".jsonld"))) != summary.startswith("0")


@pytest.mark.parametrize("suffix", [".ttl", ".nt", ".jsonld"])
def test_sparql_finds_each_fact_with_its_evidence(triples, suffix):
    assert run_command("graph", triples, output := triples.with_suffix(suffix)).exit_code == 0
    assert run_query(output) == [
        ("Ann Lee", "lives_in", "Rome", "2", "0.9", "2", "17"),
        ("Ann Lee", "lives_in", "Rome", "2", "0.9", "a", "17"),
        ("Ann Lee", "saw", "Paris", "1", "0.4", "c", "12"),
        ("Paris", "twin", "Paris", "1", "0.8", "d", "9"),
    ]


@pytest.mark.filterwarnings("ignore:ConjunctiveGraph is deprecated")  # inside rdflib
@settings(max_examples=60)
@given(NAMES, NAMES)
@example("-a", "-")
@example('d\n\\"', "/location/contains")
def test_special_characters_round_trip_in_every_format(tmp_path_factory, name, label):
    directory, relation = tmp_path_factory.mktemp("graph"), f"{label}r"
    record = make_record(
        label, f"{name} Z", ((name, label), relation, ("Z", "", f"http://{label}"), 0.5)
    )
    source = write_records(directory / "in.jsonl", [record])
    graph = KnowledgeGraph.from_file(source, exact_names=True)  # keeps line breaks and markup
    for suffix in ("ttl", "nt", "jsonld", "graphml", "csv", "parquet", "neo4j"):
        graph.write(directory / f"out.{suffix}")
    for suffix in ("ttl", "nt", "jsonld"):
        assert run_query(directory / f"out.{suffix}") == [
            (name, relation, "Z", "1", "0.5", label, str(len(name) + 1))
        ]
        assert set(rdflib.Graph().parse(directory / f"out.{suffix}")) == set(graph.to_rdflib())
    assert {name, relation} < {
        element.text for element in ElementTree.parse(directory / "out.graphml").iter()
    }
    (row,) = read_table(directory / "out.csv")
    assert row["subject"] == "'" * name.lstrip().startswith(("=", "-")) + name
    assert parquet.read_table(directory / "out.parquet").to_pylist() == list(graph.rows())
    assert json.loads(row["evidence"])[0]["document"] == label
    nodes, (edge,) = (
        read_table(directory / f"out.neo4j/{stem}.csv") for stem in ("nodes", "relationships")
    )
    names = {node[":ID"]: node["name"] for node in nodes}
    assert (names[edge[":START_ID"]], edge[":TYPE"], names[edge[":END_ID"]]) == (
        name,
        relation,
        "Z",
    )


def test_values_that_a_format_cannot_store_are_counted(tmp_path):
    records = [make_record(i, "A\x0cB in C", ("A\x0cB", "in", "C", 1)) for i in range(400)]
    source = write_records(tmp_path / "in.jsonl", records)
    assert "control characters" in run_command("graph", source, tmp_path / "out.graphml").output
    assert [*networkx.read_graphml(tmp_path / "out.graphml").edges(data="count")] == [
        ("n0", "n1", 400)
    ]
    output = run_command("graph", source, tmp_path / "out.csv").output
    assert (
        f"Omitted {400 - len(json.loads(read_table(tmp_path / 'out.csv')[0]['evidence']))} "
        in output
    )


def test_from_docs_uses_paired_ids_or_indices(blank):
    doc = blank("Ann lives in Rome.")
    with pytest.raises(JereError, match="not a Doc with triples"):
        KnowledgeGraph.from_docs([doc])
    doc._.triples = [Triple(doc[:1], "lives_in", doc[3:4], 0.5)]
    graph = KnowledgeGraph.from_docs([doc, (doc, "x")], relations="lives_in")
    (row,) = graph.rows()
    assert [row["subject"], *(e["document"] for e in row["evidence"])] == ["Ann", 0, "x"]
    assert sorted(str(match.document) for match in graph.to_rdflib().query(QUERY)) == ["0", "x"]


@pytest.mark.parametrize(
    ("line", "arguments", "message"),
    [
        ('{"id": 1, "text": "a', "out.ttl", "line 5: not `extract` output (Invalid JSON"),
        ('{"text": "a"}', "out.ttl", "triples: Field required"),
        (
            json.dumps(RECORDS[0] | {"text": "Other text, as long as it."}),
            "out.ttl",
            "text[0:7] is 'Other t', not 'Ann Lee'",
        ),
        (json.dumps(RECORDS[0]).replace('"start": 0', '"start": "0"'), "out.ttl", "subject.start"),
        (json.dumps(RECORDS[0]).replace('"score"', '"score": null, "_"'), "out.ttl", "0.score"),
        (json.dumps(RECORDS[0]).replace("0.6", "1.5"), "out.ttl", "less than or equal to 1"),
        (json.dumps(RECORDS[0]).replace("0.6", "NaN"), "out.ttl", "0.score"),
        (json.dumps(RECORDS[0]).replace('"end": 21', '"end": 99'), "out.ttl", "offsets 17:99"),
        (json.dumps(RECORDS[0]).replace("lives_in", " "), "out.ttl", "a relation is empty"),
        (json.dumps(RECORDS[0] | {"id": "\ud800"}), "out.ttl", "line 5: not `extract` output"),
        ("[]", "out.ttl", "should be an object"),
        ("", "out.xlsx", "ends in .ttl"),
        ("", "out.ttl --base a>b/", "must be an IRI"),
        ("", "out.ttl --min-score 80", "min_score must be in [0, 1], got 80"),
    ],
)
def test_invalid_input_reports_an_error_and_writes_nothing(
    triples, monkeypatch, line, arguments, message
):
    monkeypatch.chdir(triples.parent)
    triples.write_text(triples.read_text() + line)
    result = run_command("graph", triples, *arguments.split())
    assert result.exit_code == 1 and message in result.stderr
    assert list(triples.parent.iterdir()) == [triples]


def test_rdf_keeps_linked_iris_and_evidence_with_duplicate_ids(tmp_path):
    city = "http://dbpedia.org/resource/Zürich"
    records = [make_record(1, "A B", ("A", "in", ("B", "", city), score)) for score in (0.5, 0.9)]
    graph = KnowledgeGraph.from_file(write_records(tmp_path / "in.jsonl", records))
    graph.write(tmp_path / "out.ttl")
    assert len(run_query(tmp_path / "out.ttl")) == 2
    assert city in {quad.subject.value for quad in pyoxigraph.parse(path=tmp_path / "out.ttl")}


def test_optional_keys_get_defaults(tmp_path):
    subject, object_ = {"start": 0, "end": 1}, {"start": 2, "end": 3, "label": None, "kb_id": None}
    triple = {"subject": subject, "relation": "r", "object": object_, "comment": "ignored"}
    source = write_records(tmp_path / "in.jsonl", [{"text": "A B", "triples": [triple]}])
    (row,) = KnowledgeGraph.from_file(source).rows()
    assert (row["subject"], row["object_id"], row["object_type"]) == ("A", "name:b", "")
    assert (row["score"], row["evidence"][0]["document"]) == (1.0, f"{source}, line 1")


def test_invalid_utf8_reports_its_line(triples):
    triples.write_bytes(triples.read_bytes().replace(b"Lutetia", b"Lut\xe9tia"))
    with pytest.raises(JereError, match="line 4: .*invalid UTF-8"):
        KnowledgeGraph.from_file(triples)


def test_neo4j_export_replaces_only_an_earlier_export(triples):
    directory = triples.with_suffix(".neo4j")
    build_graph(triples, directory)
    assert "neo4j-admin" in build_graph(triples, directory, min_count=2).notes[0]
    assert len(read_table(directory / "relationships.csv")) == 1
    (directory / "notes.txt").touch()
    with pytest.raises(JereError, match="has other content"):
        build_graph(triples, directory)
    assert (directory / "notes.txt").exists()


def test_build_graph_returns_the_graph_and_prints_nothing(triples, capfd):
    output = triples.with_suffix(".ttl")
    result = build_graph(str(triples), str(output), relations=["lives_in", "seen"], base="urn:x:")
    assert capfd.readouterr() == ("", "")
    assert (result.output, result.notes, result.graph.missing_relations) == (output, (), ["seen"])
    assert [(row["subject"], row["count"]) for row in result.graph.rows()] == [("Ann Lee", 2)]
    assert "urn:x:name/rome" in {quad.subject.value for quad in pyoxigraph.parse(path=output)}


def test_render_page_returns_the_page_and_prints_nothing(triples, capfd):
    output = triples.with_suffix(".html")
    result = render_page(str(triples), str(output), relations=["seen"])
    assert capfd.readouterr() == ("", "")
    assert result.output == output and result.page == output.read_text("utf-8")
    assert result.page.notes == ["No triple passes the filters."]


def test_neo4j_rows_fit_the_import_buffer(tmp_path):
    name = "é" * 20_000
    records = [make_record('"😀' * 2000, "A B", ("A", "r", "B", 1))] * 1000
    records.append(make_record(1, f"A {name}", ("A", "r", name, 1)))
    result = build_graph(write_records(tmp_path / "in.jsonl", records), tmp_path / "out.neo4j")
    row = (result.output / "relationships.csv").read_bytes().splitlines()[1]
    assert 2**21 < len(row) < 2**22 and row.startswith(b"0,1,r,1000,")
    assert result.notes[0].startswith(f"Omitted {1000 - row.count(b'document')} evidence items")
    assert result.notes[1] == "Truncated 2 fields to 16,383 characters."
