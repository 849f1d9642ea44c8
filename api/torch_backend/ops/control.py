"""Higher-order ops: branches, loops and FlexAttention. Their operands include graphs."""

from collections.abc import Sequence
from typing import Any

import torch
from torch._higher_order_ops.flex_attention import math_attention
from torch.fx import GraphModule

from hloom.dialect import dtypes, graph, hlo
from hloom.dialect.bindings import Value, ir
from hloom.dialect.errors import UnsupportedError
from hloom.torch_backend.ops.casts import cast
from hloom.torch_backend.ops.definition import Trace, refines
from hloom.torch_backend.tensors import Tensor
from hloom.transforms.normalize.expression import Expr


class _Effects:
    """The trace's effects as values, which enter and leave the regions of `modules`."""

    def __init__(self, trace: Trace, *modules: GraphModule) -> None:
        self._effects = trace.effects
        self._is_random = any(
            torch.Tag.nondeterministic_seeded in getattr(node.target, "tags", ())
            for module in modules
            for inner in module.modules()
            for node in inner.graph.nodes
        )

    def values(self) -> list[Value]:
        random = [self._effects.current_random_state()] if self._is_random else []
        return [self._effects.current_failure(), *random]

    def resume(self, values: Sequence[Value]) -> Sequence[Value]:
        """Go on from the first of `values`, and give the rest."""
        self._effects.failure, *rest = values
        if self._is_random:
            self._effects.random_state, *rest = rest
        return rest


def _truth(trace: Trace, x: Any) -> Value:
    if not isinstance(x, torch.Tensor):
        return hlo.full((), x, dtypes.BOOL)
    return hlo.reshape(cast(trace.value(x), dtypes.BOOL), ())


def _values(trace: Trace, results: Sequence[Any]) -> list[Value]:
    if not all(x is None or isinstance(x, torch.Tensor) for x in results):
        raise UnsupportedError("a number that it gives depends on a tensor's data")
    return [trace.value(x) for x in results if x is not None]


def _tensors(trace: Trace, likes: Sequence[Tensor], values: Sequence[Value]) -> tuple[Tensor, ...]:
    remaining = iter(values)
    return tuple(None if x is None else trace.like(x, next(remaining)) for x in likes)


def _require_same_types(first: Sequence[Value], second: Sequence[Value]) -> None:
    if [x.type for x in first] != [x.type for x in second]:
        raise UnsupportedError("a size that it gives depends on a tensor's data")


@refines("higher_order.cond")
def cond(trace: Trace, op: Any, test: Any, *rest: Any) -> Any:
    *branches, operands = rest
    if not isinstance(test, torch.Tensor):
        return trace.evaluate(branches[not test], operands)
    effects = _Effects(trace, *branches)
    chosen, before = _truth(trace, test), effects.values()
    # The types of the results are known only once a branch has been built.
    draft, given = hlo.create("if", [chosen], [], regions=2), []
    for region, branch in zip(draft.regions, branches, strict=True):
        with ir.InsertionPoint(region.blocks.append()):
            effects.resume(before)
            results = trace.evaluate(branch, operands)
            given.append([*effects.values(), *_values(trace, results)])
            hlo.create("return", given[-1], [])
    _require_same_types(*given)
    choice = hlo.create("if", [chosen], [x.type for x in given[0]], regions=2)
    for block, region in zip(graph.blocks(draft), choice.regions, strict=True):
        block.append_to(region)
    draft.erase()
    return _tensors(trace, results, effects.resume(list(choice.results)))


@refines("higher_order.while_loop")
def while_loop(
    trace: Trace, op: Any, test: GraphModule, body: GraphModule, carries: Any, extras: Any
) -> Any:
    effects = _Effects(trace, test, body)

    def state(current: Sequence[Tensor]) -> list[Value]:
        """The test is made ahead of each trip, so that its effects are carried too."""
        result = trace.evaluate(test, [*current, *extras])
        goes_on = _truth(trace, result[0] if isinstance(result, tuple | list) else result)
        goes_on = (Expr(goes_on) & Expr(effects.values()[0]).eq(0)).value
        return [goes_on, *effects.values(), *_values(trace, current)]

    def trip(*values: Value) -> list[Value]:
        current = _tensors(trace, carries, effects.resume(values[1:]))
        following = state(trace.evaluate(body, [*current, *extras]))
        _require_same_types(values, following)
        return following

    final = hlo.while_(state(carries), lambda goes_on, *_: goes_on, trip)
    return _tensors(trace, carries, effects.resume(final[1:]))


def _scan(
    trace: Trace, body: GraphModule, carries: Sequence[Tensor], xs: Sequence[Tensor], extras: Any
) -> list[Tensor]:
    effects, count = _Effects(trace, body), len(xs[0])
    slices = [x.new_empty(x.shape[1:]) for x in xs]
    # A first trip, which nothing uses, shows the types of what is stacked.
    before = effects.values()
    firsts = trace.evaluate(body, [*carries, *slices, *extras])[len(carries) :]
    effects.resume(before)
    stacks = [None if y is None else y.new_empty(count, *y.shape) for y in firsts]

    def trip(i: Value, *values: Value) -> list[Value]:
        def starts(x: Value) -> list[Value]:
            return [i, *[hlo.full_like(i, 0)] * (graph.rank(x) - 1)]

        def take(x: Value) -> Value:
            shape = graph.shape(x)[1:]
            return hlo.reshape(hlo.dynamic_slice(x, starts(x), (1, *shape)), shape)

        def put(stack: Value, y: Value) -> Value:
            row = hlo.reshape(y, (1, *graph.shape(y)))
            return hlo.dynamic_update_slice(stack, row, starts(stack))

        carried = effects.resume(values)
        current = _tensors(trace, carries, carried)
        rows = _tensors(trace, slices, list(map(take, _values(trace, xs))))
        results = trace.evaluate(body, [*current, *rows, *extras])
        kept, ys = (
            _values(trace, part) for part in (results[: len(carries)], results[len(carries) :])
        )
        return [*effects.values(), *kept, *map(put, carried[len(kept) :], ys)]

    likes = [*carries, *stacks]
    final = hlo.counted_loop(count, [*before, *_values(trace, likes)], trip)
    return list(_tensors(trace, likes, effects.resume(final)))


@refines("higher_order.scan")
def scan(trace: Trace, op: Any, body: GraphModule, carries: Any, xs: Any, extras: Any) -> Any:
    return _scan(trace, body, carries, xs, extras)


@refines("higher_order.map_impl")
def map_(trace: Trace, op: Any, body: GraphModule, xs: Any, extras: Any) -> Any:
    return _scan(trace, body, [], xs, extras)


@refines("higher_order.invoke_subgraph")
def invoke(trace: Trace, op: Any, body: GraphModule, name: str, *operands: Any) -> Any:
    return trace.evaluate(body, operands)


@refines("higher_order.flex_attention")
def flex_attention(trace: Trace, op: Any, query: Tensor, *rest: Any) -> Any:
    """PyTorch's definition, which maps the graphs over all scores. Heads lie as the query's do."""
    mixed, *statistics = math_attention(query, *rest)
    order = sorted(range(query.dim()), key=lambda d: -query.stride(d))
    return mixed.permute(order).contiguous().movedim(list(range(query.dim())), order), *statistics
