"""Ops whose result is again a splat constant."""

from typing import Any

from hloom.dialect import hlo
from hloom.dialect import patterns as m
from hloom.dialect.bindings import Operation, Value
from hloom.transforms.simplify.definition import Exactness, rule

# Asking for the constant first keeps a long chain of other values from being traced at each link.
constant = m.constant()
# At the root, this is the element of the result: a convert has already been applied to it.
element = m.scalar("element")


@rule(m.broadcast_in_dim(constant) & element, exactness=Exactness.EXACT)
def broadcast_of_splat(element: Any, root: Operation) -> Value:
    return hlo.full_like(root.result, element)


@rule(m.reshape(constant) & element, exactness=Exactness.EXACT)
def reshape_of_splat(element: Any, root: Operation) -> Value:
    return hlo.full_like(root.result, element)


@rule(m.convert(constant) & element, exactness=Exactness.EXACT)
def convert_of_splat(element: Any, root: Operation) -> Value:
    return hlo.full_like(root.result, element)
