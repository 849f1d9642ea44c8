import pickle

import numpy as np
import pytest

import hloom

MODULE = """func.func @main(%x: tensor<Nxf32>, %w: tensor<Nxf32>) -> tensor<Nxf32> {
  %0 = stablehlo.add %x, %w : tensor<Nxf32>
  %1 = stablehlo.custom_call @mine(%0) : (tensor<Nxf32>) -> tensor<3xf32>
  %2 = stablehlo.multiply %1, %w : (tensor<3xf32>, tensor<Nxf32>) -> tensor<Nxf32>
  return %2 : tensor<Nxf32>
}"""
STATIC, X, W = MODULE.replace("N", "3"), np.float32([3, 1, 2]), np.float32([1, 2, -2])


@pytest.mark.parametrize("size", ["3", "?"])
def test_a_function_stands_for_a_target_and_travels(size):
    executable = hloom.compile(MODULE.replace("N", size), custom_calls={"mine": np.sort})
    for each in (executable, pickle.loads(pickle.dumps(executable))):
        np.testing.assert_array_equal(each(X, W), [0, 6, -8])


def test_with_fixed_arguments():
    executable = hloom.compile(STATIC, fixed={1: W}, custom_calls={"mine": np.sort})
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(executable))(X), [0, 6, -8])


def test_faults_of_the_function_reach_the_caller():
    with pytest.raises(ZeroDivisionError):
        hloom.compile(STATIC, custom_calls={"mine": lambda x: 1 // 0})(X, W)
    with pytest.raises(hloom.ArgumentError, match="result 0 of the custom call @mine"):
        hloom.compile(STATIC, custom_calls={"mine": lambda x: x[:2]})(X, W)


def test_what_is_no_function_or_names_another_target_is_refused():
    with pytest.raises(hloom.Error, match="custom_calls must map"):
        hloom.compile(STATIC, custom_calls={"mine": 1})
    with pytest.raises(hloom.UnsupportedError, match="@mine is not supported"):
        hloom.compile(STATIC, custom_calls={"other": np.sort})
