"""The background's recovery, and conditioning."""

import cv2
import numpy as np
import pytest

from support.tracking import SMALL, events, frames, ids, scored, track, two_walkers
from trackswitch import Frame
from trackswitch.lab.distortions import images
from trackswitch.lab.simulator import Scene as Simulated
from trackswitch.lab.simulator import Walker
from trackswitch.messages import TrackStart
from trackswitch.picture.conditioning import Conditioner
from trackswitch.picture.quality import Meter
from trackswitch.picture.scene import Scene, working_size
from trackswitch.selector.cadence import Cadence


def foreground(simulated, effect=None):
    """The share of each frame that is foreground, with nothing tracked."""
    scene, meter, cadence, shares = Scene((384, 288)), Meter(), Cadence(0.2), []
    for frame in frames(simulated, effect):
        scene.update(frame, meter.see(frame, cadence.due(frame)))
        scene.learn(np.empty((0, 4)))
        shares.append(scene.mask.mean())
    return np.array(shares)


def infrared(image):
    return cv2.cvtColor(255 - image[..., 2] // 2 - image[..., 1] // 4, cv2.COLOR_GRAY2BGR)


@pytest.mark.parametrize(
    ("change", "within_s"),
    [(lambda image: images.gain(image, 0.45), 0.3), (lambda image: images.gain(image, 1.5), 0.3), (infrared, 1.6)],
    ids=["lights off", "lights on", "infrared"],
)
def test_recovers_from_a_change_of_light(change, within_s):
    shares = foreground(Simulated(seconds=7, **SMALL), lambda image, t: change(image) if t >= 4 else image)
    assert shares[40 + round(within_s * 10) :].max() < 0.005


def test_a_shaking_camera_makes_no_foreground():
    rng = np.random.default_rng(0)

    def shake(image, t):
        move = np.hstack([np.eye(2), rng.uniform(-3, 3, (2, 1)) * (t > 2)])
        return cv2.warpAffine(image, move, image.shape[1::-1], borderMode=cv2.BORDER_REPLICATE)

    assert foreground(Simulated(seconds=6, **SMALL), shake).max() < 0.005


def test_someone_present_at_the_start_leaves_no_ghost():
    walker = Walker([(0, 0.6, 0.7), (3, 0.6, 0.7), (6, 1.1, 0.7)], colour=(30, 30, 200))
    shares = foreground(Simulated([walker], seconds=7.5, **SMALL))
    assert shares[40] > 0.003
    assert shares[-1] < 0.0005


@pytest.mark.parametrize("tracker", ["cc", "net"])
def test_a_person_who_stops_is_kept(tracker):
    walker = Walker([(1, 0.0, 0.7), (4, 0.5, 0.7), (40, 0.5, 0.7)], colour=(30, 30, 200))
    analyses = track(Simulated([walker], seconds=40, **SMALL | {"rate": 5}), tracker=tracker)
    assert [(t.id, t.state) for t in analyses[-1].tracks.tracks] == [(1, "stationary")]
    assert len(events(analyses, TrackStart)) == 1


@pytest.mark.parametrize(
    "damage",
    [
        lambda image, rng: images.salt_and_pepper(image, 0.2, rng),
        lambda image, rng: images.gaussian_noise(image, 0.1, rng),
        lambda image, _: images.gain(image, 0.12),
    ],
    ids=["speckle", "noise", "dark"],
)
def test_conditioning_keeps_a_blob_tracker_working(damage):
    scene, rng = two_walkers(), np.random.default_rng(0)
    conditioned = track(scene, lambda image, _: damage(image, rng), tracker="cc")
    bare = track(scene, lambda image, _: damage(image, rng), tracker="cc", profile="paper")
    assert scored(scene, conditioned).hota > max(scored(scene, bare).hota, 35)
    assert len(ids(conditioned)) <= 4


def test_a_clean_picture_is_left_alone():
    frame, conditioner = Frame.from_image(two_walkers().image(40), 0), Conditioner((384, 288))
    conditioner.adapt(Meter().see(frame), frame.width)
    np.testing.assert_array_equal(conditioner.apply(frame)[0], frame.y)


@pytest.mark.parametrize(
    ("source", "width", "expected"),
    [((640, 480), None, (384, 288)), ((1920, 1080), None, (448, 256)), ((1920, 1080), 960, (960, 544))],
)
def test_working_size(source, width, expected):
    assert working_size(*source, width) == expected
