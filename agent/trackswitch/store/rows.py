"""Rows of CSV: tracks as MOTChallenge has them, and text that stays text."""

import re

from trackswitch.messages import Tracks
from trackswitch_models.coco import VEHICLES

CLASSES = {"person": 1} | dict.fromkeys(("vehicle", *VEHICLES), 3)
ROW = "%d,%d,%.2f,%.2f,%.2f,%.2f,%.2f,%d,%d\n"


def mot_rows(message: Tracks) -> list[tuple[float, ...]]:
    """frame, id, left, top, width, height, score, class, -1, with frames and pixels from 1."""
    return [
        (message.frame, t.id, t.box[0] + 1, t.box[1] + 1, t.box[2], t.box[3], t.score, CLASSES.get(t.label, -1), -1)
        for t in message.tracks
    ]


def as_text(cell: str) -> str:
    """Text that a spreadsheet would run as a formula gets the apostrophe that marks it as text.

    Where a spreadsheet splits on semicolons or tabs, a cell can start in the middle of ours.
    """
    return re.sub(r"(^|[;\t\r\n])(?=[\s\"]*[-=+@])", r"\1'", cell)
