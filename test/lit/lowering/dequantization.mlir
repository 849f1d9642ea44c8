// RUN: hloom-opt --hloom-pipeline=target=avx2 --split-input-file %s | filecheck %s

// CHECK-LABEL: llvm.func internal @fusion_0.0
// CHECK:       llvm.lshr {{.*}} : vector<8xi32>
func.func @main(%w: tensor<8xui8>) -> tensor<8xf32> {
  %four = stablehlo.constant dense<4> : tensor<8xui8>
  %high = stablehlo.shift_right_logical %w, %four : tensor<8xui8>
  %y = stablehlo.convert %high : (tensor<8xui8>) -> tensor<8xf32>
  return %y : tensor<8xf32>
}

// -----

// Bytes that stay bytes take a quarter of the instructions.
// CHECK-LABEL: llvm.func internal @fusion_0.0
// CHECK:       llvm.lshr {{.*}} : vector<8xi8>
func.func @main(%w: tensor<8xui8>) -> tensor<8xui8> {
  %four = stablehlo.constant dense<4> : tensor<8xui8>
  %high = stablehlo.shift_right_logical %w, %four : tensor<8xui8>
  return %high : tensor<8xui8>
}

// -----

// CHECK-LABEL: llvm.func internal @fusion_0.0
// CHECK:       llvm.fpext {{.*}} : vector<8xf16> to vector<8xf32>
func.func @main(%x: tensor<8xf32>, %scale: tensor<f16>) -> tensor<8xf32> {
  %wide = stablehlo.convert %scale : (tensor<f16>) -> tensor<f32>
  %all = stablehlo.broadcast_in_dim %wide, dims = [] : (tensor<f32>) -> tensor<8xf32>
  %y = stablehlo.multiply %x, %all : tensor<8xf32>
  return %y : tensor<8xf32>
}
