"""Random programs of elementwise ops, data movement and control flow, with their NumPy meaning.

Every op is exact or correctly rounded, and no product is inexact, so results must be equal.
"""

import math
from dataclasses import dataclass, field

import ml_dtypes
import numpy as np

BOOL, I32, F32 = np.dtype(bool), np.dtype("i4"), np.dtype("f4")
INTEGERS = [np.dtype(kind + size) for kind in "iu" for size in "1248"]
FLOATS = [np.dtype(t) for t in (ml_dtypes.bfloat16, "f2", "f4", "f8")]
DTYPES = [BOOL, *INTEGERS, *FLOATS, F32, F32, I32]
SIZES = [1, 1, 2, 2, 3, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 32, 33, 63, 64, 65, 129]
MOVES = [
    *["unary", "binary", "binary", "binary", "select", "convert", "broadcast", "reshape"],
    *["transpose", "slice", "reverse", "pad", "concatenate", "dynamic_slice", "update", "gather"],
]


@dataclass(eq=False)
class Tensor:
    name: str
    shape: tuple
    dtype: np.dtype

    @property
    def type(self):
        bits = 8 * self.dtype.itemsize
        element = {"b": "i1", "i": f"i{bits}", "u": f"ui{bits}", "f": f"f{bits}"}
        dims = "".join(f"{size}x" for size in self.shape)
        return f"tensor<{dims}{element.get(self.dtype.kind, 'bf16')}>"


def names(tensors):
    return ", ".join(x.name for x in tensors)


def types(tensors):
    return ", ".join(x.type for x in tensors)


def declared(tensors):
    return ", ".join(f"{x.name}: {x.type}" for x in tensors)


def attribute(value):
    if isinstance(value, list):
        return f"array<i64{': ' if value else ''}{', '.join(map(str, value))}>"
    return value if isinstance(value, str) else f"{value} : i64"


@dataclass
class Block:
    visible: list
    arguments: list = field(default_factory=list)
    lines: list = field(default_factory=list)
    steps: list = field(default_factory=list)
    results: list = field(default_factory=list)

    def run(self, values, arguments=()):
        values.update(zip(self.arguments, arguments, strict=True))
        for results, function, operands in self.steps:
            arrays = function(values, *(values[x] for x in operands))
            for x, array in zip(results, arrays, strict=True):
                values[x] = np.asarray(array).astype(x.dtype)
                assert values[x].shape == x.shape
        return [values[x] for x in self.results]

    def text(self, terminator):
        end = f'"{terminator}"({names(self.results)}) : ({types(self.results)}) -> ()'
        return "\n".join([*self.lines, end])

    def region(self):
        return f"{{\n^bb0({declared(self.arguments)}):\n{self.text('stablehlo.return')}\n}}"


class Program:
    """`text` is the module, `inputs` its arguments and `expected` its results."""

    def __init__(self, seed, elements=600, ops=14, control=0.08, moves=MOVES):
        self.rng, self.elements, self.control = np.random.default_rng(seed), elements, control
        self.count, self.depth, self.inputs = 0, 0, []
        self.moves = [getattr(self, name) for name in moves]
        self.main = self.block = Block([])
        self.dtypes = [self.choose(DTYPES) for _ in range(2)]
        self.main.visible += [self.argument(self.shape(), dtype) for dtype in self.dtypes]
        self.grow(self.between(ops // 3, ops))
        self.main.results = [self.main.visible[-1]]
        self.main.results += [self.pick() for _ in range(self.between(0, 3))]
        signature = f"@main({declared(self.main.arguments)}) -> ({types(self.main.results)})"
        self.text = f"func.func {signature} {{\n{self.main.text('func.return')}\n}}"
        with np.errstate(all="ignore"):
            self.expected = self.main.run({}, self.inputs)

    def choose(self, options):
        return options[self.rng.integers(len(options))]

    def between(self, low, high):
        return int(self.rng.integers(low, high + 1))

    def chance(self, probability):
        return self.rng.random() < probability

    def shape(self):
        shape = []
        for _ in range(self.choose([0, 1, 1, 2, 2, 2, 3, 3, 4])):
            shape.append(self.choose([n for n in SIZES if n * math.prod(shape) <= self.elements]))
        if shape and self.elements > 5000:
            shape[-1] *= self.between(1, self.elements // math.prod(shape))
            shape[-1] += self.between(0, 1)
        if shape and self.chance(0.04):
            shape[0] = 0
        return self.rng.permutation(shape).astype(int).tolist()

    def data(self, shape, dtype):
        if dtype in FLOATS:
            return np.asarray(self.rng.normal(0, 20, shape)).astype(dtype)
        low, high = (0, 2) if dtype == BOOL else (-3 * (dtype.kind == "i"), self.choose([9, 127]))
        return np.asarray(self.rng.integers(low, high, shape)).astype(dtype)

    def tensor(self, shape, dtype):
        self.count += 1
        return Tensor(f"%v{self.count}", tuple(shape), dtype)

    def argument(self, shape, dtype):
        self.main.arguments.append(self.tensor(shape, dtype))
        self.inputs.append(self.data(shape, dtype))
        return self.main.arguments[-1]

    def append(self, name, operands, results, function, middle):
        self.block.lines.append(
            f'{names(results)} = "stablehlo.{name}"({names(operands)}) {middle}'
            f" : ({types(operands)}) -> ({types(results)})"
        )
        self.block.steps.append((results, function, operands))

    def op(self, name, operands, function, dtype=None, **attributes):
        """An op whose shape is that of `function` on zeros."""
        with np.errstate(all="ignore"):
            sample = np.asarray(function(*(np.zeros(x.shape, x.dtype) for x in operands)))
        result = self.tensor(sample.shape, dtype or sample.dtype)
        listed = ", ".join(f"{key} = {attribute(value)}" for key, value in attributes.items())
        self.append(name, operands, [result], lambda _, *x: [function(*x)], f"{{{listed}}}")
        return result

    def constant(self, array, shape=None):
        shape = array.shape if shape is None else shape
        literal = f'"0x{array.tobytes().hex()}"'
        if array.dtype == BOOL:
            literal = str(array.tolist()).lower()
        type_ = Tensor("", shape, array.dtype).type
        value = f"dense<{literal if math.prod(shape) else ''}> : {type_}"
        return self.op("constant", [], lambda: np.broadcast_to(array, shape), value=value)

    def pick(self):
        """Mostly a recent value, which makes chains; at times any, which shares it."""
        visible = self.block.visible
        return self.choose(visible[-2:] if self.chance(0.6) else visible)

    def like(self, shape, dtype):
        shape = tuple(shape)
        equal = [x for x in self.block.visible if x.shape == shape]
        exact = [x for x in equal if x.dtype == dtype]
        if exact and self.chance(0.7):
            return self.choose(exact[-4:])
        if equal and self.chance(0.6):
            return self.convert(self.choose(equal), dtype)
        same_rank = [x for x in self.block.visible if len(x.shape) == len(shape) > 0]
        if same_rank and self.chance(0.5):
            return self.convert(self.fit(self.choose(same_rank), shape), dtype)
        if self.chance(0.2):
            return self.constant(self.data(shape if math.prod(shape) < 200 else (), dtype), shape)
        if shape and dtype != BOOL and max(shape) < 128 and self.chance(0.2):
            d = self.between(0, len(shape) - 1)
            iota = np.indices(shape)[d].astype(dtype)
            return self.op("iota", [], lambda: iota, iota_dimension=d)
        if shape and self.chance(0.3):
            dims = [d for d in range(len(shape)) if self.chance(0.5)]
            return self.broadcast_to(self.argument([shape[d] for d in dims], dtype), shape, dims)
        return self.argument(shape, dtype)

    def grow(self, count):
        for _ in range(count):
            if self.depth < 3 and self.chance(self.control):
                results = self.choose([self.loop, self.loop, self.branch])()
            else:
                results = [self.choose(self.moves)(self.pick())]
            self.block.visible += [x for x in results if math.prod(x.shape) <= 3 * self.elements]

    def unary(self, x):
        if x.dtype not in FLOATS:
            return self.op("not", [x], np.invert)
        if self.chance(0.3):
            return self.op("sqrt", [self.op("abs", [x], np.abs)], np.sqrt)
        name, function = self.choose([("negate", np.negative), ("floor", np.floor)])
        return self.op(name, [x], function)

    def binary(self, x):
        options = {"maximum": np.maximum, "minimum": np.minimum}
        if x.dtype != BOOL:
            options |= {"add": np.add, "subtract": np.subtract}
        if x.dtype not in FLOATS:
            options |= {"xor": np.bitwise_xor, "multiply": np.multiply}
        elif self.chance(0.3):
            x = self.op("multiply", [x, self.constant(np.array(2, x.dtype), x.shape)], np.multiply)
        name = self.choose([*options, *list(options)[2:]])
        operands = [x, self.like(x.shape, x.dtype)]
        return self.op(name, operands[:: self.choose([1, -1])], options[name])

    def less(self, x, y):
        direction = "#stablehlo<comparison_direction LT>"
        return self.op("compare", [x, y], np.less, comparison_direction=direction)

    def select(self, x):
        y = self.like(x.shape, x.dtype)
        mask = self.less(x, y) if self.chance(0.5) else self.like(self.choose([(), x.shape]), BOOL)
        return self.op("select", [mask, y, x], np.where)

    def convert(self, x, dtype=None):
        dtype = dtype or self.choose(self.dtypes)
        if x.dtype in FLOATS and dtype in INTEGERS:
            x = self.op("convert", [x], saturate, np.dtype("i2"))
        elif dtype in FLOATS[:2] and x.dtype not in (F32, dtype):
            x = self.convert(x, F32)
        return x if x.dtype == dtype else self.op("convert", [x], lambda a: a.astype(dtype))

    def broadcast_to(self, x, shape, dims):
        def function(a):
            new = [d for d in range(len(shape)) if d not in dims]
            return np.broadcast_to(np.expand_dims(a.transpose(np.argsort(dims)), new), shape)

        return self.op("broadcast_in_dim", [x], function, broadcast_dimensions=dims)

    def broadcast(self, x):
        rank = len(x.shape) + (len(x.shape) < 4)
        dims = self.rng.permutation(rank)[: len(x.shape)].tolist()
        dims = sorted(dims) if self.chance(0.7) else dims
        shape = [self.choose([1, 2, 3, 8, 9]) for _ in range(rank)]
        for d, size in zip(dims, x.shape, strict=True):
            shape[d] = shape[d] if size == 1 else size
        return self.broadcast_to(x, shape, dims)

    def reshape(self, x):
        shape, rest = [], math.prod(x.shape)
        for _ in range(self.between(0, 3)):
            shape.append(self.choose([n for n in range(1, 70) if rest % n == 0]))
            rest //= shape[-1]
        shape.insert(self.between(0, len(shape)), rest)
        return self.op("reshape", [x], lambda a: a.reshape(shape))

    def transpose(self, x):
        order = self.rng.permutation(len(x.shape)).tolist()
        return self.op("transpose", [x], lambda a: a.transpose(order), permutation=order)

    def reverse(self, x):
        dims = [d for d in range(len(x.shape)) if self.chance(0.6)]
        return self.op("reverse", [x], lambda a: np.flip(a, dims), dimensions=dims)

    def slice(self, x):
        starts = [self.between(0, n // 3) for n in x.shape]
        limits = [n - self.between(0, n // 3) for n in x.shape]
        strides = [self.choose([1, 1, 1, 1, 2, 3, 5]) for _ in x.shape]
        box = tuple(map(slice, starts, limits, strides))
        bounds = {"start_indices": starts, "limit_indices": limits, "strides": strides}
        return self.op("slice", [x], lambda a: a[box], **bounds)

    def padded(self, x, low, high, interior):
        operands = [x, self.like((), x.dtype)]
        edges = {"edge_padding_low": low, "edge_padding_high": high, "interior_padding": interior}
        return self.op("pad", operands, lambda a, v: pad(a, v, low, high, interior), **edges)

    def pad(self, x):
        low, high = (
            [max(-(n // 2), self.choose([-2, -1, 0, 0, 0, 1, 2, 9])) for n in x.shape]
            for _ in range(2)
        )
        return self.padded(x, low, high, [self.choose([0, 0, 0, 0, 1, 2]) for _ in x.shape])

    def fit(self, x, shape):
        growth = [new - old for new, old in zip(shape, x.shape, strict=True)]
        low = [self.between(min(0, n), max(0, n)) for n in growth]
        high = [n - part for n, part in zip(growth, low, strict=True)]
        return self.padded(x, low, high, [0] * len(shape)) if any(growth) else x

    def concatenate(self, x):
        if not x.shape:
            return self.broadcast(x)
        d, parts = self.between(0, len(x.shape) - 1), [x]
        for _ in range(self.between(1, 3)):
            size = self.choose([x.shape[d], x.shape[d], 0, 1, 2, 5])
            part = self.like((*x.shape[:d], size, *x.shape[d + 1 :]), x.dtype)
            parts.insert(self.between(0, len(parts)), part)
        return self.op("concatenate", parts, lambda *a: np.concatenate(a, d), dimension=d)

    def window(self, x):
        return [n if self.chance(0.4) else self.between(min(1, n), n) for n in x.shape]

    def starts(self, x):
        dtype = self.choose([I32, self.choose(INTEGERS)])
        return [self.like((), dtype) for _ in x.shape]

    def dynamic_slice(self, x):
        sizes = self.window(x)

        def function(a, *starts):
            return a[clamped(a.shape, sizes, starts)]

        return self.op("dynamic_slice", [x, *self.starts(x)], function, slice_sizes=sizes)

    def update(self, x):
        def function(a, update, *starts):
            a = np.array(a)
            a[clamped(a.shape, update.shape, starts)] = update
            return a

        update = self.dynamic_slice(x) if self.chance(0.4) else self.like(self.window(x), x.dtype)
        update = self.choose([self.reverse, self.binary, lambda same: same])(update)
        return self.op("dynamic_update_slice", [x, update, *self.starts(x)], function)

    def gather(self, x):
        if not x.shape or 0 in x.shape:
            return self.reshape(x)
        d, rank = self.between(0, len(x.shape) - 1), len(x.shape)
        count = self.choose([1, 2, x.shape[d], x.shape[d] + 1])
        indices = self.like([count], self.choose(INTEGERS))
        numbers = (
            f"#stablehlo.gather<offset_dims = {[n for n in range(rank) if n != d]}, "
            f"collapsed_slice_dims = [{d}], start_index_map = [{d}], index_vector_dim = 1>"
        )

        def function(a, at):
            return a.take([min(max(i, 0), a.shape[d] - 1) for i in at.tolist()], d)

        sizes = [1 if n == d else size for n, size in enumerate(x.shape)]
        attributes = {"dimension_numbers": numbers, "slice_sizes": sizes}
        return self.op("gather", [x, indices], function, **attributes)

    def nested(self, arguments, build):
        arguments = [self.tensor(x.shape, x.dtype) for x in arguments]
        outer = self.block
        inner = self.block = Block([*outer.visible, *arguments], arguments)
        self.depth += 1
        inner.results = build(*arguments)
        self.block, self.depth = outer, self.depth - 1
        return inner

    def siblings(self):
        """Values of which several have one type, so that they can trade places."""
        x = self.pick()
        others = [self.like(x.shape, x.dtype) for _ in range(self.between(0, 2))]
        return [x, *others, *(self.pick() for _ in range(self.between(0, 1)))]

    def successors(self, values):
        self.grow(self.between(0, 3))
        results = []
        for x in values:
            source = self.choose([y for y in values if y.type == x.type])
            source = self.like(x.shape, x.dtype) if self.chance(0.3) else source
            if self.chance(0.65):
                source = self.choose([self.binary, self.update, self.reverse, self.loop_on])(source)
                self.block.visible.append(source)
            results.append(source)
        return results

    def loop_on(self, x):
        return self.loop([x])[0] if self.depth < 2 and self.chance(0.4) else self.unary(x)

    def loop(self, carries=None):
        inits = [self.constant(np.array(0, I32)), *(carries or self.siblings())]
        trips = self.choose([0, 1, 2, 3, 3, 4])

        def test(i, *_):
            return [self.less(i, self.constant(np.array(trips, I32)))]

        def step(i, *values):
            following = self.op("add", [i, self.constant(np.array(1, I32))], np.add)
            return [following, *self.successors(values)]

        condition, body = self.nested(inits, test), self.nested(inits, step)

        def function(values, *arrays):
            while condition.run(values, arrays)[0]:
                arrays = body.run(values, arrays)
            return arrays

        results = [self.tensor(x.shape, x.dtype) for x in inits]
        self.append("while", inits, results, function, f"({condition.region()}, {body.region()})")
        return results[1:]

    def branch(self):
        is_if, values = self.chance(0.5), self.siblings()
        selector = self.like((), BOOL if is_if else I32)
        count = 2 if is_if else self.between(1, 4)
        blocks = [self.nested([], lambda: self.successors(values)) for _ in range(count)]

        def function(known, index):
            index = int(not index) if is_if else int(index)
            return blocks[index if 0 <= index < count else -1].run(known)

        results = [self.tensor(x.shape, x.dtype) for x in values]
        regions = ", ".join(block.region() for block in blocks)
        self.append("if" if is_if else "case", [selector], results, function, f"({regions})")
        return results


def saturate(a):
    return np.clip(np.nan_to_num(a.astype("f8")), -(2**15), 2**15 - 1).astype("i2")


def clamped(shape, sizes, starts):
    triples = zip(shape, sizes, starts, strict=True)
    corner = [min(max(int(start), 0), whole - size) for whole, size, start in triples]
    return tuple(slice(start, start + size) for start, size in zip(corner, sizes, strict=True))


def pad(a, value, low, high, interior):
    for d, (before, after, gap) in enumerate(zip(low, high, interior, strict=True)):
        a = np.moveaxis(a, d, 0)
        size = before + after + len(a) + max(0, len(a) - 1) * gap
        at = before + np.arange(len(a)) * (gap + 1)
        inside = (at >= 0) & (at < size)
        padded = np.full((size, *a.shape[1:]), value, a.dtype)
        padded[at[inside]] = a[inside]
        a = np.moveaxis(padded, 0, d)
    return a
