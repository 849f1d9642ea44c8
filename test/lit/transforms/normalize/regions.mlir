// RUN: hloom-opt --hloom-normalize %s | FileCheck %s

!s = tensor<f32>

// CHECK-LABEL: func.func @branch_becomes_select(
// CHECK:         stablehlo.dot_general
// CHECK:         stablehlo.reduce
// CHECK:           stablehlo.select
// CHECK-NEXT:      stablehlo.return
func.func @branch_becomes_select(%x: tensor<4xf32>, %init: !s, %p: tensor<i1>) -> !s {
  %0 = "stablehlo.reduce"(%x, %init) ({
  ^bb0(%a: !s, %b: !s):
    %norm = stablehlo.dot %x, %x : (tensor<4xf32>, tensor<4xf32>) -> !s
    %r = "stablehlo.if"(%p) ({ stablehlo.return %a : !s }, {
      %low = stablehlo.minimum %b, %norm : !s
      stablehlo.return %low : !s
    }) : (tensor<i1>) -> !s
    stablehlo.return %r : !s
  }) {dimensions = array<i64: 0>} : (tensor<4xf32>, !s) -> !s
  return %0 : !s
}

// CHECK-LABEL: func.func @vector_in_region_becomes_loops(
// CHECK:         stablehlo.while
// CHECK:           stablehlo.while
// CHECK:             stablehlo.dot_general
func.func @vector_in_region_becomes_loops(%x: tensor<4xf32>, %init: !s) -> !s {
  %0 = "stablehlo.reduce"(%x, %init) ({
  ^bb0(%a: !s, %b: !s):
    %wide = stablehlo.broadcast %b, sizes = [4] : (!s) -> tensor<4xf32>
    %r = stablehlo.dot %x, %wide : (tensor<4xf32>, tensor<4xf32>) -> !s
    stablehlo.return %r : !s
  }) {dimensions = array<i64: 0>} : (tensor<4xf32>, !s) -> !s
  return %0 : !s
}
