"""What makes rows unfit to score, whichever format they came in."""

from collections.abc import Sequence

import numpy as np

from trackswitch.lab.labels.rows import BOX, CLASS, FRAME, HEIGHT, ID, WIDTH

MAX_VALUE = 2.0**53


class BadLine(Exception):
    def __init__(self, line: int, cause: str) -> None:
        super().__init__(line, cause)
        self.line, self.cause = line, cause


def check_rows(rows: np.ndarray, lines: Sequence[int]) -> None:
    """`lines` holds each row's line in its file."""

    def refuse(wrong: np.ndarray, cause: str) -> None:
        if wrong.any():
            row = rows[index := int(wrong.argmax())]
            box = ", ".join(f"{value:g}" for value in row[BOX])
            raise BadLine(lines[index], cause.format(frame=f"{row[FRAME]:.15g}", id=f"{row[ID]:.15g}", box=box))

    frames, ids = rows[:, FRAME], rows[:, ID]
    refuse(~(abs(rows[:, : CLASS + 1]).max(1) <= MAX_VALUE), "a value is NaN, infinite or far too large")
    refuse(frames != np.floor(frames), "the frame {frame} is not a whole number")
    refuse(frames < 1, "the frame is {frame}, but frames are numbered from 1")
    refuse(ids != np.floor(ids), "the id {id} is not a whole number")
    refuse((rows[:, WIDTH] < 0) | (rows[:, HEIGHT] < 0), "the box ({box}) has a negative width or height")
    order = np.lexsort((ids, frames))
    repeated = np.zeros(len(rows), bool)
    repeated[order[1:]] = (np.diff(frames[order]) == 0) & (np.diff(ids[order]) == 0)
    refuse(repeated & (ids == -1), "several boxes in frame {frame} have the id -1: these are detections, not tracks")
    refuse(repeated, "the id {id} appears twice in frame {frame}")
