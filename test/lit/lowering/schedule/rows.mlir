// RUN: hloom-opt --split-input-file --target avx2 --hloom-normalize --hloom-fuse --hloom-outline \
// RUN:   --hloom-partition=threads=4 --hloom-to-linalg --hloom-schedule %s | FileCheck %s

// CHECK-LABEL: func.func @prefetch_rows(
// CHECK:       hloom.schedule =
// CHECK-SAME:  prefetch = {arguments = array<i64: 0>
// CHECK-SAME:  strategy = "rows"
func.func @prefetch_rows(%x: tensor<4096x256xf32>) -> tensor<4096x256xf32> {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %peak = stablehlo.reduce(%x init: %zero) applies stablehlo.maximum across dimensions = [1]
    : (tensor<4096x256xf32>, tensor<f32>) -> tensor<4096xf32>
  %peaks = stablehlo.broadcast_in_dim %peak, dims = [0] : (tensor<4096xf32>) -> tensor<4096x256xf32>
  %d = stablehlo.subtract %x, %peaks : tensor<4096x256xf32>
  %e = stablehlo.exponential %d : tensor<4096x256xf32>
  %sum = stablehlo.reduce(%e init: %zero) applies stablehlo.add across dimensions = [1]
    : (tensor<4096x256xf32>, tensor<f32>) -> tensor<4096xf32>
  %sums = stablehlo.broadcast_in_dim %sum, dims = [0] : (tensor<4096xf32>) -> tensor<4096x256xf32>
  %y = stablehlo.divide %e, %sums : tensor<4096x256xf32>
  return %y : tensor<4096x256xf32>
}

// -----

// CHECK-LABEL: func.func @prefetch_rows__not_cached(
// CHECK:       hloom.schedule =
// CHECK-NOT:   prefetch
// CHECK-SAME:  strategy = "rows"
func.func @prefetch_rows__not_cached(%x: tensor<256x256xf32>) -> tensor<256x256xf32> {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %peak = stablehlo.reduce(%x init: %zero) applies stablehlo.maximum across dimensions = [1]
    : (tensor<256x256xf32>, tensor<f32>) -> tensor<256xf32>
  %peaks = stablehlo.broadcast_in_dim %peak, dims = [0] : (tensor<256xf32>) -> tensor<256x256xf32>
  %d = stablehlo.subtract %x, %peaks : tensor<256x256xf32>
  %e = stablehlo.exponential %d : tensor<256x256xf32>
  %sum = stablehlo.reduce(%e init: %zero) applies stablehlo.add across dimensions = [1]
    : (tensor<256x256xf32>, tensor<f32>) -> tensor<256xf32>
  %sums = stablehlo.broadcast_in_dim %sum, dims = [0] : (tensor<256xf32>) -> tensor<256x256xf32>
  %y = stablehlo.divide %e, %sums : tensor<256x256xf32>
  return %y : tensor<256x256xf32>
}

// -----

// One block of 8 KB serves both `a` and `b`.
// CHECK-LABEL: func.func @overwrite_stages(
// CHECK:       hloom.schedule =
// CHECK-SAME:  values = 8256 : i64
func.func @overwrite_stages(%x: tensor<4096x256xf32>) -> tensor<4096x256xf32> {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %a = stablehlo.exponential %x : tensor<4096x256xf32>
  %b0 = stablehlo.reduce(%a init: %zero) applies stablehlo.add across dimensions = [1]
    : (tensor<4096x256xf32>, tensor<f32>) -> tensor<4096xf32>
  %b1 = stablehlo.broadcast_in_dim %b0, dims = [0] : (tensor<4096xf32>) -> tensor<4096x256xf32>
  %b2 = stablehlo.subtract %a, %b1 : tensor<4096x256xf32>
  %b = stablehlo.tanh %b2 : tensor<4096x256xf32>
  %c0 = stablehlo.reduce(%b init: %zero) applies stablehlo.add across dimensions = [1]
    : (tensor<4096x256xf32>, tensor<f32>) -> tensor<4096xf32>
  %c1 = stablehlo.broadcast_in_dim %c0, dims = [0] : (tensor<4096xf32>) -> tensor<4096x256xf32>
  %c2 = stablehlo.subtract %b, %c1 : tensor<4096x256xf32>
  %c = stablehlo.tanh %c2 : tensor<4096x256xf32>
  %y = stablehlo.add %c, %c : tensor<4096x256xf32>
  return %y : tensor<4096x256xf32>
}

// -----

// CHECK-LABEL: func.func @overwrite_stages__not_read_later(
// CHECK:       hloom.schedule =
// CHECK-SAME:  values = 16448 : i64
func.func @overwrite_stages__not_read_later(%x: tensor<4096x256xf32>) -> tensor<4096x256xf32> {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %a = stablehlo.exponential %x : tensor<4096x256xf32>
  %b0 = stablehlo.reduce(%a init: %zero) applies stablehlo.add across dimensions = [1]
    : (tensor<4096x256xf32>, tensor<f32>) -> tensor<4096xf32>
  %b1 = stablehlo.broadcast_in_dim %b0, dims = [0] : (tensor<4096xf32>) -> tensor<4096x256xf32>
  %b2 = stablehlo.subtract %a, %b1 : tensor<4096x256xf32>
  %b = stablehlo.tanh %b2 : tensor<4096x256xf32>
  %c0 = stablehlo.reduce(%b init: %zero) applies stablehlo.add across dimensions = [1]
    : (tensor<4096x256xf32>, tensor<f32>) -> tensor<4096xf32>
  %c1 = stablehlo.broadcast_in_dim %c0, dims = [0] : (tensor<4096xf32>) -> tensor<4096x256xf32>
  %c2 = stablehlo.subtract %b, %c1 : tensor<4096x256xf32>
  %c = stablehlo.tanh %c2 : tensor<4096x256xf32>
  %y = stablehlo.add %c, %a : tensor<4096x256xf32>
  return %y : tensor<4096x256xf32>
}
