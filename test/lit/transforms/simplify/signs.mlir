// RUN: hloom-opt --hloom-simplify %s | FileCheck %s

// CHECK-LABEL: func.func @double_negation(
// CHECK-NEXT: return %arg0
func.func @double_negation(%arg0: tensor<4xf32>) -> tensor<4xf32> {
  %0 = stablehlo.negate %arg0 : tensor<4xf32>
  %1 = stablehlo.negate %0 : tensor<4xf32>
  return %1 : tensor<4xf32>
}

// CHECK-LABEL: func.func @double_negation__i8(
// CHECK-NEXT: return %arg0
func.func @double_negation__i8(%arg0: tensor<4xi8>) -> tensor<4xi8> {
  %0 = stablehlo.negate %arg0 : tensor<4xi8>
  %1 = stablehlo.negate %0 : tensor<4xi8>
  return %1 : tensor<4xi8>
}

// CHECK-LABEL: func.func @double_negation__ui8(
// CHECK-NEXT: return %arg0
func.func @double_negation__ui8(%arg0: tensor<4xui8>) -> tensor<4xui8> {
  %0 = stablehlo.negate %arg0 : tensor<4xui8>
  %1 = stablehlo.negate %0 : tensor<4xui8>
  return %1 : tensor<4xui8>
}

// CHECK-LABEL: func.func @double_negation__f8e4m3fnuz(
// CHECK-NEXT: return %arg0
func.func @double_negation__f8e4m3fnuz(%arg0: tensor<4xf8E4M3FNUZ>) -> tensor<4xf8E4M3FNUZ> {
  %0 = stablehlo.negate %arg0 : tensor<4xf8E4M3FNUZ>
  %1 = stablehlo.negate %0 : tensor<4xf8E4M3FNUZ>
  return %1 : tensor<4xf8E4M3FNUZ>
}

// CHECK-LABEL: func.func @double_negation__not_without_a_sign(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.negate %arg0
// CHECK-NEXT: %[[V1:.+]] = stablehlo.negate %[[V0]]
// CHECK-NEXT: return %[[V1]]
func.func @double_negation__not_without_a_sign(%arg0: tensor<4xf8E8M0FNU>) -> tensor<4xf8E8M0FNU> {
  %0 = stablehlo.negate %arg0 : tensor<4xf8E8M0FNU>
  %1 = stablehlo.negate %0 : tensor<4xf8E8M0FNU>
  return %1 : tensor<4xf8E8M0FNU>
}

// CHECK-LABEL: func.func @double_negation__not_in_logistic(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<1.000000e+00> : tensor<4xf32>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.negate %arg0
// CHECK-NEXT: %[[V2:.+]] = stablehlo.negate %[[V1]]
// CHECK-NEXT: %[[V3:.+]] = stablehlo.exponential %[[V2]]
// CHECK-NEXT: %[[V4:.+]] = stablehlo.add %[[V0]], %[[V3]]
// CHECK-NEXT: %[[V5:.+]] = stablehlo.divide %[[V0]], %[[V4]]
// CHECK-NEXT: return %[[V5]]
func.func @double_negation__not_in_logistic(%arg0: tensor<4xf32>) -> tensor<4xf32> {
  %cst = stablehlo.constant dense<1.000000e+00> : tensor<4xf32>
  %cst_0 = stablehlo.constant dense<1.000000e+00> : tensor<4xf32>
  %0 = stablehlo.negate %arg0 : tensor<4xf32>
  %1 = stablehlo.negate %0 : tensor<4xf32>
  %2 = stablehlo.exponential %1 : tensor<4xf32>
  %3 = stablehlo.add %cst_0, %2 : tensor<4xf32>
  %4 = stablehlo.divide %cst, %3 : tensor<4xf32>
  return %4 : tensor<4xf32>
}

// CHECK-LABEL: func.func @arithmetic_as_negation(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.negate %arg0
// CHECK-NEXT: return %[[V0]]
func.func @arithmetic_as_negation(%arg0: tensor<4xf32>) -> tensor<4xf32> {
  %cst = stablehlo.constant dense<-1.000000e+00> : tensor<4xf32>
  %0 = stablehlo.multiply %arg0, %cst : tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: func.func @arithmetic_as_negation__i8(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.negate %arg0
// CHECK-NEXT: return %[[V0]]
func.func @arithmetic_as_negation__i8(%arg0: tensor<4xi8>) -> tensor<4xi8> {
  %c = stablehlo.constant dense<-1> : tensor<4xi8>
  %0 = stablehlo.multiply %arg0, %c : tensor<4xi8>
  return %0 : tensor<4xi8>
}

// CHECK-LABEL: func.func @arithmetic_as_negation__quotient(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.negate %arg0
// CHECK-NEXT: return %[[V0]]
func.func @arithmetic_as_negation__quotient(%arg0: tensor<1024xbf16>) -> tensor<1024xbf16> {
  %cst = stablehlo.constant dense<-1.000000e+00> : tensor<1024xbf16>
  %0 = stablehlo.divide %arg0, %cst : tensor<1024xbf16>
  return %0 : tensor<1024xbf16>
}

// CHECK-LABEL: func.func @arithmetic_as_negation__quotient_i8(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.negate %arg0
// CHECK-NEXT: return %[[V0]]
func.func @arithmetic_as_negation__quotient_i8(%arg0: tensor<4xi8>) -> tensor<4xi8> {
  %c = stablehlo.constant dense<-1> : tensor<4xi8>
  %0 = stablehlo.divide %arg0, %c : tensor<4xi8>
  return %0 : tensor<4xi8>
}

// CHECK-LABEL: func.func @arithmetic_as_negation__difference(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.negate %arg0
// CHECK-NEXT: return %[[V0]]
func.func @arithmetic_as_negation__difference(%arg0: tensor<1024xf16>) -> tensor<1024xf16> {
  %cst = stablehlo.constant dense<-0.000000e+00> : tensor<1024xf16>
  %0 = stablehlo.subtract %cst, %arg0 : tensor<1024xf16>
  return %0 : tensor<1024xf16>
}

// CHECK-LABEL: func.func @arithmetic_as_negation__difference_ui8(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.negate %arg0
// CHECK-NEXT: return %[[V0]]
func.func @arithmetic_as_negation__difference_ui8(%arg0: tensor<4xui8>) -> tensor<4xui8> {
  %c = stablehlo.constant dense<0> : tensor<4xui8>
  %0 = stablehlo.subtract %c, %arg0 : tensor<4xui8>
  return %0 : tensor<4xui8>
}

// CHECK-LABEL: func.func @arithmetic_as_negation__not_from_positive_zero(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<0.000000e+00> : tensor<4xf32>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.subtract %[[V0]], %arg0
// CHECK-NEXT: return %[[V1]]
func.func @arithmetic_as_negation__not_from_positive_zero(%arg0: tensor<4xf32>) -> tensor<4xf32> {
  %cst = stablehlo.constant dense<0.000000e+00> : tensor<4xf32>
  %0 = stablehlo.subtract %cst, %arg0 : tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: func.func @arithmetic_as_negation__not_for_complex(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<(-1.000000e+00,0.000000e+00)> : tensor<4xcomplex<f32>>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.multiply %arg0, %[[V0]]
// CHECK-NEXT: return %[[V1]]
func.func @arithmetic_as_negation__not_for_complex(%arg0: tensor<4xcomplex<f32>>) -> tensor<4xcomplex<f32>> {
  %cst = stablehlo.constant dense<(-1.000000e+00,0.000000e+00)> : tensor<4xcomplex<f32>>
  %0 = stablehlo.multiply %arg0, %cst : tensor<4xcomplex<f32>>
  return %0 : tensor<4xcomplex<f32>>
}

// CHECK-LABEL: func.func @sum_with_negation(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.subtract %arg0, %arg1
// CHECK-NEXT: return %[[V0]]
func.func @sum_with_negation(%arg0: tensor<4xf32>, %arg1: tensor<4xf32>) -> tensor<4xf32> {
  %0 = stablehlo.negate %arg1 : tensor<4xf32>
  %1 = stablehlo.add %0, %arg0 : tensor<4xf32>
  return %1 : tensor<4xf32>
}

// CHECK-LABEL: func.func @sum_with_negation__i8(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.subtract %arg0, %arg1
// CHECK-NEXT: return %[[V0]]
func.func @sum_with_negation__i8(%arg0: tensor<1024xi8>, %arg1: tensor<1024xi8>) -> tensor<1024xi8> {
  %0 = stablehlo.negate %arg1 : tensor<1024xi8>
  %1 = stablehlo.add %0, %arg0 : tensor<1024xi8>
  return %1 : tensor<1024xi8>
}

// CHECK-LABEL: func.func @sum_with_negation__not_without_a_sign(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.negate %arg1
// CHECK-NEXT: %[[V1:.+]] = stablehlo.add %[[V0]], %arg0
// CHECK-NEXT: return %[[V1]]
func.func @sum_with_negation__not_without_a_sign(%arg0: tensor<4xf8E8M0FNU>, %arg1: tensor<4xf8E8M0FNU>) -> tensor<4xf8E8M0FNU> {
  %0 = stablehlo.negate %arg1 : tensor<4xf8E8M0FNU>
  %1 = stablehlo.add %0, %arg0 : tensor<4xf8E8M0FNU>
  return %1 : tensor<4xf8E8M0FNU>
}

// CHECK-LABEL: func.func @difference_with_negation(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.add %arg0, %arg1
// CHECK-NEXT: return %[[V0]]
func.func @difference_with_negation(%arg0: tensor<4xf32>, %arg1: tensor<4xf32>) -> tensor<4xf32> {
  %0 = stablehlo.negate %arg1 : tensor<4xf32>
  %1 = stablehlo.subtract %arg0, %0 : tensor<4xf32>
  return %1 : tensor<4xf32>
}

// CHECK-LABEL: func.func @difference_with_negation__ui8(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.add %arg0, %arg1
// CHECK-NEXT: return %[[V0]]
func.func @difference_with_negation__ui8(%arg0: tensor<1024xui8>, %arg1: tensor<1024xui8>) -> tensor<1024xui8> {
  %0 = stablehlo.negate %arg1 : tensor<1024xui8>
  %1 = stablehlo.subtract %arg0, %0 : tensor<1024xui8>
  return %1 : tensor<1024xui8>
}

// CHECK-LABEL: func.func @difference_with_negation__not_on_the_left(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.negate %arg0
// CHECK-NEXT: %[[V1:.+]] = stablehlo.subtract %[[V0]], %arg1
// CHECK-NEXT: return %[[V1]]
func.func @difference_with_negation__not_on_the_left(%arg0: tensor<4xf32>, %arg1: tensor<4xf32>) -> tensor<4xf32> {
  %0 = stablehlo.negate %arg0 : tensor<4xf32>
  %1 = stablehlo.subtract %0, %arg1 : tensor<4xf32>
  return %1 : tensor<4xf32>
}

// CHECK-LABEL: func.func @negated_integer_difference(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.subtract %arg1, %arg0
// CHECK-NEXT: return %[[V0]]
func.func @negated_integer_difference(%arg0: tensor<1024xi8>, %arg1: tensor<1024xi8>) -> tensor<1024xi8> {
  %0 = stablehlo.subtract %arg0, %arg1 : tensor<1024xi8>
  %1 = stablehlo.negate %0 : tensor<1024xi8>
  return %1 : tensor<1024xi8>
}

// CHECK-LABEL: func.func @negated_integer_difference__not_for_floats(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.subtract %arg0, %arg1
// CHECK-NEXT: %[[V1:.+]] = stablehlo.negate %[[V0]]
// CHECK-NEXT: return %[[V1]]
func.func @negated_integer_difference__not_for_floats(%arg0: tensor<4xf32>, %arg1: tensor<4xf32>) -> tensor<4xf32> {
  %0 = stablehlo.subtract %arg0, %arg1 : tensor<4xf32>
  %1 = stablehlo.negate %0 : tensor<4xf32>
  return %1 : tensor<4xf32>
}

// CHECK-LABEL: func.func @negated_integer_difference__not_when_shared(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.subtract %arg0, %arg1
// CHECK-NEXT: %[[V1:.+]] = stablehlo.negate %[[V0]]
// CHECK-NEXT: return %[[V0]], %[[V1]]
func.func @negated_integer_difference__not_when_shared(%arg0: tensor<4xi8>, %arg1: tensor<4xi8>) -> (tensor<4xi8>, tensor<4xi8>) {
  %0 = stablehlo.subtract %arg0, %arg1 : tensor<4xi8>
  %1 = stablehlo.negate %0 : tensor<4xi8>
  return %0, %1 : tensor<4xi8>, tensor<4xi8>
}

// CHECK-LABEL: func.func @negations_cancel(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.multiply %arg0, %arg1
// CHECK-NEXT: return %[[V0]]
func.func @negations_cancel(%arg0: tensor<4xf32>, %arg1: tensor<4xf32>) -> tensor<4xf32> {
  %0 = stablehlo.negate %arg0 : tensor<4xf32>
  %1 = stablehlo.negate %arg1 : tensor<4xf32>
  %2 = stablehlo.multiply %0, %1 : tensor<4xf32>
  return %2 : tensor<4xf32>
}

// CHECK-LABEL: func.func @negations_cancel__i8(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.multiply %arg0, %arg1
// CHECK-NEXT: return %[[V0]]
func.func @negations_cancel__i8(%arg0: tensor<1024xi8>, %arg1: tensor<1024xi8>) -> tensor<1024xi8> {
  %0 = stablehlo.negate %arg0 : tensor<1024xi8>
  %1 = stablehlo.negate %arg1 : tensor<1024xi8>
  %2 = stablehlo.multiply %0, %1 : tensor<1024xi8>
  return %2 : tensor<1024xi8>
}

// CHECK-LABEL: func.func @negations_cancel__quotient(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.divide %arg0, %arg1
// CHECK-NEXT: return %[[V0]]
func.func @negations_cancel__quotient(%arg0: tensor<4xf16>, %arg1: tensor<4xf16>) -> tensor<4xf16> {
  %0 = stablehlo.negate %arg0 : tensor<4xf16>
  %1 = stablehlo.negate %arg1 : tensor<4xf16>
  %2 = stablehlo.divide %0, %1 : tensor<4xf16>
  return %2 : tensor<4xf16>
}

// CHECK-LABEL: func.func @negations_cancel__not_for_integer_quotient(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.negate %arg0
// CHECK-NEXT: %[[V1:.+]] = stablehlo.negate %arg1
// CHECK-NEXT: %[[V2:.+]] = stablehlo.divide %[[V0]], %[[V1]]
// CHECK-NEXT: return %[[V2]]
func.func @negations_cancel__not_for_integer_quotient(%arg0: tensor<4xi8>, %arg1: tensor<4xi8>) -> tensor<4xi8> {
  %0 = stablehlo.negate %arg0 : tensor<4xi8>
  %1 = stablehlo.negate %arg1 : tensor<4xi8>
  %2 = stablehlo.divide %0, %1 : tensor<4xi8>
  return %2 : tensor<4xi8>
}

// CHECK-LABEL: func.func @negation_into_factor(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<-3.000000e+00> : tensor<4xf32>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.multiply %arg0, %[[V0]]
// CHECK-NEXT: return %[[V1]]
func.func @negation_into_factor(%arg0: tensor<4xf32>) -> tensor<4xf32> {
  %0 = stablehlo.negate %arg0 : tensor<4xf32>
  %cst = stablehlo.constant dense<3.000000e+00> : tensor<4xf32>
  %1 = stablehlo.multiply %0, %cst : tensor<4xf32>
  return %1 : tensor<4xf32>
}

// CHECK-LABEL: func.func @negation_into_factor__bf16(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<-3.000000e+00> : tensor<1024xbf16>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.multiply %arg0, %[[V0]]
// CHECK-NEXT: return %[[V1]]
func.func @negation_into_factor__bf16(%arg0: tensor<1024xbf16>) -> tensor<1024xbf16> {
  %0 = stablehlo.negate %arg0 : tensor<1024xbf16>
  %cst = stablehlo.constant dense<3.000000e+00> : tensor<1024xbf16>
  %1 = stablehlo.multiply %0, %cst : tensor<1024xbf16>
  return %1 : tensor<1024xbf16>
}

// CHECK-LABEL: func.func @negation_into_factor__ui8(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<253> : tensor<4xui8>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.multiply %arg0, %[[V0]]
// CHECK-NEXT: return %[[V1]]
func.func @negation_into_factor__ui8(%arg0: tensor<4xui8>) -> tensor<4xui8> {
  %0 = stablehlo.negate %arg0 : tensor<4xui8>
  %c = stablehlo.constant dense<3> : tensor<4xui8>
  %1 = stablehlo.multiply %0, %c : tensor<4xui8>
  return %1 : tensor<4xui8>
}

// CHECK-LABEL: func.func @negation_into_factor__not_for_variable(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.negate %arg0
// CHECK-NEXT: %[[V1:.+]] = stablehlo.multiply %[[V0]], %arg1
// CHECK-NEXT: return %[[V1]]
func.func @negation_into_factor__not_for_variable(%arg0: tensor<4xf32>, %arg1: tensor<4xf32>) -> tensor<4xf32> {
  %0 = stablehlo.negate %arg0 : tensor<4xf32>
  %1 = stablehlo.multiply %0, %arg1 : tensor<4xf32>
  return %1 : tensor<4xf32>
}

// CHECK-LABEL: func.func @abs_of_negation(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.abs %arg0
// CHECK-NEXT: return %[[V0]]
func.func @abs_of_negation(%arg0: tensor<4xf32>) -> tensor<4xf32> {
  %0 = stablehlo.negate %arg0 : tensor<4xf32>
  %1 = stablehlo.abs %0 : tensor<4xf32>
  return %1 : tensor<4xf32>
}

// CHECK-LABEL: func.func @abs_of_negation__i8(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.abs %arg0
// CHECK-NEXT: return %[[V0]]
func.func @abs_of_negation__i8(%arg0: tensor<4xi8>) -> tensor<4xi8> {
  %0 = stablehlo.negate %arg0 : tensor<4xi8>
  %1 = stablehlo.abs %0 : tensor<4xi8>
  return %1 : tensor<4xi8>
}

// CHECK-LABEL: func.func @abs_of_negation__not_without_a_sign(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.negate %arg0
// CHECK-NEXT: %[[V1:.+]] = stablehlo.abs %[[V0]]
// CHECK-NEXT: return %[[V1]]
func.func @abs_of_negation__not_without_a_sign(%arg0: tensor<4xf8E8M0FNU>) -> tensor<4xf8E8M0FNU> {
  %0 = stablehlo.negate %arg0 : tensor<4xf8E8M0FNU>
  %1 = stablehlo.abs %0 : tensor<4xf8E8M0FNU>
  return %1 : tensor<4xf8E8M0FNU>
}

// CHECK-LABEL: func.func @redundant_abs(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.abs %arg0
// CHECK-NEXT: return %[[V0]]
func.func @redundant_abs(%arg0: tensor<4xi8>) -> tensor<4xi8> {
  %0 = stablehlo.abs %arg0 : tensor<4xi8>
  %1 = stablehlo.abs %0 : tensor<4xi8>
  return %1 : tensor<4xi8>
}

// CHECK-LABEL: func.func @redundant_abs__f32(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.abs %arg0
// CHECK-NEXT: return %[[V0]]
func.func @redundant_abs__f32(%arg0: tensor<4xf32>) -> tensor<4xf32> {
  %0 = stablehlo.abs %arg0 : tensor<4xf32>
  %1 = stablehlo.abs %0 : tensor<4xf32>
  return %1 : tensor<4xf32>
}

// CHECK-LABEL: func.func @redundant_abs__square(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.multiply %arg0, %arg0
// CHECK-NEXT: return %[[V0]]
func.func @redundant_abs__square(%arg0: tensor<1024xf16>) -> tensor<1024xf16> {
  %0 = stablehlo.multiply %arg0, %arg0 : tensor<1024xf16>
  %1 = stablehlo.abs %0 : tensor<1024xf16>
  return %1 : tensor<1024xf16>
}

// CHECK-LABEL: func.func @redundant_abs__exponential(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.exponential %arg0
// CHECK-NEXT: return %[[V0]]
func.func @redundant_abs__exponential(%arg0: tensor<4xf32>) -> tensor<4xf32> {
  %0 = stablehlo.exponential %arg0 : tensor<4xf32>
  %1 = stablehlo.abs %0 : tensor<4xf32>
  return %1 : tensor<4xf32>
}

// CHECK-LABEL: func.func @redundant_abs__not_for_integer_square(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.multiply %arg0, %arg0
// CHECK-NEXT: %[[V1:.+]] = stablehlo.abs %[[V0]]
// CHECK-NEXT: return %[[V1]]
func.func @redundant_abs__not_for_integer_square(%arg0: tensor<4xi8>) -> tensor<4xi8> {
  %0 = stablehlo.multiply %arg0, %arg0 : tensor<4xi8>
  %1 = stablehlo.abs %0 : tensor<4xi8>
  return %1 : tensor<4xi8>
}

// CHECK-LABEL: func.func @redundant_abs__not_for_sqrt(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.sqrt %arg0
// CHECK-NEXT: %[[V1:.+]] = stablehlo.abs %[[V0]]
// CHECK-NEXT: return %[[V1]]
func.func @redundant_abs__not_for_sqrt(%arg0: tensor<4xf32>) -> tensor<4xf32> {
  %0 = stablehlo.sqrt %arg0 : tensor<4xf32>
  %1 = stablehlo.abs %0 : tensor<4xf32>
  return %1 : tensor<4xf32>
}

// CHECK-LABEL: func.func @square_of_abs(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.multiply %arg0, %arg0
// CHECK-NEXT: return %[[V0]]
func.func @square_of_abs(%arg0: tensor<4xf32>) -> tensor<4xf32> {
  %0 = stablehlo.abs %arg0 : tensor<4xf32>
  %1 = stablehlo.multiply %0, %0 : tensor<4xf32>
  return %1 : tensor<4xf32>
}

// CHECK-LABEL: func.func @square_of_abs__i8(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.multiply %arg0, %arg0
// CHECK-NEXT: return %[[V0]]
func.func @square_of_abs__i8(%arg0: tensor<4xi8>) -> tensor<4xi8> {
  %0 = stablehlo.abs %arg0 : tensor<4xi8>
  %1 = stablehlo.multiply %0, %0 : tensor<4xi8>
  return %1 : tensor<4xi8>
}

// CHECK-LABEL: func.func @square_of_abs__not_for_complex(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.abs %arg0
// CHECK-NEXT: %[[V1:.+]] = stablehlo.multiply %[[V0]], %[[V0]]
// CHECK-NEXT: return %[[V1]]
func.func @square_of_abs__not_for_complex(%arg0: tensor<4xcomplex<f32>>) -> tensor<4xf32> {
  %0 = stablehlo.abs %arg0 : (tensor<4xcomplex<f32>>) -> tensor<4xf32>
  %1 = stablehlo.multiply %0, %0 : tensor<4xf32>
  return %1 : tensor<4xf32>
}

// CHECK-LABEL: func.func @repeated_sign(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.sign %arg0
// CHECK-NEXT: return %[[V0]]
func.func @repeated_sign(%arg0: tensor<4xf32>) -> tensor<4xf32> {
  %0 = stablehlo.sign %arg0 : tensor<4xf32>
  %1 = stablehlo.sign %0 : tensor<4xf32>
  return %1 : tensor<4xf32>
}

// CHECK-LABEL: func.func @repeated_sign__i8(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.sign %arg0
// CHECK-NEXT: return %[[V0]]
func.func @repeated_sign__i8(%arg0: tensor<4xi8>) -> tensor<4xi8> {
  %0 = stablehlo.sign %arg0 : tensor<4xi8>
  %1 = stablehlo.sign %0 : tensor<4xi8>
  return %1 : tensor<4xi8>
}

// CHECK-LABEL: func.func @repeated_sign__not_for_complex(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.sign %arg0
// CHECK-NEXT: %[[V1:.+]] = stablehlo.sign %[[V0]]
// CHECK-NEXT: return %[[V1]]
func.func @repeated_sign__not_for_complex(%arg0: tensor<4xcomplex<f32>>) -> tensor<4xcomplex<f32>> {
  %0 = stablehlo.sign %arg0 : tensor<4xcomplex<f32>>
  %1 = stablehlo.sign %0 : tensor<4xcomplex<f32>>
  return %1 : tensor<4xcomplex<f32>>
}
