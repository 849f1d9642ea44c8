"""The scalar formula of every elementwise op.

A formula is straight-line `arith` and `math` ops, so it can be widened op by op to any number of
lanes. It never traps or gives poison, because inactive lanes hold arbitrary values.
"""

from hloom.lowering.formulas.conversions import convert, scalar_constant, scalar_type
from hloom.lowering.formulas.table import formula

__all__ = ["convert", "formula", "scalar_constant", "scalar_type"]
