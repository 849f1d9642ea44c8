import numpy as np
import pytest

import hloom


@pytest.mark.parametrize("size", [0, 1, 37])
@pytest.mark.parametrize(
    ("name", "oracle"), [("square", np.square), ("cosh", np.cosh), ("atanh", np.arctanh)]
)
def test_values(name, oracle, size):
    type_ = f"tensor<{size}xf32>"
    executable = hloom.compile(f"""
        func.func @main(%x: {type_}) -> {type_} {{
          %0 = chlo.{name} %x : {type_} -> {type_}
          return %0 : {type_}
        }}""")
    x = np.random.default_rng(0).uniform(-0.9, 0.9, size).astype(np.float32)
    np.testing.assert_allclose(executable(x), oracle(x.astype(np.float64)), rtol=2e-6)
