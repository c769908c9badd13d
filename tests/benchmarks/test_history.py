"""Quick versions of the history's trials."""

from benchmarks import history


def test_kills_lose_nothing_that_was_seen_and_count_nothing_twice(tmp_path):
    faults, sizes = history.kill_trial(tmp_path, kills=3, cameras=2)
    assert not any(faults.values()), faults
    assert sizes["seen"] > sizes["crossings"] / 2 > 2


def test_after_an_outage_with_restarts_the_dashboard_has_what_the_box_has(tmp_path):
    same, sizes = history.outage_trial(tmp_path, seconds=6, cameras=1)
    assert same == {"events": True, "counts": True}
    assert sizes["missed"] > 0


def test_the_timed_queries_give_every_row(tmp_path):
    lines = {name: result[0] for name, result in history.query_trial(tmp_path, 3000, 3, 2).items()}
    assert (lines["counts"], lines["a day's events"], lines["the query alone"]) == (1 + 3 * 24 * 2 * 2, 100, 100)


def test_the_cpu_trial_sees_the_history_at_work(tmp_path):
    result = history.cpu_trial(tmp_path, seconds=2, cameras=1)
    assert 0 < result["share"] < 1
    assert result["events"] >= 2
