// RUN: hloom-opt --hloom-simplify %s | FileCheck %s

// CHECK-LABEL: func.func @neutral_mask(
// CHECK-NEXT: return %arg0
func.func @neutral_mask(%arg0: tensor<4xi8>) -> tensor<4xi8> {
  %c = stablehlo.constant dense<-1> : tensor<4xi8>
  %0 = stablehlo.and %arg0, %c : tensor<4xi8>
  return %0 : tensor<4xi8>
}

// CHECK-LABEL: func.func @neutral_mask__ui8(
// CHECK-NEXT: return %arg0
func.func @neutral_mask__ui8(%arg0: tensor<4xui8>) -> tensor<4xui8> {
  %c = stablehlo.constant dense<255> : tensor<4xui8>
  %0 = stablehlo.and %arg0, %c : tensor<4xui8>
  return %0 : tensor<4xui8>
}

// CHECK-LABEL: func.func @neutral_mask__i1(
// CHECK-NEXT: return %arg0
func.func @neutral_mask__i1(%arg0: tensor<4xi1>) -> tensor<4xi1> {
  %c = stablehlo.constant dense<true> : tensor<4xi1>
  %0 = stablehlo.and %arg0, %c : tensor<4xi1>
  return %0 : tensor<4xi1>
}

// CHECK-LABEL: func.func @neutral_mask__zero(
// CHECK-NEXT: return %arg0
func.func @neutral_mask__zero(%arg0: tensor<4xi32>) -> tensor<4xi32> {
  %c = stablehlo.constant dense<0> : tensor<4xi32>
  %0 = stablehlo.or %arg0, %c : tensor<4xi32>
  %c_0 = stablehlo.constant dense<0> : tensor<4xi32>
  %1 = stablehlo.xor %0, %c_0 : tensor<4xi32>
  return %1 : tensor<4xi32>
}

// CHECK-LABEL: func.func @neutral_mask__not_for_one(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<1> : tensor<4xi8>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.and %arg0, %[[V0]]
// CHECK-NEXT: return %[[V1]]
func.func @neutral_mask__not_for_one(%arg0: tensor<4xi8>) -> tensor<4xi8> {
  %c = stablehlo.constant dense<1> : tensor<4xi8>
  %0 = stablehlo.and %arg0, %c : tensor<4xi8>
  return %0 : tensor<4xi8>
}

// CHECK-LABEL: func.func @saturated_mask(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<-1> : tensor<4xi8>
// CHECK-NEXT: return %[[V0]]
func.func @saturated_mask(%arg0: tensor<4xi8>) -> tensor<4xi8> {
  %c = stablehlo.constant dense<-1> : tensor<4xi8>
  %0 = stablehlo.or %arg0, %c : tensor<4xi8>
  return %0 : tensor<4xi8>
}

// CHECK-LABEL: func.func @saturated_mask__i1(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<true> : tensor<4xi1>
// CHECK-NEXT: return %[[V0]]
func.func @saturated_mask__i1(%arg0: tensor<4xi1>) -> tensor<4xi1> {
  %c = stablehlo.constant dense<true> : tensor<4xi1>
  %0 = stablehlo.or %arg0, %c : tensor<4xi1>
  return %0 : tensor<4xi1>
}

// CHECK-LABEL: func.func @saturated_mask__zero(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<0> : tensor<4xui8>
// CHECK-NEXT: return %[[V0]]
func.func @saturated_mask__zero(%arg0: tensor<4xui8>) -> tensor<4xui8> {
  %c = stablehlo.constant dense<0> : tensor<4xui8>
  %0 = stablehlo.and %arg0, %c : tensor<4xui8>
  return %0 : tensor<4xui8>
}

// CHECK-LABEL: func.func @saturated_mask__not_for_one(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<1> : tensor<4xi8>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.or %arg0, %[[V0]]
// CHECK-NEXT: return %[[V1]]
func.func @saturated_mask__not_for_one(%arg0: tensor<4xi8>) -> tensor<4xi8> {
  %c = stablehlo.constant dense<1> : tensor<4xi8>
  %0 = stablehlo.or %arg0, %c : tensor<4xi8>
  return %0 : tensor<4xi8>
}

// CHECK-LABEL: func.func @xor_as_not(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.not %arg0
// CHECK-NEXT: return %[[V0]]
func.func @xor_as_not(%arg0: tensor<4xui8>) -> tensor<4xui8> {
  %c = stablehlo.constant dense<255> : tensor<4xui8>
  %0 = stablehlo.xor %arg0, %c : tensor<4xui8>
  return %0 : tensor<4xui8>
}

// CHECK-LABEL: func.func @xor_as_not__i1(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.not %arg0
// CHECK-NEXT: return %[[V0]]
func.func @xor_as_not__i1(%arg0: tensor<4xi1>) -> tensor<4xi1> {
  %c = stablehlo.constant dense<true> : tensor<4xi1>
  %0 = stablehlo.xor %arg0, %c : tensor<4xi1>
  return %0 : tensor<4xi1>
}

// CHECK-LABEL: func.func @xor_as_not__not_for_one(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<1> : tensor<4xi8>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.xor %arg0, %[[V0]]
// CHECK-NEXT: return %[[V1]]
func.func @xor_as_not__not_for_one(%arg0: tensor<4xi8>) -> tensor<4xi8> {
  %c = stablehlo.constant dense<1> : tensor<4xi8>
  %0 = stablehlo.xor %arg0, %c : tensor<4xi8>
  return %0 : tensor<4xi8>
}

// CHECK-LABEL: func.func @bitwise_idempotence(
// CHECK-NEXT: return %arg0
func.func @bitwise_idempotence(%arg0: tensor<4xi8>) -> tensor<4xi8> {
  %0 = stablehlo.and %arg0, %arg0 : tensor<4xi8>
  return %0 : tensor<4xi8>
}

// CHECK-LABEL: func.func @bitwise_idempotence__i1(
// CHECK-NEXT: return %arg0
func.func @bitwise_idempotence__i1(%arg0: tensor<4xi1>) -> tensor<4xi1> {
  %0 = stablehlo.and %arg0, %arg0 : tensor<4xi1>
  return %0 : tensor<4xi1>
}

// CHECK-LABEL: func.func @bitwise_idempotence__not_for_two_values(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.or %arg0, %arg1
// CHECK-NEXT: return %[[V0]]
func.func @bitwise_idempotence__not_for_two_values(%arg0: tensor<4xi8>, %arg1: tensor<4xi8>) -> tensor<4xi8> {
  %0 = stablehlo.or %arg0, %arg1 : tensor<4xi8>
  return %0 : tensor<4xi8>
}

// CHECK-LABEL: func.func @no_bit_set(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<0> : tensor<4xi8>
// CHECK-NEXT: return %[[V0]]
func.func @no_bit_set(%arg0: tensor<4xi8>) -> tensor<4xi8> {
  %0 = stablehlo.xor %arg0, %arg0 : tensor<4xi8>
  return %0 : tensor<4xi8>
}

// CHECK-LABEL: func.func @no_bit_set__complement(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<false> : tensor<4xi1>
// CHECK-NEXT: return %[[V0]]
func.func @no_bit_set__complement(%arg0: tensor<4xi1>) -> tensor<4xi1> {
  %0 = stablehlo.not %arg0 : tensor<4xi1>
  %1 = stablehlo.and %arg0, %0 : tensor<4xi1>
  return %1 : tensor<4xi1>
}

// CHECK-LABEL: func.func @no_bit_set__not_for_two_values(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.not %arg1
// CHECK-NEXT: %[[V1:.+]] = stablehlo.and %arg0, %[[V0]]
// CHECK-NEXT: return %[[V1]]
func.func @no_bit_set__not_for_two_values(%arg0: tensor<4xi8>, %arg1: tensor<4xi8>) -> tensor<4xi8> {
  %0 = stablehlo.not %arg1 : tensor<4xi8>
  %1 = stablehlo.and %arg0, %0 : tensor<4xi8>
  return %1 : tensor<4xi8>
}

// CHECK-LABEL: func.func @every_bit_set(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<18446744073709551615> : tensor<4xui64>
// CHECK-NEXT: return %[[V0]]
func.func @every_bit_set(%arg0: tensor<4xui64>) -> tensor<4xui64> {
  %0 = stablehlo.not %arg0 : tensor<4xui64>
  %1 = stablehlo.or %arg0, %0 : tensor<4xui64>
  return %1 : tensor<4xui64>
}

// CHECK-LABEL: func.func @every_bit_set__i1(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<true> : tensor<4xi1>
// CHECK-NEXT: return %[[V0]]
func.func @every_bit_set__i1(%arg0: tensor<4xi1>) -> tensor<4xi1> {
  %0 = stablehlo.not %arg0 : tensor<4xi1>
  %1 = stablehlo.or %arg0, %0 : tensor<4xi1>
  return %1 : tensor<4xi1>
}

// CHECK-LABEL: func.func @every_bit_set__xor(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<-1> : tensor<4xi8>
// CHECK-NEXT: return %[[V0]]
func.func @every_bit_set__xor(%arg0: tensor<4xi8>) -> tensor<4xi8> {
  %0 = stablehlo.not %arg0 : tensor<4xi8>
  %1 = stablehlo.xor %arg0, %0 : tensor<4xi8>
  return %1 : tensor<4xi8>
}

// CHECK-LABEL: func.func @every_bit_set__not_for_two_values(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.not %arg1
// CHECK-NEXT: %[[V1:.+]] = stablehlo.or %arg0, %[[V0]]
// CHECK-NEXT: return %[[V1]]
func.func @every_bit_set__not_for_two_values(%arg0: tensor<4xi8>, %arg1: tensor<4xi8>) -> tensor<4xi8> {
  %0 = stablehlo.not %arg1 : tensor<4xi8>
  %1 = stablehlo.or %arg0, %0 : tensor<4xi8>
  return %1 : tensor<4xi8>
}

// CHECK-LABEL: func.func @inversions_cancel(
// CHECK-NEXT: return %arg0
func.func @inversions_cancel(%arg0: tensor<4xi1>) -> tensor<4xi1> {
  %0 = stablehlo.not %arg0 : tensor<4xi1>
  %1 = stablehlo.not %0 : tensor<4xi1>
  return %1 : tensor<4xi1>
}

// CHECK-LABEL: func.func @inversions_cancel__i8(
// CHECK-NEXT: return %arg0
func.func @inversions_cancel__i8(%arg0: tensor<4xi8>) -> tensor<4xi8> {
  %0 = stablehlo.not %arg0 : tensor<4xi8>
  %1 = stablehlo.not %0 : tensor<4xi8>
  return %1 : tensor<4xi8>
}

// CHECK-LABEL: func.func @inversions_cancel__xor(
// CHECK-NEXT: return %arg0
func.func @inversions_cancel__xor(%arg0: tensor<1024xui8>, %arg1: tensor<1024xui8>) -> tensor<1024xui8> {
  %0 = stablehlo.xor %arg1, %arg0 : tensor<1024xui8>
  %1 = stablehlo.xor %arg1, %0 : tensor<1024xui8>
  return %1 : tensor<1024xui8>
}

// CHECK-LABEL: func.func @inversions_cancel__not_for_three_values(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.xor %arg1, %arg0
// CHECK-NEXT: %[[V1:.+]] = stablehlo.xor %arg2, %[[V0]]
// CHECK-NEXT: return %[[V1]]
func.func @inversions_cancel__not_for_three_values(%arg0: tensor<4xui8>, %arg1: tensor<4xui8>, %arg2: tensor<4xui8>) -> tensor<4xui8> {
  %0 = stablehlo.xor %arg1, %arg0 : tensor<4xui8>
  %1 = stablehlo.xor %arg2, %0 : tensor<4xui8>
  return %1 : tensor<4xui8>
}

// CHECK-LABEL: func.func @bitwise_absorption(
// CHECK-NEXT: return %arg0
func.func @bitwise_absorption(%arg0: tensor<1024xi8>, %arg1: tensor<1024xi8>) -> tensor<1024xi8> {
  %0 = stablehlo.and %arg1, %arg0 : tensor<1024xi8>
  %1 = stablehlo.or %0, %arg0 : tensor<1024xi8>
  return %1 : tensor<1024xi8>
}

// CHECK-LABEL: func.func @bitwise_absorption__i1(
// CHECK-NEXT: return %arg0
func.func @bitwise_absorption__i1(%arg0: tensor<4xi1>, %arg1: tensor<4xi1>) -> tensor<4xi1> {
  %0 = stablehlo.and %arg1, %arg0 : tensor<4xi1>
  %1 = stablehlo.or %0, %arg0 : tensor<4xi1>
  return %1 : tensor<4xi1>
}

// CHECK-LABEL: func.func @bitwise_absorption__not_for_xor(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.xor %arg1, %arg0
// CHECK-NEXT: %[[V1:.+]] = stablehlo.and %[[V0]], %arg0
// CHECK-NEXT: return %[[V1]]
func.func @bitwise_absorption__not_for_xor(%arg0: tensor<4xi8>, %arg1: tensor<4xi8>) -> tensor<4xi8> {
  %0 = stablehlo.xor %arg1, %arg0 : tensor<4xi8>
  %1 = stablehlo.and %0, %arg0 : tensor<4xi8>
  return %1 : tensor<4xi8>
}

// CHECK-LABEL: func.func @repeated_mask(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.and %arg1, %arg0
// CHECK-NEXT: return %[[V0]]
func.func @repeated_mask(%arg0: tensor<1024xi8>, %arg1: tensor<1024xi8>) -> tensor<1024xi8> {
  %0 = stablehlo.and %arg1, %arg0 : tensor<1024xi8>
  %1 = stablehlo.and %arg0, %0 : tensor<1024xi8>
  return %1 : tensor<1024xi8>
}

// CHECK-LABEL: func.func @repeated_mask__not_for_three_values(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.or %arg1, %arg0
// CHECK-NEXT: %[[V1:.+]] = stablehlo.or %arg2, %[[V0]]
// CHECK-NEXT: return %[[V1]]
func.func @repeated_mask__not_for_three_values(%arg0: tensor<4xi8>, %arg1: tensor<4xi8>, %arg2: tensor<4xi8>) -> tensor<4xi8> {
  %0 = stablehlo.or %arg1, %arg0 : tensor<4xi8>
  %1 = stablehlo.or %arg2, %0 : tensor<4xi8>
  return %1 : tensor<4xi8>
}

// CHECK-LABEL: func.func @de_morgan(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.or %arg0, %arg1
// CHECK-NEXT: %[[V1:.+]] = stablehlo.not %[[V0]]
// CHECK-NEXT: return %[[V1]]
func.func @de_morgan(%arg0: tensor<4xi1>, %arg1: tensor<4xi1>) -> tensor<4xi1> {
  %0 = stablehlo.not %arg0 : tensor<4xi1>
  %1 = stablehlo.not %arg1 : tensor<4xi1>
  %2 = stablehlo.and %0, %1 : tensor<4xi1>
  return %2 : tensor<4xi1>
}

// CHECK-LABEL: func.func @de_morgan__or(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.and %arg0, %arg1
// CHECK-NEXT: %[[V1:.+]] = stablehlo.not %[[V0]]
// CHECK-NEXT: return %[[V1]]
func.func @de_morgan__or(%arg0: tensor<1024xi8>, %arg1: tensor<1024xi8>) -> tensor<1024xi8> {
  %0 = stablehlo.not %arg0 : tensor<1024xi8>
  %1 = stablehlo.not %arg1 : tensor<1024xi8>
  %2 = stablehlo.or %0, %1 : tensor<1024xi8>
  return %2 : tensor<1024xi8>
}

// CHECK-LABEL: func.func @de_morgan__not_when_shared(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.not %arg0
// CHECK-NEXT: %[[V1:.+]] = stablehlo.not %arg1
// CHECK-NEXT: %[[V2:.+]] = stablehlo.and %[[V0]], %[[V1]]
// CHECK-NEXT: return %[[V0]], %[[V2]]
func.func @de_morgan__not_when_shared(%arg0: tensor<4xi1>, %arg1: tensor<4xi1>) -> (tensor<4xi1>, tensor<4xi1>) {
  %0 = stablehlo.not %arg0 : tensor<4xi1>
  %1 = stablehlo.not %arg1 : tensor<4xi1>
  %2 = stablehlo.and %0, %1 : tensor<4xi1>
  return %0, %2 : tensor<4xi1>, tensor<4xi1>
}

// CHECK-LABEL: func.func @neutral_shift(
// CHECK-NEXT: return %arg0
func.func @neutral_shift(%arg0: tensor<4xi8>) -> tensor<4xi8> {
  %c = stablehlo.constant dense<0> : tensor<4xi8>
  %0 = stablehlo.shift_right_arithmetic %arg0, %c : tensor<4xi8>
  return %0 : tensor<4xi8>
}

// CHECK-LABEL: func.func @neutral_shift__of_zero(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<0> : tensor<4xui8>
// CHECK-NEXT: return %[[V0]]
func.func @neutral_shift__of_zero(%arg0: tensor<4xui8>) -> tensor<4xui8> {
  %c = stablehlo.constant dense<0> : tensor<4xui8>
  %0 = stablehlo.shift_left %c, %arg0 : tensor<4xui8>
  return %0 : tensor<4xui8>
}

// CHECK-LABEL: func.func @neutral_shift__not_by_one(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<1> : tensor<4xi8>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.shift_left %arg0, %[[V0]]
// CHECK-NEXT: return %[[V1]]
func.func @neutral_shift__not_by_one(%arg0: tensor<4xi8>) -> tensor<4xi8> {
  %c = stablehlo.constant dense<1> : tensor<4xi8>
  %0 = stablehlo.shift_left %arg0, %c : tensor<4xi8>
  return %0 : tensor<4xi8>
}

// CHECK-LABEL: func.func @shift_beyond_width(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<0> : tensor<4xui8>
// CHECK-NEXT: return %[[V0]]
func.func @shift_beyond_width(%arg0: tensor<4xui8>) -> tensor<4xui8> {
  %c = stablehlo.constant dense<8> : tensor<4xui8>
  %0 = stablehlo.shift_left %arg0, %c : tensor<4xui8>
  return %0 : tensor<4xui8>
}

// CHECK-LABEL: func.func @shift_beyond_width__negative(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<0> : tensor<4xi32>
// CHECK-NEXT: return %[[V0]]
func.func @shift_beyond_width__negative(%arg0: tensor<4xi32>) -> tensor<4xi32> {
  %c = stablehlo.constant dense<-1> : tensor<4xi32>
  %0 = stablehlo.shift_right_logical %arg0, %c : tensor<4xi32>
  return %0 : tensor<4xi32>
}

// CHECK-LABEL: func.func @shift_beyond_width__not_within_width(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<7> : tensor<4xi8>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.shift_left %arg0, %[[V0]]
// CHECK-NEXT: return %[[V1]]
func.func @shift_beyond_width__not_within_width(%arg0: tensor<4xi8>) -> tensor<4xi8> {
  %c = stablehlo.constant dense<7> : tensor<4xi8>
  %0 = stablehlo.shift_left %arg0, %c : tensor<4xi8>
  return %0 : tensor<4xi8>
}

// CHECK-LABEL: func.func @shift_beyond_width__not_for_arithmetic(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<8> : tensor<4xi8>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.shift_right_arithmetic %arg0, %[[V0]]
// CHECK-NEXT: return %[[V1]]
func.func @shift_beyond_width__not_for_arithmetic(%arg0: tensor<4xi8>) -> tensor<4xi8> {
  %c = stablehlo.constant dense<8> : tensor<4xi8>
  %0 = stablehlo.shift_right_arithmetic %arg0, %c : tensor<4xi8>
  return %0 : tensor<4xi8>
}

// CHECK-LABEL: func.func @shift_of_shift(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<5> : tensor<4xui8>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.shift_left %arg0, %[[V0]]
// CHECK-NEXT: return %[[V1]]
func.func @shift_of_shift(%arg0: tensor<4xui8>) -> tensor<4xui8> {
  %c = stablehlo.constant dense<2> : tensor<4xui8>
  %0 = stablehlo.shift_left %arg0, %c : tensor<4xui8>
  %c_0 = stablehlo.constant dense<3> : tensor<4xui8>
  %1 = stablehlo.shift_left %0, %c_0 : tensor<4xui8>
  return %1 : tensor<4xui8>
}

// CHECK-LABEL: func.func @shift_of_shift__saturates(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<8> : tensor<4xi8>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.shift_right_arithmetic %arg0, %[[V0]]
// CHECK-NEXT: return %[[V1]]
func.func @shift_of_shift__saturates(%arg0: tensor<4xi8>) -> tensor<4xi8> {
  %c = stablehlo.constant dense<-1> : tensor<4xi8>
  %0 = stablehlo.shift_right_arithmetic %arg0, %c : tensor<4xi8>
  %c_0 = stablehlo.constant dense<3> : tensor<4xi8>
  %1 = stablehlo.shift_right_arithmetic %0, %c_0 : tensor<4xi8>
  return %1 : tensor<4xi8>
}

// CHECK-LABEL: func.func @shift_of_shift__not_for_two_directions(
// CHECK-NEXT: %[[V0:.+]] = stablehlo.constant dense<2> : tensor<4xi8>
// CHECK-NEXT: %[[V1:.+]] = stablehlo.shift_left %arg0, %[[V0]]
// CHECK-NEXT: %[[V2:.+]] = stablehlo.constant dense<3> : tensor<4xi8>
// CHECK-NEXT: %[[V3:.+]] = stablehlo.shift_right_logical %[[V1]], %[[V2]]
// CHECK-NEXT: return %[[V3]]
func.func @shift_of_shift__not_for_two_directions(%arg0: tensor<4xi8>) -> tensor<4xi8> {
  %c = stablehlo.constant dense<2> : tensor<4xi8>
  %0 = stablehlo.shift_left %arg0, %c : tensor<4xi8>
  %c_0 = stablehlo.constant dense<3> : tensor<4xi8>
  %1 = stablehlo.shift_right_logical %0, %c_0 : tensor<4xi8>
  return %1 : tensor<4xi8>
}
