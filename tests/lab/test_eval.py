import json

import numpy as np
import pytest

from support.reference_scores import trackeval_scores


@pytest.fixture
def evaluate(cli, tmp_path):
    def run(truth, tracks, *options):
        (tmp_path / "gt.txt").write_text(truth)
        (tmp_path / "tracks.out").write_text(tracks)
        return cli("eval", "--truth", tmp_path, "--tracks", tmp_path / "tracks.out", *options)

    return run


@pytest.mark.parametrize(("clip", "tracker"), [("OneLeaveShop1cor", "cc"), ("TUD-Stadtmitte", "pf")])
def test_real_tracks_score_as_in_trackeval(cli, footage, tmp_path, clip, tracker):
    truth, tracks = footage / "test" / clip / "gt/gt.txt", tmp_path / "tracks.txt"
    assert cli("track", truth.parents[1] / "video.mp4", "--out", tracks, "--tracker", tracker).returncode == 0
    ours = json.loads(cli("eval", "--truth", truth, "--tracks", tracks, "--json").stdout)
    expected = trackeval_scores(*(np.loadtxt(path, delimiter=",") for path in (truth, tracks)), tmp_path)
    assert expected["matches"] > 50
    assert {name: ours[name] for name in expected} == pytest.approx(expected, abs=0.01)


def test_the_table(evaluate):
    done = evaluate("1,1,1,1,10,10\n2,1,1,1,10,10\n", "1,5,1,1,10,10\n")
    table = dict(line.rsplit(maxsplit=1) for line in done.stdout.splitlines())
    assert (table["HOTA"], table["F"], table["Misses"], done.stderr) == ("50.00", "66.67", "1", "")


@pytest.mark.parametrize("tracks", ["1,1,10,10\n6,1,10,10\n", "1,9,1,1,10,10\n2,9,6,1,10,10\n"])
def test_one_target_gets_its_overlap_and_success_curve(evaluate, tracks):
    scores = json.loads(evaluate("1,1,10,10\n1,1,10,10\n", tracks, "--json").stdout)
    assert scores["mean_overlap"] == pytest.approx(100 * (1 + 1 / 3) / 2)
    assert (scores["success"][6:8], scores["f"]) == ([100, 50], 50)


def test_a_score_of_nothing_is_explained(evaluate):
    assert "class (column 8)" in evaluate("1,1,1,1,10,10,1,1,1\n", "1,5,1,1,10,10,0.9,0,-1\n").stderr


@pytest.mark.parametrize(
    ("truth", "tracks", "cause"),
    [
        ("1,1,1,1,5,5\n", "1,1,1,1,5,5\n2,1,oops,1,5,5\n", "tracks.out, line 2: 'oops' is not a number"),
        ("1,1,5,5\n1,1,5,5\n", "1,1,5,5\n", "a line for each frame"),
        ("1,1,1,1,5,5\n1,2,1,1,5,5\n", "1,1,5,5\n", "labels several"),
    ],
)
def test_a_mistake_is_one_line(evaluate, truth, tracks, cause):
    done = evaluate(truth, tracks)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert cause in done.stderr
