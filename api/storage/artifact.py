"""A module as a StableHLO portable artifact that compiles to the same program."""

import ctypes
from typing import Any

from hloom.compiler import entry as entries
from hloom.dialect import callbacks, capi, constants, dtypes, graph, hlo, traits
from hloom.dialect.bindings import Attribute, Module, Operation, Type, func, ir, stablehlo
from hloom.dialect.context import new_context, run_upstream
from hloom.dialect.errors import CompileError, location_position
from hloom.source import Source
from hloom.transforms.normalize.chlo import is_chlo_function, legalize_chlo
from hloom.transforms.normalize.scalar_ops import legalize_scalar_ops
from hloom.transforms.normalize.shapes.custom_calls import drop_meshes

_CONSTANTS = ("arith.constant", "chlo.constant", "stablehlo.constant")
_SCAN = "chlo.scan"

_is_inherent = capi.quick(
    "mlirOperationHasInherentAttributeByName", ctypes.c_bool, capi.HANDLE, *capi.TEXT
)


def serialize(source: Source, entry: str) -> bytes:
    """The function `entry` and those that it reaches, with no op of another dialect."""
    faults: list[str] = []

    def record(diagnostic: Any) -> None:
        # The message goes on to print the op, which may be a huge constant.
        cause = diagnostic.message.partition(" that was explicitly marked")[0]
        faults.append(f"{location_position(diagnostic.location)}: {cause}")

    with new_context(), source.reporting():
        module = source.parse()
        entries.select(module, entry)
        drop_meshes(module)
        run_upstream(module.operation, "symbol-dce")
        for op in graph.walk(module.operation):
            _drop_hints(op)
            if op.name in _CONSTANTS and constants.is_resource(op):
                _inline_resource(op)
        _wrap_chlo(module)
        legalize_chlo(module)
        legalize_scalar_ops(module)
        with callbacks.diagnostics(record):
            try:
                version = stablehlo.get_current_version()
                return bytes(stablehlo.serialize_portable_artifact(module, version, False))
            except ValueError as error:
                raise CompileError(faults[0] if faults else str(error)) from None


def _drop_hints(op: Operation) -> None:
    """Remove what other tools have attached and an artifact cannot hold, such as shardings."""
    for name, attribute in graph.attributes(op).items():
        if op.name == "func.func" and name in ("arg_attrs", "res_attrs"):
            kept = [{a.name: a.attr for a in each if _is_portable(a.attr)} for each in attribute]
            op.attributes[name] = ir.ArrayAttr.get([ir.DictAttr.get(each) for each in kept])
        elif not _is_portable(attribute):
            key = name.encode()
            if not _is_inherent(capi.handle(op), key, len(key)):
                del op.attributes[name]


def _is_portable(attribute: Attribute) -> bool:
    if isinstance(attribute, ir.DictAttr):
        return all(_is_portable(named.attr) for named in attribute)
    if isinstance(attribute, ir.ArrayAttr):
        return all(map(_is_portable, attribute))
    if isinstance(attribute, ir.BoolAttr | ir.FlatSymbolRefAttr | ir.StringAttr):
        return True
    if stablehlo.ResultAccuracyAttr.isinstance(attribute):
        return True
    if isinstance(attribute, ir.DenseElementsAttr):
        return _is_known_tensor(attribute.type)
    if isinstance(attribute, ir.TypeAttr) and isinstance(attribute.value, ir.FunctionType):
        return all(map(_is_known_tensor, [*attribute.value.inputs, *attribute.value.results]))
    is_number = isinstance(attribute, ir.FloatAttr | ir.IntegerAttr)
    return is_number and str(attribute.type) in dtypes.ALL


def _is_known_tensor(type_: Type) -> bool:
    return isinstance(type_, ir.RankedTensorType) and str(type_.element_type) in dtypes.ALL


def _inline_resource(op: Operation) -> None:
    type_ = op.result.type
    if not _is_known_tensor(type_):
        return
    value = constants.attribute(constants.read(op))
    with ir.InsertionPoint(op), op.location:
        graph.replace(op, hlo.create("constant", [], [type_], {"value": value}).results)


def _wrap_chlo(module: Module) -> None:
    """Turn the common CHLO ops into composites, as `jax.export` does. Normalisation undoes it."""
    ops = [op for op in graph.walk(module.operation) if _has_composite(op)]
    taken = {graph.symbol(function) for function in graph.functions(module)}
    decompositions = ir.Module.create()
    names: dict[object, str] = {}
    for op in ops:
        inputs, outputs = ([value.type for value in values] for values in (op.operands, op.results))
        is_scan = op.name == _SCAN
        attributes = ir.DictAttr.get({} if is_scan else graph.attributes(op))
        key = len(names) if is_scan else (op.name, attributes, *inputs)
        with op.location:
            if key not in names:
                names[key] = f"{op.name}.{len(names)}"
                while names[key] in taken:
                    names[key] += "_"
                with ir.InsertionPoint(decompositions.body):
                    block = graph.body(graph.new_function(names[key], inputs, outputs, {}))
                with ir.InsertionPoint(block):
                    copy = graph.clone(op, dict(zip(op.operands, block.arguments, strict=True)))
                    func.ReturnOp(list(copy.results))
            fields = {
                "name": ir.StringAttr.get(op.name),
                "composite_attributes": attributes,
                "decomposition": ir.FlatSymbolRefAttr.get(names[key]),
            }
            with ir.InsertionPoint(op):
                composite = hlo.create("composite", list(op.operands), outputs, fields)
        graph.replace(op, composite.results)
    for function in graph.functions(decompositions):
        module.body.append(function)


def _has_composite(op: Operation) -> bool:
    if not op.name.startswith("chlo."):
        return False
    if op.name == _SCAN:
        return True  # It would not verify with versioned ops in its body.
    return is_chlo_function(op, op.name) or traits.is_top_k(op)
