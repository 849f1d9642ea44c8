"""What surrounds the kernels: a call from JAX or PyTorch, and a start from the disk cache.

usage: python benchmarks/overheads.py

Each time is the lower quartile of calls that take turns. The last rows need the `frameworks` extra.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
from workloads import WORKLOADS

import hloom

READY = """
import hloom, pathlib, sys, time
hloom.compile
start = time.perf_counter()
hloom.compile(pathlib.Path(sys.argv[1]))
print(time.perf_counter() - start)
"""


def compare(name, ours, theirs, peer):
    def seconds(call):
        start = time.perf_counter()
        for _ in range(20):
            call()
        return (time.perf_counter() - start) / 20

    times = [[seconds(ours), seconds(theirs)] for _ in range(100)]
    mine, other = np.quantile(times, 0.25, axis=0) * 1e6
    print(f"{name:36} {mine:7.1f} µs | {peer} {other:7.1f} µs {mine / other:.2f}x", flush=True)


def from_jax():
    def tiny(jit):
        function, x = jit(lambda x: x * 2 + 1), jnp.ones(4)
        return lambda: function(x).block_until_ready()

    def leaves(jit):
        function, tree = jit(lambda xs: [x + 1 for x in xs]), [jnp.ones(4) * n for n in range(100)]
        return lambda: function(tree)[-1].block_until_ready()

    def donated(jit):
        function = jit(lambda table, i: table.at[i].set(1.0), donate_argnums=0)
        held = [jnp.zeros((25_000, 1000))]
        return lambda: held.append(function(held.pop(), 7).block_until_ready())

    cases = {"a tiny call": tiny, "100 leaves": leaves, "a row of a donated 100 MB": donated}
    for name, case in cases.items():
        compare(f"JAX: {name}", case(hloom.jit), case(jax.jit), "XLA")


def from_the_cache():
    function, inputs = WORKLOADS["resnet18"].build()
    with tempfile.TemporaryDirectory() as folder:
        module = Path(folder, "resnet18.mlir")
        module.write_text(jax.jit(function).lower(*inputs).as_text())
        environment = os.environ | {"HLOOM_CACHE": "1", "HLOOM_CACHE_DIR": f"{folder}/cache"}
        command = [sys.executable, "-c", READY, module]
        cold, warm = (float(subprocess.check_output(command, env=environment)) for _ in range(2))
    name = "resnet18 in a second process"
    print(f"{name:36} {warm:7.3f} s  | the first {cold:.3f} s {warm / cold:.2f}x")


def from_pytorch():
    import torch

    def update(rows):
        function = torch.compile(lambda t, i, v: t.index_copy_(0, i, v), backend="hloom")
        given = torch.zeros(rows, 250), torch.arange(8), torch.ones(8, 250)
        return lambda: function(*given)

    compare("PyTorch: 8 rows of 100 MB", update(100_000), update(100), "of 100 kB")


if __name__ == "__main__":
    from_jax()
    from_the_cache()
    from_pytorch()
