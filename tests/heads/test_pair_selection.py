from dataclasses import replace
from itertools import product

import pytest
import torch

from spacy_jere.heads.base import IndexedTriple, Mention, Target
from spacy_jere.heads.pair_selection import select_best_pairs

from .support import make_head, make_words, overfit_head

ANN, BOB, LEE, ROME = MENTIONS = [Mention(i, i + 1) for i in (0, 2, 4, 6)]
CLOSEST, DISTANT = IndexedTriple(LEE, 1, ROME), IndexedTriple(ANN, 1, ROME)
TARGET = Target(
    triples=[CLOSEST],
    ignored_triples={CLOSEST: CLOSEST, DISTANT: CLOSEST},
    ignored_mentions=MENTIONS,
    entities=dict.fromkeys(MENTIONS),
    clusters={ANN: ANN, BOB: BOB, LEE: ANN, ROME: ROME},
)


def test_selection_is_the_maximum_of_each_entity_pair_and_relation():
    torch.manual_seed(0)
    logits, loss_mask = torch.randn(2, 5, 5, 3), torch.rand(2, 5, 5, 3) < 0.8
    selected = select_best_pairs(logits, loss_mask, [MENTIONS] * 2, [TARGET, Target()])
    expected = set()
    for subjects, objects in product([[0, 2], [1], [3], [4]], repeat=2):
        for relation in range(3):
            cells = [c for c in product(subjects, objects, [relation]) if loss_mask[0][c]]
            expected.update(sorted(cells, key=lambda cell: logits[0][cell])[-1:])
    assert set(map(tuple, selected[0].nonzero().tolist())) == expected
    assert torch.equal(selected[1], loss_mask[1])


@pytest.mark.parametrize(
    ("target", "best", "trained"),
    [
        (TARGET, CLOSEST, CLOSEST),
        (TARGET, DISTANT, DISTANT),
        (replace(TARGET, clusters={}), DISTANT, CLOSEST),
    ],
)
def test_ergm_raises_one_mention_pair_and_has_no_gradient_on_the_other(target, best, trained):
    head, outputs, indices = make_head("ergm"), [], {}

    def get_cell(triple):
        return 0, indices[triple.subject], indices[triple.object], triple.relation

    def replace_logits(_, inputs, logits):
        indices.update({mention: i for i, mention in enumerate(inputs[1].mentions[0])})
        logits = logits.detach()
        logits[get_cell(best)] = 1.0
        outputs.append(logits.requires_grad_())
        return logits

    head.pairs.register_forward_hook(replace_logits)
    head.compute_loss(make_words(7), [target]).backward()
    gradients = {t: outputs[0].grad[get_cell(t)].item() for t in (CLOSEST, DISTANT)}
    assert gradients.pop(trained) < 0
    assert list(gradients.values()) == [0]


@pytest.mark.parametrize("head_name", ["ergm", "ergm_paper", "vrt"])
def test_head_learns_a_triple_between_clusters(head_name):
    (triples,) = overfit_head(make_head(head_name), make_words(7), [TARGET], steps=80)
    assert triples and triples <= {CLOSEST, DISTANT}
