import ml_dtypes
import numpy as np
import pytest

import hloom
from hloom.checking import inputs, trial
from hloom.dialect import graph, hlo
from hloom.dialect.bindings import func, ir
from hloom.dialect.context import new_context
from hloom.dialect.dtypes import BOOL, DTYPES, I32
from hloom.dialect.passes import Options
from hloom.transforms.simplify import RULES, Exactness, apply_rules

FLOATS = {"f16": np.float16, "bf16": ml_dtypes.bfloat16, "f32": np.float32, "f64": np.float64}


def powers(name, x, exponents):
    type_, body = f"tensor<{x.size}x{name}>", ""
    for i, exponent in enumerate(exponents):
        body += f"""
          %c{i} = stablehlo.constant dense<{exponent}> : tensor<{name}>
          %e{i} = stablehlo.broadcast_in_dim %c{i}, dims = [] : (tensor<{name}>) -> {type_}
          %y{i} = stablehlo.power %x, %e{i} : {type_}"""
    types = ", ".join([type_] * len(exponents))
    results = ", ".join(f"%y{i}" for i in range(len(exponents)))
    text = f"func.func @main(%x: {type_}) -> ({types}) {{ {body}\n return {results} : {types} }}"
    return zip(exponents, hloom.compile(text)(x), strict=True)


@pytest.mark.parametrize("name", FLOATS)
@np.errstate(all="ignore")
def test_float_powers(name):
    dtype, limits = FLOATS[name], ml_dtypes.finfo(FLOATS[name])
    special = [0.0, np.inf, np.nan, 1.0, float(limits.max), float(limits.smallest_subnormal)]
    x = np.array([*special, *np.random.default_rng(0).lognormal(0, 3, 201)], dtype)
    x = np.concatenate([x, -x])
    for exponent, result in powers(name, x, [0.0, -0.0, 1.0, 2.0, 3.0, -1.0]):
        expected = np.power(x.astype(np.float64), exponent).astype(dtype).astype(np.float64)
        result = result.astype(np.float64)
        rtol = 2 * float(limits.eps) if exponent == 3 and limits.bits >= 32 else 0
        np.testing.assert_allclose(result, expected, rtol=rtol, atol=0)
        assert (np.signbit(result) == np.signbit(expected))[~np.isnan(expected)].all()


@pytest.mark.parametrize("name", FLOATS)
def test_fractional_powers_ignore_the_sign_of_zero_and_infinity(name):
    x = np.array([0.0, -0.0, np.inf, -np.inf], FLOATS[name])
    for exponent, result in powers(name, x, [0.5, -0.5, 1.5, -1.5, -2.5]):
        expected = np.array([0, 0, np.inf, np.inf], x.dtype)[:: 1 if exponent > 0 else -1]
        assert result.tobytes() == expected.tobytes(), exponent


def test_integer_powers_wrap_and_truncate():
    x = np.arange(-128, 128).astype(np.int8)
    for exponent, result in powers("i8", x, [0, 1, 2, 3, -1]):
        expected = x**exponent if exponent >= 0 else np.where((x == 1) | (x == -1), x, 0)
        np.testing.assert_array_equal(result, expected, strict=True)


def new_main():
    module = ir.Module.create()
    with ir.InsertionPoint(module.body):
        main = func.FuncOp("main", ([], [])).operation
    return module, main, main.regions[0].blocks.append()


class Chain:
    """Random data movement and arithmetic, built as ops and computed with NumPy side by side."""

    def __init__(self, rng, value, array):
        self.rng, self.value, self.array = rng, value, array

    def draw(self, low, high):
        return int(self.rng.integers(low, high + 1))

    def step(self):
        steps = [self.broadcast, self.reshape, self.transpose, self.add]
        if self.array.ndim and self.array.size:
            steps += [self.slice, self.slice, self.pad, self.pad, self.reverse, self.concatenate]
            steps += [self.take, self.sum]
        if self.array.size > 200:
            steps = [self.slice]
        self.value, self.array = steps[self.draw(0, len(steps) - 1)](self.value, self.array)

    def broadcast(self, x, a):
        rank = a.ndim + (a.ndim < 4 and self.draw(0, 1))
        order = self.rng.permutation(rank).tolist()
        a = a.reshape(a.shape + (1,) * (rank - a.ndim)).transpose(np.argsort(order))
        shape = [self.draw(1, 3) if n == 1 else n for n in a.shape]
        return hlo.broadcast_in_dim(x, shape, order[: graph.rank(x)]), np.broadcast_to(a, shape)

    def reshape(self, x, a):
        shape = list(a.shape)
        d = self.draw(0, a.ndim)
        merged = int(np.prod(shape[d : d + 2]))
        factor = self.rng.choice([n for n in (1, 2, 3) if merged % n == 0])
        shape[d : d + 2] = [merged] if self.draw(0, 1) else [int(factor), int(merged // factor)]
        return hlo.reshape(x, shape), a.reshape(shape)

    def transpose(self, x, a):
        order = self.rng.permutation(a.ndim).tolist()
        return hlo.transpose(x, order), a.transpose(order)

    def add(self, x, a):
        if a.ndim and self.draw(0, 1):
            d = self.draw(0, a.ndim - 1)
            return hlo.add(x, hlo.iota(a.shape, d, I32)), a + np.indices(a.shape, np.int32)[d]
        return hlo.add(x, hlo.full_like(x, 3)), np.asarray(a + np.int32(3))

    def slice(self, x, a):
        starts = [self.draw(0, n // 2) for n in a.shape]
        limits = [
            self.draw((start + n + 1) // 2, n) for start, n in zip(starts, a.shape, strict=True)
        ]
        strides = [max(1, self.draw(-1, 3)) for _ in starts]
        return hlo.slice_(x, starts, limits, strides), a[tuple(map(slice, starts, limits, strides))]

    def pad(self, x, a):
        d, fill, step = self.draw(0, a.ndim - 1), self.draw(0, 1), max(1, self.draw(0, 3))
        span = (a.shape[d] - 1) * step + 1
        low, high = self.draw(-(span // 2), 2), self.draw(-((span - 1) // 2), 2)
        at = np.arange(-low, span + high)
        is_held = (at >= 0) & (at < span) & (at % step == 0)
        a = np.where(is_held, np.moveaxis(a.take(at // step, d, mode="clip"), d, -1), fill)
        widths = ([n * (i == d) for i in range(a.ndim)] for n in (low, high, step - 1))
        return hlo.pad(x, hlo.full((), fill, I32), *widths), np.moveaxis(a, -1, d)

    def reverse(self, x, a):
        dimensions = [d for d in range(a.ndim) if self.draw(0, 1)]
        return hlo.reverse(x, dimensions), np.flip(a, dimensions)

    def concatenate(self, x, a):
        d = self.draw(0, a.ndim - 1)
        cut = self.draw(0, a.shape[d])
        bounds = [(0, cut), (cut, a.shape[d]), (0, a.shape[d])]
        bounds = [bounds[self.draw(0, 2)] for _ in range(self.draw(2, 3))]
        parts = [hlo.slice_in_dim(x, d, *pair) for pair in bounds]
        return hlo.concatenate(parts, d), np.concatenate([a.take(range(*b), d) for b in bounds], d)

    def take(self, x, a):
        d = self.draw(0, a.ndim - 1)
        at = self.draw(-1, a.shape[d]) + self.draw(-2, 2) * np.arange(self.draw(1, 3))
        return hlo.take(x, hlo.constant(at), d), a.take(at, d, mode="clip")

    def sum(self, x, a):
        d = self.draw(0, a.ndim - 1)
        (total,) = hlo.reduce([x], [hlo.full((), 1, I32)], [d], lambda p, q: [hlo.add(p, q)])
        return total, np.asarray(a.sum(d, np.int32, initial=1))


@pytest.mark.parametrize(
    "seed", [*range(2), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(2, 10))]
)
def test_random_chains_of_data_movement(seed):
    rng, arrays, chains = np.random.default_rng(seed), [], []
    with new_context():
        module, main, block = new_main()
        with ir.InsertionPoint(block):
            for number in range(40):
                array = rng.integers(2, 1000, rng.integers(1, 5, rng.integers(1, 4)), np.int32)
                if number % 8:
                    arrays.append(array)
                    value = block.add_argument(I32.tensor(array.shape), main.location)
                else:
                    value = hlo.constant(array)
                chains.append(Chain(rng, value, array))
                for _ in range(rng.integers(2, 6)):
                    chains[-1].step()
            func.ReturnOp([chain.value for chain in chains])
        graph.update_function_type(main)
        text, expected = str(module), [chain.array for chain in chains]
    for result, array in zip(hloom.compile(text)(*arrays), expected, strict=True):
        np.testing.assert_array_equal(result, array, strict=True)


def random_expression(rng, leaves, depth):
    """An elementwise expression over few leaves, so that rules find repeated operands."""
    dtype = graph.dtype(leaves[0])

    def pick(choices):
        return choices[rng.integers(len(choices))]

    def operand():
        return random_expression(rng, leaves, depth - 1 - rng.integers(2))

    if depth <= 0:
        element = pick([0, 1, 2, pick(inputs.special(dtype))])
        return pick(leaves) if rng.random() < 0.6 else hlo.full_like(leaves[0], element)
    unary, binary = [hlo.negate], [hlo.add, hlo.subtract, hlo.multiply, hlo.divide, hlo.remainder]
    binary += [hlo.maximum, hlo.minimum]
    if dtype.is_integer:
        unary += [hlo.not_, hlo.popcnt]
        binary += [hlo.and_, hlo.or_, hlo.xor, hlo.shift_left, hlo.shift_right_logical]
    if not dtype.is_unsigned:
        unary += [hlo.abs_, hlo.sign]
    match rng.integers(9):
        case 0:
            return pick(unary)(operand())
        case 1:
            return hlo.clamp(operand(), operand(), operand())
        case 2:
            between = DTYPES[pick(["i1", "i8", "ui8", "i32", "ui64", "bf16", "f32", "f64"])]
            return hlo.convert(hlo.convert(operand(), between), dtype)
        case 3 | 4:
            x, y = operand(), operand()
            pred = hlo.compare(pick(["EQ", "NE", "LT", "LE", "GT", "GE"]), x, y)
            pred = pick([pred, hlo.not_(pred), hlo.and_(pred, hlo.convert(x, BOOL))])
            return hlo.select(pred, pick([x, y]), pick([x, y, operand()]))
    return pick(binary)(operand(), operand())


@pytest.mark.slow
@pytest.mark.parametrize("name", ["i8", "ui8", "i32", "ui64", "bf16", "f32"])
def test_exact_rules_together_keep_random_expressions(name, seed=0):
    rng, dtype = np.random.default_rng(seed), DTYPES[name]
    with new_context():
        before, main, block = new_main()
        leaves = [block.add_argument(dtype.tensor([100]), main.location) for _ in range(2)]
        with ir.InsertionPoint(block):
            leaves.append(hlo.iota([100], 0, dtype))
            func.ReturnOp([random_expression(rng, leaves, 3) for _ in range(25)])
        graph.update_function_type(main)
        after = trial.copy(before)
        assert apply_rules(after, [r for r in RULES if r.exactness is Exactness.EXACT], Options())
        found = trial.counterexample([trial.Pair("main", before, after)], Exactness.EXACT, seed)
    assert found is None, str(found)
