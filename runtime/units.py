"""Cuts finished functions out of a module, as units that LLVM can compile side by side."""

from collections.abc import Iterable, Iterator

from hloom.dialect import abi, graph, image
from hloom.dialect import native as n
from hloom.dialect.bindings import Module, Operation, ir, llvm

# A unit has a fixed cost of about 300 ops. The first ones are small all the same, so that the other
# cores start early, and so that a short program uses them at all.
_FIRST_OPS, _MOST_OPS = 100, 1200

_ENTRIES = (abi.ENTRY_PREFIX, image.MAIN, image.PREPARE)
_REFERENCES = {"llvm.call": "callee", "llvm.mlir.addressof": "global_name"}


class Units:
    """The cuts depend on the code alone, so a program always gets the same objects.

    A function that is always inlined stays in the module, and each unit that calls it has a copy.
    """

    def __init__(self, module: Module) -> None:
        self._module = module
        self._limit = _FIRST_OPS
        self._functions: list[Operation] = []
        self._ops = 0
        self._names: dict[str, None] = {}

    def add(self, ops: Iterable[Operation]) -> Iterator[Module]:
        """Note ops at the top of the module, and give the units that they fill."""
        defined = [(op, graph.walk(op)) for op in ops if is_definition(op) and not _is_inlined(op)]
        # The largest takes longest, so it starts first.
        for op, inside in sorted(defined, key=lambda pair: -len(pair[1])):
            self._functions.append(op)
            self._ops += len(inside)
            self._names |= _references(inside)
            if self._ops >= self._limit:
                self._limit = min(_MOST_OPS, 2 * self._limit)
                yield self._cut()

    def rest(self) -> Iterator[Module]:
        """Units of all the functions that are left, but the entry functions."""
        self._functions, self._ops, self._names = [], 0, {}
        ops = graph.operations(self._module.body)
        yield from self.add(op for op in ops if not graph.symbol(op).startswith(_ENTRIES))
        if self._functions:
            yield self._cut()

    def _cut(self) -> Module:
        unit, known = ir.Module.create(), set(map(graph.symbol, self._functions))
        for function in self._functions:
            with ir.InsertionPoint(function):
                _declare(function)
            n.set_linkage(function, "external")
            unit.body.append(function)
        symbols, wanted = ir.SymbolTable(self._module.operation), list(self._names)
        with ir.InsertionPoint(unit.body):
            for name in wanted:
                if name not in known:
                    known.add(name)
                    wanted += _references(graph.walk(_imported(symbols[name].operation)))
        self._functions, self._ops, self._names = [], 0, {}
        return unit


def is_definition(op: Operation) -> bool:
    return bool(op.name == "llvm.func" and len(op.regions[0].blocks))


def _is_inlined(function: Operation) -> bool:
    return "always_inline" in function.attributes


def _references(ops: Iterable[Operation]) -> dict[str, None]:
    found = (op.attributes.get(key) for op in ops if (key := _REFERENCES.get(op.name)))
    return {symbol.value: None for symbol in found if symbol is not None}


def _imported(op: Operation) -> Operation:
    """What a unit needs of a symbol that is not its own."""
    if not is_definition(op) or _is_inlined(op):
        return op.clone()
    n.set_linkage(op, "external")
    return _declare(op)


def _declare(function: Operation) -> Operation:
    name, type_ = graph.symbol(function), function.attributes["function_type"]
    declared: Operation = llvm.LLVMFuncOp(name, type_, no_unwind=True).operation
    return declared
