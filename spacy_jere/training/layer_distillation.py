"""Distilling an extractor's encoder into fewer layers, on unlabeled text.

The student learns the teacher's word vectors, so the head, its threshold and its calibration stay.
"""

import random
from collections import Counter
from collections.abc import Sequence

import numpy
import torch
from spacy.tokens import Doc

from ..batching import make_sorted_batches
from ..errors import JereError, check_minimum
from ..ml.encoders.transformer import TransformerEncoder
from ..pipeline.extractor import TripleExtractor
from ..pipeline.windows import cut_windows, split_into_pieces
from ..progress import track_progress

_STEP_COUNT = 2000
_BATCH_PIECES = 320
_LEARN_RATE = 0.002  # times the encoder's `default_rate`
_WARMUP_FRACTION = 0.05


def distill_layers(
    teacher: TripleExtractor,
    student: TripleExtractor,
    docs: Sequence[Doc],
    *,
    layer_count: int | None,
    step_count: int | None,
) -> None:
    """Remove layers from the encoder of `student`, and train it to match that of `teacher`.

    Args:
        teacher: An extractor whose encoder `quantize_encoders` supports.
        student: A separately loaded copy of `teacher`, which is modified.
        docs: The texts to train on.
        layer_count: The number of layers to keep. `None` keeps half of them.
        step_count: The number of updates, or `None` for the default.

    Raises:
        JereError: If `layer_count` is not below the teacher's depth, or `docs` have no words.
    """
    step_count = _STEP_COUNT if step_count is None else step_count
    check_minimum("steps", step_count, 1)
    encoder = student.model.encoder
    assert isinstance(encoder, TransformerEncoder)
    rate = _LEARN_RATE * encoder.default_rate
    remove_layers(encoder, layer_count)
    windows = cut_windows(docs, split_into_pieces(encoder, docs, Counter()), student.window)
    if not windows:
        raise JereError("The unlabeled texts have no words. Pass other raw texts.")
    generator = random.Random(0)
    teacher_pass = teacher.model.encoder.read(docs, is_train=False)
    student_pass = encoder.read(docs, is_train=True)
    optimizer = torch.optim.AdamW(encoder.get_trained_parameters(), rate, fused=True)
    batches: list[list[int]] = []
    for step in track_progress(range(step_count), total=step_count, unit=" steps"):
        if not batches:
            generator.shuffle(windows)
            batches = make_sorted_batches([window.size for window in windows], _BATCH_PIECES)
            generator.shuffle(batches)
        batch = [windows[i] for i in batches.pop()]
        with torch.no_grad():
            expected = teacher_pass.embed(batch)
        actual = student_pass.embed(batch)
        errors = (actual.first - expected.first) ** 2 + (actual.last - expected.last) ** 2
        ((errors.mean(-1) * actual.mask).sum() / actual.mask.sum()).backward()
        progress = (step + 1) / step_count
        optimizer.param_groups[0]["lr"] = rate * min(progress / _WARMUP_FRACTION, 1 - progress)
        optimizer.step()
        optimizer.zero_grad()


def remove_layers(encoder: TransformerEncoder, layer_count: int | None) -> None:
    """Keep `layer_count` evenly spaced layers of `encoder`, or half of them if it is `None`."""
    transformer = encoder.layer.transformer
    layers = transformer.encoder.layer
    layer_count = len(layers) // 2 if layer_count is None else layer_count
    if not 0 < layer_count < len(layers):
        raise JereError(
            f"layers must be in [1, {len(layers) - 1}] for an encoder of {len(layers)} layers, "
            f"got {layer_count}."
        )
    indices = numpy.linspace(len(layers) - 1, 0, layer_count).round().astype(int)[::-1]
    transformer.encoder.layer = torch.nn.ModuleList(layers[i] for i in indices.tolist())
    transformer.config.num_hidden_layers = layer_count
