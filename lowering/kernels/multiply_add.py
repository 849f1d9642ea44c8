"""One step of a contraction."""

from hloom.dialect import native
from hloom.dialect.bindings import Operation, llvm
from hloom.dialect.native import Var
from hloom.dialect.target import Target
from hloom.lowering.to_linalg.contractions import PAIRED, sum_of_pair


def multiply_add(generic: Operation, a: Var, b: Var, total: Var, target: Target) -> Var:
    if PAIRED in generic.attributes:
        return total + _paired_products(a, b)
    return native.fma(a, b, total) if target.has_fma and total.is_float else total + a * b


def _paired_products(a: Var, b: Var) -> Var:
    """In this form LLVM finds the CPU's instruction for it, such as `vpmaddwd` or `vpdpwssd`."""
    if a.lanes is None or a.lanes & (a.lanes - 1):
        return sum_of_pair(a, b)
    halves = native.vector_of(native.int_type(16), 2 * a.lanes)
    x, y = (Var(llvm.bitcast(halves, words.value)).resize(32) for words in (a, b))
    products = x * y
    even, odd = (products.shuffle(range(first, 2 * a.lanes, 2)) for first in range(2))
    return even + odd
