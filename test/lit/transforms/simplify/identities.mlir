// RUN: hloom-opt --hloom-simplify %s | FileCheck %s

// CHECK-LABEL: func.func @identity_reshape(
// CHECK-NEXT: return %arg0
func.func @identity_reshape(%v0: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %v1 = stablehlo.reshape %v0 : (tensor<2x2xf32>) -> tensor<2x2xf32>
  %v2 = stablehlo.convert %v1 : (tensor<2x2xf32>) -> tensor<2x2xf32>
  %v3 = stablehlo.broadcast_in_dim %v2, dims = [0, 1] : (tensor<2x2xf32>) -> tensor<2x2xf32>
  return %v3 : tensor<2x2xf32>
}

// CHECK-LABEL: func.func @identity_broadcast__not_transposing(
// CHECK-NEXT: %[[Y:.+]] = stablehlo.broadcast_in_dim %arg0, dims = [1, 0]
// CHECK-NEXT: return %[[Y]]
func.func @identity_broadcast__not_transposing(%v0: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %v1 = stablehlo.broadcast_in_dim %v0, dims = [1, 0] : (tensor<2x2xf32>) -> tensor<2x2xf32>
  return %v1 : tensor<2x2xf32>
}

// CHECK-LABEL: func.func @identity_reshape__not_real_change(
// CHECK-NEXT: stablehlo.broadcast_in_dim %arg0
// CHECK-NEXT: stablehlo.reshape
// CHECK-NEXT: %[[Y:.+]] = stablehlo.convert
// CHECK-NEXT: return %[[Y]]
func.func @identity_reshape__not_real_change(%v0: tensor<1x2xf32>) -> tensor<4xf16> {
  %v1 = stablehlo.broadcast_in_dim %v0, dims = [0, 1] : (tensor<1x2xf32>) -> tensor<2x2xf32>
  %v2 = stablehlo.reshape %v1 : (tensor<2x2xf32>) -> tensor<4xf32>
  %v3 = stablehlo.convert %v2 : (tensor<4xf32>) -> tensor<4xf16>
  return %v3 : tensor<4xf16>
}

// CHECK-LABEL: func.func @identity_convert(
// CHECK-NEXT: return %arg0
func.func @identity_convert(%x: tensor<2xf32>) -> tensor<2xf32> {
  %y = stablehlo.convert %x : (tensor<2xf32>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}

// CHECK-LABEL: func.func @identity_broadcast(
// CHECK-NEXT: return %arg0
func.func @identity_broadcast(%x: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %y = stablehlo.broadcast_in_dim %x, dims = [0, 1] : (tensor<2x2xf32>) -> tensor<2x2xf32>
  return %y : tensor<2x2xf32>
}
