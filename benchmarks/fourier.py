"""The time and the error of FFTs in complex64, beside `scipy.fft` on the same number of threads.

usage: python benchmarks/fourier.py

An error is the norm of the difference from a transform in complex128, over that of the result.
"""

import os
import timeit
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import scipy.fft

import hloom

SHAPES = [(4096, 64), (256, 1024), (256, 1000), (256, 1009), (1, 1 << 20)]


def main():
    rng, threads = np.random.default_rng(0), len(os.sched_getaffinity(0))
    for shape in SHAPES:
        x = (rng.standard_normal(shape) + 1j * rng.standard_normal(shape)).astype(np.complex64)
        exact = scipy.fft.fft(x.astype(np.complex128))
        ours = hloom.compile(jax.jit(jnp.fft.fft).lower(x), threads=threads)
        cells = []
        for call in (partial(ours, x), partial(scipy.fft.fft, x, workers=threads)):
            seconds = np.quantile(timeit.repeat(call, number=1, repeat=40), 0.25)
            error = np.linalg.norm(call() - exact) / np.linalg.norm(exact)
            cells.append(f"{seconds * 1e3:6.2f} ms, error {error:.1e}")
        print(f"{shape!s:14} hloom {cells[0]} | scipy {cells[1]}", flush=True)


if __name__ == "__main__":
    main()
