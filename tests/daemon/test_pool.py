import threading
import time
from functools import partial

from support.rtsp import wait_until
from trackswitch.daemon.pool import WorkerPool


def test_jobs_run_once_each_in_order_and_one_asked_for_while_it_runs_goes_last(monkeypatch):
    monkeypatch.setattr("trackswitch.daemon.pool.LEASE_S", 1000)
    pool, done, release = WorkerPool(1), [], threading.Event()
    first, second = (partial(done.append, name) for name in ("first", "second"))

    def slow():
        done.append("slow")
        release.wait(30)

    pool.ask(slow)
    wait_until(lambda: done, "the slow job to start")
    for job in (slow, first, second, first, slow):
        pool.ask(job)
    release.set()
    wait_until(lambda: len(done) >= 4, "the jobs")
    pool.close()
    assert done == ["slow", "first", "second", "slow"]


def test_no_request_is_lost_and_no_job_runs_beside_itself(monkeypatch):
    monkeypatch.setattr("trackswitch.daemon.pool.LEASE_S", 0.001)  # so workers come and go
    before = set(threading.enumerate())
    pool, asked, seen, locks, clashes = WorkerPool(2), [0] * 6, [0] * 6, [threading.Lock() for _ in range(6)], []

    def job(index):
        clashes.append(locks[index].locked())
        with locks[index]:
            seen[index] = asked[index]
            time.sleep(index / 2000)

    jobs = [partial(job, index) for index in range(6)]
    for step in range(1200):
        asked[step % 6] += 1
        pool.ask(jobs[step % 6])
        time.sleep(step % 7 / 20_000)
    wait_until(lambda: seen == asked, "every job to see its last request")
    assert not any(clashes)
    pool.close()
    wait_until(lambda: set(threading.enumerate()) <= before, "the workers to end")


def test_a_job_that_outlasts_its_lease_holds_up_no_other_and_still_gets_its_next_turn(monkeypatch):
    monkeypatch.setattr("trackswitch.daemon.pool.LEASE_S", 0)
    pool, done, release = WorkerPool(1), [], threading.Event()

    def slow():
        done.append("slow")
        release.wait(30)

    pool.ask(slow)
    wait_until(lambda: done, "the slow job to start")
    pool.ask(slow)
    pool.ask(partial(done.append, "quick"))
    wait_until(lambda: "quick" in done, "a new worker")
    time.sleep(0.05)  # for it to fall asleep
    release.set()
    wait_until(lambda: done == ["slow", "quick", "slow"], "the slow job's second turn", 10)
    pool.close()
