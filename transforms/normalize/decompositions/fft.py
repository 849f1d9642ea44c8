"""`fft` as a few passes of small DFT matrices, each a real `dot_general`.

A signal here is a real tensor `[part, outer, position, inner]`, where `outer` and `inner` stand
for the dimensions before and after the one that is transformed. It has two parts, real and
imaginary, or one if it is real.
"""

import math
import os

import numpy as np

from hloom.dialect import graph, hlo
from hloom.dialect.bindings import Operation, Value, stablehlo
from hloom.dialect.constants import Array
from hloom.dialect.errors import unsupported
from hloom.dialect.views import DotDims
from hloom.transforms.normalize.decompose import decomposition

# A pass costs 8 flops per point for each unit of its radix, and a trip through memory.
MAX_RADIX = 32
# A whole length or a prime factor up to this is still cheaper as one matrix.
MAX_MATRIX = 64
# With fewer columns than this, a product does not fill a vector, and its transpose is faster.
MIN_COLUMNS = 8
# The tables of a transform grow with its length. Making them takes this much memory for each
# point, and for a large prime factor that of a transform over twice as long and of its spectrum.
MAX_LENGTH = 1 << 30
_BYTES_PER_POINT, _BYTES_PER_PRIME_POINT = 100, 500


@decomposition("stablehlo.fft")
def fft(op: Operation) -> Value:
    x, shape = op.operands[0], graph.shape(op.result)
    if not graph.size(x) or not graph.size(op.result):
        return hlo.full_like(op.result, 0)
    kind = stablehlo.FftTypeAttr(op.attributes["fft_type"]).value
    lengths = graph.integers(op, "fft_length")
    _check_length(op, max(lengths))
    last = len(shape)
    dimensions = range(last - len(lengths) + 1, last + 1)
    parts = [hlo.real(x), hlo.imag(x)] if graph.dtype(x).is_complex else [x]
    x = hlo.concatenate([hlo.reshape(part, (1, *graph.shape(part))) for part in parts], 0)
    # The real transform is along the last dimension: first going forward, and last going back.
    for d in dimensions if kind == "IRFFT" else reversed(dimensions):
        sizes = graph.shape(x)
        outer, inner = sizes[1:d], sizes[d + 1 :]
        x = hlo.reshape(x, (sizes[0], math.prod(outer), sizes[d], math.prod(inner)))
        if d == last and kind == "RFFT":
            x = _from_real(x)
        elif d == last and kind == "IRFFT":
            x = _to_real(x, lengths[-1])
        else:
            x = _transform(x, inverse=kind in ("IFFT", "IRFFT"))
        x = hlo.reshape(x, (graph.shape(x)[0], *outer, graph.shape(x)[2], *inner))
    parts = [hlo.reshape(hlo.slice_in_dim(x, 0, i, i + 1), shape) for i in range(graph.shape(x)[0])]
    return hlo.complex_(*parts) if len(parts) == 2 else parts[0]


def _check_length(op: Operation, length: int) -> None:
    if length > MAX_LENGTH:
        raise unsupported(op, f"has the length {length}, but the limit is {MAX_LENGTH}")
    largest = max(radices(length), default=1)
    needed = max(_BYTES_PER_POINT * length, _BYTES_PER_PRIME_POINT * largest)
    if needed > (memory := os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")):
        sizes = f"{needed >> 20} MiB to make, and this machine has {memory >> 20}"
        raise unsupported(op, f"has the length {length}, whose tables take about {sizes}")


def _transform(x: Value, inverse: bool) -> Value:
    """Stockham's mixed-radix transform, decimating in frequency. The inverse is normalised."""
    _, outer, length, inner = graph.shape(x)
    remaining = length
    for radix in radices(length):
        # The frequency digits found so far have joined the inner dimension.
        found = length // remaining * inner
        remaining //= radix
        x = hlo.reshape(x, (graph.shape(x)[0], outer, radix, remaining * found))
        if radix > MAX_MATRIX:
            x = _bluestein(x, inverse)
        else:
            matrix = _root_table(radix, radix, radix, inverse)
            x = _apply(matrix / radix if inverse else matrix, x)
        if remaining > 1:
            x = hlo.transpose(hlo.reshape(x, (2, outer, radix, remaining, found)), (0, 1, 3, 2, 4))
            x = _scale(x, _root_table(remaining, radix, radix * remaining, inverse))
    return hlo.reshape(x, (graph.shape(x)[0], outer, length, inner))


def radices(length: int) -> list[int]:
    """Few and even factors of `length`. The primes beyond `MAX_MATRIX` stay together, last."""
    if length <= MAX_MATRIX:
        return [length] if length > 1 else []
    primes = []
    for prime in range(2, MAX_MATRIX + 1):
        while length % prime == 0:
            primes.append(prime)
            length //= prime
    factors: list[int] = []
    for count in range(1, len(primes) + 1):
        factors = [1] * count
        for prime in reversed(primes):
            factors[factors.index(min(factors))] *= prime
        if all(factor <= MAX_RADIX or factor in primes for factor in factors):
            break
    return [*factors, length] if length > 1 else factors


def _bluestein(x: Value, inverse: bool) -> Value:
    """A transform of any length, as a circular convolution of a length with small factors."""
    length = graph.shape(x)[2]
    padded = min(odd << ((2 * length - 2) // odd).bit_length() for odd in (1, 3, 5, 7, 9))
    chirp = _roots(np.arange(length) ** 2, 2 * length, inverse)
    kernel = np.zeros(padded, np.complex128)
    kernel[:length] = chirp.conj()
    kernel[:-length:-1] = chirp[1:].conj()
    x = _transform(_resize(_scale(_as_complex(x), chirp), padded), inverse=False)
    x = _transform(_scale(x, np.fft.fft(kernel)), inverse=True)
    return _scale(_resize(x, length), chirp / length if inverse else chirp)


def _from_real(x: Value) -> Value:
    """The non-negative frequencies of a real signal."""
    _, outer, length, inner = graph.shape(x)
    half = length // 2
    if length <= MAX_MATRIX:
        return _apply(_root_table(half + 1, length, length, inverse=False), x)
    if length % 2:
        return _resize(_transform(x, inverse=False), half + 1)
    # Even and odd samples are the two parts of a signal of half the length.
    x = hlo.transpose(hlo.reshape(x, (outer, half, 2, inner)), (2, 0, 1, 3))
    x = _transform(x, inverse=False)
    return _untangle(hlo.concatenate([x, _resize(x, 1)], 2), inverse=False)


def _to_real(x: Value, length: int) -> Value:
    """The real signal that has these non-negative frequencies."""
    _, outer, count, inner = shape = graph.shape(x)
    # A frequency that is its own mirror image is real, whatever imaginary part is given for it.
    has_mirror = np.arange(count) * 2 % length != 0
    is_read = hlo.constant(np.stack([np.ones(count, bool), has_mirror]))
    x = hlo.select(hlo.broadcast_in_dim(is_read, shape, (0, 2)), x, hlo.full_like(x, 0))
    weights = 1.0 + has_mirror
    if length <= MAX_MATRIX:
        return _apply(_root_table(length, count, length, True) * weights / length, x, parts=1)
    if length % 2:
        x = _transform(_resize(hlo.multiply(x, _table(weights, x, [2])), length), inverse=True)
        return hlo.slice_in_dim(x, 0, 0, 1)
    x = _transform(_resize(_untangle(x, inverse=True), length // 2), inverse=True)
    return hlo.reshape(hlo.transpose(x, (1, 2, 0, 3)), (1, outer, length, inner))


def _untangle(x: Value, inverse: bool) -> Value:
    """From the spectrum of `even + i * odd` to that of the interleaved samples, or back."""
    count = graph.shape(x)[2]
    turned = _roots(np.arange(count), 2 * (count - 1), inverse) * (-1j if inverse else 1j)
    mirrored = hlo.multiply(hlo.reverse(x, [2]), _table(np.array([1, -1]), x, [0]))
    return hlo.add(_scale(x, (1 - turned) / 2), _scale(mirrored, (1 + turned) / 2))


def _apply(matrix: Array, x: Value, parts: int = 2) -> Value:
    """The first `parts` parts of the product of a complex matrix and a signal."""
    count, outer, length, inner = graph.shape(x)
    blocks = np.block([[matrix.real, -matrix.imag], [matrix.imag, matrix.real]])
    blocks = blocks[: parts * len(matrix), : count * length].astype(graph.dtype(x).numpy)
    x = hlo.reshape(hlo.transpose(x, (1, 0, 2, 3)), (outer, count * length, inner))
    weights = hlo.constant(blocks)
    if inner < MIN_COLUMNS:
        product = hlo.dot_general(x, weights, DotDims((), (), (1,), (1,)))
        return hlo.transpose(hlo.reshape(product, (outer, inner, parts, len(matrix))), (2, 0, 3, 1))
    # One product for each outer index keeps a signal together, so the next shuffle is in cache.
    weights = hlo.broadcast_in_dim(weights, (outer, *blocks.shape), (1, 2))
    product = hlo.dot_general(weights, x, DotDims((0,), (0,), (2,), (1,)))
    return hlo.transpose(hlo.reshape(product, (outer, parts, len(matrix), inner)), (1, 0, 2, 3))


def _scale(x: Value, factors: Array) -> Value:
    """Multiply by complex `factors`, which span the dimensions from the position on."""
    dimensions = range(2, 2 + factors.ndim)
    sines = _table(np.stack([-factors.imag, factors.imag]), x, [0, *dimensions])
    crossed = hlo.multiply(hlo.reverse(x, [0]), sines)
    return hlo.add(hlo.multiply(x, _table(factors.real, x, dimensions)), crossed)


def _table(values: Array, like: Value, dimensions: hlo.Dims) -> Value:
    table = hlo.constant(values.astype(graph.dtype(like).numpy))
    return hlo.broadcast_in_dim(table, graph.shape(like), dimensions)


def _as_complex(x: Value) -> Value:
    return x if graph.shape(x)[0] == 2 else hlo.concatenate([x, hlo.full_like(x, 0)], 0)


def _resize(x: Value, length: int) -> Value:
    """Cut a signal short, or extend it with zeros."""
    missing = length - graph.shape(x)[2]
    if missing <= 0:
        return hlo.slice_in_dim(x, 2, 0, length)
    return hlo.pad(x, hlo.full((), 0, graph.dtype(x)), (0, 0, 0, 0), (0, 0, missing, 0))


def _root_table(rows: int, columns: int, order: int, inverse: bool) -> Array:
    return _roots(np.outer(np.arange(rows), np.arange(columns)), order, inverse)


def _roots(powers: Array, order: int, inverse: bool) -> Array:
    """Powers of the root of unity of this order.

    Quarter turns are taken out in integers, so they are exact and every angle is small.
    """
    eighths = 8 * (powers % order)
    quarters = (eighths + order) // (2 * order)
    angles = (eighths - 2 * order * quarters) / order * (np.pi / 4)
    roots: Array = np.exp(1j * angles) * np.array([1, 1j, -1, -1j, 1])[quarters]
    return roots if inverse else roots.conj()
