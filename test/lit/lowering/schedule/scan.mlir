// RUN: hloom-opt --split-input-file --target avx2 --hloom-normalize --hloom-fuse --hloom-outline \
// RUN:   --hloom-partition=threads=4 --hloom-to-linalg --hloom-schedule %s | FileCheck %s

// CHECK-LABEL: func.func @scan_blocks_apart(
// CHECK:       hloom.schedule =
// CHECK-SAME:  shared = {totals = 
// CHECK-SAME:  strategy = "scan"
// CHECK-SAME:  tasks = array<i64: 4, 4>
func.func @scan_blocks_apart(%x: tensor<1000000xf32>) -> tensor<1000000xf32> {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %y = "stablehlo.reduce_window"(%x, %zero) ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %c = stablehlo.add %a, %b : tensor<f32>
    stablehlo.return %c : tensor<f32>
  }) {window_dimensions = array<i64: 1000000>, padding = dense<[[999999, 0]]> : tensor<1x2xi64>}
    : (tensor<1000000xf32>, tensor<f32>) -> tensor<1000000xf32>
  return %y : tensor<1000000xf32>
}

// -----

// CHECK-LABEL: func.func @scan_blocks_apart__not_many_rows(
// CHECK:       hloom.schedule =
// CHECK-SAME:  outside = [{dims = array<i64: 0>, parts = 4 : i64
// CHECK-SAME:  tasks = array<i64: 4>
func.func @scan_blocks_apart__not_many_rows(%x: tensor<8x100000xf32>) -> tensor<8x100000xf32> {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %y = "stablehlo.reduce_window"(%x, %zero) ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %c = stablehlo.add %a, %b : tensor<f32>
    stablehlo.return %c : tensor<f32>
  }) {window_dimensions = array<i64: 1, 100000>, padding = dense<[[0, 0], [99999, 0]]> : tensor<2x2xi64>}
    : (tensor<8x100000xf32>, tensor<f32>) -> tensor<8x100000xf32>
  return %y : tensor<8x100000xf32>
}

// -----

// CHECK-LABEL: func.func @scan_blocks_apart__not_wide(
// CHECK:       hloom.schedule =
// CHECK-SAME:  inside = [{dims = array<i64: 1>, parts = 4 : i64
// CHECK-SAME:  strip = 32 : i64, tasks = array<i64: 4>
func.func @scan_blocks_apart__not_wide(%x: tensor<1000x4096xf32>) -> tensor<1000x4096xf32> {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %y = "stablehlo.reduce_window"(%x, %zero) ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %c = stablehlo.add %a, %b : tensor<f32>
    stablehlo.return %c : tensor<f32>
  }) {window_dimensions = array<i64: 1000, 1>, padding = dense<[[999, 0], [0, 0]]> : tensor<2x2xi64>}
    : (tensor<1000x4096xf32>, tensor<f32>) -> tensor<1000x4096xf32>
  return %y : tensor<1000x4096xf32>
}
