"""Moving lanes between vectors."""

from collections.abc import Sequence

from hloom.dialect import native
from hloom.dialect.native import Var


def from_scalars(scalars: Sequence[Var]) -> Var:
    type_ = native.vector_of(scalars[0].type, len(scalars))
    return native.build("vector.from_elements", type_, [scalar.value for scalar in scalars])


def take(x: Var, lanes: Sequence[int]) -> Var:
    """Some lanes of `x`: a scalar if they are all the same one."""
    if x.lanes is None:
        return x
    return x.lane(lanes[0]) if len(set(lanes)) == 1 else x.shuffle(lanes)


def concatenate(parts: Sequence[Var]) -> Var:
    """The lanes of all `parts`, of which a scalar has one."""
    if all(part.lanes is None for part in parts):
        return from_scalars(parts)
    if len(parts) == 1:
        return parts[0]
    first, second = concatenate(parts[: len(parts) // 2]), concatenate(parts[len(parts) // 2 :])
    left, right = first.lanes or 1, second.lanes or 1
    width = max(left, right)
    first, second = (
        x.shuffle([*range(size), *[-1] * (width - size)])
        for x, size in ((first, left), (second, right))
    )
    return first.shuffle([*range(left), *range(width, width + right)], second)


def split(x: Var, size: int) -> list[Var]:
    """`x` in consecutive pieces of `size` lanes."""
    return [take(x, range(start, start + size)) for start in range(0, x.lanes or 1, size)]


def transpose(rows: Sequence[Var]) -> list[Var]:
    """The columns of a square of vectors, whose side is a power of two.

    The early rounds stay within 16-byte blocks, where x86 shuffles are cheapest.
    """
    side, rows = len(rows), list(rows)
    block = min(side, max(2, 128 // max(8, rows[0].bits)))
    for group in range(0, side, block):
        for _ in range(block.bit_length() - 1):
            current = rows[group : group + block]
            rows[group : group + block] = [
                current[r].shuffle(_zip_blocks(side, block, half), current[r + block // 2])
                for r in range(block // 2)
                for half in range(2)
            ]
    size = block
    while size < side:
        low = [i if i & size == 0 else side + i - size for i in range(side)]
        for r in range(side):
            if r & size == 0:
                a, b = rows[r], rows[r + size]
                rows[r], rows[r + size] = a.shuffle(low, b), a.shuffle([i + size for i in low], b)
        size *= 2
    return rows


def _zip_blocks(side: int, block: int, half: int) -> list[int]:
    """Interleaves the lower or the upper half of each block of two vectors."""
    return [
        start + half * block // 2 + lane + source * side
        for start in range(0, side, block)
        for lane in range(block // 2)
        for source in range(2)
    ]


def padded(x: Var, count: int, lanes: int) -> Var:
    """The `count` lanes of `x`, and zeros up to `lanes`."""
    if count == lanes:
        return native.splat(x, lanes)
    parts = [native.splat(x, count if count > 1 else None), native.const(0, x.element)]
    return concatenate(parts).shuffle([min(lane, count) for lane in range(lanes)])


def lane_sums(vectors: Sequence[Var]) -> Var:
    """A lane for the sum of each vector. Their length is a power of two."""
    x, count = concatenate(vectors), len(vectors)
    while (size := (x.lanes or 1) // count) > 1:
        low = [n * size + i for n in range(count) for i in range(size // 2)]
        x = take(x, low) + take(x, [i + size // 2 for i in low])
    return x
