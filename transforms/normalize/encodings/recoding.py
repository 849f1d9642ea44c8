"""The walk that replaces a kind of encoded type, whichever it is."""

from collections.abc import Callable, Sequence
from typing import Protocol

from hloom.dialect import constants, graph, hlo, imports, traits
from hloom.dialect.bindings import Operation, Type, Value, ir
from hloom.dialect.dtypes import DType
from hloom.dialect.errors import unsupported
from hloom.transforms.normalize.expression import Expr


class Encoding(Protocol):
    @property
    def code(self) -> DType:
        """The type in which an element is stored."""

    @property
    def number(self) -> DType:
        """The type in which an op computes an element."""

    def decode(self, codes: Expr) -> Expr: ...

    def encode(self, numbers: Expr) -> Expr:
        """The codes of what `convert` makes of `numbers`, which may be of any real type."""


Encodings = Sequence[Encoding | None]
# Builds the codes of an op's one result in a way of its own, or returns None.
Special = Callable[[Operation, Encodings], Expr | None]

_CONVERSIONS = ("stablehlo.convert", "stablehlo.uniform_dequantize", "stablehlo.uniform_quantize")
# These keep the meaning of each code even where the type changes.
_KEEP_CODES = {
    f"stablehlo.{name}" for name in ("bitcast_convert", "broadcast_in_dim", "reshape", "transpose")
} | {"func.return", "stablehlo.return", traits.BARRIER}
_MOVE_CODES = traits.DATA_MOVEMENT | {"stablehlo.select"}
_INDICES = {
    "stablehlo.dynamic_slice": slice(1, None),
    "stablehlo.dynamic_update_slice": slice(2, None),
    "stablehlo.gather": slice(1, None),
}


def recode(
    function: Operation,
    encoding_of: Callable[[Operation, Type], Encoding | None],
    special: Special = lambda op, encodings: None,
) -> None:
    """Leave no value in `function` whose type has an encoding."""
    work, typed = [], []
    for op in graph.walk(function):
        operands = [encoding_of(op, x.type) for x in op.operands]
        results = [encoding_of(op, x.type) for x in op.results]
        if any(operands) or any(results):
            work.append((op, operands, results))
        arguments = (x for block in graph.blocks(op) for x in block.arguments)
        typed += [(x, encoding_of(op, x.type)) for x in (*op.results, *arguments)]
    for value, encoding in typed:
        if encoding:
            value.set_type(encoding.code.tensor(graph.shape(value)))
    for op, operands, results in work:
        with ir.InsertionPoint(op), op.location:
            if (codes := special(op, [*operands, *results])) is not None:
                graph.replace(op, [codes.value])
            elif not _passes_codes_on(op, operands, results):
                graph.replace(op, _computed(op, operands, results))
    graph.update_function_type(function)


def _passes_codes_on(op: Operation, operands: Encodings, results: Encodings) -> bool:
    """If so, `op` stays, with its indices decoded. The ops of a region are recoded one by one."""
    indices = range(len(operands))[_INDICES.get(op.name, slice(0))]
    if op.name == "stablehlo.scatter":
        indices = range(len(results), len(results) + 1)
    if op.name in _MOVE_CODES:
        data = (encoding for i, encoding in enumerate(operands) if i not in indices)
        if any(encoding and encoding != results[0] for encoding in data):
            return False
    elif op.name not in _KEEP_CODES and not len(op.regions) and not _is_laid_out(op):
        return False
    for i in indices:
        op.operands[i] = _decoded(op.operands[i], operands[i])
    return True


def _is_laid_out(op: Operation) -> bool:
    """Such an import has recorded its types, and its function takes a byte for each element."""
    return imports.is_import(op) and not isinstance(op.attributes[imports.IMPORT], ir.UnitAttr)


def _computed(op: Operation, operands: Encodings, results: Encodings) -> list[Value]:
    if op.name == "stablehlo.constant":
        return [_constant(op)]
    if op.name == "stablehlo.custom_call":
        target = op.attributes["call_target_name"].value
        raise unsupported(op, f"@{target} cannot take or give a quantised type")
    numbers = list(map(_decoded, op.operands, operands))
    if op.name not in _CONVERSIONS:
        types = [
            encoding.number.tensor(graph.shape(x)) if encoding else x.type
            for x, encoding in zip(op.results, results, strict=True)
        ]
        numbers = list(ir.Operation.create(op.name, types, numbers, graph.attributes(op)).results)
    return [
        encoding.encode(Expr(x)).value if encoding else hlo.convert(x, graph.dtype(result))
        for x, result, encoding in zip(numbers, op.results, results, strict=True)
    ]


def _constant(op: Operation) -> Value:
    """The attribute holds the codes already, in as many bytes."""
    if (splat := constants.read_splat(op)) is not None:
        return hlo.full_like(op.result, splat)
    return hlo.constant(constants.read(op))


def _decoded(value: Value, encoding: Encoding | None) -> Value:
    return encoding.decode(Expr(value)).value if encoding else value
