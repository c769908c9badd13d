import subprocess
import sys
import tracemalloc

import numpy as np
import pytest

from support.reference_scores import trackeval_scores
from trackswitch.lab.scoring import frame_counts, pairs, score, score_target

BOX = (10, 10, 20, 40)
FAR = (200, 10, 20, 40)


def crowd(seed, frames=40, objects=12):
    """Labels that cross each other, and tracks with jitter, gaps, swaps, clutter and whole-pixel ties."""
    rng = np.random.default_rng(seed)
    start, speed, size = (
        rng.uniform(0, 120, (objects, 2)),
        rng.normal(0, 2, (objects, 2)),
        rng.uniform(15, 50, (objects, 2)),
    )
    truth, tracks, ids = [], [], np.arange(objects)
    for frame in range(1, frames + 1):
        if rng.random() < 0.15:
            ids = np.roll(ids, 1) + objects * rng.integers(2)
        labelled, tracked = rng.random(2) > 0.1
        for k in range(objects):
            box = np.r_[start[k] + frame * speed[k], size[k]].round()
            if labelled and rng.random() < 0.9:
                truth.append([frame, k + 1, *box, 1, 1, 1])
            for extra in (0, 1000):
                if tracked and rng.random() < (0.15 if extra else 0.8):
                    tracks.append([frame, ids[k] + extra, *abs(box + rng.normal(0, 3, 4)).round(), 1, -1, -1])
    return np.array(truth), rng.permutation(tracks)


def assert_agrees(truth, tracks, folder, benchmark):
    ours = score(truth, tracks)
    for name, expected in trackeval_scores(truth, tracks, folder, benchmark).items():
        assert getattr(ours, name) == pytest.approx(expected, abs=1e-6), name


@pytest.mark.parametrize("seed", range(8))
def test_crowds_score_as_in_trackeval(seed, tmp_path, monkeypatch):
    monkeypatch.setattr(pairs, "CHUNK", 100 if seed % 2 else pairs.CHUNK)
    assert_agrees(*crowd(seed), tmp_path, "MOT15")


@pytest.mark.parametrize("seed", range(4))
def test_mot17_classes_score_as_in_trackeval(seed, tmp_path):
    truth, tracks = crowd(seed)
    truth[:, 7] = np.array([0, 1, 1, 1, 1, 1, 2, 3, 7, 8, 9, 12, 4])[truth[:, 1].astype(int)]
    truth[:, 6] = (truth[:, 7] == 1) | (truth[:, 7] == 7)
    assert_agrees(truth, tracks, tmp_path, "MOT17")


@pytest.mark.parametrize("seed", range(3))
def test_the_sparse_solver_gives_the_same_scores(seed, monkeypatch):
    monkeypatch.setattr(pairs, "FEW_PAIRS", 0)
    dense = score(*crowd(seed))
    monkeypatch.setattr(pairs, "MAX_DENSE_CELLS", 0)
    assert score(*crowd(seed)) == dense


def test_memory_does_not_grow_with_the_square_of_the_ids():
    """Each track passes from one object to the next, so that all of them make one chain."""
    frames = np.arange(1, 30_001)
    truth, tracks = (np.c_[frames, (frames + lag) // 3, np.tile(BOX, (len(frames), 1))] for lag in (2, 1))
    tracemalloc.start()
    try:
        assert score(truth, tracks).idf1 == pytest.approx(200 / 3)
        assert tracemalloc.get_traced_memory()[1] < 100e6
    finally:
        tracemalloc.stop()


def test_a_box_on_an_ignored_label_is_neither_right_nor_wrong():
    truth = [[1, 1, *BOX, 1, 1], [1, 2, *FAR, 0, 1], [2, 2, *FAR, 0, 1]]
    result = score(truth, [[1, 5, *BOX], [1, 6, *FAR]])
    assert (result.hota, result.mota, result.misses, result.left_out) == (100, 100, 0, 1)


def test_a_class_that_the_clip_does_not_label_is_left_out():
    tracks = [[1, 5, *BOX, 1, 3], [1, 6, *FAR, 1, 1]]
    assert score([[1, 1, *BOX, 1, 3]], tracks).false_positives == 0
    assert score([[1, 1, *BOX, 1, 3]], [tracks[0], [1, 6, *FAR, 1, -1]]).false_positives == 1
    assert score([[1, 1, *BOX]], tracks).false_positives == 1, "labels without classes keep every track"


def test_nothing_on_either_side():
    rows = [[1, 1, *BOX]]
    assert (score(rows, []).hota, score(rows, []).misses) == (0, 1)
    assert (score([], rows).f, score([], rows).false_positives) == (0, 1)
    assert score([], []).idf1 == 0


def test_frame_counts():
    truth = [[1, 1, *BOX], [2, 1, *BOX], [2, 2, *FAR], [5, 1, *BOX]]
    counts = frame_counts(truth, [[1, 9, *BOX], [2, 9, *BOX], [4, 9, *BOX], [9, 9, *BOX]], 5)
    assert counts.matches.tolist() == [1, 1, 0, 0, 0]
    assert counts.misses.tolist() == [0, 1, 0, 0, 1]
    assert counts.false_positives.tolist() == [0, 0, 0, 1, 0]
    np.testing.assert_allclose(counts.f, [1, 2 / 3, np.nan, 0, 0])


def test_frame_counts_add_up_to_the_scores():
    truth, tracks = crowd(3)
    counts, whole = frame_counts(truth, tracks, 40), score(truth, tracks)
    assert (counts.matches.sum(), counts.misses.sum()) == (whole.matches, whole.misses)


def test_one_target():
    truth = [[frame, 1, *BOX] for frame in (1, 2, 3, 5)]
    result = score_target(truth, [[1, 1, *BOX], [2, 1, 20, 10, 20, 40], [3, 1, *FAR], [4, 1, *BOX]])
    assert result.mean_overlap == pytest.approx(100 * (1 + 1 / 3) / 4)
    assert result.success == (50,) * 7 + (25,) * 13 + (0,)
    assert result.success_auc == pytest.approx(np.mean(result.success))


def test_scoring_loads_no_heavy_library():
    code = (
        "import sys, trackswitch.lab.labels, trackswitch.lab.scoring as s; s.score([[1,1,1,1,5,5]], [[1,1,1,1,5,5]]);"
        "print(*{'scipy', 'numba', 'cv2', 'av', 'joblib'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""
