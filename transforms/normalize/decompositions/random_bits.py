"""`rng_bit_generator`, with the bits and the state that XLA gives on a CPU.

The generators are those of Salmon et al., "Parallel random numbers: as easy as 1, 2, 3". A state
is a 64-bit key and then a counter. Each generator ends in a single tensor of 64-bit words, so
that all its rounds fuse into one kernel.
"""

import math

from hloom.dialect import dtypes, graph, hlo
from hloom.dialect.bindings import Operation, Value, stablehlo
from hloom.dialect.dtypes import U32, U64
from hloom.dialect.errors import unsupported
from hloom.dialect.graph import Shape
from hloom.transforms.normalize.decompose import decomposition

_THREEFRY_ROTATIONS = ((13, 15, 26, 6), (17, 29, 16, 24))
_THREEFRY_PARITY = 0x1BD11BDA
_PHILOX_MULTIPLIERS = (0xD2511F53, 0xCD9E8D57)
_PHILOX_KEY_STEPS = (0x9E3779B9, 0xBB67AE85)


@decomposition("stablehlo.rng_bit_generator")
def rng_bit_generator(op: Operation) -> list[Value]:
    state, output = op.operands[0], op.results[1]
    algorithm = stablehlo.RngAlgorithmAttr(op.attributes["rng_algorithm"]).value
    sizes = (2,) if algorithm == "THREE_FRY" else (2, 3)
    if state.type not in [U64.tensor([size]) for size in sizes]:
        expected = " or ".join(f"tensor<{size}xui64>" for size in sizes)
        raise unsupported(op, f"with {algorithm} takes a state of {expected}, not {state.type}")
    dtype = graph.dtype(output)
    if dtype.is_bool or dtype.is_complex:
        raise unsupported(op, f"gives integers or floats, not {dtype}")
    if not graph.size(output):
        return [state, hlo.full_like(output, 0)]
    generate = _threefry_bits if algorithm == "THREE_FRY" else _philox_bits
    state, bits = generate(state, graph.shape(output), dtype.bits == 64)
    # A narrow element is the low end of a 32-bit word.
    bits = hlo.convert(bits, dtypes.unsigned(dtype.bits))
    return [state, bits if dtype.is_unsigned else hlo.bitcast_convert(bits, dtype)]


def _threefry_bits(state: Value, shape: Shape, is_wide: bool) -> tuple[Value, Value]:
    # Two 32-bit words lie side by side along the first even dimension, or else the longest.
    sizes = shape or (1,)
    d = next((d for d, size in enumerate(sizes) if size % 2 == 0), sizes.index(max(sizes)))
    outer, pairs, inner = math.prod(sizes[:d]), (sizes[d] + 1) // 2, math.prod(sizes[d + 1 :])
    count = math.prod(shape) if is_wide else outer * pairs * inner
    counter = hlo.add(_word(state, 1, count), hlo.iota([count], 0, U64))
    bits = threefry(_word(state, 0, count), counter)
    if not is_wide:
        bits = hlo.reshape(hlo.bitcast_convert(bits, U32), (outer, pairs, inner, 2))
        bits = hlo.reshape(hlo.transpose(bits, (0, 1, 3, 2)), (outer, 2 * pairs, inner))
        bits = hlo.slice_in_dim(bits, 1, 0, sizes[d])
    state = hlo.concatenate([_word(state, 0), _plus(_word(state, 1), count)], 0)
    return state, hlo.reshape(bits, shape)


def threefry(key: Value, counter: Value) -> Value:
    """Threefry-2x32 with 20 rounds."""
    keys = list(_split(key))
    keys.append(hlo.xor(hlo.xor(*keys), hlo.full_like(keys[0], _THREEFRY_PARITY)))
    x, y = map(hlo.add, _split(counter), keys[:2])
    for group in range(1, 6):
        for distance in _THREEFRY_ROTATIONS[(group - 1) % 2]:
            x = hlo.add(x, y)
            high = hlo.shift_left(y, hlo.full_like(y, distance))
            y = hlo.xor(x, hlo.or_(high, _shift_right(y, 32 - distance)))
        x, y = hlo.add(x, keys[group % 3]), hlo.add(y, _plus(keys[(group + 1) % 3], group))
    return _join(x, y)


def _philox_bits(state: Value, shape: Shape, is_wide: bool) -> tuple[Value, Value]:
    size, state_size = math.prod(shape), graph.size(state)
    count = size if is_wide else (size + 1) // 2

    def counter_plus(offset: Value) -> list[Value]:
        # In a state of two words, the key doubles as the upper half of the counter.
        low, high = (_word(state, i % state_size, graph.size(offset)) for i in (1, 2))
        total = hlo.add(low, offset)
        return [total, hlo.add(high, hlo.convert(hlo.compare("LT", total, low), U64))]

    # A counter gives two 64-bit words. Running the rounds for each keeps them in one kernel.
    position = hlo.iota([count], 0, U64)
    first, second = _philox(_word(state, 0, count), *counter_plus(_shift_right(position, 1)))
    parity = hlo.and_(position, hlo.full_like(position, 1))
    bits = hlo.select(hlo.compare("EQ", parity, hlo.full_like(parity, 0)), first, second)
    if not is_wide:
        bits = hlo.slice_in_dim(
            hlo.reshape(hlo.bitcast_convert(bits, U32), [2 * count]), 0, 0, size
        )
    words = [_word(state, 0), *counter_plus(hlo.full([1], (count + 1) // 2, U64))]
    return hlo.concatenate(words[:state_size], 0), hlo.reshape(bits, shape)


def _philox(key: Value, low: Value, high: Value) -> tuple[Value, Value]:
    """Philox-4x32 with 10 rounds."""
    keys, x = _split(key), [*_split(low), *_split(high)]
    for round_ in range(10):
        (low0, high0), (low1, high1) = (
            _split(hlo.multiply(hlo.convert(word, U64), hlo.full_like(low, multiplier)))
            for word, multiplier in zip(x[::2], _PHILOX_MULTIPLIERS, strict=True)
        )
        key0, key1 = map(_plus, keys, (round_ * step % 2**32 for step in _PHILOX_KEY_STEPS))
        x = [hlo.xor(high1, hlo.xor(x[1], key0)), low1, hlo.xor(high0, hlo.xor(x[3], key1)), low0]
    return _join(x[0], x[1]), _join(x[2], x[3])


def _word(state: Value, position: int, copies: int = 1) -> Value:
    return hlo.broadcast_in_dim(hlo.slice_in_dim(state, 0, position, position + 1), [copies], [0])


def _split(x: Value) -> tuple[Value, Value]:
    return hlo.convert(x, U32), hlo.convert(_shift_right(x, 32), U32)


def _join(low: Value, high: Value) -> Value:
    low, high = hlo.convert(low, U64), hlo.convert(high, U64)
    return hlo.or_(low, hlo.shift_left(high, hlo.full_like(high, 32)))


def _plus(x: Value, amount: int) -> Value:
    return hlo.add(x, hlo.full_like(x, amount))


def _shift_right(x: Value, distance: int) -> Value:
    return hlo.shift_right_logical(x, hlo.full_like(x, distance))
