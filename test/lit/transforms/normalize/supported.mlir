// RUN: hloom-opt --hloom-normalize --split-input-file --verify-diagnostics %s | FileCheck %s

// CHECK-LABEL: func.func @empty_and_narrow(
// CHECK-NEXT:    stablehlo.convert
func.func @empty_and_narrow(%x: tensor<0x3xf8E5M2>) -> tensor<0x3xui8> {
  %0 = stablehlo.convert %x : (tensor<0x3xf8E5M2>) -> tensor<0x3xui8>
  return %0 : tensor<0x3xui8>
}

// -----

func.func @names_the_line_in_the_callee(%x: tensor<2xf32>) -> tensor<2xf32> {
  %0 = call @callee(%x) : (tensor<2xf32>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}
func.func private @callee(%x: tensor<2xf32>) -> tensor<2xf32> {
  // expected-error @+1 {{stablehlo.custom_call @mystery is not supported}}
  %0 = stablehlo.custom_call @mystery(%x) : (tensor<2xf32>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}

// -----

func.func @unknown_dialect() {
  // expected-error @+1 {{other.op is not supported}}
  "other.op"() : () -> ()
  return
}

// -----

func.func @scalar_constant() {
  // expected-error @+1 {{the element type f80 is not supported}}
  %0 = arith.constant 1.0 : f80
  return
}

// -----

// expected-error @+1 {{the element type f80 is not supported}}
func.func @element_type(%x: tensor<2xf80>) {
  return
}

// -----

// expected-error @+1 {{only ranked tensors are supported}}
func.func @not_a_tensor(%x: memref<2xf32>) {
  return
}

// -----

func.func @too_large() {
  // expected-error @+1 {{no machine can hold}}
  %0 = stablehlo.iota dim = 0 : tensor<4294967296x4294967296xf32>
  return
}
