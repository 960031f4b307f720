from itertools import count

import pytest
import torch

from spacy_jere.heads.base import IndexedTriple, Mention, Target
from spacy_jere.heads.vrt import head as vrt
from spacy_jere.heads.vrt.taggers import StepPrediction, StepTargets
from spacy_jere.heads.vrt.tags import (
    NO_TRIPLE,
    decode_tags,
    decode_triple,
    encode_tags,
    encode_triple,
)
from spacy_jere.heads.vrt.teacher_forcing import collate_steps, generate_steps

from .support import TRIPLE, list_span_pairs, make_head, make_words, overfit_head

LATER_TRIPLE = IndexedTriple(Mention(3, 4), 2, Mention(5, 6))
parametrize_vrt_heads = pytest.mark.parametrize("head_name", ["vrt", "vrt_paper"])


def build_slot_tags(triples, n_words, n_relations):
    rows = torch.tensor([encode_triple(triple) for triple in triples])
    slots = torch.zeros(len(rows), n_words + 1, dtype=torch.long)
    return slots.scatter_add(1, rows[:, :4], encode_tags(rows, n_relations))


def test_every_span_pair_round_trips_through_tags():
    triples = [
        IndexedTriple(s, relation, o) for s, o in list_span_pairs(6) for relation in range(3)
    ]
    tags = build_slot_tags(triples, 6, 3)
    assert [decode_triple(row) for row in decode_tags(tags, 3).tolist()] == triples
    # The 13 interval relations of Allen's algebra, for each relation
    assert len({tuple(row[row > 0].tolist()) for row in tags}) == 13 * 3


def test_tags_match_figure_2_of_the_paper():
    # Jackie Chan ... Hong Kong Island, with M = 2: HRT is p_j, TRT p_(j+M) and ORT p_(j+2M).
    belong, contain = (
        IndexedTriple(Mention(0, 2), 0, Mention(4, 6)),
        IndexedTriple(Mention(4, 6), 1, Mention(4, 7)),
    )
    assert build_slot_tags([belong, contain], 7, 2).tolist() == [
        [1, 0, 1, 0, 3, 0, 3, 0],
        [0, 0, 0, 0, 6, 0, 2, 4],
    ]


@pytest.mark.parametrize(
    "tags", [[0, 0, 0, 0, 0], [1, 1, 3, 0, 0], [1, 1, 3, 3, 3], [1, 1, 3, 4, 0], [5, 5, 5, 0, 0]]
)
def test_invalid_tag_sequences_decode_to_no_triple(tags):
    assert tuple(decode_tags(torch.tensor([tags]), 2)[0].tolist()) == NO_TRIPLE


def test_k_triples_yield_k_plus_one_training_steps():
    first, second = encode_triple(TRIPLE), encode_triple(LATER_TRIPLE)
    assert [
        step[1:] for step in generate_steps(0, Target([LATER_TRIPLE, TRIPLE, LATER_TRIPLE]))
    ] == [
        ([], [first]),
        ([first], [second]),
        ([first, second], [NO_TRIPLE]),
    ]


def test_duplicate_is_accepted_only_in_the_step_of_its_gold_triple():
    later, duplicate = (
        LATER_TRIPLE._replace(relation=1),
        IndexedTriple(Mention(3, 4), 1, Mention(7, 8)),
    )
    steps = generate_steps(0, Target([TRIPLE, later], {duplicate: later}))
    assert [step.accepted_rows for step in steps] == [
        [encode_triple(TRIPLE)],
        [encode_triple(later), encode_triple(duplicate)],
        [NO_TRIPLE],
    ]


@parametrize_vrt_heads
def test_duplicate_mention_is_not_penalized(head_name):
    head, words, duplicate = (
        make_head(head_name),
        make_words(6),
        TRIPLE._replace(object=Mention(5, 6)),
    )
    assert overfit_head(head, words, [Target([duplicate])], steps=80) == [{duplicate}]
    slots = head._prepare_decoder(words)[0](
        torch.tensor([0]), torch.zeros(1, 0, 5, dtype=torch.long)
    )

    def compute_first_step_loss(target):
        return head.tagger.compute_loss(
            slots, collate_steps([next(generate_steps(0, target))], "cpu")[2]
        )

    assert compute_first_step_loss(Target([TRIPLE])) > 0.5
    assert compute_first_step_loss(Target([TRIPLE], {TRIPLE: TRIPLE, duplicate: TRIPLE})) < 0.1
    assert compute_first_step_loss(Target([], {duplicate: None})) < 0.1


def test_factored_probabilities_of_all_valid_rows_sum_to_one():
    head = make_head("vrt")
    slots = head._prepare_decoder(make_words(4))[0](
        torch.tensor([0]), torch.tensor([[encode_triple(TRIPLE)]])
    )
    rows = [NO_TRIPLE, *((*s, *o, r) for s, o in list_span_pairs(4) for r in range(3))]

    def compute_probability(rows):
        steps = torch.zeros(len(rows), dtype=torch.long)
        step_targets = StepTargets(
            torch.tensor(rows), steps, torch.ones(1, len(rows), dtype=torch.bool)
        )
        return (-head.tagger.compute_loss(slots, step_targets)).exp().item()

    assert compute_probability(rows) == pytest.approx(1, abs=1e-5)
    prediction = head.tagger.predict_step(slots)
    assert prediction.scores.item() == pytest.approx(
        compute_probability(prediction.rows.tolist()), rel=1e-4
    )


def test_the_joint_loss_is_the_mean_cross_entropy_of_the_slots():
    head, words = make_head("vrt_paper"), make_words(6)
    window_indices, previous_rows, step_targets = collate_steps(
        [next(generate_steps(0, Target([TRIPLE])))], "cpu"
    )
    slots = head._prepare_decoder(words)[0](window_indices, previous_rows)
    logits = head.tagger.output(slots.vectors)[0]
    expected = torch.nn.functional.cross_entropy(logits, build_slot_tags([TRIPLE], 6, 3)[0])
    assert head.tagger.compute_loss(slots, step_targets).item() == pytest.approx(
        expected.item(), rel=1e-5
    )


def record_decoder_masks(head):
    masks = []
    head.decoder.register_forward_pre_hook(lambda _, inputs: masks.append(inputs[0].mask))
    return masks


@pytest.mark.parametrize(("head_name", "length"), [("vrt", 6 + 1), ("vrt_paper", 2 * 6 + 1)])
def test_all_steps_train_in_one_pass_with_the_earlier_tags_inserted(head_name, length):
    head = make_head(head_name)
    masks = record_decoder_masks(head)
    head.compute_loss(make_words(6), [Target([TRIPLE, LATER_TRIPLE])])
    assert [mask.sum(1).tolist() for mask in masks] == [[length, length + 4, length + 8]]


@parametrize_vrt_heads
def test_finished_windows_are_removed_from_the_batch(head_name):
    head, words = make_head(head_name), make_words(6, 6, 6)
    targets = [Target([TRIPLE]), Target(), Target([TRIPLE, LATER_TRIPLE])]
    assert overfit_head(head, words, targets, steps=100) == [set(t.triples) for t in targets]
    masks = record_decoder_masks(head)
    head.decode(words, 0.5)
    assert [len(mask) for mask in masks] == [3, 2, 1]


@pytest.mark.parametrize(("period", "n_triples", "overflowed"), [(3, 3, False), (99, 16 + 5, True)])
def test_decoding_stops_at_a_repeated_triple_or_the_step_limit(period, n_triples, overflowed):
    head, steps = make_head("vrt", 99, entity_threshold=None), count()
    head.tagger.predict_step = lambda _: StepPrediction(
        torch.tensor([[0, 1, 2, 3, next(steps) % period]]), torch.ones(1), torch.tensor([True])
    )
    (decoded,) = head.decode(make_words(5), 0)
    assert (len(decoded.scores), decoded.overflowed) == (n_triples, overflowed)


@parametrize_vrt_heads
def test_chunked_training_gives_the_same_gradient(head_name, monkeypatch):
    results = []
    for limit in (vrt.MAX_CHUNK_TOKENS, 40):
        monkeypatch.setattr(vrt, "MAX_CHUNK_TOKENS", limit)
        head = make_head(head_name)
        masks = record_decoder_masks(head)
        head.compute_loss(
            make_words(6, 4), [Target([TRIPLE, LATER_TRIPLE]), Target([TRIPLE])]
        ).backward()
        results.append((len(masks), torch.cat([p.grad.flatten() for p in head.parameters()])))
    (unchunked_passes, expected), (chunked_passes, gradient) = results
    assert unchunked_passes == 1 < chunked_passes
    assert torch.allclose(expected, gradient, atol=1e-4)


@parametrize_vrt_heads
def test_head_learns_without_cross_attention(head_name):
    head = make_head(head_name, cross_attention=False)
    assert not [name for name, _ in head.named_parameters() if "cross" in name]
    assert overfit_head(head, make_words(6), [Target([TRIPLE, LATER_TRIPLE])], steps=80) == [
        {TRIPLE, LATER_TRIPLE}
    ]


def test_arguments_must_reach_entity_threshold():
    head, words = make_head("vrt"), make_words(6)
    assert overfit_head(head, words, [Target([TRIPLE])], steps=60) == [{TRIPLE}]
    head.entities.width_bias.weight.data[0] = -100  # no single word is an entity now
    assert not head.decode(words, 0.5)[0].scores
    assert set(head.decode(words, 0.5, [[TRIPLE.subject, TRIPLE.object]])[0].scores) == {TRIPLE}


def test_verifier_rejects_a_triple_that_the_tagger_is_confident_of():
    head, words = make_head("vrt_verified"), make_words(6)
    assert overfit_head(head, words, [Target([TRIPLE])], steps=60) == [{TRIPLE}]
    head.verifier.pairs.output.bias.data[TRIPLE.relation] -= 30
    assert vrt.VRT.decode(head, words, 0.5)[0].scores[TRIPLE] > 0.9
    assert not head.decode(words, 0.01)[0].scores
    assert not head.decode(words, 0.01, [[TRIPLE.subject, TRIPLE.object]])[0].scores
