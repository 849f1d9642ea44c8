// RUN: hloom-opt --hloom-simplify %s | FileCheck %s

// CHECK-LABEL: func.func @zeroth_power_as_one(
// CHECK-NEXT: %[[ONE:.+]] = stablehlo.constant dense<1.0
// CHECK-NEXT: return %[[ONE]]
func.func @zeroth_power_as_one(%x: tensor<2xf32>) -> tensor<2xf32> {
  %e = stablehlo.constant dense<-0.0> : tensor<2xf32>
  %y = stablehlo.power %x, %e : tensor<2xf32>
  return %y : tensor<2xf32>
}

// CHECK-LABEL: func.func @first_power_as_base(
// CHECK-NEXT: return %arg0
func.func @first_power_as_base(%x: tensor<2xi32>) -> tensor<2xi32> {
  %e = stablehlo.constant dense<1> : tensor<2xi32>
  %y = stablehlo.power %x, %e : tensor<2xi32>
  return %y : tensor<2xi32>
}

// CHECK-LABEL: func.func @square_as_product(
// CHECK-NEXT: %[[Y:.+]] = stablehlo.multiply %arg0, %arg0
// CHECK-NEXT: return %[[Y]]
func.func @square_as_product(%x: tensor<2xf32>) -> tensor<2xf32> {
  %e = stablehlo.constant dense<2.0> : tensor<2xf32>
  %y = stablehlo.power %x, %e : tensor<2xf32>
  return %y : tensor<2xf32>
}

// CHECK-LABEL: func.func @cube_as_products(
// CHECK-NEXT: %[[SQUARE:.+]] = stablehlo.multiply %arg0, %arg0
// CHECK-NEXT: %[[CUBE:.+]] = stablehlo.multiply %[[SQUARE]], %arg0
// CHECK-NEXT: return %[[CUBE]]
func.func @cube_as_products(%x: tensor<2xf32>) -> tensor<2xf32> {
  %e = stablehlo.constant dense<3.0> : tensor<2xf32>
  %y = stablehlo.power %x, %e : tensor<2xf32>
  return %y : tensor<2xf32>
}

// CHECK-LABEL: func.func @cube_as_products__broadcast_exponent(
// CHECK-NEXT: %[[SQUARE:.+]] = stablehlo.multiply %arg0, %arg0
// CHECK-NEXT: %[[CUBE:.+]] = stablehlo.multiply %[[SQUARE]], %arg0
// CHECK-NEXT: return %[[CUBE]]
func.func @cube_as_products__broadcast_exponent(%x: tensor<2xf32>) -> tensor<2xf32> {
  %c = stablehlo.constant dense<3.0> : tensor<f32>
  %e = stablehlo.broadcast_in_dim %c, dims = [] : (tensor<f32>) -> tensor<2xf32>
  %y = stablehlo.power %x, %e : tensor<2xf32>
  return %y : tensor<2xf32>
}

// CHECK-LABEL: func.func @cube_as_products__narrow_in_f32(
// CHECK-NEXT: %[[X:.+]] = stablehlo.convert %arg0
// CHECK-NEXT: %[[SQUARE:.+]] = stablehlo.multiply %[[X]], %[[X]] : tensor<2xf32>
// CHECK-NEXT: %[[CUBE:.+]] = stablehlo.multiply %[[SQUARE]], %[[X]]
// CHECK-NEXT: %[[Y:.+]] = stablehlo.convert %[[CUBE]]
// CHECK-NEXT: return %[[Y]]
func.func @cube_as_products__narrow_in_f32(%x: tensor<2xbf16>) -> tensor<2xbf16> {
  %e = stablehlo.constant dense<3.0> : tensor<2xbf16>
  %y = stablehlo.power %x, %e : tensor<2xbf16>
  return %y : tensor<2xbf16>
}

// CHECK-LABEL: func.func @inverse_power_as_division(
// CHECK-NEXT: %[[ONE:.+]] = stablehlo.constant dense<1.0
// CHECK-NEXT: %[[Y:.+]] = stablehlo.divide %[[ONE]], %arg0
// CHECK-NEXT: return %[[Y]]
func.func @inverse_power_as_division(%x: tensor<2xf32>) -> tensor<2xf32> {
  %e = stablehlo.constant dense<-1.0> : tensor<2xf32>
  %y = stablehlo.power %x, %e : tensor<2xf32>
  return %y : tensor<2xf32>
}

// CHECK-LABEL: func.func @inverse_integer_power_as_select(
// CHECK-NEXT: %[[ABS:.+]] = stablehlo.abs %arg0
// CHECK-NEXT: %[[ONE:.+]] = stablehlo.constant dense<1>
// CHECK-NEXT: %[[UNIT:.+]] = stablehlo.compare EQ, %[[ABS]], %[[ONE]]
// CHECK-NEXT: %[[ZERO:.+]] = stablehlo.constant dense<0>
// CHECK-NEXT: %[[Y:.+]] = stablehlo.select %[[UNIT]], %arg0, %[[ZERO]]
// CHECK-NEXT: return %[[Y]]
func.func @inverse_integer_power_as_select(%x: tensor<2xi32>) -> tensor<2xi32> {
  %e = stablehlo.constant dense<-1> : tensor<2xi32>
  %y = stablehlo.power %x, %e : tensor<2xi32>
  return %y : tensor<2xi32>
}

// CHECK-LABEL: func.func @inverse_integer_power_as_select__not_unsigned(
// CHECK-NEXT: stablehlo.constant
// CHECK-NEXT: %[[Y:.+]] = stablehlo.power %arg0
// CHECK-NEXT: return %[[Y]]
func.func @inverse_integer_power_as_select__not_unsigned(%x: tensor<2xui8>) -> tensor<2xui8> {
  %e = stablehlo.constant dense<255> : tensor<2xui8>
  %y = stablehlo.power %x, %e : tensor<2xui8>
  return %y : tensor<2xui8>
}

// CHECK-LABEL: func.func @cube_as_products__not_splat(
// CHECK-NEXT: stablehlo.constant
// CHECK-NEXT: %[[Y:.+]] = stablehlo.power %arg0
// CHECK-NEXT: return %[[Y]]
func.func @cube_as_products__not_splat(%x: tensor<2xf32>) -> tensor<2xf32> {
  %e = stablehlo.constant dense<[3.0, 2.5]> : tensor<2xf32>
  %y = stablehlo.power %x, %e : tensor<2xf32>
  return %y : tensor<2xf32>
}

// CHECK-LABEL: func.func @cube_as_products__not_nearly_three(
// CHECK-NEXT: stablehlo.constant
// CHECK-NEXT: %[[Y:.+]] = stablehlo.power %arg0
// CHECK-NEXT: return %[[Y]]
func.func @cube_as_products__not_nearly_three(%x: tensor<2xf32>) -> tensor<2xf32> {
  %e = stablehlo.constant dense<3.000001> : tensor<2xf32>
  %y = stablehlo.power %x, %e : tensor<2xf32>
  return %y : tensor<2xf32>
}

// CHECK-LABEL: func.func @square_as_product__not_complex(
// CHECK-NEXT: stablehlo.constant
// CHECK-NEXT: %[[Y:.+]] = stablehlo.power %arg0
// CHECK-NEXT: return %[[Y]]
func.func @square_as_product__not_complex(%x: tensor<2xcomplex<f32>>) -> tensor<2xcomplex<f32>> {
  %e = stablehlo.constant dense<(2.0, 0.0)> : tensor<2xcomplex<f32>>
  %y = stablehlo.power %x, %e : tensor<2xcomplex<f32>>
  return %y : tensor<2xcomplex<f32>>
}
