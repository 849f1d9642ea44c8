// RUN: hloom-opt --hloom-simplify %s | FileCheck %s

// CHECK-LABEL: func.func @elementwise_of_broadcasts(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.negate %arg0
// CHECK-NEXT: %[[V1:.+]] = stablehlo.broadcast_in_dim %[[V0]], dims = [1] {{.*}} -> tensor<2x3x4xf32>
// CHECK-NEXT: return %[[V1]]
func.func @elementwise_of_broadcasts(%arg0: tensor<3xf32>) -> tensor<2x3x4xf32> {
  %0 = stablehlo.broadcast_in_dim %arg0, dims = [1] : (tensor<3xf32>) -> tensor<2x3x4xf32>
  %1 = stablehlo.negate %0 : tensor<2x3x4xf32>
  return %1 : tensor<2x3x4xf32>
}

// CHECK-LABEL: func.func @elementwise_of_broadcasts__not_updated_in_place(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.broadcast_in_dim %arg0, dims = [1] {{.*}} -> tensor<2x3x4xf32>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.constant dense<7.000000e+00>
// CHECK-NEXT: %[[V2:.+]] = stablehlo.constant dense<0>
// CHECK-NEXT: %[[V3:.+]] = stablehlo.dynamic_update_slice %arg0, %[[V1]], %[[V2]]
// CHECK-NEXT: %[[V4:.+]] = stablehlo.negate %[[V0]]
// CHECK-NEXT: return %[[V4]], %[[V3]]
func.func @elementwise_of_broadcasts__not_updated_in_place(%arg0: tensor<3xf32>) -> (tensor<2x3x4xf32>, tensor<3xf32>) {
  %0 = stablehlo.broadcast_in_dim %arg0, dims = [1] : (tensor<3xf32>) -> tensor<2x3x4xf32>
  %cst = stablehlo.constant dense<7.000000e+00> : tensor<1xf32>
  %c = stablehlo.constant dense<0> : tensor<i32>
  %1 = stablehlo.dynamic_update_slice %arg0, %cst, %c : (tensor<3xf32>, tensor<1xf32>, tensor<i32>) -> tensor<3xf32>
  %2 = stablehlo.negate %0 : tensor<2x3x4xf32>
  return %2, %1 : tensor<2x3x4xf32>, tensor<3xf32>
}

// CHECK-LABEL: func.func @elementwise_of_broadcasts__splat(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<2.000000e+00>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.compare LT, %arg0, %[[V0]]
// CHECK-NEXT: %[[V2:.+]] = stablehlo.broadcast_in_dim %[[V1]], dims = [1] {{.*}} -> tensor<2x3x4xi1>
// CHECK-NEXT: return %[[V2]]
func.func @elementwise_of_broadcasts__splat(%arg0: tensor<3xf32>) -> tensor<2x3x4xi1> {
  %0 = stablehlo.broadcast_in_dim %arg0, dims = [1] : (tensor<3xf32>) -> tensor<2x3x4xf32>
  %cst = stablehlo.constant dense<2.000000e+00> : tensor<2x3x4xf32>
  %1 = stablehlo.compare LT, %0, %cst : (tensor<2x3x4xf32>, tensor<2x3x4xf32>) -> tensor<2x3x4xi1>
  return %1 : tensor<2x3x4xi1>
}

// CHECK-LABEL: func.func @elementwise_of_broadcasts__outer_product(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.broadcast_in_dim %arg0, dims = [0] {{.*}} -> tensor<3x4xf32>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.broadcast_in_dim %arg1, dims = [1, 0] {{.*}} -> tensor<3x4xf32>
// CHECK-NEXT: %[[V2:.+]] = stablehlo.multiply %[[V0]], %[[V1]]
// CHECK-NEXT: %[[V3:.+]] = stablehlo.broadcast_in_dim %[[V2]], dims = [1, 2] {{.*}} -> tensor<2x3x4xf32>
// CHECK-NEXT: return %[[V3]]
func.func @elementwise_of_broadcasts__outer_product(%arg0: tensor<3xf32>, %arg1: tensor<4x1xf32>) -> tensor<2x3x4xf32> {
  %0 = stablehlo.broadcast_in_dim %arg0, dims = [1] : (tensor<3xf32>) -> tensor<2x3x4xf32>
  %1 = stablehlo.broadcast_in_dim %arg1, dims = [2, 1] : (tensor<4x1xf32>) -> tensor<2x3x4xf32>
  %2 = stablehlo.multiply %0, %1 : tensor<2x3x4xf32>
  return %2 : tensor<2x3x4xf32>
}

// CHECK-LABEL: func.func @elementwise_of_broadcasts__scalar_bounds(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.clamp %arg1, %arg0, %arg2
// CHECK-NEXT: %[[V1:.+]] = stablehlo.broadcast_in_dim %[[V0]], dims = [1] {{.*}} -> tensor<2x3x4xf32>
// CHECK-NEXT: return %[[V1]]
func.func @elementwise_of_broadcasts__scalar_bounds(%arg0: tensor<3xf32>, %arg1: tensor<f32>, %arg2: tensor<f32>) -> tensor<2x3x4xf32> {
  %0 = stablehlo.broadcast_in_dim %arg0, dims = [1] : (tensor<3xf32>) -> tensor<2x3x4xf32>
  %1 = stablehlo.clamp %arg1, %0, %arg2 : (tensor<f32>, tensor<2x3x4xf32>, tensor<f32>) -> tensor<2x3x4xf32>
  return %1 : tensor<2x3x4xf32>
}

// CHECK-LABEL: func.func @elementwise_of_broadcasts__not_full_operand(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.broadcast_in_dim %arg0, dims = [1] {{.*}} -> tensor<2x3x4xf32>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.add %[[V0]], %arg1
// CHECK-NEXT: return %[[V1]]
func.func @elementwise_of_broadcasts__not_full_operand(%arg0: tensor<3xf32>, %arg1: tensor<2x3x4xf32>) -> tensor<2x3x4xf32> {
  %0 = stablehlo.broadcast_in_dim %arg0, dims = [1] : (tensor<3xf32>) -> tensor<2x3x4xf32>
  %1 = stablehlo.add %0, %arg1 : tensor<2x3x4xf32>
  return %1 : tensor<2x3x4xf32>
}

// CHECK-LABEL: func.func @elementwise_of_broadcasts__not_all_distinct(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.broadcast_in_dim %arg0, dims = [1] {{.*}} -> tensor<2x3x4xf32>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.broadcast_in_dim %arg1, dims = [0, 2] {{.*}} -> tensor<2x3x4xf32>
// CHECK-NEXT: %[[V2:.+]] = stablehlo.add %[[V0]], %[[V1]]
// CHECK-NEXT: return %[[V2]]
func.func @elementwise_of_broadcasts__not_all_distinct(%arg0: tensor<3xf32>, %arg1: tensor<2x4xf32>) -> tensor<2x3x4xf32> {
  %0 = stablehlo.broadcast_in_dim %arg0, dims = [1] : (tensor<3xf32>) -> tensor<2x3x4xf32>
  %1 = stablehlo.broadcast_in_dim %arg1, dims = [0, 2] : (tensor<2x4xf32>) -> tensor<2x3x4xf32>
  %2 = stablehlo.add %0, %1 : tensor<2x3x4xf32>
  return %2 : tensor<2x3x4xf32>
}

// CHECK-LABEL: func.func @elementwise_of_broadcasts__not_splitting_bitcast(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.broadcast_in_dim %arg0, dims = [1] {{.*}} -> tensor<2x3x4xf32>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.bitcast_convert %[[V0]]
// CHECK-NEXT: return %[[V1]]
func.func @elementwise_of_broadcasts__not_splitting_bitcast(%arg0: tensor<3xf32>) -> tensor<2x3x4x2xi16> {
  %0 = stablehlo.broadcast_in_dim %arg0, dims = [1] : (tensor<3xf32>) -> tensor<2x3x4xf32>
  %1 = stablehlo.bitcast_convert %0 : (tensor<2x3x4xf32>) -> tensor<2x3x4x2xi16>
  return %1 : tensor<2x3x4x2xi16>
}

// CHECK-LABEL: func.func @elementwise_of_transposes(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.subtract %arg0, %arg1
// CHECK-NEXT: %[[V1:.+]] = stablehlo.transpose %[[V0]], dims = [1, 2, 0]
// CHECK-NEXT: return %[[V1]]
func.func @elementwise_of_transposes(%arg0: tensor<2x3x4xf32>, %arg1: tensor<2x3x4xf32>) -> tensor<3x4x2xf32> {
  %0 = stablehlo.transpose %arg0, dims = [1, 2, 0] : (tensor<2x3x4xf32>) -> tensor<3x4x2xf32>
  %1 = stablehlo.transpose %arg1, dims = [1, 2, 0] : (tensor<2x3x4xf32>) -> tensor<3x4x2xf32>
  %2 = stablehlo.subtract %0, %1 : tensor<3x4x2xf32>
  return %2 : tensor<3x4x2xf32>
}

// CHECK-LABEL: func.func @elementwise_of_transposes__not_updated_in_place(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.transpose %arg0, dims = [1, 2, 0]
// CHECK-NEXT: %[[V1:.+]] = stablehlo.constant dense<7.000000e+00>
// CHECK-NEXT: %[[V2:.+]] = stablehlo.constant dense<0>
// CHECK-NEXT: %[[V3:.+]] = stablehlo.dynamic_update_slice %arg0, %[[V1]], %[[V2]], %[[V2]], %[[V2]]
// CHECK-NEXT: %[[V4:.+]] = stablehlo.transpose %arg1, dims = [1, 2, 0]
// CHECK-NEXT: %[[V5:.+]] = stablehlo.subtract %[[V0]], %[[V4]]
// CHECK-NEXT: return %[[V5]], %[[V3]]
func.func @elementwise_of_transposes__not_updated_in_place(%arg0: tensor<2x3x4xf32>, %arg1: tensor<2x3x4xf32>) -> (tensor<3x4x2xf32>, tensor<2x3x4xf32>) {
  %0 = stablehlo.transpose %arg0, dims = [1, 2, 0] : (tensor<2x3x4xf32>) -> tensor<3x4x2xf32>
  %cst = stablehlo.constant dense<7.000000e+00> : tensor<1x1x1xf32>
  %c = stablehlo.constant dense<0> : tensor<i32>
  %1 = stablehlo.dynamic_update_slice %arg0, %cst, %c, %c, %c : (tensor<2x3x4xf32>, tensor<1x1x1xf32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<2x3x4xf32>
  %2 = stablehlo.transpose %arg1, dims = [1, 2, 0] : (tensor<2x3x4xf32>) -> tensor<3x4x2xf32>
  %3 = stablehlo.subtract %0, %2 : tensor<3x4x2xf32>
  return %3, %1 : tensor<3x4x2xf32>, tensor<2x3x4xf32>
}

// CHECK-LABEL: func.func @elementwise_of_transposes__broadcast(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.broadcast_in_dim %arg2, dims = [2] {{.*}} -> tensor<2x3x4xf32>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.clamp %[[V0]], %arg0, %arg1
// CHECK-NEXT: %[[V2:.+]] = stablehlo.transpose %[[V1]], dims = [1, 2, 0]
// CHECK-NEXT: return %[[V2]]
func.func @elementwise_of_transposes__broadcast(%arg0: tensor<2x3x4xf32>, %arg1: tensor<2x3x4xf32>, %arg2: tensor<4xf32>) -> tensor<3x4x2xf32> {
  %0 = stablehlo.broadcast_in_dim %arg2, dims = [1] : (tensor<4xf32>) -> tensor<3x4x2xf32>
  %1 = stablehlo.transpose %arg0, dims = [1, 2, 0] : (tensor<2x3x4xf32>) -> tensor<3x4x2xf32>
  %2 = stablehlo.transpose %arg1, dims = [1, 2, 0] : (tensor<2x3x4xf32>) -> tensor<3x4x2xf32>
  %3 = stablehlo.clamp %0, %1, %2 : tensor<3x4x2xf32>
  return %3 : tensor<3x4x2xf32>
}

// CHECK-LABEL: func.func @elementwise_of_transposes__not_other_permutation(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.transpose %arg0, dims = [1, 2, 0]
// CHECK-NEXT: %[[V1:.+]] = stablehlo.transpose %arg1, dims = [2, 0, 1]
// CHECK-NEXT: %[[V2:.+]] = stablehlo.add %[[V0]], %[[V1]]
// CHECK-NEXT: return %[[V2]]
func.func @elementwise_of_transposes__not_other_permutation(%arg0: tensor<2x2x2xf32>, %arg1: tensor<2x2x2xf32>) -> tensor<2x2x2xf32> {
  %0 = stablehlo.transpose %arg0, dims = [1, 2, 0] : (tensor<2x2x2xf32>) -> tensor<2x2x2xf32>
  %1 = stablehlo.transpose %arg1, dims = [2, 0, 1] : (tensor<2x2x2xf32>) -> tensor<2x2x2xf32>
  %2 = stablehlo.add %0, %1 : tensor<2x2x2xf32>
  return %2 : tensor<2x2x2xf32>
}

// CHECK-LABEL: func.func @elementwise_of_transposes__not_one_transpose(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.transpose %arg0, dims = [1, 2, 0]
// CHECK-NEXT: %[[V1:.+]] = stablehlo.add %[[V0]], %arg1
// CHECK-NEXT: return %[[V1]]
func.func @elementwise_of_transposes__not_one_transpose(%arg0: tensor<2x3x4xf32>, %arg1: tensor<3x4x2xf32>) -> tensor<3x4x2xf32> {
  %0 = stablehlo.transpose %arg0, dims = [1, 2, 0] : (tensor<2x3x4xf32>) -> tensor<3x4x2xf32>
  %1 = stablehlo.add %0, %arg1 : tensor<3x4x2xf32>
  return %1 : tensor<3x4x2xf32>
}

// CHECK-LABEL: func.func @elementwise_of_transposes__not_shared(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.transpose %arg0, dims = [1, 2, 0]
// CHECK-NEXT: %[[V1:.+]] = stablehlo.transpose %arg1, dims = [1, 2, 0]
// CHECK-NEXT: %[[V2:.+]] = stablehlo.add %[[V0]], %[[V1]]
// CHECK-NEXT: return %[[V2]], %[[V0]]
func.func @elementwise_of_transposes__not_shared(%arg0: tensor<2x3x4xf32>, %arg1: tensor<2x3x4xf32>) -> (tensor<3x4x2xf32>, tensor<3x4x2xf32>) {
  %0 = stablehlo.transpose %arg0, dims = [1, 2, 0] : (tensor<2x3x4xf32>) -> tensor<3x4x2xf32>
  %1 = stablehlo.transpose %arg1, dims = [1, 2, 0] : (tensor<2x3x4xf32>) -> tensor<3x4x2xf32>
  %2 = stablehlo.add %0, %1 : tensor<3x4x2xf32>
  return %2, %0 : tensor<3x4x2xf32>, tensor<3x4x2xf32>
}

// CHECK-LABEL: func.func @transposes_around_elementwise(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.broadcast_in_dim %arg1, dims = [2] {{.*}} -> tensor<2x3x4xf32>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.add %arg0, %[[V0]]
// CHECK-NEXT: %[[V2:.+]] = stablehlo.abs %[[V1]]
// CHECK-NEXT: %[[V3:.+]] = stablehlo.multiply %[[V1]], %[[V2]]
// CHECK-NEXT: return %[[V3]]
func.func @transposes_around_elementwise(%arg0: tensor<2x3x4xf32>, %arg1: tensor<4xf32>) -> tensor<2x3x4xf32> {
  %0 = stablehlo.transpose %arg0, dims = [1, 2, 0] : (tensor<2x3x4xf32>) -> tensor<3x4x2xf32>
  %1 = stablehlo.broadcast_in_dim %arg1, dims = [1] : (tensor<4xf32>) -> tensor<3x4x2xf32>
  %2 = stablehlo.add %0, %1 : tensor<3x4x2xf32>
  %3 = stablehlo.abs %2 : tensor<3x4x2xf32>
  %4 = stablehlo.multiply %2, %3 : tensor<3x4x2xf32>
  %5 = stablehlo.transpose %4, dims = [2, 0, 1] : (tensor<3x4x2xf32>) -> tensor<2x3x4xf32>
  return %5 : tensor<2x3x4xf32>
}

// CHECK-LABEL: func.func @transposes_around_elementwise__not_updated_in_place(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.transpose %arg0, dims = [1, 2, 0]
// CHECK-NEXT: %[[V1:.+]] = stablehlo.broadcast_in_dim %arg1, dims = [1] {{.*}} -> tensor<3x4x2xf32>
// CHECK-NEXT: %[[V2:.+]] = stablehlo.add %[[V0]], %[[V1]]
// CHECK-NEXT: %[[V3:.+]] = stablehlo.constant dense<7.000000e+00>
// CHECK-NEXT: %[[V4:.+]] = stablehlo.constant dense<0>
// CHECK-NEXT: %[[V5:.+]] = stablehlo.dynamic_update_slice %arg0, %[[V3]], %[[V4]], %[[V4]], %[[V4]]
// CHECK-NEXT: %[[V6:.+]] = stablehlo.abs %[[V2]]
// CHECK-NEXT: %[[V7:.+]] = stablehlo.multiply %[[V2]], %[[V6]]
// CHECK-NEXT: %[[V8:.+]] = stablehlo.transpose %[[V7]], dims = [2, 0, 1]
// CHECK-NEXT: return %[[V8]], %[[V5]]
func.func @transposes_around_elementwise__not_updated_in_place(%arg0: tensor<2x3x4xf32>, %arg1: tensor<4xf32>) -> (tensor<2x3x4xf32>, tensor<2x3x4xf32>) {
  %0 = stablehlo.transpose %arg0, dims = [1, 2, 0] : (tensor<2x3x4xf32>) -> tensor<3x4x2xf32>
  %1 = stablehlo.broadcast_in_dim %arg1, dims = [1] : (tensor<4xf32>) -> tensor<3x4x2xf32>
  %2 = stablehlo.add %0, %1 : tensor<3x4x2xf32>
  %cst = stablehlo.constant dense<7.000000e+00> : tensor<1x1x1xf32>
  %c = stablehlo.constant dense<0> : tensor<i32>
  %3 = stablehlo.dynamic_update_slice %arg0, %cst, %c, %c, %c : (tensor<2x3x4xf32>, tensor<1x1x1xf32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<2x3x4xf32>
  %4 = stablehlo.abs %2 : tensor<3x4x2xf32>
  %5 = stablehlo.multiply %2, %4 : tensor<3x4x2xf32>
  %6 = stablehlo.transpose %5, dims = [2, 0, 1] : (tensor<3x4x2xf32>) -> tensor<2x3x4xf32>
  return %6, %3 : tensor<2x3x4xf32>, tensor<2x3x4xf32>
}

// CHECK-LABEL: func.func @transposes_around_elementwise__merges(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.transpose %arg0, dims = [2, 0, 1]
// CHECK-NEXT: %[[V1:.+]] = stablehlo.negate %[[V0]]
// CHECK-NEXT: return %[[V1]]
func.func @transposes_around_elementwise__merges(%arg0: tensor<2x3x4xf32>) -> tensor<4x2x3xf32> {
  %0 = stablehlo.transpose %arg0, dims = [1, 2, 0] : (tensor<2x3x4xf32>) -> tensor<3x4x2xf32>
  %1 = stablehlo.negate %0 : tensor<3x4x2xf32>
  %2 = stablehlo.transpose %1, dims = [1, 2, 0] : (tensor<3x4x2xf32>) -> tensor<4x2x3xf32>
  return %2 : tensor<4x2x3xf32>
}

// CHECK-LABEL: func.func @transposes_around_elementwise__not_shared_result(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.transpose %arg0, dims = [1, 2, 0]
// CHECK-NEXT: %[[V1:.+]] = stablehlo.negate %[[V0]]
// CHECK-NEXT: %[[V2:.+]] = stablehlo.transpose %[[V1]], dims = [2, 0, 1]
// CHECK-NEXT: return %[[V2]], %[[V1]]
func.func @transposes_around_elementwise__not_shared_result(%arg0: tensor<2x3x4xf32>) -> (tensor<2x3x4xf32>, tensor<3x4x2xf32>) {
  %0 = stablehlo.transpose %arg0, dims = [1, 2, 0] : (tensor<2x3x4xf32>) -> tensor<3x4x2xf32>
  %1 = stablehlo.negate %0 : tensor<3x4x2xf32>
  %2 = stablehlo.transpose %1, dims = [2, 0, 1] : (tensor<3x4x2xf32>) -> tensor<2x3x4xf32>
  return %2, %1 : tensor<2x3x4xf32>, tensor<3x4x2xf32>
}

// CHECK-LABEL: func.func @transposes_around_elementwise__not_shared_transpose(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.transpose %arg0, dims = [1, 2, 0]
// CHECK-NEXT: %[[V1:.+]] = stablehlo.negate %[[V0]]
// CHECK-NEXT: %[[V2:.+]] = stablehlo.transpose %[[V1]], dims = [1, 2, 0]
// CHECK-NEXT: return %[[V2]], %[[V0]]
func.func @transposes_around_elementwise__not_shared_transpose(%arg0: tensor<2x3x4xf32>) -> (tensor<4x2x3xf32>, tensor<3x4x2xf32>) {
  %0 = stablehlo.transpose %arg0, dims = [1, 2, 0] : (tensor<2x3x4xf32>) -> tensor<3x4x2xf32>
  %1 = stablehlo.negate %0 : tensor<3x4x2xf32>
  %2 = stablehlo.transpose %1, dims = [1, 2, 0] : (tensor<3x4x2xf32>) -> tensor<4x2x3xf32>
  return %2, %0 : tensor<4x2x3xf32>, tensor<3x4x2xf32>
}

// CHECK-LABEL: func.func @transposes_around_elementwise__not_plain_operand(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.transpose %arg0, dims = [1, 2, 0]
// CHECK-NEXT: %[[V1:.+]] = stablehlo.add %[[V0]], %arg1
// CHECK-NEXT: %[[V2:.+]] = stablehlo.transpose %[[V1]], dims = [2, 0, 1]
// CHECK-NEXT: return %[[V2]]
func.func @transposes_around_elementwise__not_plain_operand(%arg0: tensor<2x3x4xf32>, %arg1: tensor<3x4x2xf32>) -> tensor<2x3x4xf32> {
  %0 = stablehlo.transpose %arg0, dims = [1, 2, 0] : (tensor<2x3x4xf32>) -> tensor<3x4x2xf32>
  %1 = stablehlo.add %0, %arg1 : tensor<3x4x2xf32>
  %2 = stablehlo.transpose %1, dims = [2, 0, 1] : (tensor<3x4x2xf32>) -> tensor<2x3x4xf32>
  return %2 : tensor<2x3x4xf32>
}
