"""Arguments that will not change, and the values that programs derive from them once."""

from array import array
from collections.abc import Callable, Hashable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

from hloom.compiler import programs
from hloom.compiler.options import Settings
from hloom.compiler.progress import tracking
from hloom.dialect.errors import ArgumentError, Error
from hloom.dialect.image import Image
from hloom.runtime import Program
from hloom.runtime.python import arguments, memory
from hloom.runtime.python.memory import Array
from hloom.source import Source


class Fixed(NamedTuple):
    """An argument in row-major order. Two that have one `identity` have the same elements."""

    identity: Hashable
    address: int


class Derivations:
    """Programs that need the same value share it, for as long as one of them keeps it."""

    def __init__(self) -> None:
        self._values: WeakValueDictionary[Hashable, Array] = WeakValueDictionary()

    def arguments(
        self, image: Image, fixed: Mapping[int, Fixed], settings: Settings
    ) -> list[Array]:
        """The last arguments of `image`, given the fixed ones by position."""
        built: dict[str, Program] = {}
        found = []
        specs = image.signature.arguments[len(image.declared) :]
        with tracking() as progress:
            for spec, (positions, text) in zip(specs, image.derived, strict=True):
                sources = [fixed[position] for position in positions]
                key = text, *(source.identity for source in sources)
                if (value := self._values.get(key)) is None:
                    if text not in built:
                        compiled = programs.compiled(Source.of(text), replace(settings, plugins=()))
                        built[text] = Program(*compiled)
                    progress.enter("preparing the fixed arguments")
                    block = memory.allocate(spec.bytes, f"a {spec} derived from fixed arguments")
                    value = block.view(spec.dtype.numpy).reshape(spec.shape)
                    addresses = [*(source.address for source in sources), memory.address(value)]
                    built[text].call_at(array("Q", addresses))
                    self._values[key] = value
                found.append(value)
        return found


class FixedProgram:
    """A function of the arguments that are not in `fixed`.

    Attributes:
        fixed: By position, the caller's own arrays, or copies of those that are not row-major.
    """

    def __init__(
        self,
        source: Source,
        entry: str,
        settings: Settings,
        fixed: Mapping[int, Any],
        custom_calls: Mapping[str, Callable[..., Any]] | None = None,
    ) -> None:
        if not isinstance(fixed, Mapping) or not all(type(i) is int and i >= 0 for i in fixed):
            raise Error("fixed must map the positions of arguments, counted from 0, to arrays")
        self.fixed = {i: fixed[i] for i in sorted(fixed)}
        load = partial(_Supplied, self.fixed, Derivations(), settings)
        whole = programs.build(source, entry, settings, custom_calls, load, fixed=frozenset(fixed))
        name, specs = whole.signature.name, whole.signature.arguments
        if max(fixed, default=-1) >= len(specs):
            raise ArgumentError(f"@{name} has no argument {max(fixed)} to fix")
        free = tuple(spec for i, spec in enumerate(specs) if i not in fixed)
        self.signature, self._whole = replace(whole.signature, arguments=free), whole.call

    def call(self, /, *values: Any, **keywords: Any) -> Any:
        if len(values) != len(self.signature.arguments):
            arguments.convert_arguments(self.signature, values)
        merged = list(values)
        for position, value in self.fixed.items():
            merged.insert(position, value)
        return self._whole(*merged, **keywords)


class _Supplied(Program):
    """A program that is given its derived arguments. It converts those of `fixed` in place."""

    def __init__(
        self,
        fixed: dict[int, Any],
        derivations: Derivations,
        settings: Settings,
        image: Image,
        *args: Any,
        **kwargs: Any,
    ) -> None:
        super().__init__(image, *args, **kwargs)
        name, specs = image.signature.name, image.declared
        sources = {}
        for i in filter(fixed.__contains__, range(len(specs))):
            fixed[i] = arguments.convert(fixed[i], specs[i], f"argument {i} of @{name}")
            sources[i] = Fixed(i, memory.address(fixed[i]))
        whole, derived = self.call, derivations.arguments(image, sources, settings)
        self.signature = replace(image.signature, arguments=specs)
        self.call = lambda *values, **keywords: whole(*values, *derived, **keywords)
