"""Random reducers of several ops, which are associative and have an identity.

The specification lets a reduction group its elements freely and add init values anywhere, but not
reorder them. So these have one right answer, although most do not commute.
"""

from dataclasses import dataclass

import numpy as np

from fuzz import arithmetic, control, reductions
from fuzz.program import Block
from fuzz.values import BOOL, COMPLEX, INTEGERS, Value, rounded


@dataclass
class Monoid:
    """`block` is closed, and an op holds only its text: shrinking it would break its laws."""

    identities: list
    block: Block

    def combine(self, left, right):
        return self.block.runner({})(*left, *right)


def _disguised(b, dtype):
    """A plain monoid, seen through a bijection of the integers."""
    name, k = b.choose(reductions.monoids(dtype)), b.data((), dtype)
    odd = np.asarray(k | 1)
    inverse = np.array(pow(int(odd), -1, 256**dtype.itemsize), "u8").astype(dtype)
    there, back = b.choose(
        [
            (("xor", k), ("xor", k)),
            (("add", k), ("subtract", k)),
            (("multiply", odd), ("multiply", inverse)),
        ]
    )

    def through(step, x):
        return b.apply(step[0], x, b.constant(step[1]))

    def build(x, y):
        return [through(back, b.apply(name, through(there, x), through(there, y)))]

    plain = Value(rounded(reductions.identity(name, dtype), dtype))
    return [arithmetic.oracle(back[0])(plain, Value(back[1])).array], build


def _present(b, dtype):
    """The first or the last element that is not one."""
    one, order = rounded(1, dtype), b.choose([1, -1])

    def build(*pair):
        x, y = pair[::order]
        return [b.apply("select", b.compare("EQ", x, b.constant(one)), y, x)]

    return [one], build


def _extreme(b, dtype):
    direction = b.choose(["LT", "LE", "GT", "GE"])
    identity = reductions.identity("maximum" if "G" in direction else "minimum", dtype)
    return [identity], lambda x, y: [b.apply("select", b.compare(direction, x, y), x, y)]


def _affine(b, dtype):
    """The composition of functions `scale * t + offset`, as in a linear recurrence."""

    def build(offset, scale, later_offset, later_scale):
        moved = b.apply("add", b.apply("multiply", offset, later_scale), later_offset)
        return [moved, b.apply("multiply", scale, later_scale)]

    return [rounded(0, dtype), rounded(1, dtype)], build


def _segmented(b, dtype):
    """A total that starts again at each flag."""
    name = b.choose(reductions.monoids(dtype))

    def build(x, flag, y, restarts):
        return [b.apply("select", restarts, y, b.apply(name, x, y)), b.apply("or", flag, restarts)]

    return [rounded(reductions.identity(name, dtype), dtype), rounded(0, BOOL)], build


def monoid(b, dtype, may_loop, is_single=False):
    """One whose first operand has `dtype`."""
    kinds = [_present]
    if dtype in INTEGERS:
        kinds += [_disguised, _disguised, _extreme, *[_affine, _segmented] * (not is_single)]
    identities, build = b.choose(kinds)(b, dtype)
    count, loops = len(identities), may_loop and dtype not in COMPLEX and b.chance(0.15)

    def body(*arguments):
        if not loops:
            return build(*arguments)
        return control.counted(b, arguments[:count], 1, lambda _, *x: build(*x, *arguments[count:]))

    return Monoid(identities, b.closed([b.scalar(a.dtype) for a in identities * 2], body))
