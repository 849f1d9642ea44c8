// RUN: hloom-opt --split-input-file --target avx2 --hloom-normalize --hloom-outline \
// RUN:   --hloom-partition=threads=4 --hloom-to-linalg --hloom-schedule %s | FileCheck %s

// CHECK-LABEL: func.func @generate_small_routines(
// CHECK:       hloom.schedule =
// CHECK-SAME:  lanes = 8
// CHECK-SAME:  strategy = "generated", tasks = array<i64: {{[2-9]|[0-9][0-9]}}>
func.func @generate_small_routines(%x0: tensor<5000x4x4xf32>) -> tensor<5000x4x4xf32> {
  %y:3 = stablehlo.custom_call @hloom.lapack(%x0) {hloom.routine = "sgetrf", hloom.flags = {}}
    : (tensor<5000x4x4xf32>) -> (tensor<5000x4x4xf32>, tensor<5000x4xi32>, tensor<5000xi32>)
  return %y#0 : tensor<5000x4x4xf32>
}

// -----

// CHECK-LABEL: func.func @generate_small_routines__not_past_lapack(
// CHECK:       hloom.schedule =
// CHECK-SAME:  strategy = "lapack", tasks = array<i64: {{[2-9]|[0-9][0-9]}}>
func.func @generate_small_routines__not_past_lapack(%x0: tensor<64x64x64xf32>) -> tensor<64x64x64xf32> {
  %y:3 = stablehlo.custom_call @hloom.lapack(%x0) {hloom.routine = "sgetrf", hloom.flags = {}}
    : (tensor<64x64x64xf32>) -> (tensor<64x64x64xf32>, tensor<64x64xi32>, tensor<64xi32>)
  return %y#0 : tensor<64x64x64xf32>
}

// -----

// CHECK-LABEL: func.func @solve_across_columns(
// CHECK:       hloom.schedule =
// CHECK-SAME:  across_columns = true
// CHECK-SAME:  lanes = 16
func.func @solve_across_columns(%x0: tensor<1x40x40xf32>, %x1: tensor<1x32x40xf32>) -> tensor<1x32x40xf32> {
  %y = stablehlo.custom_call @hloom.lapack(%x0, %x1) {hloom.routine = "strsm", hloom.flags = {side = 76 : ui8, uplo = 76 : ui8, trans_x = 78 : ui8, diag = 78 : ui8}}
    : (tensor<1x40x40xf32>, tensor<1x32x40xf32>) -> (tensor<1x32x40xf32>)
  return %y : tensor<1x32x40xf32>
}

// -----

// CHECK-LABEL: func.func @solve_across_columns__not_with_a_full_batch(
// CHECK:       hloom.schedule =
// CHECK-SAME:  {height = 4 : i64, items = 8 : i64, lanes = 8
func.func @solve_across_columns__not_with_a_full_batch(%x0: tensor<64x12x12xf32>, %x1: tensor<64x2x12xf32>) -> tensor<64x2x12xf32> {
  %y = stablehlo.custom_call @hloom.lapack(%x0, %x1) {hloom.routine = "strsm", hloom.flags = {side = 76 : ui8, uplo = 76 : ui8, trans_x = 78 : ui8, diag = 78 : ui8}}
    : (tensor<64x12x12xf32>, tensor<64x2x12xf32>) -> (tensor<64x2x12xf32>)
  return %y : tensor<64x2x12xf32>
}

// -----

// CHECK-LABEL: func.func @factor_in_panels(
// CHECK:       hloom.schedule =
// CHECK-SAME:  blocks = 16
// CHECK-SAME:  rounds = 17
// CHECK-SAME:  strategy = "blocked_lapack", tasks = array<i64: 4, 16>, width = 64
func.func @factor_in_panels(%x0: tensor<1x1024x1024xf32>) -> tensor<1x1024x1024xf32> {
  %y:3 = stablehlo.custom_call @hloom.lapack(%x0) {hloom.routine = "sgetrf", hloom.flags = {}}
    : (tensor<1x1024x1024xf32>) -> (tensor<1x1024x1024xf32>, tensor<1x1024xi32>, tensor<1xi32>)
  return %y#0 : tensor<1x1024x1024xf32>
}

// -----

// CHECK-LABEL: func.func @factor_in_panels__not_a_long_batch(
// CHECK:       hloom.schedule =
// CHECK-SAME:  strategy = "lapack"
func.func @factor_in_panels__not_a_long_batch(%x0: tensor<16x256x256xf32>) -> tensor<16x256x256xf32> {
  %y:3 = stablehlo.custom_call @hloom.lapack(%x0) {hloom.routine = "sgetrf", hloom.flags = {}}
    : (tensor<16x256x256xf32>) -> (tensor<16x256x256xf32>, tensor<16x256xi32>, tensor<16xi32>)
  return %y#0 : tensor<16x256x256xf32>
}
