"""The daemon's TOML config. deploy/trackswitch.toml is its reference."""

from trackswitch.config.build import Overrides, camera_settings, load, parse, state_folder
from trackswitch.config.model import CameraConfig, CameraSettings, Config

__all__ = ["CameraConfig", "CameraSettings", "Config", "Overrides", "camera_settings", "load", "parse", "state_folder"]
