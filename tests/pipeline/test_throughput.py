"""What keeps a GPU busy, tested on the CPU by counting calls and simulating failures."""

from collections import Counter

import pytest
import spacy
import torch
from torch.overrides import TorchFunctionMode

from spacy_jere import JereError
from spacy_jere.heads import entities, ergm, tensors
from spacy_jere.ml.encoders.transformer import TransformerEncoder

from ..support import CORPUS, get_offset_triples, make_examples, make_pipeline, train_tiny_pipeline

TEXTS = [*CORPUS, "", "Ann lives in <b>Rome</b>."] * 3


class SynchronizationCounter(TorchFunctionMode):
    """Counts the calls that would wait for a GPU."""

    NAMES = {"item", "tolist", "cpu", "nonzero", "masked_select", "unique", "equal"}
    NAMES |= {"__bool__", "__int__", "__float__", "__index__"}

    def __init__(self):
        super().__init__()
        self.counts = Counter()

    def __torch_function__(self, function, types, args=(), kwargs=None):
        name, kwargs = function.__name__, kwargs or {}
        is_masked = name == "__getitem__" and getattr(args[1], "dtype", None) == torch.bool
        is_blocking_copy = name == "tensor" and "device" in kwargs
        if name in self.NAMES or is_masked or is_blocking_copy:
            self.counts[name] += 1
        return function(*args, **kwargs)


@pytest.fixture(scope="module")
def saved_ergm(bert, tmp_path_factory):
    directory = tmp_path_factory.mktemp("ergm")
    train_tiny_pipeline(make_pipeline(bert, head="ergm")).to_disk(directory)
    return directory


@pytest.fixture
def nlp(saved_ergm):
    return spacy.load(saved_ergm)


@pytest.fixture
def extractor(nlp):
    return nlp.get_pipe("triple_extractor")


@pytest.fixture
def asynchronous(monkeypatch):
    monkeypatch.setattr(TransformerEncoder, "is_asynchronous", True)


def test_encoding_never_waits_and_decoding_waits_twice(nlp, extractor, monkeypatch):
    batch = extractor._prepare_batch([nlp.make_doc(text) for text in TEXTS])
    counter = SynchronizationCounter()

    def count_copy(*values):
        counter.counts["to_host"] += 1
        return tensors.to_host(*values)

    for module in (entities, ergm):
        monkeypatch.setattr(module, "to_host", count_copy)
    with counter:
        batch.start_encoding()
        assert not counter.counts
        batch.decode_windows()
    assert counter.counts == {"to_host": 2}  # the entities, and then the triples


def test_overlapped_pipe_matches_calls_and_keeps_the_device_busy(nlp, extractor, asynchronous):
    expected = [get_offset_triples(nlp(text)) for text in TEXTS]
    assert [get_offset_triples(doc) for doc in nlp.pipe(TEXTS, batch_size=4)] == expected
    assert list(nlp.pipe([])) == []

    events = []
    transformer = extractor.model.encoder.layer.transformer
    transformer.register_forward_hook(lambda *_: events.append("encode"))
    extractor.model.head.relations.register_forward_hook(lambda *_: events.append("decode"))
    texts = (events.append("read") or "Ann lives in Rome." for _ in range(3))
    for _ in nlp.pipe(texts, batch_size=1):
        events.append("yield")
    steady_state = ["read", "decode", "encode", "yield"]
    assert events == ["read", "encode", *steady_state * 2, "decode", "yield"]


def test_overlapped_pipe_passes_a_failed_batch_to_the_error_handler(nlp, extractor, asynchronous):
    failed = []
    nlp.set_error_handler(lambda name, pipe, docs, error: failed.extend(doc.text for doc in docs))

    def reject_long_input(module, inputs):
        if inputs[0].mask.shape[1] > 5:
            raise ValueError("simulated")

    extractor.model.head.relations.register_forward_pre_hook(reject_long_input)
    texts = ["Ann lives in Rome.", "Bob Lee works for Acme in Oslo.", "Bergen Airport is busy."]
    assert [doc.text for doc in nlp.pipe(texts, batch_size=1)] == texts[::2]
    assert failed == texts[1:2]


def limit_memory(extractor, max_pieces, *, in_backward=False):
    """Simulate a device on which the encoder runs out of memory above `max_pieces`."""

    def allocate(values):
        if values.shape[1] > max_pieces:
            raise torch.cuda.OutOfMemoryError

    def on_forward(module, inputs, output):
        output.register_hook(allocate) if in_backward else allocate(output)

    extractor.model.encoder.layer.transformer.embeddings.register_forward_hook(on_forward)


@pytest.mark.parametrize("is_asynchronous", [False, True])
def test_prediction_halves_a_batch_that_runs_out_of_memory(
    nlp, extractor, monkeypatch, caplog, is_asynchronous
):
    monkeypatch.setattr(TransformerEncoder, "is_asynchronous", is_asynchronous)
    expected = [get_offset_triples(doc) for doc in nlp.pipe(TEXTS)]
    limit_memory(extractor, 60)
    for _ in range(2):
        assert [get_offset_triples(doc) for doc in nlp.pipe(TEXTS)] == expected
    assert caplog.text.count("Out of memory") == 1


@pytest.mark.parametrize("in_backward", [False, True])
def test_training_after_running_out_of_memory_has_the_same_gradients(saved_ergm, in_backward):
    gradients = []
    for max_pieces in (1000, 40):
        nlp = spacy.load(saved_ergm)
        extractor = nlp.get_pipe("triple_extractor")
        limit_memory(extractor, max_pieces, in_backward=in_backward)
        extractor.model.encoder.dropout, extractor.model.encoder.mixed_precision = 0.0, False
        extractor.update(make_examples(nlp))
        gradients.append(extractor.model.head.pairs.output.weight.grad)
    assert torch.allclose(*gradients, rtol=1e-3, atol=1e-6)


def test_a_window_that_never_fits_raises(nlp, extractor):
    limit_memory(extractor, 3)
    with pytest.raises(JereError, match="did not fit in memory"):
        list(nlp.pipe(TEXTS))


def test_pair_scorer_gets_bounded_groups(nlp, extractor, monkeypatch):
    expected = [get_offset_triples(doc) for doc in nlp.pipe(TEXTS)]
    monkeypatch.setattr(ergm, "_MAX_BATCH_PAIRS", 16)
    shapes = []
    extractor.model.head.pairs.register_forward_hook(lambda *args: shapes.append(args[2].shape))
    assert [get_offset_triples(doc) for doc in nlp.pipe(TEXTS)] == expected
    assert len(shapes) > 1 and all(size * count**2 <= 16 for size, count, *_ in shapes)
