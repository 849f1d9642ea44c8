"""Random trips through types of less than a byte, and bitcasts between widths."""

from dataclasses import dataclass

import ml_dtypes
import numpy as np

from fuzz import elementwise
from fuzz.program import Op
from fuzz.values import F32, INTEGERS, Value

_SUB_BYTE = {
    **{"i2": "int2", "i4": "int4", "ui2": "uint2", "ui4": "uint4"},
    **{"f4E2M1FN": "float4_e2m1fn", "f6E2M3FN": "float6_e2m3fn", "f6E3M2FN": "float6_e3m2fn"},
}


@dataclass(eq=False)
class _Squared(Op):
    """Converts to the element type in `region`, squares there, and converts back."""

    def text(self):
        (x,), (y,) = self.operands, self.results
        narrow = f"tensor<{''.join(f'{n}x' for n in x.shape)}{self.region}>"
        return (
            f"{y.name}_n = stablehlo.convert {x.name} : ({x.type}) -> {narrow}\n"
            f"{y.name}_s = stablehlo.multiply {y.name}_n, {y.name}_n : {narrow}\n"
            f"{y.name} = stablehlo.convert {y.name}_s : ({narrow}) -> {y.type}"
        )


def sub_byte(b, x):
    if not x.is_exact:
        return elementwise.binary(b, x)
    is_integer = x.dtype in INTEGERS
    name = b.choose([name for name in _SUB_BYTE if name.startswith("f") != is_integer])
    x, narrow = x if is_integer else b.convert(x, F32), getattr(ml_dtypes, _SUB_BYTE[name])
    wide = np.dtype("i1") if is_integer else F32

    def oracle(value):
        a = value.array.astype(wide).astype(narrow).astype(wide)
        square = np.asarray(a * a).astype(narrow).astype(wide).astype(x.dtype)
        return Value(square).unknown_where(value.errors > 0)

    y = b.op("convert", [x], oracle, region=name)
    b.block.ops[-1] = _Squared(**vars(b.block.ops[-1]))
    return y


def repacked(b, x):
    """Cuts integers into narrower ones, and after some op joins those again."""
    if x.dtype not in INTEGERS or x.dtype.itemsize == 1 or not x.size or x.rank > 4:
        return elementwise.convert(b, x)
    narrow = b.choose([t for t in INTEGERS if t.itemsize < x.dtype.itemsize])

    def cut(value):
        pieces = Value(np.array(value.array)[..., None].copy().view(narrow))
        return pieces.unknown_where(value.errors[..., None] > 0)

    def joined(value):
        words = Value(value.array.copy().view(x.dtype)[..., 0])
        return words.unknown_where(value.errors.any(-1))

    pieces = elementwise.binary(b, b.op("bitcast_convert", [x], cut))
    return b.op("bitcast_convert", [pieces], joined) if b.chance(0.6) else pieces
