import re

import pytest
import spacy
import torch
from transformers import AutoTokenizer

from spacy_jere import JereError
from spacy_jere.ml.encoders.base import Window
from spacy_jere.ml.encoders.tokenization import WordPieceTokenizer, get_encoder_words

from ..support import (
    CORPUS,
    HEADS,
    LISTENER,
    get_text_triples,
    make_examples,
    save_tiny_bert,
    train_tiny_pipeline,
)

MINI_LM = "sentence-transformers/all-MiniLM-L6-v2"


@pytest.fixture(params=["bert", "roberta"])
def encoder(request):
    return request.getfixturevalue(request.param)


def split_docs(encoder, docs):
    texts = [get_encoder_words(doc) for doc in docs]
    return WordPieceTokenizer(AutoTokenizer.from_pretrained(encoder), 100).split(texts)


def test_list_whole_words_returns_single_piece_words(bert):
    words = WordPieceTokenizer(AutoTokenizer.from_pretrained(bert), 100).list_whole_words()
    assert set(words) == {w for text in CORPUS for w in re.findall("[A-Za-z]{2,}", text)}


def test_literal_special_tokens_are_tokenized_as_text(encoder):
    tokenizer = AutoTokenizer.from_pretrained(encoder)
    (pieces,) = WordPieceTokenizer(tokenizer, 100).split(
        [[tokenizer.sep_token, tokenizer.pad_token]]
    )
    assert len(pieces.tokens) == 2 and set(pieces.ids[:, 0]).isdisjoint(tokenizer.all_special_ids)


def test_spacing_does_not_change_the_pieces(blank, encoder):
    docs = [blank("Oslo , Norway ."), blank("Oslo,\n\n Norway.")]
    spaced, natural = split_docs(encoder, docs)
    assert spaced.ids.tolist() == natural.ids.tolist()
    assert natural.tokens.tolist() == [0, 1, 3, 4]


@pytest.mark.parametrize(
    ("text", "equivalent_text"),
    [
        ("Staff\r\n\r\nAnn lives\nin Rome\n\n", "Staff. Ann lives in Rome"),
        ("Staff:\n- Ann\n- Bob", "Staff: - Ann. - Bob"),
    ],
)
def test_paragraph_break_is_encoded_as_a_period(blank, bert, text, equivalent_text):
    docs = [blank(text), blank(equivalent_text)]
    actual, expected = split_docs(bert, docs)
    assert actual.ids.tolist() == expected.ids.tolist()


def test_an_uncased_encoder_learns_from_capitals(make_pipeline, tmp_path):
    nlp = make_pipeline(save_tiny_bert(tmp_path / "encoder", do_lower_case=True))
    corpus = {
        "Ann saw Big Ben": [("Ann", "saw", "Big Ben")],
        "Ann saw Big ben": [("Ann", "saw", "Big")],
    }
    train_tiny_pipeline(nlp, make_examples(nlp, corpus)).to_disk(tmp_path / "saved")
    docs = spacy.load(tmp_path / "saved").pipe(corpus)
    assert [get_text_triples(doc) for doc in docs] == [set(gold) for gold in corpus.values()]


def test_an_encoder_without_a_limit_keeps_the_window(make_pipeline, bert):
    extractor = train_tiny_pipeline(make_pipeline(bert, window=300), steps=0).get_pipe(
        "triple_extractor"
    )
    extractor.model.encoder.layer.transformer.config.max_position_embeddings = -1
    extractor.model.encoder._word_pieces = None
    assert extractor.window == 300


def test_words_get_the_vectors_of_their_first_and_last_piece(make_pipeline, bert):
    nlp = train_tiny_pipeline(make_pipeline(bert), steps=0)
    encoder = nlp.get_pipe("triple_extractor").model.encoder
    docs = [nlp.make_doc("Ann lives in xyz far away"), nlp.make_doc("in xyz")]
    long, short = encoder.split(docs)
    words = encoder.read(docs, is_train=False).embed(
        [Window(0, long, 0, 6), Window(1, short, 0, 2)]
    )
    batch = encoder.layer.tokenizer("in xyz", return_tensors="pt")  # [CLS] in x ##y ##z [SEP]
    expected = encoder.layer.transformer(**batch).last_hidden_state[0]
    assert words.mask.sum(1).tolist() == [6, 2]
    assert torch.allclose(words.first[1, :2], expected[[1, 2]], atol=1e-5)
    assert torch.allclose(words.last[1, :2], expected[[1, 4]], atol=1e-5)


def test_window_is_capped_at_the_encoder_limit(make_pipeline, encoder):
    nlp = train_tiny_pipeline(make_pipeline(encoder, window=5000), steps=1)
    assert nlp.get_pipe("triple_extractor").window == 126
    assert nlp("a " * 700)._.triples == ()


def test_overlong_token_is_truncated_and_counted(make_pipeline, roberta):
    nlp = train_tiny_pipeline(make_pipeline(roberta), steps=0)
    assert nlp("Ann " + "xy" * 2000 + " Rome")._.triples == ()
    assert nlp.get_pipe("triple_extractor").counts["shortened_tokens"] == 1


def test_a_half_precision_checkpoint_runs_and_reloads_in_float32(make_pipeline, roberta, tmp_path):
    train_tiny_pipeline(make_pipeline(roberta), steps=2).to_disk(tmp_path)
    layer = spacy.load(tmp_path).get_pipe("triple_extractor").model.encoder.layer
    assert layer.transformer.dtype == torch.float32


def test_missing_encoder_raises_jere_error(make_pipeline, tmp_path):
    with pytest.raises(JereError, match="Cannot load the encoder"):
        train_tiny_pipeline(make_pipeline(str(tmp_path)))


def test_a_listener_learns_and_needs_its_transformer(head, bert, tmp_path):
    nlp = spacy.blank("en")
    nlp.add_pipe("transformer", config={"model": {"name": bert}})
    nlp.add_pipe("triple_extractor", config={"model": HEADS[head] | LISTENER})
    train_tiny_pipeline(nlp, make_examples(nlp, CORPUS | {" ": []})).to_disk(tmp_path)
    nlp = spacy.load(tmp_path)
    assert [get_text_triples(doc) for doc in nlp.pipe(CORPUS)] == [
        set(gold) for gold in CORPUS.values()
    ]
    assert [doc._.triples for doc in nlp.pipe(["", " "])] == [(), ()]
    assert not nlp.get_pipe("triple_extractor").counts
    nlp.get_pipe("transformer").model.tokenizer.model_max_length = 12
    nlp("a " * 25)
    assert nlp.get_pipe("triple_extractor").counts["unread_tokens"] >= 14
    with nlp.select_pipes(disable="transformer"), pytest.raises(JereError, match="disabled"):
        nlp("Ann lives in Rome.")


def test_listener_without_a_transformer_cannot_be_initialized(head):
    nlp = spacy.blank("en")
    nlp.add_pipe("triple_extractor", config={"model": HEADS[head] | LISTENER})
    with pytest.raises(JereError, match="missing or disabled"):
        train_tiny_pipeline(nlp)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "head"),
    [("bert-base-cased", "ergm"), ("roberta-base", "vrt"), (MINI_LM, "ergm"), (MINI_LM, "vrt")],
    scope="session",
)
def test_real_encoders_learn_with_the_default_optimizer(make_pipeline, name, tmp_path):
    nlp = make_pipeline(name, join_rate=0.5)
    spacy.util.fix_random_seed(0)
    examples = make_examples(nlp)
    nlp.initialize(lambda: examples)
    for _ in range(60):
        nlp.update(examples)
    nlp.to_disk(tmp_path)
    nlp = spacy.load(tmp_path)
    assert [get_text_triples(doc) for doc in nlp.pipe(CORPUS)] == [
        set(gold) for gold in CORPUS.values()
    ]
