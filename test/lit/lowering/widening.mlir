// RUN: hloom-opt --hloom-pipeline=target=avx2 --split-input-file %s | filecheck %s

// 13 lanes are two registers of 8 that overlap.
// CHECK-NOT: vector<13x
// CHECK: llvm.fmul {{.*}} vector<16xf32>
// CHECK-NOT: vector<13x
func.func @main(%arg0: tensor<13xf32>) -> (tensor<13xf32>) {
  %0 = stablehlo.multiply %arg0, %arg0 : tensor<13xf32>
  return %0 : tensor<13xf32>
}
