"""A folded op must have the bits that the same op has at run time."""

import itertools

import ml_dtypes
import numpy as np
import pytest

import hloom
from hloom.dialect import dtypes, graph, hlo, views
from hloom.dialect.bindings import func, ir
from hloom.dialect.context import new_context
from hloom.dialect.passes import Options
from hloom.transforms.simplify import RULES, apply_rules


def program(build, arrays, as_constants):
    module = ir.Module.create()
    types = [dtypes.from_numpy(array.dtype).tensor(array.shape) for array in arrays]
    with ir.InsertionPoint(module.body):
        function = func.FuncOp("main", ([] if as_constants else types, []))
    block = function.add_entry_block()
    with ir.InsertionPoint(block):
        func.ReturnOp(build(*(map(hlo.constant, arrays) if as_constants else block.arguments)))
    graph.update_function_type(function.operation)
    return module, block


def folded(build, *arrays):
    """The value of each result, or None for one that is no constant."""
    with new_context():
        module, block = program(build, arrays, as_constants=True)
        apply_rules(module, RULES, Options())
        return [views.constant_value(value) for value in graph.yielded(block)]


def assert_folds_as_it_runs(build, *arrays):
    with new_context():
        text = str(program(build, arrays, as_constants=False)[0])
    expected = hloom.compile(text, threads=1, disable=["hloom-simplify"])(*arrays)
    for index, (got, want) in enumerate(zip(folded(build, *arrays), expected, strict=True)):
        assert got is not None, f"result {index} is not folded"
        assert (got.dtype, got.shape) == (want.dtype, want.shape)
        if dtypes.from_numpy(got.dtype).is_float:
            got, want = got.astype(np.float64), want.astype(np.float64)
            assert (np.signbit(got) == np.signbit(want))[~np.isnan(want)].all(), f"result {index}"
        np.testing.assert_array_equal(got, want, err_msg=f"result {index}")


def pairs(values):
    return np.repeat(values, len(values)), np.tile(values, len(values))


def shared_ops(x, y):
    directions = ("EQ", "NE", "LT", "LE", "GT", "GE")
    return [
        *(op(x, y) for op in (hlo.add, hlo.multiply, hlo.maximum, hlo.minimum)),
        *(hlo.compare(direction, x, y) for direction in directions),
        *(hlo.convert(x, dtypes.DTYPES[name]) for name in ("i1", "i8", "ui32", "i64", "f32")),
        hlo.clamp(y, x, hlo.reverse(x, [0])),
        hlo.select(hlo.compare("LT", x, y), y, x),
    ]


def number_ops(x, y):
    binary = (hlo.subtract, hlo.divide, hlo.remainder)
    return [*shared_ops(x, y), *(op(x, y) for op in binary), hlo.negate(x)]


def bitwise_ops(x, y):
    return [hlo.and_(x, y), hlo.or_(x, y), hlo.xor(x, y), hlo.not_(x)]


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16, np.float32, np.float64])
def test_float_ops(dtype):
    def build(x, y):
        unary = [hlo.abs_, hlo.sign, hlo.sqrt, hlo.ceil, hlo.floor, hlo.is_finite]
        unary += [hlo.round_nearest_afz, hlo.round_nearest_even]
        bits = hlo.bitcast_convert(x, dtypes.unsigned(graph.dtype(x).bits))
        return [*number_ops(x, y), *(op(x) for op in unary), hlo.compare("LT", x, y, True), bits]

    limits = ml_dtypes.finfo(dtype)
    edges = [limits.max, limits.smallest_subnormal, limits.smallest_normal, 0.5 - limits.eps / 4]
    values = np.array([0, 0.1, 0.5, 1, 1.5, 2.5, 3, 300, np.inf, np.nan, *edges], dtype)
    assert_folds_as_it_runs(build, *pairs(np.concatenate([values, -values])))


@pytest.mark.parametrize("dtype", [np.int8, np.uint8, np.int32, np.int64, np.uint64])
def test_integer_ops(dtype):
    def build(x, y):
        binary = (hlo.power, hlo.shift_left, hlo.shift_right_arithmetic, hlo.shift_right_logical)
        unary = [hlo.popcnt, hlo.count_leading_zeros]
        unary += [hlo.abs_, hlo.sign] if graph.dtype(x).is_signed else []
        results = [*(op(x, y) for op in binary), *(op(x) for op in unary)]
        return [*number_ops(x, y), *bitwise_ops(x, y), *results]

    limits = np.iinfo(dtype)
    values = np.array([0, 1, 2, 3, 7, 100, limits.bits - 1, limits.bits, limits.max // 2], dtype)
    values = np.concatenate([values, ~values, np.array([limits.min, limits.max], dtype)])
    assert_folds_as_it_runs(build, *pairs(values))


def test_boolean_ops():
    assert_folds_as_it_runs(
        lambda x, y: shared_ops(x, y) + bitwise_ops(x, y), *pairs(np.array([False, True]))
    )


def test_data_movement():
    def build(x, indices, start):
        zero, corner = hlo.full((), 0, dtypes.I32), hlo.slice_(x, [1, 0, 1], [3, 2, 5], [1, 1, 3])
        batched = views.GatherDims((1,), (1,), (0,), (1,), (2, 1), 0)
        return [
            corner,
            hlo.transpose(x, [2, 0, 1]),
            hlo.reverse(x, [0, 2]),
            hlo.reshape(x, [10, 6]),
            hlo.concatenate([x, x], 1),
            hlo.dynamic_slice(x, [start, zero, hlo.negate(start)], [2, 1, 3]),
            hlo.dynamic_update_slice(x, corner, [start, zero, start]),
            hlo.take(x, hlo.reshape(indices, [6]), 2),
            hlo.gather(x, indices, batched, [1, 1, 2]),
            *(
                hlo.pad(x, start, [0, low, high], [0, high, low], [0, interior, 1])
                for low, high, interior in itertools.product((-2, 1), (-1, 2), (0, 2))
            ),
        ]

    x = np.arange(60, dtype=np.int32).reshape(3, 4, 5)
    assert_folds_as_it_runs(
        build, x, np.array([[-1, 2, 9], [3, 1, 7]], np.int32), np.array(99, np.int32)
    )


def test_large_weights_fold_only_when_rearranged_for_their_one_user():
    weights = np.arange(300 * 200, dtype=np.float32).reshape(300, 200)
    (transposed,) = folded(lambda w: [hlo.transpose(w, [1, 0])], weights)
    np.testing.assert_array_equal(transposed, weights.T)
    assert folded(lambda w: [hlo.transpose(w, [1, 0]), w], weights)[0] is None
    assert folded(lambda w: [hlo.negate(w)], weights)[0] is None
