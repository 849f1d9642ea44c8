"""The functions of a kernel that is launched: one for each phase, and one that runs them."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager

from hloom.dialect import abi, graph, native
from hloom.dialect.bindings import Attribute, Value, ir
from hloom.dialect.indexing.elements import held_shape
from hloom.dialect.native import Var
from hloom.dialect.target import Target
from hloom.lowering import ops
from hloom.lowering.anchors.block import WHOLE
from hloom.lowering.anchors.fusion import Fusion
from hloom.lowering.kernels.frame import Frame, Kernel, pieces
from hloom.lowering.schedule.record import ROUND, Schedule, Versions
from hloom.lowering.vectorize.buffer import Buffer
from hloom.lowering.vectorize.dense import DenseBuffer
from hloom.lowering.vectorize.lengths import Lengths, product


class Launched(Kernel):
    """Its phases take the addresses of its tensors, any extents, and its scratch memory."""

    def __init__(self, fusion: Fusion, target: Target, schedule: Schedule, name: str) -> None:
        super().__init__(fusion, target, WHOLE)
        self._schedule, self._name = schedule, name
        self._values = [*fusion.arguments, *fusion.results]
        self._count = len(self._values) + bool(fusion.extents) + 2
        self._phases = enumerate(schedule.tasks)

    @contextmanager
    def _next_frame(self) -> Iterator[Frame]:
        (number, tasks), schedule = next(self._phases), self._schedule
        aliased = graph.integers(self.fusion.function, ops.ALIASED)
        inputs = len(self.fusion.arguments)
        own = {"llvm.noalias": ir.UnitAttr.get()}

        def described(n: int) -> dict[str, Attribute]:
            if n in aliased or n >= inputs:
                return {} if n in aliased else own
            read, x = own | {native.READ_ONLY: ir.UnitAttr.get()}, self._values[n]
            if self.fusion.extents.any_varies([x]) or not graph.size(x):
                return read
            return read | {native.WHOLE: graph.i64_attribute(graph.size_in_bytes(x))}

        attributes = [ir.DictAttr.get(described(n)) for n in range(self._count)]
        with native.function(
            f"{self._name}.{number}",
            [*[native.ptr()] * self._count, native.i64()],
            arg_attrs=ir.ArrayAttr.get([*attributes, ir.DictAttr.get({})]),
            always_inline=schedule.inline,
            no_inline=not schedule.inline,
        ) as (*pointers, shared, private, task):
            lengths = Lengths(self.fusion.extents, *pointers[len(self._values) :])
            pairs = zip(self._values, pointers, strict=False)
            buffers = [self._buffer(x, pointer, lengths) for x, pointer in pairs]
            yield Frame(
                self.fusion,
                self.target,
                self.fusion.sources(buffers[:inputs]),
                buffers[inputs:],
                task if tasks > 1 else None,
                tasks,
                pieces(shared, schedule.shared) | pieces(private, schedule.private),
                lengths,
            )

    def _buffer(self, value: Value, pointer: Var, lengths: Lengths) -> Buffer:
        buffer = WHOLE.layout(value).at(pointer, self.target)
        if not lengths.extents:
            return buffer
        return DenseBuffer.holding(buffer, held_shape(value), lengths(held_shape(value)))

    def finish(self, shared_offset: int, private_offset: int) -> None:
        """Build the function that a launch calls, given where scratch lies in the arena."""
        phases = {f"{self._name}.{n}": tasks for n, tasks in enumerate(self._schedule.tasks)}
        threaded = [name for name, tasks in phases.items() if tasks > 1]
        for name in threaded:
            with native.function(f"{name}.task", ops.task_parameters(), **ops.GLUE) as parameters:
                fields, index, worker = parameters
                *pointers, private = (native.field(fields, n) for n in range(self._count))
                own = native.offset(private, worker * self._schedule.private_bytes)
                native.call(name, [*pointers, own, index])
        with _launcher(self.fusion, self._name, not threaded) as (*pointers, context):
            extents = [native.field(context, abi.Context.EXTENTS)] if self.fusion.extents else []
            arena = native.field(context, abi.Context.ARENA)
            shared, private = (native.offset(arena, at) for at in (shared_offset, private_offset))
            pointers += [*extents, shared, private]
            closure = native.alloca(8 * len(pointers)) if threaded else None
            is_small = self._is_small(*extents) if threaded and extents else None

            def run(name: str) -> None:
                def alone(task: Var) -> None:
                    native.call(name, [*pointers, task])

                def together() -> None:
                    assert closure is not None
                    ops.run_tasks(context, f"{name}.task", closure, pointers, phases[name])

                if name not in threaded:
                    alone(native.const(0, native.i64()))
                elif is_small is None:
                    together()
                else:
                    native.if_(is_small, lambda: native.for_(0, phases[name], 1, alone), together)

            def run_round(number: Var) -> None:
                counter = pieces(shared, self._schedule.shared)[ROUND]
                native.store(number, native.offset(counter.base, counter.offset))
                run([*phases][-1])

            rounds = self._schedule.rounds
            for name in phases if rounds == 1 else [*phases][:-1]:
                run(name)
            if rounds > 1:
                native.for_(0, rounds, 1, run_round)

    def _is_small(self, extents: Var) -> Var | None:
        least, *sizes = self._schedule.threshold or [0]
        lengths = Lengths(self.fusion.extents, extents)
        return product(lengths(sizes)).build() < least if sizes else None


def build_choice(fusion: Fusion, schedule: Versions, names: Sequence[str]) -> None:
    """The launcher of a kernel that has a version of each of these names."""
    with _launcher(fusion, graph.symbol(fusion.function), is_inlined=False) as parameters:
        lengths = Lengths(fusion.extents, native.field(parameters[-1], abi.Context.EXTENTS))
        size = product(lengths(schedule.sizes)).build()

        def choose(n: int) -> None:
            def launch() -> None:
                native.call(ops.launcher(names[n]), parameters)

            if n < len(schedule.limits):
                native.if_(size <= schedule.limits[n], launch, lambda: choose(n + 1))
            else:
                launch()

        choose(0)


def _launcher(fusion: Fusion, name: str, is_inlined: bool) -> AbstractContextManager[list[Var]]:
    types = [native.ptr()] * (len(fusion.arguments) + len(fusion.results) + 1)
    flags = {"always_inline": True} if is_inlined else ops.GLUE
    return native.function(ops.launcher(name), types, **flags)
