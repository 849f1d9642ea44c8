// RUN: hloom-opt --hloom-normalize %s | FileCheck %s

// CHECK-LABEL: func.func @short_is_one_matrix(
// CHECK:         stablehlo.dot_general {{.*}} (tensor<3x64x1xf32>, tensor<66x64xf32>)
// CHECK-NOT:     stablehlo.dot_general
// CHECK:         return
func.func @short_is_one_matrix(%x: tensor<3x64xf32>) -> tensor<3x33xcomplex<f32>> {
  %0 = stablehlo.fft %x, type = RFFT, length = [64] : (tensor<3x64xf32>) -> tensor<3x33xcomplex<f32>>
  return %0 : tensor<3x33xcomplex<f32>>
}

// CHECK-LABEL: func.func @smooth_length_takes_two_passes(
// CHECK-COUNT-2: stablehlo.dot_general {{.*}} (tensor<1x32x32xf32>, tensor<1x32x16xf32>)
// CHECK-NOT:     stablehlo.dot_general
// CHECK:         return
func.func @smooth_length_takes_two_passes(%x: tensor<256xcomplex<f32>>) -> tensor<256xcomplex<f32>> {
  %0 = stablehlo.fft %x, type = FFT, length = [256] : (tensor<256xcomplex<f32>>) -> tensor<256xcomplex<f32>>
  return %0 : tensor<256xcomplex<f32>>
}

// CHECK-LABEL: func.func @prime_length_is_a_padded_convolution(
// CHECK:         stablehlo.pad {{.*}} -> tensor<2x1x256x1xf32>
// CHECK-COUNT-4: stablehlo.dot_general {{.*}} (tensor<1x32x32xf32>, tensor<1x32x16xf32>)
// CHECK-NOT:     stablehlo.dot_general
// CHECK:         return
func.func @prime_length_is_a_padded_convolution(%x: tensor<127xcomplex<f32>>) -> tensor<127xcomplex<f32>> {
  %0 = stablehlo.fft %x, type = IFFT, length = [127] : (tensor<127xcomplex<f32>>) -> tensor<127xcomplex<f32>>
  return %0 : tensor<127xcomplex<f32>>
}
