"""The state of a growing program, and the random choices that all kinds of op share."""

import math
import random

import numpy as np

from fuzz import arithmetic, fast_math
from fuzz.program import Block, Op, Tensor, tensor_type
from fuzz.values import (
    BOOL,
    COMPLEX,
    F8,
    F32,
    FLOATS,
    I32,
    INTEGERS,
    Value,
    is_float,
    moved,
    rounded,
)

_SIZES = [1, 1, 2, 2, 3, 3, 4, 5, 6, 7, 8, 8, 9, 12, 13, 15, 16, 17, 23, 24, 25, 31, 32, 33]
_LONG_SIZES = [40, 48, 49, 63, 64, 65, 96, 97, 100, 127, 128, 129, 255, 256, 257, 511, 512, 513]
_LONGEST_SIZES = [1023, 1024, 1025, 2048, 4097, 8191, 8200, 16385, 33000, 70001]
_DTYPES = [BOOL, *INTEGERS, *FLOATS, *FLOATS, *[F32] * 8, I32, I32]
_SPECIALS = [np.nan, np.inf, -np.inf, -0.0, 0.0]


class Builder:
    """Appends ops to `block`, and evaluates each at once.

    Attributes:
        elements: About the most elements that a tensor should have.
        visible: The tensors that later ops may pick.
        is_closed: Whether the block may use nothing from outside it, not even an argument.
        is_fast: Whether the program is for `fast_math`.
    """

    def __init__(self, seed):
        self.random, self.rng = random.Random(seed), np.random.default_rng(seed)
        self.choose, self.between = self.random.choice, self.random.randint
        self.main = self.block = Block()
        self.visible, self.samples, self.depth, self.count = [], {}, 0, 0
        self.elements = self.choose([40, 300, 300, 2000, 2000, 20_000, 70_000, 200_000])
        self.dtypes = [self.choose(_DTYPES) for _ in range(2)]
        if self.chance(0.1):
            self.dtypes[0] = self.choose([*COMPLEX, *COMPLEX, *F8])
        self.has_specials, self.is_closed, self.is_fast = self.chance(0.15), False, False

    def chance(self, probability):
        return self.random.random() < probability

    def shuffled(self, items):
        return self.random.sample(list(items), len(items))

    def subset(self, items, probability=0.5):
        return [item for item in items if self.chance(probability)]

    def extent(self, limit):
        """A size of at most `limit`, next to a multiple of some vector or tile."""
        sizes = [*_SIZES, *_LONG_SIZES, *_LONGEST_SIZES]
        return self.choose([n for n in sizes if n <= max(1, limit)])

    def shape(self, rank=None):
        rank = self.choose([0, 1, 1, 2, 2, 2, 2, 3, 3, 3, 4, 5]) if rank is None else rank
        shape = []
        for _ in range(rank):
            room = self.elements // math.prod(shape)
            is_last = len(shape) == rank - 1
            shape.append(max(self.extent(room) for _ in range(4 if is_last else 1)))
        if shape and self.chance(0.02):
            shape[0] = 0
        return self.shuffled(shape)

    def edges(self, sizes, usual):
        """Low and high padding. At times one side cuts off more than there is."""
        low, high = (
            [max(-(max(0, n - 1) // 2), self.choose(usual)) for n in sizes] for _ in range(2)
        )
        if sizes and self.chance(0.1):
            d = self.between(0, len(sizes) - 1)
            shift = self.between(-sizes[d] - 3, sizes[d] + 3)
            low[d], high[d] = low[d] + shift, high[d] - shift
        return low, high

    def data(self, shape, dtype):
        """Mostly small integers, on which sums and products are exact in any order."""
        rng = self.rng
        if dtype == BOOL:
            return np.asarray(rng.random(shape) < self.choose([0.5, 0.5, 0.02, 0.98]))
        if dtype in INTEGERS:
            info, high = np.iinfo(dtype), self.choose([3, 9, 127, None])
            low, high = (max(info.min, -high), high) if high else (info.min, info.max)
            array = rng.integers(low, high, shape, dtype, endpoint=True)
            specials = np.array([info.min, info.max, info.max // 2 + 1, 0], dtype)
        else:
            high = self.choose([1, 2, 3, 3, 8, 100] if dtype.itemsize > 2 else [1, 1, 2, 4])
            array = rng.integers(-high, high + 1, shape) / self.choose([1, 1, 1, 1, 2, 4])
            if dtype in COMPLEX:
                return np.asarray(array + 1j * rng.integers(-2, 3, shape)).astype(dtype)
            array, specials = rng.normal(0, 2, shape) if self.chance(0.04) else array, _SPECIALS
        if self.has_specials and self.chance(0.5):
            rate = self.choose([0.2, 2 / (1 + math.prod(shape))])
            array = np.where(rng.random(shape) < rate, rng.choice(specials, shape), array)
        return rounded(array, dtype)

    def tensor(self, value):
        tensor = Tensor(f"%v{len(self.samples)}", value)
        self.samples[tensor] = value
        return tensor

    def argument(self, array):
        if self.is_closed:
            return self.constant(array)
        self.main.arguments.append(self.tensor(Value(array)))
        return self.main.arguments[-1]

    def ops(self, name, operands, oracle, blocks=(), region="", **attributes):
        oracle = fast_math.loosened(name, oracle) if self.is_fast else oracle
        op = Op(name, list(operands), [], oracle, attributes, list(blocks), region)
        op.results = list(map(self.tensor, op.evaluate(dict(self.samples))))
        self.block.ops.append(op)
        self.count += 1
        return op.results

    def op(self, *arguments, **attributes):
        (result,) = self.ops(*arguments, **attributes)
        return result

    def nested(self, samples, build):
        """A block whose results `build` makes from its arguments."""
        outer, visible = self.block, self.visible
        inner = self.block = Block([self.tensor(x.sample) for x in samples])
        self.visible, self.depth = [*visible, *inner.arguments], self.depth + 1
        inner.results = build(*inner.arguments)
        self.block, self.visible, self.depth = outer, visible, self.depth - 1
        return inner

    def closed(self, samples, build):
        """As `nested`, for a block that can run by itself."""
        outside, self.visible, self.is_closed = (self.visible, self.is_closed), [], True
        block = self.nested(samples, build)
        self.visible, self.is_closed = outside
        return block

    def scalar(self, dtype):
        """A sample for an argument of a region."""
        return self.tensor(Value(self.data((), dtype)))

    def constant(self, array, shape=None):
        shape = array.shape if shape is None else tuple(shape)
        literal = f'"0x{array.tobytes().hex()}"'
        if array.dtype == BOOL:
            literal = str(array.tolist()).lower()
        text = f"dense<{literal if math.prod(shape) else ''}> : {tensor_type(shape, array.dtype)}"
        return self.op("constant", [], lambda: Value(np.broadcast_to(array, shape)), value=text)

    def full(self, shape, number, dtype):
        return self.constant(rounded(number, dtype), shape)

    def iota(self, shape, d, dtype):
        array = np.indices(shape, sparse=True)[d].astype(dtype)
        return self.op("iota", [], lambda: Value(np.broadcast_to(array, shape)), iota_dimension=d)

    def source(self, array):
        """An argument, or at times a constant."""
        return self.constant(array) if self.chance(0.3) else self.argument(array)

    def fresh(self, shape, dtype):
        return self.source(self.data(shape, dtype))

    def pick(self, accept=lambda x: True):
        """Mostly a recent value, which makes chains; at times any, which shares it."""
        if options := list(filter(accept, self.visible)):
            return self.choose(options[-1:] if self.chance(0.6) else options)
        return None

    def like(self, shape, dtype):
        shape = tuple(shape)
        equal = [x for x in self.visible if x.shape == shape]
        same = [x for x in equal if x.dtype == dtype]
        if same and self.chance(0.6):
            return self.choose(same[-4:])
        exact = [x for x in equal if x.is_exact]
        if exact and self.chance(0.4):
            return self.convert(self.choose(exact), dtype)
        if self.chance(0.25):
            number = self.choose([0, 1, 1, 2, -1, 3, 4, 0.5, -0.0, self.data((), dtype)])
            return self.full(shape, number, dtype)
        if shape and dtype in (*INTEGERS, *FLOATS) and self.chance(0.15):
            d = self.between(0, len(shape) - 1)
            if shape[d] < 128 or dtype.itemsize > 2:
                return self.iota(shape, d, dtype)
        if shape and self.chance(0.35):
            dims = self.subset(range(len(shape)))
            return self.broadcast(self.like([shape[d] for d in dims], dtype), shape, dims)
        return self.fresh(shape, dtype)

    def indices(self, shape, limit, dtype=None):
        """Indices that are mostly below `limit`, with some just outside and some far away."""
        dtype = dtype or self.choose([I32, self.choose(INTEGERS)])
        info = np.iinfo(dtype)
        array = self.rng.integers(0, min(max(limit, 1), info.max), shape).astype(dtype)
        wild = [info.min, info.max, info.max // 2 + 1, -1, -2, limit, limit + 1, 2**32]
        wild = np.array([n for n in wild if info.min <= n <= info.max], dtype)
        is_wild = self.rng.random(shape) < self.choose([0, 0.1, 0.3])
        array = np.where(is_wild, self.rng.choice(wild, shape), array)
        computed = self.pick(lambda x: (x.shape, x.dtype, x.is_exact) == (array.shape, dtype, True))
        return computed if computed and self.chance(0.6) else self.source(array)

    def apply(self, name, *operands):
        return self.op(name, operands, arithmetic.oracle(name))

    def compare(self, direction, x, y, total=False):
        attributes = {"comparison_direction": f"#stablehlo<comparison_direction {direction}>"}
        if total and is_float(x.dtype):
            attributes["compare_type"] = "#stablehlo<comparison_type TOTALORDER>"
        oracle = arithmetic.comparison(direction, "compare_type" in attributes)
        return self.op("compare", [x, y], oracle, **attributes)

    def convert(self, x, dtype):
        if x.dtype == dtype:
            return x
        return self.op("convert", [x], lambda value: arithmetic.convert(value, dtype))

    def broadcast(self, x, shape, dims):
        def function(a):
            new = [d for d in range(len(shape)) if d not in dims]
            return np.broadcast_to(np.expand_dims(a.transpose(np.argsort(dims)), new), shape)

        return self.op("broadcast_in_dim", [x], moved(function), broadcast_dimensions=dims)

    def reshape(self, x, shape):
        return self.op("reshape", [x], moved(lambda a: a.reshape(shape)))

    def transpose(self, x, order):
        return self.op("transpose", [x], moved(lambda a: a.transpose(order)), permutation=order)
