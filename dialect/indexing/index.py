"""Symbolic indices. Their form tells how a vector reads memory, and their range which tests pass.

An index is a sum of multiples of atoms, a constant, and a constant offset for each lane. The only
atom that is not a run-time value is a quotient; a remainder is `e - c * (e // c)`, so that the
pieces of a reshaped index cancel when a row-major address sums them again.
"""

import functools
import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeAlias

from hloom.dialect import native
from hloom.dialect.locks import cached_property
from hloom.dialect.native import Var

_serials = itertools.count()


class Symbol:
    """A run-time integer from `low` to `high`: an i64, or a vector with one for each lane."""

    def __init__(self, var: Var | None, low: int, high: int) -> None:
        self.var = var
        self.bounds = (low, high)
        self.width = None if var is None else var.lanes
        self.key: Any = (0, next(_serials))


class Quotient:
    """`numerator // divisor`, of a numerator that is never negative."""

    def __init__(self, numerator: "Index", divisor: int) -> None:
        self.numerator = numerator
        self.divisor = divisor
        self.bounds = (numerator.bounds[0] // divisor, numerator.bounds[1] // divisor)
        self.width = numerator.width
        self.key: Any = (1, divisor, numerator.key)


Atom: TypeAlias = Symbol | Quotient
Term: TypeAlias = tuple[Atom, int]


class Index:
    """
    Attributes:
        lanes: The offset of each lane, the first being zero; empty if all are.
    """

    def __init__(self, constant: int = 0, terms: Sequence[Term] = (), lanes: Sequence[int] = ()):
        self.lanes: tuple[int, ...] = ()
        if lanes:
            first = lanes[0]
            constant += first
            if lanes.count(first) < len(lanes):
                self.lanes = tuple([x - first for x in lanes] if first else lanes)
        self.constant = constant
        self.terms = tuple(terms)

    @cached_property
    def key(self) -> Any:
        return tuple([(atom.key, n) for atom, n in self.terms]), self.constant, self.lanes

    @classmethod
    def of(cls, var: Var, low: int, high: int) -> "Index":
        return cls(low) if low == high else cls(0, [(Symbol(var, low, high), 1)])

    @classmethod
    def unknown(cls, low: int, high: int) -> "Index":
        """An index to reason about, which cannot be built."""
        return cls(low) if low == high else cls(0, [(Symbol(None, low, high), 1)])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Index) and self.key == other.key

    def __hash__(self) -> int:
        return hash(self.key)

    def __add__(self, other: "Index | int") -> "Index":
        if isinstance(other, int):
            return Index(self.constant + other, self.terms, self.lanes) if other else self
        if other.is_constant:
            return self + other.constant
        if self.is_constant:
            return other + self.constant
        lanes = self.lanes or other.lanes
        if self.lanes and other.lanes:
            lanes = tuple([a + b for a, b in zip(self.lanes, other.lanes, strict=True)])
        terms = self.terms or other.terms
        if self.terms and other.terms:
            sums: dict[Any, Term] = {atom.key: (atom, n) for atom, n in self.terms}
            for atom, n in other.terms:
                sums[atom.key] = (atom, n + sums.get(atom.key, (atom, 0))[1])
            terms = tuple(sums[key] for key in sorted(sums) if sums[key][1])
        return Index(self.constant + other.constant, terms, lanes)

    def __mul__(self, factor: int) -> "Index":
        if factor in (0, 1):
            return self if factor else Index()
        terms = [(atom, n * factor) for atom, n in self.terms]
        return Index(self.constant * factor, terms, [x * factor for x in self.lanes])

    def __sub__(self, other: "Index | int") -> "Index":
        return self + other * -1

    def __mod__(self, divisor: int) -> "Index":
        return self - self // divisor * divisor

    def __floordiv__(self, divisor: int) -> "Index":
        if divisor == 1:
            return self
        # Where this is `step * coarse + fine`, and no lane of `fine` crosses a multiple of `step`,
        # `fine` adds a constant to the quotient.
        steps = {math.gcd(n, divisor) for _, n in self.terms} | {divisor}
        for step in sorted(steps - {1}, reverse=True):
            coarse, fine = self._split(step)
            low, high = Index(0, fine.terms).bounds
            offsets = [fine.constant + x for x in fine.lanes or [0]]
            if all((low + x) // step == (high + x) // step for x in offsets):
                carried = Index(lanes=[(low + x) // step for x in offsets])
                return (coarse + carried) // (divisor // step)
        whole, rest = self._split(divisor)
        if len(rest.terms) == 1 and not rest.lanes:
            ((atom, n),) = rest.terms
            if n == 1 and isinstance(atom, Quotient):
                numerator = atom.numerator + rest.constant * atom.divisor
                return whole + numerator // (atom.divisor * divisor)
        shift = rest.bounds[0] // divisor
        if shift == rest.bounds[1] // divisor:
            return whole + shift
        return whole + Index(shift, [(Quotient(rest - shift * divisor, divisor), 1)])

    def _split(self, step: int) -> tuple["Index", "Index"]:
        coarse = [(atom, n // step) for atom, n in self.terms if n % step == 0]
        fine = [(atom, n) for atom, n in self.terms if n % step]
        return Index(0, coarse), Index(self.constant, fine, self.lanes)

    def at_most(self, limit: "Index | int") -> "Index":
        """The lesser of two indices that are the same in all lanes."""
        other = Index(limit) if isinstance(limit, int) else limit
        (low, high), (least, most) = self.bounds, other.bounds
        if high <= least:
            return self
        return Index.of(self.build().min(other.build()), min(low, least), min(high, most))

    @cached_property
    def bounds(self) -> tuple[int, int]:
        """The least and the greatest value that any lane can have."""
        low = self.constant + min(self.lanes, default=0)
        high = self.constant + max(self.lanes, default=0)
        for atom, n in self.terms:
            ends = (n * atom.bounds[0], n * atom.bounds[1])
            low, high = low + min(ends), high + max(ends)
        for atom, n in self.terms:
            if isinstance(atom, Quotient) and n % atom.divisor == 0:
                times = -n // atom.divisor
                rest = self - (atom.numerator - Index(0, [(atom, atom.divisor)])) * times
                if len(rest.terms) < len(self.terms):
                    reach = times * (atom.divisor - 1)
                    low = max(low, rest.bounds[0] + min(0, reach))
                    return low, min(high, rest.bounds[1] + max(0, reach))
        return low, high

    @cached_property
    def size(self) -> int:
        """How many terms it has, with those inside quotients."""
        return len(self.terms) + sum(numerator.size for numerator in self._numerators())

    @cached_property
    def width(self) -> int | None:
        """The number of lanes, or None if all lanes have the same value."""
        return (
            len(self.lanes) or max([atom.width or 0 for atom, _ in self.terms], default=0) or None
        )

    @property
    def is_scattered(self) -> bool:
        """Whether the distances between lanes are unknown until run time."""
        return any(atom.width for atom, _ in self.terms)

    @property
    def is_constant(self) -> bool:
        return not self.terms and not self.lanes

    @property
    def uniform_part(self) -> "Index":
        return Index(self.constant, [term for term in self.terms if not term[0].width])

    def coefficient(self, symbol: "Index") -> int:
        """How much this grows with an index made by `Index.of`, quotients aside."""
        return next((n for atom, n in self.terms if symbol.terms and atom is symbol.terms[0][0]), 0)

    def divides(self, symbol: "Index") -> bool:
        """Whether an index made by `Index.of` occurs inside a quotient."""
        return any(
            numerator.coefficient(symbol) or numerator.divides(symbol)
            for numerator in self._numerators()
        )

    def moves(self, symbol: "Index") -> bool:
        return bool(self.coefficient(symbol)) or self.divides(symbol)

    def slope(self, symbol: "Index") -> float:
        """How much this grows with an index made by `Index.of`, on average."""
        inner = (
            n * x.numerator.slope(symbol) / x.divisor
            for x, n in self.terms
            if isinstance(x, Quotient)
        )
        return self.coefficient(symbol) + sum(inner)

    def quotients(self, symbol: "Index") -> Iterator[Quotient]:
        """Those in which an index made by `Index.of` occurs, however deep they lie."""
        for atom, _ in self.terms:
            if isinstance(atom, Quotient) and atom.numerator.moves(symbol):
                yield atom
                yield from atom.numerator.quotients(symbol)

    def is_function_of(self, symbols: Sequence["Index"]) -> bool:
        """Whether `symbols` decide this alone. One read from data may change with any of them."""
        known = {atom for symbol in symbols for atom, _ in symbol.terms}
        return all(
            atom.numerator.is_function_of(symbols) if isinstance(atom, Quotient) else atom in known
            for atom, _ in self.terms
        )

    def _numerators(self) -> Iterator["Index"]:
        return (atom.numerator for atom, _ in self.terms if isinstance(atom, Quotient))

    def take(self, lanes: Sequence[int]) -> "Index":
        """Some of the lanes of an index that is not scattered."""
        if not self.lanes:
            return self
        return Index(self.constant, self.terms, [self.lanes[lane] for lane in lanes])

    def build(self, bits: int = 64) -> Var:
        """Compute it, wrapping at `bits`. Scalars are summed before they are spread over lanes."""
        type_ = native.int_type(bits)
        parts = [native.const(self.constant, type_)] if self.constant or self.is_constant else []
        for atom, n in sorted(self.terms, key=lambda term: bool(term[0].width)):
            term = _build_atom(atom).resize(bits)
            parts.append(term if n == 1 else term * n)
        if self.lanes:
            parts.append(native.const_vector(self.lanes, type_))
        return functools.reduce(lambda total, x: native.splat(total, x.lanes) + x, parts)

    def build_narrow(self) -> Var:
        """Compute it, a vector in 32 bits if every value fits."""
        low, high = self.bounds
        return self.build(32 if self.width and low >= -(2**31) and high < 2**31 - 1 else 64)


def _build_atom(atom: Atom) -> Var:
    if isinstance(atom, Symbol):
        assert atom.var is not None
        return atom.var
    return atom.numerator.build_narrow() // atom.divisor


def linearize(index: Iterable[Index], strides: Iterable[int]) -> Index:
    total = Index()
    for i, stride in zip(index, strides, strict=True):
        total += i * stride
    return total


def row_major(shape: Sequence[int]) -> list[int]:
    return [math.prod(shape[d + 1 :]) for d in range(len(shape))]


def delinearize(flat: Index, shape: Sequence[int]) -> list[Index]:
    index = []
    for size in reversed(shape[1:]):
        index.append(flat % size)
        flat //= size
    return [flat, *reversed(index)] if shape else []


def reshape(index: Sequence[Index], source: Sequence[int], shape: Sequence[int]) -> list[Index]:
    """The index in `shape` of the element that has `index` in `source`."""
    if tuple(source) == tuple(shape):
        return list(index)
    return delinearize(linearize(index, row_major(source)), shape)
