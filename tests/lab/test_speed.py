import os

import pytest

from trackswitch.lab.speed.timing import side_by_side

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
