"""Scalars and vectors with Python's operators, each of which builds one `arith` op."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from hloom.dialect.bindings import Attribute, Type, Value, arith, ir, llvm

Number: TypeAlias = "Var | int | float"


def int_type(bits: int) -> Type:
    return ir.IntegerType.get_signless(bits)


def i64() -> Type:
    return ir.IntegerType.get_signless(64)


def f32() -> Type:
    return ir.F32Type.get()


def f64() -> Type:
    return ir.F64Type.get()


def ptr() -> Type:
    pointer: Type = llvm.PointerType.get()
    return pointer


def vector_of(element: Type, lanes: int | None) -> Type:
    """A vector type, or the element type itself when `lanes` is None."""
    return element if lanes is None else ir.VectorType.get([lanes], element)


def element_bits(element: Type) -> int:
    return int(element.width)


def const(number: int | float, type_: Type) -> "Var":
    """A scalar or splat constant. Integers wrap to the width of the type."""
    is_vector = isinstance(type_, ir.VectorType)
    element = type_.element_type if is_vector else type_
    if isinstance(element, ir.FloatType):
        attribute = ir.FloatAttr.get(element, float(number))
    else:
        half = 1 << (getattr(element, "width", 64) - 1)
        attribute = ir.IntegerAttr.get(element, (int(number) + half) % (2 * half) - half)
    if is_vector:
        attribute = ir.DenseElementsAttr.get_splat(type_, attribute)
    return build("arith.constant", type_, [], {"value": attribute})


def const_vector(numbers: Sequence[int], element: Type) -> "Var":
    """A constant vector of integers."""
    type_ = vector_of(element, len(numbers))
    array = np.array(numbers, np.int64).astype(
        bool if element.width == 1 else f"i{element.width // 8}"
    )
    attribute = ir.DenseElementsAttr.get(array, type=type_)
    return build("arith.constant", type_, [], {"value": attribute})


def build(
    name: str, type_: Type, operands: list[Value], attributes: dict[str, Attribute] | None = None
) -> "Var":
    """An op with one result. The generated class of an op takes four times as long."""
    return Var(ir.Operation.create(name, [type_], operands, attributes).result, type_)


class Var:
    """An SSA value. Operators on integers are signed; the unsigned forms are methods.

    A Python number on either side becomes a constant of the same type. `==` keeps its Python
    meaning, so equality of values is `eq` and `ne`.
    """

    __slots__ = ("type", "value")

    def __init__(self, value: Value, type_: Type | None = None) -> None:
        self.value: Value = value
        self.type: Type = value.type if type_ is None else type_

    def __bool__(self) -> bool:
        raise TypeError("the value is not known until run time: use select or if_")

    @property
    def lanes(self) -> int | None:
        return int(self.type.shape[0]) if isinstance(self.type, ir.VectorType) else None

    @property
    def element(self) -> Type:
        return self.type.element_type if isinstance(self.type, ir.VectorType) else self.type

    @property
    def bits(self) -> int:
        return element_bits(self.element)

    @property
    def is_float(self) -> bool:
        return isinstance(self.element, ir.FloatType)

    def like(self, number: Number) -> "Var":
        return number if isinstance(number, Var) else const(number, self.type)

    def apply(self, name: str, *others: Number) -> "Var":
        """The op `name`, whose operands and result all have this type."""
        return build(name, self.type, [self.value, *[self.like(other).value for other in others]])

    def _arithmetic(self, on_floats: str, on_integers: str, other: Number) -> "Var":
        name = on_floats if self.is_float else on_integers
        return build(name, self.type, [self.value, self.like(other).value])

    def __add__(self, other: Number) -> "Var":
        return self._arithmetic("arith.addf", "arith.addi", other)

    def __sub__(self, other: Number) -> "Var":
        return self._arithmetic("arith.subf", "arith.subi", other)

    def __mul__(self, other: Number) -> "Var":
        return self._arithmetic("arith.mulf", "arith.muli", other)

    def __truediv__(self, other: Number) -> "Var":
        """Division; on integers it rounds towards zero."""
        return self._arithmetic("arith.divf", "arith.divsi", other)

    def __floordiv__(self, other: Number) -> "Var":
        """Division of integers that are not negative."""
        return self.divui(other)

    def __mod__(self, other: Number) -> "Var":
        """The remainder of integers that are not negative."""
        return self.remui(other)

    def __and__(self, other: Number) -> "Var":
        return self.apply("arith.andi", other)

    def __or__(self, other: Number) -> "Var":
        return self.apply("arith.ori", other)

    def __xor__(self, other: Number) -> "Var":
        return self.apply("arith.xori", other)

    def __lshift__(self, other: Number) -> "Var":
        return self.apply("arith.shli", other)

    def __rshift__(self, other: Number) -> "Var":
        return self.apply("arith.shrsi", other)

    def __radd__(self, other: Number) -> "Var":
        return self + other

    def __rmul__(self, other: Number) -> "Var":
        return self * other

    def __rsub__(self, other: Number) -> "Var":
        return self.like(other) - self

    def __rtruediv__(self, other: Number) -> "Var":
        return self.like(other) / self

    def __neg__(self) -> "Var":
        return self.apply("arith.negf") if self.is_float else 0 - self

    def __invert__(self) -> "Var":
        return self ^ -1

    def __abs__(self) -> "Var":
        return self.apply("math.absf" if self.is_float else "math.absi")

    def shrui(self, other: Number) -> "Var":
        return self.apply("arith.shrui", other)

    def divui(self, other: Number) -> "Var":
        return self.apply("arith.divui", other)

    def remui(self, other: Number) -> "Var":
        return self.apply("arith.remui", other)

    def min(self, other: Number) -> "Var":
        """The lesser; of floats, `other` if either is NaN, which is one instruction on x86."""
        if not self.is_float:
            return self.apply("arith.minsi", other)
        other = self.like(other)
        return select(self < other, self, other)

    def max(self, other: Number) -> "Var":
        """The greater; of floats, `other` if either is NaN, which is one instruction on x86."""
        if not self.is_float:
            return self.apply("arith.maxsi", other)
        other = self.like(other)
        return select(self > other, self, other)

    def _compare(self, on_floats: int, on_integers: int, other: Number) -> "Var":
        name, predicate = (
            ("arith.cmpf", on_floats) if self.is_float else ("arith.cmpi", on_integers)
        )
        attributes = {"predicate": ir.IntegerAttr.get(i64(), int(predicate))}
        operands = [self.value, self.like(other).value]
        return build(name, vector_of(int_type(1), self.lanes), operands, attributes)

    def __lt__(self, other: Number) -> "Var":
        return self._compare(arith.CmpFPredicate.OLT, arith.CmpIPredicate.slt, other)

    def __le__(self, other: Number) -> "Var":
        return self._compare(arith.CmpFPredicate.OLE, arith.CmpIPredicate.sle, other)

    def __gt__(self, other: Number) -> "Var":
        return self._compare(arith.CmpFPredicate.OGT, arith.CmpIPredicate.sgt, other)

    def __ge__(self, other: Number) -> "Var":
        return self._compare(arith.CmpFPredicate.OGE, arith.CmpIPredicate.sge, other)

    def eq(self, other: Number) -> "Var":
        return self._compare(arith.CmpFPredicate.OEQ, arith.CmpIPredicate.eq, other)

    def ne(self, other: Number) -> "Var":
        return self._compare(arith.CmpFPredicate.UNE, arith.CmpIPredicate.ne, other)

    def ult(self, other: Number) -> "Var":
        return self._compare(arith.CmpFPredicate.ULT, arith.CmpIPredicate.ult, other)

    def ule(self, other: Number) -> "Var":
        return self._compare(arith.CmpFPredicate.ULE, arith.CmpIPredicate.ule, other)

    def is_nan(self) -> "Var":
        return Var(arith.cmpf(arith.CmpFPredicate.UNO, self.value, self.value))

    def cast(self, name: str, element: Type) -> "Var":
        """The conversion op `name` to another element type, lane by lane."""
        return build(name, vector_of(element, self.lanes), [self.value])

    def bitcast(self, element: Type) -> "Var":
        return self if element == self.element else self.cast("arith.bitcast", element)

    def to_bits(self) -> "Var":
        return self.bitcast(int_type(self.bits))

    def resize(self, bits: int, signed: bool = True) -> "Var":
        """An integer, extended or truncated to `bits`."""
        if bits == self.bits:
            return self
        extend = "arith.extsi" if signed else "arith.extui"
        return self.cast(extend if bits > self.bits else "arith.trunci", int_type(bits))

    def copysign(self, sign: "Var") -> "Var":
        return self.apply("math.copysign", sign)

    def lane(self, position: int) -> "Var":
        """One lane of a vector. A scalar stands for every lane."""
        if self.lanes is None:
            return self
        attributes = {"static_position": ir.DenseI64ArrayAttr.get([position])}
        return build("vector.extract", self.element, [self.value], attributes)

    def shuffle(self, positions: Sequence[int], other: "Var | None" = None) -> "Var":
        """The lanes at `positions` of this vector followed by `other`; -1 is any value."""
        mask = list(positions)
        if mask == list(range(self.lanes or 0)):
            return self
        operands = [self.value, (self if other is None else other).value]
        type_ = vector_of(self.element, len(mask))
        return build("vector.shuffle", type_, operands, {"mask": ir.DenseI64ArrayAttr.get(mask)})

    def any(self) -> "Var":
        """Whether any lane of a mask is set."""
        if self.lanes is None:
            return self
        return build("llvm.intr.vector.reduce.or", self.element, [self.value])


def splat(x: Var, lanes: int | None) -> Var:
    """`x` in every lane. A vector is returned as it is."""
    if lanes is None or x.lanes is not None:
        return x
    return build("vector.broadcast", vector_of(x.type, lanes), [x.value])


def select(condition: Var, on_true: Number, on_false: Number) -> Var:
    """`arith.select`. At least one of the choices must be a `Var`."""
    model = on_true if isinstance(on_true, Var) else on_false
    assert isinstance(model, Var)
    operands = [condition.value, model.like(on_true).value, model.like(on_false).value]
    return build("arith.select", model.type, operands)


def fma(a: Var, b: Number, c: Number) -> Var:
    """`a * b + c` with one rounding."""
    return a.apply("math.fma", b, c)


def multiply_add(a: Var, b: Number, c: Var) -> Var:
    """`a * b + c`, with one rounding on a CPU that has the instruction."""
    return a.apply("llvm.intr.fmuladd", b, c) if a.is_float else c + a * b
