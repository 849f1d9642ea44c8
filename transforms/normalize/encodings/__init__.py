"""Element types that are codes for numbers of a type that the CPU has: quantised and sub-byte.

A tensor of one becomes a tensor of its codes, which data movement and control flow pass on as they
are. An op that computes decodes its operands, and encodes its results.
"""

from hloom.transforms.normalize.encodings.quantized import expand_quantized, is_quantized
from hloom.transforms.normalize.encodings.sub_byte import (
    DECLARED_TYPE,
    expand_sub_byte,
    is_sub_byte,
)

__all__ = ["DECLARED_TYPE", "expand_quantized", "expand_sub_byte", "is_quantized", "is_sub_byte"]
