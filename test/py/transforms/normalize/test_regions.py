import numpy as np
import pytest
from single_op import module, run

import hloom

T = "tensor<i32>"
# Each computes %r = %a + %b, for %b that is not negative.
SUMS = {
    "loop": f"""
      %zero = stablehlo.constant dense<0> : {T}
      %one = stablehlo.constant dense<1> : {T}
      %r, %_ = stablehlo.while(%s = %a, %n = %b) : {T}, {T} cond {{
        %more = stablehlo.compare GT, %n, %zero : ({T}, {T}) -> tensor<i1>
        stablehlo.return %more : tensor<i1>
      }} do {{
        %up = stablehlo.add %s, %one : {T}
        %down = stablehlo.subtract %n, %one : {T}
        stablehlo.return %up, %down : {T}, {T}
      }}""",
    "case": f"""
      %r = "stablehlo.case"(%b) ({{ stablehlo.return %a : {T} }}, {{
        %c = stablehlo.reshape %b : ({T}) -> {T}
        %s = stablehlo.add %a, %c : {T}
        stablehlo.return %s : {T}
      }}) : ({T}) -> {T}""",
}
sums = pytest.mark.parametrize("body", SUMS.values(), ids=SUMS)


def region(body):
    return f"({{ ^bb0(%a: {T}, %b: {T}): {body}\n stablehlo.return %r : {T} }})"


def numbers(*shape):
    return np.random.default_rng(0).integers(0, 9, shape, np.int32)


def check(name, operands, expected, attributes, body):
    expected = np.asarray(expected, np.int32)
    result = run(name, operands, [expected], attributes, region(body))
    np.testing.assert_array_equal(result, expected, strict=True)


@sums
@pytest.mark.parametrize("shape", [(3, 2, 5), (0, 2, 1), (1, 0, 1)])
def test_reduce_and_map(body, shape):
    x = numbers(*shape)
    check("reduce", [x, np.int32(0)], x.sum((0, 2)), "dimensions = array<i64: 2, 0>", body)
    check("map", [x, x + 1], 2 * x + 1, "dimensions = array<i64: 0, 1, 2>", body)


@sums
def test_reduce_window(body):
    x, padded = numbers(3, 5), np.zeros((6, 6), np.int32)
    padded[1::2, :5] = x
    attributes = """window_dimensions = array<i64: 2, 2>, window_strides = array<i64: 1, 2>,
        base_dilations = array<i64: 2, 1>, window_dilations = array<i64: 1, 3>,
        padding = dense<[[1, 0], [0, 1]]> : tensor<2x2xi64>"""
    expected = [[padded[i : i + 2, [j, j + 3]].sum() for j in (0, 2)] for i in range(5)]
    check("reduce_window", [x, np.int32(0)], expected, attributes, body)


@sums
def test_scatter(body):
    x, updates = numbers(2, 5), numbers(2, 2, 3)
    indices = np.array([[0, 1, 4], [-1, 3, 3]], np.int8)
    expected = x.copy()
    for (row, k), start in np.ndenumerate(indices):
        if 0 <= start <= 3:
            expected[row, start : start + 2] += updates[:, row, k]
    attributes = """scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [0],
        input_batching_dims = [0], scatter_indices_batching_dims = [0],
        scatter_dims_to_operand_dims = [1], index_vector_dim = 2>"""
    check("scatter", [x, indices, updates], expected, attributes, body)


@pytest.mark.parametrize("shape", [(37, 3), (1, 2), (2, 1), (0, 2)])
def test_sort_by_a_table_is_stable(shape):
    comparator = f"""({{ ^bb0(%a: {T}, %b: {T}):
      %table = stablehlo.constant dense<[2, 0, 1, 2, 0, 1, 2, 0, 1]> : tensor<9xi32>
      %p = stablehlo.dynamic_slice %table, %a, sizes = [1] : (tensor<9xi32>, {T}) -> tensor<1xi32>
      %q = stablehlo.dynamic_slice %table, %b, sizes = [1] : (tensor<9xi32>, {T}) -> tensor<1xi32>
      %less = stablehlo.compare LT, %p, %q : (tensor<1xi32>, tensor<1xi32>) -> tensor<1xi1>
      %r = stablehlo.reshape %less : (tensor<1xi1>) -> tensor<i1>
      stablehlo.return %r : tensor<i1> }})"""
    x = numbers(*shape)
    expected = np.take_along_axis(x, np.argsort((x + 2) % 3, 0, kind="stable"), 0)
    result = run("sort", [x], [x], "dimension = 0 : i64", comparator)
    np.testing.assert_array_equal(result, expected)


def test_a_wider_reducer():
    body = f"%r = stablehlo.add %a, %b : {T}"
    check("reduce", [np.full(5, 100, np.int8), np.int8(0)], 500, "dimensions = array<i64: 0>", body)


def test_each_element_of_a_map_draws_its_own_number():
    body = f"""({{ ^bb0(%a: {T}):
      %low = stablehlo.constant dense<0> : {T}
      %high = stablehlo.constant dense<2000000000> : {T}
      %shape = stablehlo.constant dense<> : tensor<0xi64>
      %r = stablehlo.rng %low, %high, %shape, distribution = UNIFORM
          : ({T}, {T}, tensor<0xi64>) -> {T}
      stablehlo.return %r : {T} }})"""
    x = numbers(4)
    assert len(set(run("map", [x], [x], "dimensions = array<i64: 0>", body))) > 2


def test_a_side_effect_stays_in_its_branch_of_a_region():
    body = f"""%r = "stablehlo.case"(%b) ({{
        stablehlo.custom_call @log() {{has_side_effect = true}} : () -> ()
        stablehlo.return %a : {T}
      }}, {{ stablehlo.return %b : {T} }}) : ({T}) -> {T}"""
    x, calls = np.int32([0, 1, 0, 0]), []
    text = module("map", [x, x], [x], "dimensions = array<i64: 0>", region(body))
    executable = hloom.compile(text, custom_calls={"log": lambda: calls.append(1)})
    assert (executable(x + 5, x).tolist(), len(calls)) == ([5, 1, 5, 5], 3)
