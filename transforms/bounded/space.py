"""Sizes as functions of the arguments' sizes, and the labels that stand for them.

There is no algebra. A size is known by its values at a few hundred sample points, and two that
agree at all of them are taken to be equal. Each such belief becomes a guard, which the caller tests
on the true sizes, so a wrong one costs a compilation and never a wrong result.
"""

import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeAlias, Union

import numpy as np

from hloom.dialect.constants import Array
from hloom.dialect.extents import Extents, UnboundedError, is_prime
from hloom.dialect.sizes import CONSTANT, INPUT, ON_INTEGERS, SizeRule, Step

Dim: TypeAlias = Union[int, "Size"]

_SAMPLES, _MIN_SAMPLES = 1024, 12
# Samples reach down to this share of a bound. Below it, `min(n, 3)` would hardly ever be 3.
_LEAST_SHARE = 32
# A smaller label would too often divide a number that a later pass comes up with.
_LEAST_LABEL = 37
# Room for the sizes that a window reaches, which are a little more than a label.
_LABEL_GAP = 10
_ON_SAMPLES: Mapping[str, Callable[..., Any]] = {
    **ON_INTEGERS,
    "minimum": np.minimum,
    "maximum": np.maximum,
}


class Restart(Exception):
    """Something new is known about the sizes, so the labels given so far no longer hold."""


class Size:
    """An integer that depends on the arguments' sizes. Equal expressions are one object."""

    def __init__(self, space: "Space", step: Step, number: int) -> None:
        self.space, self.step, self.number = space, step, number

    def __add__(self, other: Dim) -> Dim:
        return self if other == 0 else apply("add", self, other)

    def __sub__(self, other: Dim) -> Dim:
        return self if other == 0 else apply("subtract", self, other)

    def __rsub__(self, other: Dim) -> Dim:
        return apply("subtract", other, self)

    def __mul__(self, other: Dim) -> Dim:
        return self if other == 1 else apply("multiply", self, other)

    def __neg__(self) -> Dim:
        return 0 - self

    def __floordiv__(self, other: Dim) -> Dim:
        return quotient(self, other)

    def __rfloordiv__(self, other: Dim) -> Dim:
        return quotient(other, self)

    def __mod__(self, other: Dim) -> Dim:
        return self - self // other * other

    def __rmod__(self, other: Dim) -> Dim:
        return other - other // self * self

    __radd__, __rmul__ = __add__, __mul__

    def __bool__(self) -> bool:
        raise TypeError("the size is not known until run time")


def apply(op: str, a: Dim, b: Dim) -> Dim:
    """One of the ops of `dialect.sizes`."""
    if isinstance(a, int) and isinstance(b, int):
        return int(ON_INTEGERS[op](a, b))
    space = a.space if isinstance(a, Size) else b.space  # type: ignore[union-attr]
    return space.node(op, space.number(a), space.number(b))


def at_most(a: Dim, b: Dim) -> Dim:
    return 1 - apply("less", b, a)


def quotient(a: Dim, b: Dim) -> Dim:
    """Of a number that is not negative by one that is positive, which becomes a requirement."""
    if b == 1:
        return a
    space = next(x.space for x in (a, b) if isinstance(x, Size))
    space.require(apply("minimum", at_most(0, a), at_most(1, b)))
    return apply("divide", apply("maximum", a, 0), apply("maximum", b, 1))


class Space:
    """The sizes of one program, whose inputs run up to `bounds`.

    Attributes:
        defined: The inputs that have to equal a function of others.
    """

    def __init__(self, bounds: Sequence[int], static: Iterable[int]) -> None:
        rng = np.random.default_rng(0)
        self._bounds, self._avoided = bounds, set(static) - {0}
        self._inputs = [
            rng.integers(min(bound, max(2, bound // _LEAST_SHARE)), bound, _SAMPLES, endpoint=True)
            for bound in bounds
        ]
        for samples, bound in zip(self._inputs, bounds, strict=True):
            top = np.maximum(bound - np.arange(_SAMPLES // 16), samples.min())
            samples[: len(top)] = top
        self._nodes: list[Size] = []
        self._by_step: dict[Step, Size] = {}
        self._values: list[Array] = []
        self.defined: dict[int, Dim] = {}
        self.inputs = [self.node(INPUT, n) for n in range(len(bounds))]
        self._guards: dict[int, None] = {}
        self.start()

    def start(self) -> None:
        """Forget the labels, for a new attempt."""
        self._entries: list[Size] = []
        self._by_samples: dict[bytes, int] = {}
        self.extents = Extents()

    def node(self, op: str, *operands: int) -> Size:
        step = Step(op, operands)
        if step not in self._by_step:
            self._by_step[step] = Size(self, step, len(self._nodes))
            self._nodes.append(self._by_step[step])
            self._values.append(self._sampled(step))
        return self._by_step[step]

    def number(self, size: Dim) -> int:
        return (self.node(CONSTANT, size) if isinstance(size, int) else size).number

    def _sampled(self, step: Step) -> Array:
        if step.op == INPUT:
            return self._inputs[step.operands[0]]
        if step.op == CONSTANT:
            return np.full(len(self._inputs[0]), step.operands[0], np.int64)
        return np.asarray(_ON_SAMPLES[step.op](*(self._values[n] for n in step.operands)), np.int64)

    def _of(self, size: Dim) -> Array:
        return self._values[self.number(size)]

    def holds(self, condition: Dim) -> bool:
        """Whether it is true at every sample. If so, the program relies on it."""
        if is_true := bool(self._of(condition).all()):
            self._guards[self.number(condition)] = None
        return is_true

    def is_same(self, a: Dim, b: Dim) -> bool:
        return a is b or self.holds(apply("equal", a, b))

    def settled(self, size: Dim) -> Dim:
        """A number, if it is the same at every sample."""
        if isinstance(size, int):
            return size
        first = int(self._of(size)[0])
        return first if self.is_same(size, first) else size

    def require(self, condition: Dim) -> None:
        """Limit the program to the sizes for which it is true."""
        if not self.holds(condition):
            self._narrow(condition)
            if self._entries:
                raise Restart
            self.require(condition)

    def _narrow(self, condition: Dim) -> None:
        options = [
            (self._bounds[n], n, value)
            for pair in self._equalities(condition)
            for sides in (pair, pair[::-1])
            for x, value in self._solved(*sides)
            if (n := self._free_input(x)) is not None and n not in self._depends_on(value)
        ]
        if options:
            _, n, value = max(options[:2], key=lambda option: option[:2])
            self.defined[n] = value
            self._guards[self.number(apply("equal", self.inputs[n], value))] = None
        else:
            kept = self._of(condition) != 0
            if kept.sum() < _MIN_SAMPLES:
                raise UnboundedError("too few sizes meet the module's constraints")
            self._inputs = [samples[kept] for samples in self._inputs]
        while True:
            for n, node in enumerate(self._nodes):
                self._values[n] = self._sampled(node.step)
            stale = [n for n, x in self.defined.items() if (self._inputs[n] != self._of(x)).any()]
            if not stale:
                return
            for n in stale:
                self._inputs[n] = self._of(self.defined[n])

    def _equalities(self, condition: Dim) -> Iterator[tuple[Size, Size]]:
        """Those that are false somewhere, and would help to make `condition` true."""
        if isinstance(condition, Size) and not self._of(condition).all():
            op, operands = condition.step
            if op == "equal":
                yield self._nodes[operands[0]], self._nodes[operands[1]]
            elif op in ("maximum", "minimum"):
                for n in operands:
                    yield from self._equalities(self._nodes[n])

    def _solved(self, size: Size, value: Dim) -> Iterator[tuple[Size, Dim]]:
        """What `size`, or a term of it, must be for it to equal `value`."""
        if size.step.op != "add":
            yield size, value
            return
        a, b = (self._nodes[n] for n in size.step.operands)
        for term, rest in ((a, b), (b, a)):
            if rest.step.op == CONSTANT:
                yield from self._solved(term, value - rest)

    def _free_input(self, size: Dim) -> int | None:
        while isinstance(size, Size) and size.step.op == INPUT:
            if (n := size.step.operands[0]) not in self.defined:
                return n
            size = self.defined[n]
        return None

    def _depends_on(self, size: Dim) -> set[int]:
        steps = (self._nodes[n].step for n in self._needed([self.number(size)], self.defined))
        return {step.operands[0] for step in steps if step.op == INPUT}

    def _needed(self, roots: Iterable[int], defined: Mapping[int, Dim]) -> list[int]:
        """The nodes that `roots` are computed from, each after its own."""
        done: dict[int, None] = {}
        pending = list(roots)
        while pending:
            missing = [n for n in self._sources(pending[-1], defined) if n not in done]
            if not missing:
                done[pending.pop()] = None
            pending += missing
        return list(done)

    def _sources(self, number: int, defined: Mapping[int, Dim]) -> Sequence[int]:
        op, operands = self._nodes[number].step
        if op == INPUT and operands[0] in defined:
            return [self.number(defined[operands[0]])]
        return () if op in (INPUT, CONSTANT) else operands

    def label(self, size: Dim) -> int:
        """The static size that stands for `size`."""
        size = self.settled(size)
        if isinstance(size, int):
            if self.extents.varies(size):
                self._avoid(size)
            self._avoided |= {size} - {0}
            return size
        self.require(at_most(1, size))
        factor = int(np.gcd.reduce(self._of(size)))
        key = (self._of(size) // factor).tobytes()
        if key not in self._by_samples:
            unit = size // factor
            self._by_samples[key] = self._add(unit, self._new_prime(self._bound(unit)))
        number = self._by_samples[key]
        self.require(apply("equal", size, self._entries[number] * factor))
        self.label(factor)
        return self.extents.labels[number] * factor

    def name(self, label: int, size: Dim) -> None:
        """Have `label`, which an op's static types call for, stand for `size`."""
        if isinstance(self.settled(size), int):
            self.label(label)
        elif self.extents.varies(label) or any(n % label == 0 for n in self._avoided):
            if not self.is_same(self.size(label), size):
                self._avoid(max(x for x in self.extents.labels if x <= label))
        else:
            self._add(size, label)

    def size(self, label: int) -> Dim:
        """What a static size stands for."""
        number = self.extents.find(label) if self.extents else None
        if number is None:
            return label
        return self._entries[number] * (label // self.extents.labels[number])

    def entry(self, size: Size) -> int:
        """Where the argument of extents holds `size`."""
        return self._entries.index(size) if size in self._entries else self._add(size, 0)

    def _avoid(self, size: int) -> None:
        self._avoided.add(size)
        raise Restart

    def _bound(self, size: Dim) -> int:
        """Samples may miss the greatest value by a little, unless it is an input's."""
        greatest = int(self._of(size).max())
        return greatest if size in self.inputs else greatest + greatest // 16 + 1

    def _new_prime(self, bound: int) -> int:
        return next(
            n
            for n in itertools.count(max(bound, _LEAST_LABEL))
            if is_prime(n)
            and all(abs(n - x) >= _LABEL_GAP and (x % n or not x) for x in self.extents.labels)
            and all(size % n for size in self._avoided)
        )

    def _add(self, size: Dim, label: int) -> int:
        assert isinstance(size, Size)
        bound = min(label, self._bound(size))
        if label:
            self._guards[self.number(at_most(size, bound))] = None
        self._entries.append(size)
        known = self.extents
        self.extents = Extents(0, (*known.labels, label), (*known.bounds, bound))
        return len(self._entries) - 1

    def example(self) -> list[int]:
        """Inputs that meet every guard."""
        return [int(samples[0]) for samples in self._inputs]

    def rule(self, outputs: Iterable[Iterable[Dim]], only_free: bool = False) -> SizeRule:
        """With `only_free`, the rule computes the inputs that are `defined`, and reads none."""
        wanted = [list(map(self.number, each)) for each in (self._entries, *outputs)]
        defined = self.defined if only_free else {}
        guards = [n for n in self._guards if self._nodes[n].step.op != CONSTANT]
        steps: list[Step] = []
        places: dict[int, int] = {}
        for n in self._needed(itertools.chain(guards, *wanted), defined):
            step, sources = self._nodes[n].step, [places[x] for x in self._sources(n, defined)]
            places[n] = sources[0] if step.op == INPUT and sources else len(steps)
            if places[n] == len(steps):
                steps.append(Step(step.op, tuple(sources)) if sources else step)
        guards, extents, *shapes = ([places[n] for n in each] for each in (guards, *wanted))
        return SizeRule(steps, guards, extents, shapes)


def product(sizes: Iterable[Dim]) -> Dim:
    return math.prod(sizes, start=1)
