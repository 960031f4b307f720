"""The sentences that contain the arguments of a record's triples, and their anaphors."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from functools import cache, cached_property
from itertools import islice
from typing import cast

from spacy.pipeline import Sentencizer
from spacy.tokenizer import Tokenizer
from spacy.util import compile_infix_regex, get_lang_class

from ..doc.sentences import get_sentence_starts
from ..doc.serialization import Json
from .resolution.markup import remove_markup

MAX_CONTEXT_LENGTH = 400  # in characters, on each side of an argument's start
ELLIPSIS = "…"
_TERMINATORS = "".join(Sentencizer.default_punct_chars)
# Scripts such as Chinese put no space after their terminators.
_NON_ASCII_TERMINATOR = f"[{''.join(c for c in _TERMINATORS if not c.isascii())}]"
_POSSIBLE_BOUNDARY = re.compile(f"[\n{re.escape(_TERMINATORS)}]")
# spaCy's tokenizer is quadratic in a run without whitespace, so a space replaces the character
# after this. The offsets are unchanged.
_LONG_RUN = re.compile(rf"(\S{{100}}{_NON_ASCII_TERMINATOR}?+)\S")

type _Range = tuple[int, int]


def list_spans(triple: Json) -> list[Json]:
    """Return the subject, the object, and the `anaphor` of each that has one."""
    arguments = triple["subject"], triple["object"]
    return [*arguments, *(argument["anaphor"] for argument in arguments if argument.get("anaphor"))]


class SentenceFinder:
    """Segments texts with the rules of `doc.sentences`. Use one instance for each graph."""

    def find_sentences(self, text: str, triples: Sequence[Json]) -> list[str]:
        """Return, for each triple, the plain text of the sentences of its `list_spans`.

        `ELLIPSIS` replaces the sentences between those, and the text that is more than
        `MAX_CONTEXT_LENGTH` characters from the start of every span.
        """
        span_lists = list(map(list_spans, triples))
        text, spans = remove_markup(text, [span for spans in span_lists for span in spans])
        boundaries = [0, *self.find_sentence_starts(text), len(text)]
        boundary_set = set(boundaries)

        def get_range(span: Json) -> _Range:
            start = min(span["start"], len(text) - 1)  # an argument can consist of markup
            sentence_start = boundaries[bisect_right(boundaries, start) - 1]
            sentence_end = boundaries[bisect_left(boundaries, max(span["end"], start + 1))]
            return (
                max(sentence_start, start - MAX_CONTEXT_LENGTH),
                min(sentence_end, start + MAX_CONTEXT_LENGTH),
            )

        @cache  # triples of the same sentences share one string
        def format_ranges(*ranges: _Range) -> str:
            position = ranges[0][0]
            parts = [] if position in boundary_set else [f"{ELLIPSIS} "]
            for start, end in ranges:
                if position < start:
                    parts.append(f" {ELLIPSIS} ")
                parts.append(text[max(position, start) : end])
                position = max(position, end)
            if position not in boundary_set:
                parts.append(f" {ELLIPSIS}")
            return " ".join("".join(parts).split())

        ranges = map(get_range, spans)
        return [format_ranges(*sorted(set(islice(ranges, len(spans))))) for spans in span_lists]

    def find_sentence_starts(self, text: str) -> list[int]:
        """Return the character offset of each sentence after the first."""
        if not _POSSIBLE_BOUNDARY.search(text.rstrip().rstrip(_TERMINATORS)):
            return []
        doc = self._tokenizer(_LONG_RUN.sub(r"\1 ", text))
        return [doc[index].idx for index in get_sentence_starts(doc)[1:]]

    @cached_property
    def _tokenizer(self) -> Tokenizer:
        nlp = get_lang_class("en")()
        tokenizer = cast(Tokenizer, nlp.tokenizer)
        infixes = [*(nlp.Defaults.infixes or ()), _NON_ASCII_TERMINATOR]
        tokenizer.infix_finditer = compile_infix_regex(infixes).finditer
        return tokenizer
