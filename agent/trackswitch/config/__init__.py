"""Settings and their checks. deploy/trackswitch.toml is the reference for the daemon's TOML config.

The reader is imported on first use, so that a module can take its own settings from here without loading it.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from trackswitch.config.build import Overrides, camera_settings, load, parse, state_folder
    from trackswitch.config.model import CameraConfig, CameraSettings, Config

__all__ = ["CameraConfig", "CameraSettings", "Config", "Overrides", "camera_settings", "load", "parse", "state_folder"]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'trackswitch.config' has no attribute {name!r}")
    return getattr(importlib.import_module("trackswitch.config.build"), name)
