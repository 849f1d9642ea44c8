"""What eager's kernels reject, and neither fake tensors nor PyTorch's decompositions do."""

import math
from collections.abc import Callable
from typing import Any

import torch

from hloom.dialect import dtypes, graph
from hloom.dialect.bindings import Value
from hloom.torch_backend.errors import CheckError, OutOfRangeError
from hloom.torch_backend.ops.definition import Trace, broadcast, refines
from hloom.torch_backend.tensors import Tensor
from hloom.transforms.normalize.expression import Expr

_Check = Callable[..., None]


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


def _checks(*names: str) -> Callable[[_Check], _Check]:
    """Register a function of the `Trace` and the op's arguments, to run ahead of the op."""

    def register(check: _Check) -> _Check:
        @refines(*names)
        def checked(trace: Trace, op: Any, *args: Any, **kwargs: Any) -> Any:
            check(trace, *args, **kwargs)
            return op(*args, **kwargs)

        return check

    return register


@_checks("mm.default", "bmm.default", "addmm.default", "baddbmm.default", "addbmm", "mv")
@_checks("convolution", "_trilinear", "_prelu_kernel", "linalg_cross", "heaviside")
@_checks("grid_sampler_2d", "grid_sampler_3d", "_cdist_forward")
def same_dtype(trace: Trace, *arguments: Any, **_: Any) -> None:
    found = dict.fromkeys(str(x.dtype) for x in arguments if isinstance(x, torch.Tensor))
    require(trace, len(found) <= 1, f"its operands must have one dtype, not {' and '.join(found)}")


@_checks("native_layer_norm", "native_group_norm", "_native_batch_norm_legit")
@_checks("_native_batch_norm_legit_no_training", "_native_batch_norm_legit_functional")
def _parameters_of_norm(trace: Trace, x: Tensor, *arguments: Any) -> None:
    """A narrow float may have parameters of float32."""
    parameters = [p for p in arguments if isinstance(p, torch.Tensor) and p.numel()]
    is_mixed = x.dtype.itemsize == 2 and parameters and parameters[0].dtype == torch.float32
    same_dtype(trace, *parameters, *([] if is_mixed else [x]))


@_checks("nll_loss_forward", "nll_loss2d_forward")
def _likelihood(trace: Trace, x: Tensor, target: Tensor, weight: Tensor, *_: Any) -> None:
    same_dtype(trace, x, weight)
    is_label = target.dtype in (torch.int64, torch.uint8)
    require(trace, is_label, f"its target must be torch.int64, not {target.dtype}")


@_checks("binary_cross_entropy")
def _probabilities(trace: Trace, x: Tensor, target: Tensor, *_: Any) -> None:
    same_dtype(trace, x, target)
    for name, p in (("input", x), ("target", target)):
        require(trace, (p >= 0) & (p <= 1), f"all elements of {name} should be between 0 and 1")


@_checks("index_add", "index_copy", "index_reduce")
def _rows(
    trace: Trace, x: Tensor, dim: int, index: Tensor, new: Tensor, *_: Any, **__: Any
) -> None:
    same_dtype(trace, x, new)
    require(trace, index.dtype in (torch.int32, torch.int64), f"its index is {index.dtype}")
    require_indices(trace, index, x.shape[dim] if x.dim() else 1)


@_checks("index_put")
def _assignment(trace: Trace, x: Tensor, indices: Any, values: Tensor, *rest: Any) -> None:
    given = [index for index in indices if index is not None]
    is_mask = len(given) == 1 and given[0].dtype in (torch.bool, torch.uint8)
    # Eager turns this case into `masked_fill`, which converts the value.
    if not (is_mask and values.numel() == 1 and not any(rest)):
        same_dtype(trace, x, values)


@_checks("max_unpool2d", "max_unpool3d")
def _unpooling(trace: Trace, x: Tensor, indices: Tensor, size: Any, *_: Any) -> None:
    require_indices(trace, indices, math.prod(size))


@_checks("bernoulli")
def _bernoulli(trace: Trace, x: Tensor, p: Any = None, **_: Any) -> None:
    p = x if p is None else p
    require(trace, (p >= 0) & (p <= 1), "a probability must be between 0 and 1")


@_checks("normal")
def _normal(trace: Trace, mean: Any, std: Any = 1, *_: Any, **__: Any) -> None:
    require(trace, std >= 0, "a standard deviation must not be negative")


@_checks("normal_functional")
def _normal_like(trace: Trace, like: Tensor, *parameters: float, **_: Any) -> None:
    _normal(trace, *parameters or [0])


@_checks("pow.Tensor_Scalar")
def _power(trace: Trace, x: Tensor, exponent: Any) -> None:
    if isinstance(exponent, int) and not (x.is_floating_point() or x.is_complex()):
        require(trace, exponent >= 0, "integers to negative integer powers are not allowed")


def _require_fit(trace: Trace, number: Any, dtype: Any) -> None:
    if not isinstance(number, int | float) or dtype == torch.bool or dtype.is_complex:
        return
    if dtype.is_floating_point:
        fits = not math.isfinite(number) or abs(number) <= torch.finfo(dtype).max
    else:
        limits = torch.iinfo(dtype)
        # A negative integer may wrap round to an unsigned one.
        low = -limits.max if isinstance(number, int) and not limits.min else limits.min
        fits = low <= number <= limits.max
    require(trace, fits, f"{number} cannot be converted to {dtype} without overflow")


@_checks("masked_fill.Scalar", "index_fill.int_Scalar", "fill.Scalar")
def _filling(trace: Trace, x: Tensor, *arguments: Any) -> None:
    if x.numel() > 1:
        _require_fit(trace, arguments[-1], x.dtype)


@_checks("clamp.default", "clamp_min.default", "clamp_max.default")
def _bounds(trace: Trace, x: Tensor, *bounds: Any) -> None:
    if not x.is_floating_point() and not any(isinstance(bound, float) for bound in bounds):
        for bound in bounds:
            _require_fit(trace, bound, x.dtype)
