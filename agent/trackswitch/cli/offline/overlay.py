"""A camera's masks, zones and lines, with their counts, drawn on a BGR picture in the dashboard's colours."""

import cv2
import numpy as np

from trackswitch.analytics.monitor import Monitor

ZONE, LINE, MASK = (59, 212, 255), (219, 201, 59), (218, 212, 206)
ARROW_PX = 22
FONT, FONT_SCALE = cv2.FONT_HERSHEY_SIMPLEX, 0.4


def line_weight(image: np.ndarray) -> int:
    return max(round(image.shape[1] / 640), 1)


def caption(image: np.ndarray, text: str, x: int, y: int, colour: tuple[float, ...]) -> None:
    """Its bottom left is at (x, y), or as near as keeps it in the picture."""
    text, scale = " ".join(text.split()), FONT_SCALE * line_weight(image)
    (width, height), below = cv2.getTextSize(text, FONT, scale, 1)
    x, y = max(min(x, image.shape[1] - width - 2), 0), min(max(y, height + below), image.shape[0] - 1)
    cv2.rectangle(image, (x, y - height - below), (x + width + 2, y), colour, cv2.FILLED)
    cv2.putText(image, text, (x + 1, y - below), FONT, scale, (0, 0, 0), 1, cv2.LINE_AA)


def draw_shapes(image: np.ndarray, monitor: Monitor) -> None:
    """A line's arrow points the way of its first direction."""
    if not (shapes := monitor.shapes):
        return
    weight, size = line_weight(image), image.shape[1::-1]
    occupancy, totals = monitor.zones, monitor.lines
    labels = []

    def outline(points: object, colour: tuple[int, int, int], label: str) -> np.ndarray:
        corners = (np.array(points) * size).round().astype(np.int32)
        cv2.polylines(image, [corners], True, colour, 2 * weight, cv2.LINE_AA)
        x, y = min(corners.tolist(), key=lambda corner: corner[::-1])
        labels.append((label, x, max(y, 32 * weight), colour))  # below the frame's own caption
        return corners

    for points in shapes.ignore:
        outline(points, MASK, "ignored")
    for name, points in shapes.zones.items():
        outline(points, ZONE, f"{name}: {occupancy[name]} inside")
    for name, points in shapes.lines.items():
        counts = totals[name].totals if name in totals else {}
        first, second = outline(points, LINE, f"{name}: {', '.join(f'{n} {way}' for way, n in counts.items())}")
        across, down = (second - first) / (np.hypot(*(second - first)) or 1)
        middle = (first + second) / 2
        x, y = (middle + ARROW_PX * weight * np.array([-down, across])).round().astype(int).tolist()
        cv2.arrowedLine(
            image, middle.round().astype(int).tolist(), (x, y), LINE, 2 * weight, cv2.LINE_AA, tipLength=0.4
        )
        labels.append((next(iter(counts), ""), x, y + 22 * weight, LINE))
    for label in labels:
        caption(image, *label)
