"""`render`, and the `Page` that it returns."""

import html
from collections.abc import Iterable

from ...data.readers.predictions import Docs
from ...doc.serialization import Json
from ..filters import TripleFilter, create_filter
from ..resolution.aliases import Aliases
from ..resolution.document import iter_doc_records
from ..resolution.node_ids import NodeResolver
from .arcs import render_arcs
from .content import PageContent
from .payload import build_payload
from .template import render_html


class Page(str):
    """A self-contained HTML document, as a string.

    A notebook displays it in a sandboxed iframe, below the arcs of a short text.

    Save it with `Path("page.html").write_text(page, encoding="utf-8")`.

    Attributes:
        notes: Messages about what the page omits. The page displays them too.
    """

    notes: list[str]
    _arcs: str

    def _repr_html_(self) -> str:
        return (
            f'{self._arcs}<iframe sandbox="allow-scripts" srcdoc="{html.escape(self)}" '
            'title="Triples" style="box-sizing: border-box; width: 100%; height: 620px; '
            'border: 1px solid #dde2e9; border-radius: 8px"></iframe>'
        )


def render(
    docs: Docs,
    *,
    min_score: float = 0.0,
    relations: Iterable[str] | None = None,
    min_count: int = 1,
    aliases: Aliases | None = None,
    exact_names: bool = False,
) -> Page:
    """Render `doc._.triples` as a page for exploring the graph, its facts and their sentences.

    The page contains the first 200,000 triples or 40 million characters. `Page.notes` reports what
    was omitted. With any filter, it contains only the sentences of the triples that pass. For up to
    20 triples in 1,000 characters, a notebook also displays the triples as arcs over the text.

    Args:
        docs: A Doc, an iterable of Docs, or `(doc, id)` pairs as `nlp.pipe(as_tuples=True)` yields.
        min_score: Drop triples with a lower score. In [0, 1].
        relations: Keep only these relations. `None` keeps all.
        min_count: Drop edges with fewer triples that pass the other two filters.
        aliases: A table with the columns `alias` and `name`, or a mapping from alias to name.
        exact_names: Skip entity resolution, and merge by `kb_id`, `aliases` and equal names.

    Returns:
        The page's HTML, which needs no network access.

    Raises:
        JereError: If an option is invalid, or a Doc's `triples` is `None`.
    """
    triple_filter = create_filter(min_score, relations, min_count)
    return render_records(iter_doc_records(docs), triple_filter, NodeResolver(aliases, exact_names))


def render_records(
    records: Iterable[Json], triple_filter: TripleFilter, resolver: NodeResolver | None = None
) -> Page:
    """Render `extract` records, as `render` does Docs."""
    resolver = resolver or NodeResolver()
    content = PageContent(records, triple_filter, resolver)
    payload, notes = build_payload(content, resolver.compute_node_ids()), content.notes
    if loop_count := sum(fact < 0 for *_, fact in payload.triples):
        notes.append(f"The graph omits {loop_count:,} triples between two names of one node.")
    page = Page(render_html(payload, notes))
    page.notes, page._arcs = notes, render_arcs(payload)
    return page
