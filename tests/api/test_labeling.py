import json
from pathlib import Path

import pytest
import spacy
from spacy.training import Example

from spacy_jere import JereError, label_texts
from spacy_jere.data.loading import read_corpus
from spacy_jere.data.report import ConversionReport
from spacy_jere.doc.partial import get_unknown_triples
from spacy_jere.doc.teacher import get_teacher
from spacy_jere.inference.labeling.pipeline_teacher import PipelineTeacher

from ..inference.labeling.llm_server import (
    answer_from_corpus,
    make_reply,
    make_triples_reply,
    start_server,
    write_inputs,
)
from ..support import CORPUS, get_text_triples, run_command

pytestmark = pytest.mark.parametrize("head", ["ergm"], indirect=True)


@pytest.fixture(autouse=True)
def inputs(tmp_path, monkeypatch, head):
    monkeypatch.chdir(tmp_path)
    write_inputs(tmp_path)


def run_label(*flags, exit_code=0):
    result = run_command("label", "texts.jsonl", "out.jsonl", *flags)
    assert result.exit_code == exit_code, result.output
    return result.output


def read_records():
    return [json.loads(line) for line in Path("out.jsonl").read_text().splitlines()]


def label_with_replies(replies):
    with start_server() as server:
        server.respond = lambda text: replies.get(text) or answer_from_corpus(text)
        run_label("--schema", "schema.yml", *server.get_flags())


def test_a_pipeline_labels_the_passages_of_a_document(saved, blank, capfd):
    Path("book.md").write_text("\n\n".join(CORPUS).replace("Rome", "**Rome**"))
    result = label_texts("book.md", "out.jsonl", teacher=saved)
    assert capfd.readouterr() == ("", "")
    assert (result.text_count, result.triple_count) == (8, 8)
    docs = read_corpus(blank, Path("out.jsonl"))
    assert {doc.text: get_text_triples(doc) for doc in docs} == {
        text: set(triples) for text, triples in CORPUS.items()
    }
    assert set(map(get_teacher, docs)) == {f"pipeline:{saved.name}"}
    assert (read_records()[1]["id"], read_records()[1]["doc_id"]) == ("book.md#2", "book.md")


def test_a_pipelines_triples_below_the_threshold_are_doubtful(saved):
    run_label("--teacher", saved, "--threshold", 1)
    record = read_records()[0]
    assert not record["triples"] and record["doubtful"][0]["relation"] == "lives_in"
    assert 0.5 <= record["doubtful"][0]["score"] < 1


def test_a_schema_selects_a_pipelines_relations(saved):
    Path("schema.yml").write_text("[born_in, owns]")
    assert "owns" in run_label("--teacher", saved, "--schema", "schema.yml", exit_code=1)
    Path("schema.yml").write_text("[born_in]")
    run_label("--teacher", saved, "--schema", "schema.yml")
    assert [t["relation"] for r in read_records() for t in r["triples"]] == ["born_in"] * 2


def test_an_interruption_inside_a_document_resumes(saved, monkeypatch):
    monkeypatch.setattr(PipelineTeacher, "chunk_size", 3)
    write_inputs(Path(), ["\n\n".join(CORPUS)])

    def interrupt(progress):
        if progress.document_count:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        label_texts("texts.jsonl", "out.jsonl", teacher=saved, on_progress=interrupt)
    assert "is incomplete" in run_command("check", "out.jsonl").output
    assert "Resuming after 3 texts" in run_label("--teacher", saved)
    assert [record["text"] for record in read_records()] == list(CORPUS)


def test_another_teacher_or_file_is_replaced_only_by_force(saved):
    Path("out.jsonl").write_text("mine")
    assert "--force" in run_label("--teacher", saved, exit_code=1)
    run_label("--teacher", saved, "--force")
    output = run_label("--teacher", saved, "--threshold", 0.9, exit_code=1)
    assert "different teacher, schema" in output
    assert run_command("extract", saved, "texts.jsonl", "out.jsonl").exit_code == 1


def test_unreadable_records_are_rejected(saved):
    write_inputs(Path(), ["Ann lives in Rome.", None, " "])
    output = run_label("--teacher", saved, exit_code=3)
    assert "texts: 1;" in output and "documents without words: 1" in output
    assert json.loads(Path("out.jsonl.rejects").read_text())["place"] == "texts.jsonl, line 2"


def test_standard_output_has_only_records(saved):
    result = run_command("label", "texts.jsonl", "-", "--teacher", saved, "--limit", 2)
    assert [json.loads(line)["id"] for line in result.stdout.splitlines()] == [0, 1]


def test_the_other_commands_read_the_labels(saved, blank, caplog):
    label_with_replies({"Thanks, see you tomorrow.": make_triples_reply([("you", "x", "Rome")])})
    for command in (
        "convert out.jsonl out.spacy",
        "convert out.jsonl tasks.jsonl --to prodigy",
        "check out.jsonl",
        "graph out.jsonl graph.csv",
        "render out.jsonl page.html",
    ):
        result = run_command(*command.split())
        assert result.exit_code == 0 and "align" not in result.output, result.output
    assert "Rome" in Path("graph.csv").read_text() and "Rome" in Path("page.html").read_text()
    report = ConversionReport()
    docs = read_corpus(blank, Path("out.spacy"), report=report)
    assert [len(get_unknown_triples(doc)) for doc in docs] == [0, 0, 0, 0, 0, 0, 1, 0]
    assert report.kept == report.unique == 8
    assert run_command("evaluate", saved, "out.spacy").exit_code == 0
    assert "agreement with llm:mock" in caplog.text


@pytest.mark.parametrize(
    ("reply", "is_masked"),
    [
        (make_triples_reply([]), False),
        (make_triples_reply([("Ann", "resides_in", "Rome")]), True),
        (make_triples_reply([("Ann", "lives_in", "Roma")]), True),
        (make_reply('{"triples": [', "length"), True),
    ],
)
def test_only_a_clean_reply_makes_a_missing_triple_a_negative(saved, reply, is_masked):
    label_with_replies({"Ann lives in Rome.": reply})
    nlp = spacy.load(saved)
    doc = read_corpus(nlp, Path("out.jsonl"))[0]
    losses = nlp.update([Example(nlp.make_doc(doc.text), doc)], sgd=False)
    assert (losses["triple_extractor"] < 0.5) == is_masked


def test_a_mask_that_does_not_match_its_text_is_an_error(blank):
    label_with_replies({"Ann lives in Rome.": make_triples_reply([("Ann", "x", "Rome")])})
    Path("edited.jsonl").write_text(json.dumps(read_records()[0] | {"text": "Ann is here."}))
    with pytest.raises(JereError, match=r"line 1: text\[13:17\] is not 'Rome'"):
        read_corpus(blank, Path("edited.jsonl"))
