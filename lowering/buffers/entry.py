"""Builds the entry function of a program: its kernels, copies and control flow, on pointers."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import nullcontext

from hloom.dialect import abi, graph, imports, native
from hloom.dialect.bindings import Block, Module, Operation, Value, ir, llvm, scf
from hloom.dialect.extents import Extents
from hloom.dialect.native import Var
from hloom.dialect.passes import Options
from hloom.lowering import ops
from hloom.lowering.buffers import donation, liveness, slots
from hloom.lowering.buffers.calls import Calls
from hloom.lowering.buffers.constants import Constants
from hloom.lowering.buffers.slots import SMALL_BYTES, Home, Slot
from hloom.lowering.vectorize.lengths import Lengths, product
from hloom.transforms.fusion import kinds

_STACK_BYTES = 64 << 10


class EntryBuilder:
    def __init__(
        self,
        module: Module,
        function: Operation,
        kernels: dict[str, Operation],
        constants: Constants,
        calls: Calls,
        options: Options,
    ) -> None:
        self._module = module
        self._function = function
        self._kernels = kernels
        self._constants = constants
        self._calls = calls
        self._liveness = liveness.analyse(function, kernels)
        self._aliases = donation.aliases(function, self._liveness) if options.donate else {}
        self._slots = slots.Slots(function, self._liveness, self._aliases)
        self._addresses: dict[Slot, Var] = {}
        self._scalars: dict[Value, Value] = {}
        self._stack_bytes = 0
        self._tables: dict[int, Var] = {}
        self._exits = 0  # how many places so far may stop the program
        # The op that will give the offset of each slot in the arena, once all are known.
        self._arena_offsets: dict[Slot, Operation] = {}

    def build(self) -> int:
        """Build the function, and return how many bytes of arena it needs."""
        name = abi.ENTRY_PREFIX + graph.symbol(self._function)
        block, status_type = graph.body(self._function), native.int_type(32)
        with (
            ir.InsertionPoint(self._function),
            self._function.location,
            native.function(name, [native.ptr()] * 2, status_type, public=True) as parameters,
        ):
            self._buffers, self._context = parameters
            self._arena = native.field(self._context, abi.Context.ARENA)
            self._watch = native.field(self._context, abi.Context.WATCH)
            self._status = native.alloca(4)
            ok = native.const(abi.Status.OK, status_type)
            self._prologue = ir.InsertionPoint(ok.value.owner)
            native.store(ok, self._status)
            returned = graph.yielded(block)
            results = [self._slots.result(index) for index in range(len(returned))]
            self._place([*map(self._slots.of, block.arguments)], results)
            self._lengths = self._publish_extents()
            self._block(block)
            self._copy(zip(map(self._slots.of, returned), results, strict=True))
            llvm.ReturnOp(arg=native.load(self._status, status_type).value)
        if self._aliases:
            pairs = [index for pair in sorted(self._aliases.items()) for index in pair]
            self._module.operation.attributes[abi.ALIASES] = graph.array_attribute(pairs)
        offsets, size = slots.pack(self._arena_offsets)
        for slot, op in self._arena_offsets.items():
            op.attributes["value"] = graph.i64_attribute(offsets[slot])
        return size

    def _publish_extents(self) -> Lengths:
        extents = Extents.of(self._function)
        if not extents or graph.symbol(self._function) == abi.PREPARE:
            return Lengths(Extents())
        pointer = native.field(self._buffers, extents.argument)
        native.store(pointer, native.offset(self._context, abi.Context.EXTENTS, native.ptr()))
        return Lengths(extents, pointer)

    def _place(self, arguments: list[Slot], results: list[Slot]) -> None:
        """Prepared values are the results of one function and the last arguments of the other."""
        offsets = self._constants.prepared
        if graph.symbol(self._function) == abi.PREPARE:
            prepared, passed = results, []
        else:
            count = len(arguments) - len(offsets)
            prepared, passed = arguments[count:], [*arguments[:count], *results]
        self._prepared = dict(zip(prepared, offsets, strict=True))
        self._positions = {slot: position for position, slot in enumerate(passed)}

    def _address(self, slot: Slot) -> Var:
        if slot not in self._addresses:
            # An address that is loaded where it is first used need not wait on the stack.
            is_outermost = ir.InsertionPoint.current.block == self._prologue.block
            is_loaded_here = is_outermost and slot.home is not Home.TEMPORARY
            with nullcontext() if is_loaded_here else self._prologue:
                self._addresses[slot] = self._allocate(slot)
        return self._addresses[slot]

    def _allocate(self, slot: Slot) -> Var:
        if slot in self._prepared:
            start = native.field(self._context, abi.Context.PREPARED)
            return native.offset(start, self._prepared[slot])
        if slot.home is not Home.TEMPORARY:
            return native.field(self._buffers, self._positions[slot])
        if slot.size <= SMALL_BYTES and self._stack_bytes < _STACK_BYTES:
            self._stack_bytes += slots.aligned(slot.size)
            return native.alloca(max(1, slot.size), alignment=32 if slot.size > 16 else 16)
        offset = native.const(0, native.i64())
        self._arena_offsets[slot] = offset.value.owner
        return native.offset(self._arena, offset)

    def _block(self, block: Block, may_have_stopped: bool = False) -> None:
        """After an op that may stop the program, the work up to the next such op is conditional."""
        work: dict[str, Callable[[Operation], None]] = {
            "func.call": self._call,
            "scf.index_switch": self._switch,
            "scf.while": self._loop,
            "stablehlo.custom_call": self._custom_call,
        }
        free: dict[str, Callable[[Operation], None]] = {
            "stablehlo.constant": self._constant,
            **dict.fromkeys(liveness.VIEWS, lambda op: None),
        }
        place = ir.InsertionPoint.current
        first = guarded = self._exits - may_have_stopped
        for op in graph.operations(block)[:-1]:
            with op.location:
                if op.name in work:
                    if self._exits != guarded:
                        place, guarded = self._if_running(), self._exits
                    with place:
                        work[op.name](op)
                elif op.name in free:
                    free[op.name](op)
                else:
                    # The terminator may use a scalar, so none lies inside a condition.
                    (self._extract if op.name == "tensor.extract" else self._scalar)(op)
                    guarded = first

    def _if_running(self) -> ir.InsertionPoint:
        block = scf.IfOp(self._is_running().value).then_block
        with ir.InsertionPoint(block):
            return ir.InsertionPoint(scf.YieldOp([]))

    def _scalar(self, op: Operation) -> None:
        graph.clone(op, self._scalars)

    def _extract(self, op: Operation) -> None:
        address = self._address(self._slots.of(op.operands[0]))
        bits = native.element_bits(op.result.type)
        loaded = native.load(address, native.int_type(max(8, bits)))
        self._scalars[op.result] = (loaded.ne(0) if bits == 1 else loaded).value

    def _constant(self, op: Operation) -> None:
        slot = self._slots.of(op.result)
        with self._prologue:
            self._addresses[slot] = self._constants.address(op, self._function, self._context)

    def _call(self, op: Operation) -> None:
        callee = op.attributes["callee"].value
        kernel = self._kernels[callee]
        inputs, outputs = ([self._slots.of(x) for x in xs] for xs in (op.operands, op.results))
        tied = kinds.tied_arguments(kernel)
        self._copy(zip(inputs[:tied], outputs, strict=False))
        parameters = [*outputs[:tied], *inputs[tied:], *outputs]
        shared = set(inputs[tied:]) & set(outputs)
        if shared:
            aliased = {index for index, slot in enumerate(parameters) if slot in shared}
            aliased.update(graph.integers(kernel, ops.ALIASED))
            kernel.attributes[ops.ALIASED] = graph.array_attribute(sorted(aliased))
        if any(slot.size for slot in outputs):
            ops.launch(callee, [self._address(slot) for slot in parameters], self._context)

    def _custom_call(self, op: Operation) -> None:
        inputs, outputs = ([self._slots.of(x) for x in xs] for xs in (op.operands, op.results))
        in_place = {i: outputs[result] for i, result in liveness.in_place_operands(op).items()}
        self._copy((inputs[index], slot) for index, slot in in_place.items())
        passed = [*(in_place.get(index, slot) for index, slot in enumerate(inputs)), *outputs]
        if len(passed) not in self._tables:
            with self._prologue:
                self._tables[len(passed)] = native.alloca(8 * len(passed), alignment=8)
        pointers, table = list(map(self._address, passed)), self._tables[len(passed)]
        succeeds = self._calls.call(op, pointers, table, self._context)
        failed = native.const(abi.Status.FAILED, native.int_type(32))
        native.store(native.select(succeeds, abi.Status.OK, failed), self._status)
        self._exits += 1

    def _copy(self, pairs: Iterable[tuple[Slot, Slot]]) -> None:
        """Copy each source to its destination, as if all were read before any is written."""
        pending = [(source, to) for source, to in pairs if source is not to and source.size]
        written = {destination for _, destination in pending}
        direct = []
        for source, destination in pending:
            if source in written:
                staging = Slot(source.size, Home.TEMPORARY, [source.hull], source.factors)
                self._move(source, staging)
                source = staging
            direct.append((source, destination))
        for source, destination in direct:
            self._move(source, destination)

    def _move(self, source: Slot, destination: Slot) -> None:
        self._copy_bytes(self._address(destination), self._address(source), source)

    def _copy_bytes(self, destination: Var, source: Var, slot: Slot) -> None:
        true = [product(self._lengths(slot.factors)).build()] if slot.factors else []
        ops.copy(destination, source, slot.size, self._context, *true)

    def _pairs(self, sources: Sequence[Value], op: Operation) -> list[tuple[Slot, Slot]]:
        """The slots to copy between so that the results of `op` hold `sources`."""
        pairs = zip(sources, op.results, strict=True)
        return [(self._slots.of(source), self._slots.of(result)) for source, result in pairs]

    def _switch(self, op: Operation) -> None:
        selector, attributes = self._scalars[op.operands[0]], {"cases": op.attributes["cases"]}
        switch = ir.Operation.create(op.name, [], [selector], attributes, regions=len(op.regions))
        for block, region in zip(graph.blocks(op), switch.regions, strict=True):
            with ir.InsertionPoint(region.blocks.append()):
                self._block(block)
                self._copy(self._pairs(graph.yielded(block), op))
                scf.YieldOp([])

    def _loop(self, op: Operation) -> None:
        self._module.operation.attributes[abi.POLLS] = ir.UnitAttr.get()
        condition, body = graph.blocks(op)
        has_calls = any(map(imports.is_import, graph.walk(op)))
        self._copy(self._pairs(op.operands, op))
        yields = self._pairs(graph.yielded(body), op)
        swapped = dict.fromkeys(self._swappable(op, yields))
        moving = [slot for pair in swapped for slot in pair]
        homes = [self._address(slot) for slot in moving]

        def proceed(*addresses: Var) -> Var:
            self._addresses.update(zip(moving, addresses, strict=True))
            self._block(condition, may_have_stopped=has_calls)
            return self._poll() & Var(self._scalars[graph.terminator(condition).operands[0]])

        def step(*addresses: Var) -> list[Var]:
            self._addresses.update(zip(moving, addresses, strict=True))
            self._block(body)
            self._copy(pair for pair in yields if pair not in swapped)
            return [addresses[index ^ 1] for index in range(len(addresses))]

        ends = native.while_(proceed, step, homes)
        self._exits += 1
        self._addresses.update(zip(moving, homes, strict=True))
        for (_, carry), end in zip(swapped, ends[1::2], strict=True):
            self._bring_home(carry, end)

    def _bring_home(self, carry: Slot, address: Var) -> None:
        home = self._address(carry)
        is_away = Var(llvm.ICmpOp(llvm.ICmpPredicate.ne, home.value, address.value).result)
        native.if_(is_away, lambda: self._copy_bytes(home, address, carry))

    def _swappable(
        self, loop: Operation, yields: Sequence[tuple[Slot, Slot]]
    ) -> list[tuple[Slot, Slot]]:
        """The large carries that trade places with their next value instead of copying it."""
        swapped = []
        for source, carry in yields:
            if source is carry or source.size <= SMALL_BYTES or source.home is not Home.TEMPORARY:
                continue
            start, end = self._liveness.bodies[loop.results[0]]
            if start <= source.hull[0] and source.hull[1] <= end:
                # Its memory now holds the carry on every other trip, so it is taken throughout.
                source.ranges = [(carry.hull[0], max(end + 2, carry.hull[1]))]
                swapped.append((source, carry))
        return swapped

    def _poll(self) -> Var:
        """Whether the call may go on."""
        i32 = native.int_type(32)
        flag = native.load(self._watch, i32, volatile_=True)

        def ask() -> None:
            function = native.field(self._watch, abi.Watch.ASK)
            native.store(native.call(function, [], i32)[0], self._status)

        is_set = Var(llvm.intr_expect(flag.ne(0).value, native.const(0, native.int_type(1)).value))
        native.if_(is_set & self._is_running(), ask)
        return self._is_running()

    def _is_running(self) -> Var:
        return native.load(self._status, native.int_type(32)).eq(abi.Status.OK)
