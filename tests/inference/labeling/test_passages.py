import json
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spacy_jere import JereError
from spacy_jere.data.readers.documents.entries import Document, InputOptions
from spacy_jere.inference.labeling.passages import Passage, PassageSource, PassageSplitter
from spacy_jere.inference.labeling.sampling import draw_sample

SENTENCES = [f"Employee number {index} moved to the office in Rome." for index in range(200)]


@pytest.fixture(scope="module")
def splitter():
    return PassageSplitter("en")


def open_source(directory, texts):
    path = directory / "texts.jsonl"
    path.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
    return PassageSource(path, InputOptions(), "en")


def test_a_document_is_split_at_blocks_and_loses_its_markup(splitter):
    html = "<html><body><h1>News</h1><p><b>Ann</b> is here. She\nsings.</p><p>***</p></body></html>"
    passages = splitter.split_document(Document("a", html))
    assert [" ".join(p.text.split()) for p in passages] == ["News", "Ann is here. She sings."]
    assert [(p.id, p.document_id) for p in passages] == [("a#1", "a"), ("a#2", "a")]
    assert splitter.split_document(Document(7, "Hi. Bye.")) == [Document(7, "Hi. Bye.")]


def test_whole_sentences_are_joined_up_to_the_target_length(splitter):
    texts = [p.text for p in splitter.split_document(Document("a", " ".join(SENTENCES)))]
    assert " ".join(texts) == " ".join(SENTENCES)
    assert all(text.endswith("Rome.") and len(text) <= 400 for text in texts)
    assert min(map(len, texts[:-1])) > 300


@given(st.lists(st.sampled_from(["Ann", " ", ". ", "\n", "\n\n", "x" * 700, " " * 1100, "é!"])))
def test_passages_are_bounded_and_cover_every_letter(splitter, parts):
    text = "".join(parts)
    ranges = splitter.find_passages(text)
    passages = [text[start:end] for start, end in ranges]
    assert all(0 < len(passage) <= 1000 and passage == passage.strip() for passage in passages)
    assert all(first[1] <= second[0] for first, second in pairwise(ranges))
    assert [*filter(str.isalnum, "".join(passages))] == [*filter(str.isalnum, text)]


def test_a_sample_covers_the_corpus_and_grows_with_its_limit(tmp_path):
    source = open_source(tmp_path, SENTENCES * 2)

    def draw_indices(limit, seed=0):
        return [SENTENCES.index(p.text) for p in draw_sample(source, limit, seed, []).passages]

    indices = draw_indices(20)
    assert indices == sorted(set(indices)) and len(indices) == 20
    assert indices[0] < 50 and indices[-1] > 150
    assert set(indices) < set(draw_indices(30)) and indices != draw_indices(20, seed=1)


def test_a_sample_counts_what_it_leaves_out(tmp_path):
    texts = [f"Hello. {SENTENCES[0]}", "Hello. Bye.", "hello.  BYE.", " ", 5]
    sample = draw_sample(open_source(tmp_path, texts), 10, 0, [f"{SENTENCES[0]} Hello."])
    assert [passage.text for passage in sample.passages] == ["Hello. Bye."]
    names = "duplicate_texts", "texts_that_overlap_the_gold", "documents_without_words"
    assert sample.counts == dict.fromkeys(names, 1) and len(sample.rejects) == 1
    with pytest.raises(JereError, match="no text that is not in the annotated data"):
        draw_sample(open_source(tmp_path, ["Hello."]), 10, 0, ["Hello."])


def test_only_small_documents_of_a_sample_stay_together(tmp_path):
    source = open_source(tmp_path, ["\n\n".join(SENTENCES[:2]), "\n\n".join(SENTENCES[2:])])
    passages = draw_sample(source, 200, 0, []).passages
    assert [passage.text for passage in passages if isinstance(passage, Passage)] == SENTENCES[:2]
