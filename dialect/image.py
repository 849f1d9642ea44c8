"""Compiled code as a value, which any process on a suitable CPU can load."""

import itertools
import json
from dataclasses import dataclass
from typing import Any, NamedTuple

from hloom.dialect import dtypes
from hloom.dialect.signature import Signature, TensorSpec
from hloom.dialect.sizes import SizeRule

# The symbols of an image's entry functions, whose convention is that of `dialect.abi`.
MAIN = "hloom.entry.main"
PREPARE = "hloom.entry.prepare"


@dataclass(frozen=True)
class Constant:
    """A large constant, whose elements the caller supplies. Only `PREPARE` reads one not kept."""

    spec: TensorSpec
    is_kept: bool


@dataclass(frozen=True)
class CustomCall:
    """A call out of the code, to a function that is chosen when the image is loaded.

    Attributes:
        layouts: For each operand and then each result, its dimensions from minor to major.
        config: The other attributes of the `stablehlo.custom_call`, as an MLIR dictionary.
    """

    target: str
    operands: tuple[TensorSpec, ...]
    results: tuple[TensorSpec, ...]
    layouts: tuple[tuple[int, ...], ...]
    config: str


class Derivation(NamedTuple):
    """An argument is what the `main` of a StableHLO `module` makes of those at `positions`."""

    positions: tuple[int, ...]
    module: str


@dataclass(frozen=True)
class Image:
    """
    Attributes:
        threads: The most threads that a call may use.
        objects: ELF object files, which refer to each other by symbol.
        features: What the CPU must have, by LLVM's names.
        scratch_bytes: The size of the arena that each concurrent call takes.
        prepared_bytes: The size of the results of `PREPARE`. Zero if there is no such function.
        aliases: Pairs of a result and an argument that may be the same memory.
        routines: The LAPACK routines that the code imports.
        calls: The code's other imports, in the order of `abi.call_symbols`.
        polls: Whether it has a `while`, which Ctrl-C can stop.
        is_threaded: Whether it ever uses more than the caller's thread.
        derived: How the caller gets the last arguments of `signature` from fixed ones.
        sizes: If `signature` has labels, the extents and the results' shapes, from the open sizes.
    """

    signature: Signature
    threads: int
    objects: tuple[bytes, ...]
    features: frozenset[str]
    scratch_bytes: int
    prepared_bytes: int
    constants: tuple[Constant, ...]
    aliases: tuple[tuple[int, int], ...]
    routines: tuple[str, ...]
    calls: tuple[CustomCall, ...]
    polls: bool
    is_threaded: bool = False
    derived: tuple[Derivation, ...] = ()
    sizes: SizeRule | None = None

    @property
    def declared(self) -> tuple[TensorSpec, ...]:
        """The arguments that are not derived."""
        return self.signature.arguments[: len(self.signature.arguments) - len(self.derived)]

    def to_bytes(self) -> bytes:
        """A line of JSON and then the objects. Only the same release of hloom can read it."""
        header = vars(self) | {"objects": list(map(len, self.objects))}
        return b"".join([json.dumps(header, default=_plain).encode(), b"\n", *self.objects])

    @classmethod
    def from_bytes(cls, data: bytes) -> "Image":
        start = data.index(b"\n") + 1
        header = json.loads(data[:start])
        bounds = itertools.accumulate(header["objects"], initial=start)
        name, arguments, results = header["signature"]
        fields = {
            "signature": Signature(name, _specs(arguments), _specs(results)),
            "objects": tuple(data[low:high] for low, high in itertools.pairwise(bounds)),
            "features": frozenset(header["features"]),
            "constants": tuple(Constant(_spec(*spec), kept) for spec, kept in header["constants"]),
            "aliases": tuple(map(tuple, header["aliases"])),
            "derived": tuple(Derivation(tuple(at), text) for at, text in header["derived"]),
            "sizes": header["sizes"] and SizeRule(*header["sizes"]),
            "routines": tuple(header["routines"]),
            "calls": tuple(
                CustomCall(
                    target, _specs(operands), _specs(results), tuple(map(tuple, layouts)), config
                )
                for target, operands, results, layouts, config in header["calls"]
            ),
        }
        return cls(**header | fields)


def _plain(value: object) -> object:
    if isinstance(value, dtypes.DType):
        return value.name
    return sorted(value) if isinstance(value, frozenset) else list(vars(value).values())


def _spec(shape: list[int], dtype: str) -> TensorSpec:
    return TensorSpec(tuple(shape), dtypes.ALL[dtype])


def _specs(plain: list[Any]) -> tuple[TensorSpec, ...]:
    return tuple(itertools.starmap(_spec, plain))
