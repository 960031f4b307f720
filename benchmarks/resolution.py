"""Score the merges of entity resolution against the mention clusters of a DocRED file.

    python benchmarks/resolution.py train.json

Gold triples replace a model. A pair is two different names in one document, and it is correct if
both are mentions of one gold entity. The relations are Wikidata ids, which imply no types.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations
from pathlib import Path
from typing import Any

import srsly

from spacy_jere.doc.names.parsing import normalize_name
from spacy_jere.graph.resolution.node_ids import NodeResolver

_CLOSING_TOKENS = (",", ".", ")", ";", ":", "'s")


def build_record(document: dict[str, Any], *, has_types: bool) -> dict[str, Any]:
    """Return an `extract` record in which each mention of a related entity is an argument."""
    text, previous, offsets = "", "(", defaultdict(list)
    for index, sentence in enumerate(document["sents"]):
        for token in sentence:
            is_attached = token in _CLOSING_TOKENS or previous == "(" or "-" in (token, previous)
            text += token if is_attached else f" {token}"
            offsets[index].append((len(text) - len(token), len(text)))
            previous = token

    def build_argument(cluster: int, index: int) -> dict[str, Any]:
        mentions = document["vertexSet"][cluster]
        mention = mentions[index % len(mentions)]
        tokens = offsets[mention["sent_id"]][slice(*mention["pos"])]
        start, end = tokens[0][0], tokens[-1][1]
        label = mention["type"] if has_types else ""
        span = {"text": text[start:end], "start": start, "end": end}
        return span | {"label": label, "kb_id": "", "cluster": cluster}

    triples = [
        {
            "subject": build_argument(label["h"], index),
            "relation": label["r"],
            "object": build_argument(label["t"], index),
        }
        for label in document["labels"]
        for index in range(max(len(document["vertexSet"][label[role]]) for role in "ht"))
    ]
    return {"text": text, "triples": triples}


def iter_pairs(record: dict[str, Any]) -> Iterator[tuple[str, str, bool, bool]]:
    """Yield each pair of names, whether it is merged, and whether it should be."""
    resolver = NodeResolver()
    resolver.assign_groups(record)
    node_ids = resolver.compute_node_ids()
    nodes, clusters = defaultdict(set), defaultdict(set)
    for triple in record["triples"]:
        for argument in (triple["subject"], triple["object"]):
            name = normalize_name(argument["text"])
            nodes[name].add(node_ids.get(argument["group"], argument["group"]))
            clusters[name].add(argument["cluster"])
    for first, second in combinations(nodes, 2):
        is_merged = bool(nodes[first] & nodes[second])
        yield first, second, is_merged, bool(clusters[first] & clusters[second])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", type=Path)
    parser.add_argument("--errors", action="store_true", help="Print each wrong merge.")
    options = parser.parse_args()
    documents: Any = srsly.read_json(options.path)
    for has_types in (True, False):
        records = (build_record(document, has_types=has_types) for document in documents)
        pairs = [pair for record in records for pair in iter_pairs(record)]
        merged_count, gold_count = (sum(pair[index] for pair in pairs) for index in (2, 3))
        errors = [pair[:2] for pair in pairs if pair[2] and not pair[3]]
        correct_count = merged_count - len(errors)
        print(
            f"{'With' if has_types else 'Without'} entity types: {merged_count} merged pairs, "
            f"precision {correct_count / merged_count:.1%}, recall {correct_count / gold_count:.1%}"
        )
        for first, second in errors if options.errors else ():
            print(f"  {first} | {second}")


if __name__ == "__main__":
    main()
