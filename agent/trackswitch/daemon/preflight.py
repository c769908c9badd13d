"""Everything that can be found wrong with a camera's settings before the camera is touched."""

from trackswitch.analytics.classes import resolve_shape_classes
from trackswitch.config import CameraConfig
from trackswitch.daemon.camera import pipeline_for
from trackswitch.daemon.continuity import Continuity
from trackswitch.errors import TrackswitchError
from trackswitch.pipeline import Pipeline
from trackswitch.source.hardware import accelerator
from trackswitch.source.recording import Recording


def prepare(name: str, config: CameraConfig, continuity: Continuity) -> Pipeline:
    """The camera's pipeline, with its models loaded. The caller closes it."""
    try:
        if config.address.kind == "file":
            Recording(config.address.target)
        accelerator(config.reading.hardware)
        pipeline = pipeline_for(config, continuity)
        resolve_shape_classes(config.monitoring, pipeline.labels)
        return pipeline
    except TrackswitchError as error:
        raise TrackswitchError(f"{name}: {error}") from None
