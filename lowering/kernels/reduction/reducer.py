"""How a reduction folds vectors of elements into a state, and what the state amounts to."""

from collections.abc import Callable, Sequence

import numpy as np

from hloom.dialect import graph, native
from hloom.dialect.bindings import Operation
from hloom.dialect.dtypes import DType
from hloom.dialect.indexing.index import Index
from hloom.dialect.native import Var
from hloom.dialect.target import Target
from hloom.lowering import formulas
from hloom.lowering.anchors.generic import is_float_extremum, monoids
from hloom.lowering.to_linalg.reductions import REDUCER, SELECTION
from hloom.lowering.vectorize import shuffles
from hloom.lowering.vectorize.evaluator import Evaluator
from hloom.transforms import reducers

Values = Sequence[Var]


class Reducer:
    """A reducer of which nothing is known. It sees its init value, then each element in order.

    Attributes:
        rounds: Whether error grows with the length of a chain of steps.
    """

    rounds = False

    def __init__(self, generic: Operation, evaluator: Callable[[], Evaluator]) -> None:
        self._generic = generic
        self._evaluator = evaluator
        self.count = len(generic.results)

    def _inits(self) -> list[Var]:
        tensors = list(self._generic.operands)[-self.count :]
        return [self._evaluator().read(x, [Index()] * graph.rank(x)) for x in tensors]

    def _body(self, totals: Values, elements: Values) -> list[Var]:
        block = graph.body(self._generic)
        unused = [native.const(0, x.type) for x in block.arguments[self.count : -self.count]]
        results = self._evaluator().call(block, [*elements, *unused, *totals])
        lanes = next((x.lanes for x in (*totals, *elements) if x.lanes), None)
        return [native.splat(x, lanes) for x in results]

    def neutral(self) -> list[Var]:
        """Elements that change nothing."""
        return self._inits()

    def start(self) -> list[Var]:
        return self.neutral()

    def step(self, state: Values, elements: Values) -> list[Var]:
        return self._body(state, elements)

    def merge(self, first: Values, second: Values) -> list[Var]:
        return self._body(first, second)

    def total(self, state: Values) -> list[Var]:
        return list(state)

    def finish(self, totals: Values) -> list[Var]:
        """The results, given the fold of all elements."""
        return list(totals)

    def of_totals(self) -> "Reducer":
        """The reducer whose elements are totals of this one."""
        return self


class Monoids(Reducer):
    """Each result has an identity, so the init value is used once, whatever it is."""

    def __init__(self, generic: Operation, evaluator: Callable[[], Evaluator]) -> None:
        super().__init__(generic, evaluator)
        self._monoids = monoids(generic)
        self.rounds = any(monoid == "add" and t.is_float for monoid, t in self._monoids)

    def neutral(self) -> list[Var]:
        return [formulas.scalar_constant(reducers.identity(*m), m[1]) for m in self._monoids]

    def finish(self, totals: Values) -> list[Var]:
        return self._body(self._inits(), totals)


class FloatExtremum(Monoids):
    """A float maximum or minimum in three integer instructions a step, NaN and -0 included.

    Among floats that are not negative, the greatest has the greatest bits as a signed integer.
    Among negative ones it has the least, and adding the mantissa mask wraps just the negative NaNs
    around to below all else. A minimum is a maximum with the signs flipped.
    """

    @property
    def _dtype(self) -> DType:
        return self._monoids[0][1]

    @property
    def _mantissa(self) -> int:
        infinity = np.array(np.inf, self._dtype.numpy).view(f"u{self._dtype.bytes}")
        return (1 << (self._dtype.bits - 1)) - 1 - int(infinity)

    def _flip(self, bits: Var) -> Var:
        return bits if self._monoids[0][0] == "maximum" else bits ^ (1 << (bits.bits - 1))

    def _lift(self, elements: Values) -> list[Var]:
        bits = self._flip(elements[0].to_bits())
        return [bits, bits + self._mantissa]

    def start(self) -> list[Var]:
        return self._lift(self.neutral())

    def step(self, state: Values, elements: Values) -> list[Var]:
        return self.merge(state, self._lift(elements))

    def merge(self, first: Values, second: Values) -> list[Var]:
        return [first[0].max(second[0]), first[1].apply("arith.minui", second[1])]

    def total(self, state: Values) -> list[Var]:
        greatest, least = state
        is_negative = (greatest < 0) | least.ult(self._mantissa)
        bits = native.select(is_negative, least - self._mantissa, greatest)
        return [self._flip(bits).bitcast(formulas.scalar_type(self._dtype))]


class Selection(Reducer):
    """Argmax and its kin. The init value does no harm however often it is seen."""

    def __init__(
        self, generic: Operation, evaluator: Callable[[], Evaluator], target: Target
    ) -> None:
        super().__init__(generic, evaluator)
        self._target = target

    def step(self, state: Values, elements: Values) -> list[Var]:
        """A register at a time, or LLVM would pack the masks into bytes to combine them."""
        lanes, register = state[0].lanes or 1, self._target.lanes(4)
        if lanes <= register or lanes % register:
            return self._body(state, elements)
        pieces = zip(*(shuffles.split(x, register) for x in (*state, *elements)), strict=True)
        results = [self._body(piece[:2], piece[2:]) for piece in pieces]
        return list(map(shuffles.concatenate, zip(*results, strict=True)))

    def merge(self, first: Values, second: Values) -> list[Var]:
        # Of two NaNs the reducer keeps the one that comes first, so that must be the lower index.
        is_ordered = first[1].ule(second[1])
        pairs = list(zip(first, second, strict=True))
        return self._body(
            [native.select(is_ordered, a, b) for a, b in pairs],
            [native.select(is_ordered, b, a) for a, b in pairs],
        )


class SumOfProducts(Reducer):
    """A contraction. With one element instead of two, it is a plain sum."""

    def __init__(
        self, generic: Operation, evaluator: Callable[[], Evaluator], count: int = 2
    ) -> None:
        super().__init__(generic, evaluator)
        self._element = generic.results[0].type.element_type
        self.count = count
        self.rounds = self._element in (native.f32(), native.f64())

    def neutral(self) -> list[Var]:
        return self.start() * self.count

    def start(self) -> list[Var]:
        return [native.const(0, self._element)]

    def step(self, state: Values, elements: Values) -> list[Var]:
        if self.count == 1:
            return self.merge(state, elements)
        return [native.multiply_add(elements[0], elements[1], state[0])]

    def merge(self, first: Values, second: Values) -> list[Var]:
        return [first[0] + second[0]]

    def of_totals(self) -> Reducer:
        return SumOfProducts(self._generic, self._evaluator, 1)


def of_reduction(generic: Operation, evaluator: Callable[[], Evaluator], target: Target) -> Reducer:
    if REDUCER not in generic.attributes:
        return Reducer(generic, evaluator)
    if generic.attributes[REDUCER][0].value == SELECTION:
        return Selection(generic, evaluator, target)
    return (FloatExtremum if is_float_extremum(generic) else Monoids)(generic, evaluator)
