import ml_dtypes
import numpy as np
import pytest

import hloom

FLOATS = {"f16": np.float16, "bf16": ml_dtypes.bfloat16, "f32": np.float32, "f64": np.float64}


def powers(name, x, exponents):
    type_, body = f"tensor<{x.size}x{name}>", ""
    for i, exponent in enumerate(exponents):
        body += f"""
          %c{i} = stablehlo.constant dense<{exponent}> : tensor<{name}>
          %e{i} = stablehlo.broadcast_in_dim %c{i}, dims = [] : (tensor<{name}>) -> {type_}
          %y{i} = stablehlo.power %x, %e{i} : {type_}"""
    types = ", ".join([type_] * len(exponents))
    results = ", ".join(f"%y{i}" for i in range(len(exponents)))
    text = f"func.func @main(%x: {type_}) -> ({types}) {{ {body}\n return {results} : {types} }}"
    return zip(exponents, hloom.compile(text)(x), strict=True)


@pytest.mark.parametrize("name", FLOATS)
@np.errstate(all="ignore")
def test_float_powers(name):
    dtype, limits = FLOATS[name], ml_dtypes.finfo(FLOATS[name])
    special = [0.0, np.inf, np.nan, 1.0, float(limits.max), float(limits.smallest_subnormal)]
    x = np.array([*special, *np.random.default_rng(0).lognormal(0, 3, 201)], dtype)
    x = np.concatenate([x, -x])
    for exponent, result in powers(name, x, [0.0, -0.0, 1.0, 2.0, 3.0, -1.0]):
        expected = np.power(x.astype(np.float64), exponent).astype(dtype).astype(np.float64)
        result = result.astype(np.float64)
        rtol = 2 * float(limits.eps) if exponent == 3 and limits.bits >= 32 else 0
        np.testing.assert_allclose(result, expected, rtol=rtol, atol=0)
        assert (np.signbit(result) == np.signbit(expected))[~np.isnan(expected)].all()


def test_integer_powers_wrap_and_truncate():
    x = np.arange(-128, 128).astype(np.int8)
    for exponent, result in powers("i8", x, [0, 1, 2, 3, -1]):
        expected = x**exponent if exponent >= 0 else np.where((x == 1) | (x == -1), x, 0)
        np.testing.assert_array_equal(result, expected, strict=True)


def test_chains_of_broadcasts_and_reshapes():
    executable = hloom.compile("""
      func.func @main(%x: tensor<3x1x2xi32>) -> tensor<10x12xi32> {
        %a = stablehlo.broadcast_in_dim %x, dims = [2, 0, 1]
            : (tensor<3x1x2xi32>) -> tensor<5x2x3xi32>
        %b = stablehlo.broadcast_in_dim %a, dims = [1, 3, 0]
            : (tensor<5x2x3xi32>) -> tensor<3x5x4x2xi32>
        %c = stablehlo.reshape %b : (tensor<3x5x4x2xi32>) -> tensor<120xi32>
        %d = stablehlo.reshape %c : (tensor<120xi32>) -> tensor<10x12xi32>
        return %d : tensor<10x12xi32>
      }""")
    x = np.arange(6, dtype=np.int32).reshape(3, 1, 2)
    expected = np.broadcast_to(x[:, :, None], (3, 5, 4, 2)).reshape(10, 12)
    np.testing.assert_array_equal(executable(x), expected)
