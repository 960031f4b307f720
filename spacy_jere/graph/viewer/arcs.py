"""Triples as arcs over their text, for notebooks.

The result is static HTML. Each row is a CSS grid, so the browser measures the text. An arc spans
the grid lines between its arguments, and each of its ends has a line of its own.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import accumulate, pairwise
from typing import NamedTuple

from .payload import Payload
from .template import get_template

MAX_ARC_TRIPLES, MAX_ARC_CHARACTERS = 20, 1000
_MAX_SEGMENT_LENGTH = 50  # longer text between two arguments is cut in the middle

type _Range = tuple[int, int]


class _Argument(NamedTuple):
    start: int
    end: int
    entity: int


class _Arc(NamedTuple):
    subject: _Argument
    relation: str
    object: _Argument
    score: int


def render_arcs(payload: Payload) -> str:
    """Return the HTML of the arcs, or "" if `payload` has no triples or exceeds the limits."""
    if not 0 < len(payload.triples) <= MAX_ARC_TRIPLES:
        return ""
    if sum(len(text) for _, text, _ in payload.snippets) > MAX_ARC_CHARACTERS:
        return ""
    rows = [_lay_out_row(payload, text, arcs) for text, arcs in _iter_rows(payload)]
    return get_template("arcs.html").render(rows=rows)


def _iter_rows(payload: Payload) -> Iterator[tuple[str, list[_Arc]]]:
    """Yield the text and the arcs of each run of snippets that triples connect."""
    texts = [f"… {text}" if follows_gap else text for _, text, follows_gap in payload.snippets]
    ends = list(accumulate(map(len, texts)))
    endpoints = [[subject, object_] for subject, _, object_, _, _ in payload.triples]
    for triple, role, mention in payload.anaphors:  # an arc is drawn where the fact is stated
        if payload.mentions[mention][1] < payload.mentions[mention][2]:
            endpoints[triple][role] = mention
    extents = [sorted(payload.mentions[mention][0] for mention in pair) for pair in endpoints]

    def get_argument(mention: int, row_start: int) -> _Argument:
        snippet, start, end, entity = payload.mentions[mention]
        offset = ends[snippet] - len(payload.snippets[snippet][1]) - row_start
        return _Argument(offset + start, offset + end, entity)

    first = 0
    for last in range(len(texts)):
        if any(start <= last < end for start, end in extents):
            continue
        row_start = ends[first] - len(texts[first])
        arcs = [
            _Arc(
                get_argument(s, row_start), payload.relations[r], get_argument(o, row_start), score
            )
            for (_, r, _, score, _), (s, o), (start, _) in zip(
                payload.triples, endpoints, extents, strict=True
            )
            if first <= start <= last
        ]
        if arcs:
            yield "".join(texts[first : last + 1]), arcs
        first = last + 1


def _lay_out_row(payload: Payload, text: str, arcs: list[_Arc]) -> dict[str, object]:
    """Return the values of a row in static/arcs.html, with ranges of grid lines."""
    arguments = sorted({argument for arc in arcs for argument in (arc.subject, arc.object)})
    segments = list(pairwise(sorted({0, len(text)}.union(*(a[:2] for a in arguments)))))
    segment_lines, arc_lines = _assign_grid_lines(segments, arguments, arcs)
    underlines = [(segment_lines[start], segment_lines[end]) for start, end, _ in arguments]
    arc_ranges = [(min(lines), max(lines)) for lines in arc_lines]
    arc_levels = _assign_levels(arc_ranges)

    def format_segment(start: int, end: int) -> str:
        segment, half = text[start:end], _MAX_SEGMENT_LENGTH // 2
        if len(segment) > _MAX_SEGMENT_LENGTH and not _count_covering(arguments, start):
            head, tail = segment[:half], segment[-half:]
            return f"{head.rpartition(' ')[0] or head} … {tail.partition(' ')[2] or tail}"
        return segment

    return {
        "level_count": max(arc_levels) + 1,
        "segments": [
            (
                format_segment(start, end).replace("\n", " "),
                (segment_lines[start], segment_lines[end]),
                _count_covering(arguments, start) > 0,
            )
            for start, end in segments
        ],
        "underlines": [
            (*payload.types[payload.entities[argument.entity][2]], lines, level)
            for argument, lines, level in zip(
                arguments, underlines, _assign_levels(underlines), strict=True
            )
        ],
        "arcs": [
            {
                "relation": arc.relation,
                "subject": payload.entities[arc.subject.entity][1],
                "object": payload.entities[arc.object.entity][1],
                "score": f"{arc.score / 100:.2f}",
                "lines": line_range,
                "level": level,
                "is_forward": lines == line_range,
            }
            for arc, lines, line_range, level in zip(
                arcs, arc_lines, arc_ranges, arc_levels, strict=True
            )
        ],
    }


def _count_covering(arguments: list[_Argument], offset: int) -> int:
    return sum(start <= offset < end for start, end, _ in arguments)


def _assign_grid_lines(
    segments: list[_Range], arguments: list[_Argument], arcs: list[_Arc]
) -> tuple[dict[int, int], list[_Range]]:
    """Return the line of each segment boundary, and those of each arc's subject and object."""

    def find_anchor(argument: _Argument) -> int:
        """Return the start of the argument's segment that the fewest other arguments cover."""
        starts = [start for start, _ in segments if argument.start <= start < argument.end]
        return min(starts, key=lambda start: _count_covering(arguments, start))

    # Arc ends are ordered so that arcs from one segment nest, and do not cross.
    arc_ends = defaultdict(list)
    for index, arc in enumerate(arcs):
        anchors = find_anchor(arc.subject), find_anchor(arc.object)
        for role, (anchor, other) in enumerate((anchors, anchors[::-1])):
            is_outgoing = other > anchor or (other == anchor and role == 0)
            order = other >= anchor, -other, not is_outgoing, -index if is_outgoing else index
            arc_ends[anchor].append((order, index, role))
    line, segment_lines, arc_lines = 1, {0: 1}, [[0, 0] for _ in arcs]
    for start, end in segments:
        for _, index, role in sorted(arc_ends[start]):
            line = arc_lines[index][role] = line + 1
        line = segment_lines[end] = line + 1
    return segment_lines, [(subject, object_) for subject, object_ in arc_lines]


def _assign_levels(ranges: list[_Range]) -> list[int]:
    """Return a level for each range that is above those of all shorter ranges that overlap it."""
    levels: dict[int, int] = {}
    for index in sorted(range(len(ranges)), key=lambda i: ranges[i][1] - ranges[i][0]):
        start, end = ranges[index]
        lower = [levels[i] for i in levels if ranges[i][0] < end and start < ranges[i][1]]
        levels[index] = max(lower, default=-1) + 1
    return [levels[index] for index in range(len(ranges))]
