// RUN: hloom-opt --hloom-pipeline=target=avx2 --split-input-file %s | filecheck %s

// The constant is held as panels, in the order of its (depth, columns) strides.
// CHECK-LABEL: module
// CHECK: stablehlo.constant {hloom.packing = array<i64: 0, 0, {{[0-9]+}}, 16, 5, 1, 16>
func.func @main(%x: tensor<64x16xf32>) -> tensor<64x5xf32> {
  %w = stablehlo.constant dense<[[0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 0.0, 1.0], [2.0, 3.0, 4.0, 5.0, 6.0, 0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 0.0, 1.0, 2.0, 3.0], [4.0, 5.0, 6.0, 0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 0.0, 1.0, 2.0, 3.0, 4.0, 5.0], [6.0, 0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 0.0], [1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 0.0, 1.0, 2.0]]> : tensor<5x16xf32>
  %y = stablehlo.dot_general %x, %w, contracting_dims = [1] x [1] : (tensor<64x16xf32>, tensor<5x16xf32>) -> tensor<64x5xf32>
  return %y : tensor<64x5xf32>
}

// -----

// CHECK-LABEL: module
// CHECK-NOT: hloom.packing
func.func @main(%x: tensor<64x16xf32>) -> (tensor<64x5xf32>, tensor<5x16xf32>) {
  %w = stablehlo.constant dense<[[0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 0.0, 1.0], [2.0, 3.0, 4.0, 5.0, 6.0, 0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 0.0, 1.0, 2.0, 3.0], [4.0, 5.0, 6.0, 0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 0.0, 1.0, 2.0, 3.0, 4.0, 5.0], [6.0, 0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 0.0], [1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 0.0, 1.0, 2.0]]> : tensor<5x16xf32>
  %y = stablehlo.dot_general %x, %w, contracting_dims = [1] x [1] : (tensor<64x16xf32>, tensor<5x16xf32>) -> tensor<64x5xf32>
  return %y, %w : tensor<64x5xf32>, tensor<5x16xf32>
}
