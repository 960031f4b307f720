import pytest
import spacy
from spacy.cli.train import train as spacy_train
from spacy.training.loop import create_evaluation_callback
from spacy.util import load_config

from spacy_jere.data.loading import convert_file
from spacy_jere.pipeline.calibration import Calibration
from spacy_jere.pipeline.extractor import TripleExtractor
from spacy_jere.training import threshold
from spacy_jere.training.runs import RunDirectory
from spacy_jere.training.threshold import fit_threshold, select_threshold, validate_pipeline
from spacy_jere.training.trainer import Trainer

from ..support import CORPUS, ROOT, make_examples, write_jsonl

NAME = "triple_extractor"


@pytest.mark.parametrize(
    ("scores", "gold_count", "min_threshold", "expected"),
    [
        ([0.99] * 10 + [0.01] * 10, 10, 0.01, 0.5),
        ([0.27] * 100 + [0.07] * 100, 100, 0.05, 0.25),
        ([0.99] * 9 + [0.45], 10, 0.05, 0.5),  # within one triple of the best F1
        ([0.9] * 100 + [0.42] * 200, 400, 0.05, 0.4),
        ([0.99] * 10, 10, 0.62, 0.65),
        ([], 0, 0.05, 0.5),
    ],
)
def test_select_threshold(scores, gold_count, min_threshold, expected):
    assert select_threshold(scores, gold_count, min_threshold) == expected


def test_configured_or_frozen_threshold_is_not_fitted(saved, monkeypatch):
    monkeypatch.setattr(threshold, "select_threshold", lambda *_: 0.85)
    configured = spacy.load(saved, config={f"components.{NAME}.threshold": 0.3})
    frozen = spacy.load(saved, config={"training.frozen_components": [NAME]})
    pipelines = [configured, frozen, spacy.load(saved)]
    for nlp in pipelines:
        fit_threshold(nlp, make_examples(nlp, CORPUS))
    assert [nlp.get_pipe(NAME).threshold for nlp in pipelines] == [0.3, 0.5, 0.85]
    assert [bool(nlp.get_pipe(NAME).calibration) for nlp in pipelines] == [False, False, True]


@pytest.mark.parametrize("configured", [None, 0.3])
def test_refitting_ignores_the_earlier_calibration(saved, configured):
    reference_nlp = spacy.load(saved)
    examples = make_examples(reference_nlp, CORPUS | {"Eva lives in Rome.": []})
    fit_threshold(reference_nlp, examples)
    expected = reference_nlp.get_pipe(NAME)
    nlp = spacy.load(saved, config={f"components.{NAME}.threshold": configured})
    nlp.get_pipe(NAME).calibration = Calibration(0.2, -3.0)
    validate_pipeline(nlp, examples, {"triples_f": 1.0})
    assert nlp.get_pipe(NAME).calibration == expected.calibration != Calibration(1.0, 0.0)
    assert nlp.get_pipe(NAME).threshold == (configured or expected.threshold)


def test_frozen_extractor_does_not_affect_the_calibration(saved):
    nlp, reference_nlp = spacy.load(saved), spacy.load(saved)
    nlp.add_pipe(NAME, name="frozen", source=spacy.load(saved)).calibration = Calibration(1.0, 9.0)
    nlp.config["training"]["frozen_components"] = ["frozen"]
    for pipeline in (nlp, reference_nlp):
        fit_threshold(pipeline, make_examples(pipeline, CORPUS | {"Eva lives in Rome.": []}))
    assert nlp.get_pipe(NAME).calibration == reference_nlp.get_pipe(NAME).calibration
    assert nlp.get_pipe("frozen").calibration == Calibration(1.0, 9.0)


@pytest.mark.parametrize(("position", "expected_pass_count"), [("first", 1), ("last", 2)])
def test_validation_equals_fitting_then_evaluating(
    saved, position, expected_pass_count, monkeypatch
):
    nlp, reference_nlp = spacy.load(saved), spacy.load(saved)
    for pipeline in (nlp, reference_nlp):
        ruler = pipeline.add_pipe("entity_ruler", **{position: True})
        ruler.add_patterns([{"label": "PER", "pattern": "Ann"}])
    unseen = {
        "Rome lives in Ann and works for Eva.": [("Rome", "lives_in", "Ann")],
        "Acme was born in Bergen Airport. Max is busy.": [("Acme", "born_in", "Bergen Airport")],
    }
    examples = make_examples(nlp, CORPUS | unseen, types={"Ann": "PER", "Rome": "LOC"})
    for example in examples:
        example.reference.ents = list(example.reference.spans.get("entities", []))
    weights = {"triples_f": 0.7, "ents_f": 0.3, "triples_per_type": None}
    monkeypatch.setattr(threshold, "select_threshold", lambda *_: 0.9)
    fit_threshold(reference_nlp, examples)
    expected_score, expected = create_evaluation_callback(
        reference_nlp, lambda _: examples, weights
    )()

    predicted_docs, predict = [], TripleExtractor.predict
    monkeypatch.setattr(
        TripleExtractor,
        "predict",
        lambda pipe, docs: predicted_docs.extend(docs) or predict(pipe, docs),
    )
    score, scores = validate_pipeline(nlp, examples, weights)

    assert len(predicted_docs) == expected_pass_count * len(examples)
    assert scores | {"speed": 0} == expected | {"speed": 0}
    assert score == expected_score == 0.7 * scores["triples_f"] + 0.3 * scores["ents_f"]
    assert 0 < scores["ents_f"] < 1 and 0 < scores["triples_f"] < 1
    assert nlp.get_pipe(NAME).threshold == 0.9
    assert nlp.evaluate(examples)["triples_f"] == scores["triples_f"]


@pytest.mark.parametrize("use_spacy_train", [True, False])
def test_fitted_threshold_is_saved(head, use_spacy_train, blank, bert, tmp_path, monkeypatch):
    monkeypatch.setattr(threshold, "select_threshold", lambda _, gold_count, __: gold_count / 20)
    convert_file(blank, write_jsonl(tmp_path / "train.jsonl"), tmp_path / "train.spacy")
    dev = dict(list(CORPUS.items())[:3])
    convert_file(blank, write_jsonl(tmp_path / "dev.jsonl", dev), tmp_path / "dev.spacy")
    overrides = {
        **{f"paths.{split}": str(tmp_path / f"{split}.spacy") for split in ("train", "dev")},
        f"components.{NAME}.model.encoder.name": bert,
        "training.max_epochs": 1,
    }
    config = ROOT / "configs" / f"{head}.cfg"
    if use_spacy_train:
        spacy_train(config, tmp_path, overrides=overrides)
    else:
        list(Trainer(load_config(config, overrides), RunDirectory(tmp_path), gpu=-1).run_steps())
    extractor = spacy.load(tmp_path / "model-best").get_pipe(NAME)
    assert extractor.threshold == 0.25 and extractor.calibration
