// RUN: hloom-opt --split-input-file --target avx2 --hloom-fuse --hloom-partition=threads=4 %s | FileCheck %s
// RUN: hloom-opt --split-input-file --hloom-fuse --hloom-partition=threads=1 %s | FileCheck %s --check-prefix=SERIAL

// CHECK-LABEL: func.func @long(
// CHECK: hloom.partition = array<i64: 4, 12>
// SERIAL-LABEL: func.func @long(
// SERIAL: hloom.partition = array<i64: 1, 1>
func.func @long(%x: tensor<1024x1024xf32>) -> tensor<1024x1024xf32> {
  %y = stablehlo.tanh %x : tensor<1024x1024xf32>
  return %y : tensor<1024x1024xf32>
}

// -----

// CHECK-LABEL: func.func @work_for_two(
// CHECK: hloom.partition = array<i64: 2, 2>
// SERIAL-LABEL: func.func @work_for_two(
// SERIAL: hloom.partition = array<i64: 1, 1>
func.func @work_for_two(%x: tensor<16000xf32>) -> tensor<16000xf32> {
  %y = stablehlo.tanh %x : tensor<16000xf32>
  return %y : tensor<16000xf32>
}

// -----

// CHECK-LABEL: func.func @small(
// CHECK: hloom.partition = array<i64: 1, 1>
// SERIAL-LABEL: func.func @small(
// SERIAL: hloom.partition = array<i64: 1, 1>
func.func @small(%x: tensor<16x16xf32>) -> tensor<16x16xf32> {
  %y = stablehlo.tanh %x : tensor<16x16xf32>
  return %y : tensor<16x16xf32>
}

// -----

// CHECK-LABEL: func.func @empty(
// CHECK: hloom.partition = array<i64: 1, 1>
// SERIAL-LABEL: func.func @empty(
// SERIAL: hloom.partition = array<i64: 1, 1>
func.func @empty(%x: tensor<0x1048576xf32>) -> tensor<0x1048576xf32> {
  %y = stablehlo.tanh %x : tensor<0x1048576xf32>
  return %y : tensor<0x1048576xf32>
}

// -----

// CHECK-LABEL: func.func @small_update_of_a_large_tensor(
// CHECK: hloom.partition = array<i64: 1, 1>
func.func @small_update_of_a_large_tensor(%x: tensor<4000000xf32>, %u: tensor<8xf32>, %i: tensor<i32>) -> tensor<4000000xf32> {
  %y = stablehlo.dynamic_update_slice %x, %u, %i : (tensor<4000000xf32>, tensor<8xf32>, tensor<i32>) -> tensor<4000000xf32>
  return %y : tensor<4000000xf32>
}
