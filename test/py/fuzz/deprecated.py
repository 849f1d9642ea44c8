"""Random ops that StableHLO has deprecated, and that older exports still have."""

import math

import numpy as np

from fuzz import movement, views
from fuzz.values import F32, F64, I32, moved, summed


def broadcast(b, x):
    if x.rank > 4:
        return movement.reshape(b, x)
    sizes = [b.extent(b.elements // max(1, x.size))]
    oracle = moved(lambda a: np.broadcast_to(a, (*sizes, *a.shape)))
    return b.op("broadcast", [x], oracle, broadcast_sizes=sizes)


def einsum(b, x):
    """The second operand shares some labels, may repeat one, and may have one of its own."""
    if x.dtype not in (F32, F64, I32) or x.size > 20_000:
        return broadcast(b, x)
    left = "abcdefgh"[: x.rank]
    sizes = dict(zip(left, x.shape, strict=True)) | {"z": b.extent(9)}
    right = b.subset(sizes)
    right = "".join(b.shuffled(right + [c for c in right if sizes[c] < 10][: b.chance(0.3)]))
    output = "".join(b.shuffled(b.subset(dict.fromkeys(left + right), 0.7)))
    config, terms = (
        f"{left},{right}->{output}",
        math.prod(sizes[c] for c in {*left, *right} - {*output}),
    )

    def oracle(*values):
        result = summed(lambda *a: np.einsum(config, *a), values, x.dtype, terms, is_product=True)
        # A sum that comes ahead of the product may give an infinity where the products give NaN.
        return result.unknown_where(not all(np.isfinite(value.wide).all() for value in values))

    y = views.operand(b, [sizes[c] for c in right], x.dtype)
    return b.op("einsum", [x, y], oracle, einsum_config=f'"{config}"')
