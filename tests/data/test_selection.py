import json

import pytest

from spacy_jere import JereError, Triple
from spacy_jere.api.conversion import convert_annotations
from spacy_jere.data.io.docbin import write_docbin
from spacy_jere.data.loading import read_corpus
from spacy_jere.data.selection import selector
from spacy_jere.data.selection.confidence import compute_confidence
from spacy_jere.data.writers.registry import TOOLS
from spacy_jere.doc.teacher import set_teacher
from spacy_jere.pipeline.loading import load_pipeline
from spacy_jere.training.runs import RunDirectory

from ..support import CORPUS, make_docs, make_record, run_command, write_jsonl, write_records

SCHEMA = "relations:\n  owns: {subject: person, object: organization}\n"


def write_scores(path, scores):
    """Write `extract` output with a triple between the first two words, unless its score is 0."""
    records = []
    for text, score in scores.items():
        subject, object_, *_ = text.split()
        records.append(make_record(1, text, *[(subject, "r", object_, score)] * bool(score)))
    return write_records(path, records)


def select_scores(source, count, **options):
    """Return the task-level score of each selected text, in order."""
    output = source.with_name("tasks.jsonl")
    convert_annotations(source, output, to="prodigy", select=count, **options)
    tasks = map(json.loads, output.read_text("utf-8").splitlines())
    return {task["text"]: task["meta"]["score"] for task in tasks}


@pytest.mark.parametrize(
    ("scores", "threshold", "expected"),
    [([], 0.5, None), ([0.2], 0.2, 0.5), ([0.1, 0.6], 0.2, 0.75**2), ([1], 1, 0.5), ([1], 0, 1)],
)
def test_confidence_is_lowest_at_the_threshold(blank, scores, threshold, expected):
    doc = blank("Ann met Bo")
    doc._.triples = [Triple(doc[:1], f"r{score}", doc[2:], score) for score in scores]
    assert compute_confidence(doc, threshold) == pytest.approx(expected)


def test_uncertain_texts_come_first_and_a_near_duplicate_is_deferred(tmp_path):
    scores = {
        "Ann Rome lives happily today": 0.99,
        "Bo Acme works hard daily": 0.55,
        "Bo Acme works hard daily too": 0.56,
        "Eva Lima born early": 0.7,
    }
    selected = select_scores(write_scores(tmp_path / "in.jsonl", scores), 2)
    assert [*selected.items()] == [("Bo Acme works hard daily", 0.55), ("Eva Lima born early", 0.7)]


def test_a_text_without_triples_is_uncertain_if_it_resembles_texts_with_triples(tmp_path):
    scores = {f"Ann{i} Acme{i} founded company": 0.99 for i in range(5)}
    scores |= {"Kim Zeta founded company": 0, "Rain fell yesterday": 0}
    selected = select_scores(write_scores(tmp_path / "in.jsonl", scores), 9)
    assert next(iter(selected)) == "Kim Zeta founded company" and len(selected) == 7
    assert selected["Kim Zeta founded company"] < 0.8 and selected["Rain fell yesterday"] == 1


def test_a_doubtful_triple_of_a_teacher_makes_its_text_uncertain(tmp_path):
    records = [make_record(1, f"{name} saw Rome", (name, "r", "Rome", 0.9)) for name in "ABC"]
    records = [record | {"teacher": "local", "doubtful": []} for record in records]
    records[1] |= {"doubtful": records[1]["triples"], "triples": []}
    assert select_scores(write_records(tmp_path / "in.jsonl", records), 1) == {"B saw Rome": 0.5}


@pytest.mark.parametrize("name", ["in.txt", "in.jsonl"])
def test_novelty_selects_where_no_text_has_a_score(blank, tmp_path, name):
    texts = [f"Shares rose sharply by {i} points" for i in range(20)] + ["Rain fell yesterday"]
    source = write_scores(tmp_path / name, dict.fromkeys(texts, 0))
    if name == "in.txt":
        source.write_text("\n".join(texts))
    selected = select_scores(source, 2)
    assert len(selected) == 2 and "Rain fell yesterday" in selected
    with pytest.raises(JereError, match="all 2 texts are unannotated"):
        read_corpus(blank, tmp_path / "tasks.jsonl")


def test_a_bounded_shortlist_keeps_the_least_confident_texts(tmp_path, monkeypatch):
    monkeypatch.setattr(selector, "_MIN_SHORTLIST_SIZE", 1)
    scores = {f"Ann{i} Acme{i}": 0.6 if i == 77 else 0.9 for i in range(200)}
    assert select_scores(write_scores(tmp_path / "in.jsonl", scores), 1) == {"Ann77 Acme77": 0.6}


def test_excluded_and_duplicate_texts_are_skipped_and_counted(tmp_path):
    scores = {"Ann Rome": 0.5, "Bo Acme": 0.6, "BO  ACME": 0.6, "Eva Lima": 0.9}
    source = write_scores(tmp_path / "in.jsonl", scores)
    gold = write_jsonl(tmp_path / "gold.jsonl", {"ann rome": []})
    arguments = "convert", source, tmp_path / "out.json", "--to=label-studio", "--select=5"
    for _ in range(2):  # the second run replaces the output of the first
        output = run_command(*arguments, "--exclude", gold).output
        assert "already annotated: 1; duplicate texts: 1" in output
    assert "2 tasks, 2 triples, selected from 2 texts" in output
    tasks = json.loads((tmp_path / "out.json").read_text("utf-8"))
    assert [task["predictions"][0]["score"] for task in tasks] == [0.6, 0.9]


def test_the_submitted_tasks_of_the_source_are_skipped(tmp_path):
    tasks = [
        {"data": {"text": "Ann left."}, "annotations": [{"result": []}]},
        {"data": {"text": "Bo left."}, "annotations": []},
    ]
    (source := tmp_path / "export.json").write_text(json.dumps(tasks))
    assert list(select_scores(source, 5)) == ["Bo left."]


def test_a_docbin_of_predictions_is_not_taken_for_gold(blank, tmp_path):
    docs = make_docs(blank, CORPUS)
    write_docbin(source := tmp_path / "in.spacy", docs)
    with pytest.raises(JereError, match="no text to select .*already annotated: 8"):
        select_scores(source, 1)
    docs[0]._.triples = [docs[0]._.triples[0]._replace(score=0.5)]
    write_docbin(source, docs)
    assert select_scores(source, 1) == {docs[0].text: 0.5}


def test_a_model_scores_candidates_below_its_threshold_and_skips_its_gold(blank, saved, tmp_path):
    nlp = load_pipeline(saved, threshold=1.0)
    (run_path := tmp_path / "run").mkdir()
    nlp.to_disk(run_path / "model-best")
    gold_doc, teacher_doc, *_ = make_docs(blank, CORPUS)
    set_teacher(teacher_doc, "local")
    (split_path := RunDirectory(run_path).get_split_path("train")).parent.mkdir()
    write_docbin(split_path, [gold_doc, teacher_doc])
    (source := tmp_path / "new.txt").write_text("\n".join(CORPUS))
    selected = select_scores(source, 9, model=run_path / "model-best")
    assert selected.keys() == CORPUS.keys() - {gold_doc.text}
    assert selected[teacher_doc.text] < 0.5 and selected["Thanks, see you tomorrow."] == 1
    assert '"head_span"' not in (tmp_path / "tasks.jsonl").read_text()


def test_prodigy_keeps_a_score_field_of_the_source(tmp_path):
    record = make_record(1, "Ann Rome", ("Ann", "r", "Rome", 0.6)) | {"meta": {"score": "A"}}
    select_scores(write_records(tmp_path / "in.jsonl", [record]), 1)
    meta = json.loads((tmp_path / "tasks.jsonl").read_text())["meta"]
    assert meta == {"id": 1, "score": 0.6, "source_score": "A"}


@pytest.mark.parametrize(
    ("name", "schema", "expected"),
    [
        ("prodigy", SCHEMA, "--label owns --span-label organization,person"),
        ("prodigy", "[owns, likes]", "--label likes,owns --span-label UNTYPED"),
        ("label-studio", SCHEMA, '<Relation value="owns" />'),
        ("label-studio", SCHEMA, '<Label value="person" />'),
    ],
)
def test_a_schema_sets_up_the_labels_for_raw_texts(blank, tmp_path, name, schema, expected):
    (source := tmp_path / "new.txt").write_text("Ann owns Acme.\nHello.")
    (tmp_path / "schema.yml").write_text(schema)
    output = tmp_path / f"tasks{TOOLS[name].suffix}"
    result = run_command(
        "convert", source, output, "--to", name, "--schema", tmp_path / "schema.yml"
    )
    assert expected in result.output
    with pytest.raises(JereError, match="all 2 texts are unannotated"):
        read_corpus(blank, output)


def test_extract_output_without_triples_is_not_exported_as_a_negative_example(blank, tmp_path):
    source = write_scores(tmp_path / "in.jsonl", {"Ann Rome": 0.9, "Rain fell": 0})
    output = convert_annotations(source, tmp_path / "tasks.jsonl", to="prodigy").output
    assert [doc._.triples is None for doc in read_corpus(blank, output)] == [False, True]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"select": 0}, "select must be at least 1"),
        ({"select": 1, "to": None}, "Pass --to"),
        ({"schema": "schema.yml", "to": None}, "Pass --to"),
        ({"exclude": "gold.jsonl"}, "Pass --select"),
        ({"select": 1, "exclude": "gold.jsonl"}, "gold.jsonl does not exist"),
        ({"select": 1, "exclude": "tasks.jsonl", "force": True}, "is the input"),
        ({"schema": "schema.yml"}, "schema.yml is not a file"),
    ],
)
def test_invalid_options_write_nothing(tmp_path, monkeypatch, options, message):
    monkeypatch.chdir(tmp_path)
    source = write_jsonl(tmp_path / "in.jsonl")
    with pytest.raises(JereError, match=message):
        convert_annotations(source, "tasks.jsonl", **{"to": "prodigy"} | options)
    assert list(tmp_path.iterdir()) == [source]
