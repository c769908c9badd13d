"""The output layouts of published detectors, and how each wants its picture."""

import functools
import math
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import partial

import numpy as np

from trackswitch_models import coco

Outputs = dict[str, np.ndarray]
"""By name, in the model's order."""
Size = tuple[int, int]
"""Height and width of the input."""
Decoded = tuple[np.ndarray, np.ndarray]
"""(N, 4) corners in input pixels, and (N, classes) scores."""
HEADS = ((8, 16, 32), (4, 8, 16, 32), (8, 16, 32, 64), (4, 8, 16, 32, 64))
"""A YOLO's strides: the usual ones, then with a P2 head, a P6 head, and both."""
YOLO_THRESHOLD, SIGMOID_THRESHOLD, SOFTMAX_THRESHOLD = 0.27, 0.35, 0.6
RT_DETR_QUERIES = 300
MIN_NO_OBJECT_LOGIT = -2.0
"""For a blank picture, a softmax's "no object" is above this, and every class under a sigmoid is below it."""


@dataclass(frozen=True)
class Pixels:
    """How a model wants its colours: each channel's level, less `mean`, over `spread`."""

    rgb: bool = True
    mean: tuple[float, float, float] = (0, 0, 0)
    spread: tuple[float, float, float] = (255, 255, 255)


UNIT, RAW_BGR = Pixels(), Pixels(rgb=False, spread=(1, 1, 1))
IMAGENET = Pixels(mean=(123.675, 116.28, 103.53), spread=(58.395, 57.12, 57.375))


@dataclass(frozen=True)
class Layout:
    name: str
    decode: Callable[[Outputs, Size], Decoded]
    classes: int
    """0 where it cannot be told."""
    pixels: Pixels = UNIT
    stretch: bool = False
    """Fill the input, instead of keeping the picture's shape and padding it."""
    square: bool = False
    """It is trained on square pictures only."""
    suppress: bool = True
    """Its boxes still need non-maximum suppression."""
    strides: tuple[int, ...] = ()
    """Of a model that gives a box for each cell of these grids."""
    threshold: float = YOLO_THRESHOLD
    """The score at which its family's boxes are about as often right as wrong."""


_square_detr = partial(Layout, stretch=True, square=True, threshold=SIGMOID_THRESHOLD)


def recognise(outputs: Outputs, inputs: Collection[str], size: Size, named: int) -> Layout | None:
    """From the outputs for a blank picture. `named` is the number of class names that are known, or 0."""
    if "orig_target_sizes" in inputs and outputs.keys() >= {"labels", "boxes", "scores"}:
        classes = _numbered(outputs["labels"], named)
        return _square_detr("RT-DETR", partial(_labelled, classes), classes)
    if len(outputs) > 1:
        return _recognise_detr(outputs, inputs, named)
    ((name, output),) = outputs.items()
    if output.ndim != 3:
        return None
    output = output[0]
    for strides in HEADS:
        if len(output) == 3 * len(grid(size, strides)):  # YOLOv5 and YOLOv7, with three anchors a cell
            return None
        if layout := _recognise_yolo(name, output, size, strides, named):
            return layout
    return _recognise_rows(output, named)


@functools.lru_cache(64)
def grid(size: Size, strides: tuple[int, ...]) -> np.ndarray:
    """Rows of each cell's column, row and stride, in the order of a YOLO's output."""
    levels = ((stride, *(math.ceil(side / stride) for side in size)) for stride in strides)
    return np.array([(x, y, s) for s, down, across in levels for y in range(down) for x in range(across)], np.float32)


def _numbered(labels: np.ndarray, named: int) -> int:
    """How many classes a model has that gives only each box's class number: COCO's, unless it shows more."""
    return named or (len(coco.NAMES_80) if labels.max(initial=0) < len(coco.NAMES_80) else 0)


def _recognise_yolo(name: str, output: np.ndarray, size: Size, strides: tuple[int, ...], named: int) -> Layout | None:
    cells, (rows, columns) = len(grid(size, strides)), output.shape
    if columns == cells and rows > 4:
        return Layout("YOLOv8", lambda out, _: _centred(_only(out).T), rows - 4, strides=strides)
    if rows != cells:
        return None
    if columns - 4 == (named or len(coco.NAMES_80)):
        return Layout("YOLOv8", lambda out, _: _centred(_only(out)), columns - 4, strides=strides)
    if columns <= 5:
        return None
    if output[:, 0].max() <= size[1] / 2:  # undecoded centres are offsets of about one cell
        return Layout("YOLOX", partial(_yolox, strides), columns - 5, RAW_BGR, strides=strides)
    # YOLOv6 fills the column of objectness with ones. Its first release did not, and has only its output's name.
    if (output[:, 4] == 1).all() or name == "outputs":
        return Layout("YOLOv6", partial(_yolox, ()), columns - 5, strides=strides)
    return Layout("YOLOX", partial(_yolox, ()), columns - 5, RAW_BGR, strides=strides)


def _recognise_rows(rows: np.ndarray, named: int) -> Layout | None:
    """A short list of boxes. Ultralytics' RT-DETR gives them as fractions of the picture, and the others in pixels."""
    if rows.shape[1] < 5:
        return None
    fractions = 0 < rows[:, :4].max(initial=0) <= 1
    if rows.shape[1] == 6 and (rows[:, 5] % 1 == 0).all():
        classes = _numbered(rows[:, 5], named)
        if fractions:
            return _square_detr("RT-DETR", partial(_rt_detr_picked, classes), classes)
        return Layout("end-to-end", partial(_end_to_end, classes), classes, suppress=False)
    if fractions and rows[:, 4:].min() >= 0 and rows[:, 4:].max() <= 1:
        return _square_detr("RT-DETR", _rt_detr, rows.shape[1] - 4)
    return None


def _recognise_detr(outputs: Outputs, inputs: Collection[str], named: int) -> Layout | None:
    """Logits and boxes for each query. They go by the names that RF-DETR or Hugging Face gives, else by order."""
    pairs = ("labels", "dets"), ("logits", "pred_boxes"), tuple(outputs)[:2]
    keys = next(pair for pair in pairs if outputs.keys() >= set(pair))
    if any(outputs[key].ndim != 3 for key in keys):
        return None
    logits, boxes = (outputs[key][0] for key in keys)
    if not logits.size or boxes.shape != (len(logits), 4) or np.median(boxes) > 1:  # RF-DETR sizes have no bound
        return None
    (queries, columns), sigmoid = logits.shape, partial(_detr, keys, _sigmoid)
    if keys == pairs[0]:
        return _square_detr("RF-DETR", sigmoid, columns, IMAGENET)
    if _ends_with_no_object(logits, named):
        return Layout("DETR", partial(_detr, keys, _softmax), columns - 1, IMAGENET, True, threshold=SOFTMAX_THRESHOLD)
    if np.median(logits) >= 0:
        return None
    # No file says how it wants its colours. The older relatives number COCO to 91, and may take a mask.
    older = columns == len(coco.NAMES_91) or "pixel_mask" in inputs or queries != RT_DETR_QUERIES
    if older and columns != len(coco.NAMES_80):
        return Layout("DETR", sigmoid, columns, IMAGENET, stretch=True, threshold=SIGMOID_THRESHOLD)
    return _square_detr("RT-DETR", sigmoid, columns)


def _ends_with_no_object(logits: np.ndarray, named: int) -> bool:
    classes = logits.shape[1] - 1
    if not classes or (logits.argmax(1) == classes).mean() < 0.5:
        return False
    return classes in (named, len(coco.NAMES_91)) or bool(np.median(logits[:, -1]) > MIN_NO_OBJECT_LOGIT)


def _only(outputs: Outputs) -> np.ndarray:
    return next(iter(outputs.values()))[0]


def _corners(boxes: np.ndarray) -> np.ndarray:
    """From rows that begin with centre x, centre y, width and height."""
    return np.hstack([boxes[:, :2] - boxes[:, 2:4] / 2, boxes[:, :2] + boxes[:, 2:4] / 2])


def _scaled_corners(fractions: np.ndarray, size: Size) -> np.ndarray:
    return _corners(fractions) * (size[::-1] * 2)


def _by_class(scores: np.ndarray, labels: np.ndarray, classes: int) -> np.ndarray:
    return scores[:, None] * (labels[:, None] == np.arange(classes))


def _centred(rows: np.ndarray) -> Decoded:
    return _corners(rows), rows[:, 4:]


def _yolox(undecoded_strides: tuple[int, ...], outputs: Outputs, size: Size) -> Decoded:
    likely = _only(outputs)[:, 4] > 0.05
    rows = _only(outputs)[likely]
    boxes = rows[:, :4]
    if undecoded_strides:
        cells = grid(size, undecoded_strides)[likely]
        boxes = np.hstack([rows[:, :2] + cells[:, :2], np.exp(np.minimum(rows[:, 2:4], 10))]) * cells[:, 2:]
    return _corners(boxes), rows[:, 4:5] * rows[:, 5:]


def _end_to_end(classes: int, outputs: Outputs, size: Size) -> Decoded:
    rows = _only(outputs)
    return rows[:, :4], _by_class(rows[:, 4], rows[:, 5], classes)


def _labelled(classes: int, outputs: Outputs, size: Size) -> Decoded:
    return outputs["boxes"][0], _by_class(outputs["scores"][0], outputs["labels"][0], classes)


def _rt_detr(outputs: Outputs, size: Size) -> Decoded:
    rows = _only(outputs)
    return _scaled_corners(rows, size), rows[:, 4:]


def _rt_detr_picked(classes: int, outputs: Outputs, size: Size) -> Decoded:
    rows = _only(outputs)
    return _scaled_corners(rows, size), _by_class(rows[:, 4], rows[:, 5], classes)


def _detr(keys: tuple[str, ...], score: Callable[[np.ndarray], np.ndarray], outputs: Outputs, size: Size) -> Decoded:
    return _scaled_corners(outputs[keys[1]][0], size), score(outputs[keys[0]][0])


def _sigmoid(logits: np.ndarray) -> np.ndarray:
    return (1 + np.tanh(logits / 2)) / 2


def _softmax(logits: np.ndarray) -> np.ndarray:
    """Without the last class, which is "no object"."""
    odds = np.exp(logits - logits.max(1, keepdims=True))
    return (odds / odds.sum(1, keepdims=True))[:, :-1]
