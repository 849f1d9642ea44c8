"""Loop counters and trip counts."""

from dataclasses import dataclass

from hloom.dialect import folding, graph, views
from hloom.dialect.bindings import Operation, Value

_MIRRORED = {"LT": "GT", "LE": "GE", "GT": "LT", "GE": "LE", "EQ": "EQ", "NE": "NE"}


@dataclass(frozen=True)
class Counter:
    """An integer carry that starts at a constant, and gains a constant on each trip."""

    start: int
    step: int
    limits: range

    def after(self, trips: int) -> int | None:
        """Its value after `trips`, or None if it wraps around on the way."""
        value = self.start + trips * self.step
        return value if value in self.limits else None


def _integer(value: Value) -> int | None:
    element = folding.splat_element(value) if graph.dtype(value).is_integer else None
    return None if element is None else int(element)


def counter(loop: Operation, index: int) -> Counter | None:
    body = graph.body(loop, 1)
    carry, next_ = body.arguments[index], graph.terminator(body).operands[index]
    update = graph.producer(next_, "stablehlo.add", "stablehlo.subtract")
    if update is None or (start := _integer(loop.operands[index])) is None:
        return None
    lhs, rhs = update.operands
    if update.name == "stablehlo.add" and rhs == carry:
        lhs, rhs = rhs, lhs
    if lhs != carry or (step := _integer(rhs)) is None:
        return None
    low, high = graph.dtype(carry).limits
    sign = 1 if update.name == "stablehlo.add" else -1
    return Counter(start, sign * step, range(low, high + 1))


def trip_count(loop: Operation) -> int | None:
    """How often the body of a `while` runs, if that is known."""
    condition = graph.body(loop, 0)
    (proceeds,) = graph.yielded(condition)
    if (constant := folding.splat_element(proceeds)) is not None:
        return None if constant else 0
    test = graph.producer(proceeds, "stablehlo.compare")
    if test is None:
        return None
    (carry, limit), direction = test.operands, views.comparison_direction(test)
    if _integer(carry) is not None:
        carry, limit, direction = limit, carry, _MIRRORED[direction]
    if (bound := _integer(limit)) is None or carry.owner != condition:
        return None
    found = counter(loop, carry.arg_number)
    trips = None if found is None else _trips(found.start, found.step, direction, bound)
    return trips if found and trips is not None and found.after(trips) is not None else None


def _trips(start: int, step: int, direction: str, bound: int) -> int | None:
    """The trips of a counter that never wraps around."""
    if direction in ("GT", "GE"):
        return _trips(-start, -step, _MIRRORED[direction], -bound)
    distance = bound - start + (direction == "LE")
    if direction == "EQ":
        return 0 if distance else 1 if step else None
    if distance == 0 or (distance < 0 and direction != "NE"):
        return 0
    if step * distance <= 0 or (direction == "NE" and distance % step):
        return None
    return -(-distance // step)
