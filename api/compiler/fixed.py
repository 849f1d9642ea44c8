"""A function of which some arguments are given once, when it is compiled."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from hloom.compiler import programs
from hloom.compiler.options import Settings
from hloom.dialect.errors import ArgumentError, Error
from hloom.runtime.python import arguments
from hloom.source import Source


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
        whole = programs.build(source, entry, settings, custom_calls, self.fixed)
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
