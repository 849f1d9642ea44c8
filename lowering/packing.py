"""Lays weights out in panels once, where a product would otherwise do it each time that it runs.

Packing is a transposition behind a barrier, which keeps it a value of its own, and the product
reads that value through the inverse view. So the program means what it did, and no layout is agreed
on: the product's schedule finds that its operand lies as the microkernel wants it.
"""

import math
from dataclasses import dataclass

from hloom.dialect import dtypes, graph, hlo, views
from hloom.dialect.bindings import Module, Operation, Value, ir
from hloom.dialect.dtypes import DType
from hloom.dialect.extents import Extents
from hloom.dialect.graph import Shape
from hloom.dialect.passes import Options, module_pass
from hloom.lowering import microkernels
from hloom.lowering.schedule.choices import Choice
from hloom.lowering.schedule.contraction import is_thin
from hloom.lowering.to_linalg.contractions import held_types, stored_operand
from hloom.transforms import cost
from hloom.transforms.fusion import blocks
from hloom.transforms.prepare import Constants, preparable
from hloom.transforms.simplify import induction

_VIEWS = ("stablehlo.reshape", "stablehlo.reverse", "stablehlo.slice", "stablehlo.transpose")
# Packing ahead of a loop writes the weights to memory, which takes this many trips to repay.
_MIN_TRIPS = 4
# The copies for one loop are all alive at once.
_MAX_LOOP_BYTES = 64 << 20
# Programs for all shapes share one copy of a fixed argument. It is laid out for this many rows.
_SHARED_ROWS = 1024


@dataclass(frozen=True)
class Panels:
    """A tensor as [other dimensions..., panel, depth..., column in the panel, element in the unit].

    Attributes:
        depth: The contracted dimensions from the outermost. The last is cut into units.
    """

    shape: Shape
    dtype: DType
    column: int
    depth: Shape
    width: int
    unit: int

    @property
    def _order(self) -> list[int]:
        return [
            *views.other_dims(len(self.shape), (self.column, *self.depth)),
            self.column,
            *self.depth,
        ]

    def _cut(self) -> tuple[list[int], list[int]]:
        """The shape in `_order` with columns and depth cut in two, and the permutation of that."""
        at = self._order.index(self.column)
        *sizes, last = (self.shape[d] for d in self._order)
        sizes[at : at + 1] = -(-sizes[at] // self.width), self.width
        sizes += last // self.unit, self.unit
        rank = len(sizes)
        return sizes, [*range(at + 1), *range(at + 2, rank - 1), at + 1, rank - 1]

    def pack(self, x: Value) -> Value:
        (sizes, permutation), rank = self._cut(), len(self.shape)
        x = hlo.convert(x, self.dtype)
        if padding := -self.shape[self.column] % self.width:
            high = [padding * (d == self.column) for d in range(rank)]
            x = hlo.pad(x, hlo.full((), 0, self.dtype), [0] * rank, high)
        x = hlo.transpose(hlo.reshape(hlo.transpose(x, self._order), sizes), permutation)
        return hlo.create("optimization_barrier", [x], [x.type]).result

    def unpack(self, x: Value) -> Value:
        (_, permutation), order, columns = self._cut(), self._order, self.shape[self.column]
        padded = [self.shape[d] + -columns % self.width * (d == self.column) for d in order]
        x = hlo.reshape(hlo.transpose(x, views.inverse(permutation)), padded)
        return hlo.slice_in_dim(hlo.transpose(x, views.inverse(order)), self.column, 0, columns)


@module_pass("hloom-pack-weights", flags={"fixed": "fixed"}, optional=True)
def pack_weights(module: Module, options: Options) -> None:
    """Pack the operands of products that are constant, or the same in each trip of a loop."""
    products = [
        op
        for block in blocks.program_blocks(module)
        for op in graph.operations(block)
        if op.name in ("stablehlo.dot_general", "stablehlo.convolution")
    ]
    if not products:
        return
    main = preparable(module)
    packer = _Packer(None if main is None else Constants(main, options.fixed))
    for op in products:
        for n in (1, 0):
            if packer.is_fixed(op, n) and (panels := _panels(op, n, options)):
                packer.rewrite(op, n, panels)
                break


class _Packer:
    def __init__(self, constants: Constants | None) -> None:
        self._constants = constants
        self._packed: dict[tuple[Value, Panels, Operation | None], Value] = {}
        self._loop_bytes: dict[Operation, int] = {}

    def is_fixed(self, op: Operation, n: int) -> bool:
        x, other = stored_operand(op, n)[0], op.operands[1 - n]
        if self._constants is not None and x in self._constants:
            # Dequantised weights stay narrow.
            return other not in self._constants and not self._constants.is_expansion(x)
        loop = _invariant_loop(x, op)
        return (
            loop is not None
            and self._loop_bytes.get(loop, 0) + graph.size_in_bytes(x) <= _MAX_LOOP_BYTES
        )

    def rewrite(self, op: Operation, n: int, panels: Panels) -> None:
        x, original = stored_operand(op, n)[0], op.operands[n]
        is_constant = self._constants is not None and x in self._constants
        loop = None if is_constant else _invariant_loop(x, op)
        if (key := (x, panels, loop)) not in self._packed:
            with (
                _after(x) if loop is None else ir.InsertionPoint(loop),
                op.location,
            ):
                self._packed[key] = panels.pack(x if loop is None else _outside(x, loop))
            if loop is not None:
                self._loop_bytes[loop] = self._loop_bytes.get(loop, 0) + graph.size_in_bytes(x)
        with ir.InsertionPoint(op), op.location:
            dtype = graph.dtype(original)
            if not dtypes.holds(dtype, panels.dtype) and dtype is not panels.dtype:
                dtype = panels.dtype
                op.operands[1 - n] = hlo.convert(stored_operand(op, 1 - n)[0], dtype)
            op.operands[n] = hlo.convert(panels.unpack(self._packed[key]), dtype)
        while graph.is_unused(original) and (
            dead := graph.producer(original, "stablehlo.convert", *_VIEWS)
        ):
            original = dead.operands[0]
            dead.erase()


def _after(x: Value) -> ir.InsertionPoint:
    if graph.producer(x) is None:
        return ir.InsertionPoint.at_block_begin(x.owner)
    return ir.InsertionPoint.after(x.owner)


def _is_inside(x: Value, loop: Operation) -> bool:
    source = graph.producer(x)
    parent = x.owner.owner.operation if source is None else source.parent
    while parent is not None and parent != loop:
        parent = parent.parent
    return parent is not None


def _invariant_loop(x: Value, user: Operation) -> Operation | None:
    """The outermost of the loops right round `user` that do not change `x`, if they run often."""
    while (view := graph.producer(x, *_VIEWS)) is not None:
        x = view.operands[0]
    loop, trips = None, 1
    while (parent := user.parent) is not None and parent.name == "stablehlo.while":
        if _is_inside(x, parent):
            break
        count = induction.trip_count(parent)
        loop, user, trips = parent, parent, trips * (_MIN_TRIPS if count is None else count)
    return loop if trips >= _MIN_TRIPS else None


def _outside(x: Value, loop: Operation) -> Value:
    if not _is_inside(x, loop):
        return x
    view = x.owner.operation
    return graph.clone(view, {view.operands[0]: _outside(view.operands[0], loop)}).result


def _panels(op: Operation, n: int, options: Options) -> Panels | None:
    """The layout in which `op` will want operand `n`, unless that lies well enough."""
    x, found, target = stored_operand(op, n)[0], _roles(op, n), options.target
    if found is None or not graph.size(op.result) or Extents.of(op).any_varies([x]):
        return None
    (free, depth), shape, types = found, graph.shape(x), held_types(op)
    left, right, wide = types[1 - n], types[n], types[2]
    free, depth = (tuple(d for d in dims if shape[d] > 1) for dims in (free, depth))
    others = math.prod(shape[d] for d in views.other_dims(len(shape), tuple(depth)))
    columns, lanes = math.prod(shape[d] for d in free), target.lanes(wide.bytes)
    if not free or not depth or graph.dtype(x).bits != right.bits:
        return None
    rows, column = graph.size(op.result) // others, free[-1]
    if is_thin(rows, columns, cost.contraction_depth(op)):
        return None
    # The left operand's columns run across the results: that pays only if nothing else fills lanes.
    # Several short loops over columns fill them only when they are walked as one.
    if (n == 0 and rows >= lanes) or shape[column] < min(columns, 2 * lanes):
        return None
    if options.fixed:
        rows = _SHARED_ROWS
    tiles = {
        kernel: microkernels.best_tile(kernel, rows, shape[column], target)
        for kernel in microkernels.candidates(left, right, wide, target)
        if shape[depth[-1]] % kernel.depth_unit == 0
        and (
            kernel.right is kernel.accumulator or Choice.NARROW_MICROKERNELS not in options.disable
        )
    }
    kernel = min(tiles, key=lambda k: microkernels.cover(k, tiles[k], rows, shape[column], target))
    width, unit = tiles[kernel].columns, kernel.depth_unit
    is_small = shape[column] == width or graph.size_in_bytes(x) <= target.l1_bytes // 2
    if (
        unit == 1
        and is_small
        and column == len(shape) - 1
        and not graph.producer(x, "stablehlo.transpose")
    ):
        return None
    dtype = graph.dtype(x) if unit == 1 else kernel.right
    return Panels(shape, dtype, column, tuple(depth), width, unit)


def _roles(op: Operation, n: int) -> tuple[Shape, Shape] | None:
    """The free dimensions of an operand, and its contracted ones in the other operand's order."""
    if op.name == "stablehlo.dot_general":
        dims = views.DotDims.of(op)
        _, free, own = dims.roles(n, graph.rank(op.operands[n]))
        _, _, other = dims.roles(1 - n, graph.rank(op.operands[1 - n]))
    else:
        conv = views.ConvDims.of(op)
        groups = graph.integer(op, "feature_group_count") * graph.integer(op, "batch_group_count")
        if n == 0 or groups > 1 or conv.output_feature_dimension != graph.rank(op.result) - 1:
            return None
        free = (conv.kernel_output_feature_dimension,)
        own = (*conv.kernel_spatial_dimensions, conv.kernel_input_feature_dimension)
        other = (*conv.input_spatial_dimensions, conv.input_feature_dimension)
    return free, tuple(d for _, d in sorted(zip(other, own, strict=True)))
