"""The ways in which a CPU multiplies and adds, by the types in which the operands are stored.

A lane of an operand holds `depth_unit` neighbours along the depth. Every integer row is exact:
none uses a multiply-add that saturates. None uses a bf16 dot product, as those flush subnormals.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from hloom.dialect import native
from hloom.dialect.bindings import Type, llvm
from hloom.dialect.dtypes import BF16, F16, F32, F64, I8, I16, I32, I64, U8, DType
from hloom.dialect.native import Var, multiply_add
from hloom.dialect.target import Target
from hloom.lowering import formulas

MultiplyAdd: TypeAlias = Callable[[Var, Var, Var], Var]


@dataclass(frozen=True)
class Microkernel:
    """
    Attributes:
        multiply_add: Gives `total + left * right`, summed over the depth unit.
        needs: For each vector size in bytes, the features of which any one gives the instruction.
            Empty if every CPU has it.
        is_biased: Whether the instruction wants the other signedness for the left operand. Its top
            bit is then flipped, which adds a constant, and one more row of sums takes that back.
        slots: The time of one `multiply_add`, in FMAs. If above 1 it is several instructions, and
            takes a register for the product.
    """

    name: str
    left: DType
    right: DType
    accumulator: DType
    multiply_add: MultiplyAdd
    depth_unit: int = 1
    needs: tuple[tuple[int, str], ...] = ()
    is_biased: bool = False
    slots: float = 1

    @property
    def widens(self) -> bool:
        """Whether the right operand is converted in registers."""
        return self.depth_unit == 1 and self.right is not self.accumulator

    def lane_type(self, operand: DType) -> Type:
        """The type of one lane's worth of `operand` in memory."""
        if self.depth_unit == 1:
            return formulas.scalar_type(operand)
        return native.int_type(operand.bits * self.depth_unit)

    def runs_on(self, target: Target) -> bool:
        offered = (size == target.vector_bytes and target.has(x) for size, x in self.needs)
        return not self.needs or any(offered)


def _parts(words: Var, bits: int) -> Var:
    count = (words.lanes or 1) * words.bits // bits
    return Var(llvm.bitcast(native.vector_of(native.int_type(bits), count), words.value))


def _pairs(a: Var, b: Var, total: Var) -> Var:
    """In this form LLVM finds the CPU's instruction for it, such as `vpmaddwd` or `vpdpwssd`."""
    products = _parts(a, 16).resize(32) * _parts(b, 16).resize(32)
    even, odd = (products.shuffle(range(first, products.lanes or 0, 2)) for first in range(2))
    return total + (even + odd)


def _quads(intrinsic: str, swapped: bool = False) -> MultiplyAdd:
    def build(a: Var, b: Var, total: Var) -> Var:
        operands = [_parts(x, 8) for x in ((b, a) if swapped else (a, b))]
        name = intrinsic.format(bits=total.bits * (total.lanes or 1))
        return native.intrinsic(name, [total, *operands], total.type)[0]

    return build


def _bytes(
    name: str,
    left: DType,
    right: DType,
    build: MultiplyAdd,
    *needs: tuple[int, str],
    is_biased: bool = False,
) -> Microkernel:
    return Microkernel(f"{left}_{right}_{name}", left, right, I32, build, 4, needs, is_biased)


# NEON would take four instructions and more registers than a tile leaves, against two for `i32`.
_PAIRS = tuple((size, "sse2") for size in (16, 32, 64))
_VNNI = (64, "avx512vnni"), (32, "avx512vnni"), (32, "avxvnni")
_DOTPROD, _I8MM = (16, "dotprod"), (16, "i8mm")
_VPDPBUSD = "llvm.x86.avx512.vpdpbusd.{bits}"
_SDOT, _UDOT, _USDOT = (f"llvm.aarch64.neon.{name}" for name in ("sdot", "udot", "usdot"))

TABLE = (
    *(Microkernel(x.name, x, x, x, multiply_add) for x in (F32, F64)),
    *(Microkernel(f"f32_{x}", F32, x, F32, multiply_add) for x in (BF16, F16, I8, U8)),
    _bytes("vnni", U8, I8, _quads(_VPDPBUSD), *_VNNI),
    _bytes("vnni", I8, U8, _quads(_VPDPBUSD, swapped=True), *_VNNI),
    _bytes("vnni", I8, I8, _quads(_VPDPBUSD), *_VNNI, is_biased=True),
    _bytes("vnni", U8, U8, _quads(_VPDPBUSD, swapped=True), *_VNNI, is_biased=True),
    _bytes("dotprod", I8, I8, _quads(_SDOT), _DOTPROD),
    _bytes("dotprod", U8, U8, _quads(_UDOT), _DOTPROD),
    _bytes("i8mm", U8, I8, _quads(_USDOT), _I8MM),
    _bytes("i8mm", I8, U8, _quads(_USDOT, swapped=True), _I8MM),
    _bytes("dotprod", U8, I8, _quads(_SDOT), _DOTPROD, is_biased=True),
    _bytes("dotprod", I8, U8, _quads(_UDOT), _DOTPROD, is_biased=True),
    # Its addition can go to a port that does not multiply.
    Microkernel("i16_pairs", I16, I16, I32, _pairs, depth_unit=2, needs=_PAIRS, slots=4 / 3),
    Microkernel("i32", I32, I32, I32, multiply_add, slots=3),
    Microkernel("i64", I64, I64, I64, multiply_add, slots=3),
)
_BY_NAME = {row.name: row for row in TABLE}


def named(name: str) -> Microkernel:
    return _BY_NAME[name]


def candidates(left: DType, right: DType, accumulator: DType, target: Target) -> list[Microkernel]:
    """The rows that sum in `accumulator` and lose nothing of these operands.

    There is always one whose operands have the type of the accumulator. Integers wrap alike
    whether they are signed or not.
    """
    return [
        row
        for row in TABLE
        if (row.accumulator.bits, row.accumulator.is_float)
        == (accumulator.bits, accumulator.is_float)
        and _holds(row, row.left, left)
        and _holds(row, row.right, right)
        and row.runs_on(target)
    ]


def _holds(row: Microkernel, held: DType, stored: DType) -> bool:
    if held in (stored, row.accumulator):
        return True
    return row.depth_unit > 1 and stored.is_integer and np.can_cast(stored.numpy, held.numpy)
