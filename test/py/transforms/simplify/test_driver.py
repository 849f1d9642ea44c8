import pytest

from hloom.dialect import graph, hlo
from hloom.dialect import patterns as m
from hloom.dialect.bindings import ir
from hloom.dialect.context import new_context
from hloom.dialect.dtypes import F64
from hloom.dialect.errors import CompileError
from hloom.dialect.passes import Options
from hloom.transforms.simplify import Exactness, apply_rules, rule

x, y = m.var("x"), m.var("y")
EXACT = Exactness.EXACT


@pytest.fixture(autouse=True)
def context():
    with new_context():
        yield


def program(body):
    text = f"func.func @main(%x: T, %y: T) -> T {{ {body}\n return %r : T }}"
    return ir.Module.parse(text.replace("T", "tensor<f32>"))


def chain(names):
    values = ["%x", *(f"%v{i}" for i in range(len(names) - 1)), "%r"]
    lines = (f"{values[i + 1]} = stablehlo.{name} {values[i]} : T" for i, name in enumerate(names))
    return program("\n".join(lines))


def ops(module):
    module.operation.verify()
    return graph.operations(graph.body(graph.programs(module)[0]))[:-1]


def names(module):
    return [op.name.removeprefix("stablehlo.") for op in ops(module)]


@rule(m.negate(m.negate(x)), exactness=EXACT)
def double_negation(x):
    return x


@rule(m.negate(m.sine(x)), exactness=Exactness.FAST_MATH)
def negate_before_sine(x):
    return hlo.sine(hlo.negate(x))


def test_an_op_moves_up_a_long_chain_with_a_constant_number_of_visits_for_each_op():
    visits = []

    @rule(m.ANY, exactness=EXACT)
    def observe():
        visits.append(None)

    module = chain(["sine"] * 1500 + ["negate"])
    fired = apply_rules(module, [observe, negate_before_sine], Options(fast_math=True))
    assert fired == {"negate_before_sine": 1500}
    assert names(module) == ["negate"] + ["sine"] * 1500
    assert len(visits) < 8 * 1500


@pytest.mark.parametrize(
    "options", [Options(), Options(fast_math=True, disable=frozenset({"negate_before_sine"}))]
)
def test_options_hold_a_rule_back(options):
    module = chain(["negate", "negate", "sine", "negate"])
    fired = apply_rules(module, [double_negation, negate_before_sine], options)
    assert fired == {"double_negation": 1}
    assert names(module) == ["sine", "negate"]


def test_new_ops_take_the_location_of_the_root():
    module = chain(["sine", "negate"])
    location = ops(module)[-1].location
    apply_rules(module, [negate_before_sine], Options(fast_math=True))
    assert [op.location for op in ops(module)] == [location, location]


def test_a_declining_rule_leaves_nothing_and_is_offered_the_next_match():
    @rule(m.add(x, y), exactness=EXACT)
    def second_order_only(x, y, root):
        difference = hlo.subtract(x, y)
        return difference if x == root.operands[1] else None

    module = program("%r = stablehlo.add %x, %y : T")
    apply_rules(module, [second_order_only], Options())
    (op,) = ops(module)
    assert [ir.BlockArgument(value).arg_number for value in op.operands] == [1, 0]


def test_a_rule_is_retried_when_a_deep_operand_loses_its_other_user():
    @rule(m.abs_(m.sine(m.cosine(x))), exactness=EXACT)
    def if_unshared(x, match):
        return None if match.has_outside_users() else hlo.tanh(x)

    @rule(m.subtract(x, m.ANY), exactness=EXACT)
    def drop_subtrahend(x):
        return x

    module = program("""
      %a = stablehlo.cosine %x : T
      %b = stablehlo.sine %a : T
      %c = stablehlo.abs %b : T
      %r = stablehlo.subtract %c, %a : T""")
    apply_rules(module, [if_unshared, drop_subtrahend], Options())
    assert names(module) == ["tanh"]


def test_a_new_op_merges_with_an_equal_one_that_comes_later():
    @rule(m.abs_(m.cosine(x).where(m.has_one_use)), exactness=EXACT)
    def if_unshared(x):
        return hlo.tanh(x)

    @rule(m.subtract(x, m.ANY), exactness=EXACT)
    def drop_subtrahend(x):
        return x

    module = program("""
      %a = stablehlo.cosine %x : T
      %b = stablehlo.abs %a : T
      %c = stablehlo.sine %b : T
      %d = stablehlo.tanh %x : T
      %e = stablehlo.add %c, %d : T
      %r = stablehlo.subtract %e, %a : T""")
    apply_rules(module, [if_unshared, drop_subtrahend], Options())
    assert names(module) == ["tanh", "sine", "add"]


def test_a_root_may_have_regions_and_several_results():
    @rule(m.while_(...), exactness=EXACT)
    def run_once(root):
        return graph.inline(graph.body(root, 1), list(root.operands))

    module = program("""
      %captured = stablehlo.sine %y : T
      %s, %r = stablehlo.while(%a = %x, %b = %y) : T, T cond {
        %go = stablehlo.compare EQ, %a, %captured : (T, T) -> tensor<i1>
        stablehlo.return %go : tensor<i1>
      } do {
        %n = stablehlo.negate %a : T
        %c = stablehlo.cosine %b : T
        stablehlo.return %c, %n : T, T
      }""")
    assert apply_rules(module, [run_once], Options()) == {"run_once": 1}
    assert names(module) == ["negate"]


@pytest.mark.parametrize(
    "build", [hlo.sine, lambda x: hlo.add(hlo.sine(hlo.abs_(x)), hlo.sine(hlo.cosine(x)))]
)
def test_a_looping_rule_is_named(build):
    @rule(m.sine(x), exactness=EXACT)
    def forever(x):
        return build(x)

    with pytest.raises(CompileError, match=r"keep firing: forever$"):
        apply_rules(chain(["negate", "negate", "sine"]), [double_negation, forever], Options())


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda root: hlo.convert(root.operands[0], F64), "f64"),
        (lambda root: hlo.abs_(root.result), "its own"),
    ],
)
def test_a_wrong_replacement_is_named_and_leaves_the_module_whole(build, message):
    @rule(m.sine(x), exactness=EXACT)
    def wrong(root):
        return build(root)

    module = chain(["sine"])
    with pytest.raises(CompileError, match=f"rule wrong replaces stablehlo.sine .*{message}"):
        apply_rules(module, [wrong], Options())
    assert names(module) == ["sine"]


def test_a_parameter_that_may_stay_unbound_is_refused():
    with pytest.raises(TypeError, match="'y'"):
        rule(m.add(x, y) | m.negate(x), exactness=EXACT)(lambda x, y: x)
