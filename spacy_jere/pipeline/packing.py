"""Concatenation of training windows, to simulate the windows of a long document.

A model trained on one text per window predicts relations between unrelated texts in a window.
"""

import random
from collections.abc import Sequence
from functools import partial

import numpy

from ..heads.base import Mention, Target
from ..ml.encoders.base import Pieces, Window

DEFAULT_JOIN_RATE = 0.25
SMALL_CORPUS_SIZE = 2000


def fit_join_rate(text_count: int) -> float:
    """Return the default `join_rate`, doubled for a small corpus because it has few batches."""
    return 2 * DEFAULT_JOIN_RATE if text_count < SMALL_CORPUS_SIZE else DEFAULT_JOIN_RATE


def join_windows(
    windows: Sequence[Window], targets: Sequence[Target], window_size: int
) -> tuple[list[Window], list[Target]]:
    """Concatenate shuffled windows, with their targets, up to `window_size` word pieces each."""
    groups: list[list[int]] = []
    remaining_capacity = 0
    for i in random.sample(range(len(windows)), len(windows)):
        if windows[i].size > remaining_capacity:
            groups.append([])
            remaining_capacity = window_size
        groups[-1].append(i)
        remaining_capacity -= windows[i].size
    joined = [
        _concatenate_windows([windows[i] for i in group], [targets[i] for i in group])
        for group in groups
    ]
    return [window for window, _ in joined], [target for _, target in joined]


def _concatenate_windows(windows: list[Window], targets: list[Target]) -> tuple[Window, Target]:
    joined_target, word_count = Target(), 0
    for window, target in zip(windows, targets, strict=True):
        shifted = target.map_mentions(partial(Mention.shift, words=word_count))
        joined_target.triples += shifted.triples
        joined_target.ignored_triples |= shifted.ignored_triples
        joined_target.ignored_mentions += shifted.ignored_mentions
        joined_target.entities |= shifted.entities
        joined_target.unknown_triples += shifted.unknown_triples
        joined_target.unknown_regions += shifted.unknown_regions
        joined_target.clusters |= shifted.clusters
        word_count += window.end - window.start
    word_sizes = numpy.concatenate([[0], *(numpy.diff(window.offsets) for window in windows)])
    ids = numpy.concatenate([window.ids for window in windows])
    pieces = Pieces(numpy.arange(word_count), word_sizes.cumsum(), ids)
    return Window(windows[0].doc, pieces, 0, word_count), joined_target
