import gzip
import json

import pytest

from spacy_jere import JereError
from spacy_jere.inference.labeling.facts_table import read_facts
from spacy_jere.inference.labeling.facts_teacher import FactsTeacher

from .stub_models import get_names, install_nli_stub, parse_schema, save_entity_ruler

HEADER = "subject,relation,object\n"


@pytest.fixture
def label_text(tmp_path, monkeypatch):
    def run_teacher(rows, text, scores):
        install_nli_stub(monkeypatch, scores)
        (tmp_path / "facts.csv").write_text(HEADER + rows)
        schema = parse_schema(tmp_path, "[works_for, located_in]")
        ruler = save_entity_ruler(tmp_path / "ruler")
        (labels,) = FactsTeacher(schema, tmp_path / "facts.csv", ner_model=ruler).label_texts(
            [text]
        )
        return get_names(text, labels.triples), set(get_names(text, labels.doubtful))

    return run_teacher


def test_a_label_needs_both_the_table_and_the_nli_model(label_text):
    triples, doubtful = label_text(
        "Bob,works_for,Acme\nBob,works_for,Globex\n",
        "Bob and Cy joined Acme, not Globex.",
        {"Bob works for Acme.": 0.9, "Cy works for Acme.": 0.9},
    )
    assert triples == [("Bob", "works_for", "Acme")]
    assert doubtful == {("Bob", "works_for", "Globex"), ("Cy", "works_for", "Acme")}


def test_the_table_supplies_names_that_the_recognizer_misses(label_text):
    scores = {"Zoe Ng works for initech.": 0.9}
    triples, _ = label_text("Zoë Ng,works_for,Initech\n", "Zoe Ng joined initech.", scores)
    assert triples == [("Zoe Ng", "works_for", "initech")]


def test_a_name_inside_a_longer_entity_does_not_match(label_text):
    scores = {"Rome is located in Italy.": 0.9}
    assert label_text("Rome,located_in,Italy\n", "Rome Motors, Italy", scores) == ([], set())


def test_the_table_decides_the_direction(label_text):
    scores = {"Rome is located in Italy.": 0.8, "Italy is located in Rome.": 0.9}
    triples, _ = label_text("Rome,located_in,Italy\n", "Rome, Italy", scores)
    assert triples == [("Rome", "located_in", "Italy")]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("facts.csv", b"\xef\xbb\xbfSubject;Relation;Object\r\nBob;Born In;1990\r\n"),
        (
            "facts.tsv",
            b"id\thead\tpredicate\ttail\n1\t Bob \tbornIn\t1990\n2\tBob\tborn_in\t1990\n",
        ),
        ("facts.csv.gz", gzip.compress(f"{HEADER}Bob,born_in,1990\n".encode(), mtime=0)),
        ("facts.json", b'[{"subject": "Bob", "relation": "born_in", "object": 1990}]'),
    ],
    ids=["csv", "tsv", "gzip", "json"],
)
def test_table_formats(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    assert read_facts(tmp_path / name, ["born_in"]) == [("Bob", "born_in", "1990")]


def test_skipped_rows_are_counted(tmp_path, caplog):
    path = tmp_path / "facts.csv"
    path.write_text(f"{HEADER}Bob,knows,Cy\nBob,likes,Cy\nCy,likes,Bob\nCy,knows,\n")
    assert read_facts(path, ["knows"]) == [("Bob", "knows", "Cy")]
    assert "skipped 2 rows whose relation is not in the schema: 'likes'" in caplog.text
    assert "skipped 1 rows with an empty cell" in caplog.text


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("facts.csv", "", "columns subject, relation and object"),
        ("facts.csv", "a,b\nBob,Cy\n", "columns subject, relation and object"),
        ("facts.csv", "subject,object\nBob,Cy\n", "line 2: a column is missing"),
        ("facts.csv", f"{HEADER}Bob,likes,Cy\n", "no fact with a relation of the schema.*'likes'"),
        ("facts.jsonl", json.dumps({"subject": [], "relation": "r", "object": 1}), "line 1: subj"),
    ],
)
def test_invalid_tables(tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(JereError, match=message):
        read_facts(tmp_path / name, ["knows"])
