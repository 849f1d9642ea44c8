// RUN: hloom-opt --hloom-normalize %s | FileCheck %s

// CHECK-LABEL: func.func @square(
// CHECK-SAME:    %[[X:[^:]+]]: tensor<2xf32>
// CHECK-NEXT:    %[[PRODUCT:.+]] = stablehlo.multiply %[[X]], %[[X]]
// CHECK-NEXT:    return %[[PRODUCT]]
func.func @square(%x: tensor<2xf32>) -> tensor<2xf32> {
  %0 = chlo.square %x : tensor<2xf32> -> tensor<2xf32>
  return %0 : tensor<2xf32>
}

// CHECK-LABEL: func.func @tensor_constants(
// CHECK-NEXT:    stablehlo.constant dense<[1, 2]> : tensor<2xi32>
// CHECK-NEXT:    %[[RE:.+]] = stablehlo.constant dense<1.000000e+00> : tensor<3xf32>
// CHECK-NEXT:    %[[IM:.+]] = stablehlo.constant dense<-2.000000e+00> : tensor<3xf32>
// CHECK-NEXT:    stablehlo.complex %[[RE]], %[[IM]]
// CHECK-NEXT:    return
func.func @tensor_constants() -> (tensor<2xi32>, tensor<3xcomplex<f32>>) {
  %0 = arith.constant dense<[1, 2]> : tensor<2xi32>
  %1 = arith.constant dense<(1.0, -2.0)> : tensor<3xcomplex<f32>>
  return %0, %1 : tensor<2xi32>, tensor<3xcomplex<f32>>
}
