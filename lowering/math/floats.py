"""The layout of f32 and f64, and the steps that several functions share."""

from collections.abc import Callable, Sequence

import numpy as np

from hloom.dialect.bindings import llvm
from hloom.dialect.native import Number, Var, build, f32, f64, fma, if_, int_type, while_


def mantissa_bits(x: Var) -> int:
    return 23 if x.bits == 32 else 52


def exponent_bias(x: Var) -> int:
    return 127 if x.bits == 32 else 1023


def smallest_normal(x: Var) -> float:
    return 2.0 ** (1 - exponent_bias(x))


def bits_of(number: float, like: Var) -> int:
    """The bits of `number` in the float type of `like`."""
    return int(np.array(number, f"f{like.bits // 8}").view(f"i{like.bits // 8}"))


def from_bits(bits: Var) -> Var:
    return bits.bitcast(f32() if bits.bits == 32 else f64())


def shifter(x: Var) -> float:
    """Adding this rounds a small float to an integer, and leaves that in the low bits."""
    return 1.5 * 2.0 ** mantissa_bits(x)


def nearest_integer(x: Var, factor: float, bias: int = 0) -> tuple[Var, Var]:
    """For `n = round(x * factor)`, a float with `n + bias` in its low bits, and `n`."""
    offset = x.like(shifter(x) + bias)
    shifted = fma(x, factor, offset)
    return shifted, shifted - offset


def power_of_two(shifted: Var) -> Var:
    """`2^n`, given a float with `n` plus the exponent bias in its low bits."""
    return from_bits(shifted.to_bits() << mantissa_bits(shifted))


def clamp(x: Var, low: float, high: float) -> Var:
    """`x` within the bounds. NaN stays NaN."""
    return x.like(high).min(x.like(low).max(x))


def horner(x: Var, coefficients: Sequence[Number]) -> Var:
    """The polynomial with these coefficients, lowest degree first."""
    result = x.like(coefficients[-1])
    for coefficient in reversed(coefficients[:-1]):
        result = fma(result, x, coefficient)
    return result


def amend(rare: Var, usual: Sequence[Var], general: Callable[[], Sequence[Var]]) -> list[Var]:
    """`usual`, or `general()` when any lane is `rare`.

    `general` must give the bits of `usual` in the other lanes, so that no lane's result depends on
    its neighbours.
    """
    return if_(_unlikely(rare.any()), general, lambda: usual, [x.type for x in usual])


def amend_by_libm(rare: Var, usual: Var, name: str, *operands: Var) -> Var:
    """`usual`, with each `rare` lane from the scalar op `name`, which becomes a call of libm."""
    if usual.lanes is None:
        return amend(rare, [usual], lambda: [operands[0].apply(name, *operands[1:])])[0]

    def replace_lowest(pending: Var, result: Var) -> list[Var]:
        lane = pending.apply("math.cttz").resize(64, signed=False).value
        x, *others = (build("llvm.extractelement", v.element, [v.value, lane]) for v in operands)
        inserted = build(
            "llvm.insertelement", result.type, [result.value, x.apply(name, *others).value, lane]
        )
        return [pending & (pending - 1), inserted]

    lanes = Var(llvm.bitcast(int_type(usual.lanes), rare.value))
    return while_(lambda pending, _: _unlikely(pending.ne(0)), replace_lowest, [lanes, usual])[1]


def _unlikely(condition: Var) -> Var:
    """Tells LLVM to keep the other path's values in registers, and this path out of line."""
    return condition.apply("llvm.intr.expect", 0)
