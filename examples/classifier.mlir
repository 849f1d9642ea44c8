// A linear classifier: softmax(x @ weights + bias), for a batch of 256 rows and 10 classes.
func.func @main(%x: tensor<256x64xf32> loc("x"), %weights: tensor<64x10xf32> loc("weights"),
                %bias: tensor<10xf32> loc("bias"))
    -> (tensor<256x10xf32> {jax.result_info = "probabilities"}) {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %lowest = stablehlo.constant dense<0xFF800000> : tensor<f32>
  %product = stablehlo.dot_general %x, %weights, contracting_dims = [1] x [0]
      : (tensor<256x64xf32>, tensor<64x10xf32>) -> tensor<256x10xf32>
  %biases = stablehlo.broadcast_in_dim %bias, dims = [1] : (tensor<10xf32>) -> tensor<256x10xf32>
  %logits = stablehlo.add %product, %biases : tensor<256x10xf32>
  %max = stablehlo.reduce(%logits init: %lowest) applies stablehlo.maximum across dimensions = [1]
      : (tensor<256x10xf32>, tensor<f32>) -> tensor<256xf32>
  %maxes = stablehlo.broadcast_in_dim %max, dims = [0] : (tensor<256xf32>) -> tensor<256x10xf32>
  %shifted = stablehlo.subtract %logits, %maxes : tensor<256x10xf32>
  %exp = stablehlo.exponential %shifted : tensor<256x10xf32>
  %sum = stablehlo.reduce(%exp init: %zero) applies stablehlo.add across dimensions = [1]
      : (tensor<256x10xf32>, tensor<f32>) -> tensor<256xf32>
  %sums = stablehlo.broadcast_in_dim %sum, dims = [0] : (tensor<256xf32>) -> tensor<256x10xf32>
  %probabilities = stablehlo.divide %exp, %sums : tensor<256x10xf32>
  return %probabilities : tensor<256x10xf32>
}
