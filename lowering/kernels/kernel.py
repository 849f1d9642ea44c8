"""The functions of a kernel that is launched: one for each phase, and one that runs them."""

from collections.abc import Iterator
from contextlib import contextmanager

from hloom.dialect import abi, graph, native
from hloom.dialect.bindings import ir
from hloom.dialect.target import Target
from hloom.lowering import ops
from hloom.lowering.anchors.block import WHOLE
from hloom.lowering.anchors.fusion import Fusion
from hloom.lowering.kernels.frame import Frame, Kernel, pieces
from hloom.lowering.schedule.record import ROUND, Schedule


class Launched(Kernel):
    def __init__(self, fusion: Fusion, target: Target, schedule: Schedule) -> None:
        super().__init__(fusion, target, WHOLE)
        self._schedule = schedule
        self._name = graph.symbol(fusion.function)
        self._values = [*fusion.arguments, *fusion.results]
        self._phases = enumerate(schedule.tasks)

    @contextmanager
    def _next_frame(self) -> Iterator[Frame]:
        (number, tasks), schedule = next(self._phases), self._schedule
        aliased = graph.integers(self.fusion.function, ops.ALIASED)
        count, inputs = len(self._values) + 2, len(self.fusion.arguments)
        own = {"llvm.noalias": ir.UnitAttr.get()}
        read = own | {native.READ_ONLY: ir.UnitAttr.get()}
        attributes = [
            ir.DictAttr.get({} if n in aliased else read if n < inputs else own)
            for n in range(count)
        ]
        with native.function(
            f"{self._name}.{number}",
            [*[native.ptr()] * count, native.i64()],
            arg_attrs=ir.ArrayAttr.get([*attributes, ir.DictAttr.get({})]),
            always_inline=schedule.inline,
            no_inline=not schedule.inline,
        ) as (*pointers, shared, private, task):
            pairs = zip(self._values, pointers, strict=True)
            buffers = [WHOLE.layout(x).at(pointer, self.target) for x, pointer in pairs]
            yield Frame(
                self.fusion,
                self.target,
                self.fusion.sources(buffers[:inputs]),
                buffers[inputs:],
                task if tasks > 1 else None,
                tasks,
                pieces(shared, schedule.shared) | pieces(private, schedule.private),
            )

    def finish(self, shared_offset: int, private_offset: int) -> None:
        """Build the function that a launch calls, given where scratch lies in the arena."""
        count = len(self._values)
        phases = {f"{self._name}.{n}": tasks for n, tasks in enumerate(self._schedule.tasks)}
        threaded = [name for name, tasks in phases.items() if tasks > 1]
        for name in threaded:
            with native.function(f"{name}.task", ops.task_parameters(), **ops.GLUE) as parameters:
                fields, index, worker = parameters
                *pointers, private = (native.field(fields, n) for n in range(count + 2))
                own = native.offset(private, worker * self._schedule.private_bytes)
                native.call(name, [*pointers, own, index])
        flags = ops.GLUE if threaded else {"always_inline": True}
        types = [native.ptr()] * (count + 1)
        with native.function(ops.launcher(self._name), types, **flags) as (*pointers, context):
            arena = native.field(context, abi.Context.ARENA)
            pointers += [native.offset(arena, at) for at in (shared_offset, private_offset)]
            closure = native.alloca(8 * len(pointers)) if threaded else None

            def run(name: str) -> None:
                if closure is not None and name in threaded:
                    ops.run_tasks(context, f"{name}.task", closure, pointers, phases[name])
                else:
                    native.call(name, [*pointers, native.const(0, native.i64())])

            def run_round(number: native.Var) -> None:
                counter = pieces(pointers[-2], self._schedule.shared)[ROUND]
                native.store(number, native.offset(counter.base, counter.offset))
                run([*phases][-1])

            rounds = self._schedule.rounds
            for name in phases if rounds == 1 else [*phases][:-1]:
                run(name)
            if rounds > 1:
                native.for_(0, rounds, 1, run_round)
