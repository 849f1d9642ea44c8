"""Other spellings of `stablehlo.constant`."""

from hloom.dialect import constants, dtypes, graph, hlo
from hloom.dialect.bindings import Operation, Value, ir
from hloom.transforms.normalize.decompose import decomposition


@decomposition("arith.constant")
def tensor_constant(op: Operation) -> Value | None:
    type_ = op.result.type
    if not isinstance(type_, ir.RankedTensorType) or str(type_.element_type) not in dtypes.DTYPES:
        return None
    if not graph.dtype(op.result).is_complex:
        return hlo.create("constant", [], [type_], {"value": op.attributes["value"]}).result
    # The bindings cannot hand over a complex attribute, so it is built again.
    return hlo.constant(constants.read(op)) if constants.is_dense(op) else None
