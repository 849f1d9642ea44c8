"""The scatter kind. Its results already hold the inputs, so only the windows are written."""

from collections.abc import Sequence
from dataclasses import replace

from hloom.dialect import native
from hloom.dialect.indexing.index import Index
from hloom.dialect.native import Var
from hloom.lowering.anchors.scatter import Scatter
from hloom.lowering.kernels.emitters import emit
from hloom.lowering.kernels.frame import Frame, Kernel
from hloom.lowering.kernels.scatter.updates import Test, Updates
from hloom.lowering.schedule.scatter import Clustered, InOrder, Owned, Privatized
from hloom.lowering.vectorize import nest
from hloom.lowering.vectorize.buffer import Buffer, Layout
from hloom.lowering.vectorize.evaluator import Evaluator
from hloom.lowering.vectorize.nest import Axis, Tile


@emit.register
def _in_order(schedule: InOrder, kernel: Kernel) -> None:
    with kernel.phase() as frame:
        Updates(schedule.loops, frame).apply_all(frame.outputs)


@emit.register
def _owned(schedule: Owned, kernel: Kernel) -> None:
    with kernel.phase() as frame:
        updates = Updates(schedule.loops, frame)
        rows = frame.share(updates.scatter.limits[schedule.component] + 1)
        updates.apply_chosen(schedule, _ownership(schedule.component, *rows))


@emit.register
def _clustered(schedule: Clustered, kernel: Kernel) -> None:
    with kernel.phase() as frame:
        updates = Updates(schedule.loops, frame)
        count, task = updates.scatter.limits[schedule.component] + 1, frame.task
        assert task is not None
        is_mixed = updates.spread(schedule.component, schedule.sample) * frame.tasks > count
        is_own = _ownership(schedule.component, *frame.share(count))
        native.if_(
            is_mixed,
            lambda: native.if_(task.eq(0), lambda: updates.apply_all(frame.outputs)),
            lambda: updates.apply_clustered(schedule, is_own),
        )


def _ownership(component: int, low: nest.Bound, end: nest.Bound) -> Test:
    assert isinstance(low, Var) and isinstance(end, Var)

    def is_own(starts: Sequence[Var]) -> Var:
        x = starts[component]
        return (x - native.splat(low, x.lanes)).ult(native.splat(end - low, x.lanes))

    return is_own


@emit.register
def _privatized(schedule: Privatized, kernel: Kernel) -> None:
    scatter, tasks = Scatter(kernel.fusion.anchor), schedule.tasks[0]

    def copy(frame: Frame, number: Index) -> Buffer:
        (output,) = frame.outputs
        copies = frame.scratch("copies", Layout.of(output.element, [tasks, schedule.pitch]))
        return replace(output, pointer=copies.address(number * schedule.pitch))

    def elements(frame: Frame) -> list[Axis]:
        return [Axis([0], [frame.outputs[0].size], schedule.lanes)]

    def accumulate(number: Index) -> None:
        assert scatter.identity is not None
        own = copy(first, number)
        empty = native.const(scatter.identity, own.element)
        nest.sweep(elements(first), lambda tile: own.store(tile.index([Index()])[0], empty))
        Updates(schedule.loops, first).apply_all([own])

    def combine(tile: Tile) -> None:
        (at,), (output,) = tile.index([Index()]), last.outputs

        def step(number: Index, total: Var) -> Sequence[Var]:
            return Evaluator(last.sources).call(scatter.body, [total, copy(last, number).load(at)])

        output.store(at, nest.repeat(tasks, step, [output.load(at)])[0])

    with kernel.phase() as first:
        first.each(tasks, accumulate)
    with kernel.phase() as last:
        nest.sweep(elements(last), combine)
