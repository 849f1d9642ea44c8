// RUN: hloom-opt --split-input-file --hloom-normalize --hloom-simplify --hloom-fuse %s | FileCheck %s

!real = tensor<16x8xf32>
!complex = tensor<16x8xcomplex<f32>>

// CHECK-LABEL: func.func @ops_on_both_sides(
// CHECK-NEXT:    call @fusion_0(
// CHECK-NEXT:    return
// CHECK:       hloom.fusion = "fft"
// CHECK:         stablehlo.add
// CHECK:         @hloom.fft(
// CHECK:         stablehlo.multiply
// CHECK:         stablehlo.complex
func.func @ops_on_both_sides(%x: !complex, %gain: !complex) -> !complex {
  %sum = stablehlo.add %x, %gain : !complex
  %z = stablehlo.fft %sum, type = FFT, length = [8] : (!complex) -> !complex
  %y = stablehlo.multiply %z, %gain : !complex
  return %y : !complex
}

// -----

!real = tensor<16x8xf32>
!complex = tensor<16x8xcomplex<f32>>

// CHECK-LABEL: func.func @several_results(
// CHECK-NEXT:    :2 = call @fusion_{{[01]}}(
// CHECK-NEXT:    return
func.func @several_results(%x: !complex) -> (!real, !real) {
  %z = stablehlo.fft %x, type = FFT, length = [8] : (!complex) -> !complex
  %size = stablehlo.abs %z : (!complex) -> !real
  %re = stablehlo.real %z : (!complex) -> !real
  %y = stablehlo.negate %re : !real
  return %size, %y : !real, !real
}

// -----

!real = tensor<16x8xf32>
!complex = tensor<16x8xcomplex<f32>>

// CHECK-LABEL: func.func @a_shuffle_stays_apart(
// CHECK-NEXT:    :2 = call @fusion_{{[01]}}(
// CHECK-SAME:    does not read this element for element
// CHECK-NEXT:    call @fusion_{{[01]}}(
// CHECK-NEXT:    return
func.func @a_shuffle_stays_apart(%x: !complex) -> !complex {
  %z = stablehlo.fft %x, type = FFT, length = [8] : (!complex) -> !complex
  %y = stablehlo.reverse %z, dims = [1] : !complex
  return %y : !complex
}
