from pathlib import Path

from trackswitch.cli.options import TrackingOptions


def command(
    video: Path,
    /,
    *,
    out: Path,
    messages: Path | None = None,
    render: Path | None = None,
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
        Also write a video with the tracks drawn on it.
    """
    from trackswitch.monitor import Monitoring
    from trackswitch.offline.outputs import check_outputs
    from trackswitch.offline.track import track_recording
    from trackswitch.settings import Tracking
    from trackswitch.source.recording import Recording

    recording = Recording(video)
    settings = (tracking or TrackingOptions()).over(Tracking())
    check_outputs(filter(None, (out, messages, render)), [video])
    track_recording(recording, settings, Monitoring(), "cam1", out, messages, render)
