"""`bitcast_convert` between widths. The first narrow element holds the lowest bits."""

import operator
from functools import reduce

from hloom.dialect import dtypes, graph, hlo
from hloom.dialect.bindings import Operation, Value
from hloom.dialect.dtypes import DType
from hloom.transforms.normalize.decompose import decomposition
from hloom.transforms.normalize.expression import Expr


def _unsigned(dtype: DType) -> DType:
    return dtype if dtype.is_bool else dtypes.unsigned(dtype.bits)


@decomposition("stablehlo.bitcast_convert")
def bitcast_between_widths(op: Operation) -> Value | None:
    source, target = graph.dtype(op.operands[0]), graph.dtype(op.result)
    if source.bits == target.bits or source.is_complex:
        return None
    bits, shape = Expr(op.operands[0]).bitcast(_unsigned(source)), graph.shape(op.result)
    if source.bits > target.bits:
        last = len(shape) - 1
        spread = Expr(hlo.broadcast_in_dim(bits.value, shape, range(last)))
        shifts = Expr(hlo.iota(shape, last, bits.dtype)) * target.bits
        pieces = (spread >> shifts) & (1 << target.bits) - 1
        return pieces.convert(_unsigned(target)).bitcast(target).value

    def piece(i: int) -> Expr:
        column = hlo.reshape(hlo.slice_in_dim(bits.value, len(shape), i, i + 1), shape)
        return Expr(column).convert(_unsigned(target)) << i * source.bits

    return reduce(operator.or_, map(piece, range(target.bits // source.bits))).bitcast(target).value
