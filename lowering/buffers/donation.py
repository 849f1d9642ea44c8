"""Which results take the memory of donated arguments."""

from hloom.dialect import graph
from hloom.dialect.bindings import Operation, Value
from hloom.dialect.errors import unsupported
from hloom.lowering.buffers.liveness import Liveness

# On an argument: the result that shares its memory, or that any result may.
_ALIASING_OUTPUT = "tf.aliasing_output"
_BUFFER_DONOR = "jax.buffer_donor"


def aliases(function: Operation, liveness: Liveness) -> dict[int, int]:
    """For some results, the argument whose memory each takes."""
    block = graph.body(function)
    arguments, returned = list(block.arguments), graph.yielded(block)
    described = list(enumerate(function.attributes.get("arg_attrs", ())))
    found: dict[int, int] = {}

    def fits(result: int, argument: int) -> bool:
        is_free = 0 <= result < len(returned) and result not in found
        size = graph.size_in_bytes(arguments[argument])
        return is_free and graph.size_in_bytes(returned[result]) == size

    for argument, attributes in described:
        if _ALIASING_OUTPUT in attributes:
            result = getattr(attributes[_ALIASING_OUTPUT], "value", None)
            if not isinstance(result, int) or not fits(result, argument):
                raise unsupported(
                    function,
                    f"gives argument {argument} a {_ALIASING_OUTPUT} "
                    "that is not a result of its size, or is another argument's",
                )
            found[result] = argument
    positions = {liveness.base(value): index for index, value in enumerate(returned)}
    successors = {
        liveness.base(copy.source): liveness.base(copy.destination)
        for copy in (*liveness.reuses, *reversed(liveness.copies))
    }
    for argument, attributes in described:
        if _BUFFER_DONOR in attributes and _ALIASING_OUTPUT not in attributes:
            value = _last_version(arguments[argument], positions, successors)
            if value in positions and fits(positions[value], argument):
                found[positions[value]] = argument
    return found


def _last_version(
    value: Value, returned: dict[Value, int], successors: dict[Value, Value]
) -> Value:
    """What `value` becomes by updates in place. A donor gains nothing as any other result."""
    while value not in returned and value in successors:
        value = successors.pop(value)
    return value
