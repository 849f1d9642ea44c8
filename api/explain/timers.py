"""Timers around the launches and copies of an entry function."""

import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from hloom.dialect import graph
from hloom.dialect import native as n
from hloom.dialect.bindings import Operation, ir
from hloom.dialect.native import Var
from hloom.explain import kernels
from hloom.explain.benchmark import time_calls
from hloom.lowering import ops
from hloom.lowering.buffers.slots import SMALL_BYTES
from hloom.runtime.native import system
from hloom.runtime.python import memory

_EMPTY_TIMERS = 64
_MAX_CALLS = 1000


class Site(NamedTuple):
    """A launch of a node's kernel, or a copy of `copied` bytes that is made for a node, if any."""

    node: int | None
    copied: int | None


class Timers:
    """Adds timers to `entry`, which must not be called once they are gone."""

    def __init__(self, entry: Operation) -> None:
        timed = [op for op in graph.walk(entry) if op.name == ops.LAUNCH or _is_real_copy(op)]
        self.sites = [
            Site(kernels.marked_node(op), _size(op) if op.name == ops.COPY else None)
            for op in timed
        ]
        # Nanoseconds and launches, for each site and then for a timer around nothing.
        self._counters = np.zeros((len(timed) + 1, 2), np.int64)
        with ir.InsertionPoint.at_block_begin(graph.body(entry)):
            self._timespec = n.alloca(2 * system.WORD)
        with ir.InsertionPoint(graph.terminator(graph.body(entry))):
            n.for_(0, _EMPTY_TIMERS, 1, lambda _: self._record(len(timed), self._now()))
        for row, op in enumerate(timed):
            with ir.InsertionPoint(op):
                start = self._now()
            with ir.InsertionPoint.after(op):
                self._record(row, start)

    def _now(self) -> Var:
        clock = system.c_int(time.CLOCK_MONOTONIC)
        system.c_call("clock_gettime", [clock, self._timespec], n.int_type(32))
        return system.get(self._timespec, 0) * 10**9 + system.get(self._timespec, system.WORD)

    def _record(self, row: int, start: Var) -> None:
        elapsed = self._now() - start
        counters = system.to_pointer(memory.address(self._counters[row]))
        system.put(counters, 0, system.get(counters, 0) + elapsed)
        system.put(counters, system.WORD, system.get(counters, system.WORD) + 1)

    def measure(self, call: Callable[[], object], seconds: float) -> list[tuple[float, int]]:
        """For each site, its median seconds in a call, less the timers' own, and its launches."""
        samples = []

        def sample() -> None:
            self._counters[:] = 0
            call()
            samples.append(self._counters[:, 0].copy())

        time_calls(sample, seconds, _MAX_CALLS)
        nanoseconds, launches = np.median(samples, axis=0), self._counters[:, 1]
        net = np.maximum(0, nanoseconds - launches * nanoseconds[-1] / _EMPTY_TIMERS)
        return list(zip((net[:-1] / 1e9).tolist(), launches[:-1].tolist(), strict=True))


def _size(copy: Operation) -> int:
    """Zero if it is known only at run time."""
    return graph.integer(copy, "bytes") * (len(copy.operands) == 3)


def _is_real_copy(op: Operation) -> bool:
    """A small copy is only a change of registers."""
    return bool(op.name == ops.COPY and _size(op) > SMALL_BYTES)
