"""Questions about a value, for `Pattern.where`."""

from collections.abc import Callable

from hloom.dialect import graph
from hloom.dialect.bindings import Value, ir


def is_float(value: Value) -> bool:
    return graph.dtype(value).is_float


def is_integer(value: Value) -> bool:
    return graph.dtype(value).is_integer


def is_signed(value: Value) -> bool:
    return graph.dtype(value).is_signed


def is_unsigned(value: Value) -> bool:
    return graph.dtype(value).is_unsigned


def is_bool(value: Value) -> bool:
    return graph.dtype(value).is_bool


def is_complex(value: Value) -> bool:
    return graph.dtype(value).is_complex


def is_not_complex(value: Value) -> bool:
    return not graph.dtype(value).is_complex


def is_result(position: int) -> Callable[[Value], bool]:
    """Picks one result of an op that has several."""
    return lambda value: (
        graph.producer(value) is not None and ir.OpResult(value).result_number == position
    )


def is_signed_float(value: Value) -> bool:
    """Whether this is a float with a sign and a zero, as all are but `f8E8M0FNU`."""
    dtype = graph.dtype(value)
    return dtype.is_float and dtype.name != "f8E8M0FNU"


def is_ieee_float(value: Value) -> bool:
    """Whether this is a float of 16 bits or more. The f8 types may lack infinities or -0."""
    dtype = graph.dtype(value)
    return dtype.is_float and dtype.bits > 8


def is_integer_or_bool(value: Value) -> bool:
    dtype = graph.dtype(value)
    return dtype.is_integer or dtype.is_bool
