import math
import os

import numpy as np
import pytest
import single_op
from single_op import normal, run

import hloom
from hloom.transforms.normalize.decompositions.fft import MAX_MATRIX, radices

KINDS = ["FFT", "IFFT", "RFFT", "IRFFT"]


def check(kind, batch, lengths, real):
    complex_ = np.result_type(real, np.complex64)
    shape = (*batch, *lengths[:-1], lengths[-1] // 2 + 1 if kind == "IRFFT" else lengths[-1])
    x = normal(shape, real if kind == "RFFT" else complex_)
    oracle = getattr(np.fft, f"{kind.lower()}n")
    want = oracle(x.astype(np.result_type(x, np.float64)), lengths, range(-len(lengths), 0))
    attributes = (
        f"fft_type = #stablehlo<fft_type {kind}>, "
        f"fft_length = array<i64: {', '.join(map(str, lengths))}>"
    )
    got = run("fft", [x], [want.astype(real if kind == "IRFFT" else complex_)], attributes)
    tolerance = 6 * np.finfo(real).eps * np.abs(want).max(initial=0)
    np.testing.assert_allclose(got, want, rtol=0, atol=tolerance)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("batch", "lengths", "real"),
    [
        ((), (1,), np.float32),
        ((0,), (8,), np.float32),
        ((2,), (3, 1, 6), np.float64),
        ((3,), (150,), np.float32),
        ((), (67,), np.float64),
    ],
)
def test_values(kind, batch, lengths, real):
    check(kind, batch, lengths, real)


@pytest.mark.slow
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("real", [np.float32, np.float64])
@pytest.mark.parametrize("lengths", [(2,), (1 << 16,), (3 * 67 * 71,), (2 * 10007,), (70, 5, 99)])
def test_long_and_awkward_lengths(kind, real, lengths):
    check(kind, (2,), lengths, real)


def test_only_a_last_radix_without_small_factors_exceeds_a_matrix():
    for length in range(2, 3000):
        *leading, last = factors = radices(length)
        assert math.prod(factors) == length and min(factors) > 1
        assert all(radix <= MAX_MATRIX for radix in leading)
        assert last <= MAX_MATRIX or math.gcd(last, math.factorial(MAX_MATRIX)) == 1


@pytest.mark.parametrize(
    ("length", "message"), [(2**36, "the limit is"), (2**30 - 35, "this machine has")]
)
def test_a_length_whose_tables_are_too_large_is_refused(length, message, monkeypatch):
    monkeypatch.setattr(os, "sysconf", {"SC_PHYS_PAGES": 1 << 22, "SC_PAGE_SIZE": 4096}.get)
    z = np.broadcast_to(np.complex64(0), length)
    attributes = f"fft_type = #stablehlo<fft_type FFT>, fft_length = array<i64: {length}>"
    with pytest.raises(hloom.UnsupportedError, match=f"fft has the length {length}.* {message}"):
        hloom.compile(single_op.module("fft", [z], [z], attributes))
