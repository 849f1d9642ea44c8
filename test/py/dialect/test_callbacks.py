import gc
import signal
import time

import pytest

from hloom.dialect import callbacks, capi, graph, resources
from hloom.dialect.bindings import ir
from hloom.dialect.context import new_context

MODULE = (
    "func.func @main() {"
    + "".join(f"%{i} = stablehlo.constant dense_resource<blob> : tensor<4xi8>\n" for i in range(99))
    + 'return } {-# dialect_resources: { builtin: { blob: "0x0100000001020304" } } #-}'
)


def walk(module):
    graph.walk(module.operation)


def emit_a_diagnostic(module):
    with callbacks.diagnostics(lambda _: [None for _ in range(300)]):
        ir.Location.unknown().emit_error("an error")


def find_a_blob(module):
    resources.find_blob(
        capi.handle(next(iter(graph.body(next(graph.functions(module))))).operation)
    )


def print_it(module):
    module.operation.get_asm()


@pytest.mark.parametrize("work", [walk, emit_a_diagnostic, find_a_blob, print_it])
def test_ctrl_c_stays_what_it_is(work, capfd):
    earlier = signal.signal(signal.SIGALRM, signal.default_int_handler)
    # Python drops what a finaliser or a callback of the collector raises, and JAX has one.
    gc.disable()
    try:
        with new_context():
            module = ir.Module.parse(MODULE)
            for attempt in range(30):
                with pytest.raises(KeyboardInterrupt):
                    signal.setitimer(signal.ITIMER_REAL, 1e-3 + 37e-6 * attempt)
                    deadline = time.monotonic() + 2
                    while time.monotonic() < deadline:
                        work(module)
    finally:
        gc.enable()
        signal.signal(signal.SIGALRM, earlier)
    assert capfd.readouterr().err == ""
