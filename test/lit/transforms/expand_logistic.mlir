// RUN: hloom-opt --hloom-expand-logistic %s | FileCheck %s --check-prefixes=CHECK,EXP
// RUN: hloom-opt --hloom-expand-logistic=strategy=tanh %s | FileCheck %s --check-prefixes=CHECK,TANH

// CHECK-LABEL: func.func @logistic(
// EXP-NEXT: %[[A:.+]] = stablehlo.abs %arg0
// EXP-NEXT: %[[N:.+]] = stablehlo.negate %[[A]]
// EXP-NEXT: %[[E:.+]] = stablehlo.exponential %[[N]] : tensor<2xf32>
// EXP: %[[NEGATIVE:.+]] = stablehlo.compare LT, %arg0
// EXP: %[[TOP:.+]] = stablehlo.select %[[NEGATIVE]], %[[E]]
// EXP: %[[S:.+]] = stablehlo.add %{{.+}}, %[[E]]
// EXP-NEXT: %[[Y:.+]] = stablehlo.divide %[[TOP]], %[[S]]
// TANH-NEXT: %[[HALF:.+]] = stablehlo.constant dense<5.0
// TANH-NEXT: %[[H:.+]] = stablehlo.multiply %[[HALF]], %arg0
// TANH-NEXT: %[[T:.+]] = stablehlo.tanh %[[H]] : tensor<2xf32>
// TANH-NEXT: %[[S:.+]] = stablehlo.multiply %[[HALF]], %[[T]]
// TANH-NEXT: %[[Y:.+]] = stablehlo.add %[[HALF]], %[[S]]
// CHECK-NEXT: return %[[Y]]
func.func @logistic(%x: tensor<2xf32>) -> tensor<2xf32> {
  %y = stablehlo.logistic %x : tensor<2xf32>
  return %y : tensor<2xf32>
}

// CHECK-LABEL: func.func @f16_expands_in_f32(
// CHECK-NEXT: %[[X:.+]] = stablehlo.convert %arg0
// EXP-NEXT: %[[A:.+]] = stablehlo.abs %[[X]]
// EXP-NEXT: %[[N:.+]] = stablehlo.negate %[[A]]
// EXP-NEXT: %[[E:.+]] = stablehlo.exponential %[[N]] : tensor<2xf32>
// EXP: %[[NEGATIVE:.+]] = stablehlo.compare LT, %[[X]]
// EXP: %[[TOP:.+]] = stablehlo.select %[[NEGATIVE]], %[[E]]
// EXP: %[[S:.+]] = stablehlo.add %{{.+}}, %[[E]]
// EXP-NEXT: %[[Y:.+]] = stablehlo.divide %[[TOP]], %[[S]]
// TANH-NEXT: %[[HALF:.+]] = stablehlo.constant dense<5.0
// TANH-NEXT: %[[H:.+]] = stablehlo.multiply %[[HALF]], %[[X]]
// TANH-NEXT: %[[T:.+]] = stablehlo.tanh %[[H]] : tensor<2xf32>
// TANH-NEXT: %[[S:.+]] = stablehlo.multiply %[[HALF]], %[[T]]
// TANH-NEXT: %[[Y:.+]] = stablehlo.add %[[HALF]], %[[S]]
// CHECK-NEXT: %[[NARROW:.+]] = stablehlo.convert %[[Y]]
// CHECK-NEXT: return %[[NARROW]]
func.func @f16_expands_in_f32(%x: tensor<2xf16>) -> tensor<2xf16> {
  %y = stablehlo.logistic %x : tensor<2xf16>
  return %y : tensor<2xf16>
}

// CHECK-LABEL: func.func @complex_stays(
// CHECK-NEXT: %[[Y:.+]] = stablehlo.logistic
// CHECK-NEXT: return %[[Y]]
func.func @complex_stays(%x: tensor<2xcomplex<f32>>) -> tensor<2xcomplex<f32>> {
  %y = stablehlo.logistic %x : tensor<2xcomplex<f32>>
  return %y : tensor<2xcomplex<f32>>
}

// CHECK-LABEL: func.func @spelled_out(
// EXP-NEXT: stablehlo.constant
// EXP-NEXT: stablehlo.negate
// EXP-NEXT: stablehlo.exponential
// EXP-NEXT: stablehlo.add
// EXP-NEXT: %[[Y:.+]] = stablehlo.divide
// TANH-NEXT: %[[HALF:.+]] = stablehlo.constant dense<5.0
// TANH-NEXT: %[[H:.+]] = stablehlo.multiply %[[HALF]], %arg0
// TANH-NEXT: %[[T:.+]] = stablehlo.tanh %[[H]] : tensor<2xf32>
// TANH-NEXT: %[[S:.+]] = stablehlo.multiply %[[HALF]], %[[T]]
// TANH-NEXT: %[[Y:.+]] = stablehlo.add %[[HALF]], %[[S]]
// CHECK-NEXT: return %[[Y]]
func.func @spelled_out(%x: tensor<2xf32>) -> (tensor<2xf32>) {
  %one = stablehlo.constant dense<1.0> : tensor<2xf32>
  %n = stablehlo.negate %x : tensor<2xf32>
  %e = stablehlo.exponential %n : tensor<2xf32>
  %s = stablehlo.add %e, %one : tensor<2xf32>
  %y = stablehlo.divide %one, %s : tensor<2xf32>
  return %y : tensor<2xf32>
}

// CHECK-LABEL: func.func @shared_exp_stays(
// CHECK-NEXT: stablehlo.constant
// CHECK-NEXT: stablehlo.negate
// CHECK-NEXT: stablehlo.exponential
// CHECK-NEXT: stablehlo.add
// CHECK-NEXT: %[[Y:.+]] = stablehlo.divide
// CHECK-NEXT: return %[[Y]]
func.func @shared_exp_stays(%x: tensor<2xf32>) -> (tensor<2xf32>, tensor<2xf32>) {
  %one = stablehlo.constant dense<1.0> : tensor<2xf32>
  %n = stablehlo.negate %x : tensor<2xf32>
  %e = stablehlo.exponential %n : tensor<2xf32>
  %s = stablehlo.add %e, %one : tensor<2xf32>
  %y = stablehlo.divide %one, %s : tensor<2xf32>
  return %y, %e : tensor<2xf32>, tensor<2xf32>
}

// CHECK-LABEL: func.func @other_constant_stays(
// CHECK-NEXT: stablehlo.constant
// CHECK-NEXT: stablehlo.negate
// CHECK-NEXT: stablehlo.exponential
// CHECK-NEXT: stablehlo.add
// CHECK-NEXT: %[[Y:.+]] = stablehlo.divide
// CHECK-NEXT: return %[[Y]]
func.func @other_constant_stays(%x: tensor<2xf32>) -> (tensor<2xf32>) {
  %one = stablehlo.constant dense<2.0> : tensor<2xf32>
  %n = stablehlo.negate %x : tensor<2xf32>
  %e = stablehlo.exponential %n : tensor<2xf32>
  %s = stablehlo.add %e, %one : tensor<2xf32>
  %y = stablehlo.divide %one, %s : tensor<2xf32>
  return %y : tensor<2xf32>
}
