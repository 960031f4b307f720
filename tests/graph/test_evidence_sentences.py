import json
import re

import pandas
import pytest

from spacy_jere import JereError, KnowledgeGraph, Triple
from spacy_jere.graph import evidence_sentences
from spacy_jere.graph.evidence_sentences import MAX_CONTEXT_LENGTH

from ..support import ROOT, add_anaphors, make_record, run_command, write_records
from .test_knowledge_graph import read_table


def get_sentences(tmp_path, *records):
    graph = KnowledgeGraph.from_file(write_records(tmp_path / "in.jsonl", records))
    return [row["sentence"] for row in graph.iter_triple_rows()]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("It rained. Ann saw Rome. It was late.", "Ann saw Rome."),
        ("Hi. No, Prof. Ann left Acme Inc. in Rome. Bye.", "No, Prof. Ann left Acme Inc. in Rome."),
        ("Hi. Ann left. She saw Rome. Bye.", "Ann left. She saw Rome."),
        (
            "Hi. Rome is old. It rains. It is late. Ann went there.",
            "Rome is old. … Ann went there.",
        ),
        ("# Title\n\nThen **Ann** saw\nold Rome\n\nNext", "Then Ann saw old Rome"),
        ("<h1>Title</h1><p>Ann &amp; Bo saw <b>Rome</b>.</p>", "Ann & Bo saw Rome."),
        pytest.param("!(" * 20_000 + " Hi. Ann saw Rome.", "Ann saw Rome.", id="long run"),
        ("下雨了。Ann去了Rome。很晚了。", "Ann去了Rome。"),
    ],
)
def test_evidence_has_the_sentences_of_both_arguments(tmp_path, text, expected):
    assert get_sentences(tmp_path, make_record(1, text, ("Ann", "saw", "Rome", 1))) == [expected]


def test_text_without_boundaries_is_truncated_around_each_argument(tmp_path):
    padding = "and so on " * 1000
    text = f"{padding}Ann {padding}Rome {padding}"
    (sentence,) = get_sentences(tmp_path, make_record(1, text, ("Ann", "saw", "Rome", 1)))
    assert re.fullmatch("… [a-z ]+Ann[a-z ]+ … [a-z ]+Rome[a-z ]+ …", sentence)
    assert len(sentence) < 4 * MAX_CONTEXT_LENGTH + 10


def test_an_argument_that_consists_of_markup_has_a_sentence(tmp_path):
    record = make_record(1, "<p>Ann left.</p>", ("Ann", "saw", "</p>", 1))
    assert get_sentences(tmp_path, record) == ["Ann left."]


def test_a_long_document_is_segmented_once_and_shares_its_sentences(tmp_path, monkeypatch):
    calls, get_starts = [], evidence_sentences.get_sentence_starts
    monkeypatch.setattr(
        evidence_sentences, "get_sentence_starts", lambda doc: calls.append(1) or get_starts(doc)
    )
    expected = [f"Then P{i}x met Q{i}x." for i in range(300)]
    triples = [(f"P{i}x", relation, f"Q{i}x", 1) for i in range(300) for relation in "ab"]
    sentences = get_sentences(tmp_path, make_record(1, " ".join(expected), *triples))
    assert sentences[::2] == expected and len(calls) == 1
    assert len(set(map(id, sentences))) == len(expected)


def test_csv_has_the_escaped_sentence_of_the_highest_score(tmp_path):
    texts = {"Ann Lee saw Rome.": 0.5, "=1+1 said Ann Lee in Rome.": 0.9, "Ann Lee left Rome.": 0.7}
    records = [
        make_record(1, text, ("Ann Lee", "in", "Rome", score)) for text, score in texts.items()
    ]
    source = write_records(tmp_path / "in.jsonl", records)
    run_command("graph", source, output := tmp_path / "out.csv")
    (row,) = read_table(output)
    assert row["sentence"] == "'=1+1 said Ann Lee in Rome."
    assert [item["sentence"] for item in json.loads(row["evidence"])] == list(texts)
    assert run_command("graph", source, output, "--no-sentences").exit_code == 0
    assert read_table(output)[0]["sentence"] == "" and "said" not in output.read_text("utf-8")


def test_the_documented_dataframe_has_only_strings_and_numbers(blank):
    doc = blank("It rained. Ann lives in Rome.")
    doc._.triples = [Triple(doc[3:4], "lives_in", doc[6:7], 0.5)]
    (line,) = re.findall("^frame = (.*)", (ROOT / "docs/graphs.md").read_text("utf-8"), re.M)
    frame = eval(line, {"pandas": pandas, "KnowledgeGraph": KnowledgeGraph, "docs": [doc, doc]})
    assert frame[["subject", "object", "document", "score", "sentence"]].values.tolist() == [
        ["Ann", "Rome", document, 0.5, "Ann lives in Rome."] for document in (0, 1)
    ]
    assert set(map(str, frame.dtypes)) == {"str", "int64", "float64"}


def make_anaphoric_record():
    text = "<p>Ann sings. Acme grew. It rained.</p><p><b>She</b> joined the firm. Bye.</p>"
    return add_anaphors(make_record(1, text, ("Ann", "works_for", "Acme", 1)), "She", "the firm")


def test_exports_have_the_statement_and_its_offsets(tmp_path):
    record, statement = make_anaphoric_record(), "She</b> joined the firm"
    graph = KnowledgeGraph.from_file(write_records(tmp_path / "in.jsonl", [record]))
    for name in ("out.csv", "out.parquet"):
        graph.write(tmp_path / name)
    csv_item = json.loads(pandas.read_csv(tmp_path / "out.csv")["evidence"][0])[0]
    parquet_item = pandas.read_parquet(tmp_path / "out.parquet")["evidence"][0][0]
    for item in (csv_item, parquet_item, *graph.iter_triple_rows()):
        assert item["sentence"] == "Ann sings. Acme grew. … She joined the firm."
        assert record["text"][item["statement_start"] : item["statement_end"]] == statement
    query = "SELECT ?s ?e WHERE { ?x jere:statementStart ?s; jere:statementEnd ?e }"
    ((start, end),) = graph.to_rdflib().query(query)
    assert record["text"][int(start) : int(end)] == statement


@pytest.mark.parametrize(("start", "end"), [(-1, 2), (5, 4), (5, 999), (78, 78), (0.5, 1)])
def test_invalid_anaphor_is_an_error(tmp_path, start, end):
    record = make_anaphoric_record()
    record["triples"][0]["object"]["anaphor"] = {"start": start, "end": end}
    with pytest.raises(JereError, match="line 1: .*anaphor"):
        get_sentences(tmp_path, record)
