"""The symbols of a graph, where a call gives them, and the sizes that are made of them."""

import math
from collections.abc import Hashable, Iterator, Sequence
from functools import cached_property, partial, reduce
from typing import Any, NamedTuple

import sympy
import torch
from torch.utils._pytree import tree_leaves
from torch.utils._sympy import functions

from hloom.compiler.specialization import Open
from hloom.dialect.extents import UnboundedError
from hloom.torch_backend import tensors
from hloom.torch_backend.nodes import Span
from hloom.transforms.bounded.space import Dim, Space, apply

_UNUSED = Open.of([-1], 0, 1)


class _Source(NamedTuple):
    """An argument that is an integer, or the size of a dimension of one."""

    argument: int
    dimension: int | None


def expression(size: Any) -> Any:
    """A sympy expression, or a Python number."""
    found = size.node.expr if isinstance(size, torch.SymInt) else size
    return int(found) if isinstance(found, sympy.Integer) else found


def examples(node: Any) -> list[Any]:
    """The fake tensors that stood for the results of a node while its graph was traced."""
    return [x for x in tree_leaves(node.meta.get("val")) if isinstance(x, torch.Tensor)]


class Symbols:
    """False if the span has none that its arguments give."""

    def __init__(self, span: Span) -> None:
        self._span = span
        self._inputs = [node.meta.get("val") for node in span.inputs]
        self.sources: dict[Any, _Source] = {}
        self._env: Any = None
        for i, example in enumerate(self._inputs):
            is_tensor = isinstance(example, torch.Tensor) and tensors.is_supported(example)
            for d, size in enumerate(example.shape) if is_tensor else [(None, example)]:
                if isinstance(symbol := expression(size), sympy.Symbol):
                    known = self.sources.get(symbol)
                    if known is None or (known.dimension is None and d is not None):
                        self.sources[symbol], self._env = _Source(i, d), size.node.shape_env

    def __bool__(self) -> bool:
        return bool(self.sources)

    @cached_property
    def shapes(self) -> list[tuple[Any, ...]]:
        """The distinct shapes in the graph, in its order."""
        found = (x for node in (*self._span.inputs, *self._span.calls) for x in examples(node))
        return list(dict.fromkeys(tuple(map(expression, x.shape)) for x in found))

    @cached_property
    def equalities(self) -> list[tuple[Any, Any]]:
        """Those that Dynamo's guards promise, and that the shapes may not show."""
        guards = (self._env.replace(guard.expr) for guard in self._env.guards)
        equal = (x for x in guards if isinstance(x, sympy.Eq))
        return [x.args for x in equal if x.free_symbols <= self.sources.keys()]

    @cached_property
    def _ties(self) -> list[tuple[int, int]]:
        """Pairs of symbols that were equal when traced, in like places, as in a model's cache."""
        first: dict[Hashable, int] = {}
        pairs = []
        for n, (i, d) in enumerate(self.sources.values()):
            if d is not None:
                place = self._pattern(i), d, self._inputs[i].shape[d].node.hint
                pairs.append((first.setdefault(place, n), n))
        return [(a, b) for a, b in pairs if a != b]

    def ties(self, values: Sequence[int]) -> tuple[tuple[int, int], ...]:
        """The pairs that a program takes to be equal, so that like layers share their code."""
        return tuple(self._ties) if all(values[a] == values[b] for a, b in self._ties) else ()

    def _pattern(self, position: int) -> tuple[int, ...]:
        sizes = map(expression, self._inputs[position].shape)
        return tuple(size if isinstance(size, int) else -1 for size in sizes)

    @cached_property
    def _ladders(self) -> list[Open | None]:
        """A symbol that is in no shape needs no bound."""
        sizes = {size for shape in self.shapes for size in shape if not isinstance(size, int)}
        used = {symbol for size in sizes for symbol in size.free_symbols}
        ladders = []
        for symbol, (i, d) in self.sources.items():
            shape = (-1,) if d is None else self._pattern(i)
            ladders.append(Open.of(shape, d or 0, 0) if symbol in used else None)
        return ladders

    def values(self, arguments: Sequence[Any]) -> list[int]:
        places = self.sources.values()
        return [arguments[i] if d is None else arguments[i].shape[d] for i, d in places]

    def open_sizes(self, values: Sequence[int]) -> list[Open]:
        pairs = zip(self._ladders, values, strict=True)
        return [_UNUSED if x is None else Open(n, x.ladder) for x, n in pairs]

    def assumed(self, position: int, argument: Any) -> Any:
        """All that a bounded program may assume of an argument, besides what its rule checks."""
        if isinstance(self._inputs[position], torch.SymInt):
            return None
        if not isinstance(argument, torch.Tensor) or not tensors.is_supported(argument):
            return tensors.layout(argument)
        order = tensors.is_direct(argument) and tensors.memory_order(argument)
        return tensors.encoding(argument), argument.dim(), order

    def describe(self) -> Iterator[str]:
        """What an export depends on, besides the ops."""
        yield str([self.sources, self.equalities])
        for node in (*self._span.inputs, *self._span.calls):
            leaves = tree_leaves(node.meta.get("val"))
            yield str([x.shape if isinstance(x, torch.Tensor) else expression(x) for x in leaves])
        for node in (*self._span.inputs, *self._span.outputs):
            for x in examples(node) if isinstance(node, torch.fx.Node) else ():
                if not all(isinstance(n, int) for n in (*x.shape, *x.stride())):
                    yield str((x.shape, x.stride(), x.storage_offset()))


class Sizes:
    """Translates the expressions of some `Symbols` into the sizes of a `Space`."""

    def __init__(self, symbols: Symbols, space: Space, ties: Sequence[tuple[int, int]]) -> None:
        self.space, firsts = space, {later: first for first, later in ties}
        inputs = (space.inputs[firsts.get(n, n)] for n in range(len(space.inputs)))
        self._known: dict[Any, Dim] = dict(zip(symbols.sources, inputs, strict=True))

    def __call__(self, size: Any) -> Dim:
        return self.of(expression(size))

    def of(self, x: Any) -> Dim:
        if isinstance(x, int | sympy.Integer):
            return int(x)
        if x not in self._known:
            self._known[x] = self._translated(x)
        return self._known[x]

    def _translated(self, x: Any) -> Dim:
        if isinstance(x, sympy.Add):
            return sum(map(self.of, x.args))
        if isinstance(x, sympy.Mul):
            return math.prod(map(self.of, x.args))
        if isinstance(x, sympy.Pow | functions.PowByNatural) and x.args[1].is_Integer:
            if x.args[1] > 0:
                return math.prod([self.of(x.args[0])] * int(x.args[1]))
        elif isinstance(x, functions.FloorDiv):
            return self.of(x.args[0]) // self.of(x.args[1])
        elif isinstance(x, sympy.Mod | functions.Mod | functions.PythonMod):
            return self.of(x.args[0]) % self.of(x.args[1])
        elif isinstance(x, sympy.Max | functions.Max | sympy.Min | functions.Min):
            op = "maximum" if isinstance(x, sympy.Max | functions.Max) else "minimum"
            return reduce(partial(apply, op), map(self.of, x.args))
        raise UnboundedError(f"the size {x} does not follow from those of the arguments")
