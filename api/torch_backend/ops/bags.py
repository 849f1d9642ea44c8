"""`embedding_bag` and its gradients."""

import math
from typing import Any

import torch

from hloom.torch_backend.ops.definition import decomposes, opmath
from hloom.torch_backend.tensors import Tensor

aten = torch.ops.aten
_SUM, _MEAN, _MAX = range(3)


def _bag_of_each(indices: Tensor, offsets: Tensor) -> Tensor:
    return torch.searchsorted(offsets.long(), torch.arange(len(indices)), right=True) - 1


def _sums(count: int, bags: Tensor, rows: Tensor) -> Tensor:
    """Rows whose bag is `count` or more are left out."""
    totals = rows.new_zeros(count, *rows.shape[1:])
    return aten._unsafe_index_put(totals, [bags], rows, True) if len(rows) else totals


@decomposes("_embedding_bag")
def embedding_bag(
    table: Tensor,
    indices: Tensor,
    offsets: Tensor,
    by_frequency: bool = False,
    mode: int = _SUM,
    sparse: bool = False,
    weights: Tensor = None,
    has_end: bool = False,
    padding: int = -1,
) -> list[Tensor]:
    is_valid = (offsets[0] == 0) & (offsets[-1] <= len(indices)) & (offsets.diff() >= 0).all()
    aten._assert_async(is_valid, "offsets must rise from 0 to at most the number of indices")
    count, positions = len(offsets) - has_end, _bag_of_each(indices, offsets)
    bags = torch.where(indices == padding, count, positions)
    rows, sizes = opmath(table.index_select(0, indices)), _sums(count, bags, torch.ones_like(bags))
    if mode != _MAX:
        totals = _sums(count, bags, rows if weights is None else rows * weights[:, None])
        totals = totals / sizes.clamp(min=1)[:, None] if mode == _MEAN else totals
        return [totals, positions, sizes, sizes]

    def extreme(values: Tensor, how: str) -> Tensor:
        start = values.new_zeros(count + 1, rows.shape[1])
        return start.scatter_reduce(
            0, bags[:, None].expand_as(rows), values, how, include_self=False
        )

    steps = torch.arange(len(indices))[:, None]
    # Eager keeps a bag's first element until it meets a greater one, which a NaN never is.
    is_later = steps > extreme(steps.expand_as(rows), "amin")[bags]
    rows = torch.where(rows.isnan() & is_later, -math.inf, rows)
    best = extreme(rows, "amax")
    first = extreme(torch.where(rows < best[bags], len(indices), steps), "amin")[:count]
    winners = torch.where(sizes[:, None] > 0, indices[first], 0) if len(indices) else first
    return [best[:count], positions, sizes, winners]


@decomposes("_embedding_bag_forward_only")
def embedding_bag_inference(table: Tensor, indices: Tensor, offsets: Tensor, *rest: Any) -> Any:
    totals, positions, sizes, winners = embedding_bag(table, indices, offsets, *rest)
    return totals, positions, aten.constant_pad_nd(sizes, [0, len(offsets) - len(sizes)]), winners


def _spread(grad: Tensor, indices: Tensor, bags: Tensor, padding: int) -> Tensor:
    """For each index, the gradient of its bag."""
    counts = (indices != padding) & (bags < len(grad))
    return torch.where(counts[:, None], aten._unsafe_index(opmath(grad), [bags]), 0)


@decomposes("_embedding_bag_backward")
def embedding_bag_backward(
    grad: Tensor,
    indices: Tensor,
    offsets: Tensor,
    positions: Tensor,
    sizes: Tensor,
    winners: Tensor,
    count: int,
    by_frequency: bool,
    mode: int,
    sparse: bool,
    weights: Tensor,
    padding: int = -1,
) -> Any:
    if sparse or by_frequency:
        return NotImplemented
    if mode == _MAX:
        shares = torch.where(sizes[: len(grad), None] > 0, grad, 0)
        return grad.new_zeros(count, grad.shape[1]).scatter_add(0, winners.long(), shares)
    if mode == _MEAN:
        grad = opmath(grad) / sizes[: len(grad), None].clamp(min=1)
    rows = _spread(grad, indices, _bag_of_each(indices, offsets), padding)
    return _sums(count, indices, rows if weights is None else rows * weights[:, None])


@decomposes("_embedding_bag_per_sample_weights_backward")
def weights_backward(
    grad: Tensor,
    table: Tensor,
    indices: Tensor,
    offsets: Tensor,
    positions: Tensor,
    mode: int,
    padding: int = -1,
) -> Tensor:
    rows = _spread(grad, indices, _bag_of_each(indices, offsets), padding)
    return (rows * aten._unsafe_index(table, [indices])).sum(1)
