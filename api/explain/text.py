"""Measurements as text for a terminal."""

from pathlib import PurePath

from hloom.explain import kernels
from hloom.explain.kernels import Node
from hloom.explain.profile import Profile

_HEADINGS = "#", "time", "share", "launches", "GB/s", "GFLOP/s", "tasks"
_TEXT_HEADINGS = "kind", "result", "ops", "source"
_SHOWN = 3


def duration(seconds: float) -> str:
    return _scaled(seconds * 1e9, ["ns", "us", "ms", "s"])


def size(bytes_: int) -> str:
    return _scaled(bytes_, ["B", "kB", "MB", "GB"])


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def _scaled(value: float, units: list[str]) -> str:
    power = sum(value >= 999.5 * 1000**i for i in range(len(units) - 1))
    return f"{_digits(value / 1000**power)} {units[power]}"


def _digits(value: float) -> str:
    return f"{value:.0f}" if value >= 100 else f"{round(value, 2):.3g}"


def kernel_table(found: Profile) -> str:
    """One row for each kernel, the slowest first."""
    nodes = [node for node in found.nodes if node.kind != kernels.CONTROL]
    nodes.sort(key=lambda node: -node.seconds)
    total = found.kernel_seconds
    rows = [[*_HEADINGS, *_TEXT_HEADINGS], *(_row(node, total) for node in nodes)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    aligns = ">" * len(_HEADINGS) + "<" * len(_TEXT_HEADINGS)
    lines = [
        "  ".join(f"{cell:{a}{w}}" for cell, a, w in zip(row, aligns, widths, strict=True)).rstrip()
        for row in rows
    ]
    call = duration(found.plain.timing.median)
    summary = f"{duration(total)} in {count(len(nodes), 'kernel')}; a call takes {call}."
    return "\n".join([*lines, "", summary, *found.notes])


def _row(node: Node, total: float) -> list[str]:
    def rate(amount: float) -> str:
        is_known = amount and node.seconds
        return _digits(amount * node.launches / node.seconds / 1e9) if is_known else "-"

    return [
        str(node.id),
        duration(node.seconds),
        f"{node.seconds / total:.1%}" if total else "-",
        f"{node.launches:,}",
        rate(node.bytes),
        rate(node.flops),
        str(max(node.phases, default="-")),
        node.kind,
        _first(node.results, 1),
        _first(node.ops, _SHOWN),
        _printable(_place(node)),
    ]


def _first(items: list[str], shown: int) -> str:
    return ",".join(items[:shown]) + (f" +{len(items) - shown}" if len(items) > shown else "")


def _place(node: Node) -> str:
    if not node.lines:
        return _first(node.names, 1)
    file = node.lines[0].file
    places = [str(x.number) if x.file == file else "" for x in node.lines]
    shown = list(filter(None, places))[:_SHOWN]
    rest = f" +{len(places) - len(shown)}" if len(places) > len(shown) else ""
    return f"{PurePath(file).name}:{','.join(shown)}{rest}"


def _printable(text: str) -> str:
    """A name from the module must not steer the terminal."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)
