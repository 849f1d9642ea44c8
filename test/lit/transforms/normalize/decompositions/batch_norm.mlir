// RUN: hloom-opt --hloom-normalize %s | FileCheck %s

// CHECK-LABEL: func.func @training_squares_the_centered_operand(
// CHECK:         %[[X:.+]] = stablehlo.convert {{.*}} -> tensor<4x3xf32>
// CHECK:         stablehlo.reduce(%[[X]] init
// CHECK:         %[[CENTERED:.+]] = stablehlo.subtract %[[X]],
// CHECK:         %[[SQUARE:.+]] = stablehlo.multiply %[[CENTERED]], %[[CENTERED]]
// CHECK:         stablehlo.reduce(%[[SQUARE]] init
func.func @training_squares_the_centered_operand(%x: tensor<4x3xbf16>, %v: tensor<3xbf16>) -> tensor<4x3xbf16> {
  %0:3 = "stablehlo.batch_norm_training"(%x, %v, %v) {epsilon = 0.001 : f32, feature_index = 1 : i64} : (tensor<4x3xbf16>, tensor<3xbf16>, tensor<3xbf16>) -> (tensor<4x3xbf16>, tensor<3xbf16>, tensor<3xbf16>)
  return %0#0 : tensor<4x3xbf16>
}

// CHECK-LABEL: func.func @inference_divides_once_per_feature(
// CHECK-NOT:     stablehlo.{{reduce|convert}}
// CHECK:         stablehlo.divide {{.*}} : tensor<3xf32>
// CHECK:         stablehlo.multiply {{.*}} : tensor<4x3xf32>
func.func @inference_divides_once_per_feature(%x: tensor<4x3xf32>, %v: tensor<3xf32>) -> tensor<4x3xf32> {
  %0 = "stablehlo.batch_norm_inference"(%x, %v, %v, %v, %v) {epsilon = 0.001 : f32, feature_index = 1 : i64} : (tensor<4x3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>) -> tensor<4x3xf32>
  return %0 : tensor<4x3xf32>
}
