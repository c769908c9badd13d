"""The geometry of the report's line charts. The template turns it into SVG."""

import math
from dataclasses import dataclass

WIDTH, HEIGHT = 440, 250
LEFT, RIGHT, TOP, BOTTOM = 34, 18, 12, 28


@dataclass(frozen=True)
class Point:
    x: float
    y: float
    label: str
    value: float


@dataclass(frozen=True)
class Chart:
    title: str
    caption: str
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, int]]
    lines: dict[str, list[Point]]


def line_chart(title: str, caption: str, labels: list[str], series: dict[str, list[float]], highest: float) -> Chart:
    """Evenly spaced points, on an axis from 0 to a round number at or above `highest`."""
    step = 20 if highest > 50 else 10 if highest > 20 else 5
    ceiling = max(1, math.ceil(highest / step)) * step
    xs = [round(LEFT + 8 + (WIDTH - LEFT - RIGHT - 8) * n / (len(labels) - 1), 1) for n in range(len(labels))]

    def y(value: float) -> float:
        return round(TOP + (HEIGHT - TOP - BOTTOM) * (1 - value / ceiling), 1)

    lines = {
        name: [Point(x, y(value), label, value) for x, label, value in zip(xs, labels, values, strict=True)]
        for name, values in series.items()
    }
    x_ticks = list(zip(xs, labels, strict=True))[:: math.ceil(len(labels) / 11)]
    return Chart(title, caption, x_ticks, [(y(value), value) for value in range(0, ceiling + 1, step)], lines)
