"""Moves what depends only on constants into a function that runs once, before the first call."""

from collections.abc import Collection

from hloom.dialect import abi, graph, traits
from hloom.dialect.bindings import Block, Module, Operation, Value, func, ir
from hloom.dialect.errors import unsupported
from hloom.dialect.extents import Extents
from hloom.dialect.passes import Options, module_pass
from hloom.transforms import cost, fourier, lapack
from hloom.transforms.fusion import kinds
from hloom.transforms.simplify import induction

# Their readers find the elements where they lie, at no cost.
_FREE_VIEWS = ("stablehlo.reshape", "stablehlo.slice")
# A table that is larger than its sources is kept up to this size. Beyond it, it would come from
# memory, which is no faster than computing it.
_MAX_TABLE_BYTES = 4 << 20
# A map of fewer elements takes less time than a call, and would add a kernel to compile.
_MIN_ELEMENTS = 64


@module_pass("hloom-prepare", optional=True)
def prepare(module: Module, options: Options) -> None:
    """Compute once, in a function of its own, what depends only on constants."""
    main = preparable(module)
    if main is None:
        return
    known = Constants(main)
    if not (kept := known.frontier()):
        return
    with ir.InsertionPoint(main), main.location:
        function = graph.new_function(abi.PREPARE, [], [value.type for value in kept], {})
    del function.attributes["sym_visibility"]
    with ir.InsertionPoint(graph.body(function)), main.location:
        copies: dict[Value, Value] = {}
        for op in known.needed_for(kept):
            graph.clone(op, copies)
        func.ReturnOp([copies[value] for value in kept])
    known.pass_in(kept)


def undo(module: Module) -> None:
    """Put what `prepare` has moved back into the main function, so that it can be run alone."""
    programs = {graph.symbol(function): function for function in graph.programs(module)}
    if (function := programs.get(abi.PREPARE)) is None:
        return
    main, made = programs.get("main"), function.attributes["function_type"].value
    taken = list(graph.body(main).arguments.types) if main else []
    if (
        main is None
        or made.inputs
        or not made.results
        or taken[-len(made.results) :] != made.results
    ):
        raise unsupported(function, f"@{abi.PREPARE} must give the last arguments of @main")
    block = graph.body(main)
    with ir.InsertionPoint.at_block_begin(block):
        values = graph.inline(graph.body(function), [])
    for value in reversed(values):
        block.arguments[-1].replace_all_uses_with(value)
        block.erase_argument(len(block.arguments) - 1)
    if "arg_attrs" in main.attributes:
        main.attributes["arg_attrs"] = ir.ArrayAttr.get(
            [*main.attributes["arg_attrs"]][: -len(values)]
        )
    graph.update_function_type(main)
    function.erase()


def preparable(module: Module) -> Operation | None:
    """The main function, unless it has no arguments: then a call is meant to do all the work."""
    programs = {graph.symbol(function): function for function in graph.programs(module)}
    main = programs.get("main")
    if main is None or abi.PREPARE in programs or not len(graph.body(main).arguments):
        return None
    return main


class Constants:
    """The values of a function that depend only on constants, and which of them are worth memory.

    The arguments at the positions `fixed` count as constants.

    Attributes:
        ops: The ops that compute them, each after its sources.
    """

    def __init__(self, function: Operation, fixed: Collection[int] = ()) -> None:
        self.ops: list[Operation] = []
        self._function, self._extents = function, Extents.of(function)
        # For each value, the values in memory from which a call would compute it.
        self._sources: dict[Value, frozenset[Value]] = {
            x: frozenset([x]) for i, x in enumerate(graph.body(function).arguments) if i in fixed
        }
        self._read: list[Value] = []
        self._barred: set[Value] = set()
        self._visit(graph.body(function))

    def __contains__(self, value: Value) -> bool:
        return value in self._sources

    def is_expansion(self, value: Value) -> bool:
        """Whether `value` is computed in each call, from fewer bytes than it would take itself."""
        return graph.size_in_bytes(value) > sum(map(graph.size_in_bytes, self._sources[value]))

    def frontier(self) -> list[Value]:
        """The values that a call should find ready."""
        wanted = set(self._barred)
        for value in self._read:
            wanted |= {value} if value in self._barred else self._sources[value]
        computed = (op for op in self.ops if op.name != abi.CONSTANT)
        return [value for op in computed for value in op.results if value in wanted]

    def needed_for(self, values: list[Value]) -> list[Operation]:
        needed, ops = set(values), []
        for op in reversed(self.ops):
            if not needed.isdisjoint(op.results):
                needed.update(_inputs(op))
                ops.append(op)
        return ops[::-1]

    def pass_in(self, values: list[Value]) -> None:
        """Make `values` the function's last arguments, and erase what computed them."""
        main = self._function
        for value in values:
            value.replace_all_uses_with(graph.add_argument(main, value.type, main.location))
        graph.update_function_type(main)
        for op in reversed(self.ops):
            if all(map(graph.is_unused, op.results)):
                op.erase()

    def admits(self, op: Operation) -> bool:
        """Whether `op` may run early. A loop must be known to end: a call might not reach it."""
        if self._extents.touches(op):
            return False
        if op.name == "stablehlo.while":
            return induction.trip_count(op) is not None
        if op.name == "stablehlo.custom_call":
            return lapack.is_call(op) or fourier.is_call(op)
        return op.name != traits.BARRIER and not traits.has_side_effect(op)

    def _visit(self, block: Block) -> None:
        for op in graph.operations(block):
            if all(x in self for x in op.operands) and self._is_constant(op):
                self._add(op)
                continue
            known = [x for x in op.operands if x in self]
            self._read += known
            if op.name == traits.BARRIER:
                # Its operands are stored in any case.
                self._barred.update(x for x in known if self._sources[x])
            for inner in graph.blocks(op):
                if op.name in traits.CONTROL_FLOW:
                    self._visit(inner)
            if op.name not in traits.CONTROL_FLOW:
                self._read += [x for x in graph.captures(op) if x in self]

    def _is_constant(self, op: Operation) -> bool:
        if not len(op.regions):
            return len(op.results) > 0 and self.admits(op)
        inner = (x for x in graph.walk(op) if x.name != "stablehlo.return")
        return all(x in self for x in graph.captures(op)) and all(map(self.admits, inner))

    def _add(self, op: Operation) -> None:
        self.ops.append(op)
        sources = frozenset().union(*(self._sources[x] for x in _inputs(op)))
        is_stored = _is_worth_storing(op, sum(map(graph.size_in_bytes, sources)))
        for result in op.results:
            self._sources[result] = frozenset([result]) if is_stored else sources


def _inputs(op: Operation) -> list[Value]:
    return [*op.operands, *graph.captures(op)]


def _is_worth_storing(op: Operation, source_bytes: int) -> bool:
    if kinds.is_free(op) or op.name in _FREE_VIEWS or kinds.EXPANDS in op.attributes:
        return False
    if op.name == abi.CONSTANT:
        return True
    size = sum(map(graph.size_in_bytes, op.results))
    if not kinds.is_map(op):
        return size <= max(source_bytes, _MAX_TABLE_BYTES)
    if graph.size(op.result) < _MIN_ELEMENTS:
        return False
    return size <= max(source_bytes, _MAX_TABLE_BYTES * cost.is_expensive(op))
