"""One pass over a recording, writing what was asked for."""

import math
from contextlib import ExitStack, closing
from pathlib import Path

from trackswitch.cli.offline.journal import Journal
from trackswitch.cli.offline.render import Renderer
from trackswitch.cli.progress import with_progress
from trackswitch.config.monitoring import Monitoring
from trackswitch.config.tracking import Tracking
from trackswitch.pipeline import Pipeline
from trackswitch.source.recording import DamagedError, Recording
from trackswitch.store.files import replacing
from trackswitch.store.rows import ROW, mot_rows


def track_recording(
    recording: Recording,
    tracking: Tracking,
    monitoring: Monitoring,
    camera: str,
    out: Path,
    messages: Path | None = None,
    render: Path | None = None,
    cpu: float = math.inf,
) -> None:
    """Of a damaged recording, what could be decoded is written before the damage is reported."""
    damage = None
    with ExitStack() as stack:
        pipeline = stack.enter_context(closing(Pipeline(tracking, monitoring, cpu=cpu)))
        rows = stack.enter_context(stack.enter_context(replacing(out)).open("w"))
        journal = renderer = None
        start, analyse = recording.path.stat().st_mtime, pipeline.process if messages or render else pipeline.track
        if messages:
            file = stack.enter_context(stack.enter_context(replacing(messages)).open("wb"))
            journal = Journal(file, camera, pipeline.monitor, start)
        if render:
            renderer = stack.enter_context(closing(Renderer(stack.enter_context(replacing(render)), recording.rate)))
        try:
            for frame in with_progress(recording, recording.length, recording.path.name):
                frame.time = start + frame.pts  # so that the output repeats
                analysis = analyse(frame)
                rows.writelines(ROW % row for row in mot_rows(analysis.tracks))
                if journal:
                    journal.add(frame, analysis, pipeline)
                if renderer:
                    renderer.add(frame, analysis.tracks, pipeline.monitor)
        except DamagedError as error:
            damage = error
        if journal:
            journal.end(pipeline.interrupt())
    if damage:
        raise damage
