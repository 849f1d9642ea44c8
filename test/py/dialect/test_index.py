"""Symbolic indices against integer arithmetic, at every value of their symbols."""

from types import SimpleNamespace

import numpy as np
import pytest

from hloom.dialect.indexing.index import Index, Quotient, delinearize, linearize, row_major

LANES = 4


def symbol(low, high, values=None):
    return Index.of(SimpleNamespace(lanes=None, values=values), low, high)


def evaluate(index):
    total = index.constant + np.array(index.lanes or [0] * LANES)
    for atom, n in index.terms:
        if isinstance(atom, Quotient):
            numerator = evaluate(atom.numerator)
            # The generated division is unsigned.
            assert numerator.min() >= 0
            total = total + n * (numerator // atom.divisor)
        else:
            total = total + n * atom.var.values
    return total


@pytest.mark.parametrize("seed", range(100))
def test_values_and_bounds_agree_with_integers(seed):
    rng = np.random.default_rng(seed)
    ranges = [np.arange(low, low + rng.integers(1, 14)) for low in rng.integers(-2, 4, 3)]
    *grids, lane = np.ix_(*ranges, np.arange(LANES))
    pool = [(symbol(int(grid.min()), int(grid.max()), grid), grid) for grid in grids]
    pool.append((Index(lanes=range(LANES)), lane))
    for _ in range(40):
        (a, x), (b, y) = (pool[i] for i in rng.integers(len(pool), size=2))
        n, c = int(rng.choice([1, 2, 3, 4, 6, 8, 12, 35])), int(rng.integers(-9, 10))
        step = [
            lambda p, q, n, c: p * n + q,
            lambda p, q, n, c: p - q + c,
            lambda p, q, n, c: p * c,
            lambda p, q, n, c: p // n,
            lambda p, q, n, c: p % n,
            lambda p, q, n, c: (p + c) % n * 3 + q // n,
        ][rng.integers(6)]
        index, expected = step(a, b, n, c), step(x, y, n, c)
        assert (evaluate(index) == expected).all()
        assert index.bounds[0] <= expected.min() <= expected.max() <= index.bounds[1]
        pool.append((index, expected))


@pytest.mark.parametrize("shape", [(7, 30), (2, 3, 5, 7), (1, 210, 1)])
def test_a_reshaped_index_sums_to_a_contiguous_offset(shape):
    flat = symbol(0, 50) * 4 + Index(lanes=range(4))
    assert linearize(delinearize(flat, shape), row_major(shape)) == flat


def test_a_remainder_is_bounded_by_its_divisor():
    assert (symbol(0, 1000) % 7).bounds == (0, 6)


def test_lanes_stay_contiguous_only_if_they_cannot_cross_a_row():
    flat = symbol(0, 100) * 4 + Index(lanes=range(4))
    assert not (flat % 8).is_scattered
    assert (flat % 6).is_scattered
