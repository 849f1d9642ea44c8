"""A child process that checks programs, so that a crash or a hang is only one more failure."""

import faulthandler
import multiprocessing
import signal
import traceback
from dataclasses import dataclass, field

from fuzz import shrinking
from fuzz.check import check, check_dynamic
from fuzz.control import EndlessLoopError
from fuzz.dynamic import DynamicProgram
from fuzz.generator import generate

_TIMEOUT_SECONDS = 120


@dataclass(frozen=True)
class Case:
    """The program of `seed`, after some of the edits of `shrinking`."""

    seed: int
    configurations: list
    edits: list = field(default_factory=list)
    is_dynamic: bool = False
    favoured: tuple = ()

    def program(self):
        if self.is_dynamic:
            return DynamicProgram(self.seed)
        program = generate(self.seed, self.favoured)
        for edit in self.edits:
            program = shrinking.apply(program, edit)
        return program


class Worker:
    def __init__(self, timeout=_TIMEOUT_SECONDS):
        self._timeout, self._process = timeout, None

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._stop()

    def fault(self, case):
        """What goes wrong in `case`, or None. The text before the first colon is its kind."""
        if self._process is None:
            context = multiprocessing.get_context("fork")
            self._pipe, theirs = context.Pipe()
            self._process = context.Process(target=_serve, args=[theirs, self._pipe], daemon=True)
            self._process.start()
            theirs.close()
        self._pipe.send(case)
        if not self._pipe.poll(self._timeout):
            self._stop()
            return f"hang: no answer in {self._timeout} s in {case.configurations}"
        try:
            return self._pipe.recv()
        except EOFError:
            self._process.join()
            code = self._process.exitcode
            self._stop()
            cause = signal.Signals(-code).name if code < 0 else f"exit code {code}"
            return f"crash: {cause} in {case.configurations}"

    def _stop(self):
        if self._process is not None:
            self._process.kill()
            self._process.join()
            self._pipe.close()
            self._process = None


def _serve(pipe, parents):
    parents.close()
    faulthandler.disable()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    while True:
        try:
            case = pipe.recv()
        except EOFError:
            return
        try:
            judge = check_dynamic if case.is_dynamic else check
            fault = judge(case.program(), case.configurations)
        except EndlessLoopError:
            fault = None
        except Exception as error:
            place = traceback.format_exc(limit=-4)
            fault = f"{type(error).__name__}: in {case.configurations}\n{place[-2000:]}"
        pipe.send(fault)
