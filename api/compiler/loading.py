"""Loads the programs of one executable, which share their constants and their spare memory."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from hloom.cache.entries import Compiled
from hloom.compiler.derivations import Derivations, Fixed
from hloom.dialect.graph import Shape
from hloom.runtime import Program, Signature, TensorSpec
from hloom.runtime.python import arguments, memory
from hloom.runtime.python.memory import Array
from hloom.runtime.python.spares import Spares

Call = Callable[..., Any]


class Loader:
    """
    Attributes:
        fixed: Arguments that will not change, by position. They are made row-major in place.
        hoisted: Constants that the programs take as fixed arguments, after the declared ones.
    """

    def __init__(
        self,
        compile_text: Callable[[str], Compiled],
        custom_calls: Mapping[str, Call] | None = None,
        fixed: dict[int, Any] | None = None,
    ) -> None:
        self.compile_text, self.custom_calls = compile_text, custom_calls
        self.fixed = {} if fixed is None else fixed
        self.hoisted: Sequence[Array] = ()
        self.derivations, self.spares = Derivations(), Spares()

    def only(self, compiled: Compiled) -> Program:
        """The program of a function whose shapes are static."""
        if self.fixed:
            return Supplied(self, compiled)
        return Program(*compiled, self.custom_calls)


class Supplied(Program):
    """A program that is given the arguments that its callers do not know of."""

    def __init__(self, loader: Loader, compiled: Compiled, spares: Spares | None = None) -> None:
        super().__init__(*compiled, loader.custom_calls, spares)
        image, fixed = compiled.image, loader.fixed
        count = len(image.declared) - len(loader.hoisted) - (image.sizes is not None)
        name, specs = image.signature.name, image.declared[:count]
        for i in filter(fixed.__contains__, range(count)):
            fixed[i] = arguments.convert(fixed[i], specs[i], f"argument {i} of @{name}")
        unchanging = {i: x for i, x in fixed.items() if i < count}
        unchanging.update(enumerate(loader.hoisted, count))
        sources = {i: Fixed(i, memory.address(x)) for i, x in unchanging.items()}
        self._hoisted = loader.hoisted
        self._derived = loader.derivations.arguments(image, sources, loader.compile_text)
        self.signature = replace(image.signature, arguments=specs)
        if supplied := [*self._hoisted, *self._derived]:
            self.call = self.called_as(image.signature, supplied)

    def within_bounds(
        self, shapes: Sequence[Shape], extents: Sequence[int], results: Sequence[Shape]
    ) -> Call:
        """The call of a bounded program, with the true shapes of its arguments and results."""
        whole = self.image.signature
        given = (*_reshaped(self.signature.arguments, shapes), *whole.arguments[len(shapes) :])
        supplied = [*self._hoisted, np.array(extents, np.int64), *self._derived]
        return self.called_as(
            Signature(whole.name, given, _reshaped(whole.results, results)), supplied
        )


def _reshaped(specs: Sequence[TensorSpec], shapes: Sequence[Shape]) -> tuple[TensorSpec, ...]:
    return tuple(TensorSpec(shape, spec.dtype) for spec, shape in zip(specs, shapes, strict=True))
