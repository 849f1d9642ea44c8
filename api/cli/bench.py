"""Measure the compile time, call time and memory of a module."""

import argparse
import resource

from hloom.cli import invocation
from hloom.explain import text, xla
from hloom.explain.benchmark import Timing, benchmark


def add_arguments(parser: argparse.ArgumentParser) -> None:
    invocation.add_arguments(parser)
    invocation.add_duration(parser)
    add = parser.add_argument
    add("--against", choices=["xla"], help="also time XLA, and check the results against its own")
    add(
        "--tolerance",
        type=invocation.non_negative,
        metavar="X",
        help="the error that --against allows, as a share of a result's largest value "
        "(default: the square root of the type's epsilon)",
    )


def execute(given: argparse.Namespace) -> int:
    if given.against:
        xla.require_jax()
    call = invocation.Invocation(given)
    ours = benchmark(
        call.source, call.entry, call.options, call.pipeline, call.inputs, given.seconds
    )
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss << 10
    parts = ", ".join(f"{text.size(size)} {name}" for name, size in ours.memory.items())
    print(f"hloom on {text.count(call.options.threads, 'thread')}")
    _print_timing(ours.timing)
    print(f"  memory   {text.size(sum(ours.memory.values()))}: {parts}")
    print(f"  process  {text.size(peak)} resident at its peak", flush=True)
    if given.against:
        timing, results = xla.benchmark(call.source, call.entry, ours.inputs, given.seconds)
        print("XLA")
        _print_timing(timing)
        error = xla.largest_error(ours.results, results, given.tolerance)
        print(f"results match: the largest error is {error:.2g} of the largest value")
        print(f"speed-up over XLA: {timing.median / ours.timing.median:.2f}x")
    return 0


def _print_timing(timing: Timing) -> None:
    median, best = text.duration(timing.median), text.duration(min(timing.calls))
    print(f"  compile  {text.duration(timing.compile_seconds)}")
    print(f"  call     {median} median, {best} best of {len(timing.calls):,}")
