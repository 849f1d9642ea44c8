// The module of version_1.pickle. That file stands for those that users keep: never rewrite it.
func.func @stored(%x: tensor<?xf32>, %y: tensor<2xf32>) -> (tensor<?xf32>, tensor<2xf32>) {
  %scale = arith.constant dense<[3.0, 4.0]> : tensor<2xf32>
  %bias = stablehlo.constant dense_resource<bias> : tensor<2xf32>
  %square = chlo.square %x : tensor<?xf32> -> tensor<?xf32>
  %erf = chlo.erf %y : tensor<2xf32> -> tensor<2xf32>
  %tanh = stablehlo.tanh %y : tensor<2xf32>
  %0 = stablehlo.multiply %erf, %scale : tensor<2xf32>
  %1 = stablehlo.add %0, %bias : tensor<2xf32>
  %2 = stablehlo.add %1, %tanh : tensor<2xf32>
  return %square, %2 : tensor<?xf32>, tensor<2xf32>
}
{-# dialect_resources: { builtin: { bias: "0x040000000000803F00000040" } } #-}
