"""Scatter against a loop that follows the spec, bit for bit."""

from dataclasses import replace

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax

import hloom
from hloom.dialect.target import AVX2
from hloom.lowering.schedule.choices import Choice

Dims = lax.ScatterDimensionNumbers
ROWS = Dims((1,), (0,), (0,))
ELEMENTS = Dims((), (0,), (0,))


def reference(x, indices, updates, dims, combine):
    result, (window_dims, inserted, indexed, batching, index_batching) = x.copy(), dims
    kept = [d for d in range(x.ndim) if d not in inserted + batching]
    windows = np.moveaxis(updates, window_dims, range(-len(kept), 0))
    sizes = [updates.shape[window_dims[kept.index(d)]] if d in kept else 1 for d in range(x.ndim)]
    for point in np.ndindex(indices.shape[:-1]):
        starts = dict(zip(indexed, indices[point].tolist(), strict=True))
        starts |= {d: point[n] for d, n in zip(batching, index_batching, strict=True)}
        box = tuple(slice(starts.get(d, 0), starts.get(d, 0) + n) for d, n in enumerate(sizes))
        if all(0 <= s.start <= s.stop <= n for s, n in zip(box, x.shape, strict=True)):
            result[box] = combine(result[box], windows[point].reshape(sizes))
    return result


def run(function, *inputs, **options):
    with jax.enable_x64():
        text = jax.jit(function).lower(*inputs).as_text()
    return hloom.compile(text, **options)(*inputs)


def module(x, indices, updates, dims, index_vector_dim, body):
    """`body` computes %new from %old and %update. The arguments are types."""
    scalar = f"tensor<{x.split('x')[-1]}>"
    return f"""
    func.func @main(%x: tensor<{x}>, %i: tensor<{indices}>, %u: tensor<{updates}>) -> tensor<{x}> {{
      %r = "stablehlo.scatter"(%x, %i, %u) ({{
      ^bb0(%old: {scalar}, %update: {scalar}):
        %new = {body} : {scalar}
        stablehlo.return %new : {scalar}
      }}) {{unique_indices = true, scatter_dimension_numbers = #stablehlo.scatter<{dims},
          index_vector_dim = {index_vector_dim}>}}
        : (tensor<{x}>, tensor<{indices}>, tensor<{updates}>) -> tensor<{x}>
      return %r : tensor<{x}>
    }}"""


@pytest.mark.parametrize(("threads", "target"), [(1, None), (3, "avx512"), (3, "neon")])
@pytest.mark.parametrize(
    ("shape", "indices", "updates", "dims"),
    [
        ((5, 3), (0, 1), (0, 3), ROWS),
        ((1,), (1, 1), (1,), ELEMENTS),
        ((9, 7), (2,), (4, 3), Dims((0, 1), (), (1, 0))),
        ((11, 67), (4001, 1), (4001, 67), ROWS),
        ((7, 1031), (201, 1), (201, 1031), ROWS),
        ((70, 300), (3, 701, 1), (3, 70, 701), Dims((1,), (1,), (1,))),
        ((9, 8, 21), (3001, 2), (3001, 3, 19), Dims((1, 2), (1,), (0, 1))),
        ((5, 40, 9), (1500, 5, 1), (1500, 5, 9), Dims((2,), (1,), (1,), (0,), (1,))),
    ],
)
def test_float_sums_are_in_index_order(shape, indices, updates, dims, threads, target):
    rng = np.random.default_rng(0)
    x, updates = (rng.standard_normal(s, np.float32) for s in (shape, updates))
    indices = rng.integers(-1, max(shape[d] for d in dims[2]) + 1, indices, np.int32)
    result = run(
        lambda *xs: lax.scatter_add(*xs, dims), x, indices, updates, threads=threads, target=target
    )
    np.testing.assert_array_equal(result, reference(x, indices, updates, dims, np.add))


@pytest.mark.parametrize("size", [10, 1_500_000])
def test_the_last_duplicate_wins(size):
    rng = np.random.default_rng(0)
    x, updates = np.zeros(size, np.int32), np.arange(1, 90_002, dtype=np.int32)
    indices = rng.integers(0, size, updates.shape, np.int32)
    result = run(lambda x, i, u: x.at[i].set(u), x, indices, updates, threads=3)
    np.maximum.at(x, indices, updates)
    np.testing.assert_array_equal(result, x)


@pytest.mark.parametrize(
    ("method", "ufunc", "dtype"),
    [
        ("add", np.add, np.int32),
        ("multiply", np.multiply, np.int64),
        ("min", np.minimum, np.int16),
        ("max", np.maximum, np.int64),
        ("min", np.minimum, np.uint32),
        ("max", np.maximum, np.uint8),
    ],
)
def test_integer_histograms(method, ufunc, dtype):
    rng, info = np.random.default_rng(0), np.iinfo(dtype)
    x, updates = (rng.integers(info.min, info.max, n, dtype) | 1 for n in (37, 200_003))
    indices = rng.integers(0, 30, updates.shape, np.int32)
    result = run(lambda x, i, u: getattr(x.at[i], method)(u), x, indices, updates, threads=3)
    ufunc.at(x, indices, updates)
    np.testing.assert_array_equal(result, x)


@pytest.mark.parametrize("threads", [1, 3])
def test_computed_indices_and_updates(threads):
    x = np.random.default_rng(0).integers(-999, 999, (70, 1301), np.int32)

    def histogram(x):
        return jnp.zeros((7, 13), jnp.int32).at[x % 7, (x >> 3) % 13].add(x * x + 1)

    expected = np.zeros((7, 13), np.int32)
    np.add.at(expected, (x % 7, (x >> 3) % 13), x * x + 1)
    np.testing.assert_array_equal(run(histogram, x, threads=threads), expected)


@pytest.mark.parametrize(
    ("name", "dtype", "indices"),
    [
        ("ui8", np.uint8, [255, 200, 200, 0]),
        ("i8", np.int8, [127, -128, -1, 127]),
        ("i64", np.int64, [2**63 - 1, -(2**63), 2**32 + 1, 298]),
        ("ui64", np.uint64, [2**64 - 1, 2**63, 299, 298]),
    ],
)
def test_indices_never_wrap_and_need_not_be_unique(name, dtype, indices):
    dims = "update_window_dims = [1], scatter_dims_to_operand_dims = [0]"
    text = module("300xi32", f"4x{name}", "4x2xi32", dims, 1, "stablehlo.subtract %update, %old")
    x, indices = np.arange(300, dtype=np.int32), np.array(indices, dtype)
    updates = np.arange(8, dtype=np.int32).reshape(4, 2) * 1000
    expected = reference(x, indices[:, None], updates, Dims((1,), (), (0,)), lambda a, b: b - a)
    np.testing.assert_array_equal(hloom.compile(text)(x, indices, updates), expected)


def test_index_vector_first():
    dims = "inserted_window_dims = [0, 1], scatter_dims_to_operand_dims = [1, 0]"
    text = module("3x4xi32", "2x5xi32", "5xi32", dims, 0, "stablehlo.add %update, %old")
    x, updates = np.zeros((3, 4), np.int32), np.arange(1, 6, dtype=np.int32)
    indices = np.array([[3, 0, 3, 1, 2], [2, 0, 2, 3, 1]], np.int32)
    expected = reference(x, indices.T, updates, Dims((), (0, 1), (1, 0)), np.add)
    np.testing.assert_array_equal(hloom.compile(text)(x, indices, updates), expected)


def test_several_results():
    text = """
    func.func @main(%best: tensor<9xf32>, %who: tensor<9xi64>, %i: tensor<99xi32>,
                    %u: tensor<99xf32>, %floor: tensor<f32>) -> (tensor<9xf32>, tensor<9xi64>) {
      %n = stablehlo.iota dim = 0 : tensor<99xi64>
      %r:2 = "stablehlo.scatter"(%best, %who, %i, %u, %n) ({
      ^bb0(%a: tensor<f32>, %j: tensor<i64>, %b: tensor<f32>, %k: tensor<i64>):
        %bar = stablehlo.maximum %a, %floor : tensor<f32>
        %wins = stablehlo.compare GT, %b, %bar : (tensor<f32>, tensor<f32>) -> tensor<i1>
        %value = stablehlo.select %wins, %b, %a : tensor<i1>, tensor<f32>
        %index = stablehlo.select %wins, %k, %j : tensor<i1>, tensor<i64>
        stablehlo.return %value, %index : tensor<f32>, tensor<i64>
      }) {scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [0],
          scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}
        : (tensor<9xf32>, tensor<9xi64>, tensor<99xi32>, tensor<99xf32>, tensor<99xi64>)
        -> (tensor<9xf32>, tensor<9xi64>)
      return %r#0, %r#1 : tensor<9xf32>, tensor<9xi64>
    }"""
    rng, floor = np.random.default_rng(0), np.array(0.9, np.float32)
    indices, updates = rng.integers(0, 9, 99, np.int32), rng.random(99, np.float32)
    best, who = hloom.compile(text)(
        np.zeros(9, np.float32), np.full(9, -1), indices, updates, floor
    )
    table = np.where((indices == np.arange(9)[:, None]) & (updates > floor), updates, 0)
    np.testing.assert_array_equal(best, table.max(1))
    np.testing.assert_array_equal(who, np.where(table.any(1), table.argmax(1), -1))


@pytest.mark.parametrize("in_order", [0, 100, 20_000])
def test_indices_that_are_sorted_only_at_first(in_order):
    rng = np.random.default_rng(0)
    indices = np.sort(rng.integers(-5, 9005, 20_000)).astype(np.int32)
    rng.shuffle(indices[in_order:])
    x, updates = np.zeros(9000, np.float32), rng.standard_normal(20_000, np.float32)
    got = run(lambda *xs: lax.scatter_add(*xs, ELEMENTS), x, indices[:, None], updates, threads=3)
    fits = (indices >= 0) & (indices < len(x))
    np.add.at(x, indices[fits], updates[fits])
    np.testing.assert_array_equal(got, x)


def test_indices_that_are_also_the_updates():
    """A block reads all rows of the tensor as indices, and one row as updates."""
    text = """
    func.func @main(%x: tensor<2x8x8xi32>, %j: tensor<2x40xi32>) -> tensor<2x8x8xi32> {
      %i = stablehlo.abs %j : tensor<2x40xi32>
      %y = "stablehlo.scatter"(%x, %i, %i) ({
      ^bb0(%a: tensor<i32>, %b: tensor<i32>):
        %sum = stablehlo.add %a, %b : tensor<i32>
        stablehlo.return %sum : tensor<i32>
      }) {scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [0],
          inserted_window_dims = [1, 2], scatter_dims_to_operand_dims = [1, 2],
          index_vector_dim = 0>}
        : (tensor<2x8x8xi32>, tensor<2x40xi32>, tensor<2x40xi32>) -> tensor<2x8x8xi32>
      return %y : tensor<2x8x8xi32>
    }"""
    x, indices = np.zeros((2, 8, 8), np.int32), np.random.default_rng(0).integers(0, 8, (2, 40))
    target = replace(AVX2, forced=frozenset({Choice.STAGE_UPDATES}))
    got = hloom.compile(text, target=target)(x, -indices.astype(np.int32))
    np.add.at(x, (slice(None), *indices), indices)
    np.testing.assert_array_equal(got, x)
