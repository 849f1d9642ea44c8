// RUN: hloom-opt --hloom-fuse --split-input-file %s | filecheck %s

// CHECK-LABEL: @normalized_rows
// CHECK: hloom.fusion = "rows", hloom.rows = array<i64: 100>
// CHECK: hloom.fusion = "reduction", hloom.stage
// CHECK: hloom.fusion = "loop"{{.*}}hloom.stage
func.func @normalized_rows(%arg0: tensor<100x500xf32>) -> (tensor<100x500xf32>) {
  %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
  %0 = stablehlo.reduce(%arg0 init: %cst) applies stablehlo.add across dimensions = [1] : (tensor<100x500xf32>, tensor<f32>) -> tensor<100xf32>
  %1 = stablehlo.broadcast_in_dim %0, dims = [0] : (tensor<100xf32>) -> tensor<100x500xf32>
  %2 = stablehlo.divide %arg0, %1 : tensor<100x500xf32>
  return %2 : tensor<100x500xf32>
}

// -----

// CHECK-LABEL: @small_enough_for_the_cache
// CHECK-NOT: "rows"
func.func @small_enough_for_the_cache(%arg0: tensor<10x50xf32>) -> (tensor<10x50xf32>) {
  %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
  %0 = stablehlo.reduce(%arg0 init: %cst) applies stablehlo.add across dimensions = [1] : (tensor<10x50xf32>, tensor<f32>) -> tensor<10xf32>
  %1 = stablehlo.broadcast_in_dim %0, dims = [0] : (tensor<10xf32>) -> tensor<10x50xf32>
  %2 = stablehlo.divide %arg0, %1 : tensor<10x50xf32>
  return %2 : tensor<10x50xf32>
}

// -----

// CHECK-LABEL: @too_few_rows
// CHECK-NOT: "rows"
func.func @too_few_rows(%arg0: tensor<3x50000xf32>) -> (tensor<3x50000xf32>) {
  %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
  %0 = stablehlo.reduce(%arg0 init: %cst) applies stablehlo.add across dimensions = [1] : (tensor<3x50000xf32>, tensor<f32>) -> tensor<3xf32>
  %1 = stablehlo.broadcast_in_dim %0, dims = [0] : (tensor<3xf32>) -> tensor<3x50000xf32>
  %2 = stablehlo.divide %arg0, %1 : tensor<3x50000xf32>
  return %2 : tensor<3x50000xf32>
}

// -----

// CHECK-LABEL: @columns
// CHECK-NOT: "rows"
func.func @columns(%arg0: tensor<300x300xf32>) -> (tensor<300x300xf32>) {
  %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
  %0 = stablehlo.reduce(%arg0 init: %cst) applies stablehlo.add across dimensions = [0] : (tensor<300x300xf32>, tensor<f32>) -> tensor<300xf32>
  %1 = stablehlo.broadcast_in_dim %0, dims = [1] : (tensor<300xf32>) -> tensor<300x300xf32>
  %2 = stablehlo.divide %arg0, %1 : tensor<300x300xf32>
  return %2 : tensor<300x300xf32>
}

// -----

// CHECK-LABEL: @statistics_of_other_rows
// CHECK-NOT: "rows"
func.func @statistics_of_other_rows(%arg0: tensor<300x300xf32>, %arg1: tensor<300x300xf32>) -> (tensor<300x300xf32>) {
  %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
  %0 = stablehlo.reduce(%arg1 init: %cst) applies stablehlo.add across dimensions = [1] : (tensor<300x300xf32>, tensor<f32>) -> tensor<300xf32>
  %1 = stablehlo.reverse %0, dims = [0] : tensor<300xf32>
  %2 = stablehlo.broadcast_in_dim %1, dims = [0] : (tensor<300xf32>) -> tensor<300x300xf32>
  %3 = stablehlo.divide %arg0, %2 : tensor<300x300xf32>
  return %3 : tensor<300x300xf32>
}

// -----

// CHECK-LABEL: @siblings
// CHECK-NEXT: %[[R:.+]]:2 = call
// CHECK-NEXT: return %[[R]]#0, %[[R]]#1
func.func @siblings(%arg0: tensor<9xf32>, %arg1: tensor<9xf32>) -> (tensor<9xf32>, tensor<9xf32>) {
  %0 = stablehlo.add %arg0, %arg1 : tensor<9xf32>
  %1 = stablehlo.multiply %arg0, %arg1 : tensor<9xf32>
  return %0, %1 : tensor<9xf32>, tensor<9xf32>
}

// -----

// CHECK-LABEL: @strangers
// CHECK-NEXT: call
// CHECK-NEXT: call
func.func @strangers(%arg0: tensor<9xf32>, %arg1: tensor<9xf32>) -> (tensor<9xf32>, tensor<9xf32>) {
  %0 = stablehlo.negate %arg0 : tensor<9xf32>
  %1 = stablehlo.abs %arg1 : tensor<9xf32>
  return %0, %1 : tensor<9xf32>, tensor<9xf32>
}

// -----

// The sum is stored, not its two slices, and the update then runs in place.
// CHECK-LABEL: @update_from_itself
// CHECK-NEXT: call {{.*}}computed from the tensor that it is written into{{.*}} -> tensor<7xf32>
func.func @update_from_itself(%arg0: tensor<9xf32>, %arg1: tensor<i32>) -> (tensor<9xf32>) {
  %0 = stablehlo.slice %arg0 [2:9] : (tensor<9xf32>) -> tensor<7xf32>
  %1 = stablehlo.slice %arg0 [0:7] : (tensor<9xf32>) -> tensor<7xf32>
  %2 = stablehlo.add %0, %1 : tensor<7xf32>
  %3 = stablehlo.dynamic_update_slice %arg0, %2, %arg1 : (tensor<9xf32>, tensor<7xf32>, tensor<i32>) -> tensor<9xf32>
  return %3 : tensor<9xf32>
}
