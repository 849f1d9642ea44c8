"""Expands the logistic function through exp or through tanh.

The exp form keeps its relative accuracy down to the subnormals. `0.5 + 0.5 * tanh(0.5 * x)` has
only a small absolute error: the sum cancels for negative `x`, and in f32 it is 0 below about -18.
"""

from collections.abc import Callable

from hloom.dialect import graph, hlo
from hloom.dialect import patterns as m
from hloom.dialect.bindings import Module, Operation, Value, ir
from hloom.dialect.dtypes import F32
from hloom.dialect.errors import CompileError
from hloom.dialect.passes import Options, module_pass
from hloom.transforms.normalize.decompositions.accuracy import logistic_through_exp


def _through_tanh(x: Value) -> Value:
    half = hlo.full_like(x, 0.5)
    return hlo.add(half, hlo.multiply(half, hlo.tanh(hlo.multiply(half, x))))


STRATEGIES: dict[str, Callable[[Value], Value]] = {
    "exp": logistic_through_exp,
    "tanh": _through_tanh,
}

_x = m.var("x").where(m.is_float, lambda value: value.type.has_static_shape)
_LOGISTIC = m.logistic(_x)
# How JAX writes it. An exp that something else needs stays, and a tanh beside it would be extra.
_exp = m.exponential(m.negate(_x)).where(m.has_one_use)
_SPELLED_OUT = m.divide(m.ONE, m.add(m.ONE, _exp).where(m.has_one_use))


@module_pass("hloom-expand-logistic", flags={"strategy": "logistic"}, optional=True)
def expand_logistic(module: Module, options: Options) -> None:
    """Expand logistic through exp or tanh."""
    if options.logistic not in STRATEGIES:
        raise CompileError(f"the logistic strategy is 'exp' or 'tanh', not {options.logistic!r}")
    expand = STRATEGIES[options.logistic]
    # The spelled-out form goes through exp already, with the roundings that its author chose.
    pattern = _LOGISTIC if options.logistic == "exp" else _LOGISTIC | _SPELLED_OUT
    for function in graph.programs(module):
        for op in graph.walk(function):
            if op.name in (pattern.roots or ()) and (match := pattern.match(op.result)):
                x = match.captures["x"]
                dtype = graph.dtype(x)
                with ir.InsertionPoint(op), op.location:
                    wide = hlo.convert(x, F32) if dtype.is_narrow_float else x
                    op.result.replace_all_uses_with(hlo.convert(expand(wide), dtype))
                _erase_expression(op)


def _erase_expression(root: Operation) -> None:
    """Erase `root` and the ops that only it needed. All are pure, since `x` is still in use."""
    dead = [root]
    while dead:
        op = dead.pop()
        operands = dict.fromkeys(op.operands)
        op.erase()
        dead += [value.owner.operation for value in operands if graph.is_unused(value)]
