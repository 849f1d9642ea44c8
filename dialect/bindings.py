"""The MLIR bindings, re-exported so that no other file depends on which wheel ships them."""

import sys
import types
from typing import TYPE_CHECKING, Any, TypeAlias

# The bindings look for a Python module of StableHLO op classes each time they hand over such an
# op. There is none, and a failed import costs thirty times what the hand-over does.
sys.modules.setdefault("torch_mlir.dialects.stablehlo", types.ModuleType("stablehlo"))

from torch_mlir import _mlir_libs as libraries
from torch_mlir import rewrite
from torch_mlir._mlir_libs import _stablehlo as stablehlo
from torch_mlir.dialects import arith, func, linalg, llvm, math, quant, scf, tensor, vector
from torch_mlir.execution_engine import ExecutionEngine
from torch_mlir.passmanager import PassManager

if TYPE_CHECKING:
    from hloom.dialect import ir_stubs as ir
else:
    from torch_mlir import ir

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
    "linalg",
    "llvm",
    "math",
    "quant",
    "rewrite",
    "scf",
    "stablehlo",
    "tensor",
    "vector",
]
