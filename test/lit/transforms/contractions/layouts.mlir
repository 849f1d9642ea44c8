// RUN: hloom-opt --hloom-assign-layouts --split-input-file %s | filecheck %s

// CHECK-LABEL: @transposed_only_at_the_ends
// CHECK-NEXT: transpose %arg0, dims = [0, 2, 1]
// CHECK-NEXT: convolution{{.*}}[b, 0, f]x[o, i, 0]->[b, 0, f]
// CHECK-NEXT: abs
// CHECK-NEXT: convolution{{.*}}[b, 0, f]x[o, i, 0]->[b, 0, f]
// CHECK-NEXT: transpose
// CHECK-NEXT: return
func.func @transposed_only_at_the_ends(%arg0: tensor<1x8x9xf32>, %arg1: tensor<8x8x3xf32>) -> (tensor<1x8x5xf32>) {
  %0 = stablehlo.convolution(%arg0, %arg1) dim_numbers = [b, f, 0]x[o, i, 0]->[b, f, 0], window = {stride = [1], pad = [[0, 0]], lhs_dilate = [1], rhs_dilate = [1]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x8x9xf32>, tensor<8x8x3xf32>) -> tensor<1x8x7xf32>
  %1 = stablehlo.abs %0 : tensor<1x8x7xf32>
  %2 = stablehlo.convolution(%1, %arg1) dim_numbers = [b, f, 0]x[o, i, 0]->[b, f, 0], window = {stride = [1], pad = [[0, 0]], lhs_dilate = [1], rhs_dilate = [1]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x8x7xf32>, tensor<8x8x3xf32>) -> tensor<1x8x5xf32>
  return %2 : tensor<1x8x5xf32>
}

// -----

// CHECK-LABEL: @few_features
// CHECK-NOT: transpose
func.func @few_features(%arg0: tensor<1x8x9xf32>, %arg1: tensor<2x8x3xf32>) -> (tensor<1x2x7xf32>) {
  %0 = stablehlo.convolution(%arg0, %arg1) dim_numbers = [b, f, 0]x[o, i, 0]->[b, f, 0], window = {stride = [1], pad = [[0, 0]], lhs_dilate = [1], rhs_dilate = [1]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x8x9xf32>, tensor<2x8x3xf32>) -> tensor<1x2x7xf32>
  return %0 : tensor<1x2x7xf32>
}

// -----

// CHECK-LABEL: @shallow
// CHECK-NOT: transpose
func.func @shallow(%arg0: tensor<1x2x9xf32>, %arg1: tensor<8x2x1xf32>) -> (tensor<1x8x9xf32>) {
  %0 = stablehlo.convolution(%arg0, %arg1) dim_numbers = [b, f, 0]x[o, i, 0]->[b, f, 0], window = {stride = [1], pad = [[0, 0]], lhs_dilate = [1], rhs_dilate = [1]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x2x9xf32>, tensor<8x2x1xf32>) -> tensor<1x8x9xf32>
  return %0 : tensor<1x8x9xf32>
}

// -----

// CHECK-LABEL: @end_of_attention
// CHECK-NEXT: dot_general %arg0, %arg1{{.*}} -> tensor<2x3x5xf32>
// CHECK-NEXT: transpose {{.*}} dims = [1, 0, 2]
func.func @end_of_attention(%arg0: tensor<2x3x4xf32>, %arg1: tensor<4x2x5xf32>) -> (tensor<3x2x5xf32>) {
  %0 = stablehlo.dot_general %arg1, %arg0, batching_dims = [1] x [0], contracting_dims = [0] x [2] : (tensor<4x2x5xf32>, tensor<2x3x4xf32>) -> tensor<2x5x3xf32>
  %1 = stablehlo.transpose %0, dims = [2, 0, 1] : (tensor<2x5x3xf32>) -> tensor<3x2x5xf32>
  return %1 : tensor<3x2x5xf32>
}

// -----

// CHECK-LABEL: @last_dimension_stays
// CHECK-NEXT: dot_general %arg0, %arg1
func.func @last_dimension_stays(%arg0: tensor<2x3x4xf32>, %arg1: tensor<2x4x5xf32>) -> (tensor<3x2x5xf32>) {
  %0 = stablehlo.dot_general %arg0, %arg1, batching_dims = [0] x [0], contracting_dims = [2] x [1] : (tensor<2x3x4xf32>, tensor<2x4x5xf32>) -> tensor<2x3x5xf32>
  %1 = stablehlo.transpose %0, dims = [1, 0, 2] : (tensor<2x3x5xf32>) -> tensor<3x2x5xf32>
  return %1 : tensor<3x2x5xf32>
}
