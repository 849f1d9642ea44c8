"""Time the simplifier on programs of 2,000 and of 20,000 ops.

usage: python benchmarks/simplify_scaling.py [--ops N N ...] [--repeats N]

A time is the least CPU time of the repeats. Time is linear if that of one op stays the same.
"""

import argparse
import time
from collections.abc import Callable

from hloom.dialect import dtypes, graph, hlo
from hloom.dialect.bindings import Module, Value, func, ir
from hloom.dialect.context import new_context
from hloom.dialect.passes import Options
from hloom.transforms.simplify import RULES, apply_rules

SHAPE = (8, 16)


def inert(x: Value, first: Value) -> Value:
    """No rule applies."""
    return hlo.add(hlo.multiply(hlo.tanh(x), x), first)


def mixed(x: Value, first: Value) -> Value:
    """Rules of several topics apply, and a part of every step stays."""
    one = hlo.broadcast_in_dim(hlo.full((), 1, dtypes.F32), SHAPE)
    cube = hlo.power(hlo.multiply(x, one), hlo.full_like(x, 3))
    moved = hlo.reshape(hlo.reshape(hlo.negate(cube), (128,)), SHAPE)
    return hlo.tanh(hlo.add(first, moved))


def collapsing(x: Value, first: Value) -> Value:
    """The whole program cancels."""
    return hlo.transpose(hlo.negate(hlo.transpose(hlo.negate(x), (1, 0))), (1, 0))


def repeated(x: Value, first: Value) -> Value:
    """Every step computes one value again, which ends up with thousands of users."""
    return hlo.maximum(hlo.sine(x), hlo.exponential(hlo.abs_(first)))


def chain(step: Callable[[Value, Value], Value], ops: int) -> Module:
    module, type_ = ir.Module.create(), dtypes.F32.tensor(SHAPE)
    with ir.InsertionPoint(module.body):
        block = graph.body(graph.new_function("main", [type_], [type_], {}))
    with ir.InsertionPoint(block):
        first = block.arguments[0]
        x = step(first, first)
        for _ in range(ops // len(block.operations) - 1):
            x = step(x, first)
        func.ReturnOp([x])
    return module


def measure(step: Callable[[Value, Value], Value], ops: int) -> tuple[float, int]:
    """The seconds that simplification takes, and how many rewrites it makes."""
    with new_context():
        module = chain(step, ops)
        start = time.process_time()
        fired = apply_rules(module, RULES, Options())
        return time.process_time() - start, fired.total()


def main() -> None:
    parser = argparse.ArgumentParser(description="Time the simplifier on long programs.")
    parser.add_argument("--ops", type=int, nargs="+", default=[2_000, 20_000])
    parser.add_argument("--repeats", type=int, default=3)
    given = parser.parse_args()
    print(f"{'program':12}{'ops':>8}{'rewrites':>10}{'seconds':>10}{'us per op':>11}")
    for step in (inert, mixed, collapsing, repeated):
        for ops in given.ops:
            seconds, rewrites = min(measure(step, ops) for _ in range(given.repeats))
            row = f"{ops:8}{rewrites:10}{seconds:10.3f}{seconds / ops * 1e6:11.0f}"
            print(f"{step.__name__:12}{row}", flush=True)


if __name__ == "__main__":
    main()
