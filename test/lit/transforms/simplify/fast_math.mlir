// RUN: hloom-opt --fast-math --hloom-simplify %s | FileCheck %s

// CHECK-LABEL: func.func @combine_float_factors(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<1.500000e+01> : tensor<4xf32>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.multiply %arg0, %[[V0]]
// CHECK-NEXT: return %[[V1]]
func.func @combine_float_factors(%arg0: tensor<4xf32>) -> tensor<4xf32> {
  %cst = stablehlo.constant dense<3.000000e+00> : tensor<4xf32>
  %0 = stablehlo.multiply %arg0, %cst : tensor<4xf32>
  %cst_0 = stablehlo.constant dense<5.000000e+00> : tensor<4xf32>
  %1 = stablehlo.multiply %0, %cst_0 : tensor<4xf32>
  return %1 : tensor<4xf32>
}

// CHECK-LABEL: func.func @combine_float_factors__f64(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<1.500000e+01> : tensor<4xf64>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.multiply %arg0, %[[V0]]
// CHECK-NEXT: return %[[V1]]
func.func @combine_float_factors__f64(%arg0: tensor<4xf64>) -> tensor<4xf64> {
  %cst = stablehlo.constant dense<3.000000e+00> : tensor<4xf64>
  %0 = stablehlo.multiply %arg0, %cst : tensor<4xf64>
  %cst_0 = stablehlo.constant dense<5.000000e+00> : tensor<4xf64>
  %1 = stablehlo.multiply %0, %cst_0 : tensor<4xf64>
  return %1 : tensor<4xf64>
}

// CHECK-LABEL: func.func @combine_float_factors__not_for_overflow(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<3.000000e+02> : tensor<4xf16>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.multiply %arg0, %[[V0]]
// CHECK-NEXT: %[[V2:.+]] = stablehlo.constant dense<5.000000e+02> : tensor<4xf16>
// CHECK-NEXT: %[[V3:.+]] = stablehlo.multiply %[[V1]], %[[V2]]
// CHECK-NEXT: return %[[V3]]
func.func @combine_float_factors__not_for_overflow(%arg0: tensor<4xf16>) -> tensor<4xf16> {
  %cst = stablehlo.constant dense<3.000000e+02> : tensor<4xf16>
  %0 = stablehlo.multiply %arg0, %cst : tensor<4xf16>
  %cst_0 = stablehlo.constant dense<5.000000e+02> : tensor<4xf16>
  %1 = stablehlo.multiply %0, %cst_0 : tensor<4xf16>
  return %1 : tensor<4xf16>
}

// CHECK-LABEL: func.func @combine_float_offsets(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<-2.000000e+00> : tensor<4xf32>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.subtract %[[V0]], %arg0
// CHECK-NEXT: return %[[V1]]
func.func @combine_float_offsets(%arg0: tensor<4xf32>) -> tensor<4xf32> {
  %cst = stablehlo.constant dense<3.000000e+00> : tensor<4xf32>
  %cst_0 = stablehlo.constant dense<5.000000e+00> : tensor<4xf32>
  %0 = stablehlo.add %arg0, %cst_0 : tensor<4xf32>
  %1 = stablehlo.subtract %cst, %0 : tensor<4xf32>
  return %1 : tensor<4xf32>
}

// CHECK-LABEL: func.func @combine_float_offsets__f64(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<-2.000000e+00> : tensor<4xf64>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.subtract %[[V0]], %arg0
// CHECK-NEXT: return %[[V1]]
func.func @combine_float_offsets__f64(%arg0: tensor<4xf64>) -> tensor<4xf64> {
  %cst = stablehlo.constant dense<3.000000e+00> : tensor<4xf64>
  %cst_0 = stablehlo.constant dense<5.000000e+00> : tensor<4xf64>
  %0 = stablehlo.add %arg0, %cst_0 : tensor<4xf64>
  %1 = stablehlo.subtract %cst, %0 : tensor<4xf64>
  return %1 : tensor<4xf64>
}

// CHECK-LABEL: func.func @combine_float_offsets__not_for_overflow(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<6.000000e+04> : tensor<4xf16>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.add %arg0, %[[V0]]
// CHECK-NEXT: %[[V2:.+]] = stablehlo.constant dense<4.998400e+04> : tensor<4xf16>
// CHECK-NEXT: %[[V3:.+]] = stablehlo.add %[[V1]], %[[V2]]
// CHECK-NEXT: return %[[V3]]
func.func @combine_float_offsets__not_for_overflow(%arg0: tensor<4xf16>) -> tensor<4xf16> {
  %cst = stablehlo.constant dense<6.000000e+04> : tensor<4xf16>
  %0 = stablehlo.add %arg0, %cst : tensor<4xf16>
  %cst_0 = stablehlo.constant dense<4.998400e+04> : tensor<4xf16>
  %1 = stablehlo.add %0, %cst_0 : tensor<4xf16>
  return %1 : tensor<4xf16>
}

// CHECK-LABEL: func.func @float_sum_with_zero(
// CHECK-NEXT: return %arg0
func.func @float_sum_with_zero(%arg0: tensor<4xf32>) -> tensor<4xf32> {
  %cst = stablehlo.constant dense<0.000000e+00> : tensor<4xf32>
  %0 = stablehlo.add %arg0, %cst : tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: func.func @float_sum_with_zero__bf16(
// CHECK-NEXT: return %arg0
func.func @float_sum_with_zero__bf16(%arg0: tensor<1024xbf16>) -> tensor<1024xbf16> {
  %cst = stablehlo.constant dense<0.000000e+00> : tensor<1024xbf16>
  %0 = stablehlo.add %arg0, %cst : tensor<1024xbf16>
  return %0 : tensor<1024xbf16>
}

// CHECK-LABEL: func.func @float_sum_with_zero__not_for_tiny_term(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<1.000000e-30> : tensor<4xf32>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.add %arg0, %[[V0]]
// CHECK-NEXT: return %[[V1]]
func.func @float_sum_with_zero__not_for_tiny_term(%arg0: tensor<4xf32>) -> tensor<4xf32> {
  %cst = stablehlo.constant dense<1.000000e-30> : tensor<4xf32>
  %0 = stablehlo.add %arg0, %cst : tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: func.func @float_difference_from_zero(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.negate %arg0
// CHECK-NEXT: return %[[V0]]
func.func @float_difference_from_zero(%arg0: tensor<4xf32>) -> tensor<4xf32> {
  %cst = stablehlo.constant dense<0.000000e+00> : tensor<4xf32>
  %0 = stablehlo.subtract %cst, %arg0 : tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: func.func @float_difference_from_zero__not_from_one(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<1.000000e+00> : tensor<4xf32>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.subtract %[[V0]], %arg0
// CHECK-NEXT: return %[[V1]]
func.func @float_difference_from_zero__not_from_one(%arg0: tensor<4xf32>) -> tensor<4xf32> {
  %cst = stablehlo.constant dense<1.000000e+00> : tensor<4xf32>
  %0 = stablehlo.subtract %cst, %arg0 : tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: func.func @float_result_is_zero(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<0.000000e+00> : tensor<4xf32>
// CHECK-NEXT: return %[[V0]]
func.func @float_result_is_zero(%arg0: tensor<4xf32>) -> tensor<4xf32> {
  %cst = stablehlo.constant dense<0.000000e+00> : tensor<4xf32>
  %0 = stablehlo.multiply %arg0, %cst : tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: func.func @float_result_is_zero__f16(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<0.000000e+00> : tensor<1024xf16>
// CHECK-NEXT: return %[[V0]]
func.func @float_result_is_zero__f16(%arg0: tensor<1024xf16>) -> tensor<1024xf16> {
  %cst = stablehlo.constant dense<0.000000e+00> : tensor<1024xf16>
  %0 = stablehlo.multiply %arg0, %cst : tensor<1024xf16>
  return %0 : tensor<1024xf16>
}

// CHECK-LABEL: func.func @float_result_is_zero__difference(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<0.000000e+00> : tensor<4xf32>
// CHECK-NEXT: return %[[V0]]
func.func @float_result_is_zero__difference(%arg0: tensor<4xf32>) -> tensor<4xf32> {
  %0 = stablehlo.subtract %arg0, %arg0 : tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: func.func @float_result_is_zero__not_for_integer_quotient(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<0> : tensor<4xi32>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.divide %[[V0]], %arg0
// CHECK-NEXT: return %[[V1]]
func.func @float_result_is_zero__not_for_integer_quotient(%arg0: tensor<4xi32>) -> tensor<4xi32> {
  %c = stablehlo.constant dense<0> : tensor<4xi32>
  %0 = stablehlo.divide %c, %arg0 : tensor<4xi32>
  return %0 : tensor<4xi32>
}

// CHECK-LABEL: func.func @float_self_quotient(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<1.000000e+00> : tensor<4xf32>
// CHECK-NEXT: return %[[V0]]
func.func @float_self_quotient(%arg0: tensor<4xf32>) -> tensor<4xf32> {
  %0 = stablehlo.divide %arg0, %arg0 : tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: func.func @float_self_quotient__not_for_integers(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.divide %arg0, %arg0
// CHECK-NEXT: return %[[V0]]
func.func @float_self_quotient__not_for_integers(%arg0: tensor<4xi32>) -> tensor<4xi32> {
  %0 = stablehlo.divide %arg0, %arg0 : tensor<4xi32>
  return %0 : tensor<4xi32>
}

// CHECK-LABEL: func.func @float_operands_cancel(
// CHECK-NEXT: return %arg0
func.func @float_operands_cancel(%arg0: tensor<4xf32>, %arg1: tensor<4xf32>) -> tensor<4xf32> {
  %0 = stablehlo.add %arg0, %arg1 : tensor<4xf32>
  %1 = stablehlo.subtract %0, %arg1 : tensor<4xf32>
  return %1 : tensor<4xf32>
}

// CHECK-LABEL: func.func @float_operands_cancel__quotient(
// CHECK-NEXT: return %arg0
func.func @float_operands_cancel__quotient(%arg0: tensor<4xf64>, %arg1: tensor<4xf64>) -> tensor<4xf64> {
  %0 = stablehlo.multiply %arg0, %arg1 : tensor<4xf64>
  %1 = stablehlo.divide %0, %arg1 : tensor<4xf64>
  return %1 : tensor<4xf64>
}

// CHECK-LABEL: func.func @float_operands_cancel__not_for_integer_quotient(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.divide %arg0, %arg1
// CHECK-NEXT: %[[V1:.+]] = stablehlo.multiply %[[V0]], %arg1
// CHECK-NEXT: return %[[V1]]
func.func @float_operands_cancel__not_for_integer_quotient(%arg0: tensor<4xi32>, %arg1: tensor<4xi32>) -> tensor<4xi32> {
  %0 = stablehlo.divide %arg0, %arg1 : tensor<4xi32>
  %1 = stablehlo.multiply %0, %arg1 : tensor<4xi32>
  return %1 : tensor<4xi32>
}

// CHECK-LABEL: func.func @division_by_constant(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<0.333333343> : tensor<4xf32>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.multiply %arg0, %[[V0]]
// CHECK-NEXT: return %[[V1]]
func.func @division_by_constant(%arg0: tensor<4xf32>) -> tensor<4xf32> {
  %cst = stablehlo.constant dense<3.000000e+00> : tensor<4xf32>
  %0 = stablehlo.divide %arg0, %cst : tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: func.func @division_by_constant__bf16(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<3.339840e-01> : tensor<1024xbf16>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.multiply %arg0, %[[V0]]
// CHECK-NEXT: return %[[V1]]
func.func @division_by_constant__bf16(%arg0: tensor<1024xbf16>) -> tensor<1024xbf16> {
  %cst = stablehlo.constant dense<3.000000e+00> : tensor<1024xbf16>
  %0 = stablehlo.divide %arg0, %cst : tensor<1024xbf16>
  return %0 : tensor<1024xbf16>
}

// CHECK-LABEL: func.func @division_by_constant__not_for_zero(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<0.000000e+00> : tensor<4xf32>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.divide %arg0, %[[V0]]
// CHECK-NEXT: return %[[V1]]
func.func @division_by_constant__not_for_zero(%arg0: tensor<4xf32>) -> tensor<4xf32> {
  %cst = stablehlo.constant dense<0.000000e+00> : tensor<4xf32>
  %0 = stablehlo.divide %arg0, %cst : tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: func.func @division_by_constant__not_for_subnormal_reciprocal(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<6.000000e+04> : tensor<4xf16>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.divide %arg0, %[[V0]]
// CHECK-NEXT: return %[[V1]]
func.func @division_by_constant__not_for_subnormal_reciprocal(%arg0: tensor<4xf16>) -> tensor<4xf16> {
  %cst = stablehlo.constant dense<6.000000e+04> : tensor<4xf16>
  %0 = stablehlo.divide %arg0, %cst : tensor<4xf16>
  return %0 : tensor<4xf16>
}

// CHECK-LABEL: func.func @division_by_broadcast(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<1.000000e+00> : tensor<f32>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.divide %[[V0]], %arg1
// CHECK-NEXT: %[[V2:.+]] = stablehlo.broadcast_in_dim %[[V1]], dims = []
// CHECK-NEXT: %[[V3:.+]] = stablehlo.multiply %arg0, %[[V2]]
// CHECK-NEXT: return %[[V3]]
func.func @division_by_broadcast(%arg0: tensor<4xf32>, %arg1: tensor<f32>) -> tensor<4xf32> {
  %0 = stablehlo.broadcast_in_dim %arg1, dims = [] : (tensor<f32>) -> tensor<4xf32>
  %1 = stablehlo.divide %arg0, %0 : tensor<4xf32>
  return %1 : tensor<4xf32>
}

// CHECK-LABEL: func.func @division_by_broadcast__not_for_narrow_floats(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.broadcast_in_dim %arg1, dims = []
// CHECK-NEXT: %[[V1:.+]] = stablehlo.divide %arg0, %[[V0]]
// CHECK-NEXT: return %[[V1]]
func.func @division_by_broadcast__not_for_narrow_floats(%arg0: tensor<4xf16>, %arg1: tensor<f16>) -> tensor<4xf16> {
  %0 = stablehlo.broadcast_in_dim %arg1, dims = [] : (tensor<f16>) -> tensor<4xf16>
  %1 = stablehlo.divide %arg0, %0 : tensor<4xf16>
  return %1 : tensor<4xf16>
}

// CHECK-LABEL: func.func @division_by_sqrt(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.rsqrt %arg1
// CHECK-NEXT: %[[V1:.+]] = stablehlo.multiply %arg0, %[[V0]]
// CHECK-NEXT: return %[[V1]]
func.func @division_by_sqrt(%arg0: tensor<4xf32>, %arg1: tensor<4xf32>) -> tensor<4xf32> {
  %0 = stablehlo.sqrt %arg1 : tensor<4xf32>
  %1 = stablehlo.divide %arg0, %0 : tensor<4xf32>
  return %1 : tensor<4xf32>
}

// CHECK-LABEL: func.func @division_by_sqrt__not_when_shared(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.sqrt %arg1
// CHECK-NEXT: %[[V1:.+]] = stablehlo.divide %arg0, %[[V0]]
// CHECK-NEXT: return %[[V0]], %[[V1]]
func.func @division_by_sqrt__not_when_shared(%arg0: tensor<4xf32>, %arg1: tensor<4xf32>) -> (tensor<4xf32>, tensor<4xf32>) {
  %0 = stablehlo.sqrt %arg1 : tensor<4xf32>
  %1 = stablehlo.divide %arg0, %0 : tensor<4xf32>
  return %0, %1 : tensor<4xf32>, tensor<4xf32>
}

// CHECK-LABEL: func.func @division_by_rsqrt(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.sqrt %arg1
// CHECK-NEXT: %[[V1:.+]] = stablehlo.multiply %arg0, %[[V0]]
// CHECK-NEXT: return %[[V1]]
func.func @division_by_rsqrt(%arg0: tensor<4xf32>, %arg1: tensor<4xf32>) -> tensor<4xf32> {
  %0 = stablehlo.rsqrt %arg1 : tensor<4xf32>
  %1 = stablehlo.divide %arg0, %0 : tensor<4xf32>
  return %1 : tensor<4xf32>
}

// CHECK-LABEL: func.func @division_by_rsqrt__not_when_shared(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.rsqrt %arg1
// CHECK-NEXT: %[[V1:.+]] = stablehlo.divide %arg0, %[[V0]]
// CHECK-NEXT: return %[[V0]], %[[V1]]
func.func @division_by_rsqrt__not_when_shared(%arg0: tensor<4xf32>, %arg1: tensor<4xf32>) -> (tensor<4xf32>, tensor<4xf32>) {
  %0 = stablehlo.rsqrt %arg1 : tensor<4xf32>
  %1 = stablehlo.divide %arg0, %0 : tensor<4xf32>
  return %0, %1 : tensor<4xf32>, tensor<4xf32>
}

// CHECK-LABEL: func.func @division_by_exponential(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.negate %arg1
// CHECK-NEXT: %[[V1:.+]] = stablehlo.exponential %[[V0]]
// CHECK-NEXT: %[[V2:.+]] = stablehlo.multiply %arg0, %[[V1]]
// CHECK-NEXT: return %[[V2]]
func.func @division_by_exponential(%arg0: tensor<4xf32>, %arg1: tensor<4xf32>) -> tensor<4xf32> {
  %0 = stablehlo.exponential %arg1 : tensor<4xf32>
  %1 = stablehlo.divide %arg0, %0 : tensor<4xf32>
  return %1 : tensor<4xf32>
}

// CHECK-LABEL: func.func @division_by_exponential__not_in_logistic(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<1.000000e+00> : tensor<4xf32>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.negate %arg0
// CHECK-NEXT: %[[V2:.+]] = stablehlo.exponential %[[V1]]
// CHECK-NEXT: %[[V3:.+]] = stablehlo.add %[[V0]], %[[V2]]
// CHECK-NEXT: %[[V4:.+]] = stablehlo.divide %[[V0]], %[[V3]]
// CHECK-NEXT: return %[[V4]]
func.func @division_by_exponential__not_in_logistic(%arg0: tensor<4xf32>) -> tensor<4xf32> {
  %cst = stablehlo.constant dense<1.000000e+00> : tensor<4xf32>
  %0 = stablehlo.negate %arg0 : tensor<4xf32>
  %1 = stablehlo.exponential %0 : tensor<4xf32>
  %2 = stablehlo.add %cst, %1 : tensor<4xf32>
  %3 = stablehlo.divide %cst, %2 : tensor<4xf32>
  return %3 : tensor<4xf32>
}

// CHECK-LABEL: func.func @division_by_exponential__not_when_shared(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.exponential %arg1
// CHECK-NEXT: %[[V1:.+]] = stablehlo.divide %arg0, %[[V0]]
// CHECK-NEXT: return %[[V0]], %[[V1]]
func.func @division_by_exponential__not_when_shared(%arg0: tensor<4xf32>, %arg1: tensor<4xf32>) -> (tensor<4xf32>, tensor<4xf32>) {
  %0 = stablehlo.exponential %arg1 : tensor<4xf32>
  %1 = stablehlo.divide %arg0, %0 : tensor<4xf32>
  return %0, %1 : tensor<4xf32>, tensor<4xf32>
}

// CHECK-LABEL: func.func @division_by_quotient(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.multiply %arg0, %arg2
// CHECK-NEXT: %[[V1:.+]] = stablehlo.divide %[[V0]], %arg1
// CHECK-NEXT: return %[[V1]]
func.func @division_by_quotient(%arg0: tensor<4xf32>, %arg1: tensor<4xf32>, %arg2: tensor<4xf32>) -> tensor<4xf32> {
  %0 = stablehlo.divide %arg1, %arg2 : tensor<4xf32>
  %1 = stablehlo.divide %arg0, %0 : tensor<4xf32>
  return %1 : tensor<4xf32>
}

// CHECK-LABEL: func.func @division_by_quotient__not_when_shared(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.divide %arg1, %arg2
// CHECK-NEXT: %[[V1:.+]] = stablehlo.divide %arg0, %[[V0]]
// CHECK-NEXT: return %[[V0]], %[[V1]]
func.func @division_by_quotient__not_when_shared(%arg0: tensor<4xf32>, %arg1: tensor<4xf32>, %arg2: tensor<4xf32>) -> (tensor<4xf32>, tensor<4xf32>) {
  %0 = stablehlo.divide %arg1, %arg2 : tensor<4xf32>
  %1 = stablehlo.divide %arg0, %0 : tensor<4xf32>
  return %0, %1 : tensor<4xf32>, tensor<4xf32>
}

// CHECK-LABEL: func.func @inverse_functions_cancel(
// CHECK-NEXT: return %arg0
func.func @inverse_functions_cancel(%arg0: tensor<4xf32>) -> tensor<4xf32> {
  %0 = stablehlo.exponential %arg0 : tensor<4xf32>
  %1 = stablehlo.log %0 : tensor<4xf32>
  return %1 : tensor<4xf32>
}

// CHECK-LABEL: func.func @inverse_functions_cancel__exponential(
// CHECK-NEXT: return %arg0
func.func @inverse_functions_cancel__exponential(%arg0: tensor<4xf64>) -> tensor<4xf64> {
  %0 = stablehlo.log %arg0 : tensor<4xf64>
  %1 = stablehlo.exponential %0 : tensor<4xf64>
  return %1 : tensor<4xf64>
}

// CHECK-LABEL: func.func @inverse_functions_cancel__plus_one(
// CHECK-NEXT: return %arg0
func.func @inverse_functions_cancel__plus_one(%arg0: tensor<4xf32>) -> tensor<4xf32> {
  %0 = stablehlo.exponential_minus_one %arg0 : tensor<4xf32>
  %1 = stablehlo.log_plus_one %0 : tensor<4xf32>
  return %1 : tensor<4xf32>
}

// CHECK-LABEL: func.func @inverse_functions_cancel__root(
// CHECK-NEXT: return %arg0
func.func @inverse_functions_cancel__root(%arg0: tensor<4xf32>) -> tensor<4xf32> {
  %0 = stablehlo.sqrt %arg0 : tensor<4xf32>
  %1 = stablehlo.multiply %0, %0 : tensor<4xf32>
  return %1 : tensor<4xf32>
}

// CHECK-LABEL: func.func @inverse_functions_cancel__not_for_softplus(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.exponential %arg0
// CHECK-NEXT: %[[V1:.+]] = stablehlo.log_plus_one %[[V0]]
// CHECK-NEXT: return %[[V1]]
func.func @inverse_functions_cancel__not_for_softplus(%arg0: tensor<4xf32>) -> tensor<4xf32> {
  %0 = stablehlo.exponential %arg0 : tensor<4xf32>
  %1 = stablehlo.log_plus_one %0 : tensor<4xf32>
  return %1 : tensor<4xf32>
}

// CHECK-LABEL: func.func @sqrt_of_square(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.abs %arg0
// CHECK-NEXT: return %[[V0]]
func.func @sqrt_of_square(%arg0: tensor<4xf32>) -> tensor<4xf32> {
  %0 = stablehlo.multiply %arg0, %arg0 : tensor<4xf32>
  %1 = stablehlo.sqrt %0 : tensor<4xf32>
  return %1 : tensor<4xf32>
}

// CHECK-LABEL: func.func @sqrt_of_square__not_for_two_values(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.multiply %arg0, %arg1
// CHECK-NEXT: %[[V1:.+]] = stablehlo.sqrt %[[V0]]
// CHECK-NEXT: return %[[V1]]
func.func @sqrt_of_square__not_for_two_values(%arg0: tensor<4xf32>, %arg1: tensor<4xf32>) -> tensor<4xf32> {
  %0 = stablehlo.multiply %arg0, %arg1 : tensor<4xf32>
  %1 = stablehlo.sqrt %0 : tensor<4xf32>
  return %1 : tensor<4xf32>
}

// CHECK-LABEL: func.func @product_of_exponentials(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.add %arg0, %arg1
// CHECK-NEXT: %[[V1:.+]] = stablehlo.exponential %[[V0]]
// CHECK-NEXT: return %[[V1]]
func.func @product_of_exponentials(%arg0: tensor<4xf32>, %arg1: tensor<4xf32>) -> tensor<4xf32> {
  %0 = stablehlo.exponential %arg0 : tensor<4xf32>
  %1 = stablehlo.exponential %arg1 : tensor<4xf32>
  %2 = stablehlo.multiply %0, %1 : tensor<4xf32>
  return %2 : tensor<4xf32>
}

// CHECK-LABEL: func.func @product_of_exponentials__not_when_shared(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.exponential %arg0
// CHECK-NEXT: %[[V1:.+]] = stablehlo.exponential %arg1
// CHECK-NEXT: %[[V2:.+]] = stablehlo.multiply %[[V0]], %[[V1]]
// CHECK-NEXT: return %[[V0]], %[[V2]]
func.func @product_of_exponentials__not_when_shared(%arg0: tensor<4xf32>, %arg1: tensor<4xf32>) -> (tensor<4xf32>, tensor<4xf32>) {
  %0 = stablehlo.exponential %arg0 : tensor<4xf32>
  %1 = stablehlo.exponential %arg1 : tensor<4xf32>
  %2 = stablehlo.multiply %0, %1 : tensor<4xf32>
  return %0, %2 : tensor<4xf32>, tensor<4xf32>
}

// CHECK-LABEL: func.func @log_of_root(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.log %arg0
// CHECK-NEXT: %[[V1:.+]] = stablehlo.constant dense<5.000000e-01> : tensor<4xf32>
// CHECK-NEXT: %[[V2:.+]] = stablehlo.multiply %[[V0]], %[[V1]]
// CHECK-NEXT: return %[[V2]]
func.func @log_of_root(%arg0: tensor<4xf32>) -> tensor<4xf32> {
  %0 = stablehlo.sqrt %arg0 : tensor<4xf32>
  %1 = stablehlo.log %0 : tensor<4xf32>
  return %1 : tensor<4xf32>
}

// CHECK-LABEL: func.func @log_of_root__reciprocal(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.log %arg0
// CHECK-NEXT: %[[V1:.+]] = stablehlo.constant dense<-5.000000e-01> : tensor<4xf64>
// CHECK-NEXT: %[[V2:.+]] = stablehlo.multiply %[[V0]], %[[V1]]
// CHECK-NEXT: return %[[V2]]
func.func @log_of_root__reciprocal(%arg0: tensor<4xf64>) -> tensor<4xf64> {
  %0 = stablehlo.rsqrt %arg0 : tensor<4xf64>
  %1 = stablehlo.log %0 : tensor<4xf64>
  return %1 : tensor<4xf64>
}

// CHECK-LABEL: func.func @log_of_root__not_when_shared(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.sqrt %arg0
// CHECK-NEXT: %[[V1:.+]] = stablehlo.log %[[V0]]
// CHECK-NEXT: return %[[V0]], %[[V1]]
func.func @log_of_root__not_when_shared(%arg0: tensor<4xf32>) -> (tensor<4xf32>, tensor<4xf32>) {
  %0 = stablehlo.sqrt %arg0 : tensor<4xf32>
  %1 = stablehlo.log %0 : tensor<4xf32>
  return %0, %1 : tensor<4xf32>, tensor<4xf32>
}

// CHECK-LABEL: func.func @power_of_exponential(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.multiply %arg0, %arg1
// CHECK-NEXT: %[[V1:.+]] = stablehlo.exponential %[[V0]]
// CHECK-NEXT: return %[[V1]]
func.func @power_of_exponential(%arg0: tensor<4xf32>, %arg1: tensor<4xf32>) -> tensor<4xf32> {
  %0 = stablehlo.exponential %arg0 : tensor<4xf32>
  %1 = stablehlo.power %0, %arg1 : tensor<4xf32>
  return %1 : tensor<4xf32>
}

// CHECK-LABEL: func.func @power_of_exponential__not_when_shared(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.exponential %arg0
// CHECK-NEXT: %[[V1:.+]] = stablehlo.power %[[V0]], %arg1
// CHECK-NEXT: return %[[V0]], %[[V1]]
func.func @power_of_exponential__not_when_shared(%arg0: tensor<4xf32>, %arg1: tensor<4xf32>) -> (tensor<4xf32>, tensor<4xf32>) {
  %0 = stablehlo.exponential %arg0 : tensor<4xf32>
  %1 = stablehlo.power %0, %arg1 : tensor<4xf32>
  return %0, %1 : tensor<4xf32>, tensor<4xf32>
}

// CHECK-LABEL: func.func @power_of_constant(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<2.30258512> : tensor<4xf32>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.multiply %arg0, %[[V0]]
// CHECK-NEXT: %[[V2:.+]] = stablehlo.exponential %[[V1]]
// CHECK-NEXT: return %[[V2]]
func.func @power_of_constant(%arg0: tensor<4xf32>) -> tensor<4xf32> {
  %cst = stablehlo.constant dense<1.000000e+01> : tensor<4xf32>
  %0 = stablehlo.power %cst, %arg0 : tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: func.func @power_of_constant__f64(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<2.3025850929940459> : tensor<4xf64>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.multiply %arg0, %[[V0]]
// CHECK-NEXT: %[[V2:.+]] = stablehlo.exponential %[[V1]]
// CHECK-NEXT: return %[[V2]]
func.func @power_of_constant__f64(%arg0: tensor<4xf64>) -> tensor<4xf64> {
  %cst = stablehlo.constant dense<1.000000e+01> : tensor<4xf64>
  %0 = stablehlo.power %cst, %arg0 : tensor<4xf64>
  return %0 : tensor<4xf64>
}

// CHECK-LABEL: func.func @power_of_constant__not_for_negative_base(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<-2.000000e+00> : tensor<4xf32>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.power %[[V0]], %arg0
// CHECK-NEXT: return %[[V1]]
func.func @power_of_constant__not_for_negative_base(%arg0: tensor<4xf32>) -> tensor<4xf32> {
  %cst = stablehlo.constant dense<-2.000000e+00> : tensor<4xf32>
  %0 = stablehlo.power %cst, %arg0 : tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: func.func @power_of_constant__not_for_narrow_floats(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<1.000000e+01> : tensor<4xbf16>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.power %[[V0]], %arg0
// CHECK-NEXT: return %[[V1]]
func.func @power_of_constant__not_for_narrow_floats(%arg0: tensor<4xbf16>) -> tensor<4xbf16> {
  %cst = stablehlo.constant dense<1.000000e+01> : tensor<4xbf16>
  %0 = stablehlo.power %cst, %arg0 : tensor<4xbf16>
  return %0 : tensor<4xbf16>
}

// CHECK-LABEL: func.func @division_by_broadcast__not_without_repeats(
// CHECK: %[[Y:.+]] = stablehlo.divide %arg0
// CHECK-NEXT: return %[[Y]]
func.func @division_by_broadcast__not_without_repeats(%x: tensor<1x4xf32>, %d: tensor<4xf32>) -> tensor<1x4xf32> {
  %b = stablehlo.broadcast_in_dim %d, dims = [1] : (tensor<4xf32>) -> tensor<1x4xf32>
  %y = stablehlo.divide %x, %b : tensor<1x4xf32>
  return %y : tensor<1x4xf32>
}
