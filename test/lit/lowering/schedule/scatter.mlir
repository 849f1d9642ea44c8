// RUN: hloom-opt --split-input-file --target avx2 --hloom-normalize --hloom-fuse --hloom-outline \
// RUN:   --hloom-partition=threads=4 --hloom-to-linalg --hloom-schedule %s | FileCheck %s

// CHECK-LABEL: func.func @own_rows(
// CHECK:       hloom.schedule =
// CHECK-SAME:  strategy = "owned_scatter", tasks = array<i64: 4>
func.func @own_rows(%x: tensor<99x64xf32>, %i: tensor<50000xi32>, %u: tensor<50000x64xf32>) -> tensor<99x64xf32> {
  %y = "stablehlo.scatter"(%x, %i, %u) ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %c = stablehlo.add %a, %b : tensor<f32>
    stablehlo.return %c : tensor<f32>
  }) {scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [1], inserted_window_dims = [0],
      scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}
    : (tensor<99x64xf32>, tensor<50000xi32>, tensor<50000x64xf32>) -> tensor<99x64xf32>
  return %y : tensor<99x64xf32>
}

// -----

// CHECK-LABEL: func.func @own_rows__not_small_windows(
// CHECK:       hloom.schedule =
// CHECK-SAME:  strategy = "scatter", tasks = array<i64: 1>
func.func @own_rows__not_small_windows(%x: tensor<99x8xf32>, %i: tensor<500000xi32>, %u: tensor<500000x8xf32>) -> tensor<99x8xf32> {
  %y = "stablehlo.scatter"(%x, %i, %u) ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %c = stablehlo.add %a, %b : tensor<f32>
    stablehlo.return %c : tensor<f32>
  }) {scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [1], inserted_window_dims = [0],
      scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}
    : (tensor<99x8xf32>, tensor<500000xi32>, tensor<500000x8xf32>) -> tensor<99x8xf32>
  return %y : tensor<99x8xf32>
}

// -----

// CHECK-LABEL: func.func @prefetch_updates(
// CHECK:       hloom.schedule =
// CHECK-SAME:  ahead = 16 : i64
// CHECK-SAME:  fetched = array<i64: 0>
func.func @prefetch_updates(%x: tensor<99999x64xf32>, %i: tensor<50000xi32>, %u: tensor<50000x64xf32>) -> tensor<99999x64xf32> {
  %y = "stablehlo.scatter"(%x, %i, %u) ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %c = stablehlo.add %a, %b : tensor<f32>
    stablehlo.return %c : tensor<f32>
  }) {scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [1], inserted_window_dims = [0],
      scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}
    : (tensor<99999x64xf32>, tensor<50000xi32>, tensor<50000x64xf32>) -> tensor<99999x64xf32>
  return %y : tensor<99999x64xf32>
}

// -----

// CHECK-LABEL: func.func @prefetch_updates__not_long_windows(
// CHECK:       hloom.schedule =
// CHECK-NOT:   ahead
// CHECK-SAME:  strategy = "owned_scatter"
func.func @prefetch_updates__not_long_windows(%x: tensor<99x2048xf32>, %i: tensor<5000xi32>, %u: tensor<5000x2048xf32>) -> tensor<99x2048xf32> {
  %y = "stablehlo.scatter"(%x, %i, %u) ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %c = stablehlo.add %a, %b : tensor<f32>
    stablehlo.return %c : tensor<f32>
  }) {scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [1], inserted_window_dims = [0],
      scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}
    : (tensor<99x2048xf32>, tensor<5000xi32>, tensor<5000x2048xf32>) -> tensor<99x2048xf32>
  return %y : tensor<99x2048xf32>
}

// -----

// CHECK-LABEL: func.func @privatize_scatters(
// CHECK:       hloom.schedule =
// CHECK-SAME:  strategy = "privatized_scatter", tasks = array<i64: 4, 1>
func.func @privatize_scatters(%x: tensor<99xi32>, %i: tensor<500000xi32>, %u: tensor<500000xi32>) -> tensor<99xi32> {
  %y = "stablehlo.scatter"(%x, %i, %u) ({
  ^bb0(%a: tensor<i32>, %b: tensor<i32>):
    %c = stablehlo.add %a, %b : tensor<i32>
    stablehlo.return %c : tensor<i32>
  }) {scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [0],
      scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}
    : (tensor<99xi32>, tensor<500000xi32>, tensor<500000xi32>) -> tensor<99xi32>
  return %y : tensor<99xi32>
}

// -----

// The order of a float sum shows in its bits.
// CHECK-LABEL: func.func @privatize_scatters__not_floats(
// CHECK:       hloom.schedule =
// CHECK-SAME:  strategy = "scatter", tasks = array<i64: 1>
func.func @privatize_scatters__not_floats(%x: tensor<99xf32>, %i: tensor<500000xi32>, %u: tensor<500000xf32>) -> tensor<99xf32> {
  %y = "stablehlo.scatter"(%x, %i, %u) ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %c = stablehlo.add %a, %b : tensor<f32>
    stablehlo.return %c : tensor<f32>
  }) {scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [0],
      scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}
    : (tensor<99xf32>, tensor<500000xi32>, tensor<500000xf32>) -> tensor<99xf32>
  return %y : tensor<99xf32>
}

// -----

// CHECK-LABEL: func.func @privatize_scatters__not_few_updates(
// CHECK:       hloom.schedule =
// CHECK-SAME:  strategy = "clustered_scatter"
func.func @privatize_scatters__not_few_updates(%x: tensor<99999xi32>, %i: tensor<500000xi32>, %u: tensor<500000xi32>) -> tensor<99999xi32> {
  %y = "stablehlo.scatter"(%x, %i, %u) ({
  ^bb0(%a: tensor<i32>, %b: tensor<i32>):
    %c = stablehlo.add %a, %b : tensor<i32>
    stablehlo.return %c : tensor<i32>
  }) {scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [0],
      scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}
    : (tensor<99999xi32>, tensor<500000xi32>, tensor<500000xi32>) -> tensor<99999xi32>
  return %y : tensor<99999xi32>
}

// -----

// CHECK-LABEL: func.func @share_windows(
// CHECK:       hloom.schedule =
// CHECK-SAME:  window = [{dims = array<i64: 1>, parts = 4 : i64
// CHECK-SAME:  strategy = "scatter", tasks = array<i64: 4>
func.func @share_windows(%x: tensor<5x4096xf32>, %i: tensor<500xi32>, %u: tensor<500x4096xf32>) -> tensor<5x4096xf32> {
  %y = "stablehlo.scatter"(%x, %i, %u) ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %c = stablehlo.add %a, %b : tensor<f32>
    stablehlo.return %c : tensor<f32>
  }) {scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [1], inserted_window_dims = [0],
      scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}
    : (tensor<5x4096xf32>, tensor<500xi32>, tensor<500x4096xf32>) -> tensor<5x4096xf32>
  return %y : tensor<5x4096xf32>
}

// -----

// CHECK-LABEL: func.func @share_windows__not_close_together(
// CHECK:       hloom.schedule =
// CHECK-SAME:  strategy = "owned_scatter"
func.func @share_windows__not_close_together(%x: tensor<5x256xf32>, %i: tensor<5000xi32>, %u: tensor<5000x256xf32>) -> tensor<5x256xf32> {
  %y = "stablehlo.scatter"(%x, %i, %u) ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %c = stablehlo.add %a, %b : tensor<f32>
    stablehlo.return %c : tensor<f32>
  }) {scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [1], inserted_window_dims = [0],
      scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}
    : (tensor<5x256xf32>, tensor<5000xi32>, tensor<5000x256xf32>) -> tensor<5x256xf32>
  return %y : tensor<5x256xf32>
}

// -----

// CHECK-LABEL: func.func @stage_updates(
// CHECK:       hloom.schedule =
// CHECK-SAME:  shape = array<i64: 5000>, tile = 512 : i64}], staged = [
// CHECK-SAME:  private = {staged1 = 2048 : i64}
func.func @stage_updates(%x: tensor<99xf32>, %i: tensor<5000xi32>, %u: tensor<5000xf32>) -> tensor<99xf32> {
  %v = stablehlo.exponential %u : tensor<5000xf32>
  %y = "stablehlo.scatter"(%x, %i, %v) ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %c = stablehlo.add %a, %b : tensor<f32>
    stablehlo.return %c : tensor<f32>
  }) {scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [0],
      scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}
    : (tensor<99xf32>, tensor<5000xi32>, tensor<5000xf32>) -> tensor<99xf32>
  return %y : tensor<99xf32>
}

// -----

// CHECK-LABEL: func.func @stage_updates__not_stored(
// CHECK:       hloom.schedule =
// CHECK-NOT:   staged
// CHECK-SAME:  strategy = "scatter"
func.func @stage_updates__not_stored(%x: tensor<99xf32>, %i: tensor<5000xi32>, %u: tensor<5000xf32>) -> tensor<99xf32> {
  %y = "stablehlo.scatter"(%x, %i, %u) ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %c = stablehlo.add %a, %b : tensor<f32>
    stablehlo.return %c : tensor<f32>
  }) {scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [0],
      scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}
    : (tensor<99xf32>, tensor<5000xi32>, tensor<5000xf32>) -> tensor<99xf32>
  return %y : tensor<99xf32>
}

// -----

// CHECK-LABEL: func.func @skip_foreign_blocks(
// CHECK:       hloom.schedule =
// CHECK-SAME:  strategy = "clustered_scatter", tasks = array<i64: 4>
func.func @skip_foreign_blocks(%x: tensor<9999xf32>, %i: tensor<500000xi32>, %u: tensor<500000xf32>) -> tensor<9999xf32> {
  %y = "stablehlo.scatter"(%x, %i, %u) ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %c = stablehlo.add %a, %b : tensor<f32>
    stablehlo.return %c : tensor<f32>
  }) {scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [0],
      scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}
    : (tensor<9999xf32>, tensor<500000xi32>, tensor<500000xf32>) -> tensor<9999xf32>
  return %y : tensor<9999xf32>
}

// -----

// CHECK-LABEL: func.func @skip_foreign_blocks__not_few_updates(
// CHECK:       hloom.schedule =
// CHECK-SAME:  strategy = "scatter", tasks = array<i64: 1>
func.func @skip_foreign_blocks__not_few_updates(%x: tensor<9999xf32>, %i: tensor<5000xi32>, %u: tensor<5000xf32>) -> tensor<9999xf32> {
  %y = "stablehlo.scatter"(%x, %i, %u) ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %c = stablehlo.add %a, %b : tensor<f32>
    stablehlo.return %c : tensor<f32>
  }) {scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [0],
      scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}
    : (tensor<9999xf32>, tensor<5000xi32>, tensor<5000xf32>) -> tensor<9999xf32>
  return %y : tensor<9999xf32>
}

// -----

// CHECK-LABEL: func.func @interchange_windows(
// CHECK:       hloom.schedule =
// CHECK-SAME:  outer = [{dims = array<i64: 0>, parts = 4 : i64
// CHECK-SAME:  {dims = array<i64: 1>
func.func @interchange_windows(%x: tensor<999x500xf32>, %i: tensor<300xi32>, %u: tensor<999x300xf32>) -> tensor<999x500xf32> {
  %y = "stablehlo.scatter"(%x, %i, %u) ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %c = stablehlo.add %a, %b : tensor<f32>
    stablehlo.return %c : tensor<f32>
  }) {scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [0], inserted_window_dims = [1],
      scatter_dims_to_operand_dims = [1], index_vector_dim = 1>}
    : (tensor<999x500xf32>, tensor<300xi32>, tensor<999x300xf32>) -> tensor<999x500xf32>
  return %y : tensor<999x500xf32>
}

// -----

// CHECK-LABEL: func.func @interchange_windows__not_few_indices(
// CHECK:       hloom.schedule =
// CHECK-SAME:  window = [{dims = array<i64: 0>
func.func @interchange_windows__not_few_indices(%x: tensor<999x500xf32>, %i: tensor<3xi32>, %u: tensor<999x3xf32>) -> tensor<999x500xf32> {
  %y = "stablehlo.scatter"(%x, %i, %u) ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %c = stablehlo.add %a, %b : tensor<f32>
    stablehlo.return %c : tensor<f32>
  }) {scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [0], inserted_window_dims = [1],
      scatter_dims_to_operand_dims = [1], index_vector_dim = 1>}
    : (tensor<999x500xf32>, tensor<3xi32>, tensor<999x3xf32>) -> tensor<999x500xf32>
  return %y : tensor<999x500xf32>
}
