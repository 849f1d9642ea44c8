// RUN: hloom-opt --split-input-file --target avx2 --hloom-fuse --hloom-to-linalg --hloom-plan-buffers --hloom-vectorize %s | FileCheck %s
// RUN: not hloom-opt --split-input-file --hloom-fuse --hloom-vectorize %s 2>&1 | FileCheck %s --check-prefix=EARLY

// EARLY: error: stablehlo.gather is not in linalg form: run hloom-to-linalg first

// CHECK-LABEL: llvm.func @hloom_contiguous_slices(
// CHECK: llvm.func internal
// CHECK-NOT: {{masked|from_elements|-> f32}}
// CHECK: llvm.load {{.*}} -> vector<{{[0-9]+}}xf32>
// CHECK-NOT: {{masked|from_elements|-> f32}}
// CHECK: llvm.return
func.func @contiguous_slices(%table: tensor<100x64xf32>, %ids: tensor<10xi32>) -> tensor<10x64xf32> {
  %rows = "stablehlo.gather"(%table, %ids) <{
    dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0],
      start_index_map = [0], index_vector_dim = 1>,
    slice_sizes = array<i64: 1, 64>
  }> : (tensor<100x64xf32>, tensor<10xi32>) -> tensor<10x64xf32>
  return %rows : tensor<10x64xf32>
}

// -----

// CHECK-LABEL: llvm.func @hloom_single_elements(
// CHECK: llvm.load {{.*}} -> f32
// CHECK: llvm.store {{.*}} : vector<{{[0-9]+}}xf32>
func.func @single_elements(%table: tensor<100xf32>, %ids: tensor<64xi32>) -> tensor<64xf32> {
  %y = "stablehlo.gather"(%table, %ids) <{
    dimension_numbers = #stablehlo.gather<collapsed_slice_dims = [0], start_index_map = [0],
      index_vector_dim = 1>,
    slice_sizes = array<i64: 1>
  }> : (tensor<100xf32>, tensor<64xi32>) -> tensor<64xf32>
  return %y : tensor<64xf32>
}

// -----

// CHECK-LABEL: llvm.func @hloom_reversed(
// CHECK-NOT: -> f32
// CHECK: llvm.load {{.*}} -> vector<{{[0-9]+}}xf32>
// CHECK: vector.shuffle
func.func @reversed(%x: tensor<1024xf32>) -> tensor<1024xf32> {
  %y = stablehlo.reverse %x, dims = [0] : tensor<1024xf32>
  return %y : tensor<1024xf32>
}

// -----

// CHECK-LABEL: llvm.func @hloom_static_padding_needs_no_mask(
// CHECK-NOT: masked
// CHECK: llvm.load {{.*}} -> vector<{{[0-9]+}}xf32>
// CHECK-NOT: masked
// CHECK: llvm.return
func.func @static_padding_needs_no_mask(%x: tensor<1000xf32>, %v: tensor<f32>) -> tensor<1006xf32> {
  %y = stablehlo.pad %x, %v, low = [3], high = [3], interior = [0] : (tensor<1000xf32>, tensor<f32>) -> tensor<1006xf32>
  return %y : tensor<1006xf32>
}

// -----

// CHECK-LABEL: llvm.func @hloom_exp_is_a_polynomial(
// CHECK-NOT: math.exp
// CHECK: {{fma.*}}vector<{{[0-9]+}}xf32>
// CHECK-NOT: math.exp
// CHECK: llvm.return
func.func @exp_is_a_polynomial(%x: tensor<1024xf32>) -> tensor<1024xf32> {
  %y = stablehlo.exponential %x : tensor<1024xf32>
  return %y : tensor<1024xf32>
}
