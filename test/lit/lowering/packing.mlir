// RUN: hloom-opt --split-input-file --target avx2 --hloom-pack-weights %s | FileCheck %s
// RUN: hloom-opt --split-input-file --target avx2 --hloom-pack-weights --hloom-prepare --hloom-fuse \
// RUN:   --hloom-outline --hloom-partition --hloom-to-linalg --hloom-schedule %s \
// RUN:   | FileCheck %s --check-prefix=READ

// A constant becomes panels, in its own type, and the product reads them where they lie.
// CHECK-LABEL: func.func @main(
// CHECK:       %[[PACKED:.+]] = stablehlo.optimization_barrier %{{.+}} : tensor<5x16x8x1xbf16>
// CHECK:       stablehlo.transpose %[[PACKED]]
// CHECK:       stablehlo.dot_general
// READ:        microkernel = "f32_bf16"
// READ-SAME:   right_steps = array<i64: 16>
func.func @main(%x: tensor<8x16xf32>) -> tensor<8x40xf32> {
  %c = stablehlo.iota dim = 0 : tensor<40x16xf32>
  %s = stablehlo.sine %c : tensor<40x16xf32>
  %b = stablehlo.convert %s : (tensor<40x16xf32>) -> tensor<40x16xbf16>
  %w = stablehlo.convert %b : (tensor<40x16xbf16>) -> tensor<40x16xf32>
  %y = stablehlo.dot_general %x, %w, contracting_dims = [1] x [1]
    : (tensor<8x16xf32>, tensor<40x16xf32>) -> tensor<8x40xf32>
  return %y : tensor<8x40xf32>
}

// -----

// Integers are packed in the microkernel's pairs.
// CHECK-LABEL: func.func @main(
// CHECK:       stablehlo.optimization_barrier %{{.+}} : tensor<{{.+}}x8x{{.+}}x2xi16>
// READ:        microkernel = "i16_pairs"
// READ-SAME:   right_steps =
func.func @main(%x: tensor<24x16xi8>) -> tensor<24x40xi32> {
  %c = stablehlo.iota dim = 0 : tensor<40x16xf32>
  %s = stablehlo.sine %c : tensor<40x16xf32>
  %w = stablehlo.convert %s : (tensor<40x16xf32>) -> tensor<40x16xi8>
  %y = stablehlo.dot_general %x, %w, contracting_dims = [1] x [1]
    : (tensor<24x16xi8>, tensor<40x16xi8>) -> tensor<24x40xi32>
  return %y : tensor<24x40xi32>
}

// -----

// A product of few rows is a reduction, which reads any layout.
// CHECK-LABEL: func.func @main(
// CHECK-NOT:   optimization_barrier
// CHECK:       stablehlo.dot_general
func.func @main(%x: tensor<4x16xf32>) -> tensor<4x40xf32> {
  %c = stablehlo.iota dim = 0 : tensor<40x16xf32>
  %s = stablehlo.sine %c : tensor<40x16xf32>
  %y = stablehlo.dot_general %x, %s, contracting_dims = [1] x [1]
    : (tensor<4x16xf32>, tensor<40x16xf32>) -> tensor<4x40xf32>
  return %y : tensor<4x40xf32>
}

// -----

// Weights that each call makes from fewer bytes stay narrow.
// CHECK-LABEL: func.func @main(
// CHECK-NOT:   optimization_barrier
// CHECK:       stablehlo.dot_general
func.func @main(%x: tensor<24x16xf32>) -> tensor<24x40xf32> {
  %c = stablehlo.iota dim = 0 : tensor<40x16xf32>
  %s = stablehlo.sine %c : tensor<40x16xf32>
  %b = stablehlo.convert %s : (tensor<40x16xf32>) -> tensor<40x16xi8>
  %f = stablehlo.convert %b : (tensor<40x16xi8>) -> tensor<40x16xf32>
  %w = stablehlo.add %f, %f : tensor<40x16xf32>
  %y = stablehlo.dot_general %x, %w, contracting_dims = [1] x [1]
    : (tensor<24x16xf32>, tensor<40x16xf32>) -> tensor<24x40xf32>
  return %y : tensor<24x40xf32>
}

// -----

// What a loop does not change is packed ahead of it.
// CHECK-LABEL: func.func @main(
// CHECK:       stablehlo.optimization_barrier
// CHECK:       stablehlo.while
// CHECK:       stablehlo.dot_general
// READ:        right_steps = array<i64: 96>
func.func @main(%x: tensor<8x96xf32>, %w: tensor<96x96xf32>) -> tensor<8x96xf32> {
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %one = stablehlo.constant dense<1> : tensor<i32>
  %trips = stablehlo.constant dense<4> : tensor<i32>
  %r:3 = stablehlo.while(%i = %zero, %h = %x, %v = %w) : tensor<i32>, tensor<8x96xf32>, tensor<96x96xf32>
  cond {
    %more = stablehlo.compare LT, %i, %trips : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    %next = stablehlo.add %i, %one : tensor<i32>
    %y = stablehlo.dot_general %h, %w, contracting_dims = [1] x [1]
      : (tensor<8x96xf32>, tensor<96x96xf32>) -> tensor<8x96xf32>
    %u = stablehlo.negate %v : tensor<96x96xf32>
    stablehlo.return %next, %y, %u : tensor<i32>, tensor<8x96xf32>, tensor<96x96xf32>
  }
  return %r#1 : tensor<8x96xf32>
}

// -----

// Too few trips.
// CHECK-LABEL: func.func @main(
// CHECK-NOT:   optimization_barrier
// CHECK:       stablehlo.dot_general
func.func @main(%x: tensor<8x96xf32>, %w: tensor<96x96xf32>) -> tensor<8x96xf32> {
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %one = stablehlo.constant dense<1> : tensor<i32>
  %trips = stablehlo.constant dense<3> : tensor<i32>
  %r:3 = stablehlo.while(%i = %zero, %h = %x, %v = %w) : tensor<i32>, tensor<8x96xf32>, tensor<96x96xf32>
  cond {
    %more = stablehlo.compare LT, %i, %trips : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    %next = stablehlo.add %i, %one : tensor<i32>
    %y = stablehlo.dot_general %h, %w, contracting_dims = [1] x [1]
      : (tensor<8x96xf32>, tensor<96x96xf32>) -> tensor<8x96xf32>
    %u = stablehlo.negate %v : tensor<96x96xf32>
    stablehlo.return %next, %y, %u : tensor<i32>, tensor<8x96xf32>, tensor<96x96xf32>
  }
  return %r#1 : tensor<8x96xf32>
}

// -----

// The loop changes the weights.
// CHECK-LABEL: func.func @main(
// CHECK-NOT:   optimization_barrier
// CHECK:       stablehlo.dot_general
func.func @main(%x: tensor<8x96xf32>, %w: tensor<96x96xf32>) -> tensor<8x96xf32> {
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %one = stablehlo.constant dense<1> : tensor<i32>
  %trips = stablehlo.constant dense<4> : tensor<i32>
  %r:3 = stablehlo.while(%i = %zero, %h = %x, %v = %w) : tensor<i32>, tensor<8x96xf32>, tensor<96x96xf32>
  cond {
    %more = stablehlo.compare LT, %i, %trips : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    %next = stablehlo.add %i, %one : tensor<i32>
    %y = stablehlo.dot_general %h, %v, contracting_dims = [1] x [1]
      : (tensor<8x96xf32>, tensor<96x96xf32>) -> tensor<8x96xf32>
    %u = stablehlo.negate %v : tensor<96x96xf32>
    stablehlo.return %next, %y, %u : tensor<i32>, tensor<8x96xf32>, tensor<96x96xf32>
  }
  return %r#1 : tensor<8x96xf32>
}
