import json
from pathlib import Path

import pytest
import spacy

from spacy_jere import JereError, train_model
from spacy_jere.api import distillation
from spacy_jere.data.io.docbin import read_docbin
from spacy_jere.doc.partial import get_unknown_triples
from spacy_jere.doc.teacher import get_teacher
from spacy_jere.inference.labeling.pipeline_teacher import PipelineTeacher
from spacy_jere.training import events

from ..inference.labeling.llm_server import (
    answer_from_corpus,
    make_error,
    make_reply,
    make_triples_reply,
    start_server,
    write_inputs,
)
from ..support import CORPUS, run_command, write_jsonl

RAW_TEXTS = ["Eva lives in Rome.", "Ann lives in Oslo.", "Max lives in Graz.", "It is cold."]


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_inputs(tmp_path)
    with start_server() as server:
        yield server


@pytest.fixture
def train_from_texts(server, bert):
    def run_train(*flags, exit_code=0):
        flags = ["--schema", "schema.yml", "--encoder", bert, "--epochs", 1, *flags]
        result = run_command("train", "texts.jsonl", "model", *server.get_flags(), *flags)
        assert result.exit_code == exit_code, result.output
        return result.output

    return run_train


def read_saved_split(name):
    return list(read_docbin(Path(f"model/corpus/{name}.spacy"), spacy.blank("en").vocab))


def read_label_texts():
    return [
        json.loads(line)["text"] for line in Path("model/labels.jsonl").read_text().splitlines()
    ]


def test_raw_texts_train_a_model_whose_scores_are_called_agreement(server, train_from_texts):
    output = train_from_texts()
    assert "Best agreement with the teacher" in output and "not accuracy" in output
    assert "requests: 8; prompt tokens: 800" in output and "Student" not in output
    assert read_label_texts() == list(CORPUS)
    assert "lives_in" in spacy.load("model/model-best").get_pipe("triple_extractor").labels

    Path("model/labels.jsonl").write_text("corrected")
    assert "was already trained" in train_from_texts()
    assert Path("model/labels.jsonl").read_text() == "corrected"
    assert "Moved the earlier run" in train_from_texts("--seed", 1)
    assert read_label_texts() == list(CORPUS)
    assert len(server.requests) == len(CORPUS)


def test_gold_dev_scores_both_models_and_is_not_trained_on(server, train_from_texts):
    gold = {
        "Ann lives in Rome.": [("Ann", "lives_in", "Rome")],
        "Intro\n\n**Eva** lives in Graz.": [
            ("Eva", "lives_in", "Graz"),
            ("Eva", "born_in", "Graz"),
        ],
    }
    write_jsonl(Path("dev.jsonl"), gold)
    server.respond = lambda text: (
        make_triples_reply([("Eva", "lives_in", "Graz")])
        if text == "Eva lives in Graz."
        else answer_from_corpus(text)
    )
    output = train_from_texts("--dev", "dev.jsonl")
    assert ["Teacher", "100.0", "66.7", "80.0"] in map(str.split, output.splitlines())
    assert "Student" in output and "agreement" not in output
    assert "texts that overlap the gold: 1" in output
    assert {doc.text for doc in read_saved_split("train")} == CORPUS.keys() - gold.keys()


def test_a_failed_labeling_resumes_and_a_higher_limit_only_adds_texts(server, train_from_texts):
    server.respond = lambda t: (
        make_error(401) if len(server.requests) > 3 else answer_from_corpus(t)
    )
    train_from_texts("--limit", 6, "--concurrency", 1, exit_code=1)
    assert not Path("model").exists()
    del server.requests[3:]
    server.respond = answer_from_corpus
    assert "Labeling 6 of 8 passages" in train_from_texts("--limit", 6)
    assert len(read_label_texts()) == 6
    train_from_texts("--limit", 7)
    assert sorted(server.list_texts()) == sorted(read_label_texts())


def test_fine_tuning_calls_the_scores_on_earlier_labels_agreement(train_from_texts):
    train_from_texts()
    write_jsonl(Path("gold.jsonl"), {"Ann owns Acme.": [("Ann", "owns", "Acme")]})
    flags = ["--dev", "gold.jsonl", "--from", "model", "--epochs", 1]
    result = run_command("train", "gold.jsonl", "tuned", *flags)
    assert "scores are agreement with llm:mock" in result.output


def test_masks_reach_the_training_corpus(server, train_from_texts):
    replies = {
        "Ann lives in Rome.": make_reply('{"triples": [', "length"),
        "Thanks, see you tomorrow.": make_triples_reply([("you", "born_in", "Paris")]),
    }
    server.respond = lambda text: replies.get(text) or answer_from_corpus(text)
    train_from_texts()
    docs = {doc.text: doc for doc in read_saved_split("train") + read_saved_split("dev")}
    assert docs.keys() == CORPUS.keys() - {"Ann lives in Rome."}
    ((subject, relation, object_),) = get_unknown_triples(docs["Thanks, see you tomorrow."])
    assert (subject.text, relation, object_) == ("you", "born_in", None)


@pytest.mark.parametrize("data", ["texts", "texts.jsonl"])
def test_raw_texts_without_a_schema_get_a_hint(server, data):
    Path("texts").mkdir()
    Path("texts/a.txt").write_text("Ann lives in Rome.")
    with pytest.raises(JereError, match="--schema"):
        train_model(data, "model")


def test_labels_without_a_triple_are_an_error(server, train_from_texts):
    server.respond = lambda _: make_triples_reply([])
    assert "found no triple in 8 texts" in train_from_texts(exit_code=1)


def test_a_foreign_labeling_directory_is_not_used(server, train_from_texts):
    write_jsonl(Path("model.labeling/labels.jsonl"))
    assert "has other content" in train_from_texts(exit_code=1)
    assert not server.requests


@pytest.mark.parametrize("head", ["ergm"], indirect=True)
def test_distillation_adds_the_labels_to_the_gold(saved, bert, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_jsonl(tmp_path / "gold.jsonl")
    Path("raw.txt").write_text("\n\n".join([*RAW_TEXTS, *list(CORPUS)[:5]]))
    result = train_model(
        "gold.jsonl", "model", unlabeled="raw.txt", teacher=saved, encoder=bert, epochs=1
    )
    train_docs, dev_docs = read_saved_split("train"), read_saved_split("dev")
    assert [doc.text for doc in train_docs if get_teacher(doc)] == RAW_TEXTS
    assert {doc.text for doc in train_docs + dev_docs if not get_teacher(doc)} == CORPUS.keys()
    assert not any(map(get_teacher, dev_docs)) and not result.is_agreement
    assert result.labeling.counts["texts_that_overlap_the_gold"] == 5
    assert result.teacher_scores.f1 == 1


@pytest.mark.parametrize("head", ["ergm"], indirect=True)
def test_unlabeled_texts_train_a_teacher_on_the_students_gold(saved, bert, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_jsonl(tmp_path / "gold.jsonl")
    Path("raw.txt").write_text("\n\n".join(RAW_TEXTS))
    monkeypatch.setattr("spacy_jere.training.defaults._MAX_EPOCHS", 2)
    monkeypatch.setattr(distillation, "choose_encoder", lambda lang, on_gpu: bert)
    received, teacher_paths = [], []

    def create_teacher(path, schema):  # two epochs of a tiny encoder would label no triple
        teacher_paths.append(path)
        return PipelineTeacher(saved, schema)

    monkeypatch.setattr(distillation, "PipelineTeacher", create_teacher)
    options = {"unlabeled": "raw.txt", "epochs": 1, "on_event": received.append}
    result = train_model("gold.jsonl", "model", **options)
    assert [e.epochs for e in received if isinstance(e, events.TrainingPlan)] == [2, 1]
    assert teacher_paths == [Path("model.labeling/teacher/model-best")]
    teacher_dev = Path("model.labeling/teacher/corpus/dev.spacy")
    assert teacher_dev.read_bytes() == Path("model/corpus/dev.spacy").read_bytes()

    received.clear()
    result = train_model("gold.jsonl", "model", **options)
    assert result.was_cached and result.labeling.resumed_text_count == len(RAW_TEXTS)
    assert not any(isinstance(event, events.TrainingStarted) for event in received)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"limit": 5}, "--limit applies only to raw texts"),
        ({"base_url": "http://127.0.0.1"}, "--base-url applies only to the llm teacher"),
        ({"schema": "schema.yml", "teacher_encoder": "x"}, "--teacher-encoder applies only"),
        ({"schema": "schema.yml", "limit": 0}, "limit must be at least 1"),
        ({"teacher": "local"}, "--schema"),
        ({"teacher": "missing.csv"}, "'missing.csv' does not exist"),
        ({"unlabeled": "missing"}, "missing does not exist"),
    ],
)
def test_invalid_options_write_nothing(server, options, message):
    with pytest.raises(JereError, match=message):
        train_model("texts.jsonl", "model", **options)
    assert sorted(path.name for path in Path().iterdir()) == ["schema.yml", "texts.jsonl"]
