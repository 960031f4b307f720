"""Finding the capitalized names of a text, without a model."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from .lexicon import (
    ABBREVIATED_TITLES,
    INSTITUTION_WORDS,
    LEGAL_FORMS,
    NAME_PARTICLES,
    NON_NAME_WORDS,
    ORGANIZATION_WORDS,
    TITLES,
    count_descriptors,
)

_MIN_WRAPPED_LINE_LENGTH = 40


def _join_alternatives(words: Iterable[str]) -> str:
    return f"(?:{'|'.join(sorted(words, key=lambda word: (-len(word), word)))})"


# Latin, Greek and Cyrillic
_UPPER = f"[{''.join(filter(str.isupper, map(chr, [*range(0x530), *range(0x1E00, 0x1F00)])))}]"
_LEGAL_FORM = (
    r"(?:(?:Inc|Ltd|Corp|Co|Pvt|Pty|Pte)\b\.?|(?:S\.A|B\.V|N\.V|L\.P)\."
    rf"|(?:plc|(?={_UPPER})(?i:{_join_alternatives(LEGAL_FORMS)}))\b)(?!-)"
)
_WORD = (
    rf"(?={_UPPER})(?!{_LEGAL_FORM}|[JS]r\b)(?:"
    rf"{_join_alternatives(map(str.title, INSTITUTION_WORDS | {'bank'}))} (?:of|for)(?: the)?"
    rf"(?= {_UPPER})"
    rf"|{_join_alternatives(map(str.title, ABBREVIATED_TITLES | {'st'}))}\."
    rf"|(?:{_UPPER}\.){{1,4}}"
    r"|\w++(?:[-'’]\w{2,}+)*+)"
)
_NAME = re.compile(
    rf"(?={_UPPER})(?<![\w-]){_WORD}"
    rf"(?:[ \xa0](?:(?:&|{_join_alternatives(NAME_PARTICLES)}) ){{0,2}}{_WORD}){{0,9}}"
    rf"(?:,? [JS]r\b\.?|(?:(?:,| &)? {_LEGAL_FORM}){{1,3}})?"
)


class Occurrence(NamedTuple):
    """A sequence of capitalized words.

    Attributes:
        start: The offset of its first character, including `titles`.
        end: The exclusive end offset.
        text: The name, without `titles` and any words before them.
        titles: The normalized titles that precede the name.
    """

    start: int
    end: int
    text: str
    titles: tuple[str, ...]


def iter_occurrences(text: str) -> Iterator[Occurrence]:
    """Yield the names of `text`, in order."""
    for start, end in _iter_offsets(text):
        words = text[start:end].split()
        keys = [word.rstrip(".").lower() for word in words]
        index = 0
        # "A." is an initial, and "A" is an article.
        while index < len(words) and words[index].lower() in NON_NAME_WORDS:
            start = text.find(words[index], start) + len(words[index]) + 1
            index += 1
        titles: tuple[str, ...] = ()
        # A title ends any preceding name, as in "Acme CEO Ana Ruiz".
        title_indices = [i for i in range(index, len(words) - 1) if keys[i] in TITLES]
        if len(words) - index > 2:
            title_indices = sorted(
                {*title_indices, *range(index, index + count_descriptors(keys[index:]))}
            )
        if title_indices and _is_person_suffix(keys[title_indices[-1] + 1 :]):
            titles, index = tuple(keys[i] for i in title_indices), title_indices[-1] + 1
        if index < len(words):
            yield Occurrence(start, end, " ".join(words[index:]), titles)


def _is_person_suffix(keys: list[str]) -> bool:
    return ORGANIZATION_WORDS.isdisjoint(keys) and keys[-1] not in LEGAL_FORMS


def _iter_offsets(text: str) -> Iterator[tuple[int, int]]:
    """Yield the matches of `_NAME`, joining two that a line wrap separates."""
    previous: re.Match[str] | None = None
    for match in _NAME.finditer(text):
        if previous and _is_wrapped(previous, match):
            yield previous.start(), match.end()
            previous = None
            continue
        if previous:
            yield previous.span()
        previous = match
    if previous:
        yield previous.span()


def _is_wrapped(first: re.Match[str], second: re.Match[str]) -> bool:
    text, end = first.string, first.end()
    if second.start() != end + 1 or text[end] != "\n" or end < _MIN_WRAPPED_LINE_LENGTH:
        return False
    words = second[0].lower().split()
    if "\n" in text[end - _MIN_WRAPPED_LINE_LENGTH : end] or words[0] in NON_NAME_WORDS:
        return False
    return words[0] in ORGANIZATION_WORDS or (len(words) == 1 and " " not in first[0])
