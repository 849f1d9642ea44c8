"""The loop kind, which computes each element of its results alone, and the in-place update."""

import math
from collections.abc import Mapping, Sequence

from hloom.dialect import graph
from hloom.dialect.bindings import Value
from hloom.dialect.native import Var
from hloom.lowering.kernels.kernel import Frame, Kernel
from hloom.lowering.vectorize import nest, tiling
from hloom.lowering.vectorize.buffer import Buffer
from hloom.lowering.vectorize.evaluator import Evaluator, Source
from hloom.lowering.vectorize.index import Index, linearize


def materialize(
    tensors: Sequence[Value],
    outputs: Sequence[Buffer],
    sources: Mapping[Value, Source],
    origin: Sequence[Index] | None = None,
    shape: Sequence[int] | None = None,
    task: Var | None = None,
    partition: Sequence[int] = (),
) -> None:
    """Store tensors of one shape: whole, or the box of `shape` at `origin`, or a task's part."""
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
    axes = probe.axes(range(len(shape)))
    probe.tile(axes)
    if task is not None:
        parts = [math.prod(partition[d] for d in a.dims if d < len(partition)) for a in axes]
        tiling.share(axes, parts, task)
    nest.sweep(axes, visit)


def build_loop(kernel: Kernel) -> None:
    def phase(frame: Frame) -> None:
        roots = frame.fusion.roots
        materialize(
            roots, frame.outputs, frame.sources, task=frame.task, partition=kernel.partition
        )

    kernel.phase(kernel.tasks, phase)


def build_update(kernel: Kernel) -> None:
    """The result already holds the operand, so only the update is written."""

    def phase(frame: Frame) -> None:
        update, _, *starts = frame.fusion.anchor.operands
        (whole,), evaluator = frame.outputs, Evaluator(frame.sources)
        shift = linearize([evaluator.scalar(start) for start in starts], whole.strides)
        window = Buffer(
            whole.pointer, whole.element, whole.strides, whole.size, whole.target, shift * -1
        )
        materialize([update], [window], frame.sources, task=frame.task, partition=kernel.partition)

    kernel.phase(kernel.tasks, phase)
