import csv
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

from support.lab_sequences import write_sequence
from trackswitch.config.tracking import Tracking
from trackswitch.errors import TrackswitchError
from trackswitch.lab.bench import Summary, benchmark, make_plan
from trackswitch.lab.bench.case import Run
from trackswitch.lab.bench.summary import Break
from trackswitch.lab.bench.tables import as_csv, ranking_text
from trackswitch.lab.bench.trackers import TARGET_TRACKERS
from trackswitch.lab.distortions.versions import REFERENCE, parse_versions
from trackswitch.lab.simulator import Scene, Walker

RED, MANY_RED, VANDAL, STALLS = (f"support.lab_sequences:{name}" for name in ("Red", "ManyRed", "Vandal", "Stalls"))
TESTS = Path(__file__).parents[1]


@pytest.fixture(scope="module")
def target(tmp_path_factory):
    return write_sequence(tmp_path_factory.mktemp("source") / "toy", frames=10, single=True)


def bench(sequence, out, trackers, versions=("gain=0.5",), jobs=1, scheduler=None, **options):
    plan = make_plan([sequence], list(trackers), parse_versions(versions), **options)
    return benchmark(plan, out, jobs=jobs, scheduler=scheduler)


def table(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def scores(summary):
    return {(run.tracker, run.version.name): run.scores for run in summary.runs}


def test_trackers_that_tie_share_a_rank_and_neither_is_named_the_winner(target, tmp_path):
    summary = bench(target, tmp_path, [RED, "support.lab_sequences:RedToo", VANDAL], ["gain=0.9"])
    assert [row["rank"] for row in table(tmp_path / "summary.csv") if row["family"] == "all"] == ["1", "1", "3"]
    assert "A tie for first place" in ranking_text(summary)
    report = (tmp_path / "report.html").read_text()
    assert ("tie under distortion" in report, "most accurate" in report, "“Holds” means" in report) == (
        True,
        False,
        True,
    )


def test_every_single_target_tracker_follows_a_real_target(footage, tmp_path):
    summary = bench(footage / "single-object/Lemming", tmp_path, [], ["rate=0.1"], frames=8)
    assert {one.tracker for one in summary.ranking() if one.reference > 50} == set(TARGET_TRACKERS)


def test_a_box_that_would_hang_opencv_fails_the_run(target, tmp_path):
    summary = bench(target, tmp_path, ["mil", "boosting", "tld"], ["size=0.1"], frames=2)
    assert ["too small" in run.error for run in summary.runs] == [False] * 3 + [True] * 3


def test_a_result_does_not_depend_on_the_trackers_beside_it(target, tmp_path):
    together = scores(bench(target, tmp_path / "all", ["tld", "mil", "pf"], ["noise=0.2"], frames=4))
    for name in ("mil", "pf"):
        assert scores(bench(target, tmp_path / name, [name], ["noise=0.2"], frames=4)).items() <= together.items()


def test_our_trackers_run_through_the_pipeline(tmp_path):
    scene = Scene([Walker([(1, -0.1, 0.7), (5, 0.8, 0.7)])], size=(256, 192), rate=15, seconds=5, scale=0.3)
    scene.write_sequence(tmp_path / "walk")
    summary = bench(tmp_path / "walk", tmp_path / "out", ["cc", "auto"], ["speckle=1"])
    assert all(one.reference > 15 > one.distorted for one in summary.ranking())


def test_the_default_trackers_are_those_that_can_run(tmp_path):
    def names(**options):
        plan = make_plan([clip], [], parse_versions(["crf"]), settings=Tracking(**options))
        return {tracker.name for tracker in plan.trackers}

    clip = write_sequence(tmp_path / "yard", frames=2)
    assert names() == {"auto", "cc", "ms", "pf", "net-coarse", "net", "net-fine"}
    assert names(profile="paper") == {"auto", "cc", "ms", "pf"}


def test_the_command_runs_a_users_multi_object_tracker_on_two_processes(cli, tmp_path):
    clip, out = write_sequence(tmp_path / "=yard"), tmp_path / "out"
    done = cli(
        "bench", clip, "--out", out, "--trackers", MANY_RED, "--versions", "gain=0.5,1.1", "--jobs", 2, cwd=TESTS
    )
    assert done.stdout.splitlines()[1].split()[:5] == [MANY_RED, "100.0", "50.0", "0.0", "50.0%"], done.stderr
    rows = [(row["sequence"], row["version"], row["hota"]) for row in table(out / "results.csv")]
    assert rows == [("'=yard", "reference", "100"), ("'=yard", "gain-0.5", "0"), ("'=yard", "gain-1.1", "100")]
    assert [(row["family"], row["breaks_at"]) for row in table(out / "summary.csv")] == [("all", ""), ("gain", "0.5")]


def test_a_dask_cluster_gives_the_same_results(target, tmp_path, monkeypatch):
    distributed = pytest.importorskip("distributed")
    monkeypatch.syspath_prepend(TESTS)
    options = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": "127.0.0.1:0"}
    work = [RED, "medianflow"], ["noise=0.1", "crf=40"]
    with distributed.LocalCluster(n_workers=1, threads_per_worker=1, **options) as cluster:
        remote = bench(target, tmp_path / "remote", *work, scheduler=cluster.scheduler_address)
        assert cluster.scheduler.n_tasks == 3
    assert scores(remote) == scores(bench(target, tmp_path / "local", *work))


def test_an_absent_scheduler_is_named(target, tmp_path, monkeypatch):
    monkeypatch.setattr("trackswitch.lab.bench.workers.CONNECT_TIMEOUT_S", 0.2)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(TrackswitchError, match="cannot reach the Dask scheduler"):
            bench(target, tmp_path, [RED], scheduler=f"tcp://127.0.0.1:{unused.getsockname()[1]}")


def test_a_killed_benchmark_carries_on(cli, target, tmp_path):
    (stall := tmp_path / "stall").touch()
    out, env = tmp_path / "out", {"STALL": str(stall)}
    words = ["bench", target, "--out", out, "--trackers", STALLS, "--versions", "gain=1.1,0.5", "--jobs", "1"]
    with subprocess.Popen([sys.executable, "-m", "trackswitch", *words], cwd=TESTS, env=os.environ | env) as first:
        deadline = time.monotonic() + 120
        while len(list(out.glob("runs/*.json"))) < 2 and time.monotonic() < deadline and first.poll() is None:
            time.sleep(0.05)
        first.send_signal(signal.SIGKILL)
    kept = {path: path.stat().st_mtime_ns for path in out.glob("runs/*.json")}
    stall.unlink()
    assert "2 of 3 runs are already done" in cli(*words, cwd=TESTS, env=env).stderr
    assert {path: path.stat().st_mtime_ns for path in kept} == kept
    assert len(table(out / "results.csv")) == 3


def test_stored_runs_are_not_used_for_other_labels_or_an_edited_tracker(target, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (module := tmp_path / "edited_tracker.py").write_text("from support.lab_sequences import Red\n")
    clip, out = shutil.copytree(target, tmp_path / "toy"), tmp_path / "out"
    assert bench(clip, out, ["edited_tracker:Red"]).ranking()[0].reference == 100
    (clip / "groundtruth_rect.txt").write_text("100,5,20,20\n" * 10)
    assert bench(clip, out, ["edited_tracker:Red"]).ranking()[0].reference == 10
    module.write_text(module.read_text() + "# edited\n")
    bench(clip, out, ["edited_tracker:Red"])
    assert len(list(out.glob("runs/*.json"))) == 6


def test_a_failing_tracker_harms_no_other(target, tmp_path):
    summary = bench(target, tmp_path, [VANDAL, RED])
    assert (summary.accuracy(VANDAL, REFERENCE), summary.accuracy(RED, REFERENCE)) == (50, 100)
    with pytest.raises(TrackswitchError, match=r"failed in every run: frame 6: RuntimeError: <b>worn out"):
        summary.check_each_tracker_ran()


def test_a_folder_of_other_files_or_a_later_format_is_left_alone(target, tmp_path):
    (tmp_path / "results.csv").write_text("mine")
    with pytest.raises(TrackswitchError, match="not written by a benchmark"):
        bench(target, tmp_path, [RED])
    (tmp_path / "bench.json").write_text('{"format": 2}')
    with pytest.raises(TrackswitchError, match="from a later trackswitch"):
        bench(target, tmp_path, [RED])
    assert (tmp_path / "results.csv").read_text() == "mine"


@pytest.mark.parametrize(
    ("name", "message"), [("cc", "no tracker 'cc' for one target"), ("absent:Red", "No module"), ("os:sep", "a class")]
)
def test_a_bad_tracker_is_refused_before_any_work(target, name, message):
    with pytest.raises(TrackswitchError, match=message):
        make_plan([target], [name], parse_versions(["crf"]))


def test_loss_rate_and_breaking_level(target):
    plan = make_plan([target], [RED], parse_versions(["gain=0.25,0.5,2,4", "noise=0.1"]))
    facts = {"sequence": "toy", "tracker": RED, "frames": 1, "cpu_ms": 1, "sample": []}
    overlaps = zip([REFERENCE, *plan.versions], [80, 10, 40, 30, 60, 88], strict=True)
    summary = Summary(plan, [Run(version=one, scores={"mean_overlap": value}, **facts) for one, value in overlaps])
    assert summary.standing(RED, "gain").loss_rate == pytest.approx(100 * (70 + 40 + 50 + 20) / 4 / 80)
    assert summary.standing(RED, "noise").loss_rate == pytest.approx(-10)
    assert summary.breaks(RED, "gain") == [Break(0.25, recovers=False), Break(2, recovers=True)]
    assert summary.breaks(RED, "noise") == []


def test_text_in_a_csv_is_never_a_formula():
    cells = ["=1+1", "@a", " -b", "a;+b", "a-b", -2.5, -3]
    assert as_csv({"x": cell} for cell in cells).split("\n")[1:-1] == [
        "'=1+1",
        "'@a",
        "' -b",
        "a;'+b",
        "a-b",
        "-2.5",
        "-3",
    ]


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
def test_the_report_in_a_browser(tmp_path):
    from playwright.sync_api import sync_playwright

    clip = write_sequence(tmp_path / "<img src=x>", frames=8, single=True)
    bench(clip, tmp_path / "out", [VANDAL, RED], ["gain=0.5,1.1", "size=0.5"])
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        page.goto((report := tmp_path / "out/report.html").as_uri())
        assert [url for url in requests if not url.startswith("data:")] == [report.as_uri()]
        assert RED in page.locator("#ranking tbody tr").first.inner_text()
        assert page.locator("#breaks td strong").first.inner_text() == "0.5"
        assert "<img src=x>" in page.inner_text("#sequences")
        assert "<b>worn out</b>" in page.text_content("#failures")
        assert (page.locator(".charts svg").count(), page.locator("figure image").count()) == (3, 4)
        page.locator(".legend label").first.click()
        assert page.locator(".charts polyline:visible").count() == 3
        page.set_viewport_size({"width": 380, "height": 700})
        assert page.evaluate("document.documentElement.scrollWidth") <= 380
