// RUN: hloom-opt --hloom-simplify %s | FileCheck %s

// CHECK-LABEL: func.func @identities(
// CHECK-NEXT: return %arg0
func.func @identities(%v0: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %v1 = stablehlo.reshape %v0 : (tensor<2x2xf32>) -> tensor<2x2xf32>
  %v2 = stablehlo.convert %v1 : (tensor<2x2xf32>) -> tensor<2x2xf32>
  %v3 = stablehlo.broadcast_in_dim %v2, dims = [0, 1] : (tensor<2x2xf32>) -> tensor<2x2xf32>
  return %v3 : tensor<2x2xf32>
}

// CHECK-LABEL: func.func @transposing_broadcast_stays(
// CHECK-NEXT: %[[Y:.+]] = stablehlo.broadcast_in_dim %arg0, dims = [1, 0]
// CHECK-NEXT: return %[[Y]]
func.func @transposing_broadcast_stays(%v0: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %v1 = stablehlo.broadcast_in_dim %v0, dims = [1, 0] : (tensor<2x2xf32>) -> tensor<2x2xf32>
  return %v1 : tensor<2x2xf32>
}

// CHECK-LABEL: func.func @real_changes_stay(
// CHECK-NEXT: stablehlo.broadcast_in_dim %arg0
// CHECK-NEXT: stablehlo.reshape
// CHECK-NEXT: %[[Y:.+]] = stablehlo.convert
// CHECK-NEXT: return %[[Y]]
func.func @real_changes_stay(%v0: tensor<1x2xf32>) -> tensor<4xf16> {
  %v1 = stablehlo.broadcast_in_dim %v0, dims = [0, 1] : (tensor<1x2xf32>) -> tensor<2x2xf32>
  %v2 = stablehlo.reshape %v1 : (tensor<2x2xf32>) -> tensor<4xf32>
  %v3 = stablehlo.convert %v2 : (tensor<4xf32>) -> tensor<4xf16>
  return %v3 : tensor<4xf16>
}
