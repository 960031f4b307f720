"""The blocks of a plain text, and the markup that each had in its source."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ..edits import EditedText

_BLOCK = re.compile(r"\S[^\n]*+(?:\n[^\S\n]*+\S[^\n]*+)*+")
_HEADING_MARKER = re.compile(
    r"(?:^|\n)[ \t]*+(#{1,6}|={2,6})[ \t][^\n]*+\Z|<h([1-6])\b(?!.*</h)", re.IGNORECASE | re.DOTALL
)
_ITEM_MARKER = re.compile(r"(?:^|\n)([ \t]*+)(?:[-*+•–◦▪‣●]|\(?\w{1,3}[.)])[ \t][^\n]*+\Z")
_STRUCTURE_TAG = re.compile(r"</?(?:[uo]l|li|tr|t[dh]|d[td])\b", re.IGNORECASE)
_QUOTE_TAG = re.compile(r"<(/?)blockquote\b", re.IGNORECASE)
_QUOTE_MARKER = re.compile(r"(?:^|\n) {0,3}>[^\n]*+\Z")
_MAX_MARKUP_LENGTH = 2000


class Block(NamedTuple):
    """A paragraph, heading, list item, table cell or unwrapped line.

    Attributes:
        start: The offset of its first character in the plain text.
        end: The exclusive end offset.
        heading_level: 1 to 6 for a heading with markup, and otherwise 0.
        item_depth: A number that increases with the nesting of a list item, and otherwise 0.
        column: The index of a table cell in its row, and otherwise `None`.
        is_quotation: Whether it is in a block quote.
    """

    start: int
    end: int
    heading_level: int = 0
    item_depth: int = 0
    column: int | None = None
    is_quotation: bool = False


def iter_blocks(source_text: str, plain_text: EditedText) -> Iterator[Block]:
    """Yield the blocks of `plain_text`, which is the result of `to_plain_text(source_text)`."""
    text, offsets = plain_text
    markup_start = list_depth = quote_depth = 0
    column: int | None = None
    for match in _BLOCK.finditer(text):
        start, end = match.start(), match.start() + len(match[0].rstrip())
        if offsets is None:
            yield Block(start, end)
            continue
        markup = source_text[markup_start : offsets[start, 0]][-_MAX_MARKUP_LENGTH:]
        markup_start = offsets[end - 1, 1]
        heading, item = _HEADING_MARKER.search(markup), _ITEM_MARKER.search(markup)
        heading_level = (int(heading[2]) if heading[2] else len(heading[1])) if heading else 0
        item_depth = len(item[1]) + 1 if item else 0
        tags = [tag.lower() for tag in _STRUCTURE_TAG.findall(markup)]
        for tag in tags:
            list_depth += (tag in ("<ul", "<ol")) - (tag in ("</ul", "</ol"))
            if tag == "<li":
                item_depth = max(list_depth, 1)
        column = _find_column(markup, tags, column)
        for is_closing in _QUOTE_TAG.findall(markup):
            quote_depth = max(quote_depth - 1, 0) if is_closing else quote_depth + 1
        is_quotation = bool(quote_depth or _QUOTE_MARKER.search(markup))
        yield Block(start, end, heading_level, item_depth, column, is_quotation)


def _find_column(markup: str, tags: list[str], previous_column: int | None) -> int | None:
    """Return the column of the block after `markup`, counting any empty cells."""
    column, is_cell = -1 if previous_column is None else previous_column, False
    for tag in tags:
        if tag in ("<tr", "<dt"):
            column = -1
        if tag in ("<td", "<th", "<dt", "<dd"):
            column, is_cell = column + 1, True
    if tags:
        return column if is_cell else None
    _, newline, line = markup.rpartition("\n")
    return (-1 if newline else column) + line.count("|") if "|" in line else None
