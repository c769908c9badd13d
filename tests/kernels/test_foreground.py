import cv2
import numpy as np
import pytest

from trackswitch_kernels import appearance, background, blobs, boxes


@pytest.mark.parametrize("seed", range(8))
def test_blobs_are_opencvs_components(seed):
    rng = np.random.default_rng(seed)
    mask = (rng.random(rng.integers(5, 70, 2)) < rng.uniform(0.05, 0.7)).astype(np.uint8)
    runs, count = blobs.label_runs(mask)
    described = blobs.describe_blobs(runs, count, mask, mask, mask.astype(np.float32))
    stats = cv2.connectedComponentsWithStats(mask)[2][1:]
    stats[:, 2:4] += stats[:, :2]
    assert sorted(described[:, :5].tolist()) == sorted(stats.tolist())


@pytest.mark.parametrize("seed", range(4))
def test_contrast_and_learning(seed):
    rng = np.random.default_rng(seed)
    shape = (3, *rng.integers(9, 60, 2))
    mean = rng.uniform(40, 200, shape).astype(np.float32)
    picture, earlier = ((mean + rng.normal(0, 15, shape)).clip(0, 255).astype(np.uint8) for _ in range(2))
    spread, support = (rng.uniform(0, top, shape[1:]).astype(np.float32) for top in (9, 0.5))
    out, d = np.empty(shape[1:], np.uint8), picture - mean
    background.contrast(picture, mean, spread, 12.0, 10.0, 0.2, out)
    luma = np.maximum(np.maximum(12, 3 * spread), np.where(d[0] < 0, 0.2 * mean[0], 0))
    score = (d[0] / luma) ** 2 + (d[1] ** 2 + d[2] ** 2) / np.maximum(10, 2 * spread) ** 2
    assert np.abs(out - np.minimum(score, 2) * 64).max() <= 1.001

    smooth = (cv2.blur(out, (3, 3)) > 64).astype(np.uint8)
    assert (background.foreground(picture, mean, spread, 12.0, 10.0, 0.2) == closed(smooth)).all()

    mask, held = (out > 64), rng.random(shape[1:]) < 0.3
    wear = np.where(np.abs(picture[0] - earlier[0].astype(int)) < 12, 0.2, 0.04) * ~held
    left = np.minimum(support + np.where(mask, -wear, 0.2), 0.6)
    expected = mean + np.where(mask, left < 0, np.where(held, 0.01, 0.1)) * d
    background.learn(
        picture, earlier, mask.view(np.uint8), held.view(np.uint8), mean, spread, support, 0.2, 0.1, 12.0, 0.6
    )
    np.testing.assert_allclose(mean, expected, atol=1e-3)
    np.testing.assert_allclose(support, np.maximum(left, 0), atol=1e-6)


def closed(mask):
    return cv2.morphologyEx(mask, cv2.MORPH_CLOSE, np.ones((5, 3), np.uint8))


@pytest.mark.parametrize("seed", range(6))
def test_sparse_foreground_is_smoothed_and_closed_as_by_opencv(seed):
    rng = np.random.default_rng(seed)
    marked = rng.random(rng.integers(9, 200, 2)) < 0.25
    mean = np.full((3, *marked.shape), 100, np.float32)
    mask = background.foreground((mean + 90 * marked).astype(np.uint8), mean, 0 * mean[0], 12.0, 10.0, 0.2)
    smooth = (cv2.blur(128 * marked.astype(np.uint8), (3, 3)) > 64).astype(np.uint8)
    assert (mask == closed(smooth)).all()
    assert 0 < smooth.mean() < mask.mean() < 0.5


def textured(seed):
    return cv2.resize(np.random.default_rng(seed).integers(40, 180, (18, 24), np.uint8), (192, 144))


@pytest.mark.parametrize("shift", [(0, 0), (3, -2), (-5, 0), (1, 4)])
def test_shake_is_found(shift):
    view = textured(1)
    assert background.find_shake(np.roll(view, shift, (1, 0)), view.astype(np.float32), 8) == shift


def test_light_is_fitted_despite_an_object():
    view = textured(2)
    relit = cv2.convertScaleAbs(view, alpha=0.6, beta=20)
    relit[30:100, 40:100] = 220
    gain, offset, fitted = background.fit_light(relit, view.astype(np.float32))
    assert (gain, offset, fitted) == pytest.approx((0.6, 20, 0.85), rel=0.06)


def test_box_geometry_agrees_with_pixels():
    rng = np.random.default_rng(0)
    low, size = rng.integers(0, 30, (12, 2)), rng.integers(1, 25, (12, 2))
    found = np.hstack([low + size / 2, size])
    masks = np.array([boxes.paint(box[None], 60, 60) for box in found])
    shared = (masks[:, None] & masks).sum((2, 3))
    np.testing.assert_allclose(boxes.overlap(found, found), shared / (masks[:, None] | masks).sum((2, 3)))
    np.testing.assert_allclose(boxes.nearest_overlap(found[:5], found[5:]), boxes.overlap(found, found)[:5, 5:].max(1))
    np.testing.assert_allclose(boxes.fill_share(found, masks[0]), shared[0] / size.prod(1))


@pytest.mark.parametrize("seed", range(4))
def test_nesting_and_coverage_agree_with_pixels(seed):
    rng = np.random.default_rng(seed)
    low, size = rng.integers(0, 12, (14, 2)), rng.integers(1, 30, (14, 2))
    found, scores, kinds = boxes.centred(np.hstack([low, low + size]).astype(float)), rng.random(14), np.arange(14) % 2
    np.testing.assert_array_equal(found, np.hstack([low + size / 2, size]))
    masks = np.array([boxes.paint(box[None], 50, 50) for box in found])
    inside = (masks[:, None] & masks).sum((2, 3)) > 0.8 * size.prod(1)[:, None]
    expected = (inside & (scores > scores[:, None]) & (kinds == kinds[:, None])).any(1)
    np.testing.assert_array_equal(boxes.outranked(found, scores, kinds, kinds, 0.8), expected)
    shares = (masks[:5, None] & masks[5:]).sum((2, 3)).max(1) / size[:5].prod(1)
    np.testing.assert_allclose(boxes.most_shared(found[:5], found[5:]), shares)
    painted, mask = masks.any(0), (rng.random((50, 50)) < 0.3).astype(np.uint8)
    assert boxes.coverage(found, mask) == pytest.approx((painted.mean(), mask.mean(), (painted & mask).mean()))


def red_box_at(x, y):
    picture = np.stack([textured(3), *np.full((2, 144, 192), 128, np.uint8)])
    picture[:, y - 20 : y + 20, x - 10 : x + 10] = np.array([90, 100, 200])[:, None, None]
    return appearance.colour_codes(picture, np.ones((144, 192), np.uint8))


def test_a_look_is_a_weighted_histogram():
    rng = np.random.default_rng(0)
    codes, grid = rng.integers(0, 256, (50, 50), np.uint8), appearance.sample_grid(16)
    sampled = codes[(20 + grid[:, 1] * 60).astype(int).clip(0, 49), (9 + grid[:, 0] * 30).astype(int).clip(0, 49)]
    weights = grid[:, 2] * np.where(sampled > 127, 1, 0.1)
    expected = np.bincount(sampled % 128 + 128 * (grid[:, 1] > 0), weights, 256) / weights.sum()
    np.testing.assert_allclose(
        appearance.histograms(codes, grid, np.array([[9.0, 20, 30, 60]]))[0], expected, atol=1e-6
    )


def test_both_searches_find_a_moved_object():
    grid, box = appearance.sample_grid(16), np.array([80.0, 70, 20, 40])
    histogram, moved = appearance.histograms(red_box_at(80, 70), grid, box[None])[0], red_box_at(87, 64)
    assert appearance.mean_shift(moved, grid, box, histogram) == pytest.approx((87, 64, 1), abs=2)
    cloud = np.random.default_rng(0).normal((80, 70, 1), (7, 7, 0.02), (200, 3))
    assert appearance.filter_particles(moved, grid, cloud, 20.0, 40.0, histogram, 0.5)[:2] == pytest.approx(
        (87, 64), abs=3
    )
    assert cloud[:, :2].mean(0) == pytest.approx((87, 64), abs=3)
