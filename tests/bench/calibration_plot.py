#!/usr/bin/python3
"""Draws the false hits that bench_evalues counted against the E-values that promised them.

Usage: calibration_plot.py build/bench/bench_evalues.*.jsonl > docs/images/calibration.svg
"""
import json
import math
import re
import sys
from html import escape

LEFT, TOP, WIDTH, HEIGHT = 64, 16, 440, 280
LOWEST, HIGHEST = 0.2, 5.0
HONEST = (0.4, 2.0)
COLOURS = ["#111111", "#777777", "#0072b2", "#56b4e9", "#009e73", "#d55e00", "#e69f00", "#cc79a7"]

Curves = dict[str, list[tuple[float, float]]]


def read_curves(paths: list[str]) -> Curves:
    """For each workload, its E-values with the false hits a query as a multiple of them."""
    curves: Curves = {}
    for path in paths:
        with open(path, encoding="utf-8") as lines:
            for row in map(json.loads, lines):
                if found := re.fullmatch(r"(.*): false hits a query at E (.*)", row["what"]):
                    curves.setdefault(found[1], []).append((float(found[2]), row["value"]))
    return curves


def x_of(evalue: float) -> float:
    return round(LEFT + WIDTH * (math.log10(evalue) + 2.2) / 3.4, 1)


def y_of(ratio: float) -> float:
    return round(TOP + HEIGHT * math.log(HIGHEST / min(max(ratio, LOWEST), HIGHEST)) / math.log(HIGHEST / LOWEST), 1)


def draw_axes() -> list[str]:
    top, bottom = y_of(HONEST[1]), y_of(HONEST[0])
    shapes = [f'<rect x="{LEFT}" y="{top}" width="{WIDTH}" height="{bottom - top:.1f}" fill="#e8f1e4"/>',
              f'<rect x="{LEFT}" y="{TOP}" width="{WIDTH}" height="{HEIGHT}" fill="none" stroke="#999"/>',
              f'<path d="M{LEFT} {y_of(1)}h{WIDTH}" stroke="#999" stroke-dasharray="4"/>',
              f'<text x="{LEFT + WIDTH / 2}" y="{TOP + HEIGHT + 36}" text-anchor="middle">E-value</text>',
              f'<text transform="translate(20 {TOP + HEIGHT / 2}) rotate(-90)" text-anchor="middle">'
              "False hits a query, divided by the E-value</text>"]
    shapes += [f'<text x="{LEFT - 6}" y="{y_of(ratio) + 4}" text-anchor="end">{ratio:g}</text>'
               for ratio in (LOWEST, HONEST[0], 1, HONEST[1], HIGHEST)]
    return shapes + [f'<text x="{x_of(evalue)}" y="{TOP + HEIGHT + 16}" text-anchor="middle">{evalue:g}</text>'
                     for evalue in (0.01, 0.1, 1, 10)]


def draw_curves(curves: Curves) -> list[str]:
    shapes = []
    for index, (name, points) in enumerate(curves.items()):
        colour, row = COLOURS[index % len(COLOURS)], TOP + 12 + 22 * index
        places = [(x_of(evalue), y_of(ratio)) for evalue, ratio in sorted(points)]
        line = " ".join(f"{x},{y}" for x, y in places)
        shapes += [f'<polyline points="{line}" fill="none" stroke="{colour}" stroke-width="2"/>',
                   *(f'<circle cx="{x}" cy="{y}" r="3" fill="{colour}"/>' for x, y in places),
                   f'<path d="M{LEFT + WIDTH + 16} {row}h20" stroke="{colour}" stroke-width="3"/>',
                   f'<text x="{LEFT + WIDTH + 42}" y="{row + 4}">{escape(name)}</text>']
    return shapes


def main() -> None:
    print(f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {LEFT + WIDTH + 230} {TOP + HEIGHT + 48}"',
          'font-family="sans-serif" font-size="12">')
    print('<rect width="100%" height="100%" fill="#fff"/>')
    print("\n".join(draw_axes() + draw_curves(read_curves(sys.argv[1:]))))
    print("</svg>")


if __name__ == "__main__":
    main()
