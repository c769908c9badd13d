"""What the trackers look at: the conditioned picture at working size, its background and its foreground."""

from trackswitch.scene.scene import Scene, working_size

__all__ = ["Scene", "working_size"]
