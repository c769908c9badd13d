"""A table of numbers from text, however it is separated, with the header and the line of each row."""

import csv
import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from trackswitch.lab.labels.checks import BadLine

_NUMBER = re.compile(r"[-+]?(\d[\d.,]*|[.,]\d+)(e[-+]?\d+)?|nan", re.IGNORECASE)
_PADDING = " \t\r,;\"'\N{NO-BREAK SPACE}\ufeff\x1a"
"""A line of nothing else is empty, as a spreadsheet saves an unused row."""
_COMMENT = re.compile(r"(^\s*| )#(?!DIV/0|N/A|NAME\?|NULL!|NUM!|REF!|VALUE!|#+[,;\t]).*")
"""A spreadsheet's error values start with # too, and a row that holds one must not vanish."""
MAX_TITLE_LINES = 20
MAX_LINE = 10_000
WordReaders = dict[int, Callable[[str], float]]
"""By column, what number a word there stands for."""


@dataclass(frozen=True)
class Table:
    values: np.ndarray
    lines: list[int]
    header: list[str]
    """Empty where the text has none."""
    header_line: int


def parse_table(text: str, word_readers: Callable[[list[str]], WordReaders]) -> Table:
    """`word_readers` is given the header, and says which columns may hold words."""
    lines = text.replace("\N{MINUS SIGN}", "-").replace("\N{NO-BREAK SPACE}", " ").splitlines()
    filled = [n for n, line in enumerate(lines, 1) if line.strip(_PADDING)]
    start = next((i for i, n in enumerate(filled[:MAX_TITLE_LINES]) if _is_data(lines[n - 1])), None)
    if start is None:
        if len(filled) > 1 or (filled and "frame" not in lines[filled[0] - 1].lower()):
            raise BadLine(filled[0], f"expected rows of numbers, and found {lines[filled[0] - 1][:40]!r}")
        return Table(np.empty((0, 0)), [], [], 0)
    numbers = [n for n in filled[start:] if "#" not in lines[n - 1] or not _COMMENT.match(lines[n - 1])]
    rows = [lines[n - 1].rstrip(" \t,;") for n in numbers]
    width = len(_fields(rows[0]))
    above = ((_fields(lines[n - 1].lstrip("#% ")), n) for n in reversed(filled[:start]))
    header, header_line = next(((names, n) for names, n in above if len(names) >= min(width, 6)), ([], 0))
    return Table(_values(rows, numbers, word_readers(header)), numbers, header, header_line)


def _is_data(line: str) -> bool:
    """Titles, comments and headers are mostly words. A damaged row is still mostly numbers, and must be reported."""
    words = re.findall(r"[^\s,;\"'|]+", _COMMENT.sub("", line[:MAX_LINE]))
    return sum(bool(_NUMBER.fullmatch(word)) for word in words) >= max(2, len(words) / 2)


def _separator(line: str) -> str | None:
    """None is any run of spaces and tabs. Beside another separator, a comma is a decimal comma."""
    line = line.strip(" \t,;")
    if ";" in line:
        return ";"
    if "\t" in line and not re.search(r",\s|\s,", line):
        return "\t" if " " not in line.replace("\t ", "\t") or not _is_data(line) else None
    return "," if "," in line and len(re.split(r"(?<=\d) +(?=[-\d])", line)) < 4 else None


def _fields(line: str) -> list[str]:
    line, separator = line.strip().rstrip(" \t,;"), _separator(line)
    cells = (
        next(csv.reader([line[:MAX_LINE]], delimiter=separator, skipinitialspace=True)) if separator else line.split()
    )
    return [cell.strip(" \t\"'") for cell in cells]


def _values(lines: list[str], numbers: list[int], words: WordReaders) -> np.ndarray:
    try:
        return np.loadtxt(lines, delimiter=_separator(lines[0]), ndmin=2, comments=None, quotechar='"')
    except ValueError:
        pass  # go line by line, which copes with more and can say where the fault is
    rows, ambiguous = np.empty((len(lines), len(_row_fields(lines[0])))), _ambiguous_mark(lines)
    for row, line, number in zip(rows, lines, numbers, strict=True):
        fields = _row_fields(line)
        if len(fields) != len(row):
            raise BadLine(number, f"it has {len(fields)} values, where line {numbers[0]} has {len(row)}")
        if unclear := next(filter(ambiguous.fullmatch, fields), None):
            raise BadLine(number, f"the mark in {unclear!r} may be for decimals or for thousands")
        row[:] = [_value(field, number, words.get(column)) for column, field in enumerate(fields)]
    return rows


def _row_fields(line: str) -> list[str]:
    return _fields(_COMMENT.sub("", line) if "#" in line else line)


def _ambiguous_mark(lines: list[str]) -> re.Pattern[str]:
    """1,234 is ambiguous unless other numbers show that commas mark decimals, and then 1.234 is."""
    fields = (field for line in lines[:1000] for field in _row_fields(line))
    commas = any(re.fullmatch(r"-?(\d+,(\d\d?|\d{4,})|(0|\d{3,}),\d+)", field) for field in fields)
    return re.compile(r"-?[1-9]\d?\.\d{3}" if commas else r"-?[1-9]\d?,\d{3}")


def _value(field: str, line: int, word: Callable[[str], float] | None) -> float:
    try:
        return float(field.replace(",", "."))
    except ValueError:
        if word:
            return word(field)
        raise BadLine(line, f"{field[:30]!r} is not a number" if field else "a value is missing") from None
