"""`rng`, and `rng_bit_generator` with Philox-4x32-10 on a state of a key and a 128-bit counter."""

from functools import partial, reduce

import numpy as np

from fuzz import reductions, structure
from fuzz.values import BOOL, FLOATS, INTEGERS, Value, rounded

# With so many numbers, chance fails a test of their spread less than once in 10^30 runs.
_MIN_DRAWS = 200
_U64, _LOW = np.dtype("u8"), 2**32 - 1


def _philox(key, low, high):
    """Four 32-bit words for each counter."""
    x, keys = [low & _LOW, low >> 32, high & _LOW, high >> 32], [key & _LOW, key >> 32]
    for _ in range(10):
        p, q = x[0] * 0xD2511F53, x[2] * 0xCD9E8D57
        x = [q >> 32 ^ x[1] ^ keys[0], q & _LOW, p >> 32 ^ x[3] ^ keys[1], p & _LOW]
        keys = [(keys[0] + 0x9E3779B9) & _LOW, (keys[1] + 0xBB67AE85) & _LOW]
    return np.stack(x, -1).astype("u4").ravel()


def generate(b, x):
    dtype = b.choose([t for t in INTEGERS if t.kind == "u"])
    word = _U64 if dtype == _U64 else np.dtype("u4")
    count = -(-x.size * word.itemsize // 16)

    def oracle(state):
        key, start, top = state.array
        low = start + np.arange(count + 1, dtype=_U64)
        high = top + (low < start).astype(_U64)
        bits = _philox(key, low, high).view(word)[: x.size].astype(dtype).reshape(x.shape)
        return [Value(np.array([key, low[-1], high[-1]], _U64)), Value(bits)]

    state = b.rng.integers(0, 2**64, 3, _U64)
    if b.chance(0.3):
        # The counter carries into its upper half.
        state[1] = 2**64 - b.between(1, count + 1)
    algorithm = f"#stablehlo<rng_algorithm {b.choose(['DEFAULT', 'PHILOX'])}>"
    return b.ops("rng_bit_generator", [b.source(state)], oracle, rng_algorithm=algorithm)


def draw(b, x):
    """No run repeats the numbers of an `rng`, so the results are what always holds of them."""
    dtype = b.choose([*INTEGERS, *FLOATS, *FLOATS])
    is_normal = dtype in FLOATS and b.chance(0.5)
    first, width = b.between(0 if dtype.kind == "u" else -8, 8), b.choose([2, 3, 10, 100])
    parameters = [first, width if is_normal else first + width]
    # With nine deviations, a normal number is outside less than once in 10^18.
    low, high = (first - 9 * width, first + 9 * width) if is_normal else parameters
    shape = x.shape if x.size >= _MIN_DRAWS else (_MIN_DRAWS + x.size,)
    kind = f"#stablehlo<rng_distribution {'NORMAL' if is_normal else 'UNIFORM'}>"

    def facts(*given):
        def is_below(y, number):
            return b.compare("LT", y, b.full(shape, number, dtype))

        def somewhere(mask):
            return reductions.reduced(b, mask, "or", list(range(len(shape))), b.full((), 0, BOOL))

        operands, sample = [*given, b.constant(np.array(shape))], Value(np.zeros(shape, dtype))
        y, z = (b.op("rng", operands, lambda *_: sample, rng_distribution=kind) for _ in range(2))
        is_low = is_below(y, (low + high) // 2)
        spread = map(somewhere, (is_low, b.apply("not", is_low), b.compare("NE", y, z)))
        is_inside = b.apply("xor", is_below(y, high), is_below(y, low))
        return [reduce(partial(b.apply, "and"), spread), is_inside]

    operands = [b.source(rounded(number, dtype)) for number in parameters]
    return structure.opaque(
        b, operands, facts, lambda *_: [Value(np.ones(s, BOOL)) for s in ((), shape)]
    )
