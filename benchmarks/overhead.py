"""Time the Python in `nlp.pipe`, with a stub encoder and head, which bounds its rate on any GPU.

    python benchmarks/overhead.py assets/nyt/test_triples.json MODEL

The stub head returns three entities and two triples per window. NYT has 1.6 triples per sentence.
"""

import argparse
from collections import deque
from pathlib import Path
from typing import Any

import torch
from fixtures import make_pipe_workload, read_texts, split_rounds
from spacy.language import Language
from timing import InterleavedTimings

from spacy_jere.heads.base import Decoded, IndexedTriple, Mention, Words
from spacy_jere.pipeline.extractor import find_extractors
from spacy_jere.pipeline.loading import load_pipeline

ROUND_COUNT = 3


def decode_stub(words: Words, *_: Any) -> list[Decoded]:
    decoded = []
    for word_count in words.mask.sum(1).tolist():
        a, b, c = (Mention(i, i + 1) for i in (0, word_count // 3, word_count // 2))
        scores = {IndexedTriple(a, 0, b): 0.9, IndexedTriple(b, 0, c): 0.9}
        decoded.append(Decoded(scores, entities=[a, b, c]))
    return decoded


def load_stub_pipeline(model: str) -> Language:
    nlp = load_pipeline(model)
    extractor: Any = find_extractors(nlp)[0]
    if extractor.schema.types:
        raise SystemExit(f"{model} has entity types, which the stub head does not predict.")
    extractor.model.encoder.encode_pieces = lambda batch: torch.zeros(int(batch.mask.sum()), 1)
    extractor.model.head.decode = decode_stub
    return nlp


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("texts", type=Path, help="annotated sentences")
    parser.add_argument("model", help="a trained pipeline without entity types")
    options = parser.parse_args()
    torch.set_num_threads(1)
    nlp, tokenizer = load_stub_pipeline(options.model), load_pipeline(options.model).tokenizer
    texts = read_texts(options.texts)
    sample, rounds = split_rounds(texts, len(texts), ROUND_COUNT)
    workloads = {
        "nlp.pipe": make_pipe_workload(nlp),
        "spaCy's tokenizer alone": lambda texts: deque(map(tokenizer, texts), maxlen=0),
    }
    for workload in workloads.values():
        workload(sample)
    # A long run has seen most words, and spaCy's Vocab and the piece cache then hold them.
    for label in ("new texts", "known words"):
        timings = InterleavedTimings(workloads, rounds)
        for name in workloads:
            print(f"{name}, {label}: {timings.format_rate(name)} texts per second")


if __name__ == "__main__":
    main()
