// RUN: hloom-opt --hloom-normalize --hloom-normalize --hloom-fuse --hloom-partition=threads=2 --split-input-file --verify-diagnostics %s | FileCheck %s
// RUN: hloom-opt --hloom-normalize --hloom-outline --hloom-to-linalg --hloom-plan-buffers --hloom-vectorize --split-input-file --verify-diagnostics %s | FileCheck %s --check-prefix=LOWERED

// The routine reads memory, so its producers are a kernel of their own.
// CHECK-LABEL: func.func @many_small(
// CHECK:         hloom.fusion = "loop"
// CHECK:         stablehlo.negate
// CHECK:         stablehlo.transpose {{.*}} dims = [0, 2, 1]
// CHECK:         hloom.fusion = "lapack"
// CHECK-NEXT:    stablehlo.custom_call @hloom.lapack(%arg0) {hloom.flags = {uplo = 76 : ui8}, hloom.routine = "spotrf"}
// CHECK-NEXT:    return
// LOWERED:       llvm.func @hloom_many_small(
func.func @many_small(%a: tensor<500x4x4xf32>) -> tensor<500x4x4xf32> {
  %0 = stablehlo.negate %a : tensor<500x4x4xf32>
  %1:2 = stablehlo.custom_call @lapack_spotrf_ffi(%0) {mhlo.backend_config = {uplo = 76 : ui8}, operand_layouts = [dense<[1, 2, 0]> : tensor<3xindex>], result_layouts = [dense<[1, 2, 0]> : tensor<3xindex>, dense<0> : tensor<1xindex>]} : (tensor<500x4x4xf32>) -> (tensor<500x4x4xf32>, tensor<500xi32>)
  return %1#0 : tensor<500x4x4xf32>
}

// -----

// Large matrices are left to LAPACK. A complex number is a pair.
// CHECK-LABEL: func.func @few_large(
// CHECK:         hloom.fusion = "lapack"
// CHECK-NEXT:    (tensor<2x100x200x2xf64>) -> (tensor<2x100x200x2xf64>, tensor<2x100xi32>, tensor<2xi32>)
// LOWERED:       hloom.lapack = ["zgetrf"]
// LOWERED:       llvm.call @lapack_zgetrf(
func.func @few_large(%a: tensor<2x200x100xcomplex<f64>>) -> tensor<2x100xi32> {
  %0:3 = stablehlo.custom_call @lapack_zgetrf_ffi(%a) {operand_layouts = [dense<[1, 2, 0]> : tensor<3xindex>], result_layouts = [dense<[1, 2, 0]> : tensor<3xindex>, dense<[1, 0]> : tensor<2xindex>, dense<0> : tensor<1xindex>]} : (tensor<2x200x100xcomplex<f64>>) -> (tensor<2x200x100xcomplex<f64>>, tensor<2x100xi32>, tensor<2xi32>)
  return %0#1 : tensor<2x100xi32>
}

// -----

func.func @result_too_small(%a: tensor<1x4x4xf32>) -> tensor<1x2x2xf32> {
  // expected-error @below {{does not have the types of spotrf}}
  %0:2 = stablehlo.custom_call @hloom.lapack(%a) {hloom.flags = {uplo = 76 : ui8}, hloom.routine = "spotrf"} : (tensor<1x4x4xf32>) -> (tensor<1x2x2xf32>, tensor<1xi32>)
  return %0#0 : tensor<1x2x2xf32>
}

// -----

func.func @unknown_routine(%a: tensor<4x4xf32>) -> tensor<4x4xf32> {
  // expected-error @below {{@lapack_sgetri_ffi is not supported}}
  %0 = stablehlo.custom_call @lapack_sgetri_ffi(%a) : (tensor<4x4xf32>) -> tensor<4x4xf32>
  return %0 : tensor<4x4xf32>
}
