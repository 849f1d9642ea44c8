"""Random Fourier transforms. Mostly a real tensor goes on from one, for other ops to work on."""

import math

import numpy as np

from fuzz import elementwise
from fuzz.values import COMPLEX, F32, F64, UNKNOWN, Value, approximate


def _transform(b, x, form, lengths):
    real = np.finfo(x.dtype).dtype
    dtype, axes = real if form == "IRFFT" else np.promote_types(real, "c8"), range(-len(lengths), 0)
    points = math.prod(lengths)
    # What an input can add to an output, in units of its own size.
    gain = {"IFFT": 1 / points, "IRFFT": 2 / points}.get(form, 1)

    def oracle(value):
        def total(array):
            return array.sum(tuple(axes), keepdims=True)

        result = getattr(np.fft, f"{form.lower()}n")(value.wide, lengths, axes)
        norm, info = np.sqrt(total(np.abs(value.wide) ** 2)), np.finfo(real)
        # A signal with one strong frequency puts the error of all its points there.
        rounding = 8 * info.eps * (np.abs(result).max(tuple(axes), keepdims=True) + gain * norm * 4)
        error = gain * total(value.errors) + rounding + points * info.smallest_normal
        error = np.where(8 * points * norm < info.max, error, UNKNOWN)
        return approximate(result, dtype, error, 0, signed=False)

    return b.op("fft", [x], oracle, fft_type=f"#stablehlo<fft_type {form}>", fft_length=lengths)


def _part(b, z):
    name = b.choose(["real", "imag"])
    return b.op(name, [z], lambda value: Value(getattr(value.array, name), value.error, False))


def fft(b, x):
    if not x.rank or not x.size or not (x.is_exact or x.dtype in (F32, F64, *COMPLEX)):
        return elementwise.binary(b, x)
    x = x if x.dtype in (F32, F64, *COMPLEX) else b.convert(x, b.choose([F32, F64]))
    lengths = list(x.shape[-min(x.rank, b.choose([1, 1, 1, 2, 3])) :])
    z = x if x.dtype in COMPLEX else _transform(b, x, "RFFT", lengths)
    form = b.choose(["FFT", "IFFT", "IRFFT", *[None] * 2 * (z is not x)])
    if form == "IRFFT":
        last = max(1, 2 * z.shape[-1] - b.choose([1, 2]))
        return _transform(b, z, form, [*lengths[:-1], last])
    if form:
        z = _transform(b, z, form, list(z.shape[-len(lengths) :]))
    return [z, _part(b, z)][b.choose([0, 1, 1]) :]
