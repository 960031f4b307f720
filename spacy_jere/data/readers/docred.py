"""DocRED and Re-DocRED: relations between the mention clusters of a document."""

import re
from collections.abc import Iterator
from itertools import accumulate

from ..records import CharSpan, Item, Record, Skipped
from .docred_relations import RELATION_NAMES
from .fields import Fields
from .token_spans import read_sentence_tokens
from .tokenized_text import TokenizedText

_LIST_NUMBER = re.compile(r"^\d+\.\n")  # some recorded names start with one that is not a token
_HUB_LABEL_KEYS = {"h": "head", "t": "tail", "r": "relation_id"}


def read_docred(fields: Fields) -> Iterator[Item]:
    """Read a document. It is unannotated if it has no `labels`, as in DocRED's test split."""
    tokens = _read_tokens(fields)
    sentence_starts = [0, *accumulate(map(len, fields.get("sents", list)))][:-1]

    def read_mention(mention: Fields) -> CharSpan:
        if not 0 <= (index := mention.get("sent_id", int)) < len(sentence_starts):
            raise fields.make_error(f"a mention is in the undefined sentence {index}")
        start, end = (sentence_starts[index] + i for i in mention.get_range("pos"))
        name = _LIST_NUMBER.sub("", mention.get("name", str, ""))
        span = CharSpan(start, end, mention.get("type", str, ""))
        return tokens.resolve_span(span, name, is_inclusive=False)

    clusters, triples = [], []
    for mentions in fields.get("vertexSet", list):
        if not isinstance(mentions, list) or not mentions:
            raise fields.make_error('"vertexSet" must contain a list of mentions for each entity')
        clusters.append([read_mention(fields.wrap_object(mention)) for mention in mentions])
    for label in _read_labels(fields):
        subject, object_ = (label.get_index(key, len(clusters)) for key in ("h", "t"))
        relation = label.get("r", str, "")
        triples.append((subject, RELATION_NAMES.get(relation, relation), object_))
        if label.values.get("evidence"):
            yield Skipped("lists of evidence sentences")
    yield Record(
        fields.location,
        tokens.text,
        span_triples=[],
        meta={"id": fields.values["title"]} if "title" in fields and "id" not in fields else {},
        is_annotated="labels" in fields,
        clusters=clusters,
        cluster_triples=triples,
    )


def read_docred_text(fields: Fields) -> str:
    """Return the tokens of all sentences, joined by spaces."""
    return _read_tokens(fields).text


def _read_tokens(fields: Fields) -> TokenizedText:
    return TokenizedText(fields, read_sentence_tokens(fields, "sents"))


def _read_labels(fields: Fields) -> list[Fields]:
    """The copy on the Hugging Face Hub stores the labels as parallel lists."""
    if not isinstance(fields.values.get("labels"), dict):
        return fields.get_objects("labels", [])
    labels = fields.get_object("labels")
    columns = [labels.get(key, list) for key in _HUB_LABEL_KEYS.values()]
    if len(set(map(len, columns))) > 1:
        raise fields.make_error('the lists in "labels" differ in length')
    rows = zip(*columns, strict=True)
    return [fields.wrap_object(dict(zip(_HUB_LABEL_KEYS, row, strict=True))) for row in rows]
