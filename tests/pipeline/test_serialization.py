import os
import shutil

import pytest
import spacy
import srsly

from spacy_jere import JereError
from spacy_jere.pipeline.extractor import FORMAT

from ..support import CORPUS, make_examples, run_python, save_tiny_bert, train_tiny_pipeline

OFFLINE_SCRIPT = """
import socket, sys, spacy

def reject_network_access(*arguments):
    sys.exit("unexpected network access")

socket.socket.connect = socket.getaddrinfo = reject_network_access
print(spacy.load(sys.argv[1])("Ann lives in Rome.")._.triples[0].object)
"""


def predict_triples(nlp):
    return [doc._.triples_json for doc in nlp.pipe(CORPUS)]


def test_saved_equals_loaded(make_pipeline, trained, saved):
    assert predict_triples(spacy.load(saved)) == predict_triples(trained)
    assert predict_triples(
        make_pipeline("unused").from_bytes(trained.to_bytes())
    ) == predict_triples(trained)


def test_a_moved_pipeline_loads_with_no_import_encoder_or_network(make_pipeline, tmp_path):
    train_tiny_pipeline(make_pipeline(save_tiny_bert(tmp_path / "encoder"))).to_disk(
        tmp_path / "first"
    )
    shutil.rmtree(tmp_path / "encoder")
    moved = (tmp_path / "first").rename(tmp_path / "moved")
    environment = os.environ | {"HF_HOME": str(tmp_path / "empty")}
    assert run_python("-c", OFFLINE_SCRIPT, moved, cwd=tmp_path, env=environment).strip() == "Rome"


def test_an_untrained_pipeline_saves_and_stays_untrained(make_pipeline, bert, tmp_path):
    make_pipeline(bert).to_disk(tmp_path)
    nlp = spacy.load(tmp_path)
    with pytest.raises(JereError, match="not trained"):
        nlp("Hello")
    assert train_tiny_pipeline(nlp, steps=1)("Hello")._.triples == ()


def test_training_resumes_after_loading_into_a_trained_pipeline(make_pipeline, bert, saved):
    nlp = train_tiny_pipeline(make_pipeline(bert), steps=1).from_disk(saved)
    before = predict_triples(nlp)
    nlp.update(make_examples(nlp), sgd=nlp.resume_training())
    assert predict_triples(nlp) != before


def test_loading_unpickles_nothing(saved, monkeypatch):
    for loader in ("torch.load", "pickle.load", "pickle.loads"):
        monkeypatch.setattr(loader, lambda *_, **__: pytest.fail("unexpected unpickling"))
    assert spacy.load(saved)("Ann lives in Rome.")._.triples


def test_head_size_mismatch_and_newer_format_raise(head, saved, tmp_path):
    size = {"ergm": "pair_scorer.size", "vrt": "size"}[head]
    with pytest.raises(JereError, match="do not fit the head"):
        spacy.load(saved, config={f"components.triple_extractor.model.{size}": 8})
    cfg = shutil.copytree(saved, tmp_path / "copy") / "triple_extractor" / "cfg"
    srsly.write_json(cfg, srsly.read_json(cfg) | {"format": FORMAT + 1})
    with pytest.raises(JereError, match="newer spacy-jere"):
        spacy.load(tmp_path / "copy")
