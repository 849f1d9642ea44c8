// RUN: hloom-opt --hloom-fuse --hloom-outline --hloom-to-linalg %s | FileCheck %s

// A loop that covers only the start of a dimension must still give valid linalg.
// CHECK: affine_map<(d0, d1) -> (d0 mod 6, d1)>
func.func @main(%x: tensor<6x5xf32>) -> tensor<4x5xf32> {
  %y = stablehlo.slice %x [0:4, 0:5] : (tensor<6x5xf32>) -> tensor<4x5xf32>
  %z = stablehlo.negate %y : tensor<4x5xf32>
  return %z : tensor<4x5xf32>
}
