"""A function with dynamic shapes, compiled for bounds on them, or else for each set of shapes."""

import math
from collections import OrderedDict
from collections.abc import Callable, Container, Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from hloom.compiler.loading import Call, Supplied
from hloom.dialect import graph
from hloom.dialect.errors import ArgumentError, CompileError, ShapeError
from hloom.dialect.extents import LooseBoundsError, UnboundedError
from hloom.dialect.graph import Shape
from hloom.dialect.locks import new_lock
from hloom.runtime import Signature
from hloom.runtime.python import arguments, trampoline

_Built = TypeVar("_Built")

MAX_SPECIALIZATIONS = 64


# An open size is compiled for the least bound on its ladder that holds it: a first one, and the
# factor to each next. An argument's last open size is most often a length, and any other a batch.
_LENGTHS, _BATCHES, _HEAVY, _TIGHT = (512, 8), (16, 8), (16, 4), (8, 2)
_HEAVY_ELEMENTS = 1 << 14


@dataclass(frozen=True)
class Specialization:
    """
    Attributes:
        shapes: That of each argument. A size that is negative is left open.
        values: By position, those of the arguments that decide shapes.
        bounds: One for each open size.
    """

    shapes: tuple[Shape, ...]
    values: tuple[tuple[int, int], ...] = ()
    bounds: tuple[int, ...] = ()


class Open(NamedTuple):
    """A size that is left open, with the ladder of its bounds, and the most that it may be."""

    size: int
    ladder: tuple[int, int]
    limit: int = -1

    @classmethod
    def of(cls, shape: Sequence[int], d: int, size: int, limit: int = -1) -> "Open":
        """Dimension `d` of an argument whose open sizes are negative in `shape`."""
        if math.prod(n for n in shape if n > 0) > _HEAVY_ELEMENTS:
            return cls(size, _HEAVY, limit)
        return cls(size, _LENGTHS if all(n >= 0 for n in shape[d + 1 :]) else _BATCHES, limit)

    def bound(self, is_tight: bool) -> int:
        bound, factor = _TIGHT if is_tight else self.ladder
        while bound < self.size:
            bound *= factor
        return bound if self.limit < 0 else min(bound, self.limit)


class Bounded(Generic[_Built]):
    """What `build` makes of a key and bounds, or why it could not, for those used most recently."""

    def __init__(self, build: Callable[[Any, tuple[int, ...]], _Built]) -> None:
        def attempt(key: Any, bounds: tuple[int, ...]) -> _Built | CompileError:
            try:
                return build(key, bounds)
            except CompileError as error:
                # Without the traceback, which holds the module.
                kind = LooseBoundsError if isinstance(error, LooseBoundsError) else UnboundedError
                return kind(str(error))

        self._attempt = lru_cache(MAX_SPECIALIZATIONS)(attempt)

    def holding(self, key: Hashable, sizes: Sequence[Open]) -> _Built | CompileError:
        if not all(x.size for x in sizes):
            return UnboundedError("an argument is empty")
        found = self._attempt(key, tuple(x.bound(is_tight=False) for x in sizes))
        if isinstance(found, LooseBoundsError):
            return self._attempt(key, tuple(x.bound(is_tight=True) for x in sizes))
        return found


class DynamicProgram:
    """Keeps the programs and the calls of the shapes that were called most recently.

    Which program serves a call depends on its arguments alone, and so do the results' bits.

    Attributes:
        why_specialized: Why the newest shapes needed a program of their own, if they did.
        extents: Otherwise, the true sizes for which the labels of their program stand.
        on_repeat: Is offered an equal of `call` that runs no Python for shapes that came twice.
    """

    def __init__(
        self,
        signature: Signature,
        bounds: Sequence[Shape | None],
        by_value: Sequence[int],
        fixed: Container[int],
        build: Callable[[Specialization], Supplied],
    ) -> None:
        self.signature = signature
        self.why_specialized = ""
        self.extents: Sequence[int] = ()
        self.on_repeat: Callable[[Call], None] = lambda _: None
        self._last: Call | None = None
        self._bounds = bounds
        self._by_value = by_value
        self._by_shape = [i for i, spec in enumerate(signature.arguments) if spec.is_dynamic]
        self._open = [i for i in self._by_shape if i not in fixed]
        self._build = build
        self._bounded = Bounded(lambda key, bounds: build(replace(key, bounds=bounds)))
        self._calls: OrderedDict[tuple[Any, ...], Call] = OrderedDict()
        # Held while compiling, so that threads which meet one new shape compile it once. A call
        # on a known shape does not take it.
        self._lock = new_lock()

    def call(self, /, *values: Any, **keywords: Any) -> Any:
        try:
            key = self._key(values)
            call = self._calls[key]
            self._calls.move_to_end(key)
        except (AttributeError, LookupError, TypeError, ValueError, OverflowError):
            call = None
        if call is None:
            values = self._checked(values)
            call = self._specialized(values)
        elif call is self._last and not self._by_value:
            self.on_repeat(trampoline.with_fallback(call, self.call))
        self._last = call
        return call(*values, **keywords)

    def _key(self, values: Sequence[Any]) -> tuple[Any, ...]:
        key = [values[i].shape for i in self._by_shape]
        for i in self._by_value:
            key.append(np.asarray(values[i]).item())
        return *key, len(values)

    def _checked(self, values: Sequence[Any]) -> tuple[Any, ...]:
        """The arguments as arrays, checked so that a wrong call compiles nothing."""
        specs = list(self.signature.arguments)
        for i in self._by_shape if len(values) == len(specs) else ():
            shape, bounds = tuple(getattr(values[i], "shape", ())), self._bounds[i]
            with suppress(TypeError, ValueError, RuntimeError):
                shape = shape or np.shape(values[i])
            if not graph.admits(specs[i].shape, shape):
                continue
            if bounds and any(0 <= bound < n for bound, n in zip(bounds, shape, strict=True)):
                limits = ", ".join("?" if bound < 0 else str(bound) for bound in bounds)
                raise ArgumentError(
                    f"argument {i} of @{self.signature.name} has the bounds ({limits}), "
                    f"but got an array of shape {shape}"
                )
            specs[i] = replace(specs[i], shape=shape)
        signature = replace(self.signature, arguments=tuple(specs))
        return tuple(arguments.convert_arguments(signature, values))

    def _specialized(self, arrays: Sequence[Any]) -> Call:
        key = self._key(arrays)
        with self._lock:
            if key not in self._calls:
                values = tuple((i, int(arrays[i])) for i in self._by_value)
                exact = Specialization(tuple(array.shape for array in arrays), values)
                try:
                    call = self._within_bounds(exact) or self._build(exact).call
                except ShapeError as error:
                    given = ", ".join(map(str, key[:-1]))
                    message = f"@{self.signature.name} cannot be called with {given}: {error}"
                    raise ArgumentError(message) from None
                if len(self._calls) >= MAX_SPECIALIZATIONS:
                    self._calls.popitem(last=False)
                self._calls[key] = call
            return self._calls[key]

    def _within_bounds(self, exact: Specialization) -> Call | None:
        shapes, sizes = list(exact.shapes), list[Open]()
        for i in self._open:
            shapes[i] = shape = self.signature.arguments[i].shape
            limits = self._bounds[i] or [-1] * len(shape)
            dims = (d for d, size in enumerate(shape) if size < 0)
            sizes += [Open.of(shape, d, exact.shapes[i][d], limits[d]) for d in dims]
        if not sizes:
            return None
        program = self._bounded.holding(replace(exact, shapes=tuple(shapes)), sizes)
        if isinstance(program, CompileError):
            self.why_specialized = str(program)
            return None
        assert program.image.sizes is not None
        if (found := program.image.sizes.apply([x.size for x in sizes])) is None:
            self.why_specialized = "the module treats them unlike larger ones"
            return None
        self.why_specialized, self.extents = "", found[0]
        return program.within_bounds(exact.shapes, *found)
