import gc
import resource
import sys
import tracemalloc
import weakref

import numpy as np
import pytest
from entry_functions import identity, pointer, program, spec
from numpy.testing import assert_array_equal

from hloom.dialect import abi
from hloom.dialect import native as n
from hloom.dialect.errors import ExecutionError

SIZES = [3, 1000, 100_000, 600_000]


@pytest.mark.parametrize("size", SIZES)
def test_results_and_their_views_stay_valid(size):
    copy = identity(spec([size]))
    holders = [lambda y: y, lambda y: y[1:][::2], memoryview, np.from_dlpack]
    held = [holders[i % 4](copy(np.full(size, i, np.float32))) for i in range(24)]
    del copy
    for i, holder in enumerate(held):
        assert (np.asarray(holder) == i).all()
    held[0][:] = 5
    assert (held[0] == 5).all()


@pytest.mark.parametrize("size", SIZES[1:])
def test_results_are_aligned_and_recycled(size):
    copy, x = identity(spec([size])), np.ones(size, np.float32)
    addresses = set()
    for _ in range(10):
        x = copy(x)
        addresses.add(x.ctypes.data)
    assert len(addresses) == 2
    assert all(address % 64 == 0 for address in addresses)
    faults = resource.getrusage(resource.RUSAGE_THREAD).ru_minflt
    for _ in range(50):
        x = copy(x)
    assert resource.getrusage(resource.RUSAGE_THREAD).ru_minflt - faults < 25


def test_the_cache_is_bounded_and_goes_with_the_program():
    copy, x = identity(spec([1000])), np.ones(1000, np.float32)
    blocks = [weakref.ref(result.base) for result in [copy(x) for _ in range(100)]]
    assert sum(block() is not None for block in blocks) == 16
    gc.disable()
    try:
        del copy
        assert not any(block() is not None for block in blocks)
    finally:
        gc.enable()


def test_calls_leak_nothing():
    call = identity(spec([3]), spec([1000])).call
    small, large = np.ones(3, np.float32), np.ones(1000, np.float32)
    out = call(small, large)

    def exercise():
        for _ in range(1000):
            call(small, large)
            call(small, large, out=out)
            call(small[::-1], large, out=(small, large))
        gc.collect()
        counts = [sys.getrefcount(each) for each in (small, large, small.dtype, out, *out)]
        return counts, tracemalloc.get_traced_memory()[0]

    tracemalloc.start()
    try:
        (counts, used), (later_counts, later_used) = exercise(), exercise()
    finally:
        tracemalloc.stop()
    assert later_counts == counts
    assert later_used - used < 8000


def test_constants_outlive_their_context_and_call_its_program():
    constants = [np.arange(700, dtype=np.float32), np.full(700, 2, np.float32)]

    def body(buffers, context):
        table = pointer(context, abi.Context.CONSTANTS)
        for index in range(2):
            n.memcpy(pointer(buffers, index), pointer(table, index), 2800)

    call = program(body, [], [spec([700])] * 2, constants=constants).call
    gc.collect()
    assert_array_equal(call(), constants)


@pytest.mark.parametrize("shape", [[2**58], [2**40, 2**40]])
def test_a_result_too_large(shape):
    with pytest.raises(ExecutionError, match=r"cannot allocate .* for result 1 of @main"):
        program(lambda *_: None, [], [spec([3]), spec(shape)])()


def test_an_arena_too_large():
    with pytest.raises(ExecutionError, match="for the scratch memory of @main"):
        program(lambda *_: None, [], [spec([3])], arena=2**60)()
