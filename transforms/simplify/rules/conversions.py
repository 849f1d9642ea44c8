"""Conversions that lose nothing, bitcasts, rounding to integers, and complex parts."""

from hloom.dialect import graph, hlo, views
from hloom.dialect import patterns as m
from hloom.dialect.bindings import Operation, Value
from hloom.dialect.dtypes import holds
from hloom.transforms.simplify.definition import Exactness, rule

x = m.var("x")


_two_converts = m.convert(m.convert(x).as_value("middle")).where(m.is_not_complex)


@rule(_two_converts, exactness=Exactness.EXACT)
def convert_of_lossless_convert(x: Value, middle: Value, root: Operation) -> Value | None:
    source, between, target = map(graph.dtype, (x, middle, root.result))
    # A float saturates where an integer wraps.
    saturates = between.is_float and source.is_integer and target.is_integer
    if not holds(between, source) or (saturates and not holds(target, source)):
        return None
    return hlo.convert(x, target)


@rule(_two_converts, exactness=Exactness.EXACT)
def truncation_of_convert(x: Value, middle: Value, root: Operation) -> Value | None:
    _, between, target = dtypes = [graph.dtype(value) for value in (x, middle, root.result)]
    if not all(dtype.is_integer for dtype in dtypes) or target.bits > between.bits:
        return None
    return hlo.convert(x, target)


@rule(m.compare(("EQ", "NE"), m.convert(x.where(m.is_bool)), m.ZERO), exactness=Exactness.EXACT)
def zero_test_of_converted_bool(x: Value, root: Operation) -> Value | None:
    # In the total order, -0 differs from the +0 that false becomes.
    if views.is_total_order(root):
        return None
    return x if views.comparison_direction(root) == "NE" else hlo.not_(x)


@rule(m.bitcast_convert(x) | m.bitcast_convert(m.bitcast_convert(x)), exactness=Exactness.EXACT)
def identity_bitcast(x: Value, root: Operation) -> Value | None:
    return x if x.type == root.result.type else None


@rule(m.bitcast_convert(m.bitcast_convert(x)), exactness=Exactness.EXACT)
def bitcast_of_bitcast(x: Value, root: Operation) -> Value | None:
    target = graph.dtype(root.result)
    if graph.dtype(x).bits != target.bits or graph.shape(x) != graph.shape(root.result):
        return None
    return hlo.bitcast_convert(x, target)


_ROUNDINGS = [
    f"stablehlo.{name}" for name in ("ceil", "floor", "round_nearest_afz", "round_nearest_even")
]
_whole = m.op(_ROUNDINGS, m.ANY) | m.convert(m.ANY.where(m.is_integer_or_bool))


@rule(m.op(_ROUNDINGS, _whole.as_value("x")).where(m.is_ieee_float), exactness=Exactness.EXACT)
def rounding_of_whole_number(x: Value) -> Value:
    return x


@rule(
    m.real(m.complex_(x, m.ANY) | x.where(m.is_float)) | m.imag(m.complex_(m.ANY, x)),
    exactness=Exactness.EXACT,
)
def known_complex_part(x: Value) -> Value:
    return x


@rule(m.imag(x.where(m.is_signed_float)), exactness=Exactness.EXACT)
def imag_of_float(x: Value) -> Value:
    return hlo.full_like(x, 0)


@rule(m.complex_(m.real(x.where(m.is_complex)), m.imag(x)), exactness=Exactness.EXACT)
def complex_of_its_parts(x: Value) -> Value:
    return x
