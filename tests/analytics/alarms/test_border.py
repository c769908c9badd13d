import cv2
import numpy as np
import pytest

from benchmarks.tampering import trials


def bars(top, bottom, left, right, level=0):
    return lambda image: cv2.copyMakeBorder(image, top, bottom, left, right, cv2.BORDER_CONSTANT, value=(level,) * 3)


def captioned(image):
    return cv2.putText(bars(32, 32, 0, 0)(image), "GATE 12:00", (8, 22), cv2.FONT_HERSHEY_SIMPLEX, 0.5, (255,) * 3)


def fisheye(image):
    return image * cv2.circle(np.zeros_like(image), (128, 96), 110, (1, 1, 1), -1)


BORDERS = {
    "pillarbox": bars(0, 0, 44, 44),
    "letterbox": captioned,
    "grey frame": bars(0, 40, 0, 60, 200),
    "fisheye": fisheye,
}


@pytest.mark.parametrize("border", BORDERS)
@pytest.mark.parametrize("name", ["turn", "cloth", "heavy_defocus", "overexposure", "blackout", "lights"])
def test_a_border_hides_no_fault_and_makes_none(clip, name, border):
    trial = trials.TRIALS[name]
    pictures = map(BORDERS[border], trials.stage(clip, trial, seed=0))
    span = trials.LEAD_S, trials.LEAD_S + trial.seconds
    outcome = trials.Outcome.of(trials.alarms(trials.measure(pictures)), trial.alarm, span)
    assert outcome.passed, outcome
    assert not outcome.others
