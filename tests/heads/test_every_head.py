import ast

import pytest
import torch

from spacy_jere.heads.base import Decoded, IndexedTriple, Mention, Target
from spacy_jere.heads.candidates import match_candidates
from spacy_jere.heads.resize import copy_weights

from ..support import ROOT
from .support import (
    HEAD_FACTORIES,
    TRIPLE,
    list_span_pairs,
    make_head,
    make_words,
    overfit_head,
    select_window,
)

PACKAGE = ROOT / "spacy_jere"
SECOND_TRIPLE = IndexedTriple(Mention(3, 4), 2, Mention(5, 8))
TARGETS = [Target([TRIPLE, SECOND_TRIPLE]), Target([TRIPLE]), Target()]


@pytest.fixture(scope="module", params=HEAD_FACTORIES)
def trained_head(request):
    head, words = make_head(request.param), make_words(9, 4, 1)
    assert overfit_head(head, words, TARGETS, steps=100) == [
        set(target.triples) for target in TARGETS
    ]
    return head, words


@pytest.mark.parametrize("head_name", ["ergm", "nearest", "vrt", "vrt_paper"])
def test_head_learns_every_span_pair(head_name):
    head = make_head(
        head_name, n_relations=1, **({"relation_threshold": 0} if head_name == "nearest" else {})
    )
    triples = [IndexedTriple(subject, 0, object_) for subject, object_ in list_span_pairs(4)]
    predicted = overfit_head(
        head, make_words(*[4] * len(triples)), [Target([triple]) for triple in triples]
    )
    assert predicted == [{triple} for triple in triples]


@pytest.mark.parametrize("head_name", ["ergm", "vrt"])
def test_head_decodes_24_triples_from_14_words(head_name):
    triples = [IndexedTriple(Mention(i, i + 1), i % 12, Mention(i + 1, i + 2)) for i in range(12)]
    triples += [triple._replace(relation=(triple.relation + 5) % 12) for triple in triples]
    assert overfit_head(make_head(head_name, 12), make_words(14), [Target(triples)]) == [
        set(triples)
    ]


def test_batched_equals_single(trained_head):
    head, words = trained_head
    mismatched_targets = TARGETS[1:2] * 2 + TARGETS[2:]
    window_losses = [
        head.compute_loss(select_window(words, i), [target]).item()
        for i, target in enumerate(mismatched_targets)
    ]
    assert head.compute_loss(words, mismatched_targets).item() == pytest.approx(
        sum(window_losses), rel=1e-4
    )
    for i, decoded in enumerate(head.decode(words, 0.01)):
        assert decoded.scores == pytest.approx(
            head.decode(select_window(words, i), 0.01)[0].scores, 1e-4
        )


def test_the_threshold_only_filters(trained_head):
    head, words = trained_head
    scores = head.decode(words, 0)[0].scores
    assert all(0 <= score <= 1 for score in scores.values())
    for threshold in (scores[TRIPLE], scores[SECOND_TRIPLE]):
        expected = {triple: score for triple, score in scores.items() if score >= threshold}
        assert head.decode(words, threshold)[0].scores == expected


def test_head_creates_tensors_on_the_input_device(trained_head):
    head, words = trained_head
    expected = head.compute_loss(words, TARGETS).item(), head.decode(words, 0)
    with torch.device("meta"):
        assert (head.compute_loss(words, TARGETS).item(), head.decode(words, 0)) == expected


@pytest.mark.parametrize("head_name", HEAD_FACTORIES)
def test_every_parameter_gets_a_gradient(head_name):
    head = make_head(head_name)
    head.compute_loss(make_words(9), TARGETS[:1]).backward()
    assert [name for name, p in head.named_parameters() if not p.grad.any()] == []


@pytest.mark.parametrize("head_name", HEAD_FACTORIES)
def test_batch_without_triples_has_a_finite_positive_loss(head_name):
    assert (
        0
        < make_head(head_name).compute_loss(make_words(3, 1), [Target(), Target()]).item()
        < torch.inf
    )


def test_heads_import_neither_spacy_nor_thinc():
    imported, project_modules = set(), set()
    for path in (PACKAGE / "heads").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                imported |= {alias.name.split(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and not node.level:
                imported.add(node.module.split(".")[0])
            elif isinstance(node, ast.ImportFrom) and path.parents[node.level - 1] == PACKAGE:
                project_modules.add(node.module)
    assert "torch" in imported and not imported & {"spacy", "thinc", "spacy_jere"}
    assert project_modules == {"batching"}  # which imports only the standard library


def test_arguments_are_restricted_to_candidates(trained_head):
    head, words = trained_head
    decoded = head.decode(words, 0.5, [[SECOND_TRIPLE.subject, SECOND_TRIPLE.object], [], []])
    assert [set(window.scores) for window in decoded] == [{SECOND_TRIPLE}, set(), set()]


def test_resizing_preserves_the_scores_of_existing_relations(trained_head, request):
    head, words = trained_head
    resized_head = make_head(request.node.callspec.params["trained_head"], n_relations=5)
    copy_weights(head, resized_head)
    for before, after in zip(head.decode(words, 0.5), resized_head.decode(words, 0.5), strict=True):
        original_scores = {
            triple: score for triple, score in after.scores.items() if triple.relation < 3
        }
        assert original_scores == pytest.approx(before.scores, abs=0.1)


def test_argument_matches_the_candidate_with_the_highest_overlap():
    nested = IndexedTriple(Mention(0, 2), 0, Mention(0, 1))
    (matched,) = match_candidates(
        [Decoded({TRIPLE: 0.9, nested: 0.8})], [[Mention(0, 3), Mention(1, 9), Mention(3, 5)]]
    )
    assert matched.scores == {IndexedTriple(Mention(0, 3), 1, Mention(3, 5)): 0.9}
