"""Where the values lie that are the same in every call: constants, and what is prepared of them."""

import itertools

import numpy as np

from hloom.dialect import abi, constants, graph, native
from hloom.dialect.bindings import Module, Operation, ir
from hloom.dialect.native import Var
from hloom.lowering.buffers.slots import SMALL_BYTES, aligned


class Constants:
    """
    Attributes:
        prepared: The offset of each result of `abi.PREPARE` in `abi.Context.PREPARED`.
    """

    def __init__(self, module: Module) -> None:
        self._module = module
        self._positions = itertools.count()
        self._numbers = itertools.count(1)
        self.prepared: list[int] = []
        for function in graph.programs(module):
            if graph.symbol(function) == abi.PREPARE:
                sizes = map(graph.size_in_bytes, graph.yielded(graph.body(function)))
                *self.prepared, size = itertools.accumulate(map(aligned, sizes), initial=0)
                module.operation.attributes[abi.PREPARED_BYTES] = graph.i64_attribute(size)

    def address(self, op: Operation, program: Operation, context: Var) -> Var:
        """A small constant becomes a global. A large one moves to the top of the module."""
        if graph.size_in_bytes(op.result) <= SMALL_BYTES:
            name = f"hloom.constant.{next(self._numbers)}"
            data = np.frombuffer(constants.read(op).tobytes() or b"\0", np.int8)
            with ir.InsertionPoint(program):
                native.global_bytes(name, constants.attribute(data))
            return native.function_address(name)
        if graph.symbol(program) == abi.PREPARE:
            op.attributes[abi.FOR_PREPARE] = ir.UnitAttr.get()
        self._module.body.append(op)
        return native.field(native.field(context, abi.Context.CONSTANTS), next(self._positions))
