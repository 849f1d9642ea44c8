// RUN: hloom-opt --split-input-file --target avx2 --hloom-normalize --hloom-simplify --hloom-fuse \
// RUN:   --hloom-partition=threads=4 --hloom-to-linalg --hloom-schedule %s | FileCheck %s

// CHECK-LABEL: func.func @block_butterflies(
// CHECK:       hloom.schedule =
// CHECK-SAME:  radices = array<i64: 8, 8, 8, 8>, whole = 2 : i64
func.func @block_butterflies(%x: tensor<16x4096xcomplex<f32>>)
    -> tensor<16x4096xcomplex<f32>> {
  %y = stablehlo.fft %x, type = FFT, length = [4096]
    : (tensor<16x4096xcomplex<f32>>) -> tensor<16x4096xcomplex<f32>>
  return %y : tensor<16x4096xcomplex<f32>>
}

// -----

// CHECK-LABEL: func.func @block_butterflies__not_within_l1(
// CHECK:       hloom.schedule =
// CHECK-SAME:  whole = 0 : i64
func.func @block_butterflies__not_within_l1(%x: tensor<16x256xcomplex<f32>>)
    -> tensor<16x256xcomplex<f32>> {
  %y = stablehlo.fft %x, type = FFT, length = [256]
    : (tensor<16x256xcomplex<f32>>) -> tensor<16x256xcomplex<f32>>
  return %y : tensor<16x256xcomplex<f32>>
}

// -----

// CHECK-LABEL: func.func @halve_real_transforms(
// CHECK:       hloom.schedule =
// CHECK-SAME:  is_halved = true, radices = array<i64: 8, 8>
func.func @halve_real_transforms(%x: tensor<8x128xf32>)
    -> tensor<8x65xcomplex<f32>> {
  %y = stablehlo.fft %x, type = RFFT, length = [128]
    : (tensor<8x128xf32>) -> tensor<8x65xcomplex<f32>>
  return %y : tensor<8x65xcomplex<f32>>
}

// -----

// CHECK-LABEL: func.func @halve_real_transforms__not_odd(
// CHECK:       hloom.schedule =
// CHECK-SAME:  is_halved = false, radices = array<i64: 7, 7>
func.func @halve_real_transforms__not_odd(%x: tensor<8x49xf32>)
    -> tensor<8x25xcomplex<f32>> {
  %y = stablehlo.fft %x, type = RFFT, length = [49]
    : (tensor<8x49xf32>) -> tensor<8x25xcomplex<f32>>
  return %y : tensor<8x25xcomplex<f32>>
}

// -----

// CHECK-LABEL: func.func @transpose_signals(
// CHECK:       hloom.schedule =
// CHECK-SAME:  loads_rows = true
// CHECK-SAME:  stores_rows = true
func.func @transpose_signals(%x: tensor<64x64xcomplex<f32>>)
    -> tensor<64x64xcomplex<f32>> {
  %y = stablehlo.fft %x, type = FFT, length = [64]
    : (tensor<64x64xcomplex<f32>>) -> tensor<64x64xcomplex<f32>>
  return %y : tensor<64x64xcomplex<f32>>
}

// -----

!columns = tensor<64x64xcomplex<f32>>
!rows = tensor<64x64xcomplex<f32>>

// CHECK-LABEL: func.func @transpose_signals__not_columns(
// CHECK:       hloom.schedule =
// CHECK-NOT:   _rows = true
// CHECK:       return
func.func @transpose_signals__not_columns(%x: !columns) -> !columns {
  %rows = stablehlo.transpose %x, dims = [1, 0] : (!columns) -> !rows
  %z = stablehlo.fft %rows, type = FFT, length = [64] : (!rows) -> !rows
  %y = stablehlo.transpose %z, dims = [1, 0] : (!rows) -> !columns
  return %y : !columns
}

// -----

!columns = tensor<64x4096xcomplex<f32>>
!rows = tensor<4096x64xcomplex<f32>>

// CHECK-LABEL: func.func @group_signals(
// CHECK:       hloom.schedule =
// CHECK-SAME:  group = 16 : i64
// CHECK-SAME:  tasks = array<i64: {{[1-9][0-9]?}}>
func.func @group_signals(%x: !columns) -> !columns {
  %rows = stablehlo.transpose %x, dims = [1, 0] : (!columns) -> !rows
  %z = stablehlo.fft %rows, type = FFT, length = [64] : (!rows) -> !rows
  %y = stablehlo.transpose %z, dims = [1, 0] : (!rows) -> !columns
  return %y : !columns
}

// -----

!columns = tensor<64x128xcomplex<f32>>
!rows = tensor<128x64xcomplex<f32>>

// CHECK-LABEL: func.func @group_signals__not_in_cache(
// CHECK:       hloom.schedule =
// CHECK-SAME:  group = 1 : i64
func.func @group_signals__not_in_cache(%x: !columns) -> !columns {
  %rows = stablehlo.transpose %x, dims = [1, 0] : (!columns) -> !rows
  %z = stablehlo.fft %rows, type = FFT, length = [64] : (!rows) -> !rows
  %y = stablehlo.transpose %z, dims = [1, 0] : (!rows) -> !columns
  return %y : !columns
}

// -----

// Only half of a real signal's frequencies are wanted, so 96 points do where 128 would be needed.
// CHECK-LABEL: func.func @a_large_prime_is_a_convolution(
// CHECK:       hloom.schedule =
// CHECK-SAME:  radices = array<i64: {{(8, 4, 3|4, 4, 6|4, 3, 8|3, 4, 8|2, 6, 8|6, 4, 4|4, 6, 4)}}>
func.func @a_large_prime_is_a_convolution(%x: tensor<8x61xf32>)
    -> tensor<8x31xcomplex<f32>> {
  %y = stablehlo.fft %x, type = RFFT, length = [61]
    : (tensor<8x61xf32>) -> tensor<8x31xcomplex<f32>>
  return %y : tensor<8x31xcomplex<f32>>
}
