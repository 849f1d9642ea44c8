// RUN: hloom-opt --split-input-file --target avx2 --hloom-normalize --hloom-match-attention \
// RUN:   --hloom-fuse --hloom-outline --hloom-partition=threads=4 --hloom-to-linalg \
// RUN:   --hloom-schedule %s | FileCheck %s

// CHECK-LABEL: func.func @hold_packed_keys(
// CHECK:       hloom.schedule =
// CHECK-SAME:  held = 4 :
// CHECK-SAME:  strategy = "tiled_attention"
func.func @hold_packed_keys(
    %q: tensor<256x16xf32>, %k: tensor<512x16xf32>, %v: tensor<512x16xf32>)
    -> tensor<256x16xf32> {
  %low = stablehlo.constant dense<0xFF800000> : tensor<f32>
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %s = stablehlo.dot_general %q, %k, contracting_dims = [1] x [1]
    : (tensor<256x16xf32>, tensor<512x16xf32>) -> tensor<256x512xf32>
  %peak = stablehlo.reduce(%s init: %low) applies stablehlo.maximum across dimensions = [1]
    : (tensor<256x512xf32>, tensor<f32>) -> tensor<256xf32>
  %peaks = stablehlo.broadcast_in_dim %peak, dims = [0] : (tensor<256xf32>) -> tensor<256x512xf32>
  %d = stablehlo.subtract %s, %peaks : tensor<256x512xf32>
  %e = stablehlo.exponential %d : tensor<256x512xf32>
  %sum = stablehlo.reduce(%e init: %zero) applies stablehlo.add across dimensions = [1]
    : (tensor<256x512xf32>, tensor<f32>) -> tensor<256xf32>
  %sums = stablehlo.broadcast_in_dim %sum, dims = [0] : (tensor<256xf32>) -> tensor<256x512xf32>
  %w = stablehlo.divide %e, %sums : tensor<256x512xf32>
  %y = stablehlo.dot_general %w, %v, contracting_dims = [1] x [0]
    : (tensor<256x512xf32>, tensor<512x16xf32>) -> tensor<256x16xf32>
  return %y : tensor<256x16xf32>
}

// -----

// CHECK-LABEL: func.func @hold_packed_keys__not_one_block_of_rows(
// CHECK:       hloom.schedule =
// CHECK-NOT:   held
// CHECK-SAME:  strategy = "tiled_attention"
func.func @hold_packed_keys__not_one_block_of_rows(
    %q: tensor<32x16xf32>, %k: tensor<512x16xf32>, %v: tensor<512x16xf32>)
    -> tensor<32x16xf32> {
  %low = stablehlo.constant dense<0xFF800000> : tensor<f32>
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %s = stablehlo.dot_general %q, %k, contracting_dims = [1] x [1]
    : (tensor<32x16xf32>, tensor<512x16xf32>) -> tensor<32x512xf32>
  %peak = stablehlo.reduce(%s init: %low) applies stablehlo.maximum across dimensions = [1]
    : (tensor<32x512xf32>, tensor<f32>) -> tensor<32xf32>
  %peaks = stablehlo.broadcast_in_dim %peak, dims = [0] : (tensor<32xf32>) -> tensor<32x512xf32>
  %d = stablehlo.subtract %s, %peaks : tensor<32x512xf32>
  %e = stablehlo.exponential %d : tensor<32x512xf32>
  %sum = stablehlo.reduce(%e init: %zero) applies stablehlo.add across dimensions = [1]
    : (tensor<32x512xf32>, tensor<f32>) -> tensor<32xf32>
  %sums = stablehlo.broadcast_in_dim %sum, dims = [0] : (tensor<32xf32>) -> tensor<32x512xf32>
  %w = stablehlo.divide %e, %sums : tensor<32x512xf32>
  %y = stablehlo.dot_general %w, %v, contracting_dims = [1] x [0]
    : (tensor<32x512xf32>, tensor<512x16xf32>) -> tensor<32x16xf32>
  return %y : tensor<32x16xf32>
}

// -----

// CHECK-LABEL: func.func @skip_masked_blocks(
// CHECK:       hloom.schedule =
// CHECK-SAME:  skipping = "selected"
func.func @skip_masked_blocks(
    %q: tensor<32x16xf32>, %k: tensor<512x16xf32>, %v: tensor<512x16xf32>, %mask: tensor<32x512xi1>)
    -> tensor<32x16xf32> {
  %low = stablehlo.constant dense<0xFF800000> : tensor<f32>
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %p = stablehlo.dot_general %q, %k, contracting_dims = [1] x [1]
    : (tensor<32x16xf32>, tensor<512x16xf32>) -> tensor<32x512xf32>
  %fill = stablehlo.constant dense<-1.0e30> : tensor<32x512xf32>
  %s = stablehlo.select %mask, %p, %fill : tensor<32x512xi1>, tensor<32x512xf32>
  %peak = stablehlo.reduce(%s init: %low) applies stablehlo.maximum across dimensions = [1]
    : (tensor<32x512xf32>, tensor<f32>) -> tensor<32xf32>
  %peaks = stablehlo.broadcast_in_dim %peak, dims = [0] : (tensor<32xf32>) -> tensor<32x512xf32>
  %d = stablehlo.subtract %s, %peaks : tensor<32x512xf32>
  %e = stablehlo.exponential %d : tensor<32x512xf32>
  %sum = stablehlo.reduce(%e init: %zero) applies stablehlo.add across dimensions = [1]
    : (tensor<32x512xf32>, tensor<f32>) -> tensor<32xf32>
  %sums = stablehlo.broadcast_in_dim %sum, dims = [0] : (tensor<32xf32>) -> tensor<32x512xf32>
  %w = stablehlo.divide %e, %sums : tensor<32x512xf32>
  %y = stablehlo.dot_general %w, %v, contracting_dims = [1] x [0]
    : (tensor<32x512xf32>, tensor<512x16xf32>) -> tensor<32x16xf32>
  return %y : tensor<32x16xf32>
}

// -----

// CHECK-LABEL: func.func @skip_masked_blocks__added(
// CHECK:       hloom.schedule =
// CHECK-SAME:  skipping = "bounded"
func.func @skip_masked_blocks__added(
    %q: tensor<32x16xf32>, %k: tensor<512x16xf32>, %v: tensor<512x16xf32>, %mask: tensor<32x512xf32>)
    -> tensor<32x16xf32> {
  %low = stablehlo.constant dense<0xFF800000> : tensor<f32>
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %p = stablehlo.dot_general %q, %k, contracting_dims = [1] x [1]
    : (tensor<32x16xf32>, tensor<512x16xf32>) -> tensor<32x512xf32>
  %s = stablehlo.add %p, %mask : tensor<32x512xf32>
  %peak = stablehlo.reduce(%s init: %low) applies stablehlo.maximum across dimensions = [1]
    : (tensor<32x512xf32>, tensor<f32>) -> tensor<32xf32>
  %peaks = stablehlo.broadcast_in_dim %peak, dims = [0] : (tensor<32xf32>) -> tensor<32x512xf32>
  %d = stablehlo.subtract %s, %peaks : tensor<32x512xf32>
  %e = stablehlo.exponential %d : tensor<32x512xf32>
  %sum = stablehlo.reduce(%e init: %zero) applies stablehlo.add across dimensions = [1]
    : (tensor<32x512xf32>, tensor<f32>) -> tensor<32xf32>
  %sums = stablehlo.broadcast_in_dim %sum, dims = [0] : (tensor<32xf32>) -> tensor<32x512xf32>
  %w = stablehlo.divide %e, %sums : tensor<32x512xf32>
  %y = stablehlo.dot_general %w, %v, contracting_dims = [1] x [0]
    : (tensor<32x512xf32>, tensor<512x16xf32>) -> tensor<32x16xf32>
  return %y : tensor<32x16xf32>
}

// -----

// CHECK-LABEL: func.func @skip_masked_blocks__not_few_keys(
// CHECK:       hloom.schedule =
// CHECK-NOT:   skipping
// CHECK-SAME:  strategy = "tiled_attention"
func.func @skip_masked_blocks__not_few_keys(
    %q: tensor<32x16xf32>, %k: tensor<100x16xf32>, %v: tensor<100x16xf32>, %mask: tensor<32x100xi1>)
    -> tensor<32x16xf32> {
  %low = stablehlo.constant dense<0xFF800000> : tensor<f32>
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %p = stablehlo.dot_general %q, %k, contracting_dims = [1] x [1]
    : (tensor<32x16xf32>, tensor<100x16xf32>) -> tensor<32x100xf32>
  %fill = stablehlo.constant dense<-1.0e30> : tensor<32x100xf32>
  %s = stablehlo.select %mask, %p, %fill : tensor<32x100xi1>, tensor<32x100xf32>
  %peak = stablehlo.reduce(%s init: %low) applies stablehlo.maximum across dimensions = [1]
    : (tensor<32x100xf32>, tensor<f32>) -> tensor<32xf32>
  %peaks = stablehlo.broadcast_in_dim %peak, dims = [0] : (tensor<32xf32>) -> tensor<32x100xf32>
  %d = stablehlo.subtract %s, %peaks : tensor<32x100xf32>
  %e = stablehlo.exponential %d : tensor<32x100xf32>
  %sum = stablehlo.reduce(%e init: %zero) applies stablehlo.add across dimensions = [1]
    : (tensor<32x100xf32>, tensor<f32>) -> tensor<32xf32>
  %sums = stablehlo.broadcast_in_dim %sum, dims = [0] : (tensor<32xf32>) -> tensor<32x100xf32>
  %w = stablehlo.divide %e, %sums : tensor<32x100xf32>
  %y = stablehlo.dot_general %w, %v, contracting_dims = [1] x [0]
    : (tensor<32x100xf32>, tensor<100x16xf32>) -> tensor<32x16xf32>
  return %y : tensor<32x16xf32>
}

// -----

// CHECK-LABEL: func.func @stream_keys(
// CHECK:       hloom.schedule =
// CHECK-SAME:  strategy = "streamed_attention"
func.func @stream_keys(
    %q: tensor<2x16xf32>, %k: tensor<512x16xf32>, %v: tensor<512x16xf32>)
    -> tensor<2x16xf32> {
  %low = stablehlo.constant dense<0xFF800000> : tensor<f32>
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %s = stablehlo.dot_general %q, %k, contracting_dims = [1] x [1]
    : (tensor<2x16xf32>, tensor<512x16xf32>) -> tensor<2x512xf32>
  %peak = stablehlo.reduce(%s init: %low) applies stablehlo.maximum across dimensions = [1]
    : (tensor<2x512xf32>, tensor<f32>) -> tensor<2xf32>
  %peaks = stablehlo.broadcast_in_dim %peak, dims = [0] : (tensor<2xf32>) -> tensor<2x512xf32>
  %d = stablehlo.subtract %s, %peaks : tensor<2x512xf32>
  %e = stablehlo.exponential %d : tensor<2x512xf32>
  %sum = stablehlo.reduce(%e init: %zero) applies stablehlo.add across dimensions = [1]
    : (tensor<2x512xf32>, tensor<f32>) -> tensor<2xf32>
  %sums = stablehlo.broadcast_in_dim %sum, dims = [0] : (tensor<2xf32>) -> tensor<2x512xf32>
  %w = stablehlo.divide %e, %sums : tensor<2x512xf32>
  %y = stablehlo.dot_general %w, %v, contracting_dims = [1] x [0]
    : (tensor<2x512xf32>, tensor<512x16xf32>) -> tensor<2x16xf32>
  return %y : tensor<2x16xf32>
}

// -----

// CHECK-LABEL: func.func @stream_keys__not_many_rows(
// CHECK:       hloom.schedule =
// CHECK-SAME:  strategy = "tiled_attention"
func.func @stream_keys__not_many_rows(
    %q: tensor<6x16xf32>, %k: tensor<512x16xf32>, %v: tensor<512x16xf32>)
    -> tensor<6x16xf32> {
  %low = stablehlo.constant dense<0xFF800000> : tensor<f32>
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %s = stablehlo.dot_general %q, %k, contracting_dims = [1] x [1]
    : (tensor<6x16xf32>, tensor<512x16xf32>) -> tensor<6x512xf32>
  %peak = stablehlo.reduce(%s init: %low) applies stablehlo.maximum across dimensions = [1]
    : (tensor<6x512xf32>, tensor<f32>) -> tensor<6xf32>
  %peaks = stablehlo.broadcast_in_dim %peak, dims = [0] : (tensor<6xf32>) -> tensor<6x512xf32>
  %d = stablehlo.subtract %s, %peaks : tensor<6x512xf32>
  %e = stablehlo.exponential %d : tensor<6x512xf32>
  %sum = stablehlo.reduce(%e init: %zero) applies stablehlo.add across dimensions = [1]
    : (tensor<6x512xf32>, tensor<f32>) -> tensor<6xf32>
  %sums = stablehlo.broadcast_in_dim %sum, dims = [0] : (tensor<6xf32>) -> tensor<6x512xf32>
  %w = stablehlo.divide %e, %sums : tensor<6x512xf32>
  %y = stablehlo.dot_general %w, %v, contracting_dims = [1] x [0]
    : (tensor<6x512xf32>, tensor<512x16xf32>) -> tensor<6x16xf32>
  return %y : tensor<6x16xf32>
}

// -----

// CHECK-LABEL: func.func @pack_streamed_keys(
// CHECK:       hloom.schedule =
// CHECK-SAME:  private = {keys =
func.func @pack_streamed_keys(
    %q: tensor<2x16xf32>, %k: tensor<16x512xf32>, %v: tensor<512x16xf32>)
    -> tensor<2x16xf32> {
  %low = stablehlo.constant dense<0xFF800000> : tensor<f32>
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %s = stablehlo.dot_general %q, %k, contracting_dims = [1] x [0]
    : (tensor<2x16xf32>, tensor<16x512xf32>) -> tensor<2x512xf32>
  %peak = stablehlo.reduce(%s init: %low) applies stablehlo.maximum across dimensions = [1]
    : (tensor<2x512xf32>, tensor<f32>) -> tensor<2xf32>
  %peaks = stablehlo.broadcast_in_dim %peak, dims = [0] : (tensor<2xf32>) -> tensor<2x512xf32>
  %d = stablehlo.subtract %s, %peaks : tensor<2x512xf32>
  %e = stablehlo.exponential %d : tensor<2x512xf32>
  %sum = stablehlo.reduce(%e init: %zero) applies stablehlo.add across dimensions = [1]
    : (tensor<2x512xf32>, tensor<f32>) -> tensor<2xf32>
  %sums = stablehlo.broadcast_in_dim %sum, dims = [0] : (tensor<2xf32>) -> tensor<2x512xf32>
  %w = stablehlo.divide %e, %sums : tensor<2x512xf32>
  %y = stablehlo.dot_general %w, %v, contracting_dims = [1] x [0]
    : (tensor<2x512xf32>, tensor<512x16xf32>) -> tensor<2x16xf32>
  return %y : tensor<2x16xf32>
}

// -----

// CHECK-LABEL: func.func @pack_streamed_keys__not_in_order(
// CHECK:       hloom.schedule =
// CHECK-SAME:  private = {queries =
func.func @pack_streamed_keys__not_in_order(
    %q: tensor<2x16xf32>, %k: tensor<512x16xf32>, %v: tensor<512x16xf32>)
    -> tensor<2x16xf32> {
  %low = stablehlo.constant dense<0xFF800000> : tensor<f32>
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %s = stablehlo.dot_general %q, %k, contracting_dims = [1] x [1]
    : (tensor<2x16xf32>, tensor<512x16xf32>) -> tensor<2x512xf32>
  %peak = stablehlo.reduce(%s init: %low) applies stablehlo.maximum across dimensions = [1]
    : (tensor<2x512xf32>, tensor<f32>) -> tensor<2xf32>
  %peaks = stablehlo.broadcast_in_dim %peak, dims = [0] : (tensor<2xf32>) -> tensor<2x512xf32>
  %d = stablehlo.subtract %s, %peaks : tensor<2x512xf32>
  %e = stablehlo.exponential %d : tensor<2x512xf32>
  %sum = stablehlo.reduce(%e init: %zero) applies stablehlo.add across dimensions = [1]
    : (tensor<2x512xf32>, tensor<f32>) -> tensor<2xf32>
  %sums = stablehlo.broadcast_in_dim %sum, dims = [0] : (tensor<2xf32>) -> tensor<2x512xf32>
  %w = stablehlo.divide %e, %sums : tensor<2x512xf32>
  %y = stablehlo.dot_general %w, %v, contracting_dims = [1] x [0]
    : (tensor<2x512xf32>, tensor<512x16xf32>) -> tensor<2x16xf32>
  return %y : tensor<2x16xf32>
}
