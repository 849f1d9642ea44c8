"""Hints, and the custom calls by which JAX writes ops that StableHLO lacks."""

import re
from functools import partial

from hloom.dialect import graph, hlo
from hloom.dialect.bindings import Module, Operation, Value, func, ir
from hloom.dialect.errors import ShapeError, unsupported
from hloom.dialect.views import Window
from hloom.transforms.normalize.decompositions.top_k import first_sorted
from hloom.transforms.normalize.shapes.dynamic_ops import output_shape
from hloom.transforms.normalize.shapes.evaluation import Evaluator
from hloom.transforms.normalize.shapes.rules import rule, rule_key, shape_error

_APPROX_TOP_K = ("@ApproxTopK", "@stablehlo.dynamic_approx_top_k")
_REDUCE_WINDOW = "@stablehlo.dynamic_reduce_window"


def drop_meshes(module: Module) -> None:
    for op in graph.operations(module.body):
        if op.name == "sdy.mesh":
            op.erase()


def attach_computations(module: Module) -> None:
    """Give custom calls a region that calls their computation, so that inlining brings it in."""
    functions = {graph.symbol(function): function for function in graph.functions(module)}
    for op in graph.walk(module.operation):
        if op.name != "stablehlo.custom_call" or rule_key(op) not in (
            *_APPROX_TOP_K,
            _REDUCE_WINDOW,
        ):
            continue
        attributes = graph.attributes(op)
        callees = [symbol.value for symbol in attributes.pop("called_computations", ())]
        if len(callees) != 1 or callees[0] not in functions:
            raise unsupported(op, f"{rule_key(op)} needs one function in called_computations")
        type_ = functions[callees[0]].attributes["function_type"].value
        with ir.InsertionPoint(op), op.location:
            types = [result.type for result in op.results]
            new = ir.Operation.create(
                "hloom.custom_call", types, op.operands, attributes, regions=1
            )
            block = new.regions[0].blocks.append(*type_.inputs)
            with ir.InsertionPoint(block):
                call = func.CallOp(list(type_.results), callees[0], list(block.arguments))
                hlo.create("return", call.results, [])
        graph.replace(op, new.results)


def _computation(op: Operation, *arguments: Value) -> list[Value]:
    return graph.inline(graph.body(op), arguments)


@rule("@Sharding", "@LayoutConstraint", "@annotate_device_placement", "@xla.sdy.FuncResultSharding")
@rule("@MoveToHost", "@MoveToDevice")
@rule("sdy.sharding_constraint", "sdy.reshard", "sdy.propagation_barrier")
def identity(op: Operation, known: Evaluator) -> list[Value]:
    return list(op.operands)


@rule("sdy.sharding_group", "@xla.sdy.ShardingGroup", "@dce_sink")
def nothing(op: Operation, known: Evaluator) -> list[Value]:
    return []


@rule("@shape_assertion")
def shape_assertion(op: Operation, known: Evaluator) -> list[Value]:
    holds, *inputs = (known.required(op, operand)[0] for operand in op.operands)
    if not holds:
        texts = {str(position): str(value) for position, value in enumerate(inputs)}
        message = op.attributes["error_message"].value
        raise ShapeError(re.sub(r"\{(\d+)\}", lambda field: texts.get(field[1], field[0]), message))
    return []


@rule("@mhlo.topk", "@stablehlo.dynamic_top_k", "@TopK")
def top_k(op: Operation, known: Evaluator) -> list[Value]:
    x, *rest = op.operands
    options = op.attributes["mhlo.attributes"] if rule_key(op) == "@mhlo.topk" else {}
    if rest:
        k = known.required(op, rest[0])[0]
    else:
        k = options["k"].value if "k" in options else graph.shape(op.results[0])[-1]
    if not graph.rank(x) or not 0 <= k <= graph.shape(x)[-1]:
        raise shape_error(op, f"cannot take the top {k} of {x.type}")
    if "largest" in options and not options["largest"].value:
        return first_sorted(x, k, "LT")
    attributes = {"k": graph.i64_attribute(k)}
    return list(ir.Operation.create("chlo.top_k", None, [x], attributes, infer_type=True).results)


@rule(*_APPROX_TOP_K)
def approx_top_k(op: Operation, known: Evaluator) -> list[Value]:
    """The exact answer, which meets any recall target."""
    inputs = list(op.operands)[: len(op.results)]
    dimension = op.attributes["mhlo.backend_config"]["reduction_dim"].value
    if shape_operands := graph.integers(op, "indices_of_shape_operands"):
        count = output_shape(op, known, op.operands[shape_operands[0]])[dimension]
    elif (count := graph.shape(op.results[0])[dimension]) < 0:
        count = op.attributes["mhlo.backend_config"]["top_k"].value
    ordered = hlo.sort(inputs, dimension, partial(_computation, op))
    return [hlo.slice_in_dim(x, dimension, 0, count) for x in ordered]


@rule(_REDUCE_WINDOW)
def dynamic_reduce_window(op: Operation, known: Evaluator) -> list[Value]:
    count, operands = len(op.results), list(op.operands)
    sizes, strides, base, dilations, padding = (
        known.required(op, x) for x in operands[2 * count :]
    )
    if min((*sizes, *strides, *base, *dilations), default=1) < 1:
        raise shape_error(op, "needs positive window dimensions, strides and dilations")
    pairs = tuple(zip(padding[::2], padding[1::2], strict=True))
    window = Window(sizes, strides, pairs, base, dilations)
    inputs, inits = operands[:count], operands[count : 2 * count]
    return hlo.reduce_window(inputs, inits, window, partial(_computation, op))


@rule("@stablehlo.dynamic_rng_bit_generator")
def dynamic_rng_bit_generator(op: Operation, known: Evaluator) -> list[Value]:
    state, shape = op.operands
    types = [state.type, graph.dtype(op.results[1]).tensor(output_shape(op, known, shape, 1))]
    attributes = {"rng_algorithm": op.attributes["rng_algorithm"]}
    return list(hlo.create("rng_bit_generator", [state], types, attributes).results)
