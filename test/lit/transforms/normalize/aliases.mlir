// RUN: hloom-opt --hloom-normalize=custom-calls=f %s | FileCheck %s

!v = tensor<3xf32>
!pair = tuple<!v, !v>

// CHECK-LABEL: func.func @operand_after_a_tuple(
// CHECK:         hloom.in_place = array<i64: 2, 0>
func.func @operand_after_a_tuple(%pair: !pair, %x: !v) -> !v {
  %r = stablehlo.custom_call @f(%pair, %x) {output_operand_aliases = [
    #stablehlo.output_operand_alias<output_tuple_indices = [], operand_index = 1, operand_tuple_indices = []>
  ]} : (!pair, !v) -> !v
  return %r : !v
}

// CHECK-LABEL: func.func @whole_tuple_and_result_after_it(
// CHECK:         hloom.in_place = array<i64: 0, 2, 1, 0, 2, 1>
func.func @whole_tuple_and_result_after_it(%x: !v, %pair: !pair) -> tuple<!pair, !v> {
  %r = stablehlo.custom_call @f(%x, %pair) {output_operand_aliases = [
    #stablehlo.output_operand_alias<output_tuple_indices = [1], operand_index = 0, operand_tuple_indices = []>,
    #stablehlo.output_operand_alias<output_tuple_indices = [0], operand_index = 1, operand_tuple_indices = []>
  ]} : (!v, !pair) -> tuple<!pair, !v>
  return %r : tuple<!pair, !v>
}

// CHECK-LABEL: func.func @element_of_a_tuple(
// CHECK:         hloom.in_place = array<i64: 1, 1>
func.func @element_of_a_tuple(%pair: !pair) -> (!v, !v) {
  %r:2 = stablehlo.custom_call @f(%pair) {output_operand_aliases = [
    #stablehlo.output_operand_alias<output_tuple_indices = [1], operand_index = 0, operand_tuple_indices = [1]>
  ]} : (!pair) -> (!v, !v)
  return %r#0, %r#1 : !v, !v
}
