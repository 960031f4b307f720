"""Merging mentions into nodes, and triples into edges."""

import sys
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Mapping
from itertools import zip_longest
from operator import attrgetter
from statistics import mode
from typing import Any, NamedTuple

from ..doc.names.parsing import fold_name
from ..doc.serialization import Json
from .evidence_sentences import SentenceFinder
from .filters import TripleFilter
from .resolution.node_ids import KB_PREFIX, NodeResolver

type EdgeKey = tuple[str, str, str]  # the subject's node id, the relation, the object's node id


class Evidence(NamedTuple):
    """One triple that supports an edge: its document's id, offsets, score and sentence.

    The statement's range covers each argument's anaphor, or the argument if it has none.
    """

    document: Any
    subject_start: int
    subject_end: int
    object_start: int
    object_end: int
    score: float
    sentence: str | None
    statement_start: int
    statement_end: int

    def to_json(self) -> Json:
        """Return the form that exports store."""
        return {
            "document": self.document,
            "subject_start": self.subject_start,
            "subject_end": self.subject_end,
            "object_start": self.object_start,
            "object_end": self.object_end,
            "score": self.score,
            "sentence": self.sentence,
            "statement_start": self.statement_start,
            "statement_end": self.statement_end,
        }


def _get_statement_range(subject: Json, object_: Json) -> tuple[int, int]:
    first, second = subject.get("anaphor") or subject, object_.get("anaphor") or object_
    return min(first["start"], second["start"]), max(first["end"], second["end"])


def format_document_id(document: Any) -> str:
    """Return the id as valid Unicode. An id that is a file name can contain a lone surrogate."""
    return str(document).encode(errors="backslashreplace").decode()


class Node:
    """An entity, merged from all mentions with the same node id."""

    __slots__ = ("id", "_mentions")

    def __init__(self, node_id: str) -> None:
        self.id = node_id
        # Each mention's text, entity name and type, interleaved: a list is a quarter the size of
        # a Counter.
        self._mentions: list[str] = []

    def add_mention(self, text: str, name: str, entity_type: str) -> None:
        self._mentions += sys.intern(text), sys.intern(name), sys.intern(entity_type)

    def add_node(self, other: "Node") -> None:
        self._mentions += other._mentions

    @property
    def name(self) -> str:
        """The entity name with the most words, then the most frequent, then the first."""
        names = self._mentions[1::3]
        if names.count(names[0]) == len(names):
            return names[0] or mode(self._mentions[::3])
        counts = Counter(filter(None, names))
        return max(counts, key=lambda name: (len(name.split()), counts[name]))

    @property
    def aliases(self) -> list[str]:
        """The other names that its mentions have, without variants in case or whitespace."""
        texts = dict.fromkeys(filter(None, self._mentions[::3] + self._mentions[1::3]))
        if len(texts) == 1:
            return []
        aliases = {fold_name(self.name): ""}
        for text in texts:
            aliases.setdefault(fold_name(text), " ".join(text.split()))
        return sorted(filter(None, aliases.values()))

    @property
    def type(self) -> str:
        """The most frequent entity type, or "" if no mention has one."""
        types = list(filter(None, self._mentions[2::3]))
        return mode(types) if types else ""

    @property
    def kb_id(self) -> str:
        return self.id.removeprefix(KB_PREFIX) if self.id.startswith(KB_PREFIX) else ""

    @property
    def mention_count(self) -> int:
        return len(self._mentions) // 3

    def to_json(self) -> Json:
        """Return the attributes that exports store."""
        return {
            "name": self.name,
            "type": self.type,
            "kb_id": self.kb_id,
            "mentions": self.mention_count,
            "aliases": self.aliases,
        }


class Edge(NamedTuple):
    """A relation between two nodes, given by their ids, with the triples that support it."""

    subject: str
    relation: str
    object: str
    evidence: list[Evidence]

    @property
    def key(self) -> EdgeKey:
        return self.subject, self.relation, self.object

    @property
    def score(self) -> float:
        """The maximum score of the evidence."""
        return max(item.score for item in self.evidence)


def get_group_key(triple: Json) -> EdgeKey:
    """Return the edge key of `triple` with the group ids of `NodeResolver.assign_groups`."""
    return triple["subject"]["group"], triple["relation"], triple["object"]["group"]


def get_edge_key(group_key: EdgeKey, node_ids: Mapping[str, str]) -> EdgeKey:
    """Apply the result of `NodeResolver.compute_node_ids` to a group key."""
    subject, relation, object_ = group_key
    return node_ids.get(subject, subject), relation, node_ids.get(object_, object_)


def iter_endpoints(edges: Iterable[Edge]) -> Iterator[str]:
    """Yield the subject's and the object's node id of each edge."""
    return (node_id for edge in edges for node_id in (edge.subject, edge.object))


class MergedGraph:
    """The nodes and edges of `extract` records. `KnowledgeGraph` documents the attributes."""

    def __init__(
        self,
        records: Iterable[Json],
        triple_filter: TripleFilter,
        resolver: NodeResolver,
        *,
        sentences: bool = False,
    ) -> None:
        self.nodes: dict[str, Node] = {}
        self.input_triple_count = self.alias_loop_count = 0
        # Each triple's group key, evidence and `is_alias_pair`, flattened to save a tuple
        pending: deque[Any] = deque()
        relations: set[str] = set()
        finder = SentenceFinder()
        for record in records:
            resolver.assign_groups(record)
            self.input_triple_count += len(record["triples"])
            relations.update([triple["relation"] for triple in record["triples"]])
            triples = list(filter(triple_filter.accepts_triple, record["triples"]))
            texts = finder.find_sentences(record["text"], triples) if sentences and triples else ()
            for triple, sentence in zip_longest(triples, texts):
                subject, object_ = triple["subject"], triple["object"]
                relation = sys.intern(triple["relation"])
                key = self._add_mention(subject), relation, self._add_mention(object_)
                offsets = subject["start"], subject["end"], object_["start"], object_["end"]
                score, statement = float(triple["score"]), _get_statement_range(subject, object_)
                evidence = Evidence(record["id"], *offsets, score, sentence, *statement)
                pending += *key, evidence, resolver.is_alias_pair(subject, object_)
        self.missing_relations = sorted((triple_filter.relations or relations) - relations)
        node_ids = resolver.compute_node_ids()
        self._merge_groups(node_ids)
        evidence_by_key: dict[EdgeKey, list[Evidence]] = {}
        take = pending.popleft
        while pending:
            key, evidence = get_edge_key((take(), take(), take()), node_ids), take()
            if take() and key[0] == key[2]:
                self.alias_loop_count += 1
            else:
                evidence_by_key.setdefault(key, []).append(evidence)
        self.edges = [
            Edge(*key, evidence)
            for key, evidence in evidence_by_key.items()
            if len(evidence) >= triple_filter.min_count
        ]
        if len(self.edges) < len(evidence_by_key) or self.alias_loop_count:
            endpoints = set(iter_endpoints(self.edges))
            self.nodes = {node.id: node for node in self.nodes.values() if node.id in endpoints}

    def iter_edge_rows(self) -> Iterator[Json]:
        """Yield the rows of `KnowledgeGraph.rows`."""
        names = {node.id: node.name for node in self.nodes.values()}
        types = {node.id: node.type for node in self.nodes.values()}
        aliases = {node.id: texts for node in self.nodes.values() if (texts := node.aliases)}
        for edge in self.edges:
            yield {
                "subject": names[edge.subject],
                "relation": edge.relation,
                "object": names[edge.object],
                "count": len(edge.evidence),
                "score": edge.score,
                "subject_type": types[edge.subject],
                "object_type": types[edge.object],
                "subject_id": edge.subject,
                "object_id": edge.object,
                "evidence": [item.to_json() for item in edge.evidence],
                "subject_aliases": aliases.get(edge.subject, []),
                "object_aliases": aliases.get(edge.object, []),
                "sentence": max(edge.evidence, key=attrgetter("score")).sentence,
            }

    def _add_mention(self, argument: Json) -> str:
        """Add the argument to the node of its group, and return the group's id."""
        node_id = argument["group"]
        if (node := self.nodes.get(node_id)) is None:
            node = self.nodes[node_id] = Node(node_id)
        node.add_mention(argument["plain_text"], argument["name"], argument["label"])
        return node.id

    def _merge_groups(self, node_ids: Mapping[str, str]) -> None:
        """Replace the node of each group with its final node."""
        groups, self.nodes = self.nodes, {}
        for group, node in groups.items():
            node.id = node_ids.get(group, group)
            if (merged_node := self.nodes.setdefault(node.id, node)) is not node:
                merged_node.add_node(node)
