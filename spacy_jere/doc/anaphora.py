"""Detection of an English sentence that refers to an entity of the previous sentence."""

from itertools import pairwise

from spacy.tokens import Span, Token

_PRONOUNS = frozenset(["he", "she", "it", "they", "his", "her", "its", "their", "him", "them"])
_ANAPHORS = _PRONOUNS | {"there", "both"}
_DETERMINERS = frozenset(["the", "this", "that"])
_PREPOSITIONS = frozenset(["in", "at", "from", "to", "of", "for", "near", "with"])
_COMPLEMENT_MARKERS = frozenset(["of", "that", "whether"])
_MAX_DESCRIPTION_TOKENS = 8
_MAX_SUBJECT_INDEX = 12  # the maximum number of tokens before an anaphoric subject


def starts_with_anaphor(sentence: Span) -> bool:
    """Return whether a pronoun or a description such as "the firm" precedes any named subject."""
    tokens = [token for token in sentence[:_MAX_SUBJECT_INDEX] if token.text[0].isalnum()]
    is_in_prepositional_phrase = False
    for i, token in enumerate(tokens):
        following = tokens[i + 1 : i + 3]
        if token.lower_ in _PRONOUNS or (i and token.lower_ in _ANAPHORS):
            return True
        is_description = token.lower_ in _DETERMINERS and all(t.is_lower for t in following)
        if is_description and not is_in_prepositional_phrase:
            has_pronoun = any(other.lower_ in _PRONOUNS for other in sentence)
            return has_pronoun or not _has_named_complement(tokens[i : i + _MAX_DESCRIPTION_TOKENS])
        if token.text[0].isupper() and not is_in_prepositional_phrase:
            is_opener = i == 0 and (token.is_stop or token.lower_.endswith(("ed", "ing", "orn")))
            if not is_opener:
                return False
        if token.lower_ in _PREPOSITIONS:
            is_in_prepositional_phrase = True
        elif token.i + 1 < sentence.end and token.nbor().text == ",":
            is_in_prepositional_phrase = False
    return False


def _has_named_complement(tokens: list[Token]) -> bool:
    """Return whether a description continues as "town of Hakodate" or "paper said that Ana" do."""
    for first, second in pairwise(tokens):
        if second.text[0].isupper():
            return first.text in _COMPLEMENT_MARKERS
    return False
