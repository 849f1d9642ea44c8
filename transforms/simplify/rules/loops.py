"""Loops and branches: needless carries, invariant code, known trip counts and conditions."""

from collections.abc import Collection, Iterator, Mapping, Sequence

from hloom.dialect import graph, hlo, imports, traits
from hloom.dialect import patterns as m
from hloom.dialect.bindings import Block, Operation, Value
from hloom.transforms import cost
from hloom.transforms.fusion import kinds
from hloom.transforms.simplify import induction
from hloom.transforms.simplify.definition import Exactness, rule
from hloom.transforms.simplify.rules import movement

# Unrolled, the trips of a short loop of maps fuse into one kernel. Threefry is such a loop.
_MAX_UNROLLED_TRIPS = 8
_MAX_UNROLLED_OPS = 400
# A loop on so few elements stays in registers, and its copies would only take time to compile.
_TINY_ELEMENTS, _MAX_UNROLLED_TINY_OPS = 8, 100

# The pattern is offered each result of a loop, and one look is enough.
loop = m.while_(...).where(m.is_result(0))


def _inputs(op: Operation) -> Iterator[Value]:
    yield from op.operands
    yield from graph.captures(op)


def _needed(block: Block, roots: Sequence[Value], given: Collection[Value] = ()) -> set[Value]:
    """All that `roots` depend on in `block`, short of the values that are `given`."""
    needed = set(roots)
    for op in reversed(graph.operations(block)[:-1]):
        if any(result in needed and result not in given for result in op.results):
            needed.update(_inputs(op))
    return needed


def _rebuild(root: Operation, kept: Sequence[int], given: Mapping[Value, Value]) -> list[Value]:
    """The loop with only the `kept` carries, and `given` values in place of inner ones.

    The result of a carry that is dropped is its initial value.
    """

    def region(block: Block, roots: Sequence[Value]) -> hlo.Region:
        def build(*carries: Value) -> list[Value]:
            mapping = dict(zip(block.arguments, root.operands, strict=True)) | dict(given)
            mapping.update(zip((block.arguments[i] for i in kept), carries, strict=True))
            needed = _needed(block, roots, given)
            for op in graph.operations(block)[:-1]:
                if any(result in needed and result not in given for result in op.results):
                    graph.clone(op, mapping)
            return [mapping.get(value, value) for value in roots]

        return build

    condition, body = graph.blocks(root)
    results, nexts = list(root.operands), graph.yielded(body)
    built = hlo.while_(
        [results[i] for i in kept],
        region(condition, graph.yielded(condition)),
        region(body, [nexts[i] for i in kept]),
    )
    for index, result in zip(kept, built, strict=True):
        results[index] = result
    return results


@rule(loop, exactness=Exactness.EXACT)
def loop_of_few_trips(root: Operation) -> list[Value] | None:
    trips, body = induction.trip_count(root), graph.body(root, 1)
    if trips is None or trips > _MAX_UNROLLED_TRIPS or not traits.is_pure(root):
        return None
    ops = graph.operations(body)[:-1]
    fuses = all(
        op.name == "stablehlo.constant" or kinds.of_root(op) is kinds.Kind.LOOP for op in ops
    )
    is_tiny = max(map(graph.size, root.results)) <= _TINY_ELEMENTS
    most = _MAX_UNROLLED_TINY_OPS if is_tiny else _MAX_UNROLLED_OPS
    if trips > 1 and not (fuses and trips * len(ops) <= most):
        return None
    carries = list(root.operands)
    for _ in range(trips):
        carries = graph.inline(body, carries)
    return carries


@rule(loop, exactness=Exactness.EXACT)
def invariant_carry(root: Operation) -> list[Value] | None:
    body = graph.body(root, 1)
    carries = zip(root.operands, body.arguments, graph.yielded(body), strict=True)
    kept = [
        i
        for i, (init, now, next_) in enumerate(carries)
        if next_ != now and not movement.is_same(next_, init)
    ]
    return (
        _rebuild(root, kept, {})
        if 0 < len(kept) < len(root.results) and traits.is_pure(root)
        else None
    )


@rule(loop, exactness=Exactness.EXACT)
def dead_carry(root: Operation) -> list[Value] | None:
    condition, body = graph.blocks(root)
    live = {
        index
        for index, (result, tested) in enumerate(
            zip(root.results, condition.arguments, strict=True)
        )
        if not (graph.is_unused(result) and graph.is_unused(tested))
    }
    if len(live) == len(root.results):
        return None
    nexts = graph.yielded(body)
    pending, seen = [nexts[index] for index in live], set()
    while pending:
        value = pending.pop()
        if value in seen:
            continue
        seen.add(value)
        if (op := graph.producer(value)) is not None:
            seen.update(op.results)
            pending += _inputs(op) if op.block == body else ()
        elif value.owner == body:
            live.add(value.arg_number)
            pending.append(nexts[value.arg_number])
    return (
        _rebuild(root, sorted(live), {})
        if len(live) < len(nexts) and traits.is_pure(root)
        else None
    )


@rule(loop, exactness=Exactness.EXACT)
def final_counter_as_constant(root: Operation) -> list[Value] | None:
    if (trips := induction.trip_count(root)) is None or not traits.is_pure(root):
        return None
    finals = {
        index: counter.after(trips)
        for index, result in enumerate(root.results)
        if not graph.is_unused(result) and (counter := induction.counter(root, index))
    }
    if all(final is None for final in finals.values()):
        return None
    results = _rebuild(root, range(len(root.results)), {})
    return [
        x if finals.get(i) is None else hlo.full_like(x, finals[i]) for i, x in enumerate(results)
    ]


@rule(loop, exactness=Exactness.EXACT)
def hoist_invariant_code(root: Operation) -> list[Value] | None:
    hoisted: dict[Value, Value] = {}
    for block in graph.blocks(root):
        work = _invariant_work(block)
        needed, mapping = _needed(block, work), dict[Value, Value]()
        for op in graph.operations(block)[:-1]:
            if not needed.isdisjoint(op.results):
                graph.clone(op, mapping)
        hoisted.update((value, mapping[value]) for value in work)
    return (
        _rebuild(root, range(len(root.results)), hoisted)
        if hoisted and traits.is_pure(root)
        else None
    )


def _invariant_work(block: Block) -> list[Value]:
    """The results that are the same on every trip, and cheaper to load than to compute.

    Data movement and converts cost nothing where they are read, and arithmetic on nothing but
    broadcasts would be stored at its full size. An inner loop stays, since it may never end, and
    so does a custom call, which may fail.
    """
    variant, inflated, work = set(block.arguments), set[Value](), list[Value]()
    for op in graph.operations(block)[:-1]:
        stays = op.name in traits.CONTROL_FLOW or imports.is_import(op)
        if stays or not variant.isdisjoint(_inputs(op)):
            variant.update(op.results)
        elif op.name == "stablehlo.broadcast_in_dim" or (
            inflated.issuperset(op.operands) and not cost.is_expensive(op) and not len(op.regions)
        ):
            inflated.update(op.results)
        elif op.name not in traits.DATA_MOVEMENT and op.name != "stablehlo.convert":
            work += op.results
    return work


@rule(m.if_(m.scalar("choice")) | m.case(m.scalar("choice")), exactness=Exactness.EXACT)
def branch_on_constant(root: Operation, choice: int) -> list[Value]:
    branches = graph.blocks(root)
    index = int(not choice) if root.name == "stablehlo.if" else int(choice)
    return graph.inline(branches[index if 0 <= index < len(branches) else -1], [])
