"""Driving a pipeline over simulated pictures."""

import numpy as np

from trackswitch import Frame, Monitoring, Pipeline, Tracking
from trackswitch.lab.scoring import score
from trackswitch.lab.simulator import Scene, Walker
from trackswitch.store.rows import mot_rows

SMALL = {"size": (384, 288), "rate": 10, "scale": 0.22, "seed": 2}


def two_walkers(seconds=8, **options):
    """They come in from opposite sides after a second, and never meet."""
    red = Walker([(1, 0.0, 0.55), (seconds, 0.85, 0.55)], colour=(40, 40, 200))
    blue = Walker([(1, 1.0, 0.92), (seconds, 0.2, 0.92)], colour=(200, 70, 30))
    return Scene([red, blue], seconds=seconds, **SMALL | options)


def frames(scene, effect=None):
    for index, image in enumerate(scene.images()):
        yield Frame.from_image(effect(image, index / scene.rate) if effect else image, index / scene.rate)


def track(scene, effect=None, ignore=(), **settings):
    pipeline = Pipeline(Tracking(**settings), Monitoring(ignore=ignore))
    return [pipeline.process(frame) for frame in frames(scene, effect)]


def scored(scene, analyses):
    return score(scene.truth(), np.array([row for a in analyses for row in mot_rows(a.tracks)]).reshape(-1, 9))


def ids(analyses):
    return {track.id for analysis in analyses for track in analysis.tracks.tracks}


def events(analyses, kind):
    return [event for analysis in analyses for event in analysis.events if isinstance(event, kind)]
