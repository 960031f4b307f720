"""The references that another component has written to `doc.spans["coref_clusters_*"]`."""

from collections.abc import Iterator

from spacy.tokens import Doc, Span

from ..edits import EditedText
from ..names.occurrences import iter_occurrences
from .lexicon import POSSESSIVE_PRONOUNS
from .references import NAME_SLOT, Offsets, Reference

_KEY_PREFIX = "coref_clusters_"


def find_cluster_references(doc: Doc, plain_text: EditedText) -> list[Reference] | None:
    """Return a reference for each anaphor whose cluster has a name, or `None` without clusters.

    Args:
        doc: A Doc of any language.
        plain_text: The result of `to_plain_text(doc.text)`, which the references index.
    """
    clusters = [list(group) for key, group in doc.spans.items() if key.startswith(_KEY_PREFIX)]
    if not clusters:
        return None
    return [reference for spans in clusters for reference in _iter_references(spans, plain_text)]


def _iter_references(cluster: list[Span], plain_text: EditedText) -> Iterator[Reference]:
    names = {span: _find_name(span, plain_text) for span in cluster if not _is_anaphor(span)}
    if not names:
        return
    antecedent = max(names.values(), key=lambda offsets: offsets[1] - offsets[0])
    for span in cluster:
        if span not in names:
            start, end = plain_text.to_derived_offsets(span.start_char, span.end_char)
            is_possessive = span.doc.lang_ == "en" and _is_possessive(span)
            yield Reference(start, end, (antecedent,), NAME_SLOT + " 's" * is_possessive)


def _is_anaphor(span: Span) -> bool:
    """Return whether all words are stop words or in lowercase."""
    return all(token.is_stop or token.is_lower or token.is_punct for token in span)


def _is_possessive(span: Span) -> bool:
    last = span[-1]
    if last.lower_ == "her" and span.end < len(span.doc):
        return not (last.nbor().is_stop or last.nbor().is_punct) or last.nbor().like_num
    return last.lower_ in POSSESSIVE_PRONOUNS or last.lower_ in ("'s", "’s")


def _find_name(span: Span, plain_text: EditedText) -> Offsets:
    """Return the longest name in `span`, or all of `span` in a script without capitals."""
    start, end = plain_text.to_derived_offsets(span.start_char, span.end_char)
    occurrences = iter_occurrences(plain_text.text[start:end])
    if name := max(occurrences, key=lambda occurrence: len(occurrence.text), default=None):
        return start + name.end - len(name.text), start + name.end
    return start, end
