// RUN: hloom-opt --split-input-file --hloom-outline --hloom-to-linalg --hloom-plan-buffers %s | FileCheck %s
// RUN: not hloom-opt --split-input-file --hloom-plan-buffers %s 2>&1 | FileCheck %s --check-prefix=EARLY

// EARLY: error: stablehlo.negate has no buffer plan: run hloom-outline and hloom-to-linalg first

// CHECK: hloom.arena_bytes = 0 :
// CHECK: llvm.func @hloom_in_place(
// CHECK: "hloom.launch"(%{{[^,]+}}, %[[Y:[0-9]+]], %arg1)
// CHECK-NEXT: "hloom.launch"(%[[Y]], %[[Y]], %arg1)
// CHECK-NOT: hloom.copy
// CHECK: hloom.aliased = array<i64: 0, 1>
func.func @in_place(%x: tensor<1024xf32>) -> tensor<1024xf32> {
  %a = stablehlo.negate %x : tensor<1024xf32>
  %y = stablehlo.abs %a : tensor<1024xf32>
  return %y : tensor<1024xf32>
}

// -----

// CHECK: hloom.arena_bytes = 4096 :
// CHECK: llvm.func @hloom_a_reversal_is_not_in_place(
// CHECK-NOT: hloom.aliased
// CHECK: llvm.return
func.func @a_reversal_is_not_in_place(%x: tensor<1024xf32>) -> tensor<1024xf32> {
  %a = stablehlo.negate %x : tensor<1024xf32>
  %y = stablehlo.reverse %a, dims = [0] : tensor<1024xf32>
  return %y : tensor<1024xf32>
}

// -----

// CHECK-LABEL: llvm.func @hloom_returned_twice(
// CHECK: "hloom.launch"(%{{[^,]+}}, %[[Y:[0-9]+]], %arg1)
// CHECK: "hloom.copy"(%{{[^,]+}}, %[[Y]], %arg1) {bytes = 4096
func.func @returned_twice(%x: tensor<1024xf32>) -> (tensor<1024xf32>, tensor<1024xf32>) {
  %y = stablehlo.negate %x : tensor<1024xf32>
  return %y, %y : tensor<1024xf32>, tensor<1024xf32>
}

// -----

// CHECK-LABEL: llvm.func @hloom_an_argument_is_copied_before_an_update(
// CHECK: "hloom.copy"(%[[Y:[0-9]+]],
// CHECK: "hloom.launch"(%[[Y]],
func.func @an_argument_is_copied_before_an_update(%x: tensor<1024xf32>, %u: tensor<8xf32>, %i: tensor<i32>) -> tensor<1024xf32> {
  %y = stablehlo.dynamic_update_slice %x, %u, %i : (tensor<1024xf32>, tensor<8xf32>, tensor<i32>) -> tensor<1024xf32>
  return %y : tensor<1024xf32>
}

// -----

// CHECK-LABEL: llvm.func @hloom_a_temporary_is_updated_in_place(
// CHECK-NOT: hloom.copy
// CHECK: "hloom.launch"(%{{[^,]+}}, %[[Y:[0-9]+]], %arg1)
// CHECK-NOT: hloom.copy
// CHECK: "hloom.launch"(%[[Y]],
// CHECK-NOT: hloom.copy
// CHECK: llvm.return
func.func @a_temporary_is_updated_in_place(%x: tensor<1024xf32>, %u: tensor<8xf32>, %i: tensor<i32>) -> tensor<1024xf32> {
  %a = stablehlo.negate %x : tensor<1024xf32>
  %y = stablehlo.dynamic_update_slice %a, %u, %i : (tensor<1024xf32>, tensor<8xf32>, tensor<i32>) -> tensor<1024xf32>
  return %y : tensor<1024xf32>
}
