"""What dynamic dimensions cost, beside static programs of the same shapes.

usage: python benchmarks/dynamic.py [-k REGEX]

Each program is exported with a symbolic batch and length, and called with 100 shapes (batch 1 to 8,
length 1 to 300), with the disk cache off. "compiling" is the time that this takes beyond a second
pass, in static compilations. "memory" is how much the process grows. The other columns are the time
of a call over that of the static program.
"""

import argparse
import os
import re
import time
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
from jax import export, lax

import hloom

WIDTH, HEADS = 256, 4
SHAPES = [(1, 1), (1, 17), (1, 128), (3, 50), (4, 128), (8, 300)]
rng = np.random.default_rng(0)


def weights(rows, columns):
    return (rng.standard_normal((rows, columns)) * rows**-0.5).astype(np.float32)


QKV, OUT, UP, DOWN = (weights(WIDTH * m, WIDTH * n) for m, n in ((1, 3), (1, 1), (1, 4), (4, 1)))


def normalized(x):
    return (x - x.mean(-1, keepdims=True)) * lax.rsqrt(x.var(-1, keepdims=True) + 1e-5)


def block(x):
    q, k, v = (y.reshape(*x.shape[:2], HEADS, -1) for y in jnp.split(normalized(x) @ QKV, 3, -1))
    x += jax.nn.dot_product_attention(q, k, v, is_causal=True).reshape(x.shape) @ OUT
    return x + jax.nn.gelu(normalized(x) @ UP) @ DOWN


def scans(x):
    def step(h, row):
        return (jnp.tanh(h @ OUT + row),) * 2

    return lax.scan(step, x[:, 0], x.swapaxes(0, 1))[1], x.cumsum(1)


def joins(x):
    y = jnp.concatenate([x[:, :1], x * 2, -x], 1)
    return y[:, 1:] - y[:, :-1]


def reductions(x):
    return jax.nn.softmax(x, 1), x.mean(1), x.argmax(1), x.var((0, 1))


def resident_megabytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE") / 1e6


def seconds(function, *arguments):
    start = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - start


def measure(function):
    data = rng.standard_normal(8 * 300 * WIDTH, np.float32)

    def array(batch, length):
        return data[: batch * length * WIDTH].reshape(batch, length, WIDTH)

    def exported(shape):
        return export.export(jax.jit(function))(jax.ShapeDtypeStruct(shape, np.float32))

    statics, compile_times = [], []
    for module in (exported((*shape, WIDTH)) for shape in SHAPES):
        compile_times.append(seconds(lambda x: statics.append(hloom.compile(x)), module))
    module = exported(export.symbolic_shape(f"b, n, {WIDTH}"))
    picks = [0, *rng.choice(np.arange(1, 8 * 300), 99, replace=False)]
    arrays = [array(n // 300 + 1, n % 300 + 1) for n in picks]
    memory, start = resident_megabytes(), time.perf_counter()
    dynamic = hloom.compile(module)
    extra = time.perf_counter() - start
    extra += sum(seconds(dynamic, x) for x in arrays) - sum(seconds(dynamic, x) for x in arrays)
    memory, ratios = resident_megabytes() - memory, []
    for static, x in zip(statics, (array(*shape) for shape in SHAPES), strict=True):
        for got, wanted in zip(*map(jax.tree.leaves, (dynamic(x), static(x))), strict=True):
            np.testing.assert_allclose(got, wanted, rtol=1e-3, atol=1e-3)
        times = [[seconds(f, x) for f in (dynamic, static)] for _ in range(60)]
        ratios.append(np.divide(*np.quantile(times, 0.25, axis=0)))
    return extra / np.median(compile_times), memory, ratios


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-k", default="", metavar="REGEX")
    pattern = parser.parse_args().k
    os.environ["HLOOM_CACHE"] = "0"
    print(f"{'':12}compiling   memory", *(f"{b}x{n}".rjust(7) for b, n in SHAPES))
    for function in (block, scans, joins, reductions):
        if re.search(pattern, function.__name__):
            extra, memory, ratios = measure(function)
            columns = (f"{ratio:6.2f}x" for ratio in ratios)
            print(f"{function.__name__:12}{extra:9.1f}{memory:6.0f} MB", *columns, flush=True)


if __name__ == "__main__":
    main()
