"""The plain text of a Doc: what the model reads, with offsets into the user's text."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy
from spacy.attrs import IDX, LENGTH
from spacy.tokens import Doc, Span

from .edits import EditedText
from .html_markup import find_html_edits
from .inline_markup import (
    find_citation_edits,
    find_emphasis_edits,
    find_image_edits,
    find_link_edits,
)
from .line_breaks import find_block_edits, find_line_break_edits, find_quote_edits
from .storage import Anaphor, get_text

TEMPLATE_SEGMENT = -1
_SOURCE_KEY = "spacy_jere.plain_text_source"  # never serialized: a plain Doc is temporary
_MARKUP_CHARACTER = re.compile(r"[\n<>&\[*_~`#|¹²³⁰⁴-⁹]")
_EDIT_FINDERS = (
    find_html_edits,
    find_image_edits,
    find_link_edits,
    find_citation_edits,
    find_emphasis_edits,
    find_emphasis_edits,  # for nested emphasis
    find_quote_edits,
    find_block_edits,
    find_line_break_edits,
)


@dataclass(frozen=True)
class PlainDocSource:
    """The origin of a plain Doc.

    Attributes:
        doc: The Doc with markup.
        starts: `[tokens]` The start offset in `doc.text` of each token of the plain Doc.
        ends: `[tokens]` The exclusive end offsets.
        segments: `[tokens]` 0 for the plain text, another positive number for each range that
            coreference has copied from it, and `TEMPLATE_SEGMENT` for a word without a source.
        appendix_start: The index of the first token after the plain text, if coreference has
            appended modified copies of sentences.
        anaphors: By segment, the offsets in `doc.text` of the anaphor that a copied name replaces.
    """

    doc: Doc
    starts: numpy.ndarray
    ends: numpy.ndarray
    segments: numpy.ndarray
    appendix_start: int | None = None
    anaphors: Mapping[int, Anaphor] = field(default_factory=dict)

    def find_token_ranges(self, start: int, end: int) -> list[tuple[int, int]]:
        """Return the range of the tokens that overlap the source offsets, in each segment."""
        indices, starts, ends = self._sorted_tokens
        ranges: dict[int, tuple[int, int]] = {}
        for i in indices[bisect_right(ends, start) : bisect_left(starts, end)]:
            ranges[self.segments[i]] = ranges.get(self.segments[i], (i,))[0], i + 1
        return list(ranges.values())

    @cached_property
    def _sorted_tokens(self) -> tuple[list[int], list[int], list[int]]:
        indices = self.starts.argsort(kind="stable")
        indices = indices[self.segments[indices] != TEMPLATE_SEGMENT]
        return indices.tolist(), self.starts[indices].tolist(), self.ends[indices].tolist()


def to_plain_text(text: str) -> EditedText:
    """Remove citation marks, Markdown and HTML from `text`, and separate blocks by blank lines."""
    plain_text = EditedText(text)
    if _MARKUP_CHARACTER.search(text):
        for find_edits in _EDIT_FINDERS:
            plain_text = plain_text.apply_edits(find_edits(plain_text.text))
    return plain_text


def make_plain_doc(doc: Doc, tokenizer: Callable[[str], Doc]) -> Doc:
    """Return a new Doc of the plain text of `doc`, or `doc` itself if its text is already plain."""
    return tokenize_plain_text(doc, to_plain_text(get_text(doc)), tokenizer)


def tokenize_plain_text(doc: Doc, plain_text: EditedText, tokenizer: Callable[[str], Doc]) -> Doc:
    """Do as `make_plain_doc`, given the result of `to_plain_text` for the text of `doc`."""
    text, offsets = plain_text
    if offsets is None:
        return doc
    plain_doc = tokenizer(text)
    starts, lengths = plain_doc.to_array([IDX, LENGTH]).astype(int).reshape(-1, 2).T
    source_offsets = offsets[starts, 0], offsets[starts + lengths - 1, 1]
    set_source(plain_doc, PlainDocSource(doc, *source_offsets, numpy.zeros_like(starts)))
    return plain_doc


def set_source(plain_doc: Doc, source: PlainDocSource) -> None:
    """Store the value that `get_source` returns."""
    plain_doc.user_data[_SOURCE_KEY] = source


def get_source(doc: Doc) -> PlainDocSource | None:
    """Return the origin of `doc` if `make_plain_doc` or `make_resolved_doc` created it."""
    return doc.user_data.get(_SOURCE_KEY)


def get_source_offsets(span: Span) -> tuple[int, int]:
    """Return the character offsets of `span` in the text with markup."""
    if source := get_source(span.doc):
        return int(source.starts[span.start]), int(source.ends[span.end - 1])
    return span.start_char, span.end_char


def get_source_anaphor(span: Span) -> Anaphor:
    """Return the source offsets of the anaphor that coreference replaced with `span`, if any."""
    source = get_source(span.doc)
    return source.anaphors.get(source.segments.item(span.start)) if source else None


def find_plain_tokens(plain_doc: Doc, span: Span) -> list[tuple[int, int]]:
    """Return the token ranges of `plain_doc` that derive from `span`, a Span of its source."""
    if source := get_source(plain_doc):
        return source.find_token_ranges(span.start_char, span.end_char)
    return [(span.start, span.end)]
