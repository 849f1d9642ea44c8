import io

import ml_dtypes
import numpy as np
import pytest
from single_op import normal, tensor

import hloom
from hloom.dialect.bindings import ir
from hloom.dialect.context import new_context


def module(type_, data):
    blob = "" if data is None else f'w: "0x40000000{data.hex()}"'
    return f"""func.func @main() -> {type_} {{
      %0 = stablehlo.constant dense_resource<w> : {type_}
      return %0 : {type_}
    }}
    {{-# dialect_resources: {{ builtin: {{ {blob} }} }} #-}}"""


@pytest.mark.parametrize("dtype", [np.float32, ml_dtypes.bfloat16, np.bool_, np.int64])
@pytest.mark.parametrize("shape", [(), (3, 5), (513, 1025)])
def test_text_and_bytecode(shape, dtype):
    weights = normal(shape, dtype)
    text, bytecode = module(tensor(shape, dtype), weights.tobytes()), io.BytesIO()
    with new_context():
        ir.Module.parse(text).operation.write_bytecode(bytecode)
    for source in text, bytecode.getvalue():
        assert hloom.compile(source)().tobytes() == weights.tobytes()


@pytest.mark.parametrize(("data", "message"), [(None, "not in the module"), (b"1234", "has 4")])
def test_missing_data(data, message):
    with pytest.raises(hloom.CompileError, match=f":2:12: stablehlo.constant .*{message}"):
        hloom.compile(module("tensor<99999xf32>", data))
