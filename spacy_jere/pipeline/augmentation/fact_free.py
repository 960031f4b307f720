"""Synthetic negative examples: passages without triples, with entity names or off topic."""

import random
import statistics
from collections.abc import Sequence
from dataclasses import dataclass

from spacy.util import registry

from ...errors import check_fraction
from ...heads.base import Mention, Target
from . import Augmenter
from .lexicon import Lexicon
from .off_topic import can_change_topic, make_off_topic_passage
from .passage import Passage

_OFF_TOPIC_PROBABILITY = 0.6
_NAME_COUNTS = (1, 2, 2, 3)
_LEADING_WORD_COUNTS = (0, 0, 1, 2, 3, 5)
_MAX_GAP_WORDS = 6
_FINAL_NAME_PROBABILITY = 0.4


@registry.augmenters("spacy_jere.fact_free.v1")
def make_fact_free(rate: float = 0.2) -> Augmenter:
    """Create an augmenter that appends passages without triples to a batch.

    Args:
        rate: The probability that a passage is the source of an added passage, in [0, 1].
    """
    check_fraction("rate", rate)
    return _NegativeSampling(rate)


@dataclass(frozen=True)
class _NegativeSampling:
    rate: float

    def __call__(self, passages: Sequence[Passage], lexicon: Lexicon) -> list[Passage]:
        sources = [passage for passage in passages if random.random() < self.rate]
        return [*passages, *(_sample_negative(passage, lexicon) for passage in sources)]


def _sample_negative(passage: Passage, lexicon: Lexicon) -> Passage:
    if can_change_topic(passage, lexicon) and random.random() < _OFF_TOPIC_PROBABILITY:
        return make_off_topic_passage(passage, lexicon)
    return make_negative_passage(passage, lexicon)


def make_negative_passage(passage: Passage, lexicon: Lexicon) -> Passage:
    """Return a passage without triples: up to three names of `passage` among random words."""

    # New words get the source's predominant spacing: `AttachedWord` in Thai, `str` in English.
    word_type = statistics.mode(map(type, passage.words))

    def sample_filler(word_count: int) -> list[str]:
        return [word_type(lexicon.common_word()) for _ in range(word_count)]

    names = _get_names_without_triples(passage)
    names = random.sample(names, min(len(names), random.choice(_NAME_COUNTS)))
    words = sample_filler(random.choice(_LEADING_WORD_COUNTS) if names else _MAX_GAP_WORDS)
    # An annotated entity remains an entity, but untyped: random context does not indicate a type.
    entity_names = {passage.words[slice(*mention)] for mention in passage.target.entities}
    target = Target()
    for number, name in enumerate(names, 1):
        if name in entity_names:
            target.entities[Mention(len(words), len(words) + len(name))] = None
        ends_passage = number == len(names) and random.random() < _FINAL_NAME_PROBABILITY
        words += [word_type(name[0]), *name[1:]]
        words += sample_filler(0 if ends_passage else random.randint(1, _MAX_GAP_WORDS))
    # Copy the source's capitalization and final punctuation, which would otherwise leak the label.
    if passage.words[0][0].isupper():
        words[0] = words[0][0].upper() + words[0][1:]
    if not any(map(str.isalnum, passage.words[-1])):
        words.append(passage.words[-1])
    return Passage(tuple(words), target)


def _get_names_without_triples(passage: Passage) -> list[tuple[str, ...]]:
    """Return the mention texts that contain no nested triple, unlike "Akron, Ohio"."""
    if passage.target.unknown_triples:
        return []  # any name may contain both arguments of such a triple
    extents = [
        (min(triple.subject.start, triple.object.start), max(triple.subject.end, triple.object.end))
        for triple in passage.target.triples
    ]
    names_with_triples = {
        passage.words[slice(*mention)]
        for mention in passage.mentions
        if any(mention.start <= start and end <= mention.end for start, end in extents)
    }
    names = dict.fromkeys(passage.words[slice(*mention)] for mention in passage.mentions)
    return [name for name in names if name not in names_with_triples]
