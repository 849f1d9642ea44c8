"""Discrete Fourier transforms."""

import math
from collections.abc import Sequence

from hloom.dialect import graph, hlo, views
from hloom.dialect.bindings import Value, stablehlo
from hloom.dialect.views import other_dims
from hloom.torch_backend.ops.definition import Call, lowers
from hloom.transforms.normalize.expression import Expr

# StableHLO's `fft` takes no more (fft_c3).
_MOST_DIMS = 3


def _transform(call: Call, kind: str, x: Value, dims: Sequence[int], normalization: int) -> Value:
    """`normalization` divides by 1, by the root of the number of points, or by that number."""
    if not dims:
        return x
    if len(dims) > _MOST_DIMS:
        # The real transform takes the last dimension, and is next to the real tensor.
        leading, rest = dims[:-_MOST_DIMS], dims[-_MOST_DIMS:]
        stages = [(kind, rest), (kind.replace("R", ""), leading)]
        for stage, own in reversed(stages) if kind == "IRFFT" else stages:
            x = _transform(call, stage, x, own, normalization)
        return x
    shape = call.shape if kind == "IRFFT" else graph.shape(x)
    lengths = [shape[d] for d in dims]
    if kind == "IRFFT":
        x = hlo.slice_in_dim(x, dims[-1], 0, lengths[-1] // 2 + 1)
    order = [*other_dims(len(shape), tuple(dims)), *dims]
    attributes = {
        "fft_type": stablehlo.FftTypeAttr.get(kind),
        "fft_length": graph.array_attribute(lengths),
    }
    y = Expr(hlo.create("fft", [hlo.transpose(x, order)], None, attributes).result)
    # StableHLO's inverse transforms have already divided by the number of points.
    if exponent := kind.startswith("I") - normalization / 2:
        y *= math.prod(lengths) ** exponent
    return hlo.transpose(y.value, views.inverse(order))


@lowers("_fft_c2c")
def complex_to_complex(
    call: Call, x: Value, dims: Sequence[int], normalization: int, forward: bool
) -> Value:
    return _transform(call, "FFT" if forward else "IFFT", x, dims, normalization)


@lowers("_fft_r2c")
def real_to_complex(
    call: Call, x: Value, dims: Sequence[int], normalization: int, onesided: bool
) -> Value:
    if onesided:
        return _transform(call, "RFFT", x, dims, normalization)
    return _transform(call, "FFT", hlo.convert(x, call.dtype), dims, normalization)


@lowers("_fft_c2r")
def complex_to_real(
    call: Call, x: Value, dims: Sequence[int], normalization: int, length: int
) -> Value:
    return _transform(call, "IRFFT", x, dims, normalization)
