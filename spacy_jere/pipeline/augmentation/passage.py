"""The input and output type of an augmenter."""

from collections.abc import Mapping, Sequence
from itertools import accumulate, chain
from typing import NamedTuple

from ...heads.base import Mention, Target
from ...ml.encoders.spacing import copy_spacing


class Passage(NamedTuple):
    """The words and gold annotations of one training window.

    Attributes:
        words: The window's words, without whitespace tokens.
        target: The gold triples and entities, as index ranges into `words`.
    """

    words: tuple[str, ...]
    target: Target

    @property
    def mentions(self) -> list[Mention]:
        """The entities, triple arguments and their duplicate mentions, in text order."""
        return sorted({*self.target.mentions, *self.target.ignored_mentions})

    @property
    def named(self) -> set[int]:
        """The indices of the words that are inside one of `mentions`."""
        return {i for mention in self.mentions for i in range(*mention)}

    def replace(self, changes: Mapping[int, Sequence[str]]) -> "Passage":
        """Replace words, and shift the gold annotations accordingly.

        Args:
            changes: For each word index to replace, one or more replacement words.

        Returns:
            A new passage, in which a mention of a replaced word covers all its replacements.
            The first replacement is preceded by a space only if the replaced word is.
        """
        word_groups = [[*changes.get(i, (word,))] for i, word in enumerate(self.words)]
        for word, group in zip(self.words, word_groups, strict=True):
            group[:1] = [copy_spacing(word, first) for first in group[:1]]
        starts = [0, *accumulate(map(len, word_groups))]
        target = self.target.map_mentions(lambda mention: Mention(*(starts[i] for i in mention)))
        return Passage(tuple(chain(*word_groups)), target)
