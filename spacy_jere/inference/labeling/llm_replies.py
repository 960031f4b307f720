"""Converting an LLM's reply to labels. What is wrong in it is counted and masked."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from itertools import product
from typing import Any

from spacy.tokens import Doc

from ...data.alignment import split_tokens_at_punctuation
from ...data.records import CharSpan
from ...data.relation_schema import RelationSchema
from ...doc.mentions import MentionFinder
from ...doc.serialization import Json
from .base import DoubtfulTriple, ScoredTriple, TextLabels
from .mentions import find_duplicate_triples, to_char_span

TRUNCATED, MALFORMED, REFUSED = "truncated_replies", "malformed_replies", "refused_texts"
OUTSIDE_SCHEMA, OUTSIDE_TEXT = "triples_outside_the_schema", "triples_not_in_the_text"
# A server without structured output often wraps the JSON in a Markdown code block.
_CODE_BLOCK = re.compile(r"```(?:json)?(.*)```", re.DOTALL)
_ROLES = ("subject", "object")


def create_failed_labels(cause: str) -> TextLabels:
    """Return labels that mask the whole text, and count `cause`."""
    return TextLabels(is_complete=False, counts={cause: 1})


def parse_reply(content: object, doc: Doc, schema: RelationSchema) -> TextLabels:
    """Return the labels in `content`, a reply for the text of `doc`. Each triple scores 1."""
    if (items := _parse_items(content)) is None:
        return create_failed_labels(MALFORMED)
    counts = Counter[str]()
    valid_items = [item for item in items if _is_triple(item)]
    counts[MALFORMED] += len(valid_items) < len(items)
    names = [item[role] for item in valid_items for role in _ROLES]
    finder = MentionFinder(doc, names)
    if any(map(finder.is_in_longer_token, names)):
        doc = split_tokens_at_punctuation(doc)
        finder = MentionFinder(doc, names)
    triples: dict[tuple[Any, ...], ScoredTriple] = {}
    doubtful: list[DoubtfulTriple] = []
    for item in valid_items:
        relation = item["relation"]
        types = [_get_type(item, role, schema) for role in _ROLES]
        if relation not in schema.relations or not schema.relations[relation].accepts_types(*types):
            counts[OUTSIDE_SCHEMA] += 1
        elif not all(finder.get_mentions(item[role]) for role in _ROLES):
            counts[OUTSIDE_TEXT] += 1
        else:
            spans = finder.find_closest_pair(item["subject"], item["object"])
            subject, object_ = map(to_char_span, spans, types)
            key = subject[:2], relation, object_[:2]
            triples.setdefault(key, ScoredTriple(subject, relation, object_, 1.0))
            continue
        subjects, objects = (_list_masked_spans(finder, item[role]) for role in _ROLES)
        masked_relation = relation if relation in schema.relations else ""
        doubtful += (DoubtfulTriple(s, masked_relation, o) for s, o in product(subjects, objects))
    doubtful += find_duplicate_triples(doc, list(triples.values()))
    return TextLabels(
        triples=list(triples.values()),
        doubtful=list(dict.fromkeys(doubtful)),
        is_complete=not counts[MALFORMED],
        counts=+counts,
    )


def _parse_items(content: object) -> list[Any] | None:
    if not isinstance(content, str):
        return None
    code_block = _CODE_BLOCK.fullmatch(content.strip())
    try:
        reply = json.loads(code_block[1] if code_block else content)
    except (ValueError, RecursionError):
        return None
    items = reply.get("triples") if isinstance(reply, dict) else None
    return items if isinstance(items, list) else None


def _is_triple(item: object) -> bool:
    keys = ("relation", *_ROLES)
    return isinstance(item, dict) and all(isinstance(item.get(key), str) for key in keys)


def _get_type(item: Json, role: str, schema: RelationSchema) -> str:
    type_name = item.get(f"{role}_type")
    return type_name if isinstance(type_name, str) and type_name in schema.entity_types else ""


def _list_masked_spans(finder: MentionFinder, name: str) -> Sequence[CharSpan | None]:
    """Return the mentions of `name`, or the wildcard if it is not in the text."""
    return [to_char_span(span) for span in finder.get_mentions(name)] or [None]
