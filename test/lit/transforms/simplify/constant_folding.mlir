// RUN: hloom-opt --hloom-simplify %s | FileCheck %s

// CHECK-LABEL: func.func @fold_elementwise(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<[0.333333343, 1.280000e+02, 0x7F800000, 0.000000e+00]> : tensor<4xf32>
// CHECK-NEXT: return %[[V0]]
func.func @fold_elementwise() -> tensor<4xf32> {
  %cst = stablehlo.constant dense<[1.000000e+00, -1.280000e+02, 7.000000e+00, 0.000000e+00]> : tensor<4xf32>
  %cst_0 = stablehlo.constant dense<[3.000000e+00, -1.000000e+00, 0.000000e+00, 5.000000e+00]> : tensor<4xf32>
  %0 = stablehlo.divide %cst, %cst_0 : tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: func.func @fold_elementwise__bf16(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<[3.339840e-01, 1.280000e+02, 0x7F80, 0.000000e+00]> : tensor<4xbf16>
// CHECK-NEXT: return %[[V0]]
func.func @fold_elementwise__bf16() -> tensor<4xbf16> {
  %cst = stablehlo.constant dense<[1.000000e+00, -1.280000e+02, 7.000000e+00, 0.000000e+00]> : tensor<4xbf16>
  %cst_0 = stablehlo.constant dense<[3.000000e+00, -1.000000e+00, 0.000000e+00, 5.000000e+00]> : tensor<4xbf16>
  %0 = stablehlo.divide %cst, %cst_0 : tensor<4xbf16>
  return %0 : tensor<4xbf16>
}

// CHECK-LABEL: func.func @fold_elementwise__i8(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<[0, -128, -1, 0]> : tensor<4xi8>
// CHECK-NEXT: return %[[V0]]
func.func @fold_elementwise__i8() -> tensor<4xi8> {
  %c = stablehlo.constant dense<[1, -128, 7, 0]> : tensor<4xi8>
  %c_0 = stablehlo.constant dense<[3, -1, 0, 5]> : tensor<4xi8>
  %0 = stablehlo.divide %c, %c_0 : tensor<4xi8>
  return %0 : tensor<4xi8>
}

// CHECK-LABEL: func.func @fold_elementwise__zeros(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<[0.000000e+00, 0.000000e+00, 0x7FC00000, 1.000000e+00]> : tensor<4xf32>
// CHECK-NEXT: return %[[V0]]
func.func @fold_elementwise__zeros() -> tensor<4xf32> {
  %cst = stablehlo.constant dense<[0.000000e+00, -0.000000e+00, 0x7FC00000, 1.000000e+00]> : tensor<4xf32>
  %cst_0 = stablehlo.constant dense<[-0.000000e+00, 0.000000e+00, 1.000000e+00, 0xFF800000]> : tensor<4xf32>
  %0 = stablehlo.maximum %cst, %cst_0 : tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: func.func @fold_elementwise__compare(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<[true, false, true, false]> : tensor<4xi1>
// CHECK-NEXT: return %[[V0]]
func.func @fold_elementwise__compare() -> tensor<4xi1> {
  %c = stablehlo.constant dense<[1, 200, 3, 4]> : tensor<4xui8>
  %c_0 = stablehlo.constant dense<4> : tensor<4xui8>
  %0 = stablehlo.compare LT, %c, %c_0 : (tensor<4xui8>, tensor<4xui8>) -> tensor<4xi1>
  return %0 : tensor<4xi1>
}

// CHECK-LABEL: func.func @fold_elementwise__convert(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<[1, 0, 127, -128]> : tensor<4xi8>
// CHECK-NEXT: return %[[V0]]
func.func @fold_elementwise__convert() -> tensor<4xi8> {
  %cst = stablehlo.constant dense<[1.500000e+00, 0x7FC00000, 3.000000e+02, 0xFF800000]> : tensor<4xf32>
  %0 = stablehlo.convert %cst : (tensor<4xf32>) -> tensor<4xi8>
  return %0 : tensor<4xi8>
}

// CHECK-LABEL: func.func @fold_elementwise__large_splat(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<1.41421354> : tensor<100x100xf32>
// CHECK-NEXT: return %[[V0]]
func.func @fold_elementwise__large_splat() -> tensor<100x100xf32> {
  %cst = stablehlo.constant dense<2.000000e+00> : tensor<100x100xf32>
  %0 = stablehlo.sqrt %cst : tensor<100x100xf32>
  return %0 : tensor<100x100xf32>
}

// CHECK-LABEL: func.func @fold_elementwise__not_for_approximated_op(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<[1.000000e+00, 2.000000e+00, 3.000000e+00, 4.000000e+00]> : tensor<4xf32>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.exponential %[[V0]]
// CHECK-NEXT: return %[[V1]]
func.func @fold_elementwise__not_for_approximated_op() -> tensor<4xf32> {
  %cst = stablehlo.constant dense<[1.000000e+00, 2.000000e+00, 3.000000e+00, 4.000000e+00]> : tensor<4xf32>
  %0 = stablehlo.exponential %cst : tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: func.func @fold_elementwise__not_for_variable(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<[1.000000e+00, 2.000000e+00, 3.000000e+00, 4.000000e+00]> : tensor<4xf32>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.add %[[V0]], %arg0
// CHECK-NEXT: return %[[V1]]
func.func @fold_elementwise__not_for_variable(%arg0: tensor<4xf32>) -> tensor<4xf32> {
  %cst = stablehlo.constant dense<[1.000000e+00, 2.000000e+00, 3.000000e+00, 4.000000e+00]> : tensor<4xf32>
  %0 = stablehlo.add %cst, %arg0 : tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: func.func @fold_moved_splat(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<2.000000e+00> : tensor<100x100xf32>
// CHECK-NEXT: return %[[V0]]
func.func @fold_moved_splat() -> tensor<100x100xf32> {
  %cst = stablehlo.constant dense<2.000000e+00> : tensor<100x100xf32>
  %0 = stablehlo.reverse %cst, dims = [0] : tensor<100x100xf32>
  return %0 : tensor<100x100xf32>
}

// CHECK-LABEL: func.func @fold_moved_splat__dynamic_slice(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<7> : tensor<2xi32>
// CHECK-NEXT: return %[[V0]]
func.func @fold_moved_splat__dynamic_slice(%arg0: tensor<i32>) -> tensor<2xi32> {
  %c = stablehlo.constant dense<7> : tensor<4xi32>
  %0 = stablehlo.dynamic_slice %c, %arg0, sizes = [2] : (tensor<4xi32>, tensor<i32>) -> tensor<2xi32>
  return %0 : tensor<2xi32>
}

// CHECK-LABEL: func.func @fold_moved_splat__pad(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<7.000000e+00> : tensor<7xf32>
// CHECK-NEXT: return %[[V0]]
func.func @fold_moved_splat__pad() -> tensor<7xf32> {
  %cst = stablehlo.constant dense<7.000000e+00> : tensor<4xf32>
  %cst_0 = stablehlo.constant dense<7.000000e+00> : tensor<f32>
  %0 = stablehlo.pad %cst, %cst_0, low = [1], high = [2], interior = [0] : (tensor<4xf32>, tensor<f32>) -> tensor<7xf32>
  return %0 : tensor<7xf32>
}

// CHECK-LABEL: func.func @fold_moved_splat__not_for_another_padding(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<0.000000e+00> : tensor<5000xf32>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.constant dense<-0.000000e+00> : tensor<f32>
// CHECK-NEXT: %[[V2:.+]] = stablehlo.pad %[[V0]], %[[V1]], low = [1], high = [2], interior = [0]
// CHECK-NEXT: return %[[V2]]
func.func @fold_moved_splat__not_for_another_padding() -> tensor<5003xf32> {
  %cst = stablehlo.constant dense<0.000000e+00> : tensor<5000xf32>
  %cst_0 = stablehlo.constant dense<-0.000000e+00> : tensor<f32>
  %0 = stablehlo.pad %cst, %cst_0, low = [1], high = [2], interior = [0] : (tensor<5000xf32>, tensor<f32>) -> tensor<5003xf32>
  return %0 : tensor<5003xf32>
}

// CHECK-LABEL: func.func @fold_data_movement(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<[1, 2, 3, 4, 7, 7, 7, 7]> : tensor<8xi8>
// CHECK-NEXT: return %[[V0]]
func.func @fold_data_movement() -> tensor<8xi8> {
  %c = stablehlo.constant dense<[1, 2, 3, 4]> : tensor<4xi8>
  %c_0 = stablehlo.constant dense<7> : tensor<4xi8>
  %0 = stablehlo.concatenate %c, %c_0, dim = 0 : (tensor<4xi8>, tensor<4xi8>) -> tensor<8xi8>
  return %0 : tensor<8xi8>
}

// CHECK-LABEL: func.func @fold_data_movement__bf16(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<[1.000000e+00, 2.000000e+00, 3.000000e+00, 4.000000e+00, 7.000000e+00, 7.000000e+00, 7.000000e+00, 7.000000e+00]> : tensor<8xbf16>
// CHECK-NEXT: return %[[V0]]
func.func @fold_data_movement__bf16() -> tensor<8xbf16> {
  %cst = stablehlo.constant dense<[1.000000e+00, 2.000000e+00, 3.000000e+00, 4.000000e+00]> : tensor<4xbf16>
  %cst_0 = stablehlo.constant dense<7.000000e+00> : tensor<4xbf16>
  %0 = stablehlo.concatenate %cst, %cst_0, dim = 0 : (tensor<4xbf16>, tensor<4xbf16>) -> tensor<8xbf16>
  return %0 : tensor<8xbf16>
}

// CHECK-LABEL: func.func @fold_data_movement__pad(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<[9.000000e+00, 2.000000e+00, 9.000000e+00, 3.000000e+00, 9.000000e+00, 4.000000e+00, 9.000000e+00, 9.000000e+00]> : tensor<8xf32>
// CHECK-NEXT: return %[[V0]]
func.func @fold_data_movement__pad() -> tensor<8xf32> {
  %cst = stablehlo.constant dense<[1.000000e+00, 2.000000e+00, 3.000000e+00, 4.000000e+00]> : tensor<4xf32>
  %cst_0 = stablehlo.constant dense<9.000000e+00> : tensor<f32>
  %0 = stablehlo.pad %cst, %cst_0, low = [-1], high = [2], interior = [1] : (tensor<4xf32>, tensor<f32>) -> tensor<8xf32>
  return %0 : tensor<8xf32>
}

// CHECK-LABEL: func.func @fold_data_movement__slice(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<[true, false]> : tensor<2xi1>
// CHECK-NEXT: return %[[V0]]
func.func @fold_data_movement__slice() -> tensor<2xi1> {
  %c = stablehlo.constant dense<[true, false, false, true]> : tensor<4xi1>
  %0 = stablehlo.slice %c [0:4:2] : (tensor<4xi1>) -> tensor<2xi1>
  return %0 : tensor<2xi1>
}

// CHECK-LABEL: func.func @fold_data_movement__gather(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<{{\[\[}}5, 6], [1, 2], [5, 6]]> : tensor<3x2xi32>
// CHECK-NEXT: return %[[V0]]
func.func @fold_data_movement__gather() -> tensor<3x2xi32> {
  %c = stablehlo.constant dense<[[1, 2], [3, 4], [5, 6]]> : tensor<3x2xi32>
  %c_0 = stablehlo.constant dense<[2, -1, 9]> : tensor<3xi32>
  %0 = "stablehlo.gather"(%c, %c_0) <{dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>, slice_sizes = array<i64: 1, 2>}> : (tensor<3x2xi32>, tensor<3xi32>) -> tensor<3x2xi32>
  return %0 : tensor<3x2xi32>
}

// CHECK-LABEL: func.func @fold_data_movement__update(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<[1, 2, 8, 9]> : tensor<4xi32>
// CHECK-NEXT: return %[[V0]]
func.func @fold_data_movement__update() -> tensor<4xi32> {
  %c = stablehlo.constant dense<[1, 2, 3, 4]> : tensor<4xi32>
  %c_0 = stablehlo.constant dense<[8, 9]> : tensor<2xi32>
  %c_1 = stablehlo.constant dense<7> : tensor<i32>
  %0 = stablehlo.dynamic_update_slice %c, %c_0, %c_1 : (tensor<4xi32>, tensor<2xi32>, tensor<i32>) -> tensor<4xi32>
  return %0 : tensor<4xi32>
}

// CHECK-LABEL: func.func @fold_data_movement__not_for_broadcast(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<[1.000000e+00, 2.000000e+00]> : tensor<2xf32>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.broadcast_in_dim %[[V0]], dims = [1]
// CHECK-NEXT: return %[[V1]]
func.func @fold_data_movement__not_for_broadcast() -> tensor<3x2xf32> {
  %cst = stablehlo.constant dense<[1.000000e+00, 2.000000e+00]> : tensor<2xf32>
  %0 = stablehlo.broadcast_in_dim %cst, dims = [1] : (tensor<2xf32>) -> tensor<3x2xf32>
  return %0 : tensor<3x2xf32>
}

// CHECK-LABEL: func.func @fold_data_movement__not_for_large_result(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<[1.000000e+00, 2.000000e+00]> : tensor<2xf32>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.constant dense<0.000000e+00> : tensor<f32>
// CHECK-NEXT: %[[V2:.+]] = stablehlo.pad %[[V0]], %[[V1]], low = [0], high = [5000], interior = [0]
// CHECK-NEXT: return %[[V2]]
func.func @fold_data_movement__not_for_large_result() -> tensor<5002xf32> {
  %cst = stablehlo.constant dense<[1.000000e+00, 2.000000e+00]> : tensor<2xf32>
  %cst_0 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
  %0 = stablehlo.pad %cst, %cst_0, low = [0], high = [5000], interior = [0] : (tensor<2xf32>, tensor<f32>) -> tensor<5002xf32>
  return %0 : tensor<5002xf32>
}

// CHECK-LABEL: func.func @fold_rearranged_weights(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<{{\[\[}}1.000000e+00, 4.000000e+00], [2.000000e+00, 5.000000e+00], [3.000000e+00, 6.000000e+00]]> : tensor<3x2xf32>
// CHECK-NEXT: return %[[V0]]
func.func @fold_rearranged_weights() -> tensor<3x2xf32> {
  %cst = stablehlo.constant dense<[[1.000000e+00, 2.000000e+00, 3.000000e+00], [4.000000e+00, 5.000000e+00, 6.000000e+00]]> : tensor<2x3xf32>
  %0 = stablehlo.transpose %cst, dims = [1, 0] : (tensor<2x3xf32>) -> tensor<3x2xf32>
  return %0 : tensor<3x2xf32>
}

// CHECK-LABEL: func.func @fold_rearranged_weights__reshape(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<{{\[\[}}1.000000e+00, 2.000000e+00], [3.000000e+00, 4.000000e+00]]> : tensor<2x2xbf16>
// CHECK-NEXT: return %[[V0]]
func.func @fold_rearranged_weights__reshape() -> tensor<2x2xbf16> {
  %cst = stablehlo.constant dense<[1.000000e+00, 2.000000e+00, 3.000000e+00, 4.000000e+00]> : tensor<4xbf16>
  %0 = stablehlo.reshape %cst : (tensor<4xbf16>) -> tensor<2x2xbf16>
  return %0 : tensor<2x2xbf16>
}

// CHECK-LABEL: func.func @fold_rearranged_weights__not_when_shared(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<[1, 2, 3, 4]> : tensor<4xi8>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.constant dense<{{\[\[}}1, 2], [3, 4]]> : tensor<2x2xi8>
// CHECK-NEXT: return %[[V0]], %[[V1]]
func.func @fold_rearranged_weights__not_when_shared() -> (tensor<4xi8>, tensor<2x2xi8>) {
  %c = stablehlo.constant dense<[1, 2, 3, 4]> : tensor<4xi8>
  %0 = stablehlo.reshape %c : (tensor<4xi8>) -> tensor<2x2xi8>
  return %c, %0 : tensor<4xi8>, tensor<2x2xi8>
}

// CHECK-LABEL: func.func @fold_moved_splat__then_convert(
// CHECK-NEXT: %[[Y:.+]] = stablehlo.constant dense<127> : tensor<6xi8>
// CHECK-NEXT: return %[[Y]]
func.func @fold_moved_splat__then_convert() -> tensor<6xi8> {
  %v0 = stablehlo.constant dense<300.5> : tensor<f32>
  %v1 = stablehlo.broadcast_in_dim %v0, dims = [] : (tensor<f32>) -> tensor<2x3xf32>
  %v2 = stablehlo.reshape %v1 : (tensor<2x3xf32>) -> tensor<6xf32>
  %v3 = stablehlo.convert %v2 : (tensor<6xf32>) -> tensor<6xi8>
  return %v3 : tensor<6xi8>
}

// CHECK-LABEL: func.func @fold_moved_splat__boolean(
// CHECK-NEXT: %[[Y:.+]] = stablehlo.constant dense<true> : tensor<9xi1>
// CHECK-NEXT: return %[[Y]]
func.func @fold_moved_splat__boolean() -> tensor<9xi1> {
  %v0 = stablehlo.constant dense<true> : tensor<i1>
  %v1 = stablehlo.broadcast_in_dim %v0, dims = [] : (tensor<i1>) -> tensor<9xi1>
  return %v1 : tensor<9xi1>
}

// CHECK-LABEL: func.func @fold_elementwise__narrowed_zero(
// CHECK-NEXT: %[[Y:.+]] = stablehlo.constant dense<-0.0
// CHECK-NEXT: return %[[Y]]
func.func @fold_elementwise__narrowed_zero() -> tensor<bf16> {
  %v0 = stablehlo.constant dense<-0.0> : tensor<f32>
  %v1 = stablehlo.convert %v0 : (tensor<f32>) -> tensor<bf16>
  return %v1 : tensor<bf16>
}

// CHECK-LABEL: func.func @fold_moved_splat__not_broadcast_of_array(
// CHECK-NEXT: stablehlo.constant dense<[1, 2]>
// CHECK-NEXT: %[[Y:.+]] = stablehlo.broadcast_in_dim
// CHECK-NEXT: return %[[Y]]
func.func @fold_moved_splat__not_broadcast_of_array() -> tensor<3x2xi32> {
  %v0 = stablehlo.constant dense<[1, 2]> : tensor<2xi32>
  %v1 = stablehlo.broadcast_in_dim %v0, dims = [1] : (tensor<2xi32>) -> tensor<3x2xi32>
  return %v1 : tensor<3x2xi32>
}

// CHECK-LABEL: func.func @fold_moved_splat__reshape(
// CHECK-NEXT: %[[Y:.+]] = stablehlo.constant dense<7> : tensor<2x3xi32>
// CHECK-NEXT: return %[[Y]]
func.func @fold_moved_splat__reshape() -> tensor<2x3xi32> {
  %c = stablehlo.constant dense<7> : tensor<6xi32>
  %y = stablehlo.reshape %c : (tensor<6xi32>) -> tensor<2x3xi32>
  return %y : tensor<2x3xi32>
}

// CHECK-LABEL: func.func @fold_elementwise__not_for_complex(
// CHECK: %[[Y:.+]] = stablehlo.multiply
// CHECK-NEXT: return %[[Y]]
func.func @fold_elementwise__not_for_complex() -> tensor<complex<f32>> {
  %c = stablehlo.constant dense<(0.1, 0.3)> : tensor<complex<f32>>
  %y = stablehlo.multiply %c, %c : tensor<complex<f32>>
  return %y : tensor<complex<f32>>
}

// CHECK-LABEL: func.func @fold_elementwise__next_after(
// CHECK-NEXT: %[[Y:.+]] = stablehlo.constant dense<0.99999994> : tensor<f32>
// CHECK-NEXT: return %[[Y]]
func.func @fold_elementwise__next_after() -> tensor<f32> {
  %one = stablehlo.constant dense<1.0> : tensor<f32>
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %y = stablehlo.composite "hloom.next_after" %one, %zero {decomposition = @unused} : (tensor<f32>, tensor<f32>) -> tensor<f32>
  return %y : tensor<f32>
}
func.func private @unused(%x: tensor<f32>, %y: tensor<f32>) -> tensor<f32> {
  return %x : tensor<f32>
}
