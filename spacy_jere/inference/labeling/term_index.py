"""Lookup of known names in a sentence."""

from collections.abc import Iterable, Iterator

from spacy.tokens import Span

from ...doc.mentions import fold_text, is_case_compatible

_MAX_TERM_TOKENS = 16


class TermIndex:
    """Finds terms as whole tokens, ignoring whitespace, accents and most letter case.

    The time per sentence does not depend on the number of terms.

    Args:
        terms: Each term with one of its entity types.
    """

    def __init__(self, terms: Iterable[tuple[str, str]]) -> None:
        self._entries: dict[str, dict[tuple[str, str], None]] = {}
        for term, entity_type in terms:
            self._entries.setdefault(fold_text(term), {})[term, entity_type] = None

    def find_terms(self, sentence: Span) -> Iterator[tuple[Span, list[str]]]:
        """Yield each occurrence of a term, with its types. Occurrences can overlap."""
        words = [fold_text(token.text) for token in sentence] if self._entries else []
        for start in range(len(words)):
            key = ""
            for end, word in enumerate(words[start : start + _MAX_TERM_TOKENS], start + 1):
                key += word
                if words[start] and word and (entries := self._entries.get(key)):
                    span = sentence[start:end]
                    if types := [name for term, name in entries if is_case_compatible(term, span)]:
                        yield span, types
