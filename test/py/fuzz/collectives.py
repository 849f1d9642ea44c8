"""Random collectives, in which the one device is alone in its group."""

import numpy as np

from fuzz import arithmetic, reductions
from fuzz.values import BOOL, F32, F64, I32, Value

_PROMOTED = {np.dtype("i1"): I32, np.dtype("f2"): F32, F32: F64}


def within_group(b, x):
    """A reducer has nothing to combine, but may widen the type."""
    d = b.between(0, max(0, x.rank - 1))
    options = {"all_reduce": {}, "collective_broadcast": {}, "cross-replica-sum": {}}
    if x.rank and x.size:
        options |= {
            "all_gather": {"all_gather_dim": d},
            "all_to_all": {"split_dimension": d, "concat_dimension": 0, "split_count": 1},
            "reduce_scatter": {"scatter_dimension": d},
        }
    name, dtype, region = b.choose(list(options)), x.dtype, ""
    if "reduce" in name:
        dtype = b.choose([dtype, _PROMOTED.get(dtype, dtype)])
        region = reductions.region(b.choose(reductions.monoids(dtype)), dtype)

    def oracle(value):
        return value if dtype == x.dtype else arithmetic.convert(value, dtype)

    groups = "dense<0> : tensor<1x1xi64>"
    return b.op(name, [x], oracle, region=region, replica_groups=groups, **options[name])


def permute(b, x):
    """The device gets its own tensor, or zeros if it sends none."""
    if b.chance(0.6):
        pairs, oracle = "dense<0> : tensor<1x2xi64>", lambda value: value
    else:
        pairs, oracle = "dense<> : tensor<0x2xi64>", lambda value: Value(np.zeros_like(value.array))
    return b.op("collective_permute", [x], oracle, source_target_pairs=pairs)


def device_number(b, x):
    number = b.op(b.choose(["replica_id", "partition_id"]), [], lambda: Value(np.uint32(0)))
    return b.apply("select", b.convert(number, BOOL), b.like(x.shape, x.dtype), x)
