"""The demo in a terminal."""

import functools
import itertools
from statistics import fmean

import cv2
import numpy as np
from rich import box
from rich.color import Color
from rich.console import Group, RenderableType
from rich.progress_bar import ProgressBar
from rich.segment import Segment, Segments
from rich.style import Style
from rich.table import Table
from rich.text import Text

from trackswitch.cli.demo.board import WINDOW_S, Board, f_measure
from trackswitch.cli.demo.cameras import MAIN, PHASES
from trackswitch.messages import Tracks

BOX_BGR = (80, 255, 80)


def screen(board: Board, jpeg: bytes | None, address: str, size: tuple[int, int]) -> RenderableType:
    """`size` is the terminal's columns and rows."""
    columns = min(size[0] - 40, (size[1] - 10) * 8 // 3, 80)
    top = Table.grid(padding=(0, 2))
    if jpeg and board.tracks and columns >= 24:
        top.add_row(_picture(jpeg, board.tracks, columns), _gauges(board))
    else:
        top.add_row(_gauges(board))
    title = Text.assemble(("trackswitch demo", "bold"), "  Dashboard: ", (address, "underline"), "  Ctrl-C ends it")
    news = (Text(line, "dim", no_wrap=True, overflow="ellipsis") for line in reversed(board.news))
    return Group(title, top, _cameras(board), *news)


def line(board: Board) -> str:
    """For when there is no terminal."""
    tracker, count = (board.tracks.tracker, len(board.tracks.tracks)) if board.tracks else ("-", 0)
    figures = f"predicted F {_figure(board.predicted)}, measured F {_figure(board.measured)}"
    return f"{MAIN}: {board.phase}, tracker {tracker}, {count} tracks, {figures}"


def summary(board: Board) -> Table:
    table = Table("Picture", "Frames", "Tracker", "Predicted F", "Measured F", box=box.SIMPLE_HEAD, show_edge=False)
    for name, phase in board.phases.items():
        trackers = ", ".join(tracker for tracker, _ in phase.trackers.most_common())
        predicted = fmean(phase.predicted) if phase.predicted else None
        table.add_row(name, str(phase.trackers.total()), trackers, _figure(predicted), _figure(f_measure(phase.counts)))
    return table


def _figure(value: float | None) -> str:
    return "-" if value is None else f"{value:.2f}"


def _picture(jpeg: bytes, tracks: Tracks, columns: int) -> Segments:
    """Each character is two pixels, one above the other."""
    scale = columns / tracks.width
    image = cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR)
    assert image is not None
    image = cv2.resize(image, (columns, round(tracks.height * scale / 2) * 2), interpolation=cv2.INTER_AREA)
    for track in tracks.tracks:
        left, top, width, height = (value * scale for value in track.box)
        cv2.rectangle(image, (round(left) - 1, round(top) - 1), (round(left + width), round(top + height)), BOX_BGR)
    coarse = image[..., ::-1] // 16 * 16 + 8  # so that styles repeat, and runs of one are a single segment
    segments = []
    for row in np.dstack([coarse[::2], coarse[1::2]]).tolist():
        segments += [Segment("▀" * len(list(run)), _style(*colours)) for colours, run in itertools.groupby(row)]
        segments.append(Segment.line())
    return Segments(segments)


@functools.lru_cache(maxsize=20_000)
def _style(*upper_then_lower: int) -> Style:
    return Style(color=Color.from_rgb(*upper_then_lower[:3]), bgcolor=Color.from_rgb(*upper_then_lower[3:]))


def _gauges(board: Board) -> RenderableType:
    bars = Table.grid(padding=(0, 1))

    def bar(name: str, value: float | None, style: str) -> None:
        gauge = ProgressBar(1, value or 0, width=14, complete_style=style, finished_style=style)
        bars.add_row(Text(name, style), gauge, _figure(value))

    for name, value in (board.quality.predicted if board.quality else {}).items():
        active = board.tracks and board.tracks.tracker == name
        bar(f"{name} (in use)" if active else name, value, "bold cyan" if active else "dim")
    bars.add_row()
    bar(f"measured, {WINDOW_S} s", board.measured, "bold green")
    quality = board.quality
    measures = (
        f"speckle {quality.speckle:.0%}  light {quality.brightness:.0f}  blur {quality.blur:.2f}" if quality else ""
    )
    step = f" ({PHASES.index(board.phase) + 1} of {len(PHASES)})"
    heading = Text.assemble(f"{MAIN}: ", (board.phase, "bold yellow"), step)
    return Group(heading, measures, "", "F: predicted, and against the truth", bars)


def _cameras(board: Board) -> Table:
    table = Table.grid(padding=(0, 2))
    for name, status in sorted(board.statuses.items()):
        alarms = ", ".join(alarm.name for alarm in status.alarms)
        health = Text(alarms, "bold red") if alarms else Text("learning" if status.learning else "healthy", "green")
        totals = ", ".join(f"{n} {way}" for kept in status.lines.values() for way, n in kept.totals.items())
        table.add_row(name, f"{status.fps:.0f} fps", status.tracker or "", totals, health)
    return table
