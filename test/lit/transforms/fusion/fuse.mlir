// RUN: hloom-opt --split-input-file --hloom-fuse %s | FileCheck %s

// CHECK-LABEL: func.func @gather_plus_one(
// CHECK-NEXT: %[[Y:.+]] = call @[[KERNEL:[a-z_0-9]+]](%arg0, %arg1)
// CHECK-NEXT: return %[[Y]]
// CHECK: func.func private @[[KERNEL]]({{.*}}hloom.fusion = "loop"
// CHECK: stablehlo.gather
// CHECK: stablehlo.broadcast_in_dim
// CHECK: stablehlo.add
func.func @gather_plus_one(%table: tensor<100x64xf32>, %ids: tensor<10xi32>) -> tensor<10x64xf32> {
  %rows = "stablehlo.gather"(%table, %ids) <{
    dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0],
      start_index_map = [0], index_vector_dim = 1>,
    slice_sizes = array<i64: 1, 64>
  }> : (tensor<100x64xf32>, tensor<10xi32>) -> tensor<10x64xf32>
  %one = stablehlo.constant dense<1.0> : tensor<f32>
  %ones = stablehlo.broadcast_in_dim %one, dims = [] : (tensor<f32>) -> tensor<10x64xf32>
  %y = stablehlo.add %rows, %ones : tensor<10x64xf32>
  return %y : tensor<10x64xf32>
}

// -----

// CHECK-LABEL: func.func @producers_of_a_gather(
// CHECK-NEXT: %[[Y:.+]] = call
// CHECK-NEXT: return %[[Y]]
func.func @producers_of_a_gather(%x: tensor<100x64xf32>, %i: tensor<10xi32>) -> tensor<10x64xf32> {
  %table = stablehlo.exponential %x : tensor<100x64xf32>
  %ids = stablehlo.abs %i : tensor<10xi32>
  %rows = "stablehlo.gather"(%table, %ids) <{
    dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0],
      start_index_map = [0], index_vector_dim = 1>,
    slice_sizes = array<i64: 1, 64>
  }> : (tensor<100x64xf32>, tensor<10xi32>) -> tensor<10x64xf32>
  return %rows : tensor<10x64xf32>
}

// -----

// CHECK-LABEL: func.func @data_movement(
// CHECK-NEXT: %[[Y:.+]] = call
// CHECK-NEXT: return %[[Y]]
func.func @data_movement(%x: tensor<4x6xf32>, %v: tensor<f32>, %i: tensor<i32>) -> tensor<9xf32> {
  %t = stablehlo.transpose %x, dims = [1, 0] : (tensor<4x6xf32>) -> tensor<6x4xf32>
  %f = stablehlo.reshape %t : (tensor<6x4xf32>) -> tensor<24xf32>
  %s = stablehlo.slice %f [1:21:2] : (tensor<24xf32>) -> tensor<10xf32>
  %r = stablehlo.reverse %s, dims = [0] : tensor<10xf32>
  %p = stablehlo.pad %r, %v, low = [1], high = [1], interior = [0] : (tensor<10xf32>, tensor<f32>) -> tensor<12xf32>
  %n = stablehlo.iota dim = 0 : tensor<3xf32>
  %c = stablehlo.concatenate %p, %n, dim = 0 : (tensor<12xf32>, tensor<3xf32>) -> tensor<15xf32>
  %u = stablehlo.dynamic_update_slice %c, %n, %i : (tensor<15xf32>, tensor<3xf32>, tensor<i32>) -> tensor<15xf32>
  %y = stablehlo.dynamic_slice %u, %i, sizes = [9] : (tensor<15xf32>, tensor<i32>) -> tensor<9xf32>
  return %y : tensor<9xf32>
}

// -----

// CHECK-LABEL: func.func @cheap_op_is_repeated(
// CHECK-NEXT: %[[Y:.+]] = call
// CHECK-NEXT: return %[[Y]]
func.func @cheap_op_is_repeated(%x: tensor<512xf32>) -> tensor<64x512xf32> {
  %e = stablehlo.negate %x : tensor<512xf32>
  %y = stablehlo.broadcast_in_dim %e, dims = [1] : (tensor<512xf32>) -> tensor<64x512xf32>
  return %y : tensor<64x512xf32>
}

// -----

// CHECK-LABEL: func.func @expensive_op_is_stored(
// CHECK-NEXT: %[[E:.+]] = call {{.*}}hloom.refusals = ["stablehlo.exponential is expensive and would run 64 times per element"
// CHECK-NEXT: %[[Y:.+]] = call @{{.+}}(%[[E]])
// CHECK-NEXT: return %[[Y]]
func.func @expensive_op_is_stored(%x: tensor<512xf32>) -> tensor<64x512xf32> {
  %e = stablehlo.exponential %x : tensor<512xf32>
  %y = stablehlo.broadcast_in_dim %e, dims = [1] : (tensor<512xf32>) -> tensor<64x512xf32>
  return %y : tensor<64x512xf32>
}

// -----

// CHECK-LABEL: func.func @two_uses_at_one_index(
// CHECK-NEXT: %[[Y:.+]] = call
// CHECK-NEXT: return %[[Y]]
func.func @two_uses_at_one_index(%x: tensor<512xf32>) -> tensor<512xf32> {
  %e = stablehlo.exponential %x : tensor<512xf32>
  %n = stablehlo.negate %e : tensor<512xf32>
  %y = stablehlo.maximum %e, %n : tensor<512xf32>
  return %y : tensor<512xf32>
}

// -----

// CHECK-LABEL: func.func @two_uses_at_two_indices(
// CHECK-NEXT: %[[E:.+]] = call {{.*}}hloom.refusals = {{.*}}would run 2 times per element
// CHECK-NEXT: call @{{.+}}(%[[E]])
func.func @two_uses_at_two_indices(%x: tensor<512xf32>) -> tensor<512xf32> {
  %e = stablehlo.exponential %x : tensor<512xf32>
  %n = stablehlo.reverse %e, dims = [0] : tensor<512xf32>
  %y = stablehlo.maximum %e, %n : tensor<512xf32>
  return %y : tensor<512xf32>
}

// -----

// CHECK-LABEL: func.func @slice_is_taken_before_an_update(
// CHECK-NEXT: call {{.*}}hloom.refusals = {{.*}}updated in place before its use
// CHECK: hloom.fusion = "update", hloom.tied = 1
func.func @slice_is_taken_before_an_update(%x: tensor<512xf32>, %i: tensor<i32>) -> tensor<512xf32> {
  %s = stablehlo.slice %x [0:8] : (tensor<512xf32>) -> tensor<8xf32>
  %y = stablehlo.dynamic_update_slice %x, %s, %i : (tensor<512xf32>, tensor<8xf32>, tensor<i32>) -> tensor<512xf32>
  return %y : tensor<512xf32>
}

// -----

// CHECK-LABEL: func.func @product_with_one_user(
// CHECK: stablehlo.multiply %{{.+}}, %{{.+}} {hloom.contract}
func.func @product_with_one_user(%x: tensor<8xf32>, %c: tensor<8xf32>) -> tensor<8xf32> {
  %p = stablehlo.multiply %x, %x : tensor<8xf32>
  %y = stablehlo.add %p, %c : tensor<8xf32>
  return %y : tensor<8xf32>
}

// -----

// CHECK-LABEL: func.func @product_with_two_uses(
// CHECK: stablehlo.multiply %arg0, %arg0 : tensor<8xf32>
func.func @product_with_two_uses(%x: tensor<8xf32>) -> tensor<8xf32> {
  %p = stablehlo.multiply %x, %x : tensor<8xf32>
  %y = stablehlo.add %p, %p : tensor<8xf32>
  return %y : tensor<8xf32>
}
