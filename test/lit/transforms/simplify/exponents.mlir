// RUN: hloom-opt --hloom-simplify %s | FileCheck %s

// CHECK-LABEL: func.func @half_power_as_root(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<0x7F800000> : tensor<4xf32>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.constant dense<0xFF800000> : tensor<4xf32>
// CHECK-NEXT: %[[V2:.+]] = stablehlo.compare EQ, %arg0, %[[V1]]
// CHECK-NEXT: %[[V3:.+]] = stablehlo.select %[[V2]], %[[V0]], %arg0
// CHECK-NEXT: %[[V4:.+]] = stablehlo.sqrt %[[V3]]
// CHECK-NEXT: %[[V5:.+]] = stablehlo.abs %[[V4]]
// CHECK-NEXT: return %[[V5]]
func.func @half_power_as_root(%arg0: tensor<4xf32>) -> tensor<4xf32> {
  %cst = stablehlo.constant dense<5.000000e-01> : tensor<4xf32>
  %0 = stablehlo.power %arg0, %cst : tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: func.func @half_power_as_root__f64(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<0x7FF0000000000000> : tensor<4xf64>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.constant dense<0xFFF0000000000000> : tensor<4xf64>
// CHECK-NEXT: %[[V2:.+]] = stablehlo.compare EQ, %arg0, %[[V1]]
// CHECK-NEXT: %[[V3:.+]] = stablehlo.select %[[V2]], %[[V0]], %arg0
// CHECK-NEXT: %[[V4:.+]] = stablehlo.sqrt %[[V3]]
// CHECK-NEXT: %[[V5:.+]] = stablehlo.abs %[[V4]]
// CHECK-NEXT: return %[[V5]]
func.func @half_power_as_root__f64(%arg0: tensor<4xf64>) -> tensor<4xf64> {
  %cst = stablehlo.constant dense<5.000000e-01> : tensor<4xf64>
  %0 = stablehlo.power %arg0, %cst : tensor<4xf64>
  return %0 : tensor<4xf64>
}

// CHECK-LABEL: func.func @half_power_as_root__bf16(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<0x7F80> : tensor<4xbf16>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.constant dense<0xFF80> : tensor<4xbf16>
// CHECK-NEXT: %[[V2:.+]] = stablehlo.compare EQ, %arg0, %[[V1]]
// CHECK-NEXT: %[[V3:.+]] = stablehlo.select %[[V2]], %[[V0]], %arg0
// CHECK-NEXT: %[[V4:.+]] = stablehlo.sqrt %[[V3]]
// CHECK-NEXT: %[[V5:.+]] = stablehlo.abs %[[V4]]
// CHECK-NEXT: return %[[V5]]
func.func @half_power_as_root__bf16(%arg0: tensor<4xbf16>) -> tensor<4xbf16> {
  %cst = stablehlo.constant dense<5.000000e-01> : tensor<4xbf16>
  %0 = stablehlo.power %arg0, %cst : tensor<4xbf16>
  return %0 : tensor<4xbf16>
}

// CHECK-LABEL: func.func @half_power_as_root__negative(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<0x7F800000> : tensor<4xf32>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.constant dense<0xFF800000> : tensor<4xf32>
// CHECK-NEXT: %[[V2:.+]] = stablehlo.compare EQ, %arg0, %[[V1]]
// CHECK-NEXT: %[[V3:.+]] = stablehlo.select %[[V2]], %[[V0]], %arg0
// CHECK-NEXT: %[[V4:.+]] = stablehlo.rsqrt %[[V3]]
// CHECK-NEXT: %[[V5:.+]] = stablehlo.abs %[[V4]]
// CHECK-NEXT: return %[[V5]]
func.func @half_power_as_root__negative(%arg0: tensor<4xf32>) -> tensor<4xf32> {
  %cst = stablehlo.constant dense<-5.000000e-01> : tensor<4xf32>
  %0 = stablehlo.power %arg0, %cst : tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: func.func @half_power_as_root__negative_f16(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<0x7C00> : tensor<4xf16>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.constant dense<0xFC00> : tensor<4xf16>
// CHECK-NEXT: %[[V2:.+]] = stablehlo.compare EQ, %arg0, %[[V1]]
// CHECK-NEXT: %[[V3:.+]] = stablehlo.select %[[V2]], %[[V0]], %arg0
// CHECK-NEXT: %[[V4:.+]] = stablehlo.rsqrt %[[V3]]
// CHECK-NEXT: %[[V5:.+]] = stablehlo.abs %[[V4]]
// CHECK-NEXT: return %[[V5]]
func.func @half_power_as_root__negative_f16(%arg0: tensor<4xf16>) -> tensor<4xf16> {
  %cst = stablehlo.constant dense<-5.000000e-01> : tensor<4xf16>
  %0 = stablehlo.power %arg0, %cst : tensor<4xf16>
  return %0 : tensor<4xf16>
}

// CHECK-LABEL: func.func @half_power_as_root__negative_f64(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<0x7FF0000000000000> : tensor<4xf64>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.constant dense<0xFFF0000000000000> : tensor<4xf64>
// CHECK-NEXT: %[[V2:.+]] = stablehlo.compare EQ, %arg0, %[[V1]]
// CHECK-NEXT: %[[V3:.+]] = stablehlo.select %[[V2]], %[[V0]], %arg0
// CHECK-NEXT: %[[V4:.+]] = stablehlo.rsqrt %[[V3]]
// CHECK-NEXT: %[[V5:.+]] = stablehlo.abs %[[V4]]
// CHECK-NEXT: return %[[V5]]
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
// CHECK-NEXT: %[[V0:.+]] = stablehlo.convert %arg0 : (tensor<4xf16>) -> tensor<4xf32>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.multiply %[[V0]], %[[V0]]
// CHECK-NEXT: %[[V2:.+]] = stablehlo.multiply %[[V1]], %[[V1]]
// CHECK-NEXT: %[[V3:.+]] = stablehlo.convert %[[V2]] : (tensor<4xf32>) -> tensor<4xf16>
// CHECK-NEXT: return %[[V3]]
func.func @power_as_square_of_power__f16(%arg0: tensor<4xf16>) -> tensor<4xf16> {
  %cst = stablehlo.constant dense<4.000000e+00> : tensor<4xf16>
  %0 = stablehlo.power %arg0, %cst : tensor<4xf16>
  return %0 : tensor<4xf16>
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
// CHECK-NEXT: %[[V0:.+]] = stablehlo.convert %arg0 : (tensor<4xbf16>) -> tensor<4xf32>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.constant dense<1.000000e+00> : tensor<4xf32>
// CHECK-NEXT: %[[V2:.+]] = stablehlo.divide %[[V1]], %[[V0]]
// CHECK-NEXT: %[[V3:.+]] = stablehlo.multiply %[[V2]], %[[V2]]
// CHECK-NEXT: %[[V4:.+]] = stablehlo.convert %[[V3]] : (tensor<4xf32>) -> tensor<4xbf16>
// CHECK-NEXT: return %[[V4]]
func.func @power_as_square_of_power__negative_bf16(%arg0: tensor<4xbf16>) -> tensor<4xbf16> {
  %cst = stablehlo.constant dense<-2.000000e+00> : tensor<4xbf16>
  %0 = stablehlo.power %arg0, %cst : tensor<4xbf16>
  return %0 : tensor<4xbf16>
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
// CHECK-NEXT: %[[V0:.+]] = stablehlo.convert %arg0 : (tensor<4xf16>) -> tensor<4xf32>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.multiply %[[V0]], %[[V0]]
// CHECK-NEXT: %[[V2:.+]] = stablehlo.multiply %[[V1]], %[[V1]]
// CHECK-NEXT: %[[V3:.+]] = stablehlo.multiply %[[V2]], %[[V0]]
// CHECK-NEXT: %[[V4:.+]] = stablehlo.convert %[[V3]] : (tensor<4xf32>) -> tensor<4xf16>
// CHECK-NEXT: return %[[V4]]
func.func @power_as_wider_products__f16(%arg0: tensor<4xf16>) -> tensor<4xf16> {
  %cst = stablehlo.constant dense<5.000000e+00> : tensor<4xf16>
  %0 = stablehlo.power %arg0, %cst : tensor<4xf16>
  return %0 : tensor<4xf16>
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
// CHECK-NEXT: %[[V0:.+]] = stablehlo.convert %arg0 : (tensor<4xbf16>) -> tensor<4xf32>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.constant dense<1.000000e+00> : tensor<4xf32>
// CHECK-NEXT: %[[V2:.+]] = stablehlo.divide %[[V1]], %[[V0]]
// CHECK-NEXT: %[[V3:.+]] = stablehlo.multiply %[[V2]], %[[V2]]
// CHECK-NEXT: %[[V4:.+]] = stablehlo.multiply %[[V3]], %[[V2]]
// CHECK-NEXT: %[[V5:.+]] = stablehlo.multiply %[[V4]], %[[V4]]
// CHECK-NEXT: %[[V6:.+]] = stablehlo.multiply %[[V5]], %[[V2]]
// CHECK-NEXT: %[[V7:.+]] = stablehlo.convert %[[V6]] : (tensor<4xf32>) -> tensor<4xbf16>
// CHECK-NEXT: return %[[V7]]
func.func @power_as_wider_products__negative_bf16(%arg0: tensor<4xbf16>) -> tensor<4xbf16> {
  %cst = stablehlo.constant dense<-7.000000e+00> : tensor<4xbf16>
  %0 = stablehlo.power %arg0, %cst : tensor<4xbf16>
  return %0 : tensor<4xbf16>
}

// CHECK-LABEL: func.func @power_as_wider_products__half(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<0x7F800000> : tensor<4xf32>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.constant dense<0xFF800000> : tensor<4xf32>
// CHECK-NEXT: %[[V2:.+]] = stablehlo.compare EQ, %arg0, %[[V1]]
// CHECK-NEXT: %[[V3:.+]] = stablehlo.select %[[V2]], %[[V0]], %arg0
// CHECK-NEXT: %[[V4:.+]] = stablehlo.convert %[[V3]] : (tensor<4xf32>) -> tensor<4xf64>
// CHECK-NEXT: %[[V5:.+]] = stablehlo.sqrt %[[V4]]
// CHECK-NEXT: %[[V6:.+]] = stablehlo.multiply %[[V4]], %[[V5]]
// CHECK-NEXT: %[[V7:.+]] = stablehlo.abs %[[V6]]
// CHECK-NEXT: %[[V8:.+]] = stablehlo.convert %[[V7]] : (tensor<4xf64>) -> tensor<4xf32>
// CHECK-NEXT: return %[[V8]]
func.func @power_as_wider_products__half(%arg0: tensor<4xf32>) -> tensor<4xf32> {
  %cst = stablehlo.constant dense<1.500000e+00> : tensor<4xf32>
  %0 = stablehlo.power %arg0, %cst : tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: func.func @power_as_wider_products__half_f16(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<0x7C00> : tensor<4xf16>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.constant dense<0xFC00> : tensor<4xf16>
// CHECK-NEXT: %[[V2:.+]] = stablehlo.compare EQ, %arg0, %[[V1]]
// CHECK-NEXT: %[[V3:.+]] = stablehlo.select %[[V2]], %[[V0]], %arg0
// CHECK-NEXT: %[[V4:.+]] = stablehlo.convert %[[V3]] : (tensor<4xf16>) -> tensor<4xf32>
// CHECK-NEXT: %[[V5:.+]] = stablehlo.sqrt %[[V4]]
// CHECK-NEXT: %[[V6:.+]] = stablehlo.multiply %[[V4]], %[[V5]]
// CHECK-NEXT: %[[V7:.+]] = stablehlo.abs %[[V6]]
// CHECK-NEXT: %[[V8:.+]] = stablehlo.convert %[[V7]] : (tensor<4xf32>) -> tensor<4xf16>
// CHECK-NEXT: return %[[V8]]
func.func @power_as_wider_products__half_f16(%arg0: tensor<4xf16>) -> tensor<4xf16> {
  %cst = stablehlo.constant dense<1.500000e+00> : tensor<4xf16>
  %0 = stablehlo.power %arg0, %cst : tensor<4xf16>
  return %0 : tensor<4xf16>
}

// CHECK-LABEL: func.func @power_as_wider_products__negative_half(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<0x7F800000> : tensor<4xf32>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.constant dense<0xFF800000> : tensor<4xf32>
// CHECK-NEXT: %[[V2:.+]] = stablehlo.compare EQ, %arg0, %[[V1]]
// CHECK-NEXT: %[[V3:.+]] = stablehlo.select %[[V2]], %[[V0]], %arg0
// CHECK-NEXT: %[[V4:.+]] = stablehlo.convert %[[V3]] : (tensor<4xf32>) -> tensor<4xf64>
// CHECK-NEXT: %[[V5:.+]] = stablehlo.constant dense<1.000000e+00> : tensor<4xf64>
// CHECK-NEXT: %[[V6:.+]] = stablehlo.divide %[[V5]], %[[V4]]
// CHECK-NEXT: %[[V7:.+]] = stablehlo.multiply %[[V6]], %[[V6]]
// CHECK-NEXT: %[[V8:.+]] = stablehlo.sqrt %[[V6]]
// CHECK-NEXT: %[[V9:.+]] = stablehlo.multiply %[[V7]], %[[V8]]
// CHECK-NEXT: %[[V10:.+]] = stablehlo.abs %[[V9]]
// CHECK-NEXT: %[[V11:.+]] = stablehlo.convert %[[V10]] : (tensor<4xf64>) -> tensor<4xf32>
// CHECK-NEXT: return %[[V11]]
func.func @power_as_wider_products__negative_half(%arg0: tensor<4xf32>) -> tensor<4xf32> {
  %cst = stablehlo.constant dense<-2.500000e+00> : tensor<4xf32>
  %0 = stablehlo.power %arg0, %cst : tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: func.func @power_as_wider_products__negative_half_bf16(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<0x7F80> : tensor<4xbf16>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.constant dense<0xFF80> : tensor<4xbf16>
// CHECK-NEXT: %[[V2:.+]] = stablehlo.compare EQ, %arg0, %[[V1]]
// CHECK-NEXT: %[[V3:.+]] = stablehlo.select %[[V2]], %[[V0]], %arg0
// CHECK-NEXT: %[[V4:.+]] = stablehlo.convert %[[V3]] : (tensor<4xbf16>) -> tensor<4xf32>
// CHECK-NEXT: %[[V5:.+]] = stablehlo.constant dense<1.000000e+00> : tensor<4xf32>
// CHECK-NEXT: %[[V6:.+]] = stablehlo.divide %[[V5]], %[[V4]]
// CHECK-NEXT: %[[V7:.+]] = stablehlo.multiply %[[V6]], %[[V6]]
// CHECK-NEXT: %[[V8:.+]] = stablehlo.sqrt %[[V6]]
// CHECK-NEXT: %[[V9:.+]] = stablehlo.multiply %[[V7]], %[[V8]]
// CHECK-NEXT: %[[V10:.+]] = stablehlo.abs %[[V9]]
// CHECK-NEXT: %[[V11:.+]] = stablehlo.convert %[[V10]] : (tensor<4xf32>) -> tensor<4xbf16>
// CHECK-NEXT: return %[[V11]]
func.func @power_as_wider_products__negative_half_bf16(%arg0: tensor<4xbf16>) -> tensor<4xbf16> {
  %cst = stablehlo.constant dense<-2.500000e+00> : tensor<4xbf16>
  %0 = stablehlo.power %arg0, %cst : tensor<4xbf16>
  return %0 : tensor<4xbf16>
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
