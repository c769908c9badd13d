import av
import cv2
import numpy as np
import pytest

from trackswitch import Frame
from trackswitch_kernels.images import add_levels


@pytest.mark.parametrize("seed", range(10))
def test_planes_are_opencvs_grey_and_chroma(seed):
    rng = np.random.default_rng(seed)
    height, width = rng.integers(16, 150, 2)
    image = rng.integers(0, 256, (height, width, 3), np.uint8) | 255 * rng.integers(0, 2, 3, np.uint8)
    frame = Frame.from_image(image if seed % 2 else np.asfortranarray(image), 0)
    even = np.pad(image, ((0, height % 2), (0, width % 2), (0, 0)), "edge")
    _, v, u = cv2.split(cv2.cvtColor(cv2.resize(even, None, None, 0.5, 0.5, cv2.INTER_AREA), cv2.COLOR_BGR2YCrCb))
    assert (frame.y == cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)).all()
    assert np.abs(frame.uv - np.array([u, v], int)).max() <= 1


def test_added_levels_saturate():
    rng = np.random.default_rng(0)
    pixels, levels = rng.integers(0, 256, 999, np.uint8), rng.integers(-600, 600, 1 << 16, np.int16)
    picks = rng.integers(0, 1 << 16, 999, np.uint16)
    assert (add_levels(pixels, levels, picks) == np.clip(pixels + levels[picks], 0, 255)).all()


def test_what_is_drawn_on_a_decoded_frame_is_what_the_pipeline_reads():
    frame = Frame(av.VideoFrame.from_ndarray(np.full((96, 64), 235, np.uint8), "yuv420p"))
    assert frame.plane(0).full_range().min() == 255
    frame.y[:8], frame.uv[1] = 0, 7
    assert [frame.plane(index).full_range().min() for index in range(3)] == [0, 250, 7]
