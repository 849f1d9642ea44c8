"""Replaces the ops of XLA's own dialects, MHLO and `sdy`, that have no twin in StableHLO.

The IR here belongs to jaxlib's bindings, not to hloom's.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from jaxlib.mlir import ir as jax_ir
from jaxlib.mlir.dialects import stablehlo as jax_stablehlo

from hloom.dialect import views
from hloom.dialect.errors import UnsupportedError, location_position

ir: Any = jax_ir
stablehlo: Any = jax_stablehlo


def replace_all(module: Any, name: str) -> bool:
    """Returns whether MHLO ops remain. XLA's own conversion takes all of those."""
    ops = list(_walk(module.operation))
    meshes = " ".join(str(op.attributes["mesh"]) for op in ops if op.name == "sdy.mesh")
    has_one_device = set(re.findall(r'"=(\d+)', meshes)) <= {"1"}
    for op in ops:
        if op.name in _ON_ONE_DEVICE and not has_one_device:
            place = re.sub("^(-|unknown location)", lambda _: name, location_position(op.location))
            raise UnsupportedError(f"{place}: {op.name} is supported only on a mesh of one device")
        if replacement := _REPLACEMENTS.get(op.name) or _ON_ONE_DEVICE.get(op.name):
            with ir.InsertionPoint(op), op.location:
                values = replacement(op)
            for result, value in zip(op.results, values, strict=True):
                result.replace_all_uses_with(value)
            op.erase()
    return any(op.name.startswith("mhlo.") for op in _walk(module.operation))


def _walk(op: Any) -> Iterator[Any]:
    """Each op after those inside it."""
    for region in op.regions:
        for block in region.blocks:
            for inner in block.operations:
                yield from _walk(inner.operation)
    yield op


def _attributes(op: Any) -> dict[str, Any]:
    return {key: op.attributes[key] for key in op.attributes}


def _forward(op: Any) -> Sequence[Any]:
    return list(op.operands)[: len(op.results)]


def _inline(op: Any) -> Sequence[Any]:
    block = op.regions[0].blocks[0]
    for argument, operand in zip(block.arguments, op.operands, strict=True):
        argument.replace_all_uses_with(operand)
    *inside, terminator = list(block.operations)
    for inner in inside:
        inner.move_before(op)
    return list(terminator.operands)


def _custom_call(op: Any) -> Sequence[Any]:
    """The form in which XLA itself exports such ops, and which normalisation reads."""
    attributes = {
        "call_target_name": ir.StringAttr.get(op.name),
        "mhlo.attributes": ir.DictAttr.get(
            {key: x for key, x in _attributes(op).items() if "." not in key and key != "xla_shape"}
        ),
    }
    types, operands = list(op.results.types), list(op.operands)
    return list(ir.Operation.create("stablehlo.custom_call", types, operands, attributes).results)


def _renamed(op: Any, name: str, attributes: dict[str, Any]) -> Sequence[Any]:
    types, operands = list(op.results.types), list(op.operands)
    new = ir.Operation.create(name, types, operands, attributes, regions=len(op.regions))
    for old, region in zip(op.regions, new.regions, strict=True):
        old.blocks[0].append_to(region)
    return list(new.results)


def _constant(op: Any) -> Sequence[Any]:
    try:
        return _renamed(op, "stablehlo.constant", {"value": op.attributes["value"]})
    except TypeError:
        # The bindings cannot hand over complex elements, but they can print and parse them.
        text = op.get_asm(print_generic_op_form=True, use_local_scope=True)
        value = text[text.index("<{value = ") : text.index("}>")]
        new = ir.Operation.parse(f'"stablehlo.constant"() {value}}}> : () -> {op.result.type}')
        ir.InsertionPoint.current.insert(new)
        return list(new.results)


def _ragged_dot(op: Any) -> Sequence[Any]:
    """MHLO nests the numbers of a plain dot, where CHLO lists them with the rest."""
    key = "ragged_dot_dimension_numbers"
    fields = ", ".join(re.findall(r"\w+ = \[[\d, ]*\]", str(op.attributes[key])))
    return _renamed(op, "chlo.ragged_dot", {key: ir.Attribute.parse(f"#chlo.ragged_dot<{fields}>")})


def _async_done(op: Any) -> Sequence[Any]:
    """Call the computation where it starts, and leave the chain of ops between unused."""
    chain = [op.operands[0].owner.operation]
    while chain[-1].name == "mhlo.async_update":
        chain.append(chain[-1].operands[0].owner.operation)
    start = chain[-1]
    callee = {"callee": start.attributes["called_computation"]}
    with ir.InsertionPoint(start):
        call = ir.Operation.create(
            "func.call", list(op.results.types), list(start.operands), callee
        )
        op.operands[0] = stablehlo.create_token()
    for link in chain:
        link.erase()
    return list(call.results)


def _bitcast(op: Any) -> Sequence[Any]:
    """The same bytes under another shape, layout and element type."""
    (operand,), type_ = op.operands, op.result.type

    def major_first(key: str, rank: int) -> list[int]:
        if key not in op.attributes:
            return list(range(rank))
        return [op.attributes[key][i] for i in reversed(range(rank))]

    source = major_first("source_layout", operand.type.rank)
    target = major_first("result_layout", type_.rank)
    x = stablehlo.transpose(operand, ir.DenseI64ArrayAttr.get(source))
    stored = [type_.shape[d] for d in target]
    x = stablehlo.reshape(ir.RankedTensorType.get(stored, x.type.element_type), x)
    if x.type.element_type != type_.element_type:
        x = stablehlo.bitcast_convert(ir.RankedTensorType.get(stored, type_.element_type), x)
    return [stablehlo.transpose(x, ir.DenseI64ArrayAttr.get(views.inverse(target)))]


def _each(dialect: str, names: str, replacement: Callable[[Any], Sequence[Any]]) -> dict[str, Any]:
    return {f"{dialect}.{name}": replacement for name in names.split()}


_REPLACEMENTS: dict[str, Callable[[Any], Sequence[Any]]] = {
    **_each("mhlo", "add_dependency copy domain trace", _forward),
    **_each("mhlo", "acos acosh asin asinh atanh cosh erf mulhi sinh topk", _custom_call),
    **_each("mhlo", "stochastic_convert xla.rng_get_and_update_state", _custom_call),
    "mhlo.async_done": _async_done,
    "mhlo.bitcast": _bitcast,
    "mhlo.fusion": _inline,
    "mhlo.ragged_dot": _ragged_dot,
    "mhlo.scan": lambda op: _renamed(op, "chlo.scan", _attributes(op)),
    "sdy.constant": _constant,
    "sdy.named_computation": _inline,
    **_each("sdy", "all_gather all_slice all_to_all collective_permute", _forward),
    **_each("sdy", "data_flow_edge func_data_flow_edge", _forward),
}
# With more devices, these see only a part of their operands.
_ON_ONE_DEVICE: dict[str, Callable[[Any], Sequence[Any]]] = {
    "sdy.manual_computation": _inline,
    **_each(
        "sdy", "all_reduce reduce_scatter replicated_to_unreduced sharded_to_unreduced", _forward
    ),
}
