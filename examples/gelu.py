"""Compile BERT's GELU, and print its time and error beside NumPy's."""

import time
import timeit
from pathlib import Path

import numpy as np

import hloom


def numpy_gelu(x):
    return 0.5 * x * (1 + np.tanh(0.7978845608028654 * (x + 0.044715 * (x * x * x))))


def main():
    start = time.perf_counter()
    gelu = hloom.compile(Path(__file__).with_name("gelu.mlir"))
    print(f"Compiled gelu.mlir in {time.perf_counter() - start:.2f} s")

    x = 2 * np.random.default_rng(0).standard_normal((1024, 3072), dtype=np.float32)
    reference = numpy_gelu(x.astype(np.float64))
    print("GELU of 1024x3072 float32: best of 30 calls, and largest error against float64")
    seconds = {}
    for name, function in {"NumPy": numpy_gelu, "hloom": gelu}.items():
        error = np.abs(function(x) - reference).max()
        seconds[name] = min(timeit.repeat(lambda f=function: f(x), number=1, repeat=30))
        print(f"  {name}  {seconds[name] * 1e3:7.2f} ms   error {error:.1e}")
    print(f"Speed-up over NumPy: {seconds['NumPy'] / seconds['hloom']:.1f}x")


if __name__ == "__main__":
    main()
