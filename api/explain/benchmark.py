"""The compile time, call time and memory of a program, built as `hloom.compile` builds it."""

import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from time import perf_counter
from typing import TypeAlias

from hloom.compiler import driver
from hloom.compiler.pipeline import Pipeline
from hloom.compiler.specialization import DynamicProgram
from hloom.dialect import abi, graph
from hloom.dialect.bindings import Module
from hloom.dialect.constants import Array
from hloom.dialect.passes import Options, Pass
from hloom.explain.observed import ObservedPipeline
from hloom.lowering.to_llvm import to_llvm
from hloom.runtime import Signature
from hloom.runtime.images import scratch_bytes
from hloom.source import Source

Inputs: TypeAlias = Callable[[Signature], list[Array]]

MIN_CALLS = 3
_MAX_CALLS = 100_000


@dataclass(frozen=True)
class Timing:
    compile_seconds: float
    calls: list[float]

    @property
    def median(self) -> float:
        return statistics.median(self.calls)


@dataclass(frozen=True)
class Benchmark:
    """`memory` is the bytes that one call needs, by what they hold."""

    timing: Timing
    memory: dict[str, int]
    inputs: list[Array]
    results: list[Array]
    why_specialized: str
    extents: Sequence[int]


def time_calls(call: Callable[[], object], seconds: float, limit: int = _MAX_CALLS) -> list[float]:
    """The time of each of as many calls as fit in `seconds`."""
    times: list[float] = []
    deadline = perf_counter() + seconds
    while len(times) < MIN_CALLS or (perf_counter() < deadline and len(times) < limit):
        start = perf_counter()
        call()
        times.append(perf_counter() - start)
    return times


def benchmark(
    source: Source, entry: str, options: Options, pipeline: Pipeline, inputs: Inputs, seconds: float
) -> Benchmark:
    held: dict[str, int] = {}

    def run(step: Pass, module: Module, options: Options) -> None:
        step.run(module, options)
        if step is to_llvm:
            held.update(_held_memory(module, options.threads))

    start = perf_counter()
    program = driver.build(source, entry, options, ObservedPipeline(pipeline, run))
    compile_seconds = perf_counter() - start
    arrays = inputs(program.signature)
    start = perf_counter()
    returned = program.call(*arrays)
    first_call = perf_counter() - start
    calls = time_calls(lambda: program.call(*arrays), seconds)
    why_specialized, extents = "", list[int]()
    if isinstance(program, DynamicProgram):
        why_specialized, extents = program.why_specialized, list(program.extents)
        # It compiles in its first call.
        compile_seconds += max(0, first_call - statistics.median(calls))
    results = list(returned) if isinstance(returned, tuple) else [returned]
    passed = {"arguments": arrays, "results": results}
    memory = {name: sum(array.nbytes for array in group) for name, group in passed.items()}
    timing = Timing(compile_seconds, calls)
    return Benchmark(timing, memory | held, arrays, results, why_specialized, extents)


def _held_memory(module: Module, threads: int) -> dict[str, int]:
    constants = (op.result for op in graph.operations(module.body) if op.name == abi.CONSTANT)
    scratch = scratch_bytes(module, threads)
    return {"constants": sum(map(graph.size_in_bytes, constants)), "scratch": scratch}
