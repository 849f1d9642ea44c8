// RUN: hloom-opt --hloom-expand-gather %s | FileCheck %s

// CHECK-LABEL: func.func @rows(
// CHECK: %[[LOOP:.+]]:2 = stablehlo.while
// CHECK: %[[START:.+]] = stablehlo.convert {{.*}} -> tensor<i64>
// CHECK: %[[ROW:.+]] = stablehlo.dynamic_slice %arg0, %[[START]], {{.*}} sizes = [1, 3]
// CHECK: stablehlo.dynamic_update_slice %{{.+}}, %[[ROW]]
// CHECK: return %[[LOOP]]#1
func.func @rows(%x: tensor<5x3xf32>, %i: tensor<4xi32>) -> tensor<4x3xf32> {
  %y = "stablehlo.gather"(%x, %i) <{
    dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0],
      start_index_map = [0], index_vector_dim = 1>,
    slice_sizes = array<i64: 1, 3>
  }> : (tensor<5x3xf32>, tensor<4xi32>) -> tensor<4x3xf32>
  return %y : tensor<4x3xf32>
}

// CHECK-LABEL: func.func @one_index_needs_no_loop(
// CHECK-NOT: stablehlo.while
// CHECK: stablehlo.constant dense<9223372036854775807>
// CHECK: stablehlo.minimum
// CHECK: %[[Y:.+]] = stablehlo.dynamic_slice %arg0
// CHECK-NEXT: return %[[Y]]
func.func @one_index_needs_no_loop(%x: tensor<5x3xf32>, %i: tensor<1xui64>) -> tensor<1x3xf32> {
  %y = "stablehlo.gather"(%x, %i) <{
    dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0],
      start_index_map = [0], index_vector_dim = 1>,
    slice_sizes = array<i64: 1, 3>
  }> : (tensor<5x3xf32>, tensor<1xui64>) -> tensor<1x3xf32>
  return %y : tensor<1x3xf32>
}

// CHECK-LABEL: func.func @batching(
// CHECK: stablehlo.while(%[[ROW:[^ ]+]] =
// CHECK: %[[START:.+]] = stablehlo.convert
// CHECK: stablehlo.dynamic_slice %arg0, %[[ROW]], %[[START]]
func.func @batching(%x: tensor<5x3xf32>, %i: tensor<5xi8>) -> tensor<5xf32> {
  %y = "stablehlo.gather"(%x, %i) <{
    dimension_numbers = #stablehlo.gather<collapsed_slice_dims = [1], operand_batching_dims = [0],
      start_indices_batching_dims = [0], start_index_map = [1], index_vector_dim = 1>,
    slice_sizes = array<i64: 1, 1>
  }> : (tensor<5x3xf32>, tensor<5xi8>) -> tensor<5xf32>
  return %y : tensor<5xf32>
}

// CHECK-LABEL: func.func @no_indices(
// CHECK-NEXT: %[[Y:.+]] = stablehlo.constant dense<> : tensor<0x3xf32>
// CHECK-NEXT: return %[[Y]]
func.func @no_indices(%x: tensor<5x3xf32>, %i: tensor<0xi32>) -> tensor<0x3xf32> {
  %y = "stablehlo.gather"(%x, %i) <{
    dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0],
      start_index_map = [0], index_vector_dim = 1>,
    slice_sizes = array<i64: 1, 3>
  }> : (tensor<5x3xf32>, tensor<0xi32>) -> tensor<0x3xf32>
  return %y : tensor<0x3xf32>
}

// CHECK-LABEL: func.func @nested(
// CHECK: stablehlo.case
// CHECK: %[[LOOP:.+]]:2 = stablehlo.while
// CHECK: stablehlo.return %[[LOOP]]#1
func.func @nested(%x: tensor<5x3xf32>, %i: tensor<4xi32>, %branch: tensor<i32>) -> tensor<4x3xf32> {
  %z = "stablehlo.case"(%branch) ({
    %y = "stablehlo.gather"(%x, %i) <{
      dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0],
        start_index_map = [0], index_vector_dim = 1>,
      slice_sizes = array<i64: 1, 3>
    }> : (tensor<5x3xf32>, tensor<4xi32>) -> tensor<4x3xf32>
    stablehlo.return %y : tensor<4x3xf32>
  }) : (tensor<i32>) -> tensor<4x3xf32>
  return %z : tensor<4x3xf32>
}

// CHECK-LABEL: func.func @fusion_keeps_its_gather(
// CHECK-NEXT: %[[Y:.+]] = "stablehlo.gather"
// CHECK-NEXT: return %[[Y]]
func.func @fusion_keeps_its_gather(%x: tensor<5x3xf32>, %i: tensor<4xi32>) -> tensor<4x3xf32>
    attributes {hloom.fusion} {
  %y = "stablehlo.gather"(%x, %i) <{
    dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0],
      start_index_map = [0], index_vector_dim = 1>,
    slice_sizes = array<i64: 1, 3>
  }> : (tensor<5x3xf32>, tensor<4xi32>) -> tensor<4x3xf32>
  return %y : tensor<4x3xf32>
}
