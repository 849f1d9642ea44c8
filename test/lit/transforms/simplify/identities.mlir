// RUN: hloom-opt --hloom-simplify %s | FileCheck %s

// CHECK-LABEL: func.func @identity_reshape(
// CHECK-NEXT: return %arg0
func.func @identity_reshape(%v0: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %v1 = stablehlo.reshape %v0 : (tensor<2x2xf32>) -> tensor<2x2xf32>
  %v2 = stablehlo.convert %v1 : (tensor<2x2xf32>) -> tensor<2x2xf32>
  %v3 = stablehlo.broadcast_in_dim %v2, dims = [0, 1] : (tensor<2x2xf32>) -> tensor<2x2xf32>
  return %v3 : tensor<2x2xf32>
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

// CHECK-LABEL: func.func @identity_convert__not_other_sign(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.convert %arg0 : (tensor<2xi32>) -> tensor<2xui32>
// CHECK-NEXT: return %[[V0]]
func.func @identity_convert__not_other_sign(%x: tensor<2xi32>) -> tensor<2xui32> {
  %y = stablehlo.convert %x : (tensor<2xi32>) -> tensor<2xui32>
  return %y : tensor<2xui32>
}

// CHECK-LABEL: func.func @identity_slice(
// CHECK-NEXT: return %arg0
func.func @identity_slice(%arg0: tensor<4xf32>) -> tensor<4xf32> {
  %0 = stablehlo.slice %arg0 [0:4] : (tensor<4xf32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: func.func @identity_slice__not_strided(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.slice %arg0 [0:4:2]
// CHECK-NEXT: return %[[V0]]
func.func @identity_slice__not_strided(%arg0: tensor<4xf32>) -> tensor<2xf32> {
  %0 = stablehlo.slice %arg0 [0:4:2] : (tensor<4xf32>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}
