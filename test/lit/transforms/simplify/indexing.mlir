// RUN: hloom-opt --hloom-simplify %s | FileCheck %s

// CHECK-LABEL: func.func @dynamic_slice_as_slice(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.slice %arg0 [0:2, 3:6, 0:2]
// CHECK-NEXT: return %[[V0]]
func.func @dynamic_slice_as_slice(%arg0: tensor<5x6x2xf32>, %arg1: tensor<i32>) -> tensor<2x3x2xf32> {
  %c = stablehlo.constant dense<-1> : tensor<i32>
  %c_0 = stablehlo.constant dense<9> : tensor<i32>
  %0 = stablehlo.dynamic_slice %arg0, %c, %c_0, %arg1, sizes = [2, 3, 2] : (tensor<5x6x2xf32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<2x3x2xf32>
  return %0 : tensor<2x3x2xf32>
}

// CHECK-LABEL: func.func @dynamic_slice_as_slice__not_unknown(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<1>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.dynamic_slice %arg0, %[[V0]], %arg1, sizes = [2, 3]
// CHECK-NEXT: return %[[V1]]
func.func @dynamic_slice_as_slice__not_unknown(%arg0: tensor<5x6xf32>, %arg1: tensor<i32>) -> tensor<2x3xf32> {
  %c = stablehlo.constant dense<1> : tensor<i32>
  %0 = stablehlo.dynamic_slice %arg0, %c, %arg1, sizes = [2, 3] : (tensor<5x6xf32>, tensor<i32>, tensor<i32>) -> tensor<2x3xf32>
  return %0 : tensor<2x3xf32>
}

// CHECK-LABEL: func.func @update_of_everything(
// CHECK-NEXT: return %arg1
func.func @update_of_everything(%arg0: tensor<3xf32>, %arg1: tensor<3xf32>, %arg2: tensor<i32>) -> tensor<3xf32> {
  %0 = stablehlo.dynamic_update_slice %arg0, %arg1, %arg2 : (tensor<3xf32>, tensor<3xf32>, tensor<i32>) -> tensor<3xf32>
  return %0 : tensor<3xf32>
}

// CHECK-LABEL: func.func @update_of_everything__not_part(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.dynamic_update_slice %arg0, %arg1, %arg2
// CHECK-NEXT: return %[[V0]]
func.func @update_of_everything__not_part(%arg0: tensor<3xf32>, %arg1: tensor<2xf32>, %arg2: tensor<i32>) -> tensor<3xf32> {
  %0 = stablehlo.dynamic_update_slice %arg0, %arg1, %arg2 : (tensor<3xf32>, tensor<2xf32>, tensor<i32>) -> tensor<3xf32>
  return %0 : tensor<3xf32>
}

// CHECK-LABEL: func.func @update_of_nothing(
// CHECK-NEXT: return %arg0
func.func @update_of_nothing(%arg0: tensor<3xf32>, %arg1: tensor<0xf32>, %arg2: tensor<i32>) -> tensor<3xf32> {
  %0 = stablehlo.dynamic_update_slice %arg0, %arg1, %arg2 : (tensor<3xf32>, tensor<0xf32>, tensor<i32>) -> tensor<3xf32>
  return %0 : tensor<3xf32>
}

// CHECK-LABEL: func.func @update_of_nothing__not_one_element(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.dynamic_update_slice %arg0, %arg1, %arg2
// CHECK-NEXT: return %[[V0]]
func.func @update_of_nothing__not_one_element(%arg0: tensor<3xf32>, %arg1: tensor<1xf32>, %arg2: tensor<i32>) -> tensor<3xf32> {
  %0 = stablehlo.dynamic_update_slice %arg0, %arg1, %arg2 : (tensor<3xf32>, tensor<1xf32>, tensor<i32>) -> tensor<3xf32>
  return %0 : tensor<3xf32>
}

// CHECK-LABEL: func.func @dynamic_slice_of_update(
// CHECK-NEXT: return %arg1
func.func @dynamic_slice_of_update(%arg0: tensor<5xf32>, %arg1: tensor<2xf32>, %arg2: tensor<i32>) -> tensor<2xf32> {
  %0 = stablehlo.dynamic_update_slice %arg0, %arg1, %arg2 : (tensor<5xf32>, tensor<2xf32>, tensor<i32>) -> tensor<5xf32>
  %1 = stablehlo.dynamic_slice %0, %arg2, sizes = [2] : (tensor<5xf32>, tensor<i32>) -> tensor<2xf32>
  return %1 : tensor<2xf32>
}

// CHECK-LABEL: func.func @dynamic_slice_of_update__not_other_start(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.dynamic_update_slice %arg0, %arg1, %arg2
// CHECK-NEXT: %[[V1:.+]] = stablehlo.dynamic_slice %[[V0]], %arg3, sizes = [2]
// CHECK-NEXT: return %[[V1]]
func.func @dynamic_slice_of_update__not_other_start(%arg0: tensor<5xf32>, %arg1: tensor<2xf32>, %arg2: tensor<i32>, %arg3: tensor<i32>) -> tensor<2xf32> {
  %0 = stablehlo.dynamic_update_slice %arg0, %arg1, %arg2 : (tensor<5xf32>, tensor<2xf32>, tensor<i32>) -> tensor<5xf32>
  %1 = stablehlo.dynamic_slice %0, %arg3, sizes = [2] : (tensor<5xf32>, tensor<i32>) -> tensor<2xf32>
  return %1 : tensor<2xf32>
}

// CHECK-LABEL: func.func @dynamic_slice_of_update__not_other_size(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.dynamic_update_slice %arg0, %arg1, %arg2
// CHECK-NEXT: %[[V1:.+]] = stablehlo.dynamic_slice %[[V0]], %arg2, sizes = [1]
// CHECK-NEXT: return %[[V1]]
func.func @dynamic_slice_of_update__not_other_size(%arg0: tensor<5xf32>, %arg1: tensor<2xf32>, %arg2: tensor<i32>) -> tensor<1xf32> {
  %0 = stablehlo.dynamic_update_slice %arg0, %arg1, %arg2 : (tensor<5xf32>, tensor<2xf32>, tensor<i32>) -> tensor<5xf32>
  %1 = stablehlo.dynamic_slice %0, %arg2, sizes = [1] : (tensor<5xf32>, tensor<i32>) -> tensor<1xf32>
  return %1 : tensor<1xf32>
}

// CHECK-LABEL: func.func @dynamic_slice_of_update__not_updated_in_place(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.dynamic_update_slice %arg1, %arg0, %arg2
// CHECK-NEXT: %[[V1:.+]] = stablehlo.constant dense<7.000000e+00>
// CHECK-NEXT: %[[V2:.+]] = stablehlo.constant dense<0>
// CHECK-NEXT: %[[V3:.+]] = stablehlo.dynamic_update_slice %arg0, %[[V1]], %[[V2]]
// CHECK-NEXT: %[[V4:.+]] = stablehlo.dynamic_slice %[[V0]], %arg2, sizes = [2]
// CHECK-NEXT: return %[[V4]], %[[V3]]
func.func @dynamic_slice_of_update__not_updated_in_place(%arg0: tensor<2xf32>, %arg1: tensor<5xf32>, %arg2: tensor<i32>) -> (tensor<2xf32>, tensor<2xf32>) {
  %0 = stablehlo.dynamic_update_slice %arg1, %arg0, %arg2 : (tensor<5xf32>, tensor<2xf32>, tensor<i32>) -> tensor<5xf32>
  %cst = stablehlo.constant dense<7.000000e+00> : tensor<1xf32>
  %c = stablehlo.constant dense<0> : tensor<i32>
  %1 = stablehlo.dynamic_update_slice %arg0, %cst, %c : (tensor<2xf32>, tensor<1xf32>, tensor<i32>) -> tensor<2xf32>
  %2 = stablehlo.dynamic_slice %0, %arg2, sizes = [2] : (tensor<5xf32>, tensor<i32>) -> tensor<2xf32>
  return %2, %1 : tensor<2xf32>, tensor<2xf32>
}

// CHECK-LABEL: func.func @update_with_own_slice(
// CHECK-NEXT: return %arg0
func.func @update_with_own_slice(%arg0: tensor<5xf32>, %arg1: tensor<i32>) -> tensor<5xf32> {
  %0 = stablehlo.dynamic_slice %arg0, %arg1, sizes = [2] : (tensor<5xf32>, tensor<i32>) -> tensor<2xf32>
  %1 = stablehlo.dynamic_update_slice %arg0, %0, %arg1 : (tensor<5xf32>, tensor<2xf32>, tensor<i32>) -> tensor<5xf32>
  return %1 : tensor<5xf32>
}

// CHECK-LABEL: func.func @update_with_own_slice__not_other_start(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.dynamic_slice %arg0, %arg1, sizes = [2]
// CHECK-NEXT: %[[V1:.+]] = stablehlo.dynamic_update_slice %arg0, %[[V0]], %arg2
// CHECK-NEXT: return %[[V1]]
func.func @update_with_own_slice__not_other_start(%arg0: tensor<5xf32>, %arg1: tensor<i32>, %arg2: tensor<i32>) -> tensor<5xf32> {
  %0 = stablehlo.dynamic_slice %arg0, %arg1, sizes = [2] : (tensor<5xf32>, tensor<i32>) -> tensor<2xf32>
  %1 = stablehlo.dynamic_update_slice %arg0, %0, %arg2 : (tensor<5xf32>, tensor<2xf32>, tensor<i32>) -> tensor<5xf32>
  return %1 : tensor<5xf32>
}

// CHECK-LABEL: func.func @update_with_own_slice__not_other_operand(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.dynamic_slice %arg1, %arg2, sizes = [2]
// CHECK-NEXT: %[[V1:.+]] = stablehlo.dynamic_update_slice %arg0, %[[V0]], %arg2
// CHECK-NEXT: return %[[V1]]
func.func @update_with_own_slice__not_other_operand(%arg0: tensor<5xf32>, %arg1: tensor<5xf32>, %arg2: tensor<i32>) -> tensor<5xf32> {
  %0 = stablehlo.dynamic_slice %arg1, %arg2, sizes = [2] : (tensor<5xf32>, tensor<i32>) -> tensor<2xf32>
  %1 = stablehlo.dynamic_update_slice %arg0, %0, %arg2 : (tensor<5xf32>, tensor<2xf32>, tensor<i32>) -> tensor<5xf32>
  return %1 : tensor<5xf32>
}

// CHECK-LABEL: func.func @overwritten_update(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.dynamic_update_slice %arg0, %arg2, %arg3
// CHECK-NEXT: return %[[V0]]
func.func @overwritten_update(%arg0: tensor<5xf32>, %arg1: tensor<2xf32>, %arg2: tensor<2xf32>, %arg3: tensor<i32>) -> tensor<5xf32> {
  %0 = stablehlo.dynamic_update_slice %arg0, %arg1, %arg3 : (tensor<5xf32>, tensor<2xf32>, tensor<i32>) -> tensor<5xf32>
  %1 = stablehlo.dynamic_update_slice %0, %arg2, %arg3 : (tensor<5xf32>, tensor<2xf32>, tensor<i32>) -> tensor<5xf32>
  return %1 : tensor<5xf32>
}

// CHECK-LABEL: func.func @overwritten_update__not_smaller(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.dynamic_update_slice %arg0, %arg1, %arg3
// CHECK-NEXT: %[[V1:.+]] = stablehlo.dynamic_update_slice %[[V0]], %arg2, %arg3
// CHECK-NEXT: return %[[V1]]
func.func @overwritten_update__not_smaller(%arg0: tensor<5xf32>, %arg1: tensor<2xf32>, %arg2: tensor<1xf32>, %arg3: tensor<i32>) -> tensor<5xf32> {
  %0 = stablehlo.dynamic_update_slice %arg0, %arg1, %arg3 : (tensor<5xf32>, tensor<2xf32>, tensor<i32>) -> tensor<5xf32>
  %1 = stablehlo.dynamic_update_slice %0, %arg2, %arg3 : (tensor<5xf32>, tensor<1xf32>, tensor<i32>) -> tensor<5xf32>
  return %1 : tensor<5xf32>
}

// CHECK-LABEL: func.func @overwritten_update__not_other_start(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.dynamic_update_slice %arg0, %arg1, %arg2
// CHECK-NEXT: %[[V1:.+]] = stablehlo.dynamic_update_slice %[[V0]], %arg1, %arg3
// CHECK-NEXT: return %[[V1]]
func.func @overwritten_update__not_other_start(%arg0: tensor<5xf32>, %arg1: tensor<2xf32>, %arg2: tensor<i32>, %arg3: tensor<i32>) -> tensor<5xf32> {
  %0 = stablehlo.dynamic_update_slice %arg0, %arg1, %arg2 : (tensor<5xf32>, tensor<2xf32>, tensor<i32>) -> tensor<5xf32>
  %1 = stablehlo.dynamic_update_slice %0, %arg1, %arg3 : (tensor<5xf32>, tensor<2xf32>, tensor<i32>) -> tensor<5xf32>
  return %1 : tensor<5xf32>
}

// CHECK-LABEL: func.func @overwritten_update__not_shared(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.dynamic_update_slice %arg0, %arg1, %arg3
// CHECK-NEXT: %[[V1:.+]] = stablehlo.dynamic_update_slice %[[V0]], %arg2, %arg3
// CHECK-NEXT: return %[[V1]], %[[V0]]
func.func @overwritten_update__not_shared(%arg0: tensor<5xf32>, %arg1: tensor<2xf32>, %arg2: tensor<2xf32>, %arg3: tensor<i32>) -> (tensor<5xf32>, tensor<5xf32>) {
  %0 = stablehlo.dynamic_update_slice %arg0, %arg1, %arg3 : (tensor<5xf32>, tensor<2xf32>, tensor<i32>) -> tensor<5xf32>
  %1 = stablehlo.dynamic_update_slice %0, %arg2, %arg3 : (tensor<5xf32>, tensor<2xf32>, tensor<i32>) -> tensor<5xf32>
  return %1, %0 : tensor<5xf32>, tensor<5xf32>
}

// CHECK-LABEL: func.func @gather_as_slice(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.slice %arg0 [4:5, 0:3]
// CHECK-NEXT: return %[[V0]]
func.func @gather_as_slice(%arg0: tensor<5x3xf32>) -> tensor<1x3xf32> {
  %c = stablehlo.constant dense<9> : tensor<1xi32>
  %0 = "stablehlo.gather"(%arg0, %c) <{dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>, slice_sizes = array<i64: 1, 3>}> : (tensor<5x3xf32>, tensor<1xi32>) -> tensor<1x3xf32>
  return %0 : tensor<1x3xf32>
}

// CHECK-LABEL: func.func @gather_as_slice__strided(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.slice %arg0 [0:2, 0:7:3, 0:3]
// CHECK-NEXT: return %[[V0]]
func.func @gather_as_slice__strided(%arg0: tensor<2x7x3xf32>) -> tensor<2x3x3xf32> {
  %c = stablehlo.constant dense<[-4, 3, 8]> : tensor<3xi32>
  %0 = "stablehlo.gather"(%arg0, %c) <{dimension_numbers = #stablehlo.gather<offset_dims = [0, 2], collapsed_slice_dims = [1], start_index_map = [1], index_vector_dim = 1>, slice_sizes = array<i64: 2, 1, 3>}> : (tensor<2x7x3xf32>, tensor<3xi32>) -> tensor<2x3x3xf32>
  return %0 : tensor<2x3x3xf32>
}

// CHECK-LABEL: func.func @gather_as_slice__descending(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.slice %arg0 [1:4, 0:3]
// CHECK-NEXT: %[[V1:.+]] = stablehlo.reverse %[[V0]], dims = [0]
// CHECK-NEXT: return %[[V1]]
func.func @gather_as_slice__descending(%arg0: tensor<5x3xf32>) -> tensor<3x3xf32> {
  %c = stablehlo.constant dense<[3, 2, 1]> : tensor<3xi32>
  %0 = "stablehlo.gather"(%arg0, %c) <{dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>, slice_sizes = array<i64: 1, 3>}> : (tensor<5x3xf32>, tensor<3xi32>) -> tensor<3x3xf32>
  return %0 : tensor<3x3xf32>
}

// CHECK-LABEL: func.func @gather_as_slice__two_components(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.slice %arg0 [1:3, 1:5]
// CHECK-NEXT: %[[V1:.+]] = stablehlo.transpose %[[V0]], dims = [1, 0]
// CHECK-NEXT: %[[V2:.+]] = stablehlo.reshape %[[V1]] {{.*}} -> tensor<2x2x2xf32>
// CHECK-NEXT: %[[V3:.+]] = stablehlo.transpose %[[V2]], dims = [0, 2, 1]
// CHECK-NEXT: return %[[V3]]
func.func @gather_as_slice__two_components(%arg0: tensor<4x6xf32>) -> tensor<2x2x2xf32> {
  %c = stablehlo.constant dense<[[[1, 2], [3, 4]], [[1, 1], [1, 1]]]> : tensor<2x2x2xi32>
  %0 = "stablehlo.gather"(%arg0, %c) <{dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [1], start_index_map = [1, 0]>, slice_sizes = array<i64: 2, 1>}> : (tensor<4x6xf32>, tensor<2x2x2xi32>) -> tensor<2x2x2xf32>
  return %0 : tensor<2x2x2xf32>
}

// CHECK-LABEL: func.func @gather_as_slice__not_uneven(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<[0, 2, 3]>
// CHECK-NEXT: %[[V1:.+]] = "stablehlo.gather"(%arg0, %[[V0]])
// CHECK-NEXT: return %[[V1]]
func.func @gather_as_slice__not_uneven(%arg0: tensor<7xf32>) -> tensor<3xf32> {
  %c = stablehlo.constant dense<[0, 2, 3]> : tensor<3xi32>
  %0 = "stablehlo.gather"(%arg0, %c) <{dimension_numbers = #stablehlo.gather<collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>, slice_sizes = array<i64: 1>}> : (tensor<7xf32>, tensor<3xi32>) -> tensor<3xf32>
  return %0 : tensor<3xf32>
}

// CHECK-LABEL: func.func @gather_as_slice__not_repeated(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<2>
// CHECK-NEXT: %[[V1:.+]] = "stablehlo.gather"(%arg0, %[[V0]])
// CHECK-NEXT: return %[[V1]]
func.func @gather_as_slice__not_repeated(%arg0: tensor<7xf32>) -> tensor<2xf32> {
  %c = stablehlo.constant dense<2> : tensor<2xi32>
  %0 = "stablehlo.gather"(%arg0, %c) <{dimension_numbers = #stablehlo.gather<collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>, slice_sizes = array<i64: 1>}> : (tensor<7xf32>, tensor<2xi32>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}

// CHECK-LABEL: func.func @gather_as_slice__not_unknown(
// CHECK-NEXT: %[[V0:.+]] = "stablehlo.gather"(%arg0, %arg1)
// CHECK-NEXT: return %[[V0]]
func.func @gather_as_slice__not_unknown(%arg0: tensor<7xf32>, %arg1: tensor<2xi32>) -> tensor<2xf32> {
  %0 = "stablehlo.gather"(%arg0, %arg1) <{dimension_numbers = #stablehlo.gather<collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>, slice_sizes = array<i64: 1>}> : (tensor<7xf32>, tensor<2xi32>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}

// CHECK-LABEL: func.func @gather_as_slice__not_thick(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<[0, 1]>
// CHECK-NEXT: %[[V1:.+]] = "stablehlo.gather"(%arg0, %[[V0]])
// CHECK-NEXT: return %[[V1]]
func.func @gather_as_slice__not_thick(%arg0: tensor<7xf32>) -> tensor<2x2xf32> {
  %c = stablehlo.constant dense<[0, 1]> : tensor<2xi32>
  %0 = "stablehlo.gather"(%arg0, %c) <{dimension_numbers = #stablehlo.gather<offset_dims = [1], start_index_map = [0], index_vector_dim = 1>, slice_sizes = array<i64: 2>}> : (tensor<7xf32>, tensor<2xi32>) -> tensor<2x2xf32>
  return %0 : tensor<2x2xf32>
}

// CHECK-LABEL: func.func @gather_as_slice__not_diagonal(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<{{\[\[}}0, 0], [1, 1]]>
// CHECK-NEXT: %[[V1:.+]] = "stablehlo.gather"(%arg0, %[[V0]])
// CHECK-NEXT: return %[[V1]]
func.func @gather_as_slice__not_diagonal(%arg0: tensor<3x3xf32>) -> tensor<2xf32> {
  %c = stablehlo.constant dense<[[0, 0], [1, 1]]> : tensor<2x2xi32>
  %0 = "stablehlo.gather"(%arg0, %c) <{dimension_numbers = #stablehlo.gather<collapsed_slice_dims = [0, 1], start_index_map = [0, 1], index_vector_dim = 1>, slice_sizes = array<i64: 1, 1>}> : (tensor<3x3xf32>, tensor<2x2xi32>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}

// CHECK-LABEL: func.func @gather_as_slice__not_batched(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<[0, 1]>
// CHECK-NEXT: %[[V1:.+]] = "stablehlo.gather"(%arg0, %[[V0]])
// CHECK-NEXT: return %[[V1]]
func.func @gather_as_slice__not_batched(%arg0: tensor<2x3xf32>) -> tensor<2xf32> {
  %c = stablehlo.constant dense<[0, 1]> : tensor<2xi32>
  %0 = "stablehlo.gather"(%arg0, %c) <{dimension_numbers = #stablehlo.gather<collapsed_slice_dims = [1], operand_batching_dims = [0], start_indices_batching_dims = [0], start_index_map = [1], index_vector_dim = 1>, slice_sizes = array<i64: 1, 1>}> : (tensor<2x3xf32>, tensor<2xi32>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}

// CHECK-LABEL: func.func @gather_as_slice__iota(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.slice %arg0 [0:6, 0:2]
// CHECK-NEXT: return %[[V0]]
func.func @gather_as_slice__iota(%x: tensor<200x2xf32>) -> tensor<6x2xf32> {
  %iota = stablehlo.iota dim = 0 : tensor<6xi32>
  %i = stablehlo.reshape %iota : (tensor<6xi32>) -> tensor<6x1xi32>
  %y = "stablehlo.gather"(%x, %i) <{dimension_numbers = #stablehlo.gather<offset_dims = [1],
      collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>,
      slice_sizes = array<i64: 1, 2>}> : (tensor<200x2xf32>, tensor<6x1xi32>) -> tensor<6x2xf32>
  return %y : tensor<6x2xf32>
}

// CHECK-LABEL: func.func @gather_as_slice__not_repeating_iota(
// CHECK: %[[Y:.+]] = "stablehlo.gather"(%arg0
// CHECK: return %[[Y]]
func.func @gather_as_slice__not_repeating_iota(%x: tensor<200x2xf32>) -> tensor<6x2xf32> {
  %iota = stablehlo.iota dim = 0 : tensor<3x2xi32>
  %i = stablehlo.reshape %iota : (tensor<3x2xi32>) -> tensor<6x1xi32>
  %y = "stablehlo.gather"(%x, %i) <{dimension_numbers = #stablehlo.gather<offset_dims = [1],
      collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>,
      slice_sizes = array<i64: 1, 2>}> : (tensor<200x2xf32>, tensor<6x1xi32>) -> tensor<6x2xf32>
  return %y : tensor<6x2xf32>
}

// CHECK-LABEL: func.func @gather_as_slice__not_wrapping_iota(
// CHECK: %[[Y:.+]] = "stablehlo.gather"(%arg0
// CHECK: return %[[Y]]
func.func @gather_as_slice__not_wrapping_iota(%x: tensor<200x2xf32>) -> tensor<130x2xf32> {
  %iota = stablehlo.iota dim = 0 : tensor<130xi8>
  %i = stablehlo.reshape %iota : (tensor<130xi8>) -> tensor<130x1xi8>
  %y = "stablehlo.gather"(%x, %i) <{dimension_numbers = #stablehlo.gather<offset_dims = [1],
      collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>,
      slice_sizes = array<i64: 1, 2>}> : (tensor<200x2xf32>, tensor<130x1xi8>) -> tensor<130x2xf32>
  return %y : tensor<130x2xf32>
}

// CHECK-LABEL: func.func @scatter_as_update(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<2> : tensor<i32>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.constant dense<1> : tensor<i32>
// CHECK-NEXT: %[[V2:.+]] = stablehlo.dynamic_update_slice %arg0, %arg1, %[[V1]], %[[V0]]
// CHECK-NEXT: return %[[V2]]
func.func @scatter_as_update(%x: tensor<5x4xf32>, %u: tensor<3x2xf32>) -> tensor<5x4xf32> {
  %i = stablehlo.constant dense<[2, 1]> : tensor<2xi32>
  %y = "stablehlo.scatter"(%x, %i, %u) <{scatter_dimension_numbers = #stablehlo.scatter<
      update_window_dims = [0, 1], scatter_dims_to_operand_dims = [1, 0], index_vector_dim = 0>}> ({
  ^bb0(%old: tensor<f32>, %new: tensor<f32>):
    stablehlo.return %new : tensor<f32>
  }) : (tensor<5x4xf32>, tensor<2xi32>, tensor<3x2xf32>) -> tensor<5x4xf32>
  return %y : tensor<5x4xf32>
}

// CHECK-LABEL: func.func @scatter_as_update__bounded_row(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<3> : tensor<1xi32>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.and %arg2, %[[V0]]
// CHECK-NEXT: %[[V2:.+]] = stablehlo.reshape %[[V1]] : (tensor<1xi32>) -> tensor<i32>
// CHECK-NEXT: %[[V3:.+]] = stablehlo.constant dense<0> : tensor<i32>
// CHECK-NEXT: %[[V4:.+]] = stablehlo.reshape %arg1 : (tensor<4xf32>) -> tensor<1x4xf32>
// CHECK-NEXT: %[[V5:.+]] = stablehlo.dynamic_update_slice %arg0, %[[V4]], %[[V2]], %[[V3]]
// CHECK-NEXT: return %[[V5]]
func.func @scatter_as_update__bounded_row(%x: tensor<5x4xf32>, %u: tensor<4xf32>, %k: tensor<1xi32>) -> tensor<5x4xf32> {
  %three = stablehlo.constant dense<3> : tensor<1xi32>
  %row = stablehlo.and %k, %three : tensor<1xi32>
  %column = stablehlo.constant dense<0> : tensor<1xi32>
  %i = stablehlo.concatenate %row, %column, dim = 0 : (tensor<1xi32>, tensor<1xi32>) -> tensor<2xi32>
  %y = "stablehlo.scatter"(%x, %i, %u) <{scatter_dimension_numbers = #stablehlo.scatter<
      update_window_dims = [0], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0, 1], index_vector_dim = 0>}> ({
  ^bb0(%old: tensor<f32>, %new: tensor<f32>):
    stablehlo.return %new : tensor<f32>
  }) : (tensor<5x4xf32>, tensor<2xi32>, tensor<4xf32>) -> tensor<5x4xf32>
  return %y : tensor<5x4xf32>
}

// CHECK-LABEL: func.func @scatter_as_update__not_past_the_edge(
// CHECK: %[[Y:.+]] = "stablehlo.scatter"(%arg0
// CHECK: return %[[Y]]
func.func @scatter_as_update__not_past_the_edge(%x: tensor<5x4xf32>, %u: tensor<3x2xf32>) -> tensor<5x4xf32> {
  %i = stablehlo.constant dense<[3, 1]> : tensor<2xi32>
  %y = "stablehlo.scatter"(%x, %i, %u) <{scatter_dimension_numbers = #stablehlo.scatter<
      update_window_dims = [0, 1], scatter_dims_to_operand_dims = [1, 0], index_vector_dim = 0>}> ({
  ^bb0(%old: tensor<f32>, %new: tensor<f32>):
    stablehlo.return %new : tensor<f32>
  }) : (tensor<5x4xf32>, tensor<2xi32>, tensor<3x2xf32>) -> tensor<5x4xf32>
  return %y : tensor<5x4xf32>
}

// CHECK-LABEL: func.func @scatter_as_update__not_unbounded(
// CHECK: %[[Y:.+]] = "stablehlo.scatter"(%arg0
// CHECK: return %[[Y]]
func.func @scatter_as_update__not_unbounded(%x: tensor<5x4xf32>, %u: tensor<3x2xf32>, %k: tensor<2xi32>) -> tensor<5x4xf32> {
  %i = stablehlo.abs %k : tensor<2xi32>
  %y = "stablehlo.scatter"(%x, %i, %u) <{scatter_dimension_numbers = #stablehlo.scatter<
      update_window_dims = [0, 1], scatter_dims_to_operand_dims = [1, 0], index_vector_dim = 0>}> ({
  ^bb0(%old: tensor<f32>, %new: tensor<f32>):
    stablehlo.return %new : tensor<f32>
  }) : (tensor<5x4xf32>, tensor<2xi32>, tensor<3x2xf32>) -> tensor<5x4xf32>
  return %y : tensor<5x4xf32>
}

// CHECK-LABEL: func.func @scatter_as_update__not_sum(
// CHECK: %[[Y:.+]] = "stablehlo.scatter"(%arg0
// CHECK: return %[[Y]]
func.func @scatter_as_update__not_sum(%x: tensor<5x4xf32>, %u: tensor<3x2xf32>) -> tensor<5x4xf32> {
  %i = stablehlo.constant dense<[2, 1]> : tensor<2xi32>
  %y = "stablehlo.scatter"(%x, %i, %u) <{scatter_dimension_numbers = #stablehlo.scatter<
      update_window_dims = [0, 1], scatter_dims_to_operand_dims = [1, 0], index_vector_dim = 0>}> ({
  ^bb0(%old: tensor<f32>, %new: tensor<f32>):
    %sum = stablehlo.add %old, %new : tensor<f32>
    stablehlo.return %sum : tensor<f32>
  }) : (tensor<5x4xf32>, tensor<2xi32>, tensor<3x2xf32>) -> tensor<5x4xf32>
  return %y : tensor<5x4xf32>
}

// CHECK-LABEL: func.func @scatter_as_update__not_two_windows(
// CHECK: %[[Y:.+]] = "stablehlo.scatter"(%arg0
// CHECK: return %[[Y]]
func.func @scatter_as_update__not_two_windows(%x: tensor<5x4xf32>, %u: tensor<4x2xf32>) -> tensor<5x4xf32> {
  %i = stablehlo.constant dense<[[2], [1]]> : tensor<2x1xi32>
  %y = "stablehlo.scatter"(%x, %i, %u) <{scatter_dimension_numbers = #stablehlo.scatter<
      update_window_dims = [0], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}> ({
  ^bb0(%old: tensor<f32>, %new: tensor<f32>):
    stablehlo.return %new : tensor<f32>
  }) : (tensor<5x4xf32>, tensor<2x1xi32>, tensor<4x2xf32>) -> tensor<5x4xf32>
  return %y : tensor<5x4xf32>
}
