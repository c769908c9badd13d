"""Zones and counting lines over a camera's tracks."""
