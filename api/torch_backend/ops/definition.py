"""How the meaning of an op is registered, and what a lowering is given."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

from hloom.dialect import dtypes, graph, hlo
from hloom.dialect.bindings import Value, ir
from hloom.dialect.dtypes import DType
from hloom.dialect.graph import Shape
from hloom.torch_backend import tensors
from hloom.torch_backend.tensors import Tensor

_Function = TypeVar("_Function", bound=Callable[..., Any])

# A key names one overload, as "aten.max.dim", or all that have no entry, as "aten.max".
LOWERINGS: dict[str, Callable[..., Any]] = {}
DECOMPOSITIONS: dict[str, Callable[..., Any]] = {}


class Trace(Protocol):
    """What lowerings use of the tracer."""

    def value(self, tensor: Tensor) -> Value: ...
    def base(self, tensor: Tensor) -> Tensor: ...
    def forbid(self, wrong: Value, reason: str) -> None: ...
    def random_bits(self, shape: Shape, dtype: DType) -> Value: ...


@dataclass(frozen=True)
class Call:
    """One use of an op, with its positional arguments and its results as fake tensors."""

    trace: Trace
    args: Sequence[Any]
    results: Sequence[Tensor]

    @property
    def shape(self) -> Shape:
        return tuple(self.results[0].shape)

    @property
    def dtype(self) -> DType:
        return tensors.element_type(self.results[0].dtype)

    def operand(self, x: Any, dtype: DType | None = None) -> Value:
        """A tensor or a number in the result's shape, and in the type that it is computed in."""
        return broadcast(x, self.shape, dtype or widened(self.dtype))


def lowers(*names: str) -> Callable[[_Function], _Function]:
    """Register a function of a `Call` and the op's arguments, with a `Value` for each tensor.

    The tracer converts what it returns to the dtypes of the results. A name is in the namespace
    `aten` unless it starts with `prims.`.
    """
    return _register(LOWERINGS, names)


def decomposes(*names: str) -> Callable[[_Function], _Function]:
    """Register a PyTorch function that computes the op from others."""
    return _register(DECOMPOSITIONS, names)


def _register(
    table: dict[str, Callable[..., Any]], names: Sequence[str]
) -> Callable[[_Function], _Function]:
    def register(function: _Function) -> _Function:
        table.update({n if n.startswith("prims.") else f"aten.{n}": function for n in names})
        return function

    return register


def widened(dtype: DType) -> DType:
    """PyTorch computes each op on narrow floats in f32, and rounds once."""
    return dtypes.F32 if dtype.is_narrow_float else dtype


def widen(x: Value) -> Value:
    return hlo.convert(x, widened(graph.dtype(x)))


def broadcast(x: Any, shape: Sequence[int], dtype: DType | None = None) -> Value:
    """A tensor broadcast as NumPy does it, or a splat of a number."""
    if not isinstance(x, ir.Value):
        assert dtype is not None
        return hlo.full(shape, x, dtype)
    x = hlo.convert(x, dtype or graph.dtype(x))
    return hlo.broadcast_in_dim(x, shape, range(len(shape) - graph.rank(x), len(shape)))


def axis(x: Value, dim: int) -> int:
    return dim % max(graph.rank(x), 1)


def at_least_1d(x: Value) -> Value:
    """Ops along a dimension take a tensor of rank 0 for a vector."""
    return hlo.reshape(x, graph.shape(x) or (1,))


def per_dimension(values: int | Sequence[int], count: int) -> Shape:
    """A stride, padding or the like, where one number may stand for all dimensions."""
    listed = (values,) if isinstance(values, int) else tuple(values)
    return listed * count if len(listed) == 1 else listed
