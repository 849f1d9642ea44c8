// RUN: hloom-opt --hloom-normalize --split-input-file --verify-diagnostics %s | FileCheck %s

// CHECK-LABEL: func.func @floats_are_not_folded(
// CHECK-SAME:    -> tensor<3xf32>
// CHECK:         %[[ZEROS:.+]] = stablehlo.broadcast_in_dim
// CHECK-NEXT:    stablehlo.multiply %{{.+}}, %[[ZEROS]] : tensor<3xf32>
func.func @floats_are_not_folded(%x: tensor<3xf32>) -> tensor<?xf32> {
  %size = stablehlo.get_dimension_size %x, dim = 0 : (tensor<3xf32>) -> tensor<i32>
  %shape = stablehlo.reshape %size : (tensor<i32>) -> tensor<1xi32>
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %zeros = stablehlo.dynamic_broadcast_in_dim %zero, %shape, dims = []
      : (tensor<f32>, tensor<1xi32>) -> tensor<?xf32>
  %0 = stablehlo.multiply %x, %zeros : (tensor<3xf32>, tensor<?xf32>) -> tensor<?xf32>
  return %0 : tensor<?xf32>
}

// -----

func.func @data_dependent(%shape: tensor<1xi32>) -> tensor<?xf32> {
  // expected-error @+1 {{has a shape that depends on run-time data}}
  %0 = stablehlo.dynamic_iota %shape, dim = 0 : (tensor<1xi32>) -> tensor<?xf32>
  return %0 : tensor<?xf32>
}
