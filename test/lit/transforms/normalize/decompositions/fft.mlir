// RUN: hloom-opt --split-input-file --hloom-normalize --hloom-simplify %s | FileCheck %s

// CHECK-LABEL: func.func @many_signals_are_one_call(
// CHECK:       @hloom.fft(
// CHECK-SAME:  hloom.length = 4096 :
// CHECK-NOT:   @hloom.fft(
// CHECK:       return
func.func @many_signals_are_one_call(%x: tensor<9x4096xf32>)
    -> tensor<9x2049xcomplex<f32>> {
  %y = stablehlo.fft %x, type = RFFT, length = [4096]
    : (tensor<9x4096xf32>) -> tensor<9x2049xcomplex<f32>>
  return %y : tensor<9x2049xcomplex<f32>>
}

// -----

// CHECK-LABEL: func.func @a_short_signal_is_one_call(
// CHECK:       @hloom.fft(
// CHECK-SAME:  hloom.length = 255 :
// CHECK-NOT:   @hloom.fft(
// CHECK:       return
func.func @a_short_signal_is_one_call(%x: tensor<255xcomplex<f32>>)
    -> tensor<255xcomplex<f32>> {
  %y = stablehlo.fft %x, type = FFT, length = [255]
    : (tensor<255xcomplex<f32>>) -> tensor<255xcomplex<f32>>
  return %y : tensor<255xcomplex<f32>>
}

// -----

// CHECK-LABEL: func.func @few_signals_are_split(
// CHECK:       @hloom.fft(
// CHECK-SAME:  hloom.length = 64 :
// CHECK:       stablehlo.multiply
// CHECK:       @hloom.fft(
// CHECK-SAME:  hloom.length = 64 :
// CHECK-NOT:   @hloom.fft(
// CHECK:       return
func.func @few_signals_are_split(%x: tensor<8x4096xcomplex<f32>>)
    -> tensor<8x4096xcomplex<f32>> {
  %y = stablehlo.fft %x, type = FFT, length = [4096]
    : (tensor<8x4096xcomplex<f32>>) -> tensor<8x4096xcomplex<f32>>
  return %y : tensor<8x4096xcomplex<f32>>
}

// -----

// CHECK-LABEL: func.func @long_signals_are_split(
// CHECK:       @hloom.fft(
// CHECK-SAME:  hloom.length = 128 :
// CHECK:       @hloom.fft(
// CHECK-SAME:  hloom.length = 128 :
// CHECK-NOT:   @hloom.fft(
// CHECK:       return
func.func @long_signals_are_split(%x: tensor<99x16384xcomplex<f32>>)
    -> tensor<99x16384xcomplex<f32>> {
  %y = stablehlo.fft %x, type = IFFT, length = [16384]
    : (tensor<99x16384xcomplex<f32>>) -> tensor<99x16384xcomplex<f32>>
  return %y : tensor<99x16384xcomplex<f32>>
}

// -----

// CHECK-LABEL: func.func @a_lone_real_signal_is_halved(
// CHECK:       @hloom.fft(
// CHECK-SAME:  hloom.length = 16 :
// CHECK:       @hloom.fft(
// CHECK-SAME:  hloom.length = 16 :
// CHECK-NOT:   @hloom.fft(
// CHECK:       return
func.func @a_lone_real_signal_is_halved(%x: tensor<512xf32>)
    -> tensor<257xcomplex<f32>> {
  %y = stablehlo.fft %x, type = RFFT, length = [512]
    : (tensor<512xf32>) -> tensor<257xcomplex<f32>>
  return %y : tensor<257xcomplex<f32>>
}

// -----

// CHECK-LABEL: func.func @a_lone_prime_is_a_convolution(
// CHECK-COUNT-6: hloom.length = 32 :
// CHECK-NOT:   @hloom.fft(
// CHECK:       return
func.func @a_lone_prime_is_a_convolution(%x: tensor<509xcomplex<f32>>)
    -> tensor<509xcomplex<f32>> {
  %y = stablehlo.fft %x, type = FFT, length = [509]
    : (tensor<509xcomplex<f32>>) -> tensor<509xcomplex<f32>>
  return %y : tensor<509xcomplex<f32>>
}

// -----

// CHECK-LABEL: func.func @tables_stay_small(
// CHECK-COUNT-4: stablehlo.constant dense<"{{.*}} : tensor<32x1024xf32>
// CHECK-NOT:   stablehlo.constant dense<"
// CHECK:       return
func.func @tables_stay_small(%x: tensor<1048576xcomplex<f32>>)
    -> tensor<1048576xcomplex<f32>> {
  %y = stablehlo.fft %x, type = FFT, length = [1048576]
    : (tensor<1048576xcomplex<f32>>) -> tensor<1048576xcomplex<f32>>
  return %y : tensor<1048576xcomplex<f32>>
}

// -----

!columns = tensor<8x16xcomplex<f32>>
!rows = tensor<16x8xcomplex<f32>>

// CHECK-LABEL: func.func @transposes_cancel(
// CHECK-NOT:   stablehlo.transpose
// CHECK:       @hloom.fft(
// CHECK-SAME:  hloom.dimension = 0
// CHECK-NOT:   stablehlo.transpose
// CHECK:       return
func.func @transposes_cancel(%x: !columns) -> !columns {
  %rows = stablehlo.transpose %x, dims = [1, 0] : (!columns) -> !rows
  %z = stablehlo.fft %rows, type = FFT, length = [8] : (!rows) -> !rows
  %y = stablehlo.transpose %z, dims = [1, 0] : (!rows) -> !columns
  return %y : !columns
}
