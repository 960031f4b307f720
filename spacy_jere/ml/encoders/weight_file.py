"""A transformer's weights in a file of their own, which is read one tensor at a time.

spacy-transformers nests the weights in two msgpack messages, so loading them holds five copies.
It still serializes the config and the tokenizer, with a state dict that these hooks leave empty.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from spacy_transformers import TransformerModel
from torch import Tensor, nn

from ...errors import JereError

FILE_NAME = "encoder.safetensors"


@contextmanager
def write_weights_separately(layer: TransformerModel, directory: Path) -> Iterator[None]:
    """Write the weights of `layer` to `directory`, and omit them from its bytes in the block."""
    weights = layer.transformer.state_dict()
    with layer.transformer.register_state_dict_post_hook(lambda _, state, *__: state.clear()):
        yield
    path = directory / FILE_NAME
    path.touch()
    mode = path.stat().st_mode  # `save_file` replaces the file with one that only its owner reads
    save_file(weights, path)
    path.chmod(mode)


@contextmanager
def read_weights_separately(layer: TransformerModel, directory: Path) -> Iterator[None]:
    """If `layer` loads bytes without weights in the block, read them from `directory`."""
    from transformers.initialization import no_init_weights

    shim: Any = layer.layers[0].shims[0]
    model_class = shim.model_cls

    def fill_state(transformer: nn.Module, state: dict[str, Tensor], *_: Any) -> None:
        if not state:  # format 1 has the weights in the bytes
            state.update(transformer.state_dict())
            _read_tensors(directory / FILE_NAME, state)
        hooks.pop().remove()

    def build_transformer(*args: Any, **kwargs: Any) -> nn.Module:
        with no_init_weights():
            transformer = model_class.from_config(*args, **kwargs)
        hooks.append(transformer.register_load_state_dict_pre_hook(fill_state))
        return transformer

    hooks: list[Any] = []
    shim.model_cls = SimpleNamespace(from_config=build_transformer)
    try:
        yield
    finally:
        shim.model_cls = model_class


def _read_tensors(path: Path, tensors: dict[str, Tensor]) -> None:
    try:
        # Mapped pages would stay resident beside their copies.
        with safe_open(path, "pt", backend="pread") as file:
            # The largest temporary copies exist while most of `tensors` is still unallocated.
            for name in sorted(tensors, key=lambda name: -tensors[name].numel()):
                tensors[name].copy_(file.get_tensor(name))
    except (OSError, SafetensorError) as error:
        raise JereError(
            f"Cannot read the encoder's weights from {path}: {error}. "
            "Copy the whole pipeline directory again."
        ) from error
