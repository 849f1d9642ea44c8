"""What a graph does besides computing: it fails, draws random numbers and updates arguments."""

from dataclasses import dataclass

from hloom.dialect import dtypes, graph, hlo
from hloom.dialect.bindings import Block, Value, ir, stablehlo
from hloom.dialect.dtypes import DType
from hloom.dialect.graph import Shape
from hloom.torch_backend.errors import CheckError
from hloom.transforms.normalize.expression import Expr, where

_KEEP_MEMORY = [
    f"stablehlo.{name}" for name in ("reshape", "transpose", "scatter", "dynamic_update_slice")
]


@dataclass(frozen=True)
class Check:
    error: type[CheckError]
    message: str


class Effects:
    """The state that ops pass on to each other, in the order of the graph.

    Attributes:
        subject: The line and the op that are being traced.
        checks: What eager would raise an error for.
        failure: A `tensor<i32>`: the number, from 1, of the first check that has failed, or 0.
            It is None while nothing can have failed.
        key: The argument that holds the first state of `rng_bit_generator`, if one is needed.
        random_state: The state after the last draw.
        mutated: The arguments that the call overwrites.
    """

    def __init__(self, block: Block) -> None:
        self.subject = ""
        self.checks: list[Check] = []
        self.failure: Value | None = None
        self.key: Value | None = None
        self.random_state: Value | None = None
        self.mutated: set[Value] = set()
        self._block = block

    def forbid(self, wrong: Value, reason: str, error: type[CheckError] = CheckError) -> None:
        """Have a call fail if any element of `wrong` is true."""
        false = hlo.full((), False, dtypes.BOOL)
        (failed,) = hlo.reduce([wrong], [false], range(graph.rank(wrong)), hlo.or_)
        self.checks.append(Check(error, f"{self.subject}: {reason}"))
        earlier = Expr(self.current_failure())
        self.failure = where(Expr(failed) & earlier.eq(0), len(self.checks), earlier).value

    def current_failure(self) -> Value:
        return hlo.full((), 0, dtypes.I32) if self.failure is None else self.failure

    def failure_before_update(self, x: Value) -> Value | None:
        """Whether a check has failed, if one may have and `x` lies in a mutated argument."""
        if self.failure is None or updated(x) not in self.mutated:
            return None
        return Expr(self.failure).ne(0).value

    def current_random_state(self) -> Value:
        if self.key is None:
            self.key = self._block.add_argument(dtypes.U64.tensor([2]), ir.Location.current)
        return self.key if self.random_state is None else self.random_state

    def random_bits(self, shape: Shape, dtype: DType) -> Value:
        state = self.current_random_state()
        algorithm = {"rng_algorithm": stablehlo.RngAlgorithmAttr.get("THREE_FRY")}
        op = hlo.create("rng_bit_generator", [state], [state.type, dtype.tensor(shape)], algorithm)
        self.random_state, bits = op.results
        return bits


def updated(x: Value) -> Value:
    """The tensor that `x` is, but for its shape and for updates that can be made in place."""
    while (op := graph.producer(x, *_KEEP_MEMORY)) is not None:
        x = op.operands[0]
    return x
