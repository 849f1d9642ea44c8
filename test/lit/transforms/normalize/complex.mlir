// RUN: hloom-opt --hloom-normalize %s | FileCheck %s

// CHECK-LABEL: func.func @only_computed_values_are_split(
// CHECK-SAME:    %[[Z:[^:]+]]: tensor<2xcomplex<f32>>
// CHECK-NEXT:    %[[RE:.+]] = stablehlo.real %[[Z]]
// CHECK-NEXT:    %[[IM:.+]] = stablehlo.imag %[[Z]]
// CHECK-NEXT:    %[[X:.+]] = stablehlo.reverse %[[RE]]
// CHECK-NEXT:    %[[Y:.+]] = stablehlo.reverse %[[IM]]
// CHECK-NEXT:    %[[W:.+]] = stablehlo.complex %[[X]], %[[Y]]
// CHECK-NEXT:    return %[[W]], %[[Z]]
func.func @only_computed_values_are_split(%z: tensor<2xcomplex<f32>>)
    -> (tensor<2xcomplex<f32>>, tensor<2xcomplex<f32>>) {
  %0 = stablehlo.reverse %z, dims = [0] : tensor<2xcomplex<f32>>
  return %0, %z : tensor<2xcomplex<f32>>, tensor<2xcomplex<f32>>
}
