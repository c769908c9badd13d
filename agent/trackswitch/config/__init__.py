"""Settings and their checks. deploy/trackswitch.toml is the reference for the daemon's TOML config."""

from trackswitch.config.build import Overrides, camera_settings, load, parse, state_folder
from trackswitch.config.model import CameraConfig, CameraSettings, Config

__all__ = ["CameraConfig", "CameraSettings", "Config", "Overrides", "camera_settings", "load", "parse", "state_folder"]
