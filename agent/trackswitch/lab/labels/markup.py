"""CAVIAR's CVML and CVAT's video XML. Both count frames, ids and pixels from 0."""

import math
import re
from xml.parsers import expat

import numpy as np

from trackswitch.lab.labels.checks import MAX_VALUE, BadLine
from trackswitch.lab.labels.rows import FLAG, FRAME, PERSON, among, as_rows, class_named

IGNORE = ("ignore", "ignored")


def parse_markup(data: bytes) -> tuple[np.ndarray, list[int], range | None]:
    """The rows, the line of each, and the frames that were labelled, where the file says."""
    reader, text = _Reader(), data.removeprefix(b"\xef\xbb\xbf")
    document = text.lstrip()
    skipped = text.count(b"\n", 0, len(text) - len(document))
    try:
        reader.parser.Parse(document, True)
    except expat.ExpatError as error:
        raise BadLine(error.lineno + skipped, f"broken XML: {expat.ErrorString(error.code)}") from None
    except (ValueError, LookupError) as error:
        raise BadLine(reader.parser.CurrentLineNumber + skipped, str(error)) from None
    rows, lines, frames = as_rows(reader.rows), [line + skipped for line in reader.lines], reader.labelled()
    if frames is not None and not (inside := among(rows[:, FRAME], frames)).all():
        raise BadLine(lines[inside.argmin()], "this box is outside the frames that <meta> says were labelled")
    return rows, lines, frames


class _Reader:
    def __init__(self) -> None:
        self.rows: list[list[float]] = []
        self.lines: list[int] = []
        self.path: list[str] = []
        self.attributes: dict[str, dict[str, str]] = {}
        """Those of the latest element of each name."""
        self.text: list[str] = []
        self.spans: dict[str | None, dict[str, int]] = {}
        """By the id of CVAT's task or job: its start_frame, stop_frame and frame_filter."""
        self.span: dict[str, int] = {}
        self.tasks: set[str | None] = set()
        """Those that have tracks."""
        self.parser = expat.ParserCreate()
        self.parser.buffer_text = True
        self.parser.StartElementHandler = self.start
        self.parser.EndElementHandler = self.end
        self.parser.CharacterDataHandler = self.text.append
        self.parser.EntityDeclHandler = self.refuse_entity

    def labelled(self) -> range | None:
        spans = [span for task, span in self.spans.items() if task in self.tasks] or list(self.spans.values())
        if len(spans) != 1 or not (span := spans[0]):
            return None
        last = span.get("stop_frame", int(MAX_VALUE))
        return range(span.get("start_frame", 0) + 1, last + 2, span.get("frame_filter") or 1)

    def refuse_entity(self, *_: object) -> None:
        raise ValueError("XML entities are not allowed in a label file")

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        self.path.append(tag)
        self.attributes[tag] = attributes
        self.text.clear()
        match self.path:
            case ["dataset", "frame", "objectlist", "object", "box"]:
                x, y, width, height = self.numbers("box", "xc", "yc", "w", "h")
                box = x - width / 2, y - height / 2, width, height
                self.add(self.number("frame", "number"), self.number("object", "id"), box, True, PERSON)
            case ["annotations", "track", "box"] if attributes.get("outside") != "1":
                label = self.attributes["track"].get("label", "")
                frame, counted = self.number("box", "frame"), label.lower() not in IGNORE
                self.add(frame, self.number("track", "id"), self.cvat_box(), counted, class_named(label))
            case ["annotations", "track", "polygon" | "polyline" | "points" | "ellipse" | "mask" | "cuboid"]:
                raise ValueError(f"a track is drawn as <{tag}>, and only boxes can be scored")
            case ["annotations", "track"]:
                self.tasks.add(attributes.get("task_id"))
                if len(self.tasks) > 1:
                    raise ValueError("the tracks are of several tasks, and so of several videos: export one task")
            case ["annotations", "meta", *_, "task" | "job"]:
                self.span = {}
            case ["annotations", "image"]:
                raise ValueError("this is CVAT's format for images, which has no tracks: export as 'CVAT for video'")
            case [root] if root not in ("dataset", "annotations"):
                raise ValueError(f"<{root}> starts neither CAVIAR's CVML (<dataset>) nor CVAT's XML (<annotations>)")

    def end(self, tag: str) -> None:
        text = "".join(self.text).strip().lower()
        match self.path:
            case ["annotations", "track", "box", "attribute"] if self.attributes["box"].get("outside") != "1":
                if self.attributes[tag].get("name", "").lower() in IGNORE and text in ("true", "1"):
                    self.rows[-1][FLAG] = 0
            case ["annotations", "meta", *_, "task" | "job", "start_frame" | "stop_frame" | "frame_filter"] if text:
                if not (number := re.fullmatch(r"(?:step\s*=\s*)?([0-9]{1,15})", text)):
                    raise ValueError(f"<{tag}> holds {text[:30]!r}, so the labelled frames are not known")
                self.span[tag] = int(number[1])
            case ["annotations", "meta", *_, "task" | "job", "id"]:
                self.attributes[self.path[-2]]["id"] = text
            case ["annotations", "meta", *_, "task" | "job"]:
                self.spans[self.attributes[tag].get("id")] = self.span
        self.path.pop()

    def cvat_box(self) -> tuple[float, ...]:
        """A turned box is replaced by the upright one around it."""
        left, top, right, bottom = self.numbers("box", "xtl", "ytl", "xbr", "ybr")
        width, height = right - left, bottom - top
        if "rotation" not in self.attributes["box"]:
            return left, top, width, height
        angle = math.radians(self.number("box", "rotation"))
        cos, sin = abs(math.cos(angle)), abs(math.sin(angle))
        width, height = width * cos + height * sin, width * sin + height * cos
        return (left + right - width) / 2, (top + bottom - height) / 2, width, height

    def numbers(self, tag: str, *names: str) -> list[float]:
        return [self.number(tag, name) for name in names]

    def number(self, tag: str, name: str) -> float:
        if (text := self.attributes[tag].get(name)) is None:
            raise ValueError(f"<{tag}> has no {name}")
        try:
            return float(text)
        except ValueError:
            raise ValueError(f"{name}={text[:30]!r} in <{tag}> is not a number") from None

    def add(self, frame: float, identity: float, box: tuple[float, ...], counted: bool, kind: int) -> None:
        self.rows.append([frame + 1, identity + 1, box[0] + 1, box[1] + 1, box[2], box[3], counted, kind])
        self.lines.append(self.parser.CurrentLineNumber)
