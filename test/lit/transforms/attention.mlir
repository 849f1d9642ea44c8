// RUN: hloom-opt --split-input-file --hloom-normalize --hloom-match-attention %s | FileCheck %s

// CHECK-LABEL: func.func @plain(
// CHECK-NOT:   stablehlo.dot_general
// CHECK:       stablehlo.composite "hloom.attention"
// CHECK-SAME:  {permutation = array<i64: 0>}
func.func @plain(
    %q: tensor<5x16xf32>, %k: tensor<7x16xf32>, %v: tensor<7x16xf32>)
    -> tensor<5x16xf32> {
  %low = stablehlo.constant dense<0xFF800000> : tensor<f32>
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %s = stablehlo.dot_general %q, %k, contracting_dims = [1] x [1]
    : (tensor<5x16xf32>, tensor<7x16xf32>) -> tensor<5x7xf32>
  %peak = stablehlo.reduce(%s init: %low) applies stablehlo.maximum across dimensions = [1]
    : (tensor<5x7xf32>, tensor<f32>) -> tensor<5xf32>
  %peaks = stablehlo.broadcast_in_dim %peak, dims = [0] : (tensor<5xf32>) -> tensor<5x7xf32>
  %d = stablehlo.subtract %s, %peaks : tensor<5x7xf32>
  %e = stablehlo.exponential %d : tensor<5x7xf32>
  %sum = stablehlo.reduce(%e init: %zero) applies stablehlo.add across dimensions = [1]
    : (tensor<5x7xf32>, tensor<f32>) -> tensor<5xf32>
  %sums = stablehlo.broadcast_in_dim %sum, dims = [0] : (tensor<5xf32>) -> tensor<5x7xf32>
  %w = stablehlo.divide %e, %sums : tensor<5x7xf32>
  %y = stablehlo.dot_general %w, %v, contracting_dims = [1] x [0]
    : (tensor<5x7xf32>, tensor<7x16xf32>) -> tensor<5x16xf32>
  return %y : tensor<5x16xf32>
}

// -----

// CHECK-LABEL: func.func @selected_mask(
// CHECK:       stablehlo.composite "hloom.attention"
// CHECK-SAME:  selects_mask
func.func @selected_mask(
    %q: tensor<5x16xf32>, %k: tensor<7x16xf32>, %v: tensor<7x16xf32>, %mask: tensor<5x7xi1>)
    -> tensor<5x16xf32> {
  %low = stablehlo.constant dense<0xFF800000> : tensor<f32>
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %p = stablehlo.dot_general %q, %k, contracting_dims = [1] x [1]
    : (tensor<5x16xf32>, tensor<7x16xf32>) -> tensor<5x7xf32>
  %fill = stablehlo.constant dense<-1.0e30> : tensor<5x7xf32>
  %s = stablehlo.select %mask, %p, %fill : tensor<5x7xi1>, tensor<5x7xf32>
  %peak = stablehlo.reduce(%s init: %low) applies stablehlo.maximum across dimensions = [1]
    : (tensor<5x7xf32>, tensor<f32>) -> tensor<5xf32>
  %peaks = stablehlo.broadcast_in_dim %peak, dims = [0] : (tensor<5xf32>) -> tensor<5x7xf32>
  %d = stablehlo.subtract %s, %peaks : tensor<5x7xf32>
  %e = stablehlo.exponential %d : tensor<5x7xf32>
  %sum = stablehlo.reduce(%e init: %zero) applies stablehlo.add across dimensions = [1]
    : (tensor<5x7xf32>, tensor<f32>) -> tensor<5xf32>
  %sums = stablehlo.broadcast_in_dim %sum, dims = [0] : (tensor<5xf32>) -> tensor<5x7xf32>
  %w = stablehlo.divide %e, %sums : tensor<5x7xf32>
  %y = stablehlo.dot_general %w, %v, contracting_dims = [1] x [0]
    : (tensor<5x7xf32>, tensor<7x16xf32>) -> tensor<5x16xf32>
  return %y : tensor<5x16xf32>
}

// -----

// CHECK-LABEL: func.func @added_mask(
// CHECK:       stablehlo.composite "hloom.attention"
// CHECK-SAME:  adds_mask
func.func @added_mask(
    %q: tensor<5x16xf32>, %k: tensor<7x16xf32>, %v: tensor<7x16xf32>, %mask: tensor<5x7xf32>)
    -> tensor<5x16xf32> {
  %low = stablehlo.constant dense<0xFF800000> : tensor<f32>
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %p = stablehlo.dot_general %q, %k, contracting_dims = [1] x [1]
    : (tensor<5x16xf32>, tensor<7x16xf32>) -> tensor<5x7xf32>
  %s = stablehlo.add %p, %mask : tensor<5x7xf32>
  %peak = stablehlo.reduce(%s init: %low) applies stablehlo.maximum across dimensions = [1]
    : (tensor<5x7xf32>, tensor<f32>) -> tensor<5xf32>
  %peaks = stablehlo.broadcast_in_dim %peak, dims = [0] : (tensor<5xf32>) -> tensor<5x7xf32>
  %d = stablehlo.subtract %s, %peaks : tensor<5x7xf32>
  %e = stablehlo.exponential %d : tensor<5x7xf32>
  %sum = stablehlo.reduce(%e init: %zero) applies stablehlo.add across dimensions = [1]
    : (tensor<5x7xf32>, tensor<f32>) -> tensor<5xf32>
  %sums = stablehlo.broadcast_in_dim %sum, dims = [0] : (tensor<5xf32>) -> tensor<5x7xf32>
  %w = stablehlo.divide %e, %sums : tensor<5x7xf32>
  %y = stablehlo.dot_general %w, %v, contracting_dims = [1] x [0]
    : (tensor<5x7xf32>, tensor<7x16xf32>) -> tensor<5x16xf32>
  return %y : tensor<5x16xf32>
}

// -----

// CHECK-LABEL: func.func @not_without_a_maximum(
// CHECK-NOT:   stablehlo.composite
// CHECK:       hloom.not_attention = "no maximum is subtracted
func.func @not_without_a_maximum(
    %q: tensor<5x16xf32>, %k: tensor<7x16xf32>, %v: tensor<7x16xf32>)
    -> tensor<5x16xf32> {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %s = stablehlo.dot_general %q, %k, contracting_dims = [1] x [1]
    : (tensor<5x16xf32>, tensor<7x16xf32>) -> tensor<5x7xf32>
  %e = stablehlo.exponential %s : tensor<5x7xf32>
  %sum = stablehlo.reduce(%e init: %zero) applies stablehlo.add across dimensions = [1]
    : (tensor<5x7xf32>, tensor<f32>) -> tensor<5xf32>
  %sums = stablehlo.broadcast_in_dim %sum, dims = [0] : (tensor<5xf32>) -> tensor<5x7xf32>
  %w = stablehlo.divide %e, %sums : tensor<5x7xf32>
  %y = stablehlo.dot_general %w, %v, contracting_dims = [1] x [0]
    : (tensor<5x7xf32>, tensor<7x16xf32>) -> tensor<5x16xf32>
  return %y : tensor<5x16xf32>
}

// -----

// CHECK-LABEL: func.func @not_without_a_sum(
// CHECK-NOT:   stablehlo.composite
// CHECK:       hloom.not_attention = "nothing divides the exponentials
func.func @not_without_a_sum(
    %q: tensor<5x16xf32>, %k: tensor<7x16xf32>, %v: tensor<7x16xf32>)
    -> tensor<5x16xf32> {
  %low = stablehlo.constant dense<0xFF800000> : tensor<f32>
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %s = stablehlo.dot_general %q, %k, contracting_dims = [1] x [1]
    : (tensor<5x16xf32>, tensor<7x16xf32>) -> tensor<5x7xf32>
  %peak = stablehlo.reduce(%s init: %low) applies stablehlo.maximum across dimensions = [1]
    : (tensor<5x7xf32>, tensor<f32>) -> tensor<5xf32>
  %peaks = stablehlo.broadcast_in_dim %peak, dims = [0] : (tensor<5xf32>) -> tensor<5x7xf32>
  %d = stablehlo.subtract %s, %peaks : tensor<5x7xf32>
  %e = stablehlo.exponential %d : tensor<5x7xf32>
  %y = stablehlo.dot_general %e, %v, contracting_dims = [1] x [0]
    : (tensor<5x7xf32>, tensor<7x16xf32>) -> tensor<5x16xf32>
  return %y : tensor<5x16xf32>
}

// -----

// CHECK-LABEL: func.func @not_if_the_weights_are_needed(
// CHECK-NOT:   stablehlo.composite
// CHECK:       hloom.not_attention = "something else needs the result of stablehlo.divide
func.func @not_if_the_weights_are_needed(
    %q: tensor<5x16xf32>, %k: tensor<7x16xf32>, %v: tensor<7x16xf32>)
    -> (tensor<5x16xf32>, tensor<5x7xf32>) {
  %low = stablehlo.constant dense<0xFF800000> : tensor<f32>
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %s = stablehlo.dot_general %q, %k, contracting_dims = [1] x [1]
    : (tensor<5x16xf32>, tensor<7x16xf32>) -> tensor<5x7xf32>
  %peak = stablehlo.reduce(%s init: %low) applies stablehlo.maximum across dimensions = [1]
    : (tensor<5x7xf32>, tensor<f32>) -> tensor<5xf32>
  %peaks = stablehlo.broadcast_in_dim %peak, dims = [0] : (tensor<5xf32>) -> tensor<5x7xf32>
  %d = stablehlo.subtract %s, %peaks : tensor<5x7xf32>
  %e = stablehlo.exponential %d : tensor<5x7xf32>
  %sum = stablehlo.reduce(%e init: %zero) applies stablehlo.add across dimensions = [1]
    : (tensor<5x7xf32>, tensor<f32>) -> tensor<5xf32>
  %sums = stablehlo.broadcast_in_dim %sum, dims = [0] : (tensor<5xf32>) -> tensor<5x7xf32>
  %w = stablehlo.divide %e, %sums : tensor<5x7xf32>
  %y = stablehlo.dot_general %w, %v, contracting_dims = [1] x [0]
    : (tensor<5x7xf32>, tensor<7x16xf32>) -> tensor<5x16xf32>
  return %y, %w : tensor<5x16xf32>, tensor<5x7xf32>
}

// -----

// CHECK-LABEL: func.func @not_along_the_queries(
// CHECK-NOT:   stablehlo.composite
// CHECK:       hloom.not_attention = "the softmax and the second product run along different
func.func @not_along_the_queries(
    %q: tensor<5x16xf32>, %k: tensor<7x16xf32>, %v: tensor<7x16xf32>)
    -> tensor<5x16xf32> {
  %low = stablehlo.constant dense<0xFF800000> : tensor<f32>
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %s = stablehlo.dot_general %q, %k, contracting_dims = [1] x [1]
    : (tensor<5x16xf32>, tensor<7x16xf32>) -> tensor<5x7xf32>
  %peak = stablehlo.reduce(%s init: %low) applies stablehlo.maximum across dimensions = [0]
    : (tensor<5x7xf32>, tensor<f32>) -> tensor<7xf32>
  %peaks = stablehlo.broadcast_in_dim %peak, dims = [1] : (tensor<7xf32>) -> tensor<5x7xf32>
  %d = stablehlo.subtract %s, %peaks : tensor<5x7xf32>
  %e = stablehlo.exponential %d : tensor<5x7xf32>
  %sum = stablehlo.reduce(%e init: %zero) applies stablehlo.add across dimensions = [0]
    : (tensor<5x7xf32>, tensor<f32>) -> tensor<7xf32>
  %sums = stablehlo.broadcast_in_dim %sum, dims = [1] : (tensor<7xf32>) -> tensor<5x7xf32>
  %w = stablehlo.divide %e, %sums : tensor<5x7xf32>
  %y = stablehlo.dot_general %w, %v, contracting_dims = [1] x [0]
    : (tensor<5x7xf32>, tensor<7x16xf32>) -> tensor<5x16xf32>
  return %y : tensor<5x16xf32>
}

// -----

// CHECK-LABEL: func.func @not_with_long_values(
// CHECK-NOT:   stablehlo.composite
// CHECK:       hloom.not_attention = "a query or a value has over 1024
func.func @not_with_long_values(
    %q: tensor<5x16xf32>, %k: tensor<7x16xf32>, %v: tensor<7x1025xf32>)
    -> tensor<5x1025xf32> {
  %low = stablehlo.constant dense<0xFF800000> : tensor<f32>
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %s = stablehlo.dot_general %q, %k, contracting_dims = [1] x [1]
    : (tensor<5x16xf32>, tensor<7x16xf32>) -> tensor<5x7xf32>
  %peak = stablehlo.reduce(%s init: %low) applies stablehlo.maximum across dimensions = [1]
    : (tensor<5x7xf32>, tensor<f32>) -> tensor<5xf32>
  %peaks = stablehlo.broadcast_in_dim %peak, dims = [0] : (tensor<5xf32>) -> tensor<5x7xf32>
  %d = stablehlo.subtract %s, %peaks : tensor<5x7xf32>
  %e = stablehlo.exponential %d : tensor<5x7xf32>
  %sum = stablehlo.reduce(%e init: %zero) applies stablehlo.add across dimensions = [1]
    : (tensor<5x7xf32>, tensor<f32>) -> tensor<5xf32>
  %sums = stablehlo.broadcast_in_dim %sum, dims = [0] : (tensor<5xf32>) -> tensor<5x7xf32>
  %w = stablehlo.divide %e, %sums : tensor<5x7xf32>
  %y = stablehlo.dot_general %w, %v, contracting_dims = [1] x [0]
    : (tensor<5x7xf32>, tensor<7x1025xf32>) -> tensor<5x1025xf32>
  return %y : tensor<5x1025xf32>
}
