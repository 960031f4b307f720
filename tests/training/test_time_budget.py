import json
from pathlib import Path

import pytest
import spacy

from spacy_jere import JereError, init_config, train_model
from spacy_jere.training import defaults, events, throughput
from spacy_jere.training.configs import TrainingOptions
from spacy_jere.training.defaults import EncoderProfile
from spacy_jere.training.time_budget import apply_time_budget

from ..support import run_command, write_jsonl

ENCODERS = (
    EncoderProfile("large", 100_000_000),
    EncoderProfile("medium", 40_000_000),
    EncoderProfile("small", 10_000_000),
)
TOKEN_COUNTS = [30] * 1000  # an epoch takes 462, 192 and 57 seconds
measure_parameter_seconds = throughput.measure_parameter_seconds


@pytest.fixture(autouse=True)
def use_fixed_estimates(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(defaults, "_ENGLISH_ENCODERS", ENCODERS)
    monkeypatch.setattr(throughput, "measure_parameter_seconds", lambda: 1e-10)


@pytest.fixture
def train_with_local_encoders(bert, roberta, monkeypatch):
    profiles = (EncoderProfile(roberta, 100_000_000), EncoderProfile(bert, 10_000_000))
    monkeypatch.setattr(defaults, "_ENGLISH_ENCODERS", profiles)
    write_jsonl(Path("in.jsonl"))

    def train_until(last_step=None, **options):
        received = []

        def record_event(event):
            received.append(event)
            if event == events.StepCompleted(last_step):
                raise KeyboardInterrupt

        try:
            train_model("in.jsonl", "model", epochs=2, gpu=-1, on_event=record_event, **options)
        except KeyboardInterrupt:
            assert last_step
        return {type(event): event for event in received}

    return train_until


@pytest.mark.parametrize(
    ("options", "encoder", "epochs"),
    [
        ({}, "medium", 15),
        ({"time_budget": 600}, "large", 15),
        ({"time_budget": 70}, "large", 9),
        ({"time_budget": 20}, "small", 15),
        ({"time_budget": 0.1}, "small", 2),
        ({"epochs": 5}, "large", 5),
        ({"epochs": 100}, "small", 100),
        ({"encoder": "large", "time_budget": 30}, "large", 3),
        ({"encoder": "other"}, "other", None),
    ],
)
def test_best_encoder_that_fits_is_selected(blank, options, encoder, epochs):
    selected, _ = apply_time_budget(blank, TrainingOptions(**options), TOKEN_COUNTS, on_gpu=False)
    assert (selected.encoder, selected.epochs) == (encoder, epochs)


def test_fine_tuning_fits_only_the_epochs(saved):
    options = TrainingOptions(start_from=str(saved), time_budget=2)
    selected, selection = apply_time_budget(spacy.load(saved), options, TOKEN_COUNTS, on_gpu=False)
    assert selected.encoder is None and 2 <= selected.epochs < 15 and selection["seconds"] <= 120


def test_gpu_ignores_the_budget_with_a_warning(blank, caplog):
    options = TrainingOptions(time_budget=1)
    assert apply_time_budget(blank, options, TOKEN_COUNTS, on_gpu=True) == (options, None)
    assert "only to training on a CPU" in caplog.text


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"time_budget": 0}, "positive number"),
        ({"time_budget": float("nan")}, "positive number"),
        ({"time_budget": 5}, "Pass --data"),
        ({"time_budget": 5, "data": "in.jsonl", "encoder": "other"}, "no estimate for the encoder"),
    ],
)
def test_invalid_budget_is_rejected(options, message):
    write_jsonl(Path("in.jsonl"))
    with pytest.raises(JereError, match=message):
        init_config("my.cfg", gpu=-1, **options)


def test_selection_survives_a_different_measurement(
    train_with_local_encoders, bert, roberta, monkeypatch
):
    assert train_with_local_encoders(last_step=1)[events.TrainingPlan].encoder == roberta
    monkeypatch.setattr(throughput, "measure_parameter_seconds", lambda: 1.0)
    assert events.RunResumed in train_with_local_encoders()
    assert events.TrainingStarted not in train_with_local_encoders()
    received = train_with_local_encoders(time_budget=30)
    assert received[events.TrainingPlan].encoder == bert
    assert received[events.TimeEstimated].better_encoder == roberta


def test_run_without_a_selection_resumes_with_the_smallest_encoder(train_with_local_encoders, bert):
    train_with_local_encoders(last_step=1, encoder=bert)
    assert json.loads(Path("model/run.json").read_bytes()).keys() == {"recipe"}
    assert events.RunResumed in train_with_local_encoders()


def test_train_prints_the_encoder_and_the_expected_time(train_with_local_encoders, bert, roberta):
    arguments = ["--epochs", 1, "--time-budget", 0.005, "--gpu", -1]
    output = run_command("train", "in.jsonl", "model", *arguments).stdout
    assert "Expected training time: about 1 min, for a --time-budget of 0.005 min" in output
    assert f"{roberta} is more accurate" in output and f"encoder {bert}" in output


def test_measurement_is_within_the_range_of_real_processors():
    operations_per_second = 6 / measure_parameter_seconds()
    assert 1e7 < operations_per_second < 1e14
