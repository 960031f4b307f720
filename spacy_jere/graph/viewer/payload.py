"""The JSON that a page embeds: tables whose rows refer to each other by index."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping
from statistics import mode
from typing import NamedTuple

from ...doc.serialization import Json
from ..merging import Node
from ..resolution.entity_types import (
    LOCATION,
    ORGANIZATION,
    PERSON,
    WORK,
    are_compatible,
    get_argument_types,
    get_label_type,
)
from .content import PageContent, PageMention

_COLORS = ("#2563eb", "#d97706", "#059669", "#db2777", "#7c3aed", "#0891b2", "#5c940d", "#dc2626")
_GRAY = "#7d8897"  # for untyped entities, and for types beyond `_COLORS`
_SPECIFIC_TYPES = (PERSON, LOCATION, ORGANIZATION, WORK)


class Payload(NamedTuple):
    """The tables that static/scripts/model.js reads. All integers but offsets are row indices.

    Attributes:
        documents: The ids.
        relations: The names, sorted.
        types: Name and color, the most frequent first. The name "" is for untyped entities.
        entities: Node id, name, type and aliases.
        facts: Subject entity, relation and object entity of each edge.
        snippets: Document, text, and whether omitted text precedes it.
        mentions: Snippet, start and end in its code points, and entity.
        triples: Subject mention, relation, object mention, score as an integer percentage, and
            fact. The fact is -1 for a triple between two names of one entity.
        anaphors: For each argument that has an anaphor: triple, role (0 for the subject and 1 for
            the object), and the anaphor's mention, which is empty if the argument is omitted.
    """

    documents: list[str]
    relations: list[str]
    types: list[tuple[str, str]]
    entities: list[tuple[str, str, int, list[str]]]
    facts: list[tuple[int, int, int]]
    snippets: list[tuple[int, str, bool]]
    mentions: list[tuple[int, int, int, int]]
    triples: list[tuple[int, int, int, int, int]]
    anaphors: list[tuple[int, int, int]]

    def to_json(self) -> Json:
        """Return the form that the page stores."""
        return {
            "documents": self.documents,
            "relations": self.relations,
            "types": self.types,
            "entities": self.entities,
            "facts": self.facts,
            "snippets": self.snippets,
            "mentions": self.mentions,
            "triples": self.triples,
            "anaphors": self.anaphors,
        }


class _RowIndices[T: Hashable](dict[T, int]):
    """Assigns the next index to each new key."""

    def __missing__(self, key: T) -> int:
        self[key] = index = len(self)
        return index


def build_payload(content: PageContent, node_ids: Mapping[str, str]) -> Payload:
    """Merge mentions into entities, given the result of `NodeResolver.compute_node_ids`."""
    relations = sorted({triple.relation for triple in content.triples})
    relation_indices = {name: index for index, name in enumerate(relations)}
    entity_indices = _RowIndices[str]()
    fact_indices = _RowIndices[tuple[int, int, int]]()
    mention_indices = _RowIndices[tuple[int, int, int, int]]()
    nodes: list[Node] = []
    inferred_types: defaultdict[int, list[str]] = defaultdict(list)

    def add_mention(mention: PageMention, relation_type: str) -> tuple[int, int]:
        node_id = node_ids.get(mention.group, mention.group)
        if (entity := entity_indices[node_id]) == len(nodes):
            nodes.append(Node(node_id))
        nodes[entity].add_mention(mention.plain_text, mention.name, mention.label)
        if entity_type := _infer_type(mention, relation_type):
            inferred_types[entity].append(entity_type)
        return entity, mention_indices[mention.snippet_index, mention.start, mention.end, entity]

    triples, anaphors = [], []
    for index, triple in enumerate(content.triples):
        subject_type, object_type = get_argument_types(triple.relation)
        subject, subject_mention = add_mention(triple.subject, subject_type)
        object_, object_mention = add_mention(triple.object, object_type)
        relation = relation_indices[triple.relation]
        is_alias_loop = triple.is_alias_pair and subject == object_
        fact = -1 if is_alias_loop else fact_indices[subject, relation, object_]
        triples.append((subject_mention, relation, object_mention, round(100 * triple.score), fact))
        for role, entity in enumerate((subject, object_)):
            if location := (triple.subject, triple.object)[role].anaphor:
                anaphors.append((index, role, mention_indices[*location, entity]))
    node_types = [node.type for node in nodes]
    if not any(node_types):
        node_types = [mode(inferred_types.get(index, [""])) for index in range(len(nodes))]
    colors = _assign_colors(node_types)
    type_indices = {name: index for index, name in enumerate(colors)}
    return Payload(
        documents=content.documents,
        relations=relations,
        types=list(colors.items()),
        entities=[
            (node.id, node.name, type_indices[node_type], node.aliases)
            for node, node_type in zip(nodes, node_types, strict=True)
        ],
        facts=list(fact_indices),
        snippets=[(s.document_index, s.text, s.follows_gap) for s in content.snippets],
        mentions=list(mention_indices),
        triples=triples,
        anaphors=anaphors,
    )


def _infer_type(mention: PageMention, relation_type: str) -> str:
    """Return the type that resolution or the relation gives the mention, or ""."""
    if mention.coarse_type in _SPECIFIC_TYPES:
        return mention.coarse_type
    is_usable = mention.coarse_type and are_compatible(mention.coarse_type, relation_type)
    return relation_type if is_usable and relation_type in _SPECIFIC_TYPES else ""


def _assign_colors(node_types: list[str]) -> dict[str, str]:
    """Return each type's color, the most frequent first. Common types have one on all pages."""
    counts = Counter(node_types)
    names = sorted(counts, key=lambda name: (not name, -counts[name], name))
    fixed_colors = dict(zip(_SPECIFIC_TYPES, _COLORS, strict=False))
    colors = {name: fixed_colors.pop(get_label_type(name), "") for name in names}
    unused_colors = (color for color in _COLORS if color not in colors.values())
    return {
        name: color or (next(unused_colors, _GRAY) if name or len(names) == 1 else _GRAY)
        for name, color in colors.items()
    }
