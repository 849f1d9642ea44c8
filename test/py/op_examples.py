"""A small use of each op, with what NumPy or SciPy says it gives."""

import numpy as np
from scipy import special

X, Y = np.float32([[0.25, 0.5, 0.75], [0.125, 0.625, 0.875]]), np.float32([[3, 1, 2], [2, 5, 4]])
N, K = np.int32([-7, 0, 12]), np.int32([2, 1, 3])
V, W, Z = X[0], Y[0], X + 1j * Y
SPECIAL, ZERO = np.float32([np.inf, -np.inf, 1]), np.float32(0)
LOWER = np.float32([[2, 0], [1, 3]])
F = "tensor<f32>"
ADD = f"({{ ^bb0(%a: {F}, %b: {F}): %r = stablehlo.add %a, %b : {F} stablehlo.return %r : {F} }})"
GREATER = f"""{{ ^bb0(%a: {F}, %b: {F}):
    %r = stablehlo.compare GT, %a, %b : ({F}, {F}) -> tensor<i1>
    stablehlo.return %r : tensor<i1> }}"""
ROWS = """dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0],
    start_index_map = [0], index_vector_dim = 1>"""
CONV = """dimension_numbers = #stablehlo.conv<[b, f, 0]x[o, i, 0]->[b, f, 0]>,
    feature_group_count = 1 : i64, batch_group_count = 1 : i64"""
NORM = "epsilon = 0.0 : f32, feature_index = 1 : i64"
WHITE = (Y - Y.mean(0)) / Y.std(0)


def ints(*values):
    return np.int64(values)


def arrays(**attributes):
    return ", ".join(f"{k} = array<i64: {str(v).strip('[]')}>" for k, v in attributes.items())


UNARY = {
    "abs": np.abs, "cbrt": np.cbrt, "ceil": np.ceil, "cosine": np.cos, "exponential": np.exp,
    "exponential_minus_one": np.expm1, "floor": np.floor, "log": np.log, "log_plus_one": np.log1p,
    "logistic": special.expit, "negate": np.negative, "round_nearest_even": np.rint,
    "round_nearest_afz": lambda x: np.floor(x + 0.5), "rsqrt": lambda x: x**-0.5, "sign": np.sign,
    "sine": np.sin, "sqrt": np.sqrt, "tan": np.tan, "tanh": np.tanh,
    "chlo.acos": np.arccos, "chlo.asin": np.arcsin, "chlo.asinh": np.arcsinh,
    "chlo.atanh": np.arctanh, "chlo.bessel_i1e": special.i1e, "chlo.cosh": np.cosh,
    "chlo.digamma": special.digamma, "chlo.erf": special.erf, "chlo.erf_inv": special.erfinv,
    "chlo.erfc": special.erfc, "chlo.lgamma": special.gammaln, "chlo.sinh": np.sinh,
    "chlo.square": np.square, "chlo.tan": np.tan, "chlo.atan": np.arctan,
    "optimization_barrier": np.copy,
}  # fmt: skip
BINARY = {
    "add": (X, Y, np.add), "atan2": (X, Y, np.arctan2), "divide": (X, Y, np.divide),
    "maximum": (N, K, np.maximum), "minimum": (N, K, np.minimum), "multiply": (X, Y, np.multiply),
    "power": (X, Y, np.power), "remainder": (N, K, np.fmod), "subtract": (X, Y, np.subtract),
    "and": (N, K, np.bitwise_and), "or": (N, K, np.bitwise_or), "xor": (N, K, np.bitwise_xor),
    "shift_left": (N, K, np.left_shift), "shift_right_arithmetic": (N, K, np.right_shift),
    "shift_right_logical": (N, K, lambda x, k: (x.view("u4") >> k.view("u4")).view("i4")),
    "complex": (X, Y, lambda x, y: x + 1j * y), "chlo.next_after": (X, Y, np.nextafter),
    "chlo.polygamma": (Y, X + 1, lambda n, x: np.float32(special.polygamma(n, x))),
    "chlo.zeta": (Y + 1, X, special.zeta),
}  # fmt: skip
LESS = "comparison_direction = #{}<comparison_direction LT>"

# Operands, results, attributes and regions. What follows a slash tells examples of one op apart.
EXAMPLES = {
    **{name: ([X], function(X)) for name, function in UNARY.items()},
    **{name: ([x, y], function(x, y)) for name, (x, y, function) in BINARY.items()},
    **{
        f"chlo.broadcast_{name.removeprefix('chlo.')}": ([x, y[:1]], function(x, y[:1]))
        for name, (x, y, function) in BINARY.items()
    },
    "chlo.broadcast_compare": ([N, K[:1]], K[:1] > N, LESS.format("chlo")),
    "chlo.broadcast_select": ([N > 0, N, K[:1]], np.where(N > 0, N, K[:1])),
    "chlo._asin_acos_kernel": (
        [Z], np.complex64(X / np.tan(np.arcsin(Z).real) + 1j * np.arcsin(Z).imag),
    ),
    "chlo.acosh": ([Y], np.arccosh(Y)),
    "chlo.conj": ([Z], Z.conj()),
    "chlo.constant": ([], K, "value = dense<[2, 1, 3]> : tensor<3xi32>"),
    "chlo.constant_like": ([X], 0 * X + 2, "value = 2.0 : f32"),
    "chlo.is_inf": ([SPECIAL], np.isinf(SPECIAL)),
    "chlo.is_neg_inf": ([SPECIAL], np.isneginf(SPECIAL)),
    "chlo.is_pos_inf": ([SPECIAL], np.isposinf(SPECIAL)),
    "chlo.mulhi": ([N << 20, K << 20], N * K << 8),
    "chlo.ragged_dot": (
        [X, np.stack([X.T, Y.T]), ints(1, 1)], np.stack([X @ X[0], Y @ X[1]]),
        """ragged_dot_dimension_numbers = #chlo.ragged_dot<lhs_contracting_dimensions = [1],
        rhs_contracting_dimensions = [1], lhs_ragged_dimensions = [0],
        rhs_group_dimensions = [0]>""",
    ),
    "chlo.scan": (
        [V, ZERO], [V.cumsum(), V.sum()], "dimension = 0, operandSegmentSizes = array<i32: 1, 1>,"
        "resultSegmentSizes = array<i32: 1, 1>",
        ADD.replace("return %r :", f"return %r, %r : {F},"),
    ),
    "chlo.top_k": ([W], [np.float32([3, 2]), np.int32([0, 2])], "k = 2 : i64"),
    "batch_norm_grad": ([Y, V, Y.mean(0), Y.var(0), 0 * Y + 1], [0 * Y, 0 * V, 0 * V + 2], NORM),
    "batch_norm_inference": ([Y, V, W, Y.mean(0), Y.var(0)], WHITE * V + W, NORM),
    "batch_norm_training": ([Y, V, W], [WHITE * V + W, Y.mean(0), Y.var(0)], NORM),
    "bitcast_convert": ([X], X.view(np.int32)),
    "broadcast": ([V], np.stack([V, V]), arrays(broadcast_sizes=2)),
    "broadcast_in_dim": ([V], np.stack([V, V]), arrays(broadcast_dimensions=1)),
    "cholesky": ([LOWER @ LOWER.T], LOWER, "lower = true"),
    "clamp": ([-K, N, K], N.clip(-K, K)),
    "compare": ([N, K], N < K, LESS.format("stablehlo")),
    "concatenate": ([X, Y], np.vstack([X, Y]), "dimension = 0 : i64"),
    "convert": ([N], np.float32(N)),
    "convolution": ([X[None], Y[None]], (X * Y).sum().reshape(1, 1, 1), CONV),
    "count_leading_zeros": ([N], np.int32([0, 32, 28])),
    "custom_call": ([X], special.erf(X), 'call_target_name = "mhlo.erf"'),
    "custom_call/hint": ([X], X, 'call_target_name = "Sharding"'),
    "dot": ([X, W], X @ W),
    "dot_general": ([X, Y], X @ Y.T, """dot_dimension_numbers = #stablehlo.dot<
        lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [1]>"""),
    "dynamic_broadcast_in_dim": ([V, ints(2, 3)], np.stack([V, V]), arrays(broadcast_dimensions=1)),
    "dynamic_conv": (
        [V[None, None], W[None, None], ints([1, 2])],
        np.correlate(np.pad(V, (1, 2)), W)[None, None], CONV,
    ),
    "dynamic_gather": ([X, ints(1, 0), ints(1, 2)], X[::-1, :2], ROWS),
    "dynamic_iota": ([ints(3)], ints(0, 1, 2), "iota_dimension = 0 : i64"),
    "dynamic_pad": ([W, ZERO - 1, ints(-1), ints(2), ints(1)], np.float32([-1, 1, -1, 2, -1, -1])),
    "dynamic_reshape": ([X, ints(3, 2)], X.reshape(3, 2)),
    "dynamic_slice": ([V, K[0]], V[1:], arrays(slice_sizes=2)),
    "dynamic_update_slice": ([N, K[:1], K[1]], np.int32([-7, 2, 12])),
    "einsum": ([X, Y], Y @ X.T, 'einsum_config = "ab,cb->ca"'),
    "einsum/batch": ([X, Y], X.sum(1) * Y.sum(1), 'einsum_config = "...b,...c->..."'),
    "fft": ([Z], np.fft.fft(Z), "fft_type = #stablehlo<fft_type FFT>, " + arrays(fft_length=3)),
    "gather": ([X, ints(1, 0)], X[::-1], f"{ROWS}, {arrays(slice_sizes=[1, 3])}"),
    "get_dimension_size": ([X], np.int32(3), "dimension = 1 : i64"),
    "imag": ([Z], Y),
    "iota": ([], ints(0, 1, 2), "iota_dimension = 0 : i64"),
    "is_finite": ([SPECIAL], np.isfinite(SPECIAL)),
    "map": ([X, Y], X + Y, arrays(dimensions=[0, 1]), ADD),
    "not": ([N], ~N),
    "pad": ([V, ZERO], np.pad(V, (1, 2)),
        arrays(edge_padding_low=1, edge_padding_high=2, interior_padding=0)),
    "partition_id": ([], np.uint32(0)),
    "popcnt": ([N], np.int32([30, 0, 2])),
    "real": ([Z], X),
    "real_dynamic_slice": ([X, ints(1, 0), ints(2, 3), ints(1, 2)], X[1:, ::2]),
    "reduce": ([X, ZERO], X.sum(1), arrays(dimensions=1), ADD),
    "reduce_precision": ([X / 3], np.float32(np.float16(X / 3)),
        "exponent_bits = 5 : i32, mantissa_bits = 10 : i32"),
    "reduce_window": ([V, ZERO], V[1:] + V[:-1], arrays(window_dimensions=2), ADD),
    "replica_id": ([], np.uint32(0)),
    "reshape": ([X], X.ravel()),
    "reverse": ([X], X[::-1], arrays(dimensions=0)),
    "rng_bit_generator": (
        [np.uint64([0, 0])], [np.uint64([0, 1]), np.uint32([0x6B200159, 0x99BA4EFE])],
        "rng_algorithm = #stablehlo<rng_algorithm THREE_FRY>",
    ),
    "scatter": ([V, ints(2, 1, 0), W], V + W[::-1], """scatter_dimension_numbers =
        #stablehlo.scatter<inserted_window_dims = [0], scatter_dims_to_operand_dims = [0],
        index_vector_dim = 1>""", ADD),
    "select": ([N > 0, N, K], np.where(N > 0, N, K)),
    "select_and_scatter": ([W, V[:2], ZERO], np.float32([V[0], 0, V[1]]),
        arrays(window_dimensions=2), f"({GREATER}, {ADD[1:]}"),
    "set_dimension_size": ([V, K[2]], V, "dimension = 0 : i64"),
    "slice": ([V], V[::2], arrays(start_indices=0, limit_indices=3, strides=2)),
    "sort": ([Y], -np.sort(-Y), "dimension = 1 : i64", f"({GREATER})"),
    "torch_index_select": ([X, ints([2], [0])], np.float32([[X[0, 2]], [X[1, 0]]]),
        "dim = 1 : i64, batch_dims = 1 : i64"),
    "transpose": ([X], X.T, arrays(permutation=[1, 0])),
    "triangular_solve": ([LOWER, LOWER @ X], X, """left_side = true, lower = true,
        unit_diagonal = false, transpose_a = #stablehlo<transpose NO_TRANSPOSE>"""),
    "unary_einsum": ([LOWER], np.float32(5), 'einsum_config = "aa->"'),
}  # fmt: skip

STRUCTURE = """
!v = tensor<3xi32>  !s = tensor<i32>  !t = !stablehlo.token
!inner = tuple<!v, !t>  !outer = tuple<!s, !inner>
func.func @main(%start: !outer) -> (!outer, !t) {
  %zero = stablehlo.constant dense<0> : !s
  %count = stablehlo.get_tuple_element %start[0] : (!outer) -> !s
  %rest = stablehlo.get_tuple_element %start[1] : (!outer) -> !inner
  %first = stablehlo.get_tuple_element %rest[0] : (!inner) -> !v
  %given = stablehlo.get_tuple_element %rest[1] : (!inner) -> !t
  %last:3 = stablehlo.while(%n = %count, %x = %first, %t = %given) : !s, !v, !t cond {
    %more = stablehlo.compare GT, %n, %zero : (!s, !s) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    %pair = stablehlo.tuple %x, %t : !inner
    %state = stablehlo.tuple %n, %pair : !outer
    %next = stablehlo.composite "my.step" %state {decomposition = @step} : (!outer) -> !outer
    %m = stablehlo.get_tuple_element %next[0] : (!outer) -> !s
    %new = stablehlo.get_tuple_element %next[1] : (!outer) -> !inner
    %y = stablehlo.get_tuple_element %new[0] : (!inner) -> !v
    stablehlo.return %m, %y, %t : !s, !v, !t
  }
  %tail = stablehlo.tuple %last#1, %last#2 : !inner
  %end = stablehlo.tuple %last#0, %tail : !outer
  %token = stablehlo.create_token : !t
  return %end, %token : !outer, !t
}
func.func private @step(%state: !outer) -> !outer {
  %one = stablehlo.constant dense<1> : !s
  %n = stablehlo.get_tuple_element %state[0] : (!outer) -> !s
  %pair = stablehlo.get_tuple_element %state[1] : (!outer) -> !inner
  %many = stablehlo.compare GT, %n, %one : (!s, !s) -> tensor<i1>
  %x = stablehlo.get_tuple_element %pair[0] : (!inner) -> !v
  %t = stablehlo.get_tuple_element %pair[1] : (!inner) -> !t
  %z:2 = "stablehlo.if"(%many) ({
    %y = "stablehlo.case"(%n) ({ stablehlo.return %x : !v }, {
      %twice = stablehlo.add %x, %x : !v
      stablehlo.return %twice : !v
    }) : (!s) -> !v
    %u = stablehlo.after_all %t, %t : !t
    stablehlo.return %y, %u : !v, !t
  }, { stablehlo.return %x, %t : !v, !t }) : (tensor<i1>) -> (!v, !t)
  %new = stablehlo.tuple %z#0, %z#1 : !inner
  %m = stablehlo.subtract %n, %one : !s
  %next = stablehlo.tuple %m, %new : !outer
  return %next : !outer
}"""
SIZES = """
func.func @main(%x: tensor<?x?xf32>, %y: tensor<?xf32>) -> tensor<?xf32> {
  %zero = arith.constant 0 : index
  %shape = shape.shape_of %x : tensor<?x?xf32> -> tensor<2xindex>
  %row = shape.shape_of %y : tensor<?xf32> -> tensor<1xindex>
  %witness = shape.cstr_broadcastable %shape, %row : tensor<2xindex>, tensor<1xindex>
  %sum = shape.assuming %witness -> tensor<?x?xf32> {
    %both = shape.broadcast %shape, %row : tensor<2xindex>, tensor<1xindex> -> tensor<2xindex>
    %rows = stablehlo.dynamic_broadcast_in_dim %y, %both, dims = [1]
        : (tensor<?xf32>, tensor<2xindex>) -> tensor<?x?xf32>
    %s = stablehlo.add %x, %rows : tensor<?x?xf32>
    shape.assuming_yield %s : tensor<?x?xf32>
  }
  %m = tensor.dim %x, %zero : tensor<?x?xf32>
  %n = tensor.extract %row[%zero] : tensor<1xindex>
  %size = arith.muli %m, %n : index
  %wide = arith.index_cast %size : index to i64
  %flat = tensor.from_elements %wide : tensor<1xi64>
  %r = stablehlo.dynamic_reshape %sum, %flat : (tensor<?x?xf32>, tensor<1xi64>) -> tensor<?xf32>
  return %r : tensor<?xf32>
}"""
TOKEN = np.zeros(0, bool)

ASYNC = """!f = tensor<2xf32>
func.func @main(%x: !f) -> tensor<1xf32> {
  %f = "stablehlo.async_start"(%x) ({ ^bb0(%a: !f):
    %b = stablehlo.slice %a [1:2] : (!f) -> tensor<1xf32>
    stablehlo.return %b : tensor<1xf32>
  }) : (!f) -> !stablehlo.future<tensor<1xf32>>
  %r = "stablehlo.async_done"(%f) : (!stablehlo.future<tensor<1xf32>>) -> tensor<1xf32>
  return %r : tensor<1xf32>
}"""

GROUPS = "replica_groups = dense<0> : tensor<1x1xi64>"
PAIRS = "source_target_pairs = dense<0> : tensor<{}x2xi64>"
COLLECTIVES = {
    "all_gather": ([X], X, f"all_gather_dim = 0, {GROUPS}"),
    "all_reduce": ([X], X, GROUPS, ADD),
    "all_to_all": ([X], X, f"split_dimension = 0, concat_dimension = 1, split_count = 1, {GROUPS}"),
    "collective_broadcast": ([X], X, GROUPS),
    "collective_permute": ([X], X, PAIRS.format(1)),
    "collective_permute/to nobody": ([X], 0 * X, PAIRS.format(0)),
    "collective_reduce": ([X], X, GROUPS, ADD),
    "cross-replica-sum": ([X], X, GROUPS),
    "reduce_scatter": ([X], X, f"scatter_dimension = 0, {GROUPS}", ADD),
}
EXAMPLES |= COLLECTIVES

QUANTIZED = """!f = tensor<2xf32>  !q = tensor<2x!quant.uniform<i8:f32, 0.5:3>>
func.func @main(%x: !f) -> !f {
  %q = stablehlo.uniform_quantize %x : (!f) -> !q
  %r = stablehlo.uniform_dequantize %q : (!q) -> !f
  return %r : !f
}"""

RNG = """func.func @main(%a: tensor<i32>, %b: tensor<i32>) -> tensor<2xi32> {
  %shape = stablehlo.constant dense<2> : tensor<1xi64>
  %r = stablehlo.rng %a, %b, %shape, distribution = UNIFORM
      : (tensor<i32>, tensor<i32>, tensor<1xi64>) -> tensor<2xi32>
  return %r : tensor<2xi32>
}"""

# Whole modules, with arguments and results.
PROGRAMS = [
    (STRUCTURE, [3, N, TOKEN], [np.int32(0), 4 * N, TOKEN, TOKEN]),
    (ASYNC, [np.float32([3, 4])], [np.float32([4])]),
    (QUANTIZED, [np.float32([1.2, 99])], [np.float32([1, 62])]),
    (RNG, [7, 8], [np.int32([7, 7])]),
    (SIZES, [X, W], [(X + W).ravel()]),
]

CHANNEL = (
    "channel_handle = #stablehlo.channel_handle<handle = 1, type = {}>, is_host_transfer = true"
)
REFUSED = {
    "infeed": '%r:2 = "stablehlo.infeed"(%t) : (!t) -> (!f, !t)',
    "outfeed": '%r = "stablehlo.outfeed"(%x, %t) : (!f, !t) -> !t',
    "recv": f'%r:2 = "stablehlo.recv"(%t) {{{CHANNEL.format(3)}}} : (!t) -> (!f, !t)',
    "send": f'%r = "stablehlo.send"(%x, %t) {{{CHANNEL.format(2)}}} : (!f, !t) -> !t',
}
