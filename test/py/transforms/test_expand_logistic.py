import ml_dtypes
import numpy as np
import pytest
from scipy.special import expit

import hloom

TYPES = {"f16": np.float16, "bf16": ml_dtypes.bfloat16, "f32": np.float32, "f64": np.float64}
OP = "%y = stablehlo.logistic %x : T"
SPELLED_OUT = """
  %one = stablehlo.constant dense<1.0> : T
  %negated = stablehlo.negate %x : T
  %exp = stablehlo.exponential %negated : T
  %sum = stablehlo.add %one, %exp : T
  %y = stablehlo.divide %one, %sum : T"""


def run(body, name, x, strategy):
    text = f"func.func @main(%x: T) -> T {{ {body}\n return %y : T }}"
    executable = hloom.compile(text.replace("T", f"tensor<{x.size}x{name}>"), logistic=strategy)
    return executable(x).astype(np.float64)


@pytest.mark.parametrize("name", TYPES)
@pytest.mark.parametrize(("body", "strategy"), [(OP, "exp"), (OP, "tanh"), (SPELLED_OUT, "tanh")])
def test_accuracy(name, body, strategy):
    x = np.array([*np.linspace(-80, 30, 331), 0.0, -0.0, np.inf, -np.inf, np.nan], TYPES[name])
    limits = ml_dtypes.finfo(TYPES[name])
    computed_eps = min(float(limits.eps), 2.0**-23)
    np.testing.assert_allclose(
        run(body, name, x, strategy),
        expit(x.astype(np.float64)),
        rtol=float(limits.eps) / 2 + 4 * computed_eps,
        atol=float(limits.smallest_subnormal) + (2 * computed_eps if strategy == "tanh" else 0),
    )


def test_spelled_out_f16_keeps_its_own_overflow_under_exp():
    x = np.array([-12], np.float16)
    assert run(SPELLED_OUT, "f16", x, "exp") == 0
    assert run(OP, "f16", x, "exp") == np.float16(expit(-12.0))


@pytest.mark.parametrize("disable", [[], ["hloom-expand-logistic"]])
def test_the_tail_reaches_the_subnormals(disable):
    x = np.linspace(-103, -85, 37, dtype=np.float32)
    text = f"func.func @main(%x: T) -> T {{ {OP}\n return %y : T }}".replace("T", "tensor<37xf32>")
    result = hloom.compile(text, disable=disable)(x)
    np.testing.assert_allclose(result, expit(x.astype(np.float64)), rtol=5e-7, atol=2.0**-149)


def test_an_unknown_strategy_is_refused():
    with pytest.raises(hloom.Error, match="cosh"):
        run(OP, "f32", np.zeros(1, np.float32), "cosh")
