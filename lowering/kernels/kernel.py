"""What every kernel kind builds on: its fusion, its memory, and phases that run on the pool."""

import itertools
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from hloom.dialect import abi, graph, native
from hloom.dialect.bindings import Operation, Type, Value, ir
from hloom.dialect.errors import unsupported
from hloom.dialect.graph import Shape
from hloom.dialect.indexing.index import Index
from hloom.dialect.locks import cached_property
from hloom.dialect.native import Var
from hloom.dialect.passes import Options
from hloom.dialect.target import Target
from hloom.lowering import ops
from hloom.lowering.buffers.entry import SMALL_BYTES
from hloom.lowering.buffers.slots import aligned
from hloom.lowering.to_linalg.builder import held_type
from hloom.lowering.vectorize.buffer import Buffer, element_bytes
from hloom.lowering.vectorize.evaluator import Source
from hloom.transforms.fusion import kinds
from hloom.transforms.partition import PARTITION, shapes

_CAST = "builtin.unrealized_conversion_cast"


class Fusion:
    """A fusion in linalg form, seen past the casts at its edges."""

    def __init__(self, function: Operation) -> None:
        self.function = function
        self.ops = graph.operations(graph.body(function))[:-1]
        self.kind = kinds.of_fusion(function)
        if self.kind in kinds.WITH_EPILOGUE and not any(
            ops.ANCHOR in x.attributes for x in self.ops
        ):
            # There was nothing to reduce, so the results are just the init values.
            self.kind = kinds.Kind.LOOP
        for op in self.ops:
            if op.name.startswith("stablehlo.") and ops.ANCHOR not in op.attributes:
                raise unsupported(op, "cannot be vectorised: run hloom-to-linalg first")
        self.arguments = list(graph.body(function).arguments)
        self.results = graph.yielded(graph.body(function))
        casts = [graph.producer(result, _CAST) for result in self.results]
        pairs = zip(self.results, casts, strict=True)
        self.roots = [result if cast is None else cast.operands[0] for result, cast in pairs]

    def sources(self, inputs: Sequence[Buffer]) -> dict[Value, Source]:
        sources: dict[Value, Source] = dict(zip(self.arguments, inputs, strict=True))
        for op in self.ops:
            if op.name == _CAST and op.operands[0] in sources:
                sources[op.result] = sources[op.operands[0]]
        return sources

    @cached_property
    def anchor(self) -> Operation:
        """The one op that is not a map."""
        return next(op for op in self.ops if ops.ANCHOR in op.attributes)


class Scratch:
    """Hands out memory from one region, whose size is known once everything is built."""

    def __init__(self) -> None:
        self.size = 0

    def take(self, size: int) -> int:
        offset, self.size = self.size, self.size + aligned(size)
        return offset


@dataclass
class Frame:
    """A fusion's memory inside one function.

    Attributes:
        task: Which task this is, or None if there is just one.
        tasks: How many there are. The phase may change this to suit the blocks that it finds.
        shared: Scratch memory that all tasks and phases of the kernel see.
        private: Scratch memory of this thread.
    """

    fusion: Fusion
    target: Target
    sources: dict[Value, Source]
    outputs: list[Buffer]
    task: Var | None
    tasks: int
    shared: Var
    private: Var
    scratch: Scratch

    def share_out(self, count: int, tasks: int) -> tuple[Var | int, Var | int]:
        """Spread `count` items over at most `tasks` tasks, and return the range of this one."""
        if self.task is None:
            return 0, count
        self.tasks = min(count, tasks)
        ((start, size),) = shapes.box([count], [self.tasks], self.task)
        return start, start + size

    def allocate(
        self, element: Type, shape: Sequence[int], corner: Sequence[Index] | None = None
    ) -> Buffer:
        """Private memory for a tensor, or for the box of one that starts at `corner`."""
        offset = self.scratch.take(math.prod(shape) * element_bytes(element))
        return Buffer.dense(
            native.offset(self.private, offset), element, shape, self.target, corner
        )


@dataclass(frozen=True)
class Shared:
    """A tensor in a kernel's shared scratch memory."""

    offset: int
    element: Type
    shape: Sequence[int]

    def buffer(self, frame: Frame) -> Buffer:
        pointer = native.offset(frame.shared, self.offset)
        return Buffer.dense(pointer, self.element, self.shape, frame.target)


@dataclass(frozen=True)
class Phase:
    name: str
    tasks: int


class Kernel:
    """Builds the functions of one fusion: one for each phase, and one that runs them in turn.

    Attributes:
        constants: For each argument that is always a constant with no other reader, the constants.
    """

    def __init__(
        self, function: Operation, options: Options, constants: Mapping[int, Sequence[Operation]]
    ) -> None:
        self.constants = constants
        self.fusion = Fusion(function)
        self.name = graph.symbol(function)
        self.target = options.target
        self.partition: Shape = graph.integers(function, PARTITION, [1])
        self.tasks = math.prod(self.partition)
        self.threads = min(self.tasks, options.threads) if options.threads > 1 else self.tasks
        self.shared = Scratch()
        self._numbers = itertools.count()
        self.private_bytes = 0
        self.phases: list[Phase] = []
        self._values = [*self.fusion.arguments, *self.fusion.results]

    @property
    def _is_small(self) -> bool:
        """Whether it is worth inlining, so that its values can stay in registers."""
        tied = kinds.tied_arguments(self.fusion.function)
        values = self.fusion.arguments[tied:] if tied else self.fusion.results
        is_map = self.fusion.kind in (kinds.Kind.LOOP, kinds.Kind.UPDATE)
        return all(
            graph.size_in_bytes(x) <= SMALL_BYTES for x in (values if is_map else self._values)
        )

    def allocate(self, element: Type, shape: Sequence[int]) -> Shared:
        return Shared(self.shared.take(math.prod(shape) * element_bytes(element)), element, shape)

    def phase(self, tasks: int, build: Callable[[Frame], None]) -> None:
        """Add code that runs once for each task, after all tasks of the phase before.

        A phase that `build` itself adds comes before this one.
        """
        name = f"{self.name}.{next(self._numbers)}"
        aliased = graph.integers(self.fusion.function, ops.ALIASED)
        count, noalias = len(self._values) + 2, {"llvm.noalias": ir.UnitAttr.get()}
        attributes = [ir.DictAttr.get({} if n in aliased else noalias) for n in range(count)]
        with (
            ir.InsertionPoint(self.fusion.function),
            native.function(
                name,
                [*[native.ptr()] * count, native.i64()],
                arg_attrs=ir.ArrayAttr.get([*attributes, ir.DictAttr.get({})]),
                always_inline=self._is_small,
                no_inline=not self._is_small,
            ) as (*pointers, shared, private, task),
        ):
            types = [held_type(value) for value in self._values]
            buffers = [
                Buffer.dense(pointer, type_.element_type, type_.shape, self.target)
                for pointer, type_ in zip(pointers, types, strict=True)
            ]
            split = len(self.fusion.arguments)
            sources, scratch = self.fusion.sources(buffers[:split]), Scratch()
            index = task if tasks > 1 else None
            outputs = buffers[split:]
            frame = Frame(
                self.fusion, self.target, sources, outputs, index, tasks, shared, private, scratch
            )
            build(frame)
        self.phases.append(Phase(name, frame.tasks))
        self.private_bytes = max(self.private_bytes, scratch.size)

    def finish(self, shared_offset: int, private_offset: int) -> None:
        """Build the function that a launch calls, given where scratch lies in the arena."""
        count = len(self._values)
        for phase in self.phases:
            if phase.tasks > 1:
                with native.function(f"{phase.name}.task", ops.task_parameters()) as parameters:
                    closure, index, worker = parameters
                    *pointers, private = (native.field(closure, n) for n in range(count + 2))
                    own = native.offset(private, worker * self.private_bytes)
                    native.call(phase.name, [*pointers, own, index])
        is_threaded = any(phase.tasks > 1 for phase in self.phases)
        inlining = {"no_inline" if is_threaded else "always_inline": True}
        with native.function(
            self.name, [native.ptr()] * (count + 1), None, **inlining
        ) as parameters:
            *pointers, context = parameters
            arena = native.field(context, abi.Context.ARENA)
            pointers += [native.offset(arena, at) for at in (shared_offset, private_offset)]
            for phase in self.phases:
                if phase.tasks > 1:
                    closure = native.alloca(8 * len(pointers))
                    ops.run_tasks(context, f"{phase.name}.task", closure, pointers, phase.tasks)
                else:
                    native.call(phase.name, [*pointers, native.const(0, native.i64())])
