import pickle

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import single_op
from op_examples import EXAMPLES, PROGRAMS

import hloom
from hloom.dialect import graph
from hloom.dialect.context import new_context
from hloom.source import Source
from hloom.storage.artifact import serialize

X = np.float32([[0.5, -1, 2], [0.25, 3, -0.75]])


def assert_travels(source, *arguments, entry="main"):
    """Whatever the original computes, the unpickled executable gives the same bits."""
    original = hloom.compile(source, entry)
    returned = original(*arguments), pickle.loads(pickle.dumps(original))(*arguments)
    before, after = (r if isinstance(r, tuple) else (r,) for r in returned)
    assert [(r.shape, r.tobytes()) for r in after] == [(r.shape, r.tobytes()) for r in before]


def dialects(text, entry="main"):
    with new_context():
        module = Source.of(serialize(Source.of(text), entry)).parse()
        return {op.name.partition(".")[0] for op in graph.walk(module.operation)}


def test_what_jax_emits_becomes_plain_stablehlo():
    def f(x):
        return jax.lax.erf(x), jax.lax.erf(x[0]), jnp.square(x), *jax.lax.top_k(x, 2)

    text = jax.jit(f).lower(X).as_text(debug_info=True)
    assert "chlo.erf" in text and "chlo.top_k" in text
    assert dialects(text) == {"builtin", "func", "stablehlo"}
    assert_travels(text, X)


def test_an_export_with_symbolic_shapes_and_several_platforms():
    spec = jax.ShapeDtypeStruct(jax.export.symbolic_shape("n, 3"), np.float32)
    f = jax.jit(lambda x: jax.lax.erf(x).sum(0) / x.shape[0])
    exported = jax.export.export(f, platforms=["tpu", "cpu"])(spec)
    assert_travels(exported.mlir_module_serialized, 1, X)


def test_constants_hints_and_unreached_functions():
    text = """
    module attributes {tool.map = affine_map<(i) -> (i)>} {
      "sdy.mesh"() {sym_name = "mesh"} : () -> ()
      func.func @main() { "tool.unknown"() : () -> ()  return }
      func.func @"chlo.erf.0"(%x: tensor<2xf32>) -> tensor<2xf32> { return %x : tensor<2xf32> }
      func.func private @"odd name"(%x: tensor<2xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}]>})
          -> (tensor<2xf32>, tensor<2xbf16>, tensor<3xi1>) {
        %a = arith.constant dense_resource<a> : tensor<2xf32>
        %b = stablehlo.constant dense_resource<b> : tensor<2xbf16>
        %c = stablehlo.constant dense_resource<c> : tensor<3xi1>
        %d = arith.constant dense<[3.0, 4.0]> : tensor<2xf32>
        %0 = stablehlo.add %x, %a {tool.flag, tool.sizes = [1 : i7]} : tensor<2xf32>
        %1 = chlo.erf %0 : tensor<2xf32> -> tensor<2xf32>
        %2 = call @"chlo.erf.0"(%1) : (tensor<2xf32>) -> tensor<2xf32>
        %3 = stablehlo.multiply %2, %d : tensor<2xf32>
        return %3, %b, %c : tensor<2xf32>, tensor<2xbf16>, tensor<3xi1>
      }
    }
    {-# dialect_resources: { builtin: {
      a: "0x040000000000803F00000040", b: "0x02000000803F0040", c: "0x01000000010001"
    } } #-}"""
    assert dialects(text, "odd name") == {"builtin", "func", "stablehlo"}
    assert_travels(text, X[0, :2], entry="odd name")


@pytest.mark.parametrize(("text", "arguments", "_"), PROGRAMS, ids=range(len(PROGRAMS)))
def test_tuples_tokens_and_the_shape_dialect(text, arguments, _):
    assert_travels(text, *arguments)


def test_bounds_are_kept():
    type_ = "tensor<?xf32, #stablehlo.bounds<2>>"
    text = f"func.func @main(%x: {type_}) -> {type_} {{ return %x : {type_} }}"
    with pytest.raises(hloom.ArgumentError, match="bounds"):
        pickle.loads(pickle.dumps(hloom.compile(text)))(X[0])


def test_what_an_artifact_cannot_hold_is_named(capfd):
    executable = hloom.compile("""func.func @main(%x: tensor<f32>) -> tensor<f32> {
      %0 = stablehlo.composite "a.b" %x {composite_attributes = {m = 1 : i7},
          decomposition = @same} : (tensor<f32>) -> tensor<f32>
      return %0 : tensor<f32>
    }
    func.func private @same(%x: tensor<f32>) -> tensor<f32> { return %x : tensor<f32> }""")
    with pytest.raises(hloom.Error, match=r"no portable form: <source>:2:\d+: .*composite"):
        pickle.dumps(executable)
    assert capfd.readouterr().err == ""


_QUICK = ("chlo.scan", "chlo.ragged_dot")


@pytest.mark.parametrize(
    "name", [n if n in _QUICK else pytest.param(n, marks=pytest.mark.slow) for n in EXAMPLES]
)
def test_op(name):
    operands, expected, *rest = EXAMPLES[name]
    expected = expected if isinstance(expected, list) else [expected]
    text = single_op.module(name.split("/")[0], operands, expected, *(rest or [""]))
    text = text.replace("stablehlo.chlo.", "chlo.")
    assert dialects(text) <= {"builtin", "func", "stablehlo"}
    if name == "chlo.broadcast_polygamma":
        # It is stored as upstream's formula, which rounds in other places.
        stored = pickle.loads(pickle.dumps(hloom.compile(text)))
        np.testing.assert_allclose(stored(*operands), expected[0], rtol=1e-5)
    else:
        assert_travels(text, *operands)


@pytest.mark.parametrize("dialect", ["stablehlo", "arith", "chlo"])
def test_complex_constants(dialect):
    text = f"""!t = tensor<2xcomplex<f32>>
    func.func @main(%x: !t) -> !t {{
      %listed = {dialect}.constant dense<[(1.0, 2.0), (3.0, -4.0)]> : !t
      %splat = {dialect}.constant dense<(0.0, 1.0)> : !t
      %0 = stablehlo.multiply %x, %splat : !t
      %1 = stablehlo.add %0, %listed : !t
      return %1 : !t
    }}"""
    loaded = pickle.loads(pickle.dumps(hloom.compile(text)))
    assert loaded(np.complex64([1, 1j])).tolist() == [1 + 3j, 2 - 4j]
    assert dialects(text) == {"builtin", "func", "stablehlo"}


def test_a_normalised_function_keeps_its_sub_byte_types():
    text = """func.func @main() -> tensor<ui8> attributes {hloom.declared_type = () -> tensor<i4>} {
      %0 = stablehlo.constant dense<13> : tensor<ui8>
      return %0 : tensor<ui8>
    }"""
    assert int(pickle.loads(pickle.dumps(hloom.compile(text)))()) == -3
