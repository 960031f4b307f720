"""The Doc that the model reads: the plain text, with names substituted for their anaphors."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from enum import Enum, auto
from itertools import chain, pairwise
from typing import NamedTuple

import numpy
from spacy.attrs import IDX, LENGTH, ORTH, SPACY
from spacy.tokens import Doc

from ..plain_text import (
    TEMPLATE_SEGMENT,
    PlainDocSource,
    get_source,
    set_source,
    to_plain_text,
    tokenize_plain_text,
)
from ..sentences import find_boundaries
from ..storage import get_text
from .references import NAME_SLOT, Reference
from .resolver import find_doc_references
from .words import POSSESSIVE


class KeptSentences(Enum):
    """Which sentences the model also reads with their anaphors. Their copies are appended."""

    NONE = auto()
    ADJACENT = auto()  # those whose antecedent starts the previous sentence of the same block
    ALL = auto()


class _Substitution(NamedTuple):
    """A reference as token ranges. Each of `parts` is a name's range or a template's word."""

    start: int
    end: int
    parts: list[range | str]
    reference: Reference

    def has_name_in(self, tokens: range) -> bool:
        return any(isinstance(part, range) and part.start in tokens for part in self.parts)


def make_resolved_doc(doc: Doc, tokenizer: Callable[[str], Doc], kept: KeptSentences) -> Doc:
    """Return the result of `make_plain_doc`, with each anaphor replaced by its antecedent.

    The tokens of an inserted name have the source offsets of the antecedent. An anaphor whose
    sentence contains its antecedent is unchanged.

    Args:
        doc: The Doc to predict on.
        tokenizer: The pipeline's tokenizer.
        kept: The sentences that stay unchanged, and whose modified copies are appended. Those
            with a role, as in "the CEO, Ana Ruiz", always are.
    """
    text = get_text(doc)
    plain_text = to_plain_text(text)
    plain_doc = tokenize_plain_text(doc, plain_text, tokenizer)
    references = [r for r in find_doc_references(doc, text, plain_text) if r.template]
    if not references:
        return plain_doc
    builder = _DocBuilder(doc, plain_doc)
    boundaries = find_boundaries(plain_doc)
    sentences = [range(*pair) for pair in pairwise([*boundaries.sentence_starts, len(plain_doc)])]
    by_sentence: defaultdict[int, list[_Substitution]] = defaultdict(list)
    for substitution in builder.align_references(references):
        i = bisect_right(boundaries.sentence_starts, substitution.start) - 1
        if substitution.end <= sentences[i].stop and not substitution.has_name_in(sentences[i]):
            by_sentence[i].append(substitution)
    block_starts = {0, *boundaries.block_starts}

    def is_kept(i: int) -> bool:
        # A role's sentence is complete, and an inserted name can suppress its other triples.
        if any(item.reference.is_role for item in by_sentence[i]):
            return True
        if kept is KeptSentences.ADJACENT and sentences[i].start not in block_starts:
            return any(item.has_name_in(sentences[i - 1][:1]) for item in by_sentence[i])
        return kept is KeptSentences.ALL

    appended = {i: by_sentence.pop(i) for i in list(filter(is_kept, by_sentence))}
    builder.add_substituted(range(len(plain_doc)), chain.from_iterable(by_sentence.values()))
    for i, substitutions in appended.items():
        builder.append_sentence(sentences[i], substitutions)
    return builder.build_doc()


class _DocBuilder:
    """Concatenates token ranges of `plain_doc` and template words, without tokenizing again."""

    def __init__(self, doc: Doc, plain_doc: Doc) -> None:
        self._doc, self._plain_doc = doc, plain_doc
        table = plain_doc.to_array([ORTH, SPACY, IDX, LENGTH]).T
        self._plain_words = [doc.vocab.strings[orth] for orth in table[0].tolist()]
        self._plain_spaces = table[1].astype(bool).tolist()
        self._starts, self._ends = table[2].tolist(), (table[2] + table[3]).tolist()
        self._words: list[str] = []
        self._spaces: list[bool] = []
        self._indices: list[int] = []  # into `plain_doc`
        self._segments: list[int] = []
        self._segment_count = 0
        self._anaphors: dict[int, range] = {}  # by segment, as tokens of `plain_doc`
        self._appendix_start: int | None = None

    def align_references(self, references: Iterable[Reference]) -> Iterator[_Substitution]:
        """Yield the references whose offsets are all on token boundaries."""
        for reference in references:
            names = [self._align_range(*offsets) for offsets in reference.antecedents]
            anaphor = self._align_range(reference.start, reference.end)
            if anaphor is None or not all(names):
                continue
            coordination = [part for name in names for part in ("and", name or "")][1:]
            parts: list[range | str] = []
            for word in reference.template.split():
                parts += coordination if word == NAME_SLOT else [word]
            yield _Substitution(anaphor.start, anaphor.stop, parts, reference)

    def add_tokens(self, tokens: range, segment: int) -> None:
        self._words += self._plain_words[tokens.start : tokens.stop]
        self._spaces += self._plain_spaces[tokens.start : tokens.stop]
        self._indices += tokens
        self._segments += [segment] * len(tokens)

    def add_substituted(self, tokens: range, substitutions: Iterable[_Substitution]) -> None:
        """Add `tokens` with the sorted `substitutions` applied, each as new segments."""
        position, text_segment = tokens.start, self._create_segment() if self._words else 0
        for start, end, parts, reference in substitutions:
            self.add_tokens(range(position, start), text_segment)
            for i, part in enumerate(parts):
                if self._words and (
                    i or self._words[-1][-1].isalnum() or self._words[-1][-1] == "."
                ):
                    self._spaces[-1] = part != POSSESSIVE
                if isinstance(part, range):
                    self.add_tokens(part, segment := self._create_segment())
                    index = min(start, tokens.stop - 1)
                    is_omitted = reference.is_ellipsis or reference.is_role or start == end
                    self._anaphors[segment] = range(index, index if is_omitted else end)
                else:
                    self._add_word(part, min(start, len(self._starts) - 1))
            self._spaces[-1] = self._needs_space(end)
            position = end
        self.add_tokens(range(position, tokens.stop), text_segment)

    def append_sentence(self, tokens: range, substitutions: Iterable[_Substitution]) -> None:
        """Do as `add_substituted`, in a new block after the text."""
        self._appendix_start = self._appendix_start or len(self._words)
        self._add_word("\n\n", tokens.start)
        self.add_substituted(tokens, substitutions)

    def build_doc(self) -> Doc:
        resolved_doc = Doc(self._doc.vocab, words=self._words, spaces=self._spaces)
        source = get_source(self._plain_doc)
        offsets = (source.starts, source.ends) if source else (self._starts, self._ends)
        starts, ends = numpy.array(offsets)
        anaphors = {
            segment: (int(starts[r.start]), int(ends[r[-1]] if r else starts[r.start]))
            for segment, r in self._anaphors.items()
        }
        source = PlainDocSource(
            self._doc,
            starts[self._indices],
            ends[self._indices],
            numpy.array(self._segments),
            self._appendix_start,
            anaphors,
        )
        set_source(resolved_doc, source)
        return resolved_doc

    def _add_word(self, word: str, index: int) -> None:
        self._words.append(word)
        self._spaces.append(not word.isspace())
        self._indices.append(index)
        self._segments.append(TEMPLATE_SEGMENT)

    def _needs_space(self, index: int) -> bool:
        """Return whether a space separates a substitution from the token at `index`."""
        is_word = "".join(self._plain_words[index : index + 1])[:1].isalnum()
        return is_word or not index or self._plain_spaces[index - 1]

    def _create_segment(self) -> int:
        self._segment_count += 1
        return self._segment_count

    def _align_range(self, start: int, end: int) -> range | None:
        first, last = bisect_right(self._ends, start), bisect_left(self._starts, end)
        is_aligned = first >= last or (self._starts[first] >= start and self._ends[last - 1] <= end)
        return range(first, last) if is_aligned else None
