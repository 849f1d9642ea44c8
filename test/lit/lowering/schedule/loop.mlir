// RUN: hloom-opt --split-input-file --target avx2 --hloom-normalize --hloom-fuse --hloom-outline \
// RUN:   --hloom-partition=threads=4 --hloom-to-linalg --hloom-schedule %s | FileCheck %s

// CHECK-LABEL: func.func @inline_small_kernels(
// CHECK:       -> tensor<64xf32> attributes
// CHECK-SAME:  inline = true
func.func @inline_small_kernels(%x: tensor<64xf32>, %go: tensor<i1>) -> tensor<64xf32> {
  %y = stablehlo.while(%a = %x) : tensor<64xf32> cond {
    stablehlo.return %go : tensor<i1>
  } do {
    %b = stablehlo.tanh %a : tensor<64xf32>
    stablehlo.return %b : tensor<64xf32>
  }
  return %y : tensor<64xf32>
}

// -----

// CHECK-LABEL: func.func @inline_small_kernels__not_large(
// CHECK:       -> tensor<65xf32> attributes
// CHECK-NOT:   inline = true
// CHECK-SAME:  strategy = "loop"
func.func @inline_small_kernels__not_large(%x: tensor<65xf32>, %go: tensor<i1>) -> tensor<65xf32> {
  %y = stablehlo.while(%a = %x) : tensor<65xf32> cond {
    stablehlo.return %go : tensor<i1>
  } do {
    %b = stablehlo.tanh %a : tensor<65xf32>
    stablehlo.return %b : tensor<65xf32>
  }
  return %y : tensor<65xf32>
}

// -----

// CHECK-LABEL: func.func @inline_small_kernels__not_outside_loops(
// CHECK:       -> tensor<64xf32> attributes
// CHECK-NOT:   inline = true
// CHECK-SAME:  strategy = "loop"
func.func @inline_small_kernels__not_outside_loops(%x: tensor<64xf32>, %go: tensor<i1>) -> tensor<64xf32> {
  %y = stablehlo.tanh %x : tensor<64xf32>
  return %y : tensor<64xf32>
}

// -----

// CHECK-LABEL: func.func @merge_loops(
// CHECK:       hloom.schedule =
// CHECK-SAME:  axes = [{dims = array<i64: 0, 1>, shape = array<i64: 30, 70>
func.func @merge_loops(%x: tensor<30x70xf32>) -> tensor<30x70xf32> {
  %y = stablehlo.negate %x : tensor<30x70xf32>
  return %y : tensor<30x70xf32>
}

// -----

// CHECK-LABEL: func.func @merge_loops__not_broadcast(
// CHECK:       hloom.schedule =
// CHECK-SAME:  axes = [{dims = array<i64: 0>, shape = array<i64: 30>}, {dims = array<i64: 1>
func.func @merge_loops__not_broadcast(%x: tensor<70xf32>) -> tensor<30x70xf32> {
  %y = stablehlo.broadcast_in_dim %x, dims = [1] : (tensor<70xf32>) -> tensor<30x70xf32>
  return %y : tensor<30x70xf32>
}

// -----

// CHECK-LABEL: func.func @unroll_loops(
// CHECK:       hloom.schedule =
// CHECK-SAME:  tile = 32 : i64
func.func @unroll_loops(%x: tensor<4096xf32>) -> tensor<4096xf32> {
  %y = stablehlo.tanh %x : tensor<4096xf32>
  return %y : tensor<4096xf32>
}

// -----

// CHECK-LABEL: func.func @unroll_loops__not_heavy(
// CHECK:       hloom.schedule =
// CHECK-SAME:  tile = 8 : i64
func.func @unroll_loops__not_heavy(%x: tensor<4096xf32>) -> tensor<4096xf32> {
  %a = stablehlo.power %x, %x : tensor<4096xf32>
  %b = stablehlo.power %a, %x : tensor<4096xf32>
  %y = stablehlo.power %b, %x : tensor<4096xf32>
  return %y : tensor<4096xf32>
}

// -----

// The tiles from 1 to 31 lie wholly inside the operand.
// CHECK-LABEL: func.func @split_loops(
// CHECK:       hloom.schedule =
// CHECK-SAME:  cuts = array<i64: 1, 31>
func.func @split_loops(%x: tensor<1022xf32>) -> tensor<1024xf32> {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %y = stablehlo.pad %x, %zero, low = [1], high = [1], interior = [0] : (tensor<1022xf32>, tensor<f32>) -> tensor<1024xf32>
  return %y : tensor<1024xf32>
}

// -----

// CHECK-LABEL: func.func @split_loops__not_one_tile(
// CHECK:       hloom.schedule =
// CHECK-NOT:   cuts
// CHECK-SAME:  strategy = "loop"
func.func @split_loops__not_one_tile(%x: tensor<20xf32>) -> tensor<22xf32> {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %y = stablehlo.pad %x, %zero, low = [1], high = [1], interior = [0] : (tensor<20xf32>, tensor<f32>) -> tensor<22xf32>
  return %y : tensor<22xf32>
}

// -----

// CHECK-LABEL: func.func @tile_transposes(
// CHECK:       hloom.schedule =
// CHECK-SAME:  shape = array<i64: 200>, tile = 8 : i64}, {dims = array<i64: 1>, shape = array<i64: 100>, tile = 8 : i64}
func.func @tile_transposes(%x: tensor<100x200xf32>) -> tensor<200x100xf32> {
  %y = stablehlo.transpose %x, dims = [1, 0] : (tensor<100x200xf32>) -> tensor<200x100xf32>
  return %y : tensor<200x100xf32>
}

// -----

// A stride of four is loaded densely and shuffled.
// CHECK-LABEL: func.func @tile_transposes__not_short_stride(
// CHECK:       hloom.schedule =
// CHECK-SAME:  shape = array<i64: 4>}, {dims = array<i64: 1>, shape = array<i64: 100>, tile = 32 : i64}
func.func @tile_transposes__not_short_stride(%x: tensor<100x4xf32>) -> tensor<4x100xf32> {
  %y = stablehlo.transpose %x, dims = [1, 0] : (tensor<100x4xf32>) -> tensor<4x100xf32>
  return %y : tensor<4x100xf32>
}

// -----

// CHECK-LABEL: func.func @block_transposes(
// CHECK:       hloom.schedule =
// CHECK-SAME:  pitch = 144 : i64
// CHECK-SAME:  strategy = "transposition"
func.func @block_transposes(%x: tensor<1024x1024xf32>) -> tensor<1024x1024xf32> {
  %y = stablehlo.transpose %x, dims = [1, 0] : (tensor<1024x1024xf32>) -> tensor<1024x1024xf32>
  return %y : tensor<1024x1024xf32>
}

// -----

// CHECK-LABEL: func.func @block_transposes__not_other_sets(
// CHECK:       hloom.schedule =
// CHECK-SAME:  strategy = "loop"
func.func @block_transposes__not_other_sets(%x: tensor<1000x1000xf32>) -> tensor<1000x1000xf32> {
  %y = stablehlo.transpose %x, dims = [1, 0] : (tensor<1000x1000xf32>) -> tensor<1000x1000xf32>
  return %y : tensor<1000x1000xf32>
}

// -----

// CHECK-LABEL: func.func @block_transposes__not_cached(
// CHECK:       hloom.schedule =
// CHECK-SAME:  strategy = "loop"
func.func @block_transposes__not_cached(%x: tensor<512x128xf32>) -> tensor<128x512xf32> {
  %y = stablehlo.transpose %x, dims = [1, 0] : (tensor<512x128xf32>) -> tensor<128x512xf32>
  return %y : tensor<128x512xf32>
}

// -----

// CHECK-LABEL: func.func @tasks_share_the_outermost_loop(
// CHECK:       hloom.schedule =
// CHECK-SAME:  parts = 4 : i64
// CHECK-SAME:  tasks = array<i64: 4>
func.func @tasks_share_the_outermost_loop(%x: tensor<1024x1024xf32>) -> tensor<1024x1024xf32> {
  %y = stablehlo.tanh %x : tensor<1024x1024xf32>
  return %y : tensor<1024x1024xf32>
}

// -----

// CHECK-LABEL: func.func @too_few_rows_for_the_tasks(
// CHECK:       hloom.schedule =
// CHECK-SAME:  dims = array<i64: 0>, parts = 2 : i64
// CHECK-SAME:  dims = array<i64: 1>, parts = 2 : i64
// CHECK-SAME:  tasks = array<i64: 4>
func.func @too_few_rows_for_the_tasks(%x: tensor<1048576xf32>) -> tensor<2x1048576xf32> {
  %y = stablehlo.broadcast_in_dim %x, dims = [1] : (tensor<1048576xf32>) -> tensor<2x1048576xf32>
  return %y : tensor<2x1048576xf32>
}

// -----

// CHECK-LABEL: func.func @an_update_loops_over_the_slice(
// CHECK:       hloom.schedule =
// CHECK-SAME:  shape = array<i64: 100>
// CHECK-SAME:  strategy = "update", tasks = array<i64: 1>
func.func @an_update_loops_over_the_slice(%x: tensor<4000000xf32>, %u: tensor<100xf32>, %i: tensor<i32>) -> tensor<4000000xf32> {
  %y = stablehlo.dynamic_update_slice %x, %u, %i
    : (tensor<4000000xf32>, tensor<100xf32>, tensor<i32>) -> tensor<4000000xf32>
  return %y : tensor<4000000xf32>
}

// -----

// CHECK-LABEL: func.func @empty(
// CHECK:       hloom.schedule =
// CHECK-SAME:  strategy = "nothing"}
func.func @empty(%x: tensor<0x1048576xf32>) -> tensor<0x1048576xf32> {
  %y = stablehlo.tanh %x : tensor<0x1048576xf32>
  return %y : tensor<0x1048576xf32>
}
