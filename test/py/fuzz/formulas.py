"""Random bodies for regions. The oracle runs one on whole tensors, since each op is elementwise."""

from fuzz import arithmetic, control, elementwise
from fuzz.values import BOOL

_STEPS = [
    *[elementwise.binary, elementwise.unary] * 2,
    *[elementwise.select, elementwise.clamp, elementwise.convert],
]


def formula(b, arguments, dtype, may_loop=False):
    """A scalar of `dtype` that most often depends on each of `arguments`."""
    x, *others = b.shuffled(arguments)
    x = _step(b, x)
    for other in others:
        b.visible.append(x)
        name = "xor" if x.dtype == BOOL else b.choose(["add", "subtract", "subtract", "multiply"])
        x = b.apply(name, *b.shuffled([x, b.convert(other, x.dtype)]))
    x = _step(b, x) if b.chance(0.5) else x
    if b.chance(0.15):
        x = _branch(b, x)
    if may_loop and b.chance(0.15):
        (x,) = control.counted(b, [x], b.between(1, 3), lambda _, y: [elementwise.binary(b, y)])
    return b.convert(x, dtype)


def _step(b, x):
    b.visible.append(x)
    return b.choose(_STEPS)(b, x)


def _branch(b, x):
    def oracle(taken, other, mask):
        return arithmetic.oracle("select")(mask, *taken(), *other())

    mask = elementwise.compare(b, x)
    blocks = [b.nested([], lambda: [b.convert(_step(b, x), x.dtype)]) for _ in range(2)]
    return b.op("if", [mask], oracle, blocks)
