"""Random programs against NumPy, on arrays that touch an unmapped page."""

import ctypes
import mmap

import numpy as np
import pytest
from oracles.map_programs import F32, Program

import hloom

FAMILIES = {
    "small": {},
    "long": {"ops": 40, "elements": 200, "control": 0.02},
    "masks": {"control": 0, "moves": ["pad", "concatenate", "update", "reshape", "transpose"]},
    "in_place": {"ops": 9, "control": 0.3, "moves": ["update", "binary", "reverse", "unary"]},
    "control": {"ops": 6, "elements": 300, "control": 0.35},
    "threaded": {"ops": 8, "elements": 150_000},
    "carries": {"ops": 4, "elements": 90_000, "control": 0.5, "moves": ["binary", "reverse"]},
}


def guarded(array, at_end):
    """A copy of `array`, such that an access just past one of its ends faults."""
    page = mmap.PAGESIZE
    inner = -(-array.nbytes // page) * page
    memory = np.frombuffer(mmap.mmap(-1, inner + 2 * page), np.uint8)
    for start in (0, page + inner):
        address = ctypes.c_void_p(memory.ctypes.data + start)
        assert ctypes.CDLL(None).mprotect(address, ctypes.c_size_t(page), 0) == 0
    start = page + (inner - array.nbytes) * at_end
    copy = memory[start : start + array.nbytes].view(array.dtype).reshape(array.shape)
    copy[...] = array
    return copy


def assert_equal(actual, expected):
    for got, want in zip(actual, expected, strict=True):
        assert (got.shape, got.dtype) == (want.shape, want.dtype)
        wide = np.float64 if want.dtype.kind == "V" else want.dtype
        np.testing.assert_array_equal(got.astype(wide), want.astype(wide))


def check(program, **options):
    executable = hloom.compile(program.text, **options)
    for at_end in (False, True):
        inputs = [guarded(x, at_end) for x in program.inputs]
        out = tuple(guarded(np.ones_like(x), at_end) for x in program.expected)
        executable(*inputs, out=out if len(out) > 1 else out[0])
        assert_equal(out, program.expected)
        assert_equal(inputs, program.inputs)


def options_of(family, seed):
    return {
        "threads": 3 if family in ("threaded", "carries") and seed % 7 else 1,
        "target": [None, "avx512", "neon"][seed % 3],
        "disable": [[], ["hloom-simplify"], [], ["hloom-fuse"], []][seed % 5],
    }


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize(
    "seed", [*range(4), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(4, 50))]
)
def test_random_programs(family, seed):
    check(Program(seed, **FAMILIES[family]), **options_of(family, seed))


class Chain(Program):
    """`length` times `link`, each on the result of the one before."""

    def __init__(self, link, length, shape):
        self.link, self.length, self.start = link, length, shape
        super().__init__(seed=0)

    def grow(self, count):
        x = self.argument(self.start, F32)
        for _ in range(self.length):
            x = self.link(self, x)
        self.main.visible = [x]


def prepend(program, x):
    parts = [program.argument([1], F32), x]
    return program.op("concatenate", parts, lambda *a: np.concatenate(a), dimension=0)


@pytest.mark.parametrize("link", [lambda p, x: p.padded(x, [1], [1], [0]), prepend])
def test_long_chains_of_choices_do_not_overflow_the_stack(link):
    check(Chain(link, 100, [3]))


def test_long_chains_of_reshapes_and_transposes_compile():
    check(Chain(lambda p, x: p.transpose(p.reshape(x)), 30, [2520]))
