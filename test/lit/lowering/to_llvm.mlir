// RUN: hloom-opt --split-input-file --hloom-pipeline=threads=2 %s | FileCheck %s
// RUN: hloom-opt --split-input-file --hloom-pipeline=threads=1 %s | FileCheck %s --check-prefix=SERIAL

// SERIAL-NOT: llvm.mlir.addressof
// SERIAL: llvm.func @hloom_large_copy(
// SERIAL-NOT: llvm.mlir.addressof
// SERIAL: llvm.intr.memcpy

// CHECK-LABEL: llvm.func @hloom_large_kernel(
// CHECK-NOT: {{hloom.launch|scf\.|arith\.|vector\.}}
// CHECK: llvm.call @fusion_0.launch(
// CHECK-NOT: {{hloom.launch|scf\.|arith\.|vector\.|contract}}
// CHECK: llvm.mlir.addressof @fusion_0.0.task
func.func @large_kernel(%x: tensor<1000000xf32>) -> tensor<1000000xf32> {
  %y = stablehlo.multiply %x, %x : tensor<1000000xf32>
  return %y : tensor<1000000xf32>
}

// -----

// CHECK-LABEL: llvm.func @hloom_small_copy(
// CHECK-NOT: llvm.mlir.addressof
// CHECK: llvm.intr.memcpy
func.func @small_copy(%x: tensor<100xf32>) -> tensor<100xf32> {
  return %x : tensor<100xf32>
}

// -----

// CHECK-LABEL: llvm.func @hloom_large_copy(
// CHECK: llvm.mlir.addressof @hloom.copy_task
// CHECK: llvm.func internal @hloom.copy_task(
// CHECK: llvm.intr.memcpy
func.func @large_copy(%x: tensor<1000000xf32>) -> tensor<1000000xf32> {
  return %x : tensor<1000000xf32>
}
