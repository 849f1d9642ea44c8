// RUN: hloom-opt --split-input-file --hloom-prepare %s | FileCheck %s

// One result serves all readers. What only expands it stays where it is.
// CHECK-LABEL: func.func @hloom.prepare() -> tensor<64xf32>
// CHECK:         stablehlo.sine
// CHECK-NEXT:    %[[SQUARE:.+]] = stablehlo.multiply
// CHECK-NEXT:    return %[[SQUARE]]
// CHECK:       func.func @main(%{{.+}}: tensor<8x64xf64>, %[[READY:.+]]: tensor<64xf32>)
// CHECK-NEXT:    stablehlo.convert %[[READY]]
// CHECK-NEXT:    stablehlo.broadcast_in_dim
// CHECK-NEXT:    %[[SUM:.+]] = stablehlo.add
// CHECK-NEXT:    return %[[SUM]], %[[READY]]
func.func @main(%x: tensor<8x64xf64>) -> (tensor<8x64xf64>, tensor<64xf32>) {
  %i = stablehlo.iota dim = 0 : tensor<64xf32>
  %c = stablehlo.sine %i : tensor<64xf32>
  %s = stablehlo.multiply %c, %c : tensor<64xf32>
  %w = stablehlo.convert %s : (tensor<64xf32>) -> tensor<64xf64>
  %b = stablehlo.broadcast_in_dim %w, dims = [1] : (tensor<64xf64>) -> tensor<8x64xf64>
  %y = stablehlo.add %x, %b : tensor<8x64xf64>
  return %y, %s : tensor<8x64xf64>, tensor<64xf32>
}

// -----

// A table is kept only up to a size, but what is reduced from it is.
// CHECK-LABEL: func.func @hloom.prepare() -> tensor<2048xf32>
// CHECK:       func.func @main(
// CHECK:         stablehlo.sine
// CHECK-NOT:     stablehlo.reduce
// CHECK:         return
func.func @main(%x: tensor<2048x1024xf32>) -> (tensor<2048x1024xf32>, tensor<2048xf32>) {
  %i = stablehlo.iota dim = 0 : tensor<2048x1024xf32>
  %c = stablehlo.sine %i : tensor<2048x1024xf32>
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %sum = stablehlo.reduce(%c init: %zero) applies stablehlo.add across dimensions = [1]
    : (tensor<2048x1024xf32>, tensor<f32>) -> tensor<2048xf32>
  %y = stablehlo.add %x, %c : tensor<2048x1024xf32>
  return %y, %sum : tensor<2048x1024xf32>, tensor<2048xf32>
}

// -----

// Nothing is computed early past a barrier, or by a function that is not ours.
// CHECK-LABEL: func.func @hloom.prepare() -> tensor<64xf32>
// CHECK:       func.func @main(
// CHECK-NEXT:    stablehlo.optimization_barrier
// CHECK-NEXT:    stablehlo.cosine
// CHECK-NEXT:    stablehlo.custom_call
func.func @main(%x: tensor<64xf32>) -> (tensor<64xf32>, tensor<64xf32>) {
  %i = stablehlo.iota dim = 0 : tensor<64xf32>
  %c = stablehlo.sine %i : tensor<64xf32>
  %b = stablehlo.optimization_barrier %c : tensor<64xf32>
  %y = stablehlo.cosine %b : tensor<64xf32>
  %z = stablehlo.custom_call @theirs(%c) : (tensor<64xf32>) -> tensor<64xf32>
  return %y, %z : tensor<64xf32>, tensor<64xf32>
}

// -----

// A loop that may never end, and cheap maps of indices, stay in the call.
// CHECK-LABEL: module
// CHECK-NOT:   hloom.prepare
// CHECK:       stablehlo.while
func.func @main(%x: tensor<64xf32>) -> tensor<64xf32> {
  %i = stablehlo.iota dim = 0 : tensor<64xf32>
  %c = stablehlo.add %i, %i : tensor<64xf32>
  %yes = stablehlo.constant dense<true> : tensor<i1>
  %y = stablehlo.while(%v = %c) : tensor<64xf32>
  cond {
    stablehlo.return %yes : tensor<i1>
  } do {
    %s = stablehlo.sine %v : tensor<64xf32>
    stablehlo.return %s : tensor<64xf32>
  }
  return %y : tensor<64xf32>
}

// -----

// With no arguments, the call is meant to do the work.
// CHECK-LABEL: module
// CHECK-NOT:   hloom.prepare
// CHECK:       stablehlo.sine
func.func @main() -> tensor<64xf32> {
  %i = stablehlo.iota dim = 0 : tensor<64xf32>
  %c = stablehlo.sine %i : tensor<64xf32>
  return %c : tensor<64xf32>
}
