"""The loop kind, which computes each element of its results alone, and the in-place update."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial

from hloom.dialect import graph
from hloom.dialect.bindings import Value
from hloom.lowering.kernels.block import Block
from hloom.lowering.kernels.kernel import Frame, Kernel
from hloom.lowering.vectorize import nest, tiling
from hloom.lowering.vectorize.buffer import Buffer
from hloom.lowering.vectorize.evaluator import Evaluator, Source
from hloom.lowering.vectorize.index import Index, linearize
from hloom.transforms.partition import balanced


def materialize(
    tensors: Sequence[Value],
    outputs: Sequence[Buffer],
    sources: Mapping[Value, Source],
    origin: Sequence[Index] | None = None,
    shape: Sequence[int] | None = None,
    share: Callable[[Sequence[nest.Axis]], None] = lambda axes: None,
) -> None:
    """Store tensors of one shape: whole, or the box of `shape` at `origin`.

    `share` may restrict the loops to one task's part.
    """
    shape = graph.shape(tensors[0]) if shape is None else shape
    corner = [Index()] * len(shape) if origin is None else origin
    if 0 in shape:
        return

    def probed(evaluator: Evaluator, point: list[Index]) -> list[tuple[Buffer, Index]]:
        index = [start + i for start, i in zip(corner, point, strict=True)]
        for tensor in tensors:
            evaluator.read(tensor, index)
        return [(output, output.offset(index)) for output in outputs]

    def visit(tile: nest.Tile) -> None:
        evaluator, index = Evaluator(sources), tile.index(corner)
        # All loads come first, since a result may share memory with an argument.
        values = [evaluator.read(tensor, index) for tensor in tensors]
        for output, value in zip(outputs, values, strict=True):
            output.write(index, value)

    probe = tiling.Probe.run(shape, sources, outputs[0].target, probed)
    axes = probe.axes(sorted(range(len(shape)), key=lambda d: -outputs[0].strides[d]))
    probe.tile(axes)
    share(axes)
    nest.sweep(axes, visit)


def as_partitioned(frame: Frame, partition: Sequence[int], axes: Sequence[nest.Axis]) -> None:
    if frame.task is not None:
        parts = [math.prod(partition[d] for d in a.dims if d < len(partition)) for a in axes]
        tiling.share(axes, parts, frame.task)


def evenly(frame: Frame, threads: int, axes: Sequence[nest.Axis]) -> None:
    if frame.task is not None:
        parts = balanced(tuple(axis.tiles for axis in axes), threads)
        frame.tasks = math.prod(parts)
        tiling.share(axes, parts, frame.task)


def build_loop(kernel: Kernel) -> None:
    def phase(frame: Frame) -> None:
        share = partial(as_partitioned, frame, kernel.partition)
        materialize(frame.fusion.roots, frame.outputs, frame.sources, share=share)

    kernel.phase(kernel.tasks, phase)


def build_stage(frame: Frame, block: Block) -> None:
    roots = frame.fusion.roots
    materialize(roots, frame.outputs, frame.sources, *block.box(graph.shape(roots[0])))


def build_update(kernel: Kernel) -> None:
    """The result already holds the operand, so only the update is written."""

    def phase(frame: Frame) -> None:
        update, _, *starts = frame.fusion.anchor.operands
        (whole,), evaluator = frame.outputs, Evaluator(frame.sources)
        shift = linearize([evaluator.scalar(start) for start in starts], whole.strides)
        window = Buffer(
            whole.pointer, whole.element, whole.strides, whole.size, whole.target, shift * -1
        )
        share = partial(as_partitioned, frame, kernel.partition)
        materialize([update], [window], frame.sources, share=share)

    kernel.phase(kernel.tasks, phase)
