"""The arguments of a record in its plain text, so that names contain no markup."""

import re
from collections.abc import Sequence

import numpy

from ...doc.plain_text import to_plain_text
from ...doc.serialization import Json

# Without its tags, "10<sup>6</sup>" would be "106".
_NUMBER_WITH_SCRIPT = re.compile(r"\d<su[bp]\b[^<>]*>[-−+]?\d", re.IGNORECASE)


def remove_markup(text: str, spans: Sequence[Json]) -> tuple[str, Sequence[Json]]:
    """Return the plain text of `text`, and `spans` with their `text`, `start` and `end` in it.

    `spans` is not modified. A span that consists of markup keeps its `text`.
    """
    plain_text, offsets = to_plain_text(text)
    if offsets is None:
        return text, spans
    source_starts, source_ends = numpy.ascontiguousarray(offsets.T)
    starts = source_ends.searchsorted([span["start"] for span in spans], "right").tolist()
    ends = source_starts.searchsorted([span["end"] for span in spans]).tolist()
    plain_spans = []
    for span, start, end in zip(spans, starts, ends, strict=True):
        span_text = plain_text[start:end].rstrip()
        end = start + len(span_text)
        span_text = span_text.lstrip()
        start = end - len(span_text)
        if not span_text or _NUMBER_WITH_SCRIPT.search(span["text"]):
            span_text = span["text"]
        plain_spans.append(span | {"text": span_text, "start": start, "end": end})
    return plain_text, plain_spans
