"""The scatter kind. Its results already hold the inputs, so only the windows are written.

Updates to one element are applied in the order of their indices, or else by an integer op for which
order means nothing. So the number of threads changes no bit. `unique_indices` is not relied on.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from hloom.dialect import graph, native
from hloom.dialect.indexing.index import Index
from hloom.dialect.native import Var
from hloom.lowering.kernels.kernel import Frame, Kernel
from hloom.lowering.kernels.scatter.loops import Loops
from hloom.lowering.kernels.scatter.maps import Scatter
from hloom.lowering.vectorize import nest, tiling
from hloom.lowering.vectorize.buffer import Buffer, element_bytes
from hloom.lowering.vectorize.evaluator import Evaluator
from hloom.lowering.vectorize.nest import Axis

# Threads that write closer together than this take cache lines from each other, since the hardware
# prefetches past the end of each one's part.
_MIN_OWNED_BYTES = 1024
# Every task reads every index. That pays if a window is this large, or the results miss the cache.
_MIN_CHOSEN_WINDOW_BYTES = 192
# With fewer rows, the updates are unlikely to fall evenly among the tasks.
_MIN_ROWS_PER_TASK = 8
# Private results pay while there are this many updates for each of their elements.
_MIN_UPDATES_PER_ELEMENT = 8


def build_scatter(kernel: Kernel) -> None:
    scatter = Scatter(kernel.fusion.anchor)
    if 0 not in scatter.shape:
        kernel.phase(kernel.threads, partial(_build, kernel, scatter))


def _build(kernel: Kernel, scatter: Scatter, frame: Frame) -> None:
    loops, task = Loops(scatter, frame), frame.task
    if task is None:
        loops.apply_all(frame.outputs)
        return
    axis, parts = _fixed_axis(scatter, loops, frame) or (None, 1)
    component = _owned_component(scatter, loops, frame) if loops.outer else None
    rows = 1 if component is None else scatter.limits[component] + 1
    # Whole rows measure faster than parts of each, in the updates and in the results.
    is_columns = bool(loops.window) and axis is loops.window[-1]
    if axis is not None and not (is_columns and rows >= _MIN_ROWS_PER_TASK * frame.tasks):
        frame.tasks = parts
        tiling.share([axis], [parts], task)
        loops.apply_all(frame.outputs)
    elif loops.outer and (identity := _identity(scatter, frame)) is not None:
        _privatize(kernel, scatter, frame, identity)
    elif component is not None:
        parts = frame.tasks = min(frame.tasks, rows)
        loops.apply_chosen(lambda starts: _is_in_part(starts[component], rows, parts, task))
    else:
        frame.tasks = 1
        loops.apply_all(frame.outputs)


def _fixed_axis(scatter: Scatter, loops: Loops, frame: Frame) -> tuple[Axis, int] | None:
    """A loop over batches or over a window whose parts are far apart, and their number."""
    output = frame.outputs[0]
    along = {source: d for d, source in (scatter.window | scatter.batch).items()}
    choices = []
    for axis in (*loops.outer, *loops.window):
        if all(map(scatter.is_fixed, axis.dims)):
            extent = (
                axis.size * output.strides[along[axis.dims[-1]]] * element_bytes(output.element)
            )
            choices.append((axis, min(frame.tasks, axis.tiles, extent // _MIN_OWNED_BYTES)))
    best = max(choices, key=lambda choice: choice[1], default=None)
    return best if best and 2 * best[1] > frame.tasks else None


def _owned_component(scatter: Scatter, loops: Loops, frame: Frame) -> int | None:
    """A component of the index vector such that windows which differ in it never overlap."""
    result_bytes = sum(output.size * element_bytes(output.element) for output in frame.outputs)
    is_cached = result_bytes <= 4 * frame.target.l2_bytes
    if is_cached and loops.window_bytes < _MIN_CHOSEN_WINDOW_BYTES:
        return None
    candidates = [
        (scatter.limits[component] + 1 < frame.tasks, d, component)
        for component, d in enumerate(scatter.dims.scatter_dims_to_operand_dims)
        if 0 < scatter.limits[component] == scatter.result_shape[d] - 1
    ]
    return min(candidates)[-1] if candidates else None


def _is_in_part(start: Var, size: int, parts: int, number: Var) -> Var:
    low, end = number * size // parts, (number + 1) * size // parts
    return (start - low).ult(end - low)


def _identity(scatter: Scatter, frame: Frame) -> int | None:
    """The identity of an integer combiner, if private results for each task are worth having."""
    *ops, _ = graph.operations(scatter.body)
    output, updates = frame.outputs[0], math.prod(scatter.shape)
    if len(frame.outputs) != 1 or updates < _MIN_UPDATES_PER_ELEMENT * frame.tasks * output.size:
        return None
    if len(ops) != 1 or set(ops[0].operands) != set(scatter.body.arguments):
        return None
    sign = 1 << (native.element_bits(output.element) - 1)
    identities = dict.fromkeys(("addi", "ori", "xori", "maxui"), 0)
    identities |= {"andi": -1, "minui": -1, "muli": 1, "maxsi": sign, "minsi": sign - 1}
    is_result = graph.yielded(scatter.body) == [ops[0].result]
    return identities.get(ops[0].name.removeprefix("arith.")) if is_result else None


def _privatize(kernel: Kernel, scatter: Scatter, last: Frame, identity: int) -> None:
    """Each task scatters its share of the updates into its own copy, and `last` combines those."""
    (output,), tasks = last.outputs, last.tasks
    copies = kernel.allocate(output.element, [tasks, output.size + _MIN_OWNED_BYTES])
    elements = [Axis([0], [output.size], last.target.lanes(element_bytes(output.element)))]

    def copy(frame: Frame, number: Index) -> Buffer:
        whole = copies.buffer(frame)
        return replace(output, pointer=whole.address(number * whole.strides[0]))

    def accumulate(frame: Frame) -> None:
        assert frame.task is not None
        loops, own = Loops(scatter, frame), copy(frame, Index.of(frame.task, 0, tasks - 1))
        empty = native.const(identity, output.element)
        nest.sweep(elements, lambda tile: own.store(tile.index([Index()])[0], empty))
        tiling.share([max(loops.outer, key=lambda axis: axis.tiles)], [tasks], frame.task)
        loops.apply_all([own])

    def combine(tile: nest.Tile) -> None:
        (at,) = tile.index([Index()])

        def step(number: Index, total: Var) -> Sequence[Var]:
            return Evaluator(last.sources).call(scatter.body, [total, copy(last, number).load(at)])

        output.store(at, nest.repeat(tasks, step, [output.load(at)])[0])

    kernel.phase(tasks, accumulate)
    last.tasks = 1
    nest.sweep(elements, combine)
