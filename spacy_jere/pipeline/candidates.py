"""Candidate entities from an upstream recognizer, which replace the head's entity predictions."""

from bisect import bisect_left
from collections.abc import Sequence

from spacy.tokens import Doc, Span

from ..doc.plain_text import find_plain_tokens
from ..errors import JereError
from ..heads.base import Mention
from ..ml.encoders.base import Pieces, Window

_DOC_ENTS = "ents"


def get_candidate_entities(
    doc: Doc, plain_doc: Doc, source: str, pieces: Pieces
) -> dict[Mention, Span]:
    """Return the candidate Spans of `doc` in text order, keyed by their word range.

    Args:
        doc: The Doc to predict on.
        plain_doc: The result of `make_plain_doc` for `doc`.
        source: `"ents"` or a key of `doc.spans`.
        pieces: The word pieces of `plain_doc`.

    Raises:
        JereError: If `source` is not set on `doc`.
    """
    if not (doc.has_annotation("ENT_IOB") if source == _DOC_ENTS else source in doc.spans):
        attribute = "doc.ents" if source == _DOC_ENTS else f"doc.spans[{source!r}]"
        raise JereError(
            f"candidates is {source!r}, but {attribute} is not set. Add an entity recognizer "
            "before the extractor in the pipeline, or set `candidates` to null."
        )
    candidates: dict[Mention, Span] = {}
    for span in doc.ents if source == _DOC_ENTS else doc.spans[source]:
        for token_range in find_plain_tokens(plain_doc, span):
            start, end = pieces.tokens.searchsorted(token_range).tolist()
            if start < end:
                candidates.setdefault(Mention(start, end), span)
    return dict(sorted(candidates.items()))


def select_window_mentions(window: Window, mentions: Sequence[Mention]) -> list[Mention]:
    """Return the sorted `mentions` that are inside `window`, relative to `window.start`."""
    first, last = (bisect_left(mentions, (boundary,)) for boundary in (window.start, window.end))
    contained = (mention for mention in mentions[first:last] if mention.end <= window.end)
    return [mention.shift(-window.start) for mention in contained]
