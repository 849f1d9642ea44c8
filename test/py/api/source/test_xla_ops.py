import jax
import numpy as np
import pytest
import scipy.special
from jax.sharding import PartitionSpec

import hloom

X = np.array([[0.5, -0.25, 0.75, 0.125], [-0.5, 0.875, 0.25, -0.75]], np.float32)


def test_hlo_instructions_that_stablehlo_lacks():
    text = """ENTRY main {
      x = f32[2,4] parameter(0)
      random = u32[2,4] parameter(1)
      erf = f32[2,4] erf(x)
      acos = f32[2,4] acos(x)
      top = (f32[2,2], s32[2,2]) topk(x), k=2, largest=true
      bottom = (f32[2,2], s32[2,2]) topk(x), k=2, largest=false
      high = s32[2,2] get-tuple-element(top), index=1
      low = s32[2,2] get-tuple-element(bottom), index=1
      whole = s8[2,4] stochastic-convert(x, random)
      first = token[] after-all()
      after = f32[2,4] add-dependency(x, first)
      start = (f32[2,4], f32[2,4], u32[]) copy-start(after)
      copy = f32[2,4] copy-done(start)
      ROOT all = tuple(erf, acos, high, low, whole, copy)
    }"""
    results = hloom.compile(text)(X, np.full(X.shape, 2**31, np.uint32))
    order = np.argsort(X)
    whole = np.sign(X) * (abs(X) > 0.5)
    expected = [scipy.special.erf(X), np.arccos(X), order[:, :1:-1], order[:, :2], whole, X]
    for result, wanted in zip(results, expected, strict=True):
        np.testing.assert_allclose(result, wanted, rtol=1e-6)


def test_the_top_k_of_optimised_hlo():
    x = np.random.default_rng(0).random((64, 48), np.float32)
    text = jax.jit(lambda x: jax.lax.top_k(x, 2)).lower(x).compile().as_text()
    assert "TopK" in text
    np.testing.assert_array_equal(hloom.compile(text)(x)[1], np.argsort(-x)[:, :2])


def test_mhlo_ops_that_stablehlo_lacks():
    text = """!t = tensor<2x4xf32>  !row = tensor<4xf32>
    func.func @main(%x: !t, %n: tensor<2xi32>) -> (tensor<8xf32>, !t, tensor<2x2xf32>, tensor<2xi32>) {
      %copy = "mhlo.copy"(%x) : (!t) -> !t
      "mhlo.trace"(%x) {tag = "x"} : (!t) -> ()
      %fused = "mhlo.fusion"(%copy) ({ ^bb0(%a: !t):
        %b = mhlo.multiply %a, %a : !t
        %c = "mhlo.sinh"(%b) : (!t) -> !t
        mhlo.return %c : !t
      }) {fusion_kind = #mhlo<fusion_kind kLoop>} : (!t) -> !t
      %flat = "mhlo.bitcast"(%fused) : (!t) -> tensor<8xf32>
      %zero = mhlo.constant dense<0.0> : !row
      %sums:2 = "mhlo.scan"(%x, %zero) ({ ^bb0(%a: !row, %b: !row):
        %c = mhlo.add %a, %b : !row
        mhlo.return %c, %c : !row, !row
      }) {dimension = 0, operandSegmentSizes = array<i32: 1, 1>,
          resultSegmentSizes = array<i32: 1, 1>} : (!t, !row) -> (!t, !row)
      %w = "mhlo.iota"() {iota_dimension = 0} : () -> tensor<2x4x2xf32>
      %dot = "mhlo.ragged_dot"(%x, %w, %n) {ragged_dot_dimension_numbers = #mhlo.ragged_dot<
          dot_dimension_numbers = #mhlo.dot<lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [1]>,
          lhs_ragged_dimensions = [0], rhs_group_dimensions = [0]>
      } : (!t, tensor<2x4x2xf32>, tensor<2xi32>) -> tensor<2x2xf32>
      %minus = mhlo.negate %n : tensor<2xi32>
      %high = "mhlo.mulhi"(%n, %minus) : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi32>
      return %flat, %sums#0, %dot, %high : tensor<8xf32>, !t, tensor<2x2xf32>, tensor<2xi32>
    }"""  # noqa: E501
    results = hloom.compile(text)(X, np.ones(2, np.int32))
    expected = [np.sinh(X * X).ravel(), X.cumsum(0), [[0, 0], [X[1].sum()] * 2], [-1, -1]]
    for result, wanted in zip(results, expected, strict=True):
        np.testing.assert_allclose(result, wanted, rtol=1e-6)


MANUAL = """module {
  sdy.mesh @mesh = <["i"=1]>
  func.func @main(%x: tensor<2x4xf32>) -> tensor<2x4xf32> {
    %r = sdy.manual_computation(%x) in_shardings=[<@mesh, [{}, {}]>]
        out_shardings=[<@mesh, [{}, {}]>] manual_axes={"i"} (%a: tensor<2x4xf32>) {
      %two = sdy.constant dense<2.0> : tensor<2x4xf32>
      %b = stablehlo.multiply %a, %two : tensor<2x4xf32>
      sdy.return %b : tensor<2x4xf32>
    } : (tensor<2x4xf32>) -> tensor<2x4xf32>
    return %r : tensor<2x4xf32>
  }
}"""


def test_a_manual_computation_needs_a_mesh_of_one():
    np.testing.assert_array_equal(hloom.compile(MANUAL)(X), 2 * X)
    with pytest.raises(hloom.UnsupportedError, match=r"^<source>:4:\d+: sdy.manual_computation"):
        hloom.compile(MANUAL.replace('"i"=1', '"i"=2'))


@pytest.mark.parametrize("size", [1, 3, 200])
def test_a_complex_sdy_constant(size):
    z = np.resize(np.complex128([0.1 - 2j, complex(-0.0, np.inf), np.nan]), size)
    type_ = f"tensor<{size}xcomplex<f64>>"
    executable = hloom.compile(f"""
        sdy.mesh @mesh = <["i"=1]>
        func.func @main() -> {type_} {{
          %z = sdy.constant {{sdy.sharding = #sdy.sharding_per_value<[<@mesh, [{{}}]>]>}}
              dense<"0x{z.tobytes().hex()}"> : {type_}
          return %z : {type_}
        }}""")
    assert executable().tobytes() == z.tobytes()


def test_shard_map_on_a_mesh_of_one():
    def shard(x):
        moved = jax.lax.all_to_all(jax.lax.ppermute(x, "i", [(0, 0)]), "i", 0, 1, tiled=True)
        return jax.lax.psum(moved, "i") + jax.lax.all_gather(x, "i")[0] + jax.lax.axis_index("i")

    mesh = jax.make_mesh((1,), ("i",), axis_types=(jax.sharding.AxisType.Auto,))
    mapped = jax.shard_map(
        shard, mesh=mesh, in_specs=PartitionSpec("i"), out_specs=PartitionSpec("i")
    )
    np.testing.assert_array_equal(hloom.compile(jax.jit(mapped).lower(X))(X), 2 * X)


@pytest.mark.parametrize(
    ("groups", "attributes"),
    [
        ("dense<[[0, 1]]> : tensor<1x2xi64>", ""),
        ("dense<> : tensor<0x0xi64>", "mhlo.num_replicas = 2"),
    ],
)
def test_a_collective_of_several_devices_is_refused(groups, attributes):
    text = f"""module attributes {{{attributes}}} {{
    func.func @main(%x: tensor<f32>) -> tensor<f32> {{
      %r = "stablehlo.collective_broadcast"(%x) {{replica_groups = {groups}}}
          : (tensor<f32>) -> tensor<f32>
      return %r : tensor<f32>
    }} }}"""
    with pytest.raises(
        hloom.UnsupportedError, match=r":3:\d+: .* only in a program for one device"
    ):
        hloom.compile(text)
