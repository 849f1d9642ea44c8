// RUN: hloom-opt --hloom-normalize --split-input-file --verify-diagnostics %s | FileCheck %s

// CHECK-LABEL: func.func @nested_calls(
// CHECK-SAME:    %[[X:[^:]+]]: tensor<2xf32>
// CHECK-NEXT:    %[[ONCE:.+]] = stablehlo.negate %[[X]]
// CHECK-NEXT:    %[[TWICE:.+]] = stablehlo.negate %[[ONCE]]
// CHECK-NEXT:    return %[[TWICE]], %[[X]]
// CHECK-NEXT:  }
// CHECK-NEXT:  }
func.func @nested_calls(%x: tensor<2xf32>) -> (tensor<2xf32>, tensor<2xf32>) {
  %0:2 = call @outer(%x) : (tensor<2xf32>) -> (tensor<2xf32>, tensor<2xf32>)
  return %0#0, %0#1 : tensor<2xf32>, tensor<2xf32>
}
func.func private @outer(%x: tensor<2xf32>) -> (tensor<2xf32>, tensor<2xf32>) {
  %0 = call @inner(%x) : (tensor<2xf32>) -> tensor<2xf32>
  %1 = stablehlo.composite "user.negate" %0 {decomposition = @inner} : (tensor<2xf32>) -> tensor<2xf32>
  return %1, %x : tensor<2xf32>, tensor<2xf32>
}
func.func private @inner(%x: tensor<2xf32>) -> tensor<2xf32> attributes {hloom.fusion} {
  %0 = stablehlo.negate %x : tensor<2xf32>
  return %0 : tensor<2xf32>
}
func.func private @unused(%x: tensor<?xi3>) -> tensor<?xi3> {
  %0 = call @unused(%x) : (tensor<?xi3>) -> tensor<?xi3>
  return %0 : tensor<?xi3>
}

// -----

// CHECK-LABEL: func.func @call_in_region(
// CHECK:         stablehlo.reduce
// CHECK-SAME:      applies stablehlo.add
// CHECK-LABEL: func.func @public_callee_stays(
// CHECK-NEXT:    stablehlo.add
func.func @call_in_region(%x: tensor<4xf32>, %init: tensor<f32>) -> tensor<f32> {
  %0 = "stablehlo.reduce"(%x, %init) ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %1 = func.call @public_callee_stays(%a, %b) : (tensor<f32>, tensor<f32>) -> tensor<f32>
    stablehlo.return %1 : tensor<f32> loc("sum")
  }) {dimensions = array<i64: 0>} : (tensor<4xf32>, tensor<f32>) -> tensor<f32>
  return %0 : tensor<f32>
}
func.func @public_callee_stays(%a: tensor<f32>, %b: tensor<f32>) -> tensor<f32> {
  %0 = stablehlo.add %a, %b : tensor<f32> loc("sum")
  return %0 : tensor<f32>
}

// -----

// CHECK-LABEL: func.func @composite_with_a_formula_stays(
// CHECK-NEXT:    stablehlo.composite "hloom.erf" %{{.+}} {decomposition = @reference}
// CHECK-LABEL: func.func private @reference(
// CHECK-NEXT:    stablehlo.tanh
// CHECK-NEXT:    return
// CHECK-NEXT:  }
// CHECK-NEXT:  }
func.func @composite_with_a_formula_stays(%x: tensor<2xf32>) -> tensor<2xf32> {
  %0 = stablehlo.composite "hloom.erf" %x {decomposition = @reference} : (tensor<2xf32>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}
func.func private @reference(%x: tensor<2xf32>) -> tensor<2xf32> {
  %0 = call @inner(%x) : (tensor<2xf32>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}
func.func private @inner(%x: tensor<2xf32>) -> tensor<2xf32> {
  %0 = stablehlo.tanh %x : tensor<2xf32>
  return %0 : tensor<2xf32>
}

// -----

func.func @ping() {
  // expected-error @+1 {{is recursive (@ping -> @pong -> @ping)}}
  call @pong() : () -> ()
  return
}
func.func private @pong() {
  call @ping() : () -> ()
  return
}

// -----

func.func @calls_a_declaration() {
  call @external() : () -> ()
  return
}
// expected-error @+1 {{@external must have a body}}
func.func private @external()
