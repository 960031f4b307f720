"""The public `KnowledgeGraph` class."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from ..data.readers.predictions import Docs, read_predictions
from .exports.multidigraph import build_multidigraph
from .exports.rdf import DEFAULT_BASE, build_rdflib_graph, check_base
from .exports.registry import check_graph_output, write_graph
from .filters import create_filter
from .merging import MergedGraph
from .resolution.aliases import Aliases, get_alias_files
from .resolution.document import iter_doc_records
from .resolution.node_ids import NodeResolver

if TYPE_CHECKING:
    import networkx
    import rdflib

_TRIPLE_ROW_KEYS = (
    *("subject", "relation", "object"),
    *("subject_type", "object_type", "subject_id", "object_id"),
)


class KnowledgeGraph(MergedGraph):
    """Extracted triples, merged into nodes and edges. Create one with `from_docs` or `from_file`.

    Mentions with the same `kb_id` are one node. Others are resolved to their document's fullest
    name, and equal names with compatible types are one node. Triples with the same subject node,
    relation and object node are one edge.

    Attributes:
        nodes: The nodes by id, in order of first mention. Each has `id`, `name`, `aliases`,
            `type`, `kb_id` and `mention_count`.
        edges: The edges, in order of first mention. Each has `subject` and `object` (node ids),
            `relation`, `score` and `evidence`.
        input_triple_count: The number of triples read, before filtering.
        alias_loop_count: The number of triples dropped for joining two names of one node.
        missing_relations: The names in `relations` that no input triple has.
    """

    _sources: tuple[Path, ...] = ()

    @classmethod
    def from_docs(
        cls,
        docs: Docs,
        *,
        min_score: float = 0.0,
        relations: Iterable[str] | None = None,
        min_count: int = 1,
        aliases: Aliases | None = None,
        exact_names: bool = False,
        sentences: bool = True,
    ) -> Self:
        """Build a graph from `doc._.triples`.

        Args:
            docs: A Doc, an iterable of Docs, or `(doc, id)` pairs as `nlp.pipe(as_tuples=True)`
                yields. A Doc without an id gets that of its source record, or else its index.
            min_score: Drop triples with a lower score. In [0, 1].
            relations: Keep only these relations. `None` keeps all.
            min_count: Drop edges with fewer triples that pass the other two filters.
            aliases: A table with the columns `alias` and `name`, or a mapping from alias to name.
            exact_names: Skip entity resolution, and merge by `kb_id`, `aliases` and equal names.
            sentences: Store each triple's sentence. If false, `sentence` is `None` in all rows.

        Returns:
            The graph.

        Raises:
            JereError: If an option is invalid, or a Doc's `triples` is `None`.
        """
        triple_filter = create_filter(min_score, relations, min_count)
        resolver = NodeResolver(aliases, exact_names)
        return cls(iter_doc_records(docs), triple_filter, resolver, sentences=sentences)

    @classmethod
    def from_file(
        cls,
        path: str | Path,
        *,
        min_score: float = 0.0,
        relations: Iterable[str] | None = None,
        min_count: int = 1,
        aliases: Aliases | None = None,
        exact_names: bool = False,
        sentences: bool = True,
    ) -> Self:
        """Build a graph from the output of `spacy-jere extract`.

        Args:
            path: A JSON Lines file, gzipped or not, a directory of shards, or `-` for standard
                input.
            min_score: Drop triples with a lower score. In [0, 1].
            relations: Keep only these relations. `None` keeps all.
            min_count: Drop edges with fewer triples that pass the other two filters.
            aliases: A table with the columns `alias` and `name`, or a mapping from alias to name.
            exact_names: Skip entity resolution, and merge by `kb_id`, `aliases` and equal names.
            sentences: Store each triple's sentence. If false, `sentence` is `None` in all rows.

        Returns:
            The graph.

        Raises:
            JereError: If an option is invalid, `path` is missing or unfinished, or a line is
                invalid.
        """
        triple_filter = create_filter(min_score, relations, min_count)
        resolver = NodeResolver(aliases, exact_names)
        graph = cls(read_predictions(Path(path)), triple_filter, resolver, sentences=sentences)
        graph._sources = (Path(path).absolute(), *get_alias_files(aliases))
        return graph

    def rows(self) -> Iterator[dict[str, Any]]:
        """Iterate over the edges as rows for `pandas.DataFrame`.

        Returns:
            A dict for each edge, with `subject`, `relation`, `object`, `count`, `score` (the
            maximum), `subject_type`, `object_type`, `subject_id`, `object_id`, `evidence`,
            `subject_aliases`, `object_aliases` and `sentence` (that of the highest score).
            `evidence` has a dict for each triple, with `document`, `subject_start`, `subject_end`,
            `object_start`, `object_end`, `score`, `sentence`, `statement_start` and
            `statement_end`.
        """
        return self.iter_edge_rows()

    def iter_triple_rows(self) -> Iterator[dict[str, Any]]:
        """Iterate over the triples as rows without nested values, for `pandas.DataFrame`.

        Returns:
            A dict for each evidence item of each edge. It has the edge's `subject`, `relation`,
            `object`, `subject_type`, `object_type`, `subject_id` and `object_id`, and the item's
            keys, as in `rows`.
        """
        for row in self.iter_edge_rows():
            edge_values = {key: row[key] for key in _TRIPLE_ROW_KEYS}
            yield from (edge_values | item for item in row["evidence"])

    def to_networkx(self) -> "networkx.MultiDiGraph":
        """Convert the graph to NetworkX.

        Returns:
            A graph whose nodes are the node ids, with the attributes `name`, `type`, `kb_id`,
            `mentions` and `aliases`. An edge's key is its relation, and its attributes are
            `relation`, `count`, `score` and `evidence`.
        """
        return build_multidigraph(self)

    def to_rdflib(self, base: str = DEFAULT_BASE) -> "rdflib.Graph":
        """Convert the graph to rdflib, for SPARQL queries.

        Args:
            base: The prefix of generated IRIs. It must end in `/`, `#` or `:`.

        Returns:
            An in-memory graph with the statements of the RDF formats, and their prefixes bound.

        Raises:
            JereError: If `base` is invalid.
        """
        check_base(base)
        return build_rdflib_graph(self, base)

    def write(
        self, path: str | Path, *, base: str = DEFAULT_BASE, force: bool = False
    ) -> list[str]:
        """Write the graph atomically, replacing an earlier export at `path`.

        Args:
            path: The output. Its suffix selects the format: `.ttl`, `.nt`, `.jsonld`, `.graphml`,
                `.csv`, `.tsv`, `.parquet`, or `.neo4j` for a directory.
            base: The prefix of generated IRIs in the RDF formats.
            force: Replace an existing file that is not such an export.

        Returns:
            Notes for the user: what the format could not store, and how to import it.

        Raises:
            JereError: If the suffix is unsupported, `base` is invalid, `path` is another file,
                a `.neo4j` directory contains other files, or the `parquet` extra is missing.
        """
        check_graph_output(Path(path), sources=self._sources, force=force)
        check_base(base)
        return write_graph(self, Path(path), base)
