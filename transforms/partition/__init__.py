"""How the work of each fusion splits across threads."""

import math

from hloom.dialect import graph
from hloom.dialect.bindings import Module, Operation
from hloom.dialect.graph import Shape
from hloom.dialect.passes import Options, module_pass
from hloom.transforms import lapack
from hloom.transforms.fusion import kinds
from hloom.transforms.fusion.kinds import Kind
from hloom.transforms.partition import shapes, timing

# On a loop or an update: the number of parts of each outer dimension of what it writes. On other
# kinds: the number of tasks to aim for, which each shares out among its own blocks.
PARTITION = "hloom.partition"

# Handing work over takes under a microsecond, but moving its data to another core takes several.
_MIN_TASK_NANOSECONDS = 4_000
# Above this, further tasks are free, and let a thread that is ahead help one that is behind.
_LONG_TASK_NANOSECONDS = 50_000
_MAX_TASKS_PER_THREAD = 8
# On a matrix that takes more multiplications than this, LAPACK starts threads of its own.
_SERIAL_LAPACK_OPERATIONS = 64**3


@module_pass("hloom-partition", flags={"threads": "threads"})
def partition(module: Module, options: Options) -> None:
    """Record on each fusion how its work splits across threads."""
    for function in filter(graph.is_fusion, graph.functions(module)):
        function.attributes[PARTITION] = graph.array_attribute(_counts(function, options))


def _counts(function: Operation, options: Options) -> Shape:
    nanoseconds = timing.nanoseconds(function, options.target)
    threads = max(1, min(options.threads, int(nanoseconds / _MIN_TASK_NANOSECONDS)))
    if threads == 1:
        return (1,)
    kind = kinds.of_fusion(function)
    if kind is Kind.LAPACK:
        call = lapack.Call.of(graph.operations(graph.body(function))[-2])
        if call.operations > _SERIAL_LAPACK_OPERATIONS:
            return (1,)
    if kind not in (Kind.LOOP, Kind.UPDATE):
        rounds = min(_MAX_TASKS_PER_THREAD, int(nanoseconds / threads / _LONG_TASK_NANOSECONDS))
        return (threads * max(1, rounds),)
    root = graph.yielded(graph.body(function))[0]
    shape = graph.shape(root if kind is Kind.LOOP else root.owner.operands[1])
    return balanced(shapes.in_vectors(shape, options.target.lanes(1)), threads)


def balanced(shape: Shape, threads: int) -> Shape:
    """The assignment for `threads`, or for the least multiple that keeps them evenly busy."""

    def longest_share(counts: Shape) -> float:
        largest = math.prod(-(-size // n) / size for size, n in zip(shape, counts, strict=False))
        return largest * -(-math.prod(counts) // threads)

    choices = [shapes.assign(shape, threads * n) for n in range(1, _MAX_TASKS_PER_THREAD + 1)]
    best = min(map(longest_share, choices))
    return next(counts for counts in choices if longest_share(counts) <= 1.07 * best)
