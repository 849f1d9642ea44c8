// RUN: hloom-opt --split-input-file --target avx2 --hloom-normalize --hloom-fuse --hloom-outline \
// RUN:   --hloom-partition=threads=4 --hloom-to-linalg --hloom-schedule %s | FileCheck %s

// CHECK-LABEL: func.func @select_top_k(
// CHECK:       hloom.schedule =
// CHECK-SAME:  strategy = "selection"
func.func @select_top_k(%x: tensor<4x1000xf32>) -> (tensor<4x5xf32>, tensor<4x5xi32>) {
  %y:2 = chlo.top_k(%x, k = 5) : tensor<4x1000xf32> -> (tensor<4x5xf32>, tensor<4x5xi32>)
  return %y#0, %y#1 : tensor<4x5xf32>, tensor<4x5xi32>
}

// -----

// CHECK-LABEL: func.func @select_top_k__not_most_of_the_row(
// CHECK:       hloom.schedule =
// CHECK-SAME:  strategy = "sort_whole_rows"
func.func @select_top_k__not_most_of_the_row(%x: tensor<4x1000xf32>) -> (tensor<4x200xf32>, tensor<4x200xi32>) {
  %y:2 = chlo.top_k(%x, k = 200) : tensor<4x1000xf32> -> (tensor<4x200xf32>, tensor<4x200xi32>)
  return %y#0, %y#1 : tensor<4x200xf32>, tensor<4x200xi32>
}

// -----

// CHECK-LABEL: func.func @sort_across_rows(
// CHECK:       hloom.schedule =
// CHECK-SAME:  strategy = "sort_across_rows"
func.func @sort_across_rows(%x: tensor<100x96xi32>) -> tensor<100x96xi32> {
  %y = "stablehlo.sort"(%x) ({
  ^bb0(%a: tensor<i32>, %b: tensor<i32>):
    %c = stablehlo.compare LT, %a, %b : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %c : tensor<i1>
  }) {dimension = 1 : i64} : (tensor<100x96xi32>) -> tensor<100x96xi32>
  return %y : tensor<100x96xi32>
}

// -----

// CHECK-LABEL: func.func @sort_across_rows__not_long(
// CHECK:       hloom.schedule =
// CHECK-SAME:  strategy = "sort_whole_rows"
func.func @sort_across_rows__not_long(%x: tensor<100x97xi32>) -> tensor<100x97xi32> {
  %y = "stablehlo.sort"(%x) ({
  ^bb0(%a: tensor<i32>, %b: tensor<i32>):
    %c = stablehlo.compare LT, %a, %b : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %c : tensor<i1>
  }) {dimension = 1 : i64} : (tensor<100x97xi32>) -> tensor<100x97xi32>
  return %y : tensor<100x97xi32>
}

// -----

// CHECK-LABEL: func.func @sort_across_rows__not_few(
// CHECK:       hloom.schedule =
// CHECK-SAME:  strategy = "sort_whole_rows"
func.func @sort_across_rows__not_few(%x: tensor<3x96xi32>) -> tensor<3x96xi32> {
  %y = "stablehlo.sort"(%x) ({
  ^bb0(%a: tensor<i32>, %b: tensor<i32>):
    %c = stablehlo.compare LT, %a, %b : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %c : tensor<i1>
  }) {dimension = 1 : i64} : (tensor<3x96xi32>) -> tensor<3x96xi32>
  return %y : tensor<3x96xi32>
}

// -----

// CHECK-LABEL: func.func @share_sorted_rows(
// CHECK:       hloom.schedule =
// CHECK-SAME:  strategy = "sort_shared_rows"
func.func @share_sorted_rows(%x: tensor<100000xi32>) -> tensor<100000xi32> {
  %y = "stablehlo.sort"(%x) ({
  ^bb0(%a: tensor<i32>, %b: tensor<i32>):
    %c = stablehlo.compare LT, %a, %b : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %c : tensor<i1>
  }) {dimension = 0 : i64} : (tensor<100000xi32>) -> tensor<100000xi32>
  return %y : tensor<100000xi32>
}

// -----

// CHECK-LABEL: func.func @share_sorted_rows__not_a_row_for_each(
// CHECK:       hloom.schedule =
// CHECK-SAME:  strategy = "sort_whole_rows", tasks = array<i64: 4>
func.func @share_sorted_rows__not_a_row_for_each(%x: tensor<4x100000xi32>) -> tensor<4x100000xi32> {
  %y = "stablehlo.sort"(%x) ({
  ^bb0(%a: tensor<i32>, %b: tensor<i32>):
    %c = stablehlo.compare LT, %a, %b : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %c : tensor<i1>
  }) {dimension = 1 : i64} : (tensor<4x100000xi32>) -> tensor<4x100000xi32>
  return %y : tensor<4x100000xi32>
}

// -----

// CHECK-LABEL: func.func @share_sorted_rows__not_short(
// CHECK:       hloom.schedule =
// CHECK-SAME:  strategy = "sort_whole_rows", tasks = array<i64: 1>
func.func @share_sorted_rows__not_short(%x: tensor<8000xi32>) -> tensor<8000xi32> {
  %y = "stablehlo.sort"(%x) ({
  ^bb0(%a: tensor<i32>, %b: tensor<i32>):
    %c = stablehlo.compare LT, %a, %b : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %c : tensor<i1>
  }) {dimension = 0 : i64} : (tensor<8000xi32>) -> tensor<8000xi32>
  return %y : tensor<8000xi32>
}

// -----

// CHECK-LABEL: func.func @any_comparator_shared(
// CHECK:       hloom.schedule =
// CHECK-SAME:  local = 
// CHECK-SAME:  strategy = "merge_sort"
func.func @any_comparator_shared(%x: tensor<100000xi32>) -> tensor<100000xi32> {
  %y = "stablehlo.sort"(%x) ({
  ^bb0(%a: tensor<i32>, %b: tensor<i32>):
    %d = stablehlo.subtract %a, %b : tensor<i32>
    %c = stablehlo.compare LT, %d, %b : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %c : tensor<i1>
  }) {dimension = 0 : i64} : (tensor<100000xi32>) -> tensor<100000xi32>
  return %y : tensor<100000xi32>
}

// -----

// CHECK-LABEL: func.func @any_comparator(
// CHECK:       hloom.schedule =
// CHECK-NOT:   local
// CHECK-SAME:  strategy = "merge_sort", tasks = array<i64: 1>
func.func @any_comparator(%x: tensor<8000xi32>) -> tensor<8000xi32> {
  %y = "stablehlo.sort"(%x) ({
  ^bb0(%a: tensor<i32>, %b: tensor<i32>):
    %d = stablehlo.subtract %a, %b : tensor<i32>
    %c = stablehlo.compare LT, %d, %b : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %c : tensor<i1>
  }) {dimension = 0 : i64} : (tensor<8000xi32>) -> tensor<8000xi32>
  return %y : tensor<8000xi32>
}
