// RUN: hloom-opt --hloom-pipeline=target=avx2 %s | FileCheck %s

// Two products of different sizes call one copy of their tile.
// CHECK:     llvm.func internal @hloom.microkernel.f32.4x24(
// CHECK-NOT: llvm.func internal @hloom.microkernel
// CHECK:     llvm.call @hloom.microkernel.f32.4x24(
// CHECK-NOT: llvm.func internal @hloom.microkernel
// CHECK:     llvm.call @hloom.microkernel.f32.4x24(
// CHECK-NOT: llvm.func internal @hloom.microkernel
func.func @main(%x: tensor<32x64xf32>, %w: tensor<64x96xf32>, %v: tensor<96x48xf32>)
    -> tensor<32x48xf32> {
  %y = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0]
    : (tensor<32x64xf32>, tensor<64x96xf32>) -> tensor<32x96xf32>
  %z = stablehlo.dot_general %y, %v, contracting_dims = [1] x [0]
    : (tensor<32x96xf32>, tensor<96x48xf32>) -> tensor<32x48xf32>
  return %z : tensor<32x48xf32>
}
