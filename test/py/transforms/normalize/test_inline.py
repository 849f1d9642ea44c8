import numpy as np
import pytest

import hloom
from hloom.dialect import graph
from hloom.dialect.context import new_context
from hloom.dialect.passes import Options
from hloom.source import Source
from hloom.transforms.normalize import normalize


def chain(length, calls_each, type_="tensor<3xi32>"):
    """Functions that each add their input to the result of calling the next."""
    lines = []
    for i in range(length):
        name = f"private @f{i}" if i else "@main"
        calls = calls_each if i + 1 < length else 0
        lines.append(f"func.func {name}(%v0: {type_}) -> {type_} {{")
        lines += [f"%v{k + 1} = call @f{i + 1}(%v{k}) : ({type_}) -> {type_}" for k in range(calls)]
        lines += [f"%r = stablehlo.add %v0, %v{calls} : {type_}", f"return %r : {type_}", "}"]
    return "\n".join(lines)


def test_a_chain_deeper_than_the_python_stack():
    with new_context():
        module = Source.of(chain(3000, 1)).parse()
        normalize.run(module, Options())
        (main,) = graph.functions(module)
        names = [op.name for op in graph.operations(graph.body(main))]
    assert names == ["stablehlo.add"] * 3000 + ["func.return"]


def test_exponential_expansion_is_refused():
    with pytest.raises(hloom.UnsupportedError, match="ops once its calls are inlined"):
        hloom.compile(chain(60, 2))


@pytest.mark.parametrize("shape", [(), (0,), (1,), (3, 7)])
def test_each_call_gets_its_own_copy(shape):
    def expected(x, length):
        return x + (expected(expected(x, length - 1), length - 1) if length > 1 else x)

    x = np.random.default_rng(0).integers(-9, 9, shape, np.int32)
    type_ = f"tensor<{''.join(f'{size}x' for size in shape)}i32>"
    np.testing.assert_array_equal(hloom.compile(chain(4, 2, type_))(x), expected(x, 4))
