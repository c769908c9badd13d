"""Each measure against a plain NumPy statement of its equation, on seeded pictures of awkward sizes."""

import cv2
import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from trackswitch.frame import FULL, LIMITED_CHROMA, LIMITED_LUMA
from trackswitch_kernels import damage, quality
from trackswitch_kernels.planes import copy_plane


def pictures(seed):
    rng = np.random.default_rng(seed)
    shape = (16, 16 + seed) if seed < 3 else tuple(rng.integers(16, 150, 2))
    kinds = [
        lambda: rng.integers(0, 256, shape),
        lambda: rng.integers(0, 2, shape) * 255,
        lambda: cv2.GaussianBlur(rng.uniform(0, 255, shape), (0, 0), 2) * 3 % 256,
        lambda: np.full(shape, 255),
    ]
    return kinds[seed % 4]().astype(np.uint8), kinds[seed // 4 % 4]().astype(np.uint8)


def windows(image):
    rows, columns = image.shape[0] // 8, image.shape[1] // 8
    return image[: rows * 8, : columns * 8].reshape(rows, 8, columns, 8).swapaxes(1, 2).reshape(-1, 8, 8).astype(float)


@pytest.fixture(params=range(20))
def pair(request):
    return pictures(request.param)


def test_signal_activity(pair):
    w = windows(pair[0])
    expected = (np.abs(np.diff(w, axis=2)).mean() + np.abs(np.diff(w, axis=1)).mean()) / 2
    assert quality.signal_activity(pair[0]) == pytest.approx(expected)


def test_edge_entropy(pair):
    near, sobel = sliding_window_view(pair[0].astype(int), (3, 3)), np.outer([1, 2, 1], [-1, 0, 1])
    edges = (np.abs((near * sobel).sum((2, 3))) + np.abs((near * sobel.T).sum((2, 3)))) >> 3
    shares = np.unique(edges, return_counts=True)[1] / edges.size
    assert quality.edge_entropy(pair[0]) == pytest.approx(-(shares * np.log2(shares)).sum())


def test_mssim(pair):
    a, b = (windows(image).reshape(-1, 64) for image in pair)
    ma, mb, c1, c2 = a.mean(1), b.mean(1), (0.01 * 255) ** 2, (0.03 * 255) ** 2
    covariance = (a * b).mean(1) - ma * mb
    ssim = (2 * ma * mb + c1) * (2 * covariance + c2) / ((ma**2 + mb**2 + c1) * (a.var(1) + b.var(1) + c2))
    assert quality.mssim(*pair) == pytest.approx(ssim.mean(), abs=1e-5)
    assert quality.mssim(pair[0], pair[0]) == pytest.approx(1, abs=1e-5)


def test_exposure_and_speckle(pair):
    image = pair[0]
    rows = np.arange(1, len(image) - 4)
    part = image[rows]
    assert damage.exposure(image, rows) == pytest.approx(
        (part.mean(), part.std(), (part <= 4).mean(), (part >= 251).mean()), abs=1e-4
    )
    near = sliding_window_view(image.astype(int), (3, 3))[rows - 1].reshape(-1, 9)
    centre, others = near[:, 4], np.delete(near, 4, 1)
    alone = (centre > others.max(1) + 8) | (centre < others.min(1) - 8)
    expected = (alone & (np.abs(centre - np.median(near, 1)) > 32)).mean()
    assert damage.speckle_density(image, rows) == pytest.approx(expected)


def test_blur_and_blockiness(pair):
    image = pair[0]
    rows, p = np.arange(1, len(image) - 4), image.astype(float)
    here = p[rows, :-4]
    fine = ((here - p[rows, 1:-3]) ** 2 + (here - p[rows + 1, :-4]) ** 2).mean() / 2
    coarse = ((here - p[rows, 4:]) ** 2 + (here - p[rows + 4, :-4]) ** 2).mean() / 2
    fine, coarse = max(fine - 1 / 6, 0), max(coarse - 1 / 6, 0)
    assert damage.blur_level(image, rows, 0.0) == pytest.approx(np.clip(((coarse + 1.6) / (fine + 0.1) - 1) / 15, 0, 1))
    steps = np.minimum(np.abs(np.diff(p[rows])), 16)[:, : (p.shape[1] - 1) // 8 * 8]
    on_grid = steps[:, 7::8].sum()
    expected = max((on_grid + 1) / ((steps.sum() - on_grid) / 7 + 1) - 1, 0)
    assert damage.blockiness(image, rows) == pytest.approx(expected)


@pytest.mark.parametrize("sigma", [1, 4, 20])
def test_noise_level_ignores_edges(sigma):
    squares = np.kron(np.indices((8, 8)).sum(0) % 2, np.ones((30, 30))) * 80 + 90
    image = np.random.default_rng(sigma).normal(squares, sigma).round().clip(0, 255).astype(np.uint8)
    assert damage.noise_level(image, np.arange(1, 236)) == pytest.approx(sigma, rel=0.07)


@pytest.mark.parametrize(("zero", "gain", "centre"), [FULL, LIMITED_LUMA, LIMITED_CHROMA])
@pytest.mark.parametrize("width", [8, 37, 64])
def test_copy_plane_skips_padding_and_expands_range(zero, gain, centre, width):
    padded = np.random.default_rng(0).integers(0, 256, (99, 64), np.uint8)
    out = np.empty((99, width), np.uint8)
    copy_plane(padded.ravel(), 64, out, zero, gain, centre)
    assert np.abs(out - np.clip((padded[:, :width] - float(zero)) * gain + centre, 0, 255)).max() <= 0.501
