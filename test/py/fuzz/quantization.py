"""Random trips through StableHLO's quantised types."""

from dataclasses import dataclass

import numpy as np

from fuzz import elementwise
from fuzz.program import Op
from fuzz.values import F32, UNKNOWN, Value

_STORAGE = {"i8": (-128, 127), "u8": (0, 255), "i4": (-8, 7), "u4": (0, 15), "i16": (-32768, 32767)}


@dataclass(eq=False)
class _RoundTrip(Op):
    """`region` is the quantised element type."""

    def text(self):
        (x,), (y,) = self.operands, self.results
        between = x.type.replace("f32", self.region)
        return (
            f"{y.name}_q = stablehlo.uniform_quantize {x.name} : ({x.type}) -> {between}\n"
            f"{y.name} = stablehlo.uniform_dequantize {y.name}_q : ({between}) -> {y.type}"
        )


def round_trip(b, x):
    if not x.is_exact or not x.size or np.iscomplexobj(x.sample.array):
        return elementwise.binary(b, x)
    x, storage = b.convert(x, F32), b.choose(list(_STORAGE))
    axis = b.choose([None, *(d for d in range(x.rank) if x.shape[d] <= 64)])
    shape = [n if d == axis else 1 for d, n in enumerate(x.shape)]
    low, high = _STORAGE[storage]
    scales = (2.0 ** b.rng.integers(-3, 3, shape)).astype(F32)
    zeros = b.rng.integers(max(low, -7), 8, shape).astype(F32)
    pairs = ", ".join(f"{s}:{int(z)}" for s, z in zip(scales.flat, zeros.flat, strict=True))
    parameters = f", {pairs}" if axis is None else f":{axis}, {{{pairs}}}"

    def oracle(value):
        codes = np.rint(np.clip(value.array / scales + zeros, low, high))
        error = np.where((value.errors > 0) | np.isnan(codes), UNKNOWN, 0)
        return Value((codes - zeros) * scales, error, signed=False)

    y = b.op("uniform_quantize", [x], oracle, region=f"!quant.uniform<{storage}:f32{parameters}>")
    b.block.ops[-1] = _RoundTrip(**vars(b.block.ops[-1]))
    return y
