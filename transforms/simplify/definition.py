"""What a rewrite rule is, and how one is declared."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum
from types import ModuleType

from hloom.dialect.bindings import Operation, Value
from hloom.dialect.patterns import Match, Pattern
from hloom.dialect.patterns.core import require_pattern

Replacement = Value | Sequence[Value] | None


class Exactness(Enum):
    """How far the result of a rule may be from what it replaces."""

    EXACT = "exact"
    """The same bits, NaN payloads aside."""

    ROUNDING = "rounding"
    """Within 4 ULP, with the same special values."""

    FAST_MATH = "fast-math"
    """Equal over the real numbers. Applied only under `fast_math`."""


@dataclass(frozen=True, eq=False)
class Rule:
    """A named rewrite. `rule` describes the contract of `build`."""

    name: str
    pattern: Pattern
    exactness: Exactness
    build: Callable[..., Replacement]
    parameters: tuple[str, ...]

    @property
    def file(self) -> str:
        """The Python file in which the rule is written."""
        return inspect.getfile(inspect.unwrap(self.build))

    def replacement(self, root: Operation, match: Match) -> Replacement:
        known = {**match.captures, "root": root, "match": match}
        return self.build(**{name: known[name] for name in self.parameters if name in known})


def rule(pattern: Pattern, *, exactness: Exactness) -> Callable[[Callable[..., Replacement]], Rule]:
    """Make a rule of a function, named after it.

    The function asks for what it needs by parameter name: any capture of the pattern, `root` for
    the matched op, and `match`. A capture that only some alternatives bind needs a default.

    It builds new ops and changes no existing one. It returns a value for each result of the
    root, or None to decline: what it built is then dropped, and it is offered the next match.
    """
    require_pattern(pattern)
    if not isinstance(exactness, Exactness):
        raise TypeError(f"exactness is Exactness.EXACT, ROUNDING or FAST_MATH, not {exactness!r}")

    def decorate(build: Callable[..., Replacement]) -> Rule:
        name, reserved = build.__name__, {"root", "match"}
        if clashes := pattern.names & reserved:
            raise TypeError(f"rule {name} captures '{min(clashes)}', which is a reserved name")
        parameters = inspect.signature(build).parameters
        for key, parameter in parameters.items():
            if parameter.default is parameter.empty and key not in pattern.names | reserved:
                raise TypeError(
                    f"rule {name} takes '{key}', which its pattern does not always capture. "
                    "Capture it in every alternative, or give the parameter a default."
                )
        return Rule(name, pattern, exactness, build, tuple(parameters))

    return decorate


def rules_in(*modules: ModuleType) -> tuple[Rule, ...]:
    """The rules of some Python modules, in the order in which they are written."""
    members = (member for module in modules for member in vars(module).values())
    return tuple(dict.fromkeys(member for member in members if isinstance(member, Rule)))
