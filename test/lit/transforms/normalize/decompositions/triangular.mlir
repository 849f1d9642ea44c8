// RUN: hloom-opt --hloom-normalize %s | FileCheck %s

// CHECK-LABEL: func.func @small_solve_goes_row_by_row(
// CHECK:         stablehlo.while
// CHECK-NOT:     stablehlo.{{while|dot_general}}
// CHECK:         stablehlo.divide
// CHECK:         stablehlo.dynamic_update_slice
func.func @small_solve_goes_row_by_row(%a: tensor<8x8xf32>, %b: tensor<8x2xf32>) -> tensor<8x2xf32> {
  %0 = "stablehlo.triangular_solve"(%a, %b) {left_side = true, lower = true, unit_diagonal = false, transpose_a = #stablehlo<transpose NO_TRANSPOSE>} : (tensor<8x8xf32>, tensor<8x2xf32>) -> tensor<8x2xf32>
  return %0 : tensor<8x2xf32>
}

// CHECK-LABEL: func.func @large_unit_solve_multiplies_blocks(
// CHECK:         stablehlo.dot_general {{.*}} (tensor<1x128x128xf32>, tensor<1x128x2xf32>)
// CHECK:         stablehlo.dot_general {{.*}} (tensor<1x16x16xf32>, tensor<1x16x2xf32>)
// CHECK-NOT:     stablehlo.divide
// CHECK:         stablehlo.dynamic_update_slice
func.func @large_unit_solve_multiplies_blocks(%a: tensor<4096x4096xf32>, %b: tensor<4096x2xf32>) -> tensor<4096x2xf32> {
  %0 = "stablehlo.triangular_solve"(%a, %b) {left_side = true, lower = true, unit_diagonal = true, transpose_a = #stablehlo<transpose NO_TRANSPOSE>} : (tensor<4096x4096xf32>, tensor<4096x2xf32>) -> tensor<4096x2xf32>
  return %0 : tensor<4096x2xf32>
}

// CHECK-LABEL: func.func @cholesky_pads_to_even_blocks(
// CHECK:         stablehlo.pad {{.*}} -> tensor<1x336x336xf64>
// CHECK:         stablehlo.dot_general {{.*}} (tensor<1x112x112xf64>, tensor<1x112x112xf64>)
// CHECK:         stablehlo.sqrt
func.func @cholesky_pads_to_even_blocks(%a: tensor<300x300xf64>) -> tensor<300x300xf64> {
  %0 = stablehlo.cholesky %a, lower = true : tensor<300x300xf64>
  return %0 : tensor<300x300xf64>
}
