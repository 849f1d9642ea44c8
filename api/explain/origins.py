"""The user's source lines and names behind an op, from its location."""

import linecache
import re
from pathlib import Path
from typing import Any, NamedTuple

from hloom.dialect import graph
from hloom.dialect.bindings import Module, ir
from hloom.source import Source
from hloom.transforms.fusion import kinds

# What MLIR calls a source that it parses from memory.
_PARSED = "-"
_MAX_LINE_LENGTH = 240


class Line(NamedTuple):
    file: str
    number: int


def _leading_string(location: Any) -> str:
    """A name or a file, from the printed form: the bindings abort on one that is not UTF-8."""
    escaped = str(location).split('"', 2)[1].encode()
    unescaped = re.sub(
        rb"\\(\\|\w\w)", lambda m: m[1] if len(m[1]) == 1 else bytes([int(m[1], 16)]), escaped
    )
    return unescaped.decode(errors="replace")


class Origins:
    """Reads locations, which are shared among ops, once each."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._module_lines = source.data.split(b"\n") if source.is_text else []
        # Keyed by `attr`: equal locations do not hash alike.
        self._known: dict[Any, tuple[list[Line], list[str]]] = {}
        self._constants: set[Any] = set()

    def set_constants_aside(self, module: Module) -> None:
        """Equal constants have been merged, so the line of one says little about its readers."""
        for op in (op for program in graph.programs(module) for op in graph.walk(program)):
            if kinds.is_free(op):
                op.location = ir.Location.name("", op.location)
                self._constants.add(op.location.attr)

    def of(self, location: Any) -> tuple[list[Line], list[str]]:
        """The line of each op that `location` stands for, and the names of those ops."""
        lines: list[Line] = []
        names: list[str] = []
        parts = location.locations if isinstance(location, ir.FusedLoc) else [location]
        for part in [part for part in parts if part.attr not in self._constants] or parts:
            if part.attr not in self._known:
                self._known[part.attr] = self._read(part)
            lines += self._known[part.attr][0]
            names += self._known[part.attr][1]
        return sorted(set(lines)), list(dict.fromkeys(names))

    def _read(self, location: Any) -> tuple[list[Line], list[str]]:
        """Of a call stack, the innermost line that is not in an installed library."""
        frames: list[Line] = []
        names: list[str] = []
        pending, seen = [location], set()
        while pending:
            part = pending.pop()
            if part.attr in seen:
                continue
            seen.add(part.attr)
            if isinstance(part, ir.FileLineColLoc):
                file = _leading_string(part)
                frames.append(Line(self._source.name if file == _PARSED else file, part.start_line))
            elif isinstance(part, ir.NameLoc):
                pending.append(part.child_loc)
                if not names and (name := _leading_string(part)):
                    names.append(name)
            elif isinstance(part, ir.CallSiteLoc):
                pending += [part.caller, part.callee]
            elif isinstance(part, ir.FusedLoc):
                pending += reversed(part.locations)
        own = [line for line in frames if "-packages/" not in line.file]
        return (own or frames)[:1], names

    def text(self, line: Line) -> str:
        """The line itself. A module can name any file, so only Python files are read."""
        if line.file == self._source.name:
            found = self._module_lines[line.number - 1 : line.number]
            return b"".join(found).strip()[:_MAX_LINE_LENGTH].decode(errors="replace")
        try:
            if line.file.endswith(".py") and Path(line.file).is_file():
                return linecache.getline(line.file, line.number).strip()[:_MAX_LINE_LENGTH]
        except OSError:
            pass
        return ""
