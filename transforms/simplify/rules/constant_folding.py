"""Ops on constants become constants, unless that would cost much memory or compile time."""

from typing import Any

import numpy as np

from hloom.dialect import constants, evaluation, extents, folding, graph, hlo, traits
from hloom.dialect import patterns as m
from hloom.dialect.bindings import Operation, Value
from hloom.dialect.constants import Array
from hloom.transforms.simplify.definition import Exactness, rule

# A context keeps every constant that it has ever held, each link of a folded chain among them.
_MAX_ELEMENTS = 4096
# A copy of weights pays off at every call, but this many take a good part of a second.
_MAX_REARRANGED_ELEMENTS = 1 << 24

constant = m.constant()


def _constant_operands(op: Operation) -> list[Operation] | None:
    found = []
    for operand in op.operands:
        source = graph.producer(operand, "stablehlo.constant")
        if source is None or not constants.is_dense(source):
            return None
        found.append(source)
    return found


def _materialize(array: Array, like: Value) -> Value:
    if array.size == 1:
        return hlo.full_like(like, array.reshape(()))
    return hlo.constant(array.reshape(graph.shape(like)))


@rule(
    m.op(evaluation.ELEMENTWISE | {"stablehlo.composite"}, constant, ...), exactness=Exactness.EXACT
)
def fold_elementwise(root: Operation) -> Value | None:
    sources = _constant_operands(root)
    if sources is None or not traits.is_elementwise(root) or not graph.size(root.result):
        return None
    arrays = []
    for source in sources:
        splat = constants.read_splat(source)
        if splat is None and graph.size(source.result) > _MAX_ELEMENTS:
            return None
        arrays.append((constants.read(source) if splat is None else splat).reshape(-1))
    result = evaluation.elementwise(root, np.broadcast_arrays(*arrays))
    return None if result is None else _materialize(result, root.result)


# How many of its first operands an op takes elements from. None stands for all.
_DATA_OPERANDS = {
    extents.JOIN: None,
    "stablehlo.concatenate": None,
    "stablehlo.dynamic_update_slice": 2,
    "stablehlo.pad": 2,
}


@rule(m.op(traits.DATA_MOVEMENT, constant & m.scalar("element"), ...), exactness=Exactness.EXACT)
def fold_moved_splat(element: Any, root: Operation) -> Value | None:
    for operand in list(root.operands)[1 : _DATA_OPERANDS.get(root.name, 1)]:
        other = folding.splat_element(operand)
        if other is None or other.tobytes() != element.tobytes():
            return None
    return hlo.full_like(root.result, element)


_sole_constant = constant.where(m.has_one_use).as_op("source")


@rule(m.transpose(_sole_constant) | m.reshape(_sole_constant), exactness=Exactness.EXACT)
def fold_rearranged_weights(source: Operation, root: Operation) -> Value | None:
    size = graph.size(root.result)
    if not 0 < size <= _MAX_REARRANGED_ELEMENTS:
        return None
    if not constants.is_dense(source) or constants.is_splat(source):
        return None
    return _moved(root, [source])


@rule(m.op(traits.DATA_MOVEMENT - extents.OPS, constant, ...), exactness=Exactness.EXACT)
def fold_data_movement(root: Operation) -> Value | None:
    size = graph.size(root.result)
    if not 0 < size <= _MAX_ELEMENTS or (sources := _constant_operands(root)) is None:
        return None
    # A kernel reads a broadcast more cheaply than its copies, and other rules look for it.
    if root.name == "stablehlo.broadcast_in_dim" and size > graph.size(root.operands[0]):
        return None
    return _moved(root, sources)


def _moved(root: Operation, sources: list[Operation]) -> Value | None:
    array = evaluation.evaluate(root, [constants.read(source) for source in sources])
    return None if array is None else hlo.constant(array)
