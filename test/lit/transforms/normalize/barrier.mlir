// RUN: hloom-opt --hloom-normalize --hloom-simplify %s | FileCheck %s
// RUN: hloom-opt --hloom-normalize --hloom-simplify --hloom-fuse --hloom-outline --hloom-to-linalg %s | FileCheck %s --check-prefix=LOWERED

// Equal ops on its two sides are not merged, and constants are not folded through it.
// CHECK-LABEL: func.func @nothing_crosses(
// CHECK-SAME:    %[[X:[^:]+]]: tensor<2xf32>
// CHECK:         %[[KEPT:.+]]:2 = stablehlo.optimization_barrier %[[X]], %{{.+}}
// CHECK:         stablehlo.sine %[[X]]
// CHECK:         stablehlo.sine %[[KEPT]]#0
// CHECK:         stablehlo.negate %[[KEPT]]#1
func.func @nothing_crosses(%x: tensor<2xf32>) -> (tensor<2xf32>, tensor<2xf32>, tensor<2xf32>) {
  %one = stablehlo.constant dense<1.0> : tensor<2xf32>
  %kept:2 = stablehlo.optimization_barrier %x, %one : tensor<2xf32>, tensor<2xf32>
  %first = stablehlo.sine %x : tensor<2xf32>
  %second = stablehlo.sine %kept#0 : tensor<2xf32>
  %minus = stablehlo.negate %kept#1 : tensor<2xf32>
  return %first, %second, %minus : tensor<2xf32>, tensor<2xf32>, tensor<2xf32>
}

// LOWERED-LABEL: func.func @nothing_is_copied(
// LOWERED-SAME:    %[[X:[^:]+]]: tensor<2xf32>
// LOWERED-NEXT:    %[[Y:.+]] = call @{{.+}}(%[[X]])
// LOWERED-NEXT:    return %[[Y]]
func.func @nothing_is_copied(%x: tensor<2xf32>) -> tensor<2xf32> {
  %kept = stablehlo.optimization_barrier %x : tensor<2xf32>
  %y = stablehlo.sine %kept : tensor<2xf32>
  %result = stablehlo.optimization_barrier %y : tensor<2xf32>
  return %result : tensor<2xf32>
}
