// RUN: hloom-opt --split-input-file --target avx2 --hloom-sink-expansions %s | FileCheck %s

// CHECK-LABEL: func.func @into_a_loop(
// CHECK-NEXT:  stablehlo.while
// CHECK:       stablehlo.convert %{{.+}} {hloom.expands}
// CHECK-NEXT:  stablehlo.broadcast_in_dim {{.+}} {hloom.expands}
// CHECK-NEXT:  %[[W:.+]] = stablehlo.multiply {{.+}} {hloom.expands}
// CHECK-NEXT:  stablehlo.dot_general %[[W]]
func.func @into_a_loop(%q: tensor<512x512xi8>, %s: tensor<512xf32>, %go: tensor<i1>)
    -> tensor<512xf32> {
  %c = stablehlo.convert %q : (tensor<512x512xi8>) -> tensor<512x512xf32>
  %b = stablehlo.broadcast_in_dim %s, dims = [0] : (tensor<512xf32>) -> tensor<512x512xf32>
  %w = stablehlo.multiply %c, %b : tensor<512x512xf32>
  %r = stablehlo.while(%x = %s) : tensor<512xf32> cond {
    stablehlo.return %go : tensor<i1>
  } do {
    %y = stablehlo.dot_general %w, %x, contracting_dims = [1] x [0]
      : (tensor<512x512xf32>, tensor<512xf32>) -> tensor<512xf32>
    stablehlo.return %y : tensor<512xf32>
  }
  return %r : tensor<512xf32>
}

// -----

// The quantising stays behind, since its source is the larger.
// CHECK-LABEL: func.func @from_the_narrowest_step(
// CHECK-NEXT:  %[[Q:.+]] = stablehlo.convert %{{[^ ]+}} : (tensor<512x512xf32>)
// CHECK-NEXT:  stablehlo.convert %[[Q]] {hloom.expands}
func.func @from_the_narrowest_step(%v: tensor<512x512xf32>, %x: tensor<512xf32>) -> tensor<512xf32> {
  %q = stablehlo.convert %v : (tensor<512x512xf32>) -> tensor<512x512xi8>
  %w = stablehlo.convert %q : (tensor<512x512xi8>) -> tensor<512x512xf32>
  %y = stablehlo.dot_general %w, %x, contracting_dims = [1] x [0]
    : (tensor<512x512xf32>, tensor<512xf32>) -> tensor<512xf32>
  return %y : tensor<512xf32>
}

// -----

// CHECK-LABEL: func.func @not_what_stays_in_cache(
// CHECK-NEXT:  stablehlo.convert %{{[^ ]+}} : (tensor<64x512xi8>)
func.func @not_what_stays_in_cache(%q: tensor<64x512xi8>, %x: tensor<512xf32>) -> tensor<64xf32> {
  %w = stablehlo.convert %q : (tensor<64x512xi8>) -> tensor<64x512xf32>
  %y = stablehlo.dot_general %w, %x, contracting_dims = [1] x [0]
    : (tensor<64x512xf32>, tensor<512xf32>) -> tensor<64xf32>
  return %y : tensor<64xf32>
}

// -----

// CHECK-LABEL: func.func @not_what_is_costly(
// CHECK-NEXT:  stablehlo.convert %{{[^ ]+}} : (tensor<512x512xi8>)
// CHECK-NEXT:  stablehlo.exponential %{{[^ ]+}} : tensor
func.func @not_what_is_costly(%q: tensor<512x512xi8>, %x: tensor<512xf32>) -> tensor<512xf32> {
  %c = stablehlo.convert %q : (tensor<512x512xi8>) -> tensor<512x512xf32>
  %w = stablehlo.exponential %c : tensor<512x512xf32>
  %y = stablehlo.dot_general %w, %x, contracting_dims = [1] x [0]
    : (tensor<512x512xf32>, tensor<512xf32>) -> tensor<512xf32>
  return %y : tensor<512xf32>
}
