// RUN: hloom-opt --split-input-file --target avx2 --hloom-fuse --hloom-to-linalg %s | FileCheck %s
// RUN: not hloom-opt --split-input-file --hloom-fuse --hloom-to-linalg --hloom-to-linalg %s 2>&1 | FileCheck %s --check-prefix=TWICE

// TWICE: error: {{.*}}is in linalg form already

// CHECK-LABEL: func.func @gather_clamps(
// CHECK: linalg.generic
// CHECK: %[[ID:.+]] = tensor.extract %arg1[
// CHECK: %[[LOW:.+]] = arith.maxsi %[[ID]], %c0_i32
// CHECK: arith.minsi %[[LOW]], %c99_i32
// CHECK: tensor.extract %arg0[
func.func @gather_clamps(%table: tensor<100x64xf32>, %ids: tensor<10xi32>) -> tensor<10x64xf32> {
  %rows = "stablehlo.gather"(%table, %ids) <{
    dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0],
      start_index_map = [0], index_vector_dim = 1>,
    slice_sizes = array<i64: 1, 64>
  }> : (tensor<100x64xf32>, tensor<10xi32>) -> tensor<10x64xf32>
  return %rows : tensor<10x64xf32>
}

// -----

// CHECK-LABEL: func.func @unsigned_start(
// CHECK-NOT: arith.maxsi
// CHECK: arith.minui %{{.+}}, %c5_i32
func.func @unsigned_start(%x: tensor<9xf32>, %i: tensor<ui32>) -> tensor<4xf32> {
  %y = stablehlo.dynamic_slice %x, %i, sizes = [4] : (tensor<9xf32>, tensor<ui32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// -----

// CHECK-LABEL: func.func @padding_guards_its_read(
// CHECK: scf.if
// CHECK: tensor.extract %arg0[
// CHECK: else
// CHECK-NEXT: tensor.extract %arg1[]
func.func @padding_guards_its_read(%x: tensor<9xf32>, %v: tensor<f32>) -> tensor<10xf32> {
  %y = stablehlo.pad %x, %v, low = [1], high = [0], interior = [0] : (tensor<9xf32>, tensor<f32>) -> tensor<10xf32>
  return %y : tensor<10xf32>
}

// -----

// CHECK-LABEL: func.func @negative_padding_needs_no_guard(
// CHECK-NOT: scf.if
// CHECK: linalg.generic {{.*}} ins(%arg0 :
func.func @negative_padding_needs_no_guard(%x: tensor<9xf32>, %v: tensor<f32>) -> tensor<8xf32> {
  %y = stablehlo.pad %x, %v, low = [-1], high = [0], interior = [0] : (tensor<9xf32>, tensor<f32>) -> tensor<8xf32>
  return %y : tensor<8xf32>
}

// -----

// CHECK-LABEL: func.func @the_last_branch_is_the_default(
// CHECK: scf.index_switch
// CHECK-NEXT: case 0 {
// CHECK-NEXT: scf.yield %arg1
// CHECK: default {
// CHECK-NEXT: scf.yield %arg2
func.func @the_last_branch_is_the_default(%i: tensor<i32>, %a: tensor<8xf32>, %b: tensor<8xf32>) -> tensor<8xf32> {
  %y = "stablehlo.case"(%i) ({
    stablehlo.return %a : tensor<8xf32>
  }, {
    stablehlo.return %b : tensor<8xf32>
  }) : (tensor<i32>) -> tensor<8xf32>
  return %y : tensor<8xf32>
}

// -----

// CHECK-LABEL: func.func @dead_composite(
// CHECK-NOT:   @erf
func.func @dead_composite(%x: tensor<4xf32>) -> tensor<4xf32> {
  %y = stablehlo.composite "hloom.erf" %x {decomposition = @erf} : (tensor<4xf32>) -> tensor<4xf32>
  return %x : tensor<4xf32>
}
func.func private @erf(%x: tensor<4xf32>) -> tensor<4xf32> {
  %y = stablehlo.abs %x : tensor<4xf32>
  return %y : tensor<4xf32>
}
