// RUN: hloom-opt --hloom-normalize --split-input-file %s | FileCheck %s
// RUN: hloom-opt --hloom-normalize --hloom-normalize --split-input-file %s | FileCheck %s

// CHECK-LABEL: func.func @top_k(
// CHECK-NEXT:    stablehlo.composite "hloom.top_k" %{{.*}} {decomposition = @[[NAME:.+]]}
// CHECK:       func.func private @[[NAME]](
// CHECK:         "stablehlo.sort"
// CHECK:           stablehlo.compare GT, %{{.*}}, %{{.*}}, TOTALORDER
// CHECK-COUNT-2: stablehlo.slice %{{.*}} [0:4, 0:2]
func.func @top_k(%x: tensor<4x9xf32>) -> (tensor<4x2xf32>, tensor<4x2xi32>) {
  %values, %indices = chlo.top_k(%x, k = 2) : tensor<4x9xf32> -> (tensor<4x2xf32>, tensor<4x2xi32>)
  return %values, %indices : tensor<4x2xf32>, tensor<4x2xi32>
}

// -----

// CHECK-LABEL: func.func @only_the_name_of_top_k(
// CHECK-NEXT:    stablehlo.negate
// CHECK-NEXT:    return
func.func @only_the_name_of_top_k(%x: tensor<9xf32>) -> tensor<9xf32> {
  %result = stablehlo.composite "hloom.top_k" %x {decomposition = @negate}
    : (tensor<9xf32>) -> tensor<9xf32>
  return %result : tensor<9xf32>
}

func.func private @negate(%x: tensor<9xf32>) -> tensor<9xf32> {
  %result = stablehlo.negate %x : tensor<9xf32>
  return %result : tensor<9xf32>
}
