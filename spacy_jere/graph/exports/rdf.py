"""RDF export, as Turtle, N-Triples, JSON-LD or an rdflib graph. docs/graphs.md has the schema."""

import json
import re
from collections.abc import Iterator
from hashlib import blake2b
from itertools import batched
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from ...errors import JereError
from ...files import append_signature, verify_signature
from ..merging import Edge, Evidence, MergedGraph, format_document_id

if TYPE_CHECKING:
    import pyoxigraph
    import rdflib

DEFAULT_BASE = "http://example.org/graph/"
RDF_SUFFIXES = (".ttl", ".nt", ".jsonld")
_VOCABULARIES = {
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "rdfs": "http://www.w3.org/2000/01/rdf-schema#",
    "skos": "http://www.w3.org/2004/02/skos/core#",
    "xsd": "http://www.w3.org/2001/XMLSchema#",
    "jere": "urn:spacy-jere:",
}
_RESOURCE_KINDS = ("name", "kb", "relation", "type", "fact", "evidence")
_PARSE_BATCH_SIZE = 1000
_encode_json = json.JSONEncoder(default=str).encode
_IRI_CHARACTERS = r"(?:[A-Za-z0-9\-._~!$&'()*+,;=:@/?\xa0-\ud7ff]|%[0-9A-Fa-f]{2})*"
_HTTP_IRI = re.compile(
    rf"https?://[A-Za-z0-9.-]+(:[0-9]+)?(/{_IRI_CHARACTERS})?(#{_IRI_CHARACTERS})?"
)


def check_base(base: str) -> None:
    """Raise unless `base` is an HTTP IRI or a URN that a path can be appended to."""
    is_iri = _HTTP_IRI.fullmatch(base) or re.fullmatch(f"urn:{_IRI_CHARACTERS}", base)
    if not is_iri or not base.endswith(("/", "#", ":")):
        raise JereError(
            f"base must be an IRI that ends in /, # or :, such as {DEFAULT_BASE}, got {base!r}."
        )


def write_rdf(graph: MergedGraph, path: Path, base: str) -> None:
    """Stream the statements to `path`, in the format of its suffix."""
    import pyoxigraph

    if path.suffix == ".ttl":
        with path.open("w", encoding="utf-8", newline="") as file:
            file.write(_format_header(base))
            file.writelines(_iter_turtle_blocks(graph))
    else:
        pyoxigraph.serialize(_iter_statements(graph, base), path, prefixes=_get_prefixes(base))
    if path.suffix != ".jsonld":  # JSON has no comments
        append_signature(path, "graph")


def is_rdf_export(path: Path) -> bool:
    """Return whether `path` is as `write_rdf` wrote it or, without a signature, has its schema."""
    import pyoxigraph

    if (is_intact := verify_signature(path, "graph")) is not None:
        return is_intact
    predicates = {statement.predicate.value for statement in pyoxigraph.parse(path=path)}
    if not predicates:
        content = path.read_text("utf-8")
        return "".join(content.split()) in ("", "[]") or _VOCABULARIES["jere"] in content
    return f"{_VOCABULARIES['jere']}count" in predicates and all(
        iri.startswith((_VOCABULARIES["rdf"], _VOCABULARIES["jere"]))
        or iri in (f"{_VOCABULARIES['rdfs']}label", f"{_VOCABULARIES['skos']}altLabel")
        or iri.rpartition("/")[0].endswith("relation")
        for iri in predicates
    )


def build_rdflib_graph(graph: MergedGraph, base: str) -> "rdflib.Graph":
    import pyoxigraph
    import rdflib

    def convert_term(term: Any) -> rdflib.URIRef | rdflib.Literal:
        if isinstance(term, pyoxigraph.NamedNode):
            return rdflib.URIRef(term.value)
        # rdflib does not match a plain literal in a query with an explicit xsd:string.
        is_plain = term.datatype.value == f"{_VOCABULARIES['xsd']}string"
        return rdflib.Literal(term.value, datatype=None if is_plain else term.datatype.value)

    rdflib_graph = rdflib.Graph(store="SimpleMemory", bind_namespaces="core")
    for prefix, namespace in _get_prefixes(base).items():
        rdflib_graph.bind(prefix, namespace)
    for statement in _iter_statements(graph, base):
        subject, predicate, object_ = map(convert_term, statement.triple)
        rdflib_graph.add((subject, predicate, object_))
    return rdflib_graph


def _get_prefixes(base: str) -> dict[str, str]:
    return _VOCABULARIES | {kind: f"{base}{kind}/" for kind in _RESOURCE_KINDS}


def _iter_statements(graph: MergedGraph, base: str) -> Iterator["pyoxigraph.Quad"]:
    import pyoxigraph

    header = _format_header(base)
    for blocks in batched(_iter_turtle_blocks(graph), _PARSE_BATCH_SIZE):
        yield from pyoxigraph.parse("".join((header, *blocks)), pyoxigraph.RdfFormat.TURTLE)


def _format_header(base: str) -> str:
    return "".join(f"@prefix {name}: <{iri}> .\n" for name, iri in _get_prefixes(base).items())


def _iter_turtle_blocks(graph: MergedGraph) -> Iterator[str]:
    """Yield the Turtle of each node, relation and edge, which defines the schema of all formats.

    A template per edge is several times faster than a pyoxigraph object per term and statement.
    """
    from pyoxigraph import Literal  # its `str` is the escaped Turtle literal

    node_terms = {node_id: _format_node_term(node_id) for node_id in graph.nodes}
    for node in graph.nodes.values():
        properties = [f"rdfs:label {Literal(node.name)}"]
        properties += [f"skos:altLabel {Literal(alias)}" for alias in node.aliases]
        if entity_type := node.type:
            properties.append(f"a {_format_term('type', entity_type)}")
        if kb_id := node.kb_id:
            properties.append(f"jere:kbId {Literal(kb_id)}")
        yield f"{node_terms[node.id]} " + " ;\n\t".join(properties) + " .\n"
    predicates = dict.fromkeys((edge.relation for edge in graph.edges), "")
    for relation in predicates:
        predicates[relation] = _format_term("relation", relation)
        yield f"{predicates[relation]} rdfs:label {Literal(relation)} .\n"
    for edge in graph.edges:
        subject, object_ = node_terms[edge.subject], node_terms[edge.object]
        predicate = predicates[edge.relation]
        fact_id = _compute_digest(", ".join(map(_encode_json, edge.key)))
        evidence_terms = _list_evidence_terms(edge, fact_id)
        yield (
            f"{subject} {predicate} {object_} .\n"
            f"fact:{fact_id} a rdf:Statement ;\n"
            f"\trdf:subject {subject} ;\n"
            f"\trdf:predicate {predicate} ;\n"
            f"\trdf:object {object_} ;\n"
            f"\tjere:count {len(edge.evidence)} ;\n"
            f"\tjere:score {edge.score:.6f} ;\n"
            f"\tjere:evidence {' , '.join(evidence_terms)} .\n"
        )
        for term, evidence in zip(evidence_terms, edge.evidence, strict=True):
            yield (
                f"{term} jere:document {Literal(format_document_id(evidence.document))} ;\n"
                f"\tjere:subjectStart {evidence.subject_start} ;\n"
                f"\tjere:subjectEnd {evidence.subject_end} ;\n"
                f"\tjere:objectStart {evidence.object_start} ;\n"
                f"\tjere:objectEnd {evidence.object_end} ;\n"
                f"{_format_statement_range(evidence)}"
                f"\tjere:score {evidence.score:.6f} .\n"
            )


def _format_statement_range(item: Evidence) -> str:
    """Return the range's properties, or "" if it is the range that covers the arguments."""
    start, end = item.statement_start, item.statement_end
    arguments_start = min(item.subject_start, item.object_start)
    if (start, end) == (arguments_start, max(item.subject_end, item.object_end)):
        return ""
    return f"\tjere:statementStart {start} ;\n\tjere:statementEnd {end} ;\n"


def _format_node_term(node_id: str) -> str:
    kind, _, name = node_id.partition(":")
    is_external = kind == "kb" and _HTTP_IRI.fullmatch(name)
    return f"<{name}>" if is_external else _format_term(kind, name)


def _format_term(kind: str, name: str) -> str:
    """Return the prefixed name of a resource, which cannot start with an unescaped hyphen."""
    # "." and ".." are relative path segments, and a prefixed name cannot end in a dot.
    escaped_name = quote(name, safe="").replace(".", "%2E").replace("~", "%7E")
    return f"{kind}:\\{escaped_name}" if name.startswith("-") else f"{kind}:{escaped_name}"


def _list_evidence_terms(edge: Edge, fact_id: str) -> list[str]:
    terms = []
    occurrences: dict[str, int] = {}  # several records can have the same document id
    for item in edge.evidence:
        offsets = (
            f"{item.subject_start}, {item.subject_end}, {item.object_start}, {item.object_end}"
        )
        digest = _compute_digest(f'"{fact_id}", {_encode_json(item.document)}, [{offsets}]')
        occurrences[digest] = occurrences.get(digest, 0) + 1
        terms.append(f"evidence:{digest}-{occurrences[digest]}")
    return terms


def _compute_digest(json_items: str) -> str:
    """Hash a JSON array of `json_items`, so that a fact has the same IRI in every export."""
    return blake2b(f"[{json_items}]".encode(), digest_size=12).hexdigest()
