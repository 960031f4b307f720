"""Conversion of records to Docs."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from spacy.language import Language
from spacy.tokens import Doc

from ..doc.provenance import Origin, set_origin
from ..errors import JereError
from .io.surrogates import has_lone_surrogate
from .named_triples import align_names
from .offset_triples import align_offsets
from .records import Item, Record, Skipped
from .report import ConversionReport
from .teacher_masks import add_teacher_masks


def records_to_docs(
    nlp: Language, records: Iterable[Item], report: ConversionReport
) -> Iterator[Doc]:
    """Yield a Doc for each record.

    Args:
        nlp: The pipeline whose tokenizer is used.
        records: The output of a reader.
        report: Receives the counts and the unaligned triples.

    Raises:
        JereError: A record has an overlong text or a lone surrogate.
    """
    for record in records:
        if isinstance(record, Skipped):
            report.skipped[record.kind] += 1
            continue
        _validate_record(record, nlp.max_length)
        doc = nlp.make_doc(record.text)
        if not record.is_annotated:
            report.unannotated += 1
        elif record.span_triples is None:
            doc = align_names(doc, record, report)
        else:
            doc = align_offsets(doc, record, report)
        if record.teacher and record.is_annotated:
            add_teacher_masks(doc, record)
        location = record.location._replace(path=Path(record.location.path.name))
        set_origin(doc, Origin(str(location), record.meta))
        yield doc


def _validate_record(record: Record, max_length: int) -> None:
    if len(record.text) > max_length:
        raise JereError(
            f"{record.location}: the text has {len(record.text):,} characters, and the limit is "
            f"{max_length:,}. Split it into several records."
        )
    spans = [*record.entities, *(span for s, _, o in record.span_triples or () for span in (s, o))]
    spans += [span for cluster in record.clusters for span in cluster]
    labels = [span.label + span.kb_id for span in spans]
    labels += [*(relation for _, relation, _ in record.span_triples or ()), *record.types.values()]
    labels += [relation for _, relation, _ in record.cluster_triples]
    if has_lone_surrogate("".join([record.text, *map("".join, record.triples), *labels])):
        raise JereError(f"{record.location}: a \\u escape is a lone surrogate. Remove it.")
