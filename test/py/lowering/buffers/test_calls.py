"""Custom calls that the caller supplies, and donated arguments."""

from array import array

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from programs import load

import hloom

LOGGING = """!s = tensor<i32>
func.func @main(%n: !s) -> !s {
  %zero = stablehlo.constant dense<0> : !s
  %one = stablehlo.constant dense<1> : !s
  %unused = stablehlo.custom_call @log(%n) {has_side_effect = true} : (!s) -> !s
  %equal = stablehlo.custom_call @log(%n) {has_side_effect = true} : (!s) -> !s
  %dead = stablehlo.custom_call @pure(%zero) : (!s) -> !s
  %end = stablehlo.while(%i = %zero) : !s cond {
    stablehlo.custom_call @test(%i) {has_side_effect = true} : (!s) -> ()
    %more = stablehlo.compare LT, %i, %n : (!s, !s) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    %invariant = stablehlo.custom_call @log(%one) {has_side_effect = true} : (!s) -> !s
    %ignored = "stablehlo.case"(%i) ({
      stablehlo.return %i : !s
    }, {
      %x = stablehlo.custom_call @branch(%i) {has_side_effect = true} : (!s) -> !s
      stablehlo.return %x : !s
    }) : (!s) -> !s
    %next = stablehlo.add %i, %one : !s
    stablehlo.return %next : !s
  }
  stablehlo.custom_call @last() {has_side_effect = true} : () -> ()
  return %n : !s
}"""
EVENTS = ["log2", "log2", "test0", "log1", "test1", "log1", "branch1", "test2", "last"]


@pytest.fixture(scope="module")
def logging():
    """Runs the program on 2 until it has made `limit` calls, and gives those."""
    state = {}

    def target(name):
        def call(*arrays):
            state["events"].append(name + "".join(map(str, arrays)))
            if len(state["events"]) == state["limit"]:
                raise ZeroDivisionError(name)
            return 0

        return call

    names = ["log", "pure", "test", "branch", "last"]
    program = load(LOGGING, {name: target(name) for name in names})

    def run(events, limit=None):
        state.update(events=events, limit=limit)
        return program(2)

    return run


def test_side_effects_all_happen_in_order(logging):
    events = []
    assert logging(events) == 2
    assert events == EVENTS


@pytest.mark.parametrize("limit", range(1, len(EVENTS) + 1))
def test_an_exception_stops_the_program(logging, limit):
    events = []
    with pytest.raises(ZeroDivisionError):
        logging(events, limit)
    assert events == EVENTS[:limit]


def test_a_pure_call_does_not_leave_a_loop_that_may_not_run():
    text = """!s = tensor<i32>
    func.func @main(%n: !s) -> !s {
      %zero = stablehlo.constant dense<0> : !s
      %end = stablehlo.while(%i = %zero) : !s cond {
        %more = stablehlo.compare LT, %i, %n : (!s, !s) -> tensor<i1>
        stablehlo.return %more : tensor<i1>
      } do {
        %step = stablehlo.custom_call @step(%n) : (!s) -> !s
        %fixed = stablehlo.custom_call @step(%zero) : (!s) -> !s
        %both = stablehlo.add %step, %fixed : !s
        %next = stablehlo.add %i, %both : !s
        stablehlo.return %next : !s
      }
      return %end : !s
    }"""
    seen = []
    program = load(text, {"step": lambda x: seen.append(x) or 2})
    assert (program(0), seen) == (0, [])
    assert program(9) == 12


def test_layouts_complex_numbers_and_aliases():
    text = """!c = tensor<2x3x4xcomplex<f32>>  !v = tensor<100xf32>
    func.func @main(%z: !c, %x: !v) -> (!c, !v, !v) {
      %y = stablehlo.negate %x : !v
      %r:2 = stablehlo.custom_call @both(%z, %y) {
        operand_layouts = [dense<[0, 2, 1]> : tensor<3xindex>, dense<0> : tensor<1xindex>],
        result_layouts = [dense<[1, 0, 2]> : tensor<3xindex>, dense<0> : tensor<1xindex>],
        output_operand_aliases = [#stablehlo.output_operand_alias<
          output_tuple_indices = [1], operand_index = 1, operand_tuple_indices = []>]
      } : (!c, !v) -> (!c, !v)
      return %r#0, %r#1, %y : !c, !v, !v
    }"""
    z = (np.arange(24) * (1 + 2j)).astype(np.complex64).reshape(2, 3, 4)
    x = np.arange(100, dtype=np.float32)
    program = load(text, {"both": lambda z, y: (z * 1j, y + 1)})
    for result, expected in zip(program(z, x), (z * 1j, 1 - x, -x), strict=True):
        assert_array_equal(result, expected)
    assert program.image.calls[0].layouts == ((0, 2, 1), (0,), (1, 0, 2), (0,))


@pytest.mark.parametrize(
    ("returned", "message"),
    [
        (np.zeros(3), "result 0 of the custom call @f expects tensor<3xf32>, but got a float64"),
        (None, "but got a value of type NoneType"),
        ((1, 2), "@f returned 2 values, and not 1"),
    ],
)
def test_a_wrong_result_is_an_error(returned, message):
    text = """func.func @main() -> tensor<3xf32> {
      %y = stablehlo.custom_call @f() : () -> tensor<3xf32>
      return %y : tensor<3xf32>
    }"""
    with pytest.raises(hloom.Error, match=message):
        load(text, {"f": lambda: returned})()


def donating(arguments, results, body):
    return load(
        f"""!v = tensor<1000xf32>
        func.func @main({arguments}) -> ({results}) {{
          %i = stablehlo.constant dense<3> : tensor<i32>
          %u = stablehlo.constant dense<-1.0> : tensor<2xf32>
          {body} : {results}
        }}""",
        donate=True,
    )


def in_place(program, *arguments):
    """The results of a call in which each alias is one array."""
    arguments = [x.copy() for x in arguments]
    results = [np.full(1000, np.nan, np.float32) for _ in program.signature.results]
    for result, argument in program.image.aliases:
        results[result] = arguments[argument]
    program.call_at(array("Q", [x.ctypes.data for x in (*arguments, *results)]))
    return results


X, Y = np.arange(2000, dtype=np.float32).reshape(2, 1000)
UPDATED = np.concatenate([X[:3], [-1, -1], X[5:]])
UPDATE = "%y = stablehlo.dynamic_update_slice %x, %u, %i : (!v, tensor<2xf32>, tensor<i32>) -> !v"
FIRST, SECOND = (f"{{tf.aliasing_output = {index} : i32}}" for index in range(2))


@pytest.mark.parametrize("mark", [FIRST, "{jax.buffer_donor = true}"])
def test_an_update_of_a_donated_argument_needs_no_other_memory(mark):
    program = donating(f"%x: !v {mark}", "!v", f"{UPDATE}\n return %y")
    assert (program.image.aliases, program.image.scratch_bytes) == (((0, 0),), 0)
    assert_array_equal(in_place(program, X), [UPDATED])
    x = X.copy()
    assert_array_equal(program(x), UPDATED)
    assert_array_equal(x, X)


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("return %z, %x", [Y, X]),
        (f"{UPDATE}\n %w = stablehlo.subtract %y, %x : !v\n return %y, %w", [UPDATED, UPDATED - X]),
        (f"{UPDATE}\n return %z, %y", [Y, UPDATED]),
        (f"{UPDATE}\n return %y, %x", [UPDATED, X]),
        ("%y = stablehlo.reverse %x, dims = [0] : !v\n return %y, %y", [X[::-1], X[::-1]]),
        (
            "%y = stablehlo.add %x, %z : !v\n %w = stablehlo.subtract %x, %z : !v\n return %w, %y",
            [X - Y, X + Y],
        ),
    ],
)
def test_old_values_of_donated_arguments_are_still_read(body, expected):
    program = donating(f"%x: !v {FIRST}, %z: !v {SECOND}", "!v, !v", body)
    assert program.image.aliases == ((0, 0), (1, 1))
    assert_array_equal(in_place(program, X, Y), expected)


def test_donation_is_ignored_unless_asked_for():
    text = f"!v = tensor<9xf32> func.func @main(%x: !v {FIRST}) -> !v {{ return %x : !v }}"
    assert not load(text).image.aliases


def test_an_alias_of_the_wrong_size_is_refused():
    with pytest.raises(hloom.UnsupportedError, match="not a result of its size"):
        donating(f"%x: tensor<5xf32> {FIRST}, %z: !v", "!v", "return %z")
