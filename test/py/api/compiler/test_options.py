import numpy as np
import pytest

import hloom
from hloom.compiler.options import Settings
from hloom.dialect.target import NEON
from hloom.transforms.simplify import RULES


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"threads": 0}, "threads must be from 1 to 1024, not 0"),
        ({"threads": 10**6}, "threads must be from 1 to 1024"),
        ({"threads": 2.0}, "threads must be an integer"),
        ({"threads": True}, "threads must be an integer"),
        ({"fast_math": "false"}, "fast_math must be True or False"),
        ({"logistic": "sigmoid"}, "choose from exp, tanh"),
        ({"disable": ["hloom-simplfy"]}, "did you mean 'hloom-simplify'"),
        ({"disable": [RULES[0].name + "s"]}, f"did you mean '{RULES[0].name}'"),
        ({"disable": ["hloom-normalize"]}, "cannot be disabled"),
        ({"disable": [3]}, "unknown pass or rule 3"),
        ({"disable": None}, "must be a list of names"),
        ({"target": "avx"}, "did you mean 'avx2'"),
    ],
)
def test_wrong_options(options, message):
    with pytest.raises(hloom.Error, match=message):
        hloom.compile("func.func @main() { return }", **options)


def test_accepted_spellings():
    options = Settings.of(threads=np.int64(3), disable="hloom-simplify", target="neon")
    assert (options.threads, options.disable, options.target) == (3, {"hloom-simplify"}, NEON)
    assert Settings.of(disable=iter([RULES[0].name])).disable == {RULES[0].name}
