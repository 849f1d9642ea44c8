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
