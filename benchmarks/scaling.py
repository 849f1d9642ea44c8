"""How the time of each kind of kernel grows with its work, and what the machine can do at best.

usage: python benchmarks/scaling.py [--threads N]

Each size is ten times the one before. A figure is the time of a call over its number of elements,
or of products, so it stays level where time grows with the work.
"""

import argparse
import ctypes
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from run import time_calls

import hloom
from hloom.dialect import native
from hloom.dialect.target import host
from hloom.runtime import default_threads, loader, resident

COLUMNS = 503
ROWS = (211, 2110, 21100)


def _scatter(x: Array) -> Array:
    rows = jnp.arange(len(x)) * 7919 % 97
    return jax.ops.segment_sum(x, rows, 97)


KINDS: dict[str, Callable[[Array], Any]] = {
    "copy": jnp.negative,
    "read": jnp.sum,
    "column sum": lambda x: x.sum(0),
    "argmax": lambda x: x.argmax(1),
    "softmax": jax.nn.softmax,
    "transpose": jnp.transpose,
    "pool": lambda x: lax.reduce_window(x, -np.inf, lax.max, (3, 3), (2, 2), "SAME"),
    "scan": lambda x: jnp.cumsum(x.ravel()),
    "sort": lambda x: jnp.sort(x.ravel()),
    "scatter": _scatter,
    "loop of updates": lambda x: lax.scan(lambda total, row: (total + row,) * 2, x[0], x)[1],
    "product with 64 columns": lambda x: x @ x[:64].T,
}


def seconds(function: Callable[..., Any], x: np.ndarray, threads: int) -> float:
    executable = hloom.compile(jax.jit(function).lower(x).as_text(), threads=threads)
    call = partial(executable, x)
    return min(min(time_calls(call)) for _ in range(3))


def peak_gflops(threads: int) -> float:
    """From twelve chains of multiply-adds in registers, on each thread."""
    steps, chains, lanes = 10**7, 12, host().lanes(4)

    def build() -> None:
        with native.function("chains", [native.ptr()], public=True) as (pointer,):
            type_ = native.vector_of(native.f32(), lanes)
            x, *totals = (
                native.load(native.offset(pointer, 4 * n), type_) for n in range(chains + 1)
            )
            totals = native.for_(
                0, steps, 1, lambda _, *t: [native.fma(x, x, y) for y in t], totals
            )
            native.store(sum(totals[1:], totals[0]), pointer)

    code = loader.link([resident.object_file(build)], {})
    run = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(code.symbols["chains"])
    memory = np.zeros((threads, 256), np.float32)
    with ThreadPoolExecutor(threads) as pool:

        def call() -> None:
            list(pool.map(run, [row.ctypes.data for row in memory]))

        taken = np.quantile([t for _ in range(10) for t in time_calls(call)], 0.25)
    return float(2 * steps * chains * lanes * threads / taken / 1e9)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--threads", type=int, default=default_threads())
    threads = parser.parse_args().threads
    inputs = [np.random.default_rng(0).standard_normal((n, COLUMNS), np.float32) for n in ROWS]
    print(f"{'ns for each element':24}", *(f"{x.nbytes / 1e6:7.1f} MB" for x in inputs))
    for name, function in KINDS.items():
        figures = (seconds(function, x, threads) / x.size * 1e9 for x in inputs)
        print(f"{name:24}", *(f"{figure:10.3f}" for figure in figures), flush=True)
    figures = (min(time_calls(partial(np.sort, x.ravel()))) / x.size * 1e9 for x in inputs)
    print(f"{'NumPy sort, one thread':24}", *(f"{figure:10.3f}" for figure in figures))
    print(f"multiply-adds in f32: {peak_gflops(threads):.0f} GFLOP/s")


if __name__ == "__main__":
    main()
