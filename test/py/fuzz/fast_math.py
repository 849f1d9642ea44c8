"""The identities that `fast_math` may use, and what is left of the oracle's promises if it does."""

import ml_dtypes
import numpy as np

from fuzz.values import F32, FLOATS, UNKNOWN, approximate, is_discrete

# `x` and `y` are any numbers, `p` and `q` are positive, and `r` is a positive broadcast.
_FORMS = """
    add 0 x | subtract x 0 | subtract 0 x | multiply x 0 | divide 0 p | subtract x x | divide p p
    | subtract add x y y | add subtract x y y | divide multiply x p p | multiply divide x p p
    | divide x 3 | divide x r | divide x sqrt p | divide x rsqrt p | divide x exponential y
    | divide x divide p q | log exponential x | exponential log p | multiply sqrt p sqrt p
    | log_plus_one exponential_minus_one x | exponential_minus_one log_plus_one p
    | sqrt multiply x x | multiply exponential x exponential y | log sqrt p | log rsqrt p
    | power exponential x y | power 3 x | multiply multiply x 3 5 | add add x 3 5
    | subtract 5 subtract x 3 | subtract subtract 3 x 5
"""
_BINARY = ("add", "subtract", "multiply", "divide", "power")
_UNARY = ("sqrt", "rsqrt", "log", "exponential", "log_plus_one", "exponential_minus_one")
# Rules turn small ones of these into sums and products.
_SUMMING = ("dot_general", "convolution", "reduce", "reduce_window", "scatter")


def identity(b, x):
    """One side of an identity of the real numbers."""
    x = b.convert(x, x.dtype if x.dtype in FLOATS else F32)
    words, known = iter(b.choose(_FORMS.split("|")).split()), {"x": x}

    def positive(shape):
        return b.apply("add", b.apply("abs", b.like(shape, x.dtype)), b.full(shape, 1, x.dtype))

    def leaf(word):
        if word.isdigit():
            return b.full(x.shape, int(word), x.dtype)
        if word == "r":
            return b.broadcast(positive(x.shape[1:]), x.shape, list(range(1, x.rank)))
        return b.like(x.shape, x.dtype) if word == "y" else positive(x.shape)

    def expression():
        if (word := next(words)) in (*_UNARY, *_BINARY):
            return b.apply(word, *(expression() for _ in range(1 + (word in _BINARY))))
        if word not in known:
            known[word] = leaf(word)
        return known[word]

    return expression()


def loosened(name, oracle):
    """`oracle`, with bounds that hold for any expression that is equal over the real numbers."""
    if name not in (*_UNARY, *_BINARY, *_SUMMING):
        return oracle

    def loosen(y, operands):
        if is_discrete(dtype := y.array.dtype):
            return y
        info, size = ml_dtypes.finfo(dtype), np.abs(y.wide)
        error = np.where(np.isfinite(size), y.errors, UNKNOWN)
        if name in ("add", "subtract"):
            # Constants may be added to each other first.
            error = error + float(info.eps) * sum(np.abs(x.wide) for x in operands)
        elif name in ("multiply", "exponential", "power"):
            # An exponent may be rounded, which the exponential magnifies.
            error = error + float(info.eps) * size * (1 + np.abs(np.log(size + (size == 0))))
        if name in ("divide", "power"):
            # Operands may be inverted or multiplied first, which must stay in range.
            limit = float(info.smallest_normal) ** 0.5
            for a in (np.abs(x.wide) for x in operands):
                error = np.where((a == 0) | ((limit < a) & (a < 1 / limit)), error, UNKNOWN)
        return approximate(y.wide, dtype, error, 0, signed=False)

    def loose(*operands):
        found = oracle(*operands)
        return [loosen(y, operands) for y in (found if isinstance(found, list) else [found])]

    return loose
