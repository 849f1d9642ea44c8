// RUN: hloom-opt --hloom-outline --hloom-partition=threads=2 --hloom-to-linalg \
// RUN:   --hloom-plan-buffers --hloom-vectorize --split-input-file %s | FileCheck %s

// Each task picks out the updates to its own rows, and adds them as vectors.
// CHECK-LABEL: llvm.func internal @fusion_0.0(
// CHECK:         llvm.intr.prefetch
// CHECK:         arith.addf %{{.*}} : vector<{{[0-9]+}}xf32>
// CHECK:       llvm.func internal @fusion_0.0.task(
func.func @main(%x: tensor<99x64xf32>, %i: tensor<50000xi32>, %u: tensor<50000x64xf32>) -> tensor<99x64xf32> {
  %result = "stablehlo.scatter"(%x, %i, %u) ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %sum = stablehlo.add %a, %b : tensor<f32>
    stablehlo.return %sum : tensor<f32>
  }) {scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [1], inserted_window_dims = [0],
      scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}
    : (tensor<99x64xf32>, tensor<50000xi32>, tensor<50000x64xf32>) -> tensor<99x64xf32>
  return %result : tensor<99x64xf32>
}

// -----

// Integer sums are counted into a copy for each task, and a last phase adds the copies.
// CHECK-LABEL: llvm.func internal @fusion_0.0(
// CHECK:       llvm.func internal @fusion_0.1(
// CHECK:         arith.addi %{{.*}} : vector<{{[0-9]+}}xi32>
// CHECK:       llvm.func internal @fusion_0.0.task(
func.func @main(%x: tensor<99xi32>, %i: tensor<50000xi32>, %u: tensor<50000xi32>) -> tensor<99xi32> {
  %result = "stablehlo.scatter"(%x, %i, %u) ({
  ^bb0(%a: tensor<i32>, %b: tensor<i32>):
    %sum = stablehlo.add %a, %b : tensor<i32>
    stablehlo.return %sum : tensor<i32>
  }) {scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [0],
      scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}
    : (tensor<99xi32>, tensor<50000xi32>, tensor<50000xi32>) -> tensor<99xi32>
  return %result : tensor<99xi32>
}

// -----

// Copies would change the rounding of float sums.
// CHECK-LABEL: llvm.func internal @fusion_0.0(
// CHECK:         arith.addf %{{.*}} : f32
// CHECK-NOT:   .task
// CHECK:       llvm.func internal @fusion_0.launch(
func.func @main(%x: tensor<99xf32>, %i: tensor<50000xi32>, %u: tensor<50000xf32>) -> tensor<99xf32> {
  %result = "stablehlo.scatter"(%x, %i, %u) ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %sum = stablehlo.add %a, %b : tensor<f32>
    stablehlo.return %sum : tensor<f32>
  }) {scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [0],
      scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}
    : (tensor<99xf32>, tensor<50000xi32>, tensor<50000xf32>) -> tensor<99xf32>
  return %result : tensor<99xf32>
}
