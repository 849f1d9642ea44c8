"""What a pass is, and the options that passes read."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields

from hloom.dialect.bindings import Module
from hloom.dialect.target import Target, host


@dataclass(frozen=True)
class Options:
    """The settings of one compilation.

    Attributes:
        disable: Names of optional passes and of rules to leave out.
        donate: Let a result take the memory of an argument that the module marks as donated.
        custom_calls: The targets of `stablehlo.custom_call` that are supplied at load.
        fixed: The positions of the arguments that are the same in every call.
    """

    threads: int = 1
    fast_math: bool = False
    logistic: str = "exp"
    disable: frozenset[str] = frozenset()
    target: Target = field(default_factory=host)
    donate: bool = False
    custom_calls: frozenset[str] = frozenset()
    fixed: frozenset[int] = frozenset()


@dataclass(frozen=True)
class Pass:
    """A named step that rewrites a module in place, inside the module's context.

    Attributes:
        flags: Maps each option of the pass on the command line to the field of `Options` it sets.
        optional: Whether programs still run, with the same meaning, when it is left out.
    """

    name: str
    summary: str
    run: Callable[[Module, Options], None]
    flags: Mapping[str, str]
    optional: bool


def module_pass(
    name: str, *, flags: Mapping[str, str] | None = None, optional: bool = False
) -> Callable[[Callable[[Module, Options], None]], Pass]:
    """Make a pass of a function. The first line of its docstring is the pass's summary."""
    if not isinstance(name, str) or not re.fullmatch(r"[a-z][\w-]+", name):
        raise TypeError(f'a pass is named like a flag, as in @module_pass("my-pass"), not {name!r}')
    if unknown := set((flags or {}).values()) - {option.name for option in fields(Options)}:
        raise TypeError(f"pass {name} has a flag for '{min(unknown)}', which is not an option")

    def decorate(run: Callable[[Module, Options], None]) -> Pass:
        summary = (run.__doc__ or "").strip().partition("\n")[0]
        return Pass(name, summary, run, flags or {}, optional)

    return decorate
