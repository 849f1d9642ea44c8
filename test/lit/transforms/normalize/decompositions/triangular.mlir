// RUN: hloom-opt --hloom-normalize --hloom-simplify %s | FileCheck %s

// The routine's own transposes cancel.
// CHECK-LABEL: func.func @small_solve_is_one_routine(
// CHECK-NOT:     stablehlo.{{while|dot_general|transpose}}
// CHECK:         custom_call @hloom.lapack{{.*}} hloom.routine = "strsm"
// CHECK-NEXT:    stablehlo.reshape
// CHECK-NEXT:    return
func.func @small_solve_is_one_routine(%a: tensor<8x8xf32>, %b: tensor<8x2xf32>) -> tensor<8x2xf32> {
  %0 = "stablehlo.triangular_solve"(%a, %b) {left_side = true, lower = true, unit_diagonal = false, transpose_a = #stablehlo<transpose NO_TRANSPOSE>} : (tensor<8x8xf32>, tensor<8x2xf32>) -> tensor<8x2xf32>
  return %0 : tensor<8x2xf32>
}

// CHECK-LABEL: func.func @large_solve_multiplies_blocks(
// CHECK:         stablehlo.dot_general {{.*}}128x128xf32>, tensor<{{.*}}128x2xf32>)
// CHECK:         hloom.routine = "strsm"{{.*}} (tensor<1x128x128xf32>, tensor<1x128x2xf32>)
// CHECK:         stablehlo.dynamic_update_slice
func.func @large_solve_multiplies_blocks(%a: tensor<4096x4096xf32>, %b: tensor<4096x2xf32>) -> tensor<4096x2xf32> {
  %0 = "stablehlo.triangular_solve"(%a, %b) {left_side = true, lower = true, unit_diagonal = true, transpose_a = #stablehlo<transpose NO_TRANSPOSE>} : (tensor<4096x4096xf32>, tensor<4096x2xf32>) -> tensor<4096x2xf32>
  return %0 : tensor<4096x2xf32>
}

// CHECK-LABEL: func.func @cholesky_pads_to_even_blocks(
// CHECK:         stablehlo.pad {{.*}} -> tensor<1x560x560xf64>
// CHECK:         stablehlo.dot_general {{.*}}112x112xf64>, tensor<{{.*}}112x112xf64>)
// CHECK:         hloom.routine = "dpotrf"{{.*}} (tensor<1x112x112xf64>)
func.func @cholesky_pads_to_even_blocks(%a: tensor<520x520xf64>) -> tensor<520x520xf64> {
  %0 = stablehlo.cholesky %a, lower = true : tensor<520x520xf64>
  return %0 : tensor<520x520xf64>
}
