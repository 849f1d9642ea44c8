import operator

import numpy as np
import pytest
from single_op import run

SELECTS = {"GE": operator.ge, "LT": operator.lt, "NE": operator.ne}


def reference(operand, source, init, window, strides, padding, select):
    result = np.full(operand.shape, init)
    for index in np.ndindex(source.shape):
        best = None
        for offset in np.ndindex(window):
            at = tuple(i * strides[d] + offset[d] - padding[d][0] for d, i in enumerate(index))
            is_inside = all(0 <= i < size for i, size in zip(at, operand.shape, strict=True))
            if is_inside and (best is None or not select(operand[best], operand[at])):
                best = at
        if best is not None:
            result[best] = source[index] - result[best]
    return result


def array(values):
    return f"array<i64: {', '.join(map(str, values))}>" if values else "array<i64>"


def check(shape, window, strides, padding, direction, result_type="f32"):
    rng = np.random.default_rng(0)
    operand = np.asarray(rng.choice([-2, -1, 0, 1, np.nan], shape), np.float32)
    spare = [size + sum(padding[d]) - window[d] for d, size in enumerate(shape)]
    counts = [max(0, room // stride + 1) for room, stride in zip(spare, strides, strict=True)]
    source, init = np.asarray(rng.integers(1, 99, counts), np.float32), np.array(7, np.float32)
    want = reference(operand, source, init, window, strides, padding, SELECTS[direction])
    want = want.astype({"f32": np.float32, "f64": np.float64}[result_type])
    attributes = f"window_dimensions = {array(window)}, window_strides = {array(strides)}"
    if shape:
        attributes += f", padding = dense<{list(map(list, padding))}> : tensor<{len(shape)}x2xi64>"
    # Subtraction shows the order of the operands, and that of the windows.
    regions = f"""({{
        ^bb0(%a: tensor<f32>, %b: tensor<f32>):
          %0 = stablehlo.compare {direction}, %a, %b : (tensor<f32>, tensor<f32>) -> tensor<i1>
          stablehlo.return %0 : tensor<i1>
        }}, {{
        ^bb0(%a: tensor<{result_type}>, %b: tensor<{result_type}>):
          %0 = stablehlo.subtract %b, %a : tensor<{result_type}>
          stablehlo.return %0 : tensor<{result_type}>
        }})"""
    got = run("select_and_scatter", [operand, source, init], [want], attributes, regions)
    np.testing.assert_array_equal(got, want, strict=True)


@pytest.mark.parametrize(
    "case",
    [
        ((), (), (), (), "GE"),
        ((0,), (2,), (1,), ((2, 1),), "GE"),
        ((2,), (3,), (1,), ((0, 0),), "GE"),
        ((7, 19), (2, 2), (2, 2), ((0, 0), (0, 0)), "GE"),
        ((9, 8, 11), (3, 3, 1), (2, 2, 1), ((1, 1), (1, 1), (0, 0)), "GE"),
        ((23,), (2,), (3,), ((4, 5),), "LT"),
        ((23,), (4,), (1,), ((-2, -3),), "NE", "f64"),
        ((13, 17), (5, 6), (2, 1), ((6, 0), (-1, 2)), "GE"),
    ],
)
def test_values(case):
    check(*case)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(30))
def test_random_windows(seed):
    rng = np.random.default_rng(seed)
    shape, window, strides = (tuple(rng.integers(1, top, 2).tolist()) for top in (20, 8, 5))
    padding = rng.integers(0, 5, (2, 2)) - (np.array(shape)[:, None] > 4) * 2
    check(shape, window, strides, padding.tolist(), list(SELECTS)[seed % 3])
