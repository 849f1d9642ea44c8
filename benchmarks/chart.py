"""Draw the speed-ups in a file from `run.py --json` as an SVG chart.

usage: python benchmarks/chart.py RESULTS.json CHART.svg
"""

import json
import math
import sys
from pathlib import Path
from xml.etree import ElementTree

COLOURS = {"hloom": "#1f6feb", "iree": "#d4860b"}
TICKS = (0.01, 0.1, 0.5, 1, 2, 5, 10, 30, 100)
LEFT, RIGHT, TOP, ROW = 170, 740, 56, 22


def x_of(ratio: float) -> float:
    return round(LEFT + (RIGHT - LEFT) * math.log(ratio / 0.008) / math.log(250 / 0.008), 1)


def main() -> None:
    rows = json.loads(Path(sys.argv[1]).read_text())
    bottom = TOP + ROW * len(rows)
    style = {"xmlns": "http://www.w3.org/2000/svg", "font-family": "sans-serif", "font-size": "12"}
    svg = ElementTree.Element("svg", style, viewBox=f"0 0 {RIGHT + 30} {bottom + 30}")

    def add(tag: str, text: str = "", **attributes: object) -> None:
        named = {key.replace("_", "-"): str(value) for key, value in attributes.items()}
        ElementTree.SubElement(svg, tag, named).text = text

    add("rect", width="100%", height="100%", fill="white")
    add("text", "Speed-up over XLA:CPU, on a logarithmic scale", x=LEFT, y=24, font_size=15)
    timed = {name: COLOURS[name] for name in COLOURS if any(name in row for row in rows.values())}
    for number, (backend, colour) in enumerate(timed.items()):
        add("text", f"■ {backend}", x=RIGHT - 130 + 70 * number, y=24, fill=colour)
    for tick in TICKS:
        x, colour = x_of(tick), "#333" if tick == 1 else "#ddd"
        add("line", x1=x, x2=x, y1=TOP - 8, y2=bottom, stroke=colour)
        add("text", f"{tick}x", x=x, y=bottom + 16, text_anchor="middle")
    for number, (name, row) in enumerate(rows.items()):
        y = TOP + ROW * number
        add("text", name, x=LEFT - 10, y=y + 12, text_anchor="end")
        for place, (backend, colour) in enumerate(COLOURS.items()):
            if "run" in row.get(backend, {}):
                left, right = sorted(
                    [x_of(1), x_of(max(0.008, row["xla"]["run"] / row[backend]["run"]))]
                )
                add(
                    "rect",
                    x=left,
                    y=y + 8 * place,
                    width=round(right - left, 1),
                    height=7,
                    fill=colour,
                )
    ElementTree.indent(svg)
    ElementTree.ElementTree(svg).write(sys.argv[2], encoding="utf-8")


if __name__ == "__main__":
    main()
