"""Which kernels join the entry function, where small values stay in registers round a loop."""

from collections import Counter
from collections.abc import Sequence

from hloom.dialect import graph
from hloom.dialect.bindings import Block, Module, Operation
from hloom.lowering.buffers.slots import SMALL_BYTES
from hloom.transforms.fusion import kinds
from hloom.transforms.fusion.kinds import Kind

# LLVM's time grows faster than the size of the function, here counted in arguments of launches.
_MAX_ARGUMENTS = 1000


def choose(module: Module, kernels: Sequence[Operation]) -> set[str]:
    """The names of the small kernels of as many loops as fit, inner loops first."""
    small = {graph.symbol(kernel) for kernel in kernels if _is_small(kernel)}
    loops: list[tuple[int, set[str]]] = []
    sizes: Counter[str] = Counter()

    def visit(block: Block, depth: int, launched: set[str]) -> None:
        for op in graph.operations(block):
            if op.name == "func.call" and (name := op.attributes["callee"].value) in small:
                launched.add(name)
                sizes[name] += len(op.operands) + len(op.results)
            elif op.name == "scf.while":
                loops.append((depth, inside := set[str]()))
            for inner in graph.blocks(op):
                visit(inner, depth + 1, inside if op.name == "scf.while" else launched)

    for program in graph.programs(module) if small else ():
        visit(graph.body(program), 0, set())
    chosen, room = set[str](), _MAX_ARGUMENTS
    for _, names in sorted(loops, key=lambda loop: -loop[0]):
        if (size := sum(sizes[name] for name in names - chosen)) <= room:
            chosen |= names
            room -= size
    return chosen


def _is_small(kernel: Operation) -> bool:
    arguments, results = list(graph.body(kernel).arguments), graph.yielded(graph.body(kernel))
    values = [*arguments, *results]
    if kinds.of_fusion(kernel) in (Kind.LOOP, Kind.UPDATE):
        tied = kinds.tied_arguments(kernel)
        values = arguments[tied:] if tied else results
    return all(graph.size_in_bytes(x) <= SMALL_BYTES for x in values)
