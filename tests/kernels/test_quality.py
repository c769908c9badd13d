"""Each measure against a plain NumPy statement of its equation, on seeded pictures of awkward sizes."""

import cv2
import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from trackswitch_kernels import damage, quality
from trackswitch_kernels.planes import FULL, LIMITED_CHROMA, LIMITED_LUMA, Plane


def pictures(seed):
    rng = np.random.default_rng(seed)
    shape = (16, 16 + seed) if seed < 5 else tuple(rng.integers(16, 150, 2))
    kinds = [
        lambda: rng.integers(0, 256, shape),
        lambda: rng.integers(0, 2, shape) * 255,
        lambda: cv2.GaussianBlur(rng.uniform(0, 255, shape), (0, 0), 2) * 3 % 256,
        lambda: np.full(shape, 255),
        lambda: rng.integers(100, 112, shape) + 90 * (rng.random(shape) < 0.004),
    ]
    return kinds[seed % 5]().astype(np.uint8), kinds[seed // 5 % 5]().astype(np.uint8)


def windows(image):
    rows, columns = image.shape[0] // 8, image.shape[1] // 8
    return image[: rows * 8, : columns * 8].reshape(rows, 8, columns, 8).swapaxes(1, 2).reshape(-1, 8, 8).astype(float)


def measures(image, previous):
    return quality.paper_measures(Plane.of(image), Plane.of(previous))


def strips(image, rows):
    return Plane.of(image).take(rows[:, None] + damage.STRIP)


def padded(image, levels):
    """As a decoder gives it, with rubbish between the rows."""
    buffer = np.random.default_rng(0).integers(0, 256, (len(image), image.shape[1] + 37), np.uint8)
    buffer[:, : image.shape[1]] = image
    return Plane.in_buffer(buffer.ravel()[:-37], buffer.shape[1], *image.shape, levels)


@pytest.fixture(params=range(25))
def pair(request):
    return pictures(request.param)


def test_signal_activity(pair):
    w = windows(pair[0])
    expected = (np.abs(np.diff(w, axis=2)).mean() + np.abs(np.diff(w, axis=1)).mean()) / 2
    assert measures(*pair)[0] == quality.signal_activity(Plane.of(pair[0])) == pytest.approx(expected)


def entropy(image):
    near, sobel = sliding_window_view(image.astype(int), (3, 3)), np.outer([1, 2, 1], [-1, 0, 1])
    edges = (np.abs((near * sobel).sum((2, 3))) + np.abs((near * sobel.T).sum((2, 3)))) >> 3
    shares = np.unique(edges, return_counts=True)[1] / edges.size
    return -(shares * np.log2(shares)).sum()


def test_edge_entropy(pair):
    assert measures(*pair)[1] == pytest.approx(entropy(pair[0]))


def test_edge_entropy_of_the_widest_ramp_overflows_no_counter():
    ramp = np.repeat(np.arange(0, 60, 3, np.uint8)[:, None], 8192, 1)
    assert measures(ramp, ramp)[1] == entropy(ramp) == 0


def test_a_decoders_planes_measure_as_their_full_range_copies(pair):
    planes = [padded(image, LIMITED_LUMA) for image in pair]
    assert quality.paper_measures(*planes) == measures(*(plane.full_range() for plane in planes))
    assert planes[0].shows_the_same(Plane.of(planes[0].full_range()))
    assert not planes[0].shows_the_same(padded(255 - pair[0], LIMITED_LUMA))


def test_mssim(pair):
    a, b = (windows(image).reshape(-1, 64) for image in pair)
    ma, mb, c1, c2 = a.mean(1), b.mean(1), (0.01 * 255) ** 2, (0.03 * 255) ** 2
    covariance = (a * b).mean(1) - ma * mb
    ssim = (2 * ma * mb + c1) * (2 * covariance + c2) / ((ma**2 + mb**2 + c1) * (a.var(1) + b.var(1) + c2))
    assert measures(*pair)[2] == pytest.approx(ssim.mean(), abs=1e-5)
    assert measures(pair[0], pair[0])[2] == pytest.approx(1, abs=1e-5)


def test_exposure_and_speckle(pair):
    image = pair[0]
    rows = np.arange(1, len(image) - 4)
    part = image[rows]
    assert damage.exposure(strips(image, rows)) == pytest.approx(
        (part.mean(), part.std(), (part <= 4).mean(), (part >= 251).mean()), abs=1e-4
    )
    near = sliding_window_view(image.astype(int), (3, 3))[rows - 1].reshape(-1, 9)
    centre, others = near[:, 4], np.delete(near, 4, 1)
    alone = (centre > others.max(1) + 8) | (centre < others.min(1) - 8)
    expected = (alone & (np.abs(centre - np.median(near, 1)) > 32)).mean()
    assert damage.speckle_density(strips(image, rows)) == pytest.approx(expected)


def test_blur_and_blockiness(pair):
    image = pair[0]
    rows, p = np.arange(1, len(image) - 4), image.astype(float)
    here = p[rows, :-4]
    fine = ((here - p[rows, 1:-3]) ** 2 + (here - p[rows + 1, :-4]) ** 2).mean() / 2
    coarse = ((here - p[rows, 4:]) ** 2 + (here - p[rows + 4, :-4]) ** 2).mean() / 2
    fine, coarse = max(fine - 1 / 6, 0), max(coarse - 1 / 6, 0)
    assert damage.blur_level(strips(image, rows), 0.0) == pytest.approx(
        np.clip(((coarse + 1.6) / (fine + 0.1) - 1) / 15, 0, 1)
    )
    steps = np.minimum(np.abs(np.diff(p[rows])), 16)[:, : (p.shape[1] - 1) // 8 * 8]
    on_grid = steps[:, 7::8].sum()
    expected = max((on_grid + 1) / ((steps.sum() - on_grid) / 7 + 1) - 1, 0)
    assert damage.blockiness(strips(image, rows)) == pytest.approx(expected)


@pytest.mark.parametrize("sigma", [1, 4, 20])
def test_noise_level_ignores_edges(sigma):
    squares = np.kron(np.indices((8, 8)).sum(0) % 2, np.ones((30, 30))) * 80 + 90
    image = np.random.default_rng(sigma).normal(squares, sigma).round().clip(0, 255).astype(np.uint8)
    assert damage.noise_level(strips(image, np.arange(1, 236))) == pytest.approx(sigma, rel=0.07)


@pytest.mark.parametrize(
    ("levels", "zero", "span", "centre"),
    [(FULL, 0, 255, 0), (LIMITED_LUMA, 16, 219, 0), (LIMITED_CHROMA, 128, 224, 128)],
)
@pytest.mark.parametrize("width", [8, 31, 37, 64])
def test_every_stored_level_comes_to_full_range_exactly(levels, zero, span, centre, width):
    stored = np.resize(np.arange(256, dtype=np.uint8), (99, width))
    expected = np.clip(((stored.astype(int) - zero) * 510 + span) // (2 * span) + centre, 0, 255)
    assert (padded(stored, levels).full_range() == expected).all()
    assert (padded(stored, levels).stored == stored).all()
