import pytest
import torch
from transformers import AutoConfig, AutoModel

from spacy_jere.ml.encoders import unpadded
from spacy_jere.ml.encoders.base import Window

from ..support import TINY, train_tiny_pipeline


@pytest.mark.parametrize(
    "model_type", sorted(unpadded._ZERO_BASED_MODEL_TYPES | unpadded._PADDING_OFFSET_MODEL_TYPES)
)
def test_unpadded_vectors_and_gradients_equal_the_padded_ones(model_type):
    torch.manual_seed(0)
    model = AutoModel.from_config(AutoConfig.for_model(model_type, vocab_size=50, **TINY)).eval()
    mask = torch.arange(100) < torch.tensor([[100], [3], [70]])  # more pieces than positions
    ids = torch.randint(5, 50, mask.shape).masked_fill(~mask, model.config.pad_token_id)
    expected = model(input_ids=ids, attention_mask=mask.long()).last_hidden_state[mask]
    unpadded.enable_unpadded_attention(model)
    actual = unpadded.run_unpadded(model, mask.numpy(), input_ids=ids.numpy())
    assert model(input_ids=ids, attention_mask=mask.long())[0][mask].equal(expected)
    assert torch.allclose(actual, expected, atol=1e-5)
    weights, embeddings = torch.randn_like(actual), model.get_input_embeddings().weight
    gradients = [
        torch.autograd.grad((v * weights).sum(), embeddings)[0] for v in (actual, expected)
    ]
    assert torch.allclose(*gradients, atol=1e-2, rtol=1e-3)


def test_training_and_inference_produce_the_same_word_vectors(make_pipeline, bert):
    nlp = train_tiny_pipeline(
        make_pipeline(bert, model={"encoder_dropout": 0.0, "mixed_precision": False}), steps=0
    )
    encoder = nlp.get_pipe("triple_extractor").model.encoder
    docs = [nlp.make_doc(text) for text in ("in xyz", "Ann lives in xyz far away", "Rome")]
    windows = [Window(i, p, 0, len(p.tokens)) for i, p in enumerate(encoder.split(docs))]
    training, inference = (
        encoder.read(docs, is_train=mode).embed(windows) for mode in (True, False)
    )
    assert torch.allclose(
        training.first[inference.mask], inference.first[inference.mask], atol=1e-5
    )
    assert torch.allclose(training.last[inference.mask], inference.last[inference.mask], atol=1e-5)
