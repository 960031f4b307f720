"""The validated config settings of an extractor."""

from dataclasses import dataclass
from math import ceil

import torch

from ..errors import check_fraction, check_minimum
from .augmentation import Augmenter

_MIN_WINDOW = 8
_CPU_BATCH_PIECES = 1024
# Training BERT-base keeps about 0.5 MiB of activations per piece.
_GPU_PIECES_PER_GIB, _MAX_GPU_BATCH_PIECES = 512, 16_384


@dataclass(frozen=True)
class ExtractorSettings:
    """The config settings of an extractor, which `make_triple_extractor` documents."""

    threshold: float | None
    candidates: str | None
    spans_key: str | None
    coreference: bool
    window: int | None
    batch_pieces: int | None
    join_rate: float | None
    head_rate: float
    encoder_rate: float | None
    augmenters: tuple[Augmenter, ...]

    def __post_init__(self) -> None:
        check_fraction("threshold", self.threshold or 0)
        check_fraction("join_rate", self.join_rate or 0)
        minimums = {"window": _MIN_WINDOW, "batch_pieces": 1, "head_rate": 0, "encoder_rate": 0}
        for name, minimum in minimums.items():
            if (value := getattr(self, name)) is not None:
                check_minimum(name, value, minimum)

    def get_batch_pieces(self, device: torch.device) -> int:
        """Return `batch_pieces`, or the default for `device` if it is `None`."""
        if self.batch_pieces or device.type != "cuda":
            return self.batch_pieces or _CPU_BATCH_PIECES
        gibibytes = torch.cuda.get_device_properties(device).total_memory / 2**30
        return min(_GPU_PIECES_PER_GIB * ceil(gibibytes), _MAX_GPU_BATCH_PIECES)
