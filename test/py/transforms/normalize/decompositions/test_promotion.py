import numpy as np
from single_op import run

# Two of these already overflow an i8.
X = np.random.default_rng(0).integers(100, 128, (3, 37)).astype(np.int8)
WIDE, ZERO = X.astype(np.int32), np.zeros((), np.int8)
ADD = """({
  ^bb0(%a: tensor<i32>, %b: tensor<i32>):
    %sum = stablehlo.add %a, %b : tensor<i32>
    stablehlo.return %sum : tensor<i32>
})"""


def check(name, operands, expected, attributes):
    result = run(name, operands, [expected], attributes, ADD)
    np.testing.assert_array_equal(result, expected, strict=True)


def test_reduce():
    check("reduce", [X, ZERO], WIDE.sum(1, dtype=np.int32), "dimensions = array<i64: 1>")


def test_reduce_window():
    expected = WIDE[:, 1:] + WIDE[:, :-1]
    check("reduce_window", [X, ZERO], expected, "window_dimensions = array<i64: 1, 2>")


def test_scatter():
    rows, expected = np.int32([1, 1, 0]), WIDE.copy()
    np.add.at(expected, rows, WIDE)
    dims = """scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [1],
        inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>"""
    check("scatter", [X, rows, X], expected, dims)
