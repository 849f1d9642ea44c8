"""Time the generated routines beside LAPACK's, to find the sizes at which LAPACK takes over.

usage: python linear_algebra.py [-k REGEX] [--dtype f8] [--batches 1,4,256] [--orders 3,16,32]

Each figure is the generated code's time for one matrix, and LAPACK's time over it.
"""

import argparse
import re
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import jax
import numpy as np
from jax.lax import linalg

import hloom
from hloom.dialect.target import host
from hloom.lowering.schedule.choices import Choice

PROGRAMS: dict[str, Callable[[jax.Array], Any]] = {
    "cholesky": lambda a: linalg.cholesky(a, symmetrize_input=False),
    "lu": lambda a: linalg.lu(a)[:2],
    "solve_one": lambda a: linalg.triangular_solve(a, a[..., :1], left_side=True, lower=True),
    "solve_many": lambda a: linalg.triangular_solve(a, a, left_side=True, lower=True),
    "qr": linalg.qr,
    "eigh": lambda a: linalg.eigh(a, symmetrize_input=False),
}


def seconds(module: str, a: np.ndarray, **options: Any) -> float:
    executable, times = hloom.compile(module, threads=1, **options), []
    deadline = time.perf_counter() + 0.01
    while len(times) < 3 or time.perf_counter() < deadline:
        start = time.perf_counter()
        executable(a)
        times.append(time.perf_counter() - start)
    return min(times)


def main() -> None:
    def numbers(text: str) -> list[int]:
        return list(map(int, text.split(",")))

    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("-k", default="", help="regex on the program's name")
    parser.add_argument("--dtype", type=np.dtype, default="f8")
    parser.add_argument("--batches", type=numbers, default="1,4,256")
    parser.add_argument("--orders", type=numbers, default="3,8,16,32,64")
    options = parser.parse_args()
    jax.config.update("jax_enable_x64", True)
    choice, rng = Choice.GENERATE_SMALL_ROUTINES, np.random.default_rng(0)
    forced = replace(host(), forced=frozenset({choice}))
    for name in filter(re.compile(options.k).search, PROGRAMS):
        for batch in options.batches:
            cells = []
            for n in options.orders:
                a = rng.standard_normal((batch, n, n)).astype(options.dtype)
                a = a @ a.mT + np.eye(n, dtype=a.dtype) if name != "lu" else a
                module = jax.jit(PROGRAMS[name]).lower(a).as_text()
                own, library = (
                    seconds(module, a, target=forced),
                    seconds(module, a, disable=[choice]),
                )
                cells.append(f"{n:4}: {own / batch * 1e6:8.3f} us {library / own:5.1f}x")
            print(f"{name:10} x{batch:<4}", *cells, flush=True)


if __name__ == "__main__":
    main()
