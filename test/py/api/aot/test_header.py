import subprocess

import numpy as np
from c_libraries import build, call

from hloom.cli.main import main
from hloom.dialect.dtypes import ALL, FLOAT8, SUB_BYTE

C_TYPES = {
    "i1": "bool",
    **{f"i{bits}": f"int{bits}_t" for bits in (8, 16, 32, 64)},
    **{f"ui{bits}": f"uint{bits}_t" for bits in (8, 16, 32, 64)},
    **{"f16": "uint16_t", "bf16": "uint16_t", "f32": "float", "f64": "double"},
    **{"complex<f32>": "float", "complex<f64>": "double"},
    **{dtype.name: "uint8_t" for dtype in (*FLOAT8, *SUB_BYTE.values())},
}
STRICT = ["-Wall", "-Wextra", "-Werror", "-pedantic"]


def assert_links(folder, program, *libraries):
    """As C99 and as C++. The program must return 0."""
    (folder / "user.c").write_text(program)
    flags = [*STRICT, "user.c", "-I.", "-L.", *libraries, "-Wl,-rpath,$ORIGIN", "-ouser"]
    for compiler in (["cc", "-std=c99", "-Wstrict-prototypes"], ["c++", "-std=c++11"]):
        subprocess.check_call([*compiler, *flags], cwd=folder)
        subprocess.check_call([folder / "user"])


def test_every_dtype(tmp_path):
    types = [f"tensor<3x{name}>" for name in ALL]
    arguments = ", ".join(f"%a{i}: {type_}" for i, type_ in enumerate(types))
    values, listed = ", ".join(f"%a{i}" for i in range(len(types))), ", ".join(types)
    text = f"func.func @main({arguments}) -> ({listed}) {{ return {values} : {listed} }}"
    arrays = [np.float32([1, 2, 4]).astype(dtype.numpy) for dtype in ALL.values()]
    results = call(build(tmp_path, text), arrays, arrays)
    assert [r.tobytes() for r in results] == [a.tobytes() for a in arrays]

    pointers = [f"{const}{C_TYPES[name]} *" for const in ("const ", "") for name in ALL]
    wrong = " || ".join(
        f"model_RESULT{i}_LENGTH * sizeof({C_TYPES[name]}) != {arrays[i].nbytes}"
        for i, name in enumerate(ALL)
    )
    program = f"""#include "model.h"\n#include "model.h"
        int (*pointer)({", ".join(pointers)}) = model;
        int main(void) {{ return {wrong}; }}\n"""
    assert_links(tmp_path, program, "-lmodel")
    assert all(type_ in (tmp_path / "model.h").read_text() for type_ in types)


def test_two_models_in_one_program_with_no_arrays_or_empty_ones(tmp_path):
    template = """func.func @main(%e: tensor<0x2xf32>) -> tensor<i32> {{
      %0 = stablehlo.constant dense<{}> : tensor<i32>
      return %0 : tensor<i32>
    }}"""
    build(tmp_path, template.format(5), name="first")
    build(tmp_path, template.format(7), name="FIRST")
    build(tmp_path, "func.func @main() { return }", name="global")
    program = """#include "first.h"\n#include "FIRST.h"\n#include "global.h"
        int main(void) {
          int32_t a, b;
          return first(0, &a) || FIRST(0, &b) || global() || a != 5 || b != 7;
        }\n"""
    assert_links(tmp_path, program, "-lfirst", "-lFIRST", "-lglobal")


def test_users_text_stays_text(tmp_path):
    text = "*/ oops /* ??/\n#error é \\"
    quoted = '"' + "".join(f"\\{byte:02X}" for byte in text.encode()) + '"'
    folder = tmp_path / "-o $(touch x) 'a,b\" \\"
    folder.mkdir()
    source = folder / "a\n??\\\udcff *"
    source.write_text(f"""func.func @{quoted}(%x: tensor<f32> loc({quoted}),
        %t: tuple<tensor<f32>, tensor<f32>> loc("params['w']"))
        -> (tensor<f32> {{jax.result_info = {quoted}}}) {{ return %x : tensor<f32> }}""")
    assert main(["build", str(source), "--entry", text, "--output", str(folder)]) == 0
    program = '#include "model.h"\nint main(void) { float x = 2, y; return model(&x, &x, &x, &y); }'
    assert_links(folder, program + "\n", "-lmodel")
    header = (folder / "model.h").read_text(encoding="ascii")
    assert header.count("%2A/ oops /%2A %3F%3F/") == 3
    assert "arg2       tensor<f32>  params['w']\n" in header
