// RUN: hloom-opt %s | FileCheck %s --check-prefix=KEPT
// RUN: hloom-opt -cse -hloom-normalize < %s | FileCheck %s --check-prefix=TWO
// RUN: hloom-opt %s --hloom-normalize --cse --emit-bytecode -o %t && hloom-opt %t | FileCheck %s --check-prefix=ONE
// RUN: hloom-opt %s --pass-pipeline='builtin.module(hloom-normalize, func.func(cse))' | FileCheck %s --check-prefix=ONE

// KEPT:      chlo.square
// KEPT-NEXT: stablehlo.multiply

// Only after normalisation are the two ops equal, so the order of the flags shows.
// TWO:      %[[A:.+]] = stablehlo.multiply
// TWO-NEXT: %[[B:.+]] = stablehlo.multiply
// TWO-NEXT: return %[[A]], %[[B]]

// ONE:      %[[A:.+]] = stablehlo.multiply
// ONE-NEXT: return %[[A]], %[[A]]
func.func @main(%x: tensor<2xf32>) -> (tensor<2xf32>, tensor<2xf32>) {
  %0 = chlo.square %x : tensor<2xf32> -> tensor<2xf32>
  %1 = stablehlo.multiply %x, %x : tensor<2xf32>
  return %0, %1 : tensor<2xf32>, tensor<2xf32>
}
