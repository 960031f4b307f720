"""Text replacements that keep each character's offsets in the source text."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from typing import NamedTuple

import numpy


class Edit(NamedTuple):
    """A replacement of the characters from `start` to the exclusive `end`."""

    start: int
    end: int
    replacement: str = ""


class EditedText(NamedTuple):
    """A text derived from a source text.

    Attributes:
        text: The derived text.
        offsets: `[characters, 2]` The start and end of each character in the source text, or
            `None` if `text` is the source text.
    """

    text: str
    offsets: numpy.ndarray | None = None

    def to_derived_offsets(self, start: int, end: int) -> tuple[int, int]:
        """Return the range of `text` that derives from a range of the source text."""
        if self.offsets is None:
            return start, end
        return bisect_right(self.offsets[:, 1], start), bisect_left(self.offsets[:, 0], end)

    def apply_edits(self, edits: Iterable[Edit]) -> "EditedText":
        """Return the result of `edits`, which must be nonempty, sorted and disjoint ranges."""
        edits = list(edits)
        if not edits:
            return self
        offsets = self.offsets
        if offsets is None:
            offsets = numpy.arange(len(self.text), dtype=numpy.int32)[:, None] + numpy.int32([0, 1])
        text_parts, offset_parts, position = [], [], 0
        for start, end, replacement in edits:
            text_parts += [self.text[position:start], replacement]
            offset_parts.append(offsets[position:start])
            if replacement:
                source_range = offsets[start, 0], offsets[end - 1, 1]
                offset_parts.append(numpy.array([source_range] * len(replacement)))
            position = end
        return EditedText(
            "".join([*text_parts, self.text[position:]]),
            numpy.concatenate([*offset_parts, offsets[position:]]),
        )
