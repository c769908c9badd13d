"""The output layouts of published detectors, and how each wants its picture."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

Outputs = list[np.ndarray]
Decoded = tuple[np.ndarray, np.ndarray]
"""(N, 4) corners in input pixels, and (N, classes) scores."""
STRIDES = (8, 16, 32)


@dataclass(frozen=True)
class Layout:
    name: str
    decode: Callable[[Outputs], Decoded]
    classes: int | None
    """None where the output does not say."""
    rgb: bool = True
    mean: tuple[float, float, float] = (0, 0, 0)
    spread: tuple[float, float, float] = (255, 255, 255)
    stretch: bool = False
    """Fill the input, instead of keeping the picture's shape and padding it."""
    suppress: bool = True
    """Its boxes still need non-maximum suppression."""


def recognise(outputs: Outputs, height: int, width: int, named: int) -> Layout | None:
    """From the outputs for a blank picture. `named` is the number of class names that are known, or 0."""
    if any(output.ndim != 3 for output in outputs):
        return None
    if len(outputs) > 1:
        return _recognise_detr(outputs, height, width)
    cells, (_, rows, columns) = sum((height // s) * (width // s) for s in STRIDES), outputs[0].shape
    if columns == cells and rows > 4:
        return Layout("YOLOv8", lambda out: _yolov8(out[0][0].T), rows - 4)
    if rows == cells and columns - 4 == (named or 80):
        return Layout("YOLOv8", lambda out: _yolov8(out[0][0]), columns - 4)
    if rows == cells and columns > 5:
        # Some exports decode their boxes. Undecoded centres are offsets of about one cell.
        grid = None if outputs[0][0, :, 0].max() > width / 2 else _grid(height, width)
        return Layout("YOLOX", partial(_yolox, grid), columns - 5, rgb=False, spread=(1, 1, 1))
    if columns == 6 and rows != 3 * cells and (outputs[0][0, :, 5] % 1 == 0).all():
        return Layout("end-to-end", partial(_end_to_end, named or 80), None, suppress=False)
    return None


def _recognise_detr(outputs: Outputs, height: int, width: int) -> Layout | None:
    """Logits, then boxes. The last class must be "no object", which rules out the relatives that use a sigmoid."""
    logits, boxes = outputs[0][0], outputs[1][0]
    if boxes.shape != (len(logits), 4) or (logits.argmax(1) == logits.shape[1] - 1).mean() < 0.5:
        return None
    mean, spread = (123.675, 116.28, 103.53), (58.395, 57.12, 57.375)
    return Layout("DETR", partial(_detr, height, width), logits.shape[1] - 1, True, mean, spread, stretch=True)


def _corners(centres: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    return np.hstack([centres - sizes / 2, centres + sizes / 2])


def _grid(height: int, width: int) -> np.ndarray:
    return np.array([(x, y, s) for s in STRIDES for y in range(height // s) for x in range(width // s)], np.float32)


def _yolox(grid: np.ndarray | None, outputs: Outputs) -> Decoded:
    likely = outputs[0][0, :, 4] > 0.05
    rows = outputs[0][0, likely]
    centres, sizes = rows[:, :2], rows[:, 2:4]
    if grid is not None:
        cells, strides = grid[likely, :2], grid[likely, 2:]
        centres, sizes = (centres + cells) * strides, np.exp(np.minimum(sizes, 10)) * strides
    return _corners(centres, sizes), rows[:, 4:5] * rows[:, 5:]


def _yolov8(rows: np.ndarray) -> Decoded:
    return _corners(rows[:, :2], rows[:, 2:4]), rows[:, 4:]


def _end_to_end(classes: int, outputs: Outputs) -> Decoded:
    rows = outputs[0][0]
    return rows[:, :4], rows[:, 4:5] * (rows[:, 5:] == np.arange(classes))


def _detr(height: int, width: int, outputs: Outputs) -> Decoded:
    logits, boxes = outputs[0][0], outputs[1][0] * (width, height, width, height)
    odds = np.exp(logits - logits.max(1, keepdims=True))
    return _corners(boxes[:, :2], boxes[:, 2:]), (odds / odds.sum(1, keepdims=True))[:, :-1]
