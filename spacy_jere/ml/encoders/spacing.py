"""Which words the encoder reads without a preceding space.

SentencePiece and byte-level BPE encode that space in a word's first piece. Spacing follows the
text, except where typography determines it. The benchmarks' pre-tokenized "Oslo , Norway" then has
the same pieces as "Oslo, Norway", and a Chinese sentence has the same pieces at any offset.
"""

import re
from collections.abc import Sequence
from functools import lru_cache

_OPENING_BRACKETS = frozenset("([{")
_NEVER_SPACED = re.compile(
    r"[.,;:!?%)\]}]\Z"
    r"|(?:['’](?:s|re|ve|ll|d|m)|n['’]t)\Z"
    # CJK punctuation, kana, Han characters and full-width forms
    r"|[\u3001-\u30ff\u3400-\u9fff\uf900-\ufaff\uff01-\uff9f\U00020000-\U0003ffff]"
)


class AttachedWord(str):
    """A word that follows the previous one without whitespace. It equals the plain string."""

    __slots__ = ()


def copy_spacing(source: str, word: str) -> str:
    """Return `word` as an `AttachedWord` if `source` is one, and otherwise as a plain string."""
    return AttachedWord(word) if isinstance(source, AttachedWord) else str(word)


def get_attachment_flags(words: Sequence[str]) -> list[bool]:
    """Return whether each of `words` is encoded without a preceding space."""
    return [
        isinstance(word, AttachedWord) or previous in _OPENING_BRACKETS or _is_never_spaced(word)
        for previous, word in zip(["", *words], words, strict=False)
    ]


@lru_cache(maxsize=30_000)
def _is_never_spaced(word: str) -> bool:
    return _NEVER_SPACED.match(word) is not None
