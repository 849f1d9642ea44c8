// RUN: hloom-opt --hloom-simplify %s | FileCheck %s

// CHECK-LABEL: func.func @slice_of_slice(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.slice %arg0 [5:18:6]
// CHECK-NEXT: return %[[V0]]
func.func @slice_of_slice(%arg0: tensor<20xf32>) -> tensor<3xf32> {
  %0 = stablehlo.slice %arg0 [1:20:2] : (tensor<20xf32>) -> tensor<10xf32>
  %1 = stablehlo.slice %0 [2:9:3] : (tensor<10xf32>) -> tensor<3xf32>
  return %1 : tensor<3xf32>
}

// CHECK-LABEL: func.func @slice_of_slice__not_updated_in_place(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.slice %arg0 [1:20:2]
// CHECK-NEXT: %[[V1:.+]] = stablehlo.constant dense<7.000000e+00>
// CHECK-NEXT: %[[V2:.+]] = stablehlo.constant dense<0>
// CHECK-NEXT: %[[V3:.+]] = stablehlo.dynamic_update_slice %arg0, %[[V1]], %[[V2]]
// CHECK-NEXT: %[[V4:.+]] = stablehlo.slice %[[V0]] [2:9:3]
// CHECK-NEXT: return %[[V4]], %[[V3]]
func.func @slice_of_slice__not_updated_in_place(%arg0: tensor<20xf32>) -> (tensor<3xf32>, tensor<20xf32>) {
  %0 = stablehlo.slice %arg0 [1:20:2] : (tensor<20xf32>) -> tensor<10xf32>
  %cst = stablehlo.constant dense<7.000000e+00> : tensor<1xf32>
  %c = stablehlo.constant dense<0> : tensor<i32>
  %1 = stablehlo.dynamic_update_slice %arg0, %cst, %c : (tensor<20xf32>, tensor<1xf32>, tensor<i32>) -> tensor<20xf32>
  %2 = stablehlo.slice %0 [2:9:3] : (tensor<10xf32>) -> tensor<3xf32>
  return %2, %1 : tensor<3xf32>, tensor<20xf32>
}

// CHECK-LABEL: func.func @slice_of_broadcast(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.slice %arg0 [0:1, 1:4:2]
// CHECK-NEXT: %[[V1:.+]] = stablehlo.broadcast_in_dim %[[V0]], dims = [0, 1] {{.*}} -> tensor<2x2x2xf32>
// CHECK-NEXT: return %[[V1]]
func.func @slice_of_broadcast(%arg0: tensor<1x5xf32>) -> tensor<2x2x2xf32> {
  %0 = stablehlo.broadcast_in_dim %arg0, dims = [0, 1] : (tensor<1x5xf32>) -> tensor<3x5x4xf32>
  %1 = stablehlo.slice %0 [1:3, 1:5:2, 0:2] : (tensor<3x5x4xf32>) -> tensor<2x2x2xf32>
  return %1 : tensor<2x2x2xf32>
}

// CHECK-LABEL: func.func @slice_of_broadcast__not_updated_in_place(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.broadcast_in_dim %arg0, dims = [0, 1] {{.*}} -> tensor<3x5x4xf32>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.constant dense<7.000000e+00>
// CHECK-NEXT: %[[V2:.+]] = stablehlo.constant dense<0>
// CHECK-NEXT: %[[V3:.+]] = stablehlo.dynamic_update_slice %arg0, %[[V1]], %[[V2]], %[[V2]]
// CHECK-NEXT: %[[V4:.+]] = stablehlo.slice %[[V0]] [1:3, 1:5:2, 0:2]
// CHECK-NEXT: return %[[V4]], %[[V3]]
func.func @slice_of_broadcast__not_updated_in_place(%arg0: tensor<1x5xf32>) -> (tensor<2x2x2xf32>, tensor<1x5xf32>) {
  %0 = stablehlo.broadcast_in_dim %arg0, dims = [0, 1] : (tensor<1x5xf32>) -> tensor<3x5x4xf32>
  %cst = stablehlo.constant dense<7.000000e+00> : tensor<1x1xf32>
  %c = stablehlo.constant dense<0> : tensor<i32>
  %1 = stablehlo.dynamic_update_slice %arg0, %cst, %c, %c : (tensor<1x5xf32>, tensor<1x1xf32>, tensor<i32>, tensor<i32>) -> tensor<1x5xf32>
  %2 = stablehlo.slice %0 [1:3, 1:5:2, 0:2] : (tensor<3x5x4xf32>) -> tensor<2x2x2xf32>
  return %2, %1 : tensor<2x2x2xf32>, tensor<1x5xf32>
}

// CHECK-LABEL: func.func @slice_of_iota(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.iota dim = 1
// CHECK-NEXT: %[[V1:.+]] = stablehlo.add %arg0, %[[V0]]
// CHECK-NEXT: return %[[V1]]
func.func @slice_of_iota(%arg0: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %0 = stablehlo.iota dim = 1 : tensor<4x5xf32>
  %1 = stablehlo.slice %0 [1:3, 0:3] : (tensor<4x5xf32>) -> tensor<2x3xf32>
  %2 = stablehlo.add %arg0, %1 : tensor<2x3xf32>
  return %2 : tensor<2x3xf32>
}

// CHECK-LABEL: func.func @slice_of_iota__not_offset(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.iota dim = 0
// CHECK-NEXT: %[[V1:.+]] = stablehlo.slice %[[V0]] [1:4]
// CHECK-NEXT: %[[V2:.+]] = stablehlo.add %arg0, %[[V1]]
// CHECK-NEXT: return %[[V2]]
func.func @slice_of_iota__not_offset(%arg0: tensor<3xf32>) -> tensor<3xf32> {
  %0 = stablehlo.iota dim = 0 : tensor<5xf32>
  %1 = stablehlo.slice %0 [1:4] : (tensor<5xf32>) -> tensor<3xf32>
  %2 = stablehlo.add %arg0, %1 : tensor<3xf32>
  return %2 : tensor<3xf32>
}

// CHECK-LABEL: func.func @slice_of_iota__not_strided(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.iota dim = 0
// CHECK-NEXT: %[[V1:.+]] = stablehlo.slice %[[V0]] [0:5:2]
// CHECK-NEXT: %[[V2:.+]] = stablehlo.add %arg0, %[[V1]]
// CHECK-NEXT: return %[[V2]]
func.func @slice_of_iota__not_strided(%arg0: tensor<3xf32>) -> tensor<3xf32> {
  %0 = stablehlo.iota dim = 0 : tensor<5xf32>
  %1 = stablehlo.slice %0 [0:5:2] : (tensor<5xf32>) -> tensor<3xf32>
  %2 = stablehlo.add %arg0, %1 : tensor<3xf32>
  return %2 : tensor<3xf32>
}

// CHECK-LABEL: func.func @slice_of_concatenate(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.slice %arg0 [1:4:2]
// CHECK-NEXT: return %[[V0]]
func.func @slice_of_concatenate(%arg0: tensor<4xf32>, %arg1: tensor<3xf32>) -> tensor<2xf32> {
  %0 = stablehlo.concatenate %arg1, %arg0, dim = 0 : (tensor<3xf32>, tensor<4xf32>) -> tensor<7xf32>
  %1 = stablehlo.slice %0 [4:7:2] : (tensor<7xf32>) -> tensor<2xf32>
  return %1 : tensor<2xf32>
}

// CHECK-LABEL: func.func @slice_of_concatenate__not_updated_in_place(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.concatenate %arg1, %arg0, dim = 0
// CHECK-NEXT: %[[V1:.+]] = stablehlo.constant dense<7.000000e+00>
// CHECK-NEXT: %[[V2:.+]] = stablehlo.constant dense<0>
// CHECK-NEXT: %[[V3:.+]] = stablehlo.dynamic_update_slice %arg0, %[[V1]], %[[V2]]
// CHECK-NEXT: %[[V4:.+]] = stablehlo.slice %[[V0]] [4:7:2]
// CHECK-NEXT: return %[[V4]], %[[V3]]
func.func @slice_of_concatenate__not_updated_in_place(%arg0: tensor<4xf32>, %arg1: tensor<3xf32>) -> (tensor<2xf32>, tensor<4xf32>) {
  %0 = stablehlo.concatenate %arg1, %arg0, dim = 0 : (tensor<3xf32>, tensor<4xf32>) -> tensor<7xf32>
  %cst = stablehlo.constant dense<7.000000e+00> : tensor<1xf32>
  %c = stablehlo.constant dense<0> : tensor<i32>
  %1 = stablehlo.dynamic_update_slice %arg0, %cst, %c : (tensor<4xf32>, tensor<1xf32>, tensor<i32>) -> tensor<4xf32>
  %2 = stablehlo.slice %0 [4:7:2] : (tensor<7xf32>) -> tensor<2xf32>
  return %2, %1 : tensor<2xf32>, tensor<4xf32>
}

// CHECK-LABEL: func.func @slice_of_concatenate__two_operands(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.concatenate %arg1, %arg2, dim = 0
// CHECK-NEXT: %[[V1:.+]] = stablehlo.slice %[[V0]] [1:6]
// CHECK-NEXT: return %[[V1]]
func.func @slice_of_concatenate__two_operands(%arg0: tensor<2xf32>, %arg1: tensor<3xf32>, %arg2: tensor<4xf32>) -> tensor<5xf32> {
  %0 = stablehlo.concatenate %arg0, %arg1, %arg2, dim = 0 : (tensor<2xf32>, tensor<3xf32>, tensor<4xf32>) -> tensor<9xf32>
  %1 = stablehlo.slice %0 [3:8] : (tensor<9xf32>) -> tensor<5xf32>
  return %1 : tensor<5xf32>
}

// CHECK-LABEL: func.func @slice_of_concatenate__not_all_operands(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.concatenate %arg0, %arg1, dim = 0
// CHECK-NEXT: %[[V1:.+]] = stablehlo.slice %[[V0]] [1:4]
// CHECK-NEXT: return %[[V1]]
func.func @slice_of_concatenate__not_all_operands(%arg0: tensor<2xf32>, %arg1: tensor<3xf32>) -> tensor<3xf32> {
  %0 = stablehlo.concatenate %arg0, %arg1, dim = 0 : (tensor<2xf32>, tensor<3xf32>) -> tensor<5xf32>
  %1 = stablehlo.slice %0 [1:4] : (tensor<5xf32>) -> tensor<3xf32>
  return %1 : tensor<3xf32>
}

// CHECK-LABEL: func.func @slice_of_concatenate__not_shared(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.concatenate %arg0, %arg1, %arg2, dim = 0
// CHECK-NEXT: %[[V1:.+]] = stablehlo.slice %[[V0]] [3:8]
// CHECK-NEXT: return %[[V1]], %[[V0]]
func.func @slice_of_concatenate__not_shared(%arg0: tensor<2xf32>, %arg1: tensor<3xf32>, %arg2: tensor<4xf32>) -> (tensor<5xf32>, tensor<9xf32>) {
  %0 = stablehlo.concatenate %arg0, %arg1, %arg2, dim = 0 : (tensor<2xf32>, tensor<3xf32>, tensor<4xf32>) -> tensor<9xf32>
  %1 = stablehlo.slice %0 [3:8] : (tensor<9xf32>) -> tensor<5xf32>
  return %1, %0 : tensor<5xf32>, tensor<9xf32>
}

// CHECK-LABEL: func.func @slice_of_pad(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.slice %arg0 [1:5]
// CHECK-NEXT: return %[[V0]]
func.func @slice_of_pad(%arg0: tensor<5xf32>, %arg1: tensor<f32>) -> tensor<4xf32> {
  %0 = stablehlo.pad %arg0, %arg1, low = [2], high = [1], interior = [0] : (tensor<5xf32>, tensor<f32>) -> tensor<8xf32>
  %1 = stablehlo.slice %0 [3:7] : (tensor<8xf32>) -> tensor<4xf32>
  return %1 : tensor<4xf32>
}

// CHECK-LABEL: func.func @slice_of_pad__not_updated_in_place(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.pad %arg0, %arg1, low = [2], high = [1], interior = [0]
// CHECK-NEXT: %[[V1:.+]] = stablehlo.constant dense<7.000000e+00>
// CHECK-NEXT: %[[V2:.+]] = stablehlo.constant dense<0>
// CHECK-NEXT: %[[V3:.+]] = stablehlo.dynamic_update_slice %arg0, %[[V1]], %[[V2]]
// CHECK-NEXT: %[[V4:.+]] = stablehlo.slice %[[V0]] [3:7]
// CHECK-NEXT: return %[[V4]], %[[V3]]
func.func @slice_of_pad__not_updated_in_place(%arg0: tensor<5xf32>, %arg1: tensor<f32>) -> (tensor<4xf32>, tensor<5xf32>) {
  %0 = stablehlo.pad %arg0, %arg1, low = [2], high = [1], interior = [0] : (tensor<5xf32>, tensor<f32>) -> tensor<8xf32>
  %cst = stablehlo.constant dense<7.000000e+00> : tensor<1xf32>
  %c = stablehlo.constant dense<0> : tensor<i32>
  %1 = stablehlo.dynamic_update_slice %arg0, %cst, %c : (tensor<5xf32>, tensor<1xf32>, tensor<i32>) -> tensor<5xf32>
  %2 = stablehlo.slice %0 [3:7] : (tensor<8xf32>) -> tensor<4xf32>
  return %2, %1 : tensor<4xf32>, tensor<5xf32>
}

// CHECK-LABEL: func.func @slice_of_pad__interior(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.slice %arg0 [1:4:2]
// CHECK-NEXT: return %[[V0]]
func.func @slice_of_pad__interior(%arg0: tensor<5xf32>, %arg1: tensor<f32>) -> tensor<2xf32> {
  %0 = stablehlo.pad %arg0, %arg1, low = [-1], high = [1], interior = [1] : (tensor<5xf32>, tensor<f32>) -> tensor<9xf32>
  %1 = stablehlo.slice %0 [1:8:4] : (tensor<9xf32>) -> tensor<2xf32>
  return %1 : tensor<2xf32>
}

// CHECK-LABEL: func.func @slice_of_pad__only_padding(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.broadcast_in_dim %arg1, dims = [] {{.*}} -> tensor<2xf32>
// CHECK-NEXT: return %[[V0]]
func.func @slice_of_pad__only_padding(%arg0: tensor<5xf32>, %arg1: tensor<f32>) -> tensor<2xf32> {
  %0 = stablehlo.pad %arg0, %arg1, low = [2], high = [1], interior = [0] : (tensor<5xf32>, tensor<f32>) -> tensor<8xf32>
  %1 = stablehlo.slice %0 [0:2] : (tensor<8xf32>) -> tensor<2xf32>
  return %1 : tensor<2xf32>
}

// CHECK-LABEL: func.func @slice_of_pad__not_across_edge(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.pad %arg0, %arg1, low = [2], high = [1], interior = [0]
// CHECK-NEXT: %[[V1:.+]] = stablehlo.slice %[[V0]] [1:4]
// CHECK-NEXT: return %[[V1]]
func.func @slice_of_pad__not_across_edge(%arg0: tensor<5xf32>, %arg1: tensor<f32>) -> tensor<3xf32> {
  %0 = stablehlo.pad %arg0, %arg1, low = [2], high = [1], interior = [0] : (tensor<5xf32>, tensor<f32>) -> tensor<8xf32>
  %1 = stablehlo.slice %0 [1:4] : (tensor<8xf32>) -> tensor<3xf32>
  return %1 : tensor<3xf32>
}

// CHECK-LABEL: func.func @slice_of_pad__not_across_interior(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.pad %arg0, %arg1, low = [0], high = [0], interior = [1]
// CHECK-NEXT: %[[V1:.+]] = stablehlo.slice %[[V0]] [0:3]
// CHECK-NEXT: return %[[V1]]
func.func @slice_of_pad__not_across_interior(%arg0: tensor<5xf32>, %arg1: tensor<f32>) -> tensor<3xf32> {
  %0 = stablehlo.pad %arg0, %arg1, low = [0], high = [0], interior = [1] : (tensor<5xf32>, tensor<f32>) -> tensor<9xf32>
  %1 = stablehlo.slice %0 [0:3] : (tensor<9xf32>) -> tensor<3xf32>
  return %1 : tensor<3xf32>
}

// CHECK-LABEL: func.func @concatenate_without_empty_operands(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.concatenate %arg0, %arg2, dim = 0
// CHECK-NEXT: return %[[V0]]
func.func @concatenate_without_empty_operands(%arg0: tensor<2xf32>, %arg1: tensor<0xf32>, %arg2: tensor<3xf32>) -> tensor<5xf32> {
  %0 = stablehlo.concatenate %arg0, %arg1, %arg2, dim = 0 : (tensor<2xf32>, tensor<0xf32>, tensor<3xf32>) -> tensor<5xf32>
  return %0 : tensor<5xf32>
}

// CHECK-LABEL: func.func @concatenate_without_empty_operands__not_one_element(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.concatenate %arg0, %arg1, %arg2, dim = 0
// CHECK-NEXT: return %[[V0]]
func.func @concatenate_without_empty_operands__not_one_element(%arg0: tensor<2xf32>, %arg1: tensor<1xf32>, %arg2: tensor<3xf32>) -> tensor<6xf32> {
  %0 = stablehlo.concatenate %arg0, %arg1, %arg2, dim = 0 : (tensor<2xf32>, tensor<1xf32>, tensor<3xf32>) -> tensor<6xf32>
  return %0 : tensor<6xf32>
}

// CHECK-LABEL: func.func @concatenate_of_concatenate(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.concatenate %arg1, %arg0, %arg1, dim = 0
// CHECK-NEXT: return %[[V0]]
func.func @concatenate_of_concatenate(%arg0: tensor<2xf32>, %arg1: tensor<3xf32>) -> tensor<8xf32> {
  %0 = stablehlo.concatenate %arg0, %arg1, dim = 0 : (tensor<2xf32>, tensor<3xf32>) -> tensor<5xf32>
  %1 = stablehlo.concatenate %arg1, %0, dim = 0 : (tensor<3xf32>, tensor<5xf32>) -> tensor<8xf32>
  return %1 : tensor<8xf32>
}

// CHECK-LABEL: func.func @concatenate_of_concatenate__not_updated_in_place(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.concatenate %arg0, %arg1, dim = 0
// CHECK-NEXT: %[[V1:.+]] = stablehlo.constant dense<7.000000e+00>
// CHECK-NEXT: %[[V2:.+]] = stablehlo.constant dense<0>
// CHECK-NEXT: %[[V3:.+]] = stablehlo.dynamic_update_slice %arg0, %[[V1]], %[[V2]]
// CHECK-NEXT: %[[V4:.+]] = stablehlo.concatenate %arg1, %[[V0]], dim = 0
// CHECK-NEXT: return %[[V4]], %[[V3]]
func.func @concatenate_of_concatenate__not_updated_in_place(%arg0: tensor<2xf32>, %arg1: tensor<3xf32>) -> (tensor<8xf32>, tensor<2xf32>) {
  %0 = stablehlo.concatenate %arg0, %arg1, dim = 0 : (tensor<2xf32>, tensor<3xf32>) -> tensor<5xf32>
  %cst = stablehlo.constant dense<7.000000e+00> : tensor<1xf32>
  %c = stablehlo.constant dense<0> : tensor<i32>
  %1 = stablehlo.dynamic_update_slice %arg0, %cst, %c : (tensor<2xf32>, tensor<1xf32>, tensor<i32>) -> tensor<2xf32>
  %2 = stablehlo.concatenate %arg1, %0, dim = 0 : (tensor<3xf32>, tensor<5xf32>) -> tensor<8xf32>
  return %2, %1 : tensor<8xf32>, tensor<2xf32>
}

// CHECK-LABEL: func.func @concatenate_of_concatenate__not_other_dimension(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.concatenate %arg0, %arg0, dim = 0
// CHECK-NEXT: %[[V1:.+]] = stablehlo.concatenate %[[V0]], %arg1, dim = 1
// CHECK-NEXT: return %[[V1]]
func.func @concatenate_of_concatenate__not_other_dimension(%arg0: tensor<2x2xf32>, %arg1: tensor<4x1xf32>) -> tensor<4x3xf32> {
  %0 = stablehlo.concatenate %arg0, %arg0, dim = 0 : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<4x2xf32>
  %1 = stablehlo.concatenate %0, %arg1, dim = 1 : (tensor<4x2xf32>, tensor<4x1xf32>) -> tensor<4x3xf32>
  return %1 : tensor<4x3xf32>
}

// CHECK-LABEL: func.func @concatenate_of_concatenate__not_shared(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.concatenate %arg0, %arg1, dim = 0
// CHECK-NEXT: %[[V1:.+]] = stablehlo.concatenate %arg1, %[[V0]], dim = 0
// CHECK-NEXT: return %[[V1]], %[[V0]]
func.func @concatenate_of_concatenate__not_shared(%arg0: tensor<2xf32>, %arg1: tensor<3xf32>) -> (tensor<8xf32>, tensor<5xf32>) {
  %0 = stablehlo.concatenate %arg0, %arg1, dim = 0 : (tensor<2xf32>, tensor<3xf32>) -> tensor<5xf32>
  %1 = stablehlo.concatenate %arg1, %0, dim = 0 : (tensor<3xf32>, tensor<5xf32>) -> tensor<8xf32>
  return %1, %0 : tensor<8xf32>, tensor<5xf32>
}

// CHECK-LABEL: func.func @concatenate_of_adjacent_slices(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.slice %arg0 [1:7]
// CHECK-NEXT: return %[[V0]]
func.func @concatenate_of_adjacent_slices(%arg0: tensor<8xf32>) -> tensor<6xf32> {
  %0 = stablehlo.slice %arg0 [1:3] : (tensor<8xf32>) -> tensor<2xf32>
  %1 = stablehlo.slice %arg0 [3:4] : (tensor<8xf32>) -> tensor<1xf32>
  %2 = stablehlo.slice %arg0 [4:7] : (tensor<8xf32>) -> tensor<3xf32>
  %3 = stablehlo.concatenate %0, %1, %2, dim = 0 : (tensor<2xf32>, tensor<1xf32>, tensor<3xf32>) -> tensor<6xf32>
  return %3 : tensor<6xf32>
}

// CHECK-LABEL: func.func @concatenate_of_adjacent_slices__not_updated_in_place(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.slice %arg0 [1:3]
// CHECK-NEXT: %[[V1:.+]] = stablehlo.slice %arg0 [3:4]
// CHECK-NEXT: %[[V2:.+]] = stablehlo.slice %arg0 [4:7]
// CHECK-NEXT: %[[V3:.+]] = stablehlo.constant dense<7.000000e+00>
// CHECK-NEXT: %[[V4:.+]] = stablehlo.constant dense<0>
// CHECK-NEXT: %[[V5:.+]] = stablehlo.dynamic_update_slice %arg0, %[[V3]], %[[V4]]
// CHECK-NEXT: %[[V6:.+]] = stablehlo.concatenate %[[V0]], %[[V1]], %[[V2]], dim = 0
// CHECK-NEXT: return %[[V6]], %[[V5]]
func.func @concatenate_of_adjacent_slices__not_updated_in_place(%arg0: tensor<8xf32>) -> (tensor<6xf32>, tensor<8xf32>) {
  %0 = stablehlo.slice %arg0 [1:3] : (tensor<8xf32>) -> tensor<2xf32>
  %1 = stablehlo.slice %arg0 [3:4] : (tensor<8xf32>) -> tensor<1xf32>
  %2 = stablehlo.slice %arg0 [4:7] : (tensor<8xf32>) -> tensor<3xf32>
  %cst = stablehlo.constant dense<7.000000e+00> : tensor<1xf32>
  %c = stablehlo.constant dense<0> : tensor<i32>
  %3 = stablehlo.dynamic_update_slice %arg0, %cst, %c : (tensor<8xf32>, tensor<1xf32>, tensor<i32>) -> tensor<8xf32>
  %4 = stablehlo.concatenate %0, %1, %2, dim = 0 : (tensor<2xf32>, tensor<1xf32>, tensor<3xf32>) -> tensor<6xf32>
  return %4, %3 : tensor<6xf32>, tensor<8xf32>
}

// CHECK-LABEL: func.func @concatenate_of_adjacent_slices__strided(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.slice %arg0 [0:9:2]
// CHECK-NEXT: return %[[V0]]
func.func @concatenate_of_adjacent_slices__strided(%arg0: tensor<9xf32>) -> tensor<5xf32> {
  %0 = stablehlo.slice %arg0 [0:4:2] : (tensor<9xf32>) -> tensor<2xf32>
  %1 = stablehlo.slice %arg0 [4:9:2] : (tensor<9xf32>) -> tensor<3xf32>
  %2 = stablehlo.concatenate %0, %1, dim = 0 : (tensor<2xf32>, tensor<3xf32>) -> tensor<5xf32>
  return %2 : tensor<5xf32>
}

// CHECK-LABEL: func.func @concatenate_of_adjacent_slices__not_gap(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.slice %arg0 [0:3]
// CHECK-NEXT: %[[V1:.+]] = stablehlo.slice %arg0 [4:7]
// CHECK-NEXT: %[[V2:.+]] = stablehlo.concatenate %[[V0]], %[[V1]], dim = 0
// CHECK-NEXT: return %[[V2]]
func.func @concatenate_of_adjacent_slices__not_gap(%arg0: tensor<8xf32>) -> tensor<6xf32> {
  %0 = stablehlo.slice %arg0 [0:3] : (tensor<8xf32>) -> tensor<3xf32>
  %1 = stablehlo.slice %arg0 [4:7] : (tensor<8xf32>) -> tensor<3xf32>
  %2 = stablehlo.concatenate %0, %1, dim = 0 : (tensor<3xf32>, tensor<3xf32>) -> tensor<6xf32>
  return %2 : tensor<6xf32>
}

// CHECK-LABEL: func.func @concatenate_of_adjacent_slices__not_rotated(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.slice %arg0 [7:8]
// CHECK-NEXT: %[[V1:.+]] = stablehlo.slice %arg0 [0:7]
// CHECK-NEXT: %[[V2:.+]] = stablehlo.concatenate %[[V0]], %[[V1]], dim = 0
// CHECK-NEXT: return %[[V2]]
func.func @concatenate_of_adjacent_slices__not_rotated(%arg0: tensor<8xf32>) -> tensor<8xf32> {
  %0 = stablehlo.slice %arg0 [7:8] : (tensor<8xf32>) -> tensor<1xf32>
  %1 = stablehlo.slice %arg0 [0:7] : (tensor<8xf32>) -> tensor<7xf32>
  %2 = stablehlo.concatenate %0, %1, dim = 0 : (tensor<1xf32>, tensor<7xf32>) -> tensor<8xf32>
  return %2 : tensor<8xf32>
}

// CHECK-LABEL: func.func @concatenate_of_adjacent_slices__not_other_operand(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.slice %arg0 [0:3]
// CHECK-NEXT: %[[V1:.+]] = stablehlo.slice %arg1 [3:7]
// CHECK-NEXT: %[[V2:.+]] = stablehlo.concatenate %[[V0]], %[[V1]], dim = 0
// CHECK-NEXT: return %[[V2]]
func.func @concatenate_of_adjacent_slices__not_other_operand(%arg0: tensor<8xf32>, %arg1: tensor<8xf32>) -> tensor<7xf32> {
  %0 = stablehlo.slice %arg0 [0:3] : (tensor<8xf32>) -> tensor<3xf32>
  %1 = stablehlo.slice %arg1 [3:7] : (tensor<8xf32>) -> tensor<4xf32>
  %2 = stablehlo.concatenate %0, %1, dim = 0 : (tensor<3xf32>, tensor<4xf32>) -> tensor<7xf32>
  return %2 : tensor<7xf32>
}

// CHECK-LABEL: func.func @concatenate_of_adjacent_slices__not_other_rows(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.slice %arg0 [0:1, 0:2]
// CHECK-NEXT: %[[V1:.+]] = stablehlo.slice %arg0 [1:2, 2:4]
// CHECK-NEXT: %[[V2:.+]] = stablehlo.concatenate %[[V0]], %[[V1]], dim = 1
// CHECK-NEXT: return %[[V2]]
func.func @concatenate_of_adjacent_slices__not_other_rows(%arg0: tensor<2x4xf32>) -> tensor<1x4xf32> {
  %0 = stablehlo.slice %arg0 [0:1, 0:2] : (tensor<2x4xf32>) -> tensor<1x2xf32>
  %1 = stablehlo.slice %arg0 [1:2, 2:4] : (tensor<2x4xf32>) -> tensor<1x2xf32>
  %2 = stablehlo.concatenate %0, %1, dim = 1 : (tensor<1x2xf32>, tensor<1x2xf32>) -> tensor<1x4xf32>
  return %2 : tensor<1x4xf32>
}

// CHECK-LABEL: func.func @pad_of_empty(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.broadcast_in_dim %arg1, dims = [] {{.*}} -> tensor<3xf32>
// CHECK-NEXT: return %[[V0]]
func.func @pad_of_empty(%arg0: tensor<0xf32>, %arg1: tensor<f32>) -> tensor<3xf32> {
  %0 = stablehlo.pad %arg0, %arg1, low = [2], high = [1], interior = [0] : (tensor<0xf32>, tensor<f32>) -> tensor<3xf32>
  return %0 : tensor<3xf32>
}

// CHECK-LABEL: func.func @pad_of_empty__not_one_element(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.pad %arg0, %arg1, low = [2], high = [1], interior = [0]
// CHECK-NEXT: return %[[V0]]
func.func @pad_of_empty__not_one_element(%arg0: tensor<1xf32>, %arg1: tensor<f32>) -> tensor<4xf32> {
  %0 = stablehlo.pad %arg0, %arg1, low = [2], high = [1], interior = [0] : (tensor<1xf32>, tensor<f32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: func.func @pad_as_slice(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.slice %arg0 [2:5]
// CHECK-NEXT: return %[[V0]]
func.func @pad_as_slice(%arg0: tensor<6xf32>, %arg1: tensor<f32>) -> tensor<3xf32> {
  %0 = stablehlo.pad %arg0, %arg1, low = [-2], high = [-1], interior = [0] : (tensor<6xf32>, tensor<f32>) -> tensor<3xf32>
  return %0 : tensor<3xf32>
}

// CHECK-LABEL: func.func @pad_as_slice__not_widened(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.pad %arg0, %arg1, low = [-2], high = [1], interior = [0]
// CHECK-NEXT: return %[[V0]]
func.func @pad_as_slice__not_widened(%arg0: tensor<6xf32>, %arg1: tensor<f32>) -> tensor<5xf32> {
  %0 = stablehlo.pad %arg0, %arg1, low = [-2], high = [1], interior = [0] : (tensor<6xf32>, tensor<f32>) -> tensor<5xf32>
  return %0 : tensor<5xf32>
}

// CHECK-LABEL: func.func @pad_as_slice__not_interior(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.pad %arg0, %arg1, low = [-2], high = [-1], interior = [1]
// CHECK-NEXT: return %[[V0]]
func.func @pad_as_slice__not_interior(%arg0: tensor<6xf32>, %arg1: tensor<f32>) -> tensor<8xf32> {
  %0 = stablehlo.pad %arg0, %arg1, low = [-2], high = [-1], interior = [1] : (tensor<6xf32>, tensor<f32>) -> tensor<8xf32>
  return %0 : tensor<8xf32>
}

// CHECK-LABEL: func.func @pad_of_pad(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.pad %arg0, %arg1, low = [-1], high = [3], interior = [1]
// CHECK-NEXT: return %[[V0]]
func.func @pad_of_pad(%arg0: tensor<4xf32>, %arg1: tensor<f32>) -> tensor<9xf32> {
  %0 = stablehlo.pad %arg0, %arg1, low = [2], high = [1], interior = [1] : (tensor<4xf32>, tensor<f32>) -> tensor<10xf32>
  %1 = stablehlo.pad %0, %arg1, low = [-3], high = [2], interior = [0] : (tensor<10xf32>, tensor<f32>) -> tensor<9xf32>
  return %1 : tensor<9xf32>
}

// CHECK-LABEL: func.func @pad_of_pad__not_updated_in_place(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.pad %arg0, %arg1, low = [2], high = [1], interior = [1]
// CHECK-NEXT: %[[V1:.+]] = stablehlo.constant dense<7.000000e+00>
// CHECK-NEXT: %[[V2:.+]] = stablehlo.constant dense<0>
// CHECK-NEXT: %[[V3:.+]] = stablehlo.dynamic_update_slice %arg0, %[[V1]], %[[V2]]
// CHECK-NEXT: %[[V4:.+]] = stablehlo.pad %[[V0]], %arg1, low = [-3], high = [2], interior = [0]
// CHECK-NEXT: return %[[V4]], %[[V3]]
func.func @pad_of_pad__not_updated_in_place(%arg0: tensor<4xf32>, %arg1: tensor<f32>) -> (tensor<9xf32>, tensor<4xf32>) {
  %0 = stablehlo.pad %arg0, %arg1, low = [2], high = [1], interior = [1] : (tensor<4xf32>, tensor<f32>) -> tensor<10xf32>
  %cst = stablehlo.constant dense<7.000000e+00> : tensor<1xf32>
  %c = stablehlo.constant dense<0> : tensor<i32>
  %1 = stablehlo.dynamic_update_slice %arg0, %cst, %c : (tensor<4xf32>, tensor<1xf32>, tensor<i32>) -> tensor<4xf32>
  %2 = stablehlo.pad %0, %arg1, low = [-3], high = [2], interior = [0] : (tensor<10xf32>, tensor<f32>) -> tensor<9xf32>
  return %2, %1 : tensor<9xf32>, tensor<4xf32>
}

// CHECK-LABEL: func.func @pad_of_pad__interiors(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.pad %arg0, %arg1, low = [1], high = [0], interior = [5]
// CHECK-NEXT: return %[[V0]]
func.func @pad_of_pad__interiors(%arg0: tensor<3xf32>, %arg1: tensor<f32>) -> tensor<14xf32> {
  %0 = stablehlo.pad %arg0, %arg1, low = [0], high = [0], interior = [1] : (tensor<3xf32>, tensor<f32>) -> tensor<5xf32>
  %1 = stablehlo.pad %0, %arg1, low = [1], high = [0], interior = [2] : (tensor<5xf32>, tensor<f32>) -> tensor<14xf32>
  return %1 : tensor<14xf32>
}

// CHECK-LABEL: func.func @pad_of_pad__not_other_zero(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<0.000000e+00>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.pad %arg0, %[[V0]], low = [2], high = [1], interior = [0]
// CHECK-NEXT: %[[V2:.+]] = stablehlo.constant dense<-0.000000e+00>
// CHECK-NEXT: %[[V3:.+]] = stablehlo.pad %[[V1]], %[[V2]], low = [2], high = [1], interior = [0]
// CHECK-NEXT: return %[[V3]]
func.func @pad_of_pad__not_other_zero(%arg0: tensor<4xf32>) -> tensor<10xf32> {
  %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
  %0 = stablehlo.pad %arg0, %cst, low = [2], high = [1], interior = [0] : (tensor<4xf32>, tensor<f32>) -> tensor<7xf32>
  %cst_0 = stablehlo.constant dense<-0.000000e+00> : tensor<f32>
  %1 = stablehlo.pad %0, %cst_0, low = [2], high = [1], interior = [0] : (tensor<7xf32>, tensor<f32>) -> tensor<10xf32>
  return %1 : tensor<10xf32>
}

// CHECK-LABEL: func.func @pad_of_pad__not_cropped(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.pad %arg0, %arg1, low = [-1], high = [1], interior = [0]
// CHECK-NEXT: %[[V1:.+]] = stablehlo.pad %[[V0]], %arg1, low = [2], high = [1], interior = [0]
// CHECK-NEXT: return %[[V1]]
func.func @pad_of_pad__not_cropped(%arg0: tensor<4xf32>, %arg1: tensor<f32>) -> tensor<7xf32> {
  %0 = stablehlo.pad %arg0, %arg1, low = [-1], high = [1], interior = [0] : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
  %1 = stablehlo.pad %0, %arg1, low = [2], high = [1], interior = [0] : (tensor<4xf32>, tensor<f32>) -> tensor<7xf32>
  return %1 : tensor<7xf32>
}

// CHECK-LABEL: func.func @pad_of_pad__not_interior_after_edge(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.pad %arg0, %arg1, low = [2], high = [1], interior = [0]
// CHECK-NEXT: %[[V1:.+]] = stablehlo.pad %[[V0]], %arg1, low = [0], high = [0], interior = [1]
// CHECK-NEXT: return %[[V1]]
func.func @pad_of_pad__not_interior_after_edge(%arg0: tensor<4xf32>, %arg1: tensor<f32>) -> tensor<13xf32> {
  %0 = stablehlo.pad %arg0, %arg1, low = [2], high = [1], interior = [0] : (tensor<4xf32>, tensor<f32>) -> tensor<7xf32>
  %1 = stablehlo.pad %0, %arg1, low = [0], high = [0], interior = [1] : (tensor<7xf32>, tensor<f32>) -> tensor<13xf32>
  return %1 : tensor<13xf32>
}
