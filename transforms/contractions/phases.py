"""Splits a transposed convolution into plain ones, which multiply none of its inserted zeros.

Along a dimension dilated by `s`, input `i` reaches position `s * i + r` of the full result through
tap `r` of the reversed kernel. So the positions of phase `p`, their remainder by `s`, see only the
taps `p`, `p + s` and so on. Phases with equally many taps run as more features of one convolution.
"""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from hloom.dialect import dtypes, graph, hlo, views
from hloom.dialect.bindings import Module, Operation, Value, ir
from hloom.dialect.passes import Options, module_pass
from hloom.transforms.simplify.rules import movement


@module_pass("hloom-split-phases", optional=True)
def split_phases(module: Module, options: Options) -> None:
    """Turn each convolution of a dilated input into convolutions of the input itself."""
    for op in graph.walk(module.operation):
        if op.name == "stablehlo.convolution" and _can_split(op):
            with ir.InsertionPoint(op), op.location:
                graph.replace(op, [_split(op)])


def _can_split(op: Operation) -> bool:
    window = views.Window.of(op)
    return (
        set(window.strides) == set(window.window_dilations) == {1}
        and max(window.base_dilations) > 1
        and graph.integer(op, "feature_group_count") == graph.integer(op, "batch_group_count") == 1
        and not any(op.attributes.get("window_reversal", ()))
        and all(graph.size(x) for x in (*op.operands, op.result))
        and all(
            graph.dtype(x).bits > 8 or graph.dtype(x).is_integer for x in (*op.operands, op.result)
        )
    )


@dataclass(frozen=True)
class _Dimension:
    """A spatial dimension, whose results are `count` positions of the full result from `start`."""

    size: int
    taps: int
    dilation: int
    start: int
    count: int

    @property
    def periods(self) -> range:
        return range(
            self.start // self.dilation, (self.start + self.count - 1) // self.dilation + 1
        )

    @property
    def classes(self) -> list[tuple[range, int]]:
        """Runs of phases, and how many taps each of them has."""
        fewest, longer = divmod(self.taps, self.dilation)
        runs = [(range(longer), fewest + 1), (range(longer, self.dilation), fewest)]
        return [run for run in runs if run[0]]


def _split(op: Operation) -> Value:
    dims, window, (image, kernel) = views.ConvDims.of(op), views.Window.of(op), op.operands
    shape, dtype = graph.shape(op.result), graph.dtype(op.result)
    sizes = [graph.shape(image)[d] for d in dims.input_spatial_dimensions]
    counts = [shape[d] for d in dims.output_spatial_dimensions]
    starts = [
        taps - 1 - low for taps, (low, _) in zip(window.dimensions, window.padding, strict=True)
    ]
    spatial = list(map(_Dimension, sizes, window.dimensions, window.base_dilations, starts, counts))
    rank, phases = len(spatial), [d.dilation for d in spatial]
    batch, features = shape[dims.output_batch_dimension], shape[dims.output_feature_dimension]
    kernel = _by_phase(kernel, dims, spatial)
    plain = replace(
        dims,
        kernel_spatial_dimensions=tuple(range(rank)),
        kernel_input_feature_dimension=rank,
        kernel_output_feature_dimension=rank + 1,
        output_batch_dimension=0,
        output_spatial_dimensions=tuple(range(1, rank + 1)),
        output_feature_dimension=rank + 1,
    )

    def part(classes: Sequence[tuple[range, int]]) -> Value:
        """Results by batch, period, phase and feature."""
        runs, taps = zip(*classes, strict=True)
        result = [batch, *(len(d.periods) for d in spatial), *map(len, runs), features]
        if 0 in taps:
            return hlo.full(result, 0, dtype)
        inputs = graph.shape(kernel)[rank]
        own = movement.slice_at(kernel, [*map(range, taps), range(inputs), *runs, range(features)])
        own = hlo.reshape(
            hlo.reverse(own, range(rank)), [*taps, inputs, math.prod(result[rank + 1 :])]
        )
        pairs = zip(spatial, taps, strict=True)
        padding = tuple((n - 1 - d.periods.start, d.periods.stop - d.size) for d, n in pairs)
        sliding = views.Window(taps, (1,) * rank, padding, (1,) * rank, (1,) * rank)
        return hlo.reshape(hlo.convolution(image, own, plain, sliding, dtype=dtype), result)

    def joined(classes: list[tuple[range, int]]) -> Value:
        if len(classes) == rank:
            return part(classes)
        parts = [joined([*classes, each]) for each in spatial[len(classes)].classes]
        return hlo.concatenate(parts, 1 + rank + len(classes))

    full = joined([])
    if dtype.is_float:
        skipped = hlo.convert(_skipped_products(kernel, phases), dtype)
        along = range(rank + 1, 2 * rank + 2)
        full = hlo.add(full, hlo.broadcast_in_dim(skipped, graph.shape(full), along))
    interleaved = itertools.chain(*((1 + d, 1 + rank + d) for d in range(rank)))
    full = hlo.transpose(full, [0, *interleaved, 2 * rank + 1])
    full = hlo.reshape(full, [batch, *(len(d.periods) * d.dilation for d in spatial), features])
    wanted = [range(d.start % d.dilation, d.start % d.dilation + d.count) for d in spatial]
    result = movement.slice_at(full, [range(batch), *wanted, range(features)])
    order = (
        dims.output_batch_dimension,
        *dims.output_spatial_dimensions,
        dims.output_feature_dimension,
    )
    return hlo.transpose(result, views.inverse(order))


def _by_phase(kernel: Value, dims: views.ConvDims, spatial: Sequence[_Dimension]) -> Value:
    """The reversed kernel by period, input feature, phase and output feature."""
    rank, features = (
        len(spatial),
        (dims.kernel_input_feature_dimension, dims.kernel_output_feature_dimension),
    )
    kernel = hlo.reverse(
        hlo.transpose(kernel, [*dims.kernel_spatial_dimensions, *features]), range(rank)
    )
    extra = [*(-d.taps % d.dilation for d in spatial), 0, 0]
    kernel = hlo.pad(kernel, hlo.full((), 0, graph.dtype(kernel)), [0] * len(extra), extra)
    split = itertools.chain(*((-(-d.taps // d.dilation), d.dilation) for d in spatial))
    kernel = hlo.reshape(kernel, [*split, *graph.shape(kernel)[rank:]])
    return hlo.transpose(kernel, [*range(0, 2 * rank + 1, 2), *range(1, 2 * rank + 2, 2)])


def _skipped_products(kernel: Value, phases: Sequence[int]) -> Value:
    """For each phase and feature, the other phases' taps times zero: NaN if any is not finite."""
    rank, count = len(phases), math.prod(phases)
    zero = hlo.full((), 0, graph.dtype(kernel))
    (own,) = hlo.reduce(
        [hlo.multiply(kernel, hlo.full_like(kernel, 0))], [zero], range(rank + 1), hlo.add
    )
    shape = [count, count, graph.shape(kernel)[-1]]
    each = hlo.broadcast_in_dim(hlo.reshape(own, shape[1:]), shape, [1, 2])
    is_own = hlo.compare("EQ", hlo.iota(shape, 0, dtypes.I32), hlo.iota(shape, 1, dtypes.I32))
    (others,) = hlo.reduce([hlo.select(is_own, hlo.full_like(each, 0), each)], [zero], [1], hlo.add)
    return hlo.reshape(others, graph.shape(own))
