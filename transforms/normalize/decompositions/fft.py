"""`fft` as transforms along one dimension each, of the kind that a kernel takes.

A kernel has one signal in each lane, and all their points in cache. A transform that is too long
for that, or has too few signals, becomes shorter ones with elementwise ops between them.
"""

import math
from dataclasses import replace

import numpy as np

from hloom.dialect import graph, hlo, views
from hloom.dialect.bindings import Operation, Value, stablehlo
from hloom.dialect.dtypes import F64, I32, I64
from hloom.dialect.errors import unsupported
from hloom.transforms import fourier
from hloom.transforms.fourier import Form, Transform
from hloom.transforms.normalize.decompose import decomposition
from hloom.transforms.normalize.expression import Expr, where

MAX_LENGTH = 1 << 30
# Signals whose elements together take no more than this leave half of the widest vector empty.
_FEW_BYTES = 32
_LANES = 16
# Below this, filling the lanes saves less than a second kernel costs.
_MIN_SPLIT_POINTS = 256
_MIN_FACTOR = 4
# The entries of a lone table of twiddle factors, and of each of two whose products they are.
_TABLE_ENTRIES = (1 << 14, 1 << 18)

# The real and the imaginary part of a tensor, or the one part of a real one.
Parts = list[Expr]


@decomposition("stablehlo.fft")
def fft(op: Operation) -> Value:
    x, rank = op.operands[0], graph.rank(op.result)
    if not graph.size(x) or not graph.size(op.result):
        return hlo.full_like(op.result, 0)
    form = Form(stablehlo.FftTypeAttr(op.attributes["fft_type"]).value)
    lengths = graph.integers(op, "fft_length")
    if max(lengths) > MAX_LENGTH:
        raise unsupported(op, f"has the length {max(lengths)}, but the limit is {MAX_LENGTH}")
    order = _order_of_use(op.result)
    dimensions = [order.index(d) for d in range(rank - len(lengths), rank)]
    forms = [*[Form.IFFT if form in (Form.IFFT, Form.IRFFT) else Form.FFT] * len(lengths[1:]), form]
    steps = list(map(Transform, forms, dimensions, lengths))
    x = _transposed(x, order)
    parts = [Expr(hlo.real(x)), Expr(hlo.imag(x))] if graph.dtype(x).is_complex else [Expr(x)]
    # The real transform is along the last dimension: first going forward, and last going back.
    for step in steps if form is Form.IRFFT else reversed(steps):
        parts = _transform(parts, step)
    result = hlo.complex_(parts[0].value, parts[1].value) if parts[1:] else parts[0].value
    return _transposed(result, views.inverse(order))


def _order_of_use(result: Value) -> list[int]:
    """A transform along other dimensions than the last comes with transposes, which then cancel."""
    users = graph.users(result)
    if [user.name for user in users] == ["stablehlo.transpose"]:
        return list(graph.integers(users[0], "permutation"))
    return list(range(graph.rank(result)))


def _transposed(x: Value, order: list[int]) -> Value:
    return x if order == sorted(order) else hlo.transpose(x, order)


def _transform(x: Parts, transform: Transform) -> Parts:
    if transform.length == 1:
        return x[:1] if transform.form is Form.IRFFT else _as_complex(x)
    is_thin = graph.size_in_bytes(x[0].value) // transform.inputs <= _FEW_BYTES
    if transform.points < _MIN_SPLIT_POINTS if is_thin else transform.points <= fourier.MAX_POINTS:
        return list(map(Expr, transform.call([part.value for part in x])))
    if transform.form is Form.RFFT:
        return _from_real(x[0], transform)
    if transform.form is Form.IRFFT:
        return [_to_real(x, transform)]
    first = _first_factor(transform.length)
    return _four_step(x, transform, first) if first else _bluestein(x, transform)


def _first_factor(length: int) -> int | None:
    """One near the square root, such that it and the other fill vectors."""

    def cost(factor: int) -> float:
        unused = sum(-n % _LANES / n for n in (factor, length // factor))
        return unused + math.log2(length / factor**2) / 8

    factors = (n for n in range(_MIN_FACTOR, math.isqrt(length) + 1) if length % n == 0)
    return min(factors, key=cost, default=None)


def _four_step(x: Parts, transform: Transform, first: int) -> Parts:
    """The signal as a matrix: transform its columns, turn each element, and transform its rows."""
    d, shape, second = transform.dimension, _shape(x), transform.length // first
    x = _reshaped(x, [*shape[:d], first, second, *shape[d + 1 :]])
    x = _transform(x, replace(transform, length=first))
    x = _turned(x, transform, columns=second)
    order = [*range(d), d + 1, d, *range(d + 2, len(shape) + 1)]
    x = [Expr(hlo.transpose(part.value, order)) for part in x]
    return _reshaped(_transform(x, replace(transform, length=second)), shape)


def _bluestein(x: Parts, transform: Transform) -> Parts:
    """A transform of any length, as a circular convolution of a length with small factors.

    The chirp and its spectrum depend on no argument, so they are computed before the first call.
    """
    d, length, shape = transform.dimension, transform.length, _shape(x)
    padded = min(odd << ((2 * length - 2) // odd).bit_length() for odd in (1, 3, 5, 7, 9))
    position = Expr(hlo.iota([length], 0, I64))
    square = hlo.remainder((position * position + length).value, position.like(2 * length).value)
    angle = (Expr(square) - length).convert(F64) * (math.pi / length)
    cosine, sine = (part.convert(x[0].dtype) for part in (angle.cos(), angle.sin()))
    chirp, conjugate = [[cosine, -sine], [cosine, sine]][:: -1 if transform.is_inverse else 1]
    lags = _joined(
        _padded(conjugate, 0, padded - length + 1),
        _reversed(_sliced(conjugate, 0, 1, length), 0),
        0,
    )
    spectrum = _transform(lags, Transform(Form.FFT, 0, padded))
    if transform.is_inverse:
        spectrum = [part * (1 / length) for part in spectrum]
    chirp = _spread(chirp, shape, [d])
    x = _transform(_padded(_product(x, chirp), d, padded), Transform(Form.FFT, d, padded))
    x = _product(x, _spread(spectrum, _shape(x), [d]))
    return _product(_sliced(_transform(x, Transform(Form.IFFT, d, padded)), d, 0, length), chirp)


def _from_real(x: Expr, transform: Transform) -> Parts:
    d, length, whole = transform.dimension, transform.length, replace(transform, form=Form.FFT)
    if not transform.can_halve:
        z = _sliced(_transform(_as_complex([x]), whole), d, 0, transform.outputs)
        return _with_real_ends(z, transform)
    z = [Expr(hlo.slice_in_dim(x.value, d, part, length, 2)) for part in range(2)]
    z = _transform(z, replace(whole, length=transform.points))
    return _with_real_ends(_untangled(_joined(z, _sliced(z, d, 0, 1), d), transform), transform)


def _to_real(x: Parts, transform: Transform) -> Expr:
    d, shape = transform.dimension, _shape(x)
    x, whole = _with_real_ends(x, transform), Transform(Form.IFFT, d, transform.points)
    if not transform.can_halve:
        re, im = _reversed(_sliced(x, d, 1, transform.inputs), d)
        return _transform(_joined(x, [re, -im], d), whole)[0]
    z = _transform(_sliced(_untangled(x, transform), d, 0, transform.points), whole)
    re, im = _reshaped(z, [*shape[:d], transform.points, 1, *shape[d + 1 :]])
    return _reshaped(_joined([re], [im], d + 1), [*shape[:d], transform.length, *shape[d + 1 :]])[0]


def _untangled(z: Parts, transform: Transform) -> Parts:
    """From the spectrum of `even + i * odd` to that of the interleaved samples, or back."""
    (re, im), (mirror_re, mirror_im) = z, _reversed(z, transform.dimension)
    odd = (
        [-(im + mirror_im), re - mirror_re]
        if transform.is_inverse
        else [im + mirror_im, mirror_re - re]
    )
    odd_re, odd_im = _turned(odd, transform)
    return [(re + mirror_re + odd_re) * 0.5, (im - mirror_im + odd_im) * 0.5]


def _with_real_ends(z: Parts, transform: Transform) -> Parts:
    """A frequency that is its own mirror image is real, whatever imaginary part it is given."""
    frequency = Expr(hlo.iota(_shape(z), transform.dimension, I32))
    is_inside = (frequency > 0) & (frequency < (transform.length + 1) // 2)
    return [z[0], where(is_inside, z[1], 0)]


def _turned(z: Parts, transform: Transform, columns: int | None = None) -> Parts:
    """Row `k` times the transform's root of unity to the power `k`, or in column `j` to `k * j`.

    So that tables stay small, a long signal has one for each digit of `k`.
    """
    d, shape = transform.dimension, _shape(z)
    rows, powers = shape[d], np.array(1) if columns is None else np.arange(columns)
    fits = (rows ** (1 / n) * powers.size <= most for n, most in enumerate(_TABLE_ENTRIES, 1))
    digits = [*fits, True].index(True) + 1
    base = rows if digits == 1 else 1 << math.ceil(math.log2(rows) / digits)
    for place in (base**digit for digit in range(digits) if base**digit < rows):
        count = min(base, -(-rows // place))
        table = fourier.roots(np.multiply.outer(np.arange(count) * place, powers), transform.length)
        table = table.conj() if transform.is_inverse else table
        factors = [Expr(hlo.constant(x.astype(z[0].dtype.numpy))) for x in (table.real, table.imag)]
        if digits > 1:
            repeats = -(-rows // (count * place))
            factors = _spread(factors, [repeats, count, place, *powers.shape], [1, 3][: table.ndim])
            factors = _reshaped(factors, [repeats * count * place, *powers.shape])
            factors = _sliced(factors, 0, 0, rows)
        z = _product(z, _spread(factors, shape, range(d, d + table.ndim)))
    return z


def _product(z: Parts, w: Parts) -> Parts:
    return [z[0] * w[0] - z[1] * w[1], z[0] * w[1] + z[1] * w[0]]


def _as_complex(x: Parts) -> Parts:
    return x if x[1:] else [x[0], x[0].like(0)]


def _shape(x: Parts) -> graph.Shape:
    return graph.shape(x[0].value)


def _reshaped(x: Parts, shape: hlo.Dims) -> Parts:
    return [Expr(hlo.reshape(part.value, shape)) for part in x]


def _spread(x: Parts, shape: hlo.Dims, dimensions: hlo.Dims) -> Parts:
    return [Expr(hlo.broadcast_in_dim(part.value, shape, dimensions)) for part in x]


def _sliced(x: Parts, d: int, start: int, limit: int) -> Parts:
    return [Expr(hlo.slice_in_dim(part.value, d, start, limit)) for part in x]


def _reversed(x: Parts, d: int) -> Parts:
    return [Expr(hlo.reverse(part.value, [d])) for part in x]


def _joined(x: Parts, y: Parts, d: int) -> Parts:
    return [Expr(hlo.concatenate([a.value, b.value], d)) for a, b in zip(x, y, strict=True)]


def _padded(x: Parts, d: int, length: int) -> Parts:
    zero, sizes = hlo.full((), 0, x[0].dtype), _shape(x)
    high = [length - size if n == d else 0 for n, size in enumerate(sizes)]
    return [Expr(hlo.pad(part.value, zero, [0] * len(sizes), high)) for part in x]
