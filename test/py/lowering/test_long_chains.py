"""Chains of data movement that are far longer than those of the fuzzer's programs."""

import numpy as np
import pytest
from fuzz import movement
from fuzz.builder import Builder
from fuzz.check import Configuration, check
from fuzz.program import Program
from fuzz.values import F32, moved


def chain(link, length, shape):
    """`length` times `link`, each on the result of the one before."""
    b = Builder(seed=0)
    x = b.argument(b.rng.normal(size=shape).astype(F32))
    for _ in range(length):
        x = link(b, x)
    return Program(b.main).edited([x])


def surround(b, x):
    return movement.padded(b, x, [1], [1], [0])


def prepend(b, x):
    parts = [b.argument(b.data([1], F32)), x]
    return b.op("concatenate", parts, moved(lambda *a: np.concatenate(a)), dimension=0)


@pytest.mark.parametrize("link", [surround, prepend])
def test_long_chains_of_choices_do_not_overflow_the_stack(link):
    assert check(chain(link, 100, [3]), [Configuration()]) is None


def test_long_chains_of_reshapes_and_transposes_compile():
    program = chain(lambda b, x: movement.transpose(b, movement.reshape(b, x)), 30, [2520])
    assert check(program, [Configuration()]) is None
