// RUN: hloom-opt --hloom-simplify %s | FileCheck %s

// CHECK-LABEL: func.func @self_comparison(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<true> : tensor<4xi1>
// CHECK-NEXT: return %[[V0]]
func.func @self_comparison(%arg0: tensor<4xi8>) -> tensor<4xi1> {
  %0 = stablehlo.compare GE, %arg0, %arg0 : (tensor<4xi8>, tensor<4xi8>) -> tensor<4xi1>
  return %0 : tensor<4xi1>
}

// CHECK-LABEL: func.func @self_comparison__i1(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<true> : tensor<4xi1>
// CHECK-NEXT: return %[[V0]]
func.func @self_comparison__i1(%arg0: tensor<4xi1>) -> tensor<4xi1> {
  %0 = stablehlo.compare GE, %arg0, %arg0 : (tensor<4xi1>, tensor<4xi1>) -> tensor<4xi1>
  return %0 : tensor<4xi1>
}

// CHECK-LABEL: func.func @self_comparison__strict(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<false> : tensor<4xi1>
// CHECK-NEXT: return %[[V0]]
func.func @self_comparison__strict(%arg0: tensor<4xf32>) -> tensor<4xi1> {
  %0 = stablehlo.compare LT, %arg0, %arg0 : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xi1>
  return %0 : tensor<4xi1>
}

// CHECK-LABEL: func.func @self_comparison__total_order(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<true> : tensor<1024xi1>
// CHECK-NEXT: return %[[V0]]
func.func @self_comparison__total_order(%arg0: tensor<1024xf16>) -> tensor<1024xi1> {
  %0 = stablehlo.compare EQ, %arg0, %arg0, TOTALORDER : (tensor<1024xf16>, tensor<1024xf16>) -> tensor<1024xi1>
  return %0 : tensor<1024xi1>
}

// CHECK-LABEL: func.func @self_comparison__not_for_nan_test(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.compare NE, %arg0, %arg0
// CHECK-NEXT: return %[[V0]]
func.func @self_comparison__not_for_nan_test(%arg0: tensor<4xf32>) -> tensor<4xi1> {
  %0 = stablehlo.compare NE, %arg0, %arg0 : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xi1>
  return %0 : tensor<4xi1>
}

// CHECK-LABEL: func.func @opposite_comparison(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.compare GE, %arg0, %arg1
// CHECK-NEXT: return %[[V0]]
func.func @opposite_comparison(%arg0: tensor<1024xi8>, %arg1: tensor<1024xi8>) -> tensor<1024xi1> {
  %0 = stablehlo.compare LT, %arg0, %arg1 : (tensor<1024xi8>, tensor<1024xi8>) -> tensor<1024xi1>
  %1 = stablehlo.not %0 : tensor<1024xi1>
  return %1 : tensor<1024xi1>
}

// CHECK-LABEL: func.func @opposite_comparison__ui8(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.compare GE, %arg0, %arg1
// CHECK-NEXT: return %[[V0]]
func.func @opposite_comparison__ui8(%arg0: tensor<1024xui8>, %arg1: tensor<1024xui8>) -> tensor<1024xi1> {
  %0 = stablehlo.compare LT, %arg0, %arg1 : (tensor<1024xui8>, tensor<1024xui8>) -> tensor<1024xi1>
  %1 = stablehlo.not %0 : tensor<1024xi1>
  return %1 : tensor<1024xi1>
}

// CHECK-LABEL: func.func @opposite_comparison__equality(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.compare NE, %arg0, %arg1
// CHECK-NEXT: return %[[V0]]
func.func @opposite_comparison__equality(%arg0: tensor<4xf32>, %arg1: tensor<4xf32>) -> tensor<4xi1> {
  %0 = stablehlo.compare EQ, %arg0, %arg1 : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xi1>
  %1 = stablehlo.not %0 : tensor<4xi1>
  return %1 : tensor<4xi1>
}

// CHECK-LABEL: func.func @opposite_comparison__total_order(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.compare LE, %arg0, %arg1, TOTALORDER
// CHECK-NEXT: return %[[V0]]
func.func @opposite_comparison__total_order(%arg0: tensor<4xf32>, %arg1: tensor<4xf32>) -> tensor<4xi1> {
  %0 = stablehlo.compare GT, %arg0, %arg1, TOTALORDER : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xi1>
  %1 = stablehlo.not %0 : tensor<4xi1>
  return %1 : tensor<4xi1>
}

// CHECK-LABEL: func.func @opposite_comparison__not_for_float_order(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.compare LT, %arg0, %arg1
// CHECK-NEXT: %[[V1:.+]] = stablehlo.not %[[V0]]
// CHECK-NEXT: return %[[V1]]
func.func @opposite_comparison__not_for_float_order(%arg0: tensor<4xf32>, %arg1: tensor<4xf32>) -> tensor<4xi1> {
  %0 = stablehlo.compare LT, %arg0, %arg1 : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xi1>
  %1 = stablehlo.not %0 : tensor<4xi1>
  return %1 : tensor<4xi1>
}

// CHECK-LABEL: func.func @opposite_comparison__not_when_shared(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.compare LT, %arg0, %arg1
// CHECK-NEXT: %[[V1:.+]] = stablehlo.not %[[V0]]
// CHECK-NEXT: return %[[V0]], %[[V1]]
func.func @opposite_comparison__not_when_shared(%arg0: tensor<4xi8>, %arg1: tensor<4xi8>) -> (tensor<4xi1>, tensor<4xi1>) {
  %0 = stablehlo.compare LT, %arg0, %arg1 : (tensor<4xi8>, tensor<4xi8>) -> tensor<4xi1>
  %1 = stablehlo.not %0 : tensor<4xi1>
  return %0, %1 : tensor<4xi1>, tensor<4xi1>
}

// CHECK-LABEL: func.func @comparison_with_truth(
// CHECK-NEXT: return %arg0
func.func @comparison_with_truth(%arg0: tensor<4xi1>) -> tensor<4xi1> {
  %c = stablehlo.constant dense<false> : tensor<4xi1>
  %0 = stablehlo.compare NE, %arg0, %c : (tensor<4xi1>, tensor<4xi1>) -> tensor<4xi1>
  return %0 : tensor<4xi1>
}

// CHECK-LABEL: func.func @comparison_with_truth__inverse(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.not %arg0
// CHECK-NEXT: return %[[V0]]
func.func @comparison_with_truth__inverse(%arg0: tensor<4xi1>) -> tensor<4xi1> {
  %c = stablehlo.constant dense<true> : tensor<4xi1>
  %0 = stablehlo.compare NE, %c, %arg0 : (tensor<4xi1>, tensor<4xi1>) -> tensor<4xi1>
  return %0 : tensor<4xi1>
}

// CHECK-LABEL: func.func @comparison_with_truth__not_for_integers(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<0> : tensor<4xi8>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.compare NE, %arg0, %[[V0]]
// CHECK-NEXT: return %[[V1]]
func.func @comparison_with_truth__not_for_integers(%arg0: tensor<4xi8>) -> tensor<4xi1> {
  %c = stablehlo.constant dense<0> : tensor<4xi8>
  %0 = stablehlo.compare NE, %arg0, %c : (tensor<4xi8>, tensor<4xi8>) -> tensor<4xi1>
  return %0 : tensor<4xi1>
}

// CHECK-LABEL: func.func @select_on_constant(
// CHECK-NEXT: return %arg1
func.func @select_on_constant(%arg0: tensor<4xf32>, %arg1: tensor<4xf32>) -> tensor<4xf32> {
  %c = stablehlo.constant dense<false> : tensor<i1>
  %0 = stablehlo.select %c, %arg0, %arg1 : tensor<i1>, tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: func.func @select_on_constant__true(
// CHECK-NEXT: return %arg0
func.func @select_on_constant__true(%arg0: tensor<1024xi8>, %arg1: tensor<1024xi8>) -> tensor<1024xi8> {
  %c = stablehlo.constant dense<true> : tensor<1024xi1>
  %0 = stablehlo.select %c, %arg0, %arg1 : tensor<1024xi1>, tensor<1024xi8>
  return %0 : tensor<1024xi8>
}

// CHECK-LABEL: func.func @select_on_constant__not_for_mixed_predicate(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<[true, false, false, true]> : tensor<4xi1>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.select %[[V0]], %arg0, %arg1
// CHECK-NEXT: return %[[V1]]
func.func @select_on_constant__not_for_mixed_predicate(%arg0: tensor<4xf32>, %arg1: tensor<4xf32>) -> tensor<4xf32> {
  %c = stablehlo.constant dense<[true, false, false, true]> : tensor<4xi1>
  %0 = stablehlo.select %c, %arg0, %arg1 : tensor<4xi1>, tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: func.func @select_of_equals(
// CHECK-NEXT: return %arg1
func.func @select_of_equals(%arg0: tensor<4xi1>, %arg1: tensor<4xf32>) -> tensor<4xf32> {
  %0 = stablehlo.select %arg0, %arg1, %arg1 : tensor<4xi1>, tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: func.func @select_of_equals__not_for_two_zeros(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<0.000000e+00> : tensor<4xf32>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.constant dense<-0.000000e+00> : tensor<4xf32>
// CHECK-NEXT: %[[V2:.+]] = stablehlo.select %arg0, %[[V0]], %[[V1]]
// CHECK-NEXT: return %[[V2]]
func.func @select_of_equals__not_for_two_zeros(%arg0: tensor<4xi1>) -> tensor<4xf32> {
  %cst = stablehlo.constant dense<0.000000e+00> : tensor<4xf32>
  %cst_0 = stablehlo.constant dense<-0.000000e+00> : tensor<4xf32>
  %0 = stablehlo.select %arg0, %cst, %cst_0 : tensor<4xi1>, tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: func.func @select_on_inverse(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.select %arg0, %arg2, %arg1
// CHECK-NEXT: return %[[V0]]
func.func @select_on_inverse(%arg0: tensor<4xi1>, %arg1: tensor<4xf32>, %arg2: tensor<4xf32>) -> tensor<4xf32> {
  %0 = stablehlo.not %arg0 : tensor<4xi1>
  %1 = stablehlo.select %0, %arg1, %arg2 : tensor<4xi1>, tensor<4xf32>
  return %1 : tensor<4xf32>
}

// CHECK-LABEL: func.func @select_on_inverse__not_for_inverted_branch(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.not %arg1
// CHECK-NEXT: %[[V1:.+]] = stablehlo.select %arg0, %[[V0]], %arg2
// CHECK-NEXT: return %[[V1]]
func.func @select_on_inverse__not_for_inverted_branch(%arg0: tensor<4xi1>, %arg1: tensor<4xi1>, %arg2: tensor<4xi1>) -> tensor<4xi1> {
  %0 = stablehlo.not %arg1 : tensor<4xi1>
  %1 = stablehlo.select %arg0, %0, %arg2 : tensor<4xi1>, tensor<4xi1>
  return %1 : tensor<4xi1>
}

// CHECK-LABEL: func.func @nested_select(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.select %arg0, %arg1, %arg2
// CHECK-NEXT: return %[[V0]]
func.func @nested_select(%arg0: tensor<4xi1>, %arg1: tensor<4xf32>, %arg2: tensor<4xf32>, %arg3: tensor<4xf32>) -> tensor<4xf32> {
  %0 = stablehlo.select %arg0, %arg1, %arg3 : tensor<4xi1>, tensor<4xf32>
  %1 = stablehlo.select %arg0, %0, %arg2 : tensor<4xi1>, tensor<4xf32>
  return %1 : tensor<4xf32>
}

// CHECK-LABEL: func.func @nested_select__on_false(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.select %arg0, %arg1, %arg2
// CHECK-NEXT: return %[[V0]]
func.func @nested_select__on_false(%arg0: tensor<4xi1>, %arg1: tensor<4xi8>, %arg2: tensor<4xi8>, %arg3: tensor<4xi8>) -> tensor<4xi8> {
  %0 = stablehlo.select %arg0, %arg3, %arg2 : tensor<4xi1>, tensor<4xi8>
  %1 = stablehlo.select %arg0, %arg1, %0 : tensor<4xi1>, tensor<4xi8>
  return %1 : tensor<4xi8>
}

// CHECK-LABEL: func.func @nested_select__not_for_another_predicate(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.select %arg1, %arg2, %arg4
// CHECK-NEXT: %[[V1:.+]] = stablehlo.select %arg0, %[[V0]], %arg3
// CHECK-NEXT: return %[[V1]]
func.func @nested_select__not_for_another_predicate(%arg0: tensor<4xi1>, %arg1: tensor<4xi1>, %arg2: tensor<4xf32>, %arg3: tensor<4xf32>, %arg4: tensor<4xf32>) -> tensor<4xf32> {
  %0 = stablehlo.select %arg1, %arg2, %arg4 : tensor<4xi1>, tensor<4xf32>
  %1 = stablehlo.select %arg0, %0, %arg3 : tensor<4xi1>, tensor<4xf32>
  return %1 : tensor<4xf32>
}

// CHECK-LABEL: func.func @select_as_logic(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.or %arg0, %arg1
// CHECK-NEXT: return %[[V0]]
func.func @select_as_logic(%arg0: tensor<4xi1>, %arg1: tensor<4xi1>) -> tensor<4xi1> {
  %c = stablehlo.constant dense<true> : tensor<4xi1>
  %0 = stablehlo.select %arg0, %c, %arg1 : tensor<4xi1>, tensor<4xi1>
  return %0 : tensor<4xi1>
}

// CHECK-LABEL: func.func @select_as_logic__false_first(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.not %arg0
// CHECK-NEXT: %[[V1:.+]] = stablehlo.and %[[V0]], %arg1
// CHECK-NEXT: return %[[V1]]
func.func @select_as_logic__false_first(%arg0: tensor<4xi1>, %arg1: tensor<4xi1>) -> tensor<4xi1> {
  %c = stablehlo.constant dense<false> : tensor<4xi1>
  %0 = stablehlo.select %arg0, %c, %arg1 : tensor<4xi1>, tensor<4xi1>
  return %0 : tensor<4xi1>
}

// CHECK-LABEL: func.func @select_as_logic__true_second(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.not %arg0
// CHECK-NEXT: %[[V1:.+]] = stablehlo.or %[[V0]], %arg1
// CHECK-NEXT: return %[[V1]]
func.func @select_as_logic__true_second(%arg0: tensor<4xi1>, %arg1: tensor<4xi1>) -> tensor<4xi1> {
  %c = stablehlo.constant dense<true> : tensor<4xi1>
  %0 = stablehlo.select %arg0, %arg1, %c : tensor<4xi1>, tensor<4xi1>
  return %0 : tensor<4xi1>
}

// CHECK-LABEL: func.func @select_as_logic__false_second(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.and %arg0, %arg1
// CHECK-NEXT: return %[[V0]]
func.func @select_as_logic__false_second(%arg0: tensor<4xi1>, %arg1: tensor<4xi1>) -> tensor<4xi1> {
  %c = stablehlo.constant dense<false> : tensor<4xi1>
  %0 = stablehlo.select %arg0, %arg1, %c : tensor<4xi1>, tensor<4xi1>
  return %0 : tensor<4xi1>
}

// CHECK-LABEL: func.func @select_as_logic__not_for_scalar_predicate(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<true> : tensor<4xi1>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.select %arg1, %[[V0]], %arg0
// CHECK-NEXT: return %[[V1]]
func.func @select_as_logic__not_for_scalar_predicate(%arg0: tensor<4xi1>, %arg1: tensor<i1>) -> tensor<4xi1> {
  %c = stablehlo.constant dense<true> : tensor<4xi1>
  %0 = stablehlo.select %arg1, %c, %arg0 : tensor<i1>, tensor<4xi1>
  return %0 : tensor<4xi1>
}

// CHECK-LABEL: func.func @select_as_logic__not_for_integers(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<1> : tensor<4xi8>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.select %arg0, %[[V0]], %arg1
// CHECK-NEXT: return %[[V1]]
func.func @select_as_logic__not_for_integers(%arg0: tensor<4xi1>, %arg1: tensor<4xi8>) -> tensor<4xi8> {
  %c = stablehlo.constant dense<1> : tensor<4xi8>
  %0 = stablehlo.select %arg0, %c, %arg1 : tensor<4xi1>, tensor<4xi8>
  return %0 : tensor<4xi8>
}

// CHECK-LABEL: func.func @select_between_compared(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.maximum %arg0, %arg1
// CHECK-NEXT: return %[[V0]]
func.func @select_between_compared(%arg0: tensor<1024xi8>, %arg1: tensor<1024xi8>) -> tensor<1024xi8> {
  %0 = stablehlo.compare GT, %arg0, %arg1 : (tensor<1024xi8>, tensor<1024xi8>) -> tensor<1024xi1>
  %1 = stablehlo.select %0, %arg0, %arg1 : tensor<1024xi1>, tensor<1024xi8>
  return %1 : tensor<1024xi8>
}

// CHECK-LABEL: func.func @select_between_compared__ui8(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.maximum %arg0, %arg1
// CHECK-NEXT: return %[[V0]]
func.func @select_between_compared__ui8(%arg0: tensor<1024xui8>, %arg1: tensor<1024xui8>) -> tensor<1024xui8> {
  %0 = stablehlo.compare GT, %arg0, %arg1 : (tensor<1024xui8>, tensor<1024xui8>) -> tensor<1024xi1>
  %1 = stablehlo.select %0, %arg0, %arg1 : tensor<1024xi1>, tensor<1024xui8>
  return %1 : tensor<1024xui8>
}

// CHECK-LABEL: func.func @select_between_compared__swapped(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.minimum %arg0, %arg1
// CHECK-NEXT: return %[[V0]]
func.func @select_between_compared__swapped(%arg0: tensor<1024xi8>, %arg1: tensor<1024xi8>) -> tensor<1024xi8> {
  %0 = stablehlo.compare GE, %arg1, %arg0 : (tensor<1024xi8>, tensor<1024xi8>) -> tensor<1024xi1>
  %1 = stablehlo.select %0, %arg0, %arg1 : tensor<1024xi1>, tensor<1024xi8>
  return %1 : tensor<1024xi8>
}

// CHECK-LABEL: func.func @select_between_compared__equal(
// CHECK-NEXT: return %arg1
func.func @select_between_compared__equal(%arg0: tensor<4xi32>, %arg1: tensor<4xi32>) -> tensor<4xi32> {
  %0 = stablehlo.compare EQ, %arg0, %arg1 : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi1>
  %1 = stablehlo.select %0, %arg0, %arg1 : tensor<4xi1>, tensor<4xi32>
  return %1 : tensor<4xi32>
}

// CHECK-LABEL: func.func @select_between_compared__unequal(
// CHECK-NEXT: return %arg0
func.func @select_between_compared__unequal(%arg0: tensor<4xi32>, %arg1: tensor<4xi32>) -> tensor<4xi32> {
  %0 = stablehlo.compare NE, %arg1, %arg0 : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi1>
  %1 = stablehlo.select %0, %arg0, %arg1 : tensor<4xi1>, tensor<4xi32>
  return %1 : tensor<4xi32>
}

// CHECK-LABEL: func.func @select_between_compared__not_for_floats(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.compare GT, %arg0, %arg1
// CHECK-NEXT: %[[V1:.+]] = stablehlo.select %[[V0]], %arg0, %arg1
// CHECK-NEXT: return %[[V1]]
func.func @select_between_compared__not_for_floats(%arg0: tensor<4xf32>, %arg1: tensor<4xf32>) -> tensor<4xf32> {
  %0 = stablehlo.compare GT, %arg0, %arg1 : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xi1>
  %1 = stablehlo.select %0, %arg0, %arg1 : tensor<4xi1>, tensor<4xf32>
  return %1 : tensor<4xf32>
}

// CHECK-LABEL: func.func @select_between_compared__not_for_float_zeros(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<0.000000e+00> : tensor<4xf32>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.compare EQ, %arg0, %[[V0]]
// CHECK-NEXT: %[[V2:.+]] = stablehlo.select %[[V1]], %[[V0]], %arg0
// CHECK-NEXT: return %[[V2]]
func.func @select_between_compared__not_for_float_zeros(%arg0: tensor<4xf32>) -> tensor<4xf32> {
  %cst = stablehlo.constant dense<0.000000e+00> : tensor<4xf32>
  %0 = stablehlo.compare EQ, %arg0, %cst : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xi1>
  %1 = stablehlo.select %0, %cst, %arg0 : tensor<4xi1>, tensor<4xf32>
  return %1 : tensor<4xf32>
}
