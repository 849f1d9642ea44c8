"""The loop kind, which computes each element of its results alone, and the in-place update."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial

from hloom.dialect import graph
from hloom.dialect.bindings import Value
from hloom.dialect.indexing.index import Index, linearize
from hloom.lowering.kernels.block import Block
from hloom.lowering.kernels.kernel import Frame, Kernel
from hloom.lowering.kernels.sweep import Sweep
from hloom.lowering.kernels.transposition import Transposition
from hloom.lowering.vectorize import nest, tiling
from hloom.lowering.vectorize.buffer import Buffer
from hloom.lowering.vectorize.evaluator import Evaluator, Source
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
    if 0 not in shape:
        sweep = Sweep(tensors, outputs, sources, shape, origin)
        share(sweep.axes)
        sweep.build()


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
        roots = frame.fusion.roots
        sweep = Sweep(roots, frame.outputs, frame.sources, graph.shape(roots[0]))
        if transposition := Transposition.find(sweep):
            transposition.build(frame, kernel.threads)
        else:
            as_partitioned(frame, kernel.partition, sweep.axes)
            sweep.build()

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
