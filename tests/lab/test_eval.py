import json
import re
import subprocess
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from trackeval.utils import TrackEvalException

from support.reference_scores import trackeval_scores
from trackswitch.lab.scoring.files import score_files
from trackswitch.store.rows import ROW, mot_rows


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
        ("1,1,5,5\n1,1,5,5\n", "3,1,1,1,5,5\n", "before its labels start"),
        ("1,1,1,1,5,5\n1,2,1,1,5,5\n", "1,1,5,5\n", "labels several"),
    ],
)
def test_a_mistake_is_one_line(evaluate, truth, tracks, cause):
    done = evaluate(truth, tracks)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert cause in done.stderr


def walk(frames, origin=1):
    """MOT rows of an object that moves two pixels a frame."""
    return "".join(f"{frame},1,{2 * frame + origin},{100 + origin},10,20,1,1,1\n" for frame in frames)


@pytest.mark.parametrize("frames", [range(50, 100), range(20), range(10, 100, 5)])
@pytest.mark.parametrize(
    "meta", ["<job>{}</job>", "<task>{}</task>", "<project><tasks><task>{}</task></tasks></project>"]
)
def test_only_the_frames_that_cvat_labelled_are_scored(tmp_path, meta, frames):
    span = f"<start_frame>{frames[0]}</start_frame><stop_frame>{frames[-1]}</stop_frame>"
    meta = meta.format(f"<id>7</id>{span}<frame_filter>step={frames.step}</frame_filter>")
    boxes = "".join(f'<box frame="{n}" xtl="{2 * n + 2}" ytl="100" xbr="{2 * n + 12}" ybr="120"/>' for n in frames)
    text = f'<annotations><meta>{meta}</meta><track id="0" label="person">{boxes}</track></annotations>'
    (tmp_path / "cvat.xml").write_text(text)
    (tmp_path / "tracks.txt").write_text(walk(range(1, 101)))
    scores = score_files(tmp_path / "cvat.xml", tmp_path / "tracks.txt")
    assert (scores["hota"], scores["left_out"]) == (100, 100 - len(frames))


def test_cvats_mot_export_scores_as_clean_labels_or_its_doubt_is_named(evaluate, tmp_path):
    (tmp_path / "labels.txt").write_text("person\n")
    whole = evaluate(walk(range(1, 21), origin=0), walk(range(1, 21)), "--json")
    assert (json.loads(whole.stdout)["hota"], whole.stderr) == (100, "")
    assert "CVAT for video" in evaluate(walk(range(1, 11), origin=0), walk(range(1, 21))).stderr


@pytest.mark.parametrize("form", ["MOT rows of the whole clip", "OTB lines of the whole clip", "OTB lines of the part"])
def test_otb_labels_that_start_late_meet_their_frames(tmp_path, form):
    def lines(first):
        return "".join(f"{2 * frame + 1},101,10,20\n" for frame in range(first, 771))

    (tmp_path / "David").mkdir()
    (tmp_path / "David/groundtruth_rect.txt").write_text(lines(300))
    (tmp_path / "tracks.txt").write_text(walk(range(1, 771)) if "MOT" in form else lines(1 if "whole" in form else 300))
    scores = score_files(tmp_path / "David", tmp_path / "tracks.txt")
    assert (scores["hota"], scores["mean_overlap"]) == (100, 100)


@pytest.mark.parametrize(("name", "kind"), [("people", 1), ("vehicles", 3)])
def test_the_docs_way_into_trackeval_works(tmp_path, name, kind):
    found = [
        SimpleNamespace(id=place, box=(50 * place, 9, 20, 40), score=0.9, label=label)
        for place, label in enumerate(("person", "vehicle"), 1)
    ]
    rows = np.array([row for frame in (1, 2, 3) for row in mot_rows(SimpleNamespace(frame=frame, tracks=found))])
    (tmp_path / "tracks.txt").write_text("".join(ROW % tuple(row) for row in rows))
    truth = rows[rows[:, 7] == kind]
    truth[:, 6] = 1
    with pytest.raises(TrackEvalException, match="only valid for pedestrian"):
        trackeval_scores(truth, rows, tmp_path / "as it is")
    manual = (Path(__file__).parents[2] / "docs/labels.md").read_text()
    subprocess.run(re.search(rf"awk .*> {name}\.txt", manual)[0], shell=True, cwd=tmp_path, check=True)
    assert trackeval_scores(truth, np.loadtxt(tmp_path / f"{name}.txt", delimiter=","), tmp_path)["hota"] == 100
