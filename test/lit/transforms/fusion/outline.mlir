// RUN: hloom-opt --split-input-file --hloom-outline %s | FileCheck %s

// CHECK-LABEL: func.func @equal_kernels_share_a_function(
// CHECK-NEXT: %[[A:.+]] = call @[[NEGATE:[a-z_0-9]+]](%arg0)
// CHECK-NEXT: %[[B:.+]] = call @[[NEGATE]](%[[A]])
// CHECK-NEXT: %[[C:.+]] = call @[[REVERSE:[a-z_0-9]+]](%[[B]])
// CHECK-NEXT: return %[[C]]
// CHECK: func.func private @[[NEGATE]]({{.*}}hloom.overwrites = array<i64: 0, 0>
// CHECK-NEXT: stablehlo.negate
// CHECK: func.func private @[[REVERSE]]({{.*}} attributes {hloom.fusion = "loop"}
// CHECK-NEXT: stablehlo.reverse
func.func @equal_kernels_share_a_function(%x: tensor<8xf32>) -> tensor<8xf32> {
  %a = stablehlo.negate %x : tensor<8xf32>
  %b = stablehlo.negate %a : tensor<8xf32>
  %c = stablehlo.reverse %b, dims = [0] : tensor<8xf32>
  return %c : tensor<8xf32>
}

// -----

// CHECK-LABEL: func.func @only_splats_move_into_kernels(
// CHECK-NEXT: %[[TABLE:.+]] = stablehlo.constant dense<[1, 2]>
// CHECK-NEXT: call @{{.+}}(%[[TABLE]])
// CHECK: func.func private
// CHECK-NEXT: stablehlo.constant dense<3>
func.func @only_splats_move_into_kernels() -> tensor<2xi32> {
  %table = stablehlo.constant dense<[1, 2]> : tensor<2xi32>
  %splat = stablehlo.constant dense<3> : tensor<2xi32>
  %y = stablehlo.add %table, %splat : tensor<2xi32>
  return %y : tensor<2xi32>
}

// -----

// CHECK-LABEL: func.func @a_reshape_needs_no_kernel(
// CHECK-NEXT: %[[Y:.+]] = stablehlo.reshape %arg0
// CHECK-NEXT: return %[[Y]]
func.func @a_reshape_needs_no_kernel(%x: tensor<2x3xf32>) -> tensor<6xf32> {
  %y = stablehlo.reshape %x : (tensor<2x3xf32>) -> tensor<6xf32>
  return %y : tensor<6xf32>
}

// -----

// CHECK-LABEL: func.func @kernels_stay_in_their_branch(
// CHECK-NEXT: stablehlo.if
// CHECK-NEXT: %[[Y:.+]] = func.call
// CHECK-NEXT: stablehlo.return %[[Y]]
func.func @kernels_stay_in_their_branch(%p: tensor<i1>, %x: tensor<8xf32>) -> tensor<8xf32> {
  %y = "stablehlo.if"(%p) ({
    %n = stablehlo.negate %x : tensor<8xf32>
    stablehlo.return %n : tensor<8xf32>
  }, {
    stablehlo.return %x : tensor<8xf32>
  }) : (tensor<i1>) -> tensor<8xf32>
  return %y : tensor<8xf32>
}
