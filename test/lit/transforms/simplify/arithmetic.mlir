// RUN: hloom-opt --hloom-simplify %s | FileCheck %s

// CHECK-LABEL: func.func @neutral_term(
// CHECK-NEXT: return %arg0
func.func @neutral_term(%arg0: tensor<4xf32>) -> tensor<4xf32> {
  %cst = stablehlo.constant dense<-0.000000e+00> : tensor<4xf32>
  %0 = stablehlo.add %arg0, %cst : tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: func.func @neutral_term__bf16(
// CHECK-NEXT: return %arg0
func.func @neutral_term__bf16(%arg0: tensor<1024xbf16>) -> tensor<1024xbf16> {
  %cst = stablehlo.constant dense<-0.000000e+00> : tensor<1024xbf16>
  %0 = stablehlo.add %arg0, %cst : tensor<1024xbf16>
  return %0 : tensor<1024xbf16>
}

// CHECK-LABEL: func.func @neutral_term__i8(
// CHECK-NEXT: return %arg0
func.func @neutral_term__i8(%arg0: tensor<4xi8>) -> tensor<4xi8> {
  %c = stablehlo.constant dense<0> : tensor<4xi8>
  %0 = stablehlo.add %arg0, %c : tensor<4xi8>
  return %0 : tensor<4xi8>
}

// CHECK-LABEL: func.func @neutral_term__difference(
// CHECK-NEXT: return %arg0
func.func @neutral_term__difference(%arg0: tensor<1024xf16>) -> tensor<1024xf16> {
  %cst = stablehlo.constant dense<0.000000e+00> : tensor<1024xf16>
  %0 = stablehlo.subtract %arg0, %cst : tensor<1024xf16>
  return %0 : tensor<1024xf16>
}

// CHECK-LABEL: func.func @neutral_term__not_for_positive_zero(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<0.000000e+00> : tensor<4xf32>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.add %arg0, %[[V0]]
// CHECK-NEXT: return %[[V1]]
func.func @neutral_term__not_for_positive_zero(%arg0: tensor<4xf32>) -> tensor<4xf32> {
  %cst = stablehlo.constant dense<0.000000e+00> : tensor<4xf32>
  %0 = stablehlo.add %arg0, %cst : tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: func.func @neutral_term__not_for_subtracted_negative_zero(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<-0.000000e+00> : tensor<4xf32>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.subtract %arg0, %[[V0]]
// CHECK-NEXT: return %[[V1]]
func.func @neutral_term__not_for_subtracted_negative_zero(%arg0: tensor<4xf32>) -> tensor<4xf32> {
  %cst = stablehlo.constant dense<-0.000000e+00> : tensor<4xf32>
  %0 = stablehlo.subtract %arg0, %cst : tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: func.func @neutral_factor(
// CHECK-NEXT: return %arg0
func.func @neutral_factor(%arg0: tensor<4xf32>) -> tensor<4xf32> {
  %cst = stablehlo.constant dense<1.000000e+00> : tensor<4xf32>
  %0 = stablehlo.multiply %cst, %arg0 : tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: func.func @neutral_factor__i1(
// CHECK-NEXT: return %arg0
func.func @neutral_factor__i1(%arg0: tensor<4xi1>) -> tensor<4xi1> {
  %c = stablehlo.constant dense<true> : tensor<4xi1>
  %0 = stablehlo.multiply %c, %arg0 : tensor<4xi1>
  return %0 : tensor<4xi1>
}

// CHECK-LABEL: func.func @neutral_factor__ui8(
// CHECK-NEXT: return %arg0
func.func @neutral_factor__ui8(%arg0: tensor<4xui8>) -> tensor<4xui8> {
  %c = stablehlo.constant dense<1> : tensor<4xui8>
  %0 = stablehlo.multiply %c, %arg0 : tensor<4xui8>
  return %0 : tensor<4xui8>
}

// CHECK-LABEL: func.func @neutral_factor__f8e4m3fn(
// CHECK-NEXT: return %arg0
func.func @neutral_factor__f8e4m3fn(%arg0: tensor<4xf8E4M3FN>) -> tensor<4xf8E4M3FN> {
  %cst = stablehlo.constant dense<1.000000e+00> : tensor<4xf8E4M3FN>
  %0 = stablehlo.multiply %cst, %arg0 : tensor<4xf8E4M3FN>
  return %0 : tensor<4xf8E4M3FN>
}

// CHECK-LABEL: func.func @neutral_factor__quotient(
// CHECK-NEXT: return %arg0
func.func @neutral_factor__quotient(%arg0: tensor<1024xf16>) -> tensor<1024xf16> {
  %cst = stablehlo.constant dense<1.000000e+00> : tensor<1024xf16>
  %0 = stablehlo.divide %arg0, %cst : tensor<1024xf16>
  return %0 : tensor<1024xf16>
}

// CHECK-LABEL: func.func @neutral_factor__quotient_i8(
// CHECK-NEXT: return %arg0
func.func @neutral_factor__quotient_i8(%arg0: tensor<4xi8>) -> tensor<4xi8> {
  %c = stablehlo.constant dense<1> : tensor<4xi8>
  %0 = stablehlo.divide %arg0, %c : tensor<4xi8>
  return %0 : tensor<4xi8>
}

// CHECK-LABEL: func.func @neutral_factor__not_for_dividend(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<1.000000e+00> : tensor<4xf32>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.divide %[[V0]], %arg0
// CHECK-NEXT: return %[[V1]]
func.func @neutral_factor__not_for_dividend(%arg0: tensor<4xf32>) -> tensor<4xf32> {
  %cst = stablehlo.constant dense<1.000000e+00> : tensor<4xf32>
  %0 = stablehlo.divide %cst, %arg0 : tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: func.func @neutral_factor__not_for_complex(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<(1.000000e+00,0.000000e+00)> : tensor<4xcomplex<f32>>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.multiply %arg0, %[[V0]]
// CHECK-NEXT: return %[[V1]]
func.func @neutral_factor__not_for_complex(%arg0: tensor<4xcomplex<f32>>) -> tensor<4xcomplex<f32>> {
  %cst = stablehlo.constant dense<(1.000000e+00,0.000000e+00)> : tensor<4xcomplex<f32>>
  %0 = stablehlo.multiply %arg0, %cst : tensor<4xcomplex<f32>>
  return %0 : tensor<4xcomplex<f32>>
}

// CHECK-LABEL: func.func @integer_product_with_zero(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<0> : tensor<4xi32>
// CHECK-NEXT: return %[[V0]]
func.func @integer_product_with_zero(%arg0: tensor<4xi32>) -> tensor<4xi32> {
  %c = stablehlo.constant dense<0> : tensor<4xi32>
  %0 = stablehlo.multiply %arg0, %c : tensor<4xi32>
  return %0 : tensor<4xi32>
}

// CHECK-LABEL: func.func @integer_product_with_zero__i1(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<false> : tensor<4xi1>
// CHECK-NEXT: return %[[V0]]
func.func @integer_product_with_zero__i1(%arg0: tensor<4xi1>) -> tensor<4xi1> {
  %c = stablehlo.constant dense<false> : tensor<4xi1>
  %0 = stablehlo.multiply %arg0, %c : tensor<4xi1>
  return %0 : tensor<4xi1>
}

// CHECK-LABEL: func.func @integer_product_with_zero__not_for_floats(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<0.000000e+00> : tensor<4xf32>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.multiply %arg0, %[[V0]]
// CHECK-NEXT: return %[[V1]]
func.func @integer_product_with_zero__not_for_floats(%arg0: tensor<4xf32>) -> tensor<4xf32> {
  %cst = stablehlo.constant dense<0.000000e+00> : tensor<4xf32>
  %0 = stablehlo.multiply %arg0, %cst : tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: func.func @integer_self_difference(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<0> : tensor<4xi32>
// CHECK-NEXT: return %[[V0]]
func.func @integer_self_difference(%arg0: tensor<4xi32>) -> tensor<4xi32> {
  %0 = stablehlo.subtract %arg0, %arg0 : tensor<4xi32>
  return %0 : tensor<4xi32>
}

// CHECK-LABEL: func.func @integer_self_difference__ui8(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<0> : tensor<4xui8>
// CHECK-NEXT: return %[[V0]]
func.func @integer_self_difference__ui8(%arg0: tensor<4xui8>) -> tensor<4xui8> {
  %0 = stablehlo.subtract %arg0, %arg0 : tensor<4xui8>
  return %0 : tensor<4xui8>
}

// CHECK-LABEL: func.func @integer_self_difference__not_for_floats(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.subtract %arg0, %arg0
// CHECK-NEXT: return %[[V0]]
func.func @integer_self_difference__not_for_floats(%arg0: tensor<4xf32>) -> tensor<4xf32> {
  %0 = stablehlo.subtract %arg0, %arg0 : tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: func.func @integer_terms_cancel(
// CHECK-NEXT: return %arg0
func.func @integer_terms_cancel(%arg0: tensor<1024xi8>, %arg1: tensor<1024xi8>) -> tensor<1024xi8> {
  %0 = stablehlo.add %arg1, %arg0 : tensor<1024xi8>
  %1 = stablehlo.subtract %0, %arg1 : tensor<1024xi8>
  return %1 : tensor<1024xi8>
}

// CHECK-LABEL: func.func @integer_terms_cancel__sum(
// CHECK-NEXT: return %arg0
func.func @integer_terms_cancel__sum(%arg0: tensor<1024xui8>, %arg1: tensor<1024xui8>) -> tensor<1024xui8> {
  %0 = stablehlo.subtract %arg0, %arg1 : tensor<1024xui8>
  %1 = stablehlo.add %arg1, %0 : tensor<1024xui8>
  return %1 : tensor<1024xui8>
}

// CHECK-LABEL: func.func @integer_terms_cancel__difference(
// CHECK-NEXT: return %arg0
func.func @integer_terms_cancel__difference(%arg0: tensor<4xi64>, %arg1: tensor<4xi64>) -> tensor<4xi64> {
  %0 = stablehlo.subtract %arg1, %arg0 : tensor<4xi64>
  %1 = stablehlo.subtract %arg1, %0 : tensor<4xi64>
  return %1 : tensor<4xi64>
}

// CHECK-LABEL: func.func @integer_terms_cancel__not_for_floats(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.add %arg0, %arg1
// CHECK-NEXT: %[[V1:.+]] = stablehlo.subtract %[[V0]], %arg1
// CHECK-NEXT: return %[[V1]]
func.func @integer_terms_cancel__not_for_floats(%arg0: tensor<4xf32>, %arg1: tensor<4xf32>) -> tensor<4xf32> {
  %0 = stablehlo.add %arg0, %arg1 : tensor<4xf32>
  %1 = stablehlo.subtract %0, %arg1 : tensor<4xf32>
  return %1 : tensor<4xf32>
}

// CHECK-LABEL: func.func @integer_remainder_is_zero(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<0> : tensor<4xi8>
// CHECK-NEXT: return %[[V0]]
func.func @integer_remainder_is_zero(%arg0: tensor<4xi8>) -> tensor<4xi8> {
  %c = stablehlo.constant dense<-1> : tensor<4xi8>
  %0 = stablehlo.remainder %arg0, %c : tensor<4xi8>
  return %0 : tensor<4xi8>
}

// CHECK-LABEL: func.func @integer_remainder_is_zero__self(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<0> : tensor<4xui8>
// CHECK-NEXT: return %[[V0]]
func.func @integer_remainder_is_zero__self(%arg0: tensor<4xui8>) -> tensor<4xui8> {
  %0 = stablehlo.remainder %arg0, %arg0 : tensor<4xui8>
  return %0 : tensor<4xui8>
}

// CHECK-LABEL: func.func @integer_remainder_is_zero__not_for_floats(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<1.000000e+00> : tensor<4xf32>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.remainder %arg0, %[[V0]]
// CHECK-NEXT: return %[[V1]]
func.func @integer_remainder_is_zero__not_for_floats(%arg0: tensor<4xf32>) -> tensor<4xf32> {
  %cst = stablehlo.constant dense<1.000000e+00> : tensor<4xf32>
  %0 = stablehlo.remainder %arg0, %cst : tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: func.func @integer_remainder_is_zero__not_for_unsigned_maximum(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<255> : tensor<4xui8>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.remainder %arg0, %[[V0]]
// CHECK-NEXT: return %[[V1]]
func.func @integer_remainder_is_zero__not_for_unsigned_maximum(%arg0: tensor<4xui8>) -> tensor<4xui8> {
  %c = stablehlo.constant dense<255> : tensor<4xui8>
  %0 = stablehlo.remainder %arg0, %c : tensor<4xui8>
  return %0 : tensor<4xui8>
}

// CHECK-LABEL: func.func @repeated_remainder(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.remainder %arg0, %arg1
// CHECK-NEXT: return %[[V0]]
func.func @repeated_remainder(%arg0: tensor<1024xi8>, %arg1: tensor<1024xi8>) -> tensor<1024xi8> {
  %0 = stablehlo.remainder %arg0, %arg1 : tensor<1024xi8>
  %1 = stablehlo.remainder %0, %arg1 : tensor<1024xi8>
  return %1 : tensor<1024xi8>
}

// CHECK-LABEL: func.func @repeated_remainder__f16(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.remainder %arg0, %arg1
// CHECK-NEXT: return %[[V0]]
func.func @repeated_remainder__f16(%arg0: tensor<4xf16>, %arg1: tensor<4xf16>) -> tensor<4xf16> {
  %0 = stablehlo.remainder %arg0, %arg1 : tensor<4xf16>
  %1 = stablehlo.remainder %0, %arg1 : tensor<4xf16>
  return %1 : tensor<4xf16>
}

// CHECK-LABEL: func.func @repeated_remainder__not_for_another_divisor(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.remainder %arg0, %arg1
// CHECK-NEXT: %[[V1:.+]] = stablehlo.remainder %[[V0]], %arg2
// CHECK-NEXT: return %[[V1]]
func.func @repeated_remainder__not_for_another_divisor(%arg0: tensor<4xi8>, %arg1: tensor<4xi8>, %arg2: tensor<4xi8>) -> tensor<4xi8> {
  %0 = stablehlo.remainder %arg0, %arg1 : tensor<4xi8>
  %1 = stablehlo.remainder %0, %arg2 : tensor<4xi8>
  return %1 : tensor<4xi8>
}

// CHECK-LABEL: func.func @division_by_power_of_two(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<-1.250000e-01> : tensor<4xf32>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.multiply %arg0, %[[V0]]
// CHECK-NEXT: return %[[V1]]
func.func @division_by_power_of_two(%arg0: tensor<4xf32>) -> tensor<4xf32> {
  %cst = stablehlo.constant dense<-8.000000e+00> : tensor<4xf32>
  %0 = stablehlo.divide %arg0, %cst : tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: func.func @division_by_power_of_two__f16(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<-1.250000e-01> : tensor<1024xf16>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.multiply %arg0, %[[V0]]
// CHECK-NEXT: return %[[V1]]
func.func @division_by_power_of_two__f16(%arg0: tensor<1024xf16>) -> tensor<1024xf16> {
  %cst = stablehlo.constant dense<-8.000000e+00> : tensor<1024xf16>
  %0 = stablehlo.divide %arg0, %cst : tensor<1024xf16>
  return %0 : tensor<1024xf16>
}

// CHECK-LABEL: func.func @division_by_power_of_two__bf16(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<-1.250000e-01> : tensor<1024xbf16>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.multiply %arg0, %[[V0]]
// CHECK-NEXT: return %[[V1]]
func.func @division_by_power_of_two__bf16(%arg0: tensor<1024xbf16>) -> tensor<1024xbf16> {
  %cst = stablehlo.constant dense<-8.000000e+00> : tensor<1024xbf16>
  %0 = stablehlo.divide %arg0, %cst : tensor<1024xbf16>
  return %0 : tensor<1024xbf16>
}

// CHECK-LABEL: func.func @division_by_power_of_two__f64(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<-1.250000e-01> : tensor<4xf64>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.multiply %arg0, %[[V0]]
// CHECK-NEXT: return %[[V1]]
func.func @division_by_power_of_two__f64(%arg0: tensor<4xf64>) -> tensor<4xf64> {
  %cst = stablehlo.constant dense<-8.000000e+00> : tensor<4xf64>
  %0 = stablehlo.divide %arg0, %cst : tensor<4xf64>
  return %0 : tensor<4xf64>
}

// CHECK-LABEL: func.func @division_by_power_of_two__not_for_three(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<3.000000e+00> : tensor<4xf32>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.divide %arg0, %[[V0]]
// CHECK-NEXT: return %[[V1]]
func.func @division_by_power_of_two__not_for_three(%arg0: tensor<4xf32>) -> tensor<4xf32> {
  %cst = stablehlo.constant dense<3.000000e+00> : tensor<4xf32>
  %0 = stablehlo.divide %arg0, %cst : tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: func.func @division_by_power_of_two__not_for_infinite_reciprocal(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<1.525880e-05> : tensor<4xf16>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.divide %arg0, %[[V0]]
// CHECK-NEXT: return %[[V1]]
func.func @division_by_power_of_two__not_for_infinite_reciprocal(%arg0: tensor<4xf16>) -> tensor<4xf16> {
  %cst = stablehlo.constant dense<1.525880e-05> : tensor<4xf16>
  %0 = stablehlo.divide %arg0, %cst : tensor<4xf16>
  return %0 : tensor<4xf16>
}

// CHECK-LABEL: func.func @division_by_power_of_two__not_for_subnormal_reciprocal(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<1.70141183E+38> : tensor<4xf32>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.divide %arg0, %[[V0]]
// CHECK-NEXT: return %[[V1]]
func.func @division_by_power_of_two__not_for_subnormal_reciprocal(%arg0: tensor<4xf32>) -> tensor<4xf32> {
  %cst = stablehlo.constant dense<1.70141183E+38> : tensor<4xf32>
  %0 = stablehlo.divide %arg0, %cst : tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: func.func @division_by_power_of_two__not_for_integers(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<8> : tensor<4xi32>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.divide %arg0, %[[V0]]
// CHECK-NEXT: return %[[V1]]
func.func @division_by_power_of_two__not_for_integers(%arg0: tensor<4xi32>) -> tensor<4xi32> {
  %c = stablehlo.constant dense<8> : tensor<4xi32>
  %0 = stablehlo.divide %arg0, %c : tensor<4xi32>
  return %0 : tensor<4xi32>
}

// CHECK-LABEL: func.func @neutral_term__not_for_complex(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<(-0.000000e+00,0.000000e+00)> : tensor<2xcomplex<f32>>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.add %arg0, %[[V0]]
// CHECK-NEXT: return %[[V1]]
func.func @neutral_term__not_for_complex(%x: tensor<2xcomplex<f32>>) -> tensor<2xcomplex<f32>> {
  %zero = stablehlo.constant dense<(-0.0, 0.0)> : tensor<2xcomplex<f32>>
  %y = stablehlo.add %x, %zero : tensor<2xcomplex<f32>>
  return %y : tensor<2xcomplex<f32>>
}
