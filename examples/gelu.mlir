// BERT's GELU as JAX exports it: 0.5 x (1 + tanh(sqrt(2 / pi) (x + 0.044715 x^3))).
module @gelu {
  func.func public @main(%arg0: tensor<1024x3072xf32>) -> tensor<1024x3072xf32> {
    %cst = stablehlo.constant dense<3.000000e+00> : tensor<f32>
    %0 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<1024x3072xf32>
    %1 = stablehlo.power %arg0, %0 : tensor<1024x3072xf32>
    %cst_0 = stablehlo.constant dense<4.471500e-02> : tensor<f32>
    %2 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<f32>) -> tensor<1024x3072xf32>
    %3 = stablehlo.multiply %2, %1 : tensor<1024x3072xf32>
    %4 = stablehlo.add %arg0, %3 : tensor<1024x3072xf32>
    %cst_1 = stablehlo.constant dense<0.797884583> : tensor<f32>
    %5 = stablehlo.broadcast_in_dim %cst_1, dims = [] : (tensor<f32>) -> tensor<1024x3072xf32>
    %6 = stablehlo.multiply %5, %4 : tensor<1024x3072xf32>
    %cst_2 = stablehlo.constant dense<5.000000e-01> : tensor<f32>
    %7 = stablehlo.broadcast_in_dim %cst_2, dims = [] : (tensor<f32>) -> tensor<1024x3072xf32>
    %8 = stablehlo.multiply %7, %arg0 : tensor<1024x3072xf32>
    %9 = stablehlo.tanh %6 : tensor<1024x3072xf32>
    %cst_3 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %10 = stablehlo.broadcast_in_dim %cst_3, dims = [] : (tensor<f32>) -> tensor<1024x3072xf32>
    %11 = stablehlo.add %10, %9 : tensor<1024x3072xf32>
    %12 = stablehlo.multiply %8, %11 : tensor<1024x3072xf32>
    return %12 : tensor<1024x3072xf32>
  }
}
