"""A profile as one HTML page that needs nothing else."""

import base64
import hashlib
import json
from dataclasses import asdict
from importlib import resources
from pathlib import PurePath
from string import Template
from typing import Any

from hloom.explain import kernels, layout
from hloom.explain.profile import ENTRY, Profile

_SCRIPTS = "elements.js", "graph.js", "table.js", "details.js", "report.js"


def render(found: Profile) -> str:
    """All that comes from the user is in one JSON value, which the scripts show only as text."""
    style, script = _asset("report.css"), "\n".join(map(_asset, _SCRIPTS))
    data = json.dumps(_data(found), separators=(",", ":"), allow_nan=False)
    return Template(_asset("report.html")).substitute(
        style=style,
        script=script,
        style_hash=_hash(style),
        script_hash=_hash(script),
        data=data.replace("<", r"\u003c"),
    )


def _asset(name: str) -> str:
    return (resources.files("hloom.explain") / "assets" / name).read_text(encoding="utf-8")


def _hash(text: str) -> str:
    return base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()


def _data(found: Profile) -> dict[str, Any]:
    # Most passes leave most functions as they were, so each text is held once.
    texts: dict[str, int] = {}

    def pieces(pairs: Any) -> list[tuple[str, int]]:
        return [(symbol, texts.setdefault(text, len(texts))) for symbol, text in pairs]

    lines = sorted({line for node in found.nodes for line in node.lines})
    numbers = {line: number for number, line in enumerate(lines)}
    drawn = layout.lay_out([node.producers for node in found.nodes if node.kind != kernels.COPY])
    return {
        "file": PurePath(found.source.name).name,
        "entry": found.entry,
        "entrySymbol": ENTRY,
        "threads": found.options.threads,
        "target": found.options.target.instruction_set,
        "fastMath": found.options.fast_math,
        "compileSeconds": found.plain.timing.compile_seconds,
        "callSeconds": found.plain.timing.median,
        "memory": found.plain.memory,
        "caveat": " ".join(found.notes),
        "nodes": [
            asdict(node) | {"lines": [numbers[line] for line in node.lines]} for node in found.nodes
        ],
        "lines": [(*line, found.origins.text(line)) for line in lines],
        "rules": found.rules,
        "layout": drawn._asdict() | {"node": (layout.NODE_WIDTH, layout.NODE_HEIGHT)},
        "stages": [
            {"name": stage.name, "seconds": stage.seconds, "pieces": pieces(stage.pieces)}
            for stage in found.stages
        ],
        "assembly": pieces(found.assembly.items()),
        "texts": list(texts),
    }
