"""Programs that fit a pattern, with what the pattern leaves open drawn at random."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from hloom.checking import inputs
from hloom.dialect import dtypes, folding, graph, hlo, traits, views
from hloom.dialect.bindings import Module, Value, func, ir
from hloom.dialect.dtypes import DType
from hloom.dialect.graph import Shape
from hloom.dialect.patterns import core, idioms, leaves, ops

T = TypeVar("T")

NAME = "from_pattern"
_SHAPE = (64, 64)
# For ops that name dimensions. Transposes of a matrix commute, and equal sizes hide a mix-up.
_OTHER_SHAPES = ((16, 16, 16), (8, 16, 32), (64, 1, 64))
_MAX_ALTERNATIVES = 256
_MOVEMENT = ("broadcast_in_dim", "concatenate", "pad", "reshape", "reverse", "slice", "transpose")
_BUILDABLE = {name.removeprefix("stablehlo.") for name in traits.ELEMENTWISE} - {"reduce_precision"}
_BUILDABLE |= {*_MOVEMENT, "constant", "iota"}
_UNARY = {"abs", "bitcast_convert", "convert", "negate", "not", *_MOVEMENT} - {"concatenate", "pad"}


@dataclass(frozen=True)
class Term:
    """A pattern with no alternatives.

    Attributes:
        kind: The short name of an op, or "argument", "splat", "array" or "square".
        names: The captures that stand for this value.
        number: The element of a splat, if the pattern fixes it.
        directions: Those that a comparison may have.
    """

    kind: str
    operands: tuple["Term", ...] = ()
    names: tuple[str, ...] = ()
    number: complex | None = None
    directions: tuple[str, ...] = ("EQ", "NE", "LT", "LE", "GT", "GE")


def alternatives(pattern: core.Pattern) -> list[Term]:
    """The forms of `pattern` that can be built. Predicates are left for the matcher to apply."""
    match pattern:
        case core.Either():
            return alternatives(pattern.first) + alternatives(pattern.second)
        case core.Both():
            sides = itertools.product(alternatives(pattern.first), alternatives(pattern.second))
            return [replace(max(a, b, key=_detail), names=a.names + b.names) for a, b in sides]
        case ops.Comparison():
            terms = alternatives(pattern.pattern)
            return [replace(term, directions=pattern.directions) for term in terms]
        case core.Where():
            return alternatives(pattern.pattern)
        case leaves.Splat():
            return [Term("splat", number=number) for number in pattern.numbers]
        case leaves.Constant():
            kind = "array" if pattern.read is folding.elements else "splat"
            return [Term(kind, names=(pattern.name,))]
        case core.Capture():
            return [Term("argument", names=(pattern.name,))]
        case idioms.SelfProduct():
            return [Term("square", (factor,)) for factor in alternatives(pattern.factor)]
        case core.OpPattern():
            kinds = sorted({root.removeprefix("stablehlo.") for root in pattern.roots} & _BUILDABLE)
            forms = itertools.product(*map(alternatives, pattern.operands))
            return [
                Term(kind, _completed(kind, operands) if pattern.open_ended else operands)
                for operands in itertools.islice(forms, _MAX_ALTERNATIVES)
                for kind in kinds
            ]
    return [Term("argument")]


def _detail(term: Term) -> tuple[int, bool]:
    return len(term.operands), term.kind != "argument"


def _names_dimensions(term: Term) -> bool:
    return term.kind in (*_MOVEMENT, "iota") or any(map(_names_dimensions, term.operands))


def _completed(kind: str, operands: tuple[Term, ...]) -> tuple[Term, ...]:
    """`operands`, and arguments for those that `...` stands for."""
    arity = 3 if kind in ("select", "clamp") else 2
    builder = getattr(hlo, kind, None)
    if kind in _UNARY or (builder and builder.__code__.co_argcount == 1):
        arity = 1
    return operands + (Term("argument"),) * (arity - len(operands))


class Builder:
    """Builds one program around the element type `dtype`.

    Attributes:
        has_chosen: Whether another builder could make another program of the same term.
        open_constants: How many constants it has built whose value the term leaves open.
    """

    def __init__(
        self, dtype: DType, well_scaled: bool, rng: np.random.Generator, edges: Mapping[int, int]
    ) -> None:
        """`edges` maps the number of an open constant to a position in `inputs.edges`."""
        self.has_chosen, self.open_constants, self._edges = False, 0, edges
        self._dtype, self._well_scaled, self._rng = dtype, well_scaled, rng
        self._bound: dict[str, Value] = {}
        self._module = ir.Module.create()
        with ir.InsertionPoint(self._module.body):
            self._function = func.FuncOp(NAME, ([], [])).operation
        self._block = self._function.regions[0].blocks.append()

    def program(self, term: Term) -> Module | None:
        """A module with the function `NAME`; None if the types that were drawn are invalid."""
        shape = self._choose([_SHAPE, *_OTHER_SHAPES]) if _names_dimensions(term) else _SHAPE
        try:
            with ir.InsertionPoint(self._block):
                func.ReturnOp([self._value(term, self._dtype, shape)])
            graph.update_function_type(self._function)
            self._module.operation.verify()
        except (ir.MLIRError, ValueError, TypeError, OverflowError):
            return None
        return self._module

    def _choose(self, choices: Sequence[T]) -> T:
        self.has_chosen = True
        return choices[int(self._rng.integers(len(choices)))]

    def _value(self, term: Term, dtype: DType, shape: Shape) -> Value:
        """A value of `term`, of the given type unless the term dictates another."""
        for name in term.names:
            if name in self._bound:
                return self._bound[name]
        if term.kind == "argument":
            value: Value = self._block.add_argument(dtype.tensor(shape), self._function.location)
        elif term.kind in ("splat", "array", "constant"):
            value = self._constant(term, dtype, shape)
        elif term.kind == "iota":
            value = hlo.iota(shape, self._choose(range(len(shape))), dtype)
        elif term.kind in _MOVEMENT:
            value = self._movement(term, dtype, shape)
        else:
            value = self._elementwise(term, dtype, shape)
        self._bound.update(dict.fromkeys(term.names, value))
        return value

    def _constant(self, term: Term, dtype: DType, shape: Shape) -> Value:
        if term.number is not None:
            with np.errstate(all="ignore"):
                return hlo.full(shape, np.array(term.number).astype(dtype.numpy)[()], dtype)
        self.has_chosen = True
        edge = self._edges.get(self.open_constants)
        self.open_constants += 1
        if edge is not None:
            return hlo.full(shape, inputs.edges(dtype).take(edge, mode="wrap"), dtype)
        is_array = term.kind == "array" or (term.kind == "constant" and self._choose([0, 1]))
        drawn = shape if is_array else (1,)
        if self._well_scaled:
            elements = inputs.scaled(dtype, drawn, self._rng, signs=True)
        else:
            elements = inputs.mixed(dtype, drawn, self._rng)
        return hlo.constant(elements) if is_array else hlo.full(shape, elements[0], dtype)

    def _alike(self, terms: Sequence[Term], dtype: DType, shape: Shape) -> list[Value]:
        """Values of one type. Ops come first, since leaves can take the type that they give."""
        values = {}
        for i in sorted(range(len(terms)), key=lambda i: not terms[i].operands):
            values[i] = self._value(terms[i], dtype, shape)
            dtype = graph.dtype(values[i])
        return [values[i] for i in range(len(terms))]

    def _elementwise(self, term: Term, dtype: DType, shape: Shape) -> Value:
        kind, terms = term.kind, term.operands
        if kind == "select":
            pred = self._value(terms[0], dtypes.BOOL, shape)
            return hlo.select(pred, *self._alike(terms[1:], dtype, shape))
        if kind in ("convert", "bitcast_convert"):
            others = [
                d for d in dtypes.DTYPES.values() if kind == "convert" or d.bits == dtype.bits
            ]
            source = self._choose([self._dtype, self._choose(others)])
            operands = self._alike(terms, source, shape)
            return hlo.create(kind, operands, [dtype.tensor(shape)]).result
        operands = self._alike(
            terms, self._dtype if kind in ("compare", "is_finite") else dtype, shape
        )
        if kind == "compare":
            direction = self._choose(term.directions)
            total = graph.dtype(operands[0]).is_float and self._choose([False, False, True])
            return hlo.compare(direction, operands[0], operands[1], total and not self._well_scaled)
        if kind == "square":
            return hlo.multiply(operands[0], operands[0])
        result: Value = (getattr(hlo, kind, None) or getattr(hlo, f"{kind}_"))(*operands)
        return result

    def _movement(self, term: Term, dtype: DType, shape: Shape) -> Value:
        def operand(of: Sequence[int], position: int = 0) -> Value:
            return self._value(term.operands[position], dtype, tuple(of))

        order = self._choose(list(itertools.permutations(range(len(shape)))))
        some = order[: self._choose(range(len(shape) + 1))]
        low, high = ([self._choose([0, 0, 1, 3]) for _ in shape] for _ in range(2))
        steps = [self._choose([1, 2]) if d in order[:1] else 1 for d in range(len(shape))]
        match term.kind:
            case "transpose":
                return hlo.transpose(operand([shape[d] for d in views.inverse(order)]), order)
            case "reverse":
                return hlo.reverse(operand(shape), some)
            case "broadcast_in_dim":
                x = operand([self._choose([shape[d], shape[d], shape[d], 1]) for d in some])
                return hlo.create(
                    term.kind,
                    [x],
                    [graph.dtype(x).tensor(shape)],
                    {"broadcast_dimensions": graph.array_attribute(some)},
                ).result
            case "reshape":
                x = operand(self._choose([shape, (1, *shape), (int(np.prod(shape)),)]))
                return hlo.create(term.kind, [x], [graph.dtype(x).tensor(shape)]).result
            case "slice":
                limits = (low + np.multiply(shape, steps)).tolist()
                return hlo.slice_(operand(np.add(limits, high).tolist()), low, limits, steps)
            case "pad":
                low = [width * self._choose([1, 1, -1]) for width in low]
                room = np.subtract(shape, low)
                inner = np.maximum((room - high) // steps, 1)
                # The high edge takes up what is left, and may so be negative too.
                high = (room - (inner - 1) * steps - 1).tolist()
                gaps = [step - 1 for step in steps]
                return hlo.pad(operand(inner.tolist()), operand((), 1), low, high, gaps)
        axis, count = self._choose(range(len(shape))), len(term.operands)
        sizes = [(shape[axis] + i) // count for i in range(count)]
        parts = [operand((*shape[:axis], n, *shape[axis + 1 :]), i) for i, n in enumerate(sizes)]
        return hlo.concatenate(parts, axis)
