import gc
import math
from pathlib import Path

from trackswitch.cli.options import Cores, TrackingOptions
from trackswitch.cli.progress import fetch_with_progress
from trackswitch.errors import TrackswitchError


def command(
    video: Path,
    /,
    *,
    out: Path,
    messages: Path | None = None,
    render: Path | None = None,
    config: Path | None = None,
    camera: str | None = None,
    cpu: Cores = None,
    tracking: TrackingOptions | None = None,
) -> None:
    """Track a recording and write MOTChallenge rows.

    Parameters
    ----------
    video
        A video file or a folder of images.
    out
        Rows of frame,id,left,top,width,height,score,class,-1.
    messages
        Also write what the daemon would publish, one JSON body a line.
    render
        Also write a video with the tracks drawn on it, and the camera's zones, lines and counts.
    config
        Take the settings, rotation, zones, lines and alarms of a camera in this file.
    camera
        That camera's name.
    cpu
        Track as a live camera would with this share of a core, such as 0.05. Unset, there is no limit.
    """
    gc.set_threshold(100_000)  # tracking makes no cycles, and collecting during the imports slows the start
    from trackswitch.analytics.monitor import Monitoring
    from trackswitch.cli.offline.track import track_recording
    from trackswitch.config.tracking import Tracking
    from trackswitch.selector.needs import missing_model
    from trackswitch.source.recording import Recording
    from trackswitch.store.files import check_outputs
    from trackswitch_models.card import CARD

    if bool(config) != bool(camera):
        raise TrackswitchError("--config and --camera go together")
    settings, monitoring, rotate = Tracking(), Monitoring(), 0
    if config and camera:
        from trackswitch.config import camera_settings

        chosen = camera_settings(config, camera)
        settings, monitoring, rotate = chosen.tracking, chosen.monitoring, chosen.reading.rotate
    settings, recording = (tracking or TrackingOptions()).over(settings), Recording(video, rotate)
    inputs = [*recording.files, *(Path(path) for path in (config, settings.detector, settings.net) if path)]
    if settings.selector:
        inputs += [Path(settings.selector, CARD), *Path(settings.selector).glob("*.onnx")]
    check_outputs(filter(None, (out, messages, render)), inputs)
    if model := missing_model(settings):
        fetch_with_progress(model)
    track_recording(recording, settings, monitoring, camera or "cam1", out, messages, render, cpu or math.inf)
