"""Loops that transpose a large tensor whose rows are a multiple of a page or so apart.

Such rows share a few sets of each cache, so that a tile's lines are gone before the next tile needs
them. Each block of the tensor is first transposed into scratch memory, whose rows share none.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from hloom.dialect import graph
from hloom.dialect.bindings import Value
from hloom.dialect.indexing.index import Index, delinearize, linearize
from hloom.lowering.kernels.kernel import Frame
from hloom.lowering.kernels.sweep import Sweep
from hloom.lowering.vectorize import nest
from hloom.lowering.vectorize.buffer import LINE_BYTES, Buffer, element_bytes
from hloom.lowering.vectorize.evaluator import Evaluator
from hloom.lowering.vectorize.nest import Axis

_CONFLICTING_BYTES = 2048
_BLOCK_COLUMNS = 128


@dataclass(frozen=True)
class Transposition:
    """`tensor` is contiguous along the loop `rows`, and the results along the loop `columns`.

    Attributes:
        dims: The dimensions of `tensor` that those two loops move along.
    """

    sweep: Sweep
    tensor: Value
    rows: Axis
    columns: Axis
    dims: tuple[int, int]

    @classmethod
    def find(cls, sweep: Sweep) -> "Transposition | None":
        probe, axes = sweep.probe, sweep.axes
        rows, reads = probe.transposed_axis(axes), probe.trace.reads
        if rows is None or probe.trace.conditions or len(rows.dims) + len(axes[-1].dims) > 2:
            return None
        loops = [probe.point[axis.dims[0]] for axis in (rows, axes[-1])]
        for tensor, index in reads:
            source = sweep.sources[tensor]
            dims = [[d for d, i in enumerate(index) if i.moves(loop)] for loop in loops]
            if not isinstance(source, Buffer) or [len(each) for each in dims] != [1, 1]:
                continue
            (along,), (across,) = dims
            size, output = element_bytes(source.element), sweep.outputs[0]
            gaps = [
                source.strides[across] * size,
                output.strides[rows.dims[0]] * element_bytes(output.element),
            ]
            if (
                [index[d] - index[d].constant for d in (along, across)] == loops
                and all(i.is_function_of(probe.point) for i in index)
                and source.strides[along] == 1
                and sum(other == tensor for other, _ in reads) == 1
                and rows.size * axes[-1].size * size >= probe.target.l2_bytes
                and any(gap % _CONFLICTING_BYTES == 0 for gap in gaps)
            ):
                return cls(sweep, tensor, rows, axes[-1], (along, across))
        return None

    def build(self, frame: Frame, threads: int) -> None:
        sweep, size = self.sweep, element_bytes(self.tensor.type.element_type)
        width = min(_BLOCK_COLUMNS, self.columns.size)
        height = min(frame.target.l2_bytes // 2 // (_BLOCK_COLUMNS * size), self.rows.size)
        outer = [axis for axis in sweep.axes if axis is not self.rows and axis is not self.columns]
        grid = [*(axis.size for axis in outer), -(-self.rows.size // height)]
        grid.append(-(-self.columns.size // width))

        def block(number: Index) -> None:
            *positions, row, column = delinearize(number, grid)
            corner = [Index()] * len(sweep.probe.shape)
            for axis, position in zip(outer, positions, strict=True):
                corner = axis.moved(corner, position)
            staged = self._stage(frame, corner, [row * height, column * width], [height, width])
            lanes = min(width, 4 * sweep.probe.native_lanes, 64)
            axes = [
                self.rows.part(1, row * height, height),
                self.columns.part(lanes, column * width, width),
            ]
            sources = {**sweep.sources, self.tensor: staged}
            nest.sweep(axes, lambda tile: sweep.store(tile.index(corner), sources))

        count = math.prod(grid)
        nest.loop(*frame.share_out(count, 8 * threads), (0, count), block)

    def _stage(
        self, frame: Frame, corner: Sequence[Index], starts: Sequence[Index], sizes: Sequence[int]
    ) -> Buffer:
        """Copy the block of the tensor that a block of the loops reads."""
        for axis, start, size in zip((self.rows, self.columns), starts, sizes, strict=True):
            corner = axis.moved(corner, start.at_most(axis.size - size))
        evaluator, element = Evaluator(self.sweep.sources), self.tensor.type.element_type
        for root in self.sweep.tensors:
            evaluator.read(root, corner)
        first = next(index for x, index in evaluator.trace.reads if x == self.tensor)
        pitch = sizes[1] + LINE_BYTES // element_bytes(element)
        shape, strides = [1] * graph.rank(self.tensor), [0] * graph.rank(self.tensor)
        for d, size, stride in zip(self.dims, sizes, (pitch, 1), strict=True):
            shape[d], strides[d] = size, stride
        staged = frame.allocate(element, [sizes[0], pitch])
        staged = replace(staged, strides=strides, origin=linearize(first, strides))
        side = min(8, self.sweep.probe.native_lanes)
        axes = [Axis([d], [shape[d]], side) for d in self.dims]

        def copy(tile: nest.Tile) -> None:
            index = tile.index(first, axes)
            staged.write(index, Evaluator(self.sweep.sources).read(self.tensor, index))

        nest.sweep(axes[::-1], copy)
        return staged
