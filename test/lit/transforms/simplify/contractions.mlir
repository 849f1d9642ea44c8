// RUN: hloom-opt --hloom-simplify %s | FileCheck %s

// CHECK-LABEL: func.func @contraction_of_empty(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<0.000000e+00>
// CHECK-NEXT: return %[[V0]]
func.func @contraction_of_empty(%arg0: tensor<2x0xf32>, %arg1: tensor<0x3xf32>) -> tensor<2x3xf32> {
  %0 = stablehlo.dot_general %arg0, %arg1, contracting_dims = [1] x [0] : (tensor<2x0xf32>, tensor<0x3xf32>) -> tensor<2x3xf32>
  return %0 : tensor<2x3xf32>
}

// CHECK-LABEL: func.func @contraction_of_empty__convolution(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<0.000000e+00>
// CHECK-NEXT: return %[[V0]]
func.func @contraction_of_empty__convolution(%arg0: tensor<1x4x0xf32>, %arg1: tensor<2x0x3xf32>) -> tensor<1x3x3xf32> {
  %0 = stablehlo.convolution(%arg0, %arg1) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {stride = [1], pad = [[0, 0]], lhs_dilate = [1], rhs_dilate = [1]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x4x0xf32>, tensor<2x0x3xf32>) -> tensor<1x3x3xf32>
  return %0 : tensor<1x3x3xf32>
}

// CHECK-LABEL: func.func @contraction_of_empty__not_one_term(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.dot_general %arg0, %arg1, contracting_dims = [1] x [0]
// CHECK-NEXT: return %[[V0]]
func.func @contraction_of_empty__not_one_term(%arg0: tensor<2x1xf32>, %arg1: tensor<1x3xf32>) -> tensor<2x3xf32> {
  %0 = stablehlo.dot_general %arg0, %arg1, contracting_dims = [1] x [0] : (tensor<2x1xf32>, tensor<1x3xf32>) -> tensor<2x3xf32>
  return %0 : tensor<2x3xf32>
}

// CHECK-LABEL: func.func @dot_of_transpose(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.dot_general %arg0, %arg1, contracting_dims = [0] x [0]
// CHECK-NEXT: return %[[V0]]
func.func @dot_of_transpose(%arg0: tensor<3x2xi32>, %arg1: tensor<3x4xi32>) -> tensor<2x4xi32> {
  %0 = stablehlo.transpose %arg0, dims = [1, 0] : (tensor<3x2xi32>) -> tensor<2x3xi32>
  %1 = stablehlo.dot_general %0, %arg1, contracting_dims = [1] x [0] : (tensor<2x3xi32>, tensor<3x4xi32>) -> tensor<2x4xi32>
  return %1 : tensor<2x4xi32>
}

// CHECK-LABEL: func.func @dot_of_transpose__not_updated_in_place(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.transpose %arg0, dims = [1, 0]
// CHECK-NEXT: %[[V1:.+]] = stablehlo.constant dense<7>
// CHECK-NEXT: %[[V2:.+]] = stablehlo.constant dense<0>
// CHECK-NEXT: %[[V3:.+]] = stablehlo.dynamic_update_slice %arg0, %[[V1]], %[[V2]], %[[V2]]
// CHECK-NEXT: %[[V4:.+]] = stablehlo.dot_general %[[V0]], %arg1, contracting_dims = [1] x [0]
// CHECK-NEXT: return %[[V4]], %[[V3]]
func.func @dot_of_transpose__not_updated_in_place(%arg0: tensor<3x2xi32>, %arg1: tensor<3x4xi32>) -> (tensor<2x4xi32>, tensor<3x2xi32>) {
  %0 = stablehlo.transpose %arg0, dims = [1, 0] : (tensor<3x2xi32>) -> tensor<2x3xi32>
  %c = stablehlo.constant dense<7> : tensor<1x1xi32>
  %c_0 = stablehlo.constant dense<0> : tensor<i32>
  %1 = stablehlo.dynamic_update_slice %arg0, %c, %c_0, %c_0 : (tensor<3x2xi32>, tensor<1x1xi32>, tensor<i32>, tensor<i32>) -> tensor<3x2xi32>
  %2 = stablehlo.dot_general %0, %arg1, contracting_dims = [1] x [0] : (tensor<2x3xi32>, tensor<3x4xi32>) -> tensor<2x4xi32>
  return %2, %1 : tensor<2x4xi32>, tensor<3x2xi32>
}

// CHECK-LABEL: func.func @dot_of_transpose__batched(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.dot_general %arg0, %arg1, batching_dims = [0, 2] x [1, 0], contracting_dims = [3] x [3]
// CHECK-NEXT: return %[[V0]]
func.func @dot_of_transpose__batched(%arg0: tensor<2x4x3x5xi32>, %arg1: tensor<3x2x2x5xi32>) -> tensor<2x3x4x2xi32> {
  %0 = stablehlo.transpose %arg0, dims = [0, 2, 1, 3] : (tensor<2x4x3x5xi32>) -> tensor<2x3x4x5xi32>
  %1 = stablehlo.transpose %arg1, dims = [1, 0, 3, 2] : (tensor<3x2x2x5xi32>) -> tensor<2x3x5x2xi32>
  %2 = stablehlo.dot_general %0, %1, batching_dims = [0, 1] x [0, 1], contracting_dims = [3] x [2] : (tensor<2x3x4x5xi32>, tensor<2x3x5x2xi32>) -> tensor<2x3x4x2xi32>
  return %2 : tensor<2x3x4x2xi32>
}

// CHECK-LABEL: func.func @dot_of_transpose__not_reordered_result(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.transpose %arg0, dims = [1, 0, 2]
// CHECK-NEXT: %[[V1:.+]] = stablehlo.dot_general %[[V0]], %arg1, contracting_dims = [2] x [0]
// CHECK-NEXT: return %[[V1]]
func.func @dot_of_transpose__not_reordered_result(%arg0: tensor<2x3x4xi32>, %arg1: tensor<4x2xi32>) -> tensor<3x2x2xi32> {
  %0 = stablehlo.transpose %arg0, dims = [1, 0, 2] : (tensor<2x3x4xi32>) -> tensor<3x2x4xi32>
  %1 = stablehlo.dot_general %0, %arg1, contracting_dims = [2] x [0] : (tensor<3x2x4xi32>, tensor<4x2xi32>) -> tensor<3x2x2xi32>
  return %1 : tensor<3x2x2xi32>
}

// CHECK-LABEL: func.func @transpose_of_dot(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.dot_general %arg1, %arg0, contracting_dims = [0] x [1]
// CHECK-NEXT: return %[[V0]]
func.func @transpose_of_dot(%arg0: tensor<2x3xi32>, %arg1: tensor<3x4xi32>) -> tensor<4x2xi32> {
  %0 = stablehlo.dot_general %arg0, %arg1, contracting_dims = [1] x [0] : (tensor<2x3xi32>, tensor<3x4xi32>) -> tensor<2x4xi32>
  %1 = stablehlo.transpose %0, dims = [1, 0] : (tensor<2x4xi32>) -> tensor<4x2xi32>
  return %1 : tensor<4x2xi32>
}

// CHECK-LABEL: func.func @transpose_of_dot__not_updated_in_place(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.dot_general %arg0, %arg1, contracting_dims = [1] x [0]
// CHECK-NEXT: %[[V1:.+]] = stablehlo.constant dense<7>
// CHECK-NEXT: %[[V2:.+]] = stablehlo.constant dense<0>
// CHECK-NEXT: %[[V3:.+]] = stablehlo.dynamic_update_slice %arg0, %[[V1]], %[[V2]], %[[V2]]
// CHECK-NEXT: %[[V4:.+]] = stablehlo.transpose %[[V0]], dims = [1, 0]
// CHECK-NEXT: return %[[V4]], %[[V3]]
func.func @transpose_of_dot__not_updated_in_place(%arg0: tensor<2x3xi32>, %arg1: tensor<3x4xi32>) -> (tensor<4x2xi32>, tensor<2x3xi32>) {
  %0 = stablehlo.dot_general %arg0, %arg1, contracting_dims = [1] x [0] : (tensor<2x3xi32>, tensor<3x4xi32>) -> tensor<2x4xi32>
  %c = stablehlo.constant dense<7> : tensor<1x1xi32>
  %c_0 = stablehlo.constant dense<0> : tensor<i32>
  %1 = stablehlo.dynamic_update_slice %arg0, %c, %c_0, %c_0 : (tensor<2x3xi32>, tensor<1x1xi32>, tensor<i32>, tensor<i32>) -> tensor<2x3xi32>
  %2 = stablehlo.transpose %0, dims = [1, 0] : (tensor<2x4xi32>) -> tensor<4x2xi32>
  return %2, %1 : tensor<4x2xi32>, tensor<2x3xi32>
}

// CHECK-LABEL: func.func @transpose_of_dot__batched(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.dot_general %arg1, %arg0, batching_dims = [1, 0] x [1, 0], contracting_dims = [2] x [3]
// CHECK-NEXT: return %[[V0]]
func.func @transpose_of_dot__batched(%arg0: tensor<2x3x4x5xi32>, %arg1: tensor<2x3x5x2xi32>) -> tensor<3x2x2x4xi32> {
  %0 = stablehlo.dot_general %arg0, %arg1, batching_dims = [0, 1] x [0, 1], contracting_dims = [3] x [2] : (tensor<2x3x4x5xi32>, tensor<2x3x5x2xi32>) -> tensor<2x3x4x2xi32>
  %1 = stablehlo.transpose %0, dims = [1, 0, 3, 2] : (tensor<2x3x4x2xi32>) -> tensor<3x2x2x4xi32>
  return %1 : tensor<3x2x2x4xi32>
}

// CHECK-LABEL: func.func @transpose_of_dot__not_interleaved(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.dot_general %arg0, %arg1, batching_dims = [0, 1] x [0, 1], contracting_dims = [3] x [2]
// CHECK-NEXT: %[[V1:.+]] = stablehlo.transpose %[[V0]], dims = [0, 2, 1, 3]
// CHECK-NEXT: return %[[V1]]
func.func @transpose_of_dot__not_interleaved(%arg0: tensor<2x3x4x5xi32>, %arg1: tensor<2x3x5x2xi32>) -> tensor<2x4x3x2xi32> {
  %0 = stablehlo.dot_general %arg0, %arg1, batching_dims = [0, 1] x [0, 1], contracting_dims = [3] x [2] : (tensor<2x3x4x5xi32>, tensor<2x3x5x2xi32>) -> tensor<2x3x4x2xi32>
  %1 = stablehlo.transpose %0, dims = [0, 2, 1, 3] : (tensor<2x3x4x2xi32>) -> tensor<2x4x3x2xi32>
  return %1 : tensor<2x4x3x2xi32>
}

// CHECK-LABEL: func.func @transpose_of_dot__not_shared(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.dot_general %arg0, %arg1, contracting_dims = [1] x [0]
// CHECK-NEXT: %[[V1:.+]] = stablehlo.transpose %[[V0]], dims = [1, 0]
// CHECK-NEXT: return %[[V1]], %[[V0]]
func.func @transpose_of_dot__not_shared(%arg0: tensor<2x3xi32>, %arg1: tensor<3x4xi32>) -> (tensor<4x2xi32>, tensor<2x4xi32>) {
  %0 = stablehlo.dot_general %arg0, %arg1, contracting_dims = [1] x [0] : (tensor<2x3xi32>, tensor<3x4xi32>) -> tensor<2x4xi32>
  %1 = stablehlo.transpose %0, dims = [1, 0] : (tensor<2x4xi32>) -> tensor<4x2xi32>
  return %1, %0 : tensor<4x2xi32>, tensor<2x4xi32>
}

// CHECK-LABEL: func.func @convolution_of_transpose(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.convolution(%arg0, %arg1) dim_numbers = [f, b, 0]x[0, i, o]->[b, 0, f], window = {stride = [1], pad = {{\[\[}}0, 0]], lhs_dilate = [1], rhs_dilate = [1]}
// CHECK-NEXT: return %[[V0]]
func.func @convolution_of_transpose(%arg0: tensor<3x2x5xi32>, %arg1: tensor<2x3x4xi32>) -> tensor<2x4x4xi32> {
  %0 = stablehlo.transpose %arg0, dims = [1, 2, 0] : (tensor<3x2x5xi32>) -> tensor<2x5x3xi32>
  %1 = stablehlo.convolution(%0, %arg1) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {stride = [1], pad = [[0, 0]], lhs_dilate = [1], rhs_dilate = [1]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<2x5x3xi32>, tensor<2x3x4xi32>) -> tensor<2x4x4xi32>
  return %1 : tensor<2x4x4xi32>
}

// CHECK-LABEL: func.func @convolution_of_transpose__not_updated_in_place(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.transpose %arg0, dims = [1, 2, 0]
// CHECK-NEXT: %[[V1:.+]] = stablehlo.constant dense<7>
// CHECK-NEXT: %[[V2:.+]] = stablehlo.constant dense<0>
// CHECK-NEXT: %[[V3:.+]] = stablehlo.dynamic_update_slice %arg0, %[[V1]], %[[V2]], %[[V2]], %[[V2]]
// CHECK-NEXT: %[[V4:.+]] = stablehlo.convolution(%[[V0]], %arg1) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {stride = [1], pad = {{\[\[}}0, 0]], lhs_dilate = [1], rhs_dilate = [1]}
// CHECK-NEXT: return %[[V4]], %[[V3]]
func.func @convolution_of_transpose__not_updated_in_place(%arg0: tensor<3x2x5xi32>, %arg1: tensor<2x3x4xi32>) -> (tensor<2x4x4xi32>, tensor<3x2x5xi32>) {
  %0 = stablehlo.transpose %arg0, dims = [1, 2, 0] : (tensor<3x2x5xi32>) -> tensor<2x5x3xi32>
  %c = stablehlo.constant dense<7> : tensor<1x1x1xi32>
  %c_0 = stablehlo.constant dense<0> : tensor<i32>
  %1 = stablehlo.dynamic_update_slice %arg0, %c, %c_0, %c_0, %c_0 : (tensor<3x2x5xi32>, tensor<1x1x1xi32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<3x2x5xi32>
  %2 = stablehlo.convolution(%0, %arg1) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {stride = [1], pad = [[0, 0]], lhs_dilate = [1], rhs_dilate = [1]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<2x5x3xi32>, tensor<2x3x4xi32>) -> tensor<2x4x4xi32>
  return %2, %1 : tensor<2x4x4xi32>, tensor<3x2x5xi32>
}

// CHECK-LABEL: func.func @convolution_of_transpose__kernel(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.convolution(%arg0, %arg1) dim_numbers = [b, 0, f]x[o, 0, i]->[b, 0, f], window = {stride = [1], pad = {{\[\[}}0, 0]], lhs_dilate = [1], rhs_dilate = [1]}
// CHECK-NEXT: return %[[V0]]
func.func @convolution_of_transpose__kernel(%arg0: tensor<2x5x3xi32>, %arg1: tensor<4x2x3xi32>) -> tensor<2x4x4xi32> {
  %0 = stablehlo.transpose %arg1, dims = [1, 2, 0] : (tensor<4x2x3xi32>) -> tensor<2x3x4xi32>
  %1 = stablehlo.convolution(%arg0, %0) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {stride = [1], pad = [[0, 0]], lhs_dilate = [1], rhs_dilate = [1]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<2x5x3xi32>, tensor<2x3x4xi32>) -> tensor<2x4x4xi32>
  return %1 : tensor<2x4x4xi32>
}

// CHECK-LABEL: func.func @transpose_of_convolution(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.convolution(%arg0, %arg1) dim_numbers = [b, 0, f]x[0, i, o]->[0, f, b], window = {stride = [1], pad = {{\[\[}}0, 0]], lhs_dilate = [1], rhs_dilate = [1]}
// CHECK-NEXT: return %[[V0]]
func.func @transpose_of_convolution(%arg0: tensor<2x6x3xi32>, %arg1: tensor<2x3x4xi32>) -> tensor<5x4x2xi32> {
  %0 = stablehlo.convolution(%arg0, %arg1) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {stride = [1], pad = [[0, 0]], lhs_dilate = [1], rhs_dilate = [1]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<2x6x3xi32>, tensor<2x3x4xi32>) -> tensor<2x5x4xi32>
  %1 = stablehlo.transpose %0, dims = [1, 2, 0] : (tensor<2x5x4xi32>) -> tensor<5x4x2xi32>
  return %1 : tensor<5x4x2xi32>
}

// CHECK-LABEL: func.func @transpose_of_convolution__not_updated_in_place(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.convolution(%arg0, %arg1) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {stride = [1], pad = {{\[\[}}0, 0]], lhs_dilate = [1], rhs_dilate = [1]}
// CHECK-NEXT: %[[V1:.+]] = stablehlo.constant dense<7>
// CHECK-NEXT: %[[V2:.+]] = stablehlo.constant dense<0>
// CHECK-NEXT: %[[V3:.+]] = stablehlo.dynamic_update_slice %arg0, %[[V1]], %[[V2]], %[[V2]], %[[V2]]
// CHECK-NEXT: %[[V4:.+]] = stablehlo.transpose %[[V0]], dims = [1, 2, 0]
// CHECK-NEXT: return %[[V4]], %[[V3]]
func.func @transpose_of_convolution__not_updated_in_place(%arg0: tensor<2x6x3xi32>, %arg1: tensor<2x3x4xi32>) -> (tensor<5x4x2xi32>, tensor<2x6x3xi32>) {
  %0 = stablehlo.convolution(%arg0, %arg1) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {stride = [1], pad = [[0, 0]], lhs_dilate = [1], rhs_dilate = [1]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<2x6x3xi32>, tensor<2x3x4xi32>) -> tensor<2x5x4xi32>
  %c = stablehlo.constant dense<7> : tensor<1x1x1xi32>
  %c_0 = stablehlo.constant dense<0> : tensor<i32>
  %1 = stablehlo.dynamic_update_slice %arg0, %c, %c_0, %c_0, %c_0 : (tensor<2x6x3xi32>, tensor<1x1x1xi32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<2x6x3xi32>
  %2 = stablehlo.transpose %0, dims = [1, 2, 0] : (tensor<2x5x4xi32>) -> tensor<5x4x2xi32>
  return %2, %1 : tensor<5x4x2xi32>, tensor<2x6x3xi32>
}

// CHECK-LABEL: func.func @transpose_of_convolution__not_shared(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.convolution(%arg0, %arg1) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {stride = [1], pad = {{\[\[}}0, 0]], lhs_dilate = [1], rhs_dilate = [1]}
// CHECK-NEXT: %[[V1:.+]] = stablehlo.transpose %[[V0]], dims = [1, 2, 0]
// CHECK-NEXT: return %[[V1]], %[[V0]]
func.func @transpose_of_convolution__not_shared(%arg0: tensor<2x6x3xi32>, %arg1: tensor<2x3x4xi32>) -> (tensor<5x4x2xi32>, tensor<2x5x4xi32>) {
  %0 = stablehlo.convolution(%arg0, %arg1) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {stride = [1], pad = [[0, 0]], lhs_dilate = [1], rhs_dilate = [1]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<2x6x3xi32>, tensor<2x3x4xi32>) -> tensor<2x5x4xi32>
  %1 = stablehlo.transpose %0, dims = [1, 2, 0] : (tensor<2x5x4xi32>) -> tensor<5x4x2xi32>
  return %1, %0 : tensor<5x4x2xi32>, tensor<2x5x4xi32>
}

// CHECK-LABEL: func.func @convolution_of_pad(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.convolution(%arg0, %arg1) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {stride = [1], pad = {{\[\[}}2, 2]], lhs_dilate = [1], rhs_dilate = [1]}
// CHECK-NEXT: return %[[V0]]
func.func @convolution_of_pad(%arg0: tensor<2x4x3xi32>, %arg1: tensor<2x3x2xi32>) -> tensor<2x7x2xi32> {
  %c = stablehlo.constant dense<0> : tensor<i32>
  %0 = stablehlo.pad %arg0, %c, low = [0, 1, 0], high = [0, 2, 0], interior = [0, 0, 0] : (tensor<2x4x3xi32>, tensor<i32>) -> tensor<2x7x3xi32>
  %1 = stablehlo.convolution(%0, %arg1) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {stride = [1], pad = [[1, 0]], lhs_dilate = [1], rhs_dilate = [1]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<2x7x3xi32>, tensor<2x3x2xi32>) -> tensor<2x7x2xi32>
  return %1 : tensor<2x7x2xi32>
}

// CHECK-LABEL: func.func @convolution_of_pad__not_updated_in_place(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<0>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.pad %arg0, %[[V0]], low = [0, 1, 0], high = [0, 2, 0], interior = [0, 0, 0]
// CHECK-NEXT: %[[V2:.+]] = stablehlo.constant dense<7>
// CHECK-NEXT: %[[V3:.+]] = stablehlo.dynamic_update_slice %arg0, %[[V2]], %[[V0]], %[[V0]], %[[V0]]
// CHECK-NEXT: %[[V4:.+]] = stablehlo.convolution(%[[V1]], %arg1) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {stride = [1], pad = {{\[\[}}1, 0]], lhs_dilate = [1], rhs_dilate = [1]}
// CHECK-NEXT: return %[[V4]], %[[V3]]
func.func @convolution_of_pad__not_updated_in_place(%arg0: tensor<2x4x3xi32>, %arg1: tensor<2x3x2xi32>) -> (tensor<2x7x2xi32>, tensor<2x4x3xi32>) {
  %c = stablehlo.constant dense<0> : tensor<i32>
  %0 = stablehlo.pad %arg0, %c, low = [0, 1, 0], high = [0, 2, 0], interior = [0, 0, 0] : (tensor<2x4x3xi32>, tensor<i32>) -> tensor<2x7x3xi32>
  %c_0 = stablehlo.constant dense<7> : tensor<1x1x1xi32>
  %c_1 = stablehlo.constant dense<0> : tensor<i32>
  %1 = stablehlo.dynamic_update_slice %arg0, %c_0, %c_1, %c_1, %c_1 : (tensor<2x4x3xi32>, tensor<1x1x1xi32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<2x4x3xi32>
  %2 = stablehlo.convolution(%0, %arg1) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {stride = [1], pad = [[1, 0]], lhs_dilate = [1], rhs_dilate = [1]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<2x7x3xi32>, tensor<2x3x2xi32>) -> tensor<2x7x2xi32>
  return %2, %1 : tensor<2x7x2xi32>, tensor<2x4x3xi32>
}

// CHECK-LABEL: func.func @convolution_of_pad__dilated(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.convolution(%arg0, %arg1) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {stride = [1], pad = {{\[\[}}2, 3]], lhs_dilate = [4], rhs_dilate = [1]}
// CHECK-NEXT: return %[[V0]]
func.func @convolution_of_pad__dilated(%arg0: tensor<1x3x2xi32>, %arg1: tensor<3x2x2xi32>) -> tensor<1x12x2xi32> {
  %c = stablehlo.constant dense<0> : tensor<i32>
  %0 = stablehlo.pad %arg0, %c, low = [0, 1, 0], high = [0, 1, 0], interior = [0, 1, 0] : (tensor<1x3x2xi32>, tensor<i32>) -> tensor<1x7x2xi32>
  %1 = stablehlo.convolution(%0, %arg1) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {stride = [1], pad = [[0, 1]], lhs_dilate = [2], rhs_dilate = [1]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x7x2xi32>, tensor<3x2x2xi32>) -> tensor<1x12x2xi32>
  return %1 : tensor<1x12x2xi32>
}

// CHECK-LABEL: func.func @convolution_of_pad__one_term(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.convolution(%arg0, %arg1) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {stride = [1], pad = {{\[\[}}1, 2]], lhs_dilate = [1], rhs_dilate = [1]}
// CHECK-NEXT: return %[[V0]]
func.func @convolution_of_pad__one_term(%arg0: tensor<1x3x1xf32>, %arg1: tensor<1x1x2xf32>) -> tensor<1x6x2xf32> {
  %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
  %0 = stablehlo.pad %arg0, %cst, low = [0, 1, 0], high = [0, 2, 0], interior = [0, 0, 0] : (tensor<1x3x1xf32>, tensor<f32>) -> tensor<1x6x1xf32>
  %1 = stablehlo.convolution(%0, %arg1) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {stride = [1], pad = [[0, 0]], lhs_dilate = [1], rhs_dilate = [1]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x6x1xf32>, tensor<1x1x2xf32>) -> tensor<1x6x2xf32>
  return %1 : tensor<1x6x2xf32>
}

// CHECK-LABEL: func.func @convolution_of_pad__not_other_value(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<1>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.pad %arg0, %[[V0]], low = [0, 1, 0], high = [0, 2, 0], interior = [0, 0, 0]
// CHECK-NEXT: %[[V2:.+]] = stablehlo.convolution(%[[V1]], %arg1) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {stride = [1], pad = {{\[\[}}0, 0]], lhs_dilate = [1], rhs_dilate = [1]}
// CHECK-NEXT: return %[[V2]]
func.func @convolution_of_pad__not_other_value(%arg0: tensor<1x4x2xi32>, %arg1: tensor<2x2x2xi32>) -> tensor<1x6x2xi32> {
  %c = stablehlo.constant dense<1> : tensor<i32>
  %0 = stablehlo.pad %arg0, %c, low = [0, 1, 0], high = [0, 2, 0], interior = [0, 0, 0] : (tensor<1x4x2xi32>, tensor<i32>) -> tensor<1x7x2xi32>
  %1 = stablehlo.convolution(%0, %arg1) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {stride = [1], pad = [[0, 0]], lhs_dilate = [1], rhs_dilate = [1]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x7x2xi32>, tensor<2x2x2xi32>) -> tensor<1x6x2xi32>
  return %1 : tensor<1x6x2xi32>
}

// CHECK-LABEL: func.func @convolution_of_pad__not_cropped(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<0>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.pad %arg0, %[[V0]], low = [0, -1, 0], high = [0, 2, 0], interior = [0, 0, 0]
// CHECK-NEXT: %[[V2:.+]] = stablehlo.convolution(%[[V1]], %arg1) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {stride = [1], pad = {{\[\[}}1, 0]], lhs_dilate = [1], rhs_dilate = [1]}
// CHECK-NEXT: return %[[V2]]
func.func @convolution_of_pad__not_cropped(%arg0: tensor<1x4x2xi32>, %arg1: tensor<2x2x2xi32>) -> tensor<1x5x2xi32> {
  %c = stablehlo.constant dense<0> : tensor<i32>
  %0 = stablehlo.pad %arg0, %c, low = [0, -1, 0], high = [0, 2, 0], interior = [0, 0, 0] : (tensor<1x4x2xi32>, tensor<i32>) -> tensor<1x5x2xi32>
  %1 = stablehlo.convolution(%0, %arg1) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {stride = [1], pad = [[1, 0]], lhs_dilate = [1], rhs_dilate = [1]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x5x2xi32>, tensor<2x2x2xi32>) -> tensor<1x5x2xi32>
  return %1 : tensor<1x5x2xi32>
}

// CHECK-LABEL: func.func @convolution_of_pad__not_cropping_window(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<0>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.pad %arg0, %[[V0]], low = [0, 1, 0], high = [0, 2, 0], interior = [0, 0, 0]
// CHECK-NEXT: %[[V2:.+]] = stablehlo.convolution(%[[V1]], %arg1) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {stride = [1], pad = {{\[\[}}-1, 0]], lhs_dilate = [1], rhs_dilate = [1]}
// CHECK-NEXT: return %[[V2]]
func.func @convolution_of_pad__not_cropping_window(%arg0: tensor<1x4x2xi32>, %arg1: tensor<2x2x2xi32>) -> tensor<1x5x2xi32> {
  %c = stablehlo.constant dense<0> : tensor<i32>
  %0 = stablehlo.pad %arg0, %c, low = [0, 1, 0], high = [0, 2, 0], interior = [0, 0, 0] : (tensor<1x4x2xi32>, tensor<i32>) -> tensor<1x7x2xi32>
  %1 = stablehlo.convolution(%0, %arg1) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {stride = [1], pad = [[-1, 0]], lhs_dilate = [1], rhs_dilate = [1]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x7x2xi32>, tensor<2x2x2xi32>) -> tensor<1x5x2xi32>
  return %1 : tensor<1x5x2xi32>
}

// CHECK-LABEL: func.func @convolution_of_pad__not_feature(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<0>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.pad %arg0, %[[V0]], low = [0, 0, 1], high = [0, 0, 0], interior = [0, 0, 0]
// CHECK-NEXT: %[[V2:.+]] = stablehlo.convolution(%[[V1]], %arg1) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {stride = [1], pad = {{\[\[}}0, 0]], lhs_dilate = [1], rhs_dilate = [1]}
// CHECK-NEXT: return %[[V2]]
func.func @convolution_of_pad__not_feature(%arg0: tensor<1x4x1xi32>, %arg1: tensor<2x2x2xi32>) -> tensor<1x3x2xi32> {
  %c = stablehlo.constant dense<0> : tensor<i32>
  %0 = stablehlo.pad %arg0, %c, low = [0, 0, 1], high = [0, 0, 0], interior = [0, 0, 0] : (tensor<1x4x1xi32>, tensor<i32>) -> tensor<1x4x2xi32>
  %1 = stablehlo.convolution(%0, %arg1) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {stride = [1], pad = [[0, 0]], lhs_dilate = [1], rhs_dilate = [1]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x4x2xi32>, tensor<2x2x2xi32>) -> tensor<1x3x2xi32>
  return %1 : tensor<1x3x2xi32>
}

// CHECK-LABEL: func.func @dot_of_merged_batches(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.reshape %arg1 : (tensor<6x4x2xf32>) -> tensor<2x3x4x2xf32>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.dot_general %arg0, %[[V0]], batching_dims = [0, 2] x [0, 1], contracting_dims = [3] x [2]
// CHECK-NEXT: %[[V2:.+]] = stablehlo.reshape %[[V1]] : (tensor<2x3x5x2xf32>) -> tensor<6x5x2xf32>
// CHECK-NEXT: return %[[V2]]
func.func @dot_of_merged_batches(%x: tensor<2x5x3x4xf32>, %y: tensor<6x4x2xf32>) -> tensor<6x5x2xf32> {
  %heads = stablehlo.transpose %x, dims = [0, 2, 1, 3] : (tensor<2x5x3x4xf32>) -> tensor<2x3x5x4xf32>
  %merged = stablehlo.reshape %heads : (tensor<2x3x5x4xf32>) -> tensor<6x5x4xf32>
  %dot = stablehlo.dot_general %merged, %y, batching_dims = [0] x [0], contracting_dims = [2] x [1]
      : (tensor<6x5x4xf32>, tensor<6x4x2xf32>) -> tensor<6x5x2xf32>
  return %dot : tensor<6x5x2xf32>
}

// CHECK-LABEL: func.func @dot_of_merged_batches__rhs(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.reshape %arg1 : (tensor<3x2x4xf32>) -> tensor<1x3x2x4xf32>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.dot_general %[[V0]], %arg0, batching_dims = [0, 1] x [0, 2], contracting_dims = [3] x [3]
// CHECK-NEXT: %[[V2:.+]] = stablehlo.reshape %[[V1]] : (tensor<1x3x2x5xf32>) -> tensor<3x2x5xf32>
// CHECK-NEXT: return %[[V2]]
func.func @dot_of_merged_batches__rhs(%x: tensor<1x5x3x4xf32>, %y: tensor<3x2x4xf32>) -> tensor<3x2x5xf32> {
  %heads = stablehlo.transpose %x, dims = [0, 2, 3, 1] : (tensor<1x5x3x4xf32>) -> tensor<1x3x4x5xf32>
  %merged = stablehlo.reshape %heads : (tensor<1x3x4x5xf32>) -> tensor<3x4x5xf32>
  %dot = stablehlo.dot_general %y, %merged, batching_dims = [0] x [0], contracting_dims = [2] x [1]
      : (tensor<3x2x4xf32>, tensor<3x4x5xf32>) -> tensor<3x2x5xf32>
  return %dot : tensor<3x2x5xf32>
}

// CHECK-LABEL: func.func @dot_of_merged_batches__not_other_dimensions(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.transpose %arg0, dims = [0, 2, 1, 3]
// CHECK-NEXT: %[[V1:.+]] = stablehlo.reshape %[[V0]] : (tensor<2x3x5x4xf32>) -> tensor<2x15x4xf32>
// CHECK-NEXT: %[[V2:.+]] = stablehlo.dot_general %[[V1]], %arg1, batching_dims = [0] x [0], contracting_dims = [2] x [1]
// CHECK-NEXT: return %[[V2]]
func.func @dot_of_merged_batches__not_other_dimensions(%x: tensor<2x5x3x4xf32>, %y: tensor<2x4x2xf32>) -> tensor<2x15x2xf32> {
  %heads = stablehlo.transpose %x, dims = [0, 2, 1, 3] : (tensor<2x5x3x4xf32>) -> tensor<2x3x5x4xf32>
  %merged = stablehlo.reshape %heads : (tensor<2x3x5x4xf32>) -> tensor<2x15x4xf32>
  %dot = stablehlo.dot_general %merged, %y, batching_dims = [0] x [0], contracting_dims = [2] x [1]
      : (tensor<2x15x4xf32>, tensor<2x4x2xf32>) -> tensor<2x15x2xf32>
  return %dot : tensor<2x15x2xf32>
}

// CHECK-LABEL: func.func @dot_of_merged_batches__not_without_batches(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.transpose %arg0, dims = [0, 2, 1, 3]
// CHECK-NEXT: %[[V1:.+]] = stablehlo.reshape %[[V0]] : (tensor<2x3x5x4xf32>) -> tensor<6x5x4xf32>
// CHECK-NEXT: %[[V2:.+]] = stablehlo.dot_general %[[V1]], %arg1, contracting_dims = [2] x [0]
// CHECK-NEXT: return %[[V2]]
func.func @dot_of_merged_batches__not_without_batches(%x: tensor<2x5x3x4xf32>, %y: tensor<4x2xf32>) -> tensor<6x5x2xf32> {
  %heads = stablehlo.transpose %x, dims = [0, 2, 1, 3] : (tensor<2x5x3x4xf32>) -> tensor<2x3x5x4xf32>
  %merged = stablehlo.reshape %heads : (tensor<2x3x5x4xf32>) -> tensor<6x5x4xf32>
  %dot = stablehlo.dot_general %merged, %y, contracting_dims = [2] x [0]
      : (tensor<6x5x4xf32>, tensor<4x2xf32>) -> tensor<6x5x2xf32>
  return %dot : tensor<6x5x2xf32>
}

// CHECK-LABEL: func.func @dot_of_merged_batches__not_reordered(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.transpose %arg0, dims = [0, 2, 3, 1, 4]
// CHECK-NEXT: %[[V1:.+]] = stablehlo.reshape %[[V0]] : (tensor<2x3x2x5x4xf32>) -> tensor<6x2x5x4xf32>
// CHECK-NEXT: %[[V2:.+]] = stablehlo.dot_general %[[V1]], %arg1, batching_dims = [0] x [0], contracting_dims = [3] x [1]
// CHECK-NEXT: return %[[V2]]
func.func @dot_of_merged_batches__not_reordered(%x: tensor<2x5x3x2x4xf32>, %y: tensor<6x4x2xf32>) -> tensor<6x2x5x2xf32> {
  %heads = stablehlo.transpose %x, dims = [0, 2, 3, 1, 4] : (tensor<2x5x3x2x4xf32>) -> tensor<2x3x2x5x4xf32>
  %merged = stablehlo.reshape %heads : (tensor<2x3x2x5x4xf32>) -> tensor<6x2x5x4xf32>
  %dot = stablehlo.dot_general %merged, %y, batching_dims = [0] x [0], contracting_dims = [3] x [1]
      : (tensor<6x2x5x4xf32>, tensor<6x4x2xf32>) -> tensor<6x2x5x2xf32>
  return %dot : tensor<6x2x5x2xf32>
}
