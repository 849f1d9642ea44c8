"""The checker must be able to fail."""

import numpy as np
import pytest

import hloom
from hloom.checking import inputs
from hloom.checking.comparison import violations
from hloom.compiler import driver
from hloom.compiler.pipeline import PASSES
from hloom.dialect.dtypes import DTYPES
from hloom.rules import Exactness, RuleError, check_rule, dtypes, graph, hlo, m, rule
from hloom.runtime import TensorSpec

EXACT, ROUNDING, FAST_MATH = Exactness
x, y = m.var("x"), m.var("y")

# Each has a pattern, its replacement, and both again in NumPy.
UNSOUND = {
    "x*0": (
        m.multiply(x, m.splat(0)),
        lambda x: hlo.full_like(x, 0),
        lambda a: a * 0,
        np.zeros_like,
    ),
    "x+0": (m.add(x, m.splat(0)), lambda x: x, lambda a: a + 0, lambda a: a),
    "x-x": (m.subtract(x, x), lambda x: hlo.full_like(x, 0), lambda a: a - a, np.zeros_like),
    "sqrt": (m.sqrt(m.multiply(x, x)), lambda x: hlo.abs_(x), lambda a: np.sqrt(a * a), np.abs),
}


@pytest.mark.parametrize("dtype", ["f16", "f32"])
@pytest.mark.parametrize("exactness", [EXACT, ROUNDING])
@pytest.mark.parametrize("name", UNSOUND)
def test_unsound_float_rules_have_counterexamples(name, exactness, dtype):
    pattern, build, before, after = UNSOUND[name]
    with pytest.raises(RuleError, match=f"is declared {exactness.value}, but is not") as raised:
        check_rule(rule(pattern, exactness=exactness)(build), dtypes=[dtype])
    found = raised.value.counterexample
    given = found.inputs[0][found.index]
    with np.errstate(all="ignore"):
        old, new = str(before(given)), str(after(given))
    assert old != new
    assert f"was {old}, and is {new}" in str(raised.value)


@pytest.mark.parametrize("name", UNSOUND)
def test_they_pass_as_fast_math(name):
    pattern, build, *_ = UNSOUND[name]
    assert check_rule(rule(pattern, exactness=FAST_MATH)(build), dtypes=["f32"]) == 1


@pytest.mark.parametrize("dtype", ["f32", "f64"])
def test_constants_are_tried_at_the_edges(dtype):
    @rule(m.divide(x, m.scalar("c")), exactness=ROUNDING)
    def times_reciprocal(x, c):
        with np.errstate(all="ignore"):
            return hlo.multiply(x, hlo.full_like(x, 1 / c))

    with pytest.raises(RuleError, match="is declared rounding"):
        check_rule(times_reciprocal, dtypes=[dtype], samples=1)


def test_each_class_is_wider_than_the_last_and_has_a_limit():
    one = np.float32([1])
    for ulps, classes in {0: 3, 1: 2, 4: 2, 5: 1, 2**14: 0}.items():
        moved = (one.view(np.int32) + ulps).view(np.float32)
        assert sum(not violations(one, moved, each).any() for each in Exactness) == classes


def test_a_wrong_fast_math_rule_fails():
    wrong = rule(m.log(m.add(x, y)), exactness=FAST_MATH)(
        lambda x, y: hlo.add(hlo.log(x), hlo.log(y))
    )
    with pytest.raises(RuleError, match="declared fast-math"):
        check_rule(wrong, dtypes=["f32"])


@pytest.mark.parametrize(("dtype", "arity"), [("i16", 1), ("i8", 2), ("i16", 2)])
def test_a_fault_on_one_narrow_value_is_found(dtype, arity):
    needle = {"i16": [12345], "i8": [77, -93]}[dtype]

    @rule(m.not_(x) if arity == 1 else m.xor(x, y), exactness=EXACT)
    def almost(x, y=None):
        y = hlo.full_like(x, -1) if y is None else y
        hit = hlo.compare("EQ", x, hlo.full_like(x, needle[0]))
        if len(needle) == 2:
            hit = hlo.and_(hit, hlo.compare("EQ", y, hlo.full_like(x, needle[1])))
        right = hlo.subtract(hlo.or_(x, y), hlo.and_(x, y))
        return hlo.select(hit, hlo.add(right, hlo.full_like(x, 1)), right)

    with pytest.raises(RuleError) as raised:
        check_rule(almost, dtypes=[dtype])
    found = raised.value.counterexample
    assert [given[found.index] for given in found.inputs][: len(needle)] == needle


@pytest.mark.parametrize("shape", [(), (3,), (64, 64), (700, 700)])
@pytest.mark.parametrize("names", [["f16"], ["bf16"], ["ui16"], ["f8E4M3FN", "i8"]])
def test_sixteen_bits_of_input_are_exhausted(names, shape):
    columns = inputs.for_arguments([TensorSpec(shape, DTYPES[n]) for n in names], False, seed=0)
    side_by_side = np.stack([c.view(f"u{c.itemsize}").ravel() for c in columns], axis=1)
    assert len(np.unique(side_by_side.view(np.uint16))) == 2**16


def test_programs_run_without_optional_passes_or_fma(monkeypatch):
    lower, seen = driver.lower, []

    def watched(module, function, options, pipeline):
        seen.append(([step.name for step in pipeline.enabled(options)], options.target.has_fma))
        return lower(module, function, options, pipeline)

    monkeypatch.setattr(driver, "lower", watched)
    check_rule(rule(m.negate(m.negate(x)), exactness=EXACT)(lambda x: x), dtypes=["f32"])
    assert seen == [([step.name for step in PASSES if not step.optional], False)]


def test_a_rule_that_never_fires_fails_until_it_has_an_example():
    @rule(m.negate(m.negate(x)), exactness=EXACT)
    def picky(x):
        return x if graph.shape(x) == (5,) and graph.dtype(x) is dtypes.I32 else None

    with pytest.raises(RuleError, match="rule picky never fires"):
        check_rule(picky)
    example = """func.func @f(%x: tensor<5xi32>) -> tensor<5xi32> {
      %0 = stablehlo.negate %x : tensor<5xi32>
      %1 = stablehlo.negate %0 : tensor<5xi32>
      return %1 : tensor<5xi32>
    }"""
    assert check_rule(picky, example) == 1


def test_programs_have_the_directions_of_the_pattern():
    either = m.or_(m.compare("LT", x, y), m.compare("EQ", x, y))
    at_most = rule(either, exactness=EXACT)(lambda x, y: hlo.compare("LE", x, y))
    assert check_rule(at_most, dtypes=["i8", "i32", "ui64"], samples=1) == 3


def test_a_rule_that_loops_is_named():
    @rule(m.add(x, y), exactness=EXACT)
    def swap_terms(x, y):
        return hlo.add(y, x)

    with pytest.raises(hloom.Error, match=r"does not terminate.*: swap_terms$"):
        check_rule(swap_terms, dtypes=["f32"])


def test_a_rule_that_builds_invalid_ops_is_named():
    @rule(m.negate(x), exactness=EXACT)
    def invalid(x):
        return hlo.and_(x, x)

    with pytest.raises(RuleError, match="rule invalid builds invalid ops"):
        check_rule(invalid, dtypes=["f32"])


def ignoring_strides(x, root):
    starts = graph.integers(root, "start_indices")
    limits = np.add(starts, graph.shape(root.result)).tolist()
    return hlo.slice_(x, starts, limits) if max(graph.integers(root, "strides")) > 1 else None


def ignoring_interior(x, y, root):
    low = graph.integers(root, "edge_padding_low")
    high = (np.subtract(graph.shape(root.result), graph.shape(x)) - low).tolist()
    return hlo.pad(x, y, low, high) if any(graph.integers(root, "interior_padding")) else None


def transposes_cancel(x, root):
    return x if x.type == root.result.type else None


@pytest.mark.parametrize(
    ("pattern", "build"),
    [
        (m.transpose(m.transpose(x)), transposes_cancel),
        (m.slice_(x), ignoring_strides),
        (m.pad(x, y), ignoring_interior),
    ],
)
def test_a_rule_that_holds_only_for_plain_attributes_fails(pattern, build):
    with pytest.raises(RuleError, match="is declared exact, but is not"):
        check_rule(rule(pattern, exactness=EXACT)(build), dtypes=["f32", "i32"])
