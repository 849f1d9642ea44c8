"""The MLIR bindings, re-exported so that no other file depends on which wheel ships them."""

import sys
import types
from typing import Any, TypeAlias

# The bindings look for a Python module of StableHLO op classes each time they hand over such an
# op. There is none, and a failed import costs thirty times what the hand-over does.
sys.modules.setdefault("torch_mlir.dialects.stablehlo", types.ModuleType("stablehlo"))

from torch_mlir import _mlir_libs as libraries
from torch_mlir import ir, rewrite
from torch_mlir._mlir_libs import _stablehlo as stablehlo
from torch_mlir.dialects import arith, func, linalg, llvm, math, scf, tensor, vector
from torch_mlir.execution_engine import ExecutionEngine
from torch_mlir.passmanager import PassManager

# The wheel has no type stubs, so these names are for readers.
Attribute: TypeAlias = Any
Block: TypeAlias = Any
Module: TypeAlias = Any
# An operation's hash follows its operands and attributes, so it changes with them. Key sets and
# dicts by a result instead: values hash by identity.
Operation: TypeAlias = Any
Type: TypeAlias = Any
Value: TypeAlias = Any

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
    "rewrite",
    "scf",
    "stablehlo",
    "tensor",
    "vector",
]
