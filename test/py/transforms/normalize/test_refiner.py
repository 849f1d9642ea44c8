import numpy as np

import hloom


def test_a_size_after_a_reducer_that_has_a_branch():
    executable = hloom.compile("""!s = tensor<f32>  !i = tensor<i32>  !v = tensor<1xi32>
    func.func private @join(%a: !s, %b: !s) -> !s {
      %k = stablehlo.constant dense<1> : !i
      %r = "stablehlo.case"(%k) ({ stablehlo.return %a : !s }, {
        %sum = stablehlo.add %a, %b : !s
        stablehlo.return %sum : !s
      }) : (!i) -> !s
      return %r : !s
    }
    func.func @main(%x: tensor<4xf32>, %init: !s) -> (tensor<3xf32>, tensor<?xi32>) {
      %one = stablehlo.constant dense<1> : !v
      %two = stablehlo.constant dense<2> : !v
      %pad = stablehlo.constant dense<0> : tensor<1x2xi32>
      %sums = stablehlo.custom_call @stablehlo.dynamic_reduce_window(
          %x, %init, %two, %one, %one, %one, %pad) {called_computations = [@join]}
          : (tensor<4xf32>, !s, !v, !v, !v, !v, tensor<1x2xi32>) -> tensor<3xf32>
      %size = stablehlo.get_dimension_size %x, dim = 0 : (tensor<4xf32>) -> !i
      %shape = stablehlo.reshape %size : (!i) -> !v
      %iota = stablehlo.dynamic_iota %shape, dim = 0 : (!v) -> tensor<?xi32>
      return %sums, %iota : tensor<3xf32>, tensor<?xi32>
    }""")
    sums, iota = executable(np.float32([1, 2, 3, 4]), np.float32(0))
    assert (sums.tolist(), iota.tolist()) == ([3, 5, 7], [0, 1, 2, 3])
