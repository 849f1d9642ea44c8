"""How many threads the work of each fusion repays."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from hloom.dialect import graph
from hloom.dialect.bindings import Module, Operation
from hloom.dialect.extents import Extents
from hloom.dialect.passes import Options, module_pass
from hloom.dialect.target import Target
from hloom.transforms.fusion import kinds
from hloom.transforms.partition import timing

# On a fusion: its `Budget`.
PARTITION = "hloom.partition"

# Above this many hand-offs' time, further tasks are free.
_LONG_TASK = 12
MAX_TASKS_PER_THREAD = 8


class Budget(NamedTuple):
    """
    Attributes:
        tasks: Spare ones let a thread that is ahead help one that is behind.
        threshold: A number, then sizes that vary. Threads repay once their product reaches it.
    """

    threads: int = 1
    tasks: int = 1
    threshold: Sequence[int] = ()

    @classmethod
    def of(cls, function: Operation) -> "Budget":
        threads, tasks, *threshold = graph.integers(function, PARTITION, [1, 1])
        return cls(threads, tasks, threshold)


@module_pass("hloom-partition", flags={"threads": "threads"})
def partition(module: Module, options: Options) -> None:
    """Record on each fusion how many threads and tasks its work repays."""
    extents, target = Extents.of(module.operation), options.target
    for function in filter(graph.is_fusion, graph.functions(module)):
        time = timing.nanoseconds(function, target) if options.threads > 1 else 0
        budget = _budget(time / target.machine.task_nanoseconds, options)
        varies = extents and budget.threads > 1
        threshold = _threshold(function, extents, time, target) if varies else []
        function.attributes[PARTITION] = graph.array_attribute([*budget[:2], *threshold])


def _threshold(function: Operation, extents: Extents, time: float, target: Target) -> list[int]:
    """`time` is for sizes as large as their labels, and shrinks with the largest tensor."""
    block = graph.body(function)
    values = [*block.arguments[kinds.tied_arguments(function) :], *graph.yielded(block)]
    varying = [x for x in values if extents.any_varies([x])]
    weights = sum(graph.size_in_bytes(x) for x in values if x not in varying)
    is_product = kinds.of_fusion(function) is kinds.Kind.CONTRACTION
    fixed = weights / target.machine.far_bytes_per_nanosecond * is_product
    needed = 2 * target.machine.task_nanoseconds - fixed
    if not varying or needed <= 0:
        return []
    sizes = list(filter(extents.varies, graph.shape(max(varying, key=graph.size))))
    return [math.ceil(math.prod(sizes) * needed / time), *sizes]


def _budget(hand_offs: float, options: Options) -> Budget:
    threads = min(options.threads, int(hand_offs))
    if threads <= 1:
        return Budget()
    rounds = min(MAX_TASKS_PER_THREAD, int(hand_offs / threads / _LONG_TASK))
    return Budget(threads, threads * max(1, rounds))
