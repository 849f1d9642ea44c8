"""The functions of `torch.special` that CHLO lacks. They are computed in double precision."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import torch

from hloom.dialect import graph, hlo
from hloom.dialect.bindings import Value
from hloom.torch_backend.ops.definition import Call, decomposes, lowers
from hloom.torch_backend.ops.reductions import reduce
from hloom.torch_backend.tensors import Tensor
from hloom.transforms.normalize.expression import Expr, where

# From here on, the asymptotic series below reach double precision with `_TERMS` terms.
_LARGE, _TERMS = 20, 20
# Below `_LARGE`, so do the power series with this many.
_POWER_TERMS = 40
# With this exponent or its negative, every fraction overflows or vanishes.
_BEYOND_DOUBLE = 1100


def _series(x: Tensor, ratios: Sequence[float]) -> Tensor:
    """1 + r0 x + r0 r1 x^2 + ..."""
    total = torch.ones_like(x)
    for ratio in reversed(ratios):
        total = 1 + total * x * ratio
    return total


def _bessel_i(order: int, is_scaled: bool, x: Tensor) -> Tensor:
    x = x.double()
    size = x.abs()
    near = _series(x * x / 4, [1 / (k * (k + order)) for k in range(1, _POWER_TERMS)])
    near = near * (size / 2) ** order
    ratios = [((2 * k - 1) ** 2 - 4 * order**2) / (8 * k) for k in range(1, _TERMS)]
    far = _series(1 / size, ratios) * (math.tau * size).rsqrt()
    near, far = (near * (-size).exp(), far) if is_scaled else (near, far * size.exp())
    result = torch.where(size < _LARGE, near, far)
    return result.copysign(x) if order else result


for _order in (0, 1):
    _names = f"prims.bessel_i{_order}", f"special_modified_bessel_i{_order}"
    decomposes(*_names)(partial(_bessel_i, _order, False))
decomposes("prims.bessel_i0e")(partial(_bessel_i, 0, True))


@decomposes("prims.erfcx")
def erfcx(x: Tensor) -> Tensor:
    x = x.double()
    far = _series(1 / (x * x), [0.5 - k for k in range(1, _TERMS)]) / (x * math.sqrt(math.pi))
    return torch.where(x > _LARGE, far, (x * x).exp() * x.erfc())


@decomposes("prims.ndtri")
def ndtri(p: Tensor) -> Tensor:
    """In the tails, where `erfinv` has no digits left, Newton's method on the log of `ndtr`."""
    p = p.double()
    tail = torch.minimum(p, 1 - p).log()
    x = (-tail).sqrt()
    for _ in range(5):
        scaled = erfcx(x)
        x = x + ((scaled / 2).log() - x * x - tail) * scaled * (math.sqrt(math.pi) / 2)
    is_tail = tail.isfinite() & (tail < -3)
    return torch.where(is_tail, x.copysign(p - 0.5), (2 * p - 1).erfinv()) * math.sqrt(2)


@decomposes("prims.frexp")
def frexp(x: Tensor) -> tuple[Tensor, Tensor]:
    # The scaling makes a subnormal normal.
    is_tiny = x.abs() < torch.finfo(torch.float32).tiny
    bits = torch.where(is_tiny, x.double() * 2.0**64, x.double()).view(torch.int64)
    exponent = (bits >> 52 & 0x7FF) - 1022 - 64 * is_tiny
    fraction = (bits & ~(0x7FF << 52) | 1022 << 52).view(torch.float64)
    is_plain = x.isfinite() & (x != 0)
    return torch.where(is_plain, fraction, x), torch.where(is_plain, exponent, 0)


@decomposes("ldexp")
def ldexp(x: Tensor, exponent: Tensor) -> Any:
    """An integer's power of two is applied in halves, since it may lie beyond the type's range."""
    if not x.is_floating_point() or exponent.is_floating_point() or exponent.is_complex():
        return NotImplemented
    fraction, own = frexp(x.double())
    total = (own + exponent.int().long()).clamp(-_BEYOND_DOUBLE, _BEYOND_DOUBLE)
    first, second = (((n + 1023) << 52).view(torch.float64) for n in (total >> 1, total + 1 >> 1))
    return fraction * first * second


@lowers("prims.gcd")
def gcd(call: Call, x: Any, y: Any) -> Value:
    def is_unfinished(a: Value, b: Value) -> Value:
        return reduce("or", Expr(b).ne(0).value, range(graph.rank(b)))

    def step(a: Value, b: Value) -> list[Value]:
        done = Expr(b).eq(0)
        return [
            where(done, Expr(a), Expr(b)).value,
            where(done, 0, Expr(hlo.remainder(a, b))).value,
        ]

    found, _ = hlo.while_([call.operand(x), call.operand(y)], is_unfinished, step)
    return hlo.abs_(found) if call.dtype.is_signed else found
