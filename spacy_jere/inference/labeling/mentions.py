"""Conversions of Spans for the teachers that find triples by name."""

from collections.abc import Iterable, Sequence
from itertools import product

from spacy.tokens import Doc, Span

from ...data.records import CharSpan
from ...doc.mentions import MentionFinder
from .base import DoubtfulTriple, ScoredTriple


def to_char_span(span: Span, label: str | None = None) -> CharSpan:
    """Return the offsets of `span`, with `label` or else its own label."""
    return CharSpan(span.start_char, span.end_char, span.label_ if label is None else label)


def find_duplicate_triples(doc: Doc, triples: Sequence[ScoredTriple]) -> list[DoubtfulTriple]:
    """Return the other mention pairs of each triple's names, any of which may state it too."""
    text = doc.text

    def get_name(span: CharSpan) -> str:
        return text[span.start : span.end]

    finder = MentionFinder(doc, (get_name(s) for t in triples for s in (t.subject, t.object)))

    def iter_mentions(span: CharSpan) -> Iterable[CharSpan]:
        return (
            to_char_span(mention, span.label) for mention in finder.get_mentions(get_name(span))
        )

    positives = {(t.subject[:2], t.relation, t.object[:2]) for t in triples}
    duplicates = (
        DoubtfulTriple(subject, triple.relation, object_)
        for triple in triples
        for subject, object_ in product(iter_mentions(triple.subject), iter_mentions(triple.object))
        if (subject[:2], triple.relation, object_[:2]) not in positives
    )
    return list(dict.fromkeys(duplicates))
