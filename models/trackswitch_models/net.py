"""`net`: the project's own detector of people and vehicles, which sees the picture and what changed in it."""

import functools
from pathlib import Path

import msgspec
import numpy as np

from trackswitch_kernels.net import CHANNELS, cell_boxes, merge_boxes, net_input
from trackswitch_models.errors import ModelError
from trackswitch_models.runtime import digest, open_session

SHIPPED = Path(__file__).with_name("net.onnx")
FORMAT = "trackswitch-net/1"
"""In the ONNX file's metadata. It names the input channels, the strides and the coding of boxes."""
CLASSES = ("person", "vehicle")
STRIDES = (8, 16)
SIDE_MULTIPLE = 32
MIN_SCORE = 0.1
SUPPRESS_IOU, VOTE_IOU = 0.5, 0.6
MIN_SIDE = 2.0


@functools.lru_cache(256)
def cells(height: int, width: int) -> np.ndarray:
    """float32 (cells, 3) rows of centre x, centre y and stride, in the order of the net's output."""
    levels = []
    for stride in STRIDES:
        y, x = np.mgrid[stride / 2 : height : stride, stride / 2 : width : stride]
        levels.append(np.column_stack([x.ravel(), y.ravel(), np.full(x.size, stride)]))
    return np.vstack(levels).astype(np.float32)


def decode(output: np.ndarray, height: int, width: int) -> np.ndarray:
    """(6, cells) to detections. A cell gives its distance to the left, top, right and bottom, then two logits."""
    rows = cell_boxes(output, cells(height, width), height, width, MIN_SCORE, MIN_SIDE)
    return merge_boxes(rows[(-rows[:, 4]).argsort(kind="stable")], SUPPRESS_IOU, VOTE_IOU)


class _Card(msgspec.Struct):
    clips: list[str]


def trained_on(path: Path) -> list[str]:
    """The clips that the card beside a net lists. None, if it has no card."""
    card = path.with_suffix(".json")
    try:
        return msgspec.json.decode(card.read_text("utf-8-sig"), type=_Card).clips if card.exists() else []
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise ModelError(f"{card}: not a net's card ({error})") from None


class Net:
    """Holds no state between calls, so threads may share one."""

    def __init__(self, provider: str = "CPUExecutionProvider", path: Path | str | None = None) -> None:
        path = path or SHIPPED
        self._session = open_session(path, provider)
        if (found := self._session.get_modelmeta().custom_metadata_map.get("format")) != FORMAT:
            raise ModelError(f"{path}: not a net model that this release reads (format {found!r}, not {FORMAT!r})")
        self.digest = digest(path)

    def detect(self, picture: np.ndarray, background: np.ndarray, previous: np.ndarray) -> np.ndarray:
        """float32 (N, 6) rows of x1, y1, x2, y2, score, class (0 person, 1 vehicle), best first.

        Each argument is uint8 (3, H, W) full-range YUV, with sides that are multiples of 32. `previous` is the
        picture of 0.13 to 0.4 s earlier. A score estimates the box's IoU with the object.
        """
        height, width = picture.shape[-2:]
        planes = [np.ascontiguousarray(image) for image in (picture, background, previous)]
        alike = all(image.shape == (3, height, width) and image.dtype == np.uint8 for image in planes)
        if not alike or height % SIDE_MULTIPLE or width % SIDE_MULTIPLE:
            given = ", ".join(f"{image.dtype} {image.shape}" for image in planes)
            raise ValueError(f"net needs three uint8 (3, H, W) with sides multiples of {SIDE_MULTIPLE}, not {given}")
        features = np.empty((1, CHANNELS, height // 2, width // 2), np.float32)
        net_input(planes[0], planes[1], planes[2], features[0])
        return decode(self._session.run(None, {"features": features})[0][0], height, width)
