"""The result of coreference resolution."""

from typing import NamedTuple

type Offsets = tuple[int, int]

NAME_SLOT = "{}"


class Reference(NamedTuple):
    """A range of a plain text that stands for named entities.

    Attributes:
        start: The offset of the anaphor, or the offset at which a subject is omitted.
        end: The exclusive end offset, which equals `start` if the name replaces no text.
        antecedents: The offsets of the name, or of both names for a plural anaphor.
        template: The words that replace the range, separated by spaces, with `NAME_SLOT` for the
            names. It is empty if the sentence already contains the names.
        is_ellipsis: Whether the range is the start of a fragment, and no anaphor.
        is_role: Whether the name is the omitted organization of a role, as in "the CEO, Ana Ruiz".
    """

    start: int
    end: int
    antecedents: tuple[Offsets, ...]
    template: str
    is_ellipsis: bool = False
    is_role: bool = False
