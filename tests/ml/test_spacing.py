import string

import pytest
import spacy
from spacy.tokens import Doc
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers
from transformers import AutoTokenizer, PreTrainedTokenizerFast

from spacy_jere.heads.base import Target
from spacy_jere.inference.optimize import quantize_encoders
from spacy_jere.ml.encoders.base import Window
from spacy_jere.ml.encoders.tokenization import WordPieceTokenizer, get_encoder_words
from spacy_jere.pipeline.augmentation import Passage
from spacy_jere.pipeline.augmentation.runner import AugmentationRunner

from ..support import make_examples, make_pipeline, train_tiny_pipeline

TEXT = 'Ann\'s "well-known" firm (Acme), in Rome.'


@pytest.fixture(scope="module")
def sentencepiece():
    characters = string.ascii_letters + string.punctuation + "安娜住在罗马。はにいる"
    pieces = ["<unk>", "▁", *characters, "▁Ann", "▁安", "罗马"]
    backend = Tokenizer(models.Unigram([(piece, -1.0) for piece in pieces], unk_id=0))
    backend.normalizer = normalizers.Replace("\u200b", "")
    backend.pre_tokenizer = pre_tokenizers.Metaspace()
    return PreTrainedTokenizerFast(tokenizer_object=backend)


@pytest.fixture(scope="module", params=["sentencepiece", "byte_level", "prefixed_byte_level"])
def tokenizer(request, sentencepiece, roberta):
    if request.param == "sentencepiece":
        return sentencepiece
    return AutoTokenizer.from_pretrained(roberta, add_prefix_space="prefixed" in request.param)


def split_doc(tokenizer, doc):
    return WordPieceTokenizer(tokenizer, 100).split([get_encoder_words(doc)])[0]


def get_piece_ids(nlp, text):
    (pieces,) = nlp.get_pipe("triple_extractor").model.encoder.split([nlp.make_doc(text)])
    return pieces.ids[:, 0].tolist()


def test_pieces_equal_those_of_the_whole_text(blank, tokenizer):
    pieces = split_doc(tokenizer, blank(TEXT))
    assert pieces.ids[:, 0].tolist() == tokenizer.encode(f" {TEXT}", add_special_tokens=False)
    assert pieces.tokens.tolist() == list(range(len(blank(TEXT))))


def test_pretokenized_punctuation_has_the_same_pieces(blank, tokenizer):
    spaced, natural = blank("Ann 's firm ( Acme ) , Rome ."), blank("Ann's firm (Acme), Rome.")
    assert split_doc(tokenizer, spaced).ids.tolist() == split_doc(tokenizer, natural).ids.tolist()


@pytest.mark.parametrize(
    "words", [[*"安娜住在罗马。"], ["安", "娜", "は", "罗马", "に", "い", "る"], ["安", "B", "。"]]
)
def test_chinese_and_japanese_words_have_no_space_marker(blank, sentencepiece, words):
    pieces = split_doc(sentencepiece, Doc(blank.vocab, words, spaces=[False] * len(words)))
    assert sentencepiece.convert_ids_to_tokens(pieces.ids[:, 0].tolist()) == words


def test_attached_token_that_the_normalizer_deletes_keeps_a_piece(blank, sentencepiece):
    doc = Doc(blank.vocab, ["Ann", "\u200b", "x"], spaces=[False] * 3)
    assert split_doc(sentencepiece, doc).tokens.tolist() == [0, 1, 2]


def test_augmented_passage_has_the_pieces_of_prediction(roberta):
    nlp = train_tiny_pipeline(make_pipeline(roberta, head="ergm"), steps=0)
    encoder = nlp.get_pipe("triple_extractor").model.encoder

    def replace_known(passages, lexicon):
        return [Passage(p.words, Target()).replace({5: ["read"]}) for p in passages]

    docs = [nlp.make_doc(TEXT)]
    (pieces,) = encoder.split(docs)
    windows = [Window(0, pieces, 0, len(pieces.tokens))]
    (window,), _ = AugmentationRunner([replace_known], encoder).apply(docs, windows, [Target()], {})
    assert window.ids[:, 0].tolist() == get_piece_ids(nlp, TEXT.replace("known", "read"))


@pytest.mark.parametrize("is_format_1", [False, True])
def test_spacing_is_kept_by_loading_fine_tuning_and_quantization(roberta, tmp_path, is_format_1):
    nlp = train_tiny_pipeline(make_pipeline(roberta, head="ergm"), steps=0)
    if is_format_1:
        del nlp.get_pipe("triple_extractor").cfg["natural_spacing"]
    nlp.to_disk(tmp_path / "saved")
    text = " Oslo , Norway" if is_format_1 else " Oslo, Norway"
    expected = AutoTokenizer.from_pretrained(roberta).encode(text, add_special_tokens=False)

    fine_tuned = make_pipeline(roberta, head="ergm")
    fine_tuned.get_pipe("triple_extractor").initialize(
        lambda: make_examples(fine_tuned), start_from=str(tmp_path / "saved")
    )
    quantized = spacy.load(tmp_path / "saved")
    quantize_encoders(quantized)
    quantized.to_disk(tmp_path / "int8")
    for loaded in (nlp.from_disk(tmp_path / "saved"), fine_tuned, quantized):
        assert get_piece_ids(loaded, "Oslo, Norway") == expected
    assert get_piece_ids(spacy.load(tmp_path / "int8"), "Oslo, Norway") == expected
