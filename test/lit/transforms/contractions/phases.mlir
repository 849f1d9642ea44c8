// RUN: hloom-opt --hloom-split-phases --split-input-file %s | filecheck %s

// CHECK-LABEL: @equal_phases
// CHECK: convolution{{.*}}lhs_dilate = [1]{{.*}}tensor<2x3x10xf32>)
// CHECK-NOT: convolution
func.func @equal_phases(%arg0: tensor<1x3x9xf32>, %arg1: tensor<5x3x4xf32>) -> (tensor<1x5x16xf32>) {
  %0 = stablehlo.convolution(%arg0, %arg1) dim_numbers = [b, f, 0]x[o, i, 0]->[b, f, 0], window = {stride = [1], pad = [[1, 1]], lhs_dilate = [2], rhs_dilate = [1]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x3x9xf32>, tensor<5x3x4xf32>) -> tensor<1x5x16xf32>
  return %0 : tensor<1x5x16xf32>
}

// -----

// CHECK-LABEL: @unequal_phases
// CHECK: convolution{{.*}}tensor<2x3x5xf32>)
// CHECK: convolution{{.*}}tensor<1x3x5xf32>)
// CHECK: concatenate
func.func @unequal_phases(%arg0: tensor<1x3x9xf32>, %arg1: tensor<5x3x3xf32>) -> (tensor<1x5x17xf32>) {
  %0 = stablehlo.convolution(%arg0, %arg1) dim_numbers = [b, f, 0]x[o, i, 0]->[b, f, 0], window = {stride = [1], pad = [[1, 1]], lhs_dilate = [2], rhs_dilate = [1]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x3x9xf32>, tensor<5x3x3xf32>) -> tensor<1x5x17xf32>
  return %0 : tensor<1x5x17xf32>
}

// -----

// CHECK-LABEL: @strided
// CHECK-NEXT: lhs_dilate = [2]
func.func @strided(%arg0: tensor<1x3x9xf32>, %arg1: tensor<5x3x3xf32>) -> (tensor<1x5x6xf32>) {
  %0 = stablehlo.convolution(%arg0, %arg1) dim_numbers = [b, f, 0]x[o, i, 0]->[b, f, 0], window = {stride = [3], pad = [[1, 1]], lhs_dilate = [2], rhs_dilate = [1]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x3x9xf32>, tensor<5x3x3xf32>) -> tensor<1x5x6xf32>
  return %0 : tensor<1x5x6xf32>
}

// -----

// CHECK-LABEL: @grouped
// CHECK-NEXT: lhs_dilate = [2]
func.func @grouped(%arg0: tensor<1x3x9xf32>, %arg1: tensor<6x1x3xf32>) -> (tensor<1x6x17xf32>) {
  %0 = stablehlo.convolution(%arg0, %arg1) dim_numbers = [b, f, 0]x[o, i, 0]->[b, f, 0], window = {stride = [1], pad = [[1, 1]], lhs_dilate = [2], rhs_dilate = [1]} {batch_group_count = 1 : i64, feature_group_count = 3 : i64} : (tensor<1x3x9xf32>, tensor<6x1x3xf32>) -> tensor<1x6x17xf32>
  return %0 : tensor<1x6x17xf32>
}
