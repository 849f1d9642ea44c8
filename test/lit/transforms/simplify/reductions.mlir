// RUN: hloom-opt --hloom-simplify %s | FileCheck %s

// CHECK-LABEL: func.func @reduce_of_empty(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.broadcast_in_dim %arg1, dims = [] {{.*}} -> tensor<3xf32>
// CHECK-NEXT: return %[[V0]]
func.func @reduce_of_empty(%arg0: tensor<0x3xf32>, %arg1: tensor<f32>) -> tensor<3xf32> {
  %0 = stablehlo.reduce(%arg0 init: %arg1) applies stablehlo.add across dimensions = [0] : (tensor<0x3xf32>, tensor<f32>) -> tensor<3xf32>
  return %0 : tensor<3xf32>
}

// CHECK-LABEL: func.func @reduce_of_empty__not_two_elements(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.reduce(%arg0 init: %arg1) applies stablehlo.add across dimensions = [0]
// CHECK-NEXT: return %[[V0]]
func.func @reduce_of_empty__not_two_elements(%arg0: tensor<2x3xf32>, %arg1: tensor<f32>) -> tensor<3xf32> {
  %0 = stablehlo.reduce(%arg0 init: %arg1) applies stablehlo.add across dimensions = [0] : (tensor<2x3xf32>, tensor<f32>) -> tensor<3xf32>
  return %0 : tensor<3xf32>
}

// CHECK-LABEL: func.func @reduce_of_unit_dimensions(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.reshape %arg0 {{.*}} -> tensor<3xf32>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.broadcast_in_dim %arg1, dims = [] {{.*}} -> tensor<3xf32>
// CHECK-NEXT: %[[V2:.+]] = stablehlo.add %[[V1]], %[[V0]]
// CHECK-NEXT: return %[[V2]]
func.func @reduce_of_unit_dimensions(%arg0: tensor<3x1xf32>, %arg1: tensor<f32>) -> tensor<3xf32> {
  %0 = stablehlo.reduce(%arg0 init: %arg1) applies stablehlo.add across dimensions = [1] : (tensor<3x1xf32>, tensor<f32>) -> tensor<3xf32>
  return %0 : tensor<3xf32>
}

// CHECK-LABEL: func.func @reduce_of_unit_dimensions__zero_init(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.reshape %arg0 {{.*}} -> tensor<3xf32>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.constant dense<0.000000e+00>
// CHECK-NEXT: %[[V2:.+]] = stablehlo.add %[[V1]], %[[V0]]
// CHECK-NEXT: return %[[V2]]
func.func @reduce_of_unit_dimensions__zero_init(%arg0: tensor<3x1xf32>) -> tensor<3xf32> {
  %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
  %0 = stablehlo.reduce(%arg0 init: %cst) applies stablehlo.add across dimensions = [1] : (tensor<3x1xf32>, tensor<f32>) -> tensor<3xf32>
  return %0 : tensor<3xf32>
}

// CHECK-LABEL: func.func @reduce_of_unit_dimensions__no_dimensions(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.broadcast_in_dim %arg1, dims = [] {{.*}} -> tensor<3xf32>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.maximum %[[V0]], %arg0
// CHECK-NEXT: return %[[V1]]
func.func @reduce_of_unit_dimensions__no_dimensions(%arg0: tensor<3xf32>, %arg1: tensor<f32>) -> tensor<3xf32> {
  %0 = stablehlo.reduce(%arg0 init: %arg1) applies stablehlo.maximum across dimensions = [] : (tensor<3xf32>, tensor<f32>) -> tensor<3xf32>
  return %0 : tensor<3xf32>
}

// CHECK-LABEL: func.func @reduce_of_unit_dimensions__variadic(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.reshape %arg0 {{.*}} -> tensor<3xf32>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.reshape %arg1 {{.*}} -> tensor<3xi32>
// CHECK-NEXT: %[[V2:.+]] = stablehlo.broadcast_in_dim %arg2, dims = [] {{.*}} -> tensor<3xf32>
// CHECK-NEXT: %[[V3:.+]] = stablehlo.broadcast_in_dim %arg3, dims = [] {{.*}} -> tensor<3xi32>
// CHECK-NEXT: %[[V4:.+]] = stablehlo.compare GT, %[[V2]], %[[V0]]
// CHECK-NEXT: %[[V5:.+]] = stablehlo.select %[[V4]], %[[V2]], %[[V0]]
// CHECK-NEXT: %[[V6:.+]] = stablehlo.select %[[V4]], %[[V3]], %[[V1]]
// CHECK-NEXT: return %[[V5]], %[[V6]]
func.func @reduce_of_unit_dimensions__variadic(%arg0: tensor<3x1xf32>, %arg1: tensor<3x1xi32>, %arg2: tensor<f32>, %arg3: tensor<i32>) -> (tensor<3xf32>, tensor<3xi32>) {
  %0:2 = stablehlo.reduce(%arg0 init: %arg2), (%arg1 init: %arg3) across dimensions = [1] : (tensor<3x1xf32>, tensor<3x1xi32>, tensor<f32>, tensor<i32>) -> (tensor<3xf32>, tensor<3xi32>)
   reducer(%arg4: tensor<f32>, %arg6: tensor<f32>) (%arg5: tensor<i32>, %arg7: tensor<i32>)  {
    %1 = stablehlo.compare GT, %arg4, %arg6 : (tensor<f32>, tensor<f32>) -> tensor<i1>
    %2 = stablehlo.select %1, %arg4, %arg6 : tensor<i1>, tensor<f32>
    %3 = stablehlo.select %1, %arg5, %arg7 : tensor<i1>, tensor<i32>
    stablehlo.return %2, %3 : tensor<f32>, tensor<i32>
  }
  return %0#0, %0#1 : tensor<3xf32>, tensor<3xi32>
}

// CHECK-LABEL: func.func @reduce_of_unit_dimensions__not_longer(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.reduce(%arg0 init: %arg1) applies stablehlo.add across dimensions = [0, 1]
// CHECK-NEXT: return %[[V0]]
func.func @reduce_of_unit_dimensions__not_longer(%arg0: tensor<3x1xf32>, %arg1: tensor<f32>) -> tensor<f32> {
  %0 = stablehlo.reduce(%arg0 init: %arg1) applies stablehlo.add across dimensions = [0, 1] : (tensor<3x1xf32>, tensor<f32>) -> tensor<f32>
  return %0 : tensor<f32>
}

// CHECK-LABEL: func.func @unit_window(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.slice %arg0 [0:7:2]
// CHECK-NEXT: %[[V1:.+]] = stablehlo.broadcast_in_dim %arg1, dims = [] {{.*}} -> tensor<4xf32>
// CHECK-NEXT: %[[V2:.+]] = stablehlo.add %[[V1]], %[[V0]]
// CHECK-NEXT: return %[[V2]]
func.func @unit_window(%arg0: tensor<7xf32>, %arg1: tensor<f32>) -> tensor<4xf32> {
  %0 = "stablehlo.reduce_window"(%arg0, %arg1) <{base_dilations = array<i64: 1>, padding = dense<0> : tensor<1x2xi64>, window_dilations = array<i64: 1>, window_dimensions = array<i64: 1>, window_strides = array<i64: 2>}> ({
  ^bb0(%arg2: tensor<f32>, %arg3: tensor<f32>):
    %1 = stablehlo.add %arg2, %arg3 : tensor<f32>
    stablehlo.return %1 : tensor<f32>
  }) : (tensor<7xf32>, tensor<f32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: func.func @unit_window__not_wider(
// CHECK-NEXT: %[[V0:.+]] = "stablehlo.reduce_window"(%arg0, %arg1) <{base_dilations = array<i64: 1>, padding = dense<0> : tensor<1x2xi64>, window_dilations = array<i64: 1>, window_dimensions = array<i64: 2>, window_strides = array<i64: 1>}>
// CHECK: return %[[V0]]
func.func @unit_window__not_wider(%arg0: tensor<7xf32>, %arg1: tensor<f32>) -> tensor<6xf32> {
  %0 = "stablehlo.reduce_window"(%arg0, %arg1) <{base_dilations = array<i64: 1>, padding = dense<0> : tensor<1x2xi64>, window_dilations = array<i64: 1>, window_dimensions = array<i64: 2>, window_strides = array<i64: 1>}> ({
  ^bb0(%arg2: tensor<f32>, %arg3: tensor<f32>):
    %1 = stablehlo.add %arg2, %arg3 : tensor<f32>
    stablehlo.return %1 : tensor<f32>
  }) : (tensor<7xf32>, tensor<f32>) -> tensor<6xf32>
  return %0 : tensor<6xf32>
}

// CHECK-LABEL: func.func @unit_window__not_padded(
// CHECK-NEXT: %[[V0:.+]] = "stablehlo.reduce_window"(%arg0, %arg1) <{base_dilations = array<i64: 1>, padding = dense<{{\[\[}}1, 0]]> : tensor<1x2xi64>, window_dilations = array<i64: 1>, window_dimensions = array<i64: 1>, window_strides = array<i64: 1>}>
// CHECK: return %[[V0]]
func.func @unit_window__not_padded(%arg0: tensor<7xf32>, %arg1: tensor<f32>) -> tensor<8xf32> {
  %0 = "stablehlo.reduce_window"(%arg0, %arg1) <{base_dilations = array<i64: 1>, padding = dense<[[1, 0]]> : tensor<1x2xi64>, window_dilations = array<i64: 1>, window_dimensions = array<i64: 1>, window_strides = array<i64: 1>}> ({
  ^bb0(%arg2: tensor<f32>, %arg3: tensor<f32>):
    %1 = stablehlo.add %arg2, %arg3 : tensor<f32>
    stablehlo.return %1 : tensor<f32>
  }) : (tensor<7xf32>, tensor<f32>) -> tensor<8xf32>
  return %0 : tensor<8xf32>
}

// CHECK-LABEL: func.func @unit_window__not_dilated(
// CHECK-NEXT: %[[V0:.+]] = "stablehlo.reduce_window"(%arg0, %arg1) <{base_dilations = array<i64: 2>, padding = dense<0> : tensor<1x2xi64>, window_dilations = array<i64: 1>, window_dimensions = array<i64: 1>, window_strides = array<i64: 1>}>
// CHECK: return %[[V0]]
func.func @unit_window__not_dilated(%arg0: tensor<7xf32>, %arg1: tensor<f32>) -> tensor<13xf32> {
  %0 = "stablehlo.reduce_window"(%arg0, %arg1) <{base_dilations = array<i64: 2>, padding = dense<0> : tensor<1x2xi64>, window_dilations = array<i64: 1>, window_dimensions = array<i64: 1>, window_strides = array<i64: 1>}> ({
  ^bb0(%arg2: tensor<f32>, %arg3: tensor<f32>):
    %1 = stablehlo.add %arg2, %arg3 : tensor<f32>
    stablehlo.return %1 : tensor<f32>
  }) : (tensor<7xf32>, tensor<f32>) -> tensor<13xf32>
  return %0 : tensor<13xf32>
}

// CHECK-LABEL: func.func @reduce_of_transpose(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<0>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.reduce(%arg0 init: %[[V0]]) applies stablehlo.add across dimensions = [2]
// CHECK-NEXT: %[[V2:.+]] = stablehlo.transpose %[[V1]], dims = [1, 0]
// CHECK-NEXT: return %[[V2]]
func.func @reduce_of_transpose(%arg0: tensor<2x3x4xi32>) -> tensor<3x2xi32> {
  %0 = stablehlo.transpose %arg0, dims = [1, 2, 0] : (tensor<2x3x4xi32>) -> tensor<3x4x2xi32>
  %c = stablehlo.constant dense<0> : tensor<i32>
  %1 = stablehlo.reduce(%0 init: %c) applies stablehlo.add across dimensions = [1] : (tensor<3x4x2xi32>, tensor<i32>) -> tensor<3x2xi32>
  return %1 : tensor<3x2xi32>
}

// CHECK-LABEL: func.func @reduce_of_transpose__not_updated_in_place(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.transpose %arg0, dims = [1, 2, 0]
// CHECK-NEXT: %[[V1:.+]] = stablehlo.constant dense<7>
// CHECK-NEXT: %[[V2:.+]] = stablehlo.constant dense<0>
// CHECK-NEXT: %[[V3:.+]] = stablehlo.dynamic_update_slice %arg0, %[[V1]], %[[V2]], %[[V2]], %[[V2]]
// CHECK-NEXT: %[[V4:.+]] = stablehlo.reduce(%[[V0]] init: %[[V2]]) applies stablehlo.add across dimensions = [1]
// CHECK-NEXT: return %[[V4]], %[[V3]]
func.func @reduce_of_transpose__not_updated_in_place(%arg0: tensor<2x3x4xi32>) -> (tensor<3x2xi32>, tensor<2x3x4xi32>) {
  %0 = stablehlo.transpose %arg0, dims = [1, 2, 0] : (tensor<2x3x4xi32>) -> tensor<3x4x2xi32>
  %c = stablehlo.constant dense<7> : tensor<1x1x1xi32>
  %c_0 = stablehlo.constant dense<0> : tensor<i32>
  %1 = stablehlo.dynamic_update_slice %arg0, %c, %c_0, %c_0, %c_0 : (tensor<2x3x4xi32>, tensor<1x1x1xi32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<2x3x4xi32>
  %c_1 = stablehlo.constant dense<0> : tensor<i32>
  %2 = stablehlo.reduce(%0 init: %c_1) applies stablehlo.add across dimensions = [1] : (tensor<3x4x2xi32>, tensor<i32>) -> tensor<3x2xi32>
  return %2, %1 : tensor<3x2xi32>, tensor<2x3x4xi32>
}

// CHECK-LABEL: func.func @reduce_of_transpose__commutative(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<0xFF800000>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.reduce(%arg0 init: %[[V0]]) applies stablehlo.maximum across dimensions = [0, 1]
// CHECK-NEXT: return %[[V1]]
func.func @reduce_of_transpose__commutative(%arg0: tensor<2x3x4xf32>) -> tensor<4xf32> {
  %0 = stablehlo.transpose %arg0, dims = [1, 2, 0] : (tensor<2x3x4xf32>) -> tensor<3x4x2xf32>
  %cst = stablehlo.constant dense<0xFF800000> : tensor<f32>
  %1 = stablehlo.reduce(%0 init: %cst) applies stablehlo.maximum across dimensions = [0, 2] : (tensor<3x4x2xf32>, tensor<f32>) -> tensor<4xf32>
  return %1 : tensor<4xf32>
}

// CHECK-LABEL: func.func @reduce_of_transpose__ordered(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<0>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.reduce(%arg0 init: %[[V0]]) across dimensions = [1, 2]
// CHECK: return %[[V1]]
func.func @reduce_of_transpose__ordered(%arg0: tensor<2x3x4xi32>) -> tensor<2xi32> {
  %0 = stablehlo.transpose %arg0, dims = [1, 2, 0] : (tensor<2x3x4xi32>) -> tensor<3x4x2xi32>
  %c = stablehlo.constant dense<0> : tensor<i32>
  %1 = stablehlo.reduce(%0 init: %c) across dimensions = [0, 1] : (tensor<3x4x2xi32>, tensor<i32>) -> tensor<2xi32>
   reducer(%arg1: tensor<i32>, %arg2: tensor<i32>)  {
    stablehlo.return %arg2 : tensor<i32>
  }
  return %1 : tensor<2xi32>
}

// CHECK-LABEL: func.func @reduce_of_transpose__not_reordered(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.transpose %arg0, dims = [1, 2, 0]
// CHECK-NEXT: %[[V1:.+]] = stablehlo.constant dense<0>
// CHECK-NEXT: %[[V2:.+]] = stablehlo.reduce(%[[V0]] init: %[[V1]]) across dimensions = [0, 2]
// CHECK: return %[[V2]]
func.func @reduce_of_transpose__not_reordered(%arg0: tensor<2x3x4xi32>) -> tensor<4xi32> {
  %0 = stablehlo.transpose %arg0, dims = [1, 2, 0] : (tensor<2x3x4xi32>) -> tensor<3x4x2xi32>
  %c = stablehlo.constant dense<0> : tensor<i32>
  %1 = stablehlo.reduce(%0 init: %c) across dimensions = [0, 2] : (tensor<3x4x2xi32>, tensor<i32>) -> tensor<4xi32>
   reducer(%arg1: tensor<i32>, %arg2: tensor<i32>)  {
    stablehlo.return %arg2 : tensor<i32>
  }
  return %1 : tensor<4xi32>
}

// CHECK-LABEL: func.func @reduce_of_transpose__not_every_input(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.transpose %arg0, dims = [1, 0]
// CHECK-NEXT: %[[V1:[^ :]+]]:2 = stablehlo.reduce(%[[V0]] init: %arg2), (%arg1 init: %arg3) across dimensions = [1]
// CHECK: return %[[V1]]#0, %[[V1]]#1
func.func @reduce_of_transpose__not_every_input(%arg0: tensor<3x2xf32>, %arg1: tensor<2x3xi32>, %arg2: tensor<f32>, %arg3: tensor<i32>) -> (tensor<2xf32>, tensor<2xi32>) {
  %0 = stablehlo.transpose %arg0, dims = [1, 0] : (tensor<3x2xf32>) -> tensor<2x3xf32>
  %1:2 = stablehlo.reduce(%0 init: %arg2), (%arg1 init: %arg3) across dimensions = [1] : (tensor<2x3xf32>, tensor<2x3xi32>, tensor<f32>, tensor<i32>) -> (tensor<2xf32>, tensor<2xi32>)
   reducer(%arg4: tensor<f32>, %arg6: tensor<f32>) (%arg5: tensor<i32>, %arg7: tensor<i32>)  {
    %2 = stablehlo.compare GT, %arg4, %arg6 : (tensor<f32>, tensor<f32>) -> tensor<i1>
    %3 = stablehlo.select %2, %arg4, %arg6 : tensor<i1>, tensor<f32>
    %4 = stablehlo.select %2, %arg5, %arg7 : tensor<i1>, tensor<i32>
    stablehlo.return %3, %4 : tensor<f32>, tensor<i32>
  }
  return %1#0, %1#1 : tensor<2xf32>, tensor<2xi32>
}

// CHECK-LABEL: func.func @reduce_window_of_pad(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<0>
// CHECK-NEXT: %[[V1:.+]] = "stablehlo.reduce_window"(%arg0, %[[V0]]) <{base_dilations = array<i64: 1>, padding = dense<{{\[\[}}3, 1]]> : tensor<1x2xi64>, window_dilations = array<i64: 1>, window_dimensions = array<i64: 3>, window_strides = array<i64: 1>}>
// CHECK: return %[[V1]]
func.func @reduce_window_of_pad(%arg0: tensor<5xi32>) -> tensor<7xi32> {
  %c = stablehlo.constant dense<0> : tensor<i32>
  %0 = stablehlo.pad %arg0, %c, low = [2], high = [1], interior = [0] : (tensor<5xi32>, tensor<i32>) -> tensor<8xi32>
  %c_0 = stablehlo.constant dense<0> : tensor<i32>
  %1 = "stablehlo.reduce_window"(%0, %c_0) <{base_dilations = array<i64: 1>, padding = dense<[[1, 0]]> : tensor<1x2xi64>, window_dilations = array<i64: 1>, window_dimensions = array<i64: 3>, window_strides = array<i64: 1>}> ({
  ^bb0(%arg1: tensor<i32>, %arg2: tensor<i32>):
    %2 = stablehlo.add %arg1, %arg2 : tensor<i32>
    stablehlo.return %2 : tensor<i32>
  }) : (tensor<8xi32>, tensor<i32>) -> tensor<7xi32>
  return %1 : tensor<7xi32>
}

// CHECK-LABEL: func.func @reduce_window_of_pad__not_updated_in_place(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<0>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.pad %arg0, %[[V0]], low = [2], high = [1], interior = [0]
// CHECK-NEXT: %[[V2:.+]] = stablehlo.constant dense<7>
// CHECK-NEXT: %[[V3:.+]] = stablehlo.dynamic_update_slice %arg0, %[[V2]], %[[V0]]
// CHECK-NEXT: %[[V4:.+]] = "stablehlo.reduce_window"(%[[V1]], %[[V0]]) <{base_dilations = array<i64: 1>, padding = dense<{{\[\[}}1, 0]]> : tensor<1x2xi64>, window_dilations = array<i64: 1>, window_dimensions = array<i64: 3>, window_strides = array<i64: 1>}>
// CHECK: return %[[V4]], %[[V3]]
func.func @reduce_window_of_pad__not_updated_in_place(%arg0: tensor<5xi32>) -> (tensor<7xi32>, tensor<5xi32>) {
  %c = stablehlo.constant dense<0> : tensor<i32>
  %0 = stablehlo.pad %arg0, %c, low = [2], high = [1], interior = [0] : (tensor<5xi32>, tensor<i32>) -> tensor<8xi32>
  %c_0 = stablehlo.constant dense<7> : tensor<1xi32>
  %c_1 = stablehlo.constant dense<0> : tensor<i32>
  %1 = stablehlo.dynamic_update_slice %arg0, %c_0, %c_1 : (tensor<5xi32>, tensor<1xi32>, tensor<i32>) -> tensor<5xi32>
  %c_2 = stablehlo.constant dense<0> : tensor<i32>
  %2 = "stablehlo.reduce_window"(%0, %c_2) <{base_dilations = array<i64: 1>, padding = dense<[[1, 0]]> : tensor<1x2xi64>, window_dilations = array<i64: 1>, window_dimensions = array<i64: 3>, window_strides = array<i64: 1>}> ({
  ^bb0(%arg1: tensor<i32>, %arg2: tensor<i32>):
    %3 = stablehlo.add %arg1, %arg2 : tensor<i32>
    stablehlo.return %3 : tensor<i32>
  }) : (tensor<8xi32>, tensor<i32>) -> tensor<7xi32>
  return %2, %1 : tensor<7xi32>, tensor<5xi32>
}

// CHECK-LABEL: func.func @reduce_window_of_pad__maximum(
// CHECK-NEXT: %[[V0:.+]] = "stablehlo.reduce_window"(%arg0, %arg1) <{base_dilations = array<i64: 2>, padding = dense<1> : tensor<1x2xi64>, window_dilations = array<i64: 1>, window_dimensions = array<i64: 3>, window_strides = array<i64: 2>}>
// CHECK: return %[[V0]]
func.func @reduce_window_of_pad__maximum(%arg0: tensor<5xf32>, %arg1: tensor<f32>) -> tensor<5xf32> {
  %0 = stablehlo.pad %arg0, %arg1, low = [1], high = [1], interior = [1] : (tensor<5xf32>, tensor<f32>) -> tensor<11xf32>
  %1 = "stablehlo.reduce_window"(%0, %arg1) <{base_dilations = array<i64: 1>, padding = dense<0> : tensor<1x2xi64>, window_dilations = array<i64: 1>, window_dimensions = array<i64: 3>, window_strides = array<i64: 2>}> ({
  ^bb0(%arg2: tensor<f32>, %arg3: tensor<f32>):
    %2 = stablehlo.maximum %arg2, %arg3 : tensor<f32>
    stablehlo.return %2 : tensor<f32>
  }) : (tensor<11xf32>, tensor<f32>) -> tensor<5xf32>
  return %1 : tensor<5xf32>
}

// CHECK-LABEL: func.func @reduce_window_of_pad__not_other_value(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<0.000000e+00>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.pad %arg0, %[[V0]], low = [2], high = [1], interior = [0]
// CHECK-NEXT: %[[V2:.+]] = stablehlo.constant dense<0xFF800000>
// CHECK-NEXT: %[[V3:.+]] = "stablehlo.reduce_window"(%[[V1]], %[[V2]]) <{base_dilations = array<i64: 1>, padding = dense<0> : tensor<1x2xi64>, window_dilations = array<i64: 1>, window_dimensions = array<i64: 3>, window_strides = array<i64: 1>}>
// CHECK: return %[[V3]]
func.func @reduce_window_of_pad__not_other_value(%arg0: tensor<5xf32>) -> tensor<6xf32> {
  %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
  %0 = stablehlo.pad %arg0, %cst, low = [2], high = [1], interior = [0] : (tensor<5xf32>, tensor<f32>) -> tensor<8xf32>
  %cst_0 = stablehlo.constant dense<0xFF800000> : tensor<f32>
  %1 = "stablehlo.reduce_window"(%0, %cst_0) <{base_dilations = array<i64: 1>, padding = dense<0> : tensor<1x2xi64>, window_dilations = array<i64: 1>, window_dimensions = array<i64: 3>, window_strides = array<i64: 1>}> ({
  ^bb0(%arg1: tensor<f32>, %arg2: tensor<f32>):
    %2 = stablehlo.maximum %arg1, %arg2 : tensor<f32>
    stablehlo.return %2 : tensor<f32>
  }) : (tensor<8xf32>, tensor<f32>) -> tensor<6xf32>
  return %1 : tensor<6xf32>
}

// CHECK-LABEL: func.func @reduce_window_of_pad__not_counted_init(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<1>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.pad %arg0, %[[V0]], low = [2], high = [1], interior = [0]
// CHECK-NEXT: %[[V2:.+]] = "stablehlo.reduce_window"(%[[V1]], %[[V0]]) <{base_dilations = array<i64: 1>, padding = dense<0> : tensor<1x2xi64>, window_dilations = array<i64: 1>, window_dimensions = array<i64: 3>, window_strides = array<i64: 1>}>
// CHECK: return %[[V2]]
func.func @reduce_window_of_pad__not_counted_init(%arg0: tensor<5xi32>) -> tensor<6xi32> {
  %c = stablehlo.constant dense<1> : tensor<i32>
  %0 = stablehlo.pad %arg0, %c, low = [2], high = [1], interior = [0] : (tensor<5xi32>, tensor<i32>) -> tensor<8xi32>
  %c_0 = stablehlo.constant dense<1> : tensor<i32>
  %1 = "stablehlo.reduce_window"(%0, %c_0) <{base_dilations = array<i64: 1>, padding = dense<0> : tensor<1x2xi64>, window_dilations = array<i64: 1>, window_dimensions = array<i64: 3>, window_strides = array<i64: 1>}> ({
  ^bb0(%arg1: tensor<i32>, %arg2: tensor<i32>):
    %2 = stablehlo.add %arg1, %arg2 : tensor<i32>
    stablehlo.return %2 : tensor<i32>
  }) : (tensor<8xi32>, tensor<i32>) -> tensor<6xi32>
  return %1 : tensor<6xi32>
}

// CHECK-LABEL: func.func @reduce_window_of_pad__not_cropped(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<0>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.pad %arg0, %[[V0]], low = [-2], high = [1], interior = [0]
// CHECK-NEXT: %[[V2:.+]] = "stablehlo.reduce_window"(%[[V1]], %[[V0]]) <{base_dilations = array<i64: 1>, padding = dense<{{\[\[}}2, 0]]> : tensor<1x2xi64>, window_dilations = array<i64: 1>, window_dimensions = array<i64: 3>, window_strides = array<i64: 1>}>
// CHECK: return %[[V2]]
func.func @reduce_window_of_pad__not_cropped(%arg0: tensor<5xi32>) -> tensor<4xi32> {
  %c = stablehlo.constant dense<0> : tensor<i32>
  %0 = stablehlo.pad %arg0, %c, low = [-2], high = [1], interior = [0] : (tensor<5xi32>, tensor<i32>) -> tensor<4xi32>
  %c_0 = stablehlo.constant dense<0> : tensor<i32>
  %1 = "stablehlo.reduce_window"(%0, %c_0) <{base_dilations = array<i64: 1>, padding = dense<[[2, 0]]> : tensor<1x2xi64>, window_dilations = array<i64: 1>, window_dimensions = array<i64: 3>, window_strides = array<i64: 1>}> ({
  ^bb0(%arg1: tensor<i32>, %arg2: tensor<i32>):
    %2 = stablehlo.add %arg1, %arg2 : tensor<i32>
    stablehlo.return %2 : tensor<i32>
  }) : (tensor<4xi32>, tensor<i32>) -> tensor<4xi32>
  return %1 : tensor<4xi32>
}

// CHECK-LABEL: func.func @zero_added_to_sum(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<0.000000e+00> : tensor<f32>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.reduce(%arg0 init: %[[V0]]) applies stablehlo.add across dimensions = [1]
// CHECK-NEXT: return %[[V1]]
func.func @zero_added_to_sum(%x: tensor<4x2xf32>) -> tensor<4xf32> {
  %init = stablehlo.constant dense<0.0> : tensor<f32>
  %sum = stablehlo.reduce(%x init: %init) applies stablehlo.add across dimensions = [1]
      : (tensor<4x2xf32>, tensor<f32>) -> tensor<4xf32>
  %zero = stablehlo.constant dense<0.0> : tensor<4xf32>
  %y = stablehlo.add %zero, %sum : tensor<4xf32>
  return %y : tensor<4xf32>
}

// CHECK-LABEL: func.func @zero_added_to_sum__not_from_negative_zero(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<-0.000000e+00> : tensor<f32>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.reduce(%arg0 init: %[[V0]]) applies stablehlo.add across dimensions = [1]
// CHECK-NEXT: %[[V2:.+]] = stablehlo.constant dense<0.000000e+00> : tensor<4xf32>
// CHECK-NEXT: %[[V3:.+]] = stablehlo.add %[[V2]], %[[V1]]
// CHECK-NEXT: return %[[V3]]
func.func @zero_added_to_sum__not_from_negative_zero(%x: tensor<4x2xf32>) -> tensor<4xf32> {
  %init = stablehlo.constant dense<-0.0> : tensor<f32>
  %sum = stablehlo.reduce(%x init: %init) applies stablehlo.add across dimensions = [1]
      : (tensor<4x2xf32>, tensor<f32>) -> tensor<4xf32>
  %zero = stablehlo.constant dense<0.0> : tensor<4xf32>
  %y = stablehlo.add %zero, %sum : tensor<4xf32>
  return %y : tensor<4xf32>
}

// CHECK-LABEL: func.func @zero_added_to_sum__not_product(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<0.000000e+00> : tensor<f32>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.reduce(%arg0 init: %[[V0]]) applies stablehlo.multiply across dimensions = [1]
// CHECK-NEXT: %[[V2:.+]] = stablehlo.constant dense<0.000000e+00> : tensor<4xf32>
// CHECK-NEXT: %[[V3:.+]] = stablehlo.add %[[V2]], %[[V1]]
// CHECK-NEXT: return %[[V3]]
func.func @zero_added_to_sum__not_product(%x: tensor<4x2xf32>) -> tensor<4xf32> {
  %init = stablehlo.constant dense<0.0> : tensor<f32>
  %sum = stablehlo.reduce(%x init: %init) applies stablehlo.multiply across dimensions = [1]
      : (tensor<4x2xf32>, tensor<f32>) -> tensor<4xf32>
  %zero = stablehlo.constant dense<0.0> : tensor<4xf32>
  %y = stablehlo.add %zero, %sum : tensor<4xf32>
  return %y : tensor<4xf32>
}

// CHECK-LABEL: func.func @reduce_window_of_pad__not_scan(
// CHECK: %[[PADDED:.+]] = stablehlo.pad %arg0
// CHECK-NEXT: "stablehlo.reduce_window"(%[[PADDED]]
func.func @reduce_window_of_pad__not_scan(%x: tensor<7xf32>) -> tensor<8xf32> {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %padded = stablehlo.pad %x, %zero, low = [1], high = [0], interior = [0]
      : (tensor<7xf32>, tensor<f32>) -> tensor<8xf32>
  %y = "stablehlo.reduce_window"(%padded, %zero) <{
      padding = dense<[[7, 0]]> : tensor<1x2xi64>, window_dimensions = array<i64: 8>}> ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %sum = stablehlo.add %a, %b : tensor<f32>
    stablehlo.return %sum : tensor<f32>
  }) : (tensor<8xf32>, tensor<f32>) -> tensor<8xf32>
  return %y : tensor<8xf32>
}
