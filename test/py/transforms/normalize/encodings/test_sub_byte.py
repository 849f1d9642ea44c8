import pickle

import jax
import jax.numpy as jnp
import ml_dtypes
import numpy as np
import pytest
import single_op
import traced
from jax import lax

import hloom
from hloom.dialect.dtypes import SUB_BYTE

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
INTEGERS = [dtype for dtype in SUB_BYTE.values() if dtype.is_integer]
FLOATS = [dtype for dtype in SUB_BYTE.values() if dtype.is_float]
I4, F4 = ml_dtypes.int4, ml_dtypes.float4_e2m1fn


def every(dtype):
    return np.arange(1 << dtype.bits, dtype=np.uint8).view(dtype.numpy)


def check(operands, expected):
    """`expected` maps the name of an op, with the arity and attributes after it, to its result."""
    types = [single_op.tensor(x.shape, x.dtype) for x in operands]
    results = [single_op.tensor(x.shape, x.dtype) for x in expected.values()]
    lines = []
    for i, key in enumerate(expected):
        name, arity, attributes = f"{key} ".split(" ", 2)
        arguments = ", ".join(f"%x{j}" for j in range(int(arity)))
        type_ = f"({', '.join(types[: int(arity)])}) -> {results[i]}"
        name = name if "." in name else f"stablehlo.{name}"
        lines.append(f'%y{i} = "{name}"({arguments}) {{{attributes}}} : {type_}')
    parameters = ", ".join(f"%x{i}: {type_}" for i, type_ in enumerate(types))
    lines.append(
        f"return {', '.join(f'%y{i}' for i in range(len(results)))} : {', '.join(results)}"
    )
    text = f"func.func @main({parameters}) -> ({', '.join(results)}) {{ {' '.join(lines)} }}"
    actual = hloom.compile(text)(*operands)
    for key, result in zip(expected, actual if len(expected) > 1 else [actual], strict=True):
        assert result.dtype == expected[key].dtype
        np.testing.assert_array_equal(result.view("u1"), expected[key].view("u1"), err_msg=key)


@pytest.mark.parametrize("dtype", INTEGERS, ids=str)
def test_integer_ops_on_every_pair(dtype):
    x, y = (np.ascontiguousarray(grid).ravel() for grid in np.meshgrid(every(dtype), every(dtype)))
    a, b, bits = x.astype(int), y.astype(int), dtype.bits
    mask, half = (1 << bits) - 1, 1 << bits - 1
    quotient = np.where(b == 0, -1, np.trunc(a / b)).astype(int)
    expected = {
        "add 2": a + b,
        "subtract 2": a - b,
        "multiply 2": a * b,
        "divide 2": quotient,
        "remainder 2": a - quotient * b,
        "maximum 2": np.maximum(a, b),
        "power 2": np.where((b < 0) & (abs(a) != 1), 0, a ** abs(b)),
        "xor 2": a ^ b,
        "shift_left 2": a << (b & mask),
        "shift_right_logical 2": (a & mask) >> (b & mask),
        "shift_right_arithmetic 2": ((a & mask ^ half) - half) >> (b & mask),
        "not 1": ~a,
        "negate 1": -a,
        "popcnt 1": np.bitwise_count(a & mask),
        "count_leading_zeros 1": bits - np.frexp(a & mask)[1],
        "chlo.mulhi 2": a * b >> bits,
    }
    expected = {key: (n & mask).astype("u1").view(dtype.numpy) for key, n in expected.items()}
    expected["compare 2 comparison_direction = #stablehlo<comparison_direction LT>"] = a < b
    expected["convert 1"] = a.astype(np.float32)
    # The high bits of an argument mean nothing.
    check([(x.view("u1") | 0xB0).view(dtype.numpy), y], expected)


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_float_ops_on_every_pair(dtype):
    x, y = (np.ascontiguousarray(grid).ravel() for grid in np.meshgrid(every(dtype), every(dtype)))
    a, b = x.astype(np.float32), y.astype(np.float32)
    expected = {"add 2": a + b, "multiply 2": a * b, "negate 1": -a, "exponential 1": np.exp(a)}
    expected |= {"exp2 1": np.exp2(a), "floor 1": np.floor(a)}
    expected = {key: result.astype(dtype.numpy) for key, result in expected.items()}
    expected["chlo.next_after 2"] = np.nextafter(x, y)
    expected["chlo.is_inf 1"] = np.isinf(a)
    expected["convert 1"] = a.astype(np.float64)
    check([x, y], expected)


@pytest.mark.parametrize("source", [np.float32, np.float64])
def test_conversions_round_once_and_saturate(source):
    ties = np.arange(-1024, 1025, dtype=source) / 32
    x = np.concatenate([ties, np.nextafter(ties, 99), np.nextafter(ties, -99), [np.inf, np.nan]])
    x = x.astype(source)
    expected = {}
    for i, dtype in enumerate(SUB_BYTE.values()):
        grid = np.unique(every(dtype).astype(np.float64))
        clipped = np.nan_to_num(x.astype(np.float64)).clip(grid[0], grid[-1])
        # An f32 on the same side of each tie, so that `ml_dtypes` does not round twice.
        nudged = clipped + np.sign(clipped - clipped.astype(np.float32)) * 1e-3
        result = np.trunc(clipped).astype(int) if dtype.is_integer else np.copysign(nudged, x)
        expected[f"convert 1 case = {i}"] = result.astype(dtype.numpy)
        if dtype.is_float:
            expected[f"convert 1 case = {i}"][-1] = -0.0
    check([x], expected)


def test_bitcasts_put_the_first_element_in_the_low_bits():
    x = np.array([0x21, 0xF8], np.uint8)
    pieces = np.array([[1, 2], [-8, -1]], I4)
    check([x], {"bitcast_convert 1": pieces, "bitcast_convert 1 as = 0": pieces.view(F4)})
    check([pieces], {"bitcast_convert 1": x})


@pytest.mark.parametrize("dtype", [I4, F4])
def test_ops_that_move_sort_reduce_and_loop(dtype):
    x = traced.small_integers(np.random.default_rng(0), (5, 7), np.float32)
    at, table = np.array([3, -1, 0], I4), x[0].astype(dtype)

    def program(x, at):
        where = lax.GatherDimensionNumbers((1,), (0,), (0,))
        return (
            jnp.concatenate([x.T[::-1], lax.pad(x.T, x[0, 0], [(1, 0, 0), (0, 0, 0)])]),
            lax.gather(x, at[:, None], where, (1, 7), mode="promise_in_bounds"),
            lax.dynamic_update_slice(x, table[None], (at[0], at[2])),
            lax.sort(x),
            lax.top_k(x, 2)[1],
            lax.reduce_max(x, [0]),
            lax.reduce_sum(x, [1]),
            lax.argmax(x, 1, np.int32),
            lax.dot(x, x.T, preferred_element_type=np.float32),
            lax.fori_loop(0, 3, lambda _, c: lax.neg(c), x),
            lax.iota(dtype, 5),
        )

    def narrowed(y):
        return (y.astype(int) if dtype is I4 else y).astype(dtype).astype(np.float32)

    expected = [
        np.concatenate([x.T[::-1], np.full((1, 5), x[0, 0]), x.T]),
        x[[3, 0, 0]],
        x[[0, 1, 2, 0, 4]],
        np.sort(x),
        np.argsort(-x, kind="stable")[:, :2],
        x.max(0),
        narrowed(x.sum(1)),
        x.argmax(1),
        x @ x.T,
        -x,
        np.arange(5),
    ]
    results = traced.run(program, x.astype(dtype), at)
    for result, wanted in zip(results, expected, strict=True):
        np.testing.assert_array_equal(result.astype(np.float32), wanted)


def test_dynamic_shapes_pickles_and_wrong_arguments():
    shape = jax.ShapeDtypeStruct(jax.export.symbolic_shape("n"), I4)
    exported = jax.export.export(jax.jit(lambda x: x + np.array(-3, I4)))(shape)
    executable = pickle.loads(pickle.dumps(hloom.compile(exported)))
    result = executable(np.array([-8, 7], I4))
    assert (result.dtype, result.tolist()) == (I4, [5, 4])
    with pytest.raises(hloom.ArgumentError, match="i4"):
        executable(np.array([1, 2], np.uint8))
