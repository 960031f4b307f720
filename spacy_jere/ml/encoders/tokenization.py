"""Tokenization of spaCy tokens into word pieces.

Each token is split separately, so every piece belongs to one token. `spacing` determines whether
it is split with a preceding space.
"""

from collections.abc import Sequence
from itertools import accumulate, chain, pairwise, repeat
from typing import Any

import numpy
from spacy.attrs import ORTH, SPACY
from spacy.tokens import Doc, Token

from ...doc.sentences import is_paragraph_break
from .base import Pieces
from .spacing import AttachedWord, get_attachment_flags

MAX_WORD_PIECES = 64
_MAX_CACHED_WORDS = 30_000
_CLAUSE_END_PUNCTUATION = tuple(".!?,;:。！？，；：")

type _WordKey = tuple[str, bool]  # (word, is_attached)


class WordPieceTokenizer:
    """A Hugging Face tokenizer with a cache of the piece ids of recent words.

    Args:
        tokenizer: The Hugging Face tokenizer.
        max_pieces: The maximum window size, excluding special pieces.
    """

    def __init__(self, tokenizer: Any, max_pieces: int) -> None:
        self.tokenizer, self.max_pieces = tokenizer, max_pieces
        probe = tokenizer("a", return_special_tokens_mask=True)
        text_indices = [i for i, special in enumerate(probe["special_tokens_mask"]) if not special]
        # The special ids before and after a text, such as [CLS] and [SEP]
        self.prefix_ids: list[int] = probe["input_ids"][: text_indices[0]]
        self.suffix_ids: list[int] = probe["input_ids"][text_indices[-1] + 1 :]
        self.padding_id: int = tokenizer.pad_token_id or 0
        self._space_marker = _find_space_marker(tokenizer)
        self._cache: dict[_WordKey, tuple[int, ...]] = {}

    def split(
        self, texts: Sequence[Sequence[str]], *, natural_spacing: bool = True
    ) -> list[Pieces]:
        """Split the words of each of `texts` into pieces.

        Args:
            texts: The words of each text.
            natural_spacing: Whether to follow `get_attachment_flags`. If False, every word is
                encoded with a preceding space.

        Returns:
            One `Pieces` per text. Its `ids` are [pieces, 2]: the piece id, and 1 if the piece's
            word is capitalized or else 0.
        """
        keys = [self._make_keys(words, natural_spacing) for words in texts]
        ids = self._get_piece_ids(set(chain.from_iterable(keys)))
        half_limit = min(MAX_WORD_PIECES, self.max_pieces) // 2
        long_keys = {key for key, pieces in ids.items() if len(pieces) > 2 * half_limit}
        for key in long_keys:
            ids[key] = ids[key][:half_limit] + ids[key][-half_limit:]

        # All texts are converted at once: a NumPy call costs as much as twenty words.
        all_keys = list(chain.from_iterable(keys))
        word_ids = list(map(ids.__getitem__, all_keys))
        sizes = numpy.fromiter(map(len, word_ids), numpy.int64, len(word_ids))
        table = numpy.empty((sizes.sum(), 2), dtype=numpy.int64)
        table[:, 0] = numpy.fromiter(chain.from_iterable(word_ids), numpy.int64, len(table))
        table[:, 1] = numpy.repeat([word[:1].isupper() for word, _ in all_keys], sizes)
        tokens = numpy.flatnonzero(sizes)
        offsets = numpy.concatenate([[0], sizes[tokens].cumsum()])
        token_starts = [0, *accumulate(map(len, keys))]
        word_ranges = pairwise(tokens.searchsorted(token_starts).tolist())
        return [
            Pieces(
                tokens=tokens[start:end] - first_token,
                offsets=offsets[start : end + 1] - offsets[start],
                ids=table[offsets[start] : offsets[end]],
                shortened=sum(key in long_keys for key in text_keys) if long_keys else 0,
            )
            for text_keys, first_token, (start, end) in zip(
                keys, token_starts, word_ranges, strict=False
            )
        ]

    def list_whole_words(self) -> list[str]:
        """Return the single-piece words in id order, which approximates descending frequency."""
        tokenizer = self.tokenizer
        pieces = tokenizer.convert_ids_to_tokens(range(len(tokenizer)))
        texts = [tokenizer.convert_tokens_to_string([piece or ""]).strip() for piece in pieces]
        # Skip single cased letters, which have the lowest ids. Keep single Chinese characters.
        words = [text for text in texts if text.isalpha() and (text[1:] or text == text.swapcase())]
        keys = self._make_keys(words, natural_spacing=True)
        ids = {word: pieces for (word, _), pieces in self._tokenize_keys(keys).items()}
        return [text for i, text in enumerate(texts) if ids.get(text) == (i,)]

    def _make_keys(self, words: Sequence[str], natural_spacing: bool) -> list[_WordKey]:
        uses_flags = natural_spacing and self._space_marker
        flags = get_attachment_flags(words) if uses_flags else repeat(False)
        return list(zip(words, flags, strict=False))

    def _get_piece_ids(self, keys: set[_WordKey]) -> dict[_WordKey, tuple[int, ...]]:
        cache = self._cache
        ids = {key: cache.get(key, ()) for key in keys}
        new_ids = self._tokenize_keys(
            [key for key in keys if not ids[key] and not key[0].isspace()]
        )
        if len(cache) > _MAX_CACHED_WORDS:
            cache.clear()
        cache.update(new_ids)
        return ids | new_ids

    def _tokenize_keys(self, keys: list[_WordKey]) -> dict[_WordKey, tuple[int, ...]]:
        ids = {key: self._tokenize_attached(key[0]) if key[1] else () for key in keys}
        # An attached word that the normalizer deletes keeps the pieces of its spaced form.
        if spaced_keys := [key for key, pieces in ids.items() if not pieces]:
            encoded = self.tokenizer(
                [f" {word}" for word, _ in spaced_keys],
                add_special_tokens=False,
                split_special_tokens=True,  # a literal "[SEP]" stays text
                return_attention_mask=False,
                return_token_type_ids=False,
                verbose=False,
            )
            ids.update(zip(spaced_keys, map(tuple, encoded["input_ids"]), strict=True))
        return ids

    def _tokenize_attached(self, word: str) -> tuple[int, ...]:
        """Run the tokenizer's stages separately, to remove the space marker that it prepends."""
        first, *others = _pre_tokenize(self.tokenizer, word) or [""]
        tokenize = self.tokenizer.backend_tokenizer.model.tokenize
        segments = filter(None, [first.removeprefix(self._space_marker), *others])
        return tuple(piece.id for segment in segments for piece in tokenize(segment))


def _pre_tokenize(tokenizer: Any, text: str) -> list[str]:
    backend = tokenizer.backend_tokenizer
    if backend.normalizer is not None:
        text = backend.normalizer.normalize_str(text)
    if backend.pre_tokenizer is None:
        return [text]
    return [segment for segment, _ in backend.pre_tokenizer.pre_tokenize_str(text)]


def _find_space_marker(tokenizer: Any) -> str:
    """Return the character that encodes a space: "▁", "Ġ", or "" for BERT's WordPiece."""
    if not tokenizer.is_fast:
        return ""
    return "".join(_pre_tokenize(tokenizer, "a b")).partition("a")[2].partition("b")[0]


def get_encoder_words(doc: Doc) -> list[str]:
    """Return the encoder's input for each token of `doc`, creating few `Token`s, which are slow.

    This is the token's text, as an `AttachedWord` if no whitespace precedes it. An unpunctuated
    paragraph break is ".": whitespace has no pieces, so a heading would otherwise merge with the
    following sentence.
    """
    strings = doc.vocab.strings
    words, follows_whitespace = [], True
    for i, (orth, has_trailing_space) in enumerate(doc.to_array([ORTH, SPACY]).tolist()):
        text = strings[orth]
        if "\n" in text and _is_unpunctuated_break(doc[i]):
            words.append(".")
        else:
            words.append(text if follows_whitespace else AttachedWord(text))
        follows_whitespace = has_trailing_space or text[-1].isspace()
    return words


def _is_unpunctuated_break(token: Token) -> bool:
    return is_paragraph_break(token) and not token.nbor(-1).text.endswith(_CLAUSE_END_PUNCTUATION)
