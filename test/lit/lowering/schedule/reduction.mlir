// RUN: hloom-opt --split-input-file --target avx2 --hloom-normalize --hloom-fuse --hloom-outline \
// RUN:   --hloom-partition=threads=4 --hloom-to-linalg --hloom-schedule %s | FileCheck %s

// CHECK-LABEL: func.func @chunk_reductions(
// CHECK:       hloom.schedule =
// CHECK-SAME:  chunks = 64 : i64
// CHECK-SAME:  shared = {partials = 256 : i64}, strategy = "chunked_reduction", tasks = array<i64: 64, 1>
func.func @chunk_reductions(%x: tensor<1048576xf32>) -> tensor<f32> {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %y = stablehlo.reduce(%x init: %zero) applies stablehlo.add across dimensions = [0]
    : (tensor<1048576xf32>, tensor<f32>) -> tensor<f32>
  return %y : tensor<f32>
}

// -----

// CHECK-LABEL: func.func @chunk_reductions__not_short(
// CHECK:       hloom.schedule =
// CHECK-SAME:  strategy = "reduction"
func.func @chunk_reductions__not_short(%x: tensor<20000xf32>) -> tensor<f32> {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %y = stablehlo.reduce(%x init: %zero) applies stablehlo.add across dimensions = [0]
    : (tensor<20000xf32>, tensor<f32>) -> tensor<f32>
  return %y : tensor<f32>
}

// -----

// CHECK-LABEL: func.func @chunk_reductions__not_many_results(
// CHECK:       hloom.schedule =
// CHECK-SAME:  strategy = "reduction", tasks = array<i64: 4>
func.func @chunk_reductions__not_many_results(%x: tensor<256x65536xf32>) -> tensor<256xf32> {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %y = stablehlo.reduce(%x init: %zero) applies stablehlo.add across dimensions = [1]
    : (tensor<256x65536xf32>, tensor<f32>) -> tensor<256xf32>
  return %y : tensor<256xf32>
}

// -----

// CHECK-LABEL: func.func @chunk_reductions__not_unknown_reducer(
// CHECK:       hloom.schedule =
// CHECK-SAME:  strategy = "reduction", tasks = array<i64: 1>
func.func @chunk_reductions__not_unknown_reducer(%x: tensor<1048576xf32>) -> tensor<f32> {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %y = "stablehlo.reduce"(%x, %zero) ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %c = stablehlo.subtract %a, %b : tensor<f32>
    stablehlo.return %c : tensor<f32>
  }) {dimensions = array<i64: 0>} : (tensor<1048576xf32>, tensor<f32>) -> tensor<f32>
  return %y : tensor<f32>
}

// -----

// CHECK-LABEL: func.func @reduce_several_rows(
// CHECK:       hloom.schedule =
// CHECK-SAME:  kept = [{dims = array<i64: 0>, shape = array<i64: 100>, tile = 4 : i64}]
// CHECK-SAME:  reduced = [{dims = array<i64: 1>, shape = array<i64: 128>, tile = 8 : i64}]
func.func @reduce_several_rows(%x: tensor<100x128xf32>) -> tensor<100xf32> {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %y = stablehlo.reduce(%x init: %zero) applies stablehlo.add across dimensions = [1]
    : (tensor<100x128xf32>, tensor<f32>) -> tensor<100xf32>
  return %y : tensor<100xf32>
}

// -----

// CHECK-LABEL: func.func @reduce_several_rows__not_long_and_cached(
// CHECK:       hloom.schedule =
// CHECK-SAME:  kept = [{dims = array<i64: 0>, shape = array<i64: 100>}]
// CHECK-SAME:  shape = array<i64: 256>, tile = 32 : i64
func.func @reduce_several_rows__not_long_and_cached(%x: tensor<100x256xf32>) -> tensor<100xf32> {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %y = stablehlo.reduce(%x init: %zero) applies stablehlo.add across dimensions = [1]
    : (tensor<100x256xf32>, tensor<f32>) -> tensor<100xf32>
  return %y : tensor<100xf32>
}

// -----

// CHECK-LABEL: func.func @stream_columns(
// CHECK:       hloom.schedule =
// CHECK-SAME:  streams = 8 : i64, strip = 256 : i64
// CHECK-SAME:  private = {strip = 16384 : i64}
func.func @stream_columns(%x: tensor<100x4096xf32>) -> tensor<4096xf32> {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %y = stablehlo.reduce(%x init: %zero) applies stablehlo.add across dimensions = [0]
    : (tensor<100x4096xf32>, tensor<f32>) -> tensor<4096xf32>
  return %y : tensor<4096xf32>
}

// -----

// CHECK-LABEL: func.func @stream_columns__not_near_rows(
// CHECK:       hloom.schedule =
// CHECK-NOT:   streams
// CHECK-SAME:  strategy =
func.func @stream_columns__not_near_rows(%x: tensor<8192x128xf32>) -> tensor<128xf32> {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %y = stablehlo.reduce(%x init: %zero) applies stablehlo.add across dimensions = [0]
    : (tensor<8192x128xf32>, tensor<f32>) -> tensor<128xf32>
  return %y : tensor<128xf32>
}

// -----

// CHECK-LABEL: func.func @stream_columns__not_cached(
// CHECK:       hloom.schedule =
// CHECK-NOT:   streams
// CHECK-SAME:  strategy =
func.func @stream_columns__not_cached(%x: tensor<40x1024xf32>) -> tensor<1024xf32> {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %y = stablehlo.reduce(%x init: %zero) applies stablehlo.add across dimensions = [0]
    : (tensor<40x1024xf32>, tensor<f32>) -> tensor<1024xf32>
  return %y : tensor<1024xf32>
}

// -----

// Lanes hold several steps of a few results.
// CHECK-LABEL: func.func @few_columns(
// CHECK:       hloom.schedule =
// CHECK-SAME:  shape = array<i64: 3>, tile = 3 : i64}], lanes = array<i64: 0, 1>
// CHECK-SAME:  shape = array<i64: 999>, tile = 8 : i64
func.func @few_columns(%x: tensor<999x3xf32>) -> tensor<3xf32> {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %y = stablehlo.reduce(%x init: %zero) applies stablehlo.add across dimensions = [0]
    : (tensor<999x3xf32>, tensor<f32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: func.func @share_loads(
// CHECK:       hloom.schedule =
// CHECK-SAME:  shape = array<i64: 2>, tile = 2 : i64
func.func @share_loads(%x: tensor<300x512xf32>) -> tensor<2x300xf32> {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %both = stablehlo.broadcast_in_dim %x, dims = [1, 2] : (tensor<300x512xf32>) -> tensor<2x300x512xf32>
  %i = stablehlo.iota dim = 0 : tensor<2x300x512xf32>
  %v = stablehlo.add %both, %i : tensor<2x300x512xf32>
  %y = stablehlo.reduce(%v init: %zero) applies stablehlo.maximum across dimensions = [2]
    : (tensor<2x300x512xf32>, tensor<f32>) -> tensor<2x300xf32>
  return %y : tensor<2x300xf32>
}

// -----

// CHECK-LABEL: func.func @share_loads__not_different_elements(
// CHECK:       hloom.schedule =
// CHECK-SAME:  kept = [{dims = array<i64: 0>, shape = array<i64: 2>}]
func.func @share_loads__not_different_elements(%x: tensor<2x512xf32>) -> tensor<2xf32> {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %y = stablehlo.reduce(%x init: %zero) applies stablehlo.add across dimensions = [1]
    : (tensor<2x512xf32>, tensor<f32>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}

// -----

// CHECK-LABEL: func.func @unroll_windows(
// CHECK:       hloom.schedule =
// CHECK-SAME:  reduced = [{cuts = array<i64: 1, 2>
func.func @unroll_windows(%x: tensor<999xf32>) -> tensor<999xf32> {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %y = "stablehlo.reduce_window"(%x, %zero) ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %c = stablehlo.add %a, %b : tensor<f32>
    stablehlo.return %c : tensor<f32>
  }) {window_dimensions = array<i64: 3>, padding = dense<[[1, 1]]> : tensor<1x2xi64>}
    : (tensor<999xf32>, tensor<f32>) -> tensor<999xf32>
  return %y : tensor<999xf32>
}

// -----

// CHECK-LABEL: func.func @unroll_windows__not_wide(
// CHECK:       hloom.schedule =
// CHECK-SAME:  reduced = [{dims
func.func @unroll_windows__not_wide(%x: tensor<999xf32>) -> tensor<999xf32> {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %y = "stablehlo.reduce_window"(%x, %zero) ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %c = stablehlo.add %a, %b : tensor<f32>
    stablehlo.return %c : tensor<f32>
  }) {window_dimensions = array<i64: 11>, padding = dense<[[5, 5]]> : tensor<1x2xi64>}
    : (tensor<999xf32>, tensor<f32>) -> tensor<999xf32>
  return %y : tensor<999xf32>
}

// -----

// CHECK-LABEL: func.func @the_true_size_limits_the_chunks(
// CHECK:       hloom.schedule =
// CHECK-SAME:  least = array<i64: 24, 16384>
module attributes {hloom.extents = array<i64: 1, 4099, 4096>} {
  func.func @the_true_size_limits_the_chunks(%x: tensor<4099x64xf32>, %n: tensor<1xi64>) -> tensor<64xf32> {
    %zero = stablehlo.constant dense<0.0> : tensor<f32>
    %y = stablehlo.reduce(%x init: %zero) applies stablehlo.add across dimensions = [0]
      : (tensor<4099x64xf32>, tensor<f32>) -> tensor<64xf32>
    return %y : tensor<64xf32>
  }
}

// -----

// CHECK-LABEL: func.func @threads_beyond_the_chunks_share_the_results(
// CHECK:       hloom.schedule =
// CHECK-SAME:  chunks = 2 : i64
// CHECK-SAME:  tasks = array<i64: 4, 1>
func.func @threads_beyond_the_chunks_share_the_results(%x: tensor<128x1024xf32>) -> tensor<1024xf32> {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %e = stablehlo.exponential %x : tensor<128x1024xf32>
  %y = stablehlo.reduce(%e init: %zero) applies stablehlo.add across dimensions = [0]
    : (tensor<128x1024xf32>, tensor<f32>) -> tensor<1024xf32>
  return %y : tensor<1024xf32>
}

// -----

// CHECK-LABEL: func.func @specialize_short_reductions(
// CHECK:       hloom.schedule = {limits = array<i64: 1024>, sizes = array<i64: 4099>, strategy = "versions"
// CHECK-SAME:  strategy = "reduction"
// CHECK-SAME:  strategy = "chunked_reduction"
module attributes {hloom.extents = array<i64: 1, 4099, 4096>} {
  func.func @specialize_short_reductions(%x: tensor<4099x64xf32>, %n: tensor<1xi64>) -> tensor<64xf32> {
    %zero = stablehlo.constant dense<0.0> : tensor<f32>
    %y = stablehlo.reduce(%x init: %zero) applies stablehlo.add across dimensions = [0]
      : (tensor<4099x64xf32>, tensor<f32>) -> tensor<64xf32>
    return %y : tensor<64xf32>
  }
}

// -----

// CHECK-LABEL: func.func @specialize_short_reductions__not_if_only_the_results_vary(
// CHECK-NOT:   "versions"
// CHECK:       strategy = "chunked_reduction"
// CHECK-NOT:   "versions"
module attributes {hloom.extents = array<i64: 1, 37, 16>} {
  func.func @specialize_short_reductions__not_if_only_the_results_vary(%x: tensor<37x65536xf32>, %n: tensor<1xi64>) -> tensor<37xf32> {
    %zero = stablehlo.constant dense<0.0> : tensor<f32>
    %y = stablehlo.reduce(%x init: %zero) applies stablehlo.add across dimensions = [1]
      : (tensor<37x65536xf32>, tensor<f32>) -> tensor<37xf32>
    return %y : tensor<37xf32>
  }
}
