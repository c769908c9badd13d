import cv2
import numpy as np
import pytest

from trackswitch_kernels.planes import LIMITED_CHROMA, Plane
from trackswitch_kernels.resize import resize


def resized(plane, shape):
    resize(plane, out := np.empty(shape, np.uint8))
    return out


def blend_rows(image, target):
    side = 2 ** max(int(np.floor(np.log2(len(image) / (1.9 * target)))) + 1, 0)
    means = image[: len(image) // side * side].reshape(-1, side, image.shape[1]).mean(1)
    places = (np.arange(target) + 0.5) * len(means) / target - 0.5
    return np.array([np.interp(places, np.arange(len(means)), column) for column in means.T])


@pytest.mark.parametrize("seed", range(30))
def test_it_interpolates_between_the_means_of_boxes(seed):
    rng = np.random.default_rng(seed)
    image = rng.integers(0, 256, rng.integers(8, 300, 2), np.uint8)
    height, width = rng.integers(np.array(image.shape) // 16 + 1, 140)  # from 8K, the working size is a sixteenth
    error = resized(Plane.of(image), (height, width)) - blend_rows(blend_rows(image, height), width)
    assert np.abs(error).max() < 2.5
    assert abs(error.mean()) < 0.4


def test_it_agrees_with_opencv_halving_twice_and_interpolating():
    image = np.random.default_rng(0).integers(0, 256, (1080, 1920), np.uint8)
    expected = cv2.resize(cv2.resize(image, (480, 270), interpolation=cv2.INTER_AREA), (448, 256))
    assert cv2.absdiff(resized(Plane.of(image), (256, 448)), expected).max() <= 2


@pytest.mark.parametrize("level", [0, 1, 254, 255])
def test_a_flat_picture_keeps_its_level_at_any_factor(level):
    assert (resized(Plane.of(np.full((17, 8192), level, np.uint8)), (64, 30)) == level).all()


@pytest.mark.parametrize("width", [8, 63, 64, 130])
def test_at_its_own_size_a_stored_plane_only_comes_to_full_range(width):
    buffer = np.random.default_rng(0).integers(0, 256, 19 * 150 + width, np.uint8)
    plane = Plane.in_buffer(buffer, 150, 20, width, LIMITED_CHROMA)
    assert (resized(plane, (20, width)) == plane.full_range()).all()
