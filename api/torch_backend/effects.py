"""What a graph does besides computing: it fails, draws random numbers and updates arguments."""

from collections.abc import Callable
from dataclasses import dataclass

from hloom.dialect import dtypes, graph, hlo
from hloom.dialect.bindings import Block, Value, ir
from hloom.dialect.dtypes import U64, DType
from hloom.dialect.graph import Shape
from hloom.torch_backend.errors import CheckError
from hloom.transforms.normalize.decompositions.random_bits import threefry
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
        key: The argument that holds the key and the first counter of Threefry, if needed.
        random_state: The state after the last draw.
        mutated: The arguments that the call overwrites.
    """

    def __init__(self, block: Block, size: Callable[..., Expr | int]) -> None:
        self.subject = ""
        self.checks: list[Check] = []
        self.failure: Value | None = None
        self.key: Value | None = None
        self.random_state: Value | None = None
        self.mutated: set[Value] = set()
        self._block, self._size = block, size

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
        """A hash of each element's position, which is the same whether or not the sizes vary."""
        state = self.current_random_state()
        key, counter = (hlo.reshape(hlo.slice_(state, [n], [n + 1]), ()) for n in range(2))

        def spread(x: Value) -> Value:
            return hlo.broadcast_in_dim(x, shape, [])

        def count(sizes: Shape) -> Value:
            n = self._size(*sizes)
            return hlo.full((), n, U64) if isinstance(n, int) else n.convert(U64).value

        position = spread(counter)
        for d in range(len(shape)):
            steps = hlo.multiply(hlo.iota(shape, d, U64), spread(count(shape[d + 1 :])))
            position = hlo.add(position, steps)
        words = key, hlo.add(counter, count(shape))
        self.random_state = hlo.concatenate([hlo.reshape(x, [1]) for x in words], 0)
        return hlo.convert(threefry(spread(key), position), dtype)


def updated(x: Value) -> Value:
    """The tensor that `x` is, but for its shape and for updates that can be made in place."""
    while (op := graph.producer(x, *_KEEP_MEMORY)) is not None:
        x = op.operands[0]
    return x
