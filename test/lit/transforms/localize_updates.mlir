// RUN: hloom-opt --hloom-localize-updates %s | filecheck %s

// CHECK-LABEL: @masked_update(
// CHECK: %[[OLD:.+]] = stablehlo.dynamic_slice %arg0, %arg2
// CHECK: %[[NEW:.+]] = stablehlo.select %{{.+}}, %arg1, %[[OLD]] : tensor<1x4xi1>
// CHECK: %[[R:.+]] = stablehlo.dynamic_update_slice %arg0, %[[NEW]], %arg2
// CHECK-NEXT: return %[[R]]
func.func @masked_update(%x: tensor<512x4xf32>, %u: tensor<1x4xf32>, %i: tensor<i32>, %p: tensor<i1>) -> (tensor<512x4xf32>) {
  %c0 = stablehlo.constant dense<0> : tensor<i32>
  %y = stablehlo.dynamic_update_slice %x, %u, %i, %c0 : (tensor<512x4xf32>, tensor<1x4xf32>, tensor<i32>, tensor<i32>) -> tensor<512x4xf32>
  %r = stablehlo.select %p, %y, %x : tensor<i1>, tensor<512x4xf32>
  return %r : tensor<512x4xf32>
}

// CHECK-LABEL: @select_of_another_tensor_stays(
// CHECK: %[[R:.+]] = stablehlo.select {{.*}} tensor<512x4xf32>
// CHECK-NEXT: return %[[R]]
func.func @select_of_another_tensor_stays(%x: tensor<512x4xf32>, %u: tensor<1x4xf32>, %i: tensor<i32>, %p: tensor<i1>, %other: tensor<512x4xf32>) -> (tensor<512x4xf32>) {
  %c0 = stablehlo.constant dense<0> : tensor<i32>
  %y = stablehlo.dynamic_update_slice %x, %u, %i, %c0 : (tensor<512x4xf32>, tensor<1x4xf32>, tensor<i32>, tensor<i32>) -> tensor<512x4xf32>
  %r = stablehlo.select %p, %y, %other : tensor<i1>, tensor<512x4xf32>
  return %r : tensor<512x4xf32>
}

// CHECK-LABEL: @large_window_stays(
// CHECK: %[[R:.+]] = stablehlo.select {{.*}} tensor<512x4xf32>
// CHECK-NEXT: return %[[R]]
func.func @large_window_stays(%x: tensor<512x4xf32>, %u: tensor<1x4xf32>, %i: tensor<i32>, %p: tensor<i1>, %half: tensor<256x4xf32>) -> (tensor<512x4xf32>) {
  %c0 = stablehlo.constant dense<0> : tensor<i32>
  %y = stablehlo.dynamic_update_slice %x, %half, %i, %c0 : (tensor<512x4xf32>, tensor<256x4xf32>, tensor<i32>, tensor<i32>) -> tensor<512x4xf32>
  %r = stablehlo.select %p, %y, %x : tensor<i1>, tensor<512x4xf32>
  return %r : tensor<512x4xf32>
}

// CHECK-LABEL: @select_that_is_not_stored_stays(
// CHECK: %[[S:.+]] = stablehlo.select {{.*}} tensor<512x4xf32>
// CHECK-NEXT: stablehlo.tanh %[[S]]
func.func @select_that_is_not_stored_stays(%x: tensor<512x4xf32>, %u: tensor<1x4xf32>, %i: tensor<i32>, %p: tensor<i1>) -> (tensor<512x4xf32>) {
  %c0 = stablehlo.constant dense<0> : tensor<i32>
  %y = stablehlo.dynamic_update_slice %x, %u, %i, %c0 : (tensor<512x4xf32>, tensor<1x4xf32>, tensor<i32>, tensor<i32>) -> tensor<512x4xf32>
  %s = stablehlo.select %p, %y, %x : tensor<i1>, tensor<512x4xf32>
  %r = stablehlo.tanh %s : tensor<512x4xf32>
  return %r : tensor<512x4xf32>
}

// CHECK-LABEL: @update_that_is_read_is_undone(
// CHECK: stablehlo.dynamic_slice %arg0
// CHECK: %[[Y:.+]] = stablehlo.dynamic_update_slice %arg0, %arg1
// CHECK: %[[NEW:.+]] = stablehlo.select {{.*}} tensor<1x4xf32>
// CHECK: stablehlo.dynamic_update_slice %[[Y]], %[[NEW]]
func.func @update_that_is_read_is_undone(%x: tensor<512x4xf32>, %u: tensor<1x4xf32>, %i: tensor<i32>, %p: tensor<i1>) -> (tensor<512x4xf32>, tensor<1x4xf32>) {
  %c0 = stablehlo.constant dense<0> : tensor<i32>
  %y = stablehlo.dynamic_update_slice %x, %u, %i, %c0 : (tensor<512x4xf32>, tensor<1x4xf32>, tensor<i32>, tensor<i32>) -> tensor<512x4xf32>
  %row = stablehlo.dynamic_slice %y, %c0, %c0, sizes = [1, 4] : (tensor<512x4xf32>, tensor<i32>, tensor<i32>) -> tensor<1x4xf32>
  %r = stablehlo.select %p, %y, %x : tensor<i1>, tensor<512x4xf32>
  return %r, %row : tensor<512x4xf32>, tensor<1x4xf32>
}

// CHECK-LABEL: @total_from_zeros(
// CHECK: stablehlo.while
// CHECK-NOT: stablehlo.while
// CHECK: %[[SUM:.+]] = stablehlo.add {{.*}} : tensor<1x4xf32>
// CHECK: stablehlo.dynamic_update_slice %iterArg, %[[SUM]]
// CHECK-NOT: stablehlo.add
func.func @total_from_zeros(%x: tensor<512x4xf32>, %u: tensor<1x4xf32>, %i: tensor<i32>, %p: tensor<i1>) -> (tensor<512x4xf32>) {
  %c0 = stablehlo.constant dense<0> : tensor<i32>
  %zeros = stablehlo.constant dense<0.0> : tensor<512x4xf32>
  %r = stablehlo.while(%t = %zeros) : tensor<512x4xf32>
  cond {
    stablehlo.return %p : tensor<i1>
  } do {
    %s = stablehlo.dynamic_update_slice %zeros, %u, %i, %c0 : (tensor<512x4xf32>, tensor<1x4xf32>, tensor<i32>, tensor<i32>) -> tensor<512x4xf32>
    %next = stablehlo.add %t, %s : tensor<512x4xf32>
    stablehlo.return %next : tensor<512x4xf32>
  }
  return %r : tensor<512x4xf32>
}

// CHECK-LABEL: @total_that_may_start_with_negative_zero(
// CHECK: %[[FIRST:.+]] = stablehlo.while
// CHECK: stablehlo.compare EQ, {{.*}} TOTALORDER
// CHECK: stablehlo.add {{.*}} : tensor<512x4xf32>
// CHECK: stablehlo.while(%iterArg = %[[FIRST]])
// CHECK: stablehlo.add {{.*}} : tensor<1x4xf32>
func.func @total_that_may_start_with_negative_zero(%x: tensor<512x4xf32>, %u: tensor<1x4xf32>, %i: tensor<i32>, %p: tensor<i1>) -> (tensor<512x4xf32>) {
  %c0 = stablehlo.constant dense<0> : tensor<i32>
  %zeros = stablehlo.constant dense<0.0> : tensor<512x4xf32>
  %r = stablehlo.while(%t = %x) : tensor<512x4xf32>
  cond {
    stablehlo.return %p : tensor<i1>
  } do {
    %s = stablehlo.dynamic_update_slice %zeros, %u, %i, %c0 : (tensor<512x4xf32>, tensor<1x4xf32>, tensor<i32>, tensor<i32>) -> tensor<512x4xf32>
    %next = stablehlo.add %t, %s : tensor<512x4xf32>
    stablehlo.return %next : tensor<512x4xf32>
  }
  return %r : tensor<512x4xf32>
}

// CHECK-LABEL: @total_that_gains_negative_zeros_stays(
// CHECK: stablehlo.while
// CHECK-NOT: stablehlo.while
// CHECK: stablehlo.add {{.*}} : tensor<512x4xf32>
func.func @total_that_gains_negative_zeros_stays(%x: tensor<512x4xf32>, %u: tensor<1x4xf32>, %i: tensor<i32>, %p: tensor<i1>) -> (tensor<512x4xf32>) {
  %c0 = stablehlo.constant dense<0> : tensor<i32>
  %zeros = stablehlo.constant dense<0.0> : tensor<512x4xf32>
  %r = stablehlo.while(%t = %zeros) : tensor<512x4xf32>
  cond {
    stablehlo.return %p : tensor<i1>
  } do {
    %s = stablehlo.dynamic_update_slice %zeros, %u, %i, %c0 : (tensor<512x4xf32>, tensor<1x4xf32>, tensor<i32>, tensor<i32>) -> tensor<512x4xf32>
    %sum = stablehlo.add %t, %s : tensor<512x4xf32>
    %next = stablehlo.dynamic_update_slice %sum, %u, %c0, %c0 : (tensor<512x4xf32>, tensor<1x4xf32>, tensor<i32>, tensor<i32>) -> tensor<512x4xf32>
    stablehlo.return %next : tensor<512x4xf32>
  }
  return %r : tensor<512x4xf32>
}

// CHECK-LABEL: @subtracting_zero_changes_nothing(
// CHECK: %[[NEW:.+]] = stablehlo.subtract {{.*}} : tensor<1x4xf32>
// CHECK: stablehlo.dynamic_update_slice %arg0, %[[NEW]]
func.func @subtracting_zero_changes_nothing(%x: tensor<512x4xf32>, %u: tensor<1x4xf32>, %i: tensor<i32>, %p: tensor<i1>) -> (tensor<512x4xf32>) {
  %c0 = stablehlo.constant dense<0> : tensor<i32>
  %zeros = stablehlo.constant dense<0.0> : tensor<512x4xf32>
  %s = stablehlo.dynamic_update_slice %zeros, %u, %i, %c0 : (tensor<512x4xf32>, tensor<1x4xf32>, tensor<i32>, tensor<i32>) -> tensor<512x4xf32>
  %r = stablehlo.subtract %x, %s : tensor<512x4xf32>
  return %r : tensor<512x4xf32>
}

// CHECK-LABEL: @adding_zero_to_an_argument_stays(
// CHECK: %[[R:.+]] = stablehlo.add {{.*}} : tensor<512x4xf32>
// CHECK-NEXT: return %[[R]]
func.func @adding_zero_to_an_argument_stays(%x: tensor<512x4xf32>, %u: tensor<1x4xf32>, %i: tensor<i32>, %p: tensor<i1>) -> (tensor<512x4xf32>) {
  %c0 = stablehlo.constant dense<0> : tensor<i32>
  %zeros = stablehlo.constant dense<0.0> : tensor<512x4xf32>
  %s = stablehlo.dynamic_update_slice %zeros, %u, %i, %c0 : (tensor<512x4xf32>, tensor<1x4xf32>, tensor<i32>, tensor<i32>) -> tensor<512x4xf32>
  %r = stablehlo.add %x, %s : tensor<512x4xf32>
  return %r : tensor<512x4xf32>
}

// CHECK-LABEL: @sum_moves_into_branches(
// CHECK: %[[NEXT:.+]] = "stablehlo.if"
// CHECK: stablehlo.add {{.*}} : tensor<1x4xf32>
// CHECK: }, {
// CHECK-NEXT: stablehlo.return %iterArg
// CHECK: stablehlo.return %[[NEXT]]
func.func @sum_moves_into_branches(%x: tensor<512x4xf32>, %u: tensor<1x4xf32>, %i: tensor<i32>, %p: tensor<i1>) -> (tensor<512x4xf32>) {
  %c0 = stablehlo.constant dense<0> : tensor<i32>
  %zeros = stablehlo.constant dense<0.0> : tensor<512x4xf32>
  %r = stablehlo.while(%t = %zeros) : tensor<512x4xf32>
  cond {
    stablehlo.return %p : tensor<i1>
  } do {
    %s = "stablehlo.if"(%p) ({
      %y = stablehlo.dynamic_update_slice %zeros, %u, %i, %c0 : (tensor<512x4xf32>, tensor<1x4xf32>, tensor<i32>, tensor<i32>) -> tensor<512x4xf32>
      stablehlo.return %y : tensor<512x4xf32>
    }, {
      stablehlo.return %zeros : tensor<512x4xf32>
    }) : (tensor<i1>) -> tensor<512x4xf32>
    %next = stablehlo.add %t, %s : tensor<512x4xf32>
    stablehlo.return %next : tensor<512x4xf32>
  }
  return %r : tensor<512x4xf32>
}

// CHECK-LABEL: @read_moves_before_the_update(
// CHECK: stablehlo.negate
// CHECK-NEXT: stablehlo.dynamic_slice %arg0
// CHECK-NEXT: stablehlo.dynamic_update_slice %arg0
func.func @read_moves_before_the_update(%x: tensor<512x4xf32>, %u: tensor<1x4xf32>, %i: tensor<i32>, %p: tensor<i1>) -> (tensor<512x4xf32>, tensor<1x4xf32>) {
  %c0 = stablehlo.constant dense<0> : tensor<i32>
  %r = stablehlo.dynamic_update_slice %x, %u, %i, %c0 : (tensor<512x4xf32>, tensor<1x4xf32>, tensor<i32>, tensor<i32>) -> tensor<512x4xf32>
  %j = stablehlo.negate %i : tensor<i32>
  %row = stablehlo.dynamic_slice %x, %j, %c0, sizes = [1, 4] : (tensor<512x4xf32>, tensor<i32>, tensor<i32>) -> tensor<1x4xf32>
  return %r, %row : tensor<512x4xf32>, tensor<1x4xf32>
}

// CHECK-LABEL: @read_that_needs_the_update_stays(
// CHECK: stablehlo.dynamic_update_slice %arg0
// CHECK: stablehlo.convert
// CHECK-NEXT: stablehlo.dynamic_slice %arg0
func.func @read_that_needs_the_update_stays(%x: tensor<512x4xf32>, %u: tensor<1x4xf32>, %i: tensor<i32>, %p: tensor<i1>) -> (tensor<512x4xf32>, tensor<1x4xf32>) {
  %c0 = stablehlo.constant dense<0> : tensor<i32>
  %r = stablehlo.dynamic_update_slice %x, %u, %i, %c0 : (tensor<512x4xf32>, tensor<1x4xf32>, tensor<i32>, tensor<i32>) -> tensor<512x4xf32>
  %e = stablehlo.slice %r [0:1, 0:1] : (tensor<512x4xf32>) -> tensor<1x1xf32>
  %f = stablehlo.reshape %e : (tensor<1x1xf32>) -> tensor<f32>
  %j = stablehlo.convert %f : (tensor<f32>) -> tensor<i32>
  %row = stablehlo.dynamic_slice %x, %j, %c0, sizes = [1, 4] : (tensor<512x4xf32>, tensor<i32>, tensor<i32>) -> tensor<1x4xf32>
  return %r, %row : tensor<512x4xf32>, tensor<1x4xf32>
}
