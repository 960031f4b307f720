import pytest
import spacy
import torch
from transformers import (
    AutoConfig,
    AutoModel,
    AutoModelForSequenceClassification,
    AutoModelForTokenClassification,
    AutoTokenizer,
)

from spacy_jere import JereError
from spacy_jere.inference.labeling.acceleration import Int8Linear, trim_relative_positions
from spacy_jere.inference.labeling.entailment import EntailmentModel
from spacy_jere.inference.labeling.pretrained import PretrainedClassifier
from spacy_jere.inference.labeling.recognizers import load_recognizer

TAGS = ["O", "B-PER", "I-PER", "B-LOC", "I-LOC"]


def save_classifier(encoder, directory, auto_class, labels, bias=None):
    """Save a classifier. With `bias`, that is its output for any input."""
    network = auto_class.from_pretrained(encoder, id2label=dict(enumerate(labels)))
    if bias:
        network.classifier.weight.data.zero_()
        network.classifier.bias.data = torch.tensor(bias)
    network.save_pretrained(directory)
    AutoTokenizer.from_pretrained(encoder).save_pretrained(directory)
    return str(directory)


@pytest.mark.parametrize(
    ("labels", "probabilities"),
    [
        (["contradiction", "ENTAILMENT", "neutral"], [0.1, 0.7, 0.2]),
        (["not_entailment", "entailment"], [0.3, 0.7]),
        (["entailment", "not_entailment"], [0.7, 0.3]),
    ],
)
def test_the_config_gives_the_entailment_column(bert, tmp_path, labels, probabilities):
    bias = torch.tensor(probabilities).log().tolist()
    name = save_classifier(bert, tmp_path, AutoModelForSequenceClassification, labels, bias)
    pairs = [("a", "b"), ("word " * 1000, "c"), ("a", "b")]
    assert EntailmentModel(name).score_entailment(pairs) == pytest.approx([0.7] * 3)


def test_sorted_batches_keep_the_order_of_the_pairs(bert, tmp_path):
    labels = ["entailment", "neutral"]
    name = save_classifier(bert, tmp_path, AutoModelForSequenceClassification, labels)
    model, pairs = EntailmentModel(name), [("a b " * n, "c") for n in (9, 1, 5)]
    expected = [model.score_entailment([pair])[0] for pair in pairs]
    assert model.score_entailment(pairs) == pytest.approx(expected, abs=1e-6)


def test_unsuitable_models_are_errors(bert, tmp_path):
    name = save_classifier(bert, tmp_path / "a", AutoModelForSequenceClassification, ["no", "yes"])
    with pytest.raises(JereError, match=r"is not an NLI model.*got no, yes"):
        EntailmentModel(name)
    with pytest.raises(JereError, match="is not an entity recognizer"):
        load_recognizer(name)
    with pytest.raises(JereError, match="not fine-tuned"):
        EntailmentModel(bert)
    spacy.blank("en").to_disk(tmp_path / "blank")
    with pytest.raises(JereError, match=r"no component that sets doc\.ents"):
        load_recognizer(str(tmp_path / "blank"))


def test_pickled_weights_are_not_loaded(bert, tmp_path):
    name = save_classifier(bert, tmp_path, AutoModelForSequenceClassification, ["entailment", "x"])
    (tmp_path / "model.safetensors").unlink()
    torch.save({}, tmp_path / "pytorch_model.bin")
    with pytest.raises(JereError, match=r"Cannot load nli_model.*safetensors"):
        EntailmentModel(name)


@pytest.mark.parametrize(
    ("text", "tags", "expected"),
    [
        ("Al Roche-Daly sang", "B-PER I-PER O B-PER O", [("Al Roche-Daly", "PER")]),
        ("Paris-Rome", "B-LOC O B-LOC", [("Paris", "LOC"), ("Rome", "LOC")]),
        ("Rome-born Al", "B-LOC O O B-PER", [("Rome", "LOC"), ("Al", "PER")]),
        ("Al  Bo Paris", "B-PER O I-PER I-LOC", [("Al  Bo Paris", "PER")]),
        ("Al Bo", "B-PER B-PER", [("Al", "PER"), ("Bo", "PER")]),
        ("Ohio, R or Conn.", "B-LOC I-LOC B-PER O B-LOC", [("Ohio", "LOC"), ("Conn.", "LOC")]),
    ],
)
def test_tags_are_decoded_to_whole_tokens(bert, blank, tmp_path, monkeypatch, text, tags, expected):
    doc = blank(text)

    def compute_logits(_, inputs):
        """Give each token's first wordpiece its tag, and the others O."""
        first_tags = {token.idx: tag for token, tag in zip(doc, tags.split(), strict=True)}
        indices = [TAGS.index(first_tags.get(i, "O")) for i, _ in inputs["offset_mapping"][0]]
        return [torch.eye(len(TAGS))[indices] * 10]

    monkeypatch.setattr(PretrainedClassifier, "compute_logits", compute_logits)
    name = save_classifier(bert, tmp_path, AutoModelForTokenClassification, TAGS)
    ((entities, _),) = load_recognizer(name).recognize_entities([doc[:]])
    assert [(span.text, span.label_) for span in entities] == expected


def test_a_sentence_above_the_models_length_is_tagged_to_its_end(bert, blank, tmp_path):
    name = save_classifier(bert, tmp_path, AutoModelForTokenClassification, TAGS, [0, 9.0, 0, 0, 0])
    ((entities, _),) = load_recognizer(name).recognize_entities([blank("qzqzq " * 200)[:]])
    assert len(entities) == 200


@pytest.mark.skipif(not torch.cpu.get_capabilities().get("avx2"), reason="int8 needs AVX2")
def test_int8_products_are_close_and_independent_of_the_batch():
    torch.manual_seed(0)
    linear, rows = torch.nn.Linear(64, 32), torch.randn(2, 5, 64)
    rows[1] *= 1000
    with torch.inference_mode():
        output = Int8Linear(linear)(rows)
        torch.testing.assert_close(output[0], linear(rows[0]), atol=0.05, rtol=0)
        torch.testing.assert_close(output[0], Int8Linear(linear)(rows[0]))


@pytest.mark.parametrize("length", [3, 7, 40])
def test_trimming_relative_positions_keeps_debertas_output(length):
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 2}
    attention = {"relative_attention": True, "pos_att_type": ["p2c", "c2p"], "share_att_key": True}
    config = AutoConfig.for_model(
        "deberta-v2", vocab_size=50, num_hidden_layers=2, position_buckets=8, **sizes, **attention
    )
    config.initializer_range = 0.5
    network, ids = AutoModel.from_config(config).eval(), torch.arange(length)[None]
    expected = network(ids).last_hidden_state
    trim_relative_positions(network)
    torch.testing.assert_close(network(ids).last_hidden_state, expected)
    assert network.encoder.layer[0].attention.self.pos_ebd_size == min(length, 8)
