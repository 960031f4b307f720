import json
import re

import pytest
import spacy
from spacy.tokens import DocBin
from typer.testing import CliRunner

from spacy_jere.cli import app

from ..support import CORPUS, get_text_triples, make_docs, run_command, run_python, write_jsonl

PARTLY_ALIGNED_CORPUS = CORPUS | {"Hello there.": [("Ann", "lives_in", "Rome")]}


@pytest.fixture(autouse=True)
def use_temporary_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_convert_reports_kept_and_unaligned_triples(blank, tmp_path):
    result = run_command(
        "convert", write_jsonl(tmp_path / "in.jsonl", PARTLY_ALIGNED_CORPUS), "new/out.spacy"
    )
    assert result.exit_code == 0
    assert "kept 8 of 9 unique triples" in result.output
    assert "in.jsonl, line 9: cannot align ('Ann', 'lives_in', 'Rome')" in result.output
    docs = DocBin().from_disk("new/out.spacy").get_docs(blank.vocab)
    *aligned_docs, unaligned_doc = docs
    assert [get_text_triples(doc) for doc in aligned_docs] == [*map(set, CORPUS.values())]
    assert unaligned_doc._.triples is None


def test_a_failed_conversion_keeps_the_earlier_output(tmp_path):
    source = write_jsonl(tmp_path / "in.jsonl")
    source.write_text(source.read_text() + "{broken")
    (tmp_path / "out.spacy").write_text("earlier")
    result = run_command("convert", source, "out.spacy", "--force")
    assert result.exit_code == 1 and "line 9" in result.output
    assert (tmp_path / "out.spacy").read_text() == "earlier"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.jsonl", "out.spacy"]


@pytest.mark.parametrize("data", ["in.jsonl", "in.spacy"])
def test_evaluate_counts_every_gold_triple(saved, tmp_path, data):
    run_command(
        "convert",
        write_jsonl(tmp_path / "in.jsonl", PARTLY_ALIGNED_CORPUS | {"": [("a", "b", "c")]}),
        "in.spacy",
    )
    result = run_command("evaluate", saved, data, "--output", "scores.json")
    scores = json.loads((tmp_path / "scores.json").read_text())
    assert (scores["match"], scores["gold"], scores["correct"]) == ("text", 10, 8)
    assert scores["triples_r"] == pytest.approx(0.8) and "Recall 80.0" in result.output


@pytest.mark.parametrize("option", ["--threshold={}", "--set=threshold={}"])
def test_evaluate_takes_a_threshold(saved, head, tmp_path, option):
    data, nlp = write_jsonl(tmp_path / "in.jsonl"), spacy.load(saved)
    predicted, correct = {}, {}
    for threshold in (0.0, 0.5, 1.0):
        output = run_command("evaluate", saved, data, option.format(threshold)).output
        counts = re.search(r"8 gold triples, ([\d,]+) predicted, (\d+) correct", output).groups()
        predicted[threshold], correct[threshold] = (int(n.replace(",", "")) for n in counts)
        # A toy model's scores depend on the CPU, so the exact counts come from the pipeline.
        nlp.get_pipe("triple_extractor").threshold = threshold
        triples = [get_text_triples(doc) for doc in nlp.pipe(CORPUS)]
        matches = map(set.intersection, triples, CORPUS.values())
        assert predicted[threshold] == sum(map(len, triples))
        assert correct[threshold] == sum(map(len, matches))
    assert predicted[0.0] >= predicted[0.5] == 8 > predicted[1.0]
    # VRT's decoding steps do not depend on the threshold, so it may have no further triples.
    assert predicted[0.0] > 8 or head == "vrt"
    assert correct[0.0] == correct[0.5] == 8 and correct[1.0] == predicted[1.0]


def test_evaluate_prints_the_analyses_and_plots_the_sweep(saved, tmp_path):
    result = run_command(
        "evaluate", saved, write_jsonl(tmp_path / "in.jsonl"), "--plot", "new/sweep.svg"
    )
    rows = [" ".join(line.split()) for line in result.output.splitlines()]
    for start in ("EPO 1 2 2", "2 2 4 4", "subject_object 7 7", "lives_in 2 2"):
        assert f"{start} 100.0 100.0 100.0" in rows
    assert f"0.50 8 8 100.0 100.0 100.0 {'#' * 25}" in rows
    assert "Precision" in (tmp_path / "new" / "sweep.svg").read_text()


def test_evaluate_scores_unseen_triples_and_fact_free_texts(saved, tmp_path):
    train = write_jsonl(tmp_path / "train.jsonl", dict(list(CORPUS.items())[:2]))
    data = write_jsonl(tmp_path / "in.jsonl", PARTLY_ALIGNED_CORPUS | {"Max is his own boss.": []})
    output = " ".join(run_command("evaluate", saved, data, "--train", train).output.split())
    assert "seen 4 3 75.0 unseen 4 4 100.0" in output
    assert "1 of the 3 texts without a gold triple have a predicted one (33.3%)" in output
    assert "Score Predicted Correct Precision" in output


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("convert missing.json out.spacy", "missing.json does not exist"),
        ("convert in.json out.spacy --format word", "no format 'word'"),
        ("convert empty.json out.spacy", "holds no records"),
        ("convert in.json out.json", "ends in .spacy"),
        ("convert in.json in.json/out.spacy", "in.json"),
        ("convert in.json out.spacy --lang zz", "no tokenizer for the language 'zz'"),
        ("evaluate nowhere in.json", "Cannot load the pipeline 'nowhere'"),
        ("evaluate blank:en in.json", "has no triple_extractor"),
        ("evaluate MODEL bare.spacy", "store_user_data"),
        ("evaluate MODEL broken.spacy", "not a whole DocBin"),
        ("evaluate MODEL in.json --output in.json", "is the input"),
        ("evaluate MODEL in.json --threshold 2", "must be in [0, 1]"),
        ("evaluate MODEL in.json --plot sweep.doc", "ends in .png or .svg"),
        ("evaluate MODEL in.json --set window", "Cannot parse --set window"),
        ("evaluate MODEL in.json --set window=2", "window must be at least 8"),
        ("evaluate MODEL in.json --set model.color=2", "color"),
        ("evaluate MODEL in.json --set no.such=2", "Cannot apply --set no.such"),
        ("evaluate MODEL in.json --gpu 99", "no GPU 99"),
    ],
)
def test_invalid_input_gets_an_error_message(blank, saved, tmp_path, arguments, message):
    write_jsonl(tmp_path / "in.json")
    (tmp_path / "empty.json").write_text("[]")
    (tmp_path / "broken.spacy").write_text("cut")
    DocBin(docs=make_docs(blank, CORPUS)).to_disk("bare.spacy")
    result = run_command(*(saved if part == "MODEL" else part for part in arguments.split()))
    assert result.exit_code == 1 and message in result.output
    assert not (tmp_path / "out.spacy").exists()


def test_the_package_runs_as_a_module():
    assert "convert" in run_python("-m", "spacy_jere", "--help")


def test_a_console_without_unicode_gets_escapes(tmp_path):
    source = write_jsonl(tmp_path / "in.jsonl", {"Hello": [("Łódź", "in", "Hello")]})
    result = CliRunner(charset="cp1252").invoke(app, ["convert", str(source), "out.spacy"])
    assert result.exit_code == 0 and "\\u0141" in result.output


def test_evaluate_lists_ten_unknown_relations_and_counts_the_rest(saved, tmp_path):
    triples = [("Ann", f"relation_{index:02}", "Rome") for index in range(12)]
    data = write_jsonl(tmp_path / "in.jsonl", {"Ann lives in Rome.": triples})
    assert "relation_09, and 2 more" in run_command("evaluate", saved, data).output
