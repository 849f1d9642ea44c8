// RUN: hloom-opt --hloom-simplify %s | FileCheck %s

// CHECK-LABEL: func.func @combine_constants(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<44> : tensor<4xi8>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.multiply %arg0, %[[V0]]
// CHECK-NEXT: return %[[V1]]
func.func @combine_constants(%arg0: tensor<4xi8>) -> tensor<4xi8> {
  %c = stablehlo.constant dense<100> : tensor<4xi8>
  %0 = stablehlo.multiply %arg0, %c : tensor<4xi8>
  %c_0 = stablehlo.constant dense<3> : tensor<4xi8>
  %1 = stablehlo.multiply %0, %c_0 : tensor<4xi8>
  return %1 : tensor<4xi8>
}

// CHECK-LABEL: func.func @combine_constants__ui64(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<300> : tensor<4xui64>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.multiply %arg0, %[[V0]]
// CHECK-NEXT: return %[[V1]]
func.func @combine_constants__ui64(%arg0: tensor<4xui64>) -> tensor<4xui64> {
  %c = stablehlo.constant dense<100> : tensor<4xui64>
  %0 = stablehlo.multiply %arg0, %c : tensor<4xui64>
  %c_0 = stablehlo.constant dense<3> : tensor<4xui64>
  %1 = stablehlo.multiply %0, %c_0 : tensor<4xui64>
  return %1 : tensor<4xui64>
}

// CHECK-LABEL: func.func @combine_constants__mask(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<12> : tensor<4xui8>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.and %arg0, %[[V0]]
// CHECK-NEXT: return %[[V1]]
func.func @combine_constants__mask(%arg0: tensor<4xui8>) -> tensor<4xui8> {
  %c = stablehlo.constant dense<60> : tensor<4xui8>
  %0 = stablehlo.and %arg0, %c : tensor<4xui8>
  %c_0 = stablehlo.constant dense<15> : tensor<4xui8>
  %1 = stablehlo.and %0, %c_0 : tensor<4xui8>
  return %1 : tensor<4xui8>
}

// CHECK-LABEL: func.func @combine_constants__xor(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<51> : tensor<4xi8>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.xor %arg0, %[[V0]]
// CHECK-NEXT: return %[[V1]]
func.func @combine_constants__xor(%arg0: tensor<4xi8>) -> tensor<4xi8> {
  %c = stablehlo.constant dense<60> : tensor<4xi8>
  %0 = stablehlo.xor %arg0, %c : tensor<4xi8>
  %c_0 = stablehlo.constant dense<15> : tensor<4xi8>
  %1 = stablehlo.xor %0, %c_0 : tensor<4xi8>
  return %1 : tensor<4xi8>
}

// CHECK-LABEL: func.func @combine_constants__maximum(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<0.000000e+00> : tensor<4xf32>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.maximum %arg0, %[[V0]]
// CHECK-NEXT: return %[[V1]]
func.func @combine_constants__maximum(%arg0: tensor<4xf32>) -> tensor<4xf32> {
  %cst = stablehlo.constant dense<0.000000e+00> : tensor<4xf32>
  %0 = stablehlo.maximum %arg0, %cst : tensor<4xf32>
  %cst_0 = stablehlo.constant dense<-0.000000e+00> : tensor<4xf32>
  %1 = stablehlo.maximum %0, %cst_0 : tensor<4xf32>
  return %1 : tensor<4xf32>
}

// CHECK-LABEL: func.func @combine_constants__maximum_bf16(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<0.000000e+00> : tensor<1024xbf16>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.maximum %arg0, %[[V0]]
// CHECK-NEXT: return %[[V1]]
func.func @combine_constants__maximum_bf16(%arg0: tensor<1024xbf16>) -> tensor<1024xbf16> {
  %cst = stablehlo.constant dense<0.000000e+00> : tensor<1024xbf16>
  %0 = stablehlo.maximum %arg0, %cst : tensor<1024xbf16>
  %cst_0 = stablehlo.constant dense<-0.000000e+00> : tensor<1024xbf16>
  %1 = stablehlo.maximum %0, %cst_0 : tensor<1024xbf16>
  return %1 : tensor<1024xbf16>
}

// CHECK-LABEL: func.func @combine_constants__not_for_float_product(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<1.000000e+02> : tensor<4xf32>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.multiply %arg0, %[[V0]]
// CHECK-NEXT: %[[V2:.+]] = stablehlo.constant dense<3.000000e+00> : tensor<4xf32>
// CHECK-NEXT: %[[V3:.+]] = stablehlo.multiply %[[V1]], %[[V2]]
// CHECK-NEXT: return %[[V3]]
func.func @combine_constants__not_for_float_product(%arg0: tensor<4xf32>) -> tensor<4xf32> {
  %cst = stablehlo.constant dense<1.000000e+02> : tensor<4xf32>
  %0 = stablehlo.multiply %arg0, %cst : tensor<4xf32>
  %cst_0 = stablehlo.constant dense<3.000000e+00> : tensor<4xf32>
  %1 = stablehlo.multiply %0, %cst_0 : tensor<4xf32>
  return %1 : tensor<4xf32>
}

// CHECK-LABEL: func.func @combine_constants__not_for_two_ops(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<60> : tensor<4xi8>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.and %arg0, %[[V0]]
// CHECK-NEXT: %[[V2:.+]] = stablehlo.constant dense<15> : tensor<4xi8>
// CHECK-NEXT: %[[V3:.+]] = stablehlo.or %[[V1]], %[[V2]]
// CHECK-NEXT: return %[[V3]]
func.func @combine_constants__not_for_two_ops(%arg0: tensor<4xi8>) -> tensor<4xi8> {
  %c = stablehlo.constant dense<60> : tensor<4xi8>
  %0 = stablehlo.and %arg0, %c : tensor<4xi8>
  %c_0 = stablehlo.constant dense<15> : tensor<4xi8>
  %1 = stablehlo.or %0, %c_0 : tensor<4xi8>
  return %1 : tensor<4xi8>
}

// CHECK-LABEL: func.func @combine_integer_offsets(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<-56> : tensor<4xi8>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.add %arg0, %[[V0]]
// CHECK-NEXT: return %[[V1]]
func.func @combine_integer_offsets(%arg0: tensor<4xi8>) -> tensor<4xi8> {
  %c = stablehlo.constant dense<100> : tensor<4xi8>
  %0 = stablehlo.add %arg0, %c : tensor<4xi8>
  %c_0 = stablehlo.constant dense<100> : tensor<4xi8>
  %1 = stablehlo.add %0, %c_0 : tensor<4xi8>
  return %1 : tensor<4xi8>
}

// CHECK-LABEL: func.func @combine_integer_offsets__ui64(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<200> : tensor<4xui64>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.add %arg0, %[[V0]]
// CHECK-NEXT: return %[[V1]]
func.func @combine_integer_offsets__ui64(%arg0: tensor<4xui64>) -> tensor<4xui64> {
  %c = stablehlo.constant dense<100> : tensor<4xui64>
  %0 = stablehlo.add %arg0, %c : tensor<4xui64>
  %c_0 = stablehlo.constant dense<100> : tensor<4xui64>
  %1 = stablehlo.add %0, %c_0 : tensor<4xui64>
  return %1 : tensor<4xui64>
}

// CHECK-LABEL: func.func @combine_integer_offsets__difference(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<-4> : tensor<4xi32>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.add %arg0, %[[V0]]
// CHECK-NEXT: return %[[V1]]
func.func @combine_integer_offsets__difference(%arg0: tensor<4xi32>) -> tensor<4xi32> {
  %c = stablehlo.constant dense<1> : tensor<4xi32>
  %0 = stablehlo.add %arg0, %c : tensor<4xi32>
  %c_0 = stablehlo.constant dense<5> : tensor<4xi32>
  %1 = stablehlo.subtract %0, %c_0 : tensor<4xi32>
  return %1 : tensor<4xi32>
}

// CHECK-LABEL: func.func @combine_integer_offsets__negated(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<8> : tensor<4xui8>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.subtract %[[V0]], %arg0
// CHECK-NEXT: return %[[V1]]
func.func @combine_integer_offsets__negated(%arg0: tensor<4xui8>) -> tensor<4xui8> {
  %c = stablehlo.constant dense<3> : tensor<4xui8>
  %c_0 = stablehlo.constant dense<5> : tensor<4xui8>
  %0 = stablehlo.subtract %arg0, %c_0 : tensor<4xui8>
  %1 = stablehlo.subtract %c, %0 : tensor<4xui8>
  return %1 : tensor<4xui8>
}

// CHECK-LABEL: func.func @combine_integer_offsets__negated_twice(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<-2> : tensor<4xi8>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.add %arg0, %[[V0]]
// CHECK-NEXT: return %[[V1]]
func.func @combine_integer_offsets__negated_twice(%arg0: tensor<4xi8>) -> tensor<4xi8> {
  %c = stablehlo.constant dense<3> : tensor<4xi8>
  %c_0 = stablehlo.constant dense<5> : tensor<4xi8>
  %0 = stablehlo.subtract %c_0, %arg0 : tensor<4xi8>
  %1 = stablehlo.subtract %c, %0 : tensor<4xi8>
  return %1 : tensor<4xi8>
}

// CHECK-LABEL: func.func @combine_integer_offsets__not_for_floats(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<1.000000e+00> : tensor<4xf32>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.add %arg0, %[[V0]]
// CHECK-NEXT: %[[V2:.+]] = stablehlo.constant dense<5.000000e+00> : tensor<4xf32>
// CHECK-NEXT: %[[V3:.+]] = stablehlo.add %[[V1]], %[[V2]]
// CHECK-NEXT: return %[[V3]]
func.func @combine_integer_offsets__not_for_floats(%arg0: tensor<4xf32>) -> tensor<4xf32> {
  %cst = stablehlo.constant dense<1.000000e+00> : tensor<4xf32>
  %0 = stablehlo.add %arg0, %cst : tensor<4xf32>
  %cst_0 = stablehlo.constant dense<5.000000e+00> : tensor<4xf32>
  %1 = stablehlo.add %0, %cst_0 : tensor<4xf32>
  return %1 : tensor<4xf32>
}

// CHECK-LABEL: func.func @float_offsets_stay_without_fast_math(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<3.000000e+00> : tensor<4xf32>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.add %arg0, %[[V0]]
// CHECK-NEXT: %[[V2:.+]] = stablehlo.constant dense<5.000000e+00> : tensor<4xf32>
// CHECK-NEXT: %[[V3:.+]] = stablehlo.subtract %[[V1]], %[[V2]]
// CHECK-NEXT: return %[[V3]]
func.func @float_offsets_stay_without_fast_math(%arg0: tensor<4xf32>) -> tensor<4xf32> {
  %cst = stablehlo.constant dense<3.000000e+00> : tensor<4xf32>
  %0 = stablehlo.add %arg0, %cst : tensor<4xf32>
  %cst_0 = stablehlo.constant dense<5.000000e+00> : tensor<4xf32>
  %1 = stablehlo.subtract %0, %cst_0 : tensor<4xf32>
  return %1 : tensor<4xf32>
}
