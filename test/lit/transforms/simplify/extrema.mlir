// RUN: hloom-opt --hloom-simplify %s | FileCheck %s

// CHECK-LABEL: func.func @neutral_extremum(
// CHECK-NEXT: return %arg0
func.func @neutral_extremum(%arg0: tensor<4xf32>) -> tensor<4xf32> {
  %cst = stablehlo.constant dense<0xFF800000> : tensor<4xf32>
  %0 = stablehlo.maximum %cst, %arg0 : tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: func.func @neutral_extremum__bf16(
// CHECK-NEXT: return %arg0
func.func @neutral_extremum__bf16(%arg0: tensor<1024xbf16>) -> tensor<1024xbf16> {
  %cst = stablehlo.constant dense<0xFF80> : tensor<1024xbf16>
  %0 = stablehlo.maximum %cst, %arg0 : tensor<1024xbf16>
  return %0 : tensor<1024xbf16>
}

// CHECK-LABEL: func.func @neutral_extremum__minimum(
// CHECK-NEXT: return %arg0
func.func @neutral_extremum__minimum(%arg0: tensor<4xi8>) -> tensor<4xi8> {
  %c = stablehlo.constant dense<127> : tensor<4xi8>
  %0 = stablehlo.minimum %arg0, %c : tensor<4xi8>
  return %0 : tensor<4xi8>
}

// CHECK-LABEL: func.func @neutral_extremum__boolean(
// CHECK-NEXT: return %arg0
func.func @neutral_extremum__boolean(%arg0: tensor<4xi1>) -> tensor<4xi1> {
  %c = stablehlo.constant dense<false> : tensor<4xi1>
  %0 = stablehlo.maximum %arg0, %c : tensor<4xi1>
  return %0 : tensor<4xi1>
}

// CHECK-LABEL: func.func @neutral_extremum__not_for_finite_bound(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<-6.550400e+04> : tensor<4xf16>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.maximum %arg0, %[[V0]]
// CHECK-NEXT: return %[[V1]]
func.func @neutral_extremum__not_for_finite_bound(%arg0: tensor<4xf16>) -> tensor<4xf16> {
  %cst = stablehlo.constant dense<-6.550400e+04> : tensor<4xf16>
  %0 = stablehlo.maximum %arg0, %cst : tensor<4xf16>
  return %0 : tensor<4xf16>
}

// CHECK-LABEL: func.func @saturated_extremum(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<0> : tensor<4xui8>
// CHECK-NEXT: return %[[V0]]
func.func @saturated_extremum(%arg0: tensor<4xui8>) -> tensor<4xui8> {
  %c = stablehlo.constant dense<0> : tensor<4xui8>
  %0 = stablehlo.minimum %arg0, %c : tensor<4xui8>
  return %0 : tensor<4xui8>
}

// CHECK-LABEL: func.func @saturated_extremum__maximum(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<127> : tensor<4xi8>
// CHECK-NEXT: return %[[V0]]
func.func @saturated_extremum__maximum(%arg0: tensor<4xi8>) -> tensor<4xi8> {
  %c = stablehlo.constant dense<127> : tensor<4xi8>
  %0 = stablehlo.maximum %arg0, %c : tensor<4xi8>
  return %0 : tensor<4xi8>
}

// CHECK-LABEL: func.func @saturated_extremum__not_for_floats(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<0x7F800000> : tensor<4xf32>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.maximum %arg0, %[[V0]]
// CHECK-NEXT: return %[[V1]]
func.func @saturated_extremum__not_for_floats(%arg0: tensor<4xf32>) -> tensor<4xf32> {
  %cst = stablehlo.constant dense<0x7F800000> : tensor<4xf32>
  %0 = stablehlo.maximum %arg0, %cst : tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: func.func @extremum_of_equals(
// CHECK-NEXT: return %arg0
func.func @extremum_of_equals(%arg0: tensor<4xf32>) -> tensor<4xf32> {
  %0 = stablehlo.maximum %arg0, %arg0 : tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: func.func @extremum_of_equals__i8(
// CHECK-NEXT: return %arg0
func.func @extremum_of_equals__i8(%arg0: tensor<4xi8>) -> tensor<4xi8> {
  %0 = stablehlo.maximum %arg0, %arg0 : tensor<4xi8>
  return %0 : tensor<4xi8>
}

// CHECK-LABEL: func.func @extremum_of_equals__clamp(
// CHECK-NEXT: return %arg0
func.func @extremum_of_equals__clamp(%arg0: tensor<1024xf16>) -> tensor<1024xf16> {
  %0 = stablehlo.clamp %arg0, %arg0, %arg0 : tensor<1024xf16>
  return %0 : tensor<1024xf16>
}

// CHECK-LABEL: func.func @extremum_of_equals__not_for_two_values(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.minimum %arg0, %arg1
// CHECK-NEXT: return %[[V0]]
func.func @extremum_of_equals__not_for_two_values(%arg0: tensor<4xf32>, %arg1: tensor<4xf32>) -> tensor<4xf32> {
  %0 = stablehlo.minimum %arg0, %arg1 : tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: func.func @repeated_extremum(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.maximum %arg0, %arg1
// CHECK-NEXT: return %[[V0]]
func.func @repeated_extremum(%arg0: tensor<4xf32>, %arg1: tensor<4xf32>) -> tensor<4xf32> {
  %0 = stablehlo.maximum %arg0, %arg1 : tensor<4xf32>
  %1 = stablehlo.maximum %arg1, %0 : tensor<4xf32>
  return %1 : tensor<4xf32>
}

// CHECK-LABEL: func.func @repeated_extremum__i8(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.maximum %arg0, %arg1
// CHECK-NEXT: return %[[V0]]
func.func @repeated_extremum__i8(%arg0: tensor<1024xi8>, %arg1: tensor<1024xi8>) -> tensor<1024xi8> {
  %0 = stablehlo.maximum %arg0, %arg1 : tensor<1024xi8>
  %1 = stablehlo.maximum %arg1, %0 : tensor<1024xi8>
  return %1 : tensor<1024xi8>
}

// CHECK-LABEL: func.func @repeated_extremum__clamp(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.clamp %arg1, %arg0, %arg2
// CHECK-NEXT: return %[[V0]]
func.func @repeated_extremum__clamp(%arg0: tensor<4xf32>, %arg1: tensor<4xf32>, %arg2: tensor<4xf32>) -> tensor<4xf32> {
  %0 = stablehlo.clamp %arg1, %arg0, %arg2 : tensor<4xf32>
  %1 = stablehlo.clamp %arg1, %0, %arg2 : tensor<4xf32>
  return %1 : tensor<4xf32>
}

// CHECK-LABEL: func.func @repeated_extremum__not_for_swapped_bounds(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.clamp %arg1, %arg0, %arg2
// CHECK-NEXT: %[[V1:.+]] = stablehlo.clamp %arg2, %[[V0]], %arg1
// CHECK-NEXT: return %[[V1]]
func.func @repeated_extremum__not_for_swapped_bounds(%arg0: tensor<4xf32>, %arg1: tensor<4xf32>, %arg2: tensor<4xf32>) -> tensor<4xf32> {
  %0 = stablehlo.clamp %arg1, %arg0, %arg2 : tensor<4xf32>
  %1 = stablehlo.clamp %arg2, %0, %arg1 : tensor<4xf32>
  return %1 : tensor<4xf32>
}

// CHECK-LABEL: func.func @extremum_absorption(
// CHECK-NEXT: return %arg0
func.func @extremum_absorption(%arg0: tensor<1024xi8>, %arg1: tensor<1024xi8>) -> tensor<1024xi8> {
  %0 = stablehlo.minimum %arg1, %arg0 : tensor<1024xi8>
  %1 = stablehlo.maximum %arg0, %0 : tensor<1024xi8>
  return %1 : tensor<1024xi8>
}

// CHECK-LABEL: func.func @extremum_absorption__not_for_floats(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.minimum %arg1, %arg0
// CHECK-NEXT: %[[V1:.+]] = stablehlo.maximum %arg0, %[[V0]]
// CHECK-NEXT: return %[[V1]]
func.func @extremum_absorption__not_for_floats(%arg0: tensor<4xf32>, %arg1: tensor<4xf32>) -> tensor<4xf32> {
  %0 = stablehlo.minimum %arg1, %arg0 : tensor<4xf32>
  %1 = stablehlo.maximum %arg0, %0 : tensor<4xf32>
  return %1 : tensor<4xf32>
}

// CHECK-LABEL: func.func @clamp_as_minimum(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.minimum %arg0, %arg1
// CHECK-NEXT: return %[[V0]]
func.func @clamp_as_minimum(%arg0: tensor<4xf32>, %arg1: tensor<4xf32>) -> tensor<4xf32> {
  %cst = stablehlo.constant dense<0xFF800000> : tensor<4xf32>
  %0 = stablehlo.clamp %cst, %arg0, %arg1 : tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: func.func @clamp_as_minimum__scalar_bounds(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.broadcast_in_dim %arg1, dims = []
// CHECK-NEXT: %[[V1:.+]] = stablehlo.minimum %arg0, %[[V0]]
// CHECK-NEXT: return %[[V1]]
func.func @clamp_as_minimum__scalar_bounds(%arg0: tensor<4xui8>, %arg1: tensor<ui8>) -> tensor<4xui8> {
  %c = stablehlo.constant dense<0> : tensor<ui8>
  %0 = stablehlo.clamp %c, %arg0, %arg1 : (tensor<ui8>, tensor<4xui8>, tensor<ui8>) -> tensor<4xui8>
  return %0 : tensor<4xui8>
}

// CHECK-LABEL: func.func @clamp_as_minimum__not_for_signed_zero(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<0> : tensor<4xi8>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.clamp %[[V0]], %arg0, %arg1
// CHECK-NEXT: return %[[V1]]
func.func @clamp_as_minimum__not_for_signed_zero(%arg0: tensor<4xi8>, %arg1: tensor<4xi8>) -> tensor<4xi8> {
  %c = stablehlo.constant dense<0> : tensor<4xi8>
  %0 = stablehlo.clamp %c, %arg0, %arg1 : tensor<4xi8>
  return %0 : tensor<4xi8>
}

// CHECK-LABEL: func.func @clamp_as_maximum(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.broadcast_in_dim %arg1, dims = []
// CHECK-NEXT: %[[V1:.+]] = stablehlo.maximum %arg0, %[[V0]]
// CHECK-NEXT: return %[[V1]]
func.func @clamp_as_maximum(%arg0: tensor<4xf16>, %arg1: tensor<f16>) -> tensor<4xf16> {
  %cst = stablehlo.constant dense<0x7C00> : tensor<f16>
  %0 = stablehlo.clamp %arg1, %arg0, %cst : (tensor<f16>, tensor<4xf16>, tensor<f16>) -> tensor<4xf16>
  return %0 : tensor<4xf16>
}

// CHECK-LABEL: func.func @clamp_as_maximum__not_for_finite_bound(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<6.000000e+00> : tensor<4xf32>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.clamp %arg1, %arg0, %[[V0]]
// CHECK-NEXT: return %[[V1]]
func.func @clamp_as_maximum__not_for_finite_bound(%arg0: tensor<4xf32>, %arg1: tensor<4xf32>) -> tensor<4xf32> {
  %cst = stablehlo.constant dense<6.000000e+00> : tensor<4xf32>
  %0 = stablehlo.clamp %arg1, %arg0, %cst : tensor<4xf32>
  return %0 : tensor<4xf32>
}
