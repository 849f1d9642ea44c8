"""The composite `hloom.attention`.

Its operands are queries `[batch..., rows..., depth]`, keys `[batch..., keys, depth]`, values
`[batch..., keys, width]`, and whatever else the scores and weights depend on. Its result has the
batch and row dimensions in any order, and then the width. Two more results, if there are any, are
the maximum of each row's scores and the sum of its exponentials.

The decomposition is the plain formula on tensors `[batch..., rows..., keys]`. A kernel takes from
it the two elementwise functions, whose ends are marked with `hloom.role`.
"""

import math
from dataclasses import dataclass, fields
from enum import StrEnum, auto
from typing import Self

from hloom.dialect import graph
from hloom.dialect.bindings import Attribute, Operation, Value, ir

# On an op of the decomposition: the roles of its result.
ROLE = "hloom.role"
_SOFTMAX_INSTRUCTIONS = 25


class Role(StrEnum):
    PRODUCTS = auto()
    # Any elementwise function of the products.
    SCORES = auto()
    # Their softmax; or only its numerator, if the result is divided.
    PROBABILITIES = auto()
    # A linear function of those.
    WEIGHTS = auto()


@dataclass(frozen=True)
class Attributes:
    """
    Attributes:
        permutation: The batch or row dimension that each outer dimension of the result is.
        divides_result: Whether the sum divides the second product, rather than the exponentials.
        zeroes_empty_rows: Whether a row whose scores are all -inf gives zeros, rather than NaN.
        filters_weights: Whether the weights differ from the probabilities by more than rounding.
        selects_mask, adds_mask: The kinds of mask that `masks.py` finds in the scores.
    """

    permutation: graph.Shape
    divides_result: bool
    zeroes_empty_rows: bool
    filters_weights: bool
    selects_mask: bool
    adds_mask: bool

    @classmethod
    def of(cls, op: Operation) -> Self:
        """Those of the composite, or of the op that stands for it in linalg form."""
        entries = op.attributes["composite_attributes"]
        flags = (flag.name in entries for flag in fields(cls)[1:])
        return cls(tuple(entries["permutation"]), *flags)

    def attribute(self) -> Attribute:
        flags = {name: ir.UnitAttr.get() for name, value in vars(self).items() if value is True}
        return ir.DictAttr.get({"permutation": graph.array_attribute(self.permutation), **flags})


def mark(value: Value, role: Role) -> None:
    attributes = value.owner.attributes
    known = list(attributes[ROLE]) if ROLE in attributes else []
    attributes[ROLE] = ir.ArrayAttr.get([*known, ir.StringAttr.get(role.value)])


def roles(function: Operation) -> dict[Role, Value]:
    marked = (op for op in graph.operations(graph.body(function)) if ROLE in op.attributes)
    return {Role(role.value): op.result for op in marked for role in op.attributes[ROLE]}


def instructions(op: Operation) -> int:
    """About how many scalar instructions the composite takes."""
    queries, keys, values = (graph.shape(x) for x in list(op.operands)[:3])
    scores = math.prod(queries[:-1]) * keys[-2]
    return scores * (queries[-1] + values[-1] + _SOFTMAX_INSTRUCTIONS)
