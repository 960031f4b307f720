"""Splitting documents into the passages that a teacher labels."""

import unicodedata
from collections.abc import Iterator
from itertools import islice, pairwise
from pathlib import Path

from spacy.tokens import Doc

from ...data.readers.documents.entries import Document, Entry, InputOptions
from ...data.readers.documents.source import DocumentSource
from ...doc.plain_text import to_plain_text
from ...doc.sentences import find_boundaries
from ...pipeline.loading import create_blank_pipeline

# Sentences are joined up to the first length. A single sentence is cut only above the second.
_TARGET_CHARACTERS, MAX_PASSAGE_CHARACTERS = 400, 1000
_MIN_SENTENCE_KEY_LENGTH = 30  # a shorter sentence, such as "He declined.", is not unique

type Range = tuple[int, int]


class Passage(Document):
    """One of the several passages of a document. Its `id` is `<document_id>#<number>`."""

    document_id: str | int | float


class PassageSplitter:
    """Splits plain text at block and sentence boundaries, with the tokenizer of `lang`."""

    def __init__(self, lang: str) -> None:
        self._tokenizer = create_blank_pipeline(lang).tokenizer

    def find_passages(self, text: str) -> list[Range]:
        """Return the character ranges of the passages, which have a letter or a digit."""
        if len(text) <= _TARGET_CHARACTERS and "\n" not in text:
            ranges = [(0, len(text))]
        else:
            ranges = _join_sentences(self._tokenizer(text))
        pieces = (piece for start, end in ranges for piece in _cut_range(text, start, end))
        return [(start, end) for start, end in pieces if any(map(str.isalnum, text[start:end]))]

    def split_document(self, document: Document) -> list[Document]:
        """Return the passages of `document`, without its markup."""
        text = to_plain_text(document.text).text
        texts = [text[start:end] for start, end in self.find_passages(text)]
        if len(texts) == 1:
            return [Document(document.id, texts[0])]
        passages = [Passage(f"{document.id}#{n}", text) for n, text in enumerate(texts, 1)]
        for passage in passages:
            passage.document_id = document.id
        return [*passages]

    def compute_overlap_keys(self, text: str) -> set[str]:
        """Return the normalized text and long sentences. Texts with a common key overlap."""
        doc = self._tokenizer(to_plain_text(text).text)
        starts = find_boundaries(doc).sentence_starts
        keys = (normalize_passage(doc[a:b].text) for a, b in pairwise([*starts, len(doc)]))
        return {
            normalize_passage(doc.text),
            *(k for k in keys if len(k) >= _MIN_SENTENCE_KEY_LENGTH),
        }


class PassageSource(DocumentSource):
    """The input of `extract`, with each document replaced by its passages.

    Args:
        source: The path, or `-` for standard input.
        options: The format and the field names.
        lang: The language code of the tokenizer.
        limit: The number of passages after which to stop, or `None` for all.

    Attributes:
        splitter: Splits each document.
        has_reached_limit: Whether `limit` left a passage unread.
    """

    def __init__(
        self, source: Path, options: InputOptions, lang: str, limit: int | None = None
    ) -> None:
        super().__init__(source, options)
        self.splitter, self._limit = PassageSplitter(lang), limit
        self._blank_count, self.has_reached_limit = 0, False

    def entries(self) -> Iterator[Entry]:
        self._blank_count = passage_count = 0
        for entry in super().entries():
            if not isinstance(entry, Document):
                yield entry
                continue
            passages = self.splitter.split_document(entry)
            self._blank_count += not passages
            yield from islice(passages, self._limit and self._limit - passage_count)
            passage_count += len(passages)
            if self._limit and passage_count > self._limit:
                self.has_reached_limit = True
                return

    def get_counts(self) -> dict[str, int]:
        """Return the number of documents read that have no passage, if it is not zero."""
        return {"documents_without_words": self._blank_count} if self._blank_count else {}


def _join_sentences(doc: Doc) -> list[Range]:
    sentence_starts, block_starts = find_boundaries(doc)
    blocks = set(block_starts)
    ranges: list[Range] = []
    for start, end in pairwise([*sentence_starts, len(doc)]):
        sentence = doc[start:end]
        if (
            ranges
            and start not in blocks
            and sentence.end_char - ranges[-1][0] <= _TARGET_CHARACTERS
        ):
            ranges[-1] = ranges[-1][0], sentence.end_char
        else:
            ranges.append((sentence.start_char, sentence.end_char))
    return ranges


def _cut_range(text: str, start: int, end: int) -> Iterator[Range]:
    """Yield pieces without outer whitespace, cut at a space if one is within the maximum length."""
    while start < end:
        cut = min(end, start + MAX_PASSAGE_CHARACTERS)
        if cut < end and (space_index := text.rfind(" ", start + 1, cut)) > 0:
            cut = space_index
        piece = text[start:cut]
        yield cut - len(piece.lstrip()), start + len(piece.rstrip())
        start = cut


def normalize_passage(text: str) -> str:
    """Return the form of `text` in which duplicates are equal."""
    return "".join(unicodedata.normalize("NFKC", text).casefold().split())
