"""A function with dynamic shapes, compiled anew for each set of argument shapes."""

from collections import OrderedDict
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from hloom.dialect import graph
from hloom.dialect.errors import ArgumentError, ShapeError
from hloom.dialect.graph import Shape
from hloom.dialect.locks import new_lock
from hloom.runtime import Program, Signature
from hloom.runtime.python import arguments

MAX_SPECIALIZATIONS = 64


@dataclass(frozen=True)
class Specialization:
    """The shape of each argument, and by position the values of those that decide shapes."""

    shapes: tuple[Shape, ...]
    values: Mapping[int, int]


class DynamicProgram:
    """Keeps the programs of the shapes that were called most recently."""

    def __init__(
        self,
        signature: Signature,
        bounds: Sequence[Shape | None],
        by_value: Sequence[int],
        build: Callable[[Specialization], Program],
    ) -> None:
        self.signature = signature
        self._bounds = bounds
        self._by_value = by_value
        self._by_shape = [i for i, spec in enumerate(signature.arguments) if spec.is_dynamic]
        self._build = build
        self._calls: OrderedDict[tuple[Any, ...], Callable[..., Any]] = OrderedDict()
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
        return call(*values, **keywords)

    def _key(self, values: Sequence[Any]) -> tuple[Any, ...]:
        key = [values[i].shape for i in self._by_shape]
        for i in self._by_value:
            key.append(np.asarray(values[i]).item())
        return tuple(key)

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

    def _specialized(self, arrays: Sequence[Any]) -> Callable[..., Any]:
        key = self._key(arrays)
        with self._lock:
            if key not in self._calls:
                shapes = tuple(array.shape for array in arrays)
                values = {i: int(arrays[i]) for i in self._by_value}
                try:
                    program = self._build(Specialization(shapes, values))
                except ShapeError as error:
                    given = ", ".join(str(key_part) for key_part in key)
                    message = f"@{self.signature.name} cannot be called with {given}: {error}"
                    raise ArgumentError(message) from None
                if len(self._calls) >= MAX_SPECIALIZATIONS:
                    self._calls.popitem(last=False)
                self._calls[key] = program.call
            return self._calls[key]
