"""Reads the operands of a contraction in the form that a microkernel takes."""

from collections.abc import Mapping, Sequence

from hloom.dialect import native
from hloom.dialect.bindings import Operation, Type, Value, llvm
from hloom.dialect.dtypes import DType
from hloom.dialect.indexing.index import Index
from hloom.dialect.native import Var
from hloom.lowering import formulas
from hloom.lowering.to_linalg.contractions import operand_types
from hloom.lowering.vectorize.evaluator import Evaluator, Source


def read(
    evaluator: Evaluator, anchor: Operation, operand: int, point: Sequence[Index], dtype: DType
) -> Var:
    x = evaluator.read_operand(anchor, operand, point)
    return formulas.convert(x, operand_types(anchor)[operand], dtype)


def in_units(x: Var, unit: Type, lanes: int | None) -> Var:
    """The same bits, with the elements of each depth unit in one lane."""
    type_ = native.vector_of(unit, lanes)
    return x if x.type == type_ else Var(llvm.bitcast(type_, x.value))


def address(
    sources: Mapping[Value, Source], anchor: Operation, operand: int, point: Sequence[Index]
) -> Var:
    """Of an element that is stored as it is, and so is the last thing that reading it loads."""
    evaluator = Evaluator(sources)
    evaluator.read_operand(anchor, operand, point)
    buffer, offset = evaluator.trace.loads[-1]
    return buffer.address(offset)


def main_address(
    sources: Mapping[Value, Source], anchor: Operation, operand: int, point: Sequence[Index]
) -> Var | None:
    """Where an element comes from in the largest of its sources. No branch may be open there."""
    evaluator = Evaluator(sources)
    evaluator.read_operand(anchor, operand, point)
    if not evaluator.trace.loads:
        return None
    buffer, offset = max(evaluator.trace.loads, key=lambda load: load[0].bytes)
    return buffer.address(offset)
