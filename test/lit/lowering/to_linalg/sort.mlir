// RUN: hloom-opt --hloom-outline --hloom-to-linalg --split-input-file %s | FileCheck %s

// The key gives the element back, but for zeros and NaNs.
// CHECK-LABEL: func.func @canonical_floats(
// CHECK:         "hloom.sort_by_keys"
// CHECK:         ^bb0(%{{.*}}: f32):
// CHECK:         ^bb0(%{{.*}}: i32):
// CHECK:         shared_keys = array<i64: 0, 2143289344>
func.func @canonical_floats(%x: tensor<9xf32>) -> tensor<9xf32> {
  %sorted = "stablehlo.sort"(%x) ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %zero = stablehlo.constant dense<0.0> : tensor<f32>
    %nan = stablehlo.constant dense<0x7FC00000> : tensor<f32>
    %a0 = stablehlo.compare EQ, %a, %zero : (tensor<f32>, tensor<f32>) -> tensor<i1>
    %a1 = stablehlo.select %a0, %zero, %a : tensor<i1>, tensor<f32>
    %a2 = stablehlo.compare NE, %a, %a : (tensor<f32>, tensor<f32>) -> tensor<i1>
    %a3 = stablehlo.select %a2, %nan, %a1 : tensor<i1>, tensor<f32>
    %b0 = stablehlo.compare EQ, %b, %zero : (tensor<f32>, tensor<f32>) -> tensor<i1>
    %b1 = stablehlo.select %b0, %zero, %b : tensor<i1>, tensor<f32>
    %b2 = stablehlo.compare NE, %b, %b : (tensor<f32>, tensor<f32>) -> tensor<i1>
    %b3 = stablehlo.select %b2, %nan, %b1 : tensor<i1>, tensor<f32>
    %less = stablehlo.compare LT, %a3, %b3, TOTALORDER : (tensor<f32>, tensor<f32>) -> tensor<i1>
    stablehlo.return %less : tensor<i1>
  }) : (tensor<9xf32>) -> tensor<9xf32>
  return %sorted : tensor<9xf32>
}

// -----

// CHECK-LABEL: func.func @two_keys(
// CHECK:         "hloom.sort_by_keys"
// CHECK-NEXT:    ^bb0(%[[FIRST:.+]]: i32, %[[SECOND:.+]]: i8):
// CHECK:         "hloom.yield"(%[[FIRST]], %[[SECOND]])
func.func @two_keys(%x: tensor<9xi32>, %y: tensor<9xi8>) -> tensor<9xi8> {
  %sorted:2 = "stablehlo.sort"(%x, %y) ({
  ^bb0(%a: tensor<i32>, %b: tensor<i32>, %c: tensor<i8>, %d: tensor<i8>):
    %first = stablehlo.compare LT, %a, %b : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %tie = stablehlo.compare EQ, %b, %a : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %second = stablehlo.compare GT, %d, %c : (tensor<i8>, tensor<i8>) -> tensor<i1>
    %later = stablehlo.and %second, %tie : tensor<i1>
    %less = stablehlo.or %first, %later : tensor<i1>
    stablehlo.return %less : tensor<i1>
  }) : (tensor<9xi32>, tensor<9xi8>) -> (tensor<9xi32>, tensor<9xi8>)
  return %sorted#1 : tensor<9xi8>
}

// -----

// CHECK-LABEL: func.func @tie_on_the_wrong_key(
// CHECK:         "hloom.sort"
func.func @tie_on_the_wrong_key(%x: tensor<9xi32>, %y: tensor<9xi8>) -> tensor<9xi8> {
  %sorted:2 = "stablehlo.sort"(%x, %y) ({
  ^bb0(%a: tensor<i32>, %b: tensor<i32>, %c: tensor<i8>, %d: tensor<i8>):
    %first = stablehlo.compare LT, %a, %b : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %tie = stablehlo.compare EQ, %c, %d : (tensor<i8>, tensor<i8>) -> tensor<i1>
    %second = stablehlo.compare LT, %c, %d : (tensor<i8>, tensor<i8>) -> tensor<i1>
    %later = stablehlo.and %second, %tie : tensor<i1>
    %less = stablehlo.or %first, %later : tensor<i1>
    stablehlo.return %less : tensor<i1>
  }) : (tensor<9xi32>, tensor<9xi8>) -> (tensor<9xi32>, tensor<9xi8>)
  return %sorted#1 : tensor<9xi8>
}

// -----

// CHECK-LABEL: func.func @sides_with_different_constants(
// CHECK:         "hloom.sort"
func.func @sides_with_different_constants(%x: tensor<9xi32>) -> tensor<9xi32> {
  %sorted = "stablehlo.sort"(%x) ({
  ^bb0(%a: tensor<i32>, %b: tensor<i32>):
    %three = stablehlo.constant dense<3> : tensor<i32>
    %seven = stablehlo.constant dense<7> : tensor<i32>
    %lhs = stablehlo.and %a, %three : tensor<i32>
    %rhs = stablehlo.and %b, %seven : tensor<i32>
    %less = stablehlo.compare LT, %lhs, %rhs : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %less : tensor<i1>
  }) : (tensor<9xi32>) -> tensor<9xi32>
  return %sorted : tensor<9xi32>
}
