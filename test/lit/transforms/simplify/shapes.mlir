// RUN: hloom-opt --hloom-simplify %s | FileCheck %s

// CHECK-LABEL: func.func @reshape_of_reshape(
// CHECK-NEXT: %[[Y:.+]] = stablehlo.reshape %arg0 : (tensor<6xf32>) -> tensor<3x2xf32>
// CHECK-NEXT: return %[[Y]]
func.func @reshape_of_reshape(%v0: tensor<6xf32>) -> tensor<3x2xf32> {
  %v1 = stablehlo.reshape %v0 : (tensor<6xf32>) -> tensor<2x3xf32>
  %v2 = stablehlo.reshape %v1 : (tensor<2x3xf32>) -> tensor<3x2xf32>
  return %v2 : tensor<3x2xf32>
}

// CHECK-LABEL: func.func @broadcast_of_broadcast(
// CHECK-NEXT: %[[Y:.+]] = stablehlo.broadcast_in_dim %arg0, dims = [0]
// CHECK-NEXT: return %[[Y]]
func.func @broadcast_of_broadcast(%v0: tensor<3xf32>) -> tensor<3x4x2xf32> {
  %v1 = stablehlo.broadcast_in_dim %v0, dims = [1] : (tensor<3xf32>) -> tensor<2x3xf32>
  %v2 = stablehlo.broadcast_in_dim %v1, dims = [2, 0] : (tensor<2x3xf32>) -> tensor<3x4x2xf32>
  return %v2 : tensor<3x4x2xf32>
}

// CHECK-LABEL: func.func @reshape_of_reshape__not_mixed_chain(
// CHECK-NEXT: stablehlo.broadcast_in_dim %arg0
// CHECK-NEXT: %[[Y:.+]] = stablehlo.reshape
// CHECK-NEXT: return %[[Y]]
func.func @reshape_of_reshape__not_mixed_chain(%v0: tensor<3xf32>) -> tensor<3x2xf32> {
  %v1 = stablehlo.broadcast_in_dim %v0, dims = [1] : (tensor<3xf32>) -> tensor<2x3xf32>
  %v2 = stablehlo.reshape %v1 : (tensor<2x3xf32>) -> tensor<3x2xf32>
  return %v2 : tensor<3x2xf32>
}
