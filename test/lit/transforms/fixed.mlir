// RUN: hloom-opt --split-input-file --hloom-split-fixed='fixed=1,2' %s | FileCheck %s

// What depends on fixed arguments alone is passed in. The module says how to compute it.
// CHECK:       hloom.derived = {{\[\[}}tensor<64xf32>, array<i64: 2, 1>, "{{.*}}stablehlo.rsqrt{{.*}}stablehlo.multiply{{.*}}"]]
// CHECK-LABEL: func.func @main(
// CHECK-SAME:    %[[X:[^:]+]]: tensor<64xf32>, %[[GAIN:[^:]+]]: tensor<64xf32>, %{{[^:]+}}: tensor<64xf32>, %[[SCALE:[^:]+]]: tensor<64xf32>)
// CHECK-NEXT:    %[[SCALED:.+]] = stablehlo.multiply %[[X]], %[[SCALE]]
// CHECK-NEXT:    stablehlo.add %[[SCALED]], %[[GAIN]]
func.func @main(%x: tensor<64xf32>, %gain: tensor<64xf32>, %variance: tensor<64xf32>) -> tensor<64xf32> {
  %r = stablehlo.rsqrt %variance : tensor<64xf32>
  %s = stablehlo.multiply %gain, %r : tensor<64xf32>
  %y = stablehlo.multiply %x, %s : tensor<64xf32>
  %z = stablehlo.add %y, %gain : tensor<64xf32>
  return %z : tensor<64xf32>
}

// -----

// Another argument may change, constants are left to hloom-prepare, and a wider copy is not kept.
// CHECK-NOT:   hloom.derived
// CHECK-LABEL: func.func @main(
// CHECK-NEXT:    stablehlo.rsqrt
// CHECK-NEXT:    stablehlo.iota
// CHECK-NEXT:    stablehlo.sine
// CHECK-NEXT:    stablehlo.convert
func.func @main(%x: tensor<64xf32>, %w: tensor<64xi8>) -> (tensor<64xf32>, tensor<64xf32>, tensor<64xf32>) {
  %r = stablehlo.rsqrt %x : tensor<64xf32>
  %i = stablehlo.iota dim = 0 : tensor<64xf32>
  %s = stablehlo.sine %i : tensor<64xf32>
  %c = stablehlo.convert %w : (tensor<64xi8>) -> tensor<64xf32>
  return %r, %s, %c : tensor<64xf32>, tensor<64xf32>, tensor<64xf32>
}
