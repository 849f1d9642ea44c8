// RUN: hloom-opt --hloom-simplify %s | FileCheck %s

// CHECK-LABEL: func.func @loop_of_few_trips(
// CHECK-NOT: stablehlo.while
// CHECK-COUNT-3: stablehlo.add {{.*}} : tensor<4xf32>
// CHECK-NEXT: return
func.func @loop_of_few_trips(%x: tensor<4xf32>) -> tensor<4xf32> {
  %start = stablehlo.constant dense<0> : tensor<i32>
  %r:2 = stablehlo.while(%i = %start, %c = %x) : tensor<i32>, tensor<4xf32>
  cond {
    %bound = stablehlo.constant dense<5> : tensor<i32>
    %go = stablehlo.compare LT, %i, %bound : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %go : tensor<i1>
  } do {
    %step = stablehlo.constant dense<2> : tensor<i32>
    %j = stablehlo.add %i, %step : tensor<i32>
    %n = stablehlo.add %c, %x : tensor<4xf32>
    stablehlo.return %j, %n : tensor<i32>, tensor<4xf32>
  }
  return %r#1 : tensor<4xf32>
}

// CHECK-LABEL: func.func @loop_of_few_trips__none(
// CHECK-NEXT: return %arg0
func.func @loop_of_few_trips__none(%x: tensor<4xf32>) -> tensor<4xf32> {
  %start = stablehlo.constant dense<7> : tensor<i32>
  %r:2 = stablehlo.while(%i = %start, %c = %x) : tensor<i32>, tensor<4xf32>
  cond {
    %bound = stablehlo.constant dense<5> : tensor<i32>
    %go = stablehlo.compare LT, %i, %bound : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %go : tensor<i1>
  } do {
    %step = stablehlo.constant dense<1> : tensor<i32>
    %j = stablehlo.add %i, %step : tensor<i32>
    %n = stablehlo.add %c, %x : tensor<4xf32>
    stablehlo.return %j, %n : tensor<i32>, tensor<4xf32>
  }
  return %r#1 : tensor<4xf32>
}

// CHECK-LABEL: func.func @loop_of_few_trips__downwards(
// CHECK-NOT: stablehlo.while
// CHECK-COUNT-3: stablehlo.add {{.*}} : tensor<4xf32>
// CHECK-NEXT: return
func.func @loop_of_few_trips__downwards(%x: tensor<4xf32>) -> tensor<4xf32> {
  %start = stablehlo.constant dense<2> : tensor<i32>
  %r:2 = stablehlo.while(%i = %start, %c = %x) : tensor<i32>, tensor<4xf32>
  cond {
    %bound = stablehlo.constant dense<0> : tensor<i32>
    %go = stablehlo.compare GE, %i, %bound : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %go : tensor<i1>
  } do {
    %step = stablehlo.constant dense<-1> : tensor<i32>
    %j = stablehlo.add %i, %step : tensor<i32>
    %n = stablehlo.add %c, %x : tensor<4xf32>
    stablehlo.return %j, %n : tensor<i32>, tensor<4xf32>
  }
  return %r#1 : tensor<4xf32>
}

// CHECK-LABEL: func.func @loop_of_few_trips__until_equal(
// CHECK-NOT: stablehlo.while
// CHECK-COUNT-2: stablehlo.add {{.*}} : tensor<4xf32>
// CHECK-NEXT: return
func.func @loop_of_few_trips__until_equal(%x: tensor<4xf32>) -> tensor<4xf32> {
  %start = stablehlo.constant dense<0> : tensor<i32>
  %r:2 = stablehlo.while(%i = %start, %c = %x) : tensor<i32>, tensor<4xf32>
  cond {
    %bound = stablehlo.constant dense<6> : tensor<i32>
    %go = stablehlo.compare NE, %i, %bound : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %go : tensor<i1>
  } do {
    %step = stablehlo.constant dense<3> : tensor<i32>
    %j = stablehlo.add %i, %step : tensor<i32>
    %n = stablehlo.add %c, %x : tensor<4xf32>
    stablehlo.return %j, %n : tensor<i32>, tensor<4xf32>
  }
  return %r#1 : tensor<4xf32>
}

// CHECK-LABEL: func.func @loop_of_few_trips__not_when_long(
// CHECK: stablehlo.while
func.func @loop_of_few_trips__not_when_long(%x: tensor<4xf32>) -> tensor<4xf32> {
  %start = stablehlo.constant dense<0> : tensor<i32>
  %r:2 = stablehlo.while(%i = %start, %c = %x) : tensor<i32>, tensor<4xf32>
  cond {
    %bound = stablehlo.constant dense<100> : tensor<i32>
    %go = stablehlo.compare LT, %i, %bound : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %go : tensor<i1>
  } do {
    %step = stablehlo.constant dense<1> : tensor<i32>
    %j = stablehlo.add %i, %step : tensor<i32>
    %n = stablehlo.add %c, %x : tensor<4xf32>
    stablehlo.return %j, %n : tensor<i32>, tensor<4xf32>
  }
  return %r#1 : tensor<4xf32>
}

// CHECK-LABEL: func.func @loop_of_few_trips__not_when_the_counter_wraps(
// CHECK: stablehlo.while
func.func @loop_of_few_trips__not_when_the_counter_wraps(%x: tensor<4xf32>) -> tensor<4xf32> {
  %start = stablehlo.constant dense<120> : tensor<i8>
  %r:2 = stablehlo.while(%i = %start, %c = %x) : tensor<i8>, tensor<4xf32>
  cond {
    %bound = stablehlo.constant dense<127> : tensor<i8>
    %go = stablehlo.compare LT, %i, %bound : (tensor<i8>, tensor<i8>) -> tensor<i1>
    stablehlo.return %go : tensor<i1>
  } do {
    %step = stablehlo.constant dense<5> : tensor<i8>
    %j = stablehlo.add %i, %step : tensor<i8>
    %n = stablehlo.add %c, %x : tensor<4xf32>
    stablehlo.return %j, %n : tensor<i8>, tensor<4xf32>
  }
  return %r#1 : tensor<4xf32>
}

// CHECK-LABEL: func.func @loop_of_few_trips__not_when_the_bound_is_passed_over(
// CHECK: stablehlo.while
func.func @loop_of_few_trips__not_when_the_bound_is_passed_over(%x: tensor<4xf32>) -> tensor<4xf32> {
  %start = stablehlo.constant dense<0> : tensor<i8>
  %r:2 = stablehlo.while(%i = %start, %c = %x) : tensor<i8>, tensor<4xf32>
  cond {
    %bound = stablehlo.constant dense<4> : tensor<i8>
    %go = stablehlo.compare NE, %i, %bound : (tensor<i8>, tensor<i8>) -> tensor<i1>
    stablehlo.return %go : tensor<i1>
  } do {
    %step = stablehlo.constant dense<3> : tensor<i8>
    %j = stablehlo.add %i, %step : tensor<i8>
    %n = stablehlo.add %c, %x : tensor<4xf32>
    stablehlo.return %j, %n : tensor<i8>, tensor<4xf32>
  }
  return %r#1 : tensor<4xf32>
}

// CHECK-LABEL: func.func @loop_of_few_trips__not_with_a_contraction(
// CHECK: stablehlo.while
func.func @loop_of_few_trips__not_with_a_contraction(%x: tensor<4xf32>) -> tensor<4xf32> {
  %start = stablehlo.constant dense<0> : tensor<i32>
  %r:2 = stablehlo.while(%i = %start, %c = %x) : tensor<i32>, tensor<4xf32>
  cond {
    %bound = stablehlo.constant dense<3> : tensor<i32>
    %go = stablehlo.compare LT, %i, %bound : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %go : tensor<i1>
  } do {
    %step = stablehlo.constant dense<1> : tensor<i32>
    %j = stablehlo.add %i, %step : tensor<i32>
    %n = stablehlo.dot_general %c, %x, batching_dims = [0] x [0], contracting_dims = [] x [] : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
    stablehlo.return %j, %n : tensor<i32>, tensor<4xf32>
  }
  return %r#1 : tensor<4xf32>
}

// CHECK-LABEL: func.func @invariant_carry(
// CHECK: %{{.+}}:2 = stablehlo.while
// CHECK: stablehlo.add %{{.+}}, %arg0 : tensor<4xf32>
func.func @invariant_carry(%x: tensor<4xf32>) -> tensor<4xf32> {
  %start = stablehlo.constant dense<0> : tensor<i32>
  %r:3 = stablehlo.while(%i = %start, %c = %x, %d = %x) : tensor<i32>, tensor<4xf32>, tensor<4xf32>
  cond {
    %bound = stablehlo.constant dense<100> : tensor<i32>
    %go = stablehlo.compare LT, %i, %bound : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %go : tensor<i1>
  } do {
    %step = stablehlo.constant dense<1> : tensor<i32>
    %j = stablehlo.add %i, %step : tensor<i32>
    %n = stablehlo.add %c, %d : tensor<4xf32>
    stablehlo.return %j, %n, %d : tensor<i32>, tensor<4xf32>, tensor<4xf32>
  }
  return %r#1 : tensor<4xf32>
}

// CHECK-LABEL: func.func @invariant_carry__not_when_it_changes(
// CHECK: %{{.+}}:3 = stablehlo.while
func.func @invariant_carry__not_when_it_changes(%x: tensor<4xf32>) -> tensor<4xf32> {
  %start = stablehlo.constant dense<0> : tensor<i32>
  %r:3 = stablehlo.while(%i = %start, %c = %x, %d = %x) : tensor<i32>, tensor<4xf32>, tensor<4xf32>
  cond {
    %bound = stablehlo.constant dense<100> : tensor<i32>
    %go = stablehlo.compare LT, %i, %bound : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %go : tensor<i1>
  } do {
    %step = stablehlo.constant dense<1> : tensor<i32>
    %j = stablehlo.add %i, %step : tensor<i32>
    %n = stablehlo.add %c, %d : tensor<4xf32>
    stablehlo.return %j, %n, %c : tensor<i32>, tensor<4xf32>, tensor<4xf32>
  }
  return %r#1 : tensor<4xf32>
}

// CHECK-LABEL: func.func @dead_carry(
// CHECK: %{{.+}}:2 = stablehlo.while
// CHECK-NOT: stablehlo.multiply
// CHECK: return
func.func @dead_carry(%x: tensor<4xf32>) -> tensor<4xf32> {
  %start = stablehlo.constant dense<0> : tensor<i32>
  %r:3 = stablehlo.while(%i = %start, %c = %x, %d = %x) : tensor<i32>, tensor<4xf32>, tensor<4xf32>
  cond {
    %bound = stablehlo.constant dense<100> : tensor<i32>
    %go = stablehlo.compare LT, %i, %bound : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %go : tensor<i1>
  } do {
    %step = stablehlo.constant dense<1> : tensor<i32>
    %j = stablehlo.add %i, %step : tensor<i32>
    %n = stablehlo.add %c, %x : tensor<4xf32>
    %e = stablehlo.multiply %d, %c : tensor<4xf32>
    stablehlo.return %j, %n, %e : tensor<i32>, tensor<4xf32>, tensor<4xf32>
  }
  return %r#1 : tensor<4xf32>
}

// CHECK-LABEL: func.func @dead_carry__not_when_a_live_one_reads_it(
// CHECK: %{{.+}}:3 = stablehlo.while
func.func @dead_carry__not_when_a_live_one_reads_it(%x: tensor<4xf32>) -> tensor<4xf32> {
  %start = stablehlo.constant dense<0> : tensor<i32>
  %r:3 = stablehlo.while(%i = %start, %c = %x, %d = %x) : tensor<i32>, tensor<4xf32>, tensor<4xf32>
  cond {
    %bound = stablehlo.constant dense<100> : tensor<i32>
    %go = stablehlo.compare LT, %i, %bound : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %go : tensor<i1>
  } do {
    %step = stablehlo.constant dense<1> : tensor<i32>
    %j = stablehlo.add %i, %step : tensor<i32>
    %n = stablehlo.add %c, %d : tensor<4xf32>
    %e = stablehlo.negate %d : tensor<4xf32>
    stablehlo.return %j, %n, %e : tensor<i32>, tensor<4xf32>, tensor<4xf32>
  }
  return %r#1 : tensor<4xf32>
}

// CHECK-LABEL: func.func @final_counter_as_constant(
// CHECK-NEXT: %[[LAST:.+]] = stablehlo.constant dense<102>
// CHECK-NEXT: return %[[LAST]]
func.func @final_counter_as_constant(%x: tensor<4xf32>) -> tensor<i32> {
  %start = stablehlo.constant dense<0> : tensor<i32>
  %r:2 = stablehlo.while(%i = %start, %c = %x) : tensor<i32>, tensor<4xf32>
  cond {
    %bound = stablehlo.constant dense<100> : tensor<i32>
    %go = stablehlo.compare LT, %i, %bound : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %go : tensor<i1>
  } do {
    %step = stablehlo.constant dense<3> : tensor<i32>
    %j = stablehlo.add %i, %step : tensor<i32>
    %n = stablehlo.add %c, %x : tensor<4xf32>
    stablehlo.return %j, %n : tensor<i32>, tensor<4xf32>
  }
  return %r#0 : tensor<i32>
}

// CHECK-LABEL: func.func @final_counter_as_constant__not_when_it_wraps(
// CHECK: stablehlo.while
func.func @final_counter_as_constant__not_when_it_wraps(%x: tensor<4xf32>) -> tensor<i8> {
  %start = stablehlo.constant dense<120> : tensor<i8>
  %r:2 = stablehlo.while(%i = %start, %c = %x) : tensor<i8>, tensor<4xf32>
  cond {
    %bound = stablehlo.constant dense<127> : tensor<i8>
    %go = stablehlo.compare LT, %i, %bound : (tensor<i8>, tensor<i8>) -> tensor<i1>
    stablehlo.return %go : tensor<i1>
  } do {
    %step = stablehlo.constant dense<5> : tensor<i8>
    %j = stablehlo.add %i, %step : tensor<i8>
    %n = stablehlo.add %c, %x : tensor<4xf32>
    stablehlo.return %j, %n : tensor<i8>, tensor<4xf32>
  }
  return %r#0 : tensor<i8>
}

// CHECK-LABEL: func.func @hoist_invariant_code(
// CHECK: stablehlo.exponential
// CHECK: stablehlo.while
// CHECK-NOT: stablehlo.exponential
// CHECK: return
func.func @hoist_invariant_code(%x: tensor<4xf32>) -> tensor<4xf32> {
  %start = stablehlo.constant dense<0> : tensor<i32>
  %r:2 = stablehlo.while(%i = %start, %c = %x) : tensor<i32>, tensor<4xf32>
  cond {
    %bound = stablehlo.constant dense<100> : tensor<i32>
    %go = stablehlo.compare LT, %i, %bound : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %go : tensor<i1>
  } do {
    %step = stablehlo.constant dense<1> : tensor<i32>
    %j = stablehlo.add %i, %step : tensor<i32>
    %e = stablehlo.exponential %x : tensor<4xf32>
    %n = stablehlo.add %c, %e : tensor<4xf32>
    stablehlo.return %j, %n : tensor<i32>, tensor<4xf32>
  }
  return %r#1 : tensor<4xf32>
}

// CHECK-LABEL: func.func @hoist_invariant_code__not_when_it_reads_a_carry(
// CHECK: stablehlo.while
// CHECK: stablehlo.exponential
func.func @hoist_invariant_code__not_when_it_reads_a_carry(%x: tensor<4xf32>) -> tensor<4xf32> {
  %start = stablehlo.constant dense<0> : tensor<i32>
  %r:2 = stablehlo.while(%i = %start, %c = %x) : tensor<i32>, tensor<4xf32>
  cond {
    %bound = stablehlo.constant dense<100> : tensor<i32>
    %go = stablehlo.compare LT, %i, %bound : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %go : tensor<i1>
  } do {
    %step = stablehlo.constant dense<1> : tensor<i32>
    %j = stablehlo.add %i, %step : tensor<i32>
    %e = stablehlo.exponential %c : tensor<4xf32>
    %n = stablehlo.subtract %x, %e : tensor<4xf32>
    stablehlo.return %j, %n : tensor<i32>, tensor<4xf32>
  }
  return %r#1 : tensor<4xf32>
}

// CHECK-LABEL: func.func @hoist_invariant_code__not_data_movement(
// CHECK: stablehlo.while
// CHECK: stablehlo.reverse
func.func @hoist_invariant_code__not_data_movement(%x: tensor<4xf32>) -> tensor<4xf32> {
  %start = stablehlo.constant dense<0> : tensor<i32>
  %r:2 = stablehlo.while(%i = %start, %c = %x) : tensor<i32>, tensor<4xf32>
  cond {
    %bound = stablehlo.constant dense<100> : tensor<i32>
    %go = stablehlo.compare LT, %i, %bound : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %go : tensor<i1>
  } do {
    %step = stablehlo.constant dense<1> : tensor<i32>
    %j = stablehlo.add %i, %step : tensor<i32>
    %e = stablehlo.reverse %x, dims = [0] : tensor<4xf32>
    %n = stablehlo.add %c, %e : tensor<4xf32>
    stablehlo.return %j, %n : tensor<i32>, tensor<4xf32>
  }
  return %r#1 : tensor<4xf32>
}

// CHECK-LABEL: func.func @branch_on_constant(
// CHECK-NEXT: stablehlo.negate
// CHECK-NEXT: return
func.func @branch_on_constant(%x: tensor<4xf32>) -> tensor<4xf32> {
  %p = stablehlo.constant dense<true> : tensor<i1>
  %r = "stablehlo.if"(%p) ({
    %y = stablehlo.negate %x : tensor<4xf32>
    stablehlo.return %y : tensor<4xf32>
  }, {
    stablehlo.return %x : tensor<4xf32>
  }) : (tensor<i1>) -> tensor<4xf32>
  return %r : tensor<4xf32>
}

// CHECK-LABEL: func.func @branch_on_constant__out_of_range(
// CHECK-NEXT: return %arg0
func.func @branch_on_constant__out_of_range(%x: tensor<4xf32>) -> tensor<4xf32> {
  %p = stablehlo.constant dense<-4> : tensor<i32>
  %r = "stablehlo.case"(%p) ({
    %y = stablehlo.negate %x : tensor<4xf32>
    stablehlo.return %y : tensor<4xf32>
  }, {
    stablehlo.return %x : tensor<4xf32>
  }) : (tensor<i32>) -> tensor<4xf32>
  return %r : tensor<4xf32>
}

// CHECK-LABEL: func.func @branch_on_constant__not_on_an_argument(
// CHECK: stablehlo.if
func.func @branch_on_constant__not_on_an_argument(%x: tensor<4xf32>, %p: tensor<i1>) -> tensor<4xf32> {
  %r = "stablehlo.if"(%p) ({
    %y = stablehlo.negate %x : tensor<4xf32>
    stablehlo.return %y : tensor<4xf32>
  }, {
    stablehlo.return %x : tensor<4xf32>
  }) : (tensor<i1>) -> tensor<4xf32>
  return %r : tensor<4xf32>
}

// CHECK-LABEL: func.func @loop_of_few_trips__not_with_a_side_effect(
// CHECK: %[[R:.+]]:2 = stablehlo.while
// CHECK: stablehlo.custom_call
// CHECK: return %[[R]]#1
func.func @loop_of_few_trips__not_with_a_side_effect(%x: tensor<f32>) -> tensor<f32> {
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %one = stablehlo.constant dense<1> : tensor<i32>
  %two = stablehlo.constant dense<2> : tensor<i32>
  %r:2 = stablehlo.while(%i = %zero, %a = %x) : tensor<i32>, tensor<f32>
  cond {
    %more = stablehlo.compare LT, %i, %two : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    stablehlo.custom_call @log(%i) {has_side_effect = true} : (tensor<i32>) -> ()
    %b = stablehlo.sine %a : tensor<f32>
    %next = stablehlo.add %i, %one : tensor<i32>
    stablehlo.return %next, %b : tensor<i32>, tensor<f32>
  }
  return %r#1 : tensor<f32>
}

// CHECK-LABEL: func.func @invariant_carry__not_with_a_side_effect(
// CHECK: %[[R:.+]]:2 = stablehlo.while
// CHECK: stablehlo.custom_call
// CHECK: return %[[R]]#1
func.func @invariant_carry__not_with_a_side_effect(%x: tensor<f32>) -> tensor<f32> {
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %one = stablehlo.constant dense<1> : tensor<i32>
  %two = stablehlo.constant dense<2> : tensor<i32>
  %r:2 = stablehlo.while(%i = %zero, %a = %x) : tensor<i32>, tensor<f32>
  cond {
    %more = stablehlo.compare LT, %i, %two : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    stablehlo.custom_call @log(%i) {has_side_effect = true} : (tensor<i32>) -> ()
    %next = stablehlo.add %i, %one : tensor<i32>
    stablehlo.return %next, %a : tensor<i32>, tensor<f32>
  }
  return %r#1 : tensor<f32>
}

// CHECK-LABEL: func.func @dead_carry__not_with_a_side_effect(
// CHECK: %[[R:.+]]:2 = stablehlo.while
// CHECK: stablehlo.custom_call
// CHECK: stablehlo.sine
// CHECK: return %[[R]]#0
func.func @dead_carry__not_with_a_side_effect(%x: tensor<f32>) -> tensor<i32> {
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %one = stablehlo.constant dense<1> : tensor<i32>
  %two = stablehlo.constant dense<2> : tensor<i32>
  %r:2 = stablehlo.while(%i = %zero, %a = %x) : tensor<i32>, tensor<f32>
  cond {
    %more = stablehlo.compare LT, %i, %two : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    stablehlo.custom_call @log(%i) {has_side_effect = true} : (tensor<i32>) -> ()
    %b = stablehlo.sine %a : tensor<f32>
    %next = stablehlo.add %i, %one : tensor<i32>
    stablehlo.return %next, %b : tensor<i32>, tensor<f32>
  }
  return %r#0 : tensor<i32>
}

// CHECK-LABEL: func.func @final_counter_as_constant__not_with_a_side_effect(
// CHECK: %[[R:.+]]:2 = stablehlo.while
// CHECK: stablehlo.custom_call
// CHECK: return %[[R]]#0
func.func @final_counter_as_constant__not_with_a_side_effect(%x: tensor<f32>) -> tensor<i32> {
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %one = stablehlo.constant dense<1> : tensor<i32>
  %two = stablehlo.constant dense<2> : tensor<i32>
  %r:2 = stablehlo.while(%i = %zero, %a = %x) : tensor<i32>, tensor<f32>
  cond {
    %more = stablehlo.compare LT, %i, %two : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    stablehlo.custom_call @log(%i) {has_side_effect = true} : (tensor<i32>) -> ()
    %b = stablehlo.sine %a : tensor<f32>
    %next = stablehlo.add %i, %one : tensor<i32>
    stablehlo.return %next, %b : tensor<i32>, tensor<f32>
  }
  return %r#0 : tensor<i32>
}

// CHECK-LABEL: func.func @hoist_invariant_code__not_with_a_side_effect(
// CHECK: %[[R:.+]]:2 = stablehlo.while
// CHECK: stablehlo.custom_call
// CHECK: stablehlo.sine %arg0
// CHECK: return %[[R]]#1
func.func @hoist_invariant_code__not_with_a_side_effect(%x: tensor<f32>) -> tensor<f32> {
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %one = stablehlo.constant dense<1> : tensor<i32>
  %two = stablehlo.constant dense<2> : tensor<i32>
  %r:2 = stablehlo.while(%i = %zero, %a = %x) : tensor<i32>, tensor<f32>
  cond {
    %more = stablehlo.compare LT, %i, %two : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    stablehlo.custom_call @log(%i) {has_side_effect = true} : (tensor<i32>) -> ()
    %b = stablehlo.sine %x : tensor<f32>
    %next = stablehlo.add %i, %one : tensor<i32>
    stablehlo.return %next, %b : tensor<i32>, tensor<f32>
  }
  return %r#1 : tensor<f32>
}

// CHECK-LABEL: func.func @hoist_invariant_code__not_an_inner_loop(
// CHECK: %[[R:.+]]:2 = stablehlo.while
// CHECK: stablehlo.while
// CHECK: return %[[R]]#1
func.func @hoist_invariant_code__not_an_inner_loop(%x: tensor<f32>) -> tensor<f32> {
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %one = stablehlo.constant dense<1> : tensor<i32>
  %two = stablehlo.constant dense<20> : tensor<i32>
  %r:2 = stablehlo.while(%i = %zero, %a = %x) : tensor<i32>, tensor<f32>
  cond {
    %more = stablehlo.compare LT, %i, %two : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    %b = stablehlo.while(%y = %x) : tensor<f32>
    cond {
      %finite = stablehlo.is_finite %y : (tensor<f32>) -> tensor<i1>
      stablehlo.return %finite : tensor<i1>
    } do {
      %twice = stablehlo.add %y, %y : tensor<f32>
      stablehlo.return %twice : tensor<f32>
    }
    %next = stablehlo.add %i, %one : tensor<i32>
    stablehlo.return %next, %b : tensor<i32>, tensor<f32>
  }
  return %r#1 : tensor<f32>
}
