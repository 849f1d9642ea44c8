"""How the meaning of an op is registered, and what a lowering is given."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

import torch

from hloom.dialect import graph, hlo
from hloom.dialect.bindings import Value, ir
from hloom.dialect.dtypes import DType
from hloom.dialect.graph import Shape
from hloom.torch_backend import tensors
from hloom.torch_backend.effects import Effects
from hloom.torch_backend.ops.casts import cast, splat, widen, widened
from hloom.torch_backend.tensors import Tensor
from hloom.transforms.normalize.expression import Expr

_Function = TypeVar("_Function", bound=Callable[..., Any])
Table = dict[str, Callable[..., Any]]

# A key names one overload, as "aten.max.dim", or all that have no entry, as "aten.max".
LOWERINGS: Table = {}
DECOMPOSITIONS: Table = {}
REFINEMENTS: Table = {}
CHECKS: Table = {}


class Trace(Protocol):
    """What the definitions of ops use of the tracer."""

    effects: Effects

    def value(self, tensor: Tensor) -> Value: ...
    def varies(self, size: int, /) -> bool: ...
    def size(self, *sizes: int) -> Expr | int: ...
    def base(self, tensor: Tensor) -> Tensor: ...
    def like(self, tensor: Tensor, value: Value) -> Tensor: ...
    def evaluate(self, module: torch.fx.GraphModule, arguments: Sequence[Any]) -> Any: ...


@dataclass(frozen=True)
class Call:
    """One use of an op, with its positional arguments and its results as fake tensors."""

    trace: Trace
    args: Sequence[Any]
    results: Sequence[Tensor]

    @property
    def effects(self) -> Effects:
        return self.trace.effects

    @property
    def shape(self) -> Shape:
        return tuple(self.results[0].shape)

    @property
    def dtype(self) -> DType:
        return tensors.element_type(self.results[0].dtype)

    def operand(self, x: Any, dtype: DType | None = None) -> Value:
        """A tensor or a number in the result's shape.

        Without a `dtype`, it is rounded to the result's type, then widened to be computed with.
        """
        if dtype is None:
            return widen(broadcast(x, self.shape, self.dtype))
        return broadcast(x, self.shape, dtype)

    def size(self, like: Expr, *sizes: int) -> Expr | int:
        """The product of some sizes, to compute with `like`."""
        size = self.trace.size(*sizes)
        if isinstance(size, int):
            return size
        return Expr(broadcast(size.value, graph.shape(like.value), like.dtype))

    def unrounded(self, x: Any) -> Value:
        """An operand that goes straight to the type that the result is computed in."""
        return broadcast(x, self.shape, widened(self.dtype))


def lowers(*names: str) -> Callable[[_Function], _Function]:
    """Register a function of a `Call` and the op's arguments, with a `Value` for each tensor.

    The tracer casts what it returns to the dtypes of the results. A name is in the namespace
    `aten` unless it starts with `prims.` or `higher_order.`.
    """
    return _register(LOWERINGS, names)


def decomposes(*names: str) -> Callable[[_Function], _Function]:
    """Register a PyTorch function that computes the op from others.

    It comes before a lowering and before PyTorch's decomposition, and leaves a case to them by
    returning `NotImplemented`.
    """
    return _register(DECOMPOSITIONS, names)


def refines(*names: str) -> Callable[[_Function], _Function]:
    """Register a PyTorch function of the `Trace`, the op and its arguments, to run in its place.

    It applies to the graph's own nodes, not inside decompositions. So it holds what eager's kernel
    for the op does and its users' kernels do not: roundings and wider sums.
    """
    return _register(REFINEMENTS, names)


def checks(*names: str) -> Callable[[_Function], _Function]:
    """Register a PyTorch function of the `Trace` and the op's arguments, to run ahead of the op.

    Like a refinement, it applies to the graph's own nodes. A number that depends on sizes comes as
    a tensor of rank 0.
    """
    return _register(CHECKS, names)


def _register(table: Table, names: Sequence[str]) -> Callable[[_Function], _Function]:
    def register(function: _Function) -> _Function:
        for name in names:
            key = name if name.startswith(("prims.", "higher_order.")) else f"aten.{name}"
            assert key not in table, f"{key} is defined twice"
            table[key] = function
        return function

    return register


def broadcast(x: Any, shape: Sequence[int], dtype: DType | None = None) -> Value:
    """A tensor broadcast as NumPy does it, or a splat of a number."""
    if not isinstance(x, ir.Value):
        assert dtype is not None
        return splat(shape, x, dtype)
    x = cast(x, dtype or graph.dtype(x))
    return hlo.broadcast_in_dim(x, shape, range(len(shape) - graph.rank(x), len(shape)))


def opmath(x: Tensor) -> Tensor:
    """A tensor in the type that PyTorch computes with it in."""
    return x.float() if x.is_floating_point() and x.dtype.itemsize < 4 else x


def axis(x: Value, dim: int) -> int:
    return dim % max(graph.rank(x), 1)


def at_least_1d(x: Value) -> Value:
    """Ops along a dimension take a tensor of rank 0 for a vector."""
    return hlo.reshape(x, graph.shape(x) or (1,))


def per_dimension(values: int | Sequence[int], count: int) -> Shape:
    """A stride, padding or the like, where one number may stand for all dimensions."""
    listed = (values,) if isinstance(values, int) else tuple(values)
    return listed * count if len(listed) == 1 else listed
