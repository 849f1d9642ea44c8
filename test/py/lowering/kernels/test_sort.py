"""Sort and top-k against NumPy's stable sort, bit for bit."""

import jax
import jax.numpy as jnp
import ml_dtypes
import numpy as np
import pytest
from jax import lax

import hloom
from hloom.dialect import dtypes


def tensor(x):
    return f"tensor<{''.join(f'{n}x' for n in x.shape)}{dtypes.from_numpy(x.dtype).name}>"


def sample(shape, dtype, seed=0):
    """Random bits with many ties, among them zeros and NaNs of both signs."""
    rng, dtype = np.random.default_rng(seed), np.dtype(dtype)
    if dtype.kind == "b":
        return rng.random(shape) < 0.5
    top = 1 << (8 * dtype.itemsize - 1)
    bits = rng.integers(0, 2 * top, shape, f"u{dtype.itemsize}")
    special = np.array([0, top, top - 1, 2 * top - 1, top - 2, 1], bits.dtype)
    return np.where(rng.random(shape) < 0.3, rng.choice(special, shape), bits).view(dtype)


def ranks(x, total=False):
    """Integers in the order of `x`: with NaN last and one zero, or in total order."""
    if not dtypes.from_numpy(x.dtype).is_float:
        key = x
    elif total:
        bits = x.view(f"i{x.itemsize}")
        key = np.where(bits < 0, bits ^ np.iinfo(bits.dtype).max, bits)
    else:
        with np.errstate(invalid="ignore"):
            key = x.astype(np.float64)
    return np.unique(key.ravel(), return_inverse=True)[1].reshape(x.shape)


def assert_permuted(results, inputs, order, axis):
    results = results if isinstance(results, tuple) else (results,)
    for result, x in zip(results, inputs, strict=True):
        bits = f"u{x.itemsize}"
        np.testing.assert_array_equal(
            result.view(bits), np.take_along_axis(x.view(bits), order, axis)
        )


def run_jax(function, *inputs, **options):
    with jax.enable_x64():
        text = jax.jit(function).lower(*inputs).as_text()
    return hloom.compile(text, **options)(*inputs)


def run_sort(inputs, axis, comparator, **options):
    """`comparator` computes %p from %a0, %b0, %a1 and so on. $T is the first element's type."""
    scalars = [tensor(np.zeros((), x.dtype)) for x in inputs]
    arguments = ", ".join(f"%a{n}: {t}, %b{n}: {t}" for n, t in enumerate(scalars))
    types, numbers = ", ".join(map(tensor, inputs)), range(len(inputs))
    text = f"""
    func.func @main({", ".join(f"%x{n}: {tensor(inputs[n])}" for n in numbers)}) -> ({types}) {{
      %r:{len(inputs)} = "stablehlo.sort"({", ".join(f"%x{n}" for n in numbers)}) ({{
      ^bb0({arguments}):
        {comparator.replace("$T", scalars[0])}
        stablehlo.return %p : tensor<i1>
      }}) {{dimension = {axis} : i64, is_stable = true}} : ({types}) -> ({types})
      return {", ".join(f"%r#{n}" for n in numbers)} : {types}
    }}"""
    return hloom.compile(text, **options)(*inputs)


def compare(direction, lhs="%a0", rhs="%b0", type_="", result="%p"):
    return (
        f"{result} = stablehlo.compare {direction}, {lhs}, {rhs}{type_} : ($T, $T) -> tensor<i1>\n"
    )


def positions(x):
    return np.arange(x.size, dtype=np.int32).reshape(x.shape)


LAYOUTS = [
    ((0, 5), 1, "float32", None),
    ((5, 0), 1, "float32", None),
    ((1,), 0, "float32", None),
    ((9, 1), 1, "int64", None),
    ((7,), 0, "float64", None),
    ((37, 3), 1, "float32", None),
    ((19, 13), 1, "bfloat16", "neon"),
    ((35, 41), 1, "int32", "avx512"),
    ((2, 333), 1, "float32", "avx512"),
    ((3, 1025), 1, "float16", "neon"),
    ((3, 200), 1, "uint64", "sse"),
    ((150, 11), 0, "float64", None),
    ((5, 7, 3), 1, "float32", None),
    ((2, 3, 9, 2, 5), 2, "uint8", None),
    ((70, 2), 0, "int16", None),
    ((2, 50), 1, "bool", None),
    ((40_001,), 0, "float32", None),
    ((2, 9_001), 1, "float64", None),
]


@pytest.mark.parametrize("has_payload", [False, True])
@pytest.mark.parametrize(("shape", "axis", "dtype", "target"), LAYOUTS)
def test_jax_sort(shape, axis, dtype, target, has_payload):
    x = sample(shape, dtype)
    inputs = (x, positions(x))[: 1 + has_payload]
    results = run_jax(lambda *xs: lax.sort(xs, axis), *inputs, threads=3, target=target)
    assert_permuted(results, inputs, np.argsort(ranks(x), axis, kind="stable"), axis)


@pytest.mark.parametrize("shape", [(600, 9), (70_003,)])
def test_one_thread_with_few_special_values(shape):
    x = np.random.default_rng(0).normal(size=shape).astype(np.float32)
    x.flat[[5, 4000, 4001]] = -0.0, 0.0, -np.nan
    order = np.argsort(x, kind="stable")
    assert_permuted(run_jax(jnp.sort, x, threads=1), [x], order, -1)


@pytest.mark.parametrize("types", ["int8 bool uint8", "float32 int16", "int64 float32 uint32"])
def test_several_keys(types):
    keys = [sample((2, 301), dtype, seed) for seed, dtype in enumerate(types.split())]
    inputs = (*keys, positions(keys[0]))
    results = run_jax(lambda *xs: lax.sort(xs, num_keys=len(keys)), *inputs)
    assert_permuted(results, inputs, np.lexsort([ranks(key) for key in keys[::-1]]), -1)


def test_producers_are_fused():
    x = sample((6, 130), np.int32)
    order = run_jax(lambda x: jnp.argsort(jnp.pad(x[:, ::-1] >> 20, 1).T, axis=0), x)
    np.testing.assert_array_equal(order, np.argsort(np.pad(x[:, ::-1] >> 20, 1).T, 0, stable=True))


@pytest.mark.parametrize("dtype", [np.float32, ml_dtypes.bfloat16, ml_dtypes.float8_e4m3fn])
@pytest.mark.parametrize(
    ("predicate", "sign"), [(("LT", "%a0", "%b0"), 1), (("LT", "%b0", "%a0"), -1)]
)
def test_total_order(dtype, predicate, sign):
    x = sample((2, 131), dtype)
    result = run_sort([x], -1, compare(*predicate, ", TOTALORDER"))
    assert_permuted(result, [x], np.argsort(sign * ranks(x, total=True), kind="stable"), -1)


@pytest.mark.parametrize("dtype", [np.float32, ml_dtypes.float8_e5m2])
def test_descending_floats_keep_the_order_of_their_zeros(dtype):
    x = np.random.default_rng(0).choice([-1, -0.0, 0.0, 2, np.inf], (3, 120)).astype(dtype)
    assert_permuted(run_sort([x], 1, compare("GT")), [x], np.argsort(-ranks(x), stable=True), 1)


def test_keys_that_only_look_canonical_stay_in_total_order():
    x = np.float32([[0, -np.nan, 1, -0.0, -1, 0, np.nan]])
    comparator = "%zero = stablehlo.constant dense<0.0> : $T\n"
    comparator += "%nan = stablehlo.constant dense<0x7FC00000> : $T\n"
    for s in "ab":
        comparator += f"""{compare("EQ", f"%{s}0", "%zero", ", TOTALORDER", f"%is_zero_{s}")}
        %one_{s} = stablehlo.select %is_zero_{s}, %zero, %{s}0 : tensor<i1>, $T
        {compare("NE", f"%{s}0", f"%{s}0", ", TOTALORDER", f"%is_nan_{s}")}
        %{s} = stablehlo.select %is_nan_{s}, %nan, %one_{s} : tensor<i1>, $T\n"""
    comparator += compare("LT", "%a", "%b", ", TOTALORDER")
    result = run_sort([x], 1, comparator, disable=["hloom-simplify"])
    assert_permuted(result, [x], np.argsort(ranks(x, total=True), stable=True), 1)


def test_key_function():
    x = np.random.default_rng(0).integers(-20, 20, (3, 100), np.int32)
    keys = "%a = stablehlo.abs %a0 : $T\n%b = stablehlo.abs %b0 : $T\n"
    result = run_sort([x], 1, keys + compare("LT", "%a", "%b"))
    assert_permuted(result, [x], np.argsort(abs(x), stable=True), 1)


BY_DIFFERENCE = """%d = stablehlo.subtract %a0, %b0 : $T
%zero = stablehlo.constant dense<0> : $T
""" + compare("LT", "%d", "%zero")


@pytest.mark.parametrize(
    ("shape", "axis", "threads"),
    [((1,), 0, 1), ((0, 3), 1, 1), ((37, 5), 0, 1), ((50, 300), 1, 3), ((2, 20_001), 1, 3)],
)
def test_any_comparator(shape, axis, threads):
    x = np.random.default_rng(0).integers(-99, 99, shape, np.int32)
    inputs = [x, sample(shape, np.float64), sample(shape, bool)]
    results = run_sort(inputs, axis, BY_DIFFERENCE, threads=threads)
    assert_permuted(results, inputs, np.argsort(x, axis, stable=True), axis)


def test_inconsistent_comparator_gives_one_permutation():
    x = sample((20_001,), np.int32)
    alone, shared = (run_sort([x], 0, BY_DIFFERENCE, threads=n) for n in (1, 3))
    np.testing.assert_array_equal(alone, shared)
    np.testing.assert_array_equal(np.sort(alone), np.sort(x))


@pytest.mark.parametrize(
    ("shape", "k", "dtype", "target"),
    [
        ((3, 5), 0, "float32", None),
        ((0, 5), 2, "float32", None),
        ((1,), 1, "int32", None),
        ((21, 8), 2, "float32", None),
        ((2, 150), 150, "uint8", None),
        ((2, 3, 1001), 1, "bfloat16", None),
        ((5, 1025), 7, "float32", "avx512"),
        ((3, 2000), 40, "float64", "neon"),
        ((2, 500), 3, "bool", None),
        ((30_001,), 5000, "int32", None),
        ((300_001,), 100, "float32", None),
    ],
)
def test_top_k(shape, k, dtype, target):
    x = sample(shape, dtype)
    results = run_jax(lambda x: lax.top_k(x, k), x, threads=3, target=target)
    order = np.argsort(-ranks(x, total=True), stable=True)[..., :k]
    assert_permuted(results[0], [x], order, -1)
    np.testing.assert_array_equal(results[1], order)


def test_exported_top_k_of_a_row_where_every_element_wins():
    x = np.arange(3001, dtype=np.float32)
    text = jax.export.export(jax.jit(lambda x: lax.top_k(x + 1, 9)))(x).mlir_module()
    values, indices = hloom.compile(text)(x)
    np.testing.assert_array_equal(values, x[:-10:-1] + 1)
    np.testing.assert_array_equal(indices, x[:-10:-1])
