"""What is drawn on a camera's picture, so that a subscriber can show it. Points are fractions from the top left."""

from msgspec import Struct

Points = tuple[tuple[float, float], ...]


class Shapes(Struct, frozen=True):
    ignore: tuple[Points, ...]
    zones: dict[str, Points]
    lines: dict[str, Points]
    """The first direction in a line's totals is to the right, looking from its first point to its second."""
