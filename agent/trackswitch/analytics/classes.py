"""Checking the classes of zones and lines against what their camera reports."""

from msgspec.structs import replace

from trackswitch.config.monitoring import Monitoring
from trackswitch.config.shapes import Shape
from trackswitch.detection.classes import Labels


def resolve_shape_classes(monitoring: Monitoring, labels: Labels) -> None:
    """Respells them in place, as the tracks will. Raises for a class that would be counted as 0 for ever."""
    _resolve(monitoring.zones, "zones", labels)
    _resolve(monitoring.lines, "lines", labels)


def _resolve[ShapeT: Shape](shapes: dict[str, ShapeT], kind: str, labels: Labels) -> None:
    for name, shape in shapes.items():
        shapes[name] = replace(shape, classes=labels.resolve(shape.classes, f"{kind}.{name}.classes"))
