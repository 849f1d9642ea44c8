// The source of version_1_dialects.pickle, whose artifact holds CHLO, shape, tensor and arith ops.
func.func @main(%x: tensor<?x3xf32>, %y: tensor<3xf32>) -> (tensor<?x3xf32>, tensor<?xf32>) {
  %0 = chlo.broadcast_add %x, %y {broadcast_dimensions = array<i64: 1>}
    : (tensor<?x3xf32>, tensor<3xf32>) -> tensor<?x3xf32>
  %1 = chlo.erf %0 : tensor<?x3xf32> -> tensor<?x3xf32>
  %shape = shape.shape_of %x : tensor<?x3xf32> -> tensor<2xindex>
  %zero = arith.constant 0 : index
  %rows = tensor.extract %shape[%zero] : tensor<2xindex>
  %twice = arith.addi %rows, %rows : index
  %count = arith.index_cast %twice : index to i64
  %size = tensor.from_elements %count : tensor<1xi64>
  %2 = stablehlo.dynamic_iota %size, dim = 0 : (tensor<1xi64>) -> tensor<?xf32>
  return %1, %2 : tensor<?x3xf32>, tensor<?xf32>
}
