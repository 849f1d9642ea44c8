// RUN: hloom-opt --hloom-normalize %s | FileCheck %s

// CHECK-LABEL:    func.func @threefry_has_twenty_rounds(
// CHECK-COUNT-20:   stablehlo.or {{.*}} : tensor<5xui32>
// CHECK-NOT:        stablehlo.or {{.*}} : tensor<5xui32>
// CHECK:            return
func.func @threefry_has_twenty_rounds(%state: tensor<2xui64>) -> tensor<5xui64> {
  %next, %bits = stablehlo.rng_bit_generator %state, algorithm = THREE_FRY : (tensor<2xui64>) -> (tensor<2xui64>, tensor<5xui64>)
  return %bits : tensor<5xui64>
}

// CHECK-LABEL:    func.func @default_is_philox(
// CHECK-COUNT-20:   stablehlo.multiply {{.*}} : tensor<5xui64>
// CHECK-NOT:        stablehlo.multiply
// CHECK:            return
func.func @default_is_philox(%state: tensor<3xui64>) -> tensor<5xui64> {
  %next, %bits = stablehlo.rng_bit_generator %state, algorithm = DEFAULT : (tensor<3xui64>) -> (tensor<3xui64>, tensor<5xui64>)
  return %bits : tensor<5xui64>
}

// CHECK-LABEL: func.func @empty_output_keeps_the_state(
// CHECK-SAME:    %[[STATE:[^:]+]]: tensor<2xui64>
// CHECK:         return %[[STATE]]
func.func @empty_output_keeps_the_state(%state: tensor<2xui64>) -> tensor<2xui64> {
  %next, %bits = stablehlo.rng_bit_generator %state, algorithm = PHILOX : (tensor<2xui64>) -> (tensor<2xui64>, tensor<0xui32>)
  return %next : tensor<2xui64>
}
