"""Pictures that stop changing: a frozen camera, and a healthy one in an empty room."""

import itertools
import time
from collections.abc import Iterable, Iterator, Sequence

import cv2
import numpy as np

from benchmarks.tampering.trials import Outcome, alarms, to_and_fro
from trackswitch.lab.distortions import images
from trackswitch.lab.distortions.codec import compress, stream
from trackswitch.picture.frame import Frame
from trackswitch.pipeline import Analysis, Pipeline

LEAD_S, FROZEN_S, RECOVERY_S = 6, 31, 6
HEAVY_CRF = 42
BIT_RATE, KEY_S = 200_000, 2


def freeze(clip: Sequence[np.ndarray], rate: float, crf: int | None) -> Iterator[np.ndarray]:
    """With a `crf` the sensor froze and the encoder runs on. With None a decoded picture is repeated."""
    live = to_and_fro(clip)
    lead = list(itertools.islice(live, round(LEAD_S * rate)))
    pictures = itertools.chain(
        lead, lead[-1:] * round(FROZEN_S * rate), itertools.islice(live, round(RECOVERY_S * rate))
    )
    return pictures if crf is None else compress(pictures, rate, crf)


def empty_room(clip: Sequence[np.ndarray], rate: float, seconds: float = 45) -> Iterator[np.ndarray]:
    """The clip, then its empty background with a little sensor noise, all under heavy compression."""
    rng = np.random.default_rng(0)
    room = np.median(clip[:: len(clip) // 9 + 1], axis=0).astype(np.uint8)
    leaving = (images.gain(clip[-1] * (1 - share) + room * share, 1) for share in np.linspace(0, 1, round(3 * rate)))
    empty = (images.gaussian_noise(room, 0.008, rng) for _ in range(round(seconds * rate)))
    return compress(itertools.chain(clip, leaving, empty), rate, HEAVY_CRF)


def clocked(
    pictures: Iterable[np.ndarray], rate: float, place: tuple[float, float] = (0.02, 0.12), size: float = 0.04
) -> Iterator[np.ndarray]:
    """With a clock printed on them. Its bottom left corner and its height are fractions of the picture."""
    for index, image in enumerate(pictures):
        height, width = image.shape[:2]
        text = time.strftime("%H:%M:%S", time.gmtime(43_180 + index / rate))
        corner, scale = (round(place[0] * width), round(place[1] * height)), size * height / 22
        image = image.copy()
        for colour, thickness in ((0, 3), (255, 1)):
            cv2.putText(image, text, corner, cv2.FONT_HERSHEY_SIMPLEX, scale, (colour,) * 3, thickness, cv2.LINE_AA)
        yield image


def track(pictures: Iterable[np.ndarray], rate: float) -> Iterator[tuple[Frame, Analysis]]:
    pipeline = Pipeline()
    for index, image in enumerate(pictures):
        frame = Frame.from_image(image, index / rate)
        yield frame, pipeline.track(frame)


def run_freeze(clip: Sequence[np.ndarray], rate: float, crf: int | None) -> Outcome:
    return _judge_freeze(freeze(clip, rate, crf), rate)


def run_streamed_freeze(clip: Sequence[np.ndarray], rate: float) -> Outcome:
    """At a constant bit rate, each key frame draws the frozen picture a little differently."""
    return _judge_freeze(stream(freeze(clip, rate, None), rate, BIT_RATE, KEY_S), rate)


def _judge_freeze(pictures: Iterable[np.ndarray], rate: float) -> Outcome:
    return Outcome.of(alarms(track(pictures, rate)), "ImageFrozen", (LEAD_S, LEAD_S + FROZEN_S), 30)


def run_empty_room(clip: Sequence[np.ndarray], rate: float) -> Outcome:
    return Outcome.of(alarms(track(empty_room(clip, rate), rate)))
