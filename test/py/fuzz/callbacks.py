"""Random custom calls of Python functions, with any layouts, and results in operands' memory."""

import numpy as np

from fuzz.program import Callback
from fuzz.values import I32, Value, rearranged

# Each takes one operand to one result, and depends on where every element lies.
_MOVES = [lambda a: np.roll(a, 1), np.flip, np.transpose, np.ravel, lambda a: np.stack([a, a])]


def _call(b, callback, operands, oracle, **attributes):
    name = f'"{callback.target}"'
    results = b.ops("custom_call", operands, oracle, call_target_name=name, **attributes)
    b.block.ops[-1].callback = callback
    return results


def _layouts(orders):
    texts = (f"dense<{order or ''}> : tensor<{len(order)}xindex>" for order in orders)
    return f"[{', '.join(texts)}]"


def _alias(result, operand):
    indices = f"output_tuple_indices = {result}, operand_index = {operand}"
    return f"#stablehlo.output_operand_alias<{indices}, operand_tuple_indices = []>"


def pure(b, x):
    """Each result is an operand with its elements moved, and may take the memory of any."""
    others = [b.choose([x, b.pick(), b.like(x.shape, x.dtype)]) for _ in range(b.between(0, 2))]
    operands = [x, *others]
    moves = [(b.choose(_MOVES), n) for n in b.shuffled(range(len(operands)))[: b.between(1, 3)]]

    def function(*arrays):
        return tuple(np.asarray(move(arrays[n])) for move, n in moves)

    def oracle(*values):
        return [rearranged(move, values[n]) for move, n in moves]

    samples = function(*(y.sample.array for y in operands))
    inner = [b.shuffled(range(y.rank)) for y in operands]
    outer, aliases = [b.shuffled(range(a.ndim)) for a in samples], {}
    for result, a in enumerate(samples):
        n = b.between(0, len(operands) - 1)
        if (a.shape, a.dtype) == (operands[n].shape, operands[n].dtype) and n not in aliases:
            aliases[n], outer[result] = _alias([result] * (len(samples) > 1), n), inner[n]
    attributes = {"has_side_effect": b.choose(["false", "false", "true"])}
    if b.chance(0.5):
        attributes |= {"operand_layouts": _layouts(inner), "result_layouts": _layouts(outer)}
    if b.chance(0.6):
        attributes["output_operand_aliases"] = f"[{', '.join(aliases.values())}]"
    return _call(b, Callback(f"move{b.count}", function), operands, oracle, **attributes)


def counted(b, x):
    """Adds how often a function has run, which shows a call that is hoisted, merged or repeated."""
    counter = Callback(f"count{b.count}", lambda: np.array(counter.calls, I32))
    first, second = (
        _call(b, counter, [], lambda: Value(counter()), has_side_effect="true")[0] for _ in range(2)
    )
    # The sum is the same in whichever order the two run.
    count = b.convert(b.apply("add", first, second), x.dtype)
    return b.apply("add", x, b.broadcast(count, x.shape, []))
