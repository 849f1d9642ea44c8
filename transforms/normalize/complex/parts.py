"""Taking complex values apart, and building an op again on the parts."""

from collections.abc import Iterable, Sequence

from hloom.dialect import dtypes, graph, hlo
from hloom.dialect.bindings import Operation, Type, Value, ir
from hloom.transforms.normalize.complex.arithmetic import Complex
from hloom.transforms.normalize.expression import Expr


def is_complex(value: Value) -> bool:
    type_ = value.type
    return isinstance(type_, ir.RankedTensorType) and isinstance(type_.element_type, ir.ComplexType)


def parts(value: Value) -> list[Value]:
    """The real and imaginary parts of a complex value. Any other value is its own one part."""
    if not is_complex(value):
        return [value]
    op = graph.producer(value, "stablehlo.complex")
    return [hlo.real(value), hlo.imag(value)] if op is None else list(op.operands)


def all_parts(values: Iterable[Value]) -> list[Value]:
    return [part for value in values for part in parts(value)]


def part_types(value: Value) -> list[Type]:
    if not is_complex(value):
        return [value.type]
    return [graph.dtype(value).part.tensor(graph.shape(value))] * 2


def as_complex(value: Value) -> Complex:
    return Complex(*map(Expr, parts(value)))


def as_value(result: Complex | Expr) -> Value:
    if isinstance(result, Expr):
        return result.value
    return hlo.complex_(result.re.value, result.im.value)


def join(flat: Iterable[Value], like: Iterable[Value]) -> list[Value]:
    """The inverse of `all_parts(like)`."""
    rest = iter(flat)
    return [hlo.complex_(next(rest), next(rest)) if is_complex(x) else next(rest) for x in like]


def has_known_type(value: Value) -> bool:
    type_ = value.type
    is_static = isinstance(type_, ir.RankedTensorType) and type_.has_static_shape
    return is_static and str(type_.element_type) in dtypes.ALL


def rebuild(op: Operation, operands: Sequence[Value], results: Sequence[Type]) -> Operation:
    """An op with the name and attributes of `op`. Its regions are empty."""
    attributes = {name: op.attributes[name] for name in op.attributes}
    regions = len(op.regions)
    return ir.Operation.create(op.name, list(results), list(operands), attributes, regions=regions)
