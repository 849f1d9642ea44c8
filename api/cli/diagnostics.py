"""`--verify-diagnostics`: comparing diagnostics with the `expected-...` comments of a test."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from hloom.dialect.errors import Error

_EXPECTATION = re.compile(
    r"expected-(?P<severity>error|warning|remark)(?P<regex>-re)?\s*"
    r"(?:@(?P<where>[+-]\d+|above|below|unknown))?\s*\{\{(?P<text>.*)\}\}"
)


@dataclass(frozen=True)
class Diagnostic:
    """A message. `position` is `file:line:column`, or only the file."""

    severity: str
    position: str
    message: str

    @classmethod
    def of(cls, severity: str, text: str, file: str) -> "Diagnostic":
        """Split a text that may start with its position."""
        found = re.match(r"(.*?:\d+:\d+): (.*)", text, re.DOTALL)
        position, message = found.groups() if found else (file, text.removeprefix(f"{file}: "))
        return cls(severity, position, message)

    @property
    def line(self) -> int | None:
        found = re.search(r":(\d+):\d+$", self.position)
        return int(found[1]) if found else None

    def __str__(self) -> str:
        return f"{self.position}: {self.severity}: {self.message}"


def mismatches(file: str, text: str, diagnostics: list[Diagnostic]) -> Iterator[Diagnostic]:
    """An error for each expectation in `text` that is not met, and each unexpected diagnostic."""
    lines = text.split("\n")
    expectations = {
        number: found
        for number, line in enumerate(lines, 1)
        if (found := _EXPECTATION.search(line))
    }
    left = list(diagnostics)
    for number, expected in expectations.items():
        wanted = (expected["severity"], _line(number, expected["where"], set(expectations)))
        pattern = _pattern(expected["text"], bool(expected["regex"]))
        met = [d for d in left if (d.severity, d.line) == wanted and re.search(pattern, d.message)]
        if met:
            left.remove(met[0])
        else:
            message = f'expected {expected["severity"]} "{expected["text"]}" was not produced'
            yield Diagnostic("error", f"{file}:{number}:{expected.start() + 1}", message)
    for extra in left:
        yield Diagnostic("error", extra.position, f"unexpected {extra.severity}: {extra.message}")


def _line(number: int, where: str | None, expectations: set[int]) -> int | None:
    if where == "unknown":
        return None
    if where not in ("above", "below"):
        return number + int(where or 0)
    while number in expectations:
        number += 1 if where == "below" else -1
    return number


def _pattern(text: str, has_regexes: bool) -> re.Pattern[str]:
    parts = re.split(r"\{\{(.*?)\}\}", text) if has_regexes else [text]
    pieces = (f"(?:{part})" if i % 2 else re.escape(part) for i, part in enumerate(parts))
    try:
        return re.compile("".join(pieces))
    except re.error as error:
        raise Error(f'the expectation "{text}" has an invalid regex: {error.msg}') from None
