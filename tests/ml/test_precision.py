import pytest
import spacy
import torch
from transformers import AutoConfig, AutoModel, AutoTokenizer

from spacy_jere.ml.encoders import transformer
from spacy_jere.ml.encoders.base import Window

from ..support import TINY, get_text_triples, make_examples, make_pipeline, train_tiny_pipeline


@pytest.fixture(autouse=True)
def allow_narrow_encoders(monkeypatch):
    monkeypatch.setattr(transformer, "_MIN_BFLOAT16_WIDTH", 0)


@pytest.mark.parametrize("native", [False, True])
def test_a_cpu_predicts_in_bfloat16_only_with_native_support(saved, monkeypatch, native):
    capabilities = {"avx512_f": True, "avx512_bf16": native}
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: capabilities)
    nlp, dtypes = spacy.load(saved), []
    layer = nlp.get_pipe("triple_extractor").model.encoder.layer.transformer.encoder.layer[0]
    layer.intermediate.dense.register_forward_hook(lambda *args: dtypes.append(args[2].dtype))
    assert get_text_triples(nlp("Ann lives in Rome.")) == {("Ann", "lives_in", "Rome")}
    assert dtypes == [torch.bfloat16 if native else torch.float32]


@pytest.mark.parametrize("model_type", ["deberta", "deberta-v2"])
def test_deberta_runs_with_a_gpus_precision(model_type, bert, tmp_path, monkeypatch):
    monkeypatch.setattr(
        transformer,
        "get_autocast_dtype",
        lambda device, is_train: torch.bfloat16 if is_train else torch.float16,
    )
    tokenizer = AutoTokenizer.from_pretrained(bert)
    tokenizer.save_pretrained(tmp_path)
    attention = {"relative_attention": True, "pos_att_type": ["p2c", "c2p"]}
    config = AutoConfig.for_model(model_type, vocab_size=len(tokenizer), **attention, **TINY)
    AutoModel.from_config(config).save_pretrained(tmp_path)
    nlp = train_tiny_pipeline(make_pipeline(str(tmp_path), head="ergm"), steps=1)
    assert nlp.update(make_examples(nlp))["triple_extractor"] > 0
    encoder, doc = nlp.get_pipe("triple_extractor").model.encoder, nlp("Ann lives in Rome.")
    window = Window(0, *encoder.split([doc]), 0, len(doc))
    assert encoder.embed([window]).first.isfinite().all()


def test_float16_overflow_falls_back_to_float32(saved, monkeypatch):
    monkeypatch.setattr(transformer, "get_autocast_dtype", lambda *_: torch.float16)
    nlp = spacy.load(saved)
    layer = nlp.get_pipe("triple_extractor").model.encoder.layer.transformer.encoder.layer[0]
    # Simulate an activation that exceeds the range of float16.
    layer.output.dense.register_forward_hook(
        lambda _, inputs, output: (
            output.half() * 1e9 / 1e9 if torch.is_autocast_enabled("cpu") else output
        )
    )
    assert get_text_triples(nlp("Ann lives in Rome.")) == {("Ann", "lives_in", "Rome")}
