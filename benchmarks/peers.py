"""Time the `gliner2` package beside `nlp.pipe`, on the same texts and relations in one run.

    pip install --no-deps --target peers gliner2
    PYTHONPATH=peers python benchmarks/peers.py assets/nyt/test_triples.json MODEL [MODEL ...]

GLiNER2 is asked for the first model's relations. It gets its texts sorted by length, and the
fastest of several batch sizes.

Where its weights cannot be downloaded, `--random-weights ENCODER` builds gliner2-base-v1's
architecture from the config and tokenizer of any DeBERTa-v3-base checkpoint. Random heads would
decode up to 19 instances of every relation, each with half of all spans. So all layers run, but the
instance counts are replaced by those of the gold, and only an argument's best span passes the
threshold: the work of a model that is always right. A second row decodes nothing, as an upper
bound on its speed.
"""

import argparse
from collections import Counter, deque
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import spacy
import torch
from fixtures import make_pipe_workload, read_texts, split_rounds
from thinc.api import get_torch_default_device
from timing import InterleavedTimings, Workload, describe_hardware, measure_seconds
from transformers import AutoConfig, AutoTokenizer

from spacy_jere.cli.console.tables import print_table
from spacy_jere.data.loading import read_corpus
from spacy_jere.devices import activate_device
from spacy_jere.pipeline.extractor import find_extractors
from spacy_jere.pipeline.loading import load_pipeline

PUBLISHED_MODEL = "fastino/gliner2-base-v1"
_ARCHITECTURE = {"max_width": 8, "counting_layer": "count_lstm_v2", "token_pooling": "first"}


class Gliner2Peer:
    """A GLiNER2 model that extracts `relations`, and counts the triples that it returns."""

    def __init__(self, model: Any, relations: Sequence[str]) -> None:
        self.model = model.to(get_torch_default_device()).eval()
        if self.model.device.type == "cuda":
            self.model.half()
        self.relations = list(relations)
        self.triple_count = 0

    def extract_triples(self, texts: list[str], *, batch_size: int) -> None:
        results = self.model.batch_extract_relations(
            sorted(texts, key=len),
            self.relations,
            batch_size,
            include_confidence=True,
            include_spans=True,
        )
        for result in results:
            self.triple_count += sum(map(len, result["relation_extraction"].values()))


class RandomGliner2Peer(Gliner2Peer):
    """Random weights, with the decoding work of `gold_counts`: each text's triples by relation."""

    def __init__(
        self, encoder: str, relations: Sequence[str], gold_counts: Mapping[str, Counter[str]]
    ) -> None:
        from gliner2 import ExtractorConfig, GLiNER2

        torch.manual_seed(0)
        model = GLiNER2(
            ExtractorConfig(model_name=encoder, **_ARCHITECTURE),
            encoder_config=AutoConfig.from_pretrained(encoder),
            tokenizer=AutoTokenizer.from_pretrained(encoder),
        )
        super().__init__(model, relations)
        self._gold_counts = gold_counts
        self._pending_counts: deque[int] = deque()
        model.count_pred.register_forward_hook(self._replace_counts)
        score_spans = model.compute_span_scores_batched
        model.compute_span_scores_batched = lambda *args, **kwargs: [
            logits - logits.amax((1, 2), keepdim=True)  # [queries, words, widths]
            for logits in score_spans(*args, **kwargs)
        ]

    def extract_triples(self, texts: list[str], *, batch_size: int, decode: bool = True) -> None:
        self._pending_counts.extend(
            self._gold_counts[text][relation] if decode else 0
            for text in sorted(texts, key=len)
            for relation in self.relations
        )
        super().extract_triples(texts, batch_size=batch_size)
        if self._pending_counts:
            raise RuntimeError("gliner2 no longer predicts one count for each text and relation.")

    def _replace_counts(self, module: Any, inputs: Any, logits: torch.Tensor) -> torch.Tensor:
        class_count = logits.shape[1]
        counts = [min(self._pending_counts.popleft(), class_count - 1) for _ in range(len(logits))]
        return torch.nn.functional.one_hot(torch.tensor(counts), class_count).to(logits)


def select_batch_size(peer: Gliner2Peer, sample: list[str], sizes: Sequence[int]) -> int:
    peer.extract_triples(sample[:2], batch_size=2)
    return min(
        sizes, key=lambda n: measure_seconds(partial(peer.extract_triples, batch_size=n), sample)
    )


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path, help="annotated sentences")
    parser.add_argument("models", nargs="+", help="trained pipelines with the data's relations")
    parser.add_argument("--peer", default=PUBLISHED_MODEL, help="a checkpoint's name or directory")
    parser.add_argument("--random-weights", metavar="ENCODER", help="instead of --peer")
    parser.add_argument("--texts", dest="text_count", type=int, default=64, help="for each round")
    parser.add_argument("--rounds", dest="round_count", type=int, default=3)
    parser.add_argument("--batch-sizes", type=int, nargs="+", default=[2, 8, 32], help="GLiNER2's")
    parser.add_argument("--gpu", default="auto")
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    print(describe_hardware(activate_device(arguments.gpu)), flush=True)
    import gliner2

    pipelines = {model: load_pipeline(model) for model in arguments.models}
    relations = find_extractors(pipelines[arguments.models[0]])[0].labels
    gold_counts = {
        doc.text: Counter(t.relation for t in doc._.triples or () if t.relation in relations)
        for doc in read_corpus(spacy.blank("en"), arguments.data)
    }
    if arguments.random_weights:
        peer: Gliner2Peer = RandomGliner2Peer(arguments.random_weights, relations, gold_counts)
    else:
        peer = Gliner2Peer(gliner2.AutoExtractor.from_pretrained(arguments.peer), relations)
    texts = read_texts(arguments.data)
    sample, rounds = split_rounds(texts, arguments.text_count, arguments.round_count)
    batch_size = select_batch_size(peer, sample, arguments.batch_sizes)
    peer_name = f"GLiNER2, {'random weights' if arguments.random_weights else arguments.peer}"
    workloads: dict[str, Workload] = {
        peer_name: partial(peer.extract_triples, batch_size=batch_size)
    }
    if arguments.random_weights:
        workloads[f"{peer_name}, no decoding"] = partial(workloads[peer_name], decode=False)
    for model, nlp in pipelines.items():
        workload = workloads[f"nlp.pipe, {model}"] = make_pipe_workload(nlp)
        workload(sample)
    peer.triple_count = 0
    timings = InterleavedTimings(workloads, rounds)
    gold_count = sum(gold_counts[text].total() for texts in rounds for text in texts)
    parameter_count = sum(parameter.numel() for parameter in peer.model.parameters())
    print(
        f"gliner2 {gliner2.__version__}, {parameter_count / 1e6:.0f} million parameters, batches "
        f"of {batch_size}, {len(relations)} relations, {len(rounds)} rounds of {len(rounds[0])} "
        f"texts. It returned {peer.triple_count:,} triples, and the gold has {gold_count:,}."
    )
    rows = [(n, timings.format_rate(n), timings.format_ratio(n, peer_name)) for n in workloads]
    print_table(("Extractor", "Texts per second", "Times GLiNER2"), rows, aligns="lrr")


if __name__ == "__main__":
    main()
