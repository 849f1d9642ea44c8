"""Patterns, the ways to combine them, and the backtracking search for their matches."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any, Generic, TypeVar

import numpy as np

from hloom.dialect import graph, traits
from hloom.dialect.bindings import Operation, Value, ir

T = TypeVar("T")

# The name of the op behind each operand; None for a block argument.
Producers = tuple[str | None, ...]

_MAY_COMMUTE = traits.COMMUTATIVE | {"stablehlo.compare"}
# An index may serve all the compilations of a process.
_MAX_REMEMBERED = 4096


@dataclass(slots=True)
class Match:
    """One way in which a pattern fits.

    Attributes:
        captures: What each name of the pattern stands for.
        ops: The ops that the pattern spells out, the root first. Constants that were only seen
            through are not among them, nor are the producers of variables.
    """

    captures: Mapping[str, Any]
    ops: tuple[Operation, ...]

    def bind(self, name: str, captured: Any) -> list[Match]:
        """This match with `name` bound, unless the name already stands for something else."""
        if name not in self.captures:
            return [Match({**self.captures, name: captured}, self.ops)]
        return [self] if _same(self.captures[name], captured) else []

    def including(self, op: Operation) -> Match:
        return Match(self.captures, (*self.ops, op))

    def is_used_outside(self, value: Value) -> bool:
        """Whether an op that is no part of the match uses `value`."""
        return any(use.owner.operation not in self.ops for use in value.uses)

    def has_outside_users(self) -> bool:
        """Whether some inner op would have to stay if the root were replaced."""
        inner = (op for op in self.ops if op != self.ops[0])
        return any(self.is_used_outside(result) for op in inner for result in op.results)


_EMPTY = Match(MappingProxyType({}), ())


def _same(first: Any, second: Any) -> bool:
    if not isinstance(first, np.ndarray | np.generic):
        return not isinstance(second, np.ndarray | np.generic) and bool(first == second)
    if not isinstance(second, np.ndarray | np.generic):
        return False
    alike = (first.dtype, first.shape) == (second.dtype, second.shape)
    return alike and first.tobytes() == second.tobytes()


class Pattern(ABC):
    """A tree that describes a value by the ops that compute it.

    Attributes:
        roots: The names of the ops that can produce a matching value; None if any can.
        names: The names that every match binds.
    """

    roots: frozenset[str] | None = None
    names: frozenset[str] = frozenset()

    @abstractmethod
    def extend(self, value: Value, match: Match) -> list[Match]:
        """Every way to fit this pattern to `value` that agrees with `match`."""

    def extend_all(self, value: Value, matches: list[Match]) -> list[Match]:
        if len(matches) == 1:
            return self.extend(value, matches[0])
        return [found for match in matches for found in self.extend(value, match)]

    def may_match(self, op_name: str, producers: Producers) -> bool:
        """False if no result of such an op can match."""
        return self.roots is None or op_name in self.roots

    def matches(self, value: Value) -> Iterator[Match]:
        """Every match at `value`: operands as written first, left alternatives first."""
        return iter(self.extend(value, _EMPTY))

    def match(self, value: Value) -> Match | None:
        """The first match at `value`."""
        return next(self.matches(value), None)

    def __bool__(self) -> bool:
        raise TypeError("`or` and `and` would drop a pattern: write `p | q` or `p & q`")

    def __or__(self, other: Pattern) -> Pattern:
        """Either pattern."""
        return Either(self, require_pattern(other))

    def __and__(self, other: Pattern) -> Pattern:
        """Both patterns, at the same value."""
        return Both(self, require_pattern(other))

    def where(self, *predicates: Callable[[Value], object]) -> Pattern:
        """This pattern, at values of which every predicate holds."""
        return Where(self, predicates)

    def as_value(self, name: str) -> Pattern:
        """This pattern, with the matched value captured as `name`."""
        return self & Capture(name, lambda value: value)

    def as_op(self, name: str) -> Pattern:
        """This pattern, with the op that produces the matched value captured as `name`."""
        return self & Capture(name, graph.producer)


def require_pattern(candidate: object) -> Pattern:
    if not isinstance(candidate, Pattern):
        raise TypeError(
            f"expected a pattern, but got {candidate!r}. "
            "Write a number as splat(...), a name as var(...), and a wildcard as ANY."
        )
    return candidate


class Wildcard(Pattern):
    def extend(self, value: Value, match: Match) -> list[Match]:
        return [match]


class Capture(Pattern):
    """Binds `name` to what `read` makes of the value, and fails where that is None."""

    def __init__(self, name: str, read: Callable[[Value], Any]) -> None:
        self.name, self.read, self.names = name, read, frozenset({name})

    def extend(self, value: Value, match: Match) -> list[Match]:
        captured = self.read(value)
        return [] if captured is None else match.bind(self.name, captured)


class OpPattern(Pattern):
    """A result of an op named in `roots`. With `open_ended`, more operands may follow."""

    roots: frozenset[str]

    def __init__(self, roots: Iterable[str], operands: Sequence[Pattern], open_ended: bool) -> None:
        self.roots, self.operands, self.open_ended = frozenset(roots), operands, open_ended
        self.names = frozenset().union(*(operand.names for operand in operands))

    def extend(self, value: Value, match: Match) -> list[Match]:
        owner = value.owner
        if isinstance(owner, ir.Block) or (name := owner.name) not in self.roots:
            return []
        op, values = owner.operation, owner.operands
        extra = len(values) - len(self.operands)
        if extra < 0 or (extra and not self.open_ended):
            return []
        match = match.including(op)
        if not self.operands:
            return [match]
        found = self._extend_operands(values, match)
        if name in _MAY_COMMUTE and traits.is_commutative(op) and values[0] != values[1]:
            found += self._extend_operands(values[::-1], match)
        return found

    def may_match(self, op_name: str, producers: Producers) -> bool:
        if op_name not in self.roots:
            return False
        return self._fits(producers) or (op_name in _MAY_COMMUTE and self._fits(producers[::-1]))

    def _fits(self, producers: Producers) -> bool:
        for pattern, name in zip(self.operands, producers, strict=False):
            if pattern.roots is not None and name not in pattern.roots:
                return False
        return True

    def _extend_operands(self, values: Sequence[Value], match: Match) -> list[Match]:
        found = [match]
        for position, pattern in enumerate(self.operands):
            if not (found := pattern.extend_all(values[position], found)):
                break
        return found


class Reader(Pattern):
    """A result of any op with an operand that an op named `producer` makes."""

    def __init__(self, producer: str) -> None:
        self.producer = producer

    def extend(self, value: Value, match: Match) -> list[Match]:
        op = graph.producer(value)
        return [match] if op and any(graph.producer(x, self.producer) for x in op.operands) else []

    def may_match(self, op_name: str, producers: Producers) -> bool:
        return self.producer in producers


class Either(Pattern):
    def __init__(self, first: Pattern, second: Pattern) -> None:
        self.first, self.second, self.names = first, second, first.names & second.names
        if first.roots is not None and second.roots is not None:
            self.roots = first.roots | second.roots

    def extend(self, value: Value, match: Match) -> list[Match]:
        return self.first.extend(value, match) + self.second.extend(value, match)

    def may_match(self, op_name: str, producers: Producers) -> bool:
        return self.first.may_match(op_name, producers) or self.second.may_match(op_name, producers)


class Both(Pattern):
    def __init__(self, first: Pattern, second: Pattern) -> None:
        self.first, self.second, self.names = first, second, first.names | second.names
        known = [side.roots for side in (first, second) if side.roots is not None]
        self.roots = frozenset.intersection(*known) if known else None

    def extend(self, value: Value, match: Match) -> list[Match]:
        return self.second.extend_all(value, self.first.extend(value, match))

    def may_match(self, op_name: str, producers: Producers) -> bool:
        return self.first.may_match(op_name, producers) and self.second.may_match(
            op_name, producers
        )


class Where(Pattern):
    def __init__(self, pattern: Pattern, predicates: Sequence[Callable[[Value], object]]) -> None:
        self.pattern, self.predicates = pattern, predicates
        self.roots, self.names = pattern.roots, pattern.names

    def extend(self, value: Value, match: Match) -> list[Match]:
        # A predicate may rely on the structure that the pattern describes, so it runs second.
        found = self.pattern.extend(value, match)
        for predicate in self.predicates if found else ():
            if not predicate(value):
                return []
        return found

    def may_match(self, op_name: str, producers: Producers) -> bool:
        return self.pattern.may_match(op_name, producers)


class Index(Generic[T]):
    """Items that each have a pattern, found by the names of an op and of its producers."""

    def __init__(self, entries: Iterable[tuple[Pattern, T]]) -> None:
        self._entries = list(entries)
        self._by_root: dict[str, list[tuple[Pattern, T]]] = {}
        self._found: dict[tuple[str, Producers | None], list[T]] = {}

    def candidates(self, op_name: str, producers: Producers | None = None) -> list[T]:
        """The items whose pattern may match a result of such an op, in the order given."""
        key = op_name, producers
        if (found := self._found.get(key)) is None:
            if len(self._found) >= _MAX_REMEMBERED:
                self._found.clear()
            found = self._found[key] = [
                item
                for pattern, item in self._rooted_at(op_name)
                if producers is None or pattern.may_match(op_name, producers)
            ]
        return found

    def _rooted_at(self, op_name: str) -> list[tuple[Pattern, T]]:
        if op_name not in self._by_root:
            self._by_root[op_name] = [
                (pattern, item)
                for pattern, item in self._entries
                if pattern.roots is None or op_name in pattern.roots
            ]
        return self._by_root[op_name]
