import numpy as np
import pytest

import hloom


def compiled(source, body, result):
    return hloom.compile(f"""!x = tensor<2x{source}>  !r = tensor<2x{result}>
        func.func @main(%x: !x) -> !r {{ {body}\n return %r : !r }}""")


THROUGH_INDEX = """%i = arith.index_cast %x : !x to tensor<2xindex>
    %r = arith.index_castui %i : tensor<2xindex> to !r"""
BY_ONE = "%one = arith.constant dense<true> : !x\n %r = arith.divui %x, %one : !x"


@pytest.mark.parametrize(
    ("source", "body", "x"),
    [
        ("f32", "%r = arith.fptosi %x : !x to !r", np.float32([-0.5, -1])),
        ("i32", "%r = arith.trunci %x : !x to !r", np.int32([2, 3])),
        ("i32", THROUGH_INDEX, np.int32([2, 3])),
        ("i1", BY_ONE, np.array([False, True])),
    ],
)
def test_an_i1_is_an_integer_of_one_bit(source, body, x):
    assert compiled(source, body, "i1")(x).tolist() == [False, True]


def test_a_rounding_mode_is_met_or_refused():
    nearest = compiled("f64", "%r = arith.truncf %x to_nearest_even : !x to !r", "f32")
    assert nearest(np.float64([1 - 1e-12, 2])).tolist() == [1, 2]
    with pytest.raises(hloom.UnsupportedError, match="rounding mode"):
        compiled("f64", "%r = arith.truncf %x toward_zero : !x to !r", "f32")
