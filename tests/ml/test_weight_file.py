import shutil

import pytest
import spacy
from safetensors.torch import load_file

from spacy_jere import JereError

from ..support import get_text_triples

TEXT, EXPECTED = "Ann lives in Rome.", {("Ann", "lives_in", "Rome")}


def test_weights_are_stored_once_and_to_bytes_still_has_them(saved):
    nlp = spacy.load(saved)
    extractor = nlp.get_pipe("triple_extractor")
    weights_path, model_path = (
        saved / "triple_extractor" / name for name in ("encoder.safetensors", "model")
    )
    weights, state = load_file(weights_path), extractor.model.encoder.layer.transformer.state_dict()
    assert weights.keys() == state.keys() and all(state[k].equal(v) for k, v in weights.items())
    assert weights_path.stat().st_mode == model_path.stat().st_mode
    embeddings = weights["embeddings.word_embeddings.weight"].numpy().tobytes()
    assert embeddings not in model_path.read_bytes() and embeddings in extractor.to_bytes()


def test_a_loaded_pipeline_can_overwrite_its_own_directory(saved, tmp_path):
    directory = shutil.copytree(saved, tmp_path / "pipeline")
    nlp = spacy.load(directory)
    nlp.to_disk(directory)
    assert get_text_triples(nlp(TEXT)) == get_text_triples(spacy.load(directory)(TEXT)) == EXPECTED


@pytest.mark.parametrize("is_missing", [True, False])
def test_missing_or_truncated_weights_raise(saved, tmp_path, is_missing):
    directory = shutil.copytree(saved, tmp_path / "pipeline")
    path = directory / "triple_extractor" / "encoder.safetensors"
    path.unlink() if is_missing else path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(JereError, match="encoder.safetensors"):
        spacy.load(directory)
