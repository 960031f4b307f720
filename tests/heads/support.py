from functools import partial

import torch

from spacy_jere.heads.base import HeadShape, IndexedTriple, Mention, Words
from spacy_jere.heads.entities import SpanMatrix, StartEndTaggers
from spacy_jere.heads.ergm import ERGM
from spacy_jere.heads.losses import binary_cross_entropy, summed_cross_entropy
from spacy_jere.heads.nearest_matching import NearestMatching
from spacy_jere.heads.negatives import NegativeSampler
from spacy_jere.heads.pairs import Biaffine, PairMLP
from spacy_jere.heads.relations import AddedAttention, ConcatAttention
from spacy_jere.heads.vrt.head import VRT
from spacy_jere.heads.vrt.layouts import CompactLayout, InterleavedLayout
from spacy_jere.heads.vrt.taggers import FactoredTagger, JointTagger
from spacy_jere.heads.vrt.verification import VerifiedVRT

TRIPLE = IndexedTriple(Mention(0, 2), 1, Mention(3, 4))

_PAPER_OPTIONS = {
    "attention": partial(ConcatAttention, size=8),
    "loss": binary_cross_entropy,
    "relation_threshold": 0.5,
    "entity_threshold": 0.5,
}
_VRT = partial(VRT, size=32, layers=2, cross_attention=True, entity_threshold=0.3)
HEAD_FACTORIES = {
    "ergm": partial(
        ERGM,
        attention=partial(AddedAttention, size=8),
        entity_scorer=partial(SpanMatrix, size=32),
        pair_scorer=partial(PairMLP, size=64),
        negative_sampler=NegativeSampler(count=3, rate=1, hard=True),
        loss=summed_cross_entropy,
        relation_threshold=None,
        entity_threshold=0.5,
    ),
    "ergm_paper": partial(
        ERGM,
        entity_scorer=StartEndTaggers,
        pair_scorer=partial(Biaffine, size=32),
        negative_sampler=NegativeSampler(count=0, rate=1, hard=False),
        **_PAPER_OPTIONS,
    ),
    "nearest": partial(NearestMatching, **_PAPER_OPTIONS),
    "vrt": partial(_VRT, layout=CompactLayout, tagger=FactoredTagger),
    "vrt_verified": partial(
        VerifiedVRT, **_VRT.keywords, layout=CompactLayout, tagger=FactoredTagger, verifier_size=64
    ),
    "vrt_paper": partial(_VRT, layout=InterleavedLayout, tagger=JointTagger, entity_threshold=None),
}


def make_head(head_name, n_relations=3, **settings):
    torch.manual_seed(0)
    return HEAD_FACTORIES[head_name](
        HeadShape(width=32, n_relations=n_relations), **settings
    ).eval()


def list_span_pairs(n_words):
    spans = [Mention(start, end) for end in range(n_words + 1) for start in range(end)]
    return [(subject, object_) for subject in spans for object_ in spans]


def make_words(*lengths):
    first, last = torch.randn(2, len(lengths), max(lengths), 32)
    return Words(first, last, torch.arange(max(lengths)) < torch.tensor(lengths).unsqueeze(1))


def select_window(words, i):
    return Words(*(tensor[i : i + 1, : words.mask[i].sum()] for tensor in words))


def overfit_head(head, words, targets, steps=150):
    optimizer = torch.optim.Adam(head.parameters(), lr=0.01)
    for _ in range(steps):
        optimizer.zero_grad()
        head.compute_loss(words, targets).backward()
        optimizer.step()
    return [set(decoded.scores) for decoded in head.decode(words, 0.5)]
