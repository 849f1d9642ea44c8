import pickle

import ml_dtypes
import numpy as np
import pytest
from entry_functions import identity, reverse, spec
from numpy.testing import assert_array_equal

from hloom.dialect import dtypes
from hloom.dialect.errors import ArgumentError

X = np.arange(12, dtype=np.float32).reshape(3, 4)


class Subclass(np.ndarray):
    pass


class Foreign:
    def __array__(self, dtype=None, copy=None):
        return X


def unaligned(x):
    array = np.zeros(x.nbytes + 1, np.uint8)[1:].view(x.dtype).reshape(x.shape)
    array[...] = x
    return array


LAYOUTS = {
    "plain": np.copy,
    "column-major": np.asfortranarray,
    "strided": lambda x: np.repeat(x, 2, axis=1)[:, ::2],
    "reversed": lambda x: x[::-1].copy()[::-1],
    "unaligned": unaligned,
    "byte-swapped": lambda x: x.astype(x.dtype.newbyteorder()),
    "subclass": lambda x: x.copy().view(Subclass),
    "unpickled": lambda x: pickle.loads(pickle.dumps(x)),
}


@pytest.fixture(scope="module")
def copy():
    return identity(spec(X.shape))


@pytest.fixture(scope="module")
def copy_two():
    return identity(spec(X.shape), spec(X.shape))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_any_layout_in_and_out(copy, layout):
    result = copy(LAYOUTS[layout](X))
    assert type(result) is np.ndarray
    assert_array_equal(result, X, strict=True)
    out = LAYOUTS[layout](np.zeros_like(X))
    assert copy(X, out=out) is out
    assert_array_equal(out, X)


def test_read_only_and_foreign_arguments(copy):
    assert_array_equal(copy(np.frombuffer(X.tobytes(), X.dtype).reshape(X.shape)), X)
    assert_array_equal(copy(np.broadcast_to(X[1], X.shape)), X[[1, 1, 1]])
    assert_array_equal(copy(Foreign()), X)


def test_each_dtype_is_told_from_every_other():
    types = [dtype.numpy for dtype in dtypes.DTYPES.values()]
    program = identity(*(spec([3], dtype) for dtype in types))
    arrays = [np.array([1, 2, 4]).astype(dtype) for dtype in types]
    for result, array in zip(program(*arrays), arrays, strict=True):
        assert (result.dtype, result.tobytes()) == (array.dtype, array.tobytes())
    for index, array in enumerate(arrays):
        for other in arrays:
            if other is not array:
                with pytest.raises(ArgumentError, match=f"argument {index} of"):
                    program(*arrays[:index], other, *arrays[index + 1 :])


def test_scalars():
    types = [np.bool_, np.uint8, np.float32, ml_dtypes.bfloat16, np.complex64]
    program = identity(*(spec([], dtype) for dtype in types))
    good = [True, 255, 0.5, 3, 1j]
    assert [result.item() for result in program(*good)] == good
    assert [r.item() for r in program(*(t(v) for t, v in zip(types, good, strict=True)))] == good
    assert program(False, 0, -np.inf, 0, 0)[2] == -np.inf
    wrong_kind = [(0, 1), (1, 1.0), (2, 1j), (2, np.double(1))]
    out_of_range = [(1, 256), (1, -1), (2, 1e300), (3, 1e39), (3, 10**400), (4, 1e39j)]
    for index, bad in wrong_kind + out_of_range:
        with pytest.raises(ArgumentError, match=f"argument {index} of @main expects"):
            program(*good[:index], bad, *good[index + 1 :])


def test_empty_arrays_and_no_results():
    empty = np.zeros((0, 3), np.float32)
    assert_array_equal(identity(spec([0, 3]))(empty), empty, strict=True)
    nothing = identity()
    assert nothing() == nothing(out=()) == nothing(out=[]) == ()


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ((), r"@main\(tensor<3x4xf32>\) takes 1 argument, but got 0"),
        ((X, X), "takes 1 argument, but got 2"),
        ((X.astype(float),), r"a float64 array of shape \(3, 4\).\n.*astype\(numpy.float32\)"),
        ((X.reshape(4, 3),), r"argument 0 of @main expects tensor<3x4xf32>.*shape \(4, 3\)"),
        ((X[..., None],), r"shape \(3, 4, 1\)"),
        ((X.astype(object),), "an object array"),
        ((X.tolist(),), "type list"),
        ((None,), "type NoneType"),
        ((1.0,), "type float"),
    ],
)
def test_wrong_arguments(copy, values, message):
    with pytest.raises(ArgumentError, match=message):
        copy.call(*values)


def test_keywords(copy):
    assert_array_equal(copy.call(X, out=None), X)
    out = np.zeros_like(X)
    assert copy.call(X, **{"".join(["o", "ut"]): out}) is out
    with pytest.raises(ArgumentError, match="by position, but got result="):
        copy.call(X, result=out)


@pytest.mark.parametrize(
    ("out", "message"),
    [
        ((X.copy(), X.copy()), "has 1 result, but out= holds 2"),
        (X.astype(np.int32), r"out\[0\] of @main expects tensor<3x4xf32>, but got an int32"),
        (X[:2].copy(), r"shape \(2, 4\)"),
        (np.frombuffer(X.tobytes(), X.dtype).reshape(X.shape), "read-only"),
        (np.lib.stride_tricks.as_strided(X.copy(), strides=(0, 4)), "share memory"),
        (Foreign(), "must be a NumPy array"),
    ],
)
def test_wrong_out(copy, out, message):
    with pytest.raises(ArgumentError, match=message):
        copy(X, out=out)


@pytest.mark.parametrize("container", [tuple, list])
def test_several_outs(copy_two, container):
    out = container([np.zeros_like(X), np.zeros_like(X)])
    results = copy_two(X, -X, out=out)
    assert results[0] is out[0] and results[1] is out[1]
    assert_array_equal(out, [X, -X])


def test_outs_may_interleave_but_not_overlap(copy_two):
    both = np.zeros((3, 8), np.float32)
    copy_two(X, -X, out=(both[:, ::2], both[:, 1::2]))
    assert_array_equal([both[:, ::2], both[:, 1::2]], [X, -X])
    rows = np.zeros((5, 4), np.float32)
    with pytest.raises(ArgumentError, match=r"out\[0\] and out\[1\] of @main share memory"):
        copy_two(X, X, out=(rows[:3], rows[2:]))


def test_out_may_overlap_an_argument():
    program = reverse(8)
    for start in range(17):
        memory = np.arange(24, dtype=np.float32)
        program(memory[8:16], out=memory[start : start + 8])
        assert_array_equal(memory[start : start + 8], np.arange(15, 7, -1))
