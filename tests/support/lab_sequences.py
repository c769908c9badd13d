"""Tiny labelled sequences, and trackers that stand for a user's own."""

import os
import time
from pathlib import Path

import cv2
import numpy as np

SIZE = (160, 120)


def box_at(frame):
    """Pixels from 0."""
    return 10 + 2 * frame, 40 + frame // 2, 24, 32


def picture(frame, size=SIZE):
    """A red textured block that moves over a dull textured ground."""
    rng = np.random.default_rng(0)
    image = cv2.resize(rng.integers(70, 130, (15, 20, 3), np.uint8), size, interpolation=cv2.INTER_CUBIC)
    left, top, width, height = box_at(frame)
    block = cv2.resize(rng.integers(0, 60, (8, 6, 3), np.uint8), (width, height), interpolation=cv2.INTER_NEAREST)
    image[top : top + height, left : left + width] = block + np.uint8([0, 0, 195])
    return image


def write_sequence(folder, frames=20, single=False, size=SIZE):
    """In OTB's layout for one target, else in MOTChallenge's."""
    images = folder / ("img" if single else "img1")
    images.mkdir(parents=True)
    for frame in range(1, frames + 1):
        cv2.imwrite(str(images / f"{frame:04}.png"), picture(frame, size))
    boxes = np.array([box_at(frame) for frame in range(1, frames + 1)]) + np.array([1, 1, 0, 0])
    if single:
        np.savetxt(folder / "groundtruth_rect.txt", boxes, fmt="%d", delimiter="\t")
    else:
        (folder / "gt").mkdir()
        rows = [[frame, 1, *box, 1, 1, 1] for frame, box in enumerate(boxes, 1)]
        np.savetxt(folder / "gt" / "gt.txt", rows, fmt="%d", delimiter=",")
    (folder / "seqinfo.ini").write_text("[Sequence]\nframeRate=30\n")
    return folder


class Red:
    """Follows what is bright red, so it is exact on the reference and blind in the dark."""

    def init(self, image, box):
        pass

    def update(self, image):
        box = cv2.boundingRect((image[..., 2] > 180).astype(np.uint8))
        return box if box[2] else None


class ManyRed:
    def __init__(self, rate):
        assert rate > 0

    def update(self, image):
        box = Red().update(image)
        return [(7, *box)] if box else []


class Vandal(Red):
    """Paints over its picture, and raises on its fifth."""

    seen = 0

    def update(self, image):
        self.seen += 1
        if self.seen == 5:
            raise RuntimeError("<b>worn out</b>")
        box = super().update(image)
        image[:] = 0
        return box


class Stalls(Red):
    """Waits on a dark picture for as long as the file named by $STALL exists."""

    def init(self, image, box):
        while image.max() < 180 and Path(os.environ["STALL"]).exists():
            time.sleep(0.05)


class RedToo(Red):
    pass
