"""Measure the worst error of each math function, in units in the last place (ULP).

f32 results are compared with NumPy's in f64, and f64 results with mpmath's.
"""

import argparse
from collections.abc import Callable
from dataclasses import dataclass

import mpmath
import numpy as np
import scipy.special

import hloom


@dataclass(frozen=True)
class Function:
    op: str
    numpy: Callable
    mpmath: Callable
    arity: int = 1
    attributes: str = ""


def expit(x):
    """SciPy's has no subnormals."""
    return np.where(x < -40, np.exp(x), scipy.special.expit(x))


FUNCTIONS = {
    "exp": Function("stablehlo.exponential", np.exp, mpmath.exp),
    "exp2": Function("stablehlo.exp2", np.exp2, lambda x: mpmath.power(2, x)),
    "expm1": Function("stablehlo.exponential_minus_one", np.expm1, mpmath.expm1),
    "log": Function("stablehlo.log", np.log, mpmath.log),
    "log2": Function("stablehlo.log2", np.log2, lambda x: mpmath.log(x, 2)),
    "log1p": Function("stablehlo.log_plus_one", np.log1p, mpmath.log1p),
    "tanh": Function("stablehlo.tanh", np.tanh, mpmath.tanh),
    "logistic": Function("stablehlo.logistic", expit, mpmath.sigmoid),
    "erf": Function(
        "stablehlo.composite",
        scipy.special.erf,
        mpmath.erf,
        attributes='name = "hloom.erf", decomposition = @erf',
    ),
    "sin": Function("stablehlo.sine", np.sin, mpmath.sin),
    "cos": Function("stablehlo.cosine", np.cos, mpmath.cos),
    "tan": Function("stablehlo.tan", np.tan, mpmath.tan),
    "cbrt": Function("stablehlo.cbrt", np.cbrt, lambda x: mpmath.sign(x) * mpmath.cbrt(abs(x))),
    "rsqrt": Function("stablehlo.rsqrt", lambda x: 1 / np.sqrt(x), lambda x: 1 / mpmath.sqrt(x)),
    "atan2": Function("stablehlo.atan2", np.arctan2, mpmath.atan2, arity=2),
    "pow": Function("stablehlo.power", np.power, mpmath.power, arity=2),
}


def compile_function(name, dtype, size, **options):
    function = FUNCTIONS[name]
    tensor = f"tensor<{size}xf{np.dtype(dtype).itemsize * 8}>"
    names = ["%x", "%y"][: function.arity]
    signature = f"({', '.join(tensor for _ in names)}) -> {tensor}"
    text = f"""
        func.func @main({", ".join(f"{x}: {tensor}" for x in names)}) -> {tensor} {{
          %r = "{function.op}"({", ".join(names)}) {{{function.attributes}}} : {signature}
          return %r : {tensor}
        }}
        func.func private @erf(%x: {tensor}) -> {tensor} {{
          %r = chlo.erf %x : {tensor} -> {tensor}
          return %r : {tensor}
        }}"""
    return hloom.compile(text, **options)


def special_values(dtype):
    info = np.finfo(dtype)
    limits = [info.smallest_subnormal, info.tiny, info.max, np.log(info.max), np.inf, np.nan]
    positive = np.array([0, 0.5, 1, 2, 3, 2**24 - 1, 2**53 - 1, *limits], dtype)
    return np.concatenate([positive, -positive])


def sample(name, dtype, count, seed=0):
    """Operands: every special value, random bits, and `count` from each range that is delicate."""
    random = np.random.default_rng(seed)
    info, special = np.finfo(dtype), special_values(dtype)
    reach = -float(np.log(info.smallest_subnormal)) + 3
    groups = [
        np.frombuffer(random.bytes(count * info.bits // 8), dtype),
        *(random.uniform(-limit, limit, count) for limit in (0.6, 2, 7, 30, reach)),
        random.choice([-1, 1], count)
        + random.normal(size=count) / 2 ** random.uniform(4, 24, count),
        np.floor(2 ** random.uniform(0, 32, count)) * (np.pi / 2),
        random.integers(-40, 40, count),
    ]
    x = np.concatenate([group.astype(dtype) for group in groups])
    if FUNCTIONS[name].arity == 1:
        return [np.concatenate([special, x])]
    # A base near 1 with a huge exponent magnifies the error of the logarithm most.
    base = random.uniform(0.5, 2, 2 * count)
    exponent = random.uniform(-reach, reach, 2 * count) / np.log(base)
    return [
        np.concatenate([special.repeat(special.size), x, base.astype(dtype)]),
        np.concatenate(
            [np.tile(special, special.size), random.permutation(x), exponent.astype(dtype)]
        ),
    ]


def ulp_errors(name, operands, result):
    """The error of each result. A wrong NaN, infinity or sign of zero counts as infinite."""
    function, info = FUNCTIONS[name], np.finfo(result.dtype)
    with np.errstate(all="ignore"):
        expected = function.numpy(*(x.astype(np.float64) for x in operands))
        exponent = np.frexp(np.maximum(abs(expected), float(info.tiny)))[1]
        ulp = np.ldexp(1.0, exponent - info.nmant - 1)
        errors = abs(result - expected) / ulp
        if info.bits == 64:
            regular = [np.isfinite(x) & (x != 0) for x in (*operands, expected, result)]
            with mpmath.workprec(90):
                for i in np.flatnonzero(np.all(regular, axis=0)):
                    exact = function.mpmath(*(mpmath.mpf(x[i]) for x in operands))
                    errors[i] = abs(exact - result[i]) / ulp[i]
        rounded = expected.astype(result.dtype)
    same = (result == rounded) | (np.isnan(result) & np.isnan(rounded))
    errors = np.where(np.isfinite(rounded) & np.isfinite(result), errors, np.where(same, 0, np.inf))
    errors[(expected == 0) & (np.signbit(result) != np.signbit(expected))] = np.inf
    return errors


def every_f32(size=1 << 18):
    for start in range(0, 1 << 32, size):
        yield [(np.arange(size, dtype=np.uint32) + start).view(np.float32)]


def worst_error(name, batches):
    executable, worst = None, (0.0, [])
    for operands in batches:
        executable = executable or compile_function(name, operands[0].dtype, operands[0].size)
        errors = ulp_errors(name, operands, executable(*operands))
        i = errors.argmax()
        worst = max(worst, (errors[i], [float(x[i]) for x in operands]))
    return worst


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("functions", nargs="*", default=FUNCTIONS, help=", ".join(FUNCTIONS))
    parser.add_argument(
        "--exhaustive", action="store_true", help="try every f32 on functions of one operand"
    )
    arguments = parser.parse_args()
    if unknown := set(arguments.functions) - set(FUNCTIONS):
        parser.error(f"unknown functions: {', '.join(sorted(unknown))}")
    for name in arguments.functions:
        for dtype, count in ((np.float32, 500_000), (np.float64, 10_000)):
            exhaustive = arguments.exhaustive and dtype is np.float32 and FUNCTIONS[name].arity == 1
            batches = every_f32() if exhaustive else [sample(name, dtype, count)]
            error, where = worst_error(name, batches)
            print(f"{name:9}{dtype.__name__} {error:5.2f} ULP at {where}", flush=True)


if __name__ == "__main__":
    with np.errstate(all="ignore"):
        main()
