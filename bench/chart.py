#!/usr/bin/env python3
"""Draw docs/benchmarks.svg from the ratios in the first table of docs/benchmarks.md."""

import math
from html import escape
from itertools import dropwhile, takewhile
from pathlib import Path

PAGE = Path(__file__).parents[1] / "docs/benchmarks.md"
COLOURS = ["#9ecae1", "#3182bd", "#08519c"]
LABEL_WIDTH, DOUBLING_WIDTH, BAR_HEIGHT, MARGIN = 190, 105, 9, 34
TICKS = [1, 2, 4, 8, 16]


def read_ratios() -> tuple[list[str], dict[str, list[float]]]:
    """The titles of the columns that hold ratios, and each job's ratios."""
    lines = dropwhile(lambda line: not line.startswith("|"), PAGE.read_text().splitlines())
    rows = [line.strip("| ").split(" | ") for line in takewhile(bool, lines)]
    titles, jobs = rows[0], rows[2:]
    columns = [at for at, cell in enumerate(jobs[0]) if cell.strip("*").endswith("x")]
    ratios = {job[0]: [float(job[at].strip("*x")) for at in columns] for job in jobs}
    return [titles[at] for at in columns], ratios


def place(ratio: float) -> float:
    """On a scale of doublings, which starts at half the peer's speed."""
    return round(LABEL_WIDTH + DOUBLING_WIDTH * math.log2(2 * ratio), 1)


def text(x: float, y: float, words: str, anchor: str = "start") -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}">{escape(words)}</text>'


def bar(x: float, y: float, width: float, colour: str) -> str:
    return f'<rect x="{x}" y="{y}" width="{width:.1f}" height="{BAR_HEIGHT}" fill="{colour}"/>'


def main() -> None:
    titles, ratios = read_ratios()
    step = BAR_HEIGHT * (len(titles) + 1)
    width, bottom = place(TICKS[-1]) + MARGIN, MARGIN + step * len(ratios)
    shapes = []
    for number, (title, colour) in enumerate(zip(titles, COLOURS, strict=True)):
        left = LABEL_WIDTH + 150 * number
        shapes += [bar(left, 10, 18, colour), text(left + 24, 19, title)]
    for row, (job, job_ratios) in enumerate(ratios.items()):
        top = MARGIN + row * step
        shapes.append(text(LABEL_WIDTH - 8, top + step / 2, job.replace("`", ""), "end"))
        for number, (ratio, colour) in enumerate(zip(job_ratios, COLOURS, strict=True)):
            length = place(min(ratio, TICKS[-1])) - LABEL_WIDTH
            shapes.append(bar(LABEL_WIDTH, top + number * BAR_HEIGHT, length, colour))
    for tick in TICKS:
        x, colour = place(tick), "#d94801" if tick == 2 else "#999"
        shapes.append(f'<path d="M{x} {MARGIN - 4}V{bottom}" stroke="{colour}"/>')
        shapes.append(text(x, bottom + 15, f"{tick}x", "middle"))
    size = f'width="{width}" height="{bottom + MARGIN}"'
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">',
        f'<rect {size} fill="white"/>',
        *shapes,
        "</svg>\n",
    ]
    PAGE.with_suffix(".svg").write_text("\n".join(lines))


if __name__ == "__main__":
    main()
