// RUN: hloom-opt --hloom-simplify %s | FileCheck %s

// CHECK-LABEL: func.func @comparison_decided_by_range(
// CHECK-NEXT: stablehlo.constant dense<false>
// CHECK-NEXT: return
func.func @comparison_decided_by_range(%x: tensor<4xui8>) -> tensor<4xi1> {
  %w = stablehlo.convert %x : (tensor<4xui8>) -> tensor<4xi32>
  %k = stablehlo.constant dense<0> : tensor<4xi32>
  %r = stablehlo.compare LT, %w, %k : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi1>
  return %r : tensor<4xi1>
}

// CHECK-LABEL: func.func @comparison_decided_by_range__remainder(
// CHECK-NEXT: stablehlo.constant dense<true>
func.func @comparison_decided_by_range__remainder(%x: tensor<4xi32>) -> tensor<4xi1> {
  %k = stablehlo.constant dense<7> : tensor<4xi32>
  %m = stablehlo.remainder %x, %k : tensor<4xi32>
  %r = stablehlo.compare LT, %m, %k : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi1>
  return %r : tensor<4xi1>
}

// CHECK-LABEL: func.func @comparison_decided_by_range__not_at_the_edge(
// CHECK: stablehlo.compare
func.func @comparison_decided_by_range__not_at_the_edge(%x: tensor<4xui8>) -> tensor<4xi1> {
  %w = stablehlo.convert %x : (tensor<4xui8>) -> tensor<4xi32>
  %k = stablehlo.constant dense<255> : tensor<4xi32>
  %r = stablehlo.compare LT, %w, %k : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi1>
  return %r : tensor<4xi1>
}

// CHECK-LABEL: func.func @comparison_decided_by_range__not_when_it_may_wrap(
// CHECK: stablehlo.compare
func.func @comparison_decided_by_range__not_when_it_may_wrap(%x: tensor<4xui8>) -> tensor<4xi1> {
  %w = stablehlo.convert %x : (tensor<4xui8>) -> tensor<4xi32>
  %big = stablehlo.constant dense<16777216> : tensor<4xi32>
  %k = stablehlo.constant dense<0> : tensor<4xi32>
  %m = stablehlo.multiply %w, %big : tensor<4xi32>
  %r = stablehlo.compare LT, %m, %k : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi1>
  return %r : tensor<4xi1>
}

// CHECK-LABEL: func.func @comparison_decided_by_range__loop_counter(
// CHECK: } do {
// CHECK-NOT: stablehlo.compare
// CHECK: stablehlo.return
func.func @comparison_decided_by_range__loop_counter(%x: tensor<4xf32>) -> tensor<4xf32> {
  %start = stablehlo.constant dense<0> : tensor<i32>
  %r:2 = stablehlo.while(%i = %start, %c = %x) : tensor<i32>, tensor<4xf32>
  cond {
    %bound = stablehlo.constant dense<100> : tensor<i32>
    %go = stablehlo.compare LT, %i, %bound : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %go : tensor<i1>
  } do {
    %step = stablehlo.constant dense<1> : tensor<i32>
    %j = stablehlo.add %i, %step : tensor<i32>
    %z = stablehlo.constant dense<99> : tensor<i32>
    %p = stablehlo.compare GT, %i, %z : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %m = stablehlo.add %c, %x : tensor<4xf32>
    %n = stablehlo.select %p, %x, %m : tensor<i1>, tensor<4xf32>
    stablehlo.return %j, %n : tensor<i32>, tensor<4xf32>
  }
  return %r#1 : tensor<4xf32>
}

// CHECK-LABEL: func.func @comparison_decided_by_range__not_on_the_last_trip(
// CHECK: stablehlo.select
func.func @comparison_decided_by_range__not_on_the_last_trip(%x: tensor<4xf32>) -> tensor<4xf32> {
  %start = stablehlo.constant dense<0> : tensor<i32>
  %r:2 = stablehlo.while(%i = %start, %c = %x) : tensor<i32>, tensor<4xf32>
  cond {
    %bound = stablehlo.constant dense<100> : tensor<i32>
    %go = stablehlo.compare LT, %i, %bound : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %go : tensor<i1>
  } do {
    %step = stablehlo.constant dense<1> : tensor<i32>
    %j = stablehlo.add %i, %step : tensor<i32>
    %z = stablehlo.constant dense<98> : tensor<i32>
    %p = stablehlo.compare GT, %i, %z : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %m = stablehlo.add %c, %x : tensor<4xf32>
    %n = stablehlo.select %p, %x, %m : tensor<i1>, tensor<4xf32>
    stablehlo.return %j, %n : tensor<i32>, tensor<4xf32>
  }
  return %r#1 : tensor<4xf32>
}

// CHECK-LABEL: func.func @extremum_decided_by_range(
// CHECK: %[[W:.+]] = stablehlo.convert
// CHECK-NEXT: return %[[W]]
func.func @extremum_decided_by_range(%x: tensor<4xui8>) -> tensor<4xi32> {
  %w = stablehlo.convert %x : (tensor<4xui8>) -> tensor<4xi32>
  %k = stablehlo.constant dense<255> : tensor<4xi32>
  %r = stablehlo.minimum %k, %w : tensor<4xi32>
  return %r : tensor<4xi32>
}

// CHECK-LABEL: func.func @extremum_decided_by_range__not_when_they_overlap(
// CHECK: stablehlo.minimum
func.func @extremum_decided_by_range__not_when_they_overlap(%x: tensor<4xui8>) -> tensor<4xi32> {
  %w = stablehlo.convert %x : (tensor<4xui8>) -> tensor<4xi32>
  %k = stablehlo.constant dense<254> : tensor<4xi32>
  %r = stablehlo.minimum %k, %w : tensor<4xi32>
  return %r : tensor<4xi32>
}

// CHECK-LABEL: func.func @clamp_of_value_in_range(
// CHECK: %[[W:.+]] = stablehlo.convert
// CHECK-NEXT: return %[[W]]
func.func @clamp_of_value_in_range(%x: tensor<4xui8>) -> tensor<4xi32> {
  %w = stablehlo.convert %x : (tensor<4xui8>) -> tensor<4xi32>
  %low = stablehlo.constant dense<0> : tensor<4xi32>
  %high = stablehlo.constant dense<255> : tensor<4xi32>
  %r = stablehlo.clamp %low, %w, %high : tensor<4xi32>
  return %r : tensor<4xi32>
}

// CHECK-LABEL: func.func @clamp_of_value_in_range__not_when_it_clamps(
// CHECK: stablehlo.clamp
func.func @clamp_of_value_in_range__not_when_it_clamps(%x: tensor<4xui8>) -> tensor<4xi32> {
  %w = stablehlo.convert %x : (tensor<4xui8>) -> tensor<4xi32>
  %low = stablehlo.constant dense<1> : tensor<4xi32>
  %high = stablehlo.constant dense<255> : tensor<4xi32>
  %r = stablehlo.clamp %low, %w, %high : tensor<4xi32>
  return %r : tensor<4xi32>
}

// CHECK-LABEL: func.func @remainder_of_smaller_value(
// CHECK: %[[W:.+]] = stablehlo.convert
// CHECK-NEXT: return %[[W]]
func.func @remainder_of_smaller_value(%x: tensor<4xui8>) -> tensor<4xi32> {
  %w = stablehlo.convert %x : (tensor<4xui8>) -> tensor<4xi32>
  %k = stablehlo.constant dense<257> : tensor<4xi32>
  %r = stablehlo.remainder %w, %k : tensor<4xi32>
  return %r : tensor<4xi32>
}

// CHECK-LABEL: func.func @remainder_of_smaller_value__not_when_it_may_be_equal(
// CHECK: stablehlo.remainder
func.func @remainder_of_smaller_value__not_when_it_may_be_equal(%x: tensor<4xui8>) -> tensor<4xi32> {
  %w = stablehlo.convert %x : (tensor<4xui8>) -> tensor<4xi32>
  %k = stablehlo.constant dense<255> : tensor<4xi32>
  %r = stablehlo.remainder %w, %k : tensor<4xi32>
  return %r : tensor<4xi32>
}

// CHECK-LABEL: func.func @clamp_before_clamping_slice(
// CHECK-NEXT: stablehlo.dynamic_slice %arg0, %arg1
func.func @clamp_before_clamping_slice(%x: tensor<9xf32>, %i: tensor<i32>) -> tensor<4xf32> {
  %low = stablehlo.constant dense<0> : tensor<i32>
  %high = stablehlo.constant dense<5> : tensor<i32>
  %s = stablehlo.clamp %low, %i, %high : tensor<i32>
  %r = stablehlo.dynamic_slice %x, %s, sizes = [4] : (tensor<9xf32>, tensor<i32>) -> tensor<4xf32>
  return %r : tensor<4xf32>
}

// CHECK-LABEL: func.func @clamp_before_clamping_slice__not_when_tighter(
// CHECK: stablehlo.clamp
func.func @clamp_before_clamping_slice__not_when_tighter(%x: tensor<9xf32>, %i: tensor<i32>) -> tensor<4xf32> {
  %low = stablehlo.constant dense<0> : tensor<i32>
  %high = stablehlo.constant dense<4> : tensor<i32>
  %s = stablehlo.clamp %low, %i, %high : tensor<i32>
  %r = stablehlo.dynamic_slice %x, %s, sizes = [4] : (tensor<9xf32>, tensor<i32>) -> tensor<4xf32>
  return %r : tensor<4xf32>
}

// CHECK-LABEL: func.func @clamp_before_gather(
// CHECK-NEXT: "stablehlo.gather"(%arg0, %arg1)
func.func @clamp_before_gather(%x: tensor<9xf32>, %i: tensor<4xi32>) -> tensor<4xf32> {
  %low = stablehlo.constant dense<0> : tensor<4xi32>
  %high = stablehlo.constant dense<8> : tensor<4xi32>
  %s = stablehlo.clamp %low, %i, %high : tensor<4xi32>
  %r = "stablehlo.gather"(%x, %s) {dimension_numbers = #stablehlo.gather<collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>, slice_sizes = array<i64: 1>} : (tensor<9xf32>, tensor<4xi32>) -> tensor<4xf32>
  return %r : tensor<4xf32>
}

// CHECK-LABEL: func.func @clamp_before_gather__not_when_tighter(
// CHECK: stablehlo.clamp
func.func @clamp_before_gather__not_when_tighter(%x: tensor<9xf32>, %i: tensor<4xi32>) -> tensor<4xf32> {
  %low = stablehlo.constant dense<1> : tensor<4xi32>
  %high = stablehlo.constant dense<8> : tensor<4xi32>
  %s = stablehlo.clamp %low, %i, %high : tensor<4xi32>
  %r = "stablehlo.gather"(%x, %s) {dimension_numbers = #stablehlo.gather<collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>, slice_sizes = array<i64: 1>} : (tensor<9xf32>, tensor<4xi32>) -> tensor<4xf32>
  return %r : tensor<4xf32>
}
