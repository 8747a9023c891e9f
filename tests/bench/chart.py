#!/usr/bin/python3
"""Draws the figures that the benchmarks wrote as one SVG chart.

Usage: chart.py FILE.jsonl... > chart.svg

It takes each ratio to a peer, and each rate in GCUPS, that has a target.
"""
import json
import math
import sys
from html import escape
from typing import NamedTuple

WIDTH = 1100
LABEL_WIDTH = 460
PLOT_WIDTH = 370
ROW_HEIGHT = 22
OWN_RATIOS = ("x GPU alone", "x resident", "x one node", "x local", "x the protein search", "x a whole scan",
              "x the plain rate")


class Figure(NamedTuple):
    label: str
    value: float
    target: float
    unit: str


def read_figures(paths: list[str]) -> list[Figure]:
    figures = []
    for path in paths:
        with open(path, encoding="utf-8") as lines:
            for row in map(json.loads, lines):
                if row.get("bound") == "at least":
                    label = f"{row['case']}: {row['what']}"
                    figures.append(Figure(label, row["value"], row["target"], row["unit"]))
    return figures


def draw_panel(title: str, figures: list[Figure], top: int, is_logarithmic: bool) -> list[str]:
    """A bar for each figure, with a tick at its target. A logarithmic scale starts at a half."""
    def stretch(value: float) -> float:
        return max(math.log2(value * 2), 0) if is_logarithmic else value

    widest = max(stretch(max(figure.value, figure.target)) for figure in figures)
    shapes = [f'<text x="12" y="{top + 16}" font-weight="bold" font-size="14">{escape(title)}</text>']
    for row, figure in enumerate(figures):
        y = top + 28 + row * ROW_HEIGHT
        length, tick = (stretch(value) / widest * PLOT_WIDTH for value in (figure.value, figure.target))
        colour = "#2a7f9e" if figure.value >= figure.target else "#c8662b"
        number = f"{figure.value:,.0f}" if figure.value >= 100 else f"{figure.value:.3g}"
        shapes += [
            f'<text x="{LABEL_WIDTH - 8}" y="{y + 12}" text-anchor="end">{escape(figure.label)}</text>',
            f'<rect x="{LABEL_WIDTH}" y="{y}" width="{length:.1f}" height="16" fill="{colour}"/>',
            f'<rect x="{LABEL_WIDTH + tick - 1:.1f}" y="{y - 2}" width="2" height="20" fill="#111"/>',
            f'<text x="{LABEL_WIDTH + max(length, tick) + 6:.1f}" y="{y + 12}">{number} {escape(figure.unit)}</text>',
        ]
    return shapes


def main() -> None:
    figures = read_figures(sys.argv[1:])
    peers = [figure for figure in figures if figure.unit.startswith("x ") and figure.unit not in OWN_RATIOS]
    panels = [
        ("CPU: speed beside a peer on the same threads (logarithmic)", peers, True),
        ("GPU: billions of cells a second", [figure for figure in figures if figure.unit == "GCUPS"], False),
    ]
    shapes, top = [], 4
    for title, members, is_logarithmic in panels:
        if members:
            shapes += draw_panel(title, members, top, is_logarithmic)
            top += 44 + len(members) * ROW_HEIGHT
    print(f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {top + 24}"',
          'font-family="sans-serif" font-size="12">')
    print('<rect width="100%" height="100%" fill="#fff"/>')
    print("\n".join(shapes))
    print(f'<text x="12" y="{top + 10}" fill="#555">A tick is the target; an orange bar falls short of it.</text>')
    print("</svg>")


if __name__ == "__main__":
    main()
