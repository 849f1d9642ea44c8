"""Where eager's kernel for an op rounds otherwise than its decomposition does."""

from typing import Any

import torch
from torch.utils._pytree import tree_map

from hloom.torch_backend.ops.definition import Trace, decomposes, opmath, refines
from hloom.torch_backend.tensors import Tensor

_DOUBLE = {torch.float32: torch.float64, torch.complex64: torch.complex128}
_SINGLE = {double: single for single, double in _DOUBLE.items()}


@refines("var", "var_mean", "trace")
def in_double(trace: Trace, op: Any, x: Tensor, *args: Any, **kwargs: Any) -> Any:
    if x.dtype not in _DOUBLE:
        return op(x, *args, **kwargs)
    return tree_map(lambda y: y.to(_SINGLE[y.dtype]), op(x.to(_DOUBLE[x.dtype]), *args, **kwargs))


@refines("std", "std_mean")
def deviation(trace: Trace, op: Any, x: Tensor, *args: Any, **kwargs: Any) -> Any:
    """The square of a bfloat16 may lie beyond the range of float32."""
    if x.dtype != torch.bfloat16:
        return in_double(trace, op, x, *args, **kwargs)
    return tree_map(lambda y: y.to(x.dtype), op(x.double(), *args, **kwargs))


@refines("threshold_backward", "hardtanh_backward")
def unrounded_limits(trace: Trace, op: Any, grad: Tensor, x: Tensor, *limits: Any) -> Tensor:
    return op(grad, opmath(x), *limits).to(grad.dtype)


def _as_tensor(x: Any, dtype: Any) -> Tensor:
    return x.to(dtype) if isinstance(x, torch.Tensor) else torch.scalar_tensor(x, dtype=dtype)


def _in_common_type(x: Any, y: Any) -> list[Tensor]:
    return [_as_tensor(z, torch.result_type(x, y)) for z in (x, y)]


@refines("xlogy.Tensor", "special_xlog1py.default", "logaddexp", "logaddexp2", "hypot")
@refines("isin.Tensor_Tensor")
def promoted(trace: Trace, op: Any, x: Any, y: Any, **kwargs: Any) -> Tensor:
    """Both operands are rounded to their common type, before either is widened."""
    return op(*_in_common_type(x, y), **kwargs)


@refines("floor_divide", "div.Tensor_mode", "div.Scalar_mode")
def rounded_quotient(trace: Trace, op: Any, x: Any, y: Any, **kwargs: Any) -> Tensor:
    dtype = torch.result_type(x, y)
    if not isinstance(x, torch.Tensor) or not dtype.is_floating_point or dtype.itemsize > 2:
        return op(x, y, **kwargs)
    if isinstance(y, torch.Tensor) and y.numel() > 1:
        return op(*_in_common_type(x, y), **kwargs)
    return op(x.to(dtype).float(), y, **kwargs).to(dtype)


@refines("lerp.Tensor")
def rounded_weight(trace: Trace, op: Any, start: Tensor, end: Tensor, weight: Tensor) -> Tensor:
    return op(start, end, weight if weight.dim() or not start.dim() else weight.to(start.dtype))


@decomposes("addmv")
def add_vector_product(c: Tensor, matrix: Tensor, vector: Tensor, **scales: Any) -> Tensor:
    return torch.addmm(c[..., None], matrix, vector[:, None], **scales)[:, 0]


@decomposes("native_dropout")
def dropout(x: Tensor, p: float, train: bool | None) -> tuple[Tensor, Tensor]:
    if train is False:
        return x, torch.ones_like(x, dtype=torch.bool)
    kept = torch.rand_like(opmath(x)) >= p
    return x * kept * (1 / (1 - p) if p < 1 else 0), kept


@decomposes("linspace")
def linspace(start: Any, end: Any, count: int, dtype: Any = None, **_: Any) -> Any:
    """Callers cut the points to integers, so a last bit can decide one."""
    dtype = dtype or torch.get_default_dtype()
    if count == 1 or dtype.is_complex or torch.result_type(start, end).is_complex:
        return NotImplemented
    wide = torch.promote_types(dtype, torch.float32) if dtype.is_floating_point else torch.float64
    start, end = (_as_tensor(x, dtype).to(wide) for x in (start, end))
    step, places = (end - start) / (count - 1), torch.arange(count)
    is_early = places < count // 2
    # Each half counts from its own end, which it so meets exactly.
    steps = torch.where(is_early, places, places - (count - 1)).to(wide)
    return torch.where(is_early, start, end) + step * steps
