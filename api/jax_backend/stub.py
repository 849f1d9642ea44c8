"""The module that XLA gets: one FFI call, which carries an image.

It holds no address, so XLA may serialise it. The IR here belongs to jaxlib's bindings.
"""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from jaxlib.mlir import ir as jax_ir
from jaxlib.mlir.dialects import func as jax_func
from jaxlib.mlir.dialects import stablehlo as jax_stablehlo

from hloom.dialect import dtypes
from hloom.dialect.image import Image

ir: Any = jax_ir
func: Any = jax_func
stablehlo: Any = jax_stablehlo

TARGET = "hloom"
_TYPED_FFI = 4


def main_of(module: Any) -> Any:
    return ir.SymbolTable(module.operation)["main"]


def build(module: Any, image: Image, constants: Sequence[Any]) -> Any:
    """A module with the interface of `module`: its shardings, layouts and donation."""
    with module.context, ir.Location.unknown():
        stub, old = ir.Module.create(), main_of(module)
        with ir.InsertionPoint(stub.body):
            for op in module.body.operations:
                if op.operation.name == "sdy.mesh":
                    op.operation.clone()
            main = func.FuncOp("main", old.type)
        for source, copy in ((module.operation, stub.operation), (old, main)):
            for name in source.attributes:
                copy.attributes[name] = source.attributes[name]
        with ir.InsertionPoint(main.add_entry_block()):
            operands = [*map(_unpacked, main.arguments), *map(_constant, constants)]
            results = _call(image, operands, list(map(_unpacked_type, old.type.results)))
            func.ReturnOp(list(map(_packed, results, old.type.results)))
    return stub


def _call(image: Image, operands: Sequence[Any], types: Sequence[Any]) -> Any:
    # XLA takes a pair only of one type. For any other, `execute` copies the argument.
    aliases = [
        stablehlo.OutputOperandAlias.get([result] * (len(types) > 1), argument, [])
        for result, argument in image.aliases
        if types[result] == operands[argument].type and isinstance(types[result], ir.ShapedType)
    ]
    return stablehlo.CustomCallOp(
        types,
        operands,
        TARGET,
        has_side_effect=ir.BoolAttr.get(True),
        api_version=ir.IntegerAttr.get(ir.IntegerType.get_signless(32), _TYPED_FFI),
        backend_config=ir.DictAttr.get({"image": ir.StringAttr.get(image.to_bytes())}),
        operand_layouts=_row_major(operand.type for operand in operands),
        result_layouts=_row_major(types),
        output_operand_aliases=ir.ArrayAttr.get(aliases),
    ).results


def _row_major(types: Iterable[Any]) -> Any:
    """Without these, the call gets whatever layouts the user has asked of `jax.jit`."""
    ranks, index = [getattr(type_, "rank", 0) for type_ in types], ir.IndexType.get()
    layouts = {
        rank: ir.DenseIntElementsAttr.get(np.arange(rank - 1, -1, -1), type=index)
        for rank in set(ranks)
    }
    return ir.ArrayAttr.get([layouts[rank] for rank in ranks])


def _constant(array: Any) -> Any:
    data = np.ascontiguousarray(array).reshape(-1).view(np.uint8)
    return stablehlo.constant(ir.DenseElementsAttr.get(data))


# XLA packs the elements that are smaller than a byte, and an image gives each a byte of its own.


def _packed_bits(type_: Any) -> int | None:
    dtype = dtypes.SUB_BYTE.get(str(getattr(type_, "element_type", "")))
    return None if dtype is None else dtype.bits


def _unsigned(type_: Any, bits: int) -> Any:
    return ir.RankedTensorType.get(type_.shape, ir.IntegerType.get_unsigned(bits))


def _unpacked_type(type_: Any) -> Any:
    return _unsigned(type_, 8) if _packed_bits(type_) else type_


def _unpacked(x: Any) -> Any:
    if (bits := _packed_bits(x.type)) is None:
        return x
    codes = stablehlo.bitcast_convert(_unsigned(x.type, bits), x)
    return stablehlo.convert(_unsigned(x.type, 8), codes)


def _packed(x: Any, type_: Any) -> Any:
    if (bits := _packed_bits(type_)) is None:
        return x
    return stablehlo.bitcast_convert(type_, stablehlo.convert(_unsigned(type_, bits), x))
