"""Entity candidates that rules find: dates, numbers, capitalized names and noun phrases."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from spacy.tokens import Span, Token

from . import english

_MONTH = (
    r"(?:January|February|March|April|May|June|July|August|September|October|November|December"
    r"|(?:Jan|Feb|Mar|Apr|Jun|Jul|Aug|Sept?|Oct|Nov|Dec)\b\.?)"
)
_DAY, _YEAR = r"[0-3]?\d(?:st|nd|rd|th)?\b", r"(?:1\d|20)\d\d\b"
_DATE = re.compile(
    rf"(?<![\w$€£¥.,])(?:{_YEAR}-\d\d-\d\d|\d\d?[./]\d\d?[./]{_YEAR}"
    rf"|(?:{_DAY} (?:of )?{_MONTH}|{_MONTH} {_DAY})(?: ?,? {_YEAR})?|(?:{_MONTH} )?{_YEAR})"
    r"(?![.,]?\d| ?%)"
)
_NUMBER = re.compile(
    r"(?<![\w.,])(?:[$€£¥] ?)?\d++(?:[.,]\d++)*+"
    r"(?: ?%| (?:thousand|million|billion|trillion|percent)\b|(?:bn|[kmKMB])\b)?"
)
_YEAR_PREPOSITIONS = ("after", "before", "during", "in", "since", "until")
_QUOTATION = re.compile(r'["“«]\s?([^"“”«»]{1,100}?)[,.]?\s?["”»]')
_CONNECTORS = english.PREPOSITIONS - {"by"} | {"a", "an", "and", "the", "&", "-", "'s", "’s"}
_MAX_PHRASE_TOKENS = 8


def find_dates(sentence: Span) -> list[Span]:
    """Return the years and the numeric or English dates of `sentence`."""
    return list(_find_matches(_DATE, sentence))


def find_numbers(sentence: Span) -> list[Span]:
    """Return the numbers in digits, with their currency symbol, multiplier or percent sign.

    The parts of a date are excluded, and so is a year after a word such as "in".
    """
    date_indices = {
        token.i
        for date in find_dates(sentence)
        if len(date) > 1 or (date.start and date[0].nbor(-1).lower_ in _YEAR_PREPOSITIONS)
        for token in date
    }
    return [span for span in _find_matches(_NUMBER, sentence) if span.start not in date_indices]


def find_quoted_titles(sentence: Span) -> list[Span]:
    """Return the short quotations that are in title case."""
    return [
        span
        for span in _find_matches(_QUOTATION, sentence, group=1)
        if len(span) <= _MAX_PHRASE_TOKENS
        and _is_capitalized(span[0])
        and all(_is_capitalized(token) or token.is_stop or not token.is_alpha for token in span)
    ]


def _find_matches(pattern: re.Pattern[str], sentence: Span, group: int = 0) -> Iterator[Span]:
    for match in pattern.finditer(sentence.text):
        start, end = (sentence.start_char + i for i in match.span(group))
        if span := sentence.doc.char_span(start, end):
            yield span


def find_capitalized_names(sentence: Span, excluded: Sequence[Span]) -> Iterator[Span]:
    """Yield the runs of capitalized words, such as "Rivers of Gold", outside `excluded`."""
    excluded_indices = {token.i for span in excluded for token in span}

    def is_name_token(token: Token) -> bool:
        is_word = _is_capitalized(token) or token.text in _CONNECTORS
        if token.i == sentence.start:  # capitalized in any case
            is_word &= len(sentence) > 1 and _is_capitalized(sentence[1])
            is_word &= not token.is_stop or token.lower_ == "the"
        return is_word and token.i not in excluded_indices

    for is_name, group in groupby(sentence, is_name_token):
        words = [token for token in group if is_name and _is_capitalized(token)]
        if not all(word.is_stop for word in words):
            span = sentence.doc[words[0].i : words[-1].i + 1]
            if len(span) <= _MAX_PHRASE_TOKENS:
                yield span


def find_noun_phrases(sentence: Span) -> Iterator[Span]:
    """Yield the runs of content words between stop words, punctuation and probable verbs."""

    def is_content_word(token: Token) -> bool:
        word = token.lower_
        if token.text == "-":
            return token.i > 0 and not token.whitespace_ and not token.nbor(-1).whitespace_
        return not (
            token.is_stop
            or token.is_punct
            or token.is_space
            or english.is_base_verb(word)
            or english.is_present_verb(word)
            or english.is_past_form(word)
            or word.endswith("ly")
        )

    def is_noun_word(token: Token) -> bool:
        # A modifier is rarely plural, so "alleviates" in "alleviates pain" is a verb.
        has_next = token.i + 1 < sentence.end and is_content_word(token.nbor())
        return is_content_word(token) and not (has_next and english.has_s_suffix(token.lower_))

    for is_noun, group in groupby(sentence, is_noun_word):
        tokens = list(group)
        if is_noun and (span := trim_noun_phrase(sentence.doc[tokens[0].i : tokens[-1].i + 1])):
            yield span


def trim_noun_phrase(phrase: Span) -> Span | None:
    """Remove leading determiners and numbers. Return `None` for a pronoun or an overlong phrase."""
    words = [t for t in phrase if not (t.is_stop or t.is_punct or t.is_space)]
    start = next((token.i for token in words if not token.like_num), None)
    if start is None or words[-1].i - start >= _MAX_PHRASE_TOKENS:
        return None
    return phrase.doc[start : words[-1].i + 1]


def _is_capitalized(token: Token) -> bool:
    return token.text[0].isupper()
