"""Time compilers side by side on the same StableHLO, and check their results against XLA's.

usage: python benchmarks/run.py [--backends hloom,iree] [-k REGEX] [--json FILE] [--export DIR]

Each backend lives in its own process and they take turns, so drift in the machine hits all
alike. A time is the lower quartile of the calls. XLA is given its best case: arguments already
on its device, and a malloc that keeps freed pages (set for every backend). Every call returns
fresh results. Speed-up is XLA's time over the backend's; a wrong or failed run has none.
"""

import argparse
import importlib
import json
import multiprocessing
import os
import re
import statistics
import sys
import time
from collections.abc import Callable
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import numpy as np

Call = Callable[[], Any]
Compiler = Callable[[str, list[np.ndarray]], Callable[[], Call]]

ROUNDS = 5
SECONDS_PER_ROUND = 0.12
SECONDS_PER_REPLY = 120
KEEP_FREED_PAGES = {
    "MALLOC_MMAP_MAX_": "0",
    "MALLOC_TRIM_THRESHOLD_": str(2**34),
    "MALLOC_ARENA_MAX": "1",
}


def hloom_compiler() -> Compiler:
    import hloom

    def compile_(module: str, inputs: list[np.ndarray]) -> Callable[[], Call]:
        executable = hloom.compile(module)
        return lambda: lambda: executable(*inputs)

    return compile_


def xla_compiler() -> Compiler:
    import jax
    import jax.extend.backend

    client = jax.extend.backend.get_backend("cpu")
    options = jax.extend.backend.get_compile_options(num_replicas=1, num_partitions=1)

    def compile_(module: str, inputs: list[np.ndarray]) -> Callable[[], Call]:
        executable = client.compile_and_load(module, client.devices()[:1], options)

        def bind() -> Call:
            placed = [jax.device_put(x) for x in inputs]
            return lambda: [r.block_until_ready() for r in executable.execute(placed)]

        return bind

    return compile_


def iree_compiler() -> Compiler:
    import iree.compiler
    import iree.runtime

    flags = ["--iree-llvmcpu-target-cpu=host", "--iree-opt-level=O3", "--iree-opt-data-tiling"]
    config = iree.runtime.Config("local-task")

    def compile_(module: str, inputs: list[np.ndarray]) -> Callable[[], Call]:
        binary = iree.compiler.compile_str(
            module, target_backends=["llvm-cpu"], input_type="stablehlo", extra_args=flags
        )
        loaded = iree.runtime.VmModule.copy_buffer(config.vm_instance, binary)
        main = iree.runtime.load_vm_module(loaded, config).main

        def bind() -> Call:
            placed = [iree.runtime.asdevicearray(config.device, x) for x in inputs]
            return lambda: main(*placed)

        return bind

    return compile_


COMPILERS = {"xla": xla_compiler, "hloom": hloom_compiler, "iree": iree_compiler}
WARM_UP = """func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
  %y = stablehlo.negate %x : tensor<4xf32>
  return %y : tensor<4xf32>
}"""


def time_calls(call: Call) -> list[float]:
    times: list[float] = []
    deadline = time.perf_counter() + SECONDS_PER_ROUND
    while len(times) < 2 or (time.perf_counter() < deadline and len(times) < 5000):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return times


def serve(pipe: Connection, backend: str) -> None:
    """Answer a (module, inputs) with (compile seconds, results), and a None with call times."""
    compile_ = COMPILERS[backend]()
    compile_(WARM_UP, [])
    while True:
        request = pipe.recv()
        try:
            if request:
                start = time.perf_counter()
                bind = compile_(*request)
                seconds = time.perf_counter() - start
                call = bind()
                results = call()
                results = results if isinstance(results, tuple | list) else [results]
                pipe.send((seconds, [np.array(r) for r in results]))
            else:
                pipe.send(time_calls(call))
        except Exception as error:
            pipe.send(RuntimeError(" ".join(str(error).split())[:120]))


class Worker:
    """One backend's process, started again after a crash or a hang."""

    def __init__(self, backend: str) -> None:
        self.backend = backend
        self.process: Any = None

    def ask(self, request: Any) -> Any:
        if self.process is None:
            context = multiprocessing.get_context("spawn")
            self.pipe, far_end = context.Pipe()
            self.process = context.Process(target=serve, args=(far_end, self.backend), daemon=True)
            self.process.start()
            far_end.close()
        try:
            self.pipe.send(request)
            if not self.pipe.poll(SECONDS_PER_REPLY):
                raise TimeoutError
            reply = self.pipe.recv()
        except (EOFError, OSError) as error:
            self.process.kill()
            self.process = None
            raise RuntimeError("hang" if isinstance(error, TimeoutError) else "crash") from None
        if isinstance(reply, RuntimeError):
            raise reply
        return reply


def check(results: list[np.ndarray], reference: list[np.ndarray], tolerance: float) -> None:
    if [r.shape for r in results] != [r.shape for r in reference]:
        raise RuntimeError("wrong result shapes")
    for index, (got, want) in enumerate(zip(results, reference, strict=True)):
        allowed = 0.0 if want.dtype.kind in "biu" else tolerance
        got, want = got.astype(np.float64), want.astype(np.float64)
        if not np.abs(got - want).max() <= allowed * np.abs(want).max():
            raise RuntimeError(f"wrong result {index}")


def measure(
    module: str, inputs: list[np.ndarray], tolerance: float, workers: list[Worker]
) -> dict[str, dict[str, Any]]:
    row: dict[str, dict[str, Any]] = {worker.backend: {} for worker in workers}
    times: dict[str, list[float]] = {worker.backend: [] for worker in workers}
    reference = None
    for round_ in range(ROUNDS + 1):
        for worker in workers:
            cell = row[worker.backend]
            if "error" in cell:
                continue
            time.sleep(0.02)  # lets the previous backend's threads stop spinning
            try:
                if round_:
                    times[worker.backend] += worker.ask(None)
                    cell["run"] = float(np.quantile(times[worker.backend], 0.25))
                else:
                    cell["compile"], results = worker.ask((module, inputs))
                    reference = results if worker is workers[0] else reference
                    check(results, reference, tolerance)
            except RuntimeError as error:
                if worker is workers[0]:
                    raise
                row[worker.backend] = {"error": str(error)}
    return row


def describe(backend: str, row: dict[str, dict[str, Any]]) -> str:
    cell = row[backend]
    if "error" in cell:
        return f"{backend} FAILED ({cell['error']})"
    ratio = "" if backend == "xla" else f" {row['xla']['run'] / cell['run']:5.2f}x"
    return f"{backend} {cell['run'] * 1e3:8.3f} ms{ratio} (compile {cell['compile']:5.2f} s)"


def summarise(backend: str, rows: list[dict[str, dict[str, Any]]]) -> str:
    good = [row for row in rows if "error" not in row[backend]]
    text = f"{backend}: {len(good)} of {len(rows)} correct"
    if good:
        run, build = ([r["xla"][key] / r[backend][key] for r in good] for key in ("run", "compile"))
        text += (
            f", speed-up over XLA geomean {statistics.geometric_mean(run):.2f}x,"
            f" worst {min(run):.2f}x, compile speed-up {statistics.geometric_mean(build):.2f}x"
        )
    return text


def main() -> None:
    import jax

    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--backends", default="hloom", help="compared with xla: hloom, iree")
    parser.add_argument("-k", default="", help="regex on 'group/name'")
    parser.add_argument("--workloads", type=Path, default=Path(__file__).with_name("workloads.py"))
    parser.add_argument("--json", type=Path, help="write the measurements here")
    parser.add_argument("--export", type=Path, help="write NAME.mlir and NAME.npz here instead")
    options = parser.parse_args()

    os.environ.update(KEEP_FREED_PAGES)
    sys.path.append(str(options.workloads.parent))
    backends = [name for name in options.backends.split(",") if name != "xla"]
    workers = [Worker(name) for name in ["xla", *backends]]
    rows = {}
    for name, workload in importlib.import_module(options.workloads.stem).WORKLOADS.items():
        label = f"{workload.group}/{name}"
        if not re.search(options.k, label):
            continue
        function, inputs = workload.build()
        module = jax.jit(function, keep_unused=True).lower(*inputs).as_text()
        if options.export:
            options.export.mkdir(parents=True, exist_ok=True)
            (options.export / f"{name}.mlir").write_text(module)
            np.savez(options.export / name, *inputs)
            continue
        row = rows[label] = measure(module, inputs, workload.tolerance, workers)
        print(f"{label:26}", " | ".join(describe(backend, row) for backend in row), flush=True)
    if options.json:
        options.json.write_text(json.dumps(rows, indent=1))
    for backend in backends if rows else []:
        print(summarise(backend, list(rows.values())))


if __name__ == "__main__":
    main()
