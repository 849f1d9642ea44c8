"""Writes test programs as JAX functions. JAX only traces them; oracles are the tests' own."""

import jax
import numpy as np
import pytest

import hloom

# Each seed of a random test runs on one of these.
CONFIGURATIONS = [
    {"threads": 1},
    {"threads": 3},
    {"threads": 2, "target": "avx512"},
    {"threads": 2, "target": "neon"},
    {"threads": 2, "target": "avx2"},
    {"threads": 64},
]


def module(function, *arguments):
    with jax.enable_x64():
        return jax.jit(function, keep_unused=True).lower(*arguments).as_text()


def run(function, *arguments, **options):
    return hloom.compile(module(function, *arguments), **options)(*arguments)


def small_integers(rng, shape, dtype):
    """Values whose sums and products are exact in any order, so that results compare equal."""
    low = 0 if np.dtype(dtype).kind in "ub" else -3
    return rng.integers(low, 4, shape).astype(dtype)


def seeds(quick, slow):
    rest = (pytest.param(seed, marks=pytest.mark.slow) for seed in range(quick, slow))
    return pytest.mark.parametrize("seed", [*range(quick), *rest])
