import json
import shutil

import pytest
import spacy

from spacy_jere import JereError
from spacy_jere.api.evaluation import evaluate_model
from spacy_jere.data.io.docbin import write_docbin
from spacy_jere.evaluation.results import RecallScore, Scores

from ..support import CORPUS, make_docs, run_command, write_jsonl

GOLD = CORPUS | {"Hello there.": [("Ann", "lives_in", "Oslo")], "Ann lives in Rome.": []}


def test_evaluation_writes_its_files_and_prints_nothing(saved, tmp_path, capfd):
    data = write_jsonl(tmp_path / "in.jsonl")
    names = {"output": "scores.json", "errors": "errors.jsonl", "plot": "sweep.svg"}
    paths = {option: str(tmp_path / name) for option, name in names.items()}
    result = evaluate_model(str(saved), str(data), train=str(data), gpu=-1, **paths)
    assert capfd.readouterr() == ("", "")
    assert result.total == Scores(8, 8, 8) and result.errors == []
    assert result.by_novelty == {"seen": RecallScore(8, 8), "unseen": RecallScore(0, 0)}
    assert result.source == str(data) and result.reports[result.source].kept == 8
    assert json.loads((tmp_path / "scores.json").read_text()) == result.to_dict()
    assert (tmp_path / "errors.jsonl").read_text() == ""
    assert "Precision" in (tmp_path / "sweep.svg").read_text()


def test_a_loaded_pipeline_and_docs_give_the_scores_of_their_paths(blank, saved, tmp_path):
    expected = evaluate_model(saved, write_jsonl(tmp_path / "in.jsonl", GOLD))
    docs = [*make_docs(blank, GOLD), blank("This text is not annotated.")]
    result = evaluate_model(spacy.load(saved), docs)
    assert result.to_dict() == expected.to_dict() | {"unannotated_texts": 1}
    assert (result.total.gold_count, result.total.correct_count) == (8, 7)
    assert (result.by_error["missed"], result.source, result.reports) == (1, None, {})
    assert "(Ann, lives_in, Rome)" in [str(error.predicted) for error in result.errors]


def test_a_threshold_does_not_modify_a_loaded_pipeline(saved):
    nlp = spacy.load(saved)
    extractor = nlp.get_pipe("triple_extractor")
    result = evaluate_model(nlp, make_docs(nlp, CORPUS), threshold=0.95)
    assert result.threshold == 0.95 and result.total == result.by_threshold[0.95]
    assert extractor.threshold == extractor.cfg["threshold"] == 0.5


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"settings": {"window": 128}}, "already a Language"),
        ({"gpu": 0}, "already a Language"),
        ({"threshold": 1.5}, r"threshold must be in \[0, 1\], got 1.5"),
        ({"model": spacy.blank("en")}, "has no triple_extractor"),
        ({"data": []}, "data has no annotated Doc"),
        ({"data": ["in.jsonl"]}, "data must be a path or a sequence of Docs.* str"),
        ({"train": [spacy.blank("en")("Hello")]}, "train has no annotated Doc"),
        ({"output": "same.json", "errors": "same.json"}, "same.json"),
    ],
)
def test_invalid_arguments_raise(trained, tmp_path, monkeypatch, options, message):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(JereError, match=message):
        evaluate_model(**{"model": trained, "data": make_docs(trained, CORPUS), **options})


@pytest.mark.parametrize("name", ["windw", "model.color", "no.such"])
def test_an_unknown_setting_gets_a_one_line_error(saved, name):
    with pytest.raises(JereError, match=f"Cannot apply --set {name} ") as exception_info:
        evaluate_model(saved, [], settings={name: 2})
    assert "\n" not in str(exception_info.value)


def test_seen_texts_and_unscored_relations_are_reported(blank, saved, tmp_path):
    model = shutil.copytree(saved, tmp_path / "run" / "model-best")
    corpus = {
        "Ann lives in Rome.": CORPUS["Ann lives in Rome."],
        "She left.": [("Bo", "left", "X")],
    }
    data = write_jsonl(tmp_path / "in.jsonl", corpus)
    assert evaluate_model(model, data).seen_texts is None
    (model.parent / "corpus").mkdir()
    write_docbin(model.parent / "corpus" / "train.spacy", make_docs(blank, CORPUS | corpus))
    result = evaluate_model(model.parent, data)
    assert result.total == Scores(2, 1, 1) and result.unannotated_text_count == 0
    assert result.to_dict()["seen_texts"] == ["in.jsonl, line 1"]
    assert result.to_dict()["unknown_relations"] == ["left"]
    assert result.to_dict()["untested_relations"] == ["born_in", "located_in", "works_for"]
    assert "trained on 1 of these 2 texts" in run_command("evaluate", model, data).output
