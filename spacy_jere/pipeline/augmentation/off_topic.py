"""Synthetic out-of-domain text: a passage's syntax, with random content words and terms.

Without it, a model learns that two unknown words around "in" or a comma are a triple.
"""

import random

from ...heads.base import Target
from .lexicon import Lexicon
from .passage import Passage

_FUNCTION_WORD_COUNT = 100
# With fewer, the function words alone may state the relation, as in "Bergen is in Norway".
_MIN_CONTENT_WORDS = 2
_TERM_PROBABILITY = 0.7  # for a word of a mention
_RARE_WORD_PROBABILITY = 0.7
_TERM_WEIGHTS = {"word": 35, "spliced": 20, "acronym": 15, "code": 30}


def can_change_topic(passage: Passage, lexicon: Lexicon) -> bool:
    """Return whether `passage` has enough content words for `make_off_topic_passage`."""
    return len(_find_content_words(passage, lexicon) - passage.named) >= _MIN_CONTENT_WORDS


def make_off_topic_passage(passage: Passage, lexicon: Lexicon) -> Passage:
    """Return a passage without triples that keeps only function words, numbers and punctuation."""
    mention_indices = passage.named
    changes = {}
    for i in sorted(_find_content_words(passage, lexicon)):
        is_term = i in mention_indices and random.random() < _TERM_PROBABILITY
        changes[i] = [_sample_term(lexicon) if is_term else _sample_word(passage.words[i], lexicon)]
    return Passage(passage.words, Target()).replace(changes)


def _find_content_words(passage: Passage, lexicon: Lexicon) -> set[int]:
    """Return the indices of the words with a letter, except function words outside mentions."""
    function_words = {word.lower() for word in lexicon.vocabulary[:_FUNCTION_WORD_COUNT]}
    mention_indices = passage.named
    return {
        i
        for i, word in enumerate(passage.words)
        if any(map(str.isalpha, word))
        and (i in mention_indices or not _is_function_word(word.lower(), function_words))
    }


def _is_function_word(word: str, function_words: set[str]) -> bool:
    # The vocabulary omits single cased letters, such as "a".
    return word in function_words or (len(word) == 1 and word.islower())


def _sample_word(original: str, lexicon: Lexicon) -> str:
    is_rare = random.random() < _RARE_WORD_PROBABILITY
    word = random.choice(lexicon.vocabulary) if is_rare else lexicon.common_word()
    return word.capitalize() if original[0].isupper() else word.lower()


def _sample_term(lexicon: Lexicon) -> str:
    """Sample a word that is shaped like a technical term, such as "kinase", "HTTP" or "IL-4"."""
    word, other = random.choices(lexicon.vocabulary, k=2)
    acronym = word[: random.randint(2, 4)].upper()
    terms = {
        "word": word.lower(),
        "spliced": (word[: len(word) // 2 + 1] + other[len(other) // 2 :]).lower(),
        "acronym": acronym,
        "code": f"{acronym}{random.choice(['', '', '-'])}{random.randint(1, 30)}",
    }
    return random.choices([*terms.values()], [_TERM_WEIGHTS[kind] for kind in terms])[0]
