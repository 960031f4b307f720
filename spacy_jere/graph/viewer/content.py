"""Selecting the text and the triples that a page contains."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from tempfile import TemporaryFile, gettempdir
from typing import NamedTuple

from ...doc.serialization import Json
from ...files import report_write_errors
from ..evidence_sentences import SentenceFinder, list_spans
from ..filters import TripleFilter
from ..merging import EdgeKey, format_document_id, get_edge_key, get_group_key
from ..resolution.node_ids import NodeResolver
from .snippets import iter_snippet_ranges

MAX_TRIPLES, MAX_CHARACTERS = 200_000, 40_000_000
MAX_PLAIN_CHARACTERS = 2_000_000  # in snippets without arguments

type Location = tuple[int, int, int]  # a snippet's index, and two offsets into it


class Snippet(NamedTuple):
    """A sentence with arguments, or text without. `follows_gap` if the text before is omitted."""

    document_index: int
    text: str
    follows_gap: bool


class PageMention(NamedTuple):
    """An argument, with offsets into its snippet and the keys that `NodeResolver` set on it."""

    snippet_index: int
    start: int
    end: int
    group: str
    plain_text: str
    name: str
    label: str
    coarse_type: str
    anaphor: Location | None


class PageTriple(NamedTuple):
    """A triple. `is_alias_pair` is the result of `NodeResolver.is_alias_pair`."""

    subject: PageMention
    relation: str
    object: PageMention
    score: float
    is_alias_pair: bool


class PageContent:
    """The first triples of `records` that pass `triple_filter`, and their text.

    An active filter keeps only the sentences of those triples' arguments and anaphors.

    Attributes:
        documents: The id of each document that has a snippet.
        snippets: The snippets of all documents, in order.
        triples: The triples, in the order of their text.
        notes: Messages about what was omitted.
    """

    def __init__(
        self, records: Iterable[Json], triple_filter: TripleFilter, resolver: NodeResolver
    ) -> None:
        self.documents: list[str] = []
        self.snippets: list[Snippet] = []
        self.triples: list[PageTriple] = []
        self._resolver, self._finder = resolver, SentenceFinder()
        self._is_filtered = triple_filter.is_active
        self._capacity, self._plain_capacity = MAX_CHARACTERS, MAX_PLAIN_CHARACTERS
        self._omits_plain_text = False
        if triple_filter.min_count > 1:
            records = _drop_rare_triples(records, triple_filter, resolver)
        triple_count = 0
        for record in records:
            triples = list(filter(triple_filter.accepts_triple, record["triples"]))
            triple_count += len(triples)
            if len(self.triples) < MAX_TRIPLES and self._capacity >= 0:
                self._add_record(record, triples)
            elif not triples and not self._is_filtered:
                self._omits_plain_text = True
        self.notes = list(self._iter_notes(triple_count))

    def _add_record(self, record: Json, triples: list[Json]) -> None:
        self._resolver.assign_groups(record)
        triples = sorted(triples, key=_get_end)[: MAX_TRIPLES - len(self.triples)]
        arguments = {_get_offsets(span) for triple in triples for span in list_spans(triple)}
        locations = self._add_snippets(record, sorted(arguments))

        def create_mention(argument: Json) -> PageMention:
            return PageMention(
                *locations[_get_offsets(argument)],
                argument["group"],
                argument["plain_text"],
                argument["name"],
                argument["label"],
                argument["entity"]["type"] if "entity" in argument else "",
                locations[_get_offsets(argument["anaphor"])] if argument.get("anaphor") else None,
            )

        for triple in triples:
            subject, object_ = triple["subject"], triple["object"]
            if all(_get_offsets(span) in locations for span in list_spans(triple)):
                statement = create_mention(subject), triple["relation"], create_mention(object_)
                is_alias_pair = self._resolver.is_alias_pair(subject, object_)
                self.triples.append(PageTriple(*statement, triple["score"], is_alias_pair))

    def _add_snippets(
        self, record: Json, arguments: list[tuple[int, int]]
    ) -> dict[tuple[int, int], Location]:
        """Return the snippet index and the offsets in it of each sorted argument that fits."""
        locations: dict[tuple[int, int], Location] = {}
        snippet_count, follows_gap = len(self.snippets), False
        for start, end, has_arguments in iter_snippet_ranges(
            record["text"], arguments, self._finder
        ):
            text = full_text = record["text"][start:end]
            if not has_arguments:
                if text.isspace():
                    continue
                text = self._truncate_plain_text(text)
            self._capacity -= len(text)
            if self._capacity < 0:
                self._omits_plain_text |= not has_arguments
                break
            while len(locations) < len(arguments) and arguments[len(locations)][0] < end:
                offsets = arguments[len(locations)]
                locations[offsets] = len(self.snippets), offsets[0] - start, offsets[1] - start
            if text:
                self.snippets.append(Snippet(len(self.documents), text, follows_gap))
            follows_gap = len(text) < len(full_text)
        if len(self.snippets) > snippet_count:
            self.documents.append(format_document_id(record["id"]))
        return locations

    def _truncate_plain_text(self, text: str) -> str:
        if self._is_filtered:
            return ""
        self._omits_plain_text |= len(text) > self._plain_capacity
        text = text[: self._plain_capacity]
        self._plain_capacity -= len(text)
        return text

    def _iter_notes(self, triple_count: int) -> Iterator[str]:
        if len(self.triples) < triple_count:
            yield (
                f"This page has the first {len(self.triples):,} of {triple_count:,} triples: its "
                f"limit is {MAX_TRIPLES:,} triples or {MAX_CHARACTERS:,} characters. To see "
                "others, render it again with a filter by score, relation or count."
            )
        if self._omits_plain_text:
            yield "Some text without triples is omitted."
        if not triple_count and self._is_filtered:
            yield "No triple passes the filters."


def _get_offsets(argument: Json) -> tuple[int, int]:
    return argument["start"], argument["end"]


def _get_end(triple: Json) -> int:
    return max(span["end"] for span in list_spans(triple))


def _drop_rare_triples(
    records: Iterable[Json], triple_filter: TripleFilter, resolver: NodeResolver
) -> Iterator[Json]:
    """Apply `min_count` over all records, which are spooled to disk for the second pass."""
    group_counts: Counter[EdgeKey] = Counter()
    with report_write_errors(Path(gettempdir())), TemporaryFile("w+") as spool:
        for record in records:
            resolver.assign_groups(record)
            triples = filter(triple_filter.accepts_triple, record["triples"])
            group_counts.update(map(get_group_key, triples))
            spool.write(json.dumps(record, default=str) + "\n")
        node_ids = resolver.compute_node_ids()
        counts: Counter[EdgeKey] = Counter()
        while group_counts:
            group_key, count = group_counts.popitem()
            counts[get_edge_key(group_key, node_ids)] += count
        spool.seek(0)
        for record in map(json.loads, spool):
            frequent_triples = [
                triple
                for triple in record["triples"]
                if counts[get_edge_key(get_group_key(triple), node_ids)] >= triple_filter.min_count
            ]
            yield record | {"triples": frequent_triples}
