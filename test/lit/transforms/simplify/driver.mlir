// RUN: hloom-opt --hloom-simplify %s | FileCheck %s

// CHECK-LABEL: func.func @merges_commuted_ops_only_if_they_commute(
// CHECK-NEXT: %[[A:.+]] = stablehlo.add
// CHECK-NEXT: %[[C:.+]] = stablehlo.subtract
// CHECK-NEXT: %[[D:.+]] = stablehlo.subtract
// CHECK-NEXT: return %[[A]], %[[A]], %[[C]], %[[D]]
func.func @merges_commuted_ops_only_if_they_commute(%x: tensor<2xf32>, %y: tensor<2xf32>) -> (tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>) {
  %a = stablehlo.add %x, %y : tensor<2xf32>
  %b = stablehlo.add %y, %x : tensor<2xf32>
  %dead = stablehlo.sine %b : tensor<2xf32>
  %c = stablehlo.subtract %x, %y : tensor<2xf32>
  %d = stablehlo.subtract %y, %x : tensor<2xf32>
  return %a, %b, %c, %d : tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>
}

// CHECK-LABEL: func.func @merges_equal_reducers(
// CHECK-NEXT: %[[A:.+]] = stablehlo.reduce
// CHECK-NEXT: %[[C:.+]] = stablehlo.reduce
// CHECK-NEXT: return %[[A]], %[[A]], %[[C]]
func.func @merges_equal_reducers(%x: tensor<2xf32>, %i: tensor<f32>) -> (tensor<f32>, tensor<f32>, tensor<f32>) {
  %a = stablehlo.reduce(%x init: %i) applies stablehlo.add across dimensions = [0] : (tensor<2xf32>, tensor<f32>) -> tensor<f32>
  %b = stablehlo.reduce(%x init: %i) applies stablehlo.add across dimensions = [0] : (tensor<2xf32>, tensor<f32>) -> tensor<f32>
  %c = stablehlo.reduce(%x init: %i) applies stablehlo.maximum across dimensions = [0] : (tensor<2xf32>, tensor<f32>) -> tensor<f32>
  return %a, %b, %c : tensor<f32>, tensor<f32>, tensor<f32>
}

// CHECK-LABEL: func.func @attributes_tell_ops_apart(
// CHECK-NEXT: %[[A:.+]] = stablehlo.slice
// CHECK-NEXT: %[[B:.+]] = stablehlo.slice
// CHECK-NEXT: return %[[A]], %[[B]]
func.func @attributes_tell_ops_apart(%x: tensor<2xf32>) -> (tensor<1xf32>, tensor<1xf32>) {
  %a = stablehlo.slice %x [0:1] : (tensor<2xf32>) -> tensor<1xf32>
  %b = stablehlo.slice %x [1:2] : (tensor<2xf32>) -> tensor<1xf32>
  return %a, %b : tensor<1xf32>, tensor<1xf32>
}

// CHECK-LABEL: func.func @side_effects_stay(
// CHECK-NEXT: has_side_effect = true
// CHECK-NEXT: has_side_effect = true
// CHECK-NEXT: return %arg0
func.func @side_effects_stay(%x: tensor<2xf32>) -> tensor<2xf32> {
  %a = stablehlo.custom_call @f(%x) {has_side_effect = true} : (tensor<2xf32>) -> tensor<2xf32>
  %b = stablehlo.custom_call @f(%x) {has_side_effect = true} : (tensor<2xf32>) -> tensor<2xf32>
  %c = stablehlo.custom_call @f(%x) {has_side_effect = false} : (tensor<2xf32>) -> tensor<2xf32>
  return %x : tensor<2xf32>
}

// CHECK-LABEL: func.func @constants_stay_in_their_region(
// CHECK-NEXT: stablehlo.constant
// CHECK-NEXT: stablehlo.reduce
// CHECK-NEXT: reducer
// CHECK-NEXT: %[[ZERO:.+]] = stablehlo.constant
// CHECK-NEXT: stablehlo.clamp %[[ZERO]]
func.func @constants_stay_in_their_region(%x: tensor<2xf32>) -> tensor<f32> {
  %i = stablehlo.constant dense<0.0> : tensor<f32>
  %y = stablehlo.reduce(%x init: %i) across dimensions = [0] : (tensor<2xf32>, tensor<f32>) -> tensor<f32>
    reducer(%a: tensor<f32>, %b: tensor<f32>) {
    %zero = stablehlo.constant dense<0.0> : tensor<f32>
    %c = stablehlo.clamp %zero, %a, %b : tensor<f32>
    stablehlo.return %c : tensor<f32>
  }
  return %y : tensor<f32>
}
