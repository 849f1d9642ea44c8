"""The LAPACK routines that JAX calls: their Fortran arguments, and the op that stands for a call.

That op is `stablehlo.custom_call @hloom.lapack`. Each of its tensors has one batch dimension, then
the routine's dimensions in reverse, which is Fortran's order, then a pair if it is complex.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from hloom.dialect import graph
from hloom.dialect.bindings import Attribute, Operation, Type, ir
from hloom.dialect.dtypes import C64, C128, F32, F64, I32, DType
from hloom.dialect.errors import unsupported
from hloom.dialect.graph import Shape

TARGET = "hloom.lapack"
ROUTINE = "hloom.routine"
FLAGS = "hloom.flags"

# The families of routines that the lowering has code of its own for, up to some size.
GENERATED = frozenset({"geqrf", "getrf", "gtsv", "orgqr", "potrf", "syevd", "trsm"})
# Past this order a triangle no longer stays in the cache from one group of columns to the next.
MAX_TRIANGLE = 512

_DTYPES = {"s": F32, "d": F64, "c": C64, "z": C128}
# Workspaces are LAPACK's documented minimum, plus room for its largest block size.
_BLOCK = 64
_REFLECTOR = _BLOCK * (_BLOCK + 1)


@dataclass(frozen=True)
class Array:
    """An array argument. With neither `operand` nor `result`, it is workspace.

    Attributes:
        operand: The operand that it holds on entry.
        result: Which of JAX's results it holds on exit.
        start: The element at which the routine's array begins.
    """

    shape: Shape
    dtype: DType
    operand: int | None = None
    result: int | None = None
    start: int = 0

    @property
    def bytes(self) -> int:
        return math.prod(self.shape) * self.dtype.bytes

    @property
    def name(self) -> str:
        """That of an array which is not workspace."""
        return f"operand{self.operand}" if self.result is None else f"result{self.result}"

    def stored(self, batch: int) -> Type:
        return self.dtype.part.tensor([batch, *self.shape[::-1], *[2] * self.dtype.is_complex])


# A float is a scalar of the routine's type.
Argument: TypeAlias = Array | str | int | float


class Call:
    """A routine applied to operands whose shapes, without the batch, are `shapes`.

    Raises `ValueError` if the flags or the number and ranks of the operands are not the routine's.

    Attributes:
        family: The name of the real routine that does the same, without its first letter.
        visible: The arrays that are operands or results.
    """

    def __init__(
        self, routine: str, flags: Mapping[str, Attribute], shapes: Sequence[Shape]
    ) -> None:
        self.routine, self.shapes, self._flags = routine, shapes, flags
        self.dtype = _DTYPES[routine[0]]
        self.family = ROUTINES[routine].__name__.lstrip("_")
        self.arguments = ROUTINES[routine](self)
        self.arrays = [x for x in self.arguments if isinstance(x, Array)]
        self.visible = [x for x in self.arrays if (x.operand, x.result) != (None, None)]
        self.operands = dict(sorted((x.operand, x) for x in self.arrays if x.operand is not None))
        self.results = dict(sorted((x.result, x) for x in self.arrays if x.result is not None))
        sizes = [math.prod(x.shape) for x in self.arrays]
        if max(sizes + [x for x in self.arguments if isinstance(x, int)]) >= 1 << 31:
            raise ValueError("an array is too large for LAPACK's 32-bit sizes")

    @classmethod
    def of(cls, op: Operation) -> "Call":
        """The call that `op` stands for, with its types checked."""
        try:
            routine, batch = op.attributes[ROUTINE].value, graph.shape(op.operands[0])[0]
            is_complex = _DTYPES[routine[0]].is_complex
            shapes = [
                graph.shape(x)[1 : -1 if is_complex and graph.dtype(x).is_float else None][::-1]
                for x in op.operands
            ]
            call = cls(routine, {x.name: x.attr for x in op.attributes[FLAGS]}, shapes)
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            raise unsupported(op, f"@{TARGET} is invalid: {error}") from None
        for values, arrays in ((op.operands, call.operands), (op.results, call.results)):
            if [x.type for x in values] != [array.stored(batch) for array in arrays.values()]:
                raise unsupported(op, f"@{TARGET} does not have the types of {routine}")
        return call

    @property
    def operations(self) -> int:
        """Roughly how many multiplications one matrix takes."""
        if self.family == "gtsv":
            return 8 * math.prod(self.shapes[-1])
        extent = self.shapes[-1] if self.family == "trsm" else max(self.shapes, key=math.prod)
        return math.prod(extent) * min(self.shapes[0])

    @property
    def is_lower(self) -> bool:
        return self.letter("uplo", "LU") == "L"

    @property
    def has_classic_rotations(self) -> bool:
        """Whether generated code signs plane rotations as LAPACK did before 3.10, and MKL does."""
        return "classic_rotations" in self._flags and bool(self.number("classic_rotations"))

    def number(self, name: str) -> int:
        if not isinstance(value := getattr(self._flags.get(name), "value", None), int):
            raise ValueError(f"it needs the integer option {name}")
        return int(value)

    def letter(self, name: str, choices: str) -> str:
        if self.number(name) not in map(ord, choices):
            raise ValueError(f"the option {name} must be one of the letters {choices}")
        return chr(self.number(name))

    def matrix(
        self,
        shape: Shape,
        operand: int | None = None,
        result: int | None = None,
    ) -> list[Argument]:
        """A matrix and its leading dimension."""
        return [Array(shape, self.dtype, operand, result), max(1, shape[0])]

    def optional(self, is_wanted: bool, shape: Shape, result: int) -> list[Argument]:
        return self.matrix(shape, result=result) if is_wanted else self.matrix((1, 1))

    def work(self, count: int, dtype: DType | None = None) -> list[Argument]:
        """Workspace and its length."""
        return [Array((max(1, count),), dtype or self.dtype), max(1, count)]

    def real_work(self, count: int) -> list[Argument]:
        """The workspace that only complex routines take."""
        return self.work(count, self.dtype.part)[: self.dtype.is_complex]

    def eigenvalues(self, n: int, first: int) -> list[Argument]:
        """One complex vector, or the real and imaginary parts of one."""
        count = 1 if self.dtype.is_complex else 2
        return [Array((n,), self.dtype, result=first + i) for i in range(count)]


def routine_for(name: str, dtype: DType) -> str:
    return next(letter for letter, each in _DTYPES.items() if each is dtype) + name


def letter_flags(letters: Mapping[str, str]) -> Attribute:
    byte = ir.IntegerType.get_unsigned(8)
    return ir.DictAttr.get({k: ir.IntegerAttr.get(byte, ord(x)) for k, x in letters.items()})


def is_call(op: Operation) -> bool:
    is_custom = op.name == "stablehlo.custom_call"
    return bool(is_custom and op.attributes["call_target_name"].value == TARGET)


_Signature: TypeAlias = Callable[[Call], list[Argument]]
ROUTINES: dict[str, _Signature] = {}


def _routine(real: str, complex_: str | None = None) -> Callable[[_Signature], _Signature]:
    def register(signature: _Signature) -> _Signature:
        for letter, dtype in _DTYPES.items():
            ROUTINES[letter + (complex_ or real if dtype.is_complex else real)] = signature
        return signature

    return register


def _integer(result: int) -> Array:
    return Array((), I32, result=result)


# The status of a routine that fails only on wrong arguments.
_IGNORED = Array((), I32)


@_routine("getrf")
def _getrf(c: Call) -> list[Argument]:
    ((m, n),) = c.shapes
    return [m, n, *c.matrix((m, n), 0, 0), Array((min(m, n),), I32, result=1), _integer(2)]


@_routine("potrf")
def _potrf(c: Call) -> list[Argument]:
    ((n, _),) = c.shapes
    return [c.letter("uplo", "LU"), n, *c.matrix((n, n), 0, 0), _integer(1)]


@_routine("trsm")
def _trsm(c: Call) -> list[Argument]:
    (_, _), (m, n) = c.shapes
    side = c.letter("side", "LR")
    flags = [side, c.letter("uplo", "LU"), c.letter("trans_x", "NTC"), c.letter("diag", "NU")]
    a = c.matrix((m, m) if side == "L" else (n, n), 0)
    return [*flags, m, n, 1.0, *a, *c.matrix((m, n), 1, 0)]


@_routine("geqrf")
def _geqrf(c: Call) -> list[Argument]:
    ((m, n),) = c.shapes
    tau = Array((min(m, n),), c.dtype, result=1)
    return [m, n, *c.matrix((m, n), 0, 0), tau, *c.work(n * _BLOCK), _IGNORED]


@_routine("geqp3")
def _geqp3(c: Call) -> list[Argument]:
    (m, n), (_,) = c.shapes
    vectors = [Array((n,), I32, 1, 1), Array((min(m, n),), c.dtype, result=2)]
    work = [*c.work((n + 1) * (_BLOCK + 2)), *c.real_work(2 * n)]
    return [m, n, *c.matrix((m, n), 0, 0), *vectors, *work, _IGNORED]


@_routine("orgqr", "ungqr")
def _orgqr(c: Call) -> list[Argument]:
    (m, n), (k,) = c.shapes
    if not m >= n >= k:
        raise ValueError("it needs no more reflectors than columns, and no more of those than rows")
    tau = Array((k,), c.dtype, 1)
    return [m, n, k, *c.matrix((m, n), 0, 0), tau, *c.work(n * _BLOCK), _IGNORED]


@_routine("ormqr", "unmqr")
def _ormqr(c: Call) -> list[Argument]:
    (_, columns), (k,), (m, n) = c.shapes
    side, order = ("L", m) if c.number("left") else ("R", n)
    if k > min(order, columns):
        raise ValueError("it has more reflectors than their matrix holds")
    transpose = ("C" if c.dtype.is_complex else "T") if c.number("transpose") else "N"
    # The routine changes the reflectors for a while, so it gets a copy.
    reflectors = [*c.matrix((order, columns), 0), Array((k,), c.dtype, 1)]
    work = c.work(max(m, n) * _BLOCK + _REFLECTOR)
    return [side, transpose, m, n, k, *reflectors, *c.matrix((m, n), 2, 0), *work, _IGNORED]


@_routine("syevd", "heevd")
def _syevd(c: Call) -> list[Argument]:
    ((n, _),) = c.shapes
    flags = [c.letter("mode", "NV"), c.letter("uplo", "LU")]
    size = 1 + 6 * n + 2 * n * n
    work = c.work((size // 2 if c.dtype.is_complex else size) + n * _BLOCK + _REFLECTOR)
    work += c.work(size, c.dtype.part) if c.dtype.is_complex else []
    values = Array((n,), c.dtype.part, result=1)
    return [*flags, n, *c.matrix((n, n), 0, 0), values, *work, *c.work(3 + 5 * n, I32), _integer(2)]


def _svd(c: Call) -> tuple[str, int, int, list[Argument]]:
    """The mode, the lesser and the greater size, and the arguments that both drivers take."""
    ((m, n),) = c.shapes
    mode, k = c.letter("mode", "ANS"), min(m, n)
    u = c.optional(mode != "N", (m, m if mode == "A" else k), 2)
    vt = c.optional(mode != "N", (n if mode == "A" else k, n), 3)
    values = Array((k,), c.dtype.part, result=1)
    return mode, k, max(m, n), [m, n, *c.matrix((m, n), 0), values, *u, *vt]


@_routine("gesdd")
def _gesdd(c: Call) -> list[Argument]:
    mode, k, long, shared = _svd(c)
    square = 0 if mode == "N" else k * k
    work = c.work(
        (1 if c.dtype.is_complex else 4) * square + (long + k) * (_BLOCK + 10) + _REFLECTOR
    )
    work += c.real_work(7 * k + (0 if mode == "N" else max(5 * square, 2 * (long * k + square))))
    return [mode, *shared, *work, Array((8 * k,), I32), _integer(4)]


@_routine("gesvd")
def _gesvd(c: Call) -> list[Argument]:
    mode, k, long, shared = _svd(c)
    work = c.work((0 if mode == "N" else k * k) + (long + k) * (_BLOCK + 5) + _REFLECTOR)
    return [mode, mode, *shared, *work, *c.real_work(5 * k), _integer(4)]


@_routine("geev")
def _geev(c: Call) -> list[Argument]:
    ((n, _),) = c.shapes
    left, right = c.letter("compute_left", "NV"), c.letter("compute_right", "NV")
    values = c.eigenvalues(n, 0)
    vectors = c.optional(left == "V", (n, n), len(values))
    vectors += c.optional(right == "V", (n, n), len(values) + 1)
    work = [*c.work(n * (2 * _BLOCK + 4) + _REFLECTOR), *c.real_work(2 * n)]
    return [
        left,
        right,
        n,
        *c.matrix((n, n), 0),
        *values,
        *vectors,
        *work,
        _integer(len(values) + 2),
    ]


@_routine("gees")
def _gees(c: Call) -> list[Argument]:
    ((n, _),) = c.shapes
    mode, values = c.letter("mode", "NV"), c.eigenvalues(n, 2)
    # Without sorting, the routine touches neither the selecting function nor its workspace.
    head = [mode, c.letter("sort", "N"), _IGNORED, n, *c.matrix((n, n), 0, 0)]
    work = [*c.work(n * (_BLOCK + 3) + _REFLECTOR), *c.real_work(n), _IGNORED]
    selected, info = _integer(len(values) + 2), _integer(len(values) + 3)
    return [*head, selected, *values, *c.optional(mode == "V", (n, n), 1), *work, info]


@_routine("gehrd")
def _gehrd(c: Call) -> list[Argument]:
    ((n, _),) = c.shapes
    low, high = c.number("low"), c.number("high")
    if not (1 <= low <= max(1, n) and min(low, n) <= high <= n):
        raise ValueError("the options low and high must lie within the matrix")
    tau = Array((max(0, n - 1),), c.dtype, result=1)
    return [
        n,
        low,
        high,
        *c.matrix((n, n), 0, 0),
        tau,
        *c.work(n * _BLOCK + _REFLECTOR),
        _integer(2),
    ]


@_routine("sytrd", "hetrd")
def _sytrd(c: Call) -> list[Argument]:
    ((n, _),) = c.shapes
    beside = (max(0, n - 1),)
    diagonals = [Array((n,), c.dtype.part, result=1), Array(beside, c.dtype.part, result=2)]
    rest = [Array(beside, c.dtype, result=3), *c.work(n * _BLOCK), _integer(4)]
    return [c.letter("uplo", "LU"), n, *c.matrix((n, n), 0, 0), *diagonals, *rest]


@_routine("gtsv")
def _gtsv(c: Call) -> list[Argument]:
    (_,), (_,), (_,), (n, columns) = c.shapes
    diagonals = [Array((n,), c.dtype, i, i, start=int(i == 0)) for i in range(3)]
    return [n, columns, *diagonals, *c.matrix((n, columns), 3, 3), _integer(4)]
