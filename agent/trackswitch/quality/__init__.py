"""Measuring the picture, at its full size."""

from trackswitch.quality.meter import Measures, Meter

__all__ = ["Measures", "Meter"]
