"""Estimates the speed-up on many cores, on a machine that has few.

usage: python benchmarks/cores.py [-k REGEX] [--threads 16,64] [--kernels N]

Each model and application is compiled for so many threads, and its tasks are run one after another
on one. So the time of a kernel includes the work that its tasks repeat. A kernel's estimate is the
time of its busiest thread, if its last shared phase is all the work, in equal tasks. Each
phase adds a hand-off for each thread, at the cost that is measured between two threads here.

Memory and shared caches are taken to keep up, so a real machine will often do worse. Results on
that many real threads must have the same bits as on one.
"""

import argparse
import ctypes
import re
from dataclasses import replace
from unittest.mock import patch

import applications
import jax
import numpy as np
import workloads
from run import time_calls

import hloom
from hloom.compiler.options import Settings
from hloom.dialect import native
from hloom.explain.profile import profile
from hloom.runtime import loader, resident
from hloom.runtime.native import execute, pool
from hloom.source import Source

PROGRAMS = {k: x for k, x in workloads.WORKLOADS.items() if x.group == "model"}
PROGRAMS |= applications.WORKLOADS


def hand_off_seconds():
    """What it adds to run two tasks side by side, each long enough for the other to begin."""
    jobs, steps = 2000, 2000

    def build():
        pool.build_pool()
        with native.function("task", [native.ptr(), native.i64(), native.i64()]) as (data, i, _):
            place = native.offset(data, i * 256)
            first = [native.load(place, native.f32())]
            native.store(native.for_(0, steps, 1, lambda _, x: [x * x], first)[0], place)
        with native.function("jobs", [native.ptr(), native.i64()], public=True) as (data, count):
            task = native.function_address("task")
            arguments = [pool.shared(count.like(2)), task, data, count]
            native.for_(0, jobs, 1, lambda _: native.call(pool.RUN, arguments) and None)

    code = loader.link([resident.object_file(build)], {})
    run = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_int64)(code.symbols["jobs"])
    data = np.ones(128, np.float32)
    one, two = (np.median(time_calls(lambda n=n: run(data.ctypes.data, n))) for n in (1, 2))
    return (two - one) / jobs


def kernels(module, inputs, threads):
    """Those of the program for `threads`, with their times on one thread."""
    settings, plan_words = Settings.of(threads=threads), execute.plan_words
    with patch.object(execute, "plan_words", lambda image: plan_words(replace(image, threads=1))):
        source, options, pipeline = Source.of(module), settings.options(), settings.pipeline()
        found = profile(source, "main", options, pipeline, lambda _: inputs, 0.2, with_code=False)
    return [node for node in found.nodes if node.launches]


def estimate(node, threads, hand_off):
    tasks = [1, *(count for count in node.phases if count > 1)][-1]
    hand_offs = node.launches * sum(min(count, threads) - 1 for count in node.phases)
    return node.seconds * -(-tasks // threads) / tasks + hand_offs * hand_off


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("-k", default="", metavar="REGEX")
    parser.add_argument("--threads", default="16,64")
    parser.add_argument("--kernels", type=int, default=0, help="list so many of the slowest")
    options = parser.parse_args()
    counts, hand_off = list(map(int, options.threads.split(","))), hand_off_seconds()
    print(f"a hand-off takes {hand_off * 1e9:.0f} ns")
    print(f"{'':22}one thread", *(f"{count:7}" for count in counts))
    for name, workload in PROGRAMS.items():
        if not re.search(options.k, name):
            continue
        function, inputs = workload.build()
        module = jax.jit(function, keep_unused=True).lower(*inputs).as_text()
        alone, together = (hloom.compile(module, threads=n)(*inputs) for n in (1, max(counts)))
        for x, y in zip(*map(jax.tree.leaves, (alone, together)), strict=True):
            assert x.tobytes() == y.tobytes(), f"{name} depends on the number of threads"
        serial = sum(node.seconds for node in kernels(module, inputs, 1))
        ratios = []
        for count in counts:
            times = [(estimate(x, count, hand_off), x) for x in kernels(module, inputs, count)]
            ratios.append(serial / sum(time for time, _ in times))
        print(f"{name:22}{serial * 1e3:7.1f} ms", *(f"{x:6.1f}x" for x in ratios), flush=True)
        for time, node in sorted(times, key=lambda pair: -pair[0])[: options.kernels]:
            print(
                f"  {time * 1e6:6.0f} of {node.seconds * 1e6:6.0f} us, {node.launches} launches,",
                f"tasks {node.phases}: {node.strategy or node.kind}",
                *node.ops[:2],
                *node.results[:1],
            )


if __name__ == "__main__":
    main()
