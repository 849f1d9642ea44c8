"""The loop kind, which computes each element of its results alone, and the in-place update."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from hloom.dialect import graph
from hloom.dialect.bindings import Value
from hloom.dialect.indexing.index import Index
from hloom.lowering.kernels.emitters import emit
from hloom.lowering.kernels.frame import Kernel
from hloom.lowering.schedule.loop import Loop, Update
from hloom.lowering.vectorize import nest
from hloom.lowering.vectorize.buffer import Buffer
from hloom.lowering.vectorize.evaluator import Evaluator, Source
from hloom.lowering.vectorize.nest import Axis


def store(
    tensors: Sequence[Value],
    outputs: Sequence[Buffer],
    sources: Mapping[Value, Source],
    index: Sequence[Index],
) -> None:
    evaluator = Evaluator(sources)
    # All loads come first, since a result may share memory with an argument.
    values = [evaluator.read(tensor, index) for tensor in tensors]
    for output, value in zip(outputs, values, strict=True):
        output.write(index, value)


def materialize(
    tensors: Sequence[Value],
    outputs: Sequence[Buffer],
    sources: Mapping[Value, Source],
    axes: Sequence[Axis],
    corner: Sequence[Index] | None = None,
) -> None:
    """Store the part of tensors of one shape that `axes` cover, starting from `corner`."""
    origin = [Index()] * graph.rank(tensors[0]) if corner is None else corner
    nest.sweep(axes, lambda tile: store(tensors, outputs, sources, tile.index(origin)))


@emit.register
def _loop(schedule: Loop, kernel: Kernel) -> None:
    roots = kernel.fusion.roots
    corner, _ = kernel.block.box(graph.shape(roots[0]))
    with kernel.phase() as frame:
        lengths = kernel.block.true_box(frame.lengths, graph.shape(roots[0]))
        axes = frame.axes(schedule.axes, lengths)
        materialize(roots, frame.outputs, frame.sources, axes, corner)


@emit.register
def _update(schedule: Update, kernel: Kernel) -> None:
    update, _, *starts = kernel.fusion.anchor.operands
    with kernel.phase() as frame:
        (whole,), evaluator = frame.outputs, Evaluator(frame.sources)
        window = whole.moved([evaluator.scalar(start) for start in starts])
        is_volatile = schedule.inline and schedule.is_volatile
        axes = frame.axes(schedule.axes, frame.lengths(graph.shape(update)))
        materialize([update], [replace(window, is_volatile=is_volatile)], frame.sources, axes)
