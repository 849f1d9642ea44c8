"""The row kind: each stage runs on one block of rows before the next block starts."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from hloom.dialect import graph, native
from hloom.dialect.bindings import Operation, Value, ir
from hloom.dialect.graph import Shape
from hloom.dialect.indexing.index import Index, delinearize
from hloom.dialect.native import Var
from hloom.lowering.kernels import contraction, loop, reduction
from hloom.lowering.kernels.block import Block
from hloom.lowering.kernels.kernel import Frame, Fusion, Kernel
from hloom.lowering.to_linalg.builder import held_type
from hloom.lowering.vectorize import nest, tiling
from hloom.lowering.vectorize.buffer import Buffer, element_bytes
from hloom.transforms.fusion import alignment, kinds
from hloom.transforms.fusion.kinds import Kind

# Blocks depend on the shape and the target alone, since their size can change how sums round.
_MIN_BLOCKS = 8

STAGES: dict[Kind, Callable[[Frame, Block], None]] = {
    Kind.CONTRACTION: contraction.build_stage,
    Kind.LOOP: loop.build_stage,
    Kind.REDUCTION: reduction.build_stage,
}


@dataclass(frozen=True)
class _Blocking:
    """A block is one index of each dimension before `split`, `size` of that, and all the rest."""

    rows: Shape
    split: int
    size: int

    @property
    def grid(self) -> list[int]:
        return [*self.rows[: self.split], -(-self.rows[self.split] // self.size)]

    def block(self, number: Index) -> Block:
        *outer, along = delinearize(number, self.grid)
        # A ragged block would need code of its own. The last writes a few rows a second time.
        start = (along * self.size).at_most(self.rows[self.split] - self.size)
        return Block([*outer, start], [*[1] * self.split, self.size])


def build_rows(kernel: Kernel) -> None:
    symbols = ir.SymbolTable(kernel.fusion.function.parent)
    calls = kernel.fusion.ops
    stages = [Fusion(symbols[call.attributes["callee"].value].operation) for call in calls]
    blocking = _blocking(kernel, stages)
    blocks = math.prod(blocking.grid)

    def phase(frame: Frame) -> None:
        bounds = frame.share_out(blocks, kernel.tasks)
        nest.loop(*bounds, (0, blocks), lambda n: _run(frame, stages, blocking.block(n)))

    kernel.phase(kernel.tasks, phase)


def _blocking(kernel: Kernel, stages: Sequence[Fusion]) -> _Blocking:
    fusion, target = kernel.fusion, kernel.target
    rows = alignment.long_dims(fusion.results[0])[: graph.integer(fusion.function, kinds.ROW_DIMS)]
    count = math.prod(rows)
    values = [*fusion.arguments, *(result for call in fusion.ops for result in call.results)]
    by_row = (x for x in values if alignment.long_dims(x)[: len(rows)] == rows)
    row_bytes = max(1, *(graph.size_in_bytes(x) // count for x in by_row))
    if any(stage.kind is Kind.CONTRACTION for stage in stages):
        # Packing the other operand is repaid only over many rows.
        wanted = max(48, target.l2_bytes // 4 // row_bytes)
    else:
        wanted = max(1, target.l1_bytes // 4 // row_bytes)
    wanted = max(1, min(wanted, count // _MIN_BLOCKS))
    split = next(d for d in range(len(rows)) if math.prod(rows[d + 1 :]) <= wanted)
    most = min(rows[split], wanted // math.prod(rows[split + 1 :]))

    def waste(size: int) -> float:
        return -(-rows[split] // size) * size / rows[split] * (1 + (-size % 8 + 1) / (size + 8) / 4)

    return _Blocking(rows, split, min(range(most, most // 2, -1), key=waste))


def _run(frame: Frame, stages: Sequence[Fusion], block: Block) -> None:
    calls = frame.fusion.ops
    buffers = {x: source for x, source in frame.sources.items() if isinstance(source, Buffer)}
    buffers.update(zip(frame.fusion.results, frame.outputs, strict=True))
    last_use = {operand: n for n, call in enumerate(calls) for operand in call.operands}
    private: dict[Value, tuple[int, Var]] = {}
    free: list[tuple[int, Var]] = []
    ahead = _prefetches(frame, stages, block)
    for n, (call, stage) in enumerate(zip(calls, stages, strict=True)):
        dying = [x for x in call.operands if x in private and last_use[x] == n]
        free += [private.pop(x) for x in dying if x in _overwritten(call, stage)]
        for result in (x for x in call.results if x not in buffers):
            type_ = held_type(result)
            corner, shape = block.box(type_.shape)
            size = math.prod(shape) * element_bytes(type_.element_type)
            fits = [index for index, (free_size, _) in enumerate(free) if free_size == size]
            private[result] = free.pop(fits[-1]) if fits else (size, _allocate(frame, size))
            pointer = private[result][1]
            buffers[result] = Buffer.dense(pointer, type_.element_type, shape, frame.target, corner)
        inputs = [buffers[operand] for operand in call.operands]
        if n in ahead:
            # The offsets of the prefetched memory are those of whole tensors.
            position, streams = ahead[n]
            origin = inputs[position].origin.build()
            moved = [(x.address(origin), x.element) for x in streams]
            inputs[position] = replace(inputs[position], ahead=moved)
        sources = stage.sources(inputs)
        outputs = [buffers[result] for result in call.results]
        STAGES[stage.kind](replace(frame, fusion=stage, sources=sources, outputs=outputs), block)
        free += [private.pop(x) for x in dying if x in private]


def _prefetches(
    frame: Frame, stages: Sequence[Fusion], block: Block
) -> dict[int, tuple[int, list[Buffer]]]:
    """For some stages, an operand whose loads bring in other tensors, and those tensors.

    Memory would otherwise idle while the stages in the middle compute. The heaviest stage after
    the first fetches the next block's inputs, and the heaviest before the last the outputs.
    """
    fusion, calls = frame.fusion, frame.fusion.ops
    largest = max((x for call in calls for x in (*call.operands, *call.results)), key=graph.size)
    size = graph.size(largest)
    if graph.size_in_bytes(largest) < frame.target.l2_bytes or any(
        stage.kind is Kind.CONTRACTION for stage in stages
    ):
        return {}
    leads = {
        n: position
        for n, call in enumerate(calls)
        for position, x in enumerate(call.operands)
        if graph.size(x) == size
    }
    step = Index(math.prod(block.box(graph.shape(largest))[1]))
    found: dict[int, tuple[int, list[Buffer]]] = {}

    def add(stream: Buffer, among: range) -> None:
        if candidates := [n for n in among if n in leads]:
            n = max(candidates, key=lambda n: _weight(stages[n]))
            found.setdefault(n, (leads[n], []))[1].append(stream)

    for x in fusion.arguments:
        if graph.size(x) == size and isinstance(source := frame.sources[x], Buffer):
            first = next(n for n, call in enumerate(calls) if x in call.operands)
            add(replace(source, pointer=source.address(step)), range(first + 1, len(calls)))
    for x, output in zip(fusion.results, frame.outputs, strict=True):
        if graph.size(x) == size:
            add(output, range(next(n for n, call in enumerate(calls) if x in call.results)))
    return found


def _weight(stage: Fusion) -> int:
    return tiling.instructions([inner.name for op in stage.ops for inner in graph.walk(op)])


def _allocate(frame: Frame, size: int) -> Var:
    return frame.allocate(native.int_type(8), [size]).pointer


def _overwritten(call: Operation, stage: Fusion) -> list[Value]:
    """The operands whose memory a result of the same size may take over."""
    if len({graph.size_in_bytes(result) for result in call.results}) > 1:
        return []
    return [call.operands[index] for index in graph.integers(stage.function, kinds.OVERWRITES)[::2]]
