"""Random sorts by one or two keys, and the leading slices that make them selections."""

import numpy as np

from fuzz import elementwise, movement
from fuzz.arithmetic import total_order
from fuzz.program import tensor_type
from fuzz.values import BOOL, COMPLEX, I32, Value, is_float, moved


def _comparator(operands, keys, direction, total):
    scalars, flag = [tensor_type((), x.dtype) for x in operands], tensor_type((), BOOL)

    def compare(name, how, n):
        kind = ", TOTALORDER" if total and is_float(operands[n].dtype) else ""
        types = f"({scalars[n]}, {scalars[n]}) -> {flag}"
        return f"%{name} = stablehlo.compare {how}, %a{n}, %b{n}{kind} : {types}"

    lines = [compare("first", direction, 0)]
    if keys == 2:
        lines += [compare("equal", "EQ", 0), compare("second", direction, 1)]
        lines += [f"%tie = stablehlo.and %equal, %second : {flag}"]
        lines += [f"%either = stablehlo.or %first, %tie : {flag}"]
    lines.append(f"stablehlo.return {'%either' if keys == 2 else '%first'} : {flag}")
    arguments = ", ".join(f"%a{n}: {t}, %b{n}: {t}" for n, t in enumerate(scalars))
    return "\n".join([f"{{\n^bb0({arguments}):", *lines, "}"])


def ordered(values, keys, d, direction, total):
    """`values` after a stable sort. A row with a key that is in doubt goes unchecked."""
    ranks, unsure = [], False
    for key in keys:
        a, doubt = key.array, key.errors > 0
        if is_float(a.dtype):
            a = total_order(a if total else key.wide + 0.0)
            doubt = key.unsure_bits if total else doubt | np.isnan(key.wide)
        ranks.insert(0, a if direction == "LT" else ~a)
        unsure = unsure | doubt.any(d, keepdims=True)
    order = np.lexsort(ranks, d)
    permute = moved(lambda a: np.take_along_axis(a, order, d))
    return [permute(value).unknown_where(unsure) for value in values]


def top_k(b, x):
    if not x.rank or not x.size or not x.is_exact or x.dtype in (BOOL, *COMPLEX):
        return elementwise.binary(b, x)
    k = b.extent(min(x.shape[-1], b.choose([8, 40, 300])))

    def oracle(value):
        positions = Value(np.broadcast_to(np.arange(x.shape[-1], dtype=I32), x.shape))
        rows = ordered([value, positions], [value], -1, "GT", total=True)
        return list(map(moved(lambda a: a[..., :k]), rows))

    return b.ops("chlo.top_k", [x], oracle, k=k)


def sort(b, x):
    if not x.rank or not x.is_exact or x.dtype in COMPLEX:
        return elementwise.binary(b, x)
    d = b.choose([x.rank - 1, b.between(0, x.rank - 1)])
    operands = [x, *(b.like(x.shape, b.choose(b.dtypes)) for _ in range(b.choose([0, 0, 1, 2])))]
    operands += [b.iota(x.shape, d, I32)] if b.chance(0.4) else []
    keys = b.choose([1, 1, 2]) if operands[1:] and operands[1].dtype not in COMPLEX else 1
    direction, total = b.choose(["LT", "GT"]), x.sample.signed and b.chance(0.6)

    def oracle(*values):
        return ordered(values, values[:keys], d, direction, total)

    region = _comparator(operands, keys, direction, total)
    # An unstable sort has one answer only if elements that tie are the same.
    has_ties = keys < len(operands) or (not total and any(is_float(y.dtype) for y in operands))
    is_stable = "true" if has_ties or b.chance(0.5) else "false"
    results = b.ops("sort", operands, oracle, region=region, dimension=d, is_stable=is_stable)
    if x.size and b.chance(0.3):
        limits = [b.extent(min(n, 40)) if axis == d else n for axis, n in enumerate(x.shape)]
        results = [movement.box(b, y, [0] * x.rank, limits, [1] * x.rank) for y in results]
    return results[b.between(0, len(results) - 1) :]
