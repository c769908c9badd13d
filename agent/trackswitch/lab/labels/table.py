"""A table of numbers from text, however it is separated, with the header and the line of each row."""

import csv
import re
from dataclasses import dataclass

import numpy as np

from trackswitch.lab.labels.checks import BadLine

_NUMBER = re.compile(r"[-+]?(\d[\d.,]*|[.,]\d+)(e[-+]?\d+)?|nan", re.IGNORECASE)
_PADDING = " \t\r,;\"'\N{NO-BREAK SPACE}\ufeff\x1a"
"""A line of nothing else is empty, as a spreadsheet saves an unused row."""
MAX_TITLE_LINES = 20


@dataclass(frozen=True)
class Table:
    values: np.ndarray
    lines: list[int]
    header: list[str]
    """Empty where the text has none."""
    header_line: int


def parse_table(text: str) -> Table:
    lines = text.replace("\N{MINUS SIGN}", "-").replace("\N{NO-BREAK SPACE}", " ").splitlines()
    filled = [n for n, line in enumerate(lines, 1) if line.strip(_PADDING)]
    start = next((i for i, n in enumerate(filled[:MAX_TITLE_LINES]) if _is_data(lines[n - 1])), None)
    if start is None:
        if len(filled) > 1 or (filled and "frame" not in lines[filled[0] - 1].lower()):
            raise BadLine(filled[0], f"expected rows of numbers, and found {lines[filled[0] - 1][:40]!r}")
        return Table(np.empty((0, 0)), [], [], 0)
    numbers = [n for n in filled[start:] if lines[n - 1][0] != "#"]
    values = _values([lines[n - 1].rstrip(" \t,;") for n in numbers], numbers)
    for n in reversed(filled[:start]):
        names = _fields(lines[n - 1].lstrip("#% "), _separator(lines[n - 1]))
        if len(names) >= min(values.shape[1], 6):
            return Table(values, numbers, names, n)
    return Table(values, numbers, [], 0)


def _is_data(line: str) -> bool:
    """Titles, comments and headers are mostly words. A damaged row is still mostly numbers, and must be reported."""
    words = re.findall(r"[^\s,;\"'|]+", line)
    return line[0] != "#" and 2 * sum(bool(_NUMBER.fullmatch(word)) for word in words) > len(words)


def _separator(line: str) -> str | None:
    """None is any run of spaces and tabs. Beside another separator, a comma is a decimal comma."""
    line = line.strip(" \t,;")
    if ";" in line:
        return ";"
    if "\t" in line and not re.search(r",\s|\s,", line):
        return "\t" if " " not in line.replace("\t ", "\t") or not _is_data(line) else None
    return "," if "," in line and len(re.split(r"(?<=\d) +(?=[-\d])", line)) < 4 else None


def _fields(line: str, separator: str | None) -> list[str]:
    line = line.strip().rstrip(" \t,;")
    cells = (
        next(csv.reader([line[:100_000]], delimiter=separator, skipinitialspace=True)) if separator else line.split()
    )
    return [cell.strip(" \t\"'") for cell in cells]


def _values(lines: list[str], numbers: list[int]) -> np.ndarray:
    try:
        return np.loadtxt(lines, delimiter=_separator(lines[0]), ndmin=2, comments=None, quotechar='"')
    except ValueError:
        pass  # go line by line, which copes with more and can say where the fault is
    rows: list[list[float]] = []
    for line, number in zip(lines, numbers, strict=True):
        line = line.partition("#")[0]
        rows.append([_value(field, number) for field in _fields(line, _separator(line))])
        if not rows[-1]:
            raise BadLine(number, "a comment among the rows must start its line")
        if len(rows[-1]) != len(rows[0]):
            raise BadLine(number, f"it has {len(rows[-1])} values, where line {numbers[0]} has {len(rows[0])}")
    return np.array(rows)


def _value(field: str, line: int) -> float:
    if re.fullmatch(r"-?[1-9]\d?,\d{3}", field):
        raise BadLine(line, f"the comma in {field!r} may mark decimals or thousands: write it with a point or none")
    try:
        return float(field.replace(",", "."))
    except ValueError:
        raise BadLine(line, f"{field[:30]!r} is not a number" if field else "a value is missing") from None
