import pickle
from fractions import Fraction

import ml_dtypes
import numpy as np
import pytest
import single_op

import hloom

X = np.array([1, 2, 8], np.float32)
ACCURACY = (
    "result_accuracy = #stablehlo.result_accuracy<ulps = 1, "
    "mode = #stablehlo.result_accuracy_mode<TOLERANCE>>"
)


def program(op, type_="tensor<3xf32>"):
    return f"!t = {type_}\nfunc.func @main(%x: !t) -> !t {{\n  %r = {op}\n  return %r : !t\n}}"


@pytest.mark.parametrize(
    ("op", "expected"),
    [
        ("stablehlo.fma %x, %x,%x: !t", X * X + X),
        ('"stablehlo.fma"(%x, %x, %x) {} : (!t, !t, !t) -> !t', X * X + X),
        ('stablehlo.exp2 %x {note = "stablehlo.fma"} : (!t) -> !t loc("f")', 2**X),
        ("// not stablehlo.exp2 %x\n stablehlo.log2 %x : !t", np.log2(X)),
        ('stablehlo.exp2 %x : !t loc("stablehlo.fma %x")', 2**X),
        (f'"stablehlo.log2"(%x) <{{{ACCURACY}}}> : (!t) -> !t', np.log2(X)),
    ],
)
def test_each_syntax(op, expected):
    np.testing.assert_array_equal(hloom.compile(program(op))(X), expected)


def test_dynamic_shapes_pickle_with_their_accuracy():
    executable = hloom.compile(program(f"stablehlo.exp2 %x {{{ACCURACY}}} : !t", "tensor<?xf32>"))
    x = np.linspace(-9, 9, 999, dtype=np.float32)
    result = pickle.loads(pickle.dumps(executable))(x)
    np.testing.assert_array_equal(result, np.exp2(x.astype(np.float64)).astype(np.float32))


@pytest.mark.parametrize("name", ["exp2", "log2"])
def test_complex_operands(name):
    z = single_op.normal((9,), np.complex64)
    np.testing.assert_allclose(single_op.run(name, [z], [z], ""), getattr(np, name)(z), rtol=1e-6)


def test_fma_takes_only_floats():
    with pytest.raises(
        hloom.CompileError, match=r"^<source>:3:8: @stablehlo.fma takes three float"
    ):
        hloom.compile(program("stablehlo.fma %x, %x, %x : !t", "tensor<3xi32>"))


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16, np.float32, np.float64])
def test_fma_rounds_once(dtype):
    info = ml_dtypes.finfo(dtype)
    a, b, c = (abs(single_op.normal((300,), dtype, seed)) + dtype(1) for seed in range(3))
    c[:100] = -(a * b)[:100]
    # These products are ties, which only the sign of a tiny addend breaks.
    a[200:], b[200:] = 1 + np.arange(1, 200, 2) % 32 * float(info.eps), 1.5
    c[200:] = np.resize([1, 1, 1, -1, -1], 100) * float(info.smallest_subnormal)

    def nearest(*operands):
        x, y, z = (Fraction(float(operand)) for operand in operands)
        exact = x * y + z
        exponent = max(int(np.frexp(float(exact))[1]) - 1, info.minexp)
        unit = Fraction(2) ** (exponent - info.nmant)
        return float(round(exact / unit) * unit)

    result = single_op.run("fma", [a, b, c], [a], "")
    np.testing.assert_array_equal(result.astype(np.float64), list(map(nearest, a, b, c)))
