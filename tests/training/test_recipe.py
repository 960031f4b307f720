import pytest
import spacy
from spacy.cli.train import train as spacy_train
from spacy.util import load_config, load_model_from_config

from benchmarks.workflows.variants import load_recipe
from spacy_jere.data.loading import convert_file
from spacy_jere.pipeline.extractor import TripleExtractor
from spacy_jere.training.batcher import make_batcher
from spacy_jere.training.configs import TrainingOptions, build_config
from spacy_jere.training.schedule import compute_rate_scale

from ..support import ROOT, make_examples, write_jsonl

CONFIGS = ROOT / "configs"


def test_the_config_and_the_factory_have_the_same_defaults():
    nlp = spacy.blank("en")
    nlp.add_pipe("triple_extractor")
    from_config = load_model_from_config(load_config(CONFIGS / "ergm.cfg"), auto_fill=True)
    assert from_config.config["components"] == nlp.config["components"]


def test_vrt_config_has_the_architecture_defaults():
    nlp = spacy.blank("en")
    nlp.add_pipe("triple_extractor", config={"model": {"@architectures": "spacy_jere.VRT.v2"}})
    model = load_config(CONFIGS / "vrt.cfg")["components"]["triple_extractor"]["model"]
    assert nlp.config["components"]["triple_extractor"]["model"] == model | {"encoder": None}


def test_generated_recipe_equals_the_shipped_config(head):
    options = TrainingOptions(head=head, encoder="bert-base-cased")
    configs = (
        build_config(spacy.blank("en"), options, [], on_gpu=False),
        load_config(CONFIGS / f"{head}.cfg"),
    )
    generated, shipped = (
        load_model_from_config(config, auto_fill=True).config.interpolate() for config in configs
    )
    assert generated == shipped


def test_plain_spacy_train_follows_the_schedule(head, blank, bert, tmp_path, monkeypatch):
    convert_file(blank, write_jsonl(tmp_path / "in.jsonl"), tmp_path / "in.spacy")
    scales = []
    finish_update = TripleExtractor.finish_update
    monkeypatch.setattr(
        TripleExtractor,
        "finish_update",
        lambda pipe, sgd: (scales.append(pipe.rate_scale), finish_update(pipe, sgd)),
    )
    overrides = {
        "paths.train": str(tmp_path / "in.spacy"),
        "paths.dev": str(tmp_path / "in.spacy"),
        "components.triple_extractor.model.encoder.name": bert,
        "components.triple_extractor.join_rate": 0.0,
        "components.triple_extractor.augmenters": None,
        "training.max_epochs": 120,
        "training.batcher.size": 4,
        "training.optimizer.learn_rate": 0.005,
    }
    spacy_train(CONFIGS / f"{head}.cfg", tmp_path, overrides=overrides)
    assert scales == [compute_rate_scale(step, 240, 0.1) for step in range(240)]
    assert spacy.load(tmp_path / "model-best").meta["performance"]["triples_f"] > 0.9


def test_rate_scale_warms_up_and_decays():
    scales = [compute_rate_scale(step, 6, 0.4) for step in range(8)]
    assert scales == pytest.approx([1 / 3, 2 / 3, 1, 3 / 4, 2 / 4, 1 / 4, 0, 0])
    assert compute_rate_scale(0, 1, 0.1) == 1


def test_batcher_groups_similar_lengths_and_keeps_all_examples(blank):
    examples = make_examples(blank, {"a " * length: [] for length in (1, 9, 2, 50, 8, 3, 4)})
    batches = make_batcher(size=3, max_tokens=20)(examples)
    lengths = sorted([len(example) for example in batch] for batch in batches)
    assert lengths == [[1], [4, 3, 2], [9, 8], [50]]


@pytest.mark.parametrize("variant", ["as_written", "memorising"])
def test_a_variant_without_augmenters_loads(variant, monkeypatch):
    monkeypatch.chdir(ROOT)
    nlp = load_model_from_config(load_recipe(f"ergm+{variant}"), auto_fill=True)
    assert nlp.get_pipe("triple_extractor").settings.augmenters == ()


def test_given_tokens_variant_splits_on_spaces(monkeypatch):
    monkeypatch.chdir(ROOT)
    nlp = load_model_from_config(load_recipe("ergm+given_tokens"), auto_fill=True)
    assert [token.text for token in nlp.make_doc("in Oslo. Ann 's")] == ["in", "Oslo.", "Ann", "'s"]
