"""MOTChallenge rows and OTB's box a line: what the columns of a table mean."""

import math
import re
from collections.abc import Callable

import numpy as np

from trackswitch.lab.labels.checks import BadLine
from trackswitch.lab.labels.rows import CLASS, UNKNOWN, as_rows, class_named
from trackswitch.lab.labels.table import Table, WordReaders, parse_table

BOX_COLUMNS = ("left", "top", "width", "height")
COLUMNS = ("frame", "id", *BOX_COLUMNS, "flag", "class", "visibility")
SPELLINGS = {
    "frame": r"frame(id|no|nr|num|number|idx|index)?",
    "id": r"(track|tracker|object|obj|target|person)?id|track|identity(number)?",
    "left": r"left|x|x1|xmin|xtl",
    "top": r"top|y|y1|ymin|ytl",
    "width": r"w|width",
    "height": r"h|height",
    "right": r"right|x2|xmax|xbr",
    "bottom": r"bottom|y2|ymax|ybr",
    "centre x": r"cx|xc|xcent(er|re)|cent(er|re)x",
    "centre y": r"cy|yc|ycent(er|re)|cent(er|re)y",
    "flag": r"flag|counted|conf|confidence(score)?|score|notignored|consider|active|mark",
    "ignore": r"ignored?",
    "class": r"(class|cls|category|label)(id)?",
    "visibility": r"vis|visibility(ratio)?",
}


def parse_text(text: str) -> tuple[np.ndarray, list[int], int | None]:
    """The rows, the line of each, and for OTB's form the number of frames covered."""
    table = parse_table(text, _word_readers)
    if not table.lines:
        return as_rows([]), [], None
    columns = _by_name(table) or _by_place(table)
    count = len(table.lines)
    rows = as_rows(np.zeros((count, 6)))
    rows[:, 0], rows[:, 1] = np.arange(1, count + 1), 1
    for place, name in enumerate(COLUMNS):
        rows[:, place] = columns.get(name, rows[:, place])
    if "frame" in columns:
        return rows, table.lines, None
    present = ~(np.isnan(rows[:, 2:6]).all(1) | (rows[:, 4:6] == 0).any(1) | (rows[:, 2:6] == -1).all(1))
    return rows[present], np.array(table.lines)[present].tolist(), count


def _word_readers(header: list[str]) -> WordReaders:
    """Under a header, a class may be given by name, and a column that is not ours may hold anything."""
    readers: dict[str | None, Callable[[str], float]] = {"class": class_named, None: lambda _: math.nan}
    return {place: readers[meaning] for place, meaning in enumerate(map(_meaning, header)) if meaning in readers}


def _by_place(table: Table) -> dict[str, np.ndarray]:
    values, width = table.values, table.values.shape[1]
    if width == len(BOX_COLUMNS):
        return dict(zip(BOX_COLUMNS, values.T, strict=True))
    if width < 6:
        wanted = "frame,id,left,top,width,height and more, or left,top,width,height for one target"
        raise BadLine(table.lines[0], f"it has {width} values: expected {wanted}")
    columns = dict(zip(COLUMNS, values.T, strict=False))
    named = "class" in map(_meaning, table.header)
    if not named and width > len(COLUMNS) and (values[:, CLASS + 1 : CLASS + 3] != UNKNOWN).any():
        del columns["class"], columns["visibility"]  # MOT15 has a position in the world there
    return columns


def _by_name(table: Table) -> dict[str, np.ndarray] | None:
    """The columns as the header names them, or None for a header that agrees with the usual order or says nothing."""
    meanings = list(map(_meaning, table.header))
    usual = BOX_COLUMNS if table.values.shape[1] == len(BOX_COLUMNS) else COLUMNS
    meanings = [None if meaning in meanings[:place] else meaning for place, meaning in enumerate(meanings)]
    if all(meaning is None or (meaning,) == usual[place : place + 1] for place, meaning in enumerate(meanings)):
        return None
    columns = {meaning: values for meaning, values in zip(meanings, table.values.T, strict=False) if meaning}
    for start, size, end, centre in (("left", "width", "right", "centre x"), ("top", "height", "bottom", "centre y")):
        if size not in columns and {start, end} <= columns.keys():
            columns[size] = columns[end] - columns[start]
        if start not in columns and {centre, size} <= columns.keys():
            columns[start] = columns[centre] - columns[size] / 2
    if "ignore" in columns:
        columns["flag"] = columns["ignore"] == 0
    needed = COLUMNS[:6] if columns.keys() & {"frame", "id"} else BOX_COLUMNS
    if missing := [name for name in needed if name not in columns]:
        raise BadLine(table.header_line, f"the header is not in the usual order, and names no column {missing[0]!r}")
    return columns


def _meaning(name: str) -> str | None:
    word = re.sub(r"\(.*\)|\[.*\]|[^a-z0-9]", "", name.lower())
    word = re.sub(r"^(bbox|bb|boundingbox|box)|px$", "", word)
    return next((meaning for meaning, pattern in SPELLINGS.items() if re.fullmatch(pattern, word)), None)
