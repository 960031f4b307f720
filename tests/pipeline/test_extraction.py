import gc
import multiprocessing
import sys
import tracemalloc
from collections import deque
from itertools import count, cycle, islice, pairwise

import numpy
import pytest
import spacy
from spacy.tokens import Doc
from spacy.training import Example

from spacy_jere import JereError, Triple
from spacy_jere.heads.base import Decoded, IndexedTriple, Mention
from spacy_jere.ml.encoders.base import Pieces
from spacy_jere.pipeline.predictions import merge_windows, select_closest_mentions
from spacy_jere.pipeline.windows import cut_windows

from ..support import (
    CORPUS,
    HEADS,
    get_offset_triples,
    get_text_triples,
    make_examples,
    run_python,
    train_tiny_pipeline,
)

EDGE_CASE_TEXTS = ["", " \n\t ", "😀😀", "[SEP]", "x" * 10_000, "\u200b", "a-" * 5000]


def test_extracts_every_triple_overlap_pattern(trained):
    assert {doc.text: get_text_triples(doc) for doc in trained.pipe(CORPUS)} == {
        text: set(gold) for text, gold in CORPUS.items()
    }


def test_untrained_component_raises_with_hint(head):
    nlp = spacy.blank("en")
    extractor = nlp.add_pipe("triple_extractor", config={"model": HEADS[head]})
    assert extractor.model.encoder.layer.attrs["name"] == "bert-base-cased"
    for process in (nlp, lambda text: list(nlp.pipe([text]))):
        with pytest.raises(JereError, match="not trained.*spacy train"):
            process("Hello")


@pytest.mark.parametrize("batch_size", [1, 3, 100])
def test_a_doc_gets_the_same_triples_in_any_batch(trained, batch_size):
    texts = [text for pair in zip(CORPUS, cycle(EDGE_CASE_TEXTS)) for text in pair]
    docs = list(trained.pipe(texts, batch_size=batch_size))
    assert [doc.text for doc in docs] == texts
    for doc in docs:
        unbatched_doc = trained(doc.text)
        assert get_offset_triples(doc) == get_offset_triples(unbatched_doc)
        scores = [triple.score for triple in unbatched_doc._.triples]
        assert [triple.score for triple in doc._.triples] == pytest.approx(scores, abs=1e-5)


def test_a_batch_without_words_has_no_triples(trained):
    assert [doc._.triples for doc in trained.pipe(["", " ", ""])] == [(), (), ()]


def test_offsets_skip_whitespace_tokens(trained):
    assert get_offset_triples(trained("\n Ann   lives\nin Rome.")) == [(2, 5, "lives_in", 17, 21)]


def test_training_and_prediction_cover_long_documents(make_pipeline, bert):
    nlp = make_pipeline(bert, window=12)
    filler, sentence = "It is cold. ", "Ann lives in Rome. "
    examples = []
    for text in (
        filler * 6 + sentence,
        filler * 5 + sentence + filler * 3,
        "Rome is cold. " + sentence,
        sentence,
    ):
        doc = nlp.make_doc(text)
        ann = next(token.i for token in doc if token.text == "Ann")
        doc._.triples = [Triple(doc[ann : ann + 1], "lives_in", doc[ann + 3 : ann + 4])]
        examples.append(Example(nlp.make_doc(text), doc))
    train_tiny_pipeline(nlp, examples)
    assert not nlp.get_pipe("triple_extractor").counts
    end = len(filler) * 12_500  # about 50 pages
    assert get_offset_triples(nlp(filler * 12_500 + sentence)) == [
        (end, end + 3, "lives_in", end + 13, end + 17)
    ]
    # Two windows contain this triple, and it is returned once.
    assert len(nlp(filler * 5 + sentence + filler * 3)._.triples) == 1
    # Of duplicate mentions, the one in the triple's sentence is returned.
    assert get_offset_triples(nlp("Rome is cold. " + sentence)) == [(14, 17, "lives_in", 27, 31)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Ann left Rome . Ann left Rome", [(0, 2), (4, 6)]),
        ("I love Rome . Ann was born in Rome", [(4, 8)]),
    ],
)
def test_duplicate_mentions_do_not_duplicate_a_triple(blank, text, expected):
    doc = blank(text)
    anns, romes = ([doc[t.i : t.i + 1] for t in doc if t.text == name] for name in ("Ann", "Rome"))
    triples = select_closest_mentions(
        doc, [Triple(ann, "r", rome) for ann in anns for rome in romes]
    )
    assert [(triple.subject.start, triple.object.start) for triple in triples] == expected


def test_closest_mention_pair_takes_maximum_score(blank):
    doc = blank("Rome . Ann in Rome")
    far, near = Triple(doc[2:3], "r", doc[:1], 0.9), Triple(doc[2:3], "r", doc[4:], 0.2)
    assert list(select_closest_mentions(doc, [far, near])) == [near._replace(score=0.9)]


def test_join_rate_prevents_triples_across_concatenated_texts(make_pipeline, bert):
    corpus = {
        text: CORPUS[text] for text in ("Ann lives in Rome.", "Eva was born and lives in Lima.")
    }
    expected = {triple for triples in corpus.values() for triple in triples}
    for join_rate, is_correct in ((0.0, False), (0.5, True)):
        nlp = make_pipeline(bert, join_rate=join_rate)
        train_tiny_pipeline(nlp, make_examples(nlp, corpus))
        nlp.get_pipe("triple_extractor").cfg["pairing"].update(
            max_distance=1, requires_anaphor=False
        )
        assert (get_text_triples(nlp(" ".join(corpus))) == expected) == is_correct


def test_threshold_filters_by_score(saved):
    settings = {"threshold": 0.0, "model": {"entity_threshold": 0.0}}
    nlp = spacy.load(saved, config={"components.triple_extractor": settings})
    extractor, texts = nlp.get_pipe("triple_extractor"), [*CORPUS, *map(" ".join, pairwise(CORPUS))]

    def predict_scores():
        return sorted(triple.score for doc in nlp.pipe(texts) for triple in doc._.triples)

    all_scores = predict_scores()
    assert 0 <= all_scores[0] < 0.5 < all_scores[-1] <= 1
    for threshold in (all_scores[len(all_scores) // 2], all_scores[-1]):
        extractor.threshold = threshold
        assert predict_scores() == [score for score in all_scores if score >= threshold]


def test_assigned_threshold_is_saved_and_config_overrides_it(saved, tmp_path):
    nlp = spacy.load(saved)
    assert nlp.get_pipe("triple_extractor").threshold == 0.5
    nlp.get_pipe("triple_extractor").threshold = 0.9
    nlp.to_disk(tmp_path)
    for configured, expected in ((None, 0.9), (0.2, 0.2)):
        nlp = spacy.load(tmp_path, config={"components.triple_extractor.threshold": configured})
        assert nlp.get_pipe("triple_extractor").threshold == expected


def test_mention_at_mid_sentence_window_boundary_is_dropped(blank):
    doc = blank("a b c d e f g h i j k l m n o")
    first, second = cut_windows([doc], [Pieces(*map(numpy.arange, (15, 16, 15)))], 9)
    truncated = Decoded({IndexedTriple(Mention(7, 8), 0, Mention(8, 9)): 0.9})
    complete = Decoded({IndexedTriple(Mention(1, 2), 0, Mention(2, 4)): 0.8})
    (triple,) = merge_windows([(first, truncated), (second, complete)]).scores
    assert (doc[slice(*triple.subject)].text, doc[slice(*triple.object)].text) == ("h", "i j")


@pytest.mark.parametrize("setting", [{"threshold": 1.5}, {"window": 2}, {"batch_pieces": 0}])
def test_out_of_range_settings_raise(make_pipeline, bert, setting):
    with pytest.raises(JereError, match=next(iter(setting))):
        make_pipeline(bert, **setting)


def test_each_extractor_replaces_only_its_predictions(saved):
    nlp, other = spacy.load(saved), spacy.load(saved)
    second = nlp.add_pipe("triple_extractor", name="second", source=other)
    second.cfg["labels"] = [label.upper() for label in second.labels]
    doc = nlp(nlp("Ann lives in Rome."))
    assert [triple.relation for triple in doc._.triples] == ["LIVES_IN", "lives_in"]
    second.cfg["labels"] = [label.title() for label in second.labels]
    assert [triple.relation for triple in second(doc)._.triples] == ["Lives_In", "lives_in"]


def test_pipe_consumes_input_lazily(trained):
    consumed = count()
    texts = ("Ann lives in Rome." for _ in consumed)
    next(trained.pipe(texts, batch_size=10))
    assert next(consumed) == 10
    consumed = count()
    long_docs = (Doc(trained.vocab, words=[" "] * 60_000) for _ in consumed)
    next(trained.pipe(long_docs, batch_size=1000))
    assert next(consumed) == 2


def test_pipe_memory_is_constant(trained):
    docs = trained.pipe(cycle(CORPUS), batch_size=50)

    def measure_memory_after(doc_count):
        deque(islice(docs, doc_count), maxlen=0)
        gc.collect()
        sys._clear_internal_caches()  # the type cache keeps up to 4,096 attribute names
        return tracemalloc.get_traced_memory()[0]

    tracemalloc.start()
    try:
        before, after = measure_memory_after(200), measure_memory_after(2000)
    finally:
        tracemalloc.stop()
    assert after - before < 50_000


WORKER_SCRIPT = """
import multiprocessing, sys, spacy, torch

if __name__ == "__main__":
    multiprocessing.set_start_method(sys.argv[2])
    nlp = spacy.load(sys.argv[1])
    # A forked worker can deadlock only if the parent has started OpenMP threads.
    torch.set_num_threads(2)
    texts = ["Ann lives in Rome.", "Thanks, see you tomorrow."] * 200
    list(nlp.pipe(texts))
    docs = nlp.pipe(texts, n_process=2, batch_size=150)
    print([[t.object.text for t in doc._.triples] for doc in docs] == [["Rome"], []] * 200)
"""


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_worker_processes_return_triples(saved, tmp_path, method):
    if method not in multiprocessing.get_all_start_methods():
        pytest.skip(f"start method {method} is unavailable")
    script = tmp_path / "workers.py"
    script.write_text(WORKER_SCRIPT)
    assert run_python(script, saved, method).strip() == "True"
