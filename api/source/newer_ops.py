"""Text with the ops that StableHLO has gained since the bindings' version.

Each is parsed as an older op of the same syntax with a mark on it, and then becomes a custom call
of its own name, which an artifact can hold and normalisation knows.
"""

import re

from hloom.dialect import graph, hlo
from hloom.dialect.bindings import Module, ir
from hloom.source import scanning

STAND_INS = {"exp2": "exponential", "fma": "clamp", "log2": "log"}

_MARK = "hloom.stands_for"
_OPERAND = rb"\s*%[\w#.$-]+\s*"
_NEWER_NAME = re.compile(rb"stablehlo\.(?P<name>%s)" % "|".join(STAND_INS).encode())
# The name, the operands and properties in either syntax, and the start of any attributes. Strings
# and comments match too, so that nothing in them does.
_NEWER_OP = re.compile(
    rb'(?P<quote>"?)%s' % _NEWER_NAME.pattern
    + rb"(?P<operands>(?P=quote)(?:\s*\()?%s(?:,%s)*+\)?\s*" % (_OPERAND, _OPERAND)
    + rb"(?:<\{[^{}]*\}>\s*)?)(?:\{\s*\}|(?P<attributes>\{))?"
    + rb"|%s" % scanning.PROSE
)


def parse(text: bytes) -> Module:
    if may_have_one := bool(_NEWER_NAME.search(text)):
        text = _NEWER_OP.sub(_stand_in, text)
    # MLIR prints a `dynamic_slice` of rank 0 in a form that it does not read.
    module = ir.Module.parse(text.replace(b", , sizes = []", b", sizes = []"))
    if not text.isascii() or b"\\" in text:
        scanning.check_op_names(module)
    for op in graph.walk(module.operation) if may_have_one else ():
        if _MARK in op.attributes:
            attributes = graph.attributes(op)
            attributes["call_target_name"] = attributes.pop(_MARK)
            with ir.InsertionPoint(op), op.location:
                call = hlo.create("custom_call", list(op.operands), [op.result.type], attributes)
            graph.replace(op, call.results)
    return module


def _stand_in(found: re.Match[bytes]) -> bytes:
    quote, name, operands, has_attributes = found.groups()
    if name is None:
        return found[0]
    mark = b'{%s = "stablehlo.%s"%s ' % (_MARK.encode(), name, b"," if has_attributes else b"}")
    return quote + b"stablehlo." + STAND_INS[name.decode()].encode() + operands + mark
