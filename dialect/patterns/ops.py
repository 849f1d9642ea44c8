"""A pattern constructor for each op, named like its builder in `hlo`.

Each takes one pattern for each operand. A last `...` stands for all remaining operands.
"""

from collections.abc import Callable, Collection
from types import EllipsisType

from hloom.dialect import views
from hloom.dialect.patterns.core import OpPattern, Pattern, Where, require_pattern

Operand = Pattern | EllipsisType

_DIRECTIONS = frozenset({"EQ", "NE", "LT", "LE", "GT", "GE"})


def op(names: str | Collection[str], *operands: Operand) -> Pattern:
    """Any result of an op with the given full name, or with one of several."""
    open_ended = bool(operands) and operands[-1] is ...
    patterns = [require_pattern(operand) for operand in (operands[:-1] if open_ended else operands)]
    names = [names] if isinstance(names, str) else names
    if bare := [name for name in names if "." not in name]:
        raise ValueError(f"{bare[0]!r} is no full name of an op, such as 'stablehlo.{bare[0]}'")
    return OpPattern(names, patterns, open_ended)


def compare(directions: str | Collection[str] | None, lhs: Pattern, rhs: Pattern) -> Pattern:
    """A comparison in the given direction, in one of several, or with None in any."""
    wanted = {directions} if isinstance(directions, str) else set(directions or _DIRECTIONS)
    if not wanted <= _DIRECTIONS:
        raise ValueError(f"{directions!r} is not among the directions {sorted(_DIRECTIONS)}")
    return Comparison(op("stablehlo.compare", lhs, rhs), wanted)


class Comparison(Where):
    """Keeps its directions in view, so that the checker can build programs that match."""

    def __init__(self, pattern: Pattern, directions: Collection[str]) -> None:
        self.directions = tuple(sorted(directions))
        super().__init__(
            pattern, [lambda value: views.comparison_direction(value.owner.operation) in directions]
        )


def composite(name: str, *operands: Operand) -> Pattern:
    """A `stablehlo.composite` with the given name."""
    return op("stablehlo.composite", *operands).where(
        lambda value: views.composite_name(value.owner.operation) == name
    )


def _constructor(name: str, arity: int | None = None) -> Callable[..., Pattern]:
    def construct(*operands: Operand) -> Pattern:
        if arity is not None and ... not in operands and len(operands) != arity:
            raise TypeError(f"{name} has {arity} operands, but its pattern has {len(operands)}")
        return op(f"stablehlo.{name}", *operands)

    return construct


# Elementwise ops

abs_ = _constructor("abs", 1)
bitcast_convert = _constructor("bitcast_convert", 1)
cbrt = _constructor("cbrt", 1)
ceil = _constructor("ceil", 1)
convert = _constructor("convert", 1)
cosine = _constructor("cosine", 1)
count_leading_zeros = _constructor("count_leading_zeros", 1)
exponential = _constructor("exponential", 1)
exponential_minus_one = _constructor("exponential_minus_one", 1)
floor = _constructor("floor", 1)
imag = _constructor("imag", 1)
is_finite = _constructor("is_finite", 1)
log = _constructor("log", 1)
log_plus_one = _constructor("log_plus_one", 1)
logistic = _constructor("logistic", 1)
negate = _constructor("negate", 1)
not_ = _constructor("not", 1)
popcnt = _constructor("popcnt", 1)
real = _constructor("real", 1)
reduce_precision = _constructor("reduce_precision", 1)
round_nearest_afz = _constructor("round_nearest_afz", 1)
round_nearest_even = _constructor("round_nearest_even", 1)
rsqrt = _constructor("rsqrt", 1)
sign = _constructor("sign", 1)
sine = _constructor("sine", 1)
sqrt = _constructor("sqrt", 1)
tan = _constructor("tan", 1)
tanh = _constructor("tanh", 1)
add = _constructor("add", 2)
and_ = _constructor("and", 2)
atan2 = _constructor("atan2", 2)
complex_ = _constructor("complex", 2)
divide = _constructor("divide", 2)
maximum = _constructor("maximum", 2)
minimum = _constructor("minimum", 2)
multiply = _constructor("multiply", 2)
or_ = _constructor("or", 2)
power = _constructor("power", 2)
remainder = _constructor("remainder", 2)
shift_left = _constructor("shift_left", 2)
shift_right_arithmetic = _constructor("shift_right_arithmetic", 2)
shift_right_logical = _constructor("shift_right_logical", 2)
subtract = _constructor("subtract", 2)
xor = _constructor("xor", 2)
clamp = _constructor("clamp", 3)
select = _constructor("select", 3)

# Sources and data movement

constant = _constructor("constant", 0)
iota = _constructor("iota", 0)
broadcast_in_dim = _constructor("broadcast_in_dim", 1)
reshape = _constructor("reshape", 1)
reverse = _constructor("reverse", 1)
slice_ = _constructor("slice", 1)
transpose = _constructor("transpose", 1)
gather = _constructor("gather", 2)
pad = _constructor("pad", 2)
concatenate = _constructor("concatenate")
dynamic_slice = _constructor("dynamic_slice")
dynamic_update_slice = _constructor("dynamic_update_slice")

# Contractions, ops with regions, and the rest

convolution = _constructor("convolution", 2)
dot_general = _constructor("dot_general", 2)
case = _constructor("case", 1)
if_ = _constructor("if", 1)
select_and_scatter = _constructor("select_and_scatter", 3)
reduce = _constructor("reduce")
reduce_window = _constructor("reduce_window")
scatter = _constructor("scatter")
sort = _constructor("sort")
while_ = _constructor("while")
custom_call = _constructor("custom_call")
optimization_barrier = _constructor("optimization_barrier")
