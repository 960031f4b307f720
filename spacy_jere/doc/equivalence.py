"""Matching predictions to gold that has mention clusters or is only partially annotated."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Set
from itertools import product
from typing import Any

from spacy.tokens import Doc, Span

from .clusters import get_clusters, has_clusters
from .gold import TripleKey
from .offsets import NonSpaceOffsets
from .partial import get_candidate_pairs, get_unknown_triples, is_exhaustive
from .storage import get_text
from .triple import Triple


def resolve_predictions(
    doc: Doc, gold: Set[TripleKey], predicted: dict[TripleKey, Triple]
) -> dict[TripleKey, Triple]:
    """Return the predictions to score against the `gold` offset keys of `doc`.

    With clusters, the predictions of one gold triple count once and have its key, and so do the
    false predictions with equal names. Each keeps its highest score. A prediction that an unknown
    triple or an unlisted pair can refer to is neither correct nor false, and is dropped.
    """
    unknown_triples = get_unknown_triples(doc)
    if not (unknown_triples or has_clusters(doc)) and is_exhaustive(doc):
        return predicted
    get_key: Callable[[Span], Hashable] = NonSpaceOffsets(doc).get_span_offsets
    pairs = get_candidate_pairs(doc, get_key)
    patterns = {(s and get_key(s), r, o and get_key(o)) for s, r, o in unknown_triples}

    def is_unknown(subject: Hashable, relation: str, object_: Hashable) -> bool:
        key_patterns = product((subject, None), (relation, ""), (object_, None))
        return pairs.is_unknown(subject, object_) or not patterns.isdisjoint(key_patterns)

    if not has_clusters(doc):
        return {k: triple for k, triple in predicted.items() if k in gold or not is_unknown(*k)}
    return _merge_by_entity(doc, gold, predicted, get_key, is_unknown)


def make_name_key_getter(doc: Doc) -> Callable[[TripleKey], TripleKey]:
    """Return a function that replaces the offsets in a key with their text, without whitespace."""
    characters = "".join(get_text(doc).split())

    def get_name_key(key: tuple[Any, str, Any]) -> TripleKey:
        subject, relation, object_ = key
        return characters[slice(*subject)], relation, characters[slice(*object_)]

    return get_name_key


def _merge_by_entity(
    doc: Doc,
    gold: Set[TripleKey],
    predicted: Mapping[TripleKey, Triple],
    get_key: Callable[[Span], Hashable],
    is_unknown: Callable[[Hashable, str, Hashable], bool],
) -> dict[TripleKey, Triple]:
    clusters = get_clusters(doc)
    cluster_indices = defaultdict(list)
    for index, spans in enumerate(clusters.mentions):
        for span in spans:
            cluster_indices[get_key(span)].append(index)
    gold_keys = {
        (s, triple.relation, o): (get_key(triple.subject), triple.relation, get_key(triple.object))
        for s, o, triple in clusters.triples
    }
    merged: dict[TripleKey, Triple] = {}
    false_keys: dict[TripleKey, TripleKey] = {}  # by names: gold clusters would hide errors
    get_name_key = make_name_key_getter(doc)
    for key, triple in sorted(predicted.items(), key=lambda item: -item[1].score):
        cluster_keys = product(cluster_indices[key[0]], [key[1]], cluster_indices[key[2]])
        matches = [gold_keys[k] for k in cluster_keys if k in gold_keys] + [key] * (key in gold)
        if not matches and not is_unknown(*key):
            matches = [false_keys.setdefault(get_name_key(key), key)]
        for match in matches:
            merged.setdefault(match, triple)
    return merged
