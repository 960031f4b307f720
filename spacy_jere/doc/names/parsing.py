"""Normalizing a name, and parsing it into its parts."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

from .lexicon import (
    GENERATION_SUFFIXES,
    LEGAL_FORMS,
    NON_NAME_WORDS,
    ORGANIZATION_WORDS,
    OTHER_NAME_WORDS,
    TITLES,
    count_descriptors,
)

_CACHE_SIZE = 4096
_UNIT = r"(?i:(?!pm\b)[mpnµμ](?:wh|hz|pa|ev|sv|[wvajmsgΩ])|[kmgtp]b(?:ps)?)\b"
# Normalization would change the value of these: exponents, fractions and unit symbols.
_VERBATIM = re.compile(
    rf"([²³¹⁰-ⁿ]+|(?<=\d)[₀-₉¼-¾⅐-⅞]+|(?:(?<=\d)|(?<=\d\s)){_UNIT}|^m(?:Wh|Hz|Pa|[WVAJ])$)"
)
_POSSIBLE_UNIT = re.compile(r"[0-9]\s?[A-Za-z]|m[A-Z]")  # a fast test for ASCII text
_FORMS_AFTER_COMMA = ("inc", "ltd", "llc", "llp", "lp", "plc")  # "Denver, CO" is a location
_NON_PERSON_WORDS = ORGANIZATION_WORDS | OTHER_NAME_WORDS | NON_NAME_WORDS
_CONNECTORS = ("of", "for", "the", "and", "&", "de")


class Name(NamedTuple):
    """The parts of a name. All except `text` are normalized, and have no periods or commas.

    Attributes:
        text: The name as it was given.
        words: The words, without a leading article, `legal_form` and `generation`.
        legal_form: The canonical legal suffix, such as "pvt ltd", or "".
        generation: A suffix such as "jr", or "".
    """

    text: str
    words: tuple[str, ...]
    legal_form: str
    generation: str

    @property
    def has_person_form(self) -> bool:
        """Whether it has two to five words, none of which indicates another type of entity."""
        return (
            1 < len(self.words) <= 5
            and not self.legal_form
            and _NON_PERSON_WORDS.isdisjoint(word for word in self.words if len(word) > 1)
            and all(word[0].isalpha() for word in self.words)
        )

    @property
    def initials(self) -> set[str]:
        """The possible acronyms, with and without connectors and the legal form."""
        words = [part for word in self.words for part in word.split("-") if part]
        acronyms = {
            "".join(word[0] for word in words),
            "".join(word[0] for word in words if word not in _CONNECTORS),
        }
        return acronyms | {acronym + self.legal_form[:1] for acronym in acronyms}


@lru_cache(_CACHE_SIZE)
def normalize_name(text: str) -> str:
    """Apply `fold_name`, except to exponents and unit symbols, as in "10⁶" and "5 mW"."""
    if text.isascii() and not _POSSIBLE_UNIT.search(text):
        return " ".join(text.lower().split())
    parts = _VERBATIM.split(text)
    parts[::2] = [unicodedata.normalize("NFKC", part).casefold() for part in parts[::2]]
    return " ".join("".join(parts).split())


def fold_name(text: str) -> str:
    """Apply NFKC normalization and case folding, and collapse whitespace."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


@lru_cache(_CACHE_SIZE)
def parse_name(text: str) -> Name:
    """Split `text` into its words and suffixes."""
    tokens = normalize_name(text).replace(".", "").split()
    if len(tokens) > 1 and tokens[0] == "the":
        del tokens[0]
    legal_forms: list[str] = []
    while len(tokens) > 1 and (form := LEGAL_FORMS.get(tokens[-1].rstrip(","))):
        if tokens[-2].endswith(",") and form not in _FORMS_AFTER_COMMA:
            break
        legal_forms.append(form)
        del tokens[-2 if len(tokens) > 2 and tokens[-2] in ("&", "and") else -1 :]
    generation = tokens.pop() if len(tokens) > 1 and tokens[-1] in GENERATION_SUFFIXES else ""
    words = tuple(token.rstrip(",") or token for token in tokens)
    return Name(text, words, " ".join(reversed(legal_forms)), generation)


@lru_cache(_CACHE_SIZE)
def split_titles(text: str) -> tuple[tuple[str, ...], str]:
    """Return the normalized leading titles of `text`, and the remainder, which is not empty."""
    words = text.split()
    keys = [word.rstrip(".").lower() for word in words]
    count = 0
    while count < len(keys) - 1 and (
        step := keys[count] in TITLES or count_descriptors(keys[count:])
    ):
        count += step
    return tuple(keys[:count]), " ".join(words[count:]) if count else text


def get_acronym(text: str) -> str:
    """Return the lowercase letters of an acronym such as "HGS", "U.N." or "BoE", or else ""."""
    letters = text.replace(".", "").replace("&", "")
    is_acronym = 1 < len(letters) <= 10 and letters.isalpha() and letters[-1].isupper()
    return letters.lower() if is_acronym and letters[0].isupper() else ""
