"""The MLIR bindings, re-exported so that no other file depends on which wheel ships them."""

from typing import TYPE_CHECKING, Any, TypeAlias

from torch_mlir import _mlir_libs as libraries
from torch_mlir import rewrite
from torch_mlir._mlir_libs import _stablehlo as stablehlo
from torch_mlir.dialects import func, quant
from torch_mlir.execution_engine import ExecutionEngine
from torch_mlir.passmanager import PassManager

from hloom.dialect.locks import import_module


class _Dialect:
    """Its op classes are slow to import, and a program from the disk cache needs none."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, name: str) -> Any:
        found = vars(self)[name] = getattr(import_module(f"torch_mlir.dialects.{self._name}"), name)
        return found


if TYPE_CHECKING:
    from torch_mlir.dialects import arith, llvm, scf, tensor

    from hloom.dialect import ir_stubs as ir
else:
    from torch_mlir import ir

    arith, llvm, scf, tensor = map(_Dialect, ("arith", "llvm", "scf", "tensor"))

# The bindings would import a dialect's op classes when they first hand over one of its ops. Those
# of linalg take longer to import than NumPy. StableHLO has none, and each failed search for them
# costs thirty times what the hand-over does.
libraries._mlir.globals.dialect_search_modules = []

# Each kind of attribute has members of its own, and an op's name says which kind to expect.
Attribute: TypeAlias = Any
Block: TypeAlias = ir.Block
Module: TypeAlias = ir.Module
Operation: TypeAlias = ir.Operation
Type: TypeAlias = ir.Type
Value: TypeAlias = ir.Value

__all__ = [
    "Attribute",
    "Block",
    "ExecutionEngine",
    "Module",
    "Operation",
    "PassManager",
    "Type",
    "Value",
    "arith",
    "func",
    "ir",
    "libraries",
    "llvm",
    "quant",
    "rewrite",
    "scf",
    "stablehlo",
    "tensor",
]
