"""Constants whose elements are in a `dense_resource`."""

from hloom.dialect import constants, dtypes, hlo
from hloom.dialect.bindings import Operation, Value
from hloom.transforms.normalize.decompose import decomposition

# A larger one stays where it is: a context would keep both copies.
_MAX_INLINE_BYTES = 1 << 16


@decomposition("stablehlo.constant")
def inline_small_resource(op: Operation) -> Value | None:
    if not constants.is_resource(op) or str(op.result.type.element_type) not in dtypes.DTYPES:
        return None
    array = constants.read(op)
    return hlo.constant(array) if array.nbytes <= _MAX_INLINE_BYTES else None
