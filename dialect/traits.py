"""Classes of StableHLO ops that several passes agree on."""

from hloom.dialect import dtypes, graph, views
from hloom.dialect.bindings import Operation, ir
from hloom.dialect.extents import OPS
from hloom.dialect.indexing.movement import MOVES


def _names(text: str) -> frozenset[str]:
    return frozenset(f"stablehlo.{name}" for name in text.split())


TRANSCENDENTAL = _names("""
    atan2 cbrt cosine exponential exponential_minus_one log log_plus_one logistic power rsqrt sine
    tan tanh""")

ELEMENTWISE = TRANSCENDENTAL | _names("""
    abs add and bitcast_convert ceil clamp compare complex convert count_leading_zeros divide floor
    imag is_finite maximum minimum multiply negate not or popcnt real reduce_precision remainder
    round_nearest_afz round_nearest_even select shift_left shift_right_arithmetic
    shift_right_logical sign sqrt subtract xor""")

# Composites of floats that the lowering has a scalar formula for, and their numbers of operands.
# Their decomposition is the reference.
ELEMENTWISE_COMPOSITES = {
    "hloom.erf": 1,
    "hloom.exp2": 1,
    "hloom.fma": 3,
    "hloom.log2": 1,
    "hloom.next_after": 2,
}

# No rule looks through it and no kernel spans it. It is erased once the kernels are formed.
BARRIER = "stablehlo.optimization_barrier"

TOP_K = "hloom.top_k"
ATTENTION = "hloom.attention"

DATA_MOVEMENT = frozenset(MOVES) - ELEMENTWISE

# These read all of their operand, in order or not, and those a part of it.
VIEWS = _names("broadcast_in_dim reshape transpose")
SLICES = _names("dynamic_slice gather slice")

COMMUTATIVE = _names("add and maximum minimum multiply or xor")

_SIDE_EFFECTS = _names("""
    after_all all_gather all_reduce all_to_all collective_broadcast collective_permute create_token
    infeed outfeed recv reduce_scatter rng send""")

CONTROL_FLOW = _names("case if while")


def is_elementwise(op: Operation) -> bool:
    """Whether each result element depends only on the operand elements at its own index.

    The predicate of `select` and the bounds of `clamp` may still be scalars.
    """
    if op.name == "stablehlo.bitcast_convert":
        return graph.rank(op.operands[0]) == graph.rank(op.result)
    return op.name in ELEMENTWISE or views.composite_name(op) in ELEMENTWISE_COMPOSITES


def is_elementwise_composite(op: Operation) -> bool:
    """Whether `op` has the name of one and its types too. Anyone can write the name."""
    count = ELEMENTWISE_COMPOSITES.get(views.composite_name(op) or "")
    return (
        count is not None
        and len(op.results) == 1
        and [x.type for x in op.operands] == [op.result.type] * count
        and isinstance(getattr(op.result.type, "element_type", None), ir.FloatType)
        and str(op.result.type.element_type) in dtypes.DTYPES
    )


def is_top_k(op: Operation) -> bool:
    """Whether `op` is top-k by name, and has the static types of one. Anyone can write the name."""
    if (views.composite_name(op) or op.name) not in ("chlo.top_k", TOP_K):
        return False
    types = [value.type for value in (*op.operands, *op.results)]
    if (len(op.operands), len(op.results)) != (1, 2) or not all(
        isinstance(type_, ir.RankedTensorType) and type_.has_static_shape and type_.rank
        for type_ in types
    ):
        return False
    x, values, indices = types
    return bool(
        values.shape == indices.shape == [*x.shape[:-1], min(x.shape[-1], values.shape[-1])]
        and values.element_type == x.element_type
        and not isinstance(x.element_type, ir.ComplexType)
        and str(x.element_type) in dtypes.DTYPES
        and indices.element_type == dtypes.I32.mlir
    )


def is_commutative(op: Operation) -> bool:
    """Whether the two operands of `op` may change places."""
    if op.name == "stablehlo.compare":
        return views.comparison_direction(op) in ("EQ", "NE")
    return op.name in COMMUTATIVE


def has_side_effect(op: Operation) -> bool:
    """Whether `op` itself, its regions aside, may do more than compute results from operands.

    Calls and composites that we do not know count, since their callee may hold anything.
    """
    name = op.name
    if name == "stablehlo.custom_call":
        return graph.flag(op, "has_side_effect")
    if name == "stablehlo.composite":
        return not str(views.composite_name(op)).startswith(("hloom.", "chlo."))
    return name in _SIDE_EFFECTS or not (name.startswith(("stablehlo.", "chlo.")) or name in OPS)


def is_pure(op: Operation) -> bool:
    """Whether neither `op` nor any op inside it has a side effect."""
    return not any(map(has_side_effect, graph.walk(op) if len(op.regions) else [op]))
