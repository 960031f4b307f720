"""The registry of JSON layouts: the record structures of annotation tools and data sets."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from ...errors import JereError
from ..io.rows import TEXT_FIELDS, ParsedItem, Row, find_column
from ..records import Item, Record, extract_meta
from . import (
    bioc,
    bioc_passages,
    candidate_pairs,
    char_spans,
    docred,
    glirel,
    label_studio,
    pubannotation,
    rebel,
    spacy_llm,
    teacher_labels,
    text_triples,
    token_spans,
    ubiai,
)
from .fields import Fields


class JsonLayout(NamedTuple):
    """A record structure, in JSON or in nested Parquet columns.

    Attributes:
        read: The reader of one record.
        keys: A record has this layout if it has one of these keys.
        hint: The fix in error messages.
        read_text: Returns the text, if the layout has no top-level text field.
        matches: Detects the layout, if no key identifies it.
    """

    read: Callable[[Fields], Iterator[Item]]
    keys: tuple[str, ...]
    hint: str
    read_text: Callable[[Fields], str] | None = None
    matches: Callable[[Fields], bool] = lambda _: False


def _format_hint(example: str) -> str:
    return f"Each record must look like {example}."


# In order of detection: Prodigy and doccano share keys with SpERT.
JSON_LAYOUTS = {
    "casrel": JsonLayout(
        text_triples.read_casrel,
        ("triple_list",),
        _format_hint('{"text": "...", "triple_list": [["subject", "relation", "object"]]}'),
    ),
    "tplinker": JsonLayout(
        text_triples.read_tplinker,
        ("relation_list",),
        _format_hint('{"text": "...", "relation_list": [{"subject", "predicate", "object"}]}'),
    ),
    "nyt": JsonLayout(
        text_triples.read_nyt,
        ("relationMentions",),
        _format_hint('{"sentText": "...", "relationMentions": [{"em1Text", "label", "em2Text"}]}'),
    ),
    "spo-list": JsonLayout(
        text_triples.read_spo_list,
        ("spo_list",),
        _format_hint('{"text": "...", "spo_list": [{"subject", "predicate", "object"}]}'),
    ),
    "tacred": JsonLayout(
        candidate_pairs.read_tacred,
        (),
        _format_hint(
            '{"token": [...], "subj_start", "subj_end", "obj_start", "obj_end", "relation": "..."}'
        ),
        candidate_pairs.read_pair_text,
        candidate_pairs.is_tacred,
    ),
    "opennre": JsonLayout(
        candidate_pairs.read_opennre,
        (),
        _format_hint('{"token": [...], "h": {"name", "pos": [0, 2]}, "t", "relation": "..."}'),
        candidate_pairs.read_pair_text,
        candidate_pairs.is_opennre,
    ),
    "fewrel": JsonLayout(
        candidate_pairs.read_fewrel,
        (),
        _format_hint('{"relation": [{"tokens": [...], "h": ["name", "id", [[0, 1]]], "t"}]}'),
        candidate_pairs.read_pair_text,
        candidate_pairs.is_fewrel,
    ),
    "docred": JsonLayout(
        docred.read_docred,
        ("vertexSet",),
        _format_hint(
            '{"sents": [[...]], "vertexSet": [[{"sent_id", "pos"}]], "labels": [{"h", "t", "r"}]}'
        ),
        docred.read_docred_text,
    ),
    "glirel": JsonLayout(
        glirel.read_glirel,
        ("tokenized_text",),
        _format_hint(
            '{"tokenized_text": [...], '
            '"relations": [{"head": {"position": [0, 1]}, "tail", "relation_text"}]}'
        ),
        glirel.read_glirel_text,
    ),
    "ubiai": JsonLayout(
        ubiai.read_ubiai,
        (),
        _format_hint(
            '{"document": "...", "tokens": [{"start", "end", "token_start", "entityLabel"}], '
            '"relations": [{"head", "child", "relationLabel"}]}'
        ),
        ubiai.read_ubiai_text,
        ubiai.is_ubiai,
    ),
    "spacy-llm": JsonLayout(
        spacy_llm.read_spacy_llm,
        (),
        _format_hint(
            '{"text": "...", "ents": [{"start_char", "end_char"}], '
            '"relations": [{"dep", "dest", "relation"}]}'
        ),
        matches=spacy_llm.is_spacy_llm,
    ),
    "rebel": JsonLayout(
        rebel.read_rebel,
        (),
        _format_hint(
            '{"text": "...", "triples": [{"subject": {"boundaries": [0, 3]}, '
            '"predicate": {"surfaceform"}, "object"}]}'
        ),
        matches=rebel.is_rebel,
    ),
    "bioc-json": JsonLayout(
        bioc.read_bioc,
        (),
        _format_hint('{"passages": [{"offset", "text", "annotations"}], "relations": [...]}'),
        bioc_passages.join_passages,
        bioc.is_bioc,
    ),
    "pubannotation": JsonLayout(
        pubannotation.read_pubannotation,
        (),
        _format_hint(
            '{"text": "...", "denotations": [{"id", "span": {"begin", "end"}, "obj"}], '
            '"relations": [{"subj", "pred", "obj"}]}'
        ),
        matches=pubannotation.is_pubannotation,
    ),
    "label": JsonLayout(
        teacher_labels.read_teacher_record,
        (),
        "Correct the record, or write the file again with `spacy-jere label`.",
        matches=teacher_labels.is_teacher_record,
    ),
    "extract": JsonLayout(
        char_spans.read_extracted,
        ("triples",),
        _format_hint(
            '{"text": "...", "triples": [{"subject": {"start", "end"}, "relation", "object"}]}'
        ),
    ),
    "label-studio": JsonLayout(
        label_studio.read_label_studio,
        ("annotations", "annotation_id", "predictions"),
        "Export the project again as JSON.",
    ),
    "prodigy": JsonLayout(
        char_spans.read_prodigy,
        ("answer", "_task_hash", "spans"),
        "Export a rel.manual dataset with `prodigy db-out`.",
    ),
    "dygie": JsonLayout(
        token_spans.read_dygie,
        ("sentences",),
        _format_hint(
            '{"sentences": [["Ann", "of", "Rome"]], "relations": [[[0, 0, 2, 2, "from"]]]}'
        ),
        token_spans.read_dygie_text,
    ),
    "spert": JsonLayout(
        token_spans.read_spert,
        ("tokens",),
        _format_hint(
            '{"tokens": [...], "entities": [{"type", "start", "end"}], '
            '"relations": [{"type", "head", "tail"}]}'
        ),
        token_spans.read_spert_text,
    ),
    "doccano": JsonLayout(
        char_spans.read_doccano, ("entities", "label"), "Export the project as JSONL(relation)."
    ),
}
# The fields that a `read_text` reads.
NESTED_TEXT_FIELDS = ("data", "passages", "sentences", "sents", "token", "tokenized_text", "tokens")

# A record with such a key has annotations in an unsupported layout, so it is not unannotated.
_ANNOTATION_KEY = re.compile("relation|tripl|predicate|^(object|tail)$")
_JSON_HINT = f"{JSON_LAYOUTS['casrel'].hint[:-1]}, or have another format of docs/formats.md."
_TABLE_HINT = "A table needs the columns text, subject, relation and object."


def split_collections(items: Iterable[ParsedItem]) -> Iterator[ParsedItem]:
    """Replace each JSON object that holds a whole data set with one row per record."""
    for item in items:
        if isinstance(item, Row) and isinstance(item.value, dict) and not item.columns:
            values = bioc.split_bioc(item.value) or candidate_pairs.split_fewrel(item.value)
            for number, value in enumerate(values or (), 1):
                yield Row(item.location._replace(record=number), value)
            if values:
                continue
        yield item


def read_json_record(row: Row, layout_name: str | None, texts_only: bool) -> Iterator[Item]:
    """Yield the items of one JSON object or table row.

    Args:
        row: The record.
        layout_name: A key of `JSON_LAYOUTS`, or `None` to detect the layout.
        texts_only: Read it as an unannotated text, without parsing its annotations.
    """
    value = _to_json_object(row.value) if row.columns else row.value
    is_flat = bool(row.columns) and not any(isinstance(v, list | dict) for v in value.values())
    fields = Fields(value, row.location, _TABLE_HINT if is_flat else _JSON_HINT)
    if layout_name:
        layout: JsonLayout | None = JSON_LAYOUTS[layout_name]
    else:
        layout = None if is_flat else _detect_layout(fields)
    if layout and not texts_only:
        for item in layout.read(Fields(value, row.location, layout.hint)):
            if isinstance(item, Record):
                item = item._replace(meta={**extract_meta(value), **item.meta})
            yield item
        return
    has_annotations = not texts_only and any(map(_ANNOTATION_KEY.search, fields.values))
    if has_annotations or (record := _read_unannotated_record(fields, layout)) is None:
        if is_flat and not has_annotations:
            raise JereError(f"{row.location}: the row has no text. Fill in the cell.")
        raise fields.make_error(f"no known layout has the keys {', '.join([*fields.values][:10])}")
    yield record


def find_nested_text(row: Row) -> str | None:
    """Return the text of a record that has no top-level text field, if its layout defines one.

    Raises:
        JereError: If the record is malformed.
    """
    fields = Fields(row.value, row.location, _JSON_HINT)
    record = _read_unannotated_record(fields, _detect_layout(fields))
    return None if record is None else record.text


def _detect_layout(fields: Fields) -> JsonLayout | None:
    for layout in JSON_LAYOUTS.values():
        if any(key.lower() in fields.values for key in layout.keys) or layout.matches(fields):
            return layout
    return None


def _read_unannotated_record(fields: Fields, layout: JsonLayout | None) -> Record | None:
    if text_field := find_column(list(fields.values), TEXT_FIELDS):
        text, meta = fields.get(text_field, str), extract_meta(fields.raw)
    elif label_studio.is_task(fields) or layout is JSON_LAYOUTS["label-studio"]:
        return label_studio.read_task(fields)._replace(is_annotated=False)
    elif layout and layout.read_text:
        text, meta = layout.read_text(fields), extract_meta(fields.raw)
    else:
        return None
    return Record(fields.location, text, meta=meta, is_annotated=False)


def _to_json_object(cells: dict[str, Any]) -> dict[str, Any]:
    """Drop null cells, which stand for missing keys, and convert dates and bytes to strings."""
    return json.loads(json.dumps({k: v for k, v in cells.items() if v is not None}, default=str))
