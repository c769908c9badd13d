import os
import resource

import pytest

from benchmarks.speed.timing import apart, keep_freed_memory, side_by_side

pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")


def test_each_job_runs_once_here_and_then_in_a_process_of_its_own(tmp_path):
    def job(name):
        sum(range(300_000))
        with (tmp_path / name).open("a") as file:
            print(os.getpid(), file=file)

    seconds = side_by_side({"a": lambda: job("a"), "b": lambda: job("b")}, 3)
    (first_a, *a), (first_b, *b) = ((tmp_path / name).read_text().split() for name in seconds)
    assert first_a == first_b == str(os.getpid())
    assert (len(a), len(b), len({first_a, *a, *b})) == (3, 3, 3)


def test_a_job_that_dies_gives_no_figure():
    parent = os.getpid()
    with pytest.raises(RuntimeError, match="a job failed"):
        side_by_side({"dies": lambda: sum(range(300_000)) and (os.getpid() == parent or os._exit(1))}, 1)


def test_a_part_that_fails_stops_the_benchmark():
    with pytest.raises(RuntimeError, match="a part of the benchmark failed"):
        apart(lambda: os._exit(1))


def test_kept_memory_is_reused_without_page_faults():
    def faults():
        before = resource.getrusage(resource.RUSAGE_THREAD).ru_minflt
        bytearray(64 << 20)
        return resource.getrusage(resource.RUSAGE_THREAD).ru_minflt - before

    def part():
        keep_freed_memory()
        faults()
        assert faults() < 16  # of 32 huge pages, or 16,384 small ones

    apart(part)
