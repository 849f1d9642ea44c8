"""Neither compiling nor calling depends on the caller's floating-point mode, or changes it."""

import ctypes
import platform
from contextlib import contextmanager

import numpy as np
import pytest

import hloom

libm = ctypes.CDLL("libm.so.6")
# Where `fenv_t` has its control word, and the bits in it that flush to zero and that round up.
WORD, FLUSH, UPWARD = {"x86_64": (7, 0x8040, 0x4000), "aarch64": (0, 1 << 24, 1 << 22)}[
    platform.machine()
]
SIZE = 1 << 18
MODULE = f"""!t = tensor<{SIZE}xf32>
func.func @main(%x: !t, %s: tensor<f32>) -> (!t, !t, !t, tensor<f32>) {{
  %tiny = stablehlo.constant dense<1.0e-40> : !t
  %small = stablehlo.constant dense<1.0e-20> : !t
  %square = stablehlo.multiply %small, %small : !t
  %0 = stablehlo.multiply %x, %tiny : !t
  %1 = stablehlo.multiply %x, %square : !t
  %2 = stablehlo.divide %small, %x : !t
  return %0, %1, %2, %s : !t, !t, !t, tensor<f32>
}}"""


@contextmanager
def mode(bits):
    before, during = (ctypes.c_uint32 * 8)(), (ctypes.c_uint32 * 8)()
    libm.fegetenv(before)
    libm.fegetenv(during)
    during[WORD] |= bits
    libm.fesetenv(during)
    try:
        yield
        libm.fegetenv(during)
        assert during[WORD] & bits == bits
    finally:
        libm.fesetenv(before)


@pytest.mark.parametrize("bits", [FLUSH, UPWARD])
def test_the_mode_of_the_caller_changes_no_result(bits):
    x, tiny, small = np.arange(1, SIZE + 1, dtype="f4"), np.float32(1e-40), np.float32(1e-20)
    expected = x * tiny, x * (small * small), small / x, tiny
    with mode(bits):
        results = hloom.compile(MODULE, threads=2)(x, 1e-40)
    for got, wanted in zip(results, expected, strict=True):
        np.testing.assert_array_equal(got, wanted)
