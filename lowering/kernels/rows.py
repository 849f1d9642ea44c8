"""The row kind: each stage runs on one block of rows before the next block starts."""

import math
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace

from hloom.dialect import graph
from hloom.dialect.bindings import Value
from hloom.dialect.indexing.index import Index
from hloom.lowering.anchors.block import Block
from hloom.lowering.kernels.emitters import emit
from hloom.lowering.kernels.frame import Frame, Kernel, pieces
from hloom.lowering.schedule.rows import Prefetch, Rows
from hloom.lowering.vectorize.buffer import Buffer
from hloom.lowering.vectorize.lengths import ceiling, product, unravel


class _Stage(Kernel):
    """Its phases follow each other within the row kernel's task."""

    def __init__(self, frame: Frame, block: Block) -> None:
        super().__init__(frame.fusion, frame.target, block)
        self._frame = frame

    def _next_frame(self) -> AbstractContextManager[Frame]:
        return nullcontext(self._frame)


@emit.register
def _rows(schedule: Rows, kernel: Kernel) -> None:
    def block(number: Index) -> None:
        *outer, along = unravel(number, grid)
        start, count = along * schedule.size, Index(schedule.size)
        if length.is_constant:
            # A ragged block would need code of its own. The last writes a few rows a second time.
            start = start.at_most(length - schedule.size)
        else:
            count = Index.of((length - start).build().min(schedule.size), 1, schedule.size)
        _run(schedule, frame, [*outer, start], count)

    with kernel.phase() as frame:
        *grid, length = frame.lengths(schedule.rows[: schedule.split + 1])
        grid.append(ceiling(length, schedule.size))
        frame.each(product(grid), block)


def _run(schedule: Rows, frame: Frame, starts: Sequence[Index], count: Index) -> None:
    fusion = frame.fusion
    buffers = {x: source for x, source in frame.sources.items() if isinstance(source, Buffer)}
    buffers.update(zip(fusion.results, frame.outputs, strict=True))
    base, offset, _ = frame.pieces["stages"]
    for call, stage, planned in zip(fusion.ops, fusion.stages, schedule.stages, strict=True):
        block = schedule.block(starts, count, call)
        held = [x for x in call.results if x not in buffers]
        for x, at in zip(held, planned.offsets, strict=True):
            buffers[x] = frame.scratch("values", block.layout(x), at)
        inputs = [buffers[x] for x in call.operands]
        if prefetch := planned.prefetch:
            lead = call.operands[prefetch.operand]
            ahead = _streams(frame, prefetch, buffers, lead, block)
            inputs[prefetch.operand] = replace(buffers[lead], ahead=ahead)
        own = pieces(base, {**planned.schedule.shared, **planned.schedule.private}, offset)
        outputs = [buffers[x] for x in call.results]
        inner = Frame(
            stage, frame.target, stage.sources(inputs), outputs, None, 1, own, frame.lengths
        )
        emit(planned.schedule, _Stage(inner, block))


def _streams(
    frame: Frame, prefetch: Prefetch, buffers: dict[Value, Buffer], lead: Value, block: Block
) -> Sequence[Buffer]:
    """The memory to prefetch, moved so that the offsets of `lead` address it."""
    origin, step = buffers[lead].origin, math.prod(block.box(graph.shape(lead))[1])
    starts = [(buffers[frame.fusion.arguments[n]], origin + step) for n in prefetch.arguments]
    starts += [(frame.outputs[n], origin) for n in prefetch.results]
    return [replace(buffer, pointer=buffer.address(start)) for buffer, start in starts]
