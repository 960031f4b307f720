from itertools import accumulate, pairwise

from hypothesis import given
from hypothesis import strategies as st

from spacy_jere.batching import make_sorted_batches
from spacy_jere.doc.sentences import get_sentence_starts
from spacy_jere.pipeline.windows import fit_overlap, fit_window, iter_window_ranges

from ..support import CORPUS, make_docs


def test_windows_are_whole_sentences_and_overlap():
    assert list(iter_window_ranges(list(range(21)), [0, 4, 8, 12, 16], 13)) == [(0, 12), (8, 20)]


def test_sentence_longer_than_window_is_split_with_overlap():
    assert list(iter_window_ranges(list(range(16)), [0], 9)) == [(0, 9), (6, 15)]


@given(
    st.lists(st.lists(st.integers(1, 4), min_size=1, max_size=15), min_size=1, max_size=12),
    st.integers(8, 40),
)
def test_windows_cover_any_text(sentences, size):
    offsets = [0, *accumulate(pieces for sentence in sentences for pieces in sentence)]
    bounds = [0, *accumulate(map(len, sentences))]
    ranges = list(iter_window_ranges(offsets, bounds[:-1], size))
    assert (ranges[0][0], ranges[-1][1]) == (0, bounds[-1])
    assert all(0 < offsets[end] - offsets[start] <= size for start, end in ranges)
    assert all(a[0] < b[0] <= a[1] < b[1] for a, b in pairwise(ranges))
    # Each sentence or adjacent sentence pair that fits the size is inside one window.
    for start, end in [*pairwise(bounds), *zip(bounds, bounds[2:], strict=False)]:
        if offsets[end] - offsets[start] <= size:
            assert any(first <= start and end <= last for first, last in ranges)


def test_sentences_come_from_the_doc_or_else_from_punctuation(blank):
    doc = blank("A title\n\nOne two. Three four")
    assert get_sentence_starts(doc) == [0, 3, 6]
    assert not doc.has_annotation("SENT_START")
    doc[4].is_sent_start = True
    assert get_sentence_starts(doc) == [0, 4]


def test_window_is_fitted_to_text_sizes():
    assert fit_window([]) == fit_window([10, 20]) == 64
    assert fit_window([60] * 99 + [100]) == 100
    assert fit_window([60] * 99 + [5000]) == 120
    assert fit_window([5000]) == 256


@given(st.lists(st.integers(0, 50)), st.integers(1, 200))
def test_batches_contain_each_item_once_within_budget(sizes, budget):
    batches = make_sorted_batches(sizes, budget)
    order = [i for batch in batches for i in batch]
    assert sorted(order) == list(range(len(sizes)))
    assert [sizes[i] for i in order] == sorted(sizes, reverse=True)
    assert all(len(b) == 1 or len(b) * max(sizes[i] for i in b) <= budget for b in batches)


def test_without_overlap_only_split_sentences_overlap():
    starts = [0, 4, 8, 12, 16]
    assert list(iter_window_ranges(list(range(21)), starts, 13, starts)) == [(0, 12), (12, 20)]
    assert list(iter_window_ranges(list(range(16)), [0], 9, [0])) == [(0, 9), (6, 15)]


def test_windows_overlap_if_the_training_triples_cross_sentences(blank):
    docs = make_docs(blank, CORPUS)
    assert fit_overlap(docs) and not fit_overlap(docs[:5])
