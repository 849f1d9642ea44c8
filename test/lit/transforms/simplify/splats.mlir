// RUN: hloom-opt --hloom-simplify %s | FileCheck %s

// CHECK-LABEL: func.func @broadcast_of_splat(
// CHECK-NEXT: %[[Y:.+]] = stablehlo.constant dense<127> : tensor<6xi8>
// CHECK-NEXT: return %[[Y]]
func.func @broadcast_of_splat() -> tensor<6xi8> {
  %v0 = stablehlo.constant dense<300.5> : tensor<f32>
  %v1 = stablehlo.broadcast_in_dim %v0, dims = [] : (tensor<f32>) -> tensor<2x3xf32>
  %v2 = stablehlo.reshape %v1 : (tensor<2x3xf32>) -> tensor<6xf32>
  %v3 = stablehlo.convert %v2 : (tensor<6xf32>) -> tensor<6xi8>
  return %v3 : tensor<6xi8>
}

// CHECK-LABEL: func.func @broadcast_of_splat__boolean(
// CHECK-NEXT: %[[Y:.+]] = stablehlo.constant dense<true> : tensor<9xi1>
// CHECK-NEXT: return %[[Y]]
func.func @broadcast_of_splat__boolean() -> tensor<9xi1> {
  %v0 = stablehlo.constant dense<true> : tensor<i1>
  %v1 = stablehlo.broadcast_in_dim %v0, dims = [] : (tensor<i1>) -> tensor<9xi1>
  return %v1 : tensor<9xi1>
}

// CHECK-LABEL: func.func @convert_of_splat(
// CHECK-NEXT: %[[Y:.+]] = stablehlo.constant dense<-0.0
// CHECK-NEXT: return %[[Y]]
func.func @convert_of_splat() -> tensor<bf16> {
  %v0 = stablehlo.constant dense<-0.0> : tensor<f32>
  %v1 = stablehlo.convert %v0 : (tensor<f32>) -> tensor<bf16>
  return %v1 : tensor<bf16>
}

// CHECK-LABEL: func.func @broadcast_of_splat__not_splat(
// CHECK-NEXT: stablehlo.constant dense<[1, 2]>
// CHECK-NEXT: %[[Y:.+]] = stablehlo.broadcast_in_dim
// CHECK-NEXT: return %[[Y]]
func.func @broadcast_of_splat__not_splat() -> tensor<3x2xi32> {
  %v0 = stablehlo.constant dense<[1, 2]> : tensor<2xi32>
  %v1 = stablehlo.broadcast_in_dim %v0, dims = [1] : (tensor<2xi32>) -> tensor<3x2xi32>
  return %v1 : tensor<3x2xi32>
}

// CHECK-LABEL: func.func @reshape_of_splat(
// CHECK-NEXT: %[[Y:.+]] = stablehlo.constant dense<7> : tensor<2x3xi32>
// CHECK-NEXT: return %[[Y]]
func.func @reshape_of_splat() -> tensor<2x3xi32> {
  %c = stablehlo.constant dense<7> : tensor<6xi32>
  %y = stablehlo.reshape %c : (tensor<6xi32>) -> tensor<2x3xi32>
  return %y : tensor<2x3xi32>
}
