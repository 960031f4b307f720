"""Conversion of cell indices to the boolean masks that a `Loss` takes."""

from torch import Tensor

from .tensors import to_device

# For each window, a list of indices into that window's slice of a [B, ...] tensor.
type CellIndices = list[list[tuple[int, ...]]]


def build_masks(
    valid_mask: Tensor, *, gold: CellIndices, ignored: CellIndices
) -> tuple[Tensor, Tensor]:
    """Build the `gold` and `loss_mask` arguments of a `Loss`.

    Args:
        valid_mask: [B, ...], False for padding and impossible cells.
        gold: The positive cells. They always contribute to the loss.
        ignored: The cells to exclude from the loss, unless they are also in `gold`.

    Returns:
        The gold mask and the loss mask, each with the shape of `valid_mask`.
    """
    gold_mask = build_cell_mask(valid_mask, gold)
    return gold_mask, gold_mask | (valid_mask & ~build_cell_mask(valid_mask, ignored))


def build_cell_mask(template: Tensor, cells: CellIndices) -> Tensor:
    """Return a mask with the shape, dtype and device of `template` that is True at `cells`."""
    mask = template.new_zeros(template.shape)
    indices = [(i, *cell) for i, window in enumerate(cells) for cell in window]
    if indices:
        mask[to_device(indices, template.device).unbind(1)] = True
    return mask
