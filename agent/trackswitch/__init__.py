"""Real-time tracking that says how far its tracks can be trusted.

`Subscriber` receives what a daemon publishes. `Pipeline` tracks your own frames. Each is imported on first use, so
that a subscriber does not load the kernels.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from trackswitch.config.alarms import AlarmSettings
    from trackswitch.config.monitoring import Monitoring
    from trackswitch.config.shapes import Line, Zone
    from trackswitch.config.tracking import Tracking
    from trackswitch.detection.detections import Detections
    from trackswitch.detection.image import ImageDetector
    from trackswitch.errors import TrackswitchError
    from trackswitch.picture.frame import Frame
    from trackswitch.pipeline import Analysis, Pipeline
    from trackswitch.source.recording import Recording
    from trackswitch.subscribe import Access, Subscriber, topics_for
    from trackswitch.tracking.registry import register_detector, register_tracker
    from trackswitch.tracking.store import TrackStore

__all__ = [
    "Access", "AlarmSettings", "Analysis", "Detections", "Frame", "ImageDetector", "Line", "Monitoring", "Pipeline",
    "Recording", "Subscriber", "TrackStore", "Tracking", "TrackswitchError", "Zone", "register_detector",
    "register_tracker", "topics_for",
]  # fmt: skip
_HOMES = {
    "AlarmSettings": "config.alarms", "Monitoring": "config.monitoring", "Line": "config.shapes",
    "Zone": "config.shapes", "Tracking": "config.tracking", "TrackswitchError": "errors", "Frame": "picture.frame",
    "Analysis": "pipeline", "Pipeline": "pipeline", "Recording": "source.recording",
    "Detections": "detection.detections", "ImageDetector": "detection.image", "TrackStore": "tracking.store",
    "register_detector": "tracking.registry", "register_tracker": "tracking.registry",
    "Access": "subscribe", "Subscriber": "subscribe", "topics_for": "subscribe",
}  # fmt: skip


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'trackswitch' has no attribute {name!r}")
    return getattr(importlib.import_module(f"trackswitch.{_HOMES[name]}"), name)
