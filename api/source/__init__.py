"""Reading a module in any of the forms that users hold, and reporting its faults."""

import codecs
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, Union

from hloom.dialect import bytecode, callbacks, rehearsal
from hloom.dialect.bindings import Module, ir, stablehlo
from hloom.dialect.errors import CompileError, UnsupportedError, location_position
from hloom.dialect.locks import import_module
from hloom.source import newer_ops, scanning
from hloom.source.held import Held

if TYPE_CHECKING:
    from jax.export import Exported
    from jax.stages import Lowered, Traced

SourceLike: TypeAlias = Union[
    str, bytes, bytearray, memoryview, os.PathLike[str], "Lowered", "Traced", "Exported"
]

# MLIR's parser recurses on brackets, and so do passes on regions.
MAX_NESTING = 200

_ARTIFACT_PRODUCER = re.compile(rb"StableHLO_v(\d{1,9})\.(\d{1,9})")
# The dialects and versioned ops that only JAX has, as they stand in the string table of bytecode.
_JAX_NAMES = {b"sdy", b"mhlo"} | {f"{name}_v1".encode() for name in newer_ops.STAND_INS}
_UNKNOWN_OP = re.compile(
    r"(?:custom op|unregistered operation) '((?:stablehlo|chlo)\.[\w.-]+)' (?:is unknown|found)"
)
# What MLIR calls a source that it parses from memory.
_UNNAMED = "-:"


class Source:
    """The bytes of a module, and the name that errors give it.

    Bytecode is checked for damage before it is read, unless it `is_trusted`: that is for what a
    serialiser in this process has just written.
    """

    def __init__(self, name: str, data: bytes | Held, is_trusted: bool = False) -> None:
        self.name = name
        self.held = data if isinstance(data, Held) else Held(data)
        self.held.is_trusted |= is_trusted

    @property
    def data(self) -> bytes:
        return self.held.read()

    @classmethod
    def of(cls, source: "SourceLike | Source") -> "Source":
        if isinstance(source, Source):
            return source
        if isinstance(source, str):
            if re.fullmatch(r"[^\n{]*\.\w+", source):
                raise CompileError(f"a str is MLIR text; to read a file, pass Path({source!r})")
            return cls("<source>", source.encode(errors="replace"))
        if isinstance(source, bytes | bytearray | memoryview):
            return cls("<source>", bytes(source))
        if not isinstance(source, os.PathLike):
            kind = type(source)
            if kind.__module__.startswith("jax.") and (text := _jax().from_object(source)):
                return cls("<source>", text)
            raise CompileError(
                "the source must be MLIR text, bytes, a Path, or JAX's Lowered or Exported, "
                f"not {kind.__name__}{_advice(source)}"
            )
        try:
            return cls(os.fspath(source), Path(source).read_bytes())
        except OSError as error:
            raise CompileError(f"cannot read {os.fspath(source)}: {error.strerror}") from None

    @property
    def is_text(self) -> bool:
        return not self.held.startswith(bytecode.MAGIC)

    def parse(self) -> Module:
        """The verified module, in the current context. Call it under `reporting`."""
        if not self.is_text:
            return self._parse_binary()
        text = self.data.removeprefix(codecs.BOM_UTF8)
        if b"\0" in text:
            raise CompileError(f"{self.name} is neither UTF-8 text nor MLIR bytecode")
        if scanning.nesting(text) > MAX_NESTING:
            raise CompileError(f"{self.name} nests brackets more than {MAX_NESTING} deep")
        if scanning.is_hlo(text):
            text = _jax().from_hlo(text, self.name)
        elif scanning.has_xla_ops(text):
            text = _jax().from_xla_dialects(text, self.name)
        return newer_ops.parse(scanning.without_shardy(text))

    def _parse_binary(self) -> Module:
        with self.held.mapped() as pages:
            producer, names = bytecode.producer(pages)[0], bytecode.strings(pages)
        version, ours = _ARTIFACT_PRODUCER.match(producer), stablehlo.get_current_version()
        # The first artifacts did not name their producer.
        is_artifact = bool(version) or b"vhlo" in names
        needs_jax = not names.isdisjoint(_JAX_NAMES)
        try:
            return self._read_binary(is_artifact, needs_jax)
        except CompileError as error:
            # Plain bytecode names these ops as it may name a location, so only a failure tells.
            if not needs_jax and any(f"stablehlo.{x} " in str(error) for x in newer_ops.STAND_INS):
                return self._read_binary(is_artifact, needs_jax=True)
            if not version or [*map(int, version.groups())] <= [*map(int, ours.split(".")[:2])]:
                raise
            written = producer.decode(errors="replace").removeprefix("StableHLO_v")
            raise UnsupportedError(
                f"{error}. It is from StableHLO {written}, which is newer than hloom's {ours}: "
                f"serialise it for {ours}"
            ) from None

    def _read_binary(self, is_artifact: bool, needs_jax: bool) -> Module:
        held, jax = self.held, _jax() if needs_jax else None
        if not (
            held.is_trusted or rehearsal.survives(held.place, held.size, is_artifact, needs_jax)
        ):
            raise CompileError(f"{self.name} is damaged: MLIR's bytecode reader fails on it")
        if jax is None:
            module = self._deserialize(is_artifact)
        else:
            module = Source(self.name, jax.from_bytecode(self.data, self.name, is_artifact)).parse()
        held.is_trusted = True
        return module

    def _deserialize(self, is_artifact: bool) -> Module:
        faults: list[tuple[str, str]] = []

        def record(diagnostic: Any) -> None:
            try:
                faults.append((location_position(diagnostic.location), diagnostic.message))
            except RuntimeError:
                faults.append((self.name, "it holds a name that is not valid UTF-8"))

        with callbacks.diagnostics(record):
            try:
                with self.held.mapped() as pages:
                    module = bytecode.parse(pages, is_artifact)
                    if not all(name.isascii() for name in bytecode.strings(pages)):
                        scanning.check_op_names(module)
                    return module
            except ValueError as error:
                position, cause = faults[0] if faults else (self.name, str(error))
                place = f"{self.name} is not a readable artifact" if is_artifact else position
                raise _parse_error(f"{place}: {cause}") from None

    def without_locations(self) -> "Source":
        """This text with each `loc(...)` blanked out, so that ops are located where they stand."""
        if not self.is_text or b"loc(" not in (data := self.data):
            return self
        return Source(self.name, scanning.without_locations(data))

    @contextmanager
    def reporting(self) -> Iterator[None]:
        """Turn MLIR's errors into `CompileError`, and have positions name this source."""
        try:
            yield
        except ir.MLIRError as error:
            raise _parse_error(self.named(_describe(error))) from None
        except MemoryError:
            raise CompileError(f"there is not enough memory to compile {self.name}") from None
        except (UnicodeDecodeError, RuntimeError) as error:
            # The bindings raise either when they hand over a string that is not UTF-8.
            if isinstance(error, RuntimeError) and "str_from_cstr" not in str(error):
                raise
            raise CompileError(f"{self.name} holds a name that is not valid UTF-8") from None
        except CompileError as error:
            error.args = (self.named(str(error)),)
            raise

    def named(self, message: str) -> str:
        """`message`, with this source's name in the position that it starts with."""
        if message.startswith(_UNNAMED):
            return f"{self.name}:{message.removeprefix(_UNNAMED)}"
        return re.sub("^unknown location", lambda _: self.name, message)


def _jax() -> Any:
    """The readers that need JAX, which is optional and slow to import."""
    return import_module("hloom.source.jax_modules")


def _advice(source: object) -> str:
    if callable(source):
        return "; for a JAX function, use hloom.jit(f) or pass jax.jit(f).lower(*arguments)"
    return "; for a module of MLIR's bindings, pass str(module)" * hasattr(source, "operation")


def _parse_error(message: str) -> CompileError:
    if unknown := _UNKNOWN_OP.search(message):
        return UnsupportedError(
            f"{message[: unknown.start()]}{unknown[1]} is misspelt, or newer than "
            f"StableHLO {stablehlo.get_current_version()}, which hloom reads"
        )
    return CompileError(message)


def _describe(error: Any) -> str:
    if not error.error_diagnostics:
        return f"unknown location: {error.message}"
    first = error.error_diagnostics[0]
    return f"{location_position(first.location)}: {first.message}"
