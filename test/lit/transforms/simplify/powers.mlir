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
// CHECK-NEXT: %[[SQUARE:.+]] = stablehlo.multiply %[[X]], %[[X]] : tensor<1024xf32>
// CHECK-NEXT: %[[CUBE:.+]] = stablehlo.multiply %[[SQUARE]], %[[X]]
// CHECK-NEXT: %[[Y:.+]] = stablehlo.convert %[[CUBE]]
// CHECK-NEXT: return %[[Y]]
func.func @cube_as_products__narrow_in_f32(%x: tensor<1024xbf16>) -> tensor<1024xbf16> {
  %e = stablehlo.constant dense<3.0> : tensor<1024xbf16>
  %y = stablehlo.power %x, %e : tensor<1024xbf16>
  return %y : tensor<1024xbf16>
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

// CHECK-LABEL: func.func @half_power_as_root(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<0x7F800000> : tensor<4xf32>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.constant dense<0xFF800000> : tensor<4xf32>
// CHECK-NEXT: %[[V2:.+]] = stablehlo.compare EQ, %arg0, %[[V1]]
// CHECK-NEXT: %[[V3:.+]] = stablehlo.constant dense<0.000000e+00> : tensor<4xf32>
// CHECK-NEXT: %[[V4:.+]] = stablehlo.add %arg0, %[[V3]]
// CHECK-NEXT: %[[V5:.+]] = stablehlo.select %[[V2]], %[[V0]], %[[V4]]
// CHECK-NEXT: %[[V6:.+]] = stablehlo.sqrt %[[V5]]
// CHECK-NEXT: return %[[V6]]
func.func @half_power_as_root(%arg0: tensor<4xf32>) -> tensor<4xf32> {
  %cst = stablehlo.constant dense<5.000000e-01> : tensor<4xf32>
  %0 = stablehlo.power %arg0, %cst : tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: func.func @half_power_as_root__f64(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<0x7FF0000000000000> : tensor<4xf64>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.constant dense<0xFFF0000000000000> : tensor<4xf64>
// CHECK-NEXT: %[[V2:.+]] = stablehlo.compare EQ, %arg0, %[[V1]]
// CHECK-NEXT: %[[V3:.+]] = stablehlo.constant dense<0.000000e+00> : tensor<4xf64>
// CHECK-NEXT: %[[V4:.+]] = stablehlo.add %arg0, %[[V3]]
// CHECK-NEXT: %[[V5:.+]] = stablehlo.select %[[V2]], %[[V0]], %[[V4]]
// CHECK-NEXT: %[[V6:.+]] = stablehlo.sqrt %[[V5]]
// CHECK-NEXT: return %[[V6]]
func.func @half_power_as_root__f64(%arg0: tensor<4xf64>) -> tensor<4xf64> {
  %cst = stablehlo.constant dense<5.000000e-01> : tensor<4xf64>
  %0 = stablehlo.power %arg0, %cst : tensor<4xf64>
  return %0 : tensor<4xf64>
}

// CHECK-LABEL: func.func @half_power_as_root__bf16(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<0x7F80> : tensor<1024xbf16>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.constant dense<0xFF80> : tensor<1024xbf16>
// CHECK-NEXT: %[[V2:.+]] = stablehlo.compare EQ, %arg0, %[[V1]]
// CHECK-NEXT: %[[V3:.+]] = stablehlo.constant dense<0.000000e+00> : tensor<1024xbf16>
// CHECK-NEXT: %[[V4:.+]] = stablehlo.add %arg0, %[[V3]]
// CHECK-NEXT: %[[V5:.+]] = stablehlo.select %[[V2]], %[[V0]], %[[V4]]
// CHECK-NEXT: %[[V6:.+]] = stablehlo.sqrt %[[V5]]
// CHECK-NEXT: return %[[V6]]
func.func @half_power_as_root__bf16(%arg0: tensor<1024xbf16>) -> tensor<1024xbf16> {
  %cst = stablehlo.constant dense<5.000000e-01> : tensor<1024xbf16>
  %0 = stablehlo.power %arg0, %cst : tensor<1024xbf16>
  return %0 : tensor<1024xbf16>
}

// CHECK-LABEL: func.func @half_power_as_root__negative(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<0x7F800000> : tensor<4xf32>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.constant dense<0xFF800000> : tensor<4xf32>
// CHECK-NEXT: %[[V2:.+]] = stablehlo.compare EQ, %arg0, %[[V1]]
// CHECK-NEXT: %[[V3:.+]] = stablehlo.constant dense<0.000000e+00> : tensor<4xf32>
// CHECK-NEXT: %[[V4:.+]] = stablehlo.add %arg0, %[[V3]]
// CHECK-NEXT: %[[V5:.+]] = stablehlo.select %[[V2]], %[[V0]], %[[V4]]
// CHECK-NEXT: %[[V6:.+]] = stablehlo.rsqrt %[[V5]]
// CHECK-NEXT: return %[[V6]]
func.func @half_power_as_root__negative(%arg0: tensor<4xf32>) -> tensor<4xf32> {
  %cst = stablehlo.constant dense<-5.000000e-01> : tensor<4xf32>
  %0 = stablehlo.power %arg0, %cst : tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: func.func @half_power_as_root__negative_f16(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<0x7C00> : tensor<1024xf16>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.constant dense<0xFC00> : tensor<1024xf16>
// CHECK-NEXT: %[[V2:.+]] = stablehlo.compare EQ, %arg0, %[[V1]]
// CHECK-NEXT: %[[V3:.+]] = stablehlo.constant dense<0.000000e+00> : tensor<1024xf16>
// CHECK-NEXT: %[[V4:.+]] = stablehlo.add %arg0, %[[V3]]
// CHECK-NEXT: %[[V5:.+]] = stablehlo.select %[[V2]], %[[V0]], %[[V4]]
// CHECK-NEXT: %[[V6:.+]] = stablehlo.rsqrt %[[V5]]
// CHECK-NEXT: return %[[V6]]
func.func @half_power_as_root__negative_f16(%arg0: tensor<1024xf16>) -> tensor<1024xf16> {
  %cst = stablehlo.constant dense<-5.000000e-01> : tensor<1024xf16>
  %0 = stablehlo.power %arg0, %cst : tensor<1024xf16>
  return %0 : tensor<1024xf16>
}

// CHECK-LABEL: func.func @half_power_as_root__negative_f64(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<0x7FF0000000000000> : tensor<4xf64>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.constant dense<0xFFF0000000000000> : tensor<4xf64>
// CHECK-NEXT: %[[V2:.+]] = stablehlo.compare EQ, %arg0, %[[V1]]
// CHECK-NEXT: %[[V3:.+]] = stablehlo.constant dense<0.000000e+00> : tensor<4xf64>
// CHECK-NEXT: %[[V4:.+]] = stablehlo.add %arg0, %[[V3]]
// CHECK-NEXT: %[[V5:.+]] = stablehlo.select %[[V2]], %[[V0]], %[[V4]]
// CHECK-NEXT: %[[V6:.+]] = stablehlo.rsqrt %[[V5]]
// CHECK-NEXT: return %[[V6]]
func.func @half_power_as_root__negative_f64(%arg0: tensor<4xf64>) -> tensor<4xf64> {
  %cst = stablehlo.constant dense<-5.000000e-01> : tensor<4xf64>
  %0 = stablehlo.power %arg0, %cst : tensor<4xf64>
  return %0 : tensor<4xf64>
}

// CHECK-LABEL: func.func @half_power_as_root__not_for_a_quarter(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<2.500000e-01> : tensor<4xf32>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.power %arg0, %[[V0]]
// CHECK-NEXT: return %[[V1]]
func.func @half_power_as_root__not_for_a_quarter(%arg0: tensor<4xf32>) -> tensor<4xf32> {
  %cst = stablehlo.constant dense<2.500000e-01> : tensor<4xf32>
  %0 = stablehlo.power %arg0, %cst : tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: func.func @half_power_as_root__not_without_infinity(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<5.000000e-01> : tensor<4xf8E4M3FN>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.power %arg0, %[[V0]]
// CHECK-NEXT: return %[[V1]]
func.func @half_power_as_root__not_without_infinity(%arg0: tensor<4xf8E4M3FN>) -> tensor<4xf8E4M3FN> {
  %cst = stablehlo.constant dense<5.000000e-01> : tensor<4xf8E4M3FN>
  %0 = stablehlo.power %arg0, %cst : tensor<4xf8E4M3FN>
  return %0 : tensor<4xf8E4M3FN>
}

// CHECK-LABEL: func.func @power_as_square_of_power(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.multiply %arg0, %arg0
// CHECK-NEXT: %[[V1:.+]] = stablehlo.multiply %[[V0]], %[[V0]]
// CHECK-NEXT: return %[[V1]]
func.func @power_as_square_of_power(%arg0: tensor<4xf32>) -> tensor<4xf32> {
  %cst = stablehlo.constant dense<4.000000e+00> : tensor<4xf32>
  %0 = stablehlo.power %arg0, %cst : tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: func.func @power_as_square_of_power__f64(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.multiply %arg0, %arg0
// CHECK-NEXT: %[[V1:.+]] = stablehlo.multiply %[[V0]], %[[V0]]
// CHECK-NEXT: return %[[V1]]
func.func @power_as_square_of_power__f64(%arg0: tensor<4xf64>) -> tensor<4xf64> {
  %cst = stablehlo.constant dense<4.000000e+00> : tensor<4xf64>
  %0 = stablehlo.power %arg0, %cst : tensor<4xf64>
  return %0 : tensor<4xf64>
}

// CHECK-LABEL: func.func @power_as_square_of_power__f16(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.convert %arg0 : (tensor<1024xf16>) -> tensor<1024xf32>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.multiply %[[V0]], %[[V0]]
// CHECK-NEXT: %[[V2:.+]] = stablehlo.multiply %[[V1]], %[[V1]]
// CHECK-NEXT: %[[V3:.+]] = stablehlo.convert %[[V2]] : (tensor<1024xf32>) -> tensor<1024xf16>
// CHECK-NEXT: return %[[V3]]
func.func @power_as_square_of_power__f16(%arg0: tensor<1024xf16>) -> tensor<1024xf16> {
  %cst = stablehlo.constant dense<4.000000e+00> : tensor<1024xf16>
  %0 = stablehlo.power %arg0, %cst : tensor<1024xf16>
  return %0 : tensor<1024xf16>
}

// CHECK-LABEL: func.func @power_as_square_of_power__negative(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<1.000000e+00> : tensor<4xf32>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.divide %[[V0]], %arg0
// CHECK-NEXT: %[[V2:.+]] = stablehlo.multiply %[[V1]], %[[V1]]
// CHECK-NEXT: return %[[V2]]
func.func @power_as_square_of_power__negative(%arg0: tensor<4xf32>) -> tensor<4xf32> {
  %cst = stablehlo.constant dense<-2.000000e+00> : tensor<4xf32>
  %0 = stablehlo.power %arg0, %cst : tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: func.func @power_as_square_of_power__negative_f64(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<1.000000e+00> : tensor<4xf64>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.divide %[[V0]], %arg0
// CHECK-NEXT: %[[V2:.+]] = stablehlo.multiply %[[V1]], %[[V1]]
// CHECK-NEXT: return %[[V2]]
func.func @power_as_square_of_power__negative_f64(%arg0: tensor<4xf64>) -> tensor<4xf64> {
  %cst = stablehlo.constant dense<-2.000000e+00> : tensor<4xf64>
  %0 = stablehlo.power %arg0, %cst : tensor<4xf64>
  return %0 : tensor<4xf64>
}

// CHECK-LABEL: func.func @power_as_square_of_power__negative_bf16(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.convert %arg0 : (tensor<1024xbf16>) -> tensor<1024xf32>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.constant dense<1.000000e+00> : tensor<1024xf32>
// CHECK-NEXT: %[[V2:.+]] = stablehlo.divide %[[V1]], %[[V0]]
// CHECK-NEXT: %[[V3:.+]] = stablehlo.multiply %[[V2]], %[[V2]]
// CHECK-NEXT: %[[V4:.+]] = stablehlo.convert %[[V3]] : (tensor<1024xf32>) -> tensor<1024xbf16>
// CHECK-NEXT: return %[[V4]]
func.func @power_as_square_of_power__negative_bf16(%arg0: tensor<1024xbf16>) -> tensor<1024xbf16> {
  %cst = stablehlo.constant dense<-2.000000e+00> : tensor<1024xbf16>
  %0 = stablehlo.power %arg0, %cst : tensor<1024xbf16>
  return %0 : tensor<1024xbf16>
}

// CHECK-LABEL: func.func @power_as_square_of_power__not_for_eight(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<8.000000e+00> : tensor<4xf64>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.power %arg0, %[[V0]]
// CHECK-NEXT: return %[[V1]]
func.func @power_as_square_of_power__not_for_eight(%arg0: tensor<4xf64>) -> tensor<4xf64> {
  %cst = stablehlo.constant dense<8.000000e+00> : tensor<4xf64>
  %0 = stablehlo.power %arg0, %cst : tensor<4xf64>
  return %0 : tensor<4xf64>
}

// CHECK-LABEL: func.func @power_as_wider_products(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.convert %arg0 : (tensor<4xf32>) -> tensor<4xf64>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.multiply %[[V0]], %[[V0]]
// CHECK-NEXT: %[[V2:.+]] = stablehlo.multiply %[[V1]], %[[V1]]
// CHECK-NEXT: %[[V3:.+]] = stablehlo.multiply %[[V2]], %[[V0]]
// CHECK-NEXT: %[[V4:.+]] = stablehlo.convert %[[V3]] : (tensor<4xf64>) -> tensor<4xf32>
// CHECK-NEXT: return %[[V4]]
func.func @power_as_wider_products(%arg0: tensor<4xf32>) -> tensor<4xf32> {
  %cst = stablehlo.constant dense<5.000000e+00> : tensor<4xf32>
  %0 = stablehlo.power %arg0, %cst : tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: func.func @power_as_wider_products__f16(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.convert %arg0 : (tensor<1024xf16>) -> tensor<1024xf32>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.multiply %[[V0]], %[[V0]]
// CHECK-NEXT: %[[V2:.+]] = stablehlo.multiply %[[V1]], %[[V1]]
// CHECK-NEXT: %[[V3:.+]] = stablehlo.multiply %[[V2]], %[[V0]]
// CHECK-NEXT: %[[V4:.+]] = stablehlo.convert %[[V3]] : (tensor<1024xf32>) -> tensor<1024xf16>
// CHECK-NEXT: return %[[V4]]
func.func @power_as_wider_products__f16(%arg0: tensor<1024xf16>) -> tensor<1024xf16> {
  %cst = stablehlo.constant dense<5.000000e+00> : tensor<1024xf16>
  %0 = stablehlo.power %arg0, %cst : tensor<1024xf16>
  return %0 : tensor<1024xf16>
}

// CHECK-LABEL: func.func @power_as_wider_products__negative(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.convert %arg0 : (tensor<4xf32>) -> tensor<4xf64>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.constant dense<1.000000e+00> : tensor<4xf64>
// CHECK-NEXT: %[[V2:.+]] = stablehlo.divide %[[V1]], %[[V0]]
// CHECK-NEXT: %[[V3:.+]] = stablehlo.multiply %[[V2]], %[[V2]]
// CHECK-NEXT: %[[V4:.+]] = stablehlo.multiply %[[V3]], %[[V2]]
// CHECK-NEXT: %[[V5:.+]] = stablehlo.multiply %[[V4]], %[[V4]]
// CHECK-NEXT: %[[V6:.+]] = stablehlo.multiply %[[V5]], %[[V2]]
// CHECK-NEXT: %[[V7:.+]] = stablehlo.convert %[[V6]] : (tensor<4xf64>) -> tensor<4xf32>
// CHECK-NEXT: return %[[V7]]
func.func @power_as_wider_products__negative(%arg0: tensor<4xf32>) -> tensor<4xf32> {
  %cst = stablehlo.constant dense<-7.000000e+00> : tensor<4xf32>
  %0 = stablehlo.power %arg0, %cst : tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: func.func @power_as_wider_products__negative_bf16(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.convert %arg0 : (tensor<1024xbf16>) -> tensor<1024xf32>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.constant dense<1.000000e+00> : tensor<1024xf32>
// CHECK-NEXT: %[[V2:.+]] = stablehlo.divide %[[V1]], %[[V0]]
// CHECK-NEXT: %[[V3:.+]] = stablehlo.multiply %[[V2]], %[[V2]]
// CHECK-NEXT: %[[V4:.+]] = stablehlo.multiply %[[V3]], %[[V2]]
// CHECK-NEXT: %[[V5:.+]] = stablehlo.multiply %[[V4]], %[[V4]]
// CHECK-NEXT: %[[V6:.+]] = stablehlo.multiply %[[V5]], %[[V2]]
// CHECK-NEXT: %[[V7:.+]] = stablehlo.convert %[[V6]] : (tensor<1024xf32>) -> tensor<1024xbf16>
// CHECK-NEXT: return %[[V7]]
func.func @power_as_wider_products__negative_bf16(%arg0: tensor<1024xbf16>) -> tensor<1024xbf16> {
  %cst = stablehlo.constant dense<-7.000000e+00> : tensor<1024xbf16>
  %0 = stablehlo.power %arg0, %cst : tensor<1024xbf16>
  return %0 : tensor<1024xbf16>
}

// CHECK-LABEL: func.func @power_as_wider_products__half(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<0x7F800000> : tensor<4xf32>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.constant dense<0xFF800000> : tensor<4xf32>
// CHECK-NEXT: %[[V2:.+]] = stablehlo.compare EQ, %arg0, %[[V1]]
// CHECK-NEXT: %[[V3:.+]] = stablehlo.constant dense<0.000000e+00> : tensor<4xf32>
// CHECK-NEXT: %[[V4:.+]] = stablehlo.add %arg0, %[[V3]]
// CHECK-NEXT: %[[V5:.+]] = stablehlo.select %[[V2]], %[[V0]], %[[V4]]
// CHECK-NEXT: %[[V6:.+]] = stablehlo.convert %[[V5]] : (tensor<4xf32>) -> tensor<4xf64>
// CHECK-NEXT: %[[V7:.+]] = stablehlo.sqrt %[[V6]]
// CHECK-NEXT: %[[V8:.+]] = stablehlo.multiply %[[V6]], %[[V7]]
// CHECK-NEXT: %[[V9:.+]] = stablehlo.convert %[[V8]] : (tensor<4xf64>) -> tensor<4xf32>
// CHECK-NEXT: return %[[V9]]
func.func @power_as_wider_products__half(%arg0: tensor<4xf32>) -> tensor<4xf32> {
  %cst = stablehlo.constant dense<1.500000e+00> : tensor<4xf32>
  %0 = stablehlo.power %arg0, %cst : tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: func.func @power_as_wider_products__half_f16(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<0x7C00> : tensor<1024xf16>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.constant dense<0xFC00> : tensor<1024xf16>
// CHECK-NEXT: %[[V2:.+]] = stablehlo.compare EQ, %arg0, %[[V1]]
// CHECK-NEXT: %[[V3:.+]] = stablehlo.constant dense<0.000000e+00> : tensor<1024xf16>
// CHECK-NEXT: %[[V4:.+]] = stablehlo.add %arg0, %[[V3]]
// CHECK-NEXT: %[[V5:.+]] = stablehlo.select %[[V2]], %[[V0]], %[[V4]]
// CHECK-NEXT: %[[V6:.+]] = stablehlo.convert %[[V5]] : (tensor<1024xf16>) -> tensor<1024xf32>
// CHECK-NEXT: %[[V7:.+]] = stablehlo.sqrt %[[V6]]
// CHECK-NEXT: %[[V8:.+]] = stablehlo.multiply %[[V6]], %[[V7]]
// CHECK-NEXT: %[[V9:.+]] = stablehlo.convert %[[V8]] : (tensor<1024xf32>) -> tensor<1024xf16>
// CHECK-NEXT: return %[[V9]]
func.func @power_as_wider_products__half_f16(%arg0: tensor<1024xf16>) -> tensor<1024xf16> {
  %cst = stablehlo.constant dense<1.500000e+00> : tensor<1024xf16>
  %0 = stablehlo.power %arg0, %cst : tensor<1024xf16>
  return %0 : tensor<1024xf16>
}

// CHECK-LABEL: func.func @power_as_wider_products__negative_half(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<0x7F800000> : tensor<4xf32>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.constant dense<0xFF800000> : tensor<4xf32>
// CHECK-NEXT: %[[V2:.+]] = stablehlo.compare EQ, %arg0, %[[V1]]
// CHECK-NEXT: %[[V3:.+]] = stablehlo.constant dense<0.000000e+00> : tensor<4xf32>
// CHECK-NEXT: %[[V4:.+]] = stablehlo.add %arg0, %[[V3]]
// CHECK-NEXT: %[[V5:.+]] = stablehlo.select %[[V2]], %[[V0]], %[[V4]]
// CHECK-NEXT: %[[V6:.+]] = stablehlo.convert %[[V5]] : (tensor<4xf32>) -> tensor<4xf64>
// CHECK-NEXT: %[[V7:.+]] = stablehlo.constant dense<1.000000e+00> : tensor<4xf64>
// CHECK-NEXT: %[[V8:.+]] = stablehlo.divide %[[V7]], %[[V6]]
// CHECK-NEXT: %[[V9:.+]] = stablehlo.multiply %[[V8]], %[[V8]]
// CHECK-NEXT: %[[V10:.+]] = stablehlo.sqrt %[[V8]]
// CHECK-NEXT: %[[V11:.+]] = stablehlo.multiply %[[V9]], %[[V10]]
// CHECK-NEXT: %[[V12:.+]] = stablehlo.convert %[[V11]] : (tensor<4xf64>) -> tensor<4xf32>
// CHECK-NEXT: return %[[V12]]
func.func @power_as_wider_products__negative_half(%arg0: tensor<4xf32>) -> tensor<4xf32> {
  %cst = stablehlo.constant dense<-2.500000e+00> : tensor<4xf32>
  %0 = stablehlo.power %arg0, %cst : tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: func.func @power_as_wider_products__negative_half_bf16(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<0x7F80> : tensor<1024xbf16>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.constant dense<0xFF80> : tensor<1024xbf16>
// CHECK-NEXT: %[[V2:.+]] = stablehlo.compare EQ, %arg0, %[[V1]]
// CHECK-NEXT: %[[V3:.+]] = stablehlo.constant dense<0.000000e+00> : tensor<1024xbf16>
// CHECK-NEXT: %[[V4:.+]] = stablehlo.add %arg0, %[[V3]]
// CHECK-NEXT: %[[V5:.+]] = stablehlo.select %[[V2]], %[[V0]], %[[V4]]
// CHECK-NEXT: %[[V6:.+]] = stablehlo.convert %[[V5]] : (tensor<1024xbf16>) -> tensor<1024xf32>
// CHECK-NEXT: %[[V7:.+]] = stablehlo.constant dense<1.000000e+00> : tensor<1024xf32>
// CHECK-NEXT: %[[V8:.+]] = stablehlo.divide %[[V7]], %[[V6]]
// CHECK-NEXT: %[[V9:.+]] = stablehlo.multiply %[[V8]], %[[V8]]
// CHECK-NEXT: %[[V10:.+]] = stablehlo.sqrt %[[V8]]
// CHECK-NEXT: %[[V11:.+]] = stablehlo.multiply %[[V9]], %[[V10]]
// CHECK-NEXT: %[[V12:.+]] = stablehlo.convert %[[V11]] : (tensor<1024xf32>) -> tensor<1024xbf16>
// CHECK-NEXT: return %[[V12]]
func.func @power_as_wider_products__negative_half_bf16(%arg0: tensor<1024xbf16>) -> tensor<1024xbf16> {
  %cst = stablehlo.constant dense<-2.500000e+00> : tensor<1024xbf16>
  %0 = stablehlo.power %arg0, %cst : tensor<1024xbf16>
  return %0 : tensor<1024xbf16>
}

// CHECK-LABEL: func.func @power_as_wider_products__not_for_f64(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<5.000000e+00> : tensor<4xf64>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.power %arg0, %[[V0]]
// CHECK-NEXT: return %[[V1]]
func.func @power_as_wider_products__not_for_f64(%arg0: tensor<4xf64>) -> tensor<4xf64> {
  %cst = stablehlo.constant dense<5.000000e+00> : tensor<4xf64>
  %0 = stablehlo.power %arg0, %cst : tensor<4xf64>
  return %0 : tensor<4xf64>
}

// CHECK-LABEL: func.func @power_as_wider_products__not_for_large_exponent(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<6.500000e+01> : tensor<4xf32>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.power %arg0, %[[V0]]
// CHECK-NEXT: return %[[V1]]
func.func @power_as_wider_products__not_for_large_exponent(%arg0: tensor<4xf32>) -> tensor<4xf32> {
  %cst = stablehlo.constant dense<6.500000e+01> : tensor<4xf32>
  %0 = stablehlo.power %arg0, %cst : tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: func.func @power_as_wider_products__not_for_a_quarter(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<2.250000e+00> : tensor<4xf32>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.power %arg0, %[[V0]]
// CHECK-NEXT: return %[[V1]]
func.func @power_as_wider_products__not_for_a_quarter(%arg0: tensor<4xf32>) -> tensor<4xf32> {
  %cst = stablehlo.constant dense<2.250000e+00> : tensor<4xf32>
  %0 = stablehlo.power %arg0, %cst : tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: func.func @integer_power_as_products(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.multiply %arg0, %arg0
// CHECK-NEXT: %[[V1:.+]] = stablehlo.multiply %[[V0]], %[[V0]]
// CHECK-NEXT: %[[V2:.+]] = stablehlo.multiply %[[V1]], %arg0
// CHECK-NEXT: %[[V3:.+]] = stablehlo.multiply %[[V2]], %[[V2]]
// CHECK-NEXT: %[[V4:.+]] = stablehlo.multiply %[[V3]], %arg0
// CHECK-NEXT: return %[[V4]]
func.func @integer_power_as_products(%arg0: tensor<4xi8>) -> tensor<4xi8> {
  %c = stablehlo.constant dense<11> : tensor<4xi8>
  %0 = stablehlo.power %arg0, %c : tensor<4xi8>
  return %0 : tensor<4xi8>
}

// CHECK-LABEL: func.func @integer_power_as_products__ui32(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.multiply %arg0, %arg0
// CHECK-NEXT: %[[V1:.+]] = stablehlo.multiply %[[V0]], %[[V0]]
// CHECK-NEXT: %[[V2:.+]] = stablehlo.multiply %[[V1]], %arg0
// CHECK-NEXT: %[[V3:.+]] = stablehlo.multiply %[[V2]], %[[V2]]
// CHECK-NEXT: %[[V4:.+]] = stablehlo.multiply %[[V3]], %arg0
// CHECK-NEXT: return %[[V4]]
func.func @integer_power_as_products__ui32(%arg0: tensor<4xui32>) -> tensor<4xui32> {
  %c = stablehlo.constant dense<11> : tensor<4xui32>
  %0 = stablehlo.power %arg0, %c : tensor<4xui32>
  return %0 : tensor<4xui32>
}

// CHECK-LABEL: func.func @integer_power_as_products__not_for_negative_exponent(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<-4> : tensor<4xi8>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.power %arg0, %[[V0]]
// CHECK-NEXT: return %[[V1]]
func.func @integer_power_as_products__not_for_negative_exponent(%arg0: tensor<4xi8>) -> tensor<4xi8> {
  %c = stablehlo.constant dense<-4> : tensor<4xi8>
  %0 = stablehlo.power %arg0, %c : tensor<4xi8>
  return %0 : tensor<4xi8>
}

// CHECK-LABEL: func.func @integer_power_as_products__not_for_large_exponent(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<65> : tensor<4xi8>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.power %arg0, %[[V0]]
// CHECK-NEXT: return %[[V1]]
func.func @integer_power_as_products__not_for_large_exponent(%arg0: tensor<4xi8>) -> tensor<4xi8> {
  %c = stablehlo.constant dense<65> : tensor<4xi8>
  %0 = stablehlo.power %arg0, %c : tensor<4xi8>
  return %0 : tensor<4xi8>
}

// CHECK-LABEL: func.func @power_of_one(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<1.000000e+00> : tensor<4xf32>
// CHECK-NEXT: return %[[V0]]
func.func @power_of_one(%arg0: tensor<4xf32>) -> tensor<4xf32> {
  %cst = stablehlo.constant dense<1.000000e+00> : tensor<4xf32>
  %0 = stablehlo.power %cst, %arg0 : tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: func.func @power_of_one__i8(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<1> : tensor<4xi8>
// CHECK-NEXT: return %[[V0]]
func.func @power_of_one__i8(%arg0: tensor<4xi8>) -> tensor<4xi8> {
  %c = stablehlo.constant dense<1> : tensor<4xi8>
  %0 = stablehlo.power %c, %arg0 : tensor<4xi8>
  return %0 : tensor<4xi8>
}

// CHECK-LABEL: func.func @power_of_one__not_for_minus_one(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<-1.000000e+00> : tensor<4xf32>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.power %[[V0]], %arg0
// CHECK-NEXT: return %[[V1]]
func.func @power_of_one__not_for_minus_one(%arg0: tensor<4xf32>) -> tensor<4xf32> {
  %cst = stablehlo.constant dense<-1.000000e+00> : tensor<4xf32>
  %0 = stablehlo.power %cst, %arg0 : tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: func.func @power_of_two_as_shift(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<1> : tensor<4xi8>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.shift_left %[[V0]], %arg0
// CHECK-NEXT: return %[[V1]]
func.func @power_of_two_as_shift(%arg0: tensor<4xi8>) -> tensor<4xi8> {
  %c = stablehlo.constant dense<2> : tensor<4xi8>
  %0 = stablehlo.power %c, %arg0 : tensor<4xi8>
  return %0 : tensor<4xi8>
}

// CHECK-LABEL: func.func @power_of_two_as_shift__ui8(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<1> : tensor<4xui8>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.shift_left %[[V0]], %arg0
// CHECK-NEXT: return %[[V1]]
func.func @power_of_two_as_shift__ui8(%arg0: tensor<4xui8>) -> tensor<4xui8> {
  %c = stablehlo.constant dense<2> : tensor<4xui8>
  %0 = stablehlo.power %c, %arg0 : tensor<4xui8>
  return %0 : tensor<4xui8>
}

// CHECK-LABEL: func.func @power_of_two_as_shift__i64(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<1> : tensor<4xi64>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.shift_left %[[V0]], %arg0
// CHECK-NEXT: return %[[V1]]
func.func @power_of_two_as_shift__i64(%arg0: tensor<4xi64>) -> tensor<4xi64> {
  %c = stablehlo.constant dense<2> : tensor<4xi64>
  %0 = stablehlo.power %c, %arg0 : tensor<4xi64>
  return %0 : tensor<4xi64>
}

// CHECK-LABEL: func.func @power_of_two_as_shift__not_for_floats(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<2.000000e+00> : tensor<4xf32>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.power %[[V0]], %arg0
// CHECK-NEXT: return %[[V1]]
func.func @power_of_two_as_shift__not_for_floats(%arg0: tensor<4xf32>) -> tensor<4xf32> {
  %cst = stablehlo.constant dense<2.000000e+00> : tensor<4xf32>
  %0 = stablehlo.power %cst, %arg0 : tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: func.func @zeroth_power_as_one__not_complex(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<(0.000000e+00,0.000000e+00)> : tensor<2xcomplex<f32>>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.power %arg0, %[[V0]]
// CHECK-NEXT: return %[[V1]]
func.func @zeroth_power_as_one__not_complex(%x: tensor<2xcomplex<f32>>) -> tensor<2xcomplex<f32>> {
  %e = stablehlo.constant dense<(0.0, 0.0)> : tensor<2xcomplex<f32>>
  %y = stablehlo.power %x, %e : tensor<2xcomplex<f32>>
  return %y : tensor<2xcomplex<f32>>
}

// CHECK-LABEL: func.func @first_power_as_base__not_complex(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<(1.000000e+00,0.000000e+00)> : tensor<2xcomplex<f32>>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.power %arg0, %[[V0]]
// CHECK-NEXT: return %[[V1]]
func.func @first_power_as_base__not_complex(%x: tensor<2xcomplex<f32>>) -> tensor<2xcomplex<f32>> {
  %e = stablehlo.constant dense<(1.0, 0.0)> : tensor<2xcomplex<f32>>
  %y = stablehlo.power %x, %e : tensor<2xcomplex<f32>>
  return %y : tensor<2xcomplex<f32>>
}

// CHECK-LABEL: func.func @inverse_power_as_division__not_complex(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<(-1.000000e+00,0.000000e+00)> : tensor<2xcomplex<f32>>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.power %arg0, %[[V0]]
// CHECK-NEXT: return %[[V1]]
func.func @inverse_power_as_division__not_complex(%x: tensor<2xcomplex<f32>>) -> tensor<2xcomplex<f32>> {
  %e = stablehlo.constant dense<(-1.0, 0.0)> : tensor<2xcomplex<f32>>
  %y = stablehlo.power %x, %e : tensor<2xcomplex<f32>>
  return %y : tensor<2xcomplex<f32>>
}

// CHECK-LABEL: func.func @square_as_product__not_without_a_zero(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<2.000000e+00> : tensor<2xf8E8M0FNU>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.power %arg0, %[[V0]]
// CHECK-NEXT: return %[[V1]]
func.func @square_as_product__not_without_a_zero(%x: tensor<2xf8E8M0FNU>) -> tensor<2xf8E8M0FNU> {
  %e = stablehlo.constant dense<2.0> : tensor<2xf8E8M0FNU>
  %y = stablehlo.power %x, %e : tensor<2xf8E8M0FNU>
  return %y : tensor<2xf8E8M0FNU>
}
