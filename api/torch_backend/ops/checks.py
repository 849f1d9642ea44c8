"""What eager's kernels reject, and neither fake tensors nor PyTorch's decompositions do."""

import math
from functools import cache
from typing import Any

import torch
from torch.utils._python_dispatch import _disable_current_modes

from hloom.dialect import dtypes, graph
from hloom.dialect.bindings import Value
from hloom.torch_backend.errors import CheckError, OutOfRangeError
from hloom.torch_backend.ops.definition import Trace, broadcast, checks, refines
from hloom.torch_backend.ops.masks import is_mask
from hloom.torch_backend.tensors import Tensor
from hloom.transforms.normalize.expression import Expr


def require(trace: Trace, holds: Tensor | bool, reason: str) -> None:
    """Fail now if `holds` is false, or on each call where an element of it is."""
    if isinstance(holds, torch.Tensor):
        trace.effects.forbid(trace.value(~holds), reason)
    elif not holds:
        raise CheckError(reason)


def checked_indices(trace: Trace, index: Value, size: int, may_be_negative: bool = False) -> Value:
    """`index` as i64. A call fails where an element is outside a dimension of this `size`."""
    at, true = Expr(index).convert(dtypes.I64), trace.size(size)
    limit = true if isinstance(true, int) else Expr(broadcast(true.value, graph.shape(index)))
    dimension = f"a dimension of size {true}" if isinstance(true, int) else "its dimension"
    wrong = (at < (-limit if may_be_negative else 0)) | (at >= limit)
    trace.effects.forbid(wrong.value, f"an index is out of range for {dimension}", OutOfRangeError)
    return at.value


def require_indices(trace: Trace, index: Tensor, size: int) -> None:
    checked_indices(trace, trace.value(index), size)


@checks("mm.default", "bmm.default", "addmm.default", "baddbmm.default", "addbmm", "mv")
@checks("convolution", "_trilinear", "_prelu_kernel", "linalg_cross", "heaviside")
@checks("grid_sampler_2d", "grid_sampler_3d", "_cdist_forward")
def same_dtype(trace: Trace, *arguments: Any, **_: Any) -> None:
    found = dict.fromkeys(str(x.dtype) for x in arguments if isinstance(x, torch.Tensor))
    require(trace, len(found) <= 1, f"its operands must have one dtype, not {' and '.join(found)}")


@checks("native_layer_norm", "native_group_norm", "_native_batch_norm_legit")
@checks("_native_batch_norm_legit_no_training", "_native_batch_norm_legit_functional")
def _parameters_of_norm(trace: Trace, x: Tensor, *arguments: Any) -> None:
    """A narrow float may have parameters of float32."""
    parameters = [p for p in arguments if isinstance(p, torch.Tensor) and p.numel()]
    is_mixed = x.dtype.itemsize == 2 and parameters and parameters[0].dtype == torch.float32
    same_dtype(trace, *parameters, *([] if is_mixed else [x]))


@checks("nll_loss_forward", "nll_loss2d_forward")
def _likelihood(trace: Trace, x: Tensor, target: Tensor, weight: Tensor, *_: Any) -> None:
    same_dtype(trace, x, weight)
    is_label = target.dtype in (torch.int64, torch.uint8)
    require(trace, is_label, f"its target must be torch.int64, not {target.dtype}")


@checks("binary_cross_entropy")
def _probabilities(trace: Trace, x: Tensor, target: Tensor, *_: Any) -> None:
    same_dtype(trace, x, target)
    for name, p in (("input", x), ("target", target)):
        require(trace, (p >= 0) & (p <= 1), f"all elements of {name} should be between 0 and 1")


@checks("index_add", "index_copy", "index_reduce")
def _rows(
    trace: Trace, x: Tensor, dim: int, index: Tensor, new: Tensor, *_: Any, **__: Any
) -> None:
    same_dtype(trace, x, new)
    require(trace, index.dtype in (torch.int32, torch.int64), f"its index is {index.dtype}")
    require_indices(trace, index, x.shape[dim] if x.dim() else 1)


@checks("index_put")
def _assignment(trace: Trace, x: Tensor, indices: Any, values: Tensor, *rest: Any) -> None:
    dim = 0
    for index in indices:
        if is_mask(index) and index.shape != x.shape[dim : dim + index.dim()]:
            shapes = f"{tuple(index.shape)} does not match {tuple(x.shape)} at dimension {dim}"
            raise OutOfRangeError(f"a mask of shape {shapes}")
        dim += index.dim() if is_mask(index) else 1
    given = [index for index in indices if index is not None]
    # Eager turns this case into `masked_fill`, which converts the value.
    if not (len(given) == 1 and is_mask(given[0]) and values.numel() == 1 and not any(rest)):
        same_dtype(trace, x, values)


@checks("max_unpool2d", "max_unpool3d")
def _unpooling(trace: Trace, x: Tensor, indices: Tensor, size: Any, *_: Any) -> None:
    require_indices(trace, indices, math.prod(size))


@checks("bernoulli")
def _bernoulli(trace: Trace, x: Tensor, p: Any = None, **_: Any) -> None:
    p = x if p is None else p
    require(trace, (p >= 0) & (p <= 1), "a probability must be between 0 and 1")


@checks("normal")
def _normal(trace: Trace, mean: Any, std: Any = 1, *_: Any, **__: Any) -> None:
    require(trace, std >= 0, "a standard deviation must not be negative")


@checks("normal_functional")
def _normal_like(trace: Trace, like: Tensor, *parameters: float, **_: Any) -> None:
    _normal(trace, *parameters or [0])


def _is_whole(x: Any) -> bool:
    if isinstance(x, torch.Tensor):
        return not (x.is_floating_point() or x.is_complex())
    return isinstance(x, int)


def _require_fit(trace: Trace, number: Any, dtype: Any) -> None:
    """Where a kernel converts a number, or a tensor that it takes for one, to `dtype`."""
    is_tensor = isinstance(number, torch.Tensor)
    if is_tensor and (number.is_complex() or number.dtype in (dtype, torch.bool)):
        return
    if (
        not (is_tensor or isinstance(number, int | float))
        or dtype == torch.bool
        or dtype.is_complex
    ):
        return
    subject = "a number" if is_tensor else number
    if dtype.is_floating_point:
        size, high = abs(number.double() if is_tensor else number), torch.finfo(dtype).max
        if _is_whole(number) and high > 2**64:
            return
        fits = (size <= high) | (size == math.inf) | (size != size)
    else:
        low, high = torch.iinfo(dtype).min, torch.iinfo(dtype).max
        # A negative integer may wrap round to an unsigned one.
        low, high = (low or -high, high) if _is_whole(number) else (float(low), float(high))
        number = number.double() if is_tensor else number
        fits = (number >= low) & (number <= high)
    require(trace, fits, f"{subject} cannot be converted to {dtype} without overflow")


@checks("pow.Tensor_Scalar")
def _power(trace: Trace, x: Tensor, exponent: Any) -> None:
    if _is_whole(x) and _is_whole(exponent):
        require(trace, exponent >= 0, "integers to negative integer powers are not allowed")
        _require_fit(trace, exponent, x.dtype)


@checks("masked_fill", "index_fill")
def _filling_part(trace: Trace, x: Tensor, *arguments: Any) -> None:
    if x.numel():
        _require_fit(trace, arguments[-1], x.dtype)


@checks("scatter.value", "scatter.value_reduce")
def _scattering(trace: Trace, x: Tensor, dim: int, index: Tensor, value: Any, **_: Any) -> None:
    if index.numel():
        _require_fit(trace, value, x.dtype)


@checks("constant_pad_nd")
def _padding(trace: Trace, x: Tensor, widths: Any, value: Any = 0) -> None:
    if any(not isinstance(width, int) or width > 0 for width in widths):
        _require_fit(trace, value, x.dtype)


def _require_fill(trace: Trace, number: Any, dtype: Any, shape: Any) -> None:
    """A single narrow float is converted through a double, and so may become infinite."""
    is_single = all(isinstance(size, int) and size == 1 for size in shape)
    is_empty = any(isinstance(size, int) and size == 0 for size in shape)
    if not (is_empty or (is_single and dtype.is_floating_point and dtype.itemsize < 4)):
        _require_fit(trace, number, dtype)


@checks("fill.Scalar", "full_like")
def _filling(trace: Trace, x: Tensor, value: Any, dtype: Any = None, **_: Any) -> None:
    _require_fill(trace, value, dtype or x.dtype, x.shape)


@checks("new_full")
def _new_full(trace: Trace, x: Tensor, shape: Any, value: Any, dtype: Any = None, **_: Any) -> None:
    _require_fill(trace, value, dtype or x.dtype, shape)


@checks("full.default")
def _full(trace: Trace, shape: Any, value: Any, dtype: Any = None, **_: Any) -> None:
    if dtype is not None:
        _require_fill(trace, value, dtype, shape)


@checks("scalar_tensor")
def _scalar(trace: Trace, value: Any, **settings: Any) -> None:
    _full(trace, [], value, **settings)


CLAMPS = ("clamp.default", "clamp_min.default", "clamp_max.default", "hardtanh.default")


@cache
def _takes_loose_bounds() -> bool:
    """Whether eager ignores a bound that no integer of the dtype passes, as PyTorch 2.16 does."""
    with _disable_current_modes():
        return bool(torch.ones((), dtype=torch.uint8, device="cpu").clamp(min=-1).item() == 1)


def has_loose_bounds(x: Tensor) -> bool:
    is_narrow = _is_whole(x) and x.dtype != torch.bool and x.itemsize < 8
    return is_narrow and _takes_loose_bounds()


@refines(*CLAMPS)
def _widely(trace: Trace, op: Any, x: Tensor, *bounds: Any) -> Tensor:
    if not has_loose_bounds(x):
        return op(x, *bounds)
    y = op(x.long(), *bounds)
    return y if y.is_floating_point() else y.to(x.dtype)


@checks(*CLAMPS)
def _bounds(trace: Trace, x: Tensor, *bounds: Any) -> None:
    are_whole = all(bound is None or _is_whole(bound) for bound in bounds)
    if x.is_floating_point() or (are_whole and not has_loose_bounds(x)):
        for bound in bounds:
            _require_fit(trace, bound, x.dtype)
