import numpy as np
import pytest
from single_op import run


@pytest.mark.parametrize(
    ("name", "config", "operands", "expected"),
    [
        ("einsum", "i,i->", [np.float64([2.0**200]), np.float32([2.0**-100])], 2.0**100),
        ("einsum", "i,j->", [np.float64([2.0**200]), np.float32([2.0**-100])], 2.0**100),
        ("einsum", "i,i->", [np.int8([100, 3]), np.float32([0.5, 2])], 56),
        ("unary_einsum", "i->", [np.float64([2.0**30 + 1, -(2.0**30)])], 1),
    ],
)
def test_einsum_keeps_the_digits_of_wider_operands(name, config, operands, expected):
    assert run(name, operands, [np.float32(0)], f'einsum_config = "{config}"') == expected
