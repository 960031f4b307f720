"""Sentence and block boundaries, and the distance between two mentions."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy
from spacy.attrs import IDX, ORTH
from spacy.pipeline import Sentencizer
from spacy.strings import get_string_id
from spacy.tokens import Doc, Span, Token

from .plain_text import get_source, to_plain_text
from .storage import get_text

_TERMINATORS = frozenset(map(get_string_id, Sentencizer.default_punct_chars))
# These precede a name or a number. A tokenizer splits off the period of those it does not know.
LEADING_ABBREVIATIONS = frozenset(
    """Adm Amb Assoc Asst Atty Brig Capt Cdr Cllr Cmdr Col Cpl Dept Det Dr Dra Drs Fig Fr Ft Gen
    Gov Hon Ing Insp Lt Maj Messrs Mlle Mme Mr Mrs Ms Msgr Mt Mx No Pres Prof Profs Pvt Rep Rev Rt
    Sen Sgt Sra St Ste Supt Univ Vol approx ca cf pp prof vol vs""".split()  # noqa: SIM905
)
# These can also be the last word of a sentence.
TRAILING_ABBREVIATIONS = frozenset(
    """Ave Blvd Bros Cie Co Corp Esq Inc Inst Intl Jr Ltd Mfg Ph.D Pte Pty Rd Sr U.K U.S al etc Jan
    Feb Aug Sep Sept Oct Nov Dec""".split()  # noqa: SIM905
)
SENTENCE_OPENERS = frozenset(
    "After But He Her His However In It Its She The Their They This We".split()  # noqa: SIM905
)
_POSSIBLE_TERMINATORS = _TERMINATORS | {
    get_string_id(f"{word}.") for word in TRAILING_ABBREVIATIONS
}
_BLOCK_BREAK = re.compile(r"\n[^\S\n]*+\n\s*+(?=\S)")


class Boundaries(NamedTuple):
    """The structure of a Doc, as sorted token indices.

    Attributes:
        sentence_starts: The first token of each sentence. It includes `block_starts`.
        block_starts: The first token of each paragraph, heading, list item, table cell and
            unwrapped line, except the Doc's first.
    """

    sentence_starts: list[int]
    block_starts: list[int]


def find_boundaries(doc: Doc) -> Boundaries:
    """Return the sentences and blocks of `doc`, without modifying it."""
    if not len(doc):
        return Boundaries([], [])
    block_starts = _find_block_starts(doc)
    if doc.has_annotation("SENT_START"):
        starts = [sentence.start for sentence in doc.sents]
    else:
        starts = list(_iter_punctuated_starts(doc))
    return Boundaries(sorted({0, *starts, *block_starts}), block_starts)


def get_sentence_starts(doc: Doc) -> list[int]:
    """Return the index of each sentence's first token, without modifying `doc`.

    Without sentence annotations, sentences end at punctuation and at the end of a block.
    """
    if doc.has_annotation("SENT_START"):
        return [sentence.start for sentence in doc.sents]
    return find_boundaries(doc).sentence_starts


def _find_block_starts(doc: Doc) -> list[int]:
    text, source_offsets = get_text(doc), None
    if not get_source(doc):
        text, source_offsets = to_plain_text(text)
    if "\n" not in text:
        return []
    breaks = _BLOCK_BREAK.finditer(text, len(text) - len(text.lstrip()))
    offsets = numpy.array([match.end() for match in breaks], dtype=int)
    if source_offsets is not None:
        offsets = source_offsets[offsets, 0]
    token_starts = numpy.asarray(doc.to_array(IDX), dtype=int)
    return sorted(set((token_starts.searchsorted(offsets, "right") - 1).tolist()) - {0})


def _iter_punctuated_starts(doc: Doc) -> Iterator[int]:
    """Yield the first token of each sentence that follows sentence-final punctuation."""
    orths, next_word = doc.to_array(ORTH).tolist(), 0
    for i in [i for i, orth in enumerate(orths[:-1]) if orth in _POSSIBLE_TERMINATORS]:
        if i < next_word:
            continue
        next_word = i + 1
        while next_word < len(doc) and (doc[next_word].is_punct or doc[next_word].is_space):
            next_word += 1
        if next_word < len(doc) and _ends_sentence(doc[i], doc[next_word]):
            start = next_word  # moves back over opening quotes and brackets
            while start > i + 1 and doc[start - 1].is_punct and not doc[start - 1].whitespace_:
                start -= 1
            yield start if start > i + 1 or doc[i].whitespace_ else next_word


def _ends_sentence(terminator: Token, next_word: Token) -> bool:
    if terminator.orth not in _TERMINATORS:
        return next_word.text in SENTENCE_OPENERS
    is_period = terminator.text == "."
    following = terminator.nbor()
    if following.text in (",", ";", ":"):
        return False
    if next_word.text[0].islower() and (not is_period or following.is_punct):
        return False  # as in: "Why Me?" was written by
    previous = terminator.nbor(-1).text if terminator.i and is_period else ""
    is_initial = len(previous) == 1 and previous.isupper()
    if is_initial or previous in TRAILING_ABBREVIATIONS:
        return next_word.text in SENTENCE_OPENERS
    return previous not in LEADING_ABBREVIATIONS


class MentionDistances:
    """Sort keys for the mention pairs that a triple without offsets can refer to."""

    def __init__(self, doc: Doc) -> None:
        self._doc = doc

    def measure_distance(self, first: Span, second: Span) -> tuple[bool, int, int]:
        """Return whether the spans are nested, their sentence distance and their token gap."""
        token_gap = max(first.start, second.start) - min(first.end, second.end)
        is_nested = token_gap < 0 and (first.start, first.end) != (second.start, second.end)
        sentence_indices = [
            bisect_right(self._sentence_starts, span.start) for span in (first, second)
        ]
        return is_nested, abs(sentence_indices[0] - sentence_indices[1]), token_gap

    @cached_property
    def _sentence_starts(self) -> list[int]:
        return get_sentence_starts(self._doc)


_BULLETS = {"-", "*", "•", "–"}


def is_paragraph_break(token: Token) -> bool:
    """Return whether `token` is a blank line, or a line break before a bullet.

    Any other line break may be line wrapping.
    """
    if not token.is_space or not 0 < token.i < len(token.doc) - 1:
        return False
    newline_count = token.text.count("\n")
    return newline_count > 1 or (newline_count == 1 and token.nbor().text in _BULLETS)
