// RUN: hloom-opt --hloom-simplify %s | FileCheck %s

// CHECK-LABEL: func.func @reshape_of_reshape(
// CHECK-NEXT: %[[Y:.+]] = stablehlo.reshape %arg0 : (tensor<6xf32>) -> tensor<3x2xf32>
// CHECK-NEXT: return %[[Y]]
func.func @reshape_of_reshape(%v0: tensor<6xf32>) -> tensor<3x2xf32> {
  %v1 = stablehlo.reshape %v0 : (tensor<6xf32>) -> tensor<2x3xf32>
  %v2 = stablehlo.reshape %v1 : (tensor<2x3xf32>) -> tensor<3x2xf32>
  return %v2 : tensor<3x2xf32>
}

// CHECK-LABEL: func.func @broadcast_of_broadcast(
// CHECK-NEXT: %[[Y:.+]] = stablehlo.broadcast_in_dim %arg0, dims = [0]
// CHECK-NEXT: return %[[Y]]
func.func @broadcast_of_broadcast(%v0: tensor<3xf32>) -> tensor<3x4x2xf32> {
  %v1 = stablehlo.broadcast_in_dim %v0, dims = [1] : (tensor<3xf32>) -> tensor<2x3xf32>
  %v2 = stablehlo.broadcast_in_dim %v1, dims = [2, 0] : (tensor<2x3xf32>) -> tensor<3x4x2xf32>
  return %v2 : tensor<3x4x2xf32>
}

// CHECK-LABEL: func.func @reshape_of_reshape__not_mixed_chain(
// CHECK-NEXT: stablehlo.broadcast_in_dim %arg0
// CHECK-NEXT: %[[Y:.+]] = stablehlo.reshape
// CHECK-NEXT: return %[[Y]]
func.func @reshape_of_reshape__not_mixed_chain(%v0: tensor<3xf32>) -> tensor<3x2xf32> {
  %v1 = stablehlo.broadcast_in_dim %v0, dims = [1] : (tensor<3xf32>) -> tensor<2x3xf32>
  %v2 = stablehlo.reshape %v1 : (tensor<2x3xf32>) -> tensor<3x2xf32>
  return %v2 : tensor<3x2xf32>
}

// CHECK-LABEL: func.func @empty_result(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<>
// CHECK-NEXT: return %[[V0]]
func.func @empty_result(%arg0: tensor<0x3xf32>, %arg1: tensor<0x3xf32>) -> tensor<0x3xf32> {
  %0 = stablehlo.add %arg0, %arg1 : tensor<0x3xf32>
  return %0 : tensor<0x3xf32>
}

// CHECK-LABEL: func.func @empty_result__slice(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<>
// CHECK-NEXT: return %[[V0]]
func.func @empty_result__slice(%arg0: tensor<4xf32>) -> tensor<0xf32> {
  %0 = stablehlo.slice %arg0 [2:2] : (tensor<4xf32>) -> tensor<0xf32>
  return %0 : tensor<0xf32>
}

// CHECK-LABEL: func.func @empty_result__not_one_element(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.slice %arg0 [2:3]
// CHECK-NEXT: return %[[V0]]
func.func @empty_result__not_one_element(%arg0: tensor<4xf32>) -> tensor<1xf32> {
  %0 = stablehlo.slice %arg0 [2:3] : (tensor<4xf32>) -> tensor<1xf32>
  return %0 : tensor<1xf32>
}

// CHECK-LABEL: func.func @reshape_of_reshape__not_updated_in_place(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.reshape %arg0 {{.*}} -> tensor<2x3xf32>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.constant dense<7.000000e+00>
// CHECK-NEXT: %[[V2:.+]] = stablehlo.constant dense<0>
// CHECK-NEXT: %[[V3:.+]] = stablehlo.dynamic_update_slice %arg0, %[[V1]], %[[V2]]
// CHECK-NEXT: %[[V4:.+]] = stablehlo.reshape %[[V0]] {{.*}} -> tensor<3x2xf32>
// CHECK-NEXT: return %[[V4]], %[[V3]]
func.func @reshape_of_reshape__not_updated_in_place(%arg0: tensor<6xf32>) -> (tensor<3x2xf32>, tensor<6xf32>) {
  %0 = stablehlo.reshape %arg0 : (tensor<6xf32>) -> tensor<2x3xf32>
  %cst = stablehlo.constant dense<7.000000e+00> : tensor<1xf32>
  %c = stablehlo.constant dense<0> : tensor<i32>
  %1 = stablehlo.dynamic_update_slice %arg0, %cst, %c : (tensor<6xf32>, tensor<1xf32>, tensor<i32>) -> tensor<6xf32>
  %2 = stablehlo.reshape %0 : (tensor<2x3xf32>) -> tensor<3x2xf32>
  return %2, %1 : tensor<3x2xf32>, tensor<6xf32>
}

// CHECK-LABEL: func.func @broadcast_of_broadcast__not_updated_in_place(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.broadcast_in_dim %arg0, dims = [1] {{.*}} -> tensor<2x3x4xf32>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.constant dense<7.000000e+00>
// CHECK-NEXT: %[[V2:.+]] = stablehlo.constant dense<0>
// CHECK-NEXT: %[[V3:.+]] = stablehlo.dynamic_update_slice %arg0, %[[V1]], %[[V2]]
// CHECK-NEXT: %[[V4:.+]] = stablehlo.broadcast_in_dim %[[V0]], dims = [0, 1, 2] {{.*}} -> tensor<2x3x4x2xf32>
// CHECK-NEXT: return %[[V4]], %[[V3]]
func.func @broadcast_of_broadcast__not_updated_in_place(%arg0: tensor<3xf32>) -> (tensor<2x3x4x2xf32>, tensor<3xf32>) {
  %0 = stablehlo.broadcast_in_dim %arg0, dims = [1] : (tensor<3xf32>) -> tensor<2x3x4xf32>
  %cst = stablehlo.constant dense<7.000000e+00> : tensor<1xf32>
  %c = stablehlo.constant dense<0> : tensor<i32>
  %1 = stablehlo.dynamic_update_slice %arg0, %cst, %c : (tensor<3xf32>, tensor<1xf32>, tensor<i32>) -> tensor<3xf32>
  %2 = stablehlo.broadcast_in_dim %0, dims = [0, 1, 2] : (tensor<2x3x4xf32>) -> tensor<2x3x4x2xf32>
  return %2, %1 : tensor<2x3x4x2xf32>, tensor<3xf32>
}

// CHECK-LABEL: func.func @transpose_of_transpose(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.transpose %arg0, dims = [1, 0, 2]
// CHECK-NEXT: return %[[V0]]
func.func @transpose_of_transpose(%arg0: tensor<2x3x4xf32>) -> tensor<3x2x4xf32> {
  %0 = stablehlo.transpose %arg0, dims = [1, 2, 0] : (tensor<2x3x4xf32>) -> tensor<3x4x2xf32>
  %1 = stablehlo.transpose %0, dims = [0, 2, 1] : (tensor<3x4x2xf32>) -> tensor<3x2x4xf32>
  return %1 : tensor<3x2x4xf32>
}

// CHECK-LABEL: func.func @transpose_of_transpose__not_updated_in_place(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.transpose %arg0, dims = [1, 2, 0]
// CHECK-NEXT: %[[V1:.+]] = stablehlo.constant dense<7.000000e+00>
// CHECK-NEXT: %[[V2:.+]] = stablehlo.constant dense<0>
// CHECK-NEXT: %[[V3:.+]] = stablehlo.dynamic_update_slice %arg0, %[[V1]], %[[V2]], %[[V2]], %[[V2]]
// CHECK-NEXT: %[[V4:.+]] = stablehlo.transpose %[[V0]], dims = [0, 2, 1]
// CHECK-NEXT: return %[[V4]], %[[V3]]
func.func @transpose_of_transpose__not_updated_in_place(%arg0: tensor<2x3x4xf32>) -> (tensor<3x2x4xf32>, tensor<2x3x4xf32>) {
  %0 = stablehlo.transpose %arg0, dims = [1, 2, 0] : (tensor<2x3x4xf32>) -> tensor<3x4x2xf32>
  %cst = stablehlo.constant dense<7.000000e+00> : tensor<1x1x1xf32>
  %c = stablehlo.constant dense<0> : tensor<i32>
  %1 = stablehlo.dynamic_update_slice %arg0, %cst, %c, %c, %c : (tensor<2x3x4xf32>, tensor<1x1x1xf32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<2x3x4xf32>
  %2 = stablehlo.transpose %0, dims = [0, 2, 1] : (tensor<3x4x2xf32>) -> tensor<3x2x4xf32>
  return %2, %1 : tensor<3x2x4xf32>, tensor<2x3x4xf32>
}

// CHECK-LABEL: func.func @transpose_of_transpose__cancels(
// CHECK-NEXT: return %arg0
func.func @transpose_of_transpose__cancels(%arg0: tensor<2x3x4xf32>) -> tensor<2x3x4xf32> {
  %0 = stablehlo.transpose %arg0, dims = [1, 2, 0] : (tensor<2x3x4xf32>) -> tensor<3x4x2xf32>
  %1 = stablehlo.transpose %0, dims = [2, 0, 1] : (tensor<3x4x2xf32>) -> tensor<2x3x4xf32>
  return %1 : tensor<2x3x4xf32>
}

// CHECK-LABEL: func.func @reverse_of_reverse(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.reverse %arg0, dims = [0, 2]
// CHECK-NEXT: return %[[V0]]
func.func @reverse_of_reverse(%arg0: tensor<2x3x4xf32>) -> tensor<2x3x4xf32> {
  %0 = stablehlo.reverse %arg0, dims = [0, 1] : tensor<2x3x4xf32>
  %1 = stablehlo.reverse %0, dims = [1, 2] : tensor<2x3x4xf32>
  return %1 : tensor<2x3x4xf32>
}

// CHECK-LABEL: func.func @reverse_of_reverse__not_updated_in_place(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.reverse %arg0, dims = [0, 1]
// CHECK-NEXT: %[[V1:.+]] = stablehlo.constant dense<7.000000e+00>
// CHECK-NEXT: %[[V2:.+]] = stablehlo.constant dense<0>
// CHECK-NEXT: %[[V3:.+]] = stablehlo.dynamic_update_slice %arg0, %[[V1]], %[[V2]], %[[V2]], %[[V2]]
// CHECK-NEXT: %[[V4:.+]] = stablehlo.reverse %[[V0]], dims = [1, 2]
// CHECK-NEXT: return %[[V4]], %[[V3]]
func.func @reverse_of_reverse__not_updated_in_place(%arg0: tensor<2x3x4xf32>) -> (tensor<2x3x4xf32>, tensor<2x3x4xf32>) {
  %0 = stablehlo.reverse %arg0, dims = [0, 1] : tensor<2x3x4xf32>
  %cst = stablehlo.constant dense<7.000000e+00> : tensor<1x1x1xf32>
  %c = stablehlo.constant dense<0> : tensor<i32>
  %1 = stablehlo.dynamic_update_slice %arg0, %cst, %c, %c, %c : (tensor<2x3x4xf32>, tensor<1x1x1xf32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<2x3x4xf32>
  %2 = stablehlo.reverse %0, dims = [1, 2] : tensor<2x3x4xf32>
  return %2, %1 : tensor<2x3x4xf32>, tensor<2x3x4xf32>
}

// CHECK-LABEL: func.func @reverse_of_unit_dimensions(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.reverse %arg0, dims = [1]
// CHECK-NEXT: return %[[V0]]
func.func @reverse_of_unit_dimensions(%arg0: tensor<1x3xf32>) -> tensor<1x3xf32> {
  %0 = stablehlo.reverse %arg0, dims = [0, 1] : tensor<1x3xf32>
  return %0 : tensor<1x3xf32>
}

// CHECK-LABEL: func.func @reverse_of_unit_dimensions__not_longer(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.reverse %arg0, dims = [0, 1]
// CHECK-NEXT: return %[[V0]]
func.func @reverse_of_unit_dimensions__not_longer(%arg0: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %0 = stablehlo.reverse %arg0, dims = [0, 1] : tensor<2x3xf32>
  return %0 : tensor<2x3xf32>
}

// CHECK-LABEL: func.func @transpose_as_reshape(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.reshape %arg0 {{.*}} -> tensor<1x2x3xf32>
// CHECK-NEXT: return %[[V0]]
func.func @transpose_as_reshape(%arg0: tensor<2x1x3xf32>) -> tensor<1x2x3xf32> {
  %0 = stablehlo.transpose %arg0, dims = [1, 0, 2] : (tensor<2x1x3xf32>) -> tensor<1x2x3xf32>
  return %0 : tensor<1x2x3xf32>
}

// CHECK-LABEL: func.func @transpose_as_reshape__not_reordered(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.transpose %arg0, dims = [2, 1, 0]
// CHECK-NEXT: return %[[V0]]
func.func @transpose_as_reshape__not_reordered(%arg0: tensor<2x1x3xf32>) -> tensor<3x1x2xf32> {
  %0 = stablehlo.transpose %arg0, dims = [2, 1, 0] : (tensor<2x1x3xf32>) -> tensor<3x1x2xf32>
  return %0 : tensor<3x1x2xf32>
}

// CHECK-LABEL: func.func @broadcast_as_reshape(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.reshape %arg0 {{.*}} -> tensor<2x1x3xf32>
// CHECK-NEXT: return %[[V0]]
func.func @broadcast_as_reshape(%arg0: tensor<2x3xf32>) -> tensor<2x1x3xf32> {
  %0 = stablehlo.broadcast_in_dim %arg0, dims = [0, 2] : (tensor<2x3xf32>) -> tensor<2x1x3xf32>
  return %0 : tensor<2x1x3xf32>
}

// CHECK-LABEL: func.func @broadcast_as_reshape__not_repeated(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.broadcast_in_dim %arg0, dims = [0, 2] {{.*}} -> tensor<2x2x3xf32>
// CHECK-NEXT: return %[[V0]]
func.func @broadcast_as_reshape__not_repeated(%arg0: tensor<2x3xf32>) -> tensor<2x2x3xf32> {
  %0 = stablehlo.broadcast_in_dim %arg0, dims = [0, 2] : (tensor<2x3xf32>) -> tensor<2x2x3xf32>
  return %0 : tensor<2x2x3xf32>
}

// CHECK-LABEL: func.func @broadcast_as_reshape__not_reordered(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.broadcast_in_dim %arg0, dims = [2, 0] {{.*}} -> tensor<3x1x2xf32>
// CHECK-NEXT: return %[[V0]]
func.func @broadcast_as_reshape__not_reordered(%arg0: tensor<2x3xf32>) -> tensor<3x1x2xf32> {
  %0 = stablehlo.broadcast_in_dim %arg0, dims = [2, 0] : (tensor<2x3xf32>) -> tensor<3x1x2xf32>
  return %0 : tensor<3x1x2xf32>
}

// CHECK-LABEL: func.func @broadcast_as_transpose(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.transpose %arg0, dims = [2, 0, 1]
// CHECK-NEXT: return %[[V0]]
func.func @broadcast_as_transpose(%arg0: tensor<2x3x4xf32>) -> tensor<4x2x3xf32> {
  %0 = stablehlo.broadcast_in_dim %arg0, dims = [1, 2, 0] : (tensor<2x3x4xf32>) -> tensor<4x2x3xf32>
  return %0 : tensor<4x2x3xf32>
}

// CHECK-LABEL: func.func @broadcast_as_transpose__not_repeated(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.broadcast_in_dim %arg0, dims = [1, 0] {{.*}} -> tensor<3x2xf32>
// CHECK-NEXT: return %[[V0]]
func.func @broadcast_as_transpose__not_repeated(%arg0: tensor<2x1xf32>) -> tensor<3x2xf32> {
  %0 = stablehlo.broadcast_in_dim %arg0, dims = [1, 0] : (tensor<2x1xf32>) -> tensor<3x2xf32>
  return %0 : tensor<3x2xf32>
}

// CHECK-LABEL: func.func @broadcast_of_transpose(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.broadcast_in_dim %arg0, dims = [3, 0, 2] {{.*}} -> tensor<3x2x4x2xf32>
// CHECK-NEXT: return %[[V0]]
func.func @broadcast_of_transpose(%arg0: tensor<2x3x4xf32>) -> tensor<3x2x4x2xf32> {
  %0 = stablehlo.transpose %arg0, dims = [1, 2, 0] : (tensor<2x3x4xf32>) -> tensor<3x4x2xf32>
  %1 = stablehlo.broadcast_in_dim %0, dims = [0, 2, 3] : (tensor<3x4x2xf32>) -> tensor<3x2x4x2xf32>
  return %1 : tensor<3x2x4x2xf32>
}

// CHECK-LABEL: func.func @broadcast_of_transpose__not_updated_in_place(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.transpose %arg0, dims = [1, 2, 0]
// CHECK-NEXT: %[[V1:.+]] = stablehlo.constant dense<7.000000e+00>
// CHECK-NEXT: %[[V2:.+]] = stablehlo.constant dense<0>
// CHECK-NEXT: %[[V3:.+]] = stablehlo.dynamic_update_slice %arg0, %[[V1]], %[[V2]], %[[V2]], %[[V2]]
// CHECK-NEXT: %[[V4:.+]] = stablehlo.broadcast_in_dim %[[V0]], dims = [0, 2, 3] {{.*}} -> tensor<3x2x4x2xf32>
// CHECK-NEXT: return %[[V4]], %[[V3]]
func.func @broadcast_of_transpose__not_updated_in_place(%arg0: tensor<2x3x4xf32>) -> (tensor<3x2x4x2xf32>, tensor<2x3x4xf32>) {
  %0 = stablehlo.transpose %arg0, dims = [1, 2, 0] : (tensor<2x3x4xf32>) -> tensor<3x4x2xf32>
  %cst = stablehlo.constant dense<7.000000e+00> : tensor<1x1x1xf32>
  %c = stablehlo.constant dense<0> : tensor<i32>
  %1 = stablehlo.dynamic_update_slice %arg0, %cst, %c, %c, %c : (tensor<2x3x4xf32>, tensor<1x1x1xf32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<2x3x4xf32>
  %2 = stablehlo.broadcast_in_dim %0, dims = [0, 2, 3] : (tensor<3x4x2xf32>) -> tensor<3x2x4x2xf32>
  return %2, %1 : tensor<3x2x4x2xf32>, tensor<2x3x4xf32>
}

// CHECK-LABEL: func.func @broadcast_of_reshape(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.broadcast_in_dim %arg0, dims = [0] {{.*}} -> tensor<3x4xf32>
// CHECK-NEXT: return %[[V0]]
func.func @broadcast_of_reshape(%arg0: tensor<3xf32>) -> tensor<3x4xf32> {
  %0 = stablehlo.reshape %arg0 : (tensor<3xf32>) -> tensor<3x1xf32>
  %1 = stablehlo.broadcast_in_dim %0, dims = [0, 1] : (tensor<3x1xf32>) -> tensor<3x4xf32>
  return %1 : tensor<3x4xf32>
}

// CHECK-LABEL: func.func @broadcast_of_reshape__not_updated_in_place(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.reshape %arg0 {{.*}} -> tensor<3x1xf32>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.constant dense<7.000000e+00>
// CHECK-NEXT: %[[V2:.+]] = stablehlo.constant dense<0>
// CHECK-NEXT: %[[V3:.+]] = stablehlo.dynamic_update_slice %arg0, %[[V1]], %[[V2]]
// CHECK-NEXT: %[[V4:.+]] = stablehlo.broadcast_in_dim %[[V0]], dims = [0, 1] {{.*}} -> tensor<3x4xf32>
// CHECK-NEXT: return %[[V4]], %[[V3]]
func.func @broadcast_of_reshape__not_updated_in_place(%arg0: tensor<3xf32>) -> (tensor<3x4xf32>, tensor<3xf32>) {
  %0 = stablehlo.reshape %arg0 : (tensor<3xf32>) -> tensor<3x1xf32>
  %cst = stablehlo.constant dense<7.000000e+00> : tensor<1xf32>
  %c = stablehlo.constant dense<0> : tensor<i32>
  %1 = stablehlo.dynamic_update_slice %arg0, %cst, %c : (tensor<3xf32>, tensor<1xf32>, tensor<i32>) -> tensor<3xf32>
  %2 = stablehlo.broadcast_in_dim %0, dims = [0, 1] : (tensor<3x1xf32>) -> tensor<3x4xf32>
  return %2, %1 : tensor<3x4xf32>, tensor<3xf32>
}

// CHECK-LABEL: func.func @broadcast_of_reshape__dropped_dimension(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.broadcast_in_dim %arg0, dims = [1, 0] {{.*}} -> tensor<3x4xf32>
// CHECK-NEXT: return %[[V0]]
func.func @broadcast_of_reshape__dropped_dimension(%arg0: tensor<1x3xf32>) -> tensor<3x4xf32> {
  %0 = stablehlo.reshape %arg0 : (tensor<1x3xf32>) -> tensor<3xf32>
  %1 = stablehlo.broadcast_in_dim %0, dims = [0] : (tensor<3xf32>) -> tensor<3x4xf32>
  return %1 : tensor<3x4xf32>
}

// CHECK-LABEL: func.func @broadcast_of_reshape__not_regrouped(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.reshape %arg0 {{.*}} -> tensor<2x3xf32>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.broadcast_in_dim %[[V0]], dims = [0, 1] {{.*}} -> tensor<2x3x2xf32>
// CHECK-NEXT: return %[[V1]]
func.func @broadcast_of_reshape__not_regrouped(%arg0: tensor<6xf32>) -> tensor<2x3x2xf32> {
  %0 = stablehlo.reshape %arg0 : (tensor<6xf32>) -> tensor<2x3xf32>
  %1 = stablehlo.broadcast_in_dim %0, dims = [0, 1] : (tensor<2x3xf32>) -> tensor<2x3x2xf32>
  return %1 : tensor<2x3x2xf32>
}

// CHECK-LABEL: func.func @broadcast_of_reshape__not_higher_rank(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.reshape %arg0 {{.*}} -> tensor<3xf32>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.broadcast_in_dim %[[V0]], dims = [0] {{.*}} -> tensor<3x4xf32>
// CHECK-NEXT: return %[[V1]]
func.func @broadcast_of_reshape__not_higher_rank(%arg0: tensor<1x1x3xf32>) -> tensor<3x4xf32> {
  %0 = stablehlo.reshape %arg0 : (tensor<1x1x3xf32>) -> tensor<3xf32>
  %1 = stablehlo.broadcast_in_dim %0, dims = [0] : (tensor<3xf32>) -> tensor<3x4xf32>
  return %1 : tensor<3x4xf32>
}

// CHECK-LABEL: func.func @transpose_of_broadcast(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.broadcast_in_dim %arg0, dims = [0] {{.*}} -> tensor<3x4x2xf32>
// CHECK-NEXT: return %[[V0]]
func.func @transpose_of_broadcast(%arg0: tensor<3xf32>) -> tensor<3x4x2xf32> {
  %0 = stablehlo.broadcast_in_dim %arg0, dims = [1] : (tensor<3xf32>) -> tensor<2x3x4xf32>
  %1 = stablehlo.transpose %0, dims = [1, 2, 0] : (tensor<2x3x4xf32>) -> tensor<3x4x2xf32>
  return %1 : tensor<3x4x2xf32>
}

// CHECK-LABEL: func.func @transpose_of_broadcast__not_updated_in_place(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.broadcast_in_dim %arg0, dims = [1] {{.*}} -> tensor<2x3x4xf32>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.constant dense<7.000000e+00>
// CHECK-NEXT: %[[V2:.+]] = stablehlo.constant dense<0>
// CHECK-NEXT: %[[V3:.+]] = stablehlo.dynamic_update_slice %arg0, %[[V1]], %[[V2]]
// CHECK-NEXT: %[[V4:.+]] = stablehlo.transpose %[[V0]], dims = [1, 2, 0]
// CHECK-NEXT: return %[[V4]], %[[V3]]
func.func @transpose_of_broadcast__not_updated_in_place(%arg0: tensor<3xf32>) -> (tensor<3x4x2xf32>, tensor<3xf32>) {
  %0 = stablehlo.broadcast_in_dim %arg0, dims = [1] : (tensor<3xf32>) -> tensor<2x3x4xf32>
  %cst = stablehlo.constant dense<7.000000e+00> : tensor<1xf32>
  %c = stablehlo.constant dense<0> : tensor<i32>
  %1 = stablehlo.dynamic_update_slice %arg0, %cst, %c : (tensor<3xf32>, tensor<1xf32>, tensor<i32>) -> tensor<3xf32>
  %2 = stablehlo.transpose %0, dims = [1, 2, 0] : (tensor<2x3x4xf32>) -> tensor<3x4x2xf32>
  return %2, %1 : tensor<3x4x2xf32>, tensor<3xf32>
}

// CHECK-LABEL: func.func @reshape_of_broadcast(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.broadcast_in_dim %arg0, dims = [1] {{.*}} -> tensor<2x3x2x2xf32>
// CHECK-NEXT: return %[[V0]]
func.func @reshape_of_broadcast(%arg0: tensor<3xf32>) -> tensor<2x3x2x2xf32> {
  %0 = stablehlo.broadcast_in_dim %arg0, dims = [1] : (tensor<3xf32>) -> tensor<2x3x4xf32>
  %1 = stablehlo.reshape %0 : (tensor<2x3x4xf32>) -> tensor<2x3x2x2xf32>
  return %1 : tensor<2x3x2x2xf32>
}

// CHECK-LABEL: func.func @reshape_of_broadcast__not_updated_in_place(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.broadcast_in_dim %arg0, dims = [1] {{.*}} -> tensor<2x3x4xf32>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.constant dense<7.000000e+00>
// CHECK-NEXT: %[[V2:.+]] = stablehlo.constant dense<0>
// CHECK-NEXT: %[[V3:.+]] = stablehlo.dynamic_update_slice %arg0, %[[V1]], %[[V2]]
// CHECK-NEXT: %[[V4:.+]] = stablehlo.reshape %[[V0]] {{.*}} -> tensor<2x3x2x2xf32>
// CHECK-NEXT: return %[[V4]], %[[V3]]
func.func @reshape_of_broadcast__not_updated_in_place(%arg0: tensor<3xf32>) -> (tensor<2x3x2x2xf32>, tensor<3xf32>) {
  %0 = stablehlo.broadcast_in_dim %arg0, dims = [1] : (tensor<3xf32>) -> tensor<2x3x4xf32>
  %cst = stablehlo.constant dense<7.000000e+00> : tensor<1xf32>
  %c = stablehlo.constant dense<0> : tensor<i32>
  %1 = stablehlo.dynamic_update_slice %arg0, %cst, %c : (tensor<3xf32>, tensor<1xf32>, tensor<i32>) -> tensor<3xf32>
  %2 = stablehlo.reshape %0 : (tensor<2x3x4xf32>) -> tensor<2x3x2x2xf32>
  return %2, %1 : tensor<2x3x2x2xf32>, tensor<3xf32>
}

// CHECK-LABEL: func.func @reshape_of_broadcast__lower_rank(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.reshape %arg0 {{.*}} -> tensor<3xf32>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.broadcast_in_dim %[[V0]], dims = [1] {{.*}} -> tensor<4x3xf32>
// CHECK-NEXT: return %[[V1]]
func.func @reshape_of_broadcast__lower_rank(%arg0: tensor<1x1x3xf32>) -> tensor<4x3xf32> {
  %0 = stablehlo.broadcast_in_dim %arg0, dims = [0, 1, 2] : (tensor<1x1x3xf32>) -> tensor<2x2x3xf32>
  %1 = stablehlo.reshape %0 : (tensor<2x2x3xf32>) -> tensor<4x3xf32>
  return %1 : tensor<4x3xf32>
}

// CHECK-LABEL: func.func @reshape_of_broadcast__not_regrouped(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.broadcast_in_dim %arg0, dims = [1] {{.*}} -> tensor<2x3x4xf32>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.reshape %[[V0]] {{.*}} -> tensor<4x3x2xf32>
// CHECK-NEXT: return %[[V1]]
func.func @reshape_of_broadcast__not_regrouped(%arg0: tensor<3xf32>) -> tensor<4x3x2xf32> {
  %0 = stablehlo.broadcast_in_dim %arg0, dims = [1] : (tensor<3xf32>) -> tensor<2x3x4xf32>
  %1 = stablehlo.reshape %0 : (tensor<2x3x4xf32>) -> tensor<4x3x2xf32>
  return %1 : tensor<4x3x2xf32>
}

// CHECK-LABEL: func.func @reverse_of_broadcast(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.reverse %arg0, dims = [0]
// CHECK-NEXT: %[[V1:.+]] = stablehlo.broadcast_in_dim %[[V0]], dims = [1] {{.*}} -> tensor<2x3x4xf32>
// CHECK-NEXT: return %[[V1]]
func.func @reverse_of_broadcast(%arg0: tensor<3xf32>) -> tensor<2x3x4xf32> {
  %0 = stablehlo.broadcast_in_dim %arg0, dims = [1] : (tensor<3xf32>) -> tensor<2x3x4xf32>
  %1 = stablehlo.reverse %0, dims = [0, 1] : tensor<2x3x4xf32>
  return %1 : tensor<2x3x4xf32>
}

// CHECK-LABEL: func.func @reverse_of_broadcast__not_updated_in_place(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.broadcast_in_dim %arg0, dims = [1] {{.*}} -> tensor<2x3x4xf32>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.constant dense<7.000000e+00>
// CHECK-NEXT: %[[V2:.+]] = stablehlo.constant dense<0>
// CHECK-NEXT: %[[V3:.+]] = stablehlo.dynamic_update_slice %arg0, %[[V1]], %[[V2]]
// CHECK-NEXT: %[[V4:.+]] = stablehlo.reverse %[[V0]], dims = [0, 1]
// CHECK-NEXT: return %[[V4]], %[[V3]]
func.func @reverse_of_broadcast__not_updated_in_place(%arg0: tensor<3xf32>) -> (tensor<2x3x4xf32>, tensor<3xf32>) {
  %0 = stablehlo.broadcast_in_dim %arg0, dims = [1] : (tensor<3xf32>) -> tensor<2x3x4xf32>
  %cst = stablehlo.constant dense<7.000000e+00> : tensor<1xf32>
  %c = stablehlo.constant dense<0> : tensor<i32>
  %1 = stablehlo.dynamic_update_slice %arg0, %cst, %c : (tensor<3xf32>, tensor<1xf32>, tensor<i32>) -> tensor<3xf32>
  %2 = stablehlo.reverse %0, dims = [0, 1] : tensor<2x3x4xf32>
  return %2, %1 : tensor<2x3x4xf32>, tensor<3xf32>
}

// CHECK-LABEL: func.func @transpose_of_iota(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.iota dim = 2
// CHECK-NEXT: %[[V1:.+]] = stablehlo.add %arg0, %[[V0]]
// CHECK-NEXT: return %[[V1]]
func.func @transpose_of_iota(%arg0: tensor<3x4x2xf32>) -> tensor<3x4x2xf32> {
  %0 = stablehlo.iota dim = 0 : tensor<2x3x4xf32>
  %1 = stablehlo.transpose %0, dims = [1, 2, 0] : (tensor<2x3x4xf32>) -> tensor<3x4x2xf32>
  %2 = stablehlo.add %arg0, %1 : tensor<3x4x2xf32>
  return %2 : tensor<3x4x2xf32>
}

// CHECK-LABEL: func.func @transpose_of_iota__not_other_operand(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.transpose %arg0, dims = [1, 0]
// CHECK-NEXT: return %[[V0]]
func.func @transpose_of_iota__not_other_operand(%arg0: tensor<2x3xf32>) -> tensor<3x2xf32> {
  %0 = stablehlo.transpose %arg0, dims = [1, 0] : (tensor<2x3xf32>) -> tensor<3x2xf32>
  return %0 : tensor<3x2xf32>
}

// CHECK-LABEL: func.func @broadcast_as_reshape__identity(
// CHECK-NEXT: return %arg0
func.func @broadcast_as_reshape__identity(%x: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %y = stablehlo.broadcast_in_dim %x, dims = [0, 1] : (tensor<2x2xf32>) -> tensor<2x2xf32>
  return %y : tensor<2x2xf32>
}
