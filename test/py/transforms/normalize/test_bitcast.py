import numpy as np
import pytest

import hloom


def bitcast(x, source, target):
    return hloom.compile(f"""
        func.func @main(%x: tensor<{source}>) -> tensor<{target}> {{
          %0 = stablehlo.bitcast_convert %x : (tensor<{source}>) -> tensor<{target}>
          return %0 : tensor<{target}>
        }}""")(x)


@pytest.mark.parametrize(
    ("wide", "narrow", "dtype", "piece"),
    [
        ("3xf32", "3x4xi8", np.float32, np.int8),
        ("3xf64", "3x2xui32", np.float64, np.uint32),
        ("3xcomplex<f64>", "3x2xcomplex<f32>", np.complex128, np.complex64),
    ],
)
def test_both_directions(wide, narrow, dtype, piece):
    x = np.frombuffer(np.random.default_rng(0).bytes(3 * np.dtype(dtype).itemsize), dtype)
    assert bitcast(x, wide, narrow).tobytes() == x.tobytes()
    assert bitcast(x.view(piece).reshape(3, -1), narrow, wide).tobytes() == x.tobytes()


def test_booleans_are_single_bits():
    x = np.array([0x81, 0x36], np.uint8)
    bits = np.unpackbits(x, bitorder="little").reshape(2, 8).astype(bool)
    np.testing.assert_array_equal(bitcast(x, "2xui8", "2x8xi1"), bits)
    np.testing.assert_array_equal(bitcast(bits, "2x8xi1", "2xui8"), x)
