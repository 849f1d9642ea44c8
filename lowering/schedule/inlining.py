"""Which kernels join the entry function, where small values stay in registers round a loop."""

from collections import Counter
from collections.abc import Iterator, Sequence

from hloom.dialect import graph
from hloom.dialect.bindings import Block, Module, Operation
from hloom.lowering.buffers.slots import SMALL_BYTES
from hloom.transforms.fusion import kinds
from hloom.transforms.fusion.kinds import Kind

# LLVM's time grows faster than the size of the function.
_MAX_LAUNCHES = 200


def choose(module: Module, kernels: Sequence[Operation]) -> set[str]:
    """The names of the small kernels that loops launch, as many as fit, inner loops first."""
    small = {graph.symbol(kernel) for kernel in kernels if _is_small(kernel)}
    bodies = map(graph.body, graph.programs(module) if small else ())
    launches = [launch for body in bodies for launch in _launches(body, 0) if launch[0] in small]
    counts, chosen, room = Counter(name for name, _ in launches), set[str](), _MAX_LAUNCHES
    for name, depth in sorted(launches, key=lambda launch: -launch[1]):
        if depth and name not in chosen and counts[name] <= room:
            chosen.add(name)
            room -= counts[name]
    return chosen


def _launches(block: Block, depth: int) -> Iterator[tuple[str, int]]:
    """Each with the number of loops round it."""
    for op in graph.operations(block):
        if op.name == "func.call":
            yield op.attributes["callee"].value, depth
        elif len(op.regions):
            for inner in graph.blocks(op):
                yield from _launches(inner, depth + (op.name == "scf.while"))


def _is_small(kernel: Operation) -> bool:
    arguments, results = list(graph.body(kernel).arguments), graph.yielded(graph.body(kernel))
    values = [*arguments, *results]
    if kinds.of_fusion(kernel) in (Kind.LOOP, Kind.UPDATE):
        tied = kinds.tied_arguments(kernel)
        values = arguments[tied:] if tied else results
    return all(graph.size_in_bytes(x) <= SMALL_BYTES for x in values)
