import random
import re
from itertools import product

from spacy_jere.heads.base import IndexedTriple, Mention, Target
from spacy_jere.pipeline.augmentation import Lexicon, Passage
from spacy_jere.pipeline.augmentation.fact_free import make_fact_free

VOCABULARY = ["is", "in", "the", *map("".join, product("nort", repeat=4))]


def sample_negatives(text):
    """The triple's arguments are the first word and the last word before the period."""
    random.seed(0)
    words = tuple(text.split())
    triple = IndexedTriple(Mention(0, 1), 0, Mention(len(words) - 2, len(words) - 1))
    source = Passage(words, Target([triple], entities={triple.subject: 0}))
    lexicon = Lexicon(lambda: VOCABULARY)
    lexicon.observe([source, Passage(("the", "north"), Target())])
    return [make_fact_free(1)([source], lexicon)[1] for _ in range(200)]


def test_off_topic_passage_keeps_only_function_words_numbers_and_punctuation():
    negatives = sample_negatives("Ann , 31 , is a chemist working in Graz .")
    off_topic = [passage for passage in negatives if "," in passage.words]
    assert 90 < len(off_topic) < 150 and all(p.target == Target() for p in off_topic)
    texts = [" ".join(passage.words) for passage in off_topic]
    assert all(re.fullmatch(r"\S+ , 31 , is a [a-z]+ [a-z]+ in \S+ \.", text) for text in texts)
    assert not any(re.search("Ann|chemist|working|Graz", text) for text in texts)
    for shape in ("[a-z]+ ", "[A-Z][a-z]+ ", "[A-Z]+ ", r"[A-Z]+-\d+ "):
        assert any(re.match(shape, text) for text in texts)


def test_relation_that_function_words_state_is_not_made_a_negative():
    negatives = sample_negatives("Bergen is in Norway .")
    assert all({"Bergen", "Norway"} & set(passage.words) for passage in negatives)
