"""What must be known about a module's text, or changed in it, before the bindings touch it."""

import re

import numpy as np

from hloom.dialect.bindings import Module
from hloom.dialect.errors import CompileError

_STRING = rb'"[^"\\\n]*+(?:\\.[^"\\\n]*+)*+"'
# A string or a comment.
PROSE = _STRING + rb"|//[^\n]*+"
_PROSE_OR_ARROW = re.compile(PROSE + rb"|->")
_LOCATION_TOKEN = re.compile(PROSE + rb"|(?:#\w+\s*=\s*)?(?<![\w@%.$])loc\(|[()]")
_NOT_BRACKETS = bytes(set(range(256)) - set(b"([{<>}])"))
_HINTS = b"sharding_constraint|reshard|propagation_barrier"
_SHARDY_DECLARATION = re.compile(rb"^[ \t]*sdy\.(?:mesh|sharding_group) .*", re.MULTILINE)
_SHARDY_HINT = re.compile(rb"(?<== )sdy\.(?:%s) (%%[\w#.$-]+) .*?(?= : tensor<)" % _HINTS)
_HLO_START = re.compile(rb"(?:\s|//[^\n]*+|/\*.*?\*/)*+(?:HloModule|ENTRY)\s", re.DOTALL)
_XLA_OP = re.compile(rb'=\s*"?(?:mhlo|sdy(?!\.(?:%s) ))\.[\w.]+(?:"\s*\(|[\s(<])' % _HINTS)
_FOREIGN_OP = re.compile(rb'^ *(?:%[^"=\n]*= )?("[^"\n]*\\[89A-F][^"\n]*")\(', re.MULTILINE)


def is_hlo(text: bytes) -> bool:
    return bool(_HLO_START.match(text))


def has_xla_ops(text: bytes) -> bool:
    """Whether there is an op outside comments that takes XLA's own dialects to read.

    Attributes named `mhlo.*` are everywhere.
    """
    starts = (found.start() for found in _XLA_OP.finditer(text))
    return any(b"//" not in text[text.rfind(b"\n", 0, start) + 1 : start] for start in starts)


def without_shardy(text: bytes) -> bytes:
    """Drop the hints of the `sdy` dialect, which the bindings cannot parse. No line moves."""
    if b"sdy." not in text:
        return text
    return _SHARDY_HINT.sub(rb"stablehlo.convert \1", _SHARDY_DECLARATION.sub(b"", text))


def nesting(text: bytes) -> int:
    brackets = _PROSE_OR_ARROW.sub(b"", text).translate(None, _NOT_BRACKETS)
    opens = np.isin(np.frombuffer(brackets, np.uint8), list(b"([{<"))
    return int(np.cumsum(np.where(opens, 1, -1)).max(initial=0))


def without_locations(data: bytes) -> bytes:
    """Blank out each `loc(...)`. Nothing else moves."""
    text = bytearray(data)
    depth = start = 0
    for token in _LOCATION_TOKEN.finditer(data):
        if not depth and token[0].endswith(b"loc(") and not token[0].startswith(b"//"):
            depth, start = 1, token.start()
        elif depth and token[0] in (b"(", b")"):
            depth += 1 if token[0] == b"(" else -1
            if not depth:
                text[start : token.end()] = re.sub(rb".", b" ", text[start : token.end()])
    return bytes(text)


def check_op_names(module: Module) -> None:
    """The bindings end the process when they are asked for an op's name that is not UTF-8."""
    text = module.operation.get_asm(binary=True, large_elements_limit=0, assume_verified=True)
    if found := _FOREIGN_OP.search(text):
        raise CompileError(f"-: the name of the op {found[1].decode()} is not ASCII")
