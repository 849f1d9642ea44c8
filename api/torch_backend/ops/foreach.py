"""The `_foreach` ops, which optimisers use: one op on each item of some lists."""

from functools import partial
from typing import Any

import torch

from hloom.dialect.errors import UnsupportedError
from hloom.torch_backend.ops.definition import Trace, refines
from hloom.torch_backend.tensors import Tensor


def _for_each(function: Any, trace: Trace, op: Any, *args: Any, **kwargs: Any) -> list[Tensor]:
    count = len(next(x for x in args if isinstance(x, list | tuple)))
    rows = ([x[i] if isinstance(x, list | tuple) else x for x in args] for i in range(count))
    return [function(*row, **kwargs) for row in rows]


def _scaled_by_last(op: Any, x: Tensor, y: Tensor, z: Tensor, value: Any = 1) -> Tensor:
    if isinstance(value, torch.Tensor):
        raise UnsupportedError("its factors are a tensor")
    return op(x, y, z, value=value)


def _norm(x: Tensor, order: Any = 2, dtype: Any = None) -> Tensor:
    return torch.linalg.vector_norm(x, order, dtype=dtype)


_SAME_NAME = (
    "abs acos add asin atan ceil clamp_max clamp_min clone cos cosh div erf erfc exp expm1 floor "
    "frac lerp lgamma log log10 log1p log2 max mul neg pow reciprocal round rsqrt sigmoid sign "
    "sin sinh sqrt sub tan tanh trunc"
)
_FUNCTIONS = {name: getattr(torch, name) for name in _SAME_NAME.split()} | {
    "addcdiv": partial(_scaled_by_last, torch.addcdiv),
    "addcmul": partial(_scaled_by_last, torch.addcmul),
    "copy": torch.ops.aten.copy,
    "maximum": torch.clamp_min,
    "minimum": torch.clamp_max,
    "norm": _norm,
    "zero": torch.zeros_like,
}
for _name, _function in _FUNCTIONS.items():
    refines(f"_foreach_{_name}")(partial(_for_each, _function))
