"""A plain text as sentences of words, in which each name is one word."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from ..names.lexicon import NATIONALITIES, NON_NAME_WORDS, ORGANIZATION_WORDS
from ..names.occurrences import iter_occurrences
from ..sentences import LEADING_ABBREVIATIONS, SENTENCE_OPENERS, TRAILING_ABBREVIATIONS
from .blocks import Block
from .lexicon import (
    ACTIVE_VERBS,
    ADVERBS,
    AUXILIARIES,
    CONJUNCTIONS,
    DEGREES,
    DETERMINERS,
    FIELDS,
    NOUN_TYPES,
    PASSIVE_VERBS,
    POSITIONS,
    PREPOSITIONS,
    SECTION_WORDS,
    VERBS,
)
from .references import Offsets

NAME = "<name>"
POSSESSIVE = "'s"
_WORD = re.compile(r"['’]s\b|(?<=s)['’](?= )|\w++(?:-\w++)*+|\S")
_COMMON_WORDS = (
    SECTION_WORDS
    | NON_NAME_WORDS
    | NATIONALITIES
    | DEGREES
    | frozenset(NOUN_TYPES)
    | {word for key in FIELDS for word in key.split()}
)
_LEADING_WORDS = ACTIVE_VERBS | PASSIVE_VERBS | ADVERBS | PREPOSITIONS
_TITLE_REMAINDER = re.compile(
    r"(?: (?:of|and|in|for|on)(?: the)?(?: [A-Z][\w'’-]*+){1,4}){1,2} (?:is|was) an? "
)
_CLOSING_PUNCTUATION = frozenset("\"”’')]")
_CLOSING_MARKS = {'"': '"', "“": "”", "'": "'", "‘": "’"}
_QUOTATION_MARKS = frozenset({*_CLOSING_MARKS, *_CLOSING_MARKS.values()})
_FUNCTION_WORDS = DETERMINERS | PREPOSITIONS | CONJUNCTIONS


@dataclass(slots=True)
class Sentence:
    """Parallel lists with one item for each word or punctuation mark.

    Attributes:
        block: The block that contains the sentence.
        keys: The lowercase text of each word, or `NAME`, or `POSSESSIVE`.
        starts: The character offsets of the words.
        ends: Their exclusive end offsets.
        are_quoted: Whether each is in a quotation, which can start in an earlier sentence.
    """

    block: Block
    keys: list[str] = field(default_factory=list)
    starts: list[int] = field(default_factory=list)
    ends: list[int] = field(default_factory=list)
    are_quoted: list[bool] = field(default_factory=list)

    def get_key(self, index: int) -> str:
        """Return `keys[index]`, or "" if `index` is outside the sentence."""
        return self.keys[index] if 0 <= index < len(self.keys) else ""

    def skip_words(self, index: int, keys: frozenset[str], step: int = 1) -> int:
        """Return the first index from `index`, moving by `step`, whose key is not in `keys`."""
        while self.get_key(index) in keys:
            index += step
        return index

    def is_verb(self, index: int) -> bool:
        """Return whether the word is probably a finite verb."""
        key, previous_key = self.get_key(index), self.get_key(index - 1)
        is_candidate = key in VERBS or (key.endswith("ed") and "-" not in key and len(key) > 4)
        is_modifier = previous_key in DETERMINERS or previous_key == POSSESSIVE
        return key in AUXILIARIES or (is_candidate and not is_modifier)

    def find_verb(self, start: int = 0) -> int:
        """Return the index of the first finite verb from `start`, or the number of words."""
        return next(filter(self.is_verb, range(start, len(self.keys))), len(self.keys))

    def is_content_word(self, index: int) -> bool:
        """Return whether the word can be a noun or its modifier."""
        key = self.get_key(index)
        return key[:1].isalnum() and key not in _FUNCTION_WORDS and not self.is_verb(index)


def split_sentences(text: str, blocks: Iterable[Block]) -> list[Sentence]:
    """Return the sentences of the `blocks` of `text`."""
    return [sentence for block in blocks for sentence in _iter_sentences(text, block)]


def _iter_sentences(text: str, block: Block) -> Iterator[Sentence]:
    sentence, is_complete, previous_word = Sentence(block), False, ""
    closing_mark = ""  # of the open quotation
    for start, end, key in _iter_words(text, block):
        word = text[start:end]
        is_attached = bool(sentence.ends) and sentence.ends[-1] == start
        if key == "." and (previous_word in LEADING_ABBREVIATIONS or text[end : end + 1].isalnum()):
            continue
        if previous_word.rstrip(".").rpartition(" ")[2] in TRAILING_ABBREVIATIONS:
            is_complete = previous_word.endswith(".") and word in SENTENCE_OPENERS
        if is_complete and not (is_attached and key in _CLOSING_PUNCTUATION):
            is_complete = False
            if not word[0].islower() and not is_attached:
                yield sentence
                sentence = Sentence(block)
        sentence.keys.append(key)
        sentence.starts.append(start)
        sentence.ends.append(end)
        closing_mark = _update_closing_mark(closing_mark, text, start, key)
        sentence.are_quoted.append(block.is_quotation or bool(closing_mark))
        is_complete, previous_word = is_complete or key in (".", "!", "?"), word
    yield sentence


def _update_closing_mark(closing_mark: str, text: str, start: int, key: str) -> str:
    """Return the mark that would end the quotation after the word at `start`, or "" outside one."""
    if key not in _QUOTATION_MARKS:
        return closing_mark
    follows_word = text[start - 1 : start].isalnum()
    precedes_word = text[start + 1 : start + 2].isalpha()
    if closing_mark:  # an apostrophe is inside a word
        return "" if key == closing_mark and not (follows_word and precedes_word) else closing_mark
    return _CLOSING_MARKS.get(key, "") if precedes_word and not follows_word else ""


def _iter_words(text: str, block: Block) -> Iterator[tuple[int, int, str]]:
    position = block.start
    for name_start, name_end in (*_find_names(text, block), (block.end, block.end)):
        for match in _WORD.finditer(text, position, name_start):
            word = match[0]
            is_possessive = word[0] in "'’" and (word[1:] or text[match.start() - 1] == "s")
            yield *match.span(), POSSESSIVE if is_possessive else word.lower()
        if name_start < name_end:
            yield name_start, name_end, NAME
        position = name_end


def _find_names(text: str, block: Block) -> list[Offsets]:
    """Return the offsets of the names in `block`, without titles and capitalized common words."""
    names: list[Offsets] = []
    for occurrence in iter_occurrences(text[block.start : block.end]):
        end = block.start + occurrence.end
        start, keys = end - len(occurrence.text), occurrence.text.lower().split()
        if names and _continues_name(text, names[-1], start, end):
            names[-1] = names[-1][0], end
            continue
        while keys and keys[0] in _LEADING_WORDS:  # "Joined Acme"
            start += len(keys.pop(0)) + 1
        is_position = len(keys) == 2 and keys[0] in POSITIONS  # "Head Blender"
        is_common = _COMMON_WORDS.issuperset(keys) and not _TITLE_REMAINDER.match(text, end)
        if keys and not is_position and not is_common:
            names.append((start, end))
    return names


def _continues_name(text: str, name: Offsets, start: int, end: int) -> bool:
    """Join "St Anne's Hospital", and the parts of a title as in "Song of Freedom is a film"."""
    if text[name[1] : start] in ("'s ", "’s "):
        return text[start:end].rpartition(" ")[2].lower() in ORGANIZATION_WORDS
    first_space = text.find(" ", *name)
    match = _TITLE_REMAINDER.match(text, name[1] if first_space < 0 else first_space)
    return bool(match and end < match.end())
