// RUN: hloom-opt --hloom-normalize %s | FileCheck %s

// CHECK-LABEL:   func.func @small_window_is_only_maps(
// CHECK-COUNT-2:   stablehlo.compare {{ *}}GE, {{.*}} -> tensor<27xi1>
// CHECK-COUNT-2:   stablehlo.add {{.*}} : tensor<56xf32>
// CHECK-NOT:       stablehlo.scatter
func.func @small_window_is_only_maps(%x: tensor<56xf32>, %source: tensor<27xf32>, %init: tensor<f32>) -> tensor<56xf32> {
  %0 = "stablehlo.select_and_scatter"(%x, %source, %init) ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %keep = stablehlo.compare GE, %a, %b : (tensor<f32>, tensor<f32>) -> tensor<i1>
    stablehlo.return %keep : tensor<i1>
  }, {
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %sum = stablehlo.add %a, %b : tensor<f32>
    stablehlo.return %sum : tensor<f32>
  }) {window_dimensions = array<i64: 3>, window_strides = array<i64: 2>} : (tensor<56xf32>, tensor<27xf32>, tensor<f32>) -> tensor<56xf32>
  return %0 : tensor<56xf32>
}

// CHECK-LABEL: func.func @large_window_loops_and_scatters(
// CHECK:         stablehlo.while
// CHECK:         stablehlo.compare {{ *}}GE, {{.*}} -> tensor<15xi1>
// CHECK:         stablehlo.scatter
func.func @large_window_loops_and_scatters(%x: tensor<56xf32>, %source: tensor<15xf32>, %init: tensor<f32>) -> tensor<56xf32> {
  %0 = "stablehlo.select_and_scatter"(%x, %source, %init) ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %keep = stablehlo.compare GE, %a, %b : (tensor<f32>, tensor<f32>) -> tensor<i1>
    stablehlo.return %keep : tensor<i1>
  }, {
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %sum = stablehlo.add %a, %b : tensor<f32>
    stablehlo.return %sum : tensor<f32>
  }) {window_dimensions = array<i64: 28>, window_strides = array<i64: 2>} : (tensor<56xf32>, tensor<15xf32>, tensor<f32>) -> tensor<56xf32>
  return %0 : tensor<56xf32>
}
