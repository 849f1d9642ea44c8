"""How many threads the work of each fusion repays."""

from typing import NamedTuple

from hloom.dialect import graph
from hloom.dialect.bindings import Module, Operation
from hloom.dialect.passes import Options, module_pass
from hloom.transforms.partition import timing

# On a fusion: its `Budget`.
PARTITION = "hloom.partition"

# Above this many hand-offs' time, further tasks are free.
_LONG_TASK = 12
MAX_TASKS_PER_THREAD = 8


class Budget(NamedTuple):
    """Spare tasks let a thread that is ahead help one that is behind."""

    threads: int = 1
    tasks: int = 1

    @classmethod
    def of(cls, function: Operation) -> "Budget":
        return cls(*graph.integers(function, PARTITION))


@module_pass("hloom-partition", flags={"threads": "threads"})
def partition(module: Module, options: Options) -> None:
    """Record on each fusion how many threads and tasks its work repays."""
    for function in filter(graph.is_fusion, graph.functions(module)):
        function.attributes[PARTITION] = graph.array_attribute(_budget(function, options))


def _budget(function: Operation, options: Options) -> Budget:
    if options.threads == 1:
        return Budget()
    hand_offs = (
        timing.nanoseconds(function, options.target) / options.target.machine.task_nanoseconds
    )
    threads = min(options.threads, int(hand_offs))
    if threads <= 1:
        return Budget()
    rounds = min(MAX_TASKS_PER_THREAD, int(hand_offs / threads / _LONG_TASK))
    return Budget(threads, threads * max(1, rounds))
