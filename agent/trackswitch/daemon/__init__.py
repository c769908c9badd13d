"""The live agent: a reader and an analyser for each camera, and what supervises them."""

from trackswitch.daemon.daemon import Daemon

__all__ = ["Daemon"]
