"""Python kernels for tracing, where PyTorch's would replace an op with one that eager differs from.

They run before a backend sees the graph, so no lowering could put that right.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch._C import DispatchKey
from torch._decomp.decompositions import upsample_compute_output_size
from torch._prims_common import suggest_memory_format

from hloom.torch_backend.ops.definition import opmath
from hloom.torch_backend.ops.resize import RESIZES
from hloom.torch_backend.tensors import Tensor

aten = torch.ops.aten


def _ahead_of_autograd(kernel: Callable[..., Any] | None) -> dict[Any, Any]:
    return {DispatchKey.Autograd: kernel, DispatchKey.CompositeImplicitAutograd: kernel}


def _dropout(x: Tensor, p: float, train: bool) -> Tensor:
    torch._check(0 <= p <= 1, lambda: f"dropout probability has to be between 0 and 1, not {p}")
    if not train or p == 0:
        return x
    if p == 1:
        return x * 0
    # Numbers drawn in a narrow type are too coarse for a small rate.
    draws = torch.rand_like(x, dtype=torch.promote_types(x.dtype, torch.float32))
    return x * ((draws >= p).to(x.dtype) / (1 - p))


def _weight_norm(v: Tensor, g: Tensor, dim: int = 0) -> Tensor:
    """PyTorch's decomposition gives a vector one norm, where eager gives each element its own."""
    wide = opmath(v)
    norms = torch.norm_except_dim(wide, 2, dim)
    # Eager's kernel for these dimensions does not look at the shape of `g`.
    if dim in (0, v.dim() - 1) and g.numel() == norms.numel():
        g = g.reshape(norms.shape)
    return (wide * (opmath(g) / norms)).to(torch.result_type(v, g))


def _resize(op: Any, x: Tensor, size: Any, *settings: Any) -> Tensor:
    """From a size or factors to both, with sizes kept symbolic."""
    *corners, factors = settings
    return op(x, upsample_compute_output_size(x.shape, size, factors), *corners, *(factors or ()))


def _resized(x: Tensor, size: Any, *_: Any, **__: Any) -> Tensor:
    torch._check(all(n > 0 for n in (*size, *x.shape[2:])), lambda: "sizes must be above 0")
    return _empty(x, (*x.shape[:2], *size))


def _resize_gradient(grad: Tensor, size: Any, shape: Any, *_: Any, **__: Any) -> Tensor:
    return _empty(grad, shape)


def _empty(like: Tensor, shape: Any) -> Tensor:
    order = suggest_memory_format(like)
    return torch.empty(shape, dtype=like.dtype, device=like.device, memory_format=order)


def _by_columns(a: Tensor) -> Tensor:
    """The gradient of a determinant takes the factors of a row-major matrix for its transpose's."""
    return a.mT if a.dim() > 1 and a.is_contiguous() and not a.is_complex() else a


# For each op, its kernels by dispatch key. None takes PyTorch's away.
OVERRIDES: dict[Any, dict[Any, Any]] = {
    aten.dropout.default: _ahead_of_autograd(_dropout),
    aten._weight_norm.default: _ahead_of_autograd(_weight_norm),
    aten.linalg_det.default: _ahead_of_autograd(lambda a: aten._linalg_det(_by_columns(a))[0]),
    aten.linalg_slogdet.default: _ahead_of_autograd(
        lambda a: aten._linalg_slogdet(_by_columns(a))[:2]
    ),
}
for _name in RESIZES:
    _packet = getattr(aten, _name)
    OVERRIDES[_packet.vec] = _ahead_of_autograd(partial(_resize, _packet.default))
    OVERRIDES[_packet.default] = _ahead_of_autograd(None) | {DispatchKey.Meta: _resized}
    OVERRIDES[getattr(aten, f"{_name}_backward").default] = {DispatchKey.Meta: _resize_gradient}
