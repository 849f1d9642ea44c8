"""Run hloom through faults and long use. Print the figures, and exit with 1 on any fault.

Each trial runs in a process of its own, with an empty disk cache and a time limit.
"""

import argparse
import faulthandler
import gc
import importlib.util
import itertools
import os
import random
import resource
import signal
import subprocess
import sys
import tempfile
import threading
import time
import traceback
import warnings
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np

import hloom
from hloom.cache import store

Shape: TypeAlias = tuple[int, int]

CHILD_SECONDS = 60
TRIAL_SECONDS = 1200
FEATURES = 16


class Usage(NamedTuple):
    megabytes: int
    mappings: int
    code_pages: int
    threads: int
    descriptors: int

    @classmethod
    def now(cls) -> "Usage":
        gc.collect()
        own = Path("/proc/self")
        maps = [line.split() for line in (own / "maps").read_text().splitlines()]
        # Neighbouring mappings merge, so their number does not show all code that is kept.
        code = [x[0].split("-") for x in maps if "x" in x[1] and len(x) == 5]
        return cls(
            int((own / "statm").read_text().split()[1]) * resource.getpagesize() >> 20,
            len(maps),
            sum(int(end, 16) - int(start, 16) for start, end in code) // resource.getpagesize(),
            len(os.listdir(own / "task")),
            len(os.listdir(own / "fd")),
        )


# What allocators and the C library's cache of stacks may add once a process is warm.
SLACK = Usage(megabytes=24, mappings=40, code_pages=8, threads=2, descriptors=0)


def require_steady(before: Usage, slack: Usage = SLACK) -> None:
    rows = list(zip(Usage._fields, before, Usage.now(), slack, strict=True))
    print("  " + ", ".join(f"{name} {old} -> {new}" for name, old, new, _ in rows))
    grown = [name for name, old, new, allowed in rows if new - old > allowed]
    assert not grown, f"leaked {' and '.join(grown)}"


def checked_call(factor: int) -> Callable[[], None]:
    """Compiles a program that is large enough for the thread pool."""
    type_ = "tensor<300x1001xi32>"
    executable = hloom.compile(
        f"""func.func @main(%x: {type_}) -> {type_} {{
          %c = stablehlo.constant dense<{factor}> : {type_}
          %y = stablehlo.multiply %x, %c : {type_}
          return %y : {type_}
        }}""",
        threads=2,
    )
    x = np.arange(300 * 1001, dtype=np.int32).reshape(300, 1001)

    def call() -> None:
        assert np.array_equal(executable(x), x * factor), f"wrong values for {factor}"

    return call


def fork(work: Callable[..., object], *arguments: object) -> int:
    if child := os.fork():
        return child
    try:
        faulthandler.register(signal.SIGALRM, chain=True)
        signal.alarm(CHILD_SECONDS)
        work(*arguments)
    except BaseException:
        traceback.print_exc()
        os._exit(1)
    os._exit(0)


def status(child: int) -> int:
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


def drafts() -> list[Path]:
    return list(store.place().glob("*.hloom.*"))


def entries() -> dict[bytes, bytes | None]:
    keys = [bytes.fromhex(path.stem) for path in store.place().glob("?" * 64 + ".hloom")]
    return {key: store.read(key) for key in keys}


def kills(scale: float) -> None:
    """Writers of the cache are killed, two at a time. No entry is damaged or lost."""
    checked_call(2)()
    expected, count = entries(), int(1000 * scale)
    assert expected and all(expected.values())

    def rewrite() -> None:
        for key, data in itertools.cycle(expected.items()):
            store.write(key, data)

    # Few kills fall within a write, so a short run goes on until one has.
    for killed in itertools.count(2, 2):
        writers = [fork(rewrite), fork(rewrite)]
        time.sleep(random.uniform(0.005, 0.03))
        for writer in writers:
            os.kill(writer, signal.SIGKILL)
        assert [status(writer) for writer in writers] == [-signal.SIGKILL] * 2
        assert entries() == expected, "an entry was damaged or lost"
        checked_call(2)()
        if killed >= count and drafts():
            break
        assert killed < 2000, "no kill fell within a write"
    print(f"  {killed} writers killed, {len(drafts())} of them with a file half written")
    store.MAX_BYTES = 1 << 14
    store.write(bytes(32), b"code")
    assert sum(store.sizes()) <= store.MAX_BYTES, "what the writers left is never evicted"


def full_disk(scale: float) -> None:
    """Writes fail after each of many lengths. Programs run, and the cache works afterwards."""
    limits = [0, *np.geomspace(16, 1 << 15, int(40 * scale), dtype=int).tolist()]

    def work(factor: int, limit: int) -> None:
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))
        checked_call(factor)()

    for factor, limit in enumerate(limits, 2):
        assert status(fork(work, factor, limit)) == 0, f"failed with room for {limit} bytes"
        assert not drafts() and all(entries().values()), "a failed write left a file"
    kept = len(entries())
    checked_call(2)()
    assert len(entries()) > kept, "the first write did not fail, or the cache stayed off"
    print(f"  {len(limits)} processes with room for 0 to {limits[-1]} bytes a file")


def threads(scale: float) -> None:
    """Eight threads compile and call while the main thread forks children that do the same."""
    shared, rounds, forks = checked_call(1), max(1, int(100 * scale)), 0
    start = threading.Barrier(8)

    def work(first: int, count: int) -> None:
        for factor in range(first, first + count):
            own = checked_call(factor)
            for _ in range(5):
                own()
                shared()

    def together(first: int) -> None:
        start.wait()
        work(first, rounds)

    with ThreadPoolExecutor(8) as pool:
        for lap in range(2):
            # Neighbours meet on the same entries of the cache.
            futures = [pool.submit(together, (8 * lap + n // 2) * rounds + 2) for n in range(8)]
            while not all(future.done() for future in futures):
                forks += 1
                assert status(fork(work, -forks, 1)) == 0, "a child failed or hung"
            for future in futures:
                future.result()
            if lap == 0:
                before = Usage.now()
        print(f"  {16 * rounds} compilations, {160 * rounds} calls, {forks} forks")
        assert forks
        require_steady(before, SLACK._replace(megabytes=64, mappings=80))


def layer(x: Any, w: Any) -> Any:
    """It is exact on small integers, in NumPy, JAX and PyTorch."""
    y = x @ w
    return y * (y > 0) + y.sum(1)[:, None, :]


def sweep(call: Callable[[Any, Any], Any], shapes: list[Shape], laps: int) -> None:
    rng = np.random.default_rng(0)
    w = rng.integers(-2, 3, (FEATURES, FEATURES)).astype(np.float32)
    data = rng.integers(-2, 3, 1 << 18).astype(np.float32)
    for _ in range(laps):
        for batch, length in rng.permutation(shapes):
            x = data[rng.integers(1024) :][: batch * length * FEATURES].reshape(batch, length, -1)
            assert np.array_equal(call(x, w), layer(x, w)), f"wrong values for {x.shape}"


def shapes_of(scale: float) -> list[Shape]:
    """They lie on both sides of a bound in each dimension."""
    every = list(itertools.product(range(1, 21), range(1, 601, 6)))
    return random.Random(0).sample(every, int(len(every) * scale))


def serve(call: Callable[[Any, Any], Any], scale: float) -> None:
    shapes = shapes_of(scale)
    sweep(call, shapes, 2)
    before = Usage.now()
    sweep(call, shapes, 48)
    print(f"  {50 * len(shapes)} calls over {len(shapes)} shapes")
    require_steady(before)


def jax_export(scale: float) -> None:
    """A function that JAX exported with symbolic shapes."""
    import jax

    x = jax.ShapeDtypeStruct(jax.export.symbolic_shape(f"b, n, {FEATURES}"), np.float32)
    w = jax.ShapeDtypeStruct((FEATURES, FEATURES), np.float32)
    serve(hloom.compile(jax.export.export(jax.jit(layer))(x, w)), scale)


def compile_each_shape(jit: Callable[..., Any], scale: float) -> None:
    import jax

    shapes, call = shapes_of(scale), jit(lambda x: x * 2 + 1)

    def lap(shapes: list[Shape]) -> Usage:
        for shape in shapes:
            x = np.full(shape, random.randrange(1000), np.float32)
            assert np.array_equal(call(x), x * 2 + 1), f"wrong values for {shape}"
        return Usage.now()

    cold, warm = lap(shapes[:10]), lap(shapes)
    megabytes, mappings = warm.megabytes - cold.megabytes, warm.mappings - cold.mappings
    print(f"  compiling keeps {megabytes} MB and {mappings} mappings")
    lap(shapes * 49)
    print(f"  {50 * len(shapes)} calls over {len(shapes)} shapes")
    require_steady(warm)
    jax.clear_caches()
    left = Usage.now().code_pages
    print(f"  jax.clear_caches() leaves {left} of {warm.code_pages} pages of code")
    assert left <= cold.code_pages, "programs outlive JAX's caches"


def jax_jit(scale: float) -> None:
    """`hloom.jit` compiles each shape, which JAX keeps until its caches are cleared."""
    compile_each_shape(hloom.jit, scale)


def xla_jit(scale: float) -> None:
    """The same on XLA, to compare with."""
    import jax

    compile_each_shape(jax.jit, scale)


def pytorch(scale: float) -> None:
    """`torch.compile`, which makes sizes dynamic as it sees them change."""
    import torch

    compiled = torch.compile(layer, backend="hloom")
    torch.compiler.config.fail_on_recompile_limit_hit = True
    serve(lambda x, w: compiled(torch.from_numpy(x), torch.from_numpy(w)).numpy(), scale)


TRIALS = {x.__name__: x for x in (kills, full_disk, threads, jax_export, jax_jit, xla_jit, pytorch)}
NEEDS = {"jax_export": "jax", "jax_jit": "jax", "xla_jit": "jax", "pytorch": "torch"}


def passes(name: str, scale: float) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        settings = {"HLOOM_CACHE": "1", "HLOOM_CACHE_DIR": folder, "HLOOM_FALLBACK": "0"}
        # On a busy machine, OpenMP's spinning threads make each call last milliseconds.
        settings["OMP_WAIT_POLICY"] = "passive"
        command = [sys.executable, "-u", __file__, name, f"--scale={scale}", "--here"]
        # Its own group, so that children that hang end with it.
        trial = subprocess.Popen(command, env=os.environ | settings, process_group=0)
        try:
            return trial.wait() == 0
        finally:
            with suppress(ProcessLookupError):
                os.killpg(trial.pid, signal.SIGKILL)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trials", nargs="*", help=f"of {', '.join(TRIALS)}; the default is all")
    parser.add_argument("--scale", type=float, default=1, help="the share of the full run")
    parser.add_argument("--here", action="store_true", help=argparse.SUPPRESS)
    given = parser.parse_args()
    if unknown := set(given.trials) - set(TRIALS):
        parser.error(f"no such trial: {', '.join(sorted(unknown))}")
    if not 0.01 <= given.scale <= 1:
        parser.error("--scale must be from 0.01 to 1")
    if given.here:
        warnings.filterwarnings("ignore", ".*fork", DeprecationWarning)
        signal.alarm(TRIAL_SECONDS)
        faulthandler.register(signal.SIGALRM, chain=True)
        TRIALS[given.trials[0]](given.scale)
        return 0
    # The trial must not outlive this process.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    faults = 0
    for name in given.trials or TRIALS:
        if not given.trials and name in NEEDS and not importlib.util.find_spec(NEEDS[name]):
            print(f"{name}: skipped, since {NEEDS[name]} is not installed")
            continue
        print(f"{name}: {TRIALS[name].__doc__}", flush=True)
        started, is_sound = time.monotonic(), passes(name, given.scale)
        print(f"  {'ok' if is_sound else 'FAULT'} in {time.monotonic() - started:.0f} s")
        faults += not is_sound
    return min(faults, 1)


if __name__ == "__main__":
    sys.exit(main())
