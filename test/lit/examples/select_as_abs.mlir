// RUN: hloom-opt --load-plugin %S/../../../examples/select_as_abs.py --hloom-simplify %s | FileCheck %s

// CHECK-LABEL: func.func @select_as_abs(
// CHECK-SAME:    %[[X:[^:]+]]: tensor<4xi32>
// CHECK-NEXT:    %[[ABS:.+]] = stablehlo.abs %[[X]]
// CHECK-NEXT:    return %[[ABS]]
func.func @select_as_abs(%x: tensor<4xi32>) -> tensor<4xi32> {
  %bound = stablehlo.constant dense<0> : tensor<4xi32>
  %below = stablehlo.compare LT, %x, %bound : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi1>
  %negated = stablehlo.negate %x : tensor<4xi32>
  %result = stablehlo.select %below, %negated, %x : tensor<4xi1>, tensor<4xi32>
  return %result : tensor<4xi32>
}

// CHECK-LABEL: func.func @float_keeps_select(
// CHECK:         %[[SELECT:.+]] = stablehlo.select
// CHECK-NEXT:    return %[[SELECT]]
func.func @float_keeps_select(%x: tensor<4xf32>) -> tensor<4xf32> {
  %bound = stablehlo.constant dense<0.0> : tensor<4xf32>
  %below = stablehlo.compare LT, %x, %bound : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xi1>
  %negated = stablehlo.negate %x : tensor<4xf32>
  %result = stablehlo.select %below, %negated, %x : tensor<4xi1>, tensor<4xf32>
  return %result : tensor<4xf32>
}

// CHECK-LABEL: func.func @other_bound_keeps_select(
// CHECK:         %[[SELECT:.+]] = stablehlo.select
// CHECK-NEXT:    return %[[SELECT]]
func.func @other_bound_keeps_select(%x: tensor<4xi32>) -> tensor<4xi32> {
  %bound = stablehlo.constant dense<5> : tensor<4xi32>
  %below = stablehlo.compare LT, %x, %bound : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi1>
  %negated = stablehlo.negate %x : tensor<4xi32>
  %result = stablehlo.select %below, %negated, %x : tensor<4xi1>, tensor<4xi32>
  return %result : tensor<4xi32>
}

// CHECK-LABEL: func.func @other_direction_keeps_select(
// CHECK:         %[[SELECT:.+]] = stablehlo.select
// CHECK-NEXT:    return %[[SELECT]]
func.func @other_direction_keeps_select(%x: tensor<4xi32>) -> tensor<4xi32> {
  %bound = stablehlo.constant dense<0> : tensor<4xi32>
  %below = stablehlo.compare GT, %x, %bound : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi1>
  %negated = stablehlo.negate %x : tensor<4xi32>
  %result = stablehlo.select %below, %negated, %x : tensor<4xi1>, tensor<4xi32>
  return %result : tensor<4xi32>
}

// CHECK-LABEL: func.func @other_operand_keeps_select(
// CHECK:         %[[SELECT:.+]] = stablehlo.select
// CHECK-NEXT:    return %[[SELECT]]
func.func @other_operand_keeps_select(%x: tensor<4xi32>, %y: tensor<4xi32>) -> tensor<4xi32> {
  %bound = stablehlo.constant dense<0> : tensor<4xi32>
  %below = stablehlo.compare LT, %x, %bound : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi1>
  %negated = stablehlo.negate %y : tensor<4xi32>
  %result = stablehlo.select %below, %negated, %x : tensor<4xi1>, tensor<4xi32>
  return %result : tensor<4xi32>
}
