// RUN: hloom-opt --hloom-normalize %s | FileCheck %s

// Upstream's canonicaliser would fold each of these StableHLO ops away.
// CHECK-LABEL: func.func @only_chlo_is_rewritten(
// CHECK-SAME:    %[[X:[^:]+]]: tensor<2xf32>
// CHECK-NEXT:    %[[ZERO:.+]] = stablehlo.constant dense<0.0
// CHECK-NEXT:    %[[SUM:.+]] = stablehlo.add %[[X]], %[[ZERO]]
// CHECK-NEXT:    %[[PRODUCT:.+]] = stablehlo.multiply %[[SUM]], %[[ZERO]]
// CHECK-NEXT:    %[[DIFFERENCE:.+]] = stablehlo.subtract %[[PRODUCT]], %[[PRODUCT]]
// CHECK-NEXT:    %[[NARROW:.+]] = stablehlo.convert %[[DIFFERENCE]]
// CHECK-NEXT:    %[[WIDE:.+]] = stablehlo.convert %[[NARROW]]
// CHECK-NEXT:    %[[RESULT:.+]] = stablehlo.add %[[WIDE]], %[[ZERO]]
// CHECK-NEXT:    return %[[RESULT]]
func.func @only_chlo_is_rewritten(%x: tensor<2xf32>) -> tensor<2xf32> {
  %zero = stablehlo.constant dense<0.0> : tensor<2xf32>
  %0 = stablehlo.add %x, %zero : tensor<2xf32>
  %1 = stablehlo.multiply %0, %zero : tensor<2xf32>
  %2 = stablehlo.subtract %1, %1 : tensor<2xf32>
  %3 = stablehlo.convert %2 : (tensor<2xf32>) -> tensor<2xbf16>
  %4 = stablehlo.convert %3 : (tensor<2xbf16>) -> tensor<2xf32>
  %5 = chlo.broadcast_add %4, %zero : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  return %5 : tensor<2xf32>
}

// CHECK-LABEL: func.func @exported_erf(
// CHECK-NEXT:    stablehlo.composite "hloom.erf"
// CHECK-NEXT:    return
func.func @exported_erf(%x: tensor<2xbf16>) -> tensor<2xbf16> {
  %0 = stablehlo.composite "chlo.erf" %x {decomposition = @float} : (tensor<2xbf16>) -> tensor<2xbf16>
  return %0 : tensor<2xbf16>
}
func.func private @float(%x: tensor<2xbf16>) -> tensor<2xbf16> {
  return %x : tensor<2xbf16>
}

// CHECK-LABEL: func.func @erf_by_name_only(
// CHECK-NEXT:    stablehlo.negate
// CHECK-NEXT:    return
func.func @erf_by_name_only(%x: tensor<2xi32>) -> tensor<2xi32> {
  %0 = stablehlo.composite "chlo.erf" %x {decomposition = @integer} : (tensor<2xi32>) -> tensor<2xi32>
  return %0 : tensor<2xi32>
}
func.func private @integer(%x: tensor<2xi32>) -> tensor<2xi32> {
  %0 = stablehlo.negate %x : tensor<2xi32>
  return %0 : tensor<2xi32>
}

// CHECK-LABEL: func.func @next_after(
// CHECK-NEXT:    stablehlo.composite "hloom.next_after"
// CHECK-NEXT:    return
func.func @next_after(%x: tensor<2xf32>, %y: tensor<2xf32>) -> tensor<2xf32> {
  %0 = chlo.next_after %x, %y : tensor<2xf32>, tensor<2xf32> -> tensor<2xf32>
  return %0 : tensor<2xf32>
}

// A step of f32 would be rounded away.
// CHECK-LABEL: func.func @narrow_next_after(
// CHECK-NOT:     stablehlo.composite
// CHECK:         return
func.func @narrow_next_after(%x: tensor<2xbf16>, %y: tensor<2xbf16>) -> tensor<2xbf16> {
  %0 = chlo.next_after %x, %y : tensor<2xbf16>, tensor<2xbf16> -> tensor<2xbf16>
  return %0 : tensor<2xbf16>
}
