"""Scoring a teacher against gold, with the scorer of trained pipelines."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example

from ...data.convert import records_to_docs
from ...data.records import CharSpan, Location, Record
from ...data.report import ConversionReport
from ...doc.edits import EditedText
from ...doc.plain_text import to_plain_text
from ...evaluation.metrics import summarize_comparisons
from ...evaluation.results import Scores
from ...pipeline.scorer import compare_example
from .base import TextLabels
from .passages import PassageSplitter


def score_teacher(
    label_texts: Callable[[Sequence[str]], Iterable[TextLabels]], nlp: Language, gold: Sequence[Doc]
) -> Scores:
    """Label the passages of each gold text, and score their triples. Doubtful ones do not count.

    Args:
        label_texts: Returns the teacher's labels of each text.
        nlp: The pipeline whose tokenizer is used.
        gold: The annotated Docs.
    """
    splitter = PassageSplitter(str(nlp.lang))
    plain_texts = [to_plain_text(doc.text) for doc in gold]
    passages = [
        (index, start, plain.text[start:end])
        for index, plain in enumerate(plain_texts)
        for start, end in splitter.find_passages(plain.text)
    ]
    triples: list[list[tuple[CharSpan, str, CharSpan]]] = [[] for _ in gold]
    all_labels = label_texts([text for _, _, text in passages])
    for (index, start, _), labels in zip(passages, all_labels, strict=True):
        for triple in labels.triples:
            subject, object_ = (
                _to_source_span(span, start, plain_texts[index])
                for span in (triple.subject, triple.object)
            )
            triples[index].append((subject, triple.relation, object_))
    records = (
        Record(Location(Path(), index), doc.text, span_triples=triples[index])
        for index, doc in enumerate(gold)
    )
    predicted = records_to_docs(nlp, records, ConversionReport())
    return summarize_comparisons(
        compare_example(Example(*pair)) for pair in zip(predicted, gold, strict=True)
    )


def _to_source_span(span: CharSpan, passage_start: int, plain_text: EditedText) -> CharSpan:
    start, end = span.start + passage_start, span.end + passage_start
    if (offsets := plain_text.offsets) is not None:
        start, end = int(offsets[start, 0]), int(offsets[end - 1, 1])
    return CharSpan(start, end)
