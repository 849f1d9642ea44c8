// RUN: hloom-opt --split-input-file --target avx2 --hloom-normalize --hloom-fuse --hloom-outline \
// RUN:   --hloom-partition=threads=4 --hloom-to-linalg --hloom-schedule %s | FileCheck %s

// CHECK-LABEL: func.func @tile_products(
// CHECK:       hloom.schedule =
// CHECK-SAME:  strategy = "product"
// CHECK-SAME:  tile = {columns = 16 : i64, rows = 5 : i64}
func.func @tile_products(%x: tensor<5x9xf32>, %w: tensor<9x16xf32>) -> tensor<5x16xf32> {
  %y = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0]
    : (tensor<5x9xf32>, tensor<9x16xf32>) -> tensor<5x16xf32>
  return %y : tensor<5x16xf32>
}

// -----

// CHECK-LABEL: func.func @tile_products__not_few_rows(
// CHECK:       hloom.schedule =
// CHECK-SAME:  strategy = "reduction"
func.func @tile_products__not_few_rows(
    %x: tensor<4x9xf32>, %w: tensor<9x16xf32>) -> tensor<4x16xf32> {
  %y = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0]
    : (tensor<4x9xf32>, tensor<9x16xf32>) -> tensor<4x16xf32>
  return %y : tensor<4x16xf32>
}

// -----

// CHECK-LABEL: func.func @tile_products__not_shallow(
// CHECK:       hloom.schedule =
// CHECK-SAME:  strategy = "reduction"
func.func @tile_products__not_shallow(
    %x: tensor<5x8xf32>, %w: tensor<8x16xf32>) -> tensor<5x16xf32> {
  %y = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0]
    : (tensor<5x8xf32>, tensor<8x16xf32>) -> tensor<5x16xf32>
  return %y : tensor<5x16xf32>
}

// -----

// The large operand runs along the depth, and the small one does not.
// CHECK-LABEL: func.func @copy_small_operands(
// CHECK:       hloom.schedule =
// CHECK-SAME:  operand = 1 : i64
// CHECK-SAME:  strides = array<i64: 1, 64>
// CHECK-SAME:  strategy = "copied_reduction"
func.func @copy_small_operands(%x: tensor<64x64xf32>, %w: tensor<64x3xf32>) -> tensor<64x3xf32> {
  %y = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0]
    : (tensor<64x64xf32>, tensor<64x3xf32>) -> tensor<64x3xf32>
  return %y : tensor<64x3xf32>
}

// -----

// CHECK-LABEL: func.func @copy_small_operands__not_read_rarely(
// CHECK:       hloom.schedule =
// CHECK-NOT:   copy
// CHECK-SAME:  strategy = "reduction"
func.func @copy_small_operands__not_read_rarely(
    %x: tensor<15x64xf32>, %w: tensor<64x3xf32>) -> tensor<15x3xf32> {
  %y = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0]
    : (tensor<15x64xf32>, tensor<64x3xf32>) -> tensor<15x3xf32>
  return %y : tensor<15x3xf32>
}

// -----

// Lanes run along the operand that fills them.
// CHECK-LABEL: func.func @swap_operands(
// CHECK:       hloom.schedule =
// CHECK-SAME:  left = 1 : i64
func.func @swap_operands(%x: tensor<256x256xf32>, %w: tensor<256x5xf32>) -> tensor<256x5xf32> {
  %y = stablehlo.dot_general %x, %w, contracting_dims = [0] x [0]
    : (tensor<256x256xf32>, tensor<256x5xf32>) -> tensor<256x5xf32>
  return %y : tensor<256x5xf32>
}

// -----

// CHECK-LABEL: func.func @swap_operands__not_wide(
// CHECK:       hloom.schedule =
// CHECK-SAME:  left = 0 : i64
func.func @swap_operands__not_wide(
    %x: tensor<256x256xf32>, %w: tensor<256x256xf32>) -> tensor<256x256xf32> {
  %y = stablehlo.dot_general %x, %w, contracting_dims = [0] x [0]
    : (tensor<256x256xf32>, tensor<256x256xf32>) -> tensor<256x256xf32>
  return %y : tensor<256x256xf32>
}

// -----

// CHECK-LABEL: func.func @read_rows_in_place(
// CHECK:       hloom.schedule =
// CHECK-NOT:   copy
// CHECK-SAME:  left = 0 : i64, left_steps = array<i64: 1020>
func.func @read_rows_in_place(
    %x: tensor<64x255xf32>, %w: tensor<64x256xf32>) -> tensor<255x256xf32> {
  %y = stablehlo.dot_general %x, %w, contracting_dims = [0] x [0]
    : (tensor<64x255xf32>, tensor<64x256xf32>) -> tensor<255x256xf32>
  return %y : tensor<255x256xf32>
}

// -----

// CHECK-LABEL: func.func @read_rows_in_place__not_far_apart(
// CHECK:       hloom.schedule =
// CHECK-SAME:  copy = 
// CHECK-SAME:  left = 0 : i64, left_steps = array<i64: 4>
func.func @read_rows_in_place__not_far_apart(
    %x: tensor<64x256xf32>, %w: tensor<64x256xf32>) -> tensor<256x256xf32> {
  %y = stablehlo.dot_general %x, %w, contracting_dims = [0] x [0]
    : (tensor<64x256xf32>, tensor<64x256xf32>) -> tensor<256x256xf32>
  return %y : tensor<256x256xf32>
}

// -----

// CHECK-LABEL: func.func @read_panels_in_place(
// CHECK:       hloom.schedule =
// CHECK-NOT:   packing
// CHECK-SAME:  right_steps = array<i64: 384>
func.func @read_panels_in_place(
    %x: tensor<12x256xf32>, %w: tensor<256x96xf32>) -> tensor<12x96xf32> {
  %y = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0]
    : (tensor<12x256xf32>, tensor<256x96xf32>) -> tensor<12x96xf32>
  return %y : tensor<12x96xf32>
}

// -----

// CHECK-LABEL: func.func @read_panels_in_place__not_many_rows(
// CHECK:       hloom.schedule =
// CHECK-SAME:  packing = {}
// CHECK-SAME:  panels = 
// CHECK-NOT:   right_steps
// CHECK-SAME:  strategy = "product"
func.func @read_panels_in_place__not_many_rows(
    %x: tensor<24x256xf32>, %w: tensor<256x96xf32>) -> tensor<24x96xf32> {
  %y = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0]
    : (tensor<24x256xf32>, tensor<256x96xf32>) -> tensor<24x96xf32>
  return %y : tensor<24x96xf32>
}

// -----

// CHECK-LABEL: func.func @transposed_panels(
// CHECK:       hloom.schedule =
// CHECK-SAME:  packing = {square = 8 : i64}
func.func @transposed_panels(%x: tensor<96x256xf32>, %w: tensor<96x256xf32>) -> tensor<96x96xf32> {
  %y = stablehlo.dot_general %x, %w, contracting_dims = [1] x [1]
    : (tensor<96x256xf32>, tensor<96x256xf32>) -> tensor<96x96xf32>
  return %y : tensor<96x96xf32>
}

// -----

// A block is as many rows of the operand as the hardware follows.
// CHECK-LABEL: func.func @stream_panels(
// CHECK:       hloom.schedule =
// CHECK-SAME:  steps = 8 : i64
// CHECK-NOT:   prefetch
// CHECK-SAME:  right_steps
func.func @stream_panels(%x: tensor<6x1024xf32>, %w: tensor<1024x1024xf32>) -> tensor<6x1024xf32> {
  %y = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0]
    : (tensor<6x1024xf32>, tensor<1024x1024xf32>) -> tensor<6x1024xf32>
  return %y : tensor<6x1024xf32>
}

// -----

// CHECK-LABEL: func.func @stream_panels__not_in_cache(
// CHECK:       hloom.schedule =
// CHECK-SAME:  steps = 64 : i64
// CHECK-SAME:  right_steps
func.func @stream_panels__not_in_cache(
    %x: tensor<6x64xf32>, %w: tensor<64x1024xf32>) -> tensor<6x1024xf32> {
  %y = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0]
    : (tensor<6x64xf32>, tensor<64x1024xf32>) -> tensor<6x1024xf32>
  return %y : tensor<6x1024xf32>
}

// -----

// CHECK-LABEL: func.func @prefetch_panels(
// CHECK:       hloom.schedule =
// CHECK-SAME:  prefetch = {
// CHECK-SAME:  stride = 1536 : i64
func.func @prefetch_panels(%x: tensor<96x256xf32>, %w: tensor<256x384xf32>) -> tensor<96x384xf32> {
  %y = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0]
    : (tensor<96x256xf32>, tensor<256x384xf32>) -> tensor<96x384xf32>
  return %y : tensor<96x384xf32>
}

// -----

// CHECK-LABEL: func.func @prefetch_panels__not_small(
// CHECK:       hloom.schedule =
// CHECK-NOT:   prefetch =
// CHECK-SAME:  strategy = "product"
func.func @prefetch_panels__not_small(
    %x: tensor<96x64xf32>, %w: tensor<64x384xf32>) -> tensor<96x384xf32> {
  %y = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0]
    : (tensor<96x64xf32>, tensor<64x384xf32>) -> tensor<96x384xf32>
  return %y : tensor<96x384xf32>
}

// -----

// The addend and the result, but not the bias.
// CHECK-LABEL: func.func @prefetch_epilogues(
// CHECK:       hloom.schedule =
// CHECK-SAME:  prefetched_tensors = array<i64: 2, 4>
func.func @prefetch_epilogues(%x: tensor<512x32xf32>, %w: tensor<32x256xf32>,
    %z: tensor<512x256xf32>, %bias: tensor<256xf32>) -> tensor<512x256xf32> {
  %y = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0]
    : (tensor<512x32xf32>, tensor<32x256xf32>) -> tensor<512x256xf32>
  %s = stablehlo.add %y, %z : tensor<512x256xf32>
  %b = stablehlo.broadcast_in_dim %bias, dims = [1] : (tensor<256xf32>) -> tensor<512x256xf32>
  %r = stablehlo.add %s, %b : tensor<512x256xf32>
  return %r : tensor<512x256xf32>
}

// -----

// CHECK-LABEL: func.func @prefetch_epilogues__not_what_lies_otherwise(
// CHECK:       hloom.schedule =
// CHECK-SAME:  prefetched_tensors = array<i64: 3>
func.func @prefetch_epilogues__not_what_lies_otherwise(
    %x: tensor<512x32xf32>, %w: tensor<32x256xf32>, %z: tensor<512x256xf32>) -> tensor<512x256xf32> {
  %y = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0]
    : (tensor<512x32xf32>, tensor<32x256xf32>) -> tensor<512x256xf32>
  %t = stablehlo.reverse %z, dims = [0] : tensor<512x256xf32>
  %r = stablehlo.add %y, %t : tensor<512x256xf32>
  return %r : tensor<512x256xf32>
}

// -----

// CHECK-LABEL: func.func @prefetch_epilogues__not_after_a_long_depth(
// CHECK:       hloom.schedule =
// CHECK-NOT:   prefetched_tensors
// CHECK-SAME:  strategy = "product"
func.func @prefetch_epilogues__not_after_a_long_depth(
    %x: tensor<512x2048xf32>, %w: tensor<2048x256xf32>) -> tensor<512x256xf32> {
  %y = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0]
    : (tensor<512x2048xf32>, tensor<2048x256xf32>) -> tensor<512x256xf32>
  return %y : tensor<512x256xf32>
}

// -----

// CHECK-LABEL: func.func @prefetch_next_rows(
// CHECK:       hloom.schedule =
// CHECK-SAME:  prefetched_lines = 4 : i64
func.func @prefetch_next_rows(%x: tensor<9000x256xf32>, %w: tensor<256x64xf32>) -> tensor<9000x64xf32> {
  %y = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0]
    : (tensor<9000x256xf32>, tensor<256x64xf32>) -> tensor<9000x64xf32>
  return %y : tensor<9000x64xf32>
}

// -----

// CHECK-LABEL: func.func @prefetch_next_rows__not_in_cache(
// CHECK:       hloom.schedule =
// CHECK-NOT:   prefetched_lines
// CHECK-SAME:  strategy = "product"
func.func @prefetch_next_rows__not_in_cache(
    %x: tensor<96x256xf32>, %w: tensor<256x64xf32>) -> tensor<96x64xf32> {
  %y = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0]
    : (tensor<96x256xf32>, tensor<256x64xf32>) -> tensor<96x64xf32>
  return %y : tensor<96x64xf32>
}

// -----

// Two panels of 9 runs of 65 steps. Without the padding, the runs would start 4 kB apart.
// CHECK-LABEL: func.func @padded_runs(
// CHECK:       hloom.schedule =
// CHECK-SAME:  blocks = {columns = 2 : i64
// CHECK-SAME:  steps = 64 : i64
// CHECK-SAME:  is_flat = true
// CHECK-SAME:  panels = 74880 : i64
func.func @padded_runs(%x: tensor<1x7x7x512xf32>, %w: tensor<512x512x3x3xf32>) -> tensor<1x7x7x512xf32> {
  %y = stablehlo.convolution(%x, %w) dim_numbers = [b, 0, 1, f]x[o, i, 0, 1]->[b, 0, 1, f],
    window = {pad = [[1, 1], [1, 1]]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64}
    : (tensor<1x7x7x512xf32>, tensor<512x512x3x3xf32>) -> tensor<1x7x7x512xf32>
  return %y : tensor<1x7x7x512xf32>
}

// -----

// CHECK-LABEL: func.func @narrow_last_panels(
// CHECK:       hloom.schedule =
// CHECK-SAME:  last_columns = 16 : i64
// CHECK-SAME:  tile = {columns = 24 : i64
func.func @narrow_last_panels(
    %x: tensor<96x256xf32>, %w: tensor<256x136xf32>) -> tensor<96x136xf32> {
  %y = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0]
    : (tensor<96x256xf32>, tensor<256x136xf32>) -> tensor<96x136xf32>
  return %y : tensor<96x136xf32>
}

// -----

// CHECK-LABEL: func.func @narrow_last_panels__not_for_little_gain(
// CHECK:       hloom.schedule =
// CHECK-SAME:  last_columns = 24 : i64
// CHECK-SAME:  tile = {columns = 24 : i64
func.func @narrow_last_panels__not_for_little_gain(
    %x: tensor<96x256xf32>, %w: tensor<256x1000xf32>) -> tensor<96x1000xf32> {
  %y = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0]
    : (tensor<96x256xf32>, tensor<256x1000xf32>) -> tensor<96x1000xf32>
  return %y : tensor<96x1000xf32>
}

// -----

// CHECK-LABEL: func.func @inline_microkernels(
// CHECK:       hloom.schedule =
// CHECK-SAME:  inlines_microkernel = true
func.func @inline_microkernels(%x: tensor<16x16xf32>, %w: tensor<16x16xf32>) -> tensor<16x16xf32> {
  %y = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0]
    : (tensor<16x16xf32>, tensor<16x16xf32>) -> tensor<16x16xf32>
  return %y : tensor<16x16xf32>
}

// -----

// CHECK-LABEL: func.func @inline_microkernels__not_deep(
// CHECK:       hloom.schedule =
// CHECK-NOT:   inlines_microkernel
// CHECK-SAME:  strategy = "product"
func.func @inline_microkernels__not_deep(
    %x: tensor<16x64xf32>, %w: tensor<64x16xf32>) -> tensor<16x16xf32> {
  %y = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0]
    : (tensor<16x64xf32>, tensor<64x16xf32>) -> tensor<16x16xf32>
  return %y : tensor<16x16xf32>
}

// -----

// CHECK-LABEL: func.func @narrow_microkernels(
// CHECK:       hloom.schedule =
// CHECK-SAME:  grouped = 2 : i64
// CHECK-SAME:  microkernel = "i16_pairs"
func.func @narrow_microkernels(%x: tensor<64x64xi8>, %w: tensor<64x64xi8>) -> tensor<64x64xi32> {
  %y = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0]
    : (tensor<64x64xi8>, tensor<64x64xi8>) -> tensor<64x64xi32>
  return %y : tensor<64x64xi32>
}

// -----

// CHECK-LABEL: func.func @narrow_microkernels__not_unsigned_halves(
// CHECK:       hloom.schedule =
// CHECK-SAME:  microkernel = "i32"
func.func @narrow_microkernels__not_unsigned_halves(
    %x: tensor<64x64xui16>, %w: tensor<64x64xui16>) -> tensor<64x64xi32> {
  %y = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0]
    : (tensor<64x64xui16>, tensor<64x64xui16>) -> tensor<64x64xi32>
  return %y : tensor<64x64xi32>
}

// -----

// With few rows, narrow weights are read as they lie.
// CHECK-LABEL: func.func @widens_in_registers(
// CHECK:       hloom.schedule =
// CHECK-SAME:  microkernel = "f32_bf16"
// CHECK-SAME:  right_steps = array<i64: 512>
func.func @widens_in_registers(%x: tensor<6x64xf32>, %w: tensor<64x256xbf16>) -> tensor<6x256xf32> {
  %y = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0]
    : (tensor<6x64xf32>, tensor<64x256xbf16>) -> tensor<6x256xf32>
  return %y : tensor<6x256xf32>
}

// -----

// CHECK-LABEL: func.func @widens_while_packing(
// CHECK:       hloom.schedule =
// CHECK-SAME:  microkernel = "f32"
// CHECK-SAME:  packing = {}
func.func @widens_while_packing(
    %x: tensor<96x256xf32>, %w: tensor<256x256xbf16>) -> tensor<96x256xf32> {
  %y = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0]
    : (tensor<96x256xf32>, tensor<256x256xbf16>) -> tensor<96x256xf32>
  return %y : tensor<96x256xf32>
}

// -----

// CHECK-LABEL: func.func @deep_products_go_in_blocks(
// CHECK:       hloom.schedule =
// CHECK-SAME:  steps = 512 : i64
// CHECK-SAME:  depth = [{dims = array<i64: 2>, shape = array<i64: 2048>}]
func.func @deep_products_go_in_blocks(
    %x: tensor<512x2048xf32>, %w: tensor<2048x512xf32>) -> tensor<512x512xf32> {
  %y = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0]
    : (tensor<512x2048xf32>, tensor<2048x512xf32>) -> tensor<512x512xf32>
  return %y : tensor<512x512xf32>
}

// -----

// The padded image is copied in the microkernel's type. A row of taps is one loop.
// CHECK-LABEL: func.func @convolution(
// CHECK:       hloom.schedule =
// CHECK-SAME:  shape = array<i64: 1, 18, 18, 8>
// CHECK-SAME:  shape = array<i64: 3>}, {dims = array<i64: 6, 7>, shape = array<i64: 3, 4>}]
// CHECK-SAME:  left_steps = array<i64: 288, 4>
// CHECK-SAME:  microkernel = "i16_pairs"
func.func @convolution(%x: tensor<1x16x16x8xi8>, %w: tensor<3x3x8x24xi8>) -> tensor<1x16x16x24xi32> {
  %y = stablehlo.convolution(%x, %w) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f],
    window = {pad = [[1, 1], [1, 1]]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64}
    : (tensor<1x16x16x8xi8>, tensor<3x3x8x24xi8>) -> tensor<1x16x16x24xi32>
  return %y : tensor<1x16x16x24xi32>
}

// -----

// CHECK-LABEL: func.func @dot_products(
// CHECK:       hloom.schedule =
// CHECK-SAME:  prefetch = {bits = 8 : i64
// CHECK-SAME:  strategy = "dots"
func.func @dot_products(
    %x: tensor<3x512xf32>, %q: tensor<512x512xi8>) -> tensor<3x512xf32> {
  %c = stablehlo.convert %q : (tensor<512x512xi8>) -> tensor<512x512xf32>
  %s = stablehlo.constant dense<0.5> : tensor<512x512xf32>
  %w = stablehlo.multiply %c, %s {hloom.expands} : tensor<512x512xf32>
  %y = stablehlo.dot_general %x, %w, contracting_dims = [1] x [1]
    : (tensor<3x512xf32>, tensor<512x512xf32>) -> tensor<3x512xf32>
  return %y : tensor<3x512xf32>
}

// -----

// CHECK-LABEL: func.func @dot_products_beat_packing(
// CHECK:       hloom.schedule =
// CHECK-SAME:  strategy = "dots"
func.func @dot_products_beat_packing(
    %x: tensor<6x512xf32>, %w: tensor<512x512xf32>) -> tensor<6x512xf32> {
  %y = stablehlo.dot_general %x, %w, contracting_dims = [1] x [1]
    : (tensor<6x512xf32>, tensor<512x512xf32>) -> tensor<6x512xf32>
  return %y : tensor<6x512xf32>
}

// -----

// CHECK-LABEL: func.func @dot_products__not_many_rows(
// CHECK:       hloom.schedule =
// CHECK-SAME:  strategy = "product"
func.func @dot_products__not_many_rows(
    %x: tensor<64x512xf32>, %w: tensor<512x512xf32>) -> tensor<64x512xf32> {
  %y = stablehlo.dot_general %x, %w, contracting_dims = [1] x [1]
    : (tensor<64x512xf32>, tensor<512x512xf32>) -> tensor<64x512xf32>
  return %y : tensor<64x512xf32>
}

// -----

// CHECK-LABEL: func.func @dot_products__not_few_columns(
// CHECK:       hloom.schedule =
// CHECK-SAME:  strategy = "reduction"
func.func @dot_products__not_few_columns(
    %x: tensor<3x512xf32>, %w: tensor<15x512xf32>) -> tensor<3x15xf32> {
  %y = stablehlo.dot_general %x, %w, contracting_dims = [1] x [1]
    : (tensor<3x512xf32>, tensor<15x512xf32>) -> tensor<3x15xf32>
  return %y : tensor<3x15xf32>
}

// -----

// CHECK-LABEL: func.func @compute_panels(
// CHECK:       hloom.schedule =
// CHECK-NOT:   packing
// CHECK-NOT:   right_steps
// CHECK-SAME:  strategy = "product"
func.func @compute_panels(
    %x: tensor<2x512xf32>, %q: tensor<512x512xi8>) -> tensor<2x512xf32> {
  %c = stablehlo.convert %q : (tensor<512x512xi8>) -> tensor<512x512xf32>
  %s = stablehlo.constant dense<0.5> : tensor<512x512xf32>
  %w = stablehlo.multiply %c, %s {hloom.expands} : tensor<512x512xf32>
  %y = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0]
    : (tensor<2x512xf32>, tensor<512x512xf32>) -> tensor<2x512xf32>
  return %y : tensor<2x512xf32>
}

// -----

// CHECK-LABEL: func.func @compute_panels__not_many_rows(
// CHECK:       hloom.schedule =
// CHECK-SAME:  packing = {}
func.func @compute_panels__not_many_rows(
    %x: tensor<64x512xf32>, %q: tensor<512x512xi8>) -> tensor<64x512xf32> {
  %c = stablehlo.convert %q : (tensor<512x512xi8>) -> tensor<512x512xf32>
  %s = stablehlo.constant dense<0.5> : tensor<512x512xf32>
  %w = stablehlo.multiply %c, %s {hloom.expands} : tensor<512x512xf32>
  %y = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0]
    : (tensor<64x512xf32>, tensor<512x512xf32>) -> tensor<64x512xf32>
  return %y : tensor<64x512xf32>
}

// -----

// CHECK-LABEL: func.func @a_strided_vector_is_copied(
// CHECK:       hloom.schedule =
// CHECK-SAME:  strategy = "copied_reduction"
func.func @a_strided_vector_is_copied(
    %a: tensor<400x400xf64>, %v: tensor<400x21xf64>) -> tensor<400x1xf64> {
  %x = stablehlo.slice %v [0:400, 3:4] : (tensor<400x21xf64>) -> tensor<400x1xf64>
  %y = stablehlo.dot_general %a, %x, contracting_dims = [1] x [0]
    : (tensor<400x400xf64>, tensor<400x1xf64>) -> tensor<400x1xf64>
  return %y : tensor<400x1xf64>
}

// -----

// CHECK-LABEL: func.func @specialize_few_rows(
// CHECK:       hloom.schedule =
// CHECK-SAME:  versions
module attributes {hloom.extents = array<i64: 2, 521, 512>} {
  func.func @specialize_few_rows(
      %x: tensor<521x512xf32>, %w: tensor<512x512xf32>, %n: tensor<1xi64>) -> tensor<521x512xf32> {
    %y = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0]
      : (tensor<521x512xf32>, tensor<512x512xf32>) -> tensor<521x512xf32>
    return %y : tensor<521x512xf32>
  }
}

// -----

// CHECK-LABEL: func.func @specialize_few_rows__not_for_weights_that_vary(
// CHECK-NOT:   versions
// CHECK:       hloom.schedule =
// CHECK-NOT:   versions
module attributes {hloom.extents = array<i64: 2, 521, 512>} {
  func.func @specialize_few_rows__not_for_weights_that_vary(
      %x: tensor<521x512xf32>, %w: tensor<512x521xf32>, %n: tensor<1xi64>) -> tensor<521x521xf32> {
    %y = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0]
      : (tensor<521x512xf32>, tensor<512x521xf32>) -> tensor<521x521xf32>
    return %y : tensor<521x521xf32>
  }
}

// -----

// CHECK-LABEL: func.func @the_image_of_a_padded_convolution_gives_the_rows(
// CHECK:       hloom.schedule =
// CHECK-SAME:  left = 0
func.func @the_image_of_a_padded_convolution_gives_the_rows(
    %x: tensor<2x40x40x48xf32>, %w: tensor<3x3x48x48xf32>) -> tensor<2x40x40x48xf32> {
  %y = stablehlo.convolution(%x, %w) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f],
    window = {pad = [[1, 1], [1, 1]]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64}
    : (tensor<2x40x40x48xf32>, tensor<3x3x48x48xf32>) -> tensor<2x40x40x48xf32>
  return %y : tensor<2x40x40x48xf32>
}

// -----

// CHECK-LABEL: func.func @rows_that_vary_end_in_a_short_tile(
// CHECK:       hloom.schedule =
// CHECK-SAME:  last_rows = {{[34]}} : i64
module attributes {hloom.extents = array<i64: 2, 521, 512>} {
  func.func @rows_that_vary_end_in_a_short_tile(
      %x: tensor<521x512xf32>, %w: tensor<512x512xf32>, %n: tensor<1xi64>) -> tensor<521x512xf32> {
    %y = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0]
      : (tensor<521x512xf32>, tensor<512x512xf32>) -> tensor<521x512xf32>
    return %y : tensor<521x512xf32>
  }
}

// -----

// CHECK-LABEL: func.func @one_row_takes_whole_panels(
// CHECK:       hloom.schedule =
// CHECK-SAME:  shape = array<i64: 768>, tile = 48
func.func @one_row_takes_whole_panels(%x: tensor<256xf32>, %p: tensor<32x256x24xf32>) -> tensor<768xf32> {
  %t = stablehlo.transpose %p, dims = [1, 0, 2] : (tensor<32x256x24xf32>) -> tensor<256x32x24xf32>
  %w = stablehlo.reshape %t : (tensor<256x32x24xf32>) -> tensor<256x768xf32>
  %y = stablehlo.dot_general %x, %w, contracting_dims = [0] x [0]
    : (tensor<256xf32>, tensor<256x768xf32>) -> tensor<768xf32>
  return %y : tensor<768xf32>
}

// -----

// CHECK-LABEL: func.func @spread_columns(
// CHECK:       hloom.schedule =
// CHECK-SAME:  spread = 24 : i64, strategy = "dots"
func.func @spread_columns(%w: tensor<3072x576xf32>, %x: tensor<576xf32>) -> tensor<3072xf32> {
  %y = stablehlo.dot_general %w, %x, contracting_dims = [1] x [0]
    : (tensor<3072x576xf32>, tensor<576xf32>) -> tensor<3072xf32>
  return %y : tensor<3072xf32>
}

// -----

// CHECK-LABEL: func.func @spread_columns__not_short_ones(
// CHECK:       hloom.schedule =
// CHECK-NOT:   spread =
// CHECK-SAME:  strategy = "dots"
func.func @spread_columns__not_short_ones(%w: tensor<3072x64xf32>, %x: tensor<64xf32>) -> tensor<3072xf32> {
  %y = stablehlo.dot_general %w, %x, contracting_dims = [1] x [0]
    : (tensor<3072x64xf32>, tensor<64xf32>) -> tensor<3072xf32>
  return %y : tensor<3072xf32>
}

// -----

// CHECK-LABEL: func.func @prefetch_panels__narrow_weights_by_their_wide_size(
// CHECK:       hloom.schedule =
// CHECK-SAME:  prefetch = {
// CHECK-SAME:  strategy = "dots"
func.func @prefetch_panels__narrow_weights_by_their_wide_size(%q: tensor<192x576xi8>, %x: tensor<576xf32>) -> tensor<192xf32> {
  %w = stablehlo.convert %q : (tensor<192x576xi8>) -> tensor<192x576xf32>
  %y = stablehlo.dot_general %w, %x, contracting_dims = [1] x [0]
    : (tensor<192x576xf32>, tensor<576xf32>) -> tensor<192xf32>
  return %y : tensor<192xf32>
}
