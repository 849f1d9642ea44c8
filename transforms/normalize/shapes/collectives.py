"""Collectives, where the one device is alone in its group."""

import numpy as np

from hloom.dialect import graph, hlo
from hloom.dialect.bindings import Operation, Value, ir
from hloom.dialect.dtypes import U32
from hloom.dialect.errors import unsupported
from hloom.transforms.normalize.shapes.evaluation import Evaluator
from hloom.transforms.normalize.shapes.rules import rule

_WITHIN_GROUPS = """
    all_gather all_reduce all_to_all collective_broadcast collective_reduce cross-replica-sum
    reduce_scatter"""


@rule("stablehlo.partition_id", "stablehlo.replica_id")
def only_device(op: Operation, known: Evaluator) -> Value:
    return hlo.full((), 0, U32)


@rule(*(f"stablehlo.{name}" for name in _WITHIN_GROUPS.split()))
def within_group_of_one(op: Operation, known: Evaluator) -> list[Value]:
    """A reducer is never applied, but may promote the element type."""
    _require_one_device(op, "replica_groups")
    return [hlo.convert(x, graph.dtype(y)) for x, y in zip(op.operands, op.results, strict=False)]


@rule("stablehlo.collective_permute")
def collective_permute(op: Operation, known: Evaluator) -> Value:
    """A device to which nothing is sent gets zeros."""
    _require_one_device(op, "source_target_pairs")
    (x,) = op.operands
    return x if len(op.attributes["source_target_pairs"]) else hlo.full_like(x, 0)


@rule("@SPMDFullToShardShape", "@SPMDShardToFullShape")
def whole_shard(op: Operation, known: Evaluator) -> list[Value]:
    _require_one_device(op)
    return list(op.operands)


def _require_one_device(op: Operation, groups: str | None = None) -> None:
    module = graph.outermost(op)
    keys = (key for key in ("mhlo.num_partitions", "mhlo.num_replicas") if key in module.attributes)
    counts = [graph.integer(module, key) for key in keys]
    if groups is not None and isinstance(ids := op.attributes[groups], ir.DenseIntElementsAttr):
        # An id of -1 pads a short group.
        counts.append(int(np.max([ids[i] for i in range(len(ids))], initial=0)) + 1)
    # Groups that are axes of a mesh name no device, so then the module must say how many it has.
    if max(counts, default=1 if groups is None else 2) > 1:
        raise unsupported(op, "is supported only in a program for one device")
