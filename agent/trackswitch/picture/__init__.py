"""Frames, their quality, and the conditioned working picture with its background and foreground."""
