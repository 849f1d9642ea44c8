// RUN: hloom-opt --hloom-simplify %s | FileCheck %s

// CHECK-LABEL: func.func @convert_of_lossless_convert(
// CHECK-NEXT: return %arg0
func.func @convert_of_lossless_convert(%arg0: tensor<1024xbf16>) -> tensor<1024xbf16> {
  %0 = stablehlo.convert %arg0 : (tensor<1024xbf16>) -> tensor<1024xf32>
  %1 = stablehlo.convert %0 : (tensor<1024xf32>) -> tensor<1024xbf16>
  return %1 : tensor<1024xbf16>
}

// CHECK-LABEL: func.func @convert_of_lossless_convert__f16(
// CHECK-NEXT: return %arg0
func.func @convert_of_lossless_convert__f16(%arg0: tensor<1024xf16>) -> tensor<1024xf16> {
  %0 = stablehlo.convert %arg0 : (tensor<1024xf16>) -> tensor<1024xf32>
  %1 = stablehlo.convert %0 : (tensor<1024xf32>) -> tensor<1024xf16>
  return %1 : tensor<1024xf16>
}

// CHECK-LABEL: func.func @convert_of_lossless_convert__i8(
// CHECK-NEXT: return %arg0
func.func @convert_of_lossless_convert__i8(%arg0: tensor<4xi8>) -> tensor<4xi8> {
  %0 = stablehlo.convert %arg0 : (tensor<4xi8>) -> tensor<4xf32>
  %1 = stablehlo.convert %0 : (tensor<4xf32>) -> tensor<4xi8>
  return %1 : tensor<4xi8>
}

// CHECK-LABEL: func.func @convert_of_lossless_convert__i1(
// CHECK-NEXT: return %arg0
func.func @convert_of_lossless_convert__i1(%arg0: tensor<4xi1>) -> tensor<4xi1> {
  %0 = stablehlo.convert %arg0 : (tensor<4xi1>) -> tensor<4xf32>
  %1 = stablehlo.convert %0 : (tensor<4xf32>) -> tensor<4xi1>
  return %1 : tensor<4xi1>
}

// CHECK-LABEL: func.func @convert_of_lossless_convert__f8e5m2(
// CHECK-NEXT: return %arg0
func.func @convert_of_lossless_convert__f8e5m2(%arg0: tensor<4xf8E5M2>) -> tensor<4xf8E5M2> {
  %0 = stablehlo.convert %arg0 : (tensor<4xf8E5M2>) -> tensor<4xf32>
  %1 = stablehlo.convert %0 : (tensor<4xf32>) -> tensor<4xf8E5M2>
  return %1 : tensor<4xf8E5M2>
}

// CHECK-LABEL: func.func @convert_of_lossless_convert__onward(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.convert %arg0 : (tensor<4xui8>) -> tensor<4xbf16>
// CHECK-NEXT: return %[[V0]]
func.func @convert_of_lossless_convert__onward(%arg0: tensor<4xui8>) -> tensor<4xbf16> {
  %0 = stablehlo.convert %arg0 : (tensor<4xui8>) -> tensor<4xf32>
  %1 = stablehlo.convert %0 : (tensor<4xf32>) -> tensor<4xbf16>
  return %1 : tensor<4xbf16>
}

// CHECK-LABEL: func.func @convert_of_lossless_convert__onward_f16(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.convert %arg0 : (tensor<1024xf16>) -> tensor<1024xbf16>
// CHECK-NEXT: return %[[V0]]
func.func @convert_of_lossless_convert__onward_f16(%arg0: tensor<1024xf16>) -> tensor<1024xbf16> {
  %0 = stablehlo.convert %arg0 : (tensor<1024xf16>) -> tensor<1024xf32>
  %1 = stablehlo.convert %0 : (tensor<1024xf32>) -> tensor<1024xbf16>
  return %1 : tensor<1024xbf16>
}

// CHECK-LABEL: func.func @convert_of_lossless_convert__integers(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.convert %arg0 : (tensor<4xui8>) -> tensor<4xf32>
// CHECK-NEXT: return %[[V0]]
func.func @convert_of_lossless_convert__integers(%arg0: tensor<4xui8>) -> tensor<4xf32> {
  %0 = stablehlo.convert %arg0 : (tensor<4xui8>) -> tensor<4xi16>
  %1 = stablehlo.convert %0 : (tensor<4xi16>) -> tensor<4xf32>
  return %1 : tensor<4xf32>
}

// CHECK-LABEL: func.func @convert_of_lossless_convert__not_for_fewer_digits(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.convert %arg0 : (tensor<4xf32>) -> tensor<4xbf16>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.convert %[[V0]] : (tensor<4xbf16>) -> tensor<4xf32>
// CHECK-NEXT: return %[[V1]]
func.func @convert_of_lossless_convert__not_for_fewer_digits(%arg0: tensor<4xf32>) -> tensor<4xf32> {
  %0 = stablehlo.convert %arg0 : (tensor<4xf32>) -> tensor<4xbf16>
  %1 = stablehlo.convert %0 : (tensor<4xbf16>) -> tensor<4xf32>
  return %1 : tensor<4xf32>
}

// CHECK-LABEL: func.func @convert_of_lossless_convert__not_for_fewer_digits_f16(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.convert %arg0 : (tensor<4xf16>) -> tensor<4xbf16>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.convert %[[V0]] : (tensor<4xbf16>) -> tensor<4xf16>
// CHECK-NEXT: return %[[V1]]
func.func @convert_of_lossless_convert__not_for_fewer_digits_f16(%arg0: tensor<4xf16>) -> tensor<4xf16> {
  %0 = stablehlo.convert %arg0 : (tensor<4xf16>) -> tensor<4xbf16>
  %1 = stablehlo.convert %0 : (tensor<4xbf16>) -> tensor<4xf16>
  return %1 : tensor<4xf16>
}

// CHECK-LABEL: func.func @convert_of_lossless_convert__not_for_fewer_digits_i16(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.convert %arg0 : (tensor<4xi16>) -> tensor<4xbf16>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.convert %[[V0]] : (tensor<4xbf16>) -> tensor<4xi16>
// CHECK-NEXT: return %[[V1]]
func.func @convert_of_lossless_convert__not_for_fewer_digits_i16(%arg0: tensor<4xi16>) -> tensor<4xi16> {
  %0 = stablehlo.convert %arg0 : (tensor<4xi16>) -> tensor<4xbf16>
  %1 = stablehlo.convert %0 : (tensor<4xbf16>) -> tensor<4xi16>
  return %1 : tensor<4xi16>
}

// CHECK-LABEL: func.func @convert_of_lossless_convert__not_for_smaller_range(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.convert %arg0 : (tensor<4xbf16>) -> tensor<4xf16>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.convert %[[V0]] : (tensor<4xf16>) -> tensor<4xbf16>
// CHECK-NEXT: return %[[V1]]
func.func @convert_of_lossless_convert__not_for_smaller_range(%arg0: tensor<4xbf16>) -> tensor<4xbf16> {
  %0 = stablehlo.convert %arg0 : (tensor<4xbf16>) -> tensor<4xf16>
  %1 = stablehlo.convert %0 : (tensor<4xf16>) -> tensor<4xbf16>
  return %1 : tensor<4xbf16>
}

// CHECK-LABEL: func.func @convert_of_lossless_convert__not_for_lost_sign(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.convert %arg0 : (tensor<4xi8>) -> tensor<4xui16>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.convert %[[V0]] : (tensor<4xui16>) -> tensor<4xi32>
// CHECK-NEXT: return %[[V1]]
func.func @convert_of_lossless_convert__not_for_lost_sign(%arg0: tensor<4xi8>) -> tensor<4xi32> {
  %0 = stablehlo.convert %arg0 : (tensor<4xi8>) -> tensor<4xui16>
  %1 = stablehlo.convert %0 : (tensor<4xui16>) -> tensor<4xi32>
  return %1 : tensor<4xi32>
}

// CHECK-LABEL: func.func @convert_of_lossless_convert__not_for_saturation(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.convert %arg0 : (tensor<4xi16>) -> tensor<4xf32>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.convert %[[V0]] : (tensor<4xf32>) -> tensor<4xi8>
// CHECK-NEXT: return %[[V1]]
func.func @convert_of_lossless_convert__not_for_saturation(%arg0: tensor<4xi16>) -> tensor<4xi8> {
  %0 = stablehlo.convert %arg0 : (tensor<4xi16>) -> tensor<4xf32>
  %1 = stablehlo.convert %0 : (tensor<4xf32>) -> tensor<4xi8>
  return %1 : tensor<4xi8>
}

// CHECK-LABEL: func.func @convert_of_lossless_convert__not_through_bool(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.convert %arg0 : (tensor<4xi8>) -> tensor<4xi1>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.convert %[[V0]] : (tensor<4xi1>) -> tensor<4xi8>
// CHECK-NEXT: return %[[V1]]
func.func @convert_of_lossless_convert__not_through_bool(%arg0: tensor<4xi8>) -> tensor<4xi8> {
  %0 = stablehlo.convert %arg0 : (tensor<4xi8>) -> tensor<4xi1>
  %1 = stablehlo.convert %0 : (tensor<4xi1>) -> tensor<4xi8>
  return %1 : tensor<4xi8>
}

// CHECK-LABEL: func.func @truncation_of_convert(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.convert %arg0 : (tensor<4xi32>) -> tensor<4xui8>
// CHECK-NEXT: return %[[V0]]
func.func @truncation_of_convert(%arg0: tensor<4xi32>) -> tensor<4xui8> {
  %0 = stablehlo.convert %arg0 : (tensor<4xi32>) -> tensor<4xui16>
  %1 = stablehlo.convert %0 : (tensor<4xui16>) -> tensor<4xui8>
  return %1 : tensor<4xui8>
}

// CHECK-LABEL: func.func @truncation_of_convert__ui64(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.convert %arg0 : (tensor<4xui64>) -> tensor<4xui8>
// CHECK-NEXT: return %[[V0]]
func.func @truncation_of_convert__ui64(%arg0: tensor<4xui64>) -> tensor<4xui8> {
  %0 = stablehlo.convert %arg0 : (tensor<4xui64>) -> tensor<4xui16>
  %1 = stablehlo.convert %0 : (tensor<4xui16>) -> tensor<4xui8>
  return %1 : tensor<4xui8>
}

// CHECK-LABEL: func.func @truncation_of_convert__i8(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.convert %arg0 : (tensor<4xi8>) -> tensor<4xui8>
// CHECK-NEXT: return %[[V0]]
func.func @truncation_of_convert__i8(%arg0: tensor<4xi8>) -> tensor<4xui8> {
  %0 = stablehlo.convert %arg0 : (tensor<4xi8>) -> tensor<4xui16>
  %1 = stablehlo.convert %0 : (tensor<4xui16>) -> tensor<4xui8>
  return %1 : tensor<4xui8>
}

// CHECK-LABEL: func.func @truncation_of_convert__not_for_extension(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.convert %arg0 : (tensor<4xi32>) -> tensor<4xi8>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.convert %[[V0]] : (tensor<4xi8>) -> tensor<4xi16>
// CHECK-NEXT: return %[[V1]]
func.func @truncation_of_convert__not_for_extension(%arg0: tensor<4xi32>) -> tensor<4xi16> {
  %0 = stablehlo.convert %arg0 : (tensor<4xi32>) -> tensor<4xi8>
  %1 = stablehlo.convert %0 : (tensor<4xi8>) -> tensor<4xi16>
  return %1 : tensor<4xi16>
}

// CHECK-LABEL: func.func @truncation_of_convert__not_for_floats(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.convert %arg0 : (tensor<4xf32>) -> tensor<4xi32>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.convert %[[V0]] : (tensor<4xi32>) -> tensor<4xi8>
// CHECK-NEXT: return %[[V1]]
func.func @truncation_of_convert__not_for_floats(%arg0: tensor<4xf32>) -> tensor<4xi8> {
  %0 = stablehlo.convert %arg0 : (tensor<4xf32>) -> tensor<4xi32>
  %1 = stablehlo.convert %0 : (tensor<4xi32>) -> tensor<4xi8>
  return %1 : tensor<4xi8>
}

// CHECK-LABEL: func.func @zero_test_of_converted_bool(
// CHECK-NEXT: return %arg0
func.func @zero_test_of_converted_bool(%arg0: tensor<4xi1>) -> tensor<4xi1> {
  %0 = stablehlo.convert %arg0 : (tensor<4xi1>) -> tensor<4xi32>
  %c = stablehlo.constant dense<0> : tensor<4xi32>
  %1 = stablehlo.compare NE, %0, %c : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi1>
  return %1 : tensor<4xi1>
}

// CHECK-LABEL: func.func @zero_test_of_converted_bool__f32(
// CHECK-NEXT: return %arg0
func.func @zero_test_of_converted_bool__f32(%arg0: tensor<4xi1>) -> tensor<4xi1> {
  %0 = stablehlo.convert %arg0 : (tensor<4xi1>) -> tensor<4xf32>
  %cst = stablehlo.constant dense<0.000000e+00> : tensor<4xf32>
  %1 = stablehlo.compare NE, %0, %cst : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xi1>
  return %1 : tensor<4xi1>
}

// CHECK-LABEL: func.func @zero_test_of_converted_bool__equal(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.not %arg0
// CHECK-NEXT: return %[[V0]]
func.func @zero_test_of_converted_bool__equal(%arg0: tensor<4xi1>) -> tensor<4xi1> {
  %0 = stablehlo.convert %arg0 : (tensor<4xi1>) -> tensor<4xui8>
  %c = stablehlo.constant dense<0> : tensor<4xui8>
  %1 = stablehlo.compare EQ, %0, %c : (tensor<4xui8>, tensor<4xui8>) -> tensor<4xi1>
  return %1 : tensor<4xi1>
}

// CHECK-LABEL: func.func @zero_test_of_converted_bool__not_in_total_order(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.convert %arg0 : (tensor<4xi1>) -> tensor<4xf32>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.constant dense<-0.000000e+00> : tensor<4xf32>
// CHECK-NEXT: %[[V2:.+]] = stablehlo.compare EQ, %[[V0]], %[[V1]], TOTALORDER
// CHECK-NEXT: return %[[V2]]
func.func @zero_test_of_converted_bool__not_in_total_order(%arg0: tensor<4xi1>) -> tensor<4xi1> {
  %0 = stablehlo.convert %arg0 : (tensor<4xi1>) -> tensor<4xf32>
  %cst = stablehlo.constant dense<-0.000000e+00> : tensor<4xf32>
  %1 = stablehlo.compare EQ, %0, %cst, TOTALORDER : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xi1>
  return %1 : tensor<4xi1>
}

// CHECK-LABEL: func.func @identity_bitcast(
// CHECK-NEXT: return %arg0
func.func @identity_bitcast(%arg0: tensor<4xf32>) -> tensor<4xf32> {
  %0 = stablehlo.bitcast_convert %arg0 : (tensor<4xf32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: func.func @identity_bitcast__round_trip(
// CHECK-NEXT: return %arg0
func.func @identity_bitcast__round_trip(%arg0: tensor<4xf32>) -> tensor<4xf32> {
  %0 = stablehlo.bitcast_convert %arg0 : (tensor<4xf32>) -> tensor<4x2xui16>
  %1 = stablehlo.bitcast_convert %0 : (tensor<4x2xui16>) -> tensor<4xf32>
  return %1 : tensor<4xf32>
}

// CHECK-LABEL: func.func @identity_bitcast__round_trip_bf16(
// CHECK-NEXT: return %arg0
func.func @identity_bitcast__round_trip_bf16(%arg0: tensor<1024xbf16>) -> tensor<1024xbf16> {
  %0 = stablehlo.bitcast_convert %arg0 : (tensor<1024xbf16>) -> tensor<1024xui16>
  %1 = stablehlo.bitcast_convert %0 : (tensor<1024xui16>) -> tensor<1024xbf16>
  return %1 : tensor<1024xbf16>
}

// CHECK-LABEL: func.func @identity_bitcast__not_for_another_type(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.bitcast_convert %arg0 : (tensor<4xf32>) -> tensor<4xi32>
// CHECK-NEXT: return %[[V0]]
func.func @identity_bitcast__not_for_another_type(%arg0: tensor<4xf32>) -> tensor<4xi32> {
  %0 = stablehlo.bitcast_convert %arg0 : (tensor<4xf32>) -> tensor<4xi32>
  return %0 : tensor<4xi32>
}

// CHECK-LABEL: func.func @bitcast_of_bitcast(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.bitcast_convert %arg0 : (tensor<4xf32>) -> tensor<4xui32>
// CHECK-NEXT: return %[[V0]]
func.func @bitcast_of_bitcast(%arg0: tensor<4xf32>) -> tensor<4xui32> {
  %0 = stablehlo.bitcast_convert %arg0 : (tensor<4xf32>) -> tensor<4xi32>
  %1 = stablehlo.bitcast_convert %0 : (tensor<4xi32>) -> tensor<4xui32>
  return %1 : tensor<4xui32>
}

// CHECK-LABEL: func.func @bitcast_of_bitcast__not_for_another_width(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.bitcast_convert %arg0 : (tensor<4xf32>) -> tensor<4xi32>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.bitcast_convert %[[V0]] : (tensor<4xi32>) -> tensor<4x4xui8>
// CHECK-NEXT: return %[[V1]]
func.func @bitcast_of_bitcast__not_for_another_width(%arg0: tensor<4xf32>) -> tensor<4x4xui8> {
  %0 = stablehlo.bitcast_convert %arg0 : (tensor<4xf32>) -> tensor<4xi32>
  %1 = stablehlo.bitcast_convert %0 : (tensor<4xi32>) -> tensor<4x4xui8>
  return %1 : tensor<4x4xui8>
}

// CHECK-LABEL: func.func @rounding_of_whole_number(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.floor %arg0
// CHECK-NEXT: return %[[V0]]
func.func @rounding_of_whole_number(%arg0: tensor<4xf32>) -> tensor<4xf32> {
  %0 = stablehlo.floor %arg0 : tensor<4xf32>
  %1 = stablehlo.ceil %0 : tensor<4xf32>
  return %1 : tensor<4xf32>
}

// CHECK-LABEL: func.func @rounding_of_whole_number__bf16(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.floor %arg0
// CHECK-NEXT: return %[[V0]]
func.func @rounding_of_whole_number__bf16(%arg0: tensor<1024xbf16>) -> tensor<1024xbf16> {
  %0 = stablehlo.floor %arg0 : tensor<1024xbf16>
  %1 = stablehlo.ceil %0 : tensor<1024xbf16>
  return %1 : tensor<1024xbf16>
}

// CHECK-LABEL: func.func @rounding_of_whole_number__integer(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.convert %arg0 : (tensor<4xi32>) -> tensor<4xf16>
// CHECK-NEXT: return %[[V0]]
func.func @rounding_of_whole_number__integer(%arg0: tensor<4xi32>) -> tensor<4xf16> {
  %0 = stablehlo.convert %arg0 : (tensor<4xi32>) -> tensor<4xf16>
  %1 = stablehlo.floor %0 : tensor<4xf16>
  return %1 : tensor<4xf16>
}

// CHECK-LABEL: func.func @rounding_of_whole_number__not_for_converted_float(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.convert %arg0 : (tensor<4xf16>) -> tensor<4xf32>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.floor %[[V0]]
// CHECK-NEXT: return %[[V1]]
func.func @rounding_of_whole_number__not_for_converted_float(%arg0: tensor<4xf16>) -> tensor<4xf32> {
  %0 = stablehlo.convert %arg0 : (tensor<4xf16>) -> tensor<4xf32>
  %1 = stablehlo.floor %0 : tensor<4xf32>
  return %1 : tensor<4xf32>
}

// CHECK-LABEL: func.func @known_complex_part(
// CHECK-NEXT: return %arg0
func.func @known_complex_part(%arg0: tensor<4xf32>, %arg1: tensor<4xf32>) -> tensor<4xf32> {
  %0 = stablehlo.complex %arg0, %arg1 : tensor<4xcomplex<f32>>
  %1 = stablehlo.real %0 : (tensor<4xcomplex<f32>>) -> tensor<4xf32>
  return %1 : tensor<4xf32>
}

// CHECK-LABEL: func.func @known_complex_part__imag(
// CHECK-NEXT: return %arg1
func.func @known_complex_part__imag(%arg0: tensor<4xf64>, %arg1: tensor<4xf64>) -> tensor<4xf64> {
  %0 = stablehlo.complex %arg0, %arg1 : tensor<4xcomplex<f64>>
  %1 = stablehlo.imag %0 : (tensor<4xcomplex<f64>>) -> tensor<4xf64>
  return %1 : tensor<4xf64>
}

// CHECK-LABEL: func.func @known_complex_part__float(
// CHECK-NEXT: return %arg0
func.func @known_complex_part__float(%arg0: tensor<4xf32>) -> tensor<4xf32> {
  %0 = stablehlo.real %arg0 : tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: func.func @known_complex_part__not_for_argument(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.real %arg0
// CHECK-NEXT: return %[[V0]]
func.func @known_complex_part__not_for_argument(%arg0: tensor<4xcomplex<f32>>) -> tensor<4xf32> {
  %0 = stablehlo.real %arg0 : (tensor<4xcomplex<f32>>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: func.func @imag_of_float(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<0.000000e+00> : tensor<4xf32>
// CHECK-NEXT: return %[[V0]]
func.func @imag_of_float(%arg0: tensor<4xf32>) -> tensor<4xf32> {
  %0 = stablehlo.imag %arg0 : tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: func.func @imag_of_float__not_for_complex(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.imag %arg0
// CHECK-NEXT: return %[[V0]]
func.func @imag_of_float__not_for_complex(%arg0: tensor<4xcomplex<f32>>) -> tensor<4xf32> {
  %0 = stablehlo.imag %arg0 : (tensor<4xcomplex<f32>>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: func.func @complex_of_its_parts(
// CHECK-NEXT: return %arg0
func.func @complex_of_its_parts(%arg0: tensor<4xcomplex<f32>>) -> tensor<4xcomplex<f32>> {
  %0 = stablehlo.real %arg0 : (tensor<4xcomplex<f32>>) -> tensor<4xf32>
  %1 = stablehlo.imag %arg0 : (tensor<4xcomplex<f32>>) -> tensor<4xf32>
  %2 = stablehlo.complex %0, %1 : tensor<4xcomplex<f32>>
  return %2 : tensor<4xcomplex<f32>>
}

// CHECK-LABEL: func.func @complex_of_its_parts__not_for_two_values(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.real %arg0
// CHECK-NEXT: %[[V1:.+]] = stablehlo.imag %arg1
// CHECK-NEXT: %[[V2:.+]] = stablehlo.complex %[[V0]], %[[V1]]
// CHECK-NEXT: return %[[V2]]
func.func @complex_of_its_parts__not_for_two_values(%arg0: tensor<4xcomplex<f32>>, %arg1: tensor<4xcomplex<f32>>) -> tensor<4xcomplex<f32>> {
  %0 = stablehlo.real %arg0 : (tensor<4xcomplex<f32>>) -> tensor<4xf32>
  %1 = stablehlo.imag %arg1 : (tensor<4xcomplex<f32>>) -> tensor<4xf32>
  %2 = stablehlo.complex %0, %1 : tensor<4xcomplex<f32>>
  return %2 : tensor<4xcomplex<f32>>
}
