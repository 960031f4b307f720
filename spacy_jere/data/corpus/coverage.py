"""Finding the gold triples that no model can predict, and the reason for each."""

import re
from collections import defaultdict
from enum import Enum, auto

import numpy
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example

from ...doc.mentions import IN_LONGER_TOKEN
from ...doc.plain_text import make_plain_doc
from ...doc.provenance import get_origin
from ...ml.encoders.base import Pieces
from ...ml.encoders.tokenization import MAX_WORD_PIECES
from ...pipeline.counters import OUTSIDE_WINDOWS, WIDENED
from ...pipeline.document_level import fit_corpus_window
from ...pipeline.gold_alignment import GoldAlignment
from ...pipeline.windows import cut_windows
from .splits import CorpusSplit


class CoverageFailure(Enum):
    """Why a gold triple cannot be predicted."""

    UNALIGNED = auto()
    INSIDE_TOKEN = auto()
    OUTSIDE_WINDOWS = auto()


_FAILURES_BY_COUNTER = {
    OUTSIDE_WINDOWS: CoverageFailure.OUTSIDE_WINDOWS,
    WIDENED: CoverageFailure.INSIDE_TOKEN,
}
_PIECE_PATTERN = re.compile(r"[A-Za-z]{1,8}|\d{1,4}|[\x80-\u2e7f]{1,4}|\S")


def estimate_pieces(doc: Doc) -> Pieces:
    """Estimate each token's number of word pieces, without an encoder. The ids are undefined."""
    tokens = [token.i for token in doc if not token.is_space]
    counts = (min(len(_PIECE_PATTERN.findall(doc[i].text)), MAX_WORD_PIECES) for i in tokens)
    offsets = numpy.cumsum([0, *counts])
    return Pieces(numpy.array(tokens, dtype=int), offsets, numpy.empty(offsets[-1]))


def find_uncovered_triples(
    nlp: Language, splits: list[CorpusSplit]
) -> tuple[int, dict[CoverageFailure, list[str]]]:
    """Return the window size fitted to the first split, and the uncovered triples by reason."""
    uncovered = defaultdict(list)
    window = 0
    for split in splits:
        for location, text_triple, reason in split.report.unaligned:
            is_inside_token = reason.endswith(IN_LONGER_TOKEN)
            failure = CoverageFailure.INSIDE_TOKEN if is_inside_token else CoverageFailure.UNALIGNED
            uncovered[failure].append(f"{location}: {text_triple}: {reason}")
        earlier_case = f"{split.source}: reported earlier by `convert`"
        uncovered[CoverageFailure.UNALIGNED] += [earlier_case] * split.report.previously_unaligned
        examples = [
            Example(make_plain_doc(nlp.make_doc(doc.text), nlp.tokenizer), doc)
            for doc in split.docs
        ]
        doc_pieces = [estimate_pieces(example.predicted) for example in examples]
        window = window or fit_corpus_window(split.docs, [len(p.ids) for p in doc_pieces])
        for example, pieces in zip(examples, doc_pieces, strict=True):
            windows = cut_windows([example.predicted], [pieces], window)
            alignment = GoldAlignment(example, pieces, windows)
            for triple in example.reference._.triples or ():
                if counter := next(alignment.find_coverage_errors(triple), None):
                    names = triple.subject.text, triple.relation, triple.object.text
                    case = f"{get_location(example.reference)}: {names}"
                    uncovered[_FAILURES_BY_COUNTER[counter]].append(case)
    return window, uncovered


def get_location(doc: Doc) -> str:
    """Return the file and line of `doc`, or the start of its text if those are unknown."""
    return get_origin(doc).location or repr(doc.text[:40])
