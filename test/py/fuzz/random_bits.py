"""Random `rng_bit_generator` ops, with Philox-4x32-10 on a state of a key and a 128-bit counter."""

import numpy as np

from fuzz.values import INTEGERS, Value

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
